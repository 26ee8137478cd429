"""Checks the paths that the controller is given, and makes paths of moves."""

import math

from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.motion import Moves
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.settings.vehicle import Vehicle

MAX_ARCS = 500
MAX_WHEELBASES = 400
_ROUNDING = 1.001
_GEARS = {"F": 1, "B": -1}
_TURNS = {"L": 1, "C": 0, "R": -1}


def check_path(path: DrivePath, vehicle: Vehicle) -> None:
    """Raise InputError unless the vehicle can drive this path."""
    if not all(map(math.isfinite, (path.start.x, path.start.y, path.start.yaw))):
        raise InputError("the start pose is not finite")
    if len(path.arcs) > MAX_ARCS:
        raise InputError(f"the path has {len(path.arcs)} arcs; the most is {MAX_ARCS}")
    for number, arc in enumerate(path.arcs, 1):
        if not (math.isfinite(arc.length_m) and math.isfinite(arc.curvature)):
            raise InputError(f"arc {number} is not finite")
        if abs(arc.curvature) > vehicle.max_curvature * _ROUNDING:
            raise InputError(
                f"arc {number} has a radius of {1 / abs(arc.curvature):.3f} m; "
                f"the least is {vehicle.min_radius_m:g} m"
            )
    longest_m = MAX_WHEELBASES * vehicle.wheelbase_m
    if path.length_m > longest_m:
        raise InputError(f"the path is {path.length_m:g} m long; the most is {longest_m:g} m")


def path_of(moves: Moves, start: Pose, settings: Settings) -> DrivePath:
    """`L` and `R` name the side to which the wheels are steered, in either gear."""
    radius_m = settings.tracker.move_radius * settings.vehicle.min_radius_m
    arcs = []
    for number, move in enumerate(moves.commands, 1):
        gear, turn = _GEARS.get(move.command[:1]), _TURNS.get(move.command[1:])
        if gear is None or turn is None:
            raise InputError(f"move {number} is {move.command!r}; use FC, BC, FL, FR, BL or BR")
        if not 0 <= move.value < math.inf:
            raise InputError(f"move {number} has the value {move.value}; use a number from 0 up")
        length_m = math.radians(move.value) * radius_m if turn else move.value / 100
        arcs.append(Arc(gear * length_m, turn / radius_m))
    return DrivePath(start, tuple(arcs))
