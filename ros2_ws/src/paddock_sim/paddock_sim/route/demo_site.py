"""The map on which the demonstration's carts drive."""

import math

from paddock_core.geometry import Point
from paddock_core.site.geodesy import LocalFrame
from paddock_core.site.site_map_file import parse_site_map
from paddock_sim.geojson import collection, drawn

COURSES = ("east", "west")
"""The loops of `demo_map`. Each is `LAP_M` long."""
_STRAIGHT_M, _RADIUS_M, _BEND_POINTS = 120.0, 30.0, 24
LAP_M = 2 * _STRAIGHT_M + 4 * _BEND_POINTS * _RADIUS_M * math.sin(math.pi / 2 / _BEND_POINTS)


def demo_map(name: str, lat: float, lon: float) -> bytes:
    """A map with the two loops of `COURSES`, which share a straight.

    Each has three holes with gaps between them, and a speed zone. There is no waiting zone,
    because a v1 cart cannot be told to proceed.
    """
    frame = LocalFrame(lat, lon)
    features: list[object] = []
    for course, side in zip(COURSES, (1, -1), strict=True):
        points = [(side * x, y) for x, y in _oval()]
        features.append(drawn(frame, points, kind="course", name=course, loop=True))
        line = parse_site_map(collection(name, frame, features)).courses[course].line
        stretches: list[tuple[str, float, float, dict[str, float]]] = [
            ("hole", 10, 130, {"number": 1}),
            ("hole", 150, 270, {"number": 2}),
            ("hole", 290, 410, {"number": 3}),
            ("speed_zone", 220, 260, {"limit_kmh": 10}),
        ]
        for kind, from_m, to_m, more in stretches:
            along = [line.pose_at(from_m + (to_m - from_m) * i / 30).point for i in range(31)]
            where = {"course": course, "from_m": from_m, "to_m": to_m}
            features.append(drawn(frame, along, kind=kind, **where, **more))
    return collection(name, frame, features)


def _oval() -> list[Point]:
    """Clockwise from the origin, north along x = 0."""
    angles = [math.pi * i / _BEND_POINTS for i in range(_BEND_POINTS + 1)]
    top = [(_RADIUS_M * (1 - math.cos(a)), _STRAIGHT_M + _RADIUS_M * math.sin(a)) for a in angles]
    bottom = [(_RADIUS_M * (1 + math.cos(a)), -_RADIUS_M * math.sin(a)) for a in angles]
    return [(0.0, 0.0), *top, *bottom]
