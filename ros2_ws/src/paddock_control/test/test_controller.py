"""Who may drive, and what the controller refuses, for a car that stays where it is."""

import math
from collections import defaultdict

import pytest

from paddock_control.controller import REPLACED, Controller
from paddock_core.geometry import Pose
from paddock_core.motion import MotionStatus, MoveCommand, Moves, PathGoal
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.settings.control import ObstacleStopSettings
from paddock_core.signals import Health, Range, StampedPose, Stop, Stops, Velocity
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_ros.channels import Call
from paddock_ros.topics import EXECUTE_MOVES, FOLLOW_PATH

AHEAD = DrivePath(Pose(), (Arc(1.0),))
STOPPED = Stops((Stop("tablet", "ESTOP"),))


class Stand:
    def __init__(self, **rules):
        controller = Controller(Settings(obstacle_stop=ObstacleStopSettings(**rules)))
        self.bus, self.heard = Bus([controller]), defaultdict(list)
        for channel in controller.outputs:
            self.bus.subscribe(channel, self.heard[channel].append)
        self.publish, self.commands = self.bus.publish, self.heard[topics.CMD_VEL]
        self.range_m, self._steps = None, 0
        self.run(0.1)

    def run(self, time_s, poses=True, ranges=True):
        for _ in range(round(time_s / 0.05)):
            now_s = self._steps * 0.05
            self._steps += 1
            self.bus.now_s = now_s
            if poses:
                self.publish(topics.ROBOT_POSE, StampedPose(now_s, Pose()))
            if ranges:
                self.publish(topics.RANGE_FRONT, Range(now_s, self.range_m))
            self.bus.advance(now_s)

    def follow(self, path=AHEAD, call="first"):
        self.publish(FOLLOW_PATH.request, Call(call, PathGoal(path)))

    def move(self, command="FC", value=50):
        self.publish(EXECUTE_MOVES.request, Call("move", Moves((MoveCommand(command, value),))))

    @property
    def statuses(self):
        return [result.status for result in self.heard[topics.MOTION_RESULT]]


def test_an_idle_controller_reports_its_health_at_10_hz_and_sends_no_command():
    stand = Stand()
    stand.run(0.9)
    assert (stand.heard[topics.MOTION_HEALTH], stand.commands) == ([Health(True)] * 10, [])


def test_teleop_is_held_to_the_limits_and_expires():
    stand = Stand()
    stand.publish(topics.TELEOP, Velocity(5.0, 100.0))
    stand.run(0.4)
    assert (stand.commands[-1].speed_mps, stand.commands[-1].yaw_rate_rps) == pytest.approx(
        (0.35, 1.25)
    )
    stand.run(0.2)
    assert stand.commands[-1] == Velocity()


@pytest.mark.parametrize("wish", [Velocity(math.nan), Velocity(0.2, math.inf), Velocity(0, 1)])
def test_teleop_that_cannot_be_driven_is_zero(wish):
    stand = Stand()
    stand.publish(topics.TELEOP, wish)
    stand.run(0.2)
    assert set(stand.commands) == {Velocity()}


def test_live_teleop_refuses_motions_until_it_expires():
    stand = Stand()
    stand.publish(topics.TELEOP, Velocity(0.1))
    stand.follow()
    stand.move()
    stand.run(0.6)
    stand.follow()
    assert stand.statuses == [MotionStatus.BUSY_LOCAL] * 2
    assert stand.heard[EXECUTE_MOVES.reply][0].value.status.startswith("BUSY_LOCAL")
    assert stand.commands[-1].speed_mps > 0


def test_teleop_is_ignored_while_a_motion_runs():
    stand = Stand()
    stand.follow()
    stand.publish(topics.TELEOP, Velocity(-0.3))
    stand.run(0.3)
    assert all(command.speed_mps > 0 for command in stand.commands)


@pytest.mark.parametrize(
    ("first", "second"),
    [(Stand.follow, Stand.move), (Stand.move, Stand.follow), (Stand.move, Stand.move)],
)
def test_moves_neither_replace_nor_are_replaced(first, second):
    stand = Stand()
    first(stand)
    second(stand)
    assert stand.statuses == [MotionStatus.BUSY]


def test_a_late_cancel_of_a_replaced_path_leaves_the_new_one_running():
    stand = Stand()
    stand.follow()
    stand.follow(call="second")
    stand.publish(FOLLOW_PATH.cancel, Call("first", None))
    stand.run(0.5)
    assert stand.heard[FOLLOW_PATH.reply] == [Call("first", REPLACED)]
    assert stand.heard[FOLLOW_PATH.feedback][-1].id == "second"


