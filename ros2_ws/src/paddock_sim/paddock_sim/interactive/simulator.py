"""A simulated car that a person lays out for, starts and resets, any number of times.

The tablet bridge has a bus of its own, on the wall's clock. So its links outlast each car, and
their timeouts hold at any pace. RESET and START each put a newly switched-on car on the start,
which makes a run's recording the same as one of `paddock sim`.
"""

import gc
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from paddock_core.arena.layout import Arena
from paddock_core.arena.layout_edits import Draft, Place
from paddock_core.errors import InputError
from paddock_core.mission import Phase
from paddock_core.motion import MovesResult
from paddock_core.signals import Stops
from paddock_missions.spec import Node, load_spec
from paddock_missions.stage import Stage
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_ros.channels import Call, Channel, Delivery, Message, Topic
from paddock_serial.bridge import UART
from paddock_sim.fast import COAST_S, Car
from paddock_sim.interactive.pace import Pace
from paddock_sim.interactive.run import Run
from paddock_sim.rough import without_truth
from paddock_sim.task1.stage import Task1Stage
from paddock_sim.task2.stage import Task2Stage
from paddock_sim.vehicle.uart import wire_uart
from paddock_tablet.bridge import BEGIN_ANEW, TabletBridge
from paddock_tablet.reports import State

RUN_CLOSED = Channel[Run]("simulator:run_closed")
"""A run that has come to an end, and is on disk."""
SCENE_CHANGED = Channel[None]("simulator:scene_changed")
_SHOWN: tuple[Channel[Any], ...] = topics.IMAGE, topics.DETECTIONS
_BOOT_WITHIN_S = 2.0
_ANSWER_WITHIN_S = 0.5
_MOVED_M = 0.01
_PUT_BACK = "the simulator has put the car on its start"
_MOVES = topics.EXECUTE_MOVES


