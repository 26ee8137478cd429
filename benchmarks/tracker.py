"""Measures tracking error and time in the simulated car, beside plain regulated pure pursuit.

Both drive the same random paths of arcs, straights and cusps, through the serial bridge and the
firmware. Errors are those of the pose that the car believes, so odometry's drift is left out.
"""

import argparse
import math
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from paddock_control.controller import Controller
from paddock_core.arena import START
from paddock_core.geometry import Pose, clamp, wrap_angle
from paddock_core.motion import MotionResult, MotionStatus, PathGoal
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.signals import StampedPose, Velocity
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_ros.channels import Call
from paddock_ros.component import Component
from paddock_serial.bridge import UART, SerialBridge
from paddock_sim import uart
from paddock_sim.world import World

RADIUS_M = 0.31
STEP_M = 0.002
TIME_LIMIT_S = 60.0


class PlainPursuit(Component):
    """The baseline: no feed-forward, no prediction and no speed profile."""

    def __init__(self, settings: Settings) -> None:
        super().__init__("plain", 0.05, (topics.CMD_VEL, topics.FOLLOW_PATH.reply))
        self._vehicle = settings.vehicle
        self._pose = START
        self._pieces: list[tuple[int, list[Pose]]] = []
        self._index = 0
        self._steering = 0.0
        self.listen(topics.ROBOT_POSE, self._on_pose)
        self.listen(topics.FOLLOW_PATH.request, self._on_path)

    def _on_pose(self, sample: StampedPose) -> None:
        self._pose = sample.pose

    def _on_path(self, call: Call[PathGoal]) -> None:
        for piece in call.value.path.pieces():
            poses = [point.pose for point in piece.waypoints(STEP_M)]
            self._pieces.append((piece.arcs[0].gear, poses))

    def on_tick(self) -> None:
        if not self._pieces:
            return
        gear, poses = self._pieces[0]
        window = range(self._index, min(self._index + 50, len(poses)))
        self._index = min(window, key=lambda i: poses[i].distance_to(self._pose))
        left_m = (len(poses) - 1 - self._index) * STEP_M
        lost = poses[self._index].distance_to(self._pose) > 0.08
        if lost or left_m <= 0.01:
            self._pieces, self._index = [] if lost else self._pieces[1:], 0
            self.emit(topics.CMD_VEL, Velocity())
            if not self._pieces:
                status = MotionStatus.OFF_PATH if lost else MotionStatus.SUCCEEDED
                self.emit(topics.FOLLOW_PATH.reply, Call("", MotionResult(status)))
            return
        lookahead_m = 0.22 - 0.04 * abs(self._steering)
        carrot = poses[min(self._index + round(lookahead_m / STEP_M), len(poses) - 1)]
        # Past the end the carrot goes on along the last arc.
        bend = wrap_angle(poses[-1].yaw - poses[-2].yaw) / poses[-1].distance_to(poses[-2]) * gear
        carrot = carrot.advance(gear * max(lookahead_m - left_m, 0.0), bend)
        ahead_m, aside_m = self._pose.to_local(carrot.x, carrot.y)
        lock = self._vehicle.max_curvature
        curvature = clamp(2 * aside_m / (ahead_m**2 + aside_m**2), -lock, lock)
        most = self.period_s / self._vehicle.steer_time_s
        self._steering += clamp(curvature / lock - self._steering, -most, most)
        braking_mps = math.sqrt(0.08**2 + 2 * self._vehicle.brake_mps2 * max(left_m - 0.15, 0.0))
        speed_mps = min(self._vehicle.speed_limit_mps(curvature), braking_mps)
        if abs(curvature / lock - self._steering) > 0.25:
            speed_mps = 0.03
        self.emit(topics.CMD_VEL, Velocity(gear * speed_mps, gear * speed_mps * curvature))


@dataclass(frozen=True, slots=True)
class Trial:
    succeeded: bool
    time_s: float
    axle_m: float
    body_m: float
    end_m: float
    end_deg: float


