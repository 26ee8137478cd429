"""The mission alone, with the test playing planner, controller and perception."""

import math
import random
from dataclasses import replace

import pytest
from mission_rig import CAR_BEATS, MissionRig
from staged_cards import LENS, SYMBOL, card_on, cards_in_sight

from paddock_core.arena.layout import START, Arena, Face, Obstacle
from paddock_core.arena.observation import Observation
from paddock_core.arena.plan import Leg, LegReply, Plan, Unreachable, View
from paddock_core.geometry import Pose
from paddock_core.mission import Outcome, Phase
from paddock_core.motion import MotionProgress, MotionStatus, PathFeedback
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import Health, Stop, Stops
from paddock_core.vision import Detections
from paddock_missions import photos
from paddock_missions.task1.mission import Task1
from paddock_ros import topics
from paddock_ros.channels import Call
from paddock_ros.topics import FOLLOW_PATH, PLAN_LEG, PLAN_TOUR

# The car drives straight north. A card is near enough to vote after 0.32 m, and after 0.72 m.
ONE, TWO = Obstacle(1, 4, 15, Face.S), Obstacle(2, 1, 19, Face.S)
ARENA = Arena((ONE, TWO))


def straight_leg(obstacle, start, length_m=0.5):
    path = DrivePath(start, (Arc(length_m),))
    return Leg(View(obstacle, Face.S, path.end), path, 2.0, 0.04)


FIRST = straight_leg(1, START)
SECOND = straight_leg(2, FIRST.path.end)
PLAN = Plan((FIRST, SECOND))


class Rig(MissionRig):
    """The car is truly where its odometry says, but for `push`."""

    def __init__(self, arena=ARENA, **changes):
        changes = {
            k.replace("__", ".") if "__" in k else f"task1.{k}": v for k, v in changes.items()
        }
        settings = changed(Settings(), {"perception.range_m": 0.8, **changes})
        super().__init__(Task1(settings), CAR_BEATS)
        self.push = Pose()
        self.bus.publish(topics.PLANNER_HEALTH, Health(True))
        self.bus.publish(topics.ARENA, arena)

    @property
    def state(self):
        return self.said[topics.TASK1_STATE][-1]

    @property
    def result(self):
        return self.said[topics.RESULT][-1]

    @property
    def asked(self):
        return self.said[PLAN_TOUR.request][-1].value

    @property
    def reasons(self):
        return [verdict.reason for verdict in self.said[topics.OBSERVATION_DEBUG]]

    @property
    def truth(self):
        return START.compose(self.odometry).compose(self.push)

    def start(self, plan=PLAN):
        self.press_start()
        self.answer(PLAN_TOUR, plan)
        return self

    def progress(self, driven_m):
        """Be that far from the start, and have the controller say so."""
        self.odometry = Pose(driven_m)
        self.wait(0.15)
        left_m = self.goal.value.path.end.y - START.y - driven_m
        feedback = Call(self.goal.id, PathFeedback(MotionProgress(left_m, 0.0)))
        self.bus.publish(FOLLOW_PATH.feedback, feedback)

    def arrive(self):
        self.progress(self.goal.value.path.end.y - START.y)
        self.end_drive()

    def show(self, cards, frames=2, age_s=0.0):
        for _ in range(frames):
            self.wait(0.05)
            frame = Detections(self.bus.now_s - age_s, LENS, tuple(cards))
            self.bus.publish(topics.DETECTIONS, frame)

    def confirm(self, obstacle):
        """Returns the request for its photographs."""
        self.show([card_on(obstacle, Face.S, self.truth)])
        return self.said[topics.PHOTOGRAPH][-1]

    def photograph(self, wanted):
        seen = Observation(wanted.run, wanted.look, wanted.card.symbol, 0.9, b"raw", b"marked")
        self.bus.publish(topics.OBSERVATION, seen)

    def see(self, obstacle):
        self.photograph(self.confirm(obstacle))

    def read(self, obstacle):
        self.see(obstacle)
        self.bus.publish(photos.SAVED, photos.Saved("photo.jpg"))


