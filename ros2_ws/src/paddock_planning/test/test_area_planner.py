"""Paths inside an area, held to shapely's geometry."""

import math
from pathlib import Path

import numpy as np
import pytest
import shapely

from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings.robot_yaml import load_settings
from paddock_planning.area.planner import NOTHING, AreaPlanner

pytestmark = pytest.mark.slow  # the kernels take a while to compile

PROFILE = Path(__file__).parents[2] / "paddock_bringup/paddock_bringup/config/service.yaml"
SERVICE = load_settings(PROFILE)
VEHICLE = SERVICE.vehicle


def box(west, south, east, north):
    return (west, south), (east, south), (east, north), (west, north)


def post(x, y, radius_m=0.3):
    return complex(x, y) + radius_m * np.exp(1j * np.linspace(0, math.tau, 60))


def room_m(path, obstacles):
    bodies = shapely.polygons([VEHICLE.corners(step.pose) for step in path.waypoints(0.03)])
    return shapely.distance(bodies, obstacles).min()


@pytest.mark.parametrize("seed", range(8))
def test_paths_through_doors_at_any_angle_arrive_and_keep_their_margin(seed):
    rng = np.random.default_rng(seed)
    frame, door_m = Pose(*rng.uniform(-50, 50, 2), rng.uniform(-3, 3)), rng.uniform(0.5, 3.5)
    rooms = box(0, 0, 5, 5), box(4, door_m, 6, door_m + 1.05), box(5.2, 0, 10, 5)
    polygons = [(tuple(frame.to_parent(*corner) for corner in ring),) for ring in rooms]
    planner = AreaPlanner(SERVICE, polygons)
    walls = shapely.union_all([shapely.Polygon(rings[0]) for rings in polygons]).boundary
    points = post(*frame.to_parent(2.8, 2.5))
    for _ in range(5):
        start = frame.compose(Pose(1.0, rng.uniform(1, 4), rng.uniform(-3, 3)))
        goal = frame.to_parent(*rng.uniform((6.2, 0.6), (9.4, 4.4)))
        path = planner.plan(start, goal, points, effort=4)
        assert math.dist(path.end.point, goal) < 1e-5
        assert max(abs(arc.curvature) for arc in path.arcs) <= VEHICLE.max_curvature
        assert room_m(path, walls) > 0.12
        assert room_m(path, shapely.multipoints(points.view(float).reshape(-1, 2))) > 0.14


def test_a_blocked_corridor_is_left_for_the_other_and_two_leave_no_path():
    planner = AreaPlanner(SERVICE, [(box(0, 0, 10, 6), box(3, 1.3, 7, 4.7))])
    start, goal = Pose(1, 0.8, 0), (9.0, 0.8)
    direct = planner.plan(start, goal, NOTHING)
    assert direct.length_m < 9
    assert planner.free_m(direct, NOTHING) == math.inf
    assert planner.free_m(direct, post(5, 0.65)) == pytest.approx(3.05, abs=0.15)
    assert planner.plan(start, goal, post(5, 0.65)).length_m > 14
    assert planner.plan(start, goal, np.concatenate((post(5, 0.65), post(5, 5.35)))) is None


def test_a_wall_thinner_than_a_cell_is_a_wall():
    planner = AreaPlanner(SERVICE, [(box(0, 0, 3, 3),), (box(3.005, 0, 6, 3),)])
    assert planner.plan(Pose(1, 1.5, 0), (5.0, 1.5), NOTHING) is None


def test_a_vehicle_that_is_hemmed_in_drives_clear_without_coming_nearer():
    planner = AreaPlanner(SERVICE, [(box(0, 0, 8, 6),)])
    points = post(3.85, 3.0)
    path = planner.plan(Pose(3, 3, 0), (6.5, 3.0), points)
    assert path.arcs[0].gear == -1
    assert room_m(path, shapely.multipoints(points.view(float).reshape(-1, 2))) > 0.049


@pytest.mark.parametrize(
    ("polygons", "cause"),
    [([], "no `area`"), ([(box(0, 0, 9, 0.6),)], "nowhere"), ([(box(0, 0, 900, 90),)], "spans")],
)
def test_an_unusable_area_is_refused(polygons, cause):
    with pytest.raises(InputError, match=cause):
        AreaPlanner(SERVICE, polygons)
