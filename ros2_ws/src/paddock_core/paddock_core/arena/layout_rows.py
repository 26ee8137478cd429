"""Reads a layout that has one obstacle on each row, as teams type it or save it from a sheet."""

import csv
import re
import reprlib
from collections.abc import Sequence

from paddock_core.arena import layout_rules as rules
from paddock_core.errors import InputError, naming

Line = tuple[int, str]
"""Its number, and its text."""

_WORD = re.compile(r"""[^\s,;|()"']+""")
_NUMBER = re.compile(r"[Bb]?[-+]?\d+(\.\d*)?")
_OBSTACLE = re.compile(r"\d[^\w.]+\d+\W+(N|E|S|W|north|east|south|west)\b", re.IGNORECASE)
_SPELLINGS = {
    "id": "obstacleid obstacle obstaclenumber obstacleno",
    "x": "xcoord xcoordinate xpos posx",
    "y": "ycoord ycoordinate ypos posy",
    "side": "imageside",
    "robot_x": "robotx",
    "robot_y": "roboty",
    "robot_dir": "robotdir robotdirection",
}
_USUAL = {word: name for name, words in _SPELLINGS.items() for word in words.split()}
OTHER_FACES = ("dir", "direction", "facing", "orientation", "side")
_ORDERS = {
    (True, True, False): ("x", "y", "face"),
    (True, True, True, False): ("id", "x", "y", "face"),
    (True, True, False, True): ("x", "y", "face", "id"),
}
"""By which of a row's values are numbers."""


def usual_name(key: str) -> str:
    """`X Coord` and `x_pos` are `x`."""
    return _USUAL.get(re.sub(r"[\s_-]", "", key.lower()), key.lower())


def begins_rows(text: str) -> bool:
    words = _WORD.findall(text[:200].lower())
    return is_heading(text) or (len(words) > 1 and all(map(_NUMBER.fullmatch, words[:2])))


def with_commas(text: str) -> str:
    """A tablet's `ADD` line as it was before a sheet saved it with other separators, or quotes."""
    if "(" in text or not text.lstrip(' "').upper().startswith("ADD"):
        return text
    words = _WORD.findall(text)
    return ",".join(words) if len(words) == 5 and words[0].upper() == "ADD" else text


def read_rows(lines: Sequence[Line], notes: list[str]) -> dict[str, object]:
    """Each row's fields by name, under the place of the row. One line `begins_rows`."""
    first = next(index for index, (_, text) in enumerate(lines) if begins_rows(text))
    above, rows = list(lines[:first]), list(lines[first:])
    count = above.pop() if above and above[-1][1].isdecimal() else None
    notes += unread(above)
    heading = rows.pop(0)[1] if is_heading(rows[0][1]) else None
    rules.check_count(len(rows))
    if heading is None:
        rows = [(number, text.partition("#")[0]) for number, text in rows]
        _check_order(above, [_WORD.findall(text) for _, text in rows])
    if count and count[1].lstrip("0") != str(len(rows)):
        raise InputError(f"line {count[0]} counts {count[1][:9]} obstacles, but {len(rows)} follow")
    entries: dict[str, object] = {}
    for number, text in rows:
        with naming(f"line {number}", csv.Error):
            entries[f"line {number}"] = (
                _under(heading, text) if heading else by_order(_WORD.findall(text))
            )
    return entries


def _check_order(above: Sequence[Line], rows: Sequence[Sequence[str]]) -> None:
    """Refuses rows that give signs of another order than the one that `by_order` takes."""
    words = _WORD.findall(above[-1][1].lower()) if above else []
    if len(words) == len(rows[0]) and {"face", "d", *OTHER_FACES} & {*map(usual_name, words)}:
        raise InputError(
            f"line {above[-1][0]}, {reprlib.repr(above[-1][1])}, does not say which columns are x "
            "and y; head them id, x, y and face, with x and y in cells"
        )
    counts = [[str(first + n) for n in range(len(rows))] for first in (0, 1)]
    if len(rows) > 1 and all(len(row) == 4 for row in rows):
        firsts, _, thirds, _ = ([*column] for column in zip(*rows, strict=True))
        if thirds in counts and firsts not in counts:
            raise InputError(
                "the rows could be `id x y face` or `x y id face`; put the right one above them"
            )


def by_order(values: Sequence[object]) -> dict[str, object]:
    """Names the values of a row that has no heading. Where the face stands tells their order."""
    names = _ORDERS.get(tuple(bool(_NUMBER.fullmatch(str(value))) for value in values[:5]))
    if names is None:
        raise InputError(
            f"expected id, x, y and face, not {reprlib.repr(values)}; with no names, write "
            "`4 12 E`, `1 4 12 E` or `4 12 E 1` for obstacle 1 in the cell x 4, y 12"
        )
    return dict(zip(names, values, strict=True))


def unread(lines: Sequence[Line]) -> list[str]:
    """The note on lines above the layout. One that holds an obstacle is no title."""
    if not lines:
        return []
    for number, text in lines:
        if _OBSTACLE.search(text[:1000]):
            raise InputError(
                f"line {number}, {reprlib.repr(text)}, is no obstacle that can be read"
            )
    number, text = lines[0]
    more = f", nor are {len(lines) - 1} more" if len(lines) > 1 else ""
    return [f"line {number}, {reprlib.repr(text)}, is not part of the layout{more}"]


def is_heading(text: str) -> bool:
    return {"x", "y"} <= {*map(usual_name, _cells(text[:1000], text))}


def _cells(text: str, heading: str) -> list[str]:
    separator = next((mark for mark in "\t;,|" if mark in heading), None)
    if separator is None:
        return text.split()
    return [cell.strip() for cell in next(csv.reader([text], delimiter=separator))]


def _under(heading: str, text: str) -> dict[str, object]:
    names, cells = _cells(heading, heading), _cells(text, heading)
    if any(cells[len(names) :]):
        raise InputError(f"it has {len(cells)} values, but the heading names {len(names)}")
    given = [
        (name or "(no heading)", cell) for name, cell in zip(names, cells, strict=False) if cell
    ]
    if len(dict(given)) < len(given):
        raise InputError("two of its columns have the same heading")
    return dict(given)
