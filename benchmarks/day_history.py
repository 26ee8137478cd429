"""Fills a server's database with past days of rounds, for the report and the audit."""

import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from benchmarks.fleet_carts import FACILITY

from paddock_fleet_server.domain.day.routing import TAKES_WAYS
from paddock_fleet_server.domain.people.records import AuditRecord
from paddock_fleet_server.domain.records import (
    CartRecord,
    HoleRecord,
    Record,
    RoundRecord,
    RoundState,
    UsageRecord,
)
from paddock_fleet_server.storage.database import open_database
from paddock_fleet_server.storage.store import write_records

DAY_MS, _QUARTER_MS, _HOLES = 86_400_000, 900_000, 18


def players(carts: int) -> list[str]:
    """Those of `fleet_carts` that speak v2.1 and drive k0. They are known to take ways."""
    return [f"c{number}" for number in range(0, carts, 8)]


def fill_days(folder: Path, carts: int, days: int) -> None:
    """Each cart plays two rounds on each day of UTC before today."""
    today_ms = time.time_ns() // 1_000_000 // DAY_MS * DAY_MS
    engine, numbers = open_database(None, folder), count()
    with engine.begin() as connection:
        known = [CartRecord(FACILITY, name, memory={TAKES_WAYS: True}) for name in players(carts)]
        write_records(connection, known)
        for start_ms in range(today_ms - days * DAY_MS, today_ms, DAY_MS // 2):
            rounds = (_round(f"c{cart}", start_ms, numbers) for cart in range(carts))
            write_records(connection, [record for each in rounds for record in each])
    engine.dispose()


def _round(cart: str, start_ms: int, numbers: Iterator[int]) -> Iterator[Record]:
    name = f"{next(numbers):011x}past"
    yield RoundRecord(
        facility=FACILITY, id=name, cart=cart, courses=["k0"], start_ms=start_ms, interval_s=0,
        group_id=name, group_start_ms=start_ms, state=RoundState.COMPLETED, issued_by="admin",
        issued_ms=start_ms, hole_s=840, started_ms=start_ms,
        ended_ms=start_ms + _HOLES * _QUARTER_MS, distance_m=7200, charge_pct=21.6,
    )  # fmt: skip
    for hole in range(_HOLES):
        at_ms, part = start_ms + hole * _QUARTER_MS, f"{next(numbers):011x}past"
        yield HoleRecord(
            facility=FACILITY, id=part, cart=cart, round_id=name, course="k0", hole=hole + 1,
            entered_ms=at_ms, left_ms=at_ms + 800_000,
        )  # fmt: skip
        yield UsageRecord(
            facility=FACILITY, id=part, cart=cart, from_ms=at_ms, distance_m=400, used_pct=1.2
        )
        yield AuditRecord(
            facility=FACILITY, id=part, at_ms=at_ms, actor="admin", address=None, action="command",
            target=cart, detail={"name": "pause"}, status=200,
        )  # fmt: skip
