import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddock_core.arena.layout import Face
from paddock_core.arena.plan import Leg, View
from paddock_core.geometry import Pose
from paddock_core.path import Arc, DrivePath
from paddock_missions.task1.itinerary import splice


def leg(start, *arcs):
    path = DrivePath(start, arcs)
    return Leg(View(1, Face.N, path.end), path, 1.0, 0.04)


DRIVEN = leg(Pose(), Arc(-0.3, 2.0), Arc(0.2), Arc(0.3, -3.0))
FOLLOWING = leg(DRIVEN.path.end, Arc(0.4, 1.0))


@given(st.floats(0, 0.4), st.floats(0, 0.08))
def test_the_joined_path_starts_at_the_car_and_ends_at_the_next_view(left_m, stale_m):
    car = DRIVEN.path.after(DRIVEN.path.length_m - left_m).start
    path = splice(DRIVEN, left_m + stale_m, car, FOLLOWING).path
    assert path.start.distance_to(car) <= 0.005
    assert path.end.distance_to(FOLLOWING.view.pose) == pytest.approx(0, abs=1e-9)
    assert path.length_m == pytest.approx(left_m + 0.4, abs=0.005)


def test_a_cusp_that_is_still_to_come_is_not_skipped():
    assert splice(DRIVEN, 0.55, DRIVEN.path.after(0.25).start, FOLLOWING) is None


def test_legs_that_do_not_meet_are_not_joined():
    elsewhere = leg(DRIVEN.path.end.advance(0.02), Arc(0.4))
    assert splice(DRIVEN, 0.1, DRIVEN.path.after(0.7).start, elsewhere) is None
