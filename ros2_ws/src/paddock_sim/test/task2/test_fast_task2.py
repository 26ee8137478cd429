"""Task 2 from the tablet's START to the true final pose, with the whole stack."""

import math
from dataclasses import astuple, replace

import pytest

from paddock_core.arena.task2 import ARROW_SIDES, HOME, Step, is_parked
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import Edge, Side, Stop
from paddock_missions.task2.mission import Task2
from paddock_ros import topics
from paddock_ros.channels import Call
from paddock_sim.fast import Car
from paddock_sim.sweep import try_stage
from paddock_sim.tablet.script import ScriptedTablet
from paddock_sim.task2.course import Task2Course, generate_course
from paddock_sim.task2.stage import Task2Stage

LEFT, RIGHT = Side
TIGHT = Task2Course(0.6, 0.6, 0.5, 0.5, (LEFT, RIGHT))
CORNERS = [
    Task2Course(0.6, 0.6, 1.2, 0.5, (LEFT, RIGHT)),
    Task2Course(0.6, 0.6, 0.3, 0.5, (RIGHT, RIGHT)),
    Task2Course(1.5, 0.6, 1.2, 0.5, (LEFT, LEFT)),
    Task2Course(0.6, 1.5, 0.3, 0.5, (RIGHT, LEFT)),
]


def case(course, **changes):
    changes = {name.replace("__", "."): value for name, value in changes.items()}
    changes = {"sim.task": "task2", "sim.geometric": True, **changes}
    return Task2Stage(changed(Settings(), changes), course)


def verdict(course, **changes):
    return Car(case(course, **changes)).run()


class Watched:
    """A run whose tablet lines are kept, and whose car can be meddled with on the way."""

    def __init__(self, sprint, mission=None):
        self.car, self.lines = Car(sprint, mission), []
        self._tablet = ScriptedTablet(None, sprint.settings.task1, self.lines.append)

    def run(self):
        self.verdict = self.car.run(self._tablet)
        return self.car.log.heard[topics.RESULT][0]

    def said(self, start):
        return [line for line in self.lines if line.startswith(start)]


@pytest.mark.parametrize("course", CORNERS, ids=Task2Course.describe)
@pytest.mark.parametrize(
    ("mode", "measure"), [("planned", "bullseyes"), ("rails", "auto"), ("planned", "sweep")]
)
def test_the_corners_of_the_range_are_clean_and_measured(course, mode, measure):
    run = verdict(course, task2__mode=mode, task2__measure=measure)
    assert run.blemishes == []
    assert run.details["measured_by"] == ("sweep" if measure == "sweep" else "bullseyes")
    assert run.details["obstacle2_measured_m"] == pytest.approx(course.obstacle2_m, abs=0.03)


def test_a_run_with_the_camera_is_clean_and_one_seed_gives_one_run():
    first, second = (try_stage(case(TIGHT, sim__geometric=False)) for _ in range(2))
    assert first.verdict.blemishes == []
    assert (first.verdict, first.track) == (second.verdict, second.track)


def test_a_sweep_waits_for_the_echoes_to_place_a_face_that_looked_nearer():
    course = Task2Course(1.05, 0.6, 0.471, 0.5, (LEFT, LEFT))
    assert verdict(course, sim__seed=13, task2__measure="sweep").blemishes == []


def test_with_no_bullseye_the_car_sweeps_by_itself():
    class Bare(Task2Course):
        def blocks(self, covered_arrow=0):
            return [replace(b, cards=b.cards[:1]) for b in Task2Course.blocks(self, covered_arrow)]

    run = verdict(Bare(0.8, 0.8, 0.7, 0.5, (LEFT, LEFT)))
    assert (run.blemishes, run.details["measured_by"]) == ([], "sweep")


@pytest.mark.parametrize("course", CORNERS[::3], ids=Task2Course.describe)
def test_a_carpark_needs_no_bullseyes(course):
    class BareCarpark(Task2Course):
        def blocks(self, covered_arrow=0):
            first, second, *walls = Task2Course.blocks(self, covered_arrow)
            return [first, second, *(replace(wall, cards=()) for wall in walls)]

    assert verdict(BareCarpark(*astuple(course))).blemishes == []


@pytest.mark.parametrize(("lost", "reason"), [(1, "parked"), (99, "3 sweeps failed")])
def test_a_sweep_whose_edge_is_lost_is_repeated(lost, reason):
    sprint = case(TIGHT, task2__measure="sweep")
    mission, ends = Task2(sprint.settings), []
    hear = mission.inputs[topics.EDGES]

    def lose(edge: Edge):
        along_face = edge.side is LEFT and edge.y > 0.9 and edge.x > 0.12 and not edge.met_face
        ends.extend([edge] * along_face)
        if not along_face or len(ends) > lost:
            hear(edge)

    mission.inputs[topics.EDGES] = lose
    watched = Watched(sprint, mission)
    assert watched.run().reason.startswith(reason)
    assert watched.said("STATUS,sweeping again: the board reported no edge")
    assert watched.verdict.contacts == 0


