"""A step of the server's clock deletes nothing and disorders nothing."""

from contextlib import closing

import pytest
from test_fleet_retention import DAY_MS, Kept
from virtual_fleet import EPOCH_MS, FACILITIES
from wire_cart import V2Cart

from paddock_fleet_server import clock
from paddock_fleet_server.domain.output.steady_clock import TRUSTED_AFTER_S
from paddock_fleet_server.storage import tables
from paddock_fleet_server.storage.database import open_database
from paddock_fleet_server.storage.store import Store

STOP = {"name": "emergency_stop"}
HOLES = tables.positions.c.hole


@pytest.fixture
def kept(database, tmp_path):
    with closing(Kept(open_database(database, tmp_path), track_days=7)) as made:
        V2Cart(made.sim, "c").at(hole=1)
        made.write()
        yield made


def go_on(kept, seconds, clock_days):
    kept.sim.ms += round(1000 * seconds)
    kept.sim.wall_offset_ms = EPOCH_MS + clock_days * DAY_MS
    kept.write()
    return len(kept.read(tables.traffic.c.id)), kept.read(HOLES)


def test_retention_warns_and_waits_until_a_step_has_lasted(kept, caplog):
    assert go_on(kept, 20, 8) == go_on(kept, 4, 8) == go_on(kept, 20, 0) == (1, [1])
    (warning,) = caplog.messages
    assert "jumped 192.0 hours" in warning
    assert go_on(kept, 20, 8) == go_on(kept, TRUSTED_AFTER_S - 1, 8) == (1, [1])
    assert go_on(kept, 20, 8) == (0, [])


def test_second_step_is_not_trusted_for_the_time_that_the_first_has_lasted(kept):
    go_on(kept, 20, 1)
    go_on(kept, TRUSTED_AFTER_S - 1, 1)
    assert go_on(kept, 20, 8) == (1, [1])


def test_restart_under_a_wrong_clock_deletes_nothing(kept, locks_released):
    go_on(kept, 20, 8)
    kept.store.close()
    locks_released()
    kept.store = Store(kept.engine, FACILITIES, "second", kept.sim.limits)
    assert go_on(kept, 20, 8) == go_on(kept, 20, 0) == (1, [1])


def test_rows_with_a_time_in_the_future_keep_no_older_ones_for_ever(kept):
    for hole, days in [(2, 3650), (3, 0)]:
        kept.sim.wall_offset_ms = EPOCH_MS + days * DAY_MS
        V2Cart(kept.sim, "c").at(hole=hole)
        kept.write()
    assert go_on(kept, 6 * 86_400, 0)[1] == [1, 2, 3]
    go_on(kept, 2 * 86_400, 0)
    assert go_on(kept, 1, 0) == (0, [])


def test_ids_and_numbers_do_not_follow_a_step(sim, v2):
    v2.at()
    records = []
    for days in (0, 8, 0):
        sim.wall_offset_ms, sim.ms = EPOCH_MS + days * DAY_MS, sim.ms + 4000
        records.append(sim.give(v2, "emergency_stop").record)
    assert [each.seq - EPOCH_MS for each in records] == [4000, 8000, 12_000]
    assert [int(each.id[:11], 16) - EPOCH_MS for each in records] == [4000, 8000, 12_000]


def test_commands_stay_in_order_after_a_run_that_began_under_a_wrong_clock(serve, monkeypatch):
    real = clock.now
    with monkeypatch.context() as patch:
        patch.setattr(clock, "now", lambda: type(now := real())(now.s, now.wall_ms + 8 * DAY_MS))
        server = serve()
        first = server.api.post("commands", STOP)
        server.stop()
    second = server.start().api.post("commands", STOP)
    assert [each["id"] for each in server.api.items("commands")] == [second["id"], first["id"]]
