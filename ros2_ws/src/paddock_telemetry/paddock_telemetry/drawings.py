"""Draws the arena, the course, the plan and the car as shapes."""

from collections.abc import Iterable

from paddock_core.arena import task2
from paddock_core.arena.layout import CELL_M, OBSTACLE_HEIGHT_M, SIDE_M, Arena
from paddock_core.arena.plan import Plan
from paddock_core.geometry import Point, Pose
from paddock_core.path import DrivePath
from paddock_core.settings.vehicle import Vehicle
from paddock_core.vehicle_model import BASE
from paddock_telemetry.shapes import Colour, Drawing, Kind, Shape

_GREY, _WHITE, _RED = (0.5, 0.5, 0.55), (1.0, 1.0, 1.0), (0.9, 0.2, 0.2)
_BLUE, _ORANGE, _GREEN = (0.25, 0.55, 1.0), (1.0, 0.6, 0.1), (0.2, 0.8, 0.4)
_STEP_M, _MOST_STEPS = 0.03, 300


def arena(layout: Arena) -> Drawing:
    """The border, and each block with its id and its card in red."""
    corners = (0.0, 0.0), (SIDE_M, 0.0), (SIDE_M, SIDE_M), (0.0, SIDE_M), (0.0, 0.0)
    shapes = [*_line(corners, _GREY, 0.01, 0.0)]
    for obstacle in layout.obstacles:
        card = obstacle.face_pose(obstacle.face)
        shapes += [
            _block(obstacle.bounds),
            Shape(Kind.BOX, _RED, (0.02, CELL_M, OBSTACLE_HEIGHT_M), card, OBSTACLE_HEIGHT_M / 2),
            _label(str(obstacle.id), Pose(*obstacle.centre), _WHITE),
        ]
    return tuple(shapes)


def course(measured: task2.Measured) -> Drawing:
    """Task 2's carpark, and its obstacles as far as the car has measured them."""
    bounds = list(task2.CARPARK_WALLS)
    if measured.near1_m is not None:
        bounds.append(task2.obstacle_bounds(measured.x1, measured.near1_m))
    if measured.near2_m is not None:
        length_m = measured.length_m or task2.LENGTHS_M[0]
        bounds.append(task2.obstacle_bounds(measured.x2, measured.near2_m, length_m))
    return tuple(map(_block, bounds))


def views(plan: Plan) -> Drawing:
    """An arrow at each view, numbered in the order of the visits."""
    return tuple(
        shape
        for number, leg in enumerate(plan.legs, 1)
        for shape in (
            Shape(Kind.ARROW, _BLUE, (0.12, 0.02, 0.02), leg.view.pose, 0.02),
            _label(str(number), leg.view.pose, _BLUE),
        )
    )


def legs(plan: Plan) -> Drawing:
    return tuple(line for leg in plan.legs for line in _line(_trace(leg.path), _BLUE, 0.008, 0.002))


def leg(path: DrivePath) -> Drawing:
    return _line(_trace(path), _ORANGE, 0.02, 0.004)


def driven(points: Iterable[Point], vehicle: Vehicle) -> Drawing:
    return _line(points, _GREEN, vehicle.width_m / 20, 0.006)


def car(vehicle: Vehicle) -> Drawing:
    length_m, width_m = vehicle.length_m, vehicle.width_m
    middle, size_m = Pose(length_m / 2 - vehicle.tail_m), (length_m, width_m, width_m / 4)
    arrow_m = vehicle.nose_m, width_m / 8, width_m / 8
    return (
        Shape(Kind.BOX, _GREEN, size_m, middle, width_m / 8, frame=BASE),
        Shape(Kind.ARROW, _WHITE, arrow_m, height_m=width_m / 3, frame=BASE),
    )


def _trace(path: DrivePath) -> list[Point]:
    step_m = max(_STEP_M, path.length_m / _MOST_STEPS)
    return [waypoint.pose.point for waypoint in path.waypoints(step_m)]


def _line(points: Iterable[Point], colour: Colour, width_m: float, height_m: float) -> Drawing:
    line = Shape(Kind.LINE, colour, (width_m, 0, 0), height_m=height_m, points=tuple(points))
    return (line,) if len(line.points) > 1 else ()


def _block(bounds: task2.Bounds) -> Shape:
    west, south, east, north = bounds
    middle = Pose((west + east) / 2, (south + north) / 2)
    size_m = east - west, north - south, OBSTACLE_HEIGHT_M
    return Shape(Kind.BOX, _GREY, size_m, middle, OBSTACLE_HEIGHT_M / 2)


def _label(text: str, pose: Pose, colour: Colour) -> Shape:
    return Shape(Kind.TEXT, colour, (0, 0, 0.08), pose, OBSTACLE_HEIGHT_M + 0.05, text=text)
