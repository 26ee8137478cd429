import math

import pytest
from floor_rig import LAYOUT, PLACES, A, B, C
from hypothesis import given
from hypothesis import strategies as st

from paddock_core.geometry import Pose
from paddock_core.site.floor import ClaimPhase, FloorDevice
from paddock_floor.fallback import fallback_spots

TARGET, HERE = PLACES[A], (-3, 0)


def peer(x, y, yaw=0.0, resource="", map_name="eg"):
    phase = ClaimPhase.REGISTERED if resource else ClaimPhase.NONE
    return FloorDevice("2", map_name, Pose(x, y, yaw), False, resource, phase)


def bearing_deg(next_target, peers=(), here=HERE, **options):
    x, y = fallback_spots(TARGET, next_target, here, peers, LAYOUT, **options)[0]
    assert math.hypot(x, y) == pytest.approx(1)
    return round(math.degrees(math.atan2(y, x)))


@pytest.mark.parametrize(
    ("next_target", "expected_deg"), [((4, 0), 0), ((0, 4), 90), ((0, -2), -90)]
)
def test_the_metre_points_towards_the_own_next_target(next_target, expected_deg):
    assert bearing_deg(next_target, [peer(0, 0, math.pi, A)]) == expected_deg


def test_with_nowhere_else_it_points_towards_where_the_robot_is():
    assert bearing_deg(PLACES[B], here=(0, -3), drivable=lambda _: False) == -90
    assert bearing_deg(None, here=(0, -3)) == -90


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(
    "hindrance",
    [
        {"peers": [peer(1.05, 0)]},
        {"drivable": lambda spot: spot[0] < 0.7},
        {"peers": [peer(0, 0, math.pi, B)]},
        {"peers": [peer(0, 0, 0.0, A)]},
    ],
    ids=["taken", "not drivable", "the holder's next stop", "the holder's nose"],
)
def test_it_turns_aside_to_the_robot_s_own_side(hindrance, side):
    assert bearing_deg(PLACES[B], here=(-3, side), **hindrance) == side * 60


def test_a_peer_on_another_map_takes_no_spot():
    assert bearing_deg(PLACES[C], [peer(0, 1, map_name="og")]) == 90


_POINTS = st.tuples(st.floats(-3, 3), st.floats(-3, 3))


@given(_POINTS, _POINTS, st.lists(_POINTS, max_size=4))
def test_every_spot_is_a_metre_off_and_all_but_the_last_are_clear(next_target, here, others):
    peers = [peer(*point) for point in others]
    spots = fallback_spots(TARGET, next_target, here, peers, LAYOUT, lambda spot: spot[1] > -0.4)
    assert [math.dist(spot, TARGET) for spot in spots] == pytest.approx([1] * len(spots))
    for spot in spots[:-1]:
        assert spot[1] > -0.4
        assert all(math.dist(spot, point) > 0.699 for point in others)
