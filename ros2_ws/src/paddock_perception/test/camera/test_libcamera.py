"""The libcamera source, through the real gst-launch-1.0 with a test picture in the camera's place.

The stand-in follows `libcamerasrc` of Raspberry Pi's libcamera v0.7.1+rpt20260429: it is live, and
takes `sensor-config`.
"""

import os
import shutil
from contextlib import closing
from itertools import count
from pathlib import Path
from queue import Queue

import pytest

from paddock_core.errors import InputError
from paddock_core.settings.devices import CameraSettings
from paddock_perception.camera import libcamera
from paddock_perception.camera.capture import Capture

pytestmark = pytest.mark.slow

WRAPPER = """#!/bin/bash
echo $$ "$@" >>{log}
for word; do
    case $word in
    libcamerasrc) words+=({source}) ;;
    sensor-config=*) ;;
    *) words+=("$word") ;;
    esac
done
exec {real} "${{words[@]}}"
"""
BLUE_AND_RED = (
    "videotestsrc is-live=true pattern=bar foreground-color=0xffff0000 background-color=0xff0000ff"
)


@pytest.fixture
def camera_is(tmp_path, monkeypatch):
    """Gives the file in which each start notes its process id and its arguments."""
    real, log, wrapper = (
        shutil.which("gst-launch-1.0"),
        tmp_path / "log",
        tmp_path / "gst-launch-1.0",
    )
    assert real, "these tests need gstreamer1.0-tools and gstreamer1.0-plugins-base"
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    def arrange(source):
        wrapper.write_text(WRAPPER.format(log=log, source=source, real=real))
        wrapper.chmod(0o755)
        return log

    return arrange


def capture_of(**settings):
    heard = Queue()
    camera = CameraSettings(**{"device": "libcamera"} | settings)
    capture = Capture(camera, count().__next__, heard.put, heard.put)
    capture.start()
    return closing(capture), lambda: heard.get(timeout=60)


@pytest.mark.parametrize(("width", "height"), [(640, 480), (322, 242)])
def test_frames_come_whole_in_bgr_and_the_process_ends_with_the_capture(camera_is, width, height):
    log = camera_is(BLUE_AND_RED)
    closer, wait = capture_of(width=width, height=height)
    with closer:
        for _ in range(4):
            image = wait().image
            assert image.shape == (height, width, 3)
            assert (image == image[0]).all()
            assert (image[0, 0].argmax(), image[0, -1].argmax()) == (2, 0)
    process, arguments = log.read_text().split(" ", 1)
    assert "libcamerasrc sensor-config=sensor/config,width=1640,height=1232,depth=10 !" in arguments
    assert not Path("/proc", process).exists()


def test_a_camera_that_ends_says_why_and_is_started_again_on_request(camera_is):
    camera_is("no_such_source")
    closer, wait = capture_of(sensor_mode="")
    with closer as capture:
        assert wait() == 'libcamera has ended: no element "no_such_source"; see docs/car/camera.md'
        camera_is(BLUE_AND_RED)
        capture.reopen()
        assert wait().image.shape == (480, 640, 3)


def test_a_camera_that_hangs_is_given_up(camera_is, monkeypatch):
    monkeypatch.setattr(libcamera, "_FIRST_FRAME_S", 0.3)
    camera_is(f"{BLUE_AND_RED} ! identity drop-probability=1")
    closer, wait = capture_of()
    with closer:
        assert wait() == "libcamera gives no frame in 0.3 s"


def test_a_missing_gstreamer_and_a_bad_mode_are_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"needs gst-launch-1\.0"):
        next(libcamera.frames(CameraSettings(), lambda: False))
    with pytest.raises(InputError, match=r"camera\.sensor_mode is '1x1 ! filesink'"):
        libcamera.pipeline(CameraSettings(sensor_mode="1x1 ! filesink"))


def test_auto_takes_libcamera_for_a_ribbon_cable_and_its_raw_device_is_refused(
    monkeypatch, tmp_path
):
    monkeypatch.setattr(libcamera, "_SYSFS", tmp_path)
    (name := tmp_path / "video987/name").parent.mkdir()
    for driver, source in (("HD Webcam C270", "/dev/video0"), ("unicam-image", "libcamera")):
        name.write_text(f"{driver}\n")
        assert libcamera.source_of(CameraSettings()) == source
    closer, wait = capture_of(device="/dev/video987")
    with closer:
        assert wait().endswith("raw data; set camera.device to libcamera")
