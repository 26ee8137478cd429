"""A golf club of 27 holes. `sim/sites/golf.geojson` is this map as a file."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from paddock_core.geometry import Point, Pose, wrap_angle
from paddock_core.site.centreline import Centreline
from paddock_core.site.geodesy import LocalFrame
from paddock_sim.geojson import collection, drawn

# Each nine leaves the clubhouse northwards, and comes back along the same road from the south.
_NINES = {
    "A": "0,0 0,90 -120,200 -420,260 -700,120 -520,-20 -760,-200 -520,-420 -260,-260 -90,-330 0,-180 0,0",  # noqa: E501
    "B": "0,0 0,130 140,330 480,380 800,200 760,-150 500,-430 120,-400 0,-260 0,0",
    "C": "0,0 0,70 120,170 420,240 640,110 400,40 620,-110 440,-290 300,-80 140,-250 0,-120 0,0",
}
# Each begins where another ends, since a v1 cart changes course, and halts, only at an end.
_ROADS = {
    "roundabout": "0,0 0,66 30,66 30,-112 0,-112 0,-90",
    "barn": "0,-90 0,-60 -25,-40 -450,-40 -450,-20 -230,-20 -230,0 -450,0 -450,20 -235,20",
    "barn exit": "-235,20 -25,20 0,42 0,58",
    # To the chargers, past the carts that wait.
    "barn bypass": "-180,-40 -200,-40 -218,-22 -218,20 -203,20",
}
_HOME = (-235.0, 20.0)
# On the way out, or a cart that has charged would queue again, behind those that have come home.
_CHARGER_LANES_Y = (30.0, 40.0, 50.0, 60.0)
_HOLE_SHARES = (1.0, 1.3, 0.6, 1.1, 1.0, 0.6, 1.4, 1.0, 1.1)
_FIRST_TEE_M, _WAY_BACK_M, _TO_NEXT_TEE_M = 160.0, 300.0, 15.0
_BEND_M, _BEND_STEP_RAD, _STRAIGHT_STEP_M = 9.0, 0.15, 20.0


def golf_map(name: str = "golf", lat: float = 37.1, lon: float = 127.1) -> bytes:
    """Three nines, a barn whose lane holds 200 carts, and four chargers in lanes beside its exit.

    Only C has waiting zones, since a v1 cart cannot be told to proceed.
    """
    frame, features = LocalFrame(lat, lon), list[object]()

    def course(name: str, corners: str) -> Centreline:
        line = rounded([(float(x), float(y)) for x, y in (c.split(",") for c in corners.split())])
        features.append(drawn(frame, line.points, kind="course", name=name, loop=False))
        return line

    def stretch(kind: str, of: str, line: Centreline, ends: Sequence[float], **more: int) -> None:
        from_m, to_m = map(math.floor, ends)
        between = (
            p for p, m in zip(line.points, line.stations_m, strict=True) if from_m < m < to_m
        )
        points = [line.pose_at(from_m).point, *between, line.pose_at(to_m).point]
        features.append(
            drawn(frame, points, kind=kind, course=of, from_m=from_m, to_m=to_m, **more)
        )

    for nine, corners in _NINES.items():
        line = course(nine, corners)
        for number, (tee_m, green_m) in enumerate(_holes(line.length_m), 1):
            stretch("hole", nine, line, (tee_m, green_m), number=number)
            if nine == "C" and number in (1, 5):
                stretch("waiting_zone", nine, line, (tee_m + 5, tee_m + 20))
        stretch("speed_zone", nine, line, (0, 70), limit_kmh=12)
        stretch("speed_zone", nine, line, (1000, 1060), limit_kmh=8)
        stretch("speed_zone", nine, line, (line.length_m - 140, line.length_m), limit_kmh=12)
    for road, corners in _ROADS.items():
        line = course(road, corners)
        stretch("speed_zone", road, line, (0, line.length_m), limit_kmh=12)
    features.append(drawn(frame, [_HOME], kind="stop", name="barn", home=True))
    for number, y in enumerate(_CHARGER_LANES_Y, 1):
        west, east, lane = -125 - 16 * number, -120 + 16 * number, f"charger {number}"
        slant = y - 20
        corners = f"{west - 14},20 {west},20 {west + slant},{y} {east - slant},{y} {east},20"
        line = course(lane, f"{corners} {east + 14},20")
        stretch("speed_zone", lane, line, (0, line.length_m), limit_kmh=8)
        features.append(drawn(frame, [(-122.0, y)], kind="charger", name=str(number)))
    return collection(name, frame, features)


def _holes(length_m: float) -> Iterator[tuple[float, float]]:
    tee_m = _FIRST_TEE_M
    for share in _HOLE_SHARES:
        next_m = tee_m + (length_m - _FIRST_TEE_M - _WAY_BACK_M) * share / sum(_HOLE_SHARES)
        yield tee_m, next_m - _TO_NEXT_TEE_M
        tee_m = next_m


def rounded(corners: Sequence[Point]) -> Centreline:
    yaws = [math.atan2(to_y - y, to_x - x) for (x, y), (to_x, to_y) in pairwise(corners)]
    ends = [corners[0]]
    for corner, (yaw, next_yaw) in zip(corners[1:], pairwise(yaws), strict=False):
        turn = wrap_angle(next_yaw - yaw)
        start = Pose(*corner, yaw).advance(-_BEND_M * math.tan(abs(turn) / 2))
        steps, curvature = math.ceil(abs(turn) / _BEND_STEP_RAD), math.copysign(1 / _BEND_M, turn)
        ends += [
            start.advance(_BEND_M * abs(turn) * step / steps, curvature).point
            for step in range(steps + 1)
        ]
    points = [corners[0]]
    for (x, y), (to_x, to_y) in pairwise([*ends, corners[-1]]):
        steps = math.ceil(math.hypot(to_x - x, to_y - y) / _STRAIGHT_STEP_M)
        points += [
            (x + (to_x - x) * n / steps, y + (to_y - y) * n / steps) for n in range(1, steps + 1)
        ]
    return Centreline(points, loop=False)
