"""Reads an arena in each of the forms that teams have."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from paddock_core import arena_rules as rules
from paddock_core.arena import Arena, Face, Obstacle
from paddock_core.cards import SYMBOLS
from paddock_core.errors import InputError
from paddock_core.settings.vehicle import Vehicle
from paddock_core.text_file import parse_json, parse_yaml, read_text

FORMAT_VERSION = 1
_DIRECTIONS = {0: Face.N, 2: Face.E, 4: Face.S, 6: Face.W}


@dataclass(frozen=True, slots=True)
class Layout:
    """An arena, and the symbols that its file gives by obstacle id. Those are for the simulator."""

    arena: Arena
    symbols: Mapping[int, int]


def load_arena(path: Path, vehicle: Vehicle) -> Layout:
    try:
        return parse_arena(read_text(path), vehicle)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def parse_arena(text: str, vehicle: Vehicle) -> Layout:
    lines = [line for line in text.splitlines() if line.split("|")[0].strip().upper() == "ALG"]
    if len(lines) > 1:
        raise InputError(f"there are {len(lines)} ALG lines; a file holds one layout")
    if lines:
        _refuse_wrapped_line(text, lines[0])
        obstacles, symbols = rules.parse_layout_line(lines[0]), dict[int, int]()
    else:
        obstacles, symbols = _read_entries(_entries(parse_document(text)))
    if not obstacles:
        raise InputError("there are no obstacles")
    return Layout(rules.checked_arena(obstacles, vehicle), symbols)


def _refuse_wrapped_line(text: str, layout_line: str) -> None:
    below = text.partition(layout_line)[2].splitlines()
    for line in filter(str.strip, below):
        if not line.lstrip().startswith("#") and line.strip().upper() != "START":
            raise InputError(f"{line.strip()[:40]!r} follows the ALG line; keep it on one line")


def parse_document(text: str) -> object:
    if not text.lstrip().startswith(("{", "[")):
        return parse_yaml(text)
    try:
        return parse_json(text)
    except InputError as json_error:
        # YAML's flow style also opens with a bracket, and leaves the quotes off its keys.
        if re.search(r'"\s*:', text):
            raise
        try:
            return parse_yaml(text)
        except InputError:
            raise json_error from None


def lower_keys(mapping: dict[str, object]) -> dict[str, object]:
    lowered = {key.strip().lower(): value for key, value in mapping.items()}
    if len(lowered) < len(mapping):
        raise InputError("two keys differ only in letter case")
    return lowered


def _entries(document: object) -> list[object]:
    if document is None:
        raise InputError("the file is empty")
    if isinstance(document, dict) and "obstacles" not in lower_keys(document):
        document = lower_keys(document).get("value")
    if isinstance(document, dict):
        fields = lower_keys(document)
        if fields.get("paddock_arena", FORMAT_VERSION) != FORMAT_VERSION:
            raise InputError(f"paddock_arena is not {FORMAT_VERSION}, the version that this reads")
        document = fields.get("obstacles")
    if not isinstance(document, list):
        raise InputError('expected a list under "obstacles", or a line ALG|id,x cm,y cm,face|…')
    return document


def _read_entries(entries: list[object]) -> tuple[list[Obstacle], dict[int, int]]:
    obstacles, symbols = [], {}
    for place, entry in enumerate(entries, 1):
        if entry is None:
            continue
        try:
            if not isinstance(entry, dict):
                raise InputError("expected id, x, y and face")
            fields = {key: v for key, v in lower_keys(entry).items() if v not in (None, "")}
            obstacles.append(_obstacle(fields))
            if "symbol" in fields:
                symbols[obstacles[-1].id] = _symbol(fields["symbol"])
        except InputError as error:
            raise InputError(f"entry {place} of the obstacles: {error}") from error
    return obstacles, symbols


def _obstacle(fields: dict[str, object]) -> Obstacle:
    for key in ("id", "x", "y"):
        if key not in fields:
            raise InputError(f"{key} is missing")
    return Obstacle(
        rules.parse_id(fields["id"]),
        rules.parse_cell(fields["x"], "x"),
        rules.parse_cell(fields["y"], "y"),
        _face(fields),
    )


def _face(fields: dict[str, object]) -> Face:
    faces = {rules.parse_face(fields["face"])} if "face" in fields else set()
    if "d" in fields:
        direction = rules.parse_whole(fields["d"], "d")
        if direction not in _DIRECTIONS:
            raise InputError(f"d is {direction}; use 0, 2, 4 or 6 for the faces N, E, S and W")
        faces.add(_DIRECTIONS[direction])
    if len(faces) != 1:
        raise InputError("face and d disagree" if faces else "face (or d) is missing")
    return faces.pop()


def _symbol(value: object) -> int:
    symbol = rules.parse_whole(value, "the symbol")
    if symbol not in SYMBOLS:
        raise InputError(f"the symbol is {symbol}; ids are {SYMBOLS[0]} to {SYMBOLS[-1]}")
    return symbol
