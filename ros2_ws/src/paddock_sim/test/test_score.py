from dataclasses import replace

import pytest

from paddock_core.mission import Outcome
from paddock_sim.score import Performance, blemishes

SYMBOLS = {1: 17, 2: 30}
GOOD = Performance(Outcome.COMPLETE, 30.0, [(2, 30), (1, 17)], 0)


def test_a_good_run_is_clean():
    assert blemishes(GOOD, SYMBOLS, ()) == []


@pytest.mark.parametrize(
    ("change", "blemish"),
    [
        ({"reports": [(1, 17)]}, "obstacle 2 was not reported"),
        ({"reports": [(1, 17), (2, 31)]}, "obstacle 2 was reported as 31, not 30"),
        ({"reports": [(1, 17), (2, 31), (2, 30)]}, "obstacle 2 was reported as 31, not 30"),
        ({"reports": [(1, 17), (2, 30), (3, 11)]}, "obstacle 3 was reported, but there is none"),
        ({"contacts": 1}, "the car touched an obstacle 1×"),
        ({"contacts": None}, "its contacts are unknown"),
        ({"time_s": 360.1}, "it took over 360 s"),
        ({"outcome": Outcome.ESTOP}, "it ended as estop"),
    ],
)
def test_each_fault_alone_fails_the_run(change, blemish):
    assert blemishes(replace(GOOD, **change), SYMBOLS, ()) == [blemish]


def test_an_unreachable_obstacle_may_be_missed_but_not_misread():
    assert blemishes(replace(GOOD, reports=[(1, 17)]), SYMBOLS, [2]) == []
    assert blemishes(replace(GOOD, reports=[(1, 17), (2, 31)]), SYMBOLS, [2]) != []
