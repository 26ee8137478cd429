"""Each truth of the camera, in rendered pixels and in the stand-in's boxes.

The oracle is scipy's rotations and OpenCV's projection.
"""

import math
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.layout import Face
from paddock_core.blocks import Block, Card
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import StampedPose
from paddock_core.vehicle_model import mounts, urdf
from paddock_core.vision import Frame, rotated
from paddock_sim.render.motion import Motion, as_if_moving
from paddock_sim.vehicle.camera import SimulatedCamera, lens_of
from paddock_sim.vehicle.geometric import GeometricDetector

BLOCK = Block((0.65, -0.5, 0.75, 0.3), 0.15, (Card(BULLSEYE, Face.W, -0.04),))
MIDDLE = 0.65, -0.06, 0.12
CORNERS = [(0.65, MIDDLE[1] + y, MIDDLE[2] + z) for y in (-0.03, 0.03) for z in (-0.03, 0.03)]
STAMP_S = 1.0
STILL, TURNING, STRAIGHT = (0, 0), (0.35, 3.6), (0.75, 0)


def settings_of(others=None, **truth):
    changes = {f"truth.{name}": value for name, value in truth.items()}
    return changed(Settings(), {"sim.miss_rate": 0} | changes | (others or {}))


def car_at(time_s, moving):
    return Pose().advance(moving[0] * time_s, moving[1])


def seen(settings, moving=STILL):
    """The upright frame, and the stand-in, of a car that passes the origin at the stamp."""
    camera, stand_in = SimulatedCamera(settings, [BLOCK]), GeometricDetector(settings, [BLOCK])
    for step in range(-4, 1):
        truth = StampedPose(STAMP_S + step * 0.02, car_at(step * 0.02, moving))
        frame = camera.look(truth)
        stand_in.truth.add(truth)
    return rotated(frame.image, settings.camera.rotate_deg), stand_in


def boxes(stand_in, count=300):
    found = [card.box for _ in range(count) for card in stand_in.detect(Frame(STAMP_S, None))]
    return np.array([(box.left, box.top, box.right, box.bottom) for box in found])


def pixel(point, lens, car, pitch_deg=0, yaw_deg=0, roll_deg=0, left_m=0):
    angles = math.degrees(car.yaw) + yaw_deg, -pitch_deg, roll_deg
    to_camera = Rotation.from_euler("ZYX", angles, degrees=True).inv()
    ahead, left, up = to_camera.apply(np.subtract(point, (*car.to_parent(0.18, left_m), 0.1)))
    matrix = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])
    optical = np.array([[-left, -up, ahead]])
    return cv2.projectPoints(optical, np.zeros(3), np.zeros(3), matrix, None)[0].ravel()


def ink(image, near, reach=45):
    """The middle of the bullseye's white, and its variance across."""
    left, top = (round(axis) - reach for axis in near)
    patch = image[top + 12 : top + 2 * reach - 12, left : left + 2 * reach].mean(axis=2)
    moments = cv2.moments(np.maximum(patch - np.median(patch[:, [0, -1]]), 0))
    middle = left + moments["m10"] / moments["m00"], top + 12 + moments["m01"] / moments["m00"]
    return np.array(middle), moments["mu20"] / moments["m00"]


def white_middle(image, near):
    left, top = (round(axis) - 30 for axis in near)
    rows, columns = np.nonzero(image[top : top + 61, left : left + 61, 1] > 90)
    return left + columns.mean(), top + rows.mean()


def assert_card_is_where(settings, moving, where):
    image, stand_in = seen(settings, moving)
    assert white_middle(image, where(MIDDLE)) == pytest.approx(where(MIDDLE), abs=0.8)
    corners = np.array([where(corner) for corner in CORNERS])
    wanted = [*corners.min(axis=0), *corners.max(axis=0)]
    assert boxes(stand_in).mean(axis=0) == pytest.approx(wanted, abs=0.4)


@pytest.mark.parametrize(
    "mount",
    [
        {"pitch_deg": 12},
        {"pitch_deg": -12},
        {"yaw_deg": 3},
        {"roll_deg": 3},
        {"left_m": 0.015},
        {"pitch_deg": -15, "yaw_deg": 10, "roll_deg": -12, "left_m": -0.02},
    ],
    ids=str,
)
def test_card_shows_where_the_true_mount_puts_it_whatever_the_car_believes(mount):
    level = dict.fromkeys(("pitch_deg", "yaw_deg", "roll_deg", "left_m"), 0)
    beliefs = {"camera.tilt_deg": 5, "camera.yaw_deg": -4, "camera.left_m": 0.05}
    settings = settings_of(beliefs, **{f"camera_{k}": v for k, v in (level | mount).items()})
    lens = lens_of(settings)
    assert math.dist(pixel(MIDDLE, lens, Pose()), pixel(MIDDLE, lens, Pose(), **mount)) > 3
    assert_card_is_where(settings, STILL, lambda point: pixel(point, lens, Pose(), **mount))


