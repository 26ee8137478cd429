from dataclasses import replace

import pytest

from paddock_core.arena.mission import Outcome
from paddock_sim.task1.score import Performance, Score, score
from paddock_sim.touches import Touch

SYMBOLS = {1: 17, 2: 30}
GOOD = Performance(Outcome.COMPLETE, 30.0, [(2, 30), (1, 17)], {1, 2, 3}, [], 0.0)


def marks(unreadable=(), **changes):
    return score(replace(GOOD, **changes), SYMBOLS, unreadable)


def test_a_good_run_is_clean_and_has_10_points_a_card():
    assert marks() == Score(20, 2, [], [])


@pytest.mark.parametrize(
    ("change", "points", "blemish"),
    [
        ({"reports": [(1, 17)]}, 10, "obstacle 2 was not reported"),
        ({"reports": [(1, 17), (2, 31)]}, 0, "obstacle 2 was reported as 31, not 30"),
        ({"reports": [(1, 17), (2, 31), (2, 30)]}, 20, "obstacle 2 was reported as 31, not 30"),
        (
            {"reports": [(1, 17), (2, 30), (3, 11)]},
            10,
            "obstacle 3 was reported, but there is none",
        ),
        ({"touches": [Touch("obstacle 2")]}, 20, "the car touched obstacle 2 1×"),
        ({"touches": None}, 20, "its contacts are unknown"),
        ({"outcome": Outcome.FAILED}, 20, "it ended as failed"),
    ],
)
def test_each_fault_alone_spoils_the_run_but_does_not_disqualify(change, points, blemish):
    run = marks(**change)
    assert (run.points, run.blemishes, run.disqualifications) == (points, [blemish], [])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"time_s": 360.1}, "it took over 360 s"),
        ({"outcome": Outcome.ESTOP}, "it did not stop by itself"),
        ({"outside_m": 0.07}, "the car started 7.0 cm outside the start zone"),
        ({"photographed": {2}}, "there is no photograph of obstacle 1"),
    ],
)
def test_each_breach_of_the_rules_alone_disqualifies(change, cause):
    run = marks(**change)
    assert (run.disqualifications, len(run.blemishes)) == ([cause], 1)


def test_an_unreadable_card_may_be_missed_but_not_misread():
    assert marks([2], reports=[(1, 17)]) == Score(10, 1, [], [])
    assert marks([2], reports=[(1, 17), (2, 31)]).blemishes != []
