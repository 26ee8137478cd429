import math
import random
from dataclasses import replace
from itertools import pairwise, permutations, product

import numpy as np
import pytest
from plan_audit import AT_REST, leg_faults, plan_faults, random_arena, room, view_faults

from paddock_core.arena.layout import START, Arena, Face, Obstacle
from paddock_core.arena.layout_file import load_arena
from paddock_core.arena.plan import Leg, Plan, PlanRequest, View, Visit
from paddock_core.geometry import Pose
from paddock_core.path import Arc, DrivePath
from paddock_core.settings.change import changed
from paddock_planning.task1.edges import EDGE_EXPANSIONS, Edges
from paddock_planning.task1.free_space import FORWARDS, FreeSpace, place_of
from paddock_planning.task1.planner import Planner
from paddock_planning.task1.quickest import transition_s
from paddock_planning.task1.roadmap import Roadmap
from paddock_planning.task1.scene import Scene
from paddock_planning.task1.vantages import choose_vantages
from paddock_planning.workspace import Workspace
from paddock_sim.task1.reach import unreadable

ONE_BLOCK = Arena((Obstacle(1, 10, 10, Face.S),))


def settings_with(**changes):
    return changed(AT_REST, {f"planner.{key}": value for key, value in changes.items()})


def blocks(*spots):
    return Arena(tuple(Obstacle(i, x, y, Face(face)) for i, (x, y, face) in enumerate(spots, 1)))


def inward_arena(seed, count):
    """Blocks so far from the boundary that the car can stand before any face."""
    rng = random.Random(seed)
    cells = rng.sample(list(product(range(5, 15, 3), repeat=2)), count)
    return blocks(*((x, y, rng.choice("NESW")) for x, y in cells))


def audited(request, settings=None):
    plan = Planner(settings or AT_REST).plan(request)
    assert plan_faults(request, plan) == []
    return plan


def visited(plan):
    return sorted(leg.view.obstacle for leg in plan.legs)


@pytest.mark.reference
def test_every_teams_layout_is_visited_whole(reference_data):
    files = sorted((reference_data / "arenas").glob("*.json"))
    assert files
    for file in files:
        arena = load_arena(file, AT_REST.vehicle).arena
        assert audited(PlanRequest.of_all(arena, START)).unreachable == (), file.name


@pytest.mark.parametrize(("count", "spread"), [(1, 20), (5, 20), (8, 20), (6, 10), (12, 20)])
@pytest.mark.parametrize("seed", range(3))
def test_a_tour_of_a_random_arena_keeps_every_rule(seed, count, spread):
    arena = random_arena(seed, count, spread)
    lost = audited(PlanRequest.of_all(arena, START)).unreachable
    assert {entry.obstacle for entry in lost} <= set(unreadable(arena, START, AT_REST))


@pytest.mark.parametrize(
    ("start", "arcs", "fault"),
    [
        (Pose(1.05, 0.62, math.pi / 2), [Arc(0.2), Arc(-0.2)], "too near"),
        (Pose(1.05, 0.62, math.pi / 2), [Arc(0.1), Arc(-0.1)], "blocked ahead"),
        (Pose(1.05, 0.62, math.pi / 2), [Arc(-0.8), Arc(0.8)], "outside"),
        (Pose(1.05, 0.62, math.pi / 2), [Arc(-0.1, 4.0), Arc(0.1, 4.0)], "too sharp"),
        (Pose(1.05, 0.62, math.pi / 2), [Arc(-0.01), Arc(0.01)], "tiny piece"),
        (Pose(1.05, 0.30, math.pi / 2), [], "range"),
        (Pose(1.05, 0.62, math.pi / 3), [], "off the axis"),
    ],
)
def test_the_audit_finds_a_broken_rule(start, arcs, fault):
    leg = Leg(View(1, Face.S, start), DrivePath(start, tuple(arcs)), 1.0, 0.04)
    assert fault in leg_faults(ONE_BLOCK, leg)


def edges_of(request, settings):
    space = FreeSpace(Workspace(settings), Scene.of(request.arena, settings), START)
    roadmap = Roadmap(space)
    groups, _ = choose_vantages(space, roadmap, request)
    return space, Edges(space, roadmap.start, groups)


def groups_of(edges):
    return [range(*span) for span in pairwise(edges.firsts.tolist())]


def drivable_pairs(edges):
    pairs = [(0, goal) for goal in range(1, len(edges.nodes))]
    return pairs + [pair for two in permutations(groups_of(edges), 2) for pair in product(*two)]


