"""Holds rows until they are committed, and counts every message that was received."""

from collections import Counter, deque
from dataclasses import dataclass, field

from paddock_fleet_server.domain.limits import Limits
from paddock_fleet_server.domain.records import Now, PositionRow, Record, TrafficRow

BACKLOG = "backlog"
LARGEST_BATCH_ROWS = 10_000


@dataclass(slots=True)
class Tally:
    """Always, received = stored + pending + all that was dropped."""

    received: int = 0
    stored: int = 0
    pending: int = 0
    dropped: Counter[str] = field(default_factory=Counter)


# The row, the position in it, the tally in which it is pending, and whether it is mere telemetry.
Entry = tuple[TrafficRow, PositionRow | None, Tally | None, bool]


@dataclass(frozen=True, slots=True)
class Batch:
    """One transaction. Its number lets a repeated attempt see that the first one got through."""

    number: int
    taken_ms: int
    entries: list[Entry]
    records: list[Record]
    taken_s: float = 0.0


class Backlog:
    def __init__(self, limits: Limits) -> None:
        self._limits, self._most_bytes = limits, round(limits.backlog_mb * 1e6)
        self._entries: deque[Entry] = deque()
        # Events, answers and commands that were passed over when the oldest telemetry was shed.
        self._spared: deque[Entry] = deque()
        self._bytes = 0
        self._records: dict[tuple[type, str, str, str], Record] = {}
        self._number = 0
        self._taken_at_s = self._rest_until_s = 0.0

    def __len__(self) -> int:
        return len(self._entries) + len(self._spared)

    @property
    def has_records(self) -> bool:
        return bool(self._records)

    def holds(self, rows: int, size: int) -> bool:
        return rows <= self._limits.backlog_rows and size <= self._most_bytes

    def add(self, entry: Entry) -> None:
        self._entries.append(entry)
        row, _, tally, _ = entry
        self._bytes += len(row[4]) + len(row[3])
        if tally is not None:
            tally.pending += 1
        while (
            self._bytes > self._most_bytes
            or len(self._entries) + len(self._spared) > self._limits.backlog_rows
        ):
            self._shed()

    def keep(self, record: Record) -> None:
        """Records are never shed; only the latest state of each is written."""
        self._records[type(record), record.facility, record.id, getattr(record, "cart", "")] = (
            record
        )

    def due(self, now_s: float) -> bool:
        waited = len(self) > 0 and now_s - self._taken_at_s >= self._limits.batch_wait_s
        return waited or bool(self._records) or len(self) >= self._limits.batch_rows

    def rests(self, now_s: float) -> bool:
        """Under load, rows gather: a batch rewrites pages for each cart, however few it has."""
        crowded = len(self) >= LARGEST_BATCH_ROWS or not self.holds(2 * len(self), 2 * self._bytes)
        return now_s < self._rest_until_s and not crowded

    def take(self, now: Now, records_only: bool = False) -> Batch:
        if records_only:
            entries = []
        elif len(self) <= LARGEST_BATCH_ROWS:
            entries = [*self._spared, *self._entries]
            self._spared, self._entries, self._bytes = deque(), deque(), 0
        else:
            entries = [(self._spared or self._entries).popleft() for _ in range(LARGEST_BATCH_ROWS)]
            self._bytes -= sum(len(row[4]) + len(row[3]) for row, _, _, _ in entries)
        records, self._records = list(self._records.values()), {}
        self._number += 1
        if not records_only:
            self._taken_at_s = now.s
        if len(entries) >= self._limits.batch_rows:
            self._rest_until_s = now.s + min(self._limits.batch_rest_s, self._limits.batch_wait_s)
        return Batch(self._number, now.wall_ms, entries, records, now.s)

    def committed(self, batch: Batch) -> None:
        for _, _, tally, _ in batch.entries:
            if tally is not None:
                tally.pending -= 1
                tally.stored += 1

    def _shed(self) -> None:
        while self._entries and not self._entries[0][3]:
            self._spared.append(self._entries.popleft())
        row, _, tally, _ = (self._entries or self._spared).popleft()
        self._bytes -= len(row[4]) + len(row[3])
        if tally is not None:
            tally.pending -= 1
            tally.dropped[BACKLOG] += 1
