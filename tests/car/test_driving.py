"""The controller, the serial bridge and the firmware together, in the simulated car."""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np
import pytest

from paddock_control.controller import REPLACED, Controller
from paddock_core.blocks import Block
from paddock_core.geometry import Pose, wrap_angle
from paddock_core.motion import MotionStatus, MoveCommand, Moves, MovesResult, PathGoal
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.settings.control import ObstacleStopSettings
from paddock_core.settings.simulation import WorldSettings
from paddock_core.signals import Stop, Velocity
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_ros.channels import Call
from paddock_ros.topics import EXECUTE_MOVES, FOLLOW_PATH
from paddock_serial.bridge import UART, SerialBridge
from paddock_sim.vehicle import uart
from paddock_sim.vehicle.world import World

BEND = 1 / 0.308
NOSE_M = Settings().vehicle.nose_m
# Without drift the true pose can be held to the path. Every other flaw stays.
NO_DRIFT = Settings(
    world=WorldSettings(
        wheel_size_error=0.0, gyro_drift_deg_s=0.0, start_error_m=0.0, start_error_deg=0.0
    )
)


def path(*arcs, start=None):
    return DrivePath(start or Pose(), tuple(Arc(*arc) for arc in arcs))


def wall(x_m):
    return Block((x_m, -0.05, x_m + 0.1, 0.05), 0.15)


class Car:
    """Stands at the origin with its link up."""

    def __init__(self, settings=NO_DRIFT, blocks=(), seed=0, delays_s=None):
        self.world = World(changed(settings, {"sim.seed": seed}), blocks, Pose())
        self.bridge, self.controller = SerialBridge(settings), Controller(settings)
        self.bus, self.heard = Bus([self.bridge, self.controller], delays_s), defaultdict(list)
        for channel in self.bridge.outputs | self.controller.outputs:
            self.bus.subscribe(channel, self.heard[channel].append)
        self.publish, self.poses, self.speeds = self.bus.publish, [], []
        uart.wire_uart(self.bus, UART, self.world)
        self.publish(topics.MAP_TO_ODOM, Pose())
        self.run(0.5)

    def step(self):
        uart.step(self.bus, UART, self.world)
        self.poses.append(self.world.pose)
        self.speeds.append(self.world.speed_mps)

    def run(self, time_s):
        for _ in range(round(time_s / World.STEP_S)):
            self.step()

    def until(self, condition):
        while not condition():
            assert self.world.time_s < 60
            self.step()

    def begin(self, way, call="first"):
        self.publish(FOLLOW_PATH.request, Call(call, PathGoal(way)))

    def result(self, call="first"):
        replies = self.heard[FOLLOW_PATH.reply]
        self.until(lambda: any(reply.id == call for reply in replies))
        (result,) = (reply.value for reply in replies if reply.id == call)
        return result

    def follow(self, way, call="first"):
        self.begin(way, call)
        return self.result(call).status

    def reach(self, x_m):
        self.until(lambda: self.world.pose.x >= x_m)

    @property
    def gears(self):
        return [gear for gear, _ in groupby(np.sign(speed) for speed in self.speeds if speed)]

    def stray_m(self, *ways):
        planned = np.array([complex(*at.pose.point) for way in ways for at in way.waypoints(0.002)])
        driven = np.array([complex(*pose.point) for pose in self.poses[::3]])
        return np.abs(driven[:, None] - planned).min(axis=1).max()


