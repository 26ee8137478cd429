from dataclasses import replace

import pytest

from paddock_core.arena.layout_file import Layout, parse_arena
from paddock_core.geometry import Pose
from paddock_core.mission import Outcome
from paddock_core.settings import Settings
from paddock_missions.score import Evidence, Touch
from paddock_sim.judging import verdict_on
from paddock_sim.task1.stage import Task1Stage

OPEN, FACING_THE_EDGE = "ALG|1,55,125,S|2,155,155,W", "ALG|1,55,125,S|2,195,105,E"
GOOD = Evidence(
    outcome=Outcome.COMPLETE, time_s=30.0, reports=[(2, 30), (1, 17)], photographed={1, 2, 3}
)


def marks(line=OPEN, **changes):
    layout = Layout(parse_arena(line, Settings().vehicle).arena, {1: 17, 2: 30})
    return verdict_on(Task1Stage(Settings(), layout), replace(GOOD, **changes))


def totals(run):
    return run.details["points"], run.cards_read, run.disqualifications, run.blemishes


def test_a_good_run_is_clean_and_has_10_points_a_card():
    assert totals(marks()) == (20, 2, [], [])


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
    assert (run.details["points"], run.blemishes, run.disqualifications) == (points, [blemish], [])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"time_s": 360.1}, "it took over 360 s"),
        ({"outcome": Outcome.ESTOP}, "it did not stop by itself"),
        (
            {"track": [Pose(Settings().vehicle.tail_m - 0.07, 0.2)]},
            "the car started 7.0 cm outside the start zone",
        ),
        ({"photographed": {2}}, "there is no photograph of obstacle 1"),
    ],
)
def test_each_breach_of_the_rules_alone_disqualifies(change, cause):
    run = marks(**change)
    assert (run.disqualifications, len(run.blemishes)) == ([cause], 1)


def test_an_unreadable_card_may_be_missed_but_not_misread():
    assert totals(marks(FACING_THE_EDGE, reports=[(1, 17)])) == (10, 1, [], [])
    assert marks(FACING_THE_EDGE, reports=[(1, 17), (2, 31)]).blemishes != []
