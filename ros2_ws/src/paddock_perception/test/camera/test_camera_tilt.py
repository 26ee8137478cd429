import numpy as np

from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.vision import Frame
from paddock_perception.camera.component import CAPTURED, Camera
from paddock_ros import topics
from paddock_ros.bus import Bus


def test_a_tilted_cameras_frames_are_not_warped_since_the_estimator_allows_for_the_mount():
    picture = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    mount = {"camera.tilt_deg": 12, "camera.yaw_deg": 3, "camera.roll_deg": -3}
    bus, frames = Bus([Camera(changed(Settings(), mount))]), []
    bus.subscribe(topics.IMAGE, frames.append)
    bus.publish(CAPTURED, Frame(1.0, picture))
    bus.advance(0.1)
    assert np.array_equal(frames[0].image, picture)
