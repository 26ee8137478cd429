"""Places, steering and speed along one piece of a path."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddock_control.segment import Segment
from paddock_core.geometry import Pose, wrap_angle
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings

SETTINGS = Settings()
SHARES = st.floats(0, 1)


@st.composite
def courses(draw):
    gear = draw(st.sampled_from([1, -1]))
    arc = st.builds(Arc, st.floats(0.001, 2).map(lambda m: gear * m), st.floats(-3.5, 3.5))
    arcs = tuple(draw(st.lists(arc, min_size=1, max_size=5)))
    return Segment(DrivePath(Pose(1.0, 2.0, 3.0), arcs), SETTINGS)


@given(courses(), SHARES, st.floats(-0.04, 0.04), st.floats(-0.01, 0.01))
def test_a_pose_is_located_near_the_last_place_even_on_a_loop(segment, share, moved_m, aside_m):
    place_m = share * segment.length_m
    pose = segment.pose_at(place_m).compose(Pose(0.0, aside_m))
    assert segment.locate(pose, place_m - moved_m) == pytest.approx(place_m, abs=0.001)


@given(courses(), SHARES, SHARES)
def test_a_stretch_leads_from_one_place_to_the_other_either_way(segment, one, other):
    from_m, to_m = (share * (segment.length_m + 0.2) - 0.1 for share in (one, other))
    end = DrivePath(segment.pose_at(from_m), segment.stretch(from_m, to_m)).end
    assert end.distance_to(segment.pose_at(to_m)) < 1e-6


@given(courses())
def test_the_steering_ramps_keep_the_whole_turn(segment):
    places_m = np.linspace(0, segment.length_m, 2000)
    turn_rad = segment.gear * np.trapezoid([segment.curvature_at(m) for m in places_m], places_m)
    assert abs(wrap_angle(3.0 + turn_rad - segment.pose_at(segment.length_m).yaw)) < 0.02


@given(courses(), SHARES)
def test_the_speed_suits_the_bend_and_can_be_braked_to_a_creep(segment, share):
    vehicle, place_m = SETTINGS.vehicle, share * segment.length_m
    speed_mps, left_m = segment.speed_at(place_m), segment.length_m - place_m
    assert 0 < speed_mps <= vehicle.speed_limit_mps(segment.curvature_at(place_m)) * 1.03
    assert speed_mps**2 <= SETTINGS.tracker.creep_mps**2 + 2 * vehicle.brake_mps2 * left_m + 1e-9
