import math

import numpy as np
import pytest

from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.vision import Frame, Intrinsics, rotated
from paddock_perception.camera.component import CAPTURED, Camera
from paddock_ros import topics
from paddock_ros.bus import Bus

SENSOR = Intrinsics.from_field_of_view(640, 480, math.radians(Settings().camera.across_deg))


@pytest.mark.parametrize(("tilt_deg", "turn_deg"), [(12, 0), (15, 180), (-8, 90)])
def test_a_tilted_camera_shows_a_point_where_a_level_one_would(tilt_deg, turn_deg):
    left_m, up_m, tilt = 0.2, 0.1, math.radians(tilt_deg)
    lens = SENSOR.rotated(turn_deg)
    along_m = math.cos(tilt) + up_m * math.sin(tilt)
    column, row = lens.project(along_m, left_m, up_m * math.cos(tilt) - math.sin(tilt))
    upright = np.zeros((lens.height, lens.width, 3), np.uint8)
    upright[round(row), round(column)] = 255

    mount = {"camera.tilt_deg": tilt_deg, "camera.rotate_deg": turn_deg}
    bus, frames = Bus([Camera(changed(Settings(), mount))]), []
    bus.subscribe(topics.IMAGE, frames.append)
    bus.publish(CAPTURED, Frame(1.0, rotated(upright, -turn_deg)))
    bus.advance(0.1)

    row, column = divmod(frames[0].image[:, :, 0].argmax(), lens.width)
    assert (column, row) == pytest.approx(lens.project(1.0, left_m, up_m), abs=1)
