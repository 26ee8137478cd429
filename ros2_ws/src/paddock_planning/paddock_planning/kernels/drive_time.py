"""The time that the tracker takes to drive a path."""

import math
from typing import NamedTuple

from paddock_planning.kernels.arcs import advance
from paddock_planning.kernels.compiling import Floats, Place, inner, kernel
from paddock_planning.kernels.sweep import Field

MAX_STRETCHES = 512
_SLICE_M = 0.04


class Timing(NamedTuple):
    """The time model's coefficients, and rows to work in.

    A row of `stretches` is a length, a curvature, a speed limit and the speed at its end.
    """

    top_mps: float
    slowing_m: float
    lateral_mps2: float
    turn_share: float
    ramp_mps2: float
    brake_mps2: float
    swing_s_m: float
    servo_lag_s: float
    swing_error_m: float
    start_s: float
    cusp_s: float
    cusp_swing_s: float
    creep_mps: float
    guard_gap_m: float
    guard_delay_s: float
    half_cone_rad: float
    stretches: Floats


@inner
def speed_limit(timing: Timing, curvature: float) -> float:
    if not curvature:
        return timing.top_mps
    bend = abs(curvature)
    return timing.turn_share * min(
        timing.top_mps / (1 + timing.slowing_m * bend), math.sqrt(timing.lateral_mps2 / bend)
    )


@inner
def cusp_time(timing: Timing, change: float) -> float:
    """How long the car stands at a cusp where its curvature changes by `change`."""
    return timing.cusp_s + max(abs(change) * timing.swing_s_m - timing.cusp_swing_s, 0.0)


@inner
def junction_speed(timing: Timing, change: float) -> float:
    if not change:
        return timing.top_mps
    swing_s = abs(change) * timing.swing_s_m + timing.servo_lag_s
    return math.sqrt(24 * timing.swing_error_m / abs(change)) / swing_s


@inner
def _profile_time(timing: Timing, count: int) -> float:
    """The time over the first `count` stretches, as fast as speeding up and braking allow."""
    rows, ramp = timing.stretches, timing.ramp_mps2
    for row in range(count - 1, -1, -1):
        rows[row, 3] = 0.0
        if row + 1 < count and rows[row, 0] * rows[row + 1, 0] > 0:
            stoppable = math.sqrt(rows[row + 1, 3] ** 2 + 2 * ramp * abs(rows[row + 1, 0]))
            swing = junction_speed(timing, rows[row + 1, 1] - rows[row, 1])
            rows[row, 3] = min(min(stoppable, swing), min(rows[row, 2], rows[row + 1, 2]))
    time_s = speed = 0.0
    for row in range(count):
        length_m = abs(rows[row, 0])
        if not speed:
            time_s += cusp_time(timing, rows[row, 1] - rows[row - 1, 1]) if row else timing.start_s
        end = min(rows[row, 3], math.sqrt(speed**2 + 2 * ramp * length_m))
        peak = min(rows[row, 2], math.sqrt(ramp * length_m + (speed**2 + end**2) / 2))
        lost_m = ((peak - speed) ** 2 + (peak - end) ** 2) / (2 * ramp)
        time_s += (length_m + lost_m) / peak
        speed = end
    return time_s


@inner
def open_time(timing: Timing, path: Floats) -> float:
    """The time in an empty arena, from rest to rest. The way back takes just as long."""
    rows = timing.stretches
    for arc in range(len(path)):
        rows[arc, 0], rows[arc, 1] = path[arc, 0], path[arc, 1]
        rows[arc, 2] = speed_limit(timing, path[arc, 1])
    return _profile_time(timing, len(path))


@inner
def _guarded_speed(timing: Timing, field: Field, place: Place) -> float:
    """The speed that the obstacle stop allows, from the cone's axis and its two edges."""
    x, y, yaw = advance(place, field.nose_m, 0.0)
    range_m = math.inf
    for ray in range(-1, 2):
        bearing = yaw + ray * timing.half_cone_rad
        per_x, per_y = 1 / math.cos(bearing), 1 / (math.sin(bearing) + 1e-12)
        for block in range(len(field.blocks)):
            half = field.blocks[block, 2]
            to_x = (field.blocks[block, 0] - x) * per_x
            to_y = (field.blocks[block, 1] - y) * per_y
            enters = max(to_x - half * abs(per_x), to_y - half * abs(per_y))
            if 0 <= enters <= min(to_x + half * abs(per_x), to_y + half * abs(per_y)):
                range_m = min(range_m, enters)
    lag = timing.brake_mps2 * timing.guard_delay_s
    room_m = max(range_m - timing.guard_gap_m, 0.0)
    return max(math.sqrt(lag**2 + 2 * timing.brake_mps2 * room_m) - lag, timing.creep_mps)


@kernel
def drive_time(timing: Timing, field: Field, start: Place, path: Floats) -> float:
    """The time among the blocks, where the obstacle stop slows the car. Never below `open_time`."""
    rows, count, whole_m = timing.stretches, 0, 0.0
    for arc in range(len(path)):
        whole_m += abs(path[arc, 0])
    slice_m = max(_SLICE_M, whole_m / (MAX_STRETCHES - len(path)))
    for arc in range(len(path)):
        length_m, curvature = path[arc, 0], path[arc, 1]
        slices = math.ceil(length_m / slice_m) if length_m > 0 else 1
        for index in range(slices):
            limit = speed_limit(timing, curvature)
            if length_m > 0:
                middle = advance(start, length_m * (index + 0.5) / slices, curvature)
                limit = min(limit, _guarded_speed(timing, field, middle))
            rows[count, 0], rows[count, 1], rows[count, 2] = length_m / slices, curvature, limit
            count += 1
        start = advance(start, length_m, curvature)
    return _profile_time(timing, count)
