import math
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddock_core.arena.layout import START, Face, Obstacle
from paddock_core.camera_mount import CameraMount
from paddock_core.geometry import Pose, wrap_angle
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.settings.vehicle import Vehicle
from paddock_core.vision import Box, Intrinsics

POSES = st.builds(Pose, st.floats(-5, 5), st.floats(-5, 5), st.floats(-math.pi, math.pi))
LENGTHS, CURVATURES = st.floats(-1, 1), st.floats(-4, 4)
ARCS = st.lists(st.builds(Arc, LENGTHS, CURVATURES), max_size=5).map(tuple)
PATHS = st.builds(DrivePath, POSES, ARCS)


def same(pose, other):
    return pose.distance_to(other) + abs(wrap_angle(pose.yaw - other.yaw)) < 1e-9


@given(st.floats(-100, 100))
def test_a_wrapped_angle_points_the_same_way(angle):
    wrapped = wrap_angle(angle)
    assert abs(wrapped) <= math.pi
    assert math.dist(Pose(yaw=angle).to_parent(1), Pose(yaw=wrapped).to_parent(1)) < 1e-9


def test_left_of_a_car_that_faces_north_is_west():
    assert START.to_parent(0.5, 0.1) == pytest.approx((0.1, 0.7))
    assert START.to_local(0.1, 0.7) == pytest.approx((0.5, 0.1))


@given(POSES, POSES, POSES)
def test_poses_compose_as_transforms(a, b, c):
    assert same(a.compose(b).compose(c), a.compose(b.compose(c)))
    assert same(a.inverse().compose(a.compose(b)), b)


@pytest.mark.parametrize(
    ("gear", "curvature", "end"),
    [
        (1, 2, Pose(0.5, 0.5, math.pi / 2)),
        (1, -2, Pose(0.5, -0.5, -math.pi / 2)),
        (-1, 2, Pose(-0.5, 0.5, -math.pi / 2)),
        (-1, 0, Pose(-math.pi / 4, 0, 0)),
    ],
)
def test_a_quarter_circle_ends_where_it_should(gear, curvature, end):
    assert same(Pose().advance(gear * math.pi / 4, curvature), end)


@given(POSES, LENGTHS, LENGTHS, CURVATURES)
def test_two_stretches_of_one_arc_add_up(pose, first_m, second_m, curvature):
    in_two = pose.advance(first_m, curvature).advance(second_m, curvature)
    assert same(in_two, pose.advance(first_m + second_m, curvature))


def test_interpolation_turns_the_short_way_round():
    assert same(Pose(0, 0, 3).towards(Pose(2, 4, -3), 0.5), Pose(1, 2, math.pi))


@given(PATHS)
def test_waypoints_run_from_start_to_end_in_short_steps_in_their_gear(path):
    points = path.waypoints(0.02)
    assert points[0].pose == path.start
    assert same(points[-1].pose, path.end)
    for before, after in pairwise(points):
        assert before.pose.distance_to(after.pose) <= 0.02 + 1e-9
        assert before.pose.to_local(*after.pose.point)[0] * after.gear >= -1e-9


@given(PATHS)
def test_pieces_join_up_and_change_gear_only_between_them(path):
    pieces = path.pieces()
    assert sum(piece.length_m for piece in pieces) == pytest.approx(path.length_m)
    assert all(len({arc.gear for arc in piece.arcs}) == 1 for piece in pieces)
    for before, after in pairwise(pieces):
        assert (after.start, after.arcs[0].gear) == (before.end, -before.arcs[0].gear)


@pytest.mark.parametrize(
    ("face", "middle"),
    [
        (Face.N, Pose(0.55, 1.0, math.pi / 2)),
        (Face.E, Pose(0.6, 0.95, 0)),
        (Face.S, Pose(0.55, 0.9, -math.pi / 2)),
        (Face.W, Pose(0.5, 0.95, math.pi)),
    ],
)
def test_a_face_looks_outwards_from_the_edge_of_its_cell(face, middle):
    assert same(Obstacle(1, 5, 9, Face.N).face_pose(face), middle)


def test_the_body_and_camera_stand_round_the_rear_axle():
    corners = [(0.1, 0.38), (0.1, 0.17), (0.3, 0.17), (0.3, 0.38)]
    assert Vehicle().corners(START) == [pytest.approx(corner) for corner in corners]
    assert same(CameraMount.of(Settings()).in_plan(START), Pose(0.2, 0.38, math.pi / 2))


def test_the_speed_limit_falls_to_the_lock_speed_and_bounds_sideways_acceleration():
    limits = [Vehicle().speed_limit_mps(curvature) for curvature in (0, 1 / 0.28, -1 / 0.28)]
    assert limits == pytest.approx([0.75, 0.35, 0.35])
    assert Vehicle(lateral_mps2=0.08).speed_limit_mps(2) == pytest.approx(0.2)


def test_the_edge_of_the_field_of_view_is_the_edge_of_the_picture():
    lens = Intrinsics.from_field_of_view(640, 480, math.pi / 2)
    assert lens.project(1, 1, 0.75) == pytest.approx((-0.5, -0.5))


def test_overlap_is_intersection_over_union():
    box = Box(0, 0, 2, 2)
    assert [box.overlap(b) for b in (box, Box(1, 1, 3, 3), Box(3, 3, 4, 4))] == [1, 1 / 7, 0]
