"""Finds which changed settings a replay never read, and so did not test."""

from collections.abc import Collection
from dataclasses import fields, replace
from typing import Any

from paddock_core.settings import Settings


def watched(settings: Settings, names: Collection[str]) -> tuple[Settings, set[str]]:
    """Equal settings, and the set of `names` that have not been read from them, as it shrinks."""
    unread = set(names)
    sections = {name.partition(".")[0] for name in names}
    spies = {name: _spy(getattr(settings, name), name, unread) for name in sections}
    return replace(settings, **spies), unread


def _spy(section: Any, prefix: str, unread: set[str]) -> Any:
    def read(self: object, name: str) -> Any:
        unread.discard(f"{prefix}.{name}")
        return object.__getattribute__(self, name)

    kind = type(type(section).__name__, (type(section),), {"__getattribute__": read})
    return kind(**{field.name: getattr(section, field.name) for field in fields(section)})
