"""Signs that something other than its own wheels has moved the car, or that a block is elsewhere.

The gyro feels a turn. Odometry is blind to a slide, which shows only when the car next sees a
card; so a slide is dated then, and one that meets no card is never known.
"""

from collections.abc import Callable

from paddock_bags.explain.diagnosis import diagnose
from paddock_bags.explain.last_drive import LastDrive
from paddock_bags.explain.progress import PHASES, State
from paddock_core.arena.task1 import FrameVerdict
from paddock_core.mission import Phase
from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.settings import Settings
from paddock_missions.calibration.runs import RunFit
from paddock_missions.explanation import Listener
from paddock_ros import topics

PUSHED = "the car seems to have been pushed, or to have slipped"
_TURNED = f"{PUSHED}: it turned further than it had steered"
_STALLED = "stalled on a path that was planned as free"
_BLANK_FRAMES = 8


class Displacement(Listener):
    """Without the run's `settings` the car is unknown, and nothing is fitted."""

    def __init__(
        self, report: Callable[[float, str, str], None], settings: Settings | None
    ) -> None:
        self._report, self._settings = report, settings
        self._stalled_s: float | None = None
        self._phase = Phase.IDLE
        self._told: set[str] = set()
        self._blank_frames = 0
        self._drive = settings and LastDrive(settings, lambda t: self._tell(t, _TURNED))
        self.handlers.extend(self._drive.handlers if self._drive else ())
        self.listen(topics.OBSERVATION_DEBUG, self._on_frame)
        self.listen(topics.MOTION_RESULT, self._on_motion)
        for topic in PHASES:
            self.listen(topic, self._on_state)

    def finish(self) -> RunFit | None:
        """Fits the last run of a task. Only that tells a push from the car's own errors."""
        fit = self._drive and self._drive.finish()
        if self._stalled_s is not None:
            excused = not (fit and self._settings) or diagnose(fit, self._settings)
            self._tell(
                self._stalled_s, f"the car {_STALLED}" if excused else f"{PUSHED}: it {_STALLED}"
            )
        if not (self._drive and fit):
            return None
        if fit.turned_s is not None:
            self._tell(self._drive.time_of(fit.turned_s), _TURNED)
        if fit.slide:
            stamp_s, slid_m = fit.slide
            how_far = "away" if slid_m is None else f"{slid_m * 100:.0f} cm"
            text = f"{PUSHED}: the cards put it {how_far} from its odometry"
            self._tell(self._drive.time_of(stamp_s), text)
        return fit

    def _on_motion(self, t: float, result: MotionResult) -> None:
        if result.status is MotionStatus.STALLED and self._phase.running:
            self._stalled_s = t if self._stalled_s is None else self._stalled_s

    def _on_state(self, _: float, state: State) -> None:
        if state.phase.running and not self._phase.running:
            self._told, self._stalled_s = set(), None
        if state.phase is not self._phase:
            self._phase, self._blank_frames = state.phase, 0

    def _on_frame(self, t: float, frame: FrameVerdict) -> None:
        if self._phase is Phase.LOOKING:
            blank = frame.reason == "no card lies on the face"
            self._blank_frames = self._blank_frames + 1 if blank else 0
            if self._blank_frames == _BLANK_FRAMES:
                self._tell(
                    t,
                    f"no card was where the layout puts obstacle {frame.obstacle}: the car or the "
                    "block is elsewhere, or its card cannot be read",
                )

    def _tell(self, t: float, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            self._report(t, "pose", text)
