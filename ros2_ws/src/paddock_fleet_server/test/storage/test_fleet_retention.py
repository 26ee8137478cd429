"""What the database keeps and finds as it grows, and what it brings from its first version."""

import random
from contextlib import closing

import pytest
from sqlalchemy import MetaData, create_engine, select
from virtual_fleet import EPOCH_MS, FACILITIES, VirtualFleet
from wire_cart import V2Cart

from paddock_fleet_server.domain.records import Saved
from paddock_fleet_server.storage import retention, spans, tables
from paddock_fleet_server.storage.database import database_address, migrate, open_database
from paddock_fleet_server.storage.store import Store

DAY_MS = 86_400_000


class Kept:
    """A virtual fleet with a real database."""

    def __init__(self, engine, **limits):
        self.engine, self.sim = engine, VirtualFleet(**limits)
        self.store = Store(engine, FACILITIES, "first", self.sim.limits)

    def write(self):
        self.store.write(self.sim.fleet.backlog.take(self.sim.now))

    def read(self, column, *filters):
        with self.engine.connect() as connection:
            query = select(column).where(*filters).order_by(*column.table.primary_key)
            return connection.scalars(query).all()

    def close(self):
        self.store.close()
        self.engine.dispose()


@pytest.fixture
def keep(database, tmp_path, cleanup):
    return lambda **limits: cleanup.enter_context(
        closing(Kept(open_database(database, tmp_path), **limits))
    )


def test_tracks_are_held_to_their_size_and_age_in_each_facility(keep, caplog):
    kept, row = keep(track_mb=0.01, track_days=30), tables.positions.c
    busy, quiet = V2Cart(kept.sim, "busy"), V2Cart(kept.sim, "quiet", "west")
    quiet.at(hole=999)
    for number in range(250):
        kept.sim.ms += 100
        busy.at(hole=number)
        if number % 50 == 49:
            kept.write()
    assert kept.read(row.hole) == [999, *range(151, 250)]
    (warning,) = caplog.messages
    assert warning.startswith("the tracks of east")
    kept.sim.ms = 30 * DAY_MS + 24_801
    kept.write()
    assert kept.read(row.hole) == [248, 249]
    assert kept.read(tables.track_sizes.c.bytes) == [200, 0]


def test_large_rows_displace_as_many_small_ones_as_it_takes(keep, monkeypatch):
    monkeypatch.setattr(retention, "_ROWS_AT_ONCE", 8)
    kept = keep(traffic_mb=0.01)
    for size, count in [(86, 100), (4986, 1)]:
        kept.sim.ms += 1000
        for _ in range(count):
            kept.sim.publish("cart/east/c/up", b"x" * size)
        kept.write()
    assert list(map(len, kept.read(tables.traffic.c.payload))) == [86] * 49 + [4986]


def test_lowered_limit_is_reached_a_little_with_each_batch(keep, monkeypatch):
    monkeypatch.setattr(retention, "_ROWS_AT_ONCE", 8)
    kept, counts = keep(), []
    for _ in range(30):
        kept.sim.publish("cart/east/c/up", b"x" * 986)
    kept.write()
    kept.store._retention = retention.Retention(FACILITIES, VirtualFleet(traffic_mb=0.01).limits)
    for _ in range(4):
        kept.write()
        counts.append(len(kept.read(tables.traffic.c.id)))
    assert counts == [22, 14, 9, 9]


def test_row_from_a_clock_that_was_not_set_takes_no_younger_one_with_it(keep):
    kept = keep()
    for offset_ms in (EPOCH_MS - 8 * DAY_MS, EPOCH_MS, 0):
        kept.sim.wall_offset_ms = offset_ms
        kept.sim.publish("cart/east/c/up", b"x")
    kept.sim.wall_offset_ms = EPOCH_MS
    kept.write()
    assert kept.read(tables.traffic.c.server_ms) == [EPOCH_MS, 0]


def test_any_time_is_found_although_the_clock_jumps(keep):
    kept, chance, times_ms = keep(), random.Random(0), tables.traffic.c.server_ms
    for number in range(60):
        kept.sim.wall_offset_ms += chance.choice([1, 900, 4999, 5000, 7000, -12_000])
        kept.sim.publish("cart/east/c/up", b"x")
        if number % 7 == 3:
            kept.write()
    every = kept.read(times_ms)
    for _ in range(25):
        since, until = sorted(chance.choice(every) + chance.choice([0, 1]) for _ in "ab")
        for ends in [(since, until), (since, None), (None, until)]:
            wanted = [each for each in every if (ends[0] or 0) <= each < (ends[1] or 2**60)]
            assert kept.read(times_ms, *spans.traffic_between(*ends)) == wanted


