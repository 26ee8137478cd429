"""Remembers near echoes, since what is off centre leaves the narrow cone before the car hits it."""

from dataclasses import dataclass

from paddock_core.geometry import Pose
from paddock_core.signals import Range

_AGREE_M = 0.03
_ROLLING_M = 0.001
_MOST_ECHOES = 3
# How long the car has to stand before an echo is forgotten. One that ended while the car stood
# cannot have been driven out of the cone, so it only has to outlast a spike.
_LOST_ROLLING_S, _LOST_STANDING_S = 1.0, 0.15


@dataclass(frozen=True, slots=True)
class Echo:
    """`pose` is the rear axle's when the echo was heard."""

    pose: Pose
    distance_m: float


class EchoMemory:
    """Keeps the last of each run of echoes that agree, so a spike is never kept."""

    def __init__(self, horizon_m: float) -> None:
        self._horizon_m = horizon_m
        self._last = Range(0.0, None)
        self._newest: Echo | None = None
        self._patience_s: dict[Echo, float] = {}

    @property
    def echoes(self) -> list[Echo]:
        return list(self._patience_s)

    def update(self, heard: Range, pose: Pose, driven_m: float) -> None:
        """Take an unfiltered measurement, made `driven_m` further ahead than the last one."""
        last, self._last = self._last, heard
        rolling = abs(driven_m) > _ROLLING_M
        stood_s = 0.0 if rolling else heard.stamp_s - last.stamp_s
        kept = {
            echo: patience_s - stood_s
            for echo, patience_s in self._patience_s.items()
            if patience_s > stood_s and echo.pose.distance_to(pose) < self._horizon_m
        }
        earlier, self._newest = self._newest, None
        if (
            heard.distance_m is not None
            and last.distance_m is not None
            and heard.distance_m <= self._horizon_m
            and abs(last.distance_m - driven_m - heard.distance_m) <= _AGREE_M
        ):
            if earlier:
                kept.pop(earlier, None)
            self._newest = Echo(pose, heard.distance_m)
            kept[self._newest] = _LOST_ROLLING_S if rolling else _LOST_STANDING_S
        self._patience_s = dict(list(kept.items())[-_MOST_ECHOES:])
