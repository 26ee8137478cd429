"""When Task 1 asks for a plan, and how it changes over to it without a halt."""

import math
from dataclasses import replace

import pytest
from staged_cards import card_on, cards_in_sight
from task1_rig import FIRST, ONE, PLAN, SECOND, TWO, Rig, straight_leg

from paddock_core.arena.layout import START, Arena, Face, Obstacle
from paddock_core.arena.plan import Leg, Plan, Unreachable, View
from paddock_core.geometry import Pose
from paddock_core.mission import Phase
from paddock_core.motion import MotionStatus
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.signals import Stop, Stops
from paddock_ros import topics
from paddock_ros.topics import FOLLOW_PATH, PLAN_TOUR


def read_on_the_way(plan=PLAN, **changes):
    rig = Rig(**changes).start(plan)
    rig.progress(0.4)
    rig.read(ONE)
    return rig


def test_a_symbol_confirmed_on_the_way_in_goes_on_without_stopping():
    rig = read_on_the_way()
    onward = rig.said[FOLLOW_PATH.request][1].value.path
    assert onward.start.point == pytest.approx((0.2, 0.6))
    assert onward.end.point == pytest.approx(SECOND.view.pose.point)
    assert (rig.state.phase, rig.state.leg, rig.said[FOLLOW_PATH.cancel]) == (Phase.DRIVING, 2, [])


@pytest.mark.parametrize("seam", [Pose(0.02), Pose(yaw=math.radians(3))])
def test_a_next_leg_that_starts_elsewhere_is_not_joined_on(seam):
    rig = read_on_the_way(Plan((FIRST, straight_leg(2, FIRST.path.end.compose(seam)))))
    assert (len(rig.said[FOLLOW_PATH.request]), len(rig.said[FOLLOW_PATH.cancel])) == (1, 1)
    rig.end_drive(MotionStatus.CANCELLED)
    assert rig.asked.start.point == pytest.approx((0.2, 0.6))


def test_a_card_is_read_on_the_way_to_another():
    rig = Rig().start(Plan((straight_leg(2, START, 1.0), straight_leg(1, SECOND.path.end, -0.5))))
    rig.progress(0.4)
    rig.read(ONE)
    assert [target.obstacle for target in rig.said[topics.TARGET]] == [1]
    assert (len(rig.said[FOLLOW_PATH.request]), rig.said[FOLLOW_PATH.cancel]) == (1, [])
    rig.arrive()
    rig.read(TWO)
    assert rig.result.reason == "2 of 2 symbols read"


def test_the_released_settings_let_only_the_views_card_vote_and_only_near_the_view():
    rig = Rig(perception__near_view_m=0.15).start()
    rig.progress(0.33)
    rig.show([card_on(ONE, Face.S, rig.truth)], 3)
    assert rig.reasons == ["the car is too far from the view"] * 3
    rig.progress(0.4)
    assert rig.confirm(ONE).obstacle == 1


def asking_on_the_move(**changes):
    rig = read_on_the_way(**changes)
    rig.wait(0.05)
    assert len(rig.said[PLAN_TOUR.request]) == 2
    return rig


def test_a_plan_is_renewed_on_the_move_from_a_fork_ahead_of_the_car():
    rig = asking_on_the_move()
    fork = rig.asked.start
    assert (fork.x, [visit.obstacle for visit in rig.asked.visits]) == (pytest.approx(0.2), [2])
    assert 0.6 < fork.y < 0.8
    shorter = straight_leg(2, fork, 0.35)
    rig.answer(PLAN_TOUR, Plan((shorter,)))
    assert rig.goal.value.path.start.point == pytest.approx((0.2, 0.6))
    assert rig.goal.value.path.end.point == pytest.approx(shorter.path.end.point)
    assert (rig.state.phase, rig.said[FOLLOW_PATH.cancel]) == (Phase.DRIVING, [])


def test_a_plan_that_comes_after_its_fork_is_not_driven_and_the_next_fork_is_further():
    rig = asking_on_the_move()
    fork, goal = rig.asked.start, rig.goal
    rig.wait(0.4)
    rig.progress(0.6)
    rig.answer(PLAN_TOUR, Plan((straight_leg(2, fork, 0.35),)))
    rig.wait(0.05)
    assert (rig.goal, rig.said[FOLLOW_PATH.cancel]) == (goal, [])
    assert rig.asked.start.y - 0.8 > fork.y - 0.6


