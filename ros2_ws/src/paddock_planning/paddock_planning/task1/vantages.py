"""Chooses the views that a plan may use, giving up margin only for a face that needs it."""

from itertools import islice, product

import numpy as np

from paddock_core.arena.layout import Face
from paddock_core.arena.plan import PlanRequest, Unreachable, View, Visit
from paddock_core.geometry import Pose
from paddock_planning.task1.free_space import LEVELS, FreeSpace, place_of
from paddock_planning.task1.roadmap import Roadmap, RoadmapNode
from paddock_planning.task1.views import (
    ASLANT,
    LEGAL,
    LIVE_TIERS,
    TIERS,
    WIDE,
    ViewLimits,
    candidate_places,
    frames_a_card,
    has_lookalike,
    nearly_same,
    skims_a_block,
)

_LEAST_SLACK_M = 0.001
_GLANCES = 60
_THOROUGH_TRIES = 6

Vantages = dict[View, RoadmapNode]
"""Views of one obstacle, and where each hangs in the roadmap."""


def choose_vantages(
    space: FreeSpace, roadmap: Roadmap, request: PlanRequest
) -> tuple[list[Vantages], list[Unreachable]]:
    """The vantages of each visit that has any, and the reason for each that has none."""
    chooser = _Chooser(space, roadmap, request)
    # Nearest first, so that the roadmap grows outwards in short steps.
    away_m = {o.id: request.start.distance_to(Pose(*o.centre)) for o in request.arena.obstacles}
    waiting = sorted(request.visits, key=lambda visit: (away_m[visit.obstacle], visit.obstacle))
    groups = []
    # A touch spoils a run and a poor view only costs another, so the view gives way first.
    for level, limits in product(LEVELS, (ASLANT, WIDE, *chooser.limits)):
        found = [(visit, chooser.reachable(visit, level, limits)) for visit in waiting]
        groups += [vantages for _, vantages in found if vantages]
        waiting = [visit for visit, vantages in found if not vantages]
    return groups, [Unreachable(visit.obstacle, chooser.reason(visit)) for visit in waiting]


class _Chooser:
    def __init__(self, space: FreeSpace, roadmap: Roadmap, request: PlanRequest) -> None:
        self._space, self._roadmap, self._request = space, roadmap, request
        self._scene, self._most = space.scene, space.settings.planner.vantages
        tiers = LIVE_TIERS if space.scene.live else TIERS
        self.limits = tiers if self._most > 1 else (LEGAL,)

    def reachable(self, visit: Visit, level: int, limits: ViewLimits) -> Vantages:
        found: Vantages = {}
        for face in dict.fromkeys(visit.faces):
            found |= self._link(self._standing(visit.obstacle, face, level, limits), level)
        return found

    def reason(self, visit: Visit) -> str:
        if not visit.faces:
            return "no face was asked for"
        faces = " or ".join(face.value for face in visit.faces)
        obstacle, level = visit.obstacle, LEVELS[-1]
        cases = list(product(visit.faces, self.limits))
        if any(self._standing(obstacle, face, level, limits) for face, limits in cases):
            return f"no free path leads to a view of face {faces}"
        if not any(frames_a_card(self._scene, limits) for limits in self.limits):
            return "as the camera is mounted, a card is outside its picture"
        places = np.vstack([self._in_sight(obstacle, face, limits) for face, limits in cases])
        if not len(places):
            return f"another obstacle hides face {faces}"
        if (self._space.slacks_m(level, places) > _LEAST_SLACK_M).any():
            return f"every view of face {faces} has been tried"
        return f"the car has no room to stand in front of face {faces}"

    def _in_sight(self, obstacle: int, face: Face, limits: ViewLimits) -> np.ndarray:
        return candidate_places(self._scene, obstacle, face, limits)

    def _standing(self, obstacle: int, face: Face, level: int, limits: ViewLimits) -> list[View]:
        """The first unspent views at which the car has room."""
        spent = [v for v in self._request.spent if (v.obstacle, v.face) == (obstacle, face)]
        if limits is ASLANT:
            clear = [v for v in spent if not skims_a_block(self._scene, v)]
            if clear == spent or self._most == 1:
                return []
            spent = clear
        elif limits is WIDE and (
            self._most == 1 or not has_lookalike(self._request.arena, obstacle, face)
        ):
            return []
        places = self._in_sight(obstacle, face, limits)
        places = places[self._space.slacks_m(level, places) > _LEAST_SLACK_M]
        views = (View(obstacle, face, Pose(*place)) for place in places.tolist())
        fresh = (v for v in views if not any(nearly_same(v, s, self._scene.mount) for s in spent))
        return list(islice(fresh, max(_GLANCES, self._most)))

    def _link(self, views: list[View], level: int) -> Vantages:
        found: Vantages = {}

        def attempt(chosen: list[View], thorough: bool, enough: int) -> None:
            for view in chosen:
                if len(found) < enough and view not in found:
                    node = self._roadmap.link(place_of(view.pose), level, thorough)
                    if node:
                        found[view] = node

        attempt(views[: self._most], False, self._most)
        if not found:
            attempt(views[self._most :], False, 1)
        if views and not found:
            slacks_m = self._space.slacks_m(level, np.array([place_of(v.pose) for v in views]))
            roomiest = [views[row] for row in np.argsort(-slacks_m, kind="stable")]
            attempt(roomiest[:: -(-len(views) // _THOROUGH_TRIES)], True, 1)
        if found:
            # Those that failed at first may lead to one that has been linked since.
            attempt(views, False, self._most)
        return found
