import sqlite3
from contextlib import closing, suppress
from itertools import cycle

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from real_fleet import until
from sqlalchemy import func, literal, select, text
from virtual_fleet import FACILITIES, VirtualFleet
from wire_cart import V2Cart

from paddock_core.errors import InputError
from paddock_fleet_server.domain.beacons import SecondIngestError
from paddock_fleet_server.domain.records import AlarmRecord, CartRecord, CommandRecord
from paddock_fleet_server.storage import sqlite, tables
from paddock_fleet_server.storage.database import open_database
from paddock_fleet_server.storage.stop_log import StopLog
from paddock_fleet_server.storage.store import DATABASE_ERRORS, Store


@pytest.fixture
def engine(database, tmp_path):
    opened = open_database(database, tmp_path)
    yield opened
    opened.dispose()


@pytest.fixture
def open_store(engine, cleanup, sim):
    def make(holder="first", facilities=FACILITIES, limits=sim.limits):
        return cleanup.enter_context(closing(Store(engine, facilities, holder, limits)))

    return make


def write(store, sim):
    batch = sim.fleet.backlog.take(sim.now)
    store.write(batch)
    return batch


def column(engine, query):
    with engine.connect() as connection:
        return connection.scalars(query).all()


def test_migrations_give_todays_tables(engine):
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_database_of_a_newer_server_is_refused(engine, database, tmp_path):
    with engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="version 9999"):
        open_database(database, tmp_path)


@pytest.mark.parametrize("url", ["mysql://kim:hush@127.0.0.1/x", "sqlite://", "hush"])
def test_unknown_kind_of_database_is_refused_without_repeating_it(url, tmp_path):
    with pytest.raises(InputError, match="expected sqlite") as refusal:
        open_database(url, tmp_path)
    assert "hush" not in str(refusal.value)


def test_file_that_is_no_database_is_refused(tmp_path):
    (tmp_path / "fleet.db").write_text("a shopping list" * 99)
    with pytest.raises(InputError, match="not a database"):
        open_database(None, tmp_path)


def test_what_was_written_is_what_the_next_start_loads(open_store, sim, v2):
    v2.at(speed=3)
    v2.event("'; DROP TABLE alarms; -- 충돌")
    sim.give(v2, "set_speed_reduction", percent=12.5)
    stop = sim.give(v2, "emergency_stop")
    store = open_store()
    records = write(store, sim).records
    saved = store.load("east")
    for kind, loaded in [
        (CartRecord, saved.carts),
        (CommandRecord, saved.commands),
        (AlarmRecord, saved.alarms),
    ]:
        assert loaded == [each for each in records if type(each) is kind] != []
    assert (saved.command_seq, store.load("west").carts) == (stop.record.seq, [])


def test_batch_that_is_given_again_is_stored_once_and_bytes_stay_bytes(open_store, engine, sim, v2):
    v2.at()
    payloads = [sim.last_uplink[1], bytes(range(256)), b"\\.\n\t\\N"]
    for payload in payloads[1:]:
        sim.publish("cart/east/c/up", payload)
    store = open_store()
    store.write(write(store, sim))
    assert column(engine, select(tables.traffic.c.payload).order_by("id")) == payloads
    assert column(engine, select(tables.positions.c.lat)) == [37.1]


def test_largest_batch_is_stored_whole(open_store, engine, sim):
    V2Cart(sim, "c").at()
    (entry,) = sim.fleet.backlog.take(sim.now).entries
    for _ in range(10_001):
        sim.fleet.backlog.add(entry)
    write(open_store(), sim)
    assert column(engine, select(func.count()).select_from(tables.positions)) == [10_000]


def test_second_ingest_is_refused_until_the_first_has_ended(open_store):
    def take(holder, facility):
        with suppress(SecondIngestError):  # PostgreSQL notices the end of a session a moment later
            return open_store(holder, [facility])

    first = open_store()
    with pytest.raises(SecondIngestError, match=r"facility west.*held by first"):
        open_store("second", ["north", "west"])
    until(lambda: take("third", "north"))
    assert take("second", "west") is None
    first.close()
    until(lambda: take("second", "west"))


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
@pytest.mark.parametrize("usurped", [False, True])
def test_lock_is_taken_again_after_a_reconnection(open_store, postgres, sim, usurped):
    store = open_store()
    postgres.stop()
    with pytest.raises(DATABASE_ERRORS):
        write(store, sim)
    postgres.start()
    if usurped:
        open_store("second")
        with pytest.raises(SecondIngestError, match="second"):
            write(store, sim)
    else:
        write(store, sim)
        with pytest.raises(SecondIngestError, match="first"):
            open_store("second")


