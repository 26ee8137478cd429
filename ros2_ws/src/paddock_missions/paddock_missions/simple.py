"""The base of a mission from another package."""

from abc import abstractmethod
from collections.abc import Collection, Iterable
from typing import Any

from paddock_core.geometry import Pose
from paddock_core.mission import MissionState, RunResult
from paddock_core.settings import Settings
from paddock_missions.heartbeats import Part
from paddock_missions.timed_mission import SETTLE_S, TimedMission
from paddock_ros import topics
from paddock_ros.channels import Channel

_ORIGIN = Pose()


class SimpleMission(TimedMission):
    """Write `begin`, drive with `follower`, and call `finish`. START puts the car at `start`."""

    def __init__(
        self,
        name: str,
        settings: Settings,
        *,
        limit_s: float = 60.0,
        start: Pose = _ORIGIN,
        needs: Collection[Part] = (Part.SERIAL, Part.CONTROLLER),
        outputs: Iterable[Channel[Any]] = (),
    ) -> None:
        outputs = topics.MISSION_STATE, topics.SPEED_LIMIT, *outputs
        silent_after_s = settings.task1.silent_after_s
        super().__init__(name, settings, start, outputs, limit_s, silent_after_s, needs)
        self.speed_limit_mps, self._begun = settings.vehicle.top_speed_mps, False

    @abstractmethod
    def begin(self) -> None:
        """A run has started, and the car may drive."""

    def step(self) -> None:
        """Each later tick of the run."""

    def on_wait(self, reason: str) -> None:
        self.emit(topics.MISSION_STATE, MissionState(self.name, self.phase, self.run, reason))

    def on_start(self) -> None:
        self._begun = False
        self.anchor(self.start)
        self.on_wait("")

    def on_run_tick(self) -> None:
        # The controller halts a drive whose limit is not repeated, as when its mission has died.
        self.emit(topics.SPEED_LIMIT, self.speed_limit_mps)
        if self._begun:
            self.step()
        elif self.run_time_s >= SETTLE_S:
            self._begun = True
            self.begin()

    def on_finish(self, result: RunResult) -> None:
        self.on_wait(result.reason)