def test_spans_go_with_their_rows(keep):
    kept = keep()
    for day in range(10):
        kept.sim.ms = day * DAY_MS
        kept.sim.publish("cart/east/c/up", b"x")
        kept.write()
    assert len(kept.read(tables.traffic_spans.c.span)) == len(kept.read(tables.traffic.c.id)) == 8


def test_message_that_a_cart_repeats_after_the_servers_restart_is_stored_once(keep, kind):
    kept = keep()
    sim, cart = kept.sim, kind(kept.sim, "c")
    cart.event("LONG_AGO")
    old, sim.ms = sim.last_uplink, 31_000
    cart.event("BUMPER")
    event = sim.last_uplink
    cart.will()
    will = sim.last_uplink
    kept.write()
    sim.start({"east": kept.store.load("east", sim.now_ms()), "west": Saved()})
    assert [sim.publish(*each) for each in (event, will, old)] == ["duplicate", None, None]
    assert sim.publish(event[0].replace("/c/", "/twin/"), event[1]) is None


def first_version_rows():
    east, time_ms = {"facility": "east"}, EPOCH_MS - 1000
    place = east | {"cart": "c", "cart_ms": 5, "server_ms": time_ms, "lat": 37.1, "lon": 127.1}
    message = east | {"cart": "c", "direction": "up", "topic": "t", "payload": b"\0\xff"}
    message |= {"retained": False, "server_ms": time_ms, "reason": None}
    return {
        "facilities": [{"name": "east", "batch": 7, "command_seq": 41, "map_version": 1}],
        "carts": [east | {"id": "c", "dialect": "v1", "stopped": True, "wanted": {"a": {"b": 1}}}],
        "commands": [
            east
            | {"id": "k", "cart": "c", "name": "emergency_stop", "args": {}, "seq": 41}
            | {"state": "sent", "issued_by": "kim", "issued_ms": 1, "updated_ms": 2}
        ],
        "alarms": [
            east
            | {"id": "a", "cart": "c", "kind": "event", "subject": "X", "severity": "warning"}
            | {"text": "충돌", "opened_ms": 3}
        ],
        "traffic": [
            message | {"server_ms": time_ms - 60_000},
            message | {"reason": "malformed"},
            message | {"facility": None},
        ],
        "traffic_sizes": [{"facility": "east", "bytes": 6}, {"facility": "", "bytes": 3}],
        "positions": [place, place],
        "maps": [
            east
            | {"version": 1, "name": "m", "sha256": "0", "body": b"{}", "created_by": "kim"}
            | {"created_ms": 4, "published_ms": 5}
        ],
        "credentials": [east | {"cart": "c", "broker_hash": "h", "token_digest": "d"}],
        "users": [{"name": "kim", "password_hash": "p", "roles": {"east": "operator"}}],
        "tokens": [{"digest": "t", "name": "kim", "expires_ms": 9}],
    }


def test_database_of_the_first_version_opens_whole(database, tmp_path, keep):
    old, schema, rows = create_engine(database_address(database, tmp_path)), MetaData(), {}

    def contents():
        with old.connect() as connection:
            return {name: connection.execute(select(schema.tables[name])).all() for name in rows}

    with old.begin() as connection:
        migrate(connection, "0001")
        schema.reflect(connection)
        rows = first_version_rows()
        assert set(schema.tables) == {*rows, "alembic_version"}
        for name, some in rows.items():
            connection.execute(schema.tables[name].delete())
            connection.execute(schema.tables[name].insert(), some)
    before = contents()
    open_database(database, tmp_path).dispose()
    assert contents() == before
    old.dispose()

    kept = keep()
    assert [cart.stopped for cart in kept.store.load("east").carts] == [True]
    V2Cart(kept.sim, "c").at()
    kept.write()
    assert kept.read(tables.track_sizes.c.bytes) == [300, 0]
    row = tables.traffic.c
    assert kept.read(row.id, *spans.traffic_between(None, EPOCH_MS - 1000)) == [1]
    assert kept.read(row.id, *spans.traffic_between(EPOCH_MS - 1000, None)) == [2, 3, 4]