def test_traffic_is_kept_for_7_days(open_store, engine, sim, v2):
    store = open_store()
    for day_ms in (0, 86_400_000, 6 * 86_400_000 + 1):
        sim.ms += day_ms
        v2.at()
        sim.publish("cart/nowhere/c/up", b"{}")
        write(store, sim)
    assert column(engine, select(tables.traffic.c.facility).order_by("id")) == ["east", None] * 2


def test_traffic_is_held_to_its_size_in_each_facility(open_store, engine):
    sim = VirtualFleet(traffic_mb=0.01)
    store = open_store(limits=sim.limits)
    V2Cart(sim, "quiet", "west").at()
    for number in range(90):
        sim.publish("cart/east/c/up", b"%986d" % number)
        if number % 7 == 5:
            write(store, sim)
    payloads = column(engine, select(tables.traffic.c.payload).order_by("id"))
    assert b"lat" in payloads[0]
    assert [int(each) for each in payloads[1:]] == list(range(81, 90))


def test_stop_log_gives_the_next_start_the_stops_that_were_not_stored(
    open_store, engine, sim, v1, v2, tmp_path, caplog
):
    store, stop_log = open_store(), StopLog(tmp_path, "east")
    v1.at()
    write(store, sim)
    v2.at()
    with (tmp_path / "stops-east.jsonl").open("a") as file:
        file.write('{"version": 1, "comm')
    stop_log.append([order.record for order in sim.stop_all()])
    stop_log.replay(engine)
    saved = store.load("east")
    assert [(cart.id, cart.stopped) for cart in saved.carts] == [("new", True), ("old", True)]
    assert sorted(command.cart for command in saved.commands) == ["all", "new", "old"]
    assert "partly written" in caplog.text


@pytest.mark.parametrize("deleted_since", [False, True])
def test_stop_that_was_stored_and_resumed_does_not_come_back_from_the_stop_log(
    open_store, engine, sim, v2, tmp_path, deleted_since
):
    store, stop_log = open_store(), StopLog(tmp_path, "east")
    v2.at()
    stop_log.append([sim.give(v2, "emergency_stop").record])
    sim.give(v2, "resume")
    v2.answer()
    write(store, sim)
    with engine.begin() as connection:
        connection.execute(tables.commands.delete().where(literal(deleted_since)))
    stop_log.replay(engine)
    assert not store.load("east").carts[0].stopped


def test_stop_log_has_its_room_before_the_disk_is_full(engine, open_store, sim, v2, tmp_path):
    store, stop_log = open_store(), StopLog(tmp_path, "east")
    stop_log.replay(engine)
    room = stop_log.path.stat().st_size
    v2.at()
    stop_log.append([order.record for order in sim.stop_all()])
    stops = [sim.give(v2, "emergency_stop").record for _ in range(2)]
    stop_log.append(stops[:1], afresh=True)
    stop_log.append(stops[1:])
    assert (stop_log.path.stat().st_size, len(stop_log.path.read_bytes().split())) == (room, 2)
    StopLog(tmp_path, "east").replay(engine)
    assert store.load("east").commands == stops


def test_stop_log_of_a_newer_server_is_refused(tmp_path):
    (tmp_path / "stops-east.jsonl").write_text('{"version": 2}')
    with pytest.raises(InputError, match="version 2"):
        StopLog(tmp_path, "east").replay(open_database(None, tmp_path))


def test_log_is_copied_to_the_database_only_while_nobody_else_can_write(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "LOG_BYTES", 200_000)
    engine, could_write = open_database(None, tmp_path), []

    def try_to_write(statement):
        if "wal_checkpoint" in statement:
            with closing(sqlite3.connect(tmp_path / "fleet.db", 0)) as other:
                could_write.append(False)
                other.execute("BEGIN IMMEDIATE")
                could_write.append(True)

    with engine.connect() as connection:
        assert connection.scalar(text("PRAGMA wal_autocheckpoint")) == 0
        connection.connection.driver_connection.set_trace_callback(try_to_write)
        for number in range(40):
            connection.execute(tables.users.insert().values((str(number), "x" * 50_000, {})))
            connection.commit()
            assert (tmp_path / "fleet.db-wal").stat().st_size < 400_000
    engine.dispose()
    assert set(could_write) == {False}


@pytest.mark.parametrize("in_turn", [1, 2, 3])
def test_pooler_that_shares_sessions_is_refused(postgres, monkeypatch, in_turn):
    """PgBouncer 1.18 hands out the session last used, or with `server_round_robin` the next."""
    sessions = cycle(range(in_turn))
    monkeypatch.setattr("paddock_fleet_server.storage.database._session", lambda _: next(sessions))
    with pytest.raises(InputError, match="pool_mode=session"):
        open_database(postgres.new_database(), None)
