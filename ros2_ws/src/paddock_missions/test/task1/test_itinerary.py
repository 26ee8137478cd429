import pytest

from paddock_core.arena.layout import Arena, Face, Obstacle
from paddock_core.arena.plan import Leg, Plan, View
from paddock_core.geometry import Pose
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_missions.task1.itinerary import Itinerary

ARENA = Arena(tuple(Obstacle(number, 5 * number, 15, Face.S) for number in (1, 2, 3)))


def leg(obstacle, start, *arcs):
    path = DrivePath(start, arcs)
    return Leg(View(obstacle, Face.S, path.end), path, 1.0, 0.05 - 0.01 * obstacle)


FIRST = leg(1, Pose(), Arc(-0.3, 2.0), Arc(0.2), Arc(0.3, -3.0))
SECOND = leg(2, FIRST.path.end, Arc(0.4, 1.0))
THIRD = leg(3, SECOND.path.end, Arc(-0.2))


def adopted(*legs, read=()):
    itinerary = Itinerary(ARENA, Settings().task1)
    for obstacle in read:
        itinerary.confirmed(obstacle)
    itinerary.adopt(Plan(legs))
    return itinerary


def test_the_way_to_a_read_card_is_kept_with_all_its_cusps_and_leads_to_the_next_view():
    (onward,) = adopted(FIRST, SECOND, THIRD, read=(1, 2)).legs
    assert onward.path == DrivePath(Pose(), FIRST.path.arcs + SECOND.path.arcs + THIRD.path.arcs)
    assert (onward.view, onward.time_s) == (THIRD.view, 3.0)
    assert onward.clearance_m == THIRD.clearance_m


def test_a_last_leg_whose_card_has_been_read_is_dropped():
    assert adopted(FIRST, SECOND, THIRD, read=(3,)).legs == [FIRST, SECOND]


@pytest.mark.parametrize("seam", [Pose(0.02), Pose(yaw=0.02)])
def test_legs_that_do_not_meet_are_not_joined(seam):
    itinerary = adopted(FIRST, SECOND, leg(3, SECOND.path.end.compose(seam), Arc(0.4)))
    itinerary.confirmed(2)
    assert (itinerary.legs, itinerary.finished) == ([FIRST], False)


def test_a_plan_whose_cards_have_all_been_read_since_gives_nothing_up():
    itinerary = adopted(FIRST, read=(1,))
    assert (itinerary.legs, itinerary.take_misses(), itinerary.finished) == ([], [], False)
