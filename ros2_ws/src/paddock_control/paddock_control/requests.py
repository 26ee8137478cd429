"""Checks the paths that the controller is given, and makes paths of moves."""

import math

from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.motion import Moves
from paddock_core.moves import KINDS, arc_of, turn_radius_m
from paddock_core.path import DrivePath
from paddock_core.settings import Settings
from paddock_core.settings.vehicle import Vehicle

MAX_ARCS = 500
MAX_WHEELBASES = 400
_ROUNDING = 1.001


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
    for number, move in enumerate(moves.commands, 1):
        if move.command not in KINDS:
            raise InputError(f"move {number} is {move.command!r}; use FC, BC, FL, FR, BL or BR")
        if not 0 <= move.value < math.inf:
            raise InputError(f"move {number} has the value {move.value}; use a number from 0 up")
    radius_m = turn_radius_m(settings)
    return DrivePath(start, tuple(arc_of(move, radius_m) for move in moves.commands))
