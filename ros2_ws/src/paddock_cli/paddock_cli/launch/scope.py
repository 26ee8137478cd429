"""The entries of a launch file, and what the earlier ones have set for the later."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path

from paddock_cli.launch.substitutions import expand
from paddock_core.errors import InputError

Entry = dict[str, object]
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(kw_only=True)
class Scope:
    """As in ROS, an included file shares it with the includer, and a group has a copy."""

    folder: Path = Path()
    namespace: str = ""
    variables: dict[str, str] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    parameters: dict[str, str] = field(default_factory=dict)
    remaps: list[str] = field(default_factory=list)
    checked_files: set[str] = field(default_factory=set)

    def text(self, value: object) -> str:
        return expand(_as_text(value), self.variables, self.folder)

    def words(self, value: object) -> list[str]:
        """Split as a shell would, but never inside a substitution."""
        try:
            return shlex.split(expand(_as_text(value), self.variables, self.folder, shlex.quote))
        except ValueError as error:
            raise InputError(f"{value}: {error}") from error

    def truth(self, value: object) -> bool:
        if (text := self.text(value).lower()) not in _TRUTHS:
            raise InputError(f"the condition {value} gives {text!r}, not true or false")
        return _TRUTHS[text]

    def within(self, namespace: object) -> str:
        """The absolute name of a namespace that is given here. The root's is empty."""
        given = self.text(namespace)
        whole = (given if given.startswith("/") else f"{self.namespace}/{given}").rstrip("/")
        for part in whole.split("/")[1:]:
            check_name(part, f"the namespace {given!r}")
        return whole


def check_name(name: str, what: str) -> None:
    if not (name.isascii() and name.isidentifier()):
        raise InputError(f"{what} is not a ROS name; use letters, digits and _, and no digit first")


def _as_text(value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"{value!r} must be text; put it in quotes")
    return value


def entry_of(item: object, what: str, required: str, optional: str = "") -> Entry:
    if not isinstance(item, dict):
        raise InputError(f"{what} must be a mapping")
    known = [*required.split(), *optional.split()]
    if unknown := [key for key in item if key not in known]:
        raise InputError(f"`{unknown[0]}` in {what} is not supported; use {', '.join(known)}")
    if missing := [key for key in required.split() if key not in item]:
        raise InputError(f"{what} lacks `{missing[0]}`")
    return item


def entries_of(parent: Entry, key: str, required: str, optional: str = "") -> list[Entry]:
    items = parent.get(key, [])
    if not isinstance(items, list):
        raise InputError(f"`{key}` must be a list")
    return [entry_of(item, key, required, optional) for item in items]
