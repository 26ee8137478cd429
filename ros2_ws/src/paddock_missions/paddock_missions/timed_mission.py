"""What the timed tasks share: when a run may start, and the faults that end it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

from paddock_core.arena.mission import Outcome, Phase
from paddock_core.motion import MotionResult
from paddock_core.signals import Health, Level, Stops
from paddock_missions.heartbeats import Part, Vitals
from paddock_missions.path_follower import MotionWatch
from paddock_ros import topics
from paddock_ros.channels import Call, Channel
from paddock_ros.component import Component

SETTLE_S = 0.4
"""Time for the controller's pose filter to accept a new anchor, or for a hiccup to pass."""


class Mission(Component, ABC):
    def __init__(
        self, name: str, outputs: Iterable[Channel[Any]], silent_after_s: float, limit_s: float
    ) -> None:
        super().__init__(name, 0.05, (topics.RESULT, topics.TABLET_STATUS, *outputs))
        self._vitals, self._limit_s = Vitals(silent_after_s), limit_s
        self._stops = Stops()
        self._run_folder: str | None = None
        self._waiting_for: str | None = None
        self._start_due_s: float | None = None
        self._started_s = 0.0
        self._motion_call: str | None = None
        self._motion_watch = MotionWatch(self.period_s)

        def beat(part: Part, health: Health) -> None:
            self._vitals.hear(part, health, self.now_s)

        self.listen(
            topics.SERIAL_LINK, lambda link: beat(Part.SERIAL, Health(link.ok, link.reason))
        )
        self.listen(topics.CAMERA_HEALTH, lambda health: beat(Part.CAMERA, health))
        self.listen(topics.MOTION_HEALTH, lambda health: beat(Part.CONTROLLER, health))
        self.listen(topics.PERCEPTION_HEALTH, lambda health: beat(Part.PERCEPTION, health))
        self.listen(topics.MOTION_RESULT, self._motion_watch.overhear)
        self.listen(topics.RUN_FOLDER, self._on_run_folder)
        self.listen(topics.STOPS, self._on_stops)
        self.listen(topics.START, self._on_start)
        self.listen(topics.RESET, self._on_reset)

    @property
    @abstractmethod
    def _phase(self) -> Phase: ...

    @abstractmethod
    def _wait_for(self, reason: str | None) -> None:
        """Show what a run has to wait for, or that it may start."""

    @abstractmethod
    def _start(self) -> None: ...

    @abstractmethod
    def _advance(self) -> None:
        """Each tick of a run."""

    @abstractmethod
    def _end(self, outcome: Outcome, reason: str) -> None: ...

    @abstractmethod
    def _return_to_idle(self) -> None: ...

    def _on_motion_end(self, reply: Call[MotionResult]) -> None:
        """A mission that sets `_motion_call` hears here how that drive ended."""

    def on_tick(self) -> None:
        self._vitals.tick(self.now_s)
        if self._phase.running:
            self._watch_run()
        elif self._phase in (Phase.WAITING, Phase.IDLE):
            reason = self._unready()
            if reason != self._waiting_for or (self._phase is Phase.WAITING) != bool(reason):
                self._waiting_for = reason
                self._wait_for(reason)
        # On a tick, so that a layout sent just before START, on another topic, has arrived.
        if self._start_due_s is not None and self.now_s >= self._start_due_s:
            self._start_due_s = None
            self._answer_start()

    def _unready(self) -> str | None:
        if self._stops.latched:
            return f"an emergency stop is latched ({self._stops.describe()})"
        if self._run_folder is None:
            return "the recorder has not started"
        return self._vitals.unready(self.now_s)

    def _watch_run(self) -> None:
        if reason := self._vitals.fault(self.now_s):
            self._end(Outcome.FAILED, reason)
        elif self.now_s - self._started_s > self._limit_s:
            self._end(Outcome.TIMEOUT, f"the limit of {self._limit_s:g} s has passed")
        elif (result := self._motion_watch.overdue(self._motion_call)) and self._motion_call:
            self.log(Level.WARN, f"a drive got no reply; it is taken as {result.status.value}")
            # Should it still be running, it must not go on unwatched.
            self.emit(topics.FOLLOW_PATH.cancel, Call(self._motion_call, None))
            self._on_motion_end(Call(self._motion_call, result))
        else:
            self._advance()

    def _answer_start(self) -> None:
        if self._phase is Phase.WAITING:
            self._tell(Level.WARN, f"START refused: {self._waiting_for}")
        elif self._phase is not Phase.IDLE:
            self._tell(Level.WARN, "START refused: put the car on its start, then send RESET")
        else:
            self._started_s = self.now_s
            self._start()

    def _on_run_folder(self, folder: str) -> None:
        self._run_folder = folder

    def _on_stops(self, stops: Stops) -> None:
        self._stops = stops
        if stops.latched and self._phase.running:
            self._end(Outcome.ESTOP, f"emergency stop by {stops.describe()}")

    def _on_start(self, _: None) -> None:
        if self._phase.running:
            self._tell(Level.WARN, "START ignored: the run has already started")
        else:
            self._start_due_s = self.now_s + self.period_s

    def _on_reset(self, _: None) -> None:
        self._start_due_s = None
        if self._phase.running:
            self._end(Outcome.FAILED, "RESET ended the run")
        self._return_to_idle()

    def _tell(self, level: Level, text: str) -> None:
        self.log(level, text)
        self.emit(topics.TABLET_STATUS, text)
