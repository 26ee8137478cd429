"""Holds commands and alarms to a number of rows, a little with each batch. Calls here block."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import ColumnElement, Connection, Table, delete, func, select

log = logging.getLogger(__name__)
_ROWS_AT_ONCE = 5000
_LOW_WATER = 0.99
_NEARLY_FULL = 0.8


@dataclass(eq=False)
class RecordLimit:
    """Only rows that meet one of `deletable` go: the oldest of the first, then of the next."""

    table: Table
    deletable: Sequence[ColumnElement[bool]]
    limit: int
    key: str  # of `--set`
    # Counting reads a whole index, so it waits until this many more rows may have been added.
    _room: dict[str, int] = field(default_factory=dict)
    _excess: dict[str, int] = field(default_factory=dict)  # still to be deleted
    _warned: set[str] = field(default_factory=set)

    def hold(self, connection: Connection, facility: str, written: int) -> None:
        its = self.table.c.facility == facility
        self._room[facility] = self._room.get(facility, -1) - written
        if self._room[facility] < 0:
            self._plan(facility, connection.scalars(select(func.count()).where(its)).one())
        if (excess := self._excess[facility]) > 0:
            wanted = min(excess, _ROWS_AT_ONCE + written)
            deleted = self._prune(connection, its, wanted)
            # If fewer went, all that is left is open, and stays.
            self._excess[facility] = excess - deleted if deleted >= wanted else 0

    def _plan(self, facility: str, rows: int) -> None:
        warn_at, low_water = round(_NEARLY_FULL * self.limit), round(_LOW_WATER * self.limit)
        if rows > warn_at and facility not in self._warned:
            self._warned.add(facility)
            log.warning(
                "%s has %d %s, and near %d the oldest are deleted; to keep them, raise --set %s",
                facility, rows, self.table.name, self.limit, self.key,
            )  # fmt: skip
        self._excess[facility] = max(0, rows - low_water)
        next_count = self.limit if facility in self._warned else warn_at
        self._room[facility] = next_count - min(rows, low_water)

    def _prune(self, connection: Connection, its: ColumnElement[bool], wanted: int) -> int:
        """Ids sort by age, and the rows of a broadcast share theirs."""
        ids, deleted = self.table.c.id, 0
        for condition in self.deletable:
            if deleted >= wanted:
                break
            oldest = select(ids).where(its, condition).order_by(ids).limit(wanted - deleted)
            last_id = connection.scalar(select(func.max(oldest.subquery().c.id)))
            if last_id is not None:
                these = delete(self.table).where(its, condition, ids <= last_id)
                deleted += connection.execute(these).rowcount
        return deleted
