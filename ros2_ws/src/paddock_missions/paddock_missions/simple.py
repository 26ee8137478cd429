"""The base of a mission from another package."""

import traceback
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any, TypeVar

from paddock_core.geometry import Pose
from paddock_core.mission import MissionState, Outcome, RunResult
from paddock_core.settings import Settings
from paddock_core.signals import Level
from paddock_missions.heartbeats import Part
from paddock_missions.timed_mission import SETTLE_S, TimedMission
from paddock_ros import topics
from paddock_ros.channels import Channel, Service

T = TypeVar("T")
_ORIGIN = Pose()


class SimpleMission(TimedMission):
    """Write `begin`, drive with `motion`, and call `finish`. START puts the car at `start`.

    An exception ends the run as failed, and not the node, so the car brakes and the run says why.
    """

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

    def listen(self, channel: Channel[T], handler: Callable[[T], None]) -> None:
        """After any earlier handler, since the base class needs the odometry and the stops too."""
        earlier = self.inputs.get(channel, lambda _: None)

        def hear(value: T) -> None:
            earlier(value)
            self._guarded(handler, value)

        super().listen(channel, hear)

    def call(self, service: Service[T, Any], request: T) -> str:
        if service is topics.FOLLOW_PATH and not self.phase.running:
            raise RuntimeError("a mission may drive only between START and its finish")
        return super().call(service, request)

    def finish(self, outcome: Outcome, reason: str) -> None:
        """Of several ends, the first one counts."""
        if self.phase.running:
            super().finish(outcome, reason)

    def on_tick(self) -> None:
        self._guarded(super().on_tick)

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

    def _guarded(self, work: Callable[..., None], *arguments: object) -> None:
        try:
            work(*arguments)
        except Exception as error:
            calls = reversed(traceback.extract_tb(error.__traceback__))
            places = (f"{call.name} ({Path(call.filename).name}:{call.lineno})" for call in calls)
            self.log(Level.ERROR, f"{error!r} in {', from '.join(places)}")
            self.finish(Outcome.FAILED, f"the mission raised {error!r}")
