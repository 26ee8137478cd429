"""What is left of a Task 1 run: the obstacles, their possible faces, and the legs to them."""

import math
from collections import Counter
from dataclasses import replace

from paddock_core.arena.layout import Arena, Face
from paddock_core.arena.plan import Leg, Plan, PlanRequest, View, Visit
from paddock_core.geometry import Pose
from paddock_core.path import DrivePath
from paddock_core.settings.mission import Task1Settings

_DOUBTS_BEFORE_PUTTING_OFF = 2
_SPLICE_M = 0.005
_SEAM = 0.002
"""In metres and in radians."""


class Itinerary:
    """After each setback it drops its legs, so that the next one comes from a new plan."""

    def __init__(self, arena: Arena, settings: Task1Settings) -> None:
        self.arena = arena
        self.legs: list[Leg] = []
        self._settings = settings
        self._faces: dict[int, tuple[Face, ...]] = {o.id: (o.face,) for o in arena.obstacles}
        self._spent: list[View] = []
        self._unreachable: dict[int, str] = {}
        self._failed_drives: Counter[int] = Counter()
        self._doubts: Counter[int] = Counter()
        self._put_off: dict[int, tuple[Face, ...]] = {}
        self._misses: list[tuple[int, str]] = []

    @property
    def finished(self) -> bool:
        return not (self._faces or self._put_off)

    @property
    def leg_number(self) -> int:
        left = len(self._faces) + len(self._put_off)
        return min(len(self.arena.obstacles) - left + 1, len(self.arena.obstacles))

    def plan_request(self, start: Pose) -> PlanRequest:
        if not self._faces:
            self._faces, self._put_off = self._put_off, {}
        visits = tuple(Visit(obstacle, faces) for obstacle, faces in self._faces.items())
        return PlanRequest(self.arena, start, visits, tuple(self._spent))

    def adopt(self, plan: Plan) -> None:
        self.legs = list(plan.legs)
        self._unreachable = dict.fromkeys(self._faces, "the planner left it out")
        self._unreachable.update((entry.obstacle, entry.reason) for entry in plan.unreachable)
        self._give_up_unreachable()

    def confirmed(self) -> Leg:
        """Tick off the first leg, and return it."""
        leg = self.legs.pop(0)
        del self._faces[leg.view.obstacle]
        self._give_up_unreachable()
        return leg

    def saw_bullseye(self) -> None:
        """The symbol is on another face."""
        view = self._drop_legs()
        faces = self._faces[view.obstacle]
        if view.face is self.arena.obstacle(view.obstacle).face:
            faces = tuple(Face)
        self._rule_out(view, faces, "no face that could be read carries a symbol")

    def saw_nothing(self) -> None:
        view = self._drop_legs()
        self._spent.append(view)
        tries = sum((v.obstacle, v.face) == (view.obstacle, view.face) for v in self._spent)
        if tries >= self._settings.views_per_face:
            reason = f"no symbol was confirmed from {tries} views of face {view.face.value}"
            self._rule_out(view, self._faces[view.obstacle], reason)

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

    def _rule_out(self, view: View, faces: tuple[Face, ...], reason: str) -> None:
        self._faces[view.obstacle] = tuple(face for face in faces if face is not view.face)
        if not self._faces[view.obstacle]:
            self._give_up(view.obstacle, reason)

    def _give_up_unreachable(self) -> None:
        # Not before the last leg: until then a new plan, from elsewhere, may yet reach them.
        if not self.legs:
            for obstacle in list(self._faces):
                self._give_up(obstacle, self._unreachable[obstacle])

    def _give_up(self, obstacle: int, reason: str) -> None:
        del self._faces[obstacle]
        self._misses.append((obstacle, reason))


def splice(driven: Leg, remaining_m: float, car: Pose, following: Leg) -> Leg | None:
    """None where the car has a cusp still to come, or where the legs do not meet.

    `remaining_m` is the controller's last report, so the car is no further than that from the end.
    """
    pieces = driven.path.pieces()
    seam = following.path.start.relative_to(driven.path.end)
    meet = math.hypot(*seam.point, seam.yaw) <= _SEAM
    if not (meet and pieces and remaining_m < pieces[-1].length_m):
        return None
    ahead = pieces[-1].after(pieces[-1].length_m - remaining_m)
    tails = (ahead.after(step * _SPLICE_M) for step in range(int(remaining_m / _SPLICE_M) + 1))
    tail = min(tails, key=lambda rest: rest.start.distance_to(car))
    return replace(
        following,
        path=DrivePath(tail.start, tail.arcs + following.path.arcs),
        clearance_m=min(driven.clearance_m, following.clearance_m),
    )
