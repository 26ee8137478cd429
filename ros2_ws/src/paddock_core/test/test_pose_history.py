from dataclasses import astuple

import pytest

from paddock_core.geometry import Pose
from paddock_core.pose_history import PoseHistory
from paddock_core.signals import StampedPose


def history(stamps, speed_mps=0.5, curvature=0.0):
    poses = PoseHistory()
    for stamp_s in stamps:
        poses.add(StampedPose(stamp_s, Pose().advance(speed_mps * stamp_s, curvature)))
    return poses


def test_a_pose_between_samples_is_interpolated():
    poses = history([1.0, 1.1, 1.2])
    assert [poses.at(t).x for t in (1.0, 1.125, 1.2)] == pytest.approx([0.5, 0.5625, 0.6])


@pytest.mark.parametrize("stamp_s", [0.99, 1.3, 1.51], ids=["before", "in a gap", "after"])
def test_a_pose_is_never_guessed(stamp_s):
    assert history([1.0, 1.1, 1.5]).at(stamp_s) is None


def test_an_empty_history_knows_nothing():
    poses = PoseHistory()
    assert poses.latest is poses.at(0) is poses.velocity_at(0) is None


def test_an_earlier_stamp_replaces_what_came_after_it():
    poses = history([1.0, 1.1, 1.2, 1.05])
    assert (poses.latest.stamp_s, poses.at(1.1)) == (1.05, None)


def test_old_samples_are_forgotten():
    poses = history(step / 40 for step in range(401))
    assert (poses.at(1), poses.at(8)) == (None, Pose(4))


def test_velocity_has_its_signs_and_needs_a_tenth_of_a_second():
    poses = history((step / 40 for step in range(41)), speed_mps=-0.3, curvature=2)
    assert astuple(poses.velocity_at(0.91)) == pytest.approx((-0.3, -0.6), abs=1e-3)
    assert poses.velocity_at(0.05) is None
