import math
from collections import defaultdict
from dataclasses import replace

import cv2
import numpy as np
import pytest
from staged_cards import LENS

from paddock_core.arena.observation import PhotoRequest
from paddock_core.arena.task1 import Task1State
from paddock_core.arena.task2 import Task2State
from paddock_core.mission import Phase
from paddock_core.settings import Settings
from paddock_core.signals import Health
from paddock_core.vision import Box, Detection, Detections, Frame
from paddock_perception.detector.loading import reader
from paddock_perception.detector.reading import enlargement
from paddock_perception.observer import Observer
from paddock_ros import topics

PICTURE = np.zeros((480, 640, 3), np.uint8)
CARD = Detection(21, 0.9, Box(256, 133, 383, 260))


class Rig:
    """`cards` and `cards_in_crop` are what the detector will answer."""

    def __init__(self):
        self.cards, self.cards_in_crop = [CARD], []
        self.read, self.out, self.now_s = [], defaultdict(list), 100.0
        self._observer = Observer(Settings(), self._detect)
        self.tell(topics.CAMERA_INFO, LENS)
        self.tell(topics.TASK1_STATE, Task1State(Phase.DRIVING, 1))

    def _detect(self, frame, crop):
        self.read.append((frame.stamp_s, crop))
        return list(self.cards_in_crop if crop else self.cards)

    def _keep(self, messages):
        for channel, value in messages:
            self.out[channel].append(value)

    def tell(self, topic, value):
        self._keep(self._observer.receive(topic, value, self.now_s))

    def tick(self, after_s=0.0):
        self.now_s += after_s
        self._keep(self._observer.tick(self.now_s))

    def shoot(self, picture=PICTURE):
        self.now_s += 0.1
        self.tell(topics.IMAGE, Frame(self.now_s, picture))
        return self.now_s

    @property
    def found(self):
        return [frame.cards for frame in self.out[topics.DETECTIONS]]


@pytest.fixture
def rig():
    return Rig()


def test_each_frame_of_a_run_is_reported_with_its_lens_even_if_it_shows_nothing(rig):
    first_s, rig.cards = rig.shoot(), []
    second_s = rig.shoot()
    assert rig.out[topics.DETECTIONS] == [
        Detections(first_s, LENS, (CARD,)),
        Detections(second_s, LENS, ()),
    ]


def test_one_frame_is_not_read_twice(rig):
    stamp_s = rig.shoot()
    rig.tell(topics.IMAGE, Frame(stamp_s, PICTURE))
    rig.tell(topics.IMAGE, Frame(stamp_s - 0.1, PICTURE))
    rig.tell(topics.TASK1_STATE, Task1State(Phase.LOOKING, 1))
    assert rig.read == [(stamp_s, None)]


def test_between_runs_nothing_is_read_and_a_run_begins_with_the_newest_frame(rig):
    rig.tell(topics.TASK1_STATE, Task1State(Phase.IDLE))
    stamps_s = [rig.shoot() for _ in range(3)]
    assert rig.read == []
    rig.tell(topics.TASK2_STATE, Task2State(Phase.DRIVING, 1))
    assert rig.read == [(stamps_s[-1], None)]


def test_an_observation_names_its_request_and_holds_both_photographs_of_that_frame(rig):
    stamp_s = rig.shoot()
    for _ in range(5):
        rig.shoot(PICTURE + 99)
    rig.tell(topics.PHOTOGRAPH, PhotoRequest(4, 7, 1, stamp_s, CARD))
    (seen,) = rig.out[topics.OBSERVATION]
    raw, marked = (
        cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
        for jpeg in (seen.raw_jpeg, seen.annotated_jpeg)
    )
    assert (seen.run, seen.look, seen.symbol, seen.confidence) == (4, 7, 21, 0.9)
    assert np.array_equal(raw, PICTURE)
    assert marked[round(CARD.box.top) - 3, round(CARD.box.centre[0]), 1] > 200
    assert [photo.jpeg for photo in rig.out[topics.ANNOTATED]] == [seen.annotated_jpeg]


def test_no_other_frame_stands_in_for_one_that_is_gone(rig):
    first_s, *_ = (rig.shoot() for _ in range(100))
    for stamp_s in first_s, rig.now_s - 0.05, math.nan:
        rig.tell(topics.PHOTOGRAPH, PhotoRequest(1, 1, 3, stamp_s, CARD))
    assert rig.out[topics.OBSERVATION] == []
    assert len(rig.out[topics.ROSOUT]) == 3


