"""The camera node on rendered frames in place of a device."""

import threading
from contextlib import suppress
from queue import Empty, SimpleQueue

from paddock_core.signals import StampedPose
from paddock_missions.spec import stage_of
from paddock_perception.camera.component import CAPTURED, REOPEN, Camera
from paddock_ros.node.host import Host, subscribe
from paddock_ros.node.main import Process, run
from paddock_sim.truth import TRUTH
from paddock_sim.vehicle.camera import SimulatedCamera

_WAKE_S = 0.1


def start(process: Process) -> None:
    camera = SimulatedCamera(process.settings, stage_of(process.settings).blocks)
    host = Host(process.node, Camera(process.settings))
    host.on(REOPEN, lambda _: None)
    poses = SimpleQueue[StampedPose]()

    # On a thread, as a device is read, so that a slow frame does not hold up the heartbeat.
    def film(stop: threading.Event) -> None:
        while not stop.is_set():
            with suppress(Empty):
                truth = poses.get(timeout=_WAKE_S)
                # Poses that came during the last frame are past.
                if poses.empty() and (frame := camera.look(truth)):
                    host.feed(CAPTURED, frame)

    subscribe(process.node, TRUTH, poses.put)
    process.thread(film)


def main() -> None:
    run("camera", start)
