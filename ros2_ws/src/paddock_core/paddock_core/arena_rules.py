"""Turns the fields that people give an obstacle into a checked arena."""

import math
import reprlib
from collections.abc import Iterable

from paddock_core.arena import CELL_M, CELLS, MAX_OBSTACLES, START, Arena, Face, Obstacle
from paddock_core.errors import InputError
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
        try:
            if math.isfinite(number := float(value)):
                return number
        except (ValueError, OverflowError):
            pass
    raise InputError(f"{name} is {reprlib.repr(value)}, which is not a number")


def parse_whole(value: object, name: str) -> int:
    number = parse_number(value, name)
    if not number.is_integer():
        raise InputError(f"{name} is {number:g}, which is not a whole number")
    return int(number)


def parse_id(value: object) -> int:
    obstacle_id = parse_whole(value, "the id")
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


def parse_obstacle_cm(fields: list[str]) -> Obstacle:
    if len(fields) != 4:
        raise InputError(f"it has {len(fields)} fields; expected id,x cm,y cm,face")
    return Obstacle(
        parse_id(fields[0]),
        parse_centre_cm(fields[1], "x"),
        parse_centre_cm(fields[2], "y"),
        parse_face(fields[3]),
    )


def parse_layout_line(line: str) -> list[Obstacle]:
    """Read `ALG|1,55,95,S|…`."""
    obstacles = []
    for place, entry in enumerate(filter(str.strip, line.split("|")[1:]), 1):
        try:
            obstacles.append(parse_obstacle_cm(entry.split(",")))
        except InputError as error:
            raise InputError(f"entry {place} {reprlib.repr(entry.strip())}: {error}") from error
    return obstacles


def layout_line(arena: Arena) -> str:
    return "ALG|" + "|".join(
        f"{o.id},{o.centre[0] * 100:.0f},{o.centre[1] * 100:.0f},{o.face.value}"
        for o in arena.obstacles
    )


def checked_arena(obstacles: Iterable[Obstacle], vehicle: Vehicle) -> Arena:
    """The obstacles in order of id, so that the order in which they came changes no plan."""
    ordered = sorted(obstacles, key=lambda obstacle: obstacle.id)
    if len(ordered) > MAX_OBSTACLES:
        raise InputError(f"there are {len(ordered)} obstacles; the most is {MAX_OBSTACLES}")
    for index, obstacle in enumerate(ordered):
        cell = (obstacle.x, obstacle.y)
        for earlier in ordered[:index]:
            if earlier.id == obstacle.id:
                raise InputError(f"the id {obstacle.id} is repeated; each obstacle needs its own")
            if (earlier.x, earlier.y) == cell:
                raise InputError(f"obstacles {earlier.id} and {obstacle.id} share the cell {cell}")
        if _on_start(obstacle, vehicle):
            raise InputError(f"obstacle {obstacle.id} in cell {cell} is on the car's start pose")
    return Arena(tuple(ordered))


def _on_start(obstacle: Obstacle, vehicle: Vehicle) -> bool:
    # The car starts square to the grid, so its bounding box is its body.
    xs, ys = zip(*vehicle.corners(START), strict=True)
    west, south, east, north = obstacle.bounds
    across_m = min(east, max(xs)) - max(west, min(xs))
    along_m = min(north, max(ys)) - max(south, min(ys))
    return bool(min(across_m, along_m) > 1e-9)
