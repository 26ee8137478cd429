"""How a setting is declared: once, with its default, unit, range and a line of help."""

from dataclasses import dataclass, field
from typing import TypeVar

Value = bool | int | float | str
_ValueT = TypeVar("_ValueT", bool, int, float, str)


@dataclass(frozen=True, slots=True)
class Declaration:
    default: Value
    help: str
    unit: str
    limits: tuple[float, float] | None
    choices: tuple[str, ...] = ()


def setting(
    default: _ValueT, help: str, unit: str = "", limits: tuple[float, float] | None = None
) -> _ValueT:
    """A field of a settings section. Its type is its default's, and `limits` are inclusive."""
    return field(default=default, metadata={Declaration: Declaration(default, help, unit, limits)})


def choice(choices: str, help: str) -> str:
    """A setting that is one of some words, of which the first is the default."""
    default, *others = words = tuple(choices.split())
    help = f"{help} One of {default}, {', '.join(others)}."
    return field(
        default=default, metadata={Declaration: Declaration(default, help, "", None, words)}
    )
