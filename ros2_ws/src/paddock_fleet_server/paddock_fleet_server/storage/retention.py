"""Holds each table that grows to its limits, a little with each batch. Calls here block."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy import (
    ColumnElement,
    Connection,
    Table,
    case,
    delete,
    func,
    literal,
    select,
    true,
    update,
)

from paddock_fleet_protocol.definition import CommandName
from paddock_fleet_server.domain.access import SCREEN
from paddock_fleet_server.domain.commands.command_states import OPEN, UNSENT
from paddock_fleet_server.domain.limits import Limits
from paddock_fleet_server.domain.output.backlog import LARGEST_BATCH_ROWS, Batch
from paddock_fleet_server.domain.output.steady_clock import TRUSTED_AFTER_S, SteadyClock
from paddock_fleet_server.domain.people.audit import FAILED_LOGIN, LOGIN, LOGOUT
from paddock_fleet_server.domain.people.records import AuditRecord, MessageRecord
from paddock_fleet_server.domain.records import (
    SERVER,
    AlarmRecord,
    CommandRecord,
    HoleRecord,
    Now,
    RoundRecord,
    UsageRecord,
    ZoneRecord,
)
from paddock_fleet_server.storage import tables
from paddock_fleet_server.storage.spans import forget_spans
from paddock_fleet_server.storage.tables import POSITION_BYTES, STRAYS, positions, traffic

log = logging.getLogger(__name__)
_DAY_MS = 86_400_000
_AGE_CHECK_MS = 10_000
_SPAN_CHECK_MS = 600_000
# More than a batch adds, so that deleting keeps up; few enough to hold up no batch for long.
_ROWS_AT_ONCE = 2 * LARGEST_BATCH_ROWS
_RECORDS_AT_ONCE = 5000
# Deleting to a little below the limit spares most batches the work.
_LOW_WATER = 0.99
_NEARLY_FULL = 0.8


class Retention:
    def __init__(self, facilities: Sequence[str], limits: Limits) -> None:
        raw_size = func.length(traffic.c.topic) + func.length(traffic.c.payload)
        place_size = literal(POSITION_BYTES)
        self._traffic = _SizeLimit(
            traffic, tables.traffic_sizes, raw_size, limits.traffic_days, limits.traffic_mb
        )
        self._tracks = _SizeLimit(
            positions, tables.track_sizes, place_size, limits.track_days, limits.track_mb
        )
        commands, alarms = tables.commands, tables.alarms
        # A `resume` or a `proceed` that was withheld is never sent later.
        lapsed = commands.c.name.in_([CommandName.RESUME, CommandName.PROCEED])
        finished = commands.c.state.not_in(OPEN) | (lapsed & commands.c.state.in_(UNSENT))
        repeats_first = [finished & (commands.c.issued_by == SERVER), finished]
        closed = [alarms.c.closed_ms.is_not(None)]
        # Or whoever has a login or a screen could push the changes out of the audit.
        entry = tables.audit.c
        routine = entry.action.in_([LOGIN, FAILED_LOGIN, LOGOUT]) | (entry.actor == SCREEN)

        def of_the_day(table: Table, *deletable: ColumnElement[bool]) -> _RowLimit:
            return _RowLimit(table, deletable, limits.report_rows, "report_rows")

        self._records = {
            CommandRecord: _RowLimit(commands, repeats_first, limits.command_rows, "command_rows"),
            AlarmRecord: _RowLimit(alarms, closed, limits.alarm_rows, "alarm_rows"),
            AuditRecord: _RowLimit(
                tables.audit, [routine, true()], limits.audit_rows, "audit_rows"
            ),
            RoundRecord: of_the_day(tables.rounds, tables.rounds.c.ended_ms.is_not(None)),
            ZoneRecord: of_the_day(tables.zones, tables.zones.c.ended_ms.is_not(None)),
            MessageRecord: of_the_day(tables.messages, true()),
            HoleRecord: of_the_day(tables.holes, true()),
            UsageRecord: of_the_day(tables.usage, true()),
        }
        self._clock: SteadyClock | None = None
        self._clock_kept_ms = 0
        self._facilities, self._spans_checked_ms = facilities, 0
        self._warned: set[str] = set()

    def apply(self, connection: Connection, batch: Batch) -> None:
        """Call it in the transaction that adds the batch."""
        now_ms = self._trusted_ms(connection, Now(batch.taken_s, batch.taken_ms))
        written = Counter((type(record), record.facility) for record in batch.records)
        for kind, limit in self._records.items():
            for name in self._facilities:
                limit.hold(connection, name, written[kind, name])
        raw = dict.fromkeys((*self._facilities, STRAYS), 0)
        for row, _, _, _ in batch.entries:
            raw[row[0] or STRAYS] += len(row[3]) + len(row[4])
        places = Counter([place[0] for _, place, _, _ in batch.entries if place is not None])
        tracks = {name: POSITION_BYTES * places[name] for name in self._facilities}
        self._tracks.hold(connection, tracks, now_ms)
        self._warn_of_full_tracks()
        # Last come the strays, on whose size the servers of one database wait for each other.
        self._traffic.hold(connection, raw, now_ms)
        if abs(now_ms - self._spans_checked_ms) >= _SPAN_CHECK_MS:
            self._spans_checked_ms = now_ms
            forget_spans(connection, self._facilities)

    def _trusted_ms(self, connection: Connection, now: Now) -> int:
        """Ages count from this time. It is stored, so that a restart believes no step either."""
        row = tables.facilities.c
        ours = row.name.in_(self._facilities)
        if self._clock is None:
            last_ms = connection.scalar(select(func.min(row.trusted_ms)).where(ours))
            self._clock = SteadyClock(last_ms)
        doubted, now_ms = self._clock.ahead_ms, self._clock.read_ms(now)
        if self._clock.ahead_ms and not doubted:
            log.warning(
                "the clock has jumped %.1f hours ahead of the last time that the server knew; "
                "retention waits %g hours before it deletes by the new time",
                self._clock.ahead_ms / 3.6e6, TRUSTED_AFTER_S / 3600,
            )  # fmt: skip
        if abs(now_ms - self._clock_kept_ms) >= _AGE_CHECK_MS:
            self._clock_kept_ms = now_ms
            connection.execute(update(tables.facilities).where(ours).values(trusted_ms=now_ms))
        return now_ms

    def _warn_of_full_tracks(self) -> None:
        """Once a run, and in good time: a site may count on keeping them."""
        for name, size in self._tracks.held.items():
            if size > _NEARLY_FULL * self._tracks.mb * 1e6 and name not in self._warned:
                self._warned.add(name)
                log.warning(
                    "the tracks of %s take %.0f MB, and beyond %g MB the oldest are deleted; "
                    "to keep them, raise --set track_mb",
                    name, size / 1e6, self._tracks.mb,
                )  # fmt: skip


@dataclass(eq=False)
class _RowLimit:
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
            wanted = min(excess, _RECORDS_AT_ONCE + written)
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


@dataclass(eq=False)
class _SizeLimit:
    """A table whose oldest rows go first, and the table of how much each facility has in it."""

    rows: Table
    sizes: Table
    row_size: ColumnElement[int]
    days: float
    mb: float
    held: dict[str, int] = field(default_factory=dict)  # bytes, before the last deletion
    _age_checked_ms: dict[str, int] = field(default_factory=dict)

    def hold(self, connection: Connection, added: Mapping[str, int], now_ms: int) -> None:
        limit, oldest_ms = round(self.mb * 1e6), now_ms - round(self.days * _DAY_MS)
        for place, growth in added.items():
            age_due = abs(now_ms - self._age_checked_ms.get(place, 0)) >= _AGE_CHECK_MS
            if not (growth or age_due):
                continue
            size = self.held[place] = self._grow(connection, place, growth)
            expired_id = self._expired_id(connection, place, now_ms) if age_due else 0
            if size <= limit and not expired_id:
                if age_due:
                    self._age_checked_ms[place] = now_ms
                continue
            # Far over the limit, as when that was lowered, it is enough not to have grown.
            enough = max(limit, size - growth)
            while True:
                excess = size - round(_LOW_WATER * limit) if size > limit else 0
                freed = self._prune(connection, place, excess, oldest_ms, expired_id)
                size = self._grow(connection, place, -freed)
                if size <= enough or not freed:
                    break

    def _grow(self, connection: Connection, place: str, by: int) -> int:
        """This also locks the size, so no other server deletes the same strays meanwhile."""
        size = self.sizes.c.bytes
        change = update(self.sizes).where(self.sizes.c.facility == place).values(bytes=size + by)
        total: int = connection.scalars(change.returning(size)).one()
        return total

    def _expired_id(self, connection: Connection, place: str, now_ms: int) -> int:
        """Of the first row if it is too old, else 0. It passes over rows of the far future."""
        row = self.rows.c
        its = select(row.id, row.server_ms).where(row.facility == (place or None))
        head = its.order_by(row.id).limit(_ROWS_AT_ONCE).subquery()
        dated = select(head).where(head.c.server_ms <= now_ms + _DAY_MS)
        first = connection.execute(dated.limit(1)).first()
        return first.id if first and first.server_ms < now_ms - self.days * _DAY_MS else 0

    def _prune(
        self, connection: Connection, place: str, excess: int, oldest_ms: int, expired_id: int
    ) -> int:
        """Delete the oldest rows, and say what they weighed. No row passes through Python."""
        row = self.rows.c
        its = row.facility == (place or None)
        oldest = select(row.id, row.server_ms, self.row_size.label("size")).where(its)
        head = oldest.order_by(row.id).limit(_ROWS_AT_ONCE).subquery()
        weight, newest_ms, last_id = connection.execute(
            select(func.sum(head.c.size), func.max(head.c.server_ms), func.max(head.c.id))
        ).one()
        if weight is not None and weight > excess and newest_ms >= oldest_ms:
            before = func.sum(head.c.size).over(order_by=head.c.id, rows=(None, 0)) - head.c.size
            weighed = select(head.c.id, head.c.server_ms, before.label("before")).subquery()
            stays = (weighed.c.before >= excess) & (weighed.c.server_ms >= oldest_ms)
            stays &= weighed.c.id > expired_id
            kept_id = connection.scalar(select(func.min(case((stays, weighed.c.id)))))
            if kept_id is not None:
                last_id = kept_id - 1
                these = select(func.sum(self.row_size)).where(its, row.id <= last_id)
                weight = connection.scalar(these)
        if weight is None:
            return 0
        connection.execute(delete(self.rows).where(its, row.id <= last_id))
        return int(weight)
