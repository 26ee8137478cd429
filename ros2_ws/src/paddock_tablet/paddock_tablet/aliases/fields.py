"""The `{fields}` of a pattern: how an app spells each value, and in which unit."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from paddock_core.arena import layout_rules as rules
from paddock_core.arena.layout import CELL_M, Face
from paddock_core.errors import InputError

_NUMBER = r"[-+]?\d{1,9}+(?:\.\d{1,9}+)?"
_CELL = re.compile(r"(?:(?P<top>\d{1,3})-)?cells?(?P<shift>[-+]\d{1,3})?")
_MM = {"mm": 1, "cm": 10}
_FACES = "".join(face.value for face in Face)


@dataclass(frozen=True, slots=True, kw_only=True)
class Field:
    """`read` turns the app's spelling into ours, and `write` does the reverse."""

    name: str
    regex: str = _NUMBER
    read: Callable[[str], str] = str
    write: Callable[[str], str] = str


def field(name: str, words: list[str]) -> Field:
    """`{x cm}` has the name `x` and one word."""
    match name, words:
        case "id" | "symbol" | "angle", []:
            return Field(name=name)
        case "any" | "text", []:
            return Field(name=name, regex=".*")
        case "x" | "y", _:
            return _coordinate(name, "".join(words).lower())
        case "distance", [unit] if unit in _MM:
            return Field(name=name, read=lambda given: f"{float(given) * _MM[unit]:g}")
        case "distance", _:
            raise InputError("name the unit: {distance cm} or {distance mm}")
        case "face", []:
            return Field(name=name, regex="north|east|south|west|[nesw]", read=lambda s: s[0])
        case "face", _:
            return _face(words)
    raise InputError(
        f"there is no field {{{' '.join([name, *words])}}}; there are id, x, y, face, symbol, "
        "distance, angle, text and any"
    )


def _coordinate(name: str, unit: str) -> Field:
    if unit == "cm":
        return Field(
            name=name,
            read=lambda given: str(rules.parse_centre_cm(given, name)),
            write=middle_cm,
        )
    if not (found := _CELL.fullmatch(unit)):
        raise InputError(
            f"name the unit: {{{name} cm}} or {{{name} cell}}, or {{{name} cell+1}} or "
            f"{{{name} 19-cell}} for an app that counts otherwise"
        )
    sign, shift = -1 if found["top"] else 1, int(found["top"] or 0) + int(found["shift"] or 0)
    return Field(
        name=name,
        read=lambda given: str(rules.parse_cell(sign * (float(given) - shift), name)),
        write=lambda cell: str(sign * int(cell) + shift),
    )


def middle_cm(cell: str) -> str:
    return f"{(int(cell) + 0.5) * CELL_M * 100:.0f}"


def _face(words: list[str]) -> Field:
    ours = {word.casefold(): face for word, face in zip(words, _FACES, strict=False)}
    if not len(words) == len(ours) == len(_FACES):
        raise InputError("give four different words, for N, E, S and W: {face 0 2 4 6}")
    # The longest first, or `1` would be taken from `180`.
    spellings = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return Field(
        name="face",
        regex=rf"(?:{spellings})(?!\d)",
        read=lambda given: ours.get(given.casefold(), given),
        write=lambda face: words[_FACES.index(face)],
    )
