"""Reading, reporting and recovery in Task 1."""

import math
import random
from dataclasses import replace

import pytest
from staged_cards import LENS, SYMBOL, card_on, cards_in_sight
from task1_rig import ARENA, FIRST, ONE, PLAN, SECOND, TWO, Rig, straight_leg

from paddock_core.arena.layout import START, Arena, Face, Obstacle
from paddock_core.arena.plan import LegReply, Plan, Unreachable
from paddock_core.geometry import Pose
from paddock_core.mission import Outcome, Phase
from paddock_core.motion import MotionStatus
from paddock_core.signals import Health, Stop, Stops
from paddock_core.vision import Detections
from paddock_missions import photos
from paddock_ros import topics
from paddock_ros.channels import Call
from paddock_ros.topics import FOLLOW_PATH, PLAN_LEG, PLAN_TOUR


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
        view = replace(leg.view, face=visit.faces[0])
        legs.append(replace(leg, view=view, passing=rng.random() < 0.6))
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
