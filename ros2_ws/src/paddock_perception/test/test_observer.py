import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from staged_view import LENS, PICTURE, SYMBOL, TARGET, Scene, card_on, cards_in_sight, facing

from paddock_core.arena.layout import Arena, Face, Obstacle
from paddock_core.arena.task1 import ObservationRequest, Task1State
from paddock_core.mission import Phase
from paddock_core.signals import Health
from paddock_core.vision import Box, Detection, Frame
from paddock_perception.detector.loading import reader
from paddock_perception.detector.reading import enlargement
from paddock_perception.task1.votes import VoteCounter
from paddock_ros import topics


@pytest.fixture
def scene():
    return Scene()


def test_two_frames_confirm_a_symbol_once(scene):
    assert scene.look().confirmed == []
    assert scene.look(2).confirmed == [SYMBOL]
    assert scene.reasons == ["vote 1 of 2", "vote 2 of 2", "the card is already confirmed"]


def test_an_observation_names_its_request_and_holds_both_photographs(scene):
    scene.ask(run=4, look=7)
    (seen,) = scene.look(2).out[topics.OBSERVATION]
    raw, marked = (
        cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
        for jpeg in (seen.raw_jpeg, seen.annotated_jpeg)
    )
    box = scene.cards[0].box
    assert (seen.run, seen.look, seen.confidence) == (4, 7, 0.9)
    assert np.array_equal(raw, PICTURE)
    assert marked[round(box.top), round(box.centre[0]), 1] > 200
    assert [photo.jpeg for photo in scene.out[topics.ANNOTATED]] == [seen.annotated_jpeg]


@pytest.mark.parametrize(("confidence", "confirmed"), [(0.5, [SYMBOL]), (0.49, [])])
def test_a_vote_needs_a_confidence_of_a_half(scene, confidence, confirmed):
    scene.cards = [replace(scene.cards[0], confidence=confidence)]
    assert scene.look(3).confirmed == confirmed


def test_one_frame_cannot_vote_twice(scene):
    scene.look().shoot()
    assert scene.reasons == ["vote 1 of 2", "its stamp did not advance"]


def test_two_detections_in_one_frame_are_not_two_votes(scene):
    scene.cards *= 2
    assert scene.look().confirmed == []


def test_two_symbols_on_one_face_give_no_vote(scene):
    scene.cards.append(replace(scene.cards[0], symbol=30, confidence=0.6))
    assert scene.look(3).votes == []


def test_each_dissenting_frame_asks_for_two_more_votes(scene):
    right = scene.cards
    scene.cards = [replace(right[0], symbol=30)]
    scene.look().cards = right
    assert scene.look(3).confirmed == []
    assert scene.look().confirmed == [SYMBOL]


def test_votes_need_overlapping_boxes():
    ballot = VoteCounter(2)
    cast = [ballot.cast(Detection(11, 0.9, Box(x, 0, x + 50, 50))) for x in (0, 60, 70)]
    assert cast == [(1, 2), (1, 2), (2, 2)]


def test_early_misreadings_do_not_block_a_symbol_for_ever():
    ballot, box = VoteCounter(2), Box(0, 0, 50, 50)
    for symbol in [11, 12] * 20 + [13] * 11:
        ballot.cast(Detection(symbol, 0.9, box))
    assert ballot.cast(Detection(13, 0.9, box)) == (12, 10)


@pytest.mark.parametrize("request_", [{"look": 2}, {"run": 2}])
def test_a_new_request_starts_with_no_votes(scene, request_):
    scene.look().ask(**request_)
    assert scene.look().confirmed == []
    assert scene.look().confirmed == [SYMBOL]


def test_a_withdrawn_request_gets_no_answer(scene):
    scene.look().tell(topics.OBSERVE, ObservationRequest(1, 2, None))
    assert scene.look(3).confirmed == []


def test_creep_after_a_stop_keeps_the_votes(scene):
    scene.look().drive(0.3, speed_mps=0.03)
    scene.cards = cards_in_sight([TARGET], scene.pose)
    assert scene.look().confirmed == [SYMBOL]


def approach(scene, speed_mps, frames):
    scene.pose = scene.pose.advance(-speed_mps * 0.1 * (frames + 2))
    scene.drive(0.2, speed_mps)
    for _ in range(frames):
        scene.drive(0.1, speed_mps)
        scene.cards = cards_in_sight([TARGET], scene.pose)
        scene.shoot()
    return scene


def test_a_slow_car_confirms_on_the_way_in(scene):
    assert approach(scene, 0.3, 2).confirmed == [SYMBOL]


def test_a_fast_car_does_not_vote(scene):
    assert approach(scene, 0.5, 2).reasons == ["the car is too fast, at 0.50 m/s"] * 2


@pytest.mark.parametrize(
    ("stance", "reason"),
    [
        ({"distance_m": 0.45}, "the car is 0.20 m from the view"),
        ({"bearing_deg": 25}, "the face is 25° off the axis"),
    ],
)
def test_a_car_away_from_the_view_or_off_bearing_does_not_vote(scene, stance, reason):
    scene.pose = facing(TARGET, **stance)
    scene.cards = cards_in_sight([TARGET], scene.pose)
    assert scene.look(3).reasons[-1] == reason
    assert scene.votes == []


def test_a_face_seen_too_much_aslant_does_not_vote():
    scene = Scene(pose=facing(TARGET, aslant_deg=55))
    assert scene.look().reasons == ["the face is turned 55° away"]


