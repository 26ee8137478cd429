"""Measures of a line that is an array of points in metres, one row each."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

_JUMP_M, _JUMP_STEPS, _SIDE = 50.0, 15, 4
_STRAIGHT_RAD, _KINK_RAD = 0.004, 0.35


def steps_of(points: Floats) -> Floats:
    lengths: Floats = np.hypot(*np.diff(points, axis=0).T)
    return lengths


def stations_of(points: Floats) -> Floats:
    return np.concatenate([[0.0], np.cumsum(steps_of(points))])


def angle_between(a: Floats, b: Floats) -> Floats:
    """From one direction to another, left positive."""
    cross = a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
    angles: Floats = np.arctan2(cross, (a * b).sum(axis=-1))
    return angles


def turns_of(points: Floats) -> Floats:
    """At each point; 0 at the two ends."""
    moves, turns = np.diff(points, axis=0), np.zeros(len(points))
    turns[1:-1] = angle_between(moves[:-1], moves[1:])
    return turns


def points_at(points: Floats, stations_m: Floats, wanted_m: Floats) -> Floats:
    return np.column_stack([np.interp(wanted_m, stations_m, axis) for axis in points.T])


def jumps_in(points: Floats) -> list[int]:
    """The steps at which a closely sampled line breaks off, and goes on far away.

    A long step alone is no jump: it is how a thinned line says "straight". Such a straight runs
    smoothly into the bends at its ends, and has no needless points beside it.
    """
    steps, turns, jumps = steps_of(points), np.abs(turns_of(points)), []
    for at in np.flatnonzero(steps > _JUMP_M).tolist():
        if not _SIDE <= at < len(steps) - _SIDE:
            continue
        beside = np.r_[at - _SIDE : at, at + 1 : at + 1 + _SIDE]
        if steps[at] < _JUMP_STEPS * steps[beside].max():
            continue
        bends = turns[np.r_[at - _SIDE + 1 : at, at + 2 : at + 1 + _SIDE]].max()
        kink = turns[at : at + 2].max()
        if bends < _STRAIGHT_RAD or kink > max(_KINK_RAD, 4 * bends):
            jumps.append(at)
    return jumps
