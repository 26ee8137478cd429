"""A mission as another package writes it, with the test playing the rest of the car."""

import pytest
from mission_rig import MissionRig

from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.mission import Outcome, Phase
from paddock_core.motion import MotionStatus
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import Health, SerialLink, Stop, Stops
from paddock_missions.simple import SimpleMission
from paddock_ros import topics
from paddock_ros.topics import FOLLOW_PATH

START = Pose(1.0, 2.0, 0.0)


class Dash(SimpleMission):
    def __init__(self, settings):
        super().__init__("dash", settings, limit_s=1.0, start=START)

    def begin(self):
        self.motion.drive(DrivePath(self.pose, (Arc(1.0),)))

    def on_drive_end(self, result):
        self.finish(Outcome.COMPLETE, "there")


@pytest.fixture
def rig():
    return started(Dash(Settings()))


def started(mission):
    beats = {topics.SERIAL_LINK: SerialLink(True, "", 0, 0, 0), topics.MOTION_HEALTH: Health(True)}
    rig = MissionRig(mission, beats)
    rig.odometry = Pose(5.0, 5.0, 0.0)
    rig.press_start()
    rig.wait(0.5)
    return rig


def test_it_needs_no_camera_drives_from_its_start_and_reports_each_phase(rig):
    assert rig.goal.value.path.start == START
    rig.end_drive(MotionStatus.SUCCEEDED)
    phases = [state.phase for state in rig.said[topics.MISSION_STATE]]
    assert phases == [Phase.IDLE, Phase.DRIVING, Phase.DONE]
    assert [result.reason for result in rig.said[topics.RESULT]] == ["there"]


def test_it_repeats_its_speed_limit_so_that_its_death_halts_the_car(rig):
    before = len(rig.said[topics.SPEED_LIMIT])
    rig.wait(0.2)
    assert len(rig.said[topics.SPEED_LIMIT]) == before + 4


@pytest.mark.parametrize(
    ("upset", "outcome"),
    [
        (lambda rig: rig.bus.publish(topics.STOPS, Stops((Stop("tablet", ""),))), Outcome.ESTOP),
        (lambda rig: rig.bus.publish(topics.RESET, None), Outcome.FAILED),
        (lambda rig: rig.wait(0.6), Outcome.TIMEOUT),
    ],
)
def test_whatever_ends_the_run_cancels_the_drive(rig, upset, outcome):
    upset(rig)
    rig.end_drive(MotionStatus.CANCELLED)
    assert [result.outcome for result in rig.said[topics.RESULT]] == [outcome]
    assert [call.id for call in rig.said[FOLLOW_PATH.cancel]] == [rig.goal.id]


def test_its_own_listeners_leave_it_its_pose_and_its_emergency_stop():
    mission, heard = Dash(Settings()), []
    mission.listen(topics.ODOM, heard.append)
    mission.listen(topics.STOPS, heard.append)
    rig = started(mission)
    rig.odometry = Pose(5.5, 5.0, 0.0)
    rig.wait(0.1)
    rig.bus.publish(topics.STOPS, stops := Stops((Stop("tablet", ""),)))
    assert (mission.pose.x, heard[-2].pose.x, heard[-1]) == (1.5, 5.5, stops)
    assert [result.outcome for result in rig.said[topics.RESULT]] == [Outcome.ESTOP]


@pytest.mark.parametrize("where", ["step", "listener"])
def test_an_exception_fails_the_run_cancels_the_drive_and_logs_its_place(where):
    def divide(*_):
        return mission.motion.driving and 1 / 0

    mission = Dash(Settings())
    mission.listen(topics.ODOM, divide) if where == "listener" else setattr(mission, "step", divide)
    rig = started(mission)
    rig.wait(0.1)
    [result] = rig.said[topics.RESULT]
    assert (result.outcome, "ZeroDivisionError" in result.reason) == (Outcome.FAILED, True)
    assert [call.id for call in rig.said[FOLLOW_PATH.cancel]] == [rig.goal.id]
    assert any("in divide" in line.text for line in rig.said[topics.ROSOUT])


def test_it_ends_once_and_cannot_drive_after_that():
    class Restless(Dash):
        def on_drive_end(self, result):
            self.finish(Outcome.COMPLETE, "there")
            self.finish(Outcome.FAILED, "again")
            self.begin()

    rig = started(Restless(Settings()))
    rig.end_drive(MotionStatus.SUCCEEDED)
    assert [result.reason for result in rig.said[topics.RESULT]] == ["there"]
    assert len(rig.said[FOLLOW_PATH.request]) == 1
    assert "only between START and its finish" in rig.said[topics.ROSOUT][-1].text


def test_it_refuses_a_map_that_another_node_places():
    with pytest.raises(InputError, match=r"dash places the car itself.*route\.map_from_tf"):
        Dash(changed(Settings(), {"route.map_from_tf": True, "route.map_pose": True}))
