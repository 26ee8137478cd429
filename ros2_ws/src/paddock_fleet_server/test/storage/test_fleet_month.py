"""Every table stays within its limit while nobody looks after the server."""

from contextlib import closing
from dataclasses import replace

import pytest
from sqlalchemy import func, select
from test_fleet_retention import Kept
from wire_cart import V1Cart, V2Cart, site_map

from paddock_fleet_server.domain.records import SERVER, State
from paddock_fleet_server.storage import retention, tables
from paddock_fleet_server.storage.database import open_database

ROUNDS_A_DAY, CARTS = 4, 100
LIMITS = {"traffic_mb": 0.2, "track_mb": 0.1, "command_rows": 1000, "alarm_rows": 1000}
LIMITS["report_rows"] = 100


@pytest.fixture
def kept(database, tmp_path):
    with closing(Kept(open_database(database, tmp_path), **LIMITS)) as made:
        yield made


def scalar(kept, query):
    with kept.engine.connect() as connection:
        return connection.scalar(query)


@pytest.mark.slow
def test_month_of_100_carts_with_nobody_at_the_console_stays_within_every_limit(kept):
    sim, row = kept.sim, tables.traffic.c
    carts = [(V1Cart, V2Cart)[number % 2](sim, f"c{number}") for number in range(CARTS)]
    sim.publish_map(site_map(a=[(0, 0), (900, 0)]))
    for cart in carts:
        cart.at()
        sim.give(cart, "set_speed_reduction", percent=10)
    sim.stop_all()
    most = dict.fromkeys(tables.metadata.tables, 0) | {
        "facilities": 2,
        "carts": CARTS,
        "commands": LIMITS["command_rows"],
        "alarms": LIMITS["alarm_rows"],
        "usage": LIMITS["report_rows"],
        "positions": LIMITS["track_mb"] * 1e6 / tables.POSITION_BYTES,
        "traffic": 2 * LIMITS["traffic_mb"] * 1e6 / len("cart/east/c0/up"),
        "traffic_spans": 2 * ROUNDS_A_DAY * (sim.limits.traffic_days + 1),
        "traffic_sizes": 3,
        "track_sizes": 2,
    }
    for turn in range(30 * ROUNDS_A_DAY):
        for number, cart in enumerate(carts):
            # Each is switched on, and some are off their course, report a fault, or never answer.
            cart.reboot()
            cart.at(9 * number, 50 * (number % 10 == 0), course="a")
            if number % 20 == 0:
                cart.event(f"FAULT_{turn}")
        for cart in carts[turn % 10 :: 10]:
            for command in cart.commands():
                cart.ack(command["command_id"])
        sim.publish(f"cart/elsewhere{turn}/c/up", b"x" * 5000)
        for later_ms in (1000, 86_400_000 // ROUNDS_A_DAY - 1000):
            sim.ms += later_ms
            list(sim.fleet.steps(sim.now))
            kept.write()
        sim.sent.clear()
        sim.packets.clear()
        if turn % ROUNDS_A_DAY == 0:
            for name, table in tables.metadata.tables.items():
                assert scalar(kept, select(func.count()).select_from(table)) <= most[name], name
            size = select(func.sum(func.length(row.topic) + func.length(row.payload)))
            for place in ("east", None):
                assert scalar(kept, size.where(row.facility == place)) <= LIMITS["traffic_mb"] * 1e6
    assert len(kept.read(tables.alarms.c.id)) > 0.9 * LIMITS["alarm_rows"]
    saved = kept.store.load("east")
    assert {alarm.id for alarm in saved.alarms} == {alarm.id for alarm in sim.site.alarms}
    assert [cart.stopped for cart in saved.carts] == [True] * CARTS


def test_servers_own_commands_go_first_then_the_oldest_and_never_an_open_one(
    kept, monkeypatch, caplog
):
    monkeypatch.setattr(retention, "_RECORDS_AT_ONCE", 100)
    sim, row = kept.sim, tables.commands.c
    cart = V2Cart(sim, "c")
    cart.at(speed=3)
    waiting = sim.give(cart, "set_speed_reduction", percent=10).record

    def add(numbers, by):
        for number in numbers:
            done = replace(waiting, id=f"x{number:05}", seq=number, state=State.DONE, issued_by=by)
            sim.fleet.backlog.keep(done)
        kept.write()
        return kept.read(row.seq, row.id != waiting.id)

    add(range(600), "kim")
    assert add(range(600, 3000), SERVER) == [*range(600), *range(2611, 3000)]
    assert add(range(3000, 3500), "kim") == [*range(111, 600), *range(3000, 3500)]
    assert kept.store.load("east").commands == [waiting]
    assert "raise --set command_rows" in caplog.text


def test_rows_of_a_facility_that_nobody_runs_keep_no_spans_for_ever(kept):
    with kept.engine.begin() as connection:
        row = {"direction": "up", "topic": "t", "payload": b"", "retained": False, "server_ms": 0}
        connection.execute(tables.traffic.insert(), row | {"facility": "closed"})
    for day in range(12):
        kept.sim.ms = day * 86_400_000
        kept.sim.publish("cart/east/c/up", b"x")
        kept.write()
    assert len(kept.read(tables.traffic_spans.c.span)) == 8
