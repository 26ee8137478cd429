"""The ingest's one connection: it holds the locks and commits the batches. Calls here block."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import fields, replace
from itertools import chain
from typing import Any

import psycopg
from sqlalchemy import Connection, Engine, Table, select, update
from sqlalchemy.exc import SQLAlchemyError

from paddock_fleet_server.domain.backlog import Batch
from paddock_fleet_server.domain.limits import Limits
from paddock_fleet_server.domain.records import (
    POSITION_COLUMNS,
    TRAFFIC_COLUMNS,
    AlarmKind,
    AlarmRecord,
    CartRecord,
    CommandRecord,
    Publication,
    Record,
    Saved,
    State,
)
from paddock_fleet_server.storage import ingest_lock, tables
from paddock_fleet_server.storage.database import upsert
from paddock_fleet_server.storage.retention import Retention

DATABASE_ERRORS = (SQLAlchemyError, psycopg.Error, OSError)
_TABLES = {CartRecord: tables.carts, CommandRecord: tables.commands, AlarmRecord: tables.alarms}
_UNFINISHED = (State.WITHHELD, State.PUBLISH_FAILED, State.SENT, State.DEFERRED)


class Store:
    def __init__(
        self, engine: Engine, facilities: Sequence[str], holder: str, limits: Limits
    ) -> None:
        self._retention = Retention(facilities, limits)
        self._engine, self._facilities, self._holder = engine, facilities, holder
        self._held = ExitStack()
        self._connection: Connection | None = self._connect(again=False)

    def close(self) -> None:
        self._connection = None
        self._held.close()

    def load(self, facility: str) -> Saved:
        carts, commands, alarms = tables.carts, tables.commands, tables.alarms
        with self._engine.connect() as connection:

            def rows(table: Table, *conditions: Any) -> list[dict[str, Any]]:
                query = select(table).where(table.c.facility == facility, *conditions)
                return [row._asdict() for row in connection.execute(query.order_by(table.c.id))]

            this = tables.facilities.c.name == facility
            return Saved(
                connection.scalars(select(tables.facilities.c.command_seq).where(this)).one(),
                [CartRecord(**row) for row in rows(carts)],
                [
                    replace(CommandRecord(**row), state=State(row["state"]))
                    for row in rows(commands, commands.c.state.in_(_UNFINISHED))
                ],
                [
                    replace(AlarmRecord(**row), kind=AlarmKind(row["kind"]))
                    for row in rows(alarms, alarms.c.closed_ms.is_(None))
                ],
            )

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
        if not connection.execute(
            mark.where(row.batch < batch.number), {"batch": batch.number}
        ).rowcount:
            return
        _append(connection, tables.traffic, TRAFFIC_COLUMNS, [entry[0] for entry in batch.entries])
        places = [entry[1] for entry in batch.entries if entry[1] is not None]
        _append(connection, tables.positions, POSITION_COLUMNS, places)
        write_records(connection, batch.records)
        self._retention.apply(connection, batch)

    def _connect(self, *, again: bool) -> Connection:
        with ExitStack() as held:
            connection = held.enter_context(self._engine.connect())
            # Closing must end the session, and its locks with it, not return it to the pool.
            held.callback(connection.invalidate)
            with connection.begin():
                for name in self._facilities:
                    ingest_lock.take(connection, name, self._holder, held, again=again)
            self._held = held.pop_all()
        return connection


def write_records(connection: Connection, records: Sequence[Record]) -> None:
    for kind, table in _TABLES.items():
        if rows := [_row(record) for record in records if isinstance(record, kind)]:
            upsert(connection, table, rows)
    highest: dict[str, int] = {}
    for record in records:
        if isinstance(record, CommandRecord):
            highest[record.facility] = max(record.seq, highest.get(record.facility, 0))
        elif isinstance(record, Publication):
            _publish(connection, record)
    row = tables.facilities.c
    for name, seq in highest.items():
        raised = update(tables.facilities).where(row.name == name, row.command_seq < seq)
        connection.execute(raised.values(command_seq=seq))


def _publish(connection: Connection, record: Publication) -> None:
    facilities, maps = tables.facilities, tables.maps
    this = maps.c.facility == record.facility, maps.c.version == record.version
    connection.execute(update(maps).where(*this).values(published_ms=record.published_ms))
    its_facility = update(facilities).where(facilities.c.name == record.facility)
    connection.execute(its_facility.values(map_version=record.version))


def _row(record: Record) -> dict[str, object]:
    return {field.name: getattr(record, field.name) for field in fields(record)}


def _append(
    connection: Connection, table: Table, columns: Sequence[str], rows: Sequence[tuple[object, ...]]
) -> None:
    if not rows:
        return
    target = f"{table.name} ({', '.join(columns)})"
    if connection.dialect.name == "sqlite":
        # `executemany` would wait for the interpreter's lock after every row. Statements of
        # a power of two rows are few enough to stay compiled.
        while rows:
            count = 2 ** (len(rows).bit_length() - 1)
            values = ",".join([f"({','.join('?' * len(columns))})"] * count)
            flat, rows = tuple(chain.from_iterable(rows[:count])), rows[count:]
            connection.exec_driver_sql(f"INSERT INTO {target} VALUES {values}", flat)
        return
    driver: Any = connection.connection.driver_connection
    with driver.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