def test_a_symbol_is_reported_only_once_its_photographs_are_saved():
    rig = Rig(Arena((ONE,))).start(Plan((FIRST,)))
    rig.arrive()
    wanted = rig.confirm(ONE)
    assert (wanted.obstacle, wanted.stamp_s, wanted.card.symbol) == (1, rig.bus.now_s, SYMBOL)
    assert (rig.state.phase, rig.said[photos.SAVE]) == (Phase.LOOKING, [])
    rig.photograph(wanted)
    rig.wait(1.0)
    assert (rig.state.phase, rig.said[topics.TARGET]) == (Phase.SAVING, [])
    rig.bus.publish(photos.SAVED, photos.Saved("photo.jpg"))
    [target] = rig.said[topics.TARGET]
    assert (target.obstacle, target.symbol, target.photo) == (1, SYMBOL, "photo.jpg")
    assert rig.result.reason == "1 of 1 symbols read"


def test_a_full_disk_is_told_and_the_symbol_still_reported():
    rig = Rig().start()
    rig.arrive()
    rig.see(ONE)
    rig.bus.publish(photos.SAVED, photos.Saved("", "No space left on device"))
    assert "No space left" in rig.said[topics.TABLET_STATUS][-1]
    assert rig.said[topics.TARGET][0].symbol == SYMBOL


def test_the_next_leg_is_planned_from_the_live_pose_and_the_run_ends_with_a_sheet():
    rig = Rig().start()
    rig.progress(0.49)
    rig.end_drive()
    rig.read(ONE)
    assert rig.asked.start.point == pytest.approx((0.2, 0.69))
    assert [block.obstacle for block in rig.asked.estimate.blocks] == [1, 2]
    rig.answer(PLAN_TOUR, Plan((SECOND,)))
    rig.arrive()
    rig.read(TWO)
    assert (rig.result.outcome, rig.state.phase) == (Outcome.COMPLETE, Phase.DONE)
    assert [target.symbol for target in rig.said[photos.TILE][0].targets] == [SYMBOL, SYMBOL + 1]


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


def test_a_view_that_confirms_nothing_is_enlarged_once_and_then_spent():
    rig = Rig().start()
    rig.arrive()
    rig.wait(1.9)
    assert not rig.said[topics.OBSERVE][-1].enlarge
    rig.show([], 1)
    assert rig.said[topics.ENLARGE] == []
    rig.wait(0.15)
    assert rig.said[topics.OBSERVE][-1].enlarge
    rig.show([], 1)
    assert rig.said[topics.ENLARGE][0].overlap(card_on(ONE, Face.S, rig.truth).box) > 0.99
    rig.wait(1.05)
    assert rig.said[PLAN_TOUR.request][1].value.spent == (FIRST.view,)


def test_it_gives_a_face_up_and_never_guesses():
    rig = Rig(views_per_face=1).start()
    rig.end_drive()
    rig.wait(3.2)
    assert [miss.obstacle for miss in rig.said[topics.MISS]] == [1]
    assert rig.said[topics.TARGET] == []
    assert [visit.obstacle for visit in rig.said[PLAN_TOUR.request][1].value.visits] == [2]


def at_a_bullseye():
    rig = Rig().start()
    rig.arrive()
    rig.show([card_on(replace(ONE, face=Face.N), Face.S, rig.truth)])
    return rig


def test_a_bullseye_sends_the_car_to_the_other_faces():
    rig = at_a_bullseye()
    faces = {visit.obstacle: set(visit.faces) for visit in rig.asked.visits}
    assert faces == {1: {Face.N, Face.E, Face.W}, 2: {Face.S}}
    assert rig.said[topics.PHOTOGRAPH] == rig.said[topics.TARGET] == []


def test_a_face_that_was_ruled_out_in_error_is_still_read():
    rig = at_a_bullseye()
    rig.show([card_on(ONE, Face.S, rig.truth)], 14)
    rig.photograph(rig.said[topics.PHOTOGRAPH][0])
    rig.bus.publish(photos.SAVED, photos.Saved("photo.jpg"))
    assert [(t.obstacle, t.symbol) for t in rig.said[topics.TARGET]] == [(1, SYMBOL)]


def test_a_late_answer_is_not_taken_for_the_next_obstacle():
    rig = Rig().start()
    rig.arrive()
    wanted = rig.confirm(ONE)
    rig.photograph(wanted)
    rig.answer(PLAN_TOUR, Plan((SECOND,)))
    rig.photograph(wanted)
    rig.photograph(replace(wanted, look=wanted.look + 1))
    assert rig.state.phase is Phase.DRIVING
    assert len(rig.said[photos.SAVE]) == 1