@pytest.mark.parametrize("yaw_rad", [1.4, 0.7])
def test_a_drive_that_fails_in_the_turn_before_a_sweep_finishes_the_turn(yaw_rad):
    watched, goals, cancelled = Watched(case(TIGHT, task2__measure="sweep")), [], []
    bus, world = watched.car.bus, watched.car.world

    def cancel(state):
        if state.step is Step.SWEEP and world.pose.yaw < yaw_rad and not cancelled:
            cancelled.append(goals[-1].id)
            bus.publish(topics.FOLLOW_PATH.cancel, Call(goals[-1].id, None))

    bus.subscribe(topics.FOLLOW_PATH.request, goals.append)
    bus.subscribe(topics.TASK2_STATE, cancel)
    assert (watched.run().reason, watched.verdict.contacts) == ("parked", 0)
    assert watched.said("STATUS,planning again after: CANCELLED")


@pytest.mark.parametrize("arrow", [1, 2])
def test_with_an_arrow_covered_the_car_backs_off_five_times_and_does_not_guess(arrow):
    watched, places = Watched(case(TIGHT, faults__covered_arrow=arrow)), []
    watched.car.bus.subscribe(topics.TABLET_STATUS, lambda _: places.append(watched.car.world.pose))
    result = watched.run()
    assert result.reason == f"arrow {arrow} was not read, after 5 back-offs"
    assert (len({*watched.said("T2_ARROW")}), watched.verdict.contacts) == (arrow - 1, 0)
    assert len(places) == 5
    end = watched.car.world.pose
    assert places[0].distance_to(end) == pytest.approx(0.25, abs=0.04)
    ahead_m, left_m = end.advance(0.18).to_local(0.0, TIGHT.obstacles[arrow - 1][1])
    assert abs(math.atan2(left_m, ahead_m)) < math.radians(8)
    assert watched.said("T2_STATE,FAILED")[0].endswith("after 5 back-offs,")


def test_a_fallback_side_is_taken_only_when_set():
    changes = {"faults__covered_arrow": 2, "task2__back_offs": 1}
    assert verdict(TIGHT, task2__fallback_side="right", **changes).clean
    assert verdict(TIGHT, task2__fallback_side="left", **changes).details["wrong_side"]


def test_a_lucky_guess_is_no_card_read_and_does_not_qualify():
    blind = {"perception__confidence": 0.999, "task2__back_offs": 0, "task2__time_limit_s": 6}
    run = verdict(TIGHT, task2__fallback_side=TIGHT.arrows[0].name.lower(), **blind)
    assert run.cards_read == 0
    assert "there is no photograph of obstacle 1" in run.disqualifications


@pytest.mark.parametrize("seed", range(1, 5))
def test_a_tenth_of_the_echoes_may_be_spikes(seed):
    run = verdict(generate_course(seed), sim__seed=seed, world__ultrasonic_spikes=0.1)
    assert run.blemishes == []


def pushed_on_the_last_approach(left_m, turn_deg):
    watched, pushes = Watched(case(TIGHT)), []
    world = watched.car.world

    def push(state):
        if state.step is Step.ROUND and world.pose.y < 0.45 and world.pose.yaw < 0 and not pushes:
            pushes.append(world.push(left_m, math.radians(turn_deg)))

    watched.car.bus.subscribe(topics.TASK2_STATE, push)
    return watched, watched.run()


@pytest.mark.parametrize("turn_deg", [-40, 40])
def test_a_car_that_is_turned_off_its_last_approach_parks_on_a_retry(turn_deg):
    watched, result = pushed_on_the_last_approach(0.0, turn_deg)
    assert watched.said("STATUS,planning again after: OFF_PATH")
    assert (result.reason, watched.verdict.contacts) == ("parked", 0)
    assert abs(watched.car.world.pose.x) < 0.2 < 0.17 - watched.car.world.pose.y


@pytest.mark.parametrize("left_m", [-0.15, 0.15])
def test_a_car_that_is_slid_towards_the_carparks_wall_does_not_drive_into_it(left_m):
    watched, pushes = Watched(case(CORNERS[2])), []
    world = watched.car.world

    def push(state):
        if state.step is Step.ROUND and world.pose.y < 1.2 and world.pose.yaw < 0 and not pushes:
            pushes.append(world.push(left_m, 0.0))

    watched.car.bus.subscribe(topics.TASK2_STATE, push)
    assert (watched.run().reason, watched.verdict.contacts, len(pushes)) == ("parked", 0, 1)


