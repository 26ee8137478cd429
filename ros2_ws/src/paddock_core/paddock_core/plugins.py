"""Finds missions, trackers, planners and dialects by name, among the installed entry points."""

from functools import cache
from importlib.metadata import EntryPoints, distributions
from pathlib import Path
from traceback import extract_tb
from typing import Any, Literal

from paddock_core.errors import InputError

Kind = Literal["mission", "tracker", "planner", "dialect"]


@cache
def _installed() -> EntryPoints:
    offered = (each for package in distributions() for each in package.entry_points)
    return EntryPoints(each for each in offered if each.group.startswith("paddock."))


def plugin_names(kind: Kind) -> list[str]:
    return sorted(_installed().select(group=f"paddock.{kind}s").names)


@cache
def load_plugin(kind: Kind, name: str) -> Any:
    """What the entry point `name` of the group `paddock.KINDs` points to."""
    found = {each.value: each for each in _installed().select(group=f"paddock.{kind}s", name=name)}
    if not found:
        known = ", ".join(plugin_names(kind))
        raise InputError(f"there is no {kind} {name!r}; those installed are: {known}")
    if len(found) > 1:
        raise InputError(f"two packages offer a {kind} {name!r}: {' and '.join(sorted(found))}")
    [(place, entry)] = found.items()
    try:
        return entry.load()
    except Exception as error:
        raise InputError(f"the {kind} {name!r} ({place}) cannot be loaded: {error!r}") from error


def plugin_failure(kind: Kind, name: str, error: Exception) -> InputError:
    """No traceback is shown for it, so it says in which line an unforeseen `error` was raised."""
    last = extract_tb(error.__traceback__)[-1]
    unforeseen = f"{error!r} in {Path(last.filename).name}, line {last.lineno}"
    cause = error if isinstance(error, InputError) else unforeseen
    return InputError(f"the {kind} {name!r} failed: {cause}")
