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
    choices: tuple[Value, ...] = ()


def setting(
    default: _ValueT, help: str, unit: str = "", limits: tuple[float, float] | None = None
) -> _ValueT:
    """A field of a settings section. Its type is its default's, and `limits` are inclusive."""
    return field(default=default, metadata={Declaration: Declaration(default, help, unit, limits)})


def choice(choices: str, help: str) -> str:
    """A setting that is one of some words, of which the first is the default."""
    return one_of(tuple(choices.split()), help)


def one_of(choices: tuple[_ValueT, ...], help: str, unit: str = "") -> _ValueT:
    """The first is the default. Words are taken in either case."""
    help = f"{help} One of {', '.join(map(str, choices))}."
    declaration = Declaration(choices[0], help, unit, None, choices)
    return field(default=choices[0], metadata={Declaration: declaration})
