"""Records a simulated floor: an ordinary run for each robot, and a picture of them all."""

import json
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import partial
from pathlib import Path

from paddock_bags.record.recorder import Recorder
from paddock_bags.run_folder import replace_text
from paddock_core.geometry import Point
from paddock_core.settings.change import changed
from paddock_core.signals import Odometry, StampedPose, Transforms
from paddock_core.vehicle_model import mounts, urdf
from paddock_ros import topics
from paddock_sim.recording import record_bus
from paddock_sim.tour.fleet import FloorFleet, Robot
from paddock_sim.tour.score import FloorScore, FloorScorer
from paddock_sim.truth import TruthLog

FORMAT_VERSION = 1
PICTURE, RESULT, MAP, OTHERS = "floor.png", "floor.json", "map.geojson", "robots"
_STEPS_A_POINT = 4


def run_recorded(
    fleet: FloorFleet, map_file: bytes, time_s: float, on_step: Callable[[], None] = lambda: None
) -> tuple[FloorScore, Path]:
    """The folder is the first robot's run. The others' are in it, under `robots/SERIAL`."""
    scorer, world, settings = FloorScorer(fleet), fleet.world, fleet.settings
    tracks: list[list[Point]] = [[] for _ in fleet.robots]
    recorders: list[Recorder] = []
    logs: list[TruthLog] = []
    reason, steps = "interrupted", 0

    def record_step() -> None:
        nonlocal steps
        scorer.look()
        for number, (recorder, log) in enumerate(zip(recorders, logs, strict=True)):
            pose = world.pose(number)
            log.add(StampedPose(world.time_s, pose), sum(n == number for _, n in world.contacts))
            if steps % _STEPS_A_POINT == 0:
                tracks[number].append(pose.point)
                recorder.tick(world.time_s)
        steps += 1
        on_step()

    with ExitStack() as cleanup:
        for robot in fleet.robots:
            if recorders:
                runs_dir = recorders[0].folder / OTHERS / robot.serial
                settings = changed(settings, {"recorder.runs_dir": str(runs_dir)})
            recorders.append(recorder := record_bus(robot.bus, settings))
            cleanup.callback(lambda own: own.close(world.time_s, reason), recorder)
            # These robots have no serial bridge, which publishes the frames of a real one.
            robot.bus.publish(topics.TF_STATIC, mounts(settings))
            robot.bus.publish(topics.DESCRIPTION, urdf(settings))
            robot.bus.subscribe(topics.ODOM, partial(_publish_tf, robot))
            logs.append(cleanup.enter_context(closing(TruthLog({}))))
            logs[-1].begin(recorder.folder)
        folder = recorders[0].folder
        (folder / MAP).write_bytes(map_file)
        fleet.run(time_s, record_step)
        reason = "the simulated time was up"

    from paddock_sim.tour.figure import draw_floor

    score = scorer.score()
    replace_text(folder / RESULT, json.dumps({"format_version": FORMAT_VERSION, **asdict(score)}))
    draw_floor(folder / PICTURE, fleet, tracks, scorer.events, score)
    return score, folder


def _publish_tf(robot: Robot, odometry: Odometry) -> None:
    robot.bus.publish(topics.TF, Transforms(odometry.stamp_s, robot.map_to_odom, odometry.pose))
