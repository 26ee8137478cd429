"""The report of a day, and how long what it is made of is kept."""

import csv
import io
from contextlib import closing
from dataclasses import fields, replace
from datetime import date, datetime
from itertools import count
from zoneinfo import ZoneInfo

import pytest
from club_desk import open_club, park
from real_fleet import until
from sqlalchemy import event, select
from virtual_club import Club
from wire_cart import V2Cart

from paddock_fleet_server.domain import records
from paddock_fleet_server.domain.limits import Limits
from paddock_fleet_server.domain.output.backlog import Batch
from paddock_fleet_server.domain.people.records import AuditRecord
from paddock_fleet_server.storage import store, tables
from paddock_fleet_server.storage.database import open_database
from paddock_fleet_server.storage.report import read_report

HOUR_MS, QUARTER_MS = 3_600_000, 900_000
_IDS = map("{:08}".format, count())


@pytest.fixture
def engine(database, tmp_path):
    opened = open_database(database, tmp_path)
    yield opened
    opened.dispose()


def write(engine, some):
    with engine.begin() as connection:
        store.write_records(connection, some)


def ms_of(text):
    return round(1000 * datetime.fromisoformat(text).timestamp())


def happenings(at_ms, cart="c", facility="east", course="A"):
    """One of each thing that a report counts."""
    own = {"facility": facility, "id": next(_IDS), "cart": cart}
    stop = "emergency_stop", {}, 1, "done", None, "kim", at_ms, at_ms
    return [
        records.RoundRecord(
            **own, courses=[course], start_ms=at_ms - HOUR_MS, interval_s=0, group_id="g",
            group_start_ms=0, state="completed", issued_by="kim", issued_ms=0, hole_s=1,
            started_ms=at_ms, ended_ms=at_ms + 2 * HOUR_MS, distance_m=5.0,
        ),
        records.HoleRecord(
            **own, round_id=None, course=course, hole=1, entered_ms=at_ms - 600_000, left_ms=at_ms
        ),
        records.UsageRecord(**own, from_ms=at_ms, distance_m=100, used_pct=2, charged_pct=1),
        records.CommandRecord(*own.values(), *stop),
        records.CommandRecord(facility, own["id"], "all", *stop),
        records.CommandRecord(facility, next(_IDS), cart, "resume", *stop[1:]),
        records.AlarmRecord(*own.values(), "stuck", "", "critical", "", at_ms, at_ms + HOUR_MS),
    ]  # fmt: skip


def test_day_runs_from_midnight_to_midnight_however_long_that_is(engine):
    days = [
        ("Europe/Berlin", "2027-03-28T00:00+01:00", 23),
        ("Europe/Berlin", "2027-10-31T00:00+02:00", 25),
        ("Asia/Kathmandu", "2027-01-05T00:00+05:45", 24),
        ("America/Santiago", "2025-09-07T01:00-03:00", 23),  # it has no midnight
        ("America/Havana", "2025-11-02T00:00-04:00", 25),  # it has two
        ("Australia/Lord_Howe", "2026-04-05T00:00+11:00", 24.5),
    ]
    for zone, first, hours in days:
        from_ms, n = ms_of(first), round(4 * hours)
        quarters = [from_ms + QUARTER_MS * each for each in range(-3, n + 3)]
        write(engine, [record for at_ms in quarters for record in happenings(at_ms)])
        write(engine, happenings(from_ms, facility="west"))
        report = read_report(engine, "east", date.fromisoformat(first[:10]), ZoneInfo(zone))
        assert (report.from_ms, report.until_ms) == (from_ms, from_ms + hours * HOUR_MS)
        totals, (hole,), (cart,) = report.totals, report.holes, report.carts
        counted = totals.rounds_completed, totals.holes, totals.stops, totals.critical_alarms
        assert (counted, report.alarms, len(report.rounds)) == ((n,) * 4, {"stuck": n}, n)
        used = totals.distance_m, totals.charge_used_pct, totals.charged_pct
        assert used == (100 * n, 2 * n, n)
        assert (hole.count, hole.mean_s, cart.mean_round_s, cart.stops) == (n, 600, 7200, n)


