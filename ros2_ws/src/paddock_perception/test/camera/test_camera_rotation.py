import math

import numpy as np
import pytest

from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.vision import Frame, Intrinsics, rotated
from paddock_perception.camera.calibration import Calibration
from paddock_perception.camera.component import CAPTURED, Camera
from paddock_ros import topics
from paddock_ros.bus import Bus

SENSOR = Intrinsics(160, 120, 100, 120, 70, 50)


def published(turn_deg, image, calibration=None):
    settings = changed(Settings(), {"camera.rotate_deg": turn_deg})
    bus, heard = Bus([Camera(settings, calibration)]), []
    bus.subscribe(topics.CAMERA_INFO, heard.append)
    bus.subscribe(topics.IMAGE, heard.append)
    bus.publish(CAPTURED, Frame(1.0, image))
    bus.advance(0.1)
    return heard[0], heard[1].image


def test_a_quarter_turn_is_clockwise():
    assert rotated(np.array([[1, 2], [3, 4]], np.uint8), 90).tolist() == [[3, 1], [4, 2]]


@pytest.mark.parametrize("turn_deg", [0, 90, 180, 270])
def test_a_point_shows_where_the_turned_intrinsics_put_it(turn_deg):
    left_m, up_m, roll = 0.3, 0.1, math.radians(turn_deg)
    # The camera is rolled clockwise by this much, as seen from behind it.
    seen_left_m = left_m * math.cos(roll) + up_m * math.sin(roll)
    seen_up_m = up_m * math.cos(roll) - left_m * math.sin(roll)
    column, row = SENSOR.project(1.0, seen_left_m, seen_up_m)
    image = np.zeros((120, 160, 3), np.uint8)
    image[round(row), round(column)] = 255

    lens, upright = published(turn_deg, image, Calibration(SENSOR, (0.0,) * 5))
    assert upright.shape[:2] == (lens.height, lens.width)
    ((row, column),) = np.argwhere(upright[:, :, 0])
    assert (column, row) == pytest.approx(lens.project(1.0, left_m, up_m))


def test_a_camera_on_its_side_sees_less_from_left_to_right():
    camera = changed(Settings(), {"camera.rotate_deg": "270"}).camera
    lens, _ = published(270, np.zeros((480, 640, 3), np.uint8))
    assert (lens.width, lens.height) == camera.upright_size == (480, 640)
    across_deg = 2 * math.degrees(math.atan(240 / lens.fx))
    assert across_deg == pytest.approx(camera.upright_across_deg) == pytest.approx(48.7, abs=0.1)


def test_a_turn_that_is_no_quarter_is_refused():
    with pytest.raises(InputError, match=r"camera\.rotate_deg is 45; use 0 or 90 or 180 or 270"):
        changed(Settings(), {"camera.rotate_deg": 45})