def test_a_new_run_keeps_no_vote_and_takes_no_photograph_of_the_last():
    rig = Rig().start()
    rig.arrive()
    stale = rig.confirm(ONE)
    rig.bus.publish(topics.RESET, None)
    rig.odometry = Pose()
    rig.press_start()
    rig.wait(0.5)
    rig.answer(PLAN_TOUR, PLAN)
    rig.arrive()
    rig.photograph(stale)
    rig.show([stale.card], 1)
    assert (rig.said[photos.SAVE], rig.reasons[-1]) == ([], "vote 1 of 2")


def test_a_photograph_that_does_not_come_is_asked_for_again_and_the_card_reported_once():
    rig = Rig().start()
    rig.arrive()
    rig.show([card_on(ONE, Face.S, rig.truth)], 12)
    first, second = rig.said[topics.PHOTOGRAPH]
    assert second.stamp_s > first.stamp_s
    for wanted in second, first:
        rig.photograph(wanted)
        rig.bus.publish(photos.SAVED, photos.Saved("photo.jpg"))
    rig.show([first.card], 12)
    assert (len(rig.said[topics.TARGET]), len(rig.said[topics.PHOTOGRAPH])) == (1, 2)


@pytest.mark.parametrize("answered", [True, False])
def test_the_run_waits_a_moment_for_the_photograph_of_an_obstacle_that_it_gives_up(answered):
    rig = Rig(Arena((ONE,)), replans=0).start(Plan((FIRST,)))
    rig.progress(0.4)
    wanted = rig.confirm(ONE)
    rig.end_drive(MotionStatus.OBSTACLE)
    assert (rig.state.phase, len(rig.said[topics.MISS])) == (Phase.SAVING, 1)
    if answered:
        rig.photograph(wanted)
        rig.bus.publish(photos.SAVED, photos.Saved("photo.jpg"))
    rig.show([wanted.card], 12)
    assert rig.result.reason == f"{int(answered)} of 1 symbols read"


def test_a_layout_that_changes_in_mid_run_waits_for_the_next_run():
    rig = Rig().start()
    rig.bus.publish(topics.ARENA, Arena((replace(ONE, id=7),)))
    rig.arrive()
    rig.read(ONE)
    assert (rig.said[topics.TARGET][0].obstacle, rig.asked.arena) == (1, ARENA)


def test_one_frame_cannot_vote_twice():
    rig = Rig().start()
    rig.arrive()
    frame = Detections(rig.bus.now_s, LENS, (card_on(ONE, Face.S, rig.truth),))
    for _ in range(3):
        rig.bus.publish(topics.DETECTIONS, frame)
    assert rig.reasons == ["vote 1 of 2"]


def test_poses_that_always_lag_a_frame_behind_still_confirm():
    rig = Rig().start()
    rig.arrive()
    rig.show([card_on(ONE, Face.S, rig.truth)], 6, age_s=-0.14)
    assert len(rig.said[topics.PHOTOGRAPH]) == 1


def test_every_frame_gets_one_verdict_though_no_pose_comes():
    rig = Rig().start()
    stamps_s = [rig.bus.now_s + 0.5 + 0.01 * number for number in range(30)]
    for stamp_s in stamps_s:
        rig.bus.publish(topics.DETECTIONS, Detections(stamp_s, LENS, ()))
    rig.wait(0.3)
    assert [verdict.stamp_s for verdict in rig.said[topics.OBSERVATION_DEBUG]] == stamps_s
    assert set(rig.reasons) == {"there is no pose at its stamp"}


@pytest.mark.parametrize("stamp_s", [math.nan, math.inf, 1e9, -1.0])
def test_a_frame_with_a_wild_stamp_does_not_blind_the_car(stamp_s):
    rig = Rig().start()
    rig.arrive()
    rig.bus.publish(topics.DETECTIONS, Detections(stamp_s, LENS, ()))
    rig.wait(0.3)
    assert rig.confirm(ONE).obstacle == 1


def test_a_view_from_which_the_card_cannot_vote_is_left_at_once():
    rig = Rig(perception__bearing_deg=10).start()
    rig.arrive()
    rig.show([card_on(ONE, Face.S, rig.truth)], 4)
    assert (rig.state.phase, len(rig.said[PLAN_TOUR.request])) == (Phase.PLANNING, 2)


