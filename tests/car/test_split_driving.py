"""Both tasks on a virtual clock, with a laptop behind a slow link that the test can cut."""

from collections import Counter, defaultdict, deque
from functools import partial
from itertools import count
from pathlib import Path

import pytest

from paddock_bags.read.locate import locate
from paddock_bags.replay.engine import replay
from paddock_core.arena.observation import Photo
from paddock_core.arena.task2 import Measured, Step, WayHomeRequest
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.spec import stage_of
from paddock_perception.split import LaptopObserver, StandbyObserver
from paddock_planning.split import LaptopPlanner, StandbyPlanner
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_ros.channels import Call, Topic
from paddock_ros.split import shared_settings
from paddock_sim import fast
from paddock_sim.tablet.script import ScriptedTablet
from paddock_sim.truth import TRUTH
from paddock_sim.vehicle.geometric import GeometricDetector

SIM = Path(__file__).parents[2] / "sim"
SETTINGS = changed(Settings(), {"sim.geometric": True, "sim.arena": str(SIM / "arenas/demo.json")})
CLOCK_OFFSET_S = 86_400.5
JOINED_S = 1.0


class WaitingTablet(ScriptedTablet):
    """As a person would, it gives the laptop time to join before START."""

    unheard = b""

    def hear(self, data, now_s):
        self.unheard += data
        if now_s < JOINED_S:
            return b""
        data, self.unheard = self.unheard, b""
        return super().hear(data, now_s)


class Pair:
    """The link fails for good when the car first says something that `cut_when` accepts."""

    def __init__(self, monkeypatch, cut_when=lambda *_: False, delay_s=0.04, laptop=None):
        self.said, self.reads = defaultdict(list), Counter()
        self._cut_when, self._delay_s, self._laptop_changes = cut_when, delay_s, laptop or {}
        self._cut, self._in_flight = False, deque()
        monkeypatch.setattr(fast, "PlannerService", StandbyPlanner)
        monkeypatch.setattr(
            fast, "Observer", lambda own, detect: StandbyObserver(own, self._counted("car", detect))
        )

    def build(self, settings):
        stage = stage_of(settings)
        car, own = fast.Car(stage), changed(settings, self._laptop_changes)
        eye = GeometricDetector(own, stage.blocks)
        nodes = LaptopObserver(own, self._counted("laptop", eye.detect)), LaptopPlanner(own)
        self._car, self._laptop = car.bus, Bus(nodes)
        # The detector's stand-in needs the truth, and the link moves on with it.
        car.bus.subscribe(TRUTH, eye.truth.add)
        car.bus.subscribe(TRUTH, self._carry)
        for channel in (topics.TABLET_STATUS, topics.WAY_HOME):
            car.bus.subscribe(channel, self.said[channel].append)
        for channel in {channel for node in nodes for channel in node.inputs}:
            car.bus.subscribe(channel, partial(self._send, self._laptop, channel))
        for channel in {channel for node in nodes for channel in node.outputs}:
            self._laptop.subscribe(channel, partial(self._send, car.bus, channel))
        return car

    @property
    def alone(self):
        return [text for text in self.said[topics.TABLET_STATUS] if "by itself" in text]

    def sprint(self, record=False, **changes):
        changes |= {"sim.task": "task2", "sim.arena": str(SIM / "courses/demo.json")}
        car = self.build(changed(SETTINGS, changes))
        verdict = car.run(WaitingTablet(None, SETTINGS.task1), record)
        return (verdict, car.stage.settings) if record else verdict

    def visit(self):
        car = self.build(SETTINGS)
        return car.run(WaitingTablet(car.stage.arena, SETTINGS.task1))

    def _counted(self, machine, detect):
        return lambda *frame: self.reads.update([machine]) or detect(*frame)

    def _send(self, bus, channel, value):
        self._cut |= self._cut_when(channel, value)
        if isinstance(channel, Topic):
            value = channel.codec.decode(channel.codec.encode(value))
        if not self._cut:
            self._in_flight.append((self._car.now_s + self._delay_s, bus, channel, value))

    def _carry(self, _truth):
        self._laptop.advance(self._car.now_s + CLOCK_OFFSET_S)
        while self._in_flight and self._in_flight[0][0] <= self._car.now_s:
            _, bus, channel, value = self._in_flight.popleft()
            bus.publish(channel, value)


def test_task_1_is_left_to_a_laptop_whose_clock_is_a_day_ahead(monkeypatch):
    pair = Pair(monkeypatch)
    assert pair.visit().blemishes == []
    assert (pair.alone, set(pair.reads)) == ([], {"laptop"})