def brute_force_s(edges, times_s):
    return min(
        sum(times_s[edge] for edge in pairwise((0, *views)))
        for order in permutations(groups_of(edges))
        for views in product(*order)
    )


@pytest.mark.parametrize(("count", "vantages"), [(3, 6), (4, 4), (5, 2)])
@pytest.mark.parametrize("seed", range(4))
def test_the_tour_equals_brute_force_over_all_orders_and_views(seed, count, vantages):
    settings = settings_with(vantages=vantages, search_budget=10**9, seam_share=0.0, begin_s=0.0)
    request = PlanRequest.of_all(inward_arena(seed, count), START)
    space, edges = edges_of(request, settings)
    edges.shoot(np.ones((len(edges.nodes),) * 2, bool))
    times_s = {}
    for edge in drivable_pairs(edges):
        edges.search(*edge)
        times_s[edge] = space.time_s(edges.nodes[edge[0]].place, edges.path(*edge))

    plan = audited(request, settings)
    assert len(plan.legs) == len(groups_of(edges)) >= count - 1
    driving_s = plan.time_s - len(plan.legs) * settings.planner.look_s
    assert driving_s == pytest.approx(brute_force_s(edges, times_s), abs=0.001 * count)


@pytest.mark.parametrize("seed", range(4))
def test_with_the_least_search_no_tour_of_direct_paths_is_quicker(seed):
    settings = settings_with(vantages=6, search_budget=1, seam_share=0.0, begin_s=0.0)
    request = PlanRequest.of_all(inward_arena(seed, 3), START)
    _, edges = edges_of(request, settings)
    edges.search(0, 1)
    edges.shoot(np.ones((len(edges.nodes),) * 2, bool))
    costs_ms, settled = edges.costs_ms()
    least_s = brute_force_s(edges, np.where(settled, costs_ms / 1000, math.inf))
    plan = audited(request, settings)
    assert visited(plan) == [1, 2, 3]
    assert plan.time_s - 3 * settings.planner.look_s <= least_s < math.inf


@pytest.mark.parametrize("seed", range(3))
def test_no_direct_path_beats_its_lower_bound(seed):
    request = PlanRequest.of_all(random_arena(seed, 8, spread=14), START)
    _, edges = edges_of(request, settings_with(vantages=6))
    bounds_ms, _ = edges.costs_ms()
    edges.shoot(np.ones(bounds_ms.shape, bool))
    costs_ms, settled = edges.costs_ms()
    shot = [edge for edge in drivable_pairs(edges) if settled[edge]]
    assert len(shot) > 20
    assert all(bounds_ms[edge] <= costs_ms[edge] + 1 for edge in shot)


@pytest.mark.parametrize(
    ("arcs", "swing_s"),
    [([Arc(-0.2, 2.5)], 0.0), ([Arc(0.2)], 0.28), ([Arc(-0.2, -2.5)], 0.56), ([], 0.0)],
)
def test_a_seam_costs_the_swing_from_one_leg_to_the_next(arcs, swing_s):
    before = DrivePath(START, (Arc(0.3), Arc(0.2, 2.5)))
    after = DrivePath(before.end, tuple(arcs))
    assert transition_s(before, after, settings_with(seam_share=1.0)) == pytest.approx(
        swing_s, abs=1e-9
    )


def test_hybrid_astar_finds_a_way_where_every_reeds_shepp_path_is_blocked():
    wall = blocks(*((x, 9, "N") for x in range(12)))
    space = FreeSpace(Workspace(AT_REST), Scene.of(wall, AT_REST), START)
    goal = Pose(0.35, 1.38, -math.pi / 2)
    ends = space.start, place_of(goal)
    assert space.search(0, *ends, FORWARDS, most_expansions=0).path is None

    found = space.search(0, *ends, FORWARDS, 10 * EDGE_EXPANSIONS)
    assert found.expansions > 0
    assert leg_faults(wall, space.leg(View(4, Face.N, goal), space.start, found.path, 0)) == []


def test_a_car_that_starts_in_a_pen_finds_the_gate():
    # The only way out is between the first block and the boundary, after a shuffle sideways.
    arena = blocks((2, 5, "N"), (2, 7, "N"), (5, 4, "E"), (5, 1, "E"), (12, 14, "S"))
    assert visited(audited(PlanRequest(arena, START, (Visit(5, (Face.S,)),)))) == [5]


def test_a_tour_goes_round_a_wall():
    wall = blocks(*((x, 9, "N") for x in range(12)))
    (leg,) = audited(PlanRequest(wall, START, (Visit(4, (Face.N,)),))).legs
    assert max(point.pose.x for point in leg.path.waypoints(0.02)) > 1.2


