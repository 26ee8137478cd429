"""How a CSV file spells degrees, and where it says their hemisphere.

That may be in the cell, in a column of its own, or in the heading.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from paddock_core.errors import InputError
from paddock_maps.readers.csv_words import names, words_of

_SIDE_NAMES = {
    "N": "n north northern nord norte noord",
    "S": "s south southern sud sur sul zuid südliche zuiderbreedte 남위 南緯 南纬",
    "E": "e east eastern est este leste ost oost",
    "W": "w west western ouest oeste ovest westliche westerlengte 서경 西経 西經 西经",
    "O": "o",
}
_SIDES = {word: side for side, words in _SIDE_NAMES.items() for word in names(words)}
SIDE_WORDS = frozenset(_SIDES)
_SPOKEN = {"N": "north", "S": "south", "E": "east", "W": "west"}
_OST_OR_OUEST = "O may be east (Ost) or west (ouest, oeste); write E or W"
_HEMISPHERE = names("ns ew hemisphere hemispheres hemi hem quadrant")
_OF_AN_AXIS = names("ref indicator lat latitude lon lng long longitude")
# The letters of `Cart's`, `W84` and `w.r.t.` are no sides.
_NO_SIDE = re.compile(r"(?<=\w)['\u2019]s\b|[sw](?=\d)|(?:[a-z]\.){3,}", re.IGNORECASE)
_RADIANS = names("rad rads radian radians")
_TRAVEL = names("heading course bearing compass wind facing")

_NUMBER = r"\d+(?:[.,]\d+)?"
_SIGNS = str.maketrans("−–\uff0d\uff0e", "---.")
_DEG = re.compile(r"deg(rees?)?\b", re.IGNORECASE)
_SPELLED = re.compile(
    rf"(?P<before>[a-zü]+|[+-])?\s*(?P<degrees>{_NUMBER})"
    rf"(?:[°º\ufffd:\s]+(?:(?P<minutes>{_NUMBER})(?:['\u2032\u2019:\s]+"
    rf"(?:(?P<seconds>{_NUMBER})[\"\u2033\u201d'\s]*)?)?)?)?(?P<after>[a-zü]+)?",
    re.IGNORECASE,
)
_LETTERS = re.compile(r"\W{0,3}[^\W\d]\D{0,20}")
_LONGEST_CELL = 60
# Headings that explain the sign, such as `Lat (-S)` or `Lon (west positive)`.
_NEGATIVE = re.compile(r"neg|minus|[(\[/,]\s*[-−]|[-−]\s*[)\]]", re.IGNORECASE)
_POSITIVE = re.compile(r"\+\s*[SW]|\b(S|W|south|west)\s*(\+|(is )?positiv)", re.IGNORECASE)


def spelled_degrees(cell: str) -> tuple[float, str]:
    """From 37.5, 37,5, 37.5N or 37°30'00" North: the number, and N, S, E or W if it is said.

    A ValueError for anything else.
    """
    try:
        return float(cell.replace(",", ".")), ""
    except ValueError:
        # A spreadsheet may put an apostrophe before a number, or set a typographer's minus.
        text = _DEG.sub("°", cell.strip().lstrip("'").translate(_SIGNS))
    spelled = _SPELLED.fullmatch(text) if len(text) <= _LONGEST_CELL else None
    if spelled is None or (spelled["before"] and spelled["after"]):
        raise ValueError(cell)
    mark = spelled["before"] or spelled["after"] or "+"
    given = [spelled[unit] for unit in ("degrees", "minutes", "seconds") if spelled[unit]]
    parts = [float(part.replace(",", ".")) for part in given]
    whole = all(part.is_integer() for part in parts[:-1])
    if not (mark in "+-" or _side_of(mark)) or not whole or max(parts[1:], default=0) >= 60:
        raise ValueError(cell)
    degrees: float = sum(part / 60**place for place, part in enumerate(parts))
    return -degrees if mark == "-" else degrees, _side_of(mark)


@lru_cache(maxsize=64)
def _side_of(cell: str) -> str:
    words = words_of(cell)
    return _SIDES.get(words[0], "") if len(words) == 1 and cell.strip().isalpha() else ""


@dataclass(slots=True)
class Axis:
    """The column of the latitude or of the longitude."""

    what: str
    sides: str  # the positive one first
    at: int
    heading: str = ""
    side_at: int | None = None  # the column with the hemisphere
    _headed: bool = False  # the heading names the negative side
    _negative: bool | None = None  # whether the numbers under that heading are

    def __post_init__(self) -> None:
        words = words_of(_NO_SIDE.sub(" ", self.heading[:100]))
        if _RADIANS & {*words}:
            raise InputError(f"the column {self.heading[:40]!r} is in radians; give degrees")
        said = {_SIDES[word] for word in words if word in _SIDES}
        if said == {"O"} and "E" in self.sides:
            raise InputError(f"in the heading {self.heading[:40]!r}, {_OST_OR_OUEST}")
        alone = said & {*self.sides} == {self.sides[1]} and not _NEGATIVE.search(self.heading)
        inverted = self.sides[1] in said and bool(_POSITIVE.search(self.heading))
        self._headed, self._negative = alone or inverted, False if inverted else None

    def degrees(self, row: Sequence[str]) -> float:
        cell = row[self.at]
        try:
            number, side = spelled_degrees(cell)
        except ValueError as error:
            raise InputError(f"the {self.what} {cell[:40]!r} is no number of degrees") from error
        if not side and self.side_at is None and not self._headed:
            return number
        said = {side, self._beside(row, bool(side) or number <= 0)} - {""}
        said |= {self.sides[1]} if self._headed else set()
        if "O" in said and "E" in self.sides:
            raise InputError(f"beside the {self.what} {cell[:40]!r}, {_OST_OR_OUEST}")
        if not said <= {*self.sides}:
            raise InputError(f"the {self.what} {cell[:40]!r} is neither {self._either('nor')}")
        if self._headed and not side and number:
            self._negative = number < 0 if self._negative is None else self._negative
            if self._negative != (number < 0):
                said = {*self.sides}
        if (number < 0 and self.sides[0] in said) or len(said) > 1:
            raise InputError(
                f"the {self.what} {cell[:40]!r} may be {self._either('or')}: its sign, heading "
                "and hemisphere do not agree; use signs alone, or letters alone"
            )
        return -abs(number) if self.sides[1] in said else number

    def note(self) -> str | None:
        if not self._headed:
            return None
        side = _SPOKEN[self.sides[1]]
        return f"Took each {self.what} to be {side}, as its heading {self.heading[:40]!r} says."

    def note_on_title(self, title: str, degrees: float) -> str | None:
        """`South` in a title may be the hemisphere, but is more often a course's name."""
        words = (word for part in _NO_SIDE.sub(" ", title).split() for word in words_of(part))
        said = next((word for word in words if _SIDES.get(word) == self.sides[1]), None)
        if said is None or degrees < 0:
            return None
        taken, other = (_SPOKEN[side] for side in self.sides)
        return (
            f"Took each {self.what} to be {taken}, though the title has the word {said!r}; "
            f"if they are {other}, put ({self.sides[1]}) in the column's heading."
        )

    def _either(self, word: str) -> str:
        return f" {word} ".join(_SPOKEN[side] for side in self.sides)

    def _beside(self, row: Sequence[str], may_be_blank: bool) -> str:
        if self.side_at is None:
            return ""
        cell = row[self.side_at].strip() if self.side_at < len(row) else ""
        if not cell and may_be_blank:
            return ""
        return _side_of(cell[:10]) or "?"