@pytest.mark.parametrize(
    "answer",
    [
        lambda fork: Plan((), (Unreachable(2, "no room"),)),
        lambda fork: Plan((straight_leg(2, fork.compose(Pose(yaw=math.radians(3)))),)),
    ],
    ids=["no way", "from beside the fork"],
)
def test_a_useless_plan_on_the_move_leaves_the_old_one_standing(answer):
    rig = asking_on_the_move()
    goal = rig.goal
    rig.answer(PLAN_TOUR, answer(rig.asked.start))
    assert (rig.goal, rig.said[FOLLOW_PATH.cancel], rig.said[topics.MISS]) == (goal, [], [])


def test_a_request_that_is_lost_on_the_move_is_made_again():
    rig = asking_on_the_move(planner_timeout_s=0.5)
    rig.wait(0.7)
    assert (rig.state.phase, len(rig.said[PLAN_TOUR.request])) == (Phase.DRIVING, 3)


def test_a_plan_that_comes_after_the_run_has_ended_moves_nothing():
    rig = asking_on_the_move()
    goal = rig.goal
    rig.bus.publish(topics.STOPS, Stops((Stop("tablet", "the stop button"),)))
    rig.answer(PLAN_TOUR, Plan((straight_leg(2, rig.asked.start),)))
    rig.wait(1.0)
    assert rig.goal == goal


# The path passes this block with 5 cm to spare.
BESIDE = Obstacle(1, 4, 12, Face.S)
PAST = DrivePath(START.compose(Pose(0.0, -0.05)), (Arc(1.3),))


def passing(shift_m):
    """The block truly stands that far east of its cell. Two far ones hold the car's own pose."""
    others = Obstacle(2, 0, 16, Face.S), Obstacle(3, 2, 19, Face.S)
    blocks = BESIDE, *others
    rig = Rig(Arena(blocks), task1__start_x_m=0.25, perception__face_gate_m=0.15)
    rig.push = Pose(0.0, -0.05)
    rig.start(Plan((Leg(View(3, Face.S, PAST.end), PAST, 2.0, 0.04),)))
    rig.show(cards_in_sight(blocks, rig.truth, shifts={1: (shift_m, 0.0)}), 6)
    return rig


def test_a_block_that_is_where_it_was_planned_changes_nothing():
    rig = passing(0.0)
    rig.progress(0.1)
    rig.wait(0.2)
    assert (len(rig.said[PLAN_TOUR.request]), rig.said[FOLLOW_PATH.cancel]) == (1, [])
    assert rig.said[topics.SPEED_LIMIT] == []


def test_a_block_that_is_nearer_than_planned_is_planned_round_on_the_move():
    rig = passing(-0.05)
    rig.progress(0.1)
    rig.wait(0.05)
    assert (len(rig.said[PLAN_TOUR.request]), rig.said[FOLLOW_PATH.cancel]) == (2, [])
    block = rig.asked.estimate.blocks[0].pose
    assert block.x - rig.asked.estimate.pose.x == pytest.approx(0.15, abs=0.02)


def test_the_car_stops_short_of_such_a_block_if_no_plan_has_come():
    rig = passing(-0.05)
    rig.progress(0.1)
    rig.progress(0.78)
    assert (len(rig.said[FOLLOW_PATH.cancel]), rig.state.phase) == (1, Phase.PLANNING)


def test_the_car_slows_by_a_block_that_it_has_not_placed_and_never_lets_the_limit_lapse():
    rig = Rig(Arena((BESIDE,)), task1__start_x_m=0.25)
    rig.start(Plan((Leg(View(1, Face.S, PAST.end), PAST, 2.0, 0.04),)))
    limits, vehicle = rig.said[topics.SPEED_LIMIT], Settings().vehicle
    rig.progress(0.1)
    assert limits == []
    rig.progress(0.7)
    rig.wait(0.05)
    assert 0 < limits[-1] < vehicle.lock_speed_mps
    rig.arrive()
    limits.clear()
    rig.wait(0.5)
    assert len(limits) == 10


