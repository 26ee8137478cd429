"""A car that stands a block's width from where it believes must not read its neighbour's card."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from staged_view import SYMBOL, TARGET, Scene, cards_in_sight, facing

from paddock_core.arena.layout import Arena, Face, Obstacle
from paddock_core.geometry import Pose
from paddock_ros import topics

LEFT, RIGHT = Obstacle(2, 9, 10, Face.S), Obstacle(3, 11, 10, Face.S)
ROW = [TARGET, LEFT, RIGHT]


def pushed(obstacles, east_m, **stance):
    scene = Scene(obstacles, facing(TARGET, **stance))
    scene.cards = cards_in_sight(obstacles, replace(scene.pose, x=scene.pose.x + east_m))
    return scene


@settings(max_examples=60, deadline=None)
@given(
    st.sets(st.sampled_from([7, 8, 9, 11, 12, 13]), min_size=1),
    st.sampled_from([-0.1, 0.1]),
    st.floats(0.17, 0.5),
    st.floats(-35, 35),
    st.floats(-15, 15),
)
def test_no_neighbours_symbol_is_confirmed_after_a_push(columns, east_m, range_m, slant, bearing):
    row = [TARGET, *(Obstacle(n, x, 10, Face.S) for n, x in enumerate(sorted(columns), 2))]
    scene = pushed(row, east_m, distance_m=range_m, aslant_deg=slant, bearing_deg=bearing)
    assert not set(scene.look(10).confirmed) & {SYMBOL - 1 + other.id for other in row[1:]}


def test_a_card_of_a_row_that_is_seen_alone_is_doubted_and_the_mission_is_told():
    scene = pushed(ROW, 0.0, distance_m=0.17).look(8)
    assert (scene.confirmed, [look.look for look in scene.out[topics.DOUBT]]) == ([], [1])
    assert scene.reasons[-1].startswith("a card lies on the face, but it could be on face S")


def test_a_frame_of_the_whole_row_settles_a_card_that_is_later_seen_alone():
    scene = Scene(ROW, facing(TARGET, 0.17))
    scene.pose = facing(TARGET, 0.6)
    scene.cards = cards_in_sight(ROW, scene.pose)
    scene.drive(0.2)
    scene.look(4).pose = facing(TARGET, 0.17)
    scene.cards = cards_in_sight(ROW, scene.pose)
    scene.drive(0.2)
    assert scene.look(2).confirmed == [SYMBOL]


@pytest.mark.parametrize("east_m", [-0.1, 0.1])
def test_the_neighbours_show_the_push(east_m):
    scene = pushed(ROW, east_m, distance_m=0.45).look(4)
    seen = scene.out[topics.SURPRISES][-1]
    camera = Pose(scene.pose.x + east_m, scene.pose.y, scene.pose.yaw).advance(0.18)
    true = {o.id: o for o in ROW}[seen.obstacle].face_pose(Face.S).relative_to(camera)
    assert (seen.depth_m, seen.bearing_rad) == pytest.approx((true.x, true.y / true.x), abs=0.03)
    assert scene.confirmed == []


def test_a_covered_neighbour_does_not_move_the_car():
    scene = Scene([TARGET, RIGHT], facing(TARGET, 0.3, bearing_deg=-12))
    scene.cards = [card for card in scene.cards if card.symbol == SYMBOL]
    assert scene.look(20).out[topics.SURPRISES] == []


def test_a_layout_that_changes_in_mid_run_is_learnt_afresh():
    scene = pushed(ROW, 0.0, distance_m=0.45).look(3)
    scene.tell(topics.ARENA, Arena((TARGET,)))
    scene.cards = cards_in_sight([TARGET], scene.pose)
    scene.ask(look=2)
    assert scene.look(2).out[topics.OBSERVATION][-1].look == 2


def test_two_blocks_may_carry_the_same_symbol():
    scene = Scene([TARGET, RIGHT], facing(TARGET, 0.35))
    scene.cards = [
        replace(card, symbol=SYMBOL) if card.symbol == SYMBOL + 2 else card for card in scene.cards
    ]
    assert scene.look(4).confirmed == [SYMBOL]


def test_two_misreadings_do_not_overrule_what_was_read_on_the_way_in():
    scene = Scene(pose=facing(TARGET, 0.25))
    scene.pose = facing(TARGET, 0.6)
    scene.cards = cards_in_sight([TARGET], scene.pose)
    scene.drive(0.2)
    scene.look(3).pose = facing(TARGET, 0.25)
    scene.cards = [replace(card, symbol=30) for card in cards_in_sight([TARGET], scene.pose)]
    scene.drive(0.2)
    assert scene.look(2).confirmed == []
    assert scene.reasons[-1].endswith(f"that block was seen with symbol {SYMBOL}")
