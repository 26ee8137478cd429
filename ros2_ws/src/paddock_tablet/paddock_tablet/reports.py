"""Writes the lines that go to the tablet."""

import base64
import math
import re
import zlib
from collections.abc import Sequence

from paddock_core.arena.cards import NAMES
from paddock_core.arena.layout import CELL_M, CELLS, Face
from paddock_core.arena.observation import Target
from paddock_core.arena.task1 import Task1State
from paddock_core.arena.task2 import ARROW_SYMBOLS, Arrow, Bounds, Measured, Task2State
from paddock_core.geometry import Point, Pose, clamp
from paddock_core.lines import printable
from paddock_core.mission import MissionState, RunResult
from paddock_core.path import DrivePath
from paddock_core.settings.vehicle import Vehicle
from paddock_core.signals import Range, Stops
from paddock_core.site.route import RouteState

State = Task1State | Task2State | MissionState

DONE = "DONE"
ALIVE = "ALIVE"
CLEAR = "CLEAR"
PAST = "PAST"
_POINTS_A_LINE = 200
_PLAN_STEP_M, _MAX_PLAN_POINTS = 0.05, 300
_PAIR = re.compile(r"\((-?[\d.]+), (-?[\d.]+)\)")
_MAX_TEXT = 1000
"""At four bytes a character, this still fits in a line."""
_SEPARATORS = str.maketrans(",|", ";/")
_ANTICLOCKWISE = (Face.E, Face.N, Face.W, Face.S)


def encode(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def status(text: str) -> str:
    return f"STATUS,{_field(text)}"


def _field(text: str) -> str:
    cut = text if len(text) <= _MAX_TEXT else text[: _MAX_TEXT - 1] + "…"
    plain = _PAIR.sub(r"x \1 y \2", printable(cut)).replace(", which ", " which ")
    return plain.translate(_SEPARATORS)


def pose(at: Pose) -> list[str]:
    if not all(map(math.isfinite, (at.x, at.y, at.yaw))):
        return []
    x, y = (int(clamp(round(metres / CELL_M, 6), 0, CELLS - 1)) for metres in at.point)
    heading_deg = round(math.degrees(at.yaw % math.tau)) % 360
    facing = _ANTICLOCKWISE[(heading_deg + 45) // 90 % 4]
    return [f"POSE,{_cm(at.x)},{_cm(at.y)},{heading_deg}", f"ROBOT,{x},{y},{facing.value}"]


def sensors(ranges: list[Range | None]) -> str:
    """As on the UART, 0 is no echo. A sensor that is silent has an empty field."""
    return "SENSORS," + ",".join("" if r is None else _cm(r.distance_m or 0.0) for r in ranges)


def state(now: State) -> str:
    if isinstance(now, MissionState):
        return f"MISSION_STATE,{now.phase.value},{_field(now.mission)},{_field(now.detail)}"
    if isinstance(now, Task2State):
        seconds = "" if now.time_s is None else f"{now.time_s:.1f}"
        return f"T2_STATE,{now.phase.value},{now.step.value},{_field(now.detail)},{seconds}"
    view = "," if now.view is None else f"{now.view.obstacle},{now.view.face.value}"
    return f"T1_STATE,{now.phase.value},{now.leg},{now.legs},{view},{_cm(now.remaining_m)}"


def route(now: RouteState) -> str:
    return f"ROUTE_STATE,{now.phase.value},{_field(now.detail)}"


def target(found: Target) -> list[str]:
    result = f"{found.obstacle},{found.symbol}"
    name = NAMES.get(found.symbol, "")
    return [
        f"TARGET,{result}",
        f"T1_TARGET,{result},{name},{found.confidence:.2f},{found.face.value}",
    ]


def miss(obstacle: int, reason: str) -> str:
    return f"MISS,{obstacle},{_field(reason)}"


def forget(obstacle: int) -> str:
    return f"FORGET,{obstacle}"


def past(age_s: float, line: str) -> str:
    return f"{PAST},{age_s:.1f},{line}"


def trail(points: list[Point]) -> list[str]:
    pairs = [f"{_cm(x)},{_cm(y)}" for x, y in points]
    starts = range(0, len(pairs), _POINTS_A_LINE)
    return [f"TRAIL,{','.join(pairs[start : start + _POINTS_A_LINE])}" for start in starts]


def plan(paths: Sequence[DrivePath]) -> str:
    """One line, so a long plan is drawn more coarsely."""
    length_m = sum(path.length_m for path in paths)
    if not 0 < length_m < math.inf:
        return "PLAN"
    step_m = max(_PLAN_STEP_M, length_m / _MAX_PLAN_POINTS)
    points = [point.pose for path in paths for point in path.waypoints(step_m)]
    kept = [*points[: -1 : math.ceil(len(points) / _MAX_PLAN_POINTS)], points[-1]]
    return ",".join(["PLAN", *(f"{_cm(at.x)},{_cm(at.y)}" for at in kept)])


def zone(bounds: Bounds) -> str:
    return f"ZONE,{','.join(map(_cm, bounds))}"


def announcement(found: Target, jpeg: bytes, chunks: int) -> str:
    result = f"{found.run},{found.obstacle},{found.symbol}"
    return f"T1_RESULT,{result},{len(jpeg)},{chunks},{zlib.crc32(jpeg):08x}"


def chunk(found: Target, index: int, data: bytes) -> str:
    return f"T1_PHOTO,{found.run},{found.obstacle},{index},{base64.b64encode(data).decode()}"


def car(vehicle: Vehicle) -> str:
    sizes_m = vehicle.length_m, vehicle.width_m, vehicle.tail_m, vehicle.min_radius_m
    return f"CAR,{','.join(map(_cm, sizes_m))},{vehicle.top_speed_mps:g}"


def task2_course(measured: Measured) -> str:
    sizes_m = measured.x1, measured.near1_m, measured.x2, measured.near2_m, measured.length_m
    return "T2_COURSE," + ",".join("" if size_m is None else _cm(size_m) for size_m in sizes_m)


def latch(now: Stops) -> str:
    return f"STOPS,{_field(now.describe()) if now.latched else ''}"


def arrow(read: Arrow) -> str:
    symbol = ARROW_SYMBOLS[read.side]
    return f"T2_ARROW,{read.obstacle},{read.side.name},{symbol},{read.confidence:.2f}"


def ending(result: RunResult) -> list[str]:
    reason = f": {result.reason}" if result.reason else ""
    text = f"run {result.run} ended ({result.outcome.value}) after {result.time_s:.1f} s{reason}"
    return [status(text), DONE]


def stops(now: Stops) -> str:
    if not now.latched:
        return status("no stop is latched")
    remedies = {
        f"{'RESET' if stop.local else 'resume'} clears {stop.source}" for stop in now.latched
    }
    return status(f"stopped by {now.describe()} ({'; '.join(sorted(remedies))})")


def _cm(metres: float) -> str:
    return f"{metres * 100:z.0f}"
