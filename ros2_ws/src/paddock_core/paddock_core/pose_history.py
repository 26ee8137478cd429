"""Recent poses, to be looked up by time."""

from bisect import bisect_left
from collections import deque
from operator import attrgetter

from paddock_core.geometry import Pose
from paddock_core.signals import StampedPose, Velocity

_KEPT = 200
_MAX_GAP_S = 0.2
_SPEED_WINDOW_S = 0.1


class PoseHistory:
    def __init__(self) -> None:
        self._samples: deque[StampedPose] = deque(maxlen=_KEPT)

    @property
    def latest(self) -> StampedPose | None:
        return self._samples[-1] if self._samples else None

    def add(self, sample: StampedPose) -> None:
        while self._samples and self._samples[-1].stamp_s >= sample.stamp_s:
            self._samples.pop()
        self._samples.append(sample)

    def at(self, stamp_s: float) -> Pose | None:
        """The pose at a time between two samples, or None where it is unknown."""
        index = bisect_left(self._samples, stamp_s, key=attrgetter("stamp_s"))
        if index == len(self._samples):
            return None
        after = self._samples[index]
        if after.stamp_s == stamp_s:
            return after.pose
        before = self._samples[index - 1]
        gap_s = after.stamp_s - before.stamp_s
        if index == 0 or gap_s > _MAX_GAP_S:
            return None
        return before.pose.towards(after.pose, (stamp_s - before.stamp_s) / gap_s)

    def velocity_at(self, stamp_s: float) -> Velocity | None:
        """The mean over the moment before `stamp_s`."""
        before, after = self.at(stamp_s - _SPEED_WINDOW_S), self.at(stamp_s)
        if before is None or after is None:
            return None
        moved = after.relative_to(before)
        return Velocity(moved.x / _SPEED_WINDOW_S, moved.yaw / _SPEED_WINDOW_S)
