"""What missions against the clock share: when a run may start, and the faults that end it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from enum import Enum, auto
from typing import Any

from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.mission import Outcome, Phase, RunResult
from paddock_core.motion import MotionResult
from paddock_core.pose_history import PoseHistory
from paddock_core.settings import Settings
from paddock_core.signals import Level, Odometry, StampedPose, Stops
from paddock_core.state_machine import Machine, transitions
from paddock_missions.heartbeats import Heartbeats, Part
from paddock_missions.motion_client import MotionClient
from paddock_ros import topics
from paddock_ros.channels import Channel
from paddock_ros.component import Component

SETTLE_S = 0.4
"""Time for the controller's pose filter to accept a new anchor, or for a hiccup to pass."""


class Event(Enum):
    READY = auto()
    NOT_READY = auto()
    START = auto()
    COMPLETE = auto()
    FAULT = auto()
    RESET = auto()


# DRIVING stands for the whole run, in which a mission may have states of its own.
TRANSITIONS = transitions(
    ([Phase.WAITING, Phase.IDLE], Event.READY, Phase.IDLE),
    ([Phase.WAITING, Phase.IDLE], Event.NOT_READY, Phase.WAITING),
    ([Phase.IDLE], Event.START, Phase.DRIVING),
    ([Phase.DRIVING], Event.COMPLETE, Phase.DONE),
    ([Phase.DRIVING], Event.FAULT, Phase.FAILED),
    ([Phase.WAITING, Phase.IDLE, Phase.DONE, Phase.FAILED], Event.RESET, Phase.IDLE),
)


class TimedMission(Component, ABC):
    """Answers START and RESET, and ends a run on a stop, a dead node or the time limit."""

    def __init__(
        self,
        name: str,
        settings: Settings,
        start: Pose,
        outputs: Iterable[Channel[Any]],
        limit_s: float,
        silent_after_s: float,
        needs: Collection[Part] = tuple(Part),
    ) -> None:
        own = topics.RESULT, topics.TABLET_STATUS, topics.MAP_TO_ODOM
        super().__init__(name, 0.05, (*own, *outputs))
        if settings.route.map_from_tf:
            raise InputError(f"{name} places the car itself, and cannot use route.map_from_tf")
        self.start = self._map_to_odom = start
        self.odometry, self.odometry_pose = PoseHistory(), Pose()
        self.run, self.stops = 0, Stops()
        self.run_folder: str | None = None
        self.motion = MotionClient(self, self.on_drive_end, self.on_drive_progress)
        self._life = Machine(TRANSITIONS, Phase.WAITING)
        self._heartbeats, self._limit_s = Heartbeats(self, needs, silent_after_s), limit_s
        self._waiting_for: str | None = None
        self._start_due_s: float | None = None
        self.listen(topics.ODOM, self.on_odometry)
        self.listen(topics.RUN_FOLDER, self._on_run_folder)
        self.listen(topics.STOPS, self._on_stops)
        self.listen(topics.START, self._on_start_command)
        self.listen(topics.RESET, self._on_reset_command)

    @property
    def phase(self) -> Phase:
        return self._life.state

    @property
    def pose(self) -> Pose:
        return self._map_to_odom.compose(self.odometry_pose)

    @property
    def run_time_s(self) -> float:
        return self.now_s - self._life.entered_s

    @abstractmethod
    def on_wait(self, reason: str) -> None:
        """Show what a run has to wait for, or with no reason that it may start."""

    @abstractmethod
    def on_start(self) -> None: ...

    @abstractmethod
    def on_run_tick(self) -> None: ...

    @abstractmethod
    def on_finish(self, result: RunResult) -> None:
        """Show how the run ended, before its result is published."""

    def on_odometry(self, odometry: Odometry) -> None:
        self.odometry_pose = odometry.pose
        self.odometry.add(StampedPose(odometry.stamp_s, odometry.pose))

    def on_reset(self) -> None:
        self.on_wait("")

    def on_drive_progress(self) -> None:
        """`motion.remaining_m` has been reported."""

    def on_drive_end(self, result: MotionResult) -> None:
        """The vehicle has come to the end of `motion`'s path, or failed to."""

    def unready(self) -> str | None:
        """What a run has to wait for."""
        if self.stops.latched:
            return f"an emergency stop is latched ({self.stops.describe()})"
        if self.run_folder is None:
            return "the recorder has not started"
        return self._heartbeats.unready()

    def refusal(self) -> str | None:
        """Why START is refused."""
        if self.phase is Phase.WAITING:
            return self._waiting_for
        return None if self.phase is Phase.IDLE else "put the car on its start, then send RESET"

    def anchor(self, pose: Pose) -> None:
        """Take the car to be at `pose` now. The controller needs `SETTLE_S` to follow."""
        self._map_to_odom = pose.compose(self.odometry_pose.inverse())
        self.emit(topics.MAP_TO_ODOM, self._map_to_odom)

    def finish(self, outcome: Outcome, reason: str) -> None:
        """End the run, and any drive with it."""
        result = RunResult(self.run, outcome, reason, self.run_time_s)
        complete = outcome is Outcome.COMPLETE
        self._life.fire(Event.COMPLETE if complete else Event.FAULT, self.now_s)
        self.motion.abandon()
        self.log(Level.INFO if complete else Level.ERROR, f"{outcome.value}: {reason}")
        self.on_finish(result)
        self.emit(topics.RESULT, result)

    def tell(self, level: Level, text: str) -> None:
        """Log it, and show it on the tablet."""
        self.log(level, text)
        self.emit(topics.TABLET_STATUS, text)

    def on_tick(self) -> None:
        self._heartbeats.tick()
        if self.phase.running:
            self._watch_run()
        elif self._life.allows(Event.READY):
            reason = self.unready()
            if reason != self._waiting_for or (self.phase is Phase.WAITING) != bool(reason):
                self._waiting_for = reason
                self._life.fire(Event.NOT_READY if reason else Event.READY, self.now_s)
                self.on_wait(reason or "")
        # On a tick, so that a layout sent just before START, on another topic, has arrived.
        if self._start_due_s is not None and self.now_s >= self._start_due_s:
            self._start_due_s = None
            if reason := self.refusal():
                self.tell(Level.WARN, f"START refused: {reason}")
            else:
                self.run += 1
                self._life.fire(Event.START, self.now_s)
                self.on_start()

    def _watch_run(self) -> None:
        if reason := self._heartbeats.fault():
            self.finish(Outcome.FAILED, reason)
        elif self.run_time_s > self._limit_s:
            self.finish(Outcome.TIMEOUT, f"the limit of {self._limit_s:g} s has passed")
        elif not self.motion.watch():
            self.on_run_tick()

    def _on_run_folder(self, folder: str) -> None:
        self.run_folder = folder

    def _on_stops(self, stops: Stops) -> None:
        self.stops = stops
        if stops.latched and self.phase.running:
            self.finish(Outcome.ESTOP, f"emergency stop by {stops.describe()}")

    def _on_start_command(self, _: None) -> None:
        if self.phase.running:
            self.tell(Level.WARN, "START ignored: the run has already started")
        else:
            self._start_due_s = self.now_s + self.period_s

    def _on_reset_command(self, _: None) -> None:
        self._start_due_s = None
        if self.phase.running:
            self.finish(Outcome.FAILED, "RESET ended the run")
        self._life.fire(Event.RESET, self.now_s)
        self.on_reset()