def test_reset_cancels_a_motion():
    stand = Stand()
    stand.move()
    stand.publish(topics.RESET, None)
    stand.run(0.3)
    assert (stand.statuses, stand.commands[-1]) == ([MotionStatus.CANCELLED], Velocity())


def test_an_emergency_stop_ends_a_motion_and_refuses_the_next():
    stand = Stand()
    stand.follow()
    stand.publish(topics.STOPS, STOPPED)
    stand.move()
    stand.run(0.1)
    assert (stand.statuses, stand.commands[-1]) == ([MotionStatus.ESTOP] * 2, Velocity())
    assert stand.heard[topics.MOTION_HEALTH][-1] == Health(False, "stopped by tablet: ESTOP")


def test_teleop_from_before_or_during_a_stop_does_not_outlive_it():
    stand = Stand()
    stand.publish(topics.TELEOP, Velocity(0.3))
    stand.run(0.05)
    stand.publish(topics.STOPS, STOPPED)
    stand.publish(topics.TELEOP, Velocity(0.3))
    stand.publish(topics.STOPS, Stops())
    stand.run(0.2)
    assert stand.commands == [Velocity(0.3), Velocity()]


@pytest.mark.parametrize(
    ("silent", "status"),
    [("poses", MotionStatus.STALE_POSE), ("ranges", MotionStatus.STALE_SENSORS)],
)
def test_a_stale_input_ends_the_motion_and_allows_no_other(silent, status):
    stand = Stand()
    stand.follow()
    stand.run(1.0, **{silent: False})
    stand.commands.clear()
    stand.move("BC")
    stand.publish(topics.TELEOP, Velocity(-0.2))
    stand.run(0.2, **{silent: False})
    assert (stand.statuses, set(stand.commands)) == ([status] * 2, {Velocity()})
    assert not stand.heard[topics.MOTION_HEALTH][-1].ok


def test_the_need_for_sensors_can_be_switched_off():
    stand = Stand(need_sensors=False)
    stand.run(1.0, ranges=False)
    stand.follow()
    assert stand.commands[-1].speed_mps > 0


def test_something_that_passes_by_only_holds_the_car():
    stand = Stand()
    stand.follow()
    stand.range_m = 0.08
    stand.run(0.3)
    assert stand.commands[-1] == Velocity()
    stand.range_m = None
    stand.run(0.2)
    assert (stand.statuses, stand.commands[-1].speed_mps > 0) == ([], True)


def test_an_empty_path_succeeds_at_once():
    stand = Stand()
    stand.follow(DrivePath(Pose()))
    assert stand.statuses == [MotionStatus.SUCCEEDED]


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        (DrivePath(Pose(0.1), (Arc(1),)), "OFF_PATH", "0.100 m away"),
        (DrivePath(Pose(math.nan), (Arc(1),)), "INVALID", "start pose"),
        (DrivePath(Pose(), (Arc(1), Arc(math.inf))), "INVALID", "arc 2"),
        (DrivePath(Pose(), (Arc(1, 5),)), "INVALID", "radius of 0.200 m"),
        (DrivePath(Pose(), (Arc(1e6),)), "INVALID", "the most is 57.2 m"),
        (DrivePath(Pose(), (Arc(0.01),) * 501), "INVALID", "501 arcs"),
    ],
)
def test_a_path_that_cannot_be_driven_is_refused_with_its_cause(path, status, cause):
    stand = Stand()
    stand.follow(path)
    (reply,) = stand.heard[FOLLOW_PATH.reply]
    assert (reply.value.status.value, stand.commands) == (status, [])
    assert cause in reply.value.detail


@pytest.mark.parametrize("move", [("FX", 10), ("", 10), ("FC", -1), ("FL", math.nan), ("BR", 1e9)])
def test_a_bad_move_is_refused(move):
    stand = Stand()
    stand.move(*move)
    (reply,) = stand.heard[EXECUTE_MOVES.reply]
    assert (reply.value.success, reply.value.status[:8], stand.commands) == (False, "INVALID:", [])


@pytest.mark.parametrize(
    ("move", "gear", "side"), [("FL", 1, 1), ("FR", 1, -1), ("BL", -1, 1), ("BR", -1, -1)]
)
def test_a_turn_names_its_gear_and_the_side_of_the_wheels(move, gear, side):
    stand = Stand()
    stand.move(move, 90)
    command = stand.commands[-1]
    assert command.speed_mps * gear > 0
    assert command.yaw_rate_rps / command.speed_mps * side > 0
