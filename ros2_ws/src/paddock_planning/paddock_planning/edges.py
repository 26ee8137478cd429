"""The cost of driving from each station to each other: a lower bound, until more is needed."""

import math
from collections.abc import Sequence

import numpy as np

from paddock_planning.floor import BACKWARDS, FORWARDS, Floor
from paddock_planning.kernels.compiling import Floats
from paddock_planning.kernels.held_karp import NEVER
from paddock_planning.roadmap import Station, way_through_tree

EDGE_EXPANSIONS = 300
_LONGEST_S = 1000.0


class Edges:
    """Station 0 is the start. `costs_ms[u, v]` only rises, and is final once `settled[u, v]`."""

    def __init__(self, floor: Floor, start: Station, groups: Sequence[Sequence[Station]]) -> None:
        self._floor = floor
        self.stations = [start, *(station for group in groups for station in group)]
        self.firsts = np.cumsum([1, *map(len, groups)], dtype=np.int32)
        places = np.array([station.place for station in self.stations])
        self._slacks_m = floor.slacks_m(0, places)
        self._budget = floor.settings.planner.search_budget
        self._paths: dict[tuple[int, int], Floats] = {}

        bounds_s = np.array([floor.open_times_s(each.place, places) for each in self.stations])
        self.costs_ms = (np.minimum(bounds_s, _LONGEST_S) * 1000).astype(np.int32)
        self.costs_ms[np.isinf(bounds_s)] = 0
        self.costs_ms[:, 0] = NEVER
        self.settled = np.zeros(self.costs_ms.shape, np.bool_)

    def level(self, start: int, goal: int) -> int:
        return max(self.stations[start].level, self.stations[goal].level)

    def path(self, start: int, goal: int) -> Floats:
        return self._paths[start, goal]

    def refine(self, start: int, goal: int, enough_ms: float = math.inf) -> None:
        """Settle an edge, or show that it costs more than `enough_ms`."""
        source, target = self.stations[start], self.stations[goal]
        # A search gets out of a tight spot more easily than into one.
        way = BACKWARDS if self._slacks_m[goal] < self._slacks_m[start] else FORWARDS
        search = self._floor.search(
            self.level(start, goal), source.place, target.place, way,
            min(EDGE_EXPANSIONS, max(self._budget, 0)), enough_ms / 1000,
        )  # fmt: skip
        self._budget -= search.expansions
        cost_s = search.bound_s
        if search.ended:
            path = way_through_tree(source, target) if search.path is None else search.path
            self._paths[start, goal], self.settled[start, goal] = path, True
            cost_s = max(cost_s, self._floor.time_s(source.place, path))
        cost_ms = math.ceil(min(cost_s, _LONGEST_S) * 1000)
        self.costs_ms[start, goal] = max(self.costs_ms[start, goal], cost_ms)