def test_task_1_goes_on_alone_when_a_request_is_lost_with_the_link(monkeypatch):
    plans = count(1)
    pair = Pair(monkeypatch, lambda c, _: c is topics.LAPTOP_TOUR.request and next(plans) == 2)
    assert pair.visit().blemishes == []
    silent = "has been silent for over 0.5 s"
    assert pair.alone[:3] == [
        f"the car reads the frames by itself: the laptop's perception {silent}",
        "the car plans by itself: the laptop's planner did not answer within 2 s",
        f"the car plans by itself: the laptop's planner {silent}",
    ]
    assert set(pair.reads) == {"car", "laptop"}


def test_task_1_loses_no_card_whose_photograph_is_lost_with_the_link(monkeypatch):
    pair = Pair(monkeypatch, lambda channel, _: channel is topics.PHOTOGRAPH)
    assert pair.visit().blemishes == []
    assert set(pair.reads) == {"car", "laptop"}


def test_task_1_is_clean_over_a_slow_link(monkeypatch):
    pair = Pair(monkeypatch, delay_s=0.2)
    assert (pair.visit().blemishes, set(pair.reads)) == ([], {"laptop"})


@pytest.mark.parametrize("arrow", [1, 2])
def test_task_2_loses_no_photograph_with_the_link(monkeypatch, arrow):
    pair = Pair(monkeypatch, lambda c, wanted: c is topics.PHOTOGRAPH and wanted.obstacle == arrow)
    verdict = pair.sprint()
    assert (verdict.blemishes, verdict.disqualifications) == ([], [])


@pytest.mark.parametrize("changes", [{}, {"task2.mode": "rails"}, {"task2.measure": "sweep"}])
def test_the_laptop_plans_the_way_home(monkeypatch, changes):
    pair = Pair(monkeypatch)
    assert pair.sprint(**changes).blemishes == []
    assert (pair.alone, set(pair.reads)) == ([], {"laptop"})
    assert any(answer.value for answer in pair.said[topics.WAY_HOME])


@pytest.mark.parametrize("measure", ["auto", "sweep"])
def test_an_unanswered_way_home_is_planned_by_the_car_and_replays(monkeypatch, tmp_path, measure):
    pair = Pair(monkeypatch, lambda channel, _: channel is topics.WAY_HOME_REQUEST)
    changes = {"recorder.runs_dir": str(tmp_path), "task2.measure": measure}
    verdict, settings = pair.sprint(record=True, **changes)
    assert verdict.blemishes == []
    assert pair.alone[0] == (
        "the car plans the way home by itself: the laptop's planner did not answer within 0.25 s"
    )
    findings = replay(locate(Path(verdict.run_dir)), settings)
    assert (findings.differences, findings.warnings) == ({}, [])


def test_a_late_way_home_is_not_driven_and_the_laptop_not_asked_again(monkeypatch):
    pair = Pair(monkeypatch, delay_s=0.16)
    assert pair.sprint().blemishes == []
    assert (len(pair.said[topics.WAY_HOME]), len(pair.alone)) == (1, 1)


def test_with_the_link_cut_at_the_start_the_car_reads_both_arrows_and_parks(monkeypatch):
    pair = Pair(
        monkeypatch, lambda c, state: c is topics.TASK2_STATE and state.step is Step.ARROW_1
    )
    assert pair.sprint().blemishes == []
    assert (len(pair.alone), set(pair.reads)) == (2, {"car"})


def test_a_laptop_with_other_settings_is_not_used_and_the_setting_is_named(monkeypatch):
    pair = Pair(monkeypatch, laptop={"vehicle.width_m": 0.1})
    assert pair.sprint().blemishes == []
    assert (pair.said[topics.WAY_HOME], set(pair.reads)) == ([], {"car"})
    assert ["`vehicle.width_m: 0.1`, unlike the car" in text for text in pair.alone] == [True] * 2


@pytest.mark.parametrize(
    ("seen", "side", "cause"),
    [(Measured(), 1, "not wholly measured"), (Measured(0, 1, 0, 2, 0.5), 0, "must be 1 or -1")],
)
def test_the_laptop_refuses_a_way_home_that_makes_no_sense(seen, side, cause):
    call = Call("1", WayHomeRequest((), seen, side, 1))
    [(channel, line)] = LaptopPlanner(SETTINGS).receive(topics.WAY_HOME_REQUEST, call, 0.0)
    assert (channel, cause in line.text) == (topics.ROSOUT, True)


@pytest.mark.parametrize("data", [b"", b"no picture"])
def test_the_laptop_drops_a_frame_that_is_no_jpeg(data):
    observer = LaptopObserver(SETTINGS, lambda *_: [])
    observer.receive(topics.SPLIT_SETTINGS, shared_settings(SETTINGS), 0.0)
    [(_, line)] = observer.receive(topics.SPLIT_FRAMES, Photo(1.0, data), 0.0)
    assert "it is no JPEG" in line.text
