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


def setting(
    default: _ValueT, help: str, unit: str = "", limits: tuple[float, float] | None = None
) -> _ValueT:
    """A field of a settings section. Its type is its default's, and `limits` are inclusive."""
    return field(default=default, metadata={Declaration: Declaration(default, help, unit, limits)})