def test_late_frames_from_the_way_in_do_not_count_against_the_view():
    rig = Rig().start()
    rig.wait(0.6)
    far = card_on(ONE, Face.S, rig.truth)
    rig.arrive()
    rig.show([far], 6, age_s=0.6)
    assert (rig.state.phase, set(rig.reasons)) == (Phase.LOOKING, {"the card is 1.12 m away"})


@pytest.mark.parametrize("status", [MotionStatus.OFF_PATH, MotionStatus.OBSTACLE])
def test_a_failed_drive_is_replanned_a_bounded_number_of_times(status):
    rig = Rig(replans=2).start()
    for _ in range(2):
        rig.end_drive(status)
        assert rig.said[topics.MISS] == []
        rig.answer(PLAN_TOUR, PLAN)
    rig.end_drive(status)
    assert f"3 drives to it failed, the last with {status.value}" in rig.said[topics.MISS][0].reason


def test_an_unreachable_obstacle_is_named_and_the_run_is_complete():
    rig = Rig().start(Plan((FIRST,), (Unreachable(2, "another obstacle hides face S"),)))
    rig.arrive()
    rig.read(ONE)
    assert rig.said[topics.MISS] == []
    rig.answer(PLAN_TOUR, Plan((), (Unreachable(2, "another obstacle hides face S"),)))
    assert rig.said[topics.MISS][0].reason == "another obstacle hides face S"
    assert (rig.result.outcome, rig.result.reason) == (Outcome.COMPLETE, "1 of 2 symbols read")


@pytest.mark.parametrize(
    ("topic", "name"),
    [
        (topics.SERIAL_LINK, "the serial bridge"),
        (topics.CAMERA_HEALTH, "the camera"),
        (topics.MOTION_HEALTH, "the controller"),
        (topics.PERCEPTION_HEALTH, "perception"),
    ],
)
def test_a_silent_node_cancels_the_drive_and_is_named(topic, name):
    rig = Rig().start()
    del rig.beats[topic]
    rig.wait(0.6)
    assert rig.result.reason == f"{name} has been silent for over 0.5 s"
    assert len(rig.said[FOLLOW_PATH.cancel]) == 1


def test_an_emergency_stop_ends_the_run_and_start_needs_a_reset():
    rig = Rig().start()
    rig.bus.publish(topics.STOPS, Stops((Stop("tablet", "the stop button"),)))
    assert rig.result.outcome is Outcome.ESTOP
    rig.bus.publish(topics.STOPS, Stops())
    rig.press_start()
    assert "send RESET" in rig.said[topics.TABLET_STATUS][-1]
    rig.bus.publish(topics.RESET, None)
    rig.press_start()
    assert (rig.state.phase, rig.state.run) == (Phase.PLANNING, 2)


@pytest.mark.parametrize("steps", range(4))
def test_reset_returns_to_idle_from_any_phase(steps):
    rig = Rig(Arena((ONE,)))
    rig.press_start()
    script = lambda: rig.answer(PLAN_TOUR, Plan((FIRST,))), rig.arrive, lambda: rig.see(ONE)
    for step in script[:steps]:
        step()
    assert rig.state.phase.running
    rig.bus.publish(topics.RESET, None)
    rig.bus.publish(photos.SAVED, photos.Saved("late.jpg"))
    rig.wait(5)
    assert (rig.state.phase, rig.said[topics.TARGET]) == (Phase.IDLE, [])


def test_start_is_refused_with_the_cause():
    rig = Rig()
    rig.beats[topics.CAMERA_HEALTH] = Health(False, "cannot open /dev/video0")
    rig.press_start()
    assert rig.said[topics.TABLET_STATUS] == [
        "START refused: the camera reports: cannot open /dev/video0"
    ]


def test_the_time_limit_and_a_silent_planner_end_the_run():
    late = Rig(time_limit_s=2).start()
    late.wait(2.1)
    assert late.result.outcome is Outcome.TIMEOUT
    unplanned = Rig(planner_timeout_s=1)
    unplanned.press_start()
    unplanned.wait(1.1)
    assert unplanned.result.reason == "the planner did not answer within 1 s"


