"""Reads an arena in each of the forms that teams have."""

import re
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from paddock_core.arena import layout_rows
from paddock_core.arena import layout_rules as rules
from paddock_core.arena.cards import SYMBOLS
from paddock_core.arena.layout import CELL_M, START, Arena, Face, Obstacle
from paddock_core.arena.layout_edits import Draft, Replace, is_edit, parse_edit, rounding_notes
from paddock_core.arena.start import cell_of
from paddock_core.errors import InputError, naming
from paddock_core.geometry import Pose
from paddock_core.settings.vehicle import Vehicle
from paddock_core.text_file import parse_json, parse_yaml, read_text

FORMAT_VERSION = 1
MAX_LINES = 20_000
DIRECTIONS = {0: Face.N, 2: Face.E, 4: Face.S, 6: Face.W}
_DO_NOT_VISIT = ("8", "8.0")
_START_KEYS = ("robot_x", "robot_y", "robot_dir")
_OTHER_STARTS = ("robot", "start")
_TUPLES = re.compile(r"\s*\[\s*\(")
_DOCUMENT = re.compile(r"""\A\s*[{\[]|\bx["']?\s*:""", re.IGNORECASE)
_KEYS_SHOWN = 10
_SAME_START = 0.001


@dataclass(frozen=True, slots=True)
class Layout:
    """An arena, and what else its file gives.

    `symbols`, by obstacle id, are for the simulator. `start` is the rear axle's, if the file states
    one. `notes` tell the user what was rounded, made up or not used.
    """

    arena: Arena
    symbols: Mapping[int, int]
    start: Pose | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class LayoutRequest:
    """A layout that a team's program sent, not yet checked as a whole.

    Those that are `skipped` stand in the way, but need no visit; their faces mean nothing.
    """

    obstacles: tuple[Obstacle, ...]
    skipped: frozenset[int]
    start: Pose | None
    retrying: bool
    notes: tuple[str, ...]


def load_arena(path: Path, vehicle: Vehicle, start: Pose = START) -> Layout:
    """No obstacle may stand on `start`, or on the start that the file states in its place."""
    with naming(path):
        return parse_arena(read_text(path), vehicle, start)


def parse_arena(text: str, vehicle: Vehicle, start: Pose = START) -> Layout:
    request, symbols = _parse(text, vehicle, is_request=False)
    arena = rules.checked_arena(request.obstacles, vehicle, request.start or start)
    return Layout(arena, symbols, request.start, request.notes)


def parse_request(text: str, vehicle: Vehicle) -> LayoutRequest:
    """Any form of arena, in which `retrying` may be given, and `d` may be 8."""
    return _parse(text, vehicle, is_request=True)[0]


def _parse(text: str, vehicle: Vehicle, is_request: bool) -> tuple[LayoutRequest, dict[int, int]]:
    lines, notes, stated, retrying = _lines(text), list[str](), None, False
    skipped = set[int]() if is_request else None
    is_document = _DOCUMENT.search(text) is not None
    edits = [line for _, line in lines if is_edit(line) and not layout_rows.is_heading(line)]
    # A YAML file may have a key `alg:` of its own.
    if edits and (not is_document or any("|" in line for line in edits)):
        obstacles, symbols = _read_edits(lines, notes), dict[int, int]()
    elif not is_document and any(layout_rows.begins_rows(line) for _, line in lines):
        obstacles, symbols = _read_entries(layout_rows.read_rows(lines, notes), notes, skipped)
    else:
        # A list of tuples, as it stands in a team's Python.
        text = text.replace("(", "[").replace(")", "]") if _TUPLES.match(text) else text
        fields = _with_usual_names(_unwrapped(parse_document(text)))
        stated = _stated_start(fields, vehicle, notes)
        entries = _entries(fields.pop("obstacles", None))
        retrying = is_request and _is_true(fields.pop("retrying", None), "retrying")
        notes += _unused(fields)
        obstacles, symbols = _read_entries(entries, notes, skipped)
    if not obstacles:
        raise InputError("there are no obstacles")
    left_out = frozenset(skipped or ())
    return LayoutRequest(tuple(obstacles), left_out, stated, retrying, tuple(notes)), symbols


def _is_true(value: object, key: str) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "1", "false", "0", "none", ""):
        raise InputError(f"{key} is {reprlib.repr(value)}; use true or false")
    return word in ("true", "1")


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


