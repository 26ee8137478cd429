"""Measures tracking error and time in the simulated car, beside plain regulated pure pursuit.

Both drive the planner's tours of the given arenas, leg by leg, through the serial bridge and the
firmware. Errors are those of the true pose, with the flaws that make odometry drift switched off.
"""

import argparse
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from paddock_control.controller import Controller
from paddock_core.arena.layout import OBSTACLE_HEIGHT_M, START, Arena
from paddock_core.arena.layout_file import load_arena
from paddock_core.arena.plan import Plan, PlanRequest, Visit
from paddock_core.blocks import Block
from paddock_core.geometry import Pose, clamp, wrap_angle
from paddock_core.motion import MotionResult, MotionStatus, PathGoal
from paddock_core.path import DrivePath
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.settings.simulation import WorldSettings
from paddock_core.signals import StampedPose, Velocity
from paddock_planning.task1.planner import Planner
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_ros.channels import Call
from paddock_ros.component import Component
from paddock_serial.bridge import UART, SerialBridge
from paddock_sim.vehicle import uart
from paddock_sim.vehicle.world import World

STEP_M = 0.002
LEG_LIMIT_S = 60.0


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
    """One leg."""

    succeeded: bool
    time_s: float
    axle_m: float
    nose_m: float
    end_m: float
    end_deg: float


def measure(path: DrivePath, poses: list[Pose], nose_m: float) -> tuple[float, float, float, float]:
    def axle_and_nose(pose: Pose) -> tuple[complex, complex]:
        return complex(*pose.point), complex(*pose.to_parent(nose_m))

    planned = np.array([axle_and_nose(point.pose) for point in path.waypoints(STEP_M)])
    driven = np.array([axle_and_nose(pose) for pose in poses[::4]])
    axle_m, front_m = np.abs(driven[:, None] - planned[None]).min(axis=1).max(axis=0)
    askew_deg = abs(math.degrees(wrap_angle(poses[-1].yaw - path.end.yaw)))
    return axle_m, front_m, poses[-1].distance_to(path.end), askew_deg


def drive(
    make: Callable[[Settings], Component], settings: Settings, arena: Arena, plan: Plan, seed: int
) -> list[Trial]:
    """After a failed leg or a touch, the car is put down afresh at the start of the next one."""
    blocks = [Block(obstacle.bounds, OBSTACLE_HEIGHT_M) for obstacle in arena.obstacles]
    trials: list[Trial] = []
    replies: list[Call[MotionResult]] = []
    for path in (leg.path for leg in plan.legs if leg.path.arcs):
        if not trials or not trials[-1].succeeded:
            world = World(changed(settings, {"sim.seed": seed}), blocks, path.start)
            bus = Bus([SerialBridge(settings), make(settings)])
            uart.wire_uart(bus, UART, world)
            bus.subscribe(topics.FOLLOW_PATH.reply, replies.append)
            bus.publish(topics.MAP_TO_ODOM, path.start)
            while world.time_s < 0.5:
                uart.step(bus, UART, world)
        replies.clear()
        poses, began_s = [world.pose], world.time_s
        bus.publish(topics.FOLLOW_PATH.request, Call("", PathGoal(path)))
        while (not replies or world.speed_mps) and world.time_s < began_s + LEG_LIMIT_S:
            uart.step(bus, UART, world)
            poses.append(world.pose)
        arrived = bool(replies) and replies[0].value.status is MotionStatus.SUCCEEDED
        errors = measure(path, poses, settings.vehicle.nose_m)
        trials.append(Trial(arrived and not world.contacts, world.time_s - began_s, *errors))
    return trials


def row(name: str, tours: list[list[Trial]]) -> str:
    def spread(values: list[float]) -> str:
        return " / ".join(f"{value:.1f}" for value in np.percentile(values, (50, 95, 100)))

    trials = [trial for tour in tours for trial in tour]
    cells = (
        name,
        f"{sum(trial.succeeded for trial in trials)}/{len(trials)}",
        f"{sum(trial.time_s for trial in trials) / len(tours):.1f}",
        spread([trial.axle_m * 1000 for trial in trials]),
        spread([trial.nose_m * 1000 for trial in trials]),
        spread([trial.end_m * 1000 for trial in trials]),
        spread([trial.end_deg for trial in trials]),
    )
    return f"| {' | '.join(cells)} |"


def plan_tours(files: list[Path], settings: Settings) -> list[tuple[Arena, Plan]]:
    """With views at rest, so that each leg is a drive of its own."""
    planner, tours = Planner(changed(settings, {"perception.near_view_m": 0.15})), []
    for file in files:
        arena = load_arena(file, settings.vehicle).arena
        visits = tuple(Visit(obstacle.id, (obstacle.face,)) for obstacle in arena.obstacles)
        tours.append((arena, planner.plan(PlanRequest(arena, START, visits))))
    return tours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arenas", nargs="+", type=Path, help="arena files")
    parser.add_argument("--seed", type=int, default=1000, help="of the first arena's car")
    arguments = parser.parse_args()
    tours = plan_tours(arguments.arenas, Settings())
    usual = WorldSettings(
        wheel_size_error=0.0, gyro_drift_deg_s=0.0, start_error_m=0.0, start_error_deg=0.0
    )
    began_s = time.process_time()
    print("Errors are each leg's greatest: median / 95th percentile / worst over the legs.\n")
    print("| car, tracker | clean legs | s a tour | axle mm | nose mm | end mm | end ° |")
    print("| --- " * 7 + "|")
    for case, world in (
        ("default", usual),
        ("slower", replace(usual, command_lag_s=0.08, servo_response_s=0.2)),
        ("quicker", replace(usual, command_lag_s=0.04, servo_response_s=0.12)),
    ):
        for name, make in (("Paddock", Controller), ("plain", PlainPursuit)):
            driven = [
                drive(make, Settings(world=world), arena, plan, seed)
                for seed, (arena, plan) in enumerate(tours, arguments.seed)
            ]
            print(row(f"{case}, {name}", driven), flush=True)
    print(f"\n{time.process_time() - began_s:.0f} s of CPU")


if __name__ == "__main__":
    main()