PASSING = Plan((replace(FIRST, passing=True), SECOND))


def test_a_card_that_is_read_in_passing_changes_neither_the_path_nor_the_plan():
    rig = read_on_the_way(PASSING)
    rig.wait(0.2)
    [goal] = rig.said[FOLLOW_PATH.request]
    assert goal.value.path.end.point == pytest.approx(SECOND.view.pose.point)
    assert (rig.state.leg, rig.state.remaining_m) == (2, pytest.approx(0.6))
    assert (len(rig.said[PLAN_TOUR.request]), rig.said[FOLLOW_PATH.cancel]) == (1, [])


def test_a_card_that_goes_by_unread_is_planned_for_again_without_a_halt():
    rig = Rig().start(PASSING)
    rig.progress(0.52)
    rig.show([], 6, age_s=0.4)
    assert len(rig.said[PLAN_TOUR.request]) == 1, "late frames may still show it"
    rig.show([], 2)
    rig.wait(0.05)
    assert (len(rig.asked.visits), rig.asked.spent) == (2, (FIRST.view,))
    assert (rig.asked.speed_mps > 0, rig.said[FOLLOW_PATH.cancel]) == (True, [])


@pytest.mark.parametrize(("time_s", "goals"), [(0.5, 2), (9.0, 1)])
def test_after_an_early_read_only_a_quicker_plan_is_taken(time_s, goals):
    first = replace(straight_leg(1, START, 0.9), passing=True)
    rig = read_on_the_way(Plan((first, straight_leg(2, first.path.end, 0.1))))
    rig.wait(0.05)
    rig.answer(PLAN_TOUR, Plan((replace(straight_leg(2, rig.asked.start, 0.3), time_s=time_s),)))
    assert len(rig.said[FOLLOW_PATH.request]) == goals


def test_the_plan_is_made_before_start_and_moves_nothing_until_then():
    rig = Rig()
    rig.wait(1.0)
    rig.answer(PLAN_TOUR, PLAN)
    rig.wait(1.0)
    assert (rig.state.phase, rig.said[FOLLOW_PATH.request]) == (Phase.IDLE, [])
    rig.press_start()
    assert (rig.goal.value.path, len(rig.said[PLAN_TOUR.request])) == (FIRST.path, 1)


def test_a_plan_for_an_earlier_layout_is_not_driven():
    rig = Rig()
    rig.wait(1.0)
    rig.answer(PLAN_TOUR, PLAN)
    rig.bus.publish(topics.ARENA, Arena((TWO,)))
    rig.press_start()
    assert (rig.said[FOLLOW_PATH.request], rig.asked.arena) == ([], Arena((TWO,)))


def test_a_plan_that_was_lost_before_start_is_asked_for_again():
    rig = Rig()
    rig.wait(3.0)
    rig.start()
    assert (rig.goal.value.path, len(rig.said[PLAN_TOUR.request])) == (FIRST.path, 2)


def test_a_plan_that_was_lost_just_before_start_is_asked_for_again():
    rig = Rig()
    rig.press_start()
    rig.wait(2.5)
    rig.answer(PLAN_TOUR, PLAN)
    assert (rig.goal.value.path, len(rig.said[PLAN_TOUR.request])) == (FIRST.path, 2)


def test_a_cancel_is_repeated_until_the_car_stands():
    rig = read_on_the_way(Plan((FIRST, straight_leg(2, FIRST.path.end.compose(Pose(0.02))))))
    rig.wait(0.2)
    assert len(rig.said[FOLLOW_PATH.cancel]) > 1


def test_a_path_through_a_block_is_never_driven_to_it():
    through = Plan((straight_leg(2, START, 1.8),))
    rig = Rig(Arena((TWO,)), replans=1).start(through)
    for _ in range(2):
        rig.progress(1.5)
        assert rig.said[FOLLOW_PATH.cancel][-1].id == rig.goal.id
        rig.end_drive(MotionStatus.CANCELLED)
        if rig.state.phase.running:
            rig.answer(PLAN_TOUR, through)
    assert "a block in the way" in rig.said[topics.MISS][0].reason
