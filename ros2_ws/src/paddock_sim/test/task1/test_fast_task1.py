"""Whole Task 1 runs on the virtual clock."""

import math
from pathlib import Path

import pytest

from paddock_core.arena.layout_file import parse_arena
from paddock_core.arena.plan import Plan, Unreachable
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.spec import Node
from paddock_planning.task1.planner import Planner
from paddock_ros import topics
from paddock_sim.fast import Car
from paddock_sim.judging import judge, read_log
from paddock_sim.tablet.script import ScriptedTablet
from paddock_sim.task1.stage import Task1Stage
from paddock_sim.truth import TRUTH
from paddock_tablet.bridge import TABLET

THREE = "ALG|1,55,125,S|2,155,155,W|3,135,45,N"
FAR = "ALG|1,25,195,S"


class Run:
    def __init__(self, layout, changes=()):
        self.settings = changed(Settings(), {"sim.geometric": True, **dict(changes)})
        self.stage = Task1Stage(self.settings, parse_arena(layout, self.settings.vehicle))
        self.car = Car(self.stage)
        self.tablet = ScriptedTablet(self.stage.arena, self.settings.task1)

    def verdict(self):
        return self.car.run(self.tablet)

    def recorded(self):
        """Judged from its files alone, as the other backends are."""
        self.car.play(self.tablet, record=True)
        return judge(self.stage, read_log(self.stage, self.car.log.folder), self.tablet)

    def in_mid_leg(self, action):
        """Do this as the car passes y = 0.4 m, and return the speeds from then on, by time."""
        speeds_mps, began_s = {}, []

        def watch(truth):
            if truth.pose.y > 0.4 and not began_s:
                began_s.append(truth.stamp_s)
                action()
            if began_s:
                speeds_mps[truth.stamp_s - began_s[0]] = self.car.world.speed_mps

        self.car.bus.subscribe(TRUTH, watch)
        return speeds_mps


def test_one_seed_gives_one_run_with_the_camera(tmp_path):
    changes = {"sim.geometric": False, "recorder.runs_dir": str(tmp_path)}
    first, second = (Run(THREE, changes).recorded() for _ in range(2))
    assert first.clean
    for name in ("truth.csv", "bag/bag_0.mcap", "photos/tiled.jpg"):
        assert Path(first.run_dir, name).read_bytes() == Path(second.run_dir, name).read_bytes()


def test_recording_does_not_change_a_run_but_the_seed_does(tmp_path):
    recorded = Run(THREE, {"recorder.runs_dir": str(tmp_path)})
    plain, other = Run(THREE), Run(THREE, {"sim.seed": 2})
    assert recorded.recorded().time_s == plain.verdict().time_s
    assert other.verdict().clean
    assert recorded.car.world.pose == plain.car.world.pose != other.car.world.pose


@pytest.mark.parametrize(
    ("part", "reason"),
    [
        ("controller", "the controller has been silent"),
        ("camera", "the camera has been silent"),
        ("serial_bridge", "the serial bridge has been silent"),
    ],
)
def test_a_killed_node_starts_the_braking_within_0_8_s(part, reason):
    run = Run(FAR, {"vehicle.top_speed_mps": 0.35, "perception.near_view_m": 0.15})
    speeds_mps = run.in_mid_leg(lambda: run.car.bus.kill(run.car.parts[Node(part)]))
    verdict = run.verdict()
    assert (verdict.outcome, verdict.contacts) == ("failed", 0)
    assert verdict.reason.startswith(reason)
    assert speeds_mps[0] > 0.3
    assert max(v for t, v in speeds_mps.items() if t >= 0.8) < 0.9 * speeds_mps[0]
    assert run.car.world.speed_mps == 0


def test_the_tablets_stop_ends_the_run():
    run = Run(FAR)
    run.in_mid_leg(lambda: run.car.bus.publish(TABLET.received, b"STP\n"))
    assert (run.verdict().outcome, run.car.world.speed_mps) == ("estop", 0)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("freeze_camera_at_s", "the camera reports"), ("cut_uart_at_s", "the serial bridge reports")],
)
def test_a_fatal_fault_is_named(fault, reason):
    verdict = Run(THREE, {f"faults.{fault}": 1.0}).verdict()
    assert (verdict.outcome, verdict.clean) == ("failed", False)
    assert verdict.reason.startswith(reason)


