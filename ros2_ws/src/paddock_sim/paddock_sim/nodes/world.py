"""The simulated world as a ROS node: the firmware behind a pty, and the ground truth."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from paddock_core.signals import StampedPose
from paddock_missions.spec import load_spec, stage_of
from paddock_missions.stage import Stage
from paddock_ros import topics
from paddock_ros.clock import now_s
from paddock_ros.node.host import publisher, subscribe
from paddock_ros.node.main import Process, run
from paddock_sim.pty_link import PtyLink
from paddock_sim.truth import TRUTH, TRUTH_EVERY_STEPS, TruthLog, truth_of
from paddock_sim.vehicle.emulator import run_in_real_time
from paddock_sim.vehicle.faults import FaultyWorld


class TruthReporter:
    """Publishes and logs the truth. `on_step` comes on the world's thread, the rest on ROS's."""

    def __init__(
        self, process: Process, world: FaultyWorld, stage: Stage, gazebo: bool = False
    ) -> None:
        self._world = world
        self.latest: StampedPose | None = None
        self._log = TruthLog(stage.symbols, truth_of(stage, gazebo), stage.blocks)
        process.cleanup.callback(self._log.close)
        self._publish = publisher(process.node, TRUTH)
        self._lock = threading.Lock()
        self._steps = count()
        subscribe(process.node, topics.RUN_FOLDER, partial(self._locked, self._log.hear_folder))
        state = load_spec(process.settings.sim.task).state
        subscribe(process.node, state, partial(self._locked, self._log.hear_state))

    def on_step(self) -> None:
        if next(self._steps) % TRUTH_EVERY_STEPS == 0:
            truth = self.latest = StampedPose(now_s(), self._world.pose)
            self._publish(truth)
            with self._lock:
                self._log.add(truth, self._world.contacts)

    def _locked(self, hear: Callable[[Any], None], value: object) -> None:
        with self._lock:
            hear(value)


def open_uart(process: Process) -> PtyLink:
    """Its folder may be a namespace's, which is made on first use."""
    uart = Path(process.settings.serial.port)
    # Where that fails, so does the link, which names the cause.
    with suppress(OSError):
        uart.parent.mkdir()
    return process.cleanup.enter_context(PtyLink(uart))


def start(process: Process) -> None:
    stage = stage_of(process.settings)
    world = FaultyWorld(process.settings, stage.blocks, stage.start)
    link = open_uart(process)
    reporter = TruthReporter(process, world, stage)
    process.thread(lambda stop: run_in_real_time(world, link, stop, reporter.on_step))


def main() -> None:
    run("world", start)
