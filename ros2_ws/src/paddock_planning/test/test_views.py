import math
from dataclasses import replace

import pytest
from plan_audit import AT_REST, leg_faults, random_arena, view_faults

from paddock_core.arena.layout import START, Arena, Face, Obstacle
from paddock_core.arena.plan import PlanRequest, View, Visit
from paddock_core.geometry import Pose
from paddock_core.settings.change import changed
from paddock_planning.task1.planner import Planner
from paddock_planning.task1.scene import Scene
from paddock_planning.task1.views import FAIR, LEGAL, NARROW, TIERS, candidate_places, is_view

BLOCK = Obstacle(1, 10, 10, Face.E)


def view_from(range_m, slant_deg, squint_deg):
    slant, yaw = math.radians(slant_deg), math.radians(180 + slant_deg + squint_deg)
    camera = Pose(1.1 + range_m * math.cos(slant), 1.05 + range_m * math.sin(slant), yaw)
    return View(1, Face.E, camera.advance(-0.18))


@pytest.mark.parametrize(
    ("others", "view", "fault"),
    [
        ((Obstacle(2, 12, 10, Face.E),), view_from(0.39, 30, 0), "hidden"),
        ((), view_from(0.151, 0, 19.95), "cut by the frame"),
    ],
)
def test_a_card_that_is_only_partly_seen_gives_no_view(others, view, fault):
    arena = Arena((BLOCK, *others))
    assert view_faults(arena, view, view.pose) == [fault]
    assert not is_view(Scene.of(arena, AT_REST), view, LEGAL)


@pytest.mark.parametrize("across_deg", [45.0, 62.2])
@pytest.mark.parametrize("limits", TIERS)
def test_every_candidate_shows_the_whole_card(limits, across_deg):
    settings, checked = changed(AT_REST, {"camera.across_deg": across_deg}), 0
    arena = random_arena(0, 8, spread=8)
    scene = Scene.of(arena, settings)
    for block in arena.obstacles:
        for place in candidate_places(scene, block.id, block.face, limits)[::11].tolist():
            view = View(block.id, block.face, Pose(*place))
            assert view_faults(arena, view, view.pose, across_deg=across_deg) == []
            assert is_view(scene, view, limits)
            checked += 1
    assert checked > 20


@pytest.mark.parametrize(("cells", "tier"), [([(11, 11), (14, 9)], FAIR), ([(12, 10)], NARROW)])
def test_a_face_with_no_roomy_view_gets_the_best_tier_that_it_has(cells, tier):
    arena = Arena((BLOCK, *(Obstacle(i, *cell, Face.N) for i, cell in enumerate(cells, 2))))
    (leg,) = Planner(AT_REST).plan(PlanRequest(arena, START, (Visit(1, (Face.E,)),))).legs
    scene = Scene.of(arena, AT_REST)
    assert next(each for each in TIERS if is_view(scene, leg.view, each)) == tier


def test_after_a_miss_just_past_a_block_the_next_view_is_wider():
    arena, planner = Arena((BLOCK, Obstacle(2, 12, 10, Face.N))), Planner(AT_REST)
    request = PlanRequest(arena, START, (Visit(1, (Face.E,)),))
    missed = planner.plan(request).legs[0].view
    (leg,) = planner.plan(replace(request, start=missed.pose, spent=(missed,))).legs
    assert leg_faults(arena, leg) == ["off the normal"]
    for left_m in (-0.01, 0.01):
        beside = leg.view.pose.compose(Pose(0, left_m, 0))
        assert view_faults(arena, leg.view, beside, (0.15, 0.41, 47, 20)) == []


def test_one_vantage_stands_back_for_a_camera_that_looks_down_or_says_why_it_cannot():
    def plan(tilt_deg):
        settings = changed(AT_REST, {"planner.vantages": 1, "camera.tilt_deg": tilt_deg})
        return Planner(settings).plan(PlanRequest.of_all(Arena((BLOCK,)), START))

    assert leg_faults(Arena((BLOCK,)), plan(-6).legs[0]) == []
    assert "outside its picture" in plan(-20).unreachable[0].reason