def test_a_partly_hidden_card_does_not_vote():
    scene = Scene([TARGET, Obstacle(2, 11, 9, Face.S)], facing(TARGET, 0.3, aslant_deg=22))
    assert scene.look().reasons == ["another obstacle hides part of the card"]


def test_a_card_that_the_frame_cuts_does_not_vote():
    scene = Scene(pose=facing(TARGET, 0.15, bearing_deg=20))
    scene.cards = [card_on(TARGET, Face.S, facing(TARGET, 0.15, bearing_deg=23))]
    assert scene.look().reasons == ["a card lies near the face, but the frame's edge cuts it"]


def test_the_face_is_projected_from_the_pose_at_the_frames_stamp(scene):
    taken_s = scene.now_s
    scene.drive(0.5, speed_mps=-0.7)
    scene.shoot(taken_s)
    assert scene.votes == [SYMBOL]


def test_only_the_newest_frame_is_read_when_the_pose_comes(scene):
    stamps = [scene.now_s + ahead_s for ahead_s in (0.005, 0.01, 0.02)]
    for stamp_s in stamps:
        scene.shoot(stamp_s)
    assert scene.read == []
    scene.drive()
    assert scene.read == [(stamps[-1], None)]
    assert scene.reasons == ["a newer frame took its place"] * 2 + ["vote 1 of 2"]


def test_poses_that_always_lag_a_frame_behind_still_confirm(scene):
    for _ in range(4):
        scene.shoot(scene.now_s + 0.14)
        scene.drive()
    assert scene.confirmed == [SYMBOL]


def test_every_frame_gets_one_verdict_though_no_pose_comes(scene):
    for _ in range(30):
        scene.now_s += 0.01
        scene.shoot()
    scene.tick(after_s=0.3)
    stamps = [verdict.stamp_s for verdict in scene.out[topics.OBSERVATION_DEBUG]]
    assert len(stamps) == len(set(stamps)) == 30
    assert (scene.reasons[-1], scene.read) == ("there is no pose at its stamp", [])


@pytest.mark.parametrize(
    ("topic", "value", "reason"),
    [
        (topics.TASK1_STATE, Task1State(Phase.IDLE), "the mission is not running"),
        (topics.ARENA, Arena(), "the obstacle is not in the layout"),
        (topics.CAMERA_INFO, replace(LENS, fx=0.0), "the camera's intrinsics are unknown"),
        (topics.CAMERA_INFO, replace(LENS, width=320), "frames are 640×480, but the intrinsics"),
    ],
)
def test_a_frame_that_cannot_be_judged_says_why(scene, topic, value, reason):
    scene.tell(topic, value)
    assert scene.look().reasons[0].startswith(reason)
    assert scene.read == []


@pytest.mark.parametrize(("confidence", "confirmed"), [(0.5, [SYMBOL]), (0.49, [])])
def test_a_miss_is_retried_on_a_crop_at_the_same_threshold(scene, confidence, confirmed):
    scene.cards, scene.cards_in_crop = [], [replace(scene.cards[0], confidence=confidence)]
    assert scene.look(2).reasons == ["no card lies on the face"] * 2
    scene.ask(enlarge=True)
    assert scene.look(2).confirmed == confirmed
    assert scene.read[-1][1].width == pytest.approx(2.5 * LENS.fy * 0.06 / 0.25)


def test_enlarging_keeps_the_votes_and_counts_a_card_once(scene):
    scene.cards_in_crop = scene.cards
    scene.look().ask(enlarge=True)
    assert scene.look().reasons == ["vote 1 of 2", "vote 2 of 2"]


def test_a_card_that_the_crop_cuts_is_left_to_the_whole_frame():
    scene = Scene(pose=facing(TARGET, 0.3))
    (card,) = scene.cards = [card_on(TARGET, Face.S, facing(TARGET, 0.3, bearing_deg=10))]
    edge = enlargement(card_on(TARGET, Face.S, scene.pose).box, LENS).right
    scene.cards_in_crop = [Detection(13, 0.95, replace(card.box, right=edge))]
    scene.ask(enlarge=True)
    assert scene.look().votes == [SYMBOL]


@pytest.mark.parametrize(
    ("card", "crop"),
    [
        (Box(300, 200, 330, 230), Box(265, 165, 365, 265)),
        (Box(300, 200, 400, 300), Box(225, 125, 475, 375)),
        (Box(0, 0, 100, 100), Box(0, 0, 250, 250)),
        (Box(400, 50, 600, 250), Box(140, 0, 640, 480)),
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


def test_a_sighting_says_where_the_card_truly_is(scene):
    scene.cards = cards_in_sight([TARGET], facing(TARGET, 0.27, bearing_deg=-4))
    (seen,) = scene.look().out[topics.SIGHTINGS]
    assert (seen.obstacle, seen.face, seen.stamp_s) == (1, Face.S, scene.now_s)
    assert (seen.bearing_rad, seen.depth_m) == pytest.approx((math.radians(4), 0.269), abs=0.004)


def test_health_follows_the_frames(scene):
    scene.tick()
    scene.look().tick(after_s=0.4)
    scene.tick(after_s=0.2)
    assert scene.out[topics.PERCEPTION_HEALTH] == [
        Health(False, "no frame has arrived"),
        Health(True),
        Health(False, "no new frame for 0.5 s"),
    ]
