import pytest

from paddock_bags.explain.legs import Renewals
from paddock_core.arena.layout import Face
from paddock_core.arena.observation import Target
from paddock_core.arena.plan import Leg, View
from paddock_core.arena.task1 import Task1State
from paddock_core.geometry import Pose
from paddock_core.mission import Phase
from paddock_core.path import Arc, DrivePath
from paddock_ros import topics


def leg(obstacle, start_m, *arcs):
    path = DrivePath(Pose(start_m), arcs)
    return Leg(View(obstacle, Face.W, path.end), path, 2.0, 0.04)


def tell(renewals, topic, value):
    for handler in renewals.handlers:
        if handler[0] is topic:
            handler[1](0.0, value)


def test_a_leg_that_is_planned_again_on_the_move_is_still_one_leg():
    renewals, again = Renewals(), leg(2, 0.3, Arc(0.4, 2.0))
    assert renewals.renewed(leg(1, 0.0, Arc(1.0))) is None
    whole = renewals.renewed(again)
    assert (whole.view, whole.path.start) == (again.view, Pose())
    assert whole.path.end.distance_to(again.path.end) < 1e-6
    assert (whole.path.length_m, whole.time_s) == pytest.approx((0.7, 2.6))


@pytest.mark.parametrize(
    ("topic", "value"),
    [
        (topics.TARGET, Target(1, 1, 20, 0.9, Face.W, "")),
        (topics.TASK1_STATE, Task1State(Phase.PLANNING)),
    ],
)
def test_a_leg_after_a_card_or_a_stop_is_a_new_one(topic, value):
    renewals = Renewals()
    renewals.renewed(leg(1, 0.0, Arc(1.0)))
    tell(renewals, topic, value)
    assert renewals.renewed(leg(2, 0.3, Arc(0.4))) is None
