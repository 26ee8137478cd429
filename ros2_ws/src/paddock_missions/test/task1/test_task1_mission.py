"""The mission alone, with the test playing planner, controller and perception."""

import pytest
from mission_rig import CAR_BEATS, MissionRig

from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.layout import START, Arena, Face, Obstacle
from paddock_core.arena.observation import Observation
from paddock_core.arena.plan import Leg, LegReply, Plan, Unreachable, View
from paddock_core.arena.task1 import Sighting
from paddock_core.geometry import Pose
from paddock_core.mission import Outcome, Phase
from paddock_core.motion import MotionProgress, MotionStatus, PathFeedback
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import Health, Stop, Stops
from paddock_missions import photos
from paddock_missions.task1.mission import Task1
from paddock_ros import topics
from paddock_ros.channels import Call
from paddock_ros.topics import FOLLOW_PATH, PLAN_LEG, PLAN_TOUR

ARENA = Arena((Obstacle(1, 5, 9, Face.S), Obstacle(2, 5, 16, Face.S)))


def straight_leg(obstacle, start):
    path = DrivePath(start, (Arc(0.5),))
    return Leg(View(obstacle, Face.S, path.end), path, 2.0, 0.04)


FIRST = straight_leg(1, START)
SECOND = straight_leg(2, FIRST.path.end)
PLAN = Plan((FIRST, SECOND))


class Rig(MissionRig):
    def __init__(self, **changes):
        mission = Task1(changed(Settings(), {f"task1.{k}": v for k, v in changes.items()}))
        super().__init__(mission, CAR_BEATS)
        self.bus.publish(topics.PLANNER_HEALTH, Health(True))
        self.bus.publish(topics.ARENA, ARENA)

    @property
    def state(self):
        return self.said[topics.TASK1_STATE][-1]

    @property
    def result(self):
        return self.said[topics.RESULT][-1]

    def start(self, plan=PLAN):
        self.press_start()
        self.answer(PLAN_TOUR, plan)
        return self

    def see(self, symbol, request=None):
        request = request or self.said[topics.OBSERVE][-1]
        seen = Observation(request.run, request.look, symbol, 0.9, b"raw", b"marked")
        self.bus.publish(topics.OBSERVATION, seen)

    def read(self, symbol):
        self.see(symbol)
        self.bus.publish(photos.SAVED, photos.Saved("photo.jpg"))


def test_a_symbol_is_reported_only_once_its_photographs_are_saved():
    rig = Rig().start()
    rig.end_drive()
    rig.see(17)
    assert (rig.state.phase, rig.said[topics.TARGET]) == (Phase.SAVING, [])
    rig.bus.publish(photos.SAVED, photos.Saved("photo.jpg"))
    [target] = rig.said[topics.TARGET]
    assert (target.obstacle, target.symbol, target.photo) == (1, 17, "photo.jpg")


def test_a_full_disk_is_told_and_the_symbol_still_reported():
    rig = Rig().start()
    rig.see(17)
    rig.bus.publish(photos.SAVED, photos.Saved("", "No space left on device"))
    assert "No space left" in rig.said[topics.TABLET_STATUS][-1]
    assert rig.said[topics.TARGET][0].symbol == 17


def test_the_next_leg_is_planned_from_the_live_pose_and_the_run_ends_with_a_sheet():
    rig = Rig().start()
    rig.odometry = Pose(0.49)
    rig.wait(0.1)
    rig.end_drive()
    rig.read(17)
    assert rig.said[PLAN_LEG.request][0].value.start.point == pytest.approx((0.2, 0.69))
    rig.answer(PLAN_LEG, LegReply(SECOND))
    rig.end_drive()
    rig.read(18)
    assert (rig.result.outcome, rig.state.phase) == (Outcome.COMPLETE, Phase.DONE)
    assert [target.symbol for target in rig.said[photos.TILE][0].targets] == [17, 18]


