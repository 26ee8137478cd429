"""Keeps what a fit needs of a recording's last run of Task 1 or Task 2."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from paddock_core.arena.layout import Arena
from paddock_core.arena.task1 import Task1State
from paddock_core.arena.task2 import Task2State
from paddock_core.settings import Settings
from paddock_core.signals import Odometry, Range, Velocity
from paddock_core.vision import Detections
from paddock_missions.calibration.log import DriveLog
from paddock_missions.calibration.runs import RunFit, fit_run
from paddock_missions.calibration.steering import Steering, Track
from paddock_missions.explanation import Listener
from paddock_ros import topics

MAX_MESSAGES = 16_000
"""Of each kind. For odometry that is 400 s, which is more than a task may take."""
_STRETCH_LINES, _OVERLAP_LINES = 2000, 80
# The first frame of a run was taken just before it began.
_LINES_BEFORE = 20


class LastDrive(Listener):
    """Outside those runs it keeps only a stretch, and tells `on_turn` of a turn by hand in one."""

    def __init__(self, settings: Settings, on_turn: Callable[[float], None]) -> None:
        self._settings, self._on_turn = settings, on_turn
        self._stretch = DriveLog(settings=settings)
        self._run: DriveLog | None = None
        self._running = False
        self._arena: Arena | None = None
        self._run_arena: Arena | None = None
        self._lead_s = math.inf
        self.listen(topics.ODOM, self._on_odometry)
        self.listen(topics.CMD_VEL, self._on_command)
        self.listen(topics.RANGE_FRONT, self._on_echo)
        self.listen(topics.DETECTIONS, self._on_frame)
        self.listen(topics.ARENA, self._on_arena)
        self.listen(topics.TASK1_STATE, partial(self._on_state, True), inherited=False)
        self.listen(topics.TASK2_STATE, partial(self._on_state, False), inherited=False)

    def time_of(self, stamp_s: float) -> float:
        """In seconds into the recording."""
        return stamp_s + self._lead_s

    def finish(self) -> RunFit | None:
        """None if the recording holds no run of either task."""
        self._end_stretch()
        return fit_run(self._stamped(self._run), self._run_arena) if self._run else None

    def _on_state(self, is_task1: bool, _: float, state: Task1State | Task2State) -> None:
        if state.phase.running and not self._running:
            odometry = self._stretch.odometry[-_LINES_BEFORE:]
            self._run = DriveLog(settings=self._settings, odometry=odometry)
            self._run_arena = (self._arena or Arena()) if is_task1 else None
            self._stretch = DriveLog(settings=self._settings)
        self._running = state.phase.running

    def _on_arena(self, _: float, arena: Arena) -> None:
        self._arena = arena
        # Topics keep no order between them.
        if self._running and self._run_arena == Arena():
            self._run_arena = arena

    def _on_odometry(self, t: float, odometry: Odometry) -> None:
        pose = odometry.pose
        if not math.isfinite(odometry.stamp_s + pose.x + pose.y + pose.yaw):
            return
        self._lead_s = min(self._lead_s, t - odometry.stamp_s)
        if len(kept := self._log.odometry) < MAX_MESSAGES:
            kept.append(odometry)
        if len(self._stretch.odometry) >= _STRETCH_LINES:
            self._end_stretch()

    def _on_command(self, t: float, command: Velocity) -> None:
        if len(kept := self._log.commands) < MAX_MESSAGES:
            kept.append((t, command))

    def _on_echo(self, _: float, echo: Range) -> None:
        if self._running and len(kept := self._log.echoes) < MAX_MESSAGES:
            kept.append(echo)

    def _on_frame(self, _: float, frame: Detections) -> None:
        if self._running and len(kept := self._log.frames) < MAX_MESSAGES:
            kept.append(frame)

    @property
    def _log(self) -> DriveLog:
        return self._run if self._run and self._running else self._stretch

    def _end_stretch(self) -> None:
        log = self._stretch
        if log.commands and log.odometry:
            track = Track(self._stamped(log), {})
            if (stamp_s := track.turned_by_hand_s(Steering.of(self._settings))) is not None:
                self._on_turn(self.time_of(stamp_s))
        del log.odometry[:-_OVERLAP_LINES], log.commands[:-_OVERLAP_LINES]

    def _stamped(self, log: DriveLog) -> DriveLog:
        """A command has no stamp. The quickest line of odometry was recorded as it arrived."""
        lead_s = self._lead_s - self._settings.serial.delay_s
        return replace(log, commands=[(t - lead_s, command) for t, command in log.commands])
