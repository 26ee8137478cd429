"""The camera node on rendered frames in place of a device."""

from paddock_core.signals import StampedPose
from paddock_perception.camera import CAPTURED, Camera
from paddock_ros.channels import Delivery, Topic
from paddock_ros.host import Host, subscribe
from paddock_ros.main import Process, run
from paddock_sim.eye import Eye
from paddock_sim.stage import load_stage
from paddock_sim.truth import TRUTH

# Poses that come while a frame is rendered are past; a queue of them would make frames late.
_NEWEST_TRUTH = Topic(TRUTH.name, TRUTH.codec, Delivery.NEWEST, TRUTH.meaning)


def start(process: Process) -> None:
    eye = Eye(process.settings, load_stage(process.settings).blocks)
    host = Host(process.node, Camera(process.settings))

    def look(truth: StampedPose) -> None:
        if frame := eye.look(truth):
            host.feed(CAPTURED, frame)

    subscribe(process.node, _NEWEST_TRUTH, look)


def main() -> None:
    run("camera", start)