def test_a_car_that_is_slid_beside_the_carpark_says_not_parked_and_gives_no_time():
    watched, result = pushed_on_the_last_approach(0.6, 0)
    assert result.reason.startswith("NOT parked: the sensors do not see the carpark")
    assert len(watched.said("STATUS,planning again")) == 3
    assert watched.said("T2_STATE,FAILED,PARK,NOT parked")[0].endswith(",")


def test_the_tablet_hears_each_step_both_arrows_and_the_time():
    watched = Watched(case(TIGHT))
    result = watched.run()
    steps = dict.fromkeys(line.split(",")[2] for line in watched.said("T2_STATE"))
    assert list(steps) == ["NONE", "ARROW_1", "ARROW_2", "ROUND", "PARK"]
    assert [line[:-5] for line in dict.fromkeys(watched.said("T2_ARROW"))] == [
        "T2_ARROW,1,LEFT,39",
        "T2_ARROW,2,RIGHT,38",
    ]
    assert watched.said("T2_STATE,DONE") == [f"T2_STATE,DONE,PARK,parked,{result.time_s:.1f}"]


@pytest.mark.parametrize("arrows", [(LEFT, LEFT), (RIGHT, LEFT)])
def test_each_arrow_has_a_photograph_of_its_own_obstacle_which_the_tablet_is_offered(arrows):
    watched, seen, cards = Watched(case(replace(TIGHT, arrows=arrows))), [], {}
    bus, photos = watched.car.bus, []
    bus.subscribe(topics.OBSERVATION, seen.append)
    bus.subscribe(topics.ANNOTATED, photos.append)
    bus.subscribe(topics.CARDS, lambda c: cards.setdefault((c.stamp_s, c.symbol), []).append(c))
    watched.run()
    assert [(one.look, ARROW_SIDES[one.symbol]) for one in seen] == list(enumerate(arrows, 1))
    for one, photo, obstacle in zip(seen, photos, TIGHT.obstacles, strict=True):
        assert any(abs(c.point[1] - obstacle[1]) < 0.15 for c in cards[photo.stamp_s, one.symbol])
        assert watched.said(f"T1_RESULT,1,{one.look},{one.symbol},{len(one.annotated_jpeg)},")


def test_a_sprint_that_fails_keeps_the_photograph_that_it_has():
    watched = Watched(case(TIGHT, faults__covered_arrow=2, task2__back_offs=0))
    assert (watched.run().outcome.value, watched.car.log.photographed) == ("failed", {1})


def test_the_fixed_moves_keep_to_their_two_speeds():
    watched, commands = Watched(case(CORNERS[0], task2__mode="rails")), []
    watched.car.bus.subscribe(topics.CMD_VEL, commands.append)
    watched.run()
    assert max(command.speed_mps for command in commands) == pytest.approx(0.70)
    turning = [c.speed_mps for c in commands if abs(c.yaw_rate_rps) > 2 * abs(c.speed_mps)]
    assert max(turning) == pytest.approx(0.35)


@pytest.mark.parametrize(
    "faults",
    [{"faults__reboot_at_s": 5}, {"faults__lost_bytes": 0.005, "faults__garbled_bytes": 0.005}],
)
def test_a_sprint_is_clean_through_a_reboot_or_a_noisy_uart(faults):
    assert verdict(TIGHT, **faults).blemishes == []


def test_after_a_reset_in_mid_run_the_next_run_reads_and_measures_afresh():
    watched, results, arrows = Watched(case(TIGHT)), [], []
    car, bus = watched.car, watched.car.bus

    def reset(state):
        if state.run == 1 and state.phase.running and car.world.pose.y > 1.3:
            bus.publish(topics.RESET, None)

    bus.subscribe(topics.TASK2_STATE, reset)
    bus.subscribe(topics.RESULT, results.append)
    bus.subscribe(topics.ARROW, arrows.append)
    assert watched.run().reason == "RESET ended the run"
    carried = car.world._chassis.pose
    carried.x, carried.y, carried.yaw = HOME.x, HOME.y, HOME.yaw
    bus.publish(topics.START, None)
    while len(results) < 2 and bus.now_s < 60:
        car.step()
    assert (results[-1].run, results[-1].reason, car.world.contacts) == (2, "parked", 0)
    assert [arrow.side for arrow in arrows if arrow.run == 2] == list(TIGHT.arrows)
    assert is_parked(car.world.pose, Settings().vehicle)


def test_an_emergency_stop_ends_the_sprint():
    watched = Watched(case(TIGHT))
    bus = watched.car.bus
    bus.subscribe(topics.ARROW, lambda _: bus.publish(topics.ESTOP, Stop("tablet", "stop")))
    assert watched.run().outcome.value == "estop"
    assert watched.car.world.pose.y < 0


def test_a_frozen_camera_and_the_time_limit_end_the_sprint_with_their_reasons():
    assert "camera" in verdict(TIGHT, faults__freeze_camera_at_s=1).reason
    assert verdict(TIGHT, task2__time_limit_s=2).outcome == "timeout"
