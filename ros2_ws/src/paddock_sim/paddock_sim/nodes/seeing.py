"""Two nodes: the camera on rendered frames, and perception with the geometric stand-in."""

import threading
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue

from paddock_core.signals import StampedPose
from paddock_missions.spec import stage_of
from paddock_perception.camera.component import CAPTURED, REOPEN, Camera
from paddock_perception.observer import Observer
from paddock_ros.node.host import Host, subscribe
from paddock_ros.node.main import Process, run
from paddock_sim.rough import without_truth
from paddock_sim.truth import TRUTH
from paddock_sim.vehicle.camera import SimulatedCamera
from paddock_sim.vehicle.geometric import GeometricDetector

_WAKE_S = 0.1


def start_camera(process: Process) -> None:
    device = SimulatedCamera(process.settings, stage_of(process.settings).blocks)
    host = Host(process.node, Camera(without_truth(process.settings)))
    host.on(REOPEN, lambda _: None)
    poses = SimpleQueue[StampedPose]()

    # On a thread, as a device is read, so that a slow frame does not hold up the heartbeat.
    def film(stop: threading.Event) -> None:
        while not stop.is_set():
            with suppress(Empty):
                truth = poses.get(timeout=_WAKE_S)
                # Poses that came during the last frame are past.
                if poses.empty() and (frame := device.look(truth)):
                    host.feed(CAPTURED, frame)

    subscribe(process.node, TRUTH, poses.put)
    process.thread(film)


def start_perception(process: Process) -> None:
    detector = GeometricDetector(process.settings, stage_of(process.settings).blocks)
    subscribe(process.node, TRUTH, detector.truth.add)
    Host(process.node, Observer(without_truth(process.settings), detector.detect))


camera = partial(run, "camera", start_camera)
perception = partial(run, "perception", start_perception)
