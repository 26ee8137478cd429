import math
import random

import pytest
from plan_audit import AT_REST, leg_faults, random_arena

from paddock_core.arena.layout import START, Arena, Face, Obstacle
from paddock_core.arena.plan import LegRequest, PlanRequest
from paddock_core.geometry import Pose, wrap_angle
from paddock_planning.task1.planner import Planner

ARENA = Arena((Obstacle(1, 10, 14, Face.S),))


@pytest.fixture(scope="module")
def planner():
    return Planner(AT_REST)


@pytest.fixture(scope="module")
def planned(planner):
    return planner.plan(PlanRequest.of_all(ARENA, START)).legs[0]


def test_a_car_on_the_start_keeps_the_planned_leg(planner, planned):
    leg = planner.leg(LegRequest(ARENA, START.compose(Pose(0, 0.005, 0.01)), planned))
    assert leg.view == planned.view
    assert [arc.curvature for arc in leg.path.arcs] == [arc.curvature for arc in planned.path.arcs]
    # Only a tour's first leg holds the wait after START.
    assert leg.time_s + AT_REST.planner.begin_s == pytest.approx(planned.time_s, abs=0.02)


def test_a_car_part_way_drives_only_the_rest(planner, planned):
    leg = planner.leg(LegRequest(ARENA, planned.path.after(0.4).start, planned))
    assert leg.path.length_m == pytest.approx(planned.path.length_m - 0.4)
    assert leg_faults(ARENA, leg) == []


def test_a_car_a_centimetre_beside_the_view_does_not_move(planner, planned):
    pose = planned.view.pose.compose(Pose(0, 0.01, 0))
    leg = planner.leg(LegRequest(ARENA, pose, planned))
    assert (leg.path.arcs, leg.view.pose) == ((), pose)
    assert leg_faults(ARENA, leg) == []


def test_a_block_on_the_planned_path_is_avoided(planner, planned):
    middle = planned.path.after(planned.path.length_m / 2).start
    arena = Arena((*ARENA.obstacles, Obstacle(2, int(middle.x * 10), int(middle.y * 10), Face.N)))
    assert "too near" in leg_faults(arena, planned)
    assert leg_faults(arena, planner.leg(LegRequest(arena, START, planned))) == []


def test_there_is_no_leg_to_a_view_on_which_a_block_stands(planner, planned):
    x, y = planned.view.pose.advance(0.07).point
    arena = Arena((*ARENA.obstacles, Obstacle(2, int(x * 10), int(y * 10), Face.N)))
    assert planner.leg(LegRequest(arena, START, planned)) is None


@pytest.mark.parametrize(("off_m", "off_deg"), [(0.01, 2), (0.025, 4)])
@pytest.mark.parametrize("seed", range(4))
def test_a_leg_from_a_displaced_car_starts_at_it_and_keeps_every_rule(
    planner, seed, off_m, off_deg
):
    arena, rng, rules = random_arena(seed, 6), random.Random(seed), AT_REST.planner
    legs = planner.plan(PlanRequest.of_all(arena, START)).legs
    assert legs
    for planned in legs:
        bearing, turn = rng.uniform(0, math.tau), math.radians(rng.uniform(-off_deg, off_deg))
        error = Pose(off_m * math.cos(bearing), off_m * math.sin(bearing), turn)
        pose = planned.path.start.compose(error)
        leg = planner.leg(LegRequest(arena, pose, planned))
        assert leg_faults(arena, leg) == []
        assert leg.path.start.distance_to(pose) <= rules.reach_m
        assert abs(wrap_angle(leg.path.start.yaw - pose.yaw)) <= math.radians(rules.reach_deg)
        assert leg.view.pose.distance_to(planned.view.pose) <= 0.05
