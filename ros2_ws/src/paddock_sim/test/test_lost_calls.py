"""A drive's request or reply that is lost costs a moment, and not the run's whole time limit."""

import pytest

from paddock_core.arena.layout_file import parse_arena
from paddock_core.motion import MotionStatus
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import Side
from paddock_ros import topics
from paddock_sim.fast import Car
from paddock_sim.task1.stage import Task1Stage
from paddock_sim.task2.course import Task2Course
from paddock_sim.task2.stage import Task2Stage

SETTINGS = changed(Settings(), {"sim.geometric": True})
TASK2 = changed(SETTINGS, {"sim.task": "task2"})


def lose_first(component, channel, chosen=lambda _: True):
    handler, lost = component.inputs[channel], []
    component.inputs[channel] = lambda value: (
        lost.append(value) if not lost and chosen(value) else handler(value)
    )
    return lost


def test_task2_parks_though_the_reply_to_its_last_drive_is_lost():
    car = Car(Task2Stage(TASK2, Task2Course(0.6, 0.6, 0.5, 0.5, tuple(Side))))
    lost = lose_first(
        car.mission,
        topics.FOLLOW_PATH.reply,
        lambda reply: reply.value.status is MotionStatus.SUCCEEDED and car.world.pose.y < 0,
    )
    verdict = car.run()
    assert (len(lost), verdict.outcome, verdict.contacts) == (1, "complete", 0)
    assert verdict.time_s < 20


@pytest.mark.parametrize("task", ["task1", "task2"])
def test_a_drive_that_never_reached_the_controller_is_asked_for_again(task):
    if task == "task1":
        stage = Task1Stage(SETTINGS, parse_arena("ALG|1,25,125,S", SETTINGS.vehicle))
    else:
        stage = Task2Stage(TASK2, Task2Course(1.5, 0.6, 0.5, 0.5, tuple(Side)))
    car = Car(stage)
    lost, handler = [], car.controller.inputs[topics.FOLLOW_PATH.request]
    car.controller.inputs[topics.FOLLOW_PATH.request] = lambda call: (
        handler(call) if car.bus.now_s > 1.5 else lost.append(call)
    )
    verdict = car.run()
    assert lost
    assert (verdict.outcome, verdict.contacts) == ("complete", 0)
    assert verdict.time_s < 25
