import math

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from paddock_core.arena.task2 import Measured, is_parked
from paddock_core.geometry import Pose
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.settings.vehicle import Vehicle
from paddock_planning.clearance import is_clear
from paddock_planning.task2.routes import Task2Router
from paddock_planning.task2.tangent_path import Circle, tangent_path

PLACES = st.floats(-2, 2)
POSES = st.builds(Pose, PLACES, PLACES, st.floats(-3, 3))
RADII = st.sampled_from([-0.7, -0.3, 0.3, 0.7])


@settings(max_examples=100)
@given(POSES, RADII, st.floats(0, 3), st.floats(0.01, 2), RADII, st.floats(0, 3))
def test_a_tangent_path_finds_the_turns_that_join_two_poses(
    start, first_m, turn, straight_m, last_m, final
):
    arcs = (
        Arc(turn * abs(first_m), 1 / first_m),
        Arc(straight_m),
        Arc(final * abs(last_m), 1 / last_m),
    )
    driven = DrivePath(start, arcs)
    found = tangent_path(
        start.yaw, [Circle.at(start, first_m), Circle.at(driven.end, last_m)], driven.end.yaw
    )
    miss = DrivePath(start, found).end.relative_to(driven.end)
    assert (*miss.point, miss.yaw) == pytest.approx((0, 0, 0), abs=1e-4)
    assert DrivePath(start, found).length_m == pytest.approx(driven.length_m, abs=1e-4)


def test_there_is_no_tangent_path_between_crossing_circles_or_round_a_loop():
    assert tangent_path(0, [Circle(0, 0.3, 0.3), Circle(0.2, 0, -0.3)], 0) is None
    assert tangent_path(0, [Circle(0, 0.3, 0.3)], -0.1) is None


@settings(max_examples=100)
@given(st.floats(-1, 1), st.floats(-3.5, 3.5), st.floats(-0.5, 1), st.floats(-0.6, 0.6))
def test_a_clear_path_keeps_every_point_of_the_body_off_the_block(length_m, bend, x, y):
    path, vehicle = DrivePath(Pose(), (Arc(length_m, bend),)), Vehicle()

    def gap_m(pose):
        ahead_m, left_m = pose.to_local(x, y)
        return math.hypot(max(ahead_m - 0.18, -0.03 - ahead_m, 0), max(abs(left_m) - 0.1, 0))

    assume(gap_m(path.start) > 0.08)
    least_m = min(gap_m(step.pose) for step in path.waypoints(0.005))
    clear = is_clear(path, [(x, y, x, y)], vehicle, 0.04)
    assert least_m > 0.028 if clear else least_m < 0.04 * math.sqrt(2) + 0.005


@pytest.mark.parametrize(
    ("start", "model"),
    [
        (Pose(-0.3, 0.8, -math.pi / 2), "the full model"),
        (Pose(-0.4, 1.7, math.pi), "the measured obstacles only"),
        (Pose(0.0, 1.32, -math.pi / 2), "nothing: straight at the goal"),
    ],
)
def test_the_way_home_gives_up_the_assumed_walls_before_the_measured_obstacles(start, model):
    seen = Measured(0.0, 1.0, 0.0, 2.1, 0.3, "sweep")
    route, checked = Task2Router(Settings()).home([DrivePath(start)], seen, 1)
    assert checked == model
    assert is_parked(route.end, Vehicle(), 0.05)
