"""The plan whose cards are read on the move."""

import math
from dataclasses import replace

import pytest
from plan_audit import AT_REST, NEAR, ON_THE_MOVE, leg_faults, plan_faults, random_arena

from paddock_core.arena.layout import START, Arena, Face, Obstacle
from paddock_core.arena.layout_file import load_arena
from paddock_core.arena.plan import PlanRequest
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_planning.kernels.smooth.reading import readable
from paddock_planning.task1.planner import Planner
from paddock_planning.task1.scene import Scene
from paddock_planning.task1.sight import sight_of

AHEAD = Arena((Obstacle(1, 2, 18, Face.S),))


def audited(request, **changes):
    plan = Planner(changed(Settings(), changes)).plan(request)
    assert plan_faults(request, plan, ON_THE_MOVE) == []
    return plan


@pytest.mark.parametrize(("count", "spread"), [(1, 20), (5, 20), (8, 20), (8, 10), (9, 20)])
@pytest.mark.parametrize("seed", range(4))
def test_it_keeps_every_rule_and_loses_no_card_that_a_view_at_rest_has(seed, count, spread):
    request = PlanRequest.of_all(random_arena(seed, count, spread), START)
    plan, at_rest = audited(request), Planner(AT_REST).plan(request)
    assert {u.obstacle for u in plan.unreachable} <= {u.obstacle for u in at_rest.unreachable}
    assert not any(leg.passing for leg in plan.legs[-1:])


@pytest.mark.reference
def test_every_teams_layout_is_read_whole_and_sooner_than_from_views_at_rest(reference_data):
    files = sorted((reference_data / "arenas").glob("*.json"))
    assert files
    for file in files:
        request = PlanRequest.of_all(load_arena(file, Settings().vehicle).arena, START)
        plan = audited(request)
        assert plan.unreachable == (), file.name
        assert plan.time_s < Planner(AT_REST).plan(request).time_s, file.name


def test_one_straight_reads_several_cards():
    arena = Arena(tuple(Obstacle(n, x, 18, Face.S) for n, x in enumerate((0, 2, 4), 1)))
    plan = audited(PlanRequest.of_all(arena, START))
    assert [leg.passing for leg in plan.legs] == [True, True, False]
    assert plan.length_m < 0.7


@pytest.mark.parametrize(
    "changes", [{"perception.range_m": 0.6}, {"camera.width": 320, "camera.height": 240}]
)
def test_a_shorter_range_or_a_coarser_camera_brings_the_car_nearer(changes):
    request = PlanRequest.of_all(AHEAD, START)
    assert audited(request, **changes).length_m > audited(request).length_m + 0.4


@pytest.mark.parametrize(
    ("curvature", "exposure_s", "read"), [(0.0, 0.025, 1), (3.0, 0.025, 0), (3.0, 0.008, 1)]
)
def test_a_turn_blurs_a_far_card_unless_the_exposure_is_short(curvature, exposure_s, read):
    scene = Scene.of(AHEAD, changed(Settings(), {"perception.exposure_s": exposure_s}))
    sight = sight_of(scene, PlanRequest.of_all(AHEAD, START).visits, {1: 0})
    assert readable(sight, (0.25, 0.8, 0.0, 1.0), 1, 0.37, curvature) == read


def test_a_missed_card_is_tried_nearer_and_then_from_a_view_at_rest():
    request, lengths_m = PlanRequest.of_all(AHEAD, START), []
    for _ in range(3):
        (leg,) = audited(request).legs
        request = replace(request, spent=(*request.spent, leg.view))
        lengths_m.append(leg.path.length_m)
    assert lengths_m[0] < lengths_m[1] < lengths_m[2]
    assert leg_faults(AHEAD, leg, NEAR) == []


def test_the_gear_that_the_car_comes_in_counts():
    request = PlanRequest.of_all(AHEAD, Pose(0.25, 0.2, math.pi / 2))
    rolling, backing = (audited(replace(request, speed_mps=v)).time_s for v in (0.5, -0.5))
    assert rolling + 0.3 < backing


def test_the_same_request_gets_the_same_plan_whatever_came_before():
    request, used = PlanRequest.of_all(random_arena(1, 6), START), Planner(Settings())
    used.plan(PlanRequest.of_all(random_arena(2, 8), START))
    assert used.plan(request) == Planner(Settings()).plan(request)