def find_hemisphere_columns(
    lat: Axis, lon: Axis, headings: Sequence[str], rows: Sequence[Sequence[str]]
) -> None:
    """By what the first rows hold. A column of compass points or gears has such letters too."""
    found = [_lettered(axis, headings, rows) for axis in (lat, lon)]
    for axis, columns in zip((lat, lon), found, strict=True):
        named = [at for at in columns if _names_a_hemisphere(_heading(headings, at))]
        beside = [at for at in columns if abs(at - axis.at) == 1]
        if named or (columns and all(found)):
            axis.side_at = (named or columns)[0]
        elif beside and any(_side_of(row[beside[0]]) != axis.sides[0] for row in rows):
            raise InputError(
                f"the column {_heading(headings, beside[0])[:40]!r} may be the {axis.what}'s "
                f"hemisphere, or something else; call it {'/'.join(axis.sides)}, or remove it"
            )
    for at, heading in enumerate(headings):
        words = words_of(heading)
        if at not in (lat.side_at, lon.side_at) and _HEMISPHERE & {*words, "".join(words)}:
            cells = (row[at] for row in rows if at < len(row) and at not in (lat.at, lon.at))
            if unread := next((cell for cell in cells if _LETTERS.fullmatch(cell)), None):
                raise InputError(
                    f"{unread!r} under {heading[:40]!r} is no hemisphere; give N or S in one "
                    "column, and E or W in another"
                )


def _heading(headings: Sequence[str], at: int) -> str:
    return headings[at] if at < len(headings) else ""


def _names_a_hemisphere(heading: str) -> bool:
    words = {*words_of(heading)}
    return words <= SIDE_WORDS | {"or"} or bool(words & (_HEMISPHERE | _OF_AN_AXIS))


def _lettered(axis: Axis, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> list[int]:
    """The columns that hold this axis's sides, the nearest first."""
    letters = {*axis.sides, "O"} if "E" in axis.sides else {*axis.sides}
    columns = []
    for at in range(min(map(len, rows), default=0)):
        sides = [_side_of(row[at][:10]) for row in rows]
        travel = _TRAVEL & {*words_of(_heading(headings, at))}
        # A status may be S now and then, but a hemisphere is seldom missing.
        if not travel and {*sides} <= letters | {""} and 2 * sides.count("") < len(sides):
            columns.append(at)
    return sorted(columns, key=lambda at: (abs(at - axis.at), at < axis.at))
