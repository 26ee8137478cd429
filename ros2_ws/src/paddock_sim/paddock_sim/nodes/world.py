"""The simulated world as a ROS node: the firmware behind a pty, and the ground truth."""

import threading
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from paddock_core.signals import StampedPose
from paddock_missions.spec import load_spec, stage_of
from paddock_ros import topics
from paddock_ros.node.host import now_s, publisher, subscribe
from paddock_ros.node.main import Process, run
from paddock_sim.pty_link import PtyLink
from paddock_sim.truth import TRUTH, TRUTH_EVERY_STEPS, RunTruth, TruthLog
from paddock_sim.vehicle.emulator import run_in_real_time
from paddock_sim.vehicle.faults import FaultyWorld


class TruthReporter:
    """Publishes and logs the truth. `on_step` comes on the world's thread, the rest on ROS's."""

    def __init__(self, process: Process, world: FaultyWorld, log: TruthLog) -> None:
        self._world, self._log = world, log
        self._publish = publisher(process.node, TRUTH)
        self._lock = threading.Lock()
        self._steps = count()
        runs = RunTruth(log)
        subscribe(process.node, topics.RUN_FOLDER, partial(self._locked, runs.hear_folder))
        state = load_spec(process.settings.sim.task).state
        subscribe(process.node, state, partial(self._locked, runs.hear_state))

    def on_step(self) -> None:
        if next(self._steps) % TRUTH_EVERY_STEPS == 0:
            truth = StampedPose(now_s(), self._world.pose)
            self._publish(truth)
            with self._lock:
                self._log.add(truth, self._world.contacts)

    def _locked(self, hear: Callable[[Any], None], value: object) -> None:
        with self._lock:
            hear(value)


def start(process: Process) -> None:
    stage = stage_of(process.settings)
    world, log = FaultyWorld(process.settings, stage.blocks, stage.start), TruthLog(stage.symbols)
    process.cleanup.callback(log.close)
    link = process.cleanup.enter_context(PtyLink(Path(process.settings.serial.port)))
    reporter = TruthReporter(process, world, log)
    process.thread(lambda stop: run_in_real_time(world, link, stop, reporter.on_step))


def main() -> None:
    run("world", start)
