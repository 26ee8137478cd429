"""The client of `/follow_path`, through which every mission has the controller drive."""

from collections.abc import Callable

from paddock_core.geometry import Pose
from paddock_core.motion import MotionResult, MotionStatus, PathFeedback, PathGoal
from paddock_core.path import DrivePath
from paddock_core.signals import Level
from paddock_ros.channels import Call
from paddock_ros.component import Component
from paddock_ros.topics import FOLLOW_PATH, MOTION_RESULT

LOST = MotionResult(MotionStatus.CANCELLED, "the controller's reply never came")
_AT_CUSP_M = 0.025


class MotionClient:
    """`on_end` hears once how the newest path ended, even if its request or reply was lost.

    The controller reports at 10 Hz while it drives, and a request may wait a second for its server.
    So a drive that is silent for `patience_s` is taken as lost. `remaining_m` is the last report.
    """

    def __init__(
        self,
        mission: Component,
        on_end: Callable[[MotionResult], None],
        on_progress: Callable[[], None] = lambda: None,
        patience_s: float = 1.5,
    ) -> None:
        self.path, self.remaining_m = DrivePath(Pose()), 0.0
        self._mission, self._on_end, self._on_progress = mission, on_end, on_progress
        self._unanswered: list[str] = []  # until the controller takes a path, the last one runs on
        self._goal = self._watched = ""
        # Ticks and not seconds: after a stall of our own, the reports may be waiting unread.
        self._patience, self._quiet_ticks = round(patience_s / mission.period_s), 0
        self._overheard, self._replacing = LOST, False
        mission.outputs |= {FOLLOW_PATH.request, FOLLOW_PATH.cancel}
        mission.listen(FOLLOW_PATH.feedback, self._on_feedback)
        mission.listen(FOLLOW_PATH.reply, self._on_reply)
        mission.listen(MOTION_RESULT, self._overhear)

    @property
    def driving(self) -> bool:
        return bool(self._goal)

    @property
    def ahead(self) -> DrivePath:
        return self.path.after(self.path.length_m - self.remaining_m)

    @property
    def stem(self) -> DrivePath:
        """As `ahead`, for a new path to begin with. The car may have passed a cusp just ahead."""
        pieces = (ahead := self.ahead).pieces()
        doubtful = len(pieces) > 1 and pieces[0].length_m < _AT_CUSP_M
        return ahead.after(pieces[0].length_m + 1e-9) if doubtful else ahead

    def drive(self, path: DrivePath) -> None:
        """A vehicle that is moving rolls onto the new path without a stop."""
        self.path, self.remaining_m = path, path.length_m
        self._goal = self._mission.call(FOLLOW_PATH, PathGoal(path))
        self._replacing = bool(self._unanswered)
        self._unanswered.append(self._goal)

    def cancel(self) -> None:
        """Brake. The drive ends once the vehicle stands."""
        for goal in self._unanswered:
            self._mission.emit(FOLLOW_PATH.cancel, Call(goal, None))

    def abandon(self) -> None:
        """Brake, and hear no more of the drive."""
        self.cancel()
        self._unanswered, self._goal, self.remaining_m = [], "", 0.0

    def watch(self) -> bool:
        """Call it each tick. It says whether it has just ended a drive as lost."""
        if self._goal != self._watched:
            self._watch_afresh()
        self._quiet_ticks += 1
        if not self._goal or self._quiet_ticks <= self._patience:
            return False
        status = self._overheard.status.value
        self._mission.log(Level.WARN, f"a drive got no reply; it is taken as {status}")
        # Should it still be running, it must not go on unwatched.
        self.abandon()
        self._on_end(self._overheard)
        return True

    def _watch_afresh(self) -> None:
        self._watched, self._quiet_ticks, self._overheard = self._goal, 0, LOST

    def _overhear(self, result: MotionResult) -> None:
        """`/motion/result` names no call. Until a replacement reports, it may be the old path's."""
        if not self._replacing:
            self._overheard = result

    def _on_feedback(self, feedback: Call[PathFeedback]) -> None:
        if self._goal and feedback.id == self._goal:
            self._unanswered, self.remaining_m = [self._goal], feedback.value.progress.remaining_m
            self._replacing = False
            self._watch_afresh()
            self._on_progress()

    def _on_reply(self, reply: Call[MotionResult]) -> None:
        self._unanswered = [goal for goal in self._unanswered if goal != reply.id]
        if self._goal and reply.id == self._goal:
            self._goal, self.remaining_m = "", 0.0
            self._on_end(reply.value)