WAYS = {
    "straight": path((1.5,)),
    "reverse": path((-0.4,), (-0.4, BEND)),
    "slalom": path((0.4, BEND), (0.5, -BEND), (0.3,), (0.3, BEND)),
    "three-point turn": path((0.32, BEND), (-0.32, -BEND), (0.32, BEND)),
    "short piece between cusps": path((0.4,), (-0.03, BEND), (0.4, -BEND)),
    "there and back": path((0.5,), (-0.5,)),
    "crossing itself": path((0.6,), (1.5 * math.pi / BEND, BEND), (0.6,)),
    "whole circle": path((math.tau / BEND, -BEND)),
    "slivers": path((0.001, BEND), (0.0,), (0.4,), (0.002, -BEND)),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_a_path_is_driven_whole_with_every_cusp_and_no_shortcut(way, seed):
    car = Car(seed=seed)
    assert car.follow(way) is MotionStatus.SUCCEEDED
    assert car.world.speed_mps == 0
    assert car.gears == [piece.arcs[0].gear for piece in way.pieces()]
    assert sum(map(abs, car.speeds)) * World.STEP_S == pytest.approx(way.length_m, abs=0.03)
    assert car.stray_m(way) < 0.015
    assert car.world.pose.distance_to(way.end) < 0.012
    assert abs(wrap_angle(car.world.pose.yaw - way.end.yaw)) < math.radians(4)


def test_commands_keep_to_the_vehicles_limits():
    car, vehicle = Car(), NO_DRIFT.vehicle
    car.follow(path((1.2,), (0.8, BEND), (0.8,)))
    moving = [command for command in car.heard[topics.CMD_VEL] if command.speed_mps]
    assert max(command.speed_mps for command in moving) == pytest.approx(vehicle.top_speed_mps)
    assert max(abs(c.yaw_rate_rps / c.speed_mps) for c in moving) <= vehicle.max_curvature + 1e-9
    turns = [wrap_angle(b.yaw - a.yaw) / World.STEP_S for a, b in pairwise(car.poses)]
    assert max(np.abs(np.multiply(turns, car.speeds[1:]))) < vehicle.lateral_mps2
    changes_mps2 = np.subtract(car.speeds[20:], car.speeds[:-20]) / 0.2
    assert -1.1 * vehicle.brake_mps2 < min(changes_mps2) < 0 < max(changes_mps2)
    assert max(changes_mps2) < 1.1 * vehicle.accel_mps2


@pytest.mark.parametrize("length_m", [0.03, 0.1, -0.1, 0.6])
def test_a_goal_a_centimetre_to_the_side_causes_no_swing_to_lock(length_m):
    car = Car()
    assert car.follow(path((length_m,), start=Pose(0.0, 0.01))) is MotionStatus.SUCCEEDED
    bends = [abs(c.yaw_rate_rps / c.speed_mps) for c in car.heard[topics.CMD_VEL] if c.speed_mps]
    assert max(bends) < 0.5 * NO_DRIFT.vehicle.max_curvature
    assert abs(car.world.pose.yaw) < math.radians(2)


def test_a_slow_graph_still_arrives():
    car = Car(delays_s={topics.ROBOT_POSE: 0.03, topics.CMD_VEL: 0.02})
    assert car.follow(WAYS["slalom"]) is MotionStatus.SUCCEEDED
    assert car.stray_m(WAYS["slalom"]) < 0.03


def test_progress_falls_to_the_goal():
    car = Car()
    car.follow(WAYS["there and back"])
    left_m = [call.value.progress.remaining_m for call in car.heard[FOLLOW_PATH.feedback]]
    # The next piece is taken up while the car still rolls the last millimetres to the cusp.
    assert all(
        later <= earlier + NO_DRIFT.tracker.goal_tolerance_m for earlier, later in pairwise(left_m)
    )
    assert (left_m[0], left_m[-1]) == pytest.approx((1.0, 0.0), abs=0.015)


@pytest.mark.parametrize("after_s", [0.0, 0.3, 1.0, 1.5, 2.2])
def test_cancel_brakes_along_the_path_and_answers_at_a_standstill(after_s):
    car, way = Car(), path((0.7,), (1.0, BEND))
    car.begin(way)
    car.run(after_s)
    car.publish(FOLLOW_PATH.cancel, Call("first", None))
    assert car.result().status is MotionStatus.CANCELLED
    assert car.world.time_s < 0.5 + after_s + 0.8
    answered_at = car.world.pose
    car.run(0.5)
    assert car.world.pose == answered_at
    assert car.stray_m(way) < 0.012


def replace_at_speed(x_m, next_way):
    car = Car()
    car.begin(WAYS["straight"])
    car.reach(x_m)
    replaced_at = len(car.speeds)
    car.begin(next_way, "second")
    assert car.heard[FOLLOW_PATH.reply] == [Call("first", REPLACED)]
    assert car.result("second").status is MotionStatus.SUCCEEDED
    assert car.world.pose.distance_to(next_way.end) < 0.012
    assert car.stray_m(WAYS["straight"], next_way) < 0.02
    return car, car.speeds[replaced_at:]


@pytest.mark.parametrize("start_m", [0.48, 0.6, 0.8])
def test_a_new_path_replaces_the_running_one_without_a_stop(start_m):
    _, speeds = replace_at_speed(0.6, path((0.5,), (0.8, BEND), start=Pose(start_m, 0.005)))
    assert min(speeds[:200]) > 0.3


@pytest.mark.parametrize("x_m", [0.05, 0.6, 1.45])
@pytest.mark.parametrize(
    "arcs",
    [[(-0.4, BEND)], [(0.5, BEND)], [(0.03,), (-0.3, -BEND)], []],
    ids=["reverse", "full lock", "early cusp", "empty"],
)
def test_a_new_path_that_cannot_be_rolled_onto_is_reached_along_the_old_one(x_m, arcs):
    replace_at_speed(x_m, path(*arcs, start=Pose(x_m)))


def test_a_new_path_from_elsewhere_is_refused_and_the_old_one_goes_on():
    car = Car()
    car.begin(WAYS["straight"])
    car.reach(0.5)
    assert car.follow(path((0.5,), start=Pose(0.5, 0.2)), "second") is MotionStatus.OFF_PATH
    assert car.result().status is MotionStatus.SUCCEEDED


@pytest.mark.parametrize("step", [Pose(0.02), Pose(-0.02), Pose(0, 0.02), Pose(0, -0.01, -0.02)])
def test_a_corrected_pose_is_followed_without_braking(step):
    car = Car()
    car.begin(WAYS["straight"])
    car.reach(0.5)
    commands = car.heard[topics.CMD_VEL]
    commands.clear()
    car.publish(topics.MAP_TO_ODOM, step)
    car.reach(1.1)
    assert min(command.speed_mps for command in commands) == pytest.approx(0.75)
    assert max(abs(command.speed_mps * command.yaw_rate_rps) for command in commands) < 1.001
    assert car.result().status is MotionStatus.SUCCEEDED
    assert step.compose(car.world.pose).distance_to(Pose(1.5)) < 0.01


def test_far_from_the_path_the_car_stops_and_says_off_path():
    car = Car()
    car.begin(WAYS["straight"])
    car.reach(0.5)
    car.publish(topics.MAP_TO_ODOM, Pose(0.0, 0.12))
    assert car.result().status is MotionStatus.OFF_PATH
    assert (car.world.speed_mps, car.world.pose.x < 0.85) == (0, True)


def test_moves_of_one_gear_are_driven_with_no_stop_between_them():
    car = Car()
    moves = MoveCommand("FC", 40), MoveCommand("FL", 90), MoveCommand("BC", 20)
    car.publish(EXECUTE_MOVES.request, Call("moves", Moves(moves)))
    car.until(lambda: car.heard[EXECUTE_MOVES.reply])
    assert car.heard[EXECUTE_MOVES.reply] == [Call("moves", MovesResult(True, "SUCCEEDED"))]
    assert car.world.pose.point == pytest.approx((0.708, 0.108), abs=0.01)
    assert min(v for v, at in zip(car.speeds, car.poses, strict=True) if 0.2 < at.x < 0.6) > 0.3


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("wall_m", [0.4, 1.5])
def test_the_car_stops_10_cm_short_of_a_block_and_may_back_away(wall_m, seed):
    car = Car(blocks=[wall(wall_m)], seed=seed)
    assert car.follow(path((2.0,))) is MotionStatus.OBSTACLE
    assert 0.095 <= wall_m - NOSE_M - car.world.pose.x < 0.13
    assert car.follow(path((-0.2,), start=car.world.pose), "back") is MotionStatus.SUCCEEDED


@pytest.mark.parametrize("left_m", [-0.06, 0.03, 0.05])
def test_a_block_that_leaves_the_cone_on_the_way_in_still_stops_the_car(left_m):
    block = Block((1.0, min(left_m, 3 * left_m), 1.1, max(left_m, 3 * left_m)), 0.15)
    car = Car(blocks=[block])
    assert car.follow(path((2.0,))) is MotionStatus.OBSTACLE
    assert 0.095 <= 1.0 - NOSE_M - car.world.pose.x < 0.13


def test_teleop_cannot_drive_into_a_block():
    car = Car(blocks=[wall(1.2)])
    for _ in range(40):
        car.publish(topics.TELEOP, Velocity(0.75))
        car.run(0.1)
    assert 0.095 <= 1.2 - NOSE_M - car.world.pose.x < 0.13
    assert car.heard[topics.TABLET_STATUS] == ["cannot drive: something is in the way"]


@pytest.mark.parametrize("pause_s", [0.2, 1])
def test_by_hand_the_wheels_steer_before_the_car_rolls(pause_s):
    car = Car()

    def hold(turn, time_s):
        before = car.world.pose.yaw
        for _ in range(round(time_s / 0.1)):
            car.publish(topics.TELEOP, Velocity(0.2, 0.7 * turn))
            car.run(0.1)
        car.publish(topics.TELEOP, Velocity())
        car.run(pause_s)
        return math.degrees(car.world.pose.yaw - before)

    assert hold(1, 2) > 40
    assert hold(-1, 0.4) < 0.5
    assert hold(-1, 1) < -10


def test_a_path_that_turns_away_from_a_block_is_not_held():
    car = Car(blocks=[wall(1.1)])
    assert car.follow(path((0.55,), (0.48, BEND), (0.3,))) is MotionStatus.SUCCEEDED
    assert car.world.contacts == 0


def test_ultrasonic_spikes_do_not_slow_the_car():
    car = Car()
    assert car.follow(path((30.0,))) is MotionStatus.SUCCEEDED
    assert sum(echo.distance_m is not None for echo in car.heard[topics.RANGE_FRONT]) >= 3
    assert min(car.speeds[200:-100]) > 0.7


def test_with_the_obstacle_stop_off_a_blocked_car_gives_up_as_stalled():
    car = Car(replace(NO_DRIFT, obstacle_stop=ObstacleStopSettings(enabled=False)), [wall(0.6)])
    assert car.follow(WAYS["straight"]) is MotionStatus.STALLED
    assert car.world.contacts == 1


def test_an_emergency_stop_brakes_at_once_and_holds_through_a_reboot_until_reset():
    car = Car()
    car.begin(WAYS["straight"])
    car.reach(0.5)
    car.publish(topics.ESTOP, Stop("tablet", "ESTOP"))
    car.step()
    assert car.world.braking
    assert car.result().status is MotionStatus.ESTOP
    car.run(0.5)
    car.world.reboot()
    car.run(1.0)
    way = path((0.3,), start=car.world.pose)
    assert car.follow(way, "latched") is MotionStatus.ESTOP
    car.publish(topics.RESET, None)
    assert car.follow(way, "released") is MotionStatus.SUCCEEDED
    assert car.world.pose.distance_to(way.end) < 0.01


@pytest.mark.parametrize("after_s", [0.2, 0.7, 1.2, 1.9, 2.6])
def test_a_reboot_on_the_move_does_not_lose_the_car(after_s):
    car, way = Car(), path((1.0,), (0.6, BEND))
    car.begin(way)
    car.run(after_s)
    car.world.reboot()
    assert car.result().status is MotionStatus.SUCCEEDED
    assert car.heard[topics.SERIAL_LINK][-1].reboots == 1
    assert car.world.pose.distance_to(way.end) < 0.04


@pytest.mark.parametrize(("part", "within_s"), [("controller", 0.3), ("bridge", 0.8)])
def test_the_car_brakes_when_a_part_dies(part, within_s):
    car = Car()
    car.begin(path((3.0,)))
    car.reach(0.5)
    car.bus.kill(getattr(car, part))
    car.run(within_s)
    assert car.world.braking