def random_path(seed: int, offset: bool) -> DrivePath:
    """Three to five arcs and straights, with a cusp at three joints in ten."""
    rng = random.Random(seed)
    arcs, gear, turn = [], rng.choice((1, 1, -1)), None
    for _ in range(rng.randint(3, 5)):
        turn = rng.choice([other for other in (-1, 0, 1) if other != turn])
        arcs.append(Arc(gear * rng.uniform(0.03, 0.55 if turn else 0.9), turn / RADIUS_M))
        gear *= -1 if rng.random() < 0.3 else 1
    bearing = rng.uniform(-math.pi, math.pi)
    error = Pose(
        0.015 * math.cos(bearing), 0.015 * math.sin(bearing), math.radians(rng.uniform(-3, 3))
    )
    return DrivePath(START.compose(error) if offset else START, tuple(arcs))


def drive(
    make: Callable[[Settings], Component], settings: Settings, path: DrivePath, seed: int
) -> Trial:
    world = World(settings.vehicle, settings.world, [], START, seed)
    bus = Bus([SerialBridge(settings), make(settings)])
    uart.wire_uart(bus, UART, world)
    poses: list[StampedPose] = []
    replies: list[Call[MotionResult]] = []
    bus.subscribe(topics.ROBOT_POSE, poses.append)
    bus.subscribe(topics.FOLLOW_PATH.reply, replies.append)
    while world.time_s < 0.5:
        uart.step(bus, UART, world)
    began_s = world.time_s
    bus.publish(topics.FOLLOW_PATH.request, Call("", PathGoal(path)))
    while (not replies or world.speed_mps) and world.time_s < TIME_LIMIT_S:
        uart.step(bus, UART, world)
    time_s = world.time_s - began_s
    for _ in range(5):
        uart.step(bus, UART, world)

    def axle_and_nose(pose: Pose) -> tuple[complex, complex]:
        return complex(*pose.point), complex(*pose.to_parent(settings.vehicle.nose_m))

    planned = np.array([axle_and_nose(point.pose) for point in path.waypoints(STEP_M / 2)])
    driven = np.array([axle_and_nose(sample.pose) for sample in poses])
    apart_m = np.abs(driven[:, None] - planned[None])
    end = poses[-1].pose
    return Trial(
        bool(replies) and replies[0].value.status is MotionStatus.SUCCEEDED,
        time_s,
        apart_m[..., 0].min(axis=1).max(),
        apart_m.max(axis=2).min(axis=1).max(),
        end.distance_to(path.end),
        abs(math.degrees(wrap_angle(end.yaw - path.end.yaw))),
    )


def row(name: str, trials: list[Trial]) -> str:
    def spread(values: list[float]) -> str:
        return " / ".join(f"{value:.1f}" for value in np.percentile(values, (50, 95, 100)))

    cells = (
        name,
        f"{sum(trial.succeeded for trial in trials)}/{len(trials)}",
        f"{np.mean([trial.time_s for trial in trials]):.2f}",
        spread([trial.axle_m * 1000 for trial in trials]),
        spread([trial.body_m * 1000 for trial in trials]),
        spread([trial.end_m * 1000 for trial in trials]),
        spread([trial.end_deg for trial in trials]),
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--paths", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=1000)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.paths)
    usual = Settings()
    slow = replace(usual, world=replace(usual.world, command_lag_s=0.1, servo_response_s=0.22))
    quick = replace(usual, world=replace(usual.world, command_lag_s=0.02, servo_response_s=0.08))
    began_s = time.process_time()
    print("Errors are median / 95th percentile / worst over the paths.\n")
    print("| case | arrived | mean s | axle mm | axle or nose mm | at the end mm | at the end ° |")
    print("| --- " * 7 + "|")
    for case, settings, offset in (
        ("on the path", usual, False),
        ("15 mm and up to 3° off", usual, True),
        ("slower car than modelled", slow, False),
        ("quicker car than modelled", quick, False),
    ):
        for name, make in (("Paddock", Controller), ("plain", PlainPursuit)):
            trials = [drive(make, settings, random_path(seed, offset), seed) for seed in seeds]
            print(row(f"{case}: {name}", trials), flush=True)
    print(f"\n{time.process_time() - began_s:.0f} s of CPU")


if __name__ == "__main__":
    main()
