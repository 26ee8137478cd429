import math

import pytest

from paddock_core.arena.layout import START, Face
from paddock_core.arena.task1 import Sighting
from paddock_core.geometry import Pose
from paddock_core.signals import Odometry, Velocity
from paddock_missions.drift import DriftFilter

CAMERA_M = 0.18
CARD = Pose(0.3, 1.5, -math.pi / 2)


def drive(true_start, card_seen_at=CARD, speed_mps=0.3, certain_at=None):
    """Drive straight ahead for 3 s, and return the filter and the true pose."""
    drift = DriftFilter(CAMERA_M, START)
    for step in range(121):
        stamp_s, odometry = step / 40, Pose(speed_mps * step / 40)
        drift.move(Odometry(stamp_s, odometry, Velocity(speed_mps)))
        truth = true_start.compose(odometry)
        ahead_m, left_m = truth.advance(CAMERA_M).to_local(*card_seen_at.point)
        sighting = Sighting(stamp_s, 1, Face.S, math.atan2(left_m, ahead_m), ahead_m)
        drift.correct(sighting, CARD, certain=step == certain_at)
    return drift, truth


def test_sightings_take_out_most_of_an_error_in_the_start_pose():
    true_start = START.compose(Pose(0.0, 0.01, math.radians(1)))
    drift, truth = drive(true_start)
    assert START.advance(0.9).distance_to(truth) > 0.025
    assert drift.pose.distance_to(truth) < 0.005


def test_a_card_far_from_its_place_is_refused():
    drift, truth = drive(START, card_seen_at=Pose(0.5, 1.5))
    assert drift.pose.distance_to(truth) == pytest.approx(0, abs=1e-9)
    assert drift.rejected > 10


@pytest.mark.parametrize("error", [Pose(0.0, 0.1), Pose(0.0, -0.03, math.radians(-6))])
def test_one_certain_card_undoes_a_push_or_a_turned_start(error):
    refused, truth = drive(START.compose(error))
    assert refused.pose.distance_to(truth) > 0.09
    assert drive(START.compose(error), certain_at=60)[0].pose.distance_to(truth) < 0.02


def test_frames_from_one_spot_count_once():
    drift, _ = drive(START.compose(Pose(0.0, 0.02)), speed_mps=0.0)
    assert 0 < drift.pose.distance_to(START) < 0.005
