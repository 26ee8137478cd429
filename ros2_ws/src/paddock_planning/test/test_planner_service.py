import math
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pytest
from plan_audit import ON_THE_MOVE, plan_faults

from paddock_core.arena.layout import START, Arena, Face, Obstacle
from paddock_core.arena.plan import Leg, LegReply, LegRequest, PlanRequest, View, Visit
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.signals import Health, Level
from paddock_planning.service import PlannerService
from paddock_planning.task1.planner import Planner
from paddock_ros.channels import Call
from paddock_ros.topics import PLAN_LEG, PLAN_TOUR, PLANNER_HEALTH, ROSOUT

BLOCK = Obstacle(1, 10, 10, Face.S)
ARENA = Arena((BLOCK,))
TOUR = PlanRequest.of_all(ARENA, START)
LEG = Leg(View(1, Face.S, Pose(1.05, 0.62, math.pi / 2)), DrivePath(START), 1.0, 0.04)
NOWHERE = Pose(math.nan, 0.2, 0.0)


def by_channel(messages):
    said = defaultdict(list)
    for message in messages:
        said[message.channel].append(message.value)
    return said


def ask(service, request):
    """The reply's value, and what was logged."""
    planner = PlannerService(Settings())
    said = by_channel(planner.receive(service.request, Call("asker/7", request), 0.0))
    (reply,) = said[service.reply]
    assert reply.id == "asker/7"
    return reply.value, [(line.level, line.text) for line in said[ROSOUT]]


def test_it_reports_health_once_when_it_is_warm():
    service = PlannerService(Settings())
    assert by_channel(service.tick(0.0))[PLANNER_HEALTH] == [Health(True)]
    assert service.tick(1.0) == []


@pytest.mark.slow
def test_warming_up_leaves_no_kernel_to_compile():
    script = """
from numba.core import event
from plan_audit import random_arena
from paddock_core.arena.layout import START
from paddock_core.arena.plan import PlanRequest
from paddock_core.settings import Settings
from paddock_planning.task1.planner import Planner

planner = Planner(Settings())
planner.warm_up()
# The lock is also taken to load a kernel from the cache.
with event.install_recorder("numba:compiler_lock") as record:
    for count in (6, 12):
        planner.plan(PlanRequest.of_all(random_arena(1, count, 10), START))
assert not record.buffer
"""
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent, check=True)


def test_a_tour_and_then_its_leg_are_answered_without_a_warning():
    plan, lines = ask(PLAN_TOUR, TOUR)
    assert (len(plan.legs), plan_faults(TOUR, plan, ON_THE_MOVE), lines) == (1, [], [])
    reply, lines = ask(PLAN_LEG, LegRequest(ARENA, START, plan.legs[0]))
    assert (reply.leg.view, lines) == (plan.legs[0].view, [])


def test_a_narrowed_margin_is_logged():
    _, lines = ask(PLAN_TOUR, replace(TOUR, start=Pose(0.878, 1.0, math.pi / 2)))
    assert lines == [(Level.WARN, "the leg to obstacle 1 keeps only 0.020 m from obstacles")]


def test_a_refused_tour_names_the_cause_for_each_obstacle():
    plan, [(level, text)] = ask(PLAN_TOUR, replace(TOUR, start=NOWHERE))
    assert (plan.legs, level) == ((), Level.ERROR)
    assert "not a finite pose" in text
    assert [(u.obstacle, "not a finite pose" in u.reason) for u in plan.unreachable] == [(1, True)]


def test_a_refused_leg_is_answered_and_logged():
    reply, lines = ask(PLAN_LEG, LegRequest(Arena(), START, LEG))
    assert (reply, lines) == (
        LegReply(None),
        [(Level.ERROR, "no leg: the arena has no obstacle 1")],
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"arena": Arena((BLOCK, replace(BLOCK, x=3)))}, "the id 1 is repeated"),
        ({"arena": Arena((replace(BLOCK, x=20),))}, "obstacle 1 is outside the arena"),
        ({"arena": Arena(tuple(Obstacle(i, i, 9, Face.S) for i in range(13)))}, "the most is 12"),
        ({"start": Pose(3.0, 0.2, 0.0)}, "the start is more than 0.5 m outside"),
        ({"start": Pose(0.2, 0.2, math.inf)}, "the start is not a finite pose"),
        ({"visits": (Visit(2, (Face.S,)),)}, "no obstacle 2"),
        ({"visits": TOUR.visits * 2}, "visited twice"),
        ({"spent": (View(1, Face.S, NOWHERE),)}, "a spent view is not a finite pose"),
    ],
)
def test_a_senseless_tour_request_is_refused_with_its_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        Planner(Settings()).plan(replace(TOUR, **changes))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"view": View(1, Face.S, NOWHERE)}, "the view is not a finite pose"),
        ({"path": DrivePath(NOWHERE)}, "the planned start is not a finite pose"),
        ({"path": DrivePath(START, (Arc(0.01),) * 201)}, "the most is 200"),
        ({"path": DrivePath(START, (Arc(math.nan),))}, "no car in the arena can drive"),
        ({"path": DrivePath(START, (Arc(0.1, math.inf),))}, "no car in the arena can drive"),
    ],
)
def test_a_senseless_leg_request_is_refused_with_its_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        Planner(Settings()).leg(LegRequest(ARENA, START, replace(LEG, **changes)))