@pytest.mark.parametrize("clearance_m", [0.04, 0.08, 0.16])
def test_the_margin_gives_way_only_where_needed_and_the_leg_says_so(clearance_m):
    # The only way to the face is a gate of 0.3 m, which leaves 0.05 m on each side of the car.
    pen = [(1, 19, "S"), (0, 11, "S"), (4, 11, "S"), (6, 13, "E"), (6, 16, "E"), (6, 19, "E")]
    visits = (Visit(1, (Face.S,)), Visit(7, (Face.W,)))
    arena, settings = blocks(*pen, (16, 3, "W")), settings_with(clearance_m=clearance_m)
    for visit, margin_m in zip(visits, (0.04, clearance_m), strict=True):
        (leg,) = audited(PlanRequest(arena, START, (visit,)), settings).legs
        assert leg.clearance_m == margin_m
    assert visited(audited(PlanRequest(arena, START, visits), settings)) == [1, 7]


@pytest.mark.parametrize(
    ("spots", "reason"),
    [
        ([(10, 10, "E"), (11, 10, "E")], "another obstacle hides face E"),
        ([(10, 19, "N")], "the car has no room to stand in front of face N"),
        (
            [
                (1, 19, "S"),
                *((x, 12, "S") for x in (0, 2, 4)),
                *((5, y, "E") for y in (14, 16, 18)),
            ],
            "no free path leads to a view of face S",
        ),
    ],
)
def test_an_unreachable_obstacle_is_named_and_the_rest_are_visited(spots, reason):
    arena = blocks(*spots, (15, 4, "W"), (17, 13, "S"))
    others = [obstacle.id for obstacle in arena.obstacles[-2:]]
    visits = tuple(Visit(i, (arena.obstacle(i).face,)) for i in (1, *others))
    plan = audited(PlanRequest(arena, START, visits))
    assert [(lost.obstacle, lost.reason) for lost in plan.unreachable] == [(1, reason)]
    assert visited(plan) == others


def test_the_same_request_gives_the_same_plan_whatever_came_before():
    request, used = PlanRequest.of_all(random_arena(1, 6), START), Planner(AT_REST)
    used.plan(PlanRequest.of_all(random_arena(2, 6), START))
    assert used.plan(request) == Planner(AT_REST).plan(request)
    assert used.plan(request).legs


def test_the_order_of_the_layout_does_not_matter():
    arena, planner = random_arena(1, 6), Planner(AT_REST)
    turned = Arena(arena.obstacles[::-1])
    plans = [planner.plan(PlanRequest.of_all(each, START)) for each in (arena, turned)]
    assert plans[0] == plans[1]
    assert plans[0].legs


def test_one_vantage_is_head_on_and_more_are_quicker():
    arena = blocks((5, 9, "S"), (15, 4, "W"), (17, 13, "S"), (8, 17, "E"))
    request = PlanRequest.of_all(arena, START)
    head_on = audited(request, settings_with(vantages=1))
    assert visited(head_on) == [1, 2, 3, 4]
    for leg in head_on.legs:
        assert view_faults(arena, leg.view, leg.path.end, (0.1999, 0.2001, 0.1, 0.1)) == []
    assert audited(request).time_s < head_on.time_s


def test_a_spent_view_is_not_used_again_until_none_is_left():
    request = PlanRequest.of_all(ONE_BLOCK, START)
    while (plan := audited(request)).legs:
        pose = plan.legs[0].view.pose
        for spent in request.spent:
            assert pose.distance_to(spent.pose) > 0.03 or abs(pose.yaw - spent.pose.yaw) > 0.3
        request = replace(request, spent=(*request.spent, plan.legs[0].view))
    assert len(request.spent) >= AT_REST.task1.views_per_face
    assert plan.unreachable[0].reason == "every view of face S has been tried"


def test_of_several_faces_the_quickest_is_visited():
    plan = audited(PlanRequest(ONE_BLOCK, START, (Visit(1, (Face.N, Face.E, Face.W)),)))
    assert [leg.view.face for leg in plan.legs] == [Face.W]


def test_a_car_that_starts_inside_the_margin_gets_out():
    start = Pose(0.885, 1.0, math.pi / 2)
    assert room(ONE_BLOCK, start) == pytest.approx(0.015)
    (leg,) = audited(PlanRequest.of_all(ONE_BLOCK, start)).legs
    assert 0.01 <= leg.clearance_m <= 0.015


def test_an_empty_arena_has_an_empty_plan():
    assert audited(PlanRequest.of_all(Arena(), START)) == Plan()
