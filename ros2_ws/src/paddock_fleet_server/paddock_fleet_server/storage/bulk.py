"""Writes many rows in few statements. Calls here block."""

import json
import sqlite3
from collections.abc import Sequence
from itertools import chain
from typing import Any

from sqlalchemy import JSON, Connection, Table
from sqlalchemy.dialects import postgresql

_ROWS_IN_A_STATEMENT = 1024
Rows = Sequence[Sequence[object]]

# These change no value. Without them `sqlite3` raises and swallows an exception for each one.
sqlite3.register_adapter(bytes, bytes)
sqlite3.register_adapter(bool, int)
sqlite3.register_adapter(type(None), {None: None}.get)


def append(connection: Connection, table: Table, columns: Sequence[str], rows: Rows) -> None:
    if connection.dialect.name == "sqlite":
        # By default SQLite would copy each page, so as to undo one statement alone.
        _insert(connection, table, columns, rows, "INSERT OR FAIL")
    elif rows:
        driver: Any = connection.connection.driver_connection
        statement = f"COPY {table.name} ({', '.join(columns)}) FROM STDIN"
        with driver.cursor() as cursor, cursor.copy(statement) as copy:
            for row in rows:
                copy.write_row(row)


def put(connection: Connection, table: Table, records: Sequence[object]) -> None:
    """Add or replace the rows of records that have an attribute for each column."""
    names = table.c.keys()
    rows = [{name: getattr(record, name) for name in names} for record in records]
    if not rows:
        return
    if connection.dialect.name != "sqlite":
        insert, key = postgresql.insert(table), table.primary_key
        changes = {name: insert.excluded[name] for name in names if name not in key.c}
        connection.execute(insert.on_conflict_do_update(index_elements=key, set_=changes), rows)
        return
    for name in (column.name for column in table.c if isinstance(column.type, JSON)):
        for row in rows:
            row[name] = json.dumps(row[name])
    values = [tuple(row.values()) for row in rows]
    _insert(connection, table, names, values, "INSERT OR REPLACE")


def _insert(
    connection: Connection, table: Table, columns: Sequence[str], rows: Rows, verb: str
) -> None:
    # `executemany` would wait for the interpreter's lock after every row. Statements of a power
    # of two rows are few enough to stay compiled.
    head = f"{verb} INTO {table.name} ({', '.join(columns)}) VALUES "
    one, done = f"({','.join('?' * len(columns))})", 0
    while done < len(rows):
        count = min(_ROWS_IN_A_STATEMENT, 2 ** ((len(rows) - done).bit_length() - 1))
        flat = tuple(chain.from_iterable(rows[done : done + count]))
        connection.exec_driver_sql(head + ",".join([one] * count), flat)
        done += count
