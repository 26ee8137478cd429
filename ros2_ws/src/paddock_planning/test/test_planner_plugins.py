"""A plug-in's answer reaches the mission only if the car can drive it."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from plan_audit import random_arena

from paddock_core.arena.layout import START, Arena, Face, Obstacle
from paddock_core.arena.plan import Leg, LegRequest, Plan, PlanRequest, View
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_planning.service import PlannerService
from paddock_planning.split import PLANNERS
from paddock_planning.task1 import planner
from paddock_planning.task1.planner import Planner
from paddock_planning.task1.quickest import QuickestPlanner
from paddock_ros.channels import Call
from paddock_ros.topics import LAPTOP_TOUR, PLAN_TOUR

ARENA = Arena((Obstacle(1, 2, 10, Face.S),))
REQUEST = PlanRequest.of_all(ARENA, START)


def leg(*arcs, start=START, **changes):
    path = DrivePath(start, tuple(Arc(*arc) for arc in arcs))
    return replace(Leg(View(1, Face.S, path.end), path, 1.0, 0.04), **changes)


GOOD = leg((0.4,))


@pytest.fixture
def install(monkeypatch):
    def install(**methods):
        plugin = SimpleNamespace(**methods)
        monkeypatch.setattr(planner, "load_plugin", lambda kind, name: lambda settings: plugin)

    return install


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (leg((1.3,)), "touches a block"),
        (leg((0.7,), (-0.3,)), "touches a block"),
        (leg((-0.4,)), "leaves the arena"),
        (leg((0.1, -20.0)), "tighter than the least radius"),
        (leg((0.1,), start=Pose(0.2, 1.4, START.yaw)), "starts 1.200 m"),
        (leg((0.2,), view=GOOD.view), "ends 0.200 m"),
        (leg((math.nan,), view=GOOD.view), "which no car in the arena can drive"),
        (leg((0.4,), time_s=math.nan), "finite time_s"),
        (leg((0.4,), view=replace(GOOD.view, face=Face.N)), "face of obstacle 1"),
        ("forwards", "Expected `object`, got `str`"),
        (leg((0.4,), time_s="soon"), "Expected `float`, got `str`.*time_s"),
    ],
)
def test_a_leg_that_cannot_be_driven_is_refused_with_the_cause(install, bad, cause):
    install(plan=lambda _: Plan((bad,)), leg=lambda _: bad)
    with pytest.raises(InputError, match=f"the planner 'quickest' failed: .*{cause}"):
        Planner(Settings()).plan(REQUEST)
    with pytest.raises(InputError, match=f"the planner 'quickest' failed: .*{cause}"):
        Planner(Settings()).leg(LegRequest(ARENA, START, GOOD))


@pytest.mark.parametrize("several", [list, iter])
def test_lists_iterators_and_numpys_numbers_reach_the_mission_as_plain_values(install, several):
    def loose(_):
        view = replace(GOOD.view, obstacle=np.int64(1))
        return Leg(view, DrivePath(START, several([Arc(np.float64(0.4))])), np.float32(1), 0.04)

    install(plan=lambda request: Plan(several([loose(request)])), leg=loose)
    assert repr(Planner(Settings()).plan(REQUEST)) == repr(Plan((GOOD,)))
    assert repr(Planner(Settings()).leg(LegRequest(ARENA, START, GOOD))) == repr(GOOD)


@pytest.mark.parametrize("legs", [(), (GOOD, leg(start=GOOD.path.end))])
def test_a_plan_must_answer_once_for_each_obstacle(install, legs):
    install(plan=lambda _: Plan(legs))
    with pytest.raises(InputError, match=r"answers for the obstacles .*, not \[1\]"):
        Planner(Settings()).plan(REQUEST)


@pytest.mark.parametrize(("role", "service"), [("alone", PLAN_TOUR), ("laptop", LAPTOP_TOUR)])
def test_a_planner_that_raises_gives_no_leg_and_its_name_on_either_machine(install, role, service):
    install(plan=lambda _: 1 / 0)
    said = PLANNERS[role](Settings()).receive(service.request, Call("mission/1", REQUEST), 0.0)
    (plan,) = (message.value.value for message in said if message.channel == service.reply)
    assert plan.legs == ()
    assert "the planner 'quickest' failed: ZeroDivisionError" in plan.unreachable[0].reason


@pytest.mark.parametrize("seed", range(12))
def test_the_check_passes_what_the_built_in_planner_finds(install, seed):
    quickest, request = (
        QuickestPlanner(Settings()),
        PlanRequest.of_all(random_arena(seed, 6), START),
    )
    plan = quickest.plan(request)
    install(plan=lambda _: plan, leg=quickest.leg)
    checked = Planner(Settings())
    assert checked.plan(request) == plan
    for each in plan.legs:
        again = LegRequest(request.arena, each.path.start.advance(0.005), each)
        assert checked.leg(again) == quickest.leg(again)


def test_an_unknown_planner_is_refused_with_those_that_are_installed():
    with pytest.raises(InputError, match=r"no planner 'rrt'.*quickest"):
        PlannerService(changed(Settings(), {"planner.plugin": "rrt"}))
