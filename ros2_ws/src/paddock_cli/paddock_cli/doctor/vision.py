"""Takes a frame from the camera, and runs the detector once."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from queue import Empty, SimpleQueue

import cv2
import numpy as np

from paddock_cli.doctor.device import access_fault, holder_fault
from paddock_cli.doctor.finding import Finding, fail, ok, warn
from paddock_cli.doctor.picture import Viewer, check_upright
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.devices import CameraSettings
from paddock_core.settings.paths import setting_path
from paddock_core.vision import Frame, rotated
from paddock_perception.camera.calibration import load_calibration
from paddock_perception.camera.capture import Capture
from paddock_perception.camera.libcamera import LIBCAMERA, source_of

_FRAME_WITHIN_S = 25.0
# A camera's first frames are dark or glaring.
_SETTLING_FRAMES, _SETTLING_S = 20, 0.5
_CONNECT = "Connect the camera, or set camera.device; docs/car/camera.md says how."


def check_camera(settings: Settings, viewer: Viewer | None = None) -> Iterator[Finding]:
    camera = settings.camera
    source, size = source_of(camera), (camera.width, camera.height)
    if camera.calibration:
        try:
            lens = load_calibration(setting_path("camera.calibration", camera.calibration)).lens
            size = lens.width, lens.height
        except InputError as error:
            yield fail("camera", str(error), "Correct camera.calibration, or leave it empty.")
    missing = fail("camera", f"no camera: {source} does not exist", _CONNECT)
    is_device = source != LIBCAMERA and "!" not in source and not Path(source).is_file()
    if is_device and (fault := access_fault("camera", source, missing)):
        yield fault
    elif isinstance(frame := _settled_frame(camera), str):
        held = holder_fault("camera", source) if source.startswith("/dev/video") else None
        yield held or fail("camera", f"no camera: {frame}", _CONNECT)
    else:
        yield _judge_size(frame, size, camera)
        yield check_upright(rotated(frame.image, camera.rotate_deg), camera.rotate_deg, viewer)


def check_model(settings: Settings) -> Iterator[Finding]:
    # Here, so that a missing runtime does not take the camera's check with it.
    from paddock_perception.detector.loading import load_configured

    picture = np.zeros((settings.camera.height, settings.camera.width, 3), np.uint8)
    try:
        detector = load_configured(settings.perception)
        detector.detect(picture)
    except InputError as error:
        advice = (
            "Correct perception.model and perception.runtime. An empty model is the shipped one."
        )
        yield fail("model", str(error), advice)
        return
    began_s = time.perf_counter()
    detector.detect(picture)
    spent_ms = 1000 * (time.perf_counter() - began_s)
    name = settings.perception.model or f"the shipped detector, in {settings.perception.runtime}"
    yield ok("model", f"{name}: {spent_ms:.0f} ms for an empty frame")


def _settled_frame(camera: CameraSettings) -> Frame | str:
    """Or the reason why there is none."""
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    outcomes = SimpleQueue[Frame | str]()
    with closing(Capture(camera, time.monotonic, outcomes.put, outcomes.put)) as capture:
        capture.start()
        try:
            latest = outcomes.get(timeout=_FRAME_WITHIN_S)
        except Empty:
            return f"{source_of(camera)} gives no frame in {_FRAME_WITHIN_S:g} s"
        with suppress(Empty):
            for _ in range(0 if isinstance(latest, str) else _SETTLING_FRAMES):
                if isinstance(newer := outcomes.get(timeout=_SETTLING_S), str):
                    break
                latest = newer
        return latest


def _judge_size(frame: Frame, size: tuple[int, int], camera: CameraSettings) -> Finding:
    rows, columns = frame.image.shape[:2]
    text = f"{source_of(camera)} gives {columns}×{rows}"
    if (columns, rows) == size:
        return ok("camera", text)
    text += f", not {size[0]}×{size[1]}"
    if camera.calibration:
        return fail("camera", text, "Give camera.calibration a file for this size.")
    advice = (
        "Set camera.width and camera.height to a size that it has, and check camera.across_deg."
    )
    return warn("camera", text, advice)
