"""Replays a run that has no journal, as those of the first release, from its topics alone.

The controller and the mission are joined on a bus. What the planner and perception answered them
was not recorded, and is made out from what the mission then said.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

import msgspec

from paddock_bags.read.bag_reader import BagReader, Heard
from paddock_bags.read.locate import Recording
from paddock_bags.replay.difference import NOTHING, Difference, Findings, mismatch
from paddock_control.controller import Controller
from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.mission import Observation, ObservationRequest
from paddock_core.arena.plan import LegReply
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_missions import photos
from paddock_missions.task1.mission import Task1
from paddock_missions.task2.mission import Task2
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_ros.channels import Call, Service, Topic
from paddock_ros.component import Component

TOLERANCE = 1e-3
"""A bag rounds ranges to 32 bits, and the simulator did not."""

_STEP_S = 0.01
_STAMP_S = 1e-6
_IDLE_LIMIT_S = 600.0
_MISSIONS: dict[Topic[Any], Callable[[Settings], Component]] = {
    topics.TASK1_STATE: Task1,
    topics.TASK2_STATE: Task2,
}
# On the simulator's bus, the tablet speaks after the controller and the mission have ticked.
_AFTER_TICKS = frozenset({topics.START, topics.RESET, topics.ARENA, topics.TELEOP, topics.STOPS})
_PHOTO = "photo"
# What is compared where the times of a run cannot be had again.
_DECISIONS: dict[Topic[Any], tuple[str, ...]] = {
    topics.TARGET: ("obstacle", "symbol"),
    topics.MISS: ("obstacle",),
    topics.ARROW: ("obstacle", "side"),
    topics.RESULT: ("outcome",),
}


def reenact(
    recording: Recording,
    settings: Settings,
    tolerance: float | None,
    on_progress: Callable[[float], None],
) -> Findings:
    probe = BagReader(recording.files, _MISSIONS)
    first = next(iter(probe), None)
    if first is None:
        raise InputError(f"{recording.path}: holds no journal, and no Task 1 or Task 2 to replay")
    if first.inherited or first.value.run:
        raise InputError(
            f"{recording.path}: has no journal, so only the first run of its launch can be "
            "replayed, from its first file"
        )
    start_s = (probe.start_ns or 0) / 1e9
    stage = _Stage(settings, first.topic, start_s, TOLERANCE if tolerance is None else tolerance)
    bag = BagReader(recording.files, stage.wanted)
    for step, moment in groupby(bag, lambda heard: round(heard.t / _STEP_S)):
        stage.play(step, list(moment))
        on_progress(step * _STEP_S)
    stage.findings.warnings += bag.problems
    return stage.finish()


class _Stage:
    def __init__(
        self, settings: Settings, state: Topic[Any], start_s: float, tolerance: float
    ) -> None:
        parts = Controller(settings), _MISSIONS[state](settings)
        self._bus = bus = Bus(parts)
        self._start_s, self._tolerance, self._steps = start_s, tolerance, 0
        self._line_age_s = settings.serial.delay_s
        # Only the fast simulator's clock starts at zero.
        self._timed = start_s == 0
        self.findings = Findings("topics" if self._timed else "decisions")
        if not self._timed:
            self.findings.warnings.append(
                "this run on the ROS graph has no journal, so its timing is lost; only targets, "
                "misses, arrows and the outcome are compared, and timing alone can change them"
            )
        spoken = {c: p.name for p in parts for c in p.outputs if c in topics.TOPICS}
        self._inputs = {c for p in parts for c in p.inputs if c in topics.TOPICS} - spoken.keys()
        self._owners = {
            topic: name
            for topic, name in spoken.items()
            if (topic in _DECISIONS or self._timed) and topic is not topics.ROSOUT
        }
        self.wanted = [t for t in topics.TOPICS if t in spoken or t in self._inputs]
        self._recorded: dict[Any, deque[tuple[float, Any]]] = defaultdict(deque)
        self._replayed: dict[Any, deque[tuple[float, Any]]] = defaultdict(deque)
        self._asked: dict[Service[Any, Any], str] = {}
        self._early: deque[tuple[Service[Any, Any], Any]] = deque()
        self._look = ObservationRequest(0, 0, None)
        self._tour_adopted = False
        for topic in self._owners:
            bus.subscribe(topic, partial(self._note, self._replayed, topic))
        services: tuple[Service[Any, Any], ...] = topics.PLAN_TOUR, topics.PLAN_LEG
        for service in services:
            bus.subscribe(service.request, partial(self._on_request, service))
        bus.subscribe(topics.OBSERVE, self._on_look)
        bus.subscribe(photos.SAVE, lambda _: bus.publish(photos.SAVED, photos.Saved(_PHOTO)))
        bus.publish(topics.RUN_FOLDER, "")

    def play(self, step: int, moment: list[Heard]) -> None:
        if (step - self._steps) * _STEP_S > _IDLE_LIMIT_S:
            raise InputError(f"nothing is recorded in the 10 minutes before {step * _STEP_S:.0f} s")
        while self._steps + 1 < step:
            self._steps += 1
            self._bus.advance(self._start_s + self._steps * _STEP_S)
        self._steps = max(step, self._steps)
        self._bus.now_s = self._start_s + self._steps * _STEP_S
        for heard in moment:
            if heard.topic in self._owners:
                self._note(self._recorded, heard.topic, heard.value)
            if heard.topic not in _AFTER_TICKS:
                self._feed(heard)
        if step:
            self._bus.advance(self._bus.now_s)
        for heard in moment:
            if heard.topic in _AFTER_TICKS:
                self._feed(heard)
        self._compare(everything=self._timed)

    def finish(self) -> Findings:
        self._compare(everything=True)
        return self.findings

    def _feed(self, heard: Heard) -> None:
        topic, value = heard.topic, heard.value
        if topic in self._inputs:
            self._bus.publish(topic, self._restamped(value))
        elif topic is topics.PLAN:
            self._tour_adopted = bool(value.legs)
            self._answer(topics.PLAN_TOUR, value)
        elif topic is topics.LEG:
            # The first leg of a tour, and one that is joined on while driving, are asked of nobody.
            if topics.PLAN_LEG in self._asked and not self._tour_adopted:
                self._answer(topics.PLAN_LEG, LegReply(value))
            self._tour_adopted = False
        elif topic is topics.ROSOUT and value.text.startswith("the next leg has no free way"):
            self._answer(topics.PLAN_LEG, LegReply(None))
        elif topic is topics.TARGET:
            self._observe(value.symbol, value.confidence)
        elif topic is topics.TABLET_STATUS and "has a bullseye" in value:
            self._observe(BULLSEYE, 1.0)

    def _restamped(self, value: Any) -> Any:
        """The simulator's stamp to its last bit, on which the tracker's count of steps can turn."""
        if self._timed and (stamp_s := getattr(value, "stamp_s", None)) is not None:
            for exact_s in self._bus.now_s - self._line_age_s, round(stamp_s / _STEP_S) * _STEP_S:
                if abs(exact_s - stamp_s) < _STAMP_S:
                    return replace(value, stamp_s=exact_s)
        return value

    def _observe(self, symbol: int, confidence: float) -> None:
        seen = Observation(self._look.run, self._look.look, symbol, confidence, b"", b"")
        self._bus.publish(topics.OBSERVATION, seen)

    def _on_look(self, look: ObservationRequest) -> None:
        self._look = look

    def _on_request(self, service: Service[Any, Any], call: Call[Any]) -> None:
        self._asked[service] = call.id
        if self._early and self._early[0][0] is service:
            self._answer(*self._early.popleft())

    def _answer(self, service: Service[Any, Any], reply: Any) -> None:
        if service in self._asked:
            self._bus.publish(service.reply, Call(self._asked.pop(service), reply))
        else:
            self._early.append((service, reply))

    def _note(self, side: dict[Any, deque[tuple[float, Any]]], topic: Any, value: Any) -> None:
        plain = msgspec.to_builtins(value, enc_hook=float)
        if not self._timed:
            plain = {name: plain[name] for name in _DECISIONS[topic]}
        elif topic is topics.TARGET:
            del plain[_PHOTO]
        if self._owners[topic] not in self.findings.differences:
            side[topic].append((self._bus.now_s - self._start_s, plain))

    def _compare(self, everything: bool) -> None:
        for topic in sorted(self._recorded.keys() | self._replayed.keys(), key=str):
            old, new, name = self._recorded[topic], self._replayed[topic], self._owners[topic]
            while (old and new) or (everything and (old or new)):
                t, recorded = old.popleft() if old else (new[0][0], NOTHING)
                replayed = new.popleft()[1] if new else NOTHING
                self.findings.compared.setdefault(name, 0)
                if found := mismatch(recorded, replayed, self._tolerance):
                    place = found[0].removeprefix(".")
                    difference = Difference(t, name, topic.name, place, found[1], found[2])
                    self.findings.differences.setdefault(name, difference)
                elif name not in self.findings.differences:
                    self.findings.compared[name] += 1
