"""Tells a new leg from the renewal of one, which Task 1 plans again while it drives."""

from dataclasses import replace
from itertools import pairwise

from paddock_core.arena.plan import Leg
from paddock_core.mission import Phase
from paddock_core.path import DrivePath
from paddock_missions.explanation import Listener
from paddock_ros import topics

_STEP_M, _LONGEST_M = 0.005, 20.0


class Renewals(Listener):
    """A leg renews the last if that has neither ended nor had its card read."""

    def __init__(self) -> None:
        self._last: Leg | None = None
        self._read: set[int] = set()
        self.listen(topics.PHOTOGRAPH, lambda _, wanted: self._read.add(wanted.obstacle))
        self.listen(topics.TARGET, lambda _, target: self._read.add(target.obstacle))
        self.listen(topics.TASK1_STATE, lambda _, state: self._on_phase(state.phase))

    def renewed(self, leg: Leg) -> Leg | None:
        """The whole leg, from where it first began, if this one renews it."""
        last, self._last = self._last, leg
        if (
            last is None
            or last.view.obstacle in self._read
            or not last.path.length_m + leg.path.length_m < _LONGEST_M
        ):
            return None
        poses = [step.pose for step in last.path.waypoints(_STEP_M)]
        nearest = min(range(len(poses)), key=lambda row: poses[row].distance_to(leg.path.start))
        driven = last.path.until(sum(a.distance_to(b) for a, b in pairwise(poses[: nearest + 1])))
        time_s = leg.time_s + last.time_s * driven.length_m / (last.path.length_m or 1.0)
        whole = DrivePath(driven.start, driven.arcs + leg.path.arcs)
        self._last = replace(leg, path=whole, time_s=time_s)
        return self._last

    def _on_phase(self, phase: Phase) -> None:
        if phase is not Phase.DRIVING:
            self._last = None
        if not phase.running:
            self._read.clear()
