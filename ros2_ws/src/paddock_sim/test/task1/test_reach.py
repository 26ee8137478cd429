import subprocess
import sys

import pytest

from paddock_core.arena.layout import START, Arena, Face, Obstacle
from paddock_core.arena.plan import PlanRequest
from paddock_core.blocks import Block
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_planning.task1.planner import Planner
from paddock_sim.task1.arenas import generate_arena
from paddock_sim.task1.reach import unreadable

FENCE = [(x, 10, "S") for x in range(0, 20, 2)]


def arena(*spots):
    return Arena(tuple(Obstacle(n, x, y, Face(face)) for n, (x, y, face) in enumerate(spots, 1)))


@pytest.mark.parametrize(
    ("spots", "lost"),
    [pytest.param([(10, 10, face)], [], id=f"in the open, facing {face}") for face in "NESW"]
    + [
        pytest.param([(10, 10, "S"), (2, 4, "N")], [], id="with a block before the start"),
        pytest.param([(10, 10, "S"), (10, 8, "S")], [], id="one free cell behind another block"),
        pytest.param([(19, 10, "E")], [1], id="looking out of the arena"),
        pytest.param([(10, 2, "S")], [1], id="with no room before it"),
        pytest.param([(10, 10, "S"), (10, 9, "S")], [1], id="behind another block"),
        pytest.param([(13, 6, "W"), *((10, y, "W") for y in (4, 6, 8))], [1], id="through a slot"),
        pytest.param([(10, 17, "S"), *FENCE], [1], id="beyond a fence"),
        pytest.param([(10, 17, "S"), *FENCE[2:]], [], id="beyond a fence with a gate"),
    ],
)
def test_a_card_is_unreadable_only_where_no_view_can_be_driven_to(spots, lost):
    assert unreadable(arena(*spots), START, Settings()) == lost


def test_it_depends_on_where_the_car_starts():
    assert unreadable(arena((10, 17, "S"), *FENCE), Pose(0.5, 1.5), Settings()) == [*range(2, 12)]


@pytest.mark.parametrize("seed", range(12))
def test_the_planner_visits_every_card_that_is_not_excused(seed):
    layout = generate_arena(seed)
    visited = {
        leg.view.obstacle
        for leg in Planner(Settings()).plan(PlanRequest.of_all(layout, START)).legs
    }
    excused = set(unreadable(layout, START, Settings()))
    assert visited | excused == {obstacle.id for obstacle in layout.obstacles}
    assert len(visited & excused) <= 1


def test_the_judge_loads_nothing_of_the_planner():
    code = "import sys, paddock_sim.task1.reach; sys.exit('paddock_planning' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("hopeless", "truth"),
    [
        ({"camera.tilt_deg": -20}, {"truth.camera_pitch_deg": 0}),
        ({"vehicle.min_radius_m": 10}, {"truth.left_radius_m": 0.3, "truth.right_radius_m": 0.3}),
    ],
)
def test_it_is_the_true_car_that_must_get_the_view(hopeless, truth):
    layout = arena((10, 10, "S"))
    assert unreadable(layout, START, changed(Settings(), hopeless)) == [1]
    assert unreadable(layout, START, changed(Settings(), hopeless | truth)) == []


@pytest.mark.parametrize("pitch_deg", [-12, 12])
def test_a_rough_mount_and_wide_radii_excuse_no_card_in_the_open(pitch_deg):
    truth = {"camera_pitch_deg": pitch_deg, "camera_roll_deg": 3, "left_radius_m": 0.32}
    settings = changed(Settings(), {f"truth.{name}": value for name, value in truth.items()})
    assert unreadable(arena((10, 10, "S"), (5, 15, "E")), START, settings) == []


def test_it_is_the_true_blocks_that_hide_a_card():
    layout = arena((10, 10, "S"), (10, 8, "S"))
    target, other = (Block(obstacle.bounds, 0.15) for obstacle in layout.obstacles)
    assert unreadable(layout, START, Settings(), [target, other]) == []
    assert unreadable(layout, START, Settings(), [target, other.moved(0, 0.02, 0)]) == [1]
    # Turned, it shows its narrow side to a camera that looks past it.
    assert unreadable(layout, START, Settings(), [target, other.moved(0, 0.02, 0.66)]) == []
