"""Runs the real camera and the detector, with no ROS, on a thread where they hold up no command."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, Protocol

from paddock_core.settings import Settings
from paddock_core.settings.devices import CameraSettings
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


class FrameSource(Protocol):
    def start(self) -> None: ...
    def reopen(self) -> None: ...
    def close(self) -> None: ...


OpenSource = Callable[
    [CameraSettings, Callable[[], float], Callable[[Frame], None], Callable[[str], None]],
    FrameSource,
]
"""Takes what `Capture` takes."""


@contextmanager
def watching(settings: Settings, deliver: Callable[[Channel[Any], Any], None]) -> Iterator[None]:
    """`deliver` gets each frame's cards and the camera's health, stamped by `time.monotonic`."""
    bus = Bus([Observer(settings, load_reader(settings.perception))])
    bus.subscribe(topics.DETECTIONS, partial(deliver, topics.DETECTIONS))
    bus.subscribe(topics.CAMERA_HEALTH, partial(deliver, topics.CAMERA_HEALTH))
    bus.publish(topics.MISSION_STATE, RUNNING)
    with filming(settings, bus):
        yield


@contextmanager
def filming(settings: Settings, bus: Bus, source: OpenSource | None = None) -> Iterator[None]:
    """Adds the camera to `bus`, and turns that on a thread."""
    file = optional_path("camera.calibration", settings.camera.calibration)
    bus.add(Camera(settings, load_calibration(file) if file else None))
    frames, failures, stop = deque[Frame](maxlen=1), deque[str](maxlen=1), threading.Event()
    capture = (source or Capture)(settings.camera, time.monotonic, frames.append, failures.append)
    bus.subscribe(REOPEN, lambda _: capture.reopen())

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
