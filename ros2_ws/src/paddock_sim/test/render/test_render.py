import math
from dataclasses import astuple

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from training.sightings import sightings

from paddock_core.arena.cards import BULLSEYE, NAMES
from paddock_core.arena.layout import Face
from paddock_core.blocks import Block, Card
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.vision import Intrinsics
from paddock_sim.render.artwork import Design
from paddock_sim.render.decal import Decal
from paddock_sim.render.renderer import Renderer
from paddock_sim.render.shapes import ink
from paddock_sim.render.solids import draw_sides, side_of
from paddock_sim.render.viewpoint import Viewpoint, upright

LENS = Intrinsics.from_field_of_view(640, 480, math.radians(62.2))
SMALL_LENS = Intrinsics(161, 121, 130, 135, 78, 63)
NORTH = math.pi / 2
TARGET = Block((0.95, 1.0, 1.05, 1.1), 0.15, (Card(BULLSEYE, Face.S),))
CAMERA = Pose(1.0, 0.7, NORTH)


def blank():
    return np.zeros((480, 640, 3), np.uint8)


def test_same_seed_gives_the_same_pixels_and_another_seed_does_not():
    first, again, other = (Renderer([TARGET], SMALL_LENS, 0.1, seed) for seed in (1, 1, 2))
    for camera in (CAMERA, CAMERA.advance(0.1)):
        frame = first.render(camera)
        assert np.array_equal(frame, again.render(camera))
        assert not np.array_equal(frame, other.render(camera))


def test_seeds_give_both_designs():
    assert {Renderer([], SMALL_LENS, 0.1, seed).design for seed in range(6)} == set(Design)


def test_clutter_stays_put_while_noise_changes():
    renderer = Renderer([TARGET], LENS, 0.1, 3)
    before, away, after = (renderer.render(pose) for pose in (CAMERA, Pose(1, 0.7, 0), CAMERA))
    assert 0 < cv2.absdiff(before, after).mean() < 8 < cv2.absdiff(before, away).mean()


@given(st.floats(0.2, 1.5), st.floats(-1.0, 1.0), st.floats(-0.3, 0.3), st.floats(-3.2, 3.2))
def test_card_covers_the_pixels_that_the_pinhole_model_gives(distance_m, aslant, bearing, yaw):
    face = Pose(0.4, 0.7, yaw)
    camera = face.compose(Pose(yaw=aslant)).compose(Pose(distance_m, 0, math.pi + bearing))
    corners = upright(face, 0.06, 0.15, 0.06)
    viewpoint, frame = Viewpoint(LENS, camera, 0.1), blank()
    white = Decal(np.full((256, 256, 3), 255, np.uint8))
    white.lay(frame, viewpoint.homography(corners), viewpoint.outline(corners))

    drawn = cv2.moments(frame[..., 0])
    projected = [LENS.project(*camera.to_local(x, y), z - 0.1) for x, y, z in corners]
    wanted = cv2.moments(np.array(projected, np.float32))
    assert drawn["m00"] / 255 == pytest.approx(wanted["m00"], rel=0.02)
    for axis in ("m10", "m01"):
        assert drawn[axis] / drawn["m00"] == pytest.approx(wanted[axis] / wanted["m00"], abs=0.2)


@pytest.mark.parametrize(("offset_m", "seed"), [(0.0, 0), (0.08, 1), (-0.08, 2)])
def test_whole_frame_has_the_bullseye_where_it_projects(offset_m, seed):
    wall = Block((0.7, 1.0, 1.3, 1.1), 0.15, (Card(BULLSEYE, Face.S, offset_m),))
    frame = Renderer([wall], LENS, 0.1, seed).render(CAMERA)
    column, row = LENS.project(0.3, -offset_m, 0.02)
    left, top = round(column) - 46, round(row) - 46
    rows, columns = np.nonzero(frame[top : top + 93, left : left + 93, 1] > 90)
    assert (left + columns.mean(), top + rows.mean()) == pytest.approx((column, row), abs=0.7)


