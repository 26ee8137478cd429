"""Expands the `$(…)` substitutions of a ROS 2 launch file, and refuses those it does not know."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from paddock_core.errors import InputError

_TOKEN = re.compile(r"\$\(|\)|\s+|[^$)\s]+|\$")
_MAX_DEPTH = 16


def install_prefix(package: str) -> Path:
    for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
        if Path(prefix, "share/ament_index/resource_index/packages", package).exists():
            return Path(prefix)
    raise InputError(
        f"the ROS package {package} is not installed; run this in a checkout, through scripts/run"
    )


def expand(
    text: str, variables: Mapping[str, str], folder: Path, quote: Callable[[str], str] = str
) -> str:
    """A variable's value stays text: it is never expanded again."""
    tokens = iter(_TOKEN.findall(text))
    return "".join(quote(_call(tokens, variables, folder, 1)) if t == "$(" else t for t in tokens)


def _call(tokens: Iterator[str], variables: Mapping[str, str], folder: Path, depth: int) -> str:
    if depth > _MAX_DEPTH:
        raise InputError(f"substitutions are nested more than {_MAX_DEPTH} deep")
    words: list[list[str]] = [[]]
    for token in tokens:
        if token == ")":
            return _apply(["".join(word) for word in words if word], variables, folder)
        if token.isspace():
            words.append([])
        else:
            words[-1].append(
                _call(tokens, variables, folder, depth + 1) if token == "$(" else token
            )
    raise InputError("a substitution lacks its closing bracket")


def _apply(words: list[str], variables: Mapping[str, str], folder: Path) -> str:
    match words:
        case ["var", name] if name in variables:
            return variables[name]
        case ["var", name]:
            raise InputError(f"$(var {name}) is not declared")
        case ["dirname"]:
            return str(folder)
        case ["find-pkg-share", package]:
            return str(install_prefix(package) / "share" / package)
        case ["equals", left, right]:
            return str(left == right).lower()
    raise InputError(
        f"$({' '.join(words)}) is not supported; use var, dirname, find-pkg-share or equals"
    )
