"""The way to a block, and the planner's requests for the ways round it."""

import math

from paddock_core.arena.estimate import Estimate, PlacedBlock
from paddock_core.arena.layout import CELL_M, CELLS, Arena, Face, Obstacle
from paddock_core.arena.plan import Leg, LegRequest, View
from paddock_core.geometry import Point, Pose, wrap_angle
from paddock_core.path import Arc, DrivePath
from paddock_core.settings.vehicle import Vehicle

OBSTACLE = 1
"""The block's number on the tablet."""
_VIEW_RANGE_M = 0.34
"""From the camera to a face. A camera that is tilted more than it says still has the card whole."""
_WIDE_TURN = 1.5
_ASKEW_RAD = math.radians(8)
BLOCK_SD_M = 0.015
_ALONE = Obstacle(OBSTACLE, CELLS // 2, CELLS // 2, Face.S)


def standoff_m(vehicle: Vehicle) -> float:
    """From the rear axle at a view to the block's middle."""
    return max(vehicle.camera_ahead_m + _VIEW_RANGE_M, vehicle.nose_m + 0.2) + CELL_M / 2


def towards(car: Pose, block: Point, length_m: float, vehicle: Vehicle) -> DrivePath:
    """So much of the way that turns until the car points at the block, and then is straight."""
    ahead_m, left_m = car.to_local(*block)
    radius_m, side = _WIDE_TURN * vehicle.min_radius_m, math.copysign(1, left_m)
    inward_m = radius_m - abs(left_m)
    tangent_m = math.sqrt(max(ahead_m**2 + inward_m**2 - radius_m**2, 0.0))
    turn_rad = math.atan2(ahead_m, inward_m) - math.atan2(tangent_m, radius_m)
    arcs = Arc(max(turn_rad, 0.0) * radius_m, side / radius_m), Arc(tangent_m)
    return DrivePath(car, arcs).until(length_m)


def aim(car: Pose, block: Point, vehicle: Vehicle) -> DrivePath | None:
    """Back and forth, so as to point at the block; or None if the car does so well enough."""
    ahead_m, left_m = car.to_local(*block)
    if abs(bearing_rad := math.atan2(left_m, ahead_m)) < _ASKEW_RAD:
        return None
    radius_m = _WIDE_TURN * vehicle.min_radius_m
    half_m, curvature = abs(bearing_rad) * radius_m / 2, math.copysign(1 / radius_m, bearing_rad)
    return DrivePath(car, (Arc(-half_m, -curvature), Arc(half_m, curvature)))


class ViewRequest:
    """A request for the way to the view on one side of a block. `side_rad` points at that view.

    The planner knows only an arena, so it is given one with the block in the middle and the view
    to the south. The block may be turned any way, so it is stated as a larger square.
    """

    def __init__(self, car: Pose, block: Point, side_rad: float, vehicle: Vehicle) -> None:
        middle = Pose(*_ALONE.centre, _ALONE.face.normal_rad)
        self._arena_on_map = Pose(*block, side_rad).compose(middle.inverse())
        start = car.relative_to(self._arena_on_map)
        stand = middle.compose(Pose(standoff_m(vehicle), 0.0, math.pi))
        leg = Leg(View(OBSTACLE, _ALONE.face, stand), DrivePath(stand), 0.0, 0.0)
        placed = PlacedBlock(OBSTACLE, Pose(*middle.point, math.pi / 4), CELL_M, BLOCK_SD_M)
        estimate = Estimate(0.0, start, 0.0, 0.0, 0.0, (), (placed,))
        self.request = LegRequest(Arena((_ALONE,)), start, leg, estimate)

    def on_map(self, leg: Leg) -> DrivePath:
        return DrivePath(self._arena_on_map.compose(leg.path.start), leg.path.arcs)


def face_towards(side_rad: float) -> Face:
    return min(Face, key=lambda face: abs(wrap_angle(face.normal_rad - side_rad)))
