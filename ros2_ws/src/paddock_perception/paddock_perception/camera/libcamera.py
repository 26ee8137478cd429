"""Reads a ribbon-cable camera through libcamera's GStreamer element, in a process of its own.

PyPI's OpenCV has no GStreamer, and Ubuntu 24.04 has no Picamera2, so frames come through a pipe.
"""

import os
import re
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Generator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

import numpy as np

from paddock_core.errors import InputError
from paddock_core.processes import needs_linux
from paddock_core.settings.devices import AUTO, CameraSettings
from paddock_core.vision import Image

LIBCAMERA = "libcamera"
_SYSFS = Path("/sys/class/video4linux")
_RAW_DRIVERS = ("unicam", "rp1-cfe")
_FIRST_FRAME_S, _NEXT_FRAME_S, _WAKE_S = 20.0, 2.0, 0.1
_PIPE_BYTES = 2**20
_LOG_BYTES = 8192


def source_of(camera: CameraSettings) -> str:
    """What `camera.device` stands for now."""
    word = camera.device.strip().lower()
    if word == AUTO and raw_devices():
        return LIBCAMERA
    if word == AUTO or is_number(word):
        number = 0 if word == AUTO else int(word)
        return f"/dev/video{number}" if sys.platform == "linux" else str(number)
    return LIBCAMERA if word == LIBCAMERA else camera.device


def is_number(source: str) -> bool:
    """Windows and macOS know a camera by its number."""
    return re.fullmatch("[0-9]{1,2}", source) is not None


def raw_devices() -> set[str]:
    """Those of a Pi's ribbon-cable camera. They give raw Bayer data, which needs libcamera."""
    found = set()
    for name in _SYSFS.glob("video*/name"):
        with suppress(OSError):
            if name.read_text().startswith(_RAW_DRIVERS):
                found.add(f"/dev/{name.parent.name}")
    return found


def pipeline(camera: CameraSettings) -> list[str]:
    source = ["libcamerasrc"]
    if camera.sensor_mode:
        if not (mode := re.fullmatch(r"(\d+) *[xX×] *(\d+)", camera.sensor_mode.strip(), re.ASCII)):
            raise InputError(f"camera.sensor_mode is {camera.sensor_mode!r}, and not as 1640x1232")
        # Left to itself, libcamera takes a mode of the frame's size, which is a crop of the sensor.
        source.append(f"sensor-config=sensor/config,width={mode[1]},height={mode[2]},depth=10")
    size = f"width={camera.width},height={camera.height}"
    # The queue drops what is stale. The conversion also takes off the padding of the camera's rows.
    rest = (
        f"! video/x-raw,colorimetry=bt709,format=NV12,{size},framerate=30/1 "
        "! queue max-size-buffers=1 leaky=downstream "
        "! videoconvert ! video/x-raw,format=BGR ! fdsink sync=false"
    )
    return [*source, *rest.split()]


def frames(camera: CameraSettings, ended: Callable[[], bool]) -> Generator[Image, None, None]:
    """Until `ended`, or an `InputError` that says why there are no more. Close it after use."""
    needs_linux("libcamera")
    import fcntl

    stride = -(-3 * camera.width // 4) * 4
    with ExitStack() as stack:
        log = stack.enter_context(tempfile.TemporaryFile())
        process = stack.enter_context(_start(camera, log))
        stack.callback(process.kill)
        assert process.stdout
        pipe, patience_s = process.stdout.fileno(), _FIRST_FRAME_S
        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        while True:
            rows = np.empty((camera.height, stride), np.uint8)
            room, end_s = rows.data.cast("B"), time.monotonic() + patience_s
            while room:
                if ended():
                    return
                if time.monotonic() > end_s:
                    raise InputError(f"libcamera gives no frame in {patience_s:g} s")
                if select.select([pipe], [], [], _WAKE_S)[0]:
                    if not (count := os.readv(pipe, [room])):
                        raise InputError(f"libcamera has ended: {_complaint(log)}")
                    room = room[count:]
            yield np.ascontiguousarray(rows[:, : 3 * camera.width]).reshape(camera.height, -1, 3)
            patience_s = _NEXT_FRAME_S


def _start(camera: CameraSettings, log: IO[bytes]) -> subprocess.Popen[bytes]:
    # ROS's library path may hold a libcamera of its own.
    environment = {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"}
    built = map(str, Path("/usr/local/lib").glob("*/gstreamer-1.0"))
    environment.setdefault("GST_PLUGIN_PATH", os.pathsep.join(built))
    environment.setdefault("LIBCAMERA_LOG_LEVELS", "*:ERROR")
    try:
        return subprocess.Popen(
            ["gst-launch-1.0", "--quiet", "--no-fault", *pipeline(camera)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            env=environment,
            # Out of reach of Ctrl-C, which would make an end look like a failure.
            start_new_session=True,
        )
    except OSError as error:
        cause = f"libcamera needs gst-launch-1.0 ({error.strerror}); see docs/car/camera.md"
        raise InputError(cause) from error


def _complaint(log: IO[bytes]) -> str:
    """The first error, less libcamera's time stamp: a repeated failure is then logged only once."""
    log.seek(0)
    text = log.read(_LOG_BYTES).decode(errors="replace")
    found = re.search(r"(?:ERROR|FATAL|WARNING: erroneous pipeline):? *(.+)", text)
    return f"{found[1].rstrip('.')}; see docs/car/camera.md" if found else "it gave no reason"