def _lines(text: str) -> list[layout_rows.Line]:
    """Without comments, empty rows, and the empty cells that a sheet leaves after a row."""
    rows = (layout_rows.with_commas(row).rstrip(" \t,;").lstrip(" ") for row in text.splitlines())
    lines = [(n, row) for n, row in enumerate(rows, 1) if row and not row.lstrip().startswith("#")]
    if len(lines) > MAX_LINES and not _DOCUMENT.search(text):
        raise InputError(f"the file has over {MAX_LINES} lines")
    return lines


def _read_edits(lines: Sequence[layout_rows.Line], notes: list[str]) -> list[Obstacle]:
    """The layout that the car would hold after these lines from a tablet."""
    first = next(index for index, (_, line) in enumerate(lines) if is_edit(line))
    notes += layout_rows.unread(lines[:first])
    draft = Draft()
    for number, line in lines[first:]:
        if line.strip().upper() == "START":
            continue
        with naming(f"line {number}"):
            if not is_edit(line):
                raise InputError(
                    f"{line.strip()[:40]!r} is no ALG, ADD, FACE or SUB line; "
                    "keep each of those on one line"
                )
            edit = parse_edit(line)
            if isinstance(edit, Replace) and draft.places:
                raise InputError("it would replace the lines above it; a file holds one layout")
            before, draft = draft, draft.edited(edit)
            rules.check_count(len(draft.places))
        cells = {place.id: (place.x, place.y) for place in before.places}
        notes += [
            f"line {number} moves obstacle {place.id}, which an earlier line placed"
            for place in draft.places
            if cells.get(place.id, (place.x, place.y)) != (place.x, place.y)
        ]
    if draft.faceless:
        raise InputError(draft.lack())
    notes += rounding_notes(draft.places)
    return draft.blocks