@pytest.mark.parametrize(
    "card",
    [
        replace(CARD, symbol=99),
        replace(CARD, box=Box(math.nan, 0, 9, 9)),
        replace(CARD, box=Box(0, 0, math.inf, 9)),
        replace(CARD, box=Box(0, 0, 1e30, 9)),
    ],
)
def test_a_request_for_a_card_that_cannot_be_is_refused(rig, card):
    rig.tell(topics.PHOTOGRAPH, PhotoRequest(1, 1, 1, rig.shoot(), card))
    assert (rig.out[topics.OBSERVATION], len(rig.out[topics.ROSOUT])) == ([], 1)


@pytest.mark.parametrize(
    ("lens", "reason"),
    [
        (replace(LENS, fx=0.0), "the camera's intrinsics are unknown"),
        (replace(LENS, fy=math.nan), "the camera's intrinsics are unknown"),
        (replace(LENS, width=320), "frames are 640×480, but the intrinsics 320×480"),
    ],
)
def test_a_frame_that_cannot_be_judged_says_why(rig, lens, reason):
    rig.tell(topics.CAMERA_INFO, lens)
    rig.shoot()
    rig.tick()
    assert (rig.out[topics.PERCEPTION_HEALTH], rig.read) == ([Health(False, reason)], [])


def test_a_miss_is_retried_on_a_crop_of_the_next_frame_alone(rig):
    rig.cards, rig.cards_in_crop = [], [CARD]
    rig.tell(topics.ENLARGE, CARD.box)
    rig.shoot()
    assert rig.read[-1][1].width == pytest.approx(2.5 * CARD.box.height)
    rig.shoot()
    assert rig.found == [(CARD,), ()]


def test_enlarging_counts_a_card_once_and_keeps_the_others(rig):
    other = Detection(22, 0.9, Box(500, 150, 600, 250))
    rig.cards, rig.cards_in_crop = [CARD, other], [CARD]
    rig.tell(topics.ENLARGE, CARD.box)
    rig.shoot()
    assert rig.found == [(CARD, other)]


def test_a_card_that_the_crop_cuts_is_left_to_the_whole_frame(rig):
    expected = Box(140, 133, 267, 260)
    cut = replace(CARD.box, right=enlargement(expected, LENS).right)
    rig.cards_in_crop = [Detection(13, 0.95, cut)]
    rig.tell(topics.ENLARGE, expected)
    rig.shoot()
    assert (rig.found, len(rig.read)) == ([(CARD,)], 2)


@pytest.mark.parametrize(
    "box", [Box(9, 9, 9, 9), Box(math.nan, 0, 9, 9), Box(0, 0, 9, math.inf), Box(9, 9, 0, 0)]
)
def test_a_box_of_no_size_is_not_enlarged(rig, box):
    rig.tell(topics.ENLARGE, box)
    assert [(rig.shoot(), None)] == rig.read


@pytest.mark.parametrize(
    ("card", "crop"),
    [
        (Box(300, 200, 330, 230), Box(265, 165, 365, 265)),
        (Box(300, 200, 400, 300), Box(225, 125, 475, 375)),
        (Box(0, 0, 100, 100), Box(0, 0, 250, 250)),
        (Box(400, 50, 600, 250), Box(140, 0, 640, 480)),
        (Box(-900, 900, -800, 1000), Box(0, 230, 250, 480)),
    ],
)
def test_the_crop_has_its_side_and_stays_in_the_frame(card, crop):
    assert enlargement(card, LENS) == crop


def test_boxes_from_a_crop_are_in_the_frames_pixels():
    class WholePicture:
        def detect(self, image):
            return [Detection(11, 0.9, Box(0, 0, image.shape[1], image.shape[0]))]

    crop = Box(100, 50, 300, 200)
    assert reader(WholePicture())(Frame(0, PICTURE), crop) == [Detection(11, 0.9, crop)]


def test_health_follows_the_frames(rig):
    rig.tick()
    rig.shoot()
    rig.tick(after_s=0.4)
    rig.tick(after_s=0.2)
    assert rig.out[topics.PERCEPTION_HEALTH] == [
        Health(False, "no frame has arrived"),
        Health(True),
        Health(False, "no new frame for 0.5 s"),
    ]
