import math
from dataclasses import astuple, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from staged_view import LENS, SYMBOL, TARGET, Scene, card_on, cards_in_sight, facing

from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.layout import Arena, Face, Obstacle
from paddock_core.geometry import Pose
from paddock_core.vision import Box
from paddock_perception.task1.projection import Projection

PROJECTION = Projection(LENS, 0.1)
NEIGHBOUR = Obstacle(2, 11, 10, Face.S)
VIEWS = st.builds(
    facing, st.just(TARGET), st.floats(0.17, 0.4), st.floats(-35, 35), st.floats(-20, 20)
)
CELLS = [(x, y) for x in range(8, 13) for y in range(10, 13) if (x, y) != (10, 10)]
CROWDS = st.dictionaries(st.sampled_from(CELLS), st.sampled_from(Face), max_size=4).map(
    lambda faces: [TARGET, *(Obstacle(n, *at, faces[at]) for n, at in enumerate(faces, 2))]
)


def expected(obstacles, car):
    cards = PROJECTION.expected(Arena(tuple(obstacles)), car.advance(0.18))
    return {(card.obstacle, card.face): card for card in cards}


@given(VIEWS)
def test_a_card_projects_to_its_box_and_is_located_from_it(car):
    card = expected([TARGET], car)[1, Face.S]
    assert astuple(card.box) == pytest.approx(astuple(card_on(TARGET, Face.S, car).box))
    assert PROJECTION.locate(card.box, card.pose.yaw).distance_to(card.pose) < 0.001


def test_only_faces_that_look_at_the_camera_unhidden_are_expected():
    hidden, behind = Obstacle(2, 10, 12, Face.S), Obstacle(3, 10, 3, Face.N)
    assert set(expected([TARGET, hidden, behind], facing(TARGET))) == {(1, Face.S)}
    assert set(expected([TARGET], facing(TARGET, aslant_deg=30))) == {(1, Face.S), (1, Face.E)}


@given(CROWDS, VIEWS)
def test_every_lawful_view_confirms_in_a_crowd_of_bullseyes(obstacles, car):
    obstacles = [TARGET, *(replace(other, face=Face.N) for other in obstacles[1:])]
    assert Scene(obstacles, car).look(2).confirmed == [SYMBOL]


@settings(max_examples=300)
@given(CROWDS, VIEWS, st.floats(0, 0.04), st.floats(0, math.tau), st.floats(-4, 4), st.booleans())
def test_no_other_card_votes_though_the_pose_is_4_cm_and_4_degrees_out(
    obstacles, car, error_m, towards, error_deg, overlooked
):
    scene = Scene(obstacles, car)
    error = Pose(*Pose(yaw=towards).to_parent(error_m), math.radians(error_deg))
    cards = cards_in_sight(obstacles, car.compose(error))
    scene.cards = [card for card in cards if not (overlooked and card.symbol == SYMBOL)]
    assert scene.look().votes in ([], [SYMBOL])


def test_a_neighbours_card_does_not_vote_however_sure():
    scene = Scene([TARGET, NEIGHBOUR])
    scene.cards = [card_on(NEIGHBOUR, Face.S, scene.pose, confidence=1.0)]
    assert scene.look(3).reasons == ["no card lies on the face"] * 3


def test_a_card_midway_between_two_faces_does_not_vote():
    scene = Scene([TARGET, NEIGHBOUR])
    scene.cards = [card_on(NEIGHBOUR, Face.S, scene.pose.compose(Pose(0, -0.052)))]
    assert scene.look().reasons == [
        "a card lies near the face, but it could be on face S of obstacle 2"
    ]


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


@pytest.mark.parametrize(
    "box",
    [
        pytest.param(Box(295, 197, 345, 247), id="a farther card"),
        pytest.param(Box(256, 340, 383, 467), id="a reflection in the deck"),
        pytest.param(Box(190, 133, 450, 260), id="twice too wide"),
        pytest.param(Box(300, 200, 300, 200), id="no size"),
        pytest.param(Box(math.nan, 133, 383, 260), id="not a number"),
    ],
)
def test_a_box_that_is_not_on_the_face_does_not_vote(box):
    scene = Scene()
    scene.cards = [replace(scene.cards[0], box=box)]
    assert scene.look().reasons == ["no card lies on the face"]
