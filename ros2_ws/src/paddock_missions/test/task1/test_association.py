"""Which face a card is on, and whether it may vote there."""

import math
from dataclasses import astuple, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from staged_cards import LENS, SYMBOL, card_on, cards_in_sight
from staged_view import TARGET, Scene, facing

from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.layout import Face, Obstacle
from paddock_core.geometry import Pose
from paddock_core.vision import Box

NEIGHBOUR = Obstacle(2, 11, 10, Face.S)
VIEWS = st.builds(
    facing, st.just(TARGET), st.floats(0.17, 0.4), st.floats(-35, 35), st.floats(-20, 20)
)
CELLS = [(x, y) for x in range(8, 13) for y in range(10, 13) if (x, y) != (10, 10)]
CROWDS = st.dictionaries(st.sampled_from(CELLS), st.sampled_from(Face), max_size=4).map(
    lambda faces: [TARGET, *(Obstacle(n, *at, faces[at]) for n, at in enumerate(faces, 2))]
)


@settings(max_examples=40)
@given(VIEWS)
def test_a_card_is_expected_in_its_box(car):
    box = Scene(pose=car).estimator.expected_box(1, Face.S, LENS)
    assert astuple(box) == pytest.approx(astuple(card_on(TARGET, Face.S, car).box))


@given(CROWDS, VIEWS)
def test_every_lawful_view_confirms_in_a_crowd_of_bullseyes(obstacles, car):
    obstacles = [TARGET, *(replace(other, face=Face.N) for other in obstacles[1:])]
    assert Scene(obstacles, car).look(2).confirmed == [SYMBOL]


@settings(max_examples=300)
@given(CROWDS, VIEWS, st.floats(0, 0.04), st.floats(0, math.tau), st.floats(-4, 4), st.booleans())
def test_no_other_card_is_confirmed_though_the_pose_is_4_cm_and_4_degrees_out(
    obstacles, car, error_m, towards, error_deg, overlooked
):
    scene = Scene(obstacles, car)
    error = Pose(*Pose(yaw=towards).to_parent(error_m), math.radians(error_deg))
    cards = cards_in_sight(obstacles, car.compose(error))
    scene.cards = [card for card in cards if not (overlooked and card.symbol == SYMBOL)]
    assert scene.look(4).confirmed in ([], [SYMBOL])
    assert all(symbol in (BULLSEYE, SYMBOL - 1 + number) for number, _, symbol in scene.findings)


def test_a_neighbours_card_does_not_vote_however_sure():
    scene = Scene([TARGET, NEIGHBOUR])
    scene.cards = [replace(card_on(NEIGHBOUR, Face.S, scene.pose), confidence=1.0)]
    assert (scene.look(10).votes, scene.confirmed) == ([], [])


def test_a_card_midway_between_two_faces_is_confirmed_on_neither():
    scene = Scene([TARGET, NEIGHBOUR])
    scene.cards = [card_on(NEIGHBOUR, Face.S, scene.pose.compose(Pose(0, -0.052)))]
    assert scene.look(10).findings == []


def test_the_neighbours_card_shows_which_of_the_two_is_the_target():
    scene = Scene([TARGET, NEIGHBOUR])
    scene.cards = cards_in_sight([TARGET, NEIGHBOUR], scene.pose.compose(Pose(0, -0.055)))
    assert scene.look(2).confirmed == [SYMBOL]


def test_the_bullseye_round_the_corner_does_not_vote():
    scene = Scene(pose=facing(TARGET, 0.35, aslant_deg=35))
    scene.cards = [card for card in scene.cards if card.symbol == BULLSEYE]
    assert len(scene.cards) == 1
    assert scene.look(3).votes == []


def test_a_bullseye_on_the_face_itself_is_confirmed():
    scene = Scene()
    scene.cards = cards_in_sight([replace(TARGET, face=Face.N)], scene.pose)
    assert scene.look(2).confirmed == [BULLSEYE]


def test_a_symbol_on_another_face_than_was_given_is_confirmed_there():
    turned = replace(TARGET, face=Face.E)
    scene = Scene(pose=facing(turned))
    scene.cards = cards_in_sight([turned], scene.pose)
    assert scene.look(2).findings == [(1, Face.E, SYMBOL)]


