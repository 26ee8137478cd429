"""Publishes the camera's frames, and has the device reopened when they stop."""

import math

from paddock_core.settings import Settings
from paddock_core.signals import Health, Level
from paddock_core.vision import Frame, Intrinsics, rotated
from paddock_perception.camera.calibration import Calibration
from paddock_ros import topics
from paddock_ros.channels import Channel
from paddock_ros.component import Component

CAPTURED = Channel[Frame]("camera:captured")
CAPTURE_FAILED = Channel[str]("camera:failed")
REOPEN = Channel[None]("camera:reopen")
_HEARTBEAT_S = 0.1


class Camera(Component):
    """With no calibration it takes the lens for a pinhole that sees `camera.across_deg`."""

    def __init__(self, settings: Settings, calibration: Calibration | None = None) -> None:
        outputs = (topics.IMAGE, topics.CAMERA_INFO, topics.CAMERA_HEALTH, REOPEN)
        super().__init__("camera", _HEARTBEAT_S, outputs)
        self._settings = settings.camera
        self._calibration = calibration
        self._lens: Intrinsics | None = None
        self._stamp_s = self._advanced_s = -math.inf
        self._opened_s: float | None = None
        self._failure = ""
        self.listen(CAPTURED, self._on_frame)
        self.listen(CAPTURE_FAILED, self._on_failure)

    def on_tick(self) -> None:
        if self._opened_s is None:
            self._opened_s = self.now_s
        if self.now_s - self._advanced_s <= self._settings.frozen_after_s:
            self.emit(topics.CAMERA_HEALTH, Health(True))
            return
        if self._lens is None:
            silence = "no frame has arrived"
        else:
            silence = f"no new frame for {self._settings.frozen_after_s:g} s"
        self.emit(topics.CAMERA_HEALTH, Health(False, self._failure or silence))
        if self.now_s - self._opened_s >= self._settings.reopen_every_s:
            self._opened_s = self.now_s
            self.emit(REOPEN, None)

    def _on_frame(self, frame: Frame) -> None:
        if not frame.stamp_s > self._stamp_s:
            return
        image, (rows, columns) = frame.image, frame.image.shape[:2]
        if self._calibration is None:
            across_rad = math.radians(self._settings.across_deg)
            lens = Intrinsics.from_field_of_view(columns, rows, across_rad)
        else:
            lens = self._calibration.lens
            if (columns, rows) != (lens.width, lens.height):
                calibrated = f"{lens.width}×{lens.height}"
                self._on_failure(f"frames are {columns}×{rows}, but the calibration {calibrated}")
                return
            image = self._calibration.straightened(image)
        if turn_deg := self._settings.rotate_deg:
            image, lens = rotated(image, turn_deg), lens.rotated(turn_deg)
        frame = Frame(frame.stamp_s, image)
        self._stamp_s, self._advanced_s, self._failure = frame.stamp_s, self.now_s, ""
        if lens != self._lens:
            self._lens = lens
            self.emit(topics.CAMERA_INFO, lens)
        self.emit(topics.IMAGE, frame)

    def _on_failure(self, reason: str) -> None:
        if reason != self._failure:
            self.log(Level.WARN, reason)
        self._failure = reason