def test_mount_that_is_not_set_is_the_stated_one():
    stated = {"tilt_deg": 5, "yaw_deg": -4, "roll_deg": 6, "left_m": 0.05}
    settings = settings_of({f"camera.{name}": value for name, value in stated.items()})
    lens = lens_of(settings)
    assert_card_is_where(
        settings, STILL, lambda point: pixel(point, lens, Pose(), *stated.values())
    )


@pytest.mark.parametrize("pitch_deg", [-20, 20])
def test_tilted_frame_has_no_black_border(pitch_deg):
    settings = settings_of(camera_pitch_deg=pitch_deg, camera_roll_deg=15)
    image = SimulatedCamera(settings, []).look(StampedPose(0, Pose(1, 1))).image
    assert (image.max(axis=2) < 12).mean() < 0.001


@pytest.mark.parametrize(
    ("moving", "readout_s", "rotate_deg"),
    [(TURNING, 0.03, 0), (STRAIGHT, 0.06, 0), (TURNING, 0.03, 180), (TURNING, 0.03, 90)],
)
def test_each_row_of_the_sensor_shows_the_world_at_its_own_time(moving, readout_s, rotate_deg):
    others = {"camera.rotate_deg": rotate_deg}
    settings = settings_of(others, readout_s=readout_s, camera_pitch_deg=-12)
    lens = lens_of(settings)
    sensor_rows = rotated(np.indices((480, 640))[0], rotate_deg)

    def exposed(point):
        late_s = 0.0
        for _ in range(5):
            column, row = at = pixel(point, lens, car_at(late_s, moving), -12)
            late_s = (sensor_rows[round(row), round(column)] - 239.5) / 480 * readout_s
        return at

    assert math.dist(exposed(MIDDLE), pixel(MIDDLE, lens, Pose(), -12)) > 1.5
    assert_card_is_where(settings, moving, exposed)


@pytest.mark.parametrize("exposure_s", [0.012, 0.025])
def test_card_is_smeared_over_the_pixels_that_it_crosses_during_the_exposure(exposure_s):
    lens = lens_of(Settings())
    first, last = (pixel(MIDDLE, lens, car_at(s * exposure_s / 2, TURNING)) for s in (-1, 1))
    near = pixel(MIDDLE, lens, Pose())
    sharp, smeared = (
        ink(seen(settings_of(exposure_s=each), TURNING)[0], near) for each in (0, exposure_s)
    )
    # An even smear adds a twelfth of its square to the variance.
    assert math.sqrt(12 * (smeared[1] - sharp[1])) == pytest.approx(last[0] - first[0], rel=0.15)
    assert smeared[0] == pytest.approx(sharp[0], abs=0.5)


def test_shutter_leaves_no_trace_at_rest():
    slow = settings_of(exposure_s=0.1, readout_s=0.1)
    assert np.array_equal(seen(slow)[0], seen(settings_of())[0])


def test_picture_of_unknown_depths_is_sheared_and_smeared_by_the_turn():
    lens, line = lens_of(Settings()), np.zeros((480, 640, 3), np.uint8)
    line[:, 320] = 255
    motion = Motion(yaw_rps=1.0, exposure_s=0.025, delay_s_px=(0, 0.03 / 480))
    image = as_if_moving(line, lens, motion)[..., 0]
    for row, late_s in ((0, -0.015), (479, 0.015)):
        middle = np.average(np.arange(640), weights=image[row])
        assert middle - 320 == pytest.approx(lens.fx * late_s, abs=0.2)
        assert 255 / image[row].max() == pytest.approx(lens.fx * 0.025, abs=1)


def test_blur_makes_the_stand_ins_boxes_noisier_and_then_costs_it_the_card():
    sharp, soft, poor, lost = (
        boxes(seen(settings_of({"sim.geometric": True}, exposure_s=each), TURNING)[1])
        for each in (0, 0.015, 0.022, 0.03)
    )
    assert (len(sharp), len(soft), len(lost)) == (300, 300, 0)
    assert 60 < len(poor) < 240
    assert 1.4 * sharp.std(axis=0).mean() < soft.std(axis=0).mean()


def test_tf_and_the_urdf_show_the_stated_mount_and_not_the_true_one():
    stated = {"tilt_deg": 10, "yaw_deg": -4, "roll_deg": 6, "left_m": 0.05}
    settings = settings_of({f"camera.{k}": v for k, v in stated.items()}, camera_pitch_deg=-5)
    (link,) = (mount for mount in mounts(settings) if mount.frame == "camera_link")
    origin = ElementTree.fromstring(urdf(settings)).find("joint[@name='camera_link_mount']/origin")
    assert [*map(float, origin.get("rpy").split())] == pytest.approx(link.rpy)
    assert link.at == (0.18, 0.05, 0.1)
    (ahead, left, up), side = Rotation.from_euler("xyz", link.rpy).apply(np.eye(3)[:2])
    assert np.degrees([math.asin(up), math.atan2(left, ahead)]) == pytest.approx([10, -4])
    assert side[2] == pytest.approx(math.sin(math.radians(6)), rel=0.02)
