"""The lines with which a tablet edits a layout, whether they come over a link or in a file."""

import re
import reprlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from paddock_core.arena import layout_rules as rules
from paddock_core.arena.layout import CELL_M, CELLS, Arena, Face, Obstacle
from paddock_core.errors import InputError, naming


@dataclass(frozen=True, slots=True)
class Place:
    """Adds an obstacle, or moves it. The briefing's form gives no face."""

    id: int
    x: int
    y: int
    face: Face | None
    given_cm: tuple[float, float] | None = None


@dataclass(frozen=True, slots=True)
class Replace:
    places: tuple[Place, ...]


@dataclass(frozen=True, slots=True)
class Remove:
    id: int


@dataclass(frozen=True, slots=True)
class MarkFace:
    id: int
    face: Face


Edit = Replace | Place | Remove | MarkFace
_HEAD = re.compile(r"\s*(?:(ALG)\s*([|:])|(ADD|SUB|FACE)\s*(,))(.*)", re.IGNORECASE | re.DOTALL)


def is_edit(line: str) -> bool:
    head = _HEAD.match(line)
    return head is not None and (head[2], head[5].strip().upper()) != (":", "RESET")


def parse_edit(line: str) -> Edit:
    """`line` is one for which `is_edit` holds."""
    head = _HEAD.match(line)
    assert head is not None
    if head[2] == "|":
        return _whole_layout(head[5].split("|"), _place_in_cm)
    if head[2] == ":":
        return _whole_layout(head[5].split(";"), _place_in_cells)
    keyword = head[3].upper()
    with naming(keyword):
        return _READERS[keyword](_fields(head[5]))


def places_of(edit: Edit) -> tuple[Place, ...]:
    return edit.places if isinstance(edit, Replace) else (edit,) if isinstance(edit, Place) else ()


def rounding_notes(places: Iterable[Place]) -> list[str]:
    """Says which points in centimetres were moved. Refuses them if they could all be cells."""
    given = [(place, *place.given_cm) for place in places if place.given_cm]
    if given and all(cm.is_integer() and cm < CELLS for _, *point in given for cm in point):
        place, x, y = given[0]
        raise InputError(
            f"obstacle {place.id} at x {x:g} y {y:g} could be in cells or in centimetres. "
            f"For the cell x {x:g} y {y:g} give its middle in centimetres: x {_middle_cm(x):g} "
            f"y {_middle_cm(y):g}. As centimetres it would be in the cell x {place.x} y {place.y}"
        )
    return [
        f"obstacle {place.id} at x {x:g} y {y:g} cm is moved to the middle of its cell: "
        f"x {_middle_cm(place.x):g} y {_middle_cm(place.y):g} cm"
        for place, x, y in given
        if (x, y) != (_middle_cm(place.x), _middle_cm(place.y))
    ]


@dataclass(frozen=True, slots=True)
class Draft:
    """A layout as it is being built, in which a face may still be unknown."""

    places: tuple[Place, ...] = ()

    @property
    def faceless(self) -> list[int]:
        return [place.id for place in self.places if place.face is None]

    @property
    def arena(self) -> Arena:
        """Empty while a face is unknown: a plan for the rest could drive into that block."""
        return Arena() if self.faceless else self._with_faces()

    @property
    def blocks(self) -> list[Obstacle]:
        """For the rules on where obstacles may stand, none of which depends on the face."""
        return [Obstacle(p.id, p.x, p.y, p.face or Face.N) for p in self.places]

    def edited(self, edit: Edit) -> "Draft":
        return Draft(tuple(sorted(self._places_after(edit), key=lambda place: place.id)))

    def describe(self) -> str:
        count = f"{len(self.places)} obstacle{'' if len(self.places) == 1 else 's'}"
        return f"{count}; {self.lack()}" if self.faceless else count

    def lack(self) -> str:
        *others, last = map(str, self.faceless)
        if others:
            return f"obstacles {' and '.join([*others, last])} need a face"
        return f"obstacle {last} needs a face"

    def lines(self) -> list[str]:
        """The tablet's own lines that would build this layout."""
        faceless = [f"ADD,B{p.id},({p.x},{p.y})" for p in self.places if p.face is None]
        return [rules.layout_line(self._with_faces()), *faceless]

    def _with_faces(self) -> Arena:
        return Arena(tuple(Obstacle(p.id, p.x, p.y, p.face) for p in self.places if p.face))

    def _places_after(self, edit: Edit) -> Iterable[Place]:
        if isinstance(edit, Replace):
            return edit.places
        others = {place.id: place for place in self.places}
        before = others.pop(edit.id, None)
        match edit, before:
            case Place(face=None), Place(face=face):
                return [*others.values(), replace(edit, face=face)]
            case Place(), _:
                return [*others.values(), edit]
            case MarkFace(face=face), Place():
                return [*others.values(), replace(before, face=face)]
            case Remove(), Place():
                return others.values()
        raise InputError(f"there is no obstacle {edit.id}")


def expect(fields: list[str], *names: str) -> list[str]:
    if len(fields) != len(names):
        raise InputError(f"it has {len(fields)} fields; expected {' and '.join(names)}")
    return fields


def _middle_cm(cell: float) -> float:
    return round((cell + 0.5) * CELL_M * 100)


def _fields(text: str) -> list[str]:
    return [field.strip() for field in text.split(",")]


def _whole_layout(entries: list[str], read: Callable[[list[str]], Place]) -> Replace:
    given = [entry.strip() for entry in entries if entry.strip()]
    rules.check_count(len(given))
    places = []
    for number, entry in enumerate(given, 1):
        with naming(f"entry {number} {reprlib.repr(entry)}"):
            places.append(read(_fields(entry)))
    return Replace(tuple(places))


def _place_in_cm(fields: list[str]) -> Place:
    name, x_cm, y_cm, face = expect(fields, "id", "x cm", "y cm", "face")
    x, y = rules.parse_centre_cm(x_cm, "x"), rules.parse_centre_cm(y_cm, "y")
    return Place(rules.parse_id(name), x, y, rules.parse_face(face), (float(x_cm), float(y_cm)))


def _place_in_cells(fields: list[str]) -> Place:
    x, y, face, name = expect(fields, "x", "y", "face", "id")
    cell = rules.parse_cell(x, "x"), rules.parse_cell(y, "y")
    return Place(rules.parse_id(name), *cell, rules.parse_face(face))


def _place(fields: list[str]) -> Place:
    if len(fields) == 3 and fields[1].startswith("(") and fields[2].endswith(")"):
        x, y = rules.parse_cell(fields[1][1:], "x"), rules.parse_cell(fields[2][:-1], "y")
        return Place(rules.parse_id(fields[0]), x, y, None)
    return _place_in_cm(fields)


def _mark_face(fields: list[str]) -> MarkFace:
    name, face = expect(fields, "id", "face")
    return MarkFace(rules.parse_id(name), rules.parse_face(face))


_READERS: dict[str, Callable[[list[str]], Edit]] = {
    "ADD": _place,
    "SUB": lambda fields: Remove(rules.parse_id(*expect(fields, "id"))),
    "FACE": _mark_face,
}