def test_a_card_that_could_be_a_neighbours_is_tried_again_put_off_and_at_last_given_up():
    row = Obstacle(1, 2, 11, Face.S), Obstacle(2, 3, 11, Face.S)
    rig, plan = Rig(Arena(row)), Plan((FIRST, straight_leg(2, FIRST.path.end, 0.0)))
    rig.start(plan)

    def doubt():
        """Only the middle of the picture shows a card. Returns who is to be visited."""
        rig.arrive()
        rig.show([card_on(row[0], Face.S, rig.truth)], 8)
        return [visit.obstacle for visit in rig.asked.visits]

    assert (doubt(), rig.asked.spent) == ([1, 2], (FIRST.view,))
    rig.answer(PLAN_TOUR, plan)
    assert doubt() == [2]
    rig.answer(PLAN_TOUR, Plan((), (Unreachable(2, "no room"),)))
    for _ in range(3):
        assert [visit.obstacle for visit in rig.asked.visits] == [1]
        rig.answer(PLAN_TOUR, Plan((FIRST,)))
        doubt()
    assert rig.said[topics.MISS][1].reason == "from 5 views its card could be a neighbour's"
    assert (rig.result.outcome, rig.said[topics.PHOTOGRAPH]) == (Outcome.COMPLETE, [])


def test_a_car_that_finds_itself_pushed_stops_and_plans_the_leg_again():
    rig = Rig().start()
    rig.show(cards_in_sight(ARENA.obstacles, rig.truth), 4)
    rig.push = Pose(0.0, 0.1)
    rig.show(cards_in_sight(ARENA.obstacles, rig.truth), 3)
    assert {call.id for call in rig.said[FOLLOW_PATH.cancel]} == {rig.goal.id}
    rig.end_drive(MotionStatus.CANCELLED)
    rig.wait(0.5)
    assert rig.said[PLAN_LEG.request][0].value.start.x < START.x - 0.04
    rig.answer(PLAN_LEG, LegReply(None))
    assert len(rig.said[PLAN_TOUR.request]) == 2


def some_plan(request, rng):
    legs, start = [], request.start
    for visit in rng.sample(request.visits, rng.randint(0, len(request.visits))):
        leg = straight_leg(visit.obstacle, start, START.y + rng.choice([0.4, 0.5, 0.9]) - start.y)
        legs.append(replace(leg, view=replace(leg.view, face=visit.faces[0])))
        start = leg.path.end
    return Plan(tuple(legs))


@pytest.mark.parametrize("seed", range(40))
def test_no_order_of_events_gives_a_crash_a_wrong_report_or_a_move_outside_a_run(seed):
    rng, rig = random.Random(seed), Rig(replans=2, views_per_face=2, look_s=0.4)
    said, bus, goals = rig.said, rig.bus, []
    bus.subscribe(FOLLOW_PATH.request, lambda _: goals.append(rig.state.phase))
    turned = [replace(ONE, face=Face.N), TWO] if seed % 4 == 0 else ARENA.obstacles

    def recent(channel, act):
        return lambda: said[channel] and act(rng.choice(said[channel][-2:]))

    def again():
        if not rig.state.phase.running or rng.random() < 0.05:
            bus.publish(topics.RESET, None)
            rig.odometry = Pose()
            rig.press_start()

    def save():
        if len(saved) < len(said[photos.SAVE]):
            saved.append(bus.publish(photos.SAVED, photos.Saved("photo.jpg")))

    saved = []
    rig.start()
    events = [
        *[lambda: rig.show(cards_in_sight(turned, rig.truth))] * 3,
        *[
            recent(
                PLAN_TOUR.request,
                lambda c: bus.publish(PLAN_TOUR.reply, Call(c.id, some_plan(c.value, rng))),
            )
        ]
        * 3,
        recent(
            PLAN_LEG.request,
            lambda c: bus.publish(PLAN_LEG.reply, Call(c.id, LegReply(c.value.leg))),
        ),
        recent(FOLLOW_PATH.request, lambda _: rig.progress(rng.choice([0.3, 0.4, 0.75]))),
        recent(FOLLOW_PATH.request, lambda _: rig.arrive()),
        recent(FOLLOW_PATH.request, lambda _: rig.end_drive(rng.choice(list(MotionStatus)))),
        recent(topics.PHOTOGRAPH, rig.photograph),
        lambda: rig.wait(0.5),
        save,
        again,
    ]
    for _ in range(120):
        rng.choice(events)()
    reports = [(t.run, t.obstacle, t.symbol - t.obstacle) for t in said[topics.TARGET]]
    assert len(set(reports)) == len(reports) <= len(saved)
    assert {report[2] for report in reports} <= {SYMBOL - 1}
    assert set(goals) == {Phase.DRIVING}
    assert len({result.run for result in said[topics.RESULT]}) == len(said[topics.RESULT])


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