def test_a_symbol_confirmed_on_the_way_in_goes_on_without_stopping():
    rig = Rig().start()
    rig.odometry = Pose(0.4)
    rig.wait(0.1)
    progress = PathFeedback(MotionProgress(0.13, 0.0))
    rig.bus.publish(FOLLOW_PATH.feedback, Call(rig.said[FOLLOW_PATH.request][0].id, progress))
    rig.read(17)
    onward = rig.said[FOLLOW_PATH.request][1].value.path
    assert onward.start.point == pytest.approx((0.2, 0.6))
    assert onward.end.point == pytest.approx(SECOND.view.pose.point)
    assert (rig.state.phase, rig.state.leg, rig.said[FOLLOW_PATH.cancel]) == (Phase.DRIVING, 2, [])


def test_a_view_that_confirms_nothing_is_enlarged_once_and_then_spent():
    rig = Rig().start()
    rig.end_drive()
    rig.wait(1.9)
    assert not rig.said[topics.OBSERVE][-1].enlarge
    rig.wait(0.2)
    assert rig.said[topics.OBSERVE][-1].enlarge
    rig.wait(1.1)
    assert rig.said[PLAN_TOUR.request][1].value.spent == (FIRST.view,)


def test_it_gives_a_face_up_and_never_guesses():
    rig = Rig(views_per_face=1).start()
    rig.end_drive()
    rig.wait(3.2)
    assert [miss.obstacle for miss in rig.said[topics.MISS]] == [1]
    assert rig.said[topics.TARGET] == []
    assert [visit.obstacle for visit in rig.said[PLAN_TOUR.request][1].value.visits] == [2]


def test_a_bullseye_sends_the_car_to_the_other_faces():
    rig = Rig().start()
    rig.end_drive()
    rig.see(BULLSEYE)
    faces = {v.obstacle: set(v.faces) for v in rig.said[PLAN_TOUR.request][1].value.visits}
    assert faces == {1: {Face.N, Face.E, Face.W}, 2: {Face.S}}
    assert rig.said[topics.TARGET] == []


def test_a_late_answer_is_not_taken_for_the_next_obstacle():
    rig = Rig().start()
    first_request = rig.said[topics.OBSERVE][-1]
    rig.end_drive()
    rig.read(17)
    rig.answer(PLAN_LEG, LegReply(SECOND))
    rig.see(17, first_request)
    assert rig.state.phase is Phase.DRIVING
    assert len(rig.said[photos.SAVE]) == 1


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
    rig.end_drive()
    rig.read(17)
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
    rig = Rig()
    rig.press_start()
    script = lambda: rig.answer(PLAN_TOUR, Plan((FIRST,))), rig.end_drive, lambda: rig.see(17)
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


def doubt(rig):
    """Arrive at the first leg's view, be told of a lookalike, and return who is to be visited."""
    rig.end_drive()
    rig.bus.publish(topics.DOUBT, rig.said[topics.OBSERVE][-1])
    return [visit.obstacle for visit in rig.said[PLAN_TOUR.request][-1].value.visits]


def test_a_card_that_could_be_a_neighbours_is_tried_again_put_off_and_at_last_given_up():
    rig = Rig().start()
    assert doubt(rig) == [1, 2]
    assert rig.said[PLAN_TOUR.request][-1].value.spent == (FIRST.view,)
    rig.answer(PLAN_TOUR, PLAN)
    assert doubt(rig) == [2]
    rig.answer(PLAN_TOUR, Plan((SECOND,)))
    rig.end_drive()
    rig.read(18)
    for _ in range(3):
        assert [visit.obstacle for visit in rig.said[PLAN_TOUR.request][-1].value.visits] == [1]
        rig.answer(PLAN_TOUR, Plan((FIRST,)))
        doubt(rig)
    assert rig.said[topics.MISS][0].reason == "from 5 views its card could be a neighbour's"
    assert (rig.result.outcome, rig.result.reason) == (Outcome.COMPLETE, "1 of 2 symbols read")


def test_a_car_that_finds_itself_pushed_stops_and_plans_the_leg_again():
    rig = Rig().start()
    rig.wait(0.3)
    # From the start, obstacle 1's card should be 0.35 m to the right; it is 0.45 m.
    rig.bus.publish(topics.SURPRISES, Sighting(rig.bus.now_s, 1, Face.S, -0.713, 0.52))
    assert len(rig.said[FOLLOW_PATH.cancel]) == 1
    rig.end_drive(MotionStatus.CANCELLED)
    rig.wait(0.5)
    assert rig.said[PLAN_LEG.request][0].value.start.x < START.x - 0.04