def test_near_block_hides_a_long_wall_whose_middle_is_nearer():
    wall, block = Block((-1.0, 0.3, 1.6, 0.4), 0.15), Block((0.9, 0.15, 1.0, 0.25), 0.15)
    sides = [side_of(wall, Face.S, (200, 0, 0), 0), side_of(block, Face.W, (0, 200, 0), 0)]
    column, row = (round(axis) for axis in LENS.project(0.9, 0.22, 0))
    for order in (sides, sides[::-1]):
        frame = blank()
        draw_sides(frame, Viewpoint(LENS, Pose(), 0.1), order)
        assert frame[row, column].argmax() == 1
        assert frame[row, 20].argmax() == 0 < frame[row, 20, 0]


def test_camera_above_a_block_sees_its_top():
    frame = blank()
    draw_sides(frame, Viewpoint(LENS, CAMERA, 0.25), [side_of(TARGET, Face.S, (0, 0, 200), 0)])
    column, row = (round(axis) for axis in LENS.project(0.35, 0, -0.1))
    assert frame[row, column, 2] == 200


@pytest.fixture(scope="module")
def small_renderer():
    return Renderer([TARGET], SMALL_LENS, 0.1, 0)


@pytest.mark.filterwarnings("error")
@settings(max_examples=300)
@given(
    st.floats(-5, 5) | st.floats(0.94, 1.06),
    st.floats(-5, 5) | st.floats(0.98, 1.12),
    st.floats(-4, 4),
)
def test_any_pose_gives_a_frame_even_inside_a_block(small_renderer, x, y, yaw):
    frame = small_renderer.render(Pose(x, y, yaw))
    assert (frame.shape, frame.dtype) == ((121, 161, 3), np.uint8)


@pytest.mark.parametrize("handwritten", [False, True])
def test_every_card_has_ink_of_its_own_three_quarters_tall(handwritten):
    masks = [ink(symbol, handwritten) for symbol in NAMES]
    assert len({mask.tobytes() for mask in masks}) == len(NAMES)
    for mask in masks:
        assert cv2.boundingRect(mask)[3] / len(mask) == pytest.approx(0.75, abs=0.035)


@pytest.mark.parametrize(
    ("symbol", "tip"), [(36, (0, -1)), (37, (0, 1)), (38, (1, 0)), (39, (-1, 0))]
)
def test_arrow_is_widest_on_the_side_that_it_points_to(symbol, tip):
    mask = ink(symbol, handwritten=False)
    across = np.array([tip[1], tip[0]]) * 70
    head, tail = (128 + across + side * np.array(tip) * 12 for side in (1, -1))
    assert (mask[head[1], head[0]], mask[tail[1], tail[0]]) == (255, 0)


def test_sighting_gives_the_projected_box():
    (seen,) = sightings([TARGET], LENS, 0.1, CAMERA)
    corners = *LENS.project(0.3, 0.03, 0.05), *LENS.project(0.3, -0.03, -0.01)
    assert astuple(seen.box) == pytest.approx(corners)
    assert (seen.visible, seen.distance_m, seen.off_normal_rad) == pytest.approx((1, 0.3, 0))


def test_sighting_counts_what_a_block_or_the_frame_hides():
    in_front = Block((1.0, 0.85, 1.1, 0.95), 0.15)
    assert sightings([TARGET, in_front], LENS, 0.1, CAMERA)[0].visible == 0.5
    assert (
        sightings([TARGET], LENS, 0.1, Pose(1, 0.7, NORTH + math.radians(31.1)))[0].visible == 0.5
    )
    assert sightings([TARGET], LENS, 0.1, Pose(1, 1.5, -NORTH)) == []


def test_unknown_card_and_buried_camera_are_refused():
    with pytest.raises(InputError, match="no card has the id 10"):
        Renderer([Block(TARGET.bounds, 0.15, (Card(10, Face.S),))], LENS, 0.1, 0)
    with pytest.raises(InputError, match="above the ground"):
        Renderer([], LENS, 0.0, 0)
