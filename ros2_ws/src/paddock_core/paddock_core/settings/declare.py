"""How a setting is declared: once, with its default, unit, range and a line of help."""

from dataclasses import dataclass, field
from typing import Final, Literal, TypeVar

Value = bool | int | float | str
_ValueT = TypeVar("_ValueT", bool, int, float, str)
AUTO: Final = "auto"
AutoNumber = float | Literal["auto"]
"""A number that need not be set. A ROS parameter cannot be empty, so a word says that it is not."""


@dataclass(frozen=True, slots=True)
class Declaration:
    default: Value
    help: str
    unit: str
    limits: tuple[float, float] | None
    choices: tuple[Value, ...] = ()

    @property
    def is_auto_number(self) -> bool:
        return self.default == AUTO and self.limits is not None


def setting(
    default: _ValueT, help: str, unit: str = "", limits: tuple[float, float] | None = None
) -> _ValueT:
    """A field of a settings section. Its type is its default's, and `limits` are inclusive."""
    return field(default=default, metadata={Declaration: Declaration(default, help, unit, limits)})


def auto_number(help: str, unit: str, limits: tuple[float, float]) -> AutoNumber:
    """A number, or by default the word `auto`."""
    return field(default=AUTO, metadata={Declaration: Declaration(AUTO, help, unit, limits)})


def set_or(number: AutoNumber, otherwise: float) -> float:
    return otherwise if isinstance(number, str) else number


def choice(choices: str, help: str) -> str:
    """A setting that is one of some words, of which the first is the default."""
    return one_of(tuple(choices.split()), help)


def one_of(choices: tuple[_ValueT, ...], help: str, unit: str = "") -> _ValueT:
    """The first is the default. Words are taken in either case."""
    help = f"{help} One of {', '.join(map(str, choices))}."
    declaration = Declaration(choices[0], help, unit, None, choices)
    return field(default=choices[0], metadata={Declaration: declaration})
