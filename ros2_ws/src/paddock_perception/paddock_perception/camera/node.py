"""The camera as a ROS node."""

from functools import partial

from paddock_core.settings.paths import optional_path
from paddock_perception.camera.calibration import load_calibration
from paddock_perception.camera.capture import Capture
from paddock_perception.camera.component import CAPTURE_FAILED, CAPTURED, REOPEN, Camera
from paddock_ros.clock import now_s
from paddock_ros.node.host import Host
from paddock_ros.node.main import Process, run


def start(process: Process) -> None:
    file = optional_path("camera.calibration", process.settings.camera.calibration)
    calibration = load_calibration(file) if file else None
    host = Host(process.node, Camera(process.settings, calibration))
    on_frame, on_failure = partial(host.feed, CAPTURED), partial(host.feed, CAPTURE_FAILED)
    capture = Capture(process.settings.camera, now_s, on_frame, on_failure)
    host.on(REOPEN, lambda _: capture.reopen())
    process.cleanup.callback(capture.close)
    capture.start()


def main() -> None:
    run("camera", start)