def test_figures_of_a_round_across_midnight_add_up_to_what_was_driven(tmp_path):
    sim, zone = Club("v2.1", "v2.1"), ZoneInfo("Asia/Seoul")
    sim.wall_offset_ms = ms_of("2027-06-01T23:59:15+09:00") - sim.ms
    sim.run(1)
    sim.day.rounds.schedule(list(sim.site.carts.values()), ["A", "B"], None, 60, "kim", sim.now)
    sim.run(400)
    sim.day.flush(sim.now)
    sim.commit()
    engine = open_database(None, tmp_path)
    write(engine, [each for each in sim.records.values() if type(each) in store._TABLES])
    days = [read_report(engine, "east", date(2027, 6, day), zone) for day in (1, 2)]
    engine.dispose()
    assert [each.totals.rounds_completed for each in days] == [1, 1]
    assert 0 < days[0].totals.distance_m < days[1].totals.distance_m
    driven_m = sum(cart.driven_m for cart in sim.carts)
    assert sum(each.totals.distance_m for each in days) == pytest.approx(driven_m, rel=0.01)
    assert sum(each.totals.holes for each in days) == sum(len(c.holes) for c in sim.carts) == 8


def test_report_reads_only_its_own_day_of_each_table(tmp_path):
    engine, asked = open_database(None, tmp_path), []
    event.listen(engine, "before_cursor_execute", lambda *call: asked.append(call[2:4]))
    read_report(engine, "east", date(2027, 1, 1), ZoneInfo("UTC"))
    with engine.connect() as connection:
        plans = [connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {q}", v) for q, v in asked[:]]
        reads = [
            step[3] for plan in plans for step in plan if step[3].startswith(("SCAN", "SEARCH"))
        ]
    engine.dispose()
    assert len(reads) == 7
    assert [step for step in reads if not step.endswith("_ms<?)")] == []


def test_route_gives_today_in_the_facilitys_zone_and_csv_with_no_formula(serve, join, monkeypatch):
    monkeypatch.setattr("tzlocal.get_localzone_name", lambda: "Europe/Lisbon")
    server = serve()
    api = open_club(server)
    assert "Europe/Lisbon, which does not fit the map" in api.get("report")["warnings"][0]
    api.send("PATCH", "/api/facilities/east", {"time_zone": "Asia/Seoul"})
    cart = park(api, join(api, V2Cart, "c"))
    stop_ms = api.post("commands", {"name": "emergency_stop"})["issued_ms"]
    until(cart.names)
    today = api.get(
        "report", day=datetime.fromtimestamp(stop_ms / 1000, ZoneInfo("Asia/Seoul")).date()
    )
    assert (today["carts"][0]["stops"], today["warnings"]) == (1, [])
    at_ms = ms_of("2026-05-03T00:30+09:00")
    write(server.server.services.engine, happenings(at_ms, "-c", course="=HYPERLINK(1)"))

    def table(name):
        reply = api.send("GET", "report.csv", params={"day": "2026-5-3", "table": name})
        assert f"report-east-2026-05-03-{name}.csv" in reply.headers["content-disposition"]
        return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))

    assert [(row["cart"], row["distance_m"]) for row in table("carts")] == [
        ("'-c", "100.0"),
        ("(all)", "100.0"),
    ]
    (hole,), (line,) = table("holes"), table("rounds")
    assert hole["course"] == line["courses"] == "'=HYPERLINK(1)"
    assert (line["started_time"], line["charge_pct"]) == ("2026-05-03T00:30:00+09:00", "")
    assert table("alarms") == [{"kind": "stuck", "count": "1"}]
    assert api.get("/api/facilities/west/report", day="2026-05-03")["carts"] == []
    for day in ("2026-02-30", "03/05/2026", "1777734000", "9999-12-31", "0001-01-01", ""):
        assert "YYYY-MM-DD" in api.send("GET", "report", params={"day": day}).json()["detail"]


def test_every_field_of_a_stored_record_has_a_column():
    for kind, table in store._TABLES.items():
        assert {each.name for each in fields(kind)} == set(table.c.keys())


def test_limits_spare_open_rounds_and_push_logins_out_of_the_audit_first(engine):
    def entry(action):
        return AuditRecord(
            facility="east", id=next(_IDS), at_ms=0, actor="kim", address=None, action=action,
            target=None, detail={}, status=200,
        )  # fmt: skip

    still_open, change = replace(happenings(0)[0], ended_ms=None), entry("map.publish")
    later = [each for _ in range(150) for each in (*happenings(0)[:3], entry("login"))]
    limits = Limits(report_rows=100, audit_rows=100)
    with closing(store.Store(engine, ["east"], "test", limits)) as kept:
        kept.write(Batch(1, 0, [], [still_open, change, *later]))
    with engine.connect() as connection:
        ids = {
            table.name: connection.scalars(select(table.c.id).order_by(table.c.id)).all()
            for table in (tables.rounds, tables.holes, tables.usage, tables.audit)
        }
    assert set(map(len, ids.values())) == {99}
    assert (ids["rounds"][0], ids["audit"][0]) == (still_open.id, change.id)
    assert ids["usage"][-1] == later[-2].id
