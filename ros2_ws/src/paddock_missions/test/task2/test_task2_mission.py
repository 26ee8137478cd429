"""The mission alone, with the test playing controller and sensors."""

from mission_rig import CAR_BEATS, MissionRig

from paddock_core.arena.task2 import Step
from paddock_core.mission import Phase
from paddock_core.motion import MotionStatus
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import Stop, Stops
from paddock_missions.task2.mission import Task2
from paddock_ros import topics
from paddock_ros.topics import FOLLOW_PATH


def started(**changes):
    settings = changed(Settings(), {f"task2.{key}": value for key, value in changes.items()})
    rig = MissionRig(Task2(settings), CAR_BEATS)
    rig.press_start()
    return rig


def test_after_a_failed_drive_it_stands_a_moment_in_the_same_step_and_drives_again():
    rig = started()
    rig.end_drive(MotionStatus.OFF_PATH)
    rig.wait(0.3)
    state = rig.said[topics.TASK2_STATE][-1]
    assert (state.phase, state.step, rig.goal.id) == (Phase.LOOKING, Step.ARROW_1, "task2/1")
    rig.wait(0.3)
    assert rig.said[topics.TABLET_STATUS] == ["planning again after: OFF_PATH (as staged)"]
    assert rig.goal.id == "task2/2"


def test_failed_drives_are_counted_for_each_run_and_end_it():
    rig = started(replans=1)
    for _ in range(2):
        for _ in range(2):
            rig.end_drive(MotionStatus.STALLED)
            rig.wait(0.6)
        rig.bus.publish(topics.RESET, None)
        rig.press_start()
    reasons = [result.reason for result in rig.said[topics.RESULT]]
    assert reasons == 2 * ["2 drives failed, the last with STALLED (as staged)"]


def test_a_stop_during_a_recovery_ends_the_run_and_nothing_is_planned_again():
    rig = started()
    rig.end_drive(MotionStatus.ESTOP)
    rig.bus.publish(topics.STOPS, Stops((Stop("tablet", "the stop button"),)))
    rig.wait(1.0)
    assert [result.outcome.value for result in rig.said[topics.RESULT]] == ["estop"]
    assert (len(rig.said[FOLLOW_PATH.request]), rig.said[topics.TABLET_STATUS]) == (1, [])
