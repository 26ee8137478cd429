"""A recording's signals as CSV: one table for each topic whose messages fit into a row."""

import csv
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import fields, is_dataclass
from enum import Enum
from itertools import chain
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_type_hints

from paddock_core.spreadsheet import as_text
from paddock_ros import topics
from paddock_ros.channels import Topic

# The first three are whole documents, and the last only repeats other topics.
_NO_SIGNALS = {topics.DESCRIPTION, topics.ROUTE_MAP, topics.SPLIT_SETTINGS, topics.TF}

_Column = tuple[str, ...]
"""The fields that lead from a message to one value."""


def _columns(kind: Any, path: _Column = ()) -> Iterator[_Column | None]:
    """None stands for a list or a picture."""
    if isinstance(kind, UnionType):
        kind = next(option for option in get_args(kind) if option is not NoneType)
    if not isinstance(kind, type):
        yield None
    elif is_dataclass(kind):
        hints = get_type_hints(kind)
        for field in fields(kind):
            yield from _columns(hints[field.name], (*path, field.name))
    elif kind is not NoneType:
        yield path if issubclass(kind, int | float | str | Enum) else None


def cell(value: object) -> object:
    """A spreadsheet takes none of these for a formula. What is unknown stays empty."""
    if isinstance(value, float):
        # Enough for a stamp's microseconds and a degree's centimetres.
        return round(value, 7) if value == value else None
    if isinstance(value, Enum):
        return value.value if isinstance(value.value, str) else value.name
    if isinstance(value, str):
        return as_text(value)
    return value


class Tables(ExitStack):
    """A file is made at its first row. `rows` counts them, by the file's name."""

    def __init__(self, folder: Path, own_topics: Iterable[Topic[Any]] = ()) -> None:
        super().__init__()
        self._folder = folder
        self.rows: dict[str, int] = {}
        self._writers: dict[str, Callable[[Iterable[object]], object]] = {}
        self.topics: dict[Topic[Any], tuple[str, list[_Column]]] = {}
        for topic in {*topics.TOPICS, *own_topics} - _NO_SIGNALS:
            found = list(_columns(topic.value_type))
            if None not in found:
                name = topic.name.strip("/").replace("/", "_")
                self.topics[topic] = name, [column for column in found if column is not None]

    def add_message(self, t: float, topic: Topic[Any], message: object) -> None:
        name, columns = self.topics[topic]
        row: list[object] = [t]
        for column in columns:
            value = message
            for field in column:
                value = getattr(value, field, None)
            row.append(value)
        headings = chain(["t"], (".".join(column) or "value" for column in columns))
        self.add_row(name, headings, row)

    def add_row(self, name: str, headings: Iterable[str], row: Iterable[object]) -> None:
        if (write := self._writers.get(name := f"{name}.csv")) is None:
            self._folder.mkdir(exist_ok=True)
            # Excel takes a file for UTF-8 only by its mark.
            file = (self._folder / name).open("x", encoding="utf-8-sig", newline="")
            write = self._writers[name] = csv.writer(self.enter_context(file)).writerow
            write(headings)
        write(map(cell, row))
        self.rows[name] = self.rows.get(name, 0) + 1
