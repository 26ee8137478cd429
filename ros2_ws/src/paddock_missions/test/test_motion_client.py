"""The client alone, with the test playing the controller."""

import pytest

from paddock_core.geometry import Pose
from paddock_core.motion import MotionProgress, MotionResult, MotionStatus, PathFeedback
from paddock_core.path import Arc, DrivePath
from paddock_missions.motion_client import LOST, MotionClient
from paddock_ros.channels import Call
from paddock_ros.component import Component
from paddock_ros.topics import FOLLOW_PATH, MOTION_RESULT

PATH = DrivePath(Pose(), (Arc(2.0),))
ARRIVED, STALLED = MotionResult(MotionStatus.SUCCEEDED), MotionResult(MotionStatus.STALLED)


class Client(Component):
    def __init__(self):
        super().__init__("client", 0.1, ())
        self.ends, self.cancelled = [], []
        self.motion = MotionClient(self, self.ends.append, patience_s=1.0)

    def emit(self, channel, value):
        super().emit(channel, value)
        if channel is FOLLOW_PATH.cancel:
            self.cancelled.append(value.id)

    def on_tick(self):
        self.motion.watch()

    def wait(self, ticks, period_s=0.1):
        for _ in range(ticks):
            self.tick(self.now_s + period_s)

    def report(self, number, remaining_m):
        feedback = PathFeedback(MotionProgress(remaining_m, 0.0))
        self.receive(FOLLOW_PATH.feedback, Call(f"client/{number}", feedback), self.now_s)

    def reply(self, number, result):
        self.receive(FOLLOW_PATH.reply, Call(f"client/{number}", result), self.now_s)


@pytest.fixture
def client():
    client = Client()
    client.motion.drive(PATH)
    return client


def test_a_drive_that_reports_goes_on_and_ends_once(client):
    for _ in range(5):
        client.wait(10)
        client.report(1, 0.5)
    assert (client.motion.ahead.start.x, client.ends) == (1.5, [])
    client.reply(1, ARRIVED)
    client.reply(1, ARRIVED)
    client.wait(30)
    assert (client.motion.driving, client.ends, client.cancelled) == (False, [ARRIVED], [])


def test_a_silent_drive_is_cancelled_and_its_late_reply_ignored(client):
    client.wait(11)
    client.reply(1, ARRIVED)
    assert (client.ends, client.cancelled) == ([LOST], ["client/1"])


def test_a_lost_reply_is_taken_from_the_result_topic(client):
    client.report(1, 1.0)
    client.receive(MOTION_RESULT, STALLED, 0.0)
    client.wait(11)
    assert client.ends == [STALLED]


def test_the_last_drives_result_is_not_taken_for_a_lost_request(client):
    client.reply(1, ARRIVED)
    client.motion.drive(PATH)
    client.receive(MOTION_RESULT, ARRIVED, 0.0)
    client.wait(11)
    assert client.ends == [ARRIVED, LOST]


def test_a_stall_of_the_mission_itself_loses_no_drive(client):
    client.wait(1, period_s=30.0)
    assert (client.motion.driving, client.cancelled) == (True, [])


def test_a_path_whose_replacement_was_lost_is_cancelled_too(client):
    client.motion.drive(PATH)
    for _ in range(11):
        client.report(1, 1.0)
        client.wait(1)
    assert (client.ends, client.cancelled) == ([LOST], ["client/1", "client/2"])


@pytest.mark.parametrize("replied", [True, False])
def test_the_old_paths_success_is_not_that_of_a_replacement_that_was_lost(client, replied):
    client.report(1, 1.0)
    client.motion.drive(PATH)
    client.wait(3)
    client.receive(MOTION_RESULT, ARRIVED, client.now_s)
    if replied:
        client.reply(1, ARRIVED)
    client.wait(8)
    assert client.ends == [LOST]


def test_the_end_of_a_replaced_path_is_not_the_drives(client):
    client.motion.drive(PATH)
    client.reply(1, MotionResult(MotionStatus.CANCELLED))
    client.motion.cancel()
    assert (client.motion.driving, client.ends, client.cancelled) == (True, [], ["client/2"])


def test_an_abandoned_drive_is_cancelled_and_never_heard_of(client):
    client.motion.abandon()
    client.reply(1, STALLED)
    client.wait(30)
    assert (client.ends, client.cancelled) == ([], ["client/1"])
