"""How many frames it takes to confirm a symbol, and which frames count."""

from dataclasses import replace

import pytest
from staged_cards import SYMBOL, cards_in_sight
from staged_view import TARGET, Scene, facing


@pytest.fixture
def scene():
    return Scene()


def test_two_frames_confirm_a_symbol(scene):
    assert scene.look().confirmed == []
    assert scene.look().confirmed == [SYMBOL]
    assert scene.reasons == ["vote 1 of 2", "vote 2 of 2"]


@pytest.mark.parametrize(("confidence", "confirmed"), [(0.5, [SYMBOL]), (0.49, [])])
def test_a_vote_needs_a_confidence_of_a_half(scene, confidence, confirmed):
    scene.cards = [replace(scene.cards[0], confidence=confidence)]
    assert scene.look(3).confirmed == confirmed


def test_two_detections_in_one_frame_are_not_two_votes(scene):
    scene.cards *= 2
    assert scene.look().confirmed == []


@pytest.mark.parametrize("place", [0, 1])
def test_two_symbols_on_one_face_give_no_vote(scene, place):
    scene.cards.insert(place, replace(scene.cards[0], symbol=30, confidence=0.6))
    assert scene.look(3).votes == []


def test_each_dissenting_frame_asks_for_two_more_votes(scene):
    right = scene.cards
    scene.cards = [replace(right[0], symbol=30)]
    scene.look().cards = right
    assert scene.look(3).confirmed == []
    assert scene.look().confirmed == [SYMBOL]


def test_early_misreadings_do_not_block_a_symbol_for_ever(scene):
    (right,) = scene.cards
    for symbol in [11, 12] * 20:
        scene.cards = [replace(right, symbol=symbol)]
        scene.look()
    scene.cards = [right]
    assert scene.look(10).confirmed == [SYMBOL]


def test_creep_after_a_stop_keeps_the_votes(scene):
    scene.look().drive(0.3, speed_mps=0.03)
    scene.cards = cards_in_sight([TARGET], scene.pose)
    assert scene.look().confirmed == [SYMBOL]


def approach(speed_mps, curvature=0.0, **changes):
    start = facing(TARGET, 0.5).advance(-0.35 * speed_mps, curvature)
    scene = Scene(pose=start, **changes)
    scene.drive(0.2, speed_mps, curvature)
    for _ in range(2):
        scene.drive(0.1, speed_mps, curvature)
        scene.cards = cards_in_sight([TARGET], scene.pose)
        scene.shoot()
    return scene


def test_a_car_confirms_on_the_way_in():
    assert approach(0.7).confirmed == [SYMBOL]


def test_a_car_above_the_speed_for_votes_does_not_vote():
    assert approach(0.5, slow_mps=0.35).reasons == ["the car is too fast, at 0.50 m/s"] * 2


def test_a_card_that_a_quick_turn_blurs_does_not_vote():
    assert approach(0.5, curvature=3.0).reasons == ["the car's turn blurs the card"] * 2


def test_a_short_range_for_sightings_does_not_keep_a_card_from_being_read():
    assert Scene(pose=facing(TARGET, 0.6), sighting_range_m=0.5).look(2).confirmed == [SYMBOL]


@pytest.mark.parametrize("symbol", [0, -3, 99, 2**31 - 1])
def test_a_symbol_that_no_card_has_is_never_confirmed(scene, symbol):
    scene.cards = [replace(scene.cards[0], symbol=symbol)]
    assert scene.look(4).findings == []
