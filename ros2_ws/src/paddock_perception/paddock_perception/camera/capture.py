"""Reads frames on a thread: from libcamera, a webcam, a GStreamer pipeline or a video file."""

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing

import cv2
import numpy as np

from paddock_core.errors import InputError
from paddock_core.settings.devices import CameraSettings
from paddock_core.vision import Frame
from paddock_perception.camera import libcamera

_CLOSE_WAIT_S = 2.0


class Capture:
    """The callbacks run on its thread. After a failure it waits for `reopen`."""

    def __init__(
        self,
        settings: CameraSettings,
        clock: Callable[[], float],
        on_frame: Callable[[Frame], None],
        on_failure: Callable[[str], None],
    ) -> None:
        self._settings = settings
        self._clock = clock
        self._on_frame = on_frame
        self._on_failure = on_failure
        self._interrupted = threading.Event()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="capture", daemon=True)

    def start(self) -> None:
        if sys.platform == "darwin":
            # Only from the main thread can OpenCV have macOS ask the user for the camera.
            _open_camera(device := cv2.VideoCapture(), libcamera.source_of(self._settings))
            device.release()
        self._thread.start()

    def reopen(self) -> None:
        """Returns at once. The thread does it, when any read that it is in has returned."""
        self._interrupted.set()

    def close(self) -> None:
        self._closed = True
        self._interrupted.set()
        if self._thread.is_alive():
            # A read of a hung device can outlast this; the thread then ends with the process.
            self._thread.join(_CLOSE_WAIT_S)

    def _run(self) -> None:
        while not self._closed:
            device, source = cv2.VideoCapture(), libcamera.source_of(self._settings)
            try:
                is_libcamera = source == libcamera.LIBCAMERA
                failure = self._stream_libcamera() if is_libcamera else self._stream(device, source)
            except cv2.error as error:
                failure = f"{source}: {error.err}"
            except InputError as error:
                failure = str(error)
            finally:
                device.release()
            if failure and not self._closed:
                self._on_failure(failure)
                self._interrupted.wait()
            self._interrupted.clear()

    def _stream_libcamera(self) -> str:
        """It has time limits of its own, so a request to reopen does not cut a slow start short."""
        with closing(libcamera.frames(self._settings, lambda: self._closed)) as images:
            for image in images:
                self._interrupted.clear()
                self._on_frame(Frame(self._clock(), image))
        return ""

    def _stream(self, device: cv2.VideoCapture, source: str) -> str:
        """Read until interrupted, or until a failure, which is returned."""
        period_s, name = 0.0, f"camera {source}" if libcamera.is_number(source) else source
        # `Path.is_file` raises for a name as long as a pipeline can be.
        if os.path.isfile(source):  # noqa: PTH113
            if not device.open(source) or not device.get(cv2.CAP_PROP_FPS) > 0:
                return f"{source} is not a video with a frame rate"
            period_s = 1 / device.get(cv2.CAP_PROP_FPS)
        elif "!" in source:
            if not device.open(source, cv2.CAP_GSTREAMER):
                return f"cannot open the pipeline {source}; it needs an OpenCV with GStreamer"
        elif os.path.realpath(source) in libcamera.raw_devices():
            return (
                f"{source} gives a ribbon-cable camera's raw data; set camera.device to libcamera"
            )
        elif _open_camera(device, source):
            device.set(cv2.CAP_PROP_FRAME_WIDTH, self._settings.width)
            device.set(cv2.CAP_PROP_FRAME_HEIGHT, self._settings.height)
            # A frame that has stood in a queue is older than its stamp says.
            device.set(cv2.CAP_PROP_BUFFERSIZE, 2)
        else:
            return f"cannot open {name}: it is missing, in use, not allowed or no camera"
        has_frame = device.grab()
        # A request made while a slow device was opening is met by that opening.
        self._interrupted.clear()
        due_s = time.monotonic()
        while has_frame and not self._closed:
            stamp_s = self._clock()
            decoded, image = device.retrieve()
            if not decoded or image.dtype != np.uint8 or image.shape[2:] != (3,):
                return f"{name} does not give 8-bit BGR frames"
            self._on_frame(Frame(stamp_s, np.asarray(image, np.uint8)))
            due_s = max(due_s + period_s, time.monotonic())
            if self._interrupted.wait(due_s - time.monotonic()):
                return ""
            has_frame = device.grab()
        return f"the video {source} has ended" if period_s else f"{name} gives no frames"


def _open_camera(device: cv2.VideoCapture, source: str) -> bool:
    if libcamera.is_number(source):
        return device.open(int(source), cv2.CAP_ANY)
    return device.open(source, cv2.CAP_V4L2)
