"""Reads the past in pages. Calls here block."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Column, ColumnElement, Engine, Integer, Select, func, literal, select, tuple_

from paddock_core.errors import InputError
from paddock_fleet_server.storage.tables import alarms, audit, commands, messages, rounds, zones

LARGEST_PAGE = 1000
_NUMBER = re.compile(r"[0-9]{1,18}")
_WORD = re.compile(r"[A-Za-z0-9_-]{1,64}")
Row = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Paging:
    """A cursor is the sort key of the last item before, so a page costs the same at any depth."""

    limit: int
    cursor: str | None


def read_page(
    engine: Engine,
    query: Select[Any],
    key: Sequence[Column[Any]],
    paging: Paging,
    newest_first: bool = True,
) -> tuple[list[Row], str | None]:
    """The rows, and the cursor of the next page if there is one."""
    if paging.cursor is not None:
        place, last = tuple_(*key), tuple_(*_cursor_values(paging.cursor, key))
        # Of two bounds on one column, SQLite seeks to the first and only tests the other.
        filters = [] if query.whereclause is None else [query.whereclause]
        beyond = place < last if newest_first else place > last
        query = select(*query.selected_columns).where(beyond, *filters)
    query = query.order_by(*(column.desc() if newest_first else column for column in key))
    rows = read_rows(engine, query.limit(paging.limit + 1))
    if len(rows) <= paging.limit:
        return rows, None
    return rows[:-1], ".".join(str(rows[-2][column.name]) for column in key)


def read_rows(engine: Engine, query: Select[Any]) -> list[Row]:
    with engine.connect() as connection:
        result = connection.execute(query)
        names = tuple(result.keys())
        return [dict(zip(names, row, strict=True)) for row in result.all()]


def last_ids(engine: Engine, facilities: Sequence[str]) -> list[str]:
    """Of each facility's records."""
    queries = [
        select(func.max(table.c.id)).where(table.c.facility == name)
        for table in (commands, alarms, rounds, zones, messages, audit)
        for name in facilities
    ]
    with engine.connect() as connection:
        return list(filter(None, map(connection.scalar, queries)))


def matching(columns: Any, facility: str | None, **wanted: object) -> Select[Any]:
    """A facility's rows with the values that are not None. Facility None has the strays."""
    equal = [columns[name] == value for name, value in wanted.items() if value is not None]
    return select(*columns).where(columns.facility == facility, *equal)


def between(
    column: Column[int], since_ms: int | None, until_ms: int | None
) -> list[ColumnElement[bool]]:
    since = [] if since_ms is None else [column >= since_ms]
    return since + ([] if until_ms is None else [column < until_ms])


def _cursor_values(cursor: str, key: Sequence[Column[Any]]) -> list[ColumnElement[Any]]:
    parts, values = cursor.split("."), []
    for part, column in zip(parts, key, strict=False):
        numeric = isinstance(column.type, Integer)
        if (_NUMBER if numeric else _WORD).fullmatch(part):
            values.append(literal(int(part) if numeric else part, column.type))
    if not len(parts) == len(values) == len(key):
        raise InputError("the cursor is not the `next` of a page of this list")
    return list(values)
