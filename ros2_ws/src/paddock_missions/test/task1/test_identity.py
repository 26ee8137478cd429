"""A car that stands a block's width from where it believes must not read its neighbour's card."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from staged_cards import SYMBOL, cards_in_sight
from staged_view import TARGET, Scene, facing

from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.layout import Face, Obstacle

LEFT, RIGHT = Obstacle(2, 9, 10, Face.S), Obstacle(3, 11, 10, Face.S)
ROW = [TARGET, LEFT, RIGHT]


def pushed(obstacles, east_m, **stance):
    scene = Scene(obstacles, facing(TARGET, **stance))
    scene.cards = cards_in_sight(obstacles, replace(scene.pose, x=scene.pose.x + east_m))
    return scene


def wrong_ids(scene):
    return [found for found in scene.findings if found[2] not in (BULLSEYE, SYMBOL - 1 + found[0])]


@settings(max_examples=100)
@given(
    st.sets(st.sampled_from([7, 8, 9, 11, 12, 13]), min_size=1),
    st.sampled_from([-0.1, 0.1]),
    st.floats(0.17, 1.2),
    st.floats(-35, 35),
    st.floats(-15, 15),
)
def test_no_neighbours_symbol_is_confirmed_after_a_push(columns, east_m, range_m, slant, bearing):
    row = [TARGET, *(Obstacle(n, x, 10, Face.S) for n, x in enumerate(sorted(columns), 2))]
    scene = pushed(row, east_m, distance_m=range_m, aslant_deg=slant, bearing_deg=bearing)
    assert wrong_ids(scene.look(10)) == []


def test_a_card_of_a_row_that_is_seen_alone_stays_a_lookalike():
    scene = pushed(ROW, 0.0, distance_m=0.17).look(30)
    assert (scene.findings, scene.results[-1].lookalike) == ([], True)
    assert scene.reasons[-1].startswith("a card lies on the face, but it could be on face S")


def test_a_lookalike_is_confirmed_once_its_neighbours_show():
    scene = pushed(ROW, 0.0, distance_m=0.17).look(8)
    assert scene.findings == []
    scene.go_to(facing(TARGET, 0.4)).look(3)
    assert (scene.confirmed, wrong_ids(scene)) == ([SYMBOL], [])


def test_a_frame_of_the_whole_row_settles_a_card_that_is_later_seen_alone():
    scene = Scene(ROW, facing(TARGET, 0.9), range_m=0.8).look(4)
    assert scene.findings == []
    assert scene.go_to(facing(TARGET, 0.17)).look(2).confirmed == [SYMBOL]


@pytest.mark.parametrize("east_m", [-0.1, 0.1])
def test_the_neighbours_show_the_push(east_m):
    scene = pushed(ROW, east_m, distance_m=0.45).look(4)
    found = scene.estimator.pose
    assert found.advance(0.63).point == pytest.approx((1.05 + east_m, 1.0), abs=0.03)
    assert wrong_ids(scene) == []


def test_a_covered_neighbour_does_not_move_a_car_that_is_sure_of_its_place():
    scene = Scene([TARGET, RIGHT], facing(TARGET, 0.9)).look(3)
    scene.go_to(facing(TARGET, 0.3, bearing_deg=-12))
    scene.cards = [card for card in scene.cards if card.symbol == SYMBOL]
    for _ in range(20):
        assert scene.look().estimator.pose.distance_to(scene.pose) < 0.01
    assert (scene.confirmed, wrong_ids(scene)) == ([SYMBOL], [])


def test_on_its_start_a_car_does_not_guess_which_of_a_pair_is_covered():
    scene = Scene([TARGET, RIGHT], facing(TARGET, 0.3, bearing_deg=-12))
    scene.cards = [card for card in scene.cards if card.symbol == SYMBOL]
    assert scene.look(20).findings == []


def test_a_neighbours_bullseye_does_not_rule_the_face_out_after_a_push():
    scene = pushed([TARGET, replace(RIGHT, face=Face.N)], 0.1, distance_m=0.17)
    assert scene.look(10).confirmed == []


def test_two_blocks_may_carry_the_same_symbol():
    scene = Scene([TARGET, RIGHT], facing(TARGET, 0.35))
    scene.cards = [
        replace(card, symbol=SYMBOL) if card.symbol == SYMBOL + 2 else card for card in scene.cards
    ]
    assert scene.look(4).confirmed == [SYMBOL]


def test_two_misreadings_do_not_overrule_what_was_read_on_the_way_in():
    scene = Scene(pose=facing(TARGET, 0.9), range_m=0.8).look(3).go_to(facing(TARGET, 0.25))
    scene.cards = [replace(card, symbol=30) for card in scene.cards]
    assert scene.look(2).confirmed == []
    assert scene.reasons[-1] == f"earlier frames showed symbol {SYMBOL}"
