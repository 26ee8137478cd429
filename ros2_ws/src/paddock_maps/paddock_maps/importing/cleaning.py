"""Takes a receiver's errors out of a line: spikes, jitter at standstill, and noise.

Only the line's shape is used, so a track gives the same course with or without its times.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from paddock_maps.polyline import (
    Floats,
    Indices,
    angle_between,
    points_at,
    stations_of,
    steps_of,
    turns_of,
)

_AROUND = 8  # steps on each side that say what a usual step is
_LEAP_M, _LEAP_STEPS, _LONGEST_SPIKE, _SHORT_SPIKE = 3.0, 2.5, 30, 3
_WILD_STEPS, _ABRUPT_RAD = 20, math.radians(80)
_COLD_START_M, _COLD_START_STEPS, _FAR_M = 50.0, 20, 5000.0
# No vehicle turns this sharply between two fixes that are this close.
_REVERSAL_RAD, _REVERSAL_M = math.radians(110), 15.0
_RESTLESS_REVERSALS, _RESTLESS_WITHIN = 3, 6
_HUDDLE_STEPS, _HUDDLE_M, _CUSP_M = 3.0, (0.25, 12.0), 3.0
_PASSES = 6
_SMOOTHED_STEP_M, _LEAST_NOISE_M, _ZIGZAG_SHARE = 12.0, 0.02, 0.58
_CALM_CURVATURE = 0.02  # what the noise may leave, in 1/m


def without_spikes(points: Floats) -> Indices:
    """The points to keep. A spike leaps away, and comes back to where the line had got to."""
    steps = steps_of(points)
    if len(steps) < _AROUND:
        return np.arange(len(points))
    window = sliding_window_view(np.pad(steps, _AROUND, "reflect"), 2 * _AROUND + 1)
    keep, leaps = np.ones(len(points), bool), np.flatnonzero(steps > _LEAP_M)
    usual = np.zeros(len(steps))
    for part in np.array_split(leaps, len(leaps) // 50_000 + 1):
        usual[part] = np.median(window[part], axis=1)
    leaps = leaps[steps[leaps] > _LEAP_STEPS * usual[leaps]]
    for nth, out in enumerate(leaps.tolist()):
        for back in leaps[nth + 1 : nth + 1 + _SHORT_SPIKE].tolist() if keep[out] else ():
            if _is_spike(points, steps, usual[out], out, back):
                keep[out + 1 : back + 1] = False
                break
    kept = np.flatnonzero(keep)
    first, last = _cold_points(points[kept]), _cold_points(points[kept][::-1])
    return kept[first : len(kept) - last]


def _is_spike(points: Floats, steps: Floats, usual_m: float, out: int, back: int) -> bool:
    count, leap_m = back - out, min(steps[out], steps[back])
    across_m = math.dist(points[out], points[back + 1])
    if count > _LONGEST_SPIKE or across_m > max(2.5 * (count + 1) * usual_m, _LEAP_M):
        return False
    if count == 1 or leap_m > _FAR_M:
        return bool(across_m < leap_m * (1.0 if usual_m < _SMOOTHED_STEP_M else 0.5))
    if out == 0 or back + 2 >= len(points) or across_m > 0.5 * leap_m:
        return False
    if count <= _SHORT_SPIKE and leap_m > _WILD_STEPS * usual_m:
        return True
    # Two straights with a hairpin between them look much the same, but are entered smoothly.
    entry, exit_ = (abs(turns_of(points[at - 1 : at + 2])[1]) for at in (out, back + 1))
    return bool(max(entry, exit_) > _ABRUPT_RAD and usual_m < _SMOOTHED_STEP_M)


def _cold_points(points: Floats) -> int:
    """How many points at the start are far off: a receiver begins where it was switched off."""
    steps = steps_of(points[: _SHORT_SPIKE + 2 * _AROUND])
    if len(steps) < _SHORT_SPIKE + _AROUND:
        return 0
    at = int(steps[:_SHORT_SPIKE].argmax())
    if steps[at] < max(_COLD_START_M, _COLD_START_STEPS * steps[at + 1 :].max()):
        return 0
    leap, onward = np.diff(points[at : at + 3], axis=0)
    # A straight that leads smoothly into the rest was drawn, not leapt.
    return at + 1 if steps[at] > _FAR_M or abs(angle_between(leap, onward)) > 0.5 else 0


def without_jitter(points: Floats) -> tuple[Floats, Indices]:
    """Where the line keeps turning back, each huddle of points becomes its mean.

    The indices say where each of the new points comes from.
    """
    origins = np.arange(len(points))
    for _ in range(_PASSES):
        starts = np.ones(len(points), bool)
        for first, last in _restless(points):
            if standstill := _standstill(points, first, last):
                starts[standstill[0] + 1 : standstill[1] + 1] = False
            else:
                starts[first : last + 1] &= _huddles(points[first : last + 1])
        if starts.all():
            break
        at = np.flatnonzero(starts)
        points = np.add.reduceat(points, at) / np.diff(at, append=len(points))[:, None]
        origins = origins[at]
    kept = _without_cusps(points)
    return points[kept], origins[kept]


def _restless(points: Floats) -> list[tuple[int, int]]:
    steps = steps_of(points)
    short = np.r_[False, np.maximum(steps[:-1], steps[1:]) < _REVERSAL_M, False][: len(points)]
    reversals = np.flatnonzero(short & (np.abs(turns_of(points)) > _REVERSAL_RAD))
    runs = np.split(reversals, np.flatnonzero(np.diff(reversals) > _RESTLESS_WITHIN) + 1)
    return [(run[0] - 1, run[-1] + 1) for run in runs if len(run) >= _RESTLESS_REVERSALS]


def _standstill(points: Floats, first: int, last: int) -> tuple[int, int] | None:
    """If these points all keep to one spot: the first and the last of all that do."""
    inner = points[first + 1 : last]
    spot = inner.mean(axis=0)
    radius_m = np.hypot(*(inner - spot).T).max()
    widest_m = np.clip(_HUDDLE_STEPS * np.median(steps_of(inner)), _CUSP_M, _HUDDLE_M[1])
    if radius_m > widest_m or steps_of(inner).sum() < _AROUND * radius_m:
        return None
    first, last = first + 1, last - 1
    while first > 0 and math.dist(points[first - 1], spot) <= radius_m:
        first -= 1
    while last + 1 < len(points) and math.dist(points[last + 1], spot) <= radius_m:
        last += 1
    return first, last


def _huddles(points: Floats) -> list[bool]:
    """For each point, whether it begins a new huddle."""
    radius_m = float(np.clip(_HUDDLE_STEPS * np.median(steps_of(points)), *_HUDDLE_M))
    starts, count, mean_x, mean_y = [], 0, math.inf, math.inf
    for x, y in points.tolist():
        starts.append(math.hypot(x - mean_x, y - mean_y) > radius_m)
        if starts[-1]:
            count, mean_x, mean_y = 1, x, y
        else:
            count += 1
            mean_x, mean_y = mean_x + (x - mean_x) / count, mean_y + (y - mean_y) / count
    return starts


def _without_cusps(points: Floats) -> list[int]:
    """Leaves out each short step backwards, as of a receiver that drifts while it stands."""
    xs, ys = points.T.tolist()
    kept: list[int] = []
    least_cos = math.cos(_REVERSAL_RAD)
    for at, (x, y) in enumerate(zip(xs, ys, strict=True)):
        while len(kept) > 1:
            a, b = kept[-2:]
            in_x, in_y, out_x, out_y = xs[b] - xs[a], ys[b] - ys[a], x - xs[b], y - ys[b]
            in_m, out_m = math.hypot(in_x, in_y), math.hypot(out_x, out_y)
            if in_x * out_x + in_y * out_y > least_cos * in_m * out_m or min(in_m, out_m) > _CUSP_M:
                kept.append(at)
                break
            if out_m <= _CUSP_M:
                break
            kept.pop()
        else:
            kept.append(at)
    return kept


def noise_m(points: Floats) -> float:
    """The receiver's scatter, from how the line zigzags. A bend keeps to one side."""
    steps, turns = steps_of(points), turns_of(points)[1:-1]
    if len(steps) < 2 * _AROUND or np.median(steps) > _SMOOTHED_STEP_M:
        return 0.0
    if np.mean(turns[:-1] * turns[1:] < 0) < _ZIGZAG_SHARE:
        return 0.0
    beside_m = np.sin(turns) * steps[:-1] * steps[1:] / (steps[:-1] + steps[1:])
    # For white noise, the median change of that offset is 0.6745·√5 deviations.
    scatter_m = float(np.median(np.abs(np.diff(beside_m)))) / (0.6745 * math.sqrt(5))
    return scatter_m if scatter_m > _LEAST_NOISE_M else 0.0


def smoothed(points: Floats, scatter_m: float) -> Floats:
    """Blurred just enough that the noise no longer steers, and then again so that bends stay."""
    if len(points) < _AROUND:
        return points
    stations_m = stations_of(points)
    step_m = float(np.median(steps_of(points)))
    width_m = (scatter_m * math.sqrt(step_m / 3.5) / _CALM_CURVATURE) ** 0.4
    count = math.ceil(stations_m[-1] / max(width_m / 3, 0.25))
    even = points_at(points, stations_m, np.linspace(0, stations_m[-1], count + 1))
    width = width_m * count / stations_m[-1]
    once = _blurred(even, width)
    return once + _blurred(even - once, width)


def _blurred(points: Floats, width: float) -> Floats:
    reach = math.ceil(3 * width)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    padded = np.pad(points, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    return np.column_stack(
        [np.convolve(axis, weights / weights.sum(), "valid") for axis in padded.T]
    )
