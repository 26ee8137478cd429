"""Where the true blocks stand, and that the scorers judge by them."""

import math
from itertools import combinations

import numpy as np
import pytest
from shapely import Polygon

from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.layout import Arena, Face, Obstacle
from paddock_core.arena.layout_file import Layout
from paddock_core.geometry import Pose
from paddock_core.mission import Outcome
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import Side, StampedPose
from paddock_core.vision import Frame
from paddock_missions.score import Evidence
from paddock_sim.judging import name_touches, verdict_on
from paddock_sim.task1.stage import Task1Stage
from paddock_sim.task2.course import Task2Course
from paddock_sim.task2.stage import Task2Stage
from paddock_sim.vehicle.camera import SimulatedCamera, lens_of
from paddock_sim.vehicle.geometric import GeometricDetector
from paddock_sim.vehicle.world import World

WORST = {"truth.block_offset_m": 0.02, "truth.block_turn_deg": 8}
COURSE = Task2Course(1.0, 1.0, 1.2, 0.5, (Side.LEFT, Side.RIGHT))


def task1(cells, changes):
    arena = Arena(tuple(Obstacle(n, *cell, Face.S) for n, cell in enumerate(cells, 1)))
    return Task1Stage(changed(Settings(), changes), Layout(arena, {}))


def task2(changes):
    return Task2Stage(changed(Settings(), {"sim.task": "task2"} | changes), COURSE)


def displacement(block, centre):
    """The shift as a complex number, and the turn in degrees, from the corners alone."""
    corners = [complex(*corner) for corner in block.corners]
    return sum(corners) / 4 - complex(*centre), np.angle(corners[1] - corners[0], deg=True)


def displacements(stage):
    pairs = zip(stage.blocks, stage.arena.obstacles, strict=True)
    return np.array([displacement(block, obstacle.centre) for block, obstacle in pairs]).T


def test_each_lone_block_is_off_by_the_stated_amounts_in_a_way_of_its_own():
    shifts, turns = displacements(task1([(x, y) for x in (6, 10, 14) for y in (6, 10, 14)], WORST))
    assert abs(shifts) == pytest.approx([0.02] * 9)
    assert set(turns.real.round(6)) == {-8, 8}
    assert len(set(shifts.round(4))) == 9


def test_blocks_in_a_row_are_still_shifted_and_turned_in_full():
    for seed in range(10):
        shifts, turns = displacements(task1([(8, 9), (9, 9), (10, 9)], WORST | {"sim.seed": seed}))
        assert abs(shifts) == pytest.approx([0.02] * 3, abs=0.0011)
        assert abs(turns) == pytest.approx([8] * 3)


@pytest.mark.parametrize(("offset_m", "turn_deg"), [(0.02, 8), (0.1, 30)])
def test_no_block_stands_in_another_or_on_the_car(offset_m, turn_deg):
    truth = {"truth.block_offset_m": offset_m, "truth.block_turn_deg": turn_deg}
    patch = [(x, y) for x in range(5) for y in range(4, 8)]
    for seed in range(30):
        cells = np.random.default_rng(seed).permutation(patch)[:9].tolist()
        stage = task1(cells, truth | {"sim.seed": seed, "sim.world": "rough"})
        car = stage.settings.vehicle.corners(World(stage.settings, [], stage.start).pose)
        shapes = [Polygon(car), *(Polygon(block.corners) for block in stage.blocks)]
        assert max(a.intersection(b).area for a, b in combinations(shapes, 2)) < 1e-8


def test_task2s_obstacles_shift_and_the_long_one_swings_only_as_far_as_a_short_one():
    first, second, *walls = task2(WORST).blocks
    (one, one_deg), (two, two_deg) = displacement(first, (0, 1.05)), displacement(second, (0, 2.15))
    assert (abs(one), abs(two), abs(one_deg)) == pytest.approx((0.02, 0.02, 8))
    assert 0.6 * math.radians(abs(two_deg)) == pytest.approx(0.15 * math.radians(8), rel=0.002)
    assert walls == task2({}).blocks[2:]


def test_task2s_sides_are_judged_against_the_true_obstacle():
    stage = task2({"truth.block_offset_m": 0.1})
    x, y = stage.blocks[0].middle.point
    assert abs(x) > 0.02
    for aside_m, wrong in ((-0.01, False), (0.01, True)):
        track = [stage.start, Pose(x + aside_m, y - 0.01), Pose(x + aside_m, y + 0.01)]
        evidence = Evidence(outcome=Outcome.FAILED, time_s=5, track=track)
        assert verdict_on(stage, evidence).details["wrong_side"] is wrong


def test_touch_is_named_by_the_turned_block():
    one, other = task1([(10, 10), (10, 12)], {}).blocks
    turned = other.moved(0, 0, math.pi / 4)
    # The nose is 1 mm from the corner of the turned one, and 11 mm from the other's face.
    x, y = 1.05 - 0.05 * math.sqrt(2) - 0.181, 1.25
    near = one.moved(-0.01, 0.08, 0)
    touches = name_touches([Pose(x, y)], [0], [near, turned], Settings().vehicle)
    assert [touch.solid for touch in touches] == ["obstacle 2"]


def test_rendered_card_is_on_the_shifted_and_turned_block():
    stage = task1([(10, 10)], WORST | {"truth.block_turn_deg": 25})
    (shift,), (turn_deg,) = displacements(stage)
    north = 1.05 + 1.05j + shift + 0.05j * np.exp(1j * math.radians(turn_deg.real))
    car, lens = Pose(1.05, 1.6, -math.pi / 2), lens_of(stage.settings)
    image = SimulatedCamera(stage.settings, stage.blocks).look(StampedPose(0, car)).image
    column, row = lens.project(*car.advance(0.18).to_local(north.real, north.imag), 0.02)
    left, top = round(column) - 44, round(row) - 44
    rows, columns = np.nonzero(image[top : top + 89, left : left + 89, 1] > 90)
    assert (left + columns.mean(), top + rows.mean()) == pytest.approx((column, row), abs=2)


@pytest.mark.parametrize("bullseyes", [True, False])
def test_carpark_shows_three_bullseyes_to_a_car_on_its_way_home(bullseyes):
    stage = task2({"world.carpark_bullseyes": bullseyes, "sim.miss_rate": 0})
    stand_in, lens = GeometricDetector(stage.settings, stage.blocks), lens_of(stage.settings)
    stand_in.truth.add(StampedPose(0, Pose(0, 0.88, -math.pi / 2)))
    found = sorted(stand_in.detect(Frame(0, None)), key=lambda card: card.box.left)
    places = [(0.7, 0.31), (1.2, 0), (0.7, -0.31)] * bullseyes
    assert [(card.symbol, card.box.centre) for card in found] == [
        (BULLSEYE, pytest.approx(lens.project(*place, 0.02), abs=2.5)) for place in places
    ]