@pytest.mark.parametrize(
    ("fault", "value"), [("reboot_at_s", 2.0), ("lost_bytes", 0.005), ("garbled_bytes", 0.005)]
)
def test_the_run_is_clean_through_a_lesser_fault(fault, value):
    run, links = Run(THREE, {f"faults.{fault}": value}), []
    run.car.bus.subscribe(topics.SERIAL_LINK, links.append)
    assert run.verdict().blemishes == []
    assert links[-1].reboots + links[-1].bad_lines > 0


@pytest.mark.parametrize("seed", range(1, 5))
def test_a_face_given_wrongly_is_still_read(seed):
    run = Run("ALG|1,105,105,S|2,45,165,E", {"faults.wrong_face": 1, "sim.seed": seed})
    assert run.verdict().cards_read == 2


def test_an_unreachable_obstacle_is_named_and_the_rest_are_read():
    run, misses = Run(f"{THREE}|4,195,105,E"), []
    run.car.bus.subscribe(topics.MISS, misses.append)
    verdict = run.verdict()
    assert verdict.clean
    targets = verdict.details["targets"]
    assert [target["reported"] is None for target in targets] == [False, False, False, True]
    assert [(miss.obstacle, "no room" in miss.reason) for miss in misses] == [(4, True)]


def test_settings_that_cripple_the_planner_excuse_no_miss():
    verdict = Run("ALG|1,105,35,S", {"planner.vantages": 1, "planner.overhang_m": 0}).verdict()
    assert verdict.blemishes == ["obstacle 1 was not reported"]


def test_a_planner_that_visits_nothing_is_not_clean(monkeypatch):
    def nothing(_planner, request):
        return Plan((), tuple(Unreachable(visit.obstacle, "no room") for visit in request.visits))

    run = Run(THREE)
    monkeypatch.setattr(Planner, "plan", nothing)
    monkeypatch.setattr(Planner, "warm_up", lambda _: None)
    verdict = run.verdict()
    assert (verdict.outcome, verdict.cards_read, verdict.cards) == ("complete", 0, 3)
    assert verdict.blemishes == [f"obstacle {number} was not reported" for number in (1, 2, 3)]


def test_a_real_contact_reaches_the_score(tmp_path):
    blind = {"truth.start_deg": -30, "obstacle_stop.enabled": False, "perception.confidence": 1}
    crowd = "ALG|1,25,155,S|2,55,55,E|3,55,65,E|4,55,75,E|5,55,85,E|6,55,95,E|7,5,75,N"
    run = Run(crowd, {**blind, "task1.time_limit_s": 6, "recorder.runs_dir": str(tmp_path)})
    verdict = run.recorded()
    assert verdict.contacts == run.car.world.contacts > 0
    assert len(verdict.touched) == verdict.contacts
    assert any(f"touched {verdict.touched[0]} " in blemish for blemish in verdict.blemishes)
    assert judge(run.stage, run.car.log, run.tablet).touched == verdict.touched


def test_sightings_keep_the_pose_nearer_the_truth():
    def error_m(correct, seed):
        # Up to every view: a run that reads its cards from afar is over before odometry drifts.
        changes = {"task1.correct_drift": correct, "perception.near_view_m": 0.15}
        run, poses = Run(THREE, {**changes, "sim.seed": seed}), []
        run.car.bus.subscribe(topics.ROBOT_POSE, poses.append)
        run.verdict()
        return math.dist(poses[-1].pose.point, run.car.world.pose.point)

    corrected_m, uncorrected_m = (sum(error_m(c, s) for s in (1, 2, 3)) for c in (True, False))
    assert corrected_m < uncorrected_m / 2


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_planner_that_takes_a_second_does_not_spoil_a_run(seed):
    run = Run(THREE, {"sim.tour_delay_s": 1.0, "sim.seed": seed})
    assert run.verdict().blemishes == []


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("left_m", [-0.1, 0.1])
def test_a_push_on_the_way_to_a_row_gives_no_wrong_id(seed, left_m):
    run = Run("ALG|1,45,155,S|2,55,155,S|3,65,155,S", {"sim.seed": seed})
    run.in_mid_leg(lambda: run.car.world.push(left_m, 0.0))
    assert run.verdict().blemishes == []