@pytest.mark.parametrize(
    "box",
    [
        pytest.param(Box(295, 197, 345, 247), id="a farther card"),
        pytest.param(Box(256, 340, 383, 467), id="a reflection in the deck"),
        pytest.param(Box(190, 133, 450, 260), id="twice too wide"),
        pytest.param(Box(300, 200, 300, 200), id="no size"),
        pytest.param(Box(383, 260, 256, 133), id="inside out"),
        pytest.param(Box(math.nan, 133, 383, 260), id="not a number"),
        pytest.param(Box(256, 133, 383, math.inf), id="endless"),
    ],
)
def test_a_box_that_is_not_on_the_face_does_not_vote(box):
    scene = Scene()
    scene.cards = [replace(scene.cards[0], box=box)]
    assert scene.look(4).reasons == ["no card lies on the face"] * 4


@pytest.mark.parametrize("distance_m", [0.6, 0.75])
def test_a_cards_mirror_image_in_the_floor_is_not_taken_for_a_tilted_camera(distance_m):
    scene = Scene(pose=facing(TARGET, distance_m))
    box, per_m = scene.cards[0].box, LENS.fy / distance_m
    image = replace(box, top=LENS.cy + 0.19 * per_m, bottom=LENS.cy + 0.25 * per_m)
    scene.cards = [replace(scene.cards[0], symbol=30, box=image)]
    assert scene.look(6).findings == []


def test_a_reflection_under_the_card_does_not_hinder_it():
    scene = Scene()
    scene.cards.insert(0, replace(scene.cards[0], symbol=30, box=Box(256, 339, 383, 468)))
    assert scene.look(2).findings == [(1, Face.S, SYMBOL)]


@pytest.mark.parametrize(
    ("scene", "reason"),
    [
        (lambda: Scene(pose=facing(TARGET, 1.25)), "the card is 1.25 m away"),
        (
            lambda: Scene(pose=facing(TARGET, 0.4, bearing_deg=25), bearing_deg=22),
            "the face is 25° off the axis",
        ),
        (lambda: Scene(pose=facing(TARGET, aslant_deg=62)), "the face is turned too far away"),
        (
            lambda: Scene([TARGET, Obstacle(2, 11, 9, Face.S)], facing(TARGET, 0.3, aslant_deg=22)),
            "another obstacle hides part of the card",
        ),
    ],
)
def test_a_card_that_is_seen_poorly_does_not_vote_and_says_why(scene, reason):
    seen = scene().look(3)
    assert (seen.reasons, seen.votes, seen.confirmed) == ([reason] * 3, [], [])


@pytest.mark.parametrize(
    ("block", "reason"),
    [
        (TARGET, "a card lies on the face, but under perception.confidence (0.5)"),
        (NEIGHBOUR, "no card lies on the face"),
    ],
)
def test_an_unsure_card_is_told_from_none_if_it_is_on_the_face(block, reason):
    scene = Scene([TARGET, NEIGHBOUR])
    drifted = scene.pose.compose(Pose(0, 0.06))
    scene.cards = [replace(card_on(block, Face.S, drifted), confidence=0.4)]
    assert (scene.look(3).reasons, scene.votes, scene.confirmed) == ([reason] * 3, [], [])


def test_a_card_that_something_unknown_cuts_does_not_vote():
    scene = Scene()
    box = scene.cards[0].box
    scene.cards = [replace(scene.cards[0], box=replace(box, left=box.left + 0.3 * box.width))]
    assert scene.look(6).confirmed == []


def test_a_card_that_the_frame_cuts_does_not_vote():
    scene = Scene(pose=facing(TARGET, 0.15, bearing_deg=20))
    scene.cards = [card_on(TARGET, Face.S, facing(TARGET, 0.15, bearing_deg=23))]
    assert scene.look(3).votes == []


def test_the_face_is_projected_from_the_pose_at_the_frames_stamp():
    scene = Scene()
    taken_s = scene.now_s
    scene.drive(0.5, speed_mps=-0.7)
    scene.shoot(taken_s)
    assert scene.votes == [SYMBOL]
    assert scene.estimator.pose.distance_to(scene.pose) < 0.002


def test_a_sighting_says_where_the_card_truly_is():
    scene = Scene()
    scene.cards = cards_in_sight([TARGET], facing(TARGET, 0.27, bearing_deg=-4))
    (seen,) = scene.look().results[0].sightings
    assert (seen.obstacle, seen.face, seen.stamp_s) == (1, Face.S, scene.now_s)
    assert (seen.bearing_rad, seen.depth_m) == pytest.approx((math.radians(4), 0.269), abs=0.004)
