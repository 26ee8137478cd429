"""Makes a course of a clean line: closes a loop, rounds sparse corners, and thins it."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from paddock_core.geometry import Pose, clamp
from paddock_maps.polyline import Floats, angle_between, points_at, stations_of, steps_of, turns_of

THINNED_M = 0.1
_THINNED_AT_ONCE = 5000  # Douglas-Peucker takes quadratic time on laps that repeat
_MEETS_M, _NEVER_MEETS_M, _SAME_ROAD_M = 6.0, 25.0, 8.0
_SHORTEST_LOOP_M, _HEADING_M, _SAME_WAY_RAD = 30.0, 5.0, math.radians(110)
_EASED_OVER = 15  # times the distance by which a lap misses its start
_MOST_PASSES = 20
_SHARP_RAD, _ROUND_M, _LEAST_ROUND_M = math.radians(30), 4.5, 2.5
# The further apart the points, the less they say of the corner between them.
_CUT_OF_STEP, _MOST_CUT_M = 0.25, (2.0, 5.0)


@dataclass(frozen=True, slots=True)
class Lap:
    points: Floats  # the last is the first
    missed_m: float
    repeated_m: float


def first_lap(points: Floats, scatter_m: float) -> Lap | None:
    """The line up to where it passes its start the same way, if all the rest only repeats that."""
    stations_m, steps = stations_of(points), steps_of(points)
    moves, start = np.diff(points, axis=0), points[0]
    shares = np.clip(
        ((start - points[:-1]) * moves).sum(axis=1) / np.maximum(steps**2, 1e-12), 0, 1
    )
    misses_m = np.hypot(*(points[:-1] + shares[:, None] * moves - start).T)
    passes_m = stations_m[:-1] + shares * steps
    meets_m = np.full(len(steps), _MEETS_M + 2 * scatter_m)
    # The last fix may fall short of the start by one step of the recording.
    meets_m[-1] = max(meets_m[-1], min(1.5 * np.median(steps), _NEVER_MEETS_M))
    far_m = np.maximum(_SHORTEST_LOOP_M, 10 * misses_m)
    near = np.flatnonzero((misses_m <= meets_m) & (passes_m >= far_m))
    closed = len(points) > 3 and math.dist(points[-1], start) < THINNED_M
    visits = np.split(near, np.flatnonzero(np.diff(passes_m[near]) > 3 * _MEETS_M) + 1)
    for visit in visits[:_MOST_PASSES] if len(near) else ():
        at = int(visit[misses_m[visit].argmin()])
        marks_m = np.array([0, _HEADING_M, passes_m[at] - _HEADING_M, passes_m[at]])
        marks = points_at(points, stations_m, marks_m)
        if abs(angle_between(marks[1] - marks[0], marks[3] - marks[2])) > _SAME_WAY_RAD:
            continue
        lap, rest_m = np.vstack([points[: at + 1], marks[3]]), stations_m[-1] - passes_m[at]
        rest = points_at(points, stations_m, np.linspace(passes_m[at], stations_m[-1], 2000))
        road = shapely.LineString(thinned(lap))
        shapely.prepare(road)
        within_m = max(_SAME_ROAD_M + 2 * scatter_m, misses_m[at])
        if shapely.dwithin(road, shapely.points(rest), within_m).all():
            return Lap(_closed(lap, marks[1] - marks[0]), float(misses_m[at]), float(rest_m))
    return Lap(np.vstack([points[:-1], start]), 0.0, 0.0) if closed else None


def _closed(lap: Floats, onward: Floats) -> Floats:
    """A lap that arrives beside its start is eased over to it, since a step aside is a kink."""
    lap = lap[np.r_[True, steps_of(lap) > 1e-6]]
    miss, arrival = lap[0] - lap[-1], lap[-1] - lap[-2]
    miss_m = float(np.hypot(*miss))
    if miss_m < THINNED_M:
        return np.vstack([lap[:-1], lap[0]])
    if min(abs(angle_between(way, miss)) for way in (arrival, onward)) < _SHARP_RAD / 2:
        return np.vstack([lap, lap[0]])
    stations_m = stations_of(lap)
    over_m = min(_EASED_OVER * miss_m, stations_m[-1] / 4)
    marks_m = np.union1d(stations_m, [stations_m[-1] - over_m])
    shares = np.clip((marks_m - stations_m[-1]) / over_m + 1, 0, 1)
    eased = points_at(lap, stations_m, marks_m) + shares[:, None] * miss
    return np.vstack([eased[:-1], lap[0]])


def rounded(points: Floats, loop: bool, gaps: list[int]) -> tuple[Floats, int]:
    """With an arc in each sharp corner between points that lie far apart, and how many those are.

    Such a corner comes from the spacing of the points, and not from the road. A tight curve that
    was recorded closely stays as it is, for the check to judge.
    """
    line = np.vstack([points[-2], points]) if loop else points
    turns, steps = turns_of(line), steps_of(line)
    half_tan = np.tan(np.abs(turns) / 2)
    sharp = np.abs(turns) > _SHARP_RAD
    sharp[[step + loop + end for step in gaps for end in (0, 1)]] = False
    if loop:
        sharp[0], sharp[-1] = sharp[-2], sharp[1]
    # A step with a corner at each end gives half of its length to each.
    room_m = steps * np.where(sharp[:-1] & sharp[1:], 0.49, 0.7)
    parts, done, count = [], int(loop), 0
    for at in (np.flatnonzero(sharp[1:-1]) + 1).tolist():
        cut_m = clamp(_CUT_OF_STEP * steps[at - 1 : at + 1].min(), *_MOST_CUT_M)
        cut_share = 1 / math.cos(turns[at] / 2) - 1
        radius_m = min(_ROUND_M, cut_m / cut_share, room_m[at - 1 : at + 1].min() / half_tan[at])
        if radius_m < _LEAST_ROUND_M:
            continue
        (x, y), (dx, dy) = line[at], line[at] - line[at - 1]
        entry = Pose(x, y, math.atan2(dy, dx)).advance(-radius_m * half_tan[at])
        curvature = math.copysign(1 / radius_m, turns[at])
        along_m = np.linspace(0, abs(turns[at]) * radius_m, math.ceil(abs(turns[at]) / 0.3) + 1)
        parts += [line[done:at], np.array([entry.advance(m, curvature).point for m in along_m])]
        done, count = at + 1, count + 1
    result = np.vstack([*parts, line[done:]])
    if loop:
        result[-1] = result[0]
    return result, count


def thinned(points: Floats) -> Floats:
    """No point of the line is over `THINNED_M` from what is left."""
    parts = [points[:1]]
    for start in range(0, len(points) - 1, _THINNED_AT_ONCE):
        part = shapely.LineString(points[start : start + _THINNED_AT_ONCE + 1])
        parts.append(shapely.get_coordinates(part.simplify(THINNED_M, preserve_topology=False))[1:])
    return np.vstack(parts)
