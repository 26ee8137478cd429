"""Turns the fields that people give an obstacle into a checked arena."""

import math
import reprlib
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise

from paddock_core.arena.layout import CELL_M, CELLS, MAX_OBSTACLES, START, Arena, Face, Obstacle
from paddock_core.errors import InputError
from paddock_core.geometry import Point, Pose
from paddock_core.settings.vehicle import Vehicle

MAX_ID = 9999
_CELL_CM = round(CELL_M * 100)
_FACES = {
    spelling: Face(word[0])
    for word in ("NORTH", "EAST", "SOUTH", "WEST")
    for spelling in (word, word[0])
}


def parse_number(value: object, name: str) -> float:
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            if math.isfinite(number := float(value)):
                return number
    raise InputError(f"{name} is {reprlib.repr(value)}, which is not a number")


def parse_whole(value: object, name: str) -> int:
    number = parse_number(value, name)
    if not number.is_integer():
        raise InputError(f"{name} is {number:g}, which is not a whole number")
    return int(number)


def parse_id(value: object) -> int:
    """SC2079's briefing writes obstacle 1 as B1."""
    is_named = isinstance(value, str) and value.startswith(("B", "b"))
    obstacle_id = parse_whole(str(value)[1:] if is_named else value, "the id")
    if not 0 <= obstacle_id <= MAX_ID:
        raise InputError(f"the id is {obstacle_id:g}; ids are 0 to {MAX_ID}")
    return obstacle_id


def parse_cell(value: object, name: str) -> int:
    cell = parse_whole(value, name)
    if not 0 <= cell < CELLS:
        raise InputError(f"{name} is {cell:g}, outside the arena; cells are 0 to {CELLS - 1}")
    return cell


def parse_centre_cm(value: object, name: str) -> int:
    """The cell that holds a point given in centimetres."""
    centimetres = parse_number(value, name)
    if not 0 <= centimetres < CELLS * _CELL_CM:
        raise InputError(f"{name} is {centimetres:g} cm, outside the arena of 200 cm")
    return int(centimetres // _CELL_CM)


def parse_face(value: object) -> Face:
    face = _FACES.get(value.strip().upper()) if isinstance(value, str) else None
    if face is None:
        raise InputError(f"the face is {reprlib.repr(value)}; use N, E, S or W")
    return face


def layout_line(arena: Arena) -> str:
    return "ALG|" + "|".join(
        f"{o.id},{o.centre[0] * 100:.0f},{o.centre[1] * 100:.0f},{o.face.value}"
        for o in arena.obstacles
    )


def check_count(count: int) -> None:
    if count > MAX_OBSTACLES:
        raise InputError(f"there are {count} obstacles; the most is {MAX_OBSTACLES}")


def checked_arena(obstacles: Iterable[Obstacle], vehicle: Vehicle, start: Pose = START) -> Arena:
    """The obstacles in order of id, so that the order in which they came changes no plan."""
    ordered = sorted(obstacles, key=lambda obstacle: obstacle.id)
    check_count(len(ordered))
    body = vehicle.corners(start)
    for index, obstacle in enumerate(ordered):
        cell = f"the cell x {obstacle.x} y {obstacle.y}"
        for earlier in ordered[:index]:
            if earlier.id == obstacle.id:
                raise InputError(f"the id {obstacle.id} is repeated; each obstacle needs its own")
            if (earlier.x, earlier.y) == (obstacle.x, obstacle.y):
                raise InputError(f"obstacles {earlier.id} and {obstacle.id} share {cell}")
        if _overlaps(obstacle, body):
            raise InputError(f"obstacle {obstacle.id} in {cell} is where the car starts")
    return Arena(tuple(ordered))


def _overlaps(obstacle: Obstacle, body: list[Point]) -> bool:
    """Two rectangles are apart if their shadows are, along one of their sides."""
    west, south, east, north = obstacle.bounds
    block = [(west, south), (east, south), (east, north), (west, north)]
    sides = [(x - to_x, y - to_y) for (x, y), (to_x, to_y) in pairwise(body[:3])]
    for across, up in [(1.0, 0.0), (0.0, 1.0), *sides]:
        ours, theirs = ([x * across + y * up for x, y in shape] for shape in (body, block))
        if min(max(ours), max(theirs)) - max(min(ours), min(theirs)) < 1e-9:
            return False
    return True
