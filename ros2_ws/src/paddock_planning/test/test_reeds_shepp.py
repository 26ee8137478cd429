import math
from itertools import product

import numpy as np
import pytest
from benchmarks.reeds_shepp_lengths import shortest_lengths
from ompl.base import ReedsSheppStateSpace

from paddock_core.geometry import Pose, wrap_angle
from paddock_core.path import Arc, DrivePath
from paddock_planning.kernels.reeds_shepp import MAX_WORDS, WORD_ARCS, solve

RADIUS_M = 0.28


def random_pairs(count, side_m):
    low, high = (0, 0, -math.pi), (side_m, side_m, math.pi)
    return np.random.default_rng(0).uniform(low, high, (2, count, 3))


def our_lengths(starts, goals):
    lengths_m = np.empty(len(starts))
    shortest_lengths(starts, goals, RADIUS_M, np.empty((MAX_WORDS, WORD_ARCS, 2)), lengths_m)
    return lengths_m


def ompl_lengths(starts, goals):
    space = ReedsSheppStateSpace(RADIUS_M)
    states, lengths_m = (space.allocState(), space.allocState()), []
    for pair in zip(starts.tolist(), goals.tolist(), strict=True):
        for state, (x, y, yaw) in zip(states, pair, strict=True):
            state.setXY(x, y)
            state.setYaw(yaw)
        lengths_m.append(space.distance(*states))
    return lengths_m


@pytest.mark.parametrize("side_m", [2.0, 0.4])
def test_lengths_match_ompl_on_random_pairs(side_m):
    pairs = random_pairs(10_000, side_m)
    np.testing.assert_allclose(our_lengths(*pairs), ompl_lengths(*pairs), rtol=0, atol=1e-9)


def test_lengths_match_ompl_where_circles_touch_or_coincide():
    steps_m = np.arange(-4, 5) * RADIUS_M
    goals = np.array(list(product(steps_m, steps_m, np.arange(-1, 3) * math.pi / 2)))
    pairs = np.zeros_like(goals), goals
    np.testing.assert_allclose(our_lengths(*pairs), ompl_lengths(*pairs), rtol=0, atol=1e-6)


def test_every_word_ends_at_the_goal():
    words = np.empty((MAX_WORDS, WORD_ARCS, 2))
    for start, goal in zip(*random_pairs(200, 1.5).tolist(), strict=True):
        count = solve(start, goal, RADIUS_M, words)
        assert count >= 4
        for word in words[:count].tolist():
            end = DrivePath(Pose(*start), tuple(Arc(*arc) for arc in word)).end
            assert (end.x, end.y) == pytest.approx(goal[:2], abs=1e-9)
            assert wrap_angle(end.yaw - goal[2]) == pytest.approx(0, abs=1e-9)
