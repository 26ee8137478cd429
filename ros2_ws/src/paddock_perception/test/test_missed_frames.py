import numpy as np
import pytest
from staged_cards import LENS

from paddock_core.arena.layout import Face
from paddock_core.arena.observation import Target
from paddock_core.arena.plan import View
from paddock_core.arena.task1 import Miss, Task1State
from paddock_core.arena.task2 import Arrow, Step, Task2State
from paddock_core.geometry import Pose
from paddock_core.mission import Phase
from paddock_core.settings import Settings
from paddock_core.signals import Side
from paddock_core.vision import Frame
from paddock_perception.missed_frames import FRAMES_PER_CARD
from paddock_perception.observer import Observer
from paddock_ros import topics

PICTURE = np.zeros((480, 640, 3), np.uint8)
FAILED = Task1State(Phase.FAILED, 1)


class BlindRig:
    def __init__(self):
        self._observer, self._now_s = Observer(Settings(), lambda *_: []), 0
        self.tell(topics.CAMERA_INFO, LENS)

    def tell(self, topic, value):
        self._observer.receive(topic, value, self._now_s)

    def shoot(self, state, frames=1):
        """The stamp of the last."""
        self.tell(topics.TASK1_STATE if type(state) is Task1State else topics.TASK2_STATE, state)
        for _ in range(frames):
            self._now_s += 1
            self.tell(topics.IMAGE, Frame(self._now_s, PICTURE))
        return self._now_s

    def tick(self):
        said = self._observer.tick(self._now_s)
        return [(it.obstacle, it.stamp_s) for topic, it in said if topic is topics.MISSED_FRAMES]


def at(obstacle, place=0, phase=Phase.LOOKING, remaining_m=0.0):
    return Task1State(phase, 1, 1, 2, View(obstacle, Face.S, Pose(place)), remaining_m)


@pytest.fixture
def rig():
    return BlindRig()


def test_a_card_that_is_given_up_sends_each_view_s_last_frame_one_a_tick(rig):
    rig.shoot(at(1, phase=Phase.DRIVING, remaining_m=1.0), 3)
    first, second = rig.shoot(at(1), 3), rig.shoot(at(1, 1), 3)
    assert rig.tick() == []
    rig.tell(topics.MISS, Miss(1, 1, "unread"))
    assert [rig.tick() for _ in range(3)] == [[(1, first)], [(1, second)], []]


def test_the_end_of_a_run_sends_only_the_cards_that_were_not_read(rig):
    rig.shoot(at(1))
    rig.tell(topics.TARGET, Target(1, 1, 20, 0.9, Face.S, ""))
    rig.shoot(at(1))
    last = rig.shoot(at(2))
    rig.shoot(FAILED)
    assert (rig.tick(), rig.tick()) == ([(2, last)], [])
    again = rig.shoot(at(1))
    rig.shoot(FAILED)
    assert rig.tick() == [(1, again)]


def test_of_many_tries_the_first_and_last_at_rest_are_kept(rig):
    at_rest = []
    for place in range(40):
        rig.shoot(at(1, place, Phase.DRIVING, 0.4))
        at_rest.append(rig.shoot(at(1, place)))
    rig.shoot(FAILED)
    sent = [stamp_s for _, stamp_s in rig.tick()]
    assert len(sent) == FRAMES_PER_CARD
    assert {at_rest[0], at_rest[-1]} <= {*sent} <= {*at_rest}


@pytest.mark.parametrize(("confidence", "missed"), [(0.9, False), (0.0, True)])
def test_an_arrow_that_was_only_assumed_counts_as_missed(rig, confidence, missed):
    stamp_s = rig.shoot(Task2State(Phase.LOOKING, 1, Step.ARROW_2), 2)
    rig.tell(topics.ARROW, Arrow(1, 2, Side.LEFT, confidence))
    assert rig.tick() == [(2, stamp_s)] * missed