def _unwrapped(document: object) -> dict[str, object]:
    if document is None:
        raise InputError("the file is empty")
    if not isinstance(document, dict):
        return {"obstacles": document}
    fields = lower_keys(document)
    wrapper = next((key for key in ("value", "data") if key in fields), None)
    if wrapper and "obstacles" not in fields:
        inner = fields.pop(wrapper)
        fields.pop("cat", None)
        fields |= lower_keys(inner) if isinstance(inner, dict) else {"obstacles": inner}
    if fields.pop("paddock_arena", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(f"paddock_arena is not {FORMAT_VERSION}, the version that this reads")
    return fields


def _with_usual_names(fields: dict[str, object]) -> dict[str, object]:
    """A second spelling of a name stays as it is, and so is reported as not used."""
    renamed: dict[str, object] = {}
    for key, value in fields.items():
        name = layout_rows.usual_name(key)
        renamed[key if name in fields or name in renamed else name] = value
    return renamed


def _stated_start(fields: dict[str, object], vehicle: Vehicle, notes: list[str]) -> Pose | None:
    """The keys give the cell in whose centre the middle of the body is."""
    x, y, direction = (fields.pop(key, None) for key in _START_KEYS)
    if x is None and y is None and direction is None:
        notes += [
            f"the key {key!r} is not taken for the car's start, as teams measure that from "
            "different points; give robot_x, robot_y and robot_dir for the middle of the body"
            for key in _OTHER_STARTS
            if fields.pop(key, None) is not None
        ]
        return None
    if x is None or y is None:
        raise InputError(f"{'robot_x' if x is None else 'robot_y'} is missing from the start")
    if direction is None:
        notes.append("there is no robot_dir, so the car starts facing north")
    face = Face.N if direction is None else _direction(direction, "robot_dir")
    cell = rules.parse_cell(x, "robot_x"), rules.parse_cell(y, "robot_y")
    return _start_on(*cell, face, vehicle)


def _start_on(x: int, y: int, face: Face, vehicle: Vehicle) -> Pose:
    middle = Pose((x + 0.5) * CELL_M, (y + 0.5) * CELL_M, face.normal_rad)
    return middle.advance(vehicle.tail_m - vehicle.length_m / 2)


def start_keys(start: Pose, vehicle: Vehicle) -> dict[str, object]:
    """The keys of a file that state this start, or none if it is not squarely on a cell."""
    x, y, face = cell_of(start, vehicle)
    error = start.relative_to(_start_on(x, y, face, vehicle))
    if max(abs(error.x), abs(error.y), abs(error.yaw)) > _SAME_START:
        return {}
    return dict(zip(_START_KEYS, (x, y, face.value), strict=True))


def _entries(listed: object) -> dict[str, object]:
    if not isinstance(listed, list):
        raise InputError(
            'expected a list under "obstacles", rows such as `4 12 E`, or the tablet\'s lines, '
            "such as ALG|1,45,125,E"
        )
    return {
        f"entry {number} of the obstacles": entry
        for number, entry in enumerate(listed, 1)
        if entry is not None
    }


def _read_entries(
    entries: Mapping[str, object], notes: list[str], skipped: set[int] | None
) -> tuple[list[Obstacle], dict[int, int]]:
    """`skipped` gets those whose d is 8, and is None where that is not allowed."""
    rules.check_count(len(entries))
    obstacles, symbols, unused, unnamed = [], {}, list[str](), list[str]()
    for number, (place, entry) in enumerate(entries.items(), 1):
        with naming(place):
            fields = _fields(entry)
            unnamed += [] if "id" in fields else [place]
            obstacle_id = rules.parse_id(fields.pop("id", number))
            if skipped is not None and str(fields.get("d")).strip() in _DO_NOT_VISIT:
                skipped.add(obstacle_id)
                fields["d"] = fields.get("face", Face.N.value)
            obstacles.append(Obstacle(obstacle_id, *_cell(fields), _face(fields)))
            if "symbol" in fields:
                symbols[obstacle_id] = _symbol(fields.pop("symbol"))
        unused += fields
    if 0 < len(unnamed) < len(entries):
        raise InputError(f"{unnamed[0]}: id is missing")
    if unnamed:
        notes.append("the obstacles have no ids, so they are numbered from 1 in the file's order")
    notes += _unused(unused, " of the obstacles")
    return obstacles, symbols


def _fields(entry: object) -> dict[str, object]:
    if isinstance(entry, list):
        return layout_rows.by_order(entry)
    if not isinstance(entry, dict):
        raise InputError("expected id, x, y and face")
    given = {key: value for key, value in lower_keys(entry).items() if value not in (None, "")}
    return _with_usual_names(given)


def _unused(keys: Iterable[str], owner: str = "") -> list[str]:
    names = list(dict.fromkeys(keys))
    shown = ", ".join(map(reprlib.repr, names[:_KEYS_SHOWN]))
    more = f" and {len(names) - _KEYS_SHOWN} more" if len(names) > _KEYS_SHOWN else ""
    return [f"these keys{owner} are not used: {shown}{more}"] if names else []


def _cell(fields: dict[str, object]) -> tuple[int, int]:
    for key in "xy":
        if key not in fields:
            raise InputError(f"{key} is missing")
    return rules.parse_cell(fields.pop("x"), "x"), rules.parse_cell(fields.pop("y"), "y")


def _face(fields: dict[str, object]) -> Face:
    keys: list[str] = [key for key in ("face", "d") if key in fields]
    keys = keys or [key for key in layout_rows.OTHER_FACES if key in fields]
    faces = set[Face]()
    for key in keys:
        value = fields.pop(key)
        if key in layout_rows.OTHER_FACES and str(value).lstrip("-").isdecimal():
            raise InputError(
                f"{key} is {reprlib.repr(value)}, which could count quarter turns, eighths or "
                "degrees; write N, E, S or W, or name the key d for 0, 2, 4 and 6"
            )
        faces.add(_direction(value, key) if key == "d" else rules.parse_face(value))
    if len(faces) != 1:
        raise InputError(f"{' and '.join(keys)} disagree" if faces else "face (or d) is missing")
    return faces.pop()


def _direction(value: object, key: str) -> Face:
    if isinstance(value, str) and value.strip().isalpha():
        return rules.parse_face(value)
    direction = rules.parse_whole(value, key)
    if direction not in DIRECTIONS:
        raise InputError(f"{key} is {direction}; use 0, 2, 4 or 6 for N, E, S and W")
    return DIRECTIONS[direction]


def _symbol(value: object) -> int:
    symbol = rules.parse_whole(value, "the symbol")
    if symbol not in SYMBOLS:
        raise InputError(f"the symbol is {symbol}; ids are {SYMBOLS[0]} to {SYMBOLS[-1]}")
    return symbol
