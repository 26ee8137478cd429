"""Runs the real camera and the detector, with no ROS, on a thread where they hold up no command."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from paddock_core.settings import Settings
from paddock_core.settings.paths import optional_path
from paddock_core.vision import Frame
from paddock_missions.calibration.drive import RUNNING
from paddock_perception.camera.calibration import load_calibration
from paddock_perception.camera.capture import Capture
from paddock_perception.camera.component import CAPTURE_FAILED, CAPTURED, REOPEN, Camera
from paddock_perception.detector.loading import load_reader
from paddock_perception.observer import Observer
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_ros.channels import Channel

_STEP_S = 0.005


@contextmanager
def watching(settings: Settings, deliver: Callable[[Channel[Any], Any], None]) -> Iterator[None]:
    """`deliver` gets each frame's cards and the camera's health, stamped by `time.monotonic`."""
    file = optional_path("camera.calibration", settings.camera.calibration)
    camera = Camera(settings, load_calibration(file) if file else None)
    bus = Bus([camera, Observer(settings, load_reader(settings.perception))])
    frames, failures, stop = deque[Frame](maxlen=1), deque[str](maxlen=1), threading.Event()
    capture = Capture(settings.camera, time.monotonic, frames.append, failures.append)
    bus.subscribe(REOPEN, lambda _: capture.reopen())
    bus.subscribe(topics.DETECTIONS, partial(deliver, topics.DETECTIONS))
    bus.subscribe(topics.CAMERA_HEALTH, partial(deliver, topics.CAMERA_HEALTH))
    bus.publish(topics.MISSION_STATE, RUNNING)

    def serve() -> None:
        while not stop.wait(_STEP_S):
            bus.advance(time.monotonic())
            if failures:
                bus.publish(CAPTURE_FAILED, failures.pop())
            if frames:
                bus.publish(CAPTURED, frames.pop())

    thread = threading.Thread(target=serve, name="detector")
    with closing(capture):
        capture.start()
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
