"""What is left of a Task 1 run: the obstacles, their possible faces, and the legs to them."""

import math
from collections import Counter
from dataclasses import replace

from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.estimate import Estimate
from paddock_core.arena.layout import Arena, Face
from paddock_core.arena.plan import Leg, Plan, PlanRequest, View, Visit
from paddock_core.geometry import Pose, clamp
from paddock_core.path import DrivePath
from paddock_core.settings.mission import Task1Settings

_DOUBTS_BEFORE_PUTTING_OFF = 2
_SEAM = 0.002
"""In metres and radians."""


class Itinerary:
    """After each setback it drops its legs, so that the next one comes from a new plan."""

    def __init__(self, arena: Arena, settings: Task1Settings) -> None:
        self.arena = arena
        self.legs: list[Leg] = []
        self._settings = settings
        self._faces: dict[int, tuple[Face, ...]] = {o.id: (o.face,) for o in arena.obstacles}
        self._read: set[int] = set()
        self._spent: list[View] = []
        self._passed: list[View] = []
        self._failed_drives: Counter[int] = Counter()
        self._doubts: Counter[int] = Counter()
        self._put_off: dict[int, tuple[Face, ...]] = {}
        self._misses: list[tuple[int, str]] = []

    @property
    def finished(self) -> bool:
        return not (self._faces or self._put_off)

    @property
    def untouched(self) -> bool:
        """Whether no card has yet been read, or found elsewhere than the layout says."""
        return self._faces == {o.id: (o.face,) for o in self.arena.obstacles}

    @property
    def leg_number(self) -> int:
        left = len(self._faces) + len(self._put_off)
        return min(len(self.arena.obstacles) - left + 1, len(self.arena.obstacles))

    @property
    def stretch(self) -> DrivePath:
        """The way to the next halt, through the legs whose cards are read in passing."""
        way = DrivePath(self.legs[0].path.start if self.legs else Pose())
        for leg in self.legs:
            if not meets(way, leg):
                break
            way = joined(way, leg).path
            if not leg.passing:
                break
        return way

    def time_after_s(self, driven_m: float) -> float:
        """The planned time that is left once so much of the legs has been driven."""
        left_s = 0.0
        for leg in self.legs:
            length_m = leg.path.length_m
            left_s += leg.time_s * clamp(1 - driven_m / length_m, 0, 1) if length_m else 0.0
            driven_m -= length_m
        return left_s

    def wants(self, obstacle: int, face: Face, symbol: int) -> bool:
        """Whether an obstacle's symbol is still to be read, and may be on that face.

        A symbol on the face that was given counts even after that has been ruled out or given up.
        """
        if symbol != BULLSEYE and face is self.arena.obstacle(obstacle).face:
            return obstacle not in self._read
        return face in self._faces.get(obstacle, self._put_off.get(obstacle, ()))

    def plan_request(self, start: Pose, estimate: Estimate | None = None) -> PlanRequest:
        if not self._faces:
            self._faces, self._put_off = self._put_off, {}
        visits = tuple(Visit(obstacle, faces) for obstacle, faces in self._faces.items())
        return PlanRequest(self.arena, start, visits, (*self._spent, *self._passed), estimate)

    def adopt(self, plan: Plan) -> None:
        """Cards may have been read since it was asked for.

        Nothing is given up while a plan has legs: a later one, from elsewhere, may reach more.
        """
        self.legs = list(plan.legs)
        self._skip_read_legs()
        reasons = {entry.obstacle: entry.reason for entry in plan.unreachable}
        for obstacle in () if plan.legs else list(self._faces):
            self._give_up(obstacle, reasons.get(obstacle, "the planner left it out"))

    def confirmed(self, obstacle: int) -> None:
        """The way to its view becomes a part of the next leg, if the two meet."""
        self._read.add(obstacle)
        self._faces.pop(obstacle, None)
        self._put_off.pop(obstacle, None)
        self._skip_read_legs()

    def passed(self) -> None:
        """The next view has gone by with its card unread. That waits for a new plan."""
        self._passed.append(self.legs[0].view)
        self._skip_read_legs(but=self.legs[0].view.obstacle)

    def saw_bullseye(self, obstacle: int, face: Face) -> None:
        """The symbol is on another face."""
        self.legs = []
        faces = self._faces.get(obstacle) or self._put_off.pop(obstacle)
        if face is self.arena.obstacle(obstacle).face:
            faces = tuple(Face)
        self._rule_out(obstacle, face, faces, "no face that could be read carries a symbol")

    def saw_nothing(self) -> None:
        view = self._drop_legs()
        self._spent.append(view)
        tries = sum((v.obstacle, v.face) == (view.obstacle, view.face) for v in self._spent)
        if tries >= self._settings.views_per_face:
            reason = f"no symbol was confirmed from {tries} views of face {view.face.value}"
            self._rule_out(view.obstacle, view.face, self._faces[view.obstacle], reason)

    def saw_lookalike(self) -> None:
        """Another view may show which block the card is on. So may reading the others first."""
        view = self._drop_legs()
        self._spent.append(view)
        self._doubts[view.obstacle] += 1
        doubts = self._doubts[view.obstacle]
        if doubts == _DOUBTS_BEFORE_PUTTING_OFF:
            self._put_off[view.obstacle] = self._faces.pop(view.obstacle)
            self._spent = [spent for spent in self._spent if spent.obstacle != view.obstacle]
        elif doubts >= _DOUBTS_BEFORE_PUTTING_OFF + self._settings.views_per_face:
            self._give_up(view.obstacle, f"from {doubts} views its card could be a neighbour's")

    def drive_failed(self, reason: str) -> None:
        view = self._drop_legs()
        self._failed_drives[view.obstacle] += 1
        failures = self._failed_drives[view.obstacle]
        if failures > self._settings.replans:
            self._give_up(view.obstacle, f"{failures} drives to it failed, the last with {reason}")
        elif failures > 1:
            self._spent.append(view)

    def take_misses(self) -> list[tuple[int, str]]:
        """The obstacles given up since the last call, with the reasons."""
        misses, self._misses = self._misses, []
        return misses

    def _drop_legs(self) -> View:
        view, self.legs = self.legs[0].view, []
        return view

    def _skip_read_legs(self, but: int | None = None) -> None:
        legs, skipped = [], None
        for leg in self.legs:
            if skipped and not meets(skipped.path, leg):
                break
            if skipped:
                leg = replace(
                    joined(skipped.path, leg),
                    time_s=skipped.time_s + leg.time_s,
                    clearance_m=min(skipped.clearance_m, leg.clearance_m),
                )
            wanted = leg.view.obstacle in self._faces and leg.view.obstacle != but
            skipped = None if wanted else leg
            legs += [] if skipped else [leg]
        self.legs = [*legs[:-1], *(replace(last, passing=False) for last in legs[-1:])]

    def _rule_out(self, obstacle: int, face: Face, faces: tuple[Face, ...], reason: str) -> None:
        self._faces[obstacle] = tuple(other for other in faces if other is not face)
        if not self._faces[obstacle]:
            self._give_up(obstacle, reason)

    def _give_up(self, obstacle: int, reason: str) -> None:
        del self._faces[obstacle]
        self._misses.append((obstacle, reason))


def meets(before: DrivePath, leg: Leg) -> bool:
    """A leg that is joined to a path which ends elsewhere would be driven where nobody checked."""
    seam = leg.path.start.relative_to(before.end)
    return math.hypot(*seam.point, seam.yaw) <= _SEAM


def joined(before: DrivePath, leg: Leg) -> Leg:
    """The leg, with the way to its start put in front."""
    return replace(leg, path=DrivePath(before.start, before.arcs + leg.path.arcs))
