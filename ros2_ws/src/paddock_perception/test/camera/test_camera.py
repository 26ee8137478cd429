import math
from collections import defaultdict
from itertools import count
from queue import Queue

import cv2
import numpy as np
import pytest

from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.devices import CameraSettings
from paddock_core.signals import Health
from paddock_core.vision import Frame, Intrinsics
from paddock_perception.camera.calibration import load_calibration
from paddock_perception.camera.capture import Capture
from paddock_perception.camera.component import CAPTURE_FAILED, CAPTURED, REOPEN, Camera
from paddock_ros import topics
from paddock_ros.bus import Bus

PICTURE = np.zeros((120, 160, 3), np.uint8)
SHADES = [40, 100, 160, 220]
CAMERA_INFO = """\
image_width: 160
image_height: 120
camera_name: front
camera_matrix: {rows: 3, cols: 3, data: [100., 0., 80., 0., 110., 60., 0., 0., 1.]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [-0.3, 0, 0, 1e-09, 0]}
"""


class Rig:
    def __init__(self, calibration=None):
        camera = Camera(Settings(), calibration)
        self.bus, self.out = Bus([camera]), defaultdict(list)
        for channel in camera.outputs:
            self.bus.subscribe(channel, self.out[channel].append)

    def run(self, seconds, stamp=None, picture=PICTURE):
        """Returns the health at the end. `stamp` turns the time into each frame's stamp."""
        for _ in range(round(seconds * 10)):
            if stamp:
                self.bus.publish(CAPTURED, Frame(stamp(self.bus.now_s), picture))
            self.bus.advance(self.bus.now_s + 0.1)
        return self.out[topics.CAMERA_HEALTH][-1]


def test_frames_go_out_with_intrinsics_from_the_field_of_view():
    rig = Rig()
    assert rig.run(0.1) == Health(False, "no frame has arrived")
    assert rig.run(5, stamp=float) == Health(True)
    (lens,) = rig.out[topics.CAMERA_INFO]
    assert math.degrees(2 * math.atan(80 / lens.fx)) == pytest.approx(62.2)
    assert (len(rig.out[topics.IMAGE]), rig.out[REOPEN]) == (50, [])


@pytest.mark.parametrize("stamp", [None, lambda _: 1.0], ids=["silent", "frozen"])
def test_health_fails_and_the_device_reopens_when_stamps_stand_for_half_a_second(stamp):
    rig = Rig()
    rig.run(3, stamp=float)
    assert (rig.run(0.3, stamp), rig.out[REOPEN]) == (Health(True), [])
    assert rig.run(0.2, stamp) == Health(False, "no new frame for 0.5 s")
    assert (len(rig.out[REOPEN]), len(rig.out[topics.IMAGE])) == (1, 30)
    rig.run(4.5, stamp)
    assert len(rig.out[REOPEN]) == 3
    assert rig.run(0.1, stamp=float) == Health(True)


def test_a_repeated_failure_is_the_healths_reason_and_is_logged_once():
    rig = Rig()
    for _ in range(3):
        rig.bus.publish(CAPTURE_FAILED, "unplugged")
    assert rig.run(0.1) == Health(False, "unplugged")
    assert [line.text for line in rig.out[topics.ROSOUT]] == ["unplugged"]


def calibration(folder, text=CAMERA_INFO):
    (folder / "front.yaml").write_text(text)
    return load_calibration(folder / "front.yaml")


def test_a_camera_info_file_gives_the_intrinsics_and_straightens_frames(tmp_path):
    rig, bent = Rig(calibration(tmp_path)), PICTURE.copy()
    # 0.6 from the axis shows at 0.6 × (1 − 0.3 × 0.6²) = 0.535.
    bent[59:62, 133:135] = 255
    rig.run(0.1, float, bent)
    assert rig.out[topics.CAMERA_INFO] == [Intrinsics(160, 120, 100, 110, 80, 60)]
    assert rig.out[topics.IMAGE][0].image[60, :, 0].argmax() == 140


def test_frames_of_another_size_than_the_calibration_are_withheld(tmp_path):
    rig = Rig(calibration(tmp_path))
    assert (
        rig.run(1, float, PICTURE[:60]).reason == "frames are 160×60, but the calibration 160×120"
    )
    assert rig.out[topics.IMAGE] == []


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("camera_matrix", "matrix", "there is no camera_matrix"),
        ("image_width: 160", "", "image_width is None"),
        ("100., 0., ", "", "a list of 9 numbers"),
        ("100.", "0.", "focal lengths above 0"),
        ("110.", "wide", "camera_matrix is 'wide'"),
        ("plumb_bob", "equidistant", "distortion_model is equidistant"),
    ],
)
def test_a_bad_camera_info_file_is_refused_with_its_cause(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=rf"front\.yaml: .*{cause}"):
        calibration(tmp_path, CAMERA_INFO.replace(old, new))


def write_video(file):
    writer = cv2.VideoWriter(str(file), cv2.VideoWriter.fourcc(*"MJPG"), 100, (160, 120))
    for shade in SHADES:
        writer.write(PICTURE + shade)
    writer.release()


@pytest.fixture
def capturing():
    """Starts a capture, and gives it with a function that waits for its next frame or failure."""
    captures = []

    def start(device):
        heard = Queue()
        settings = CameraSettings(device=str(device))
        captures.append(Capture(settings, count().__next__, heard.put, heard.put))
        captures[-1].start()
        return captures[-1], lambda: heard.get(timeout=60)

    yield start
    for capture in captures:
        capture.close()


def test_a_video_plays_in_order_to_its_end_and_again_when_reopened(tmp_path, capturing):
    write_video(video := tmp_path / "drive.avi")
    capture, wait = capturing(video)
    for first in (0, 4):
        frames = [wait() for _ in SHADES]
        assert [frame.image.mean() for frame in frames] == pytest.approx(SHADES, abs=3)
        assert [frame.stamp_s - first for frame in frames] == [0, 1, 2, 3]
        assert wait() == f"the video {video} has ended"
        capture.reopen()


def test_a_source_that_appears_later_is_found_by_reopening(tmp_path, capturing):
    capture, wait = capturing(video := tmp_path / "drive.avi")
    assert wait().startswith(f"cannot open {video}")
    write_video(video)
    capture.reopen()
    assert wait().image.shape == PICTURE.shape


def test_a_file_that_is_no_video_says_so(tmp_path, capturing):
    (notes := tmp_path / "notes.avi").write_text("hello")
    assert capturing(notes)[1]() == f"{notes} is not a video with a frame rate"


def test_a_broken_pipeline_says_so(capturing):
    assert capturing("no_such_source ! appsink")[1]().startswith("cannot open the pipeline")


def test_a_video_is_no_pipeline_for_having_a_mark_in_its_name(tmp_path, capturing):
    write_video(video := tmp_path / "best run!.avi")
    assert capturing(video)[1]().image.shape == PICTURE.shape
