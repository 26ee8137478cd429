"""Plans for the blocks and the camera as the car has found them."""

import math
import random
from dataclasses import replace

import pytest
from plan_audit import NOSE_M, SIDE_M, TAIL_M, distance, random_arena, rectangle, view_faults
from staged_cards import Lens, card_on

from paddock_core.arena.estimate import Estimate, Learnt, PlacedBlock
from paddock_core.arena.layout import START, Arena, Face, Obstacle
from paddock_core.arena.plan import LegRequest, PlanRequest
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_planning.task1.planner import Planner

LONE = Arena((Obstacle(1, 10, 12, Face.S),))


def estimate_of(arena, shifts=None, sd_m=0.0, learnt=()):
    shifts = shifts or [Pose()] * len(arena.obstacles)
    blocks = tuple(
        PlacedBlock(obstacle.id, Pose(*obstacle.centre).compose(shift), 0.1, sd_m)
        for obstacle, shift in zip(arena.obstacles, shifts, strict=True)
    )
    return Estimate(0.0, START, 0.01, 0.01, 0.0, tuple(learnt), blocks)


def plan_for(arena, estimate, **changes):
    request = replace(PlanRequest.of_all(arena, START), estimate=estimate)
    return Planner(changed(Settings(), changes)).plan(request)


def room_m(leg, estimate):
    squares = [rectangle(block.pose, -0.05, 0.05, 0.05) for block in estimate.blocks]
    return min(
        distance(rectangle(point.pose, -TAIL_M, NOSE_M, SIDE_M), square)
        for point in leg.path.waypoints(0.01)
        for square in squares
        if math.dist(point.pose.point, square[0]) < 0.5 or square is squares[0]
    )


@pytest.mark.parametrize("seed", range(4))
def test_every_leg_keeps_its_margin_from_the_blocks_as_they_were_found(seed):
    arena, rng = random_arena(seed, 6), random.Random(seed)
    shifts = [Pose(*(rng.uniform(-b, b) for b in (0.04, 0.04, 0.14))) for _ in arena.obstacles]
    estimate = estimate_of(arena, shifts)
    legs = plan_for(arena, estimate).legs
    assert len(legs) >= 4
    for leg in legs:
        assert room_m(leg, estimate) >= leg.clearance_m - 1e-6


BEHIND = Arena((Obstacle(1, 2, 7, Face.N),))


def test_a_block_in_doubt_gets_more_room():
    sure, doubted = (estimate_of(BEHIND, sd_m=sd_m) for sd_m in (0.0, 0.015))
    margin_m = Settings().planner.clearance_m
    assert room_m(plan_for(BEHIND, sure).legs[0], sure) < margin_m + 0.03
    assert room_m(plan_for(BEHIND, doubted).legs[0], doubted) >= margin_m + 0.03 - 1e-6


def test_a_leg_is_planned_again_round_a_block_that_has_turned_out_to_be_on_it():
    (leg,) = plan_for(BEHIND, estimate_of(BEHIND)).legs
    moved = [estimate_of(BEHIND, [Pose(east_m)]) for east_m in (-0.05, 0.05)]
    estimate = min(moved, key=lambda each: room_m(leg, each))
    again = Planner(Settings()).leg(LegRequest(BEHIND, START, leg, estimate))
    assert room_m(leg, estimate) < again.clearance_m - 1e-6 <= room_m(again, estimate)


@pytest.mark.parametrize(("tilt_deg", "yaw_deg"), [(12, 3), (-12, -3), (0, 12), (-17, 0)])
def test_each_view_shows_the_whole_card_to_the_camera_as_it_was_found(tilt_deg, yaw_deg):
    arena = random_arena(1, 6)
    learnt = Learnt("camera.tilt_deg", tilt_deg, 0.1), Learnt("camera.yaw_deg", yaw_deg, 0.1)
    legs = plan_for(arena, estimate_of(arena, learnt=learnt)).legs
    assert len(legs) >= 4
    for view in (leg.view for leg in legs):
        lens = Lens(pitch_deg=tilt_deg, yaw_deg=yaw_deg)
        box = card_on(arena.obstacle(view.obstacle), view.face, view.pose, lens).box
        assert min(box.left, box.top, 639 - box.right, 479 - box.bottom) > 2


@pytest.mark.parametrize("range_m", [0.8, 0.5, 0.3])
def test_a_view_in_a_run_is_far_but_within_the_range_of_votes(range_m):
    (leg,) = plan_for(
        LONE, estimate_of(LONE), **{"perception.range_m": range_m, "perception.near_view_m": 0.15}
    ).legs
    assert view_faults(LONE, leg.view, leg.view.pose, (range_m / 2, range_m - 0.05, 52, 20)) == []


@pytest.mark.parametrize(
    ("estimate", "cause"),
    [
        (estimate_of(LONE, [Pose(math.nan)]), "obstacle 1 is not a finite pose"),
        (estimate_of(LONE, [Pose(9.0)]), "outside the arena"),
        (estimate_of(LONE, sd_m=math.nan), "no sensible size"),
        (estimate_of(LONE, sd_m=-1.0), "no sensible size"),
        (estimate_of(LONE, learnt=[Learnt("camera.tilt_deg", math.inf, 0)]), "is not finite"),
    ],
)
def test_an_estimate_that_makes_no_sense_is_refused_with_the_cause(estimate, cause):
    with pytest.raises(InputError, match=cause):
        plan_for(LONE, estimate)


def test_an_estimate_of_another_layout_leaves_the_blocks_on_their_cells():
    other = estimate_of(Arena((Obstacle(9, 5, 5, Face.S),)))
    assert plan_for(LONE, other) == plan_for(LONE, estimate_of(LONE))
