"""The entries of a launch file, and what the earlier ones have set for the `$(…)` of the later."""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from paddock_core.errors import InputError, naming

Entry = dict[str, object]
_TOKEN = re.compile(r"\$\(|\)|\s+|[^$)\s]+|\$")
_MAX_DEPTH = 16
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

    def text(self, value: object, quote: Callable[[str], str] = str) -> str:
        """With its substitutions made. A variable's value stays text, and is not expanded again."""
        if not isinstance(value, str):
            raise InputError(f"{value!r} must be text; put it in quotes")
        tokens = iter(_TOKEN.findall(value))
        return "".join(quote(self._call(tokens, 1)) if each == "$(" else each for each in tokens)

    def words(self, value: object) -> list[str]:
        """Split as a shell would, but never inside a substitution."""
        with naming(value, ValueError):
            return shlex.split(self.text(value, shlex.quote))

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

    def _call(self, tokens: Iterator[str], depth: int) -> str:
        if depth > _MAX_DEPTH:
            raise InputError(f"substitutions are nested more than {_MAX_DEPTH} deep")
        words: list[list[str]] = [[]]
        for token in tokens:
            if token == ")":
                return self._apply(["".join(word) for word in words if word])
            if token.isspace():
                words.append([])
            else:
                words[-1].append(self._call(tokens, depth + 1) if token == "$(" else token)
        raise InputError("a substitution lacks its closing bracket")

    def _apply(self, words: list[str]) -> str:
        match words:
            case ["var", name] if name in self.variables:
                return self.variables[name]
            case ["var", name]:
                raise InputError(f"$(var {name}) is not declared")
            case ["dirname"]:
                return str(self.folder)
            case ["find-pkg-share", package]:
                return str(install_prefix(package) / "share" / package)
            case ["equals", left, right]:
                return str(left == right).lower()
        raise InputError(
            f"$({' '.join(words)}) is not supported; use var, dirname, find-pkg-share or equals"
        )


def install_prefix(package: str) -> Path:
    for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
        if Path(prefix, "share/ament_index/resource_index/packages", package).exists():
            return Path(prefix)
    raise InputError(
        f"the ROS package {package} is not installed; run this in a checkout, through scripts/run"
    )


def check_name(name: str, what: str) -> None:
    if not (name.isascii() and name.isidentifier()):
        raise InputError(f"{what} is not a ROS name; use letters, digits and _, and no digit first")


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
