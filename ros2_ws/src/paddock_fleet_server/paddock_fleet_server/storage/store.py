"""The ingest's one connection: it holds the locks and commits the batches. Calls here block."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import TypeVar

import msgspec
import psycopg
from sqlalchemy import ColumnElement, Connection, Engine, Table, select, update
from sqlalchemy.exc import SQLAlchemyError

from paddock_fleet_protocol.definition import Position
from paddock_fleet_server.domain.commands.command_states import OPEN
from paddock_fleet_server.domain.limits import Limits
from paddock_fleet_server.domain.output.backlog import Batch
from paddock_fleet_server.domain.people.records import AuditRecord, MessageRecord
from paddock_fleet_server.domain.records import (
    POSITION_COLUMNS,
    TRAFFIC_COLUMNS,
    AlarmRecord,
    CartRecord,
    CommandRecord,
    FacilityMemory,
    HoleRecord,
    LastReport,
    Numbering,
    Publication,
    Record,
    RoundRecord,
    Saved,
    UsageRecord,
    ZoneRecord,
)
from paddock_fleet_server.storage import bulk, ingest_lock, spans, tables
from paddock_fleet_server.storage.retention import Retention

DATABASE_ERRORS = (SQLAlchemyError, psycopg.Error, OSError)
_TABLES: dict[type, Table] = {
    CartRecord: tables.carts,
    CommandRecord: tables.commands,
    AlarmRecord: tables.alarms,
    RoundRecord: tables.rounds,
    ZoneRecord: tables.zones,
    MessageRecord: tables.messages,
    HoleRecord: tables.holes,
    UsageRecord: tables.usage,
    AuditRecord: tables.audit,
}
_Kind = TypeVar("_Kind")
_MOST_HEARD = 500_000
_PREPARATIONS = {
    # Every batch changes each cart's newest page of two indexes. These keep those pages in memory,
    # and copy each from the log to the database once for several batches.
    "sqlite": ("PRAGMA cache_size=-48000",),
    # Or the locks of a server whose machine has lost power would be held for two hours.
    "postgresql": ("SET tcp_keepalives_idle=10", "SET tcp_keepalives_interval=2"),
}


class Store:
    def __init__(
        self, engine: Engine, facilities: Sequence[str], holder: str, limits: Limits
    ) -> None:
        self._retention = Retention(facilities, limits)
        self._engine, self._facilities, self._holder = engine, facilities, holder
        self._window_ms = round(1000 * limits.duplicate_window_s)
        self._held = ExitStack()
        self._connection: Connection | None = self._connect(again=False)

    def close(self) -> None:
        self._connection = None
        self._held.close()

    def load(self, facility: str, now_ms: int | None = None) -> Saved:
        """With the time, it also says what was heard within the window for duplicates."""
        with self._engine.connect() as connection:

            def records(kind: type[_Kind], *conditions: ColumnElement[bool]) -> list[_Kind]:
                return _records(connection, facility, kind, *conditions)

            site, version = tables.facilities.c, tables.maps.c
            this = select(site.command_seq, site.memory).where(site.name == facility)
            command_seq, memory = connection.execute(this).one()
            published = select(version.version, version.sha256).where(
                version.facility == facility, version.published_ms.is_not(None)
            )
            return Saved(
                command_seq,
                records(CartRecord),
                records(CommandRecord, tables.commands.c.state.in_(OPEN)),
                records(AlarmRecord, tables.alarms.c.closed_ms.is_(None)),
                _heard(connection, facility, now_ms - self._window_ms) if now_ms else frozenset(),
                memory,
                {row.version: row.sha256 for row in connection.execute(published)},
                _track_ends(connection, facility),
                records(RoundRecord, tables.rounds.c.ended_ms.is_(None)),
                records(ZoneRecord, tables.zones.c.ended_ms.is_(None)),
            )

    def load_messages(self, facility: str, now_ms: int) -> list[MessageRecord]:
        row = tables.messages.c
        on_show = row.ended_ms.is_(None), row.until_ms > now_ms
        with self._engine.connect() as connection:
            return _records(connection, facility, MessageRecord, *on_show)

    def write(self, batch: Batch) -> None:
        """Commit all of the batch or none of it. After an error, give the same batch again."""
        if self._connection is None:
            self._connection = self._connect(again=True)
        try:
            with self._connection.begin():
                self._write(self._connection, batch)
        except DATABASE_ERRORS:
            # SQLite's locks are files, and outlive an error such as a full disk.
            if self._engine.dialect.name != "sqlite":
                self.close()
            raise

    def _write(self, connection: Connection, batch: Batch) -> None:
        row = tables.facilities.c
        mark = update(tables.facilities).where(row.name == self._facilities[0])
        # A connection can break after the commit and before its confirmation.
        mark = mark.where(row.batch < batch.number).values(batch=batch.number)
        if not connection.execute(mark).rowcount:
            return
        if rows := [entry[0] for entry in batch.entries]:
            with spans.noting(connection, self._facilities[0], [each[6] for each in rows]):
                bulk.append(connection, tables.traffic, TRAFFIC_COLUMNS, rows)
        places = [entry[1] for entry in batch.entries if entry[1] is not None]
        bulk.append(connection, tables.positions, POSITION_COLUMNS, places)
        write_records(connection, batch.records)
        self._retention.apply(connection, batch)

    def _connect(self, *, again: bool) -> Connection:
        with ExitStack() as held:
            connection = held.enter_context(self._engine.connect())
            # Closing must end the session, and its locks with it, not return it to the pool.
            held.callback(connection.invalidate)
            with connection.begin():
                for statement in _PREPARATIONS[connection.dialect.name]:
                    connection.exec_driver_sql(statement)
                for name in self._facilities:
                    ingest_lock.take(connection, name, self._holder, held, again=again)
            self._held = held.pop_all()
        return connection


def _records(
    connection: Connection, facility: str, kind: type[_Kind], *conditions: ColumnElement[bool]
) -> list[_Kind]:
    table = _TABLES[kind]
    query = select(table).where(table.c.facility == facility, *conditions)
    rows = connection.execute(query.order_by(table.c.id))
    return [msgspec.convert(row, kind, from_attributes=True) for row in rows]


def _heard(connection: Connection, facility: str, since_ms: int) -> frozenset[int]:
    row = tables.traffic.c
    taken = row.facility == facility, row.direction == "up", row.reason.is_(None)
    query = select(row.cart, row.payload).where(*taken, *spans.traffic_between(since_ms, None))
    newest = query.order_by(row.id.desc()).limit(_MOST_HEARD).execution_options(yield_per=5000)
    return frozenset(hash((cart, payload)) for cart, payload in connection.execute(newest))


def _track_ends(connection: Connection, facility: str) -> dict[str, LastReport]:
    cart, track, row = tables.carts.c, tables.positions.alias().c, tables.positions.c
    its = select(track.id).where(track.facility == cart.facility, track.cart == cart.id)
    last = its.order_by(track.cart_ms.desc(), track.id.desc()).limit(1).scalar_subquery()
    ends = select(last).select_from(tables.carts).where(cart.facility == facility)
    query = select(row.cart, row.server_ms, *row[Position.__struct_fields__])
    reports = {}
    for name, server_ms, *values in connection.execute(query.where(row.id.in_(ends))):
        position = Position(*values)
        reports[name] = LastReport(position, server_ms, position.course)
    return reports


def write_records(connection: Connection, records: Sequence[Record]) -> None:
    for kind, table in _TABLES.items():
        bulk.put(connection, table, [record for record in records if type(record) is kind])
    row = tables.facilities.c
    highest: dict[str, int] = {}
    for record in records:
        if isinstance(record, CommandRecord | Numbering):
            highest[record.facility] = max(record.seq, highest.get(record.facility, 0))
        elif isinstance(record, Publication):
            _publish(connection, record)
        elif isinstance(record, FacilityMemory):
            its_row = update(tables.facilities).where(row.name == record.facility)
            connection.execute(its_row.values(memory=record.memory))
    for name, seq in highest.items():
        raised = update(tables.facilities).where(row.name == name, row.command_seq < seq)
        connection.execute(raised.values(command_seq=seq))


def _publish(connection: Connection, record: Publication) -> None:
    facilities, maps = tables.facilities, tables.maps
    this = maps.c.facility == record.facility, maps.c.version == record.version
    connection.execute(update(maps).where(*this).values(published_ms=record.published_ms))
    its_facility = update(facilities).where(facilities.c.name == record.facility)
    connection.execute(its_facility.values(map_version=record.version))