class Simulator:
    """Its host subscribes to `bus`, and brings the links' news by `hear`, the time by `turn`."""

    def __init__(self, stage: Stage, pace: float = 1.0, empty: bool = False) -> None:
        """With `empty`, an arena starts with none of the stage's obstacles."""
        self.pace, self._first_stage = Pace(pace), stage
        self.stage = stage
        if empty and isinstance(stage, Task1Stage):
            self.stage = stage.with_arena(Arena())
        obstacles = self.stage.arena.obstacles if self.stage.arena else ()
        places = sorted((Place(o.id, o.x, o.y, o.face) for o in obstacles), key=lambda p: p.id)
        self._layout = Draft(tuple(places))
        self._bridge = bridge = TabletBridge(without_truth(stage.settings), self._layout)
        self.bus = Bus([bridge])
        self.run: Run | None = None
        self._phase, self._stopped = Phase.WAITING, False
        self._to_car: deque[Message] = deque()
        self._latched: dict[Channel[Any], Any] = (
            {topics.ARENA: self._layout.arena} if places else {}
        )
        self._moves: set[str] = set()
        for channel in bridge.outputs:
            if isinstance(channel, Topic) or channel is _MOVES.request:
                self.bus.subscribe(channel, partial(self._queue_for_car, channel))
        self.bus.subscribe(_MOVES.reply, lambda reply: self._moves.discard(reply.id))
        self._switch_on()

    @property
    def in_run(self) -> bool:
        return self._phase.running

    def hear(self, channel: Channel[Any], value: Any) -> None:
        self.bus.publish(channel, value)
        self._relay()

    def say(self, text: str) -> None:
        self.hear(topics.TABLET_STATUS, text)

    def turn(self, now_s: float, may_go_on: Callable[[], bool] = lambda: True) -> None:
        """Bring the bridge to the wall's `now_s`, and the car as far as `may_go_on` allows."""
        self.pace.elapse(now_s - self.bus.now_s, self.in_run)
        self.bus.advance(now_s)
        self._relay()
        in_run = self.in_run
        while self.pace.step_is_due and self.in_run == in_run:
            self.pace.count_step(in_run)
            self._step()
            self._relay()
            if not may_go_on():
                break

    def set_course(self, key: str, value: str) -> None:
        if not isinstance(self.stage, Task2Stage):
            raise InputError("only Task 2 has a course")
        if self._phase not in (Phase.WAITING, Phase.IDLE):
            raise InputError("the course is that of a run; send RESET first")
        self._restage(self.stage.with_value(key, value))

    def close(self) -> None:
        if self.run and self.run.open:
            self.run.close()
            if self.run.ended:
                self.bus.publish(RUN_CLOSED, self.run)

    def _queue_for_car(self, channel: Channel[Any], value: Any) -> None:
        self._to_car.append(Message(channel, value))

    def _relay(self) -> None:
        while self._to_car:
            channel, value = self._to_car.popleft()
            if channel is topics.START and self._may_start():
                self._start()
                continue
            if channel is topics.ESTOP:
                self._stopped = True
            elif channel is topics.ARENA:
                self._follow_layout()
            elif channel is _MOVES.request:
                self._moves.add(value.id)
            if isinstance(channel, Topic) and channel.delivery is Delivery.LATCHED:
                self._latched[channel] = value
            self.car.bus.publish(channel, value)
            if channel is topics.RESET:
                self._reset()

    def _follow_layout(self) -> None:
        """Not the topic's arena, which is empty while an obstacle has no face."""
        before, self._layout = self._layout, self._bridge.layout
        if self._layout != before and isinstance(self._first_stage, Task1Stage):
            self._restage(self._first_stage.with_arena(Arena(tuple(self._layout.blocks))))

    def _may_start(self) -> bool:
        """Otherwise the present car refuses, in its own words. A new one would lift a stop."""
        laid_out = self.stage.arena is None or bool(self.stage.arena.obstacles)
        return self._phase is Phase.IDLE and not self._stopped and laid_out

    def _start(self) -> None:
        moved = self.car.world.pose.distance_to(self._first_pose) > _MOVED_M
        try:
            self._switch_on(record=True)
        except InputError as error:
            self.bus.publish(topics.TABLET_STATUS, f"START refused: {error}")
            return
        if moved:
            self.bus.publish(topics.TABLET_STATUS, _PUT_BACK)
        # The bridge's own pause between a layout and START.
        self._step_until(lambda: False, self.stage.settings.tablet.settle_s)
        self.car.bus.publish(topics.START, None)
        self._step_until(lambda: self._phase is not Phase.IDLE, _ANSWER_WITHIN_S)

    def _reset(self) -> None:
        self._step_until(lambda: not (self.run and self.run.open), _ANSWER_WITHIN_S + COAST_S)
        self.bus.publish(BEGIN_ANEW, None)
        self._switch_on()
        self.bus.publish(topics.TABLET_STATUS, _PUT_BACK)

    def _restage(self, stage: Stage) -> None:
        self.close()
        self.stage = stage
        self.car.restage(stage)
        self.bus.publish(SCENE_CHANGED, None)

    def _switch_on(self, record: bool = False) -> None:
        self.close()
        car = Car(self.stage, without=[Node.TABLET_BRIDGE])
        run = Run(car) if record else None
        if run is None:
            car.logging = False
            car.record_nothing()
        self.car, self.run, self._first_pose = car, run, car.world.pose
        self._phase, self._stopped = Phase.WAITING, False
        self.pace.forget()
        for call_id in list(self._moves):
            lost = MovesResult(False, _PUT_BACK)
            self.bus.publish(_MOVES.reply, Call(call_id, lost))
        car.bus.subscribe(load_spec(self.stage.settings.sim.task).state, self._on_state)
        car.bus.subscribe(topics.STOPS, self._on_stops)
        self._boot(car)
        # A car's frames, some 25 MB, hang in cycles of too few objects to wake the collector.
        gc.collect()
        self.bus.publish(SCENE_CHANGED, None)

    def _boot(self, car: Car) -> None:
        """The tablets hear only how it ends, and not of each part that is not yet up."""
        newest: dict[Channel[Any], Any] = {topics.STOPS: Stops()}
        booting = True

        def pass_on(channel: Channel[Any], value: Any) -> None:
            if booting:
                newest[channel] = value
            else:
                self.bus.publish(channel, value)

        for channel in (*self._bridge.inputs, *_SHOWN):
            if channel not in self._bridge.outputs:
                car.bus.subscribe(channel, partial(pass_on, channel))
        wire_uart(car.bus, UART, car.world)
        self._step_until(lambda: self._phase is Phase.IDLE, _BOOT_WITHIN_S)
        for channel, value in self._latched.items():
            car.bus.publish(channel, value)
        booting = False
        for channel, value in newest.items():
            self.bus.publish(channel, value)

    def _step_until(self, condition: Callable[[], bool], within_s: float) -> None:
        until_s = self.car.bus.now_s + within_s - 1e-6
        while not condition() and self.car.bus.now_s < until_s:
            self._step()

    def _step(self) -> None:
        self.car.step()
        if self.run and self.run.open and not self.run.tick():
            self.close()

    def _on_state(self, state: State) -> None:
        self._phase = state.phase

    def _on_stops(self, stops: Stops) -> None:
        self._stopped |= bool(stops.latched)
