"""A drive's request or reply that is lost costs a moment, and not the run's whole time limit."""

import pytest

from paddock_core.arena.layout_file import parse_arena
from paddock_core.arena.mission import Outcome
from paddock_core.motion import MotionStatus
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import Side
from paddock_ros import topics
from paddock_sim.fast import Car, run_unrecorded
from paddock_sim.stage import SprintStage, set_stage
from paddock_sim.tablet.script import ScriptedTablet
from paddock_sim.task2.course import Course

SETTINGS = changed(Settings(), {"sim.geometric": True})


def lose_first(component, channel, chosen=lambda _: True):
    handler, lost = component.inputs[channel], []
    component.inputs[channel] = lambda value: (
        lost.append(value) if not lost and chosen(value) else handler(value)
    )
    return lost


def test_task2_parks_though_the_reply_to_its_last_drive_is_lost():
    car = Car(SETTINGS, SprintStage(Course(0.6, 0.6, 0.5, 0.5, tuple(Side))))
    lost = lose_first(
        car.mission,
        topics.FOLLOW_PATH.reply,
        lambda reply: reply.value.status is MotionStatus.SUCCEEDED and car.world.pose.y < 0,
    )
    evidence = run_unrecorded(car, ScriptedTablet(None, SETTINGS.task1))
    assert (len(lost), evidence.result.outcome, evidence.contacts) == (1, Outcome.COMPLETE, 0)
    assert evidence.result.time_s < 20


@pytest.mark.parametrize("task", ["task1", "task2"])
def test_a_drive_that_never_reached_the_controller_is_asked_for_again(task):
    if task == "task1":
        stage = set_stage(parse_arena("ALG|1,25,125,S", SETTINGS.vehicle), SETTINGS)
    else:
        stage = SprintStage(Course(1.5, 0.6, 0.5, 0.5, tuple(Side)))
    car = Car(SETTINGS, stage)
    lost, handler = [], car.controller.inputs[topics.FOLLOW_PATH.request]
    car.controller.inputs[topics.FOLLOW_PATH.request] = lambda call: (
        handler(call) if car.bus.now_s > 1.5 else lost.append(call)
    )
    tablet = ScriptedTablet(getattr(stage, "given", None), SETTINGS.task1)
    evidence = run_unrecorded(car, tablet)
    assert lost
    assert (evidence.result.outcome, evidence.contacts) == (Outcome.COMPLETE, 0)
    assert evidence.result.time_s < 25
