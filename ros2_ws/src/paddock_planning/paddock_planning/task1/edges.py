"""The cost of driving from each node to each other: a lower bound, until more is needed."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from paddock_planning.kernels.compiling import Flags, Floats, Ints
from paddock_planning.kernels.held_karp import NEVER
from paddock_planning.task1.free_space import BACKWARDS, FORWARDS, FreeSpace
from paddock_planning.task1.roadmap import RoadmapNode, way_through_tree
from paddock_planning.task1.vantages import Vantages

EDGE_EXPANSIONS = 300
_DEEP_EXPANSIONS = 1500
_SEARCH_EXPANSIONS = 2
"""What it takes just to begin a search."""
_LONGEST_MS = 1_000_000
_NOT_WORTH_A_SEARCH_MS = 300


class Edges:
    """An edge is its direct Reeds-Shepp path, or a detour by Hybrid A* if that is quicker.

    Node 0 is the start. Most detours gain nothing, and it takes long to show that. So the more
    has been searched, the more each detour not yet found is presumed to cost.
    """

    def __init__(self, space: FreeSpace, start: RoadmapNode, groups: Sequence[Vantages]) -> None:
        self._space = space
        self.nodes = [start, *(node for group in groups for node in group.values())]
        self.firsts = np.cumsum([1, *map(len, groups)], dtype=np.int32)
        self._places = np.array([node.place for node in self.nodes])
        self._levels = np.array([node.level for node in self.nodes])
        self._slacks_m = space.slacks_m(0, self._places)
        self._walls_m = space.walls_m(int(self._levels.max()), self._places)
        self._expansions = 0
        self._given_up: set[tuple[int, int]] = set()
        self._detours: dict[tuple[int, int], Floats] = {}

        bounds_s = space.bounds_s(self._places, self.firsts, self._walls_m)
        # Where every word has a stub, the words say nothing of what a detour costs.
        bounds_s[0, np.isinf(bounds_s[0])] = 0.0
        self._open_ms, self._direct_ms = _whole_ms(bounds_s)
        self._detour_ms = self._open_ms.copy()
        self._shot = np.zeros(self._open_ms.shape, np.bool_)
        self._searched = np.zeros_like(self._shot)

    @property
    def presumed_ms(self) -> int:
        """What a detour not yet found is taken to cost beyond the way on empty ground."""
        share = self._expansions / self._space.settings.planner.search_budget
        return int(min(1000 * share**2, _LONGEST_MS / 2))

    def costs_ms(self) -> tuple[Ints, Flags]:
        """Each edge's cost, and whether that is the time of a path. If not, it may yet rise."""
        presumed_ms = np.maximum(self._detour_ms, self._open_ms + self.presumed_ms)
        detour_ms = np.where(self._searched, self._detour_ms, presumed_ms)
        costs_ms = np.minimum(self._direct_ms, detour_ms)
        costs_ms[:, 0] = NEVER
        is_direct = self._direct_ms < np.minimum(detour_ms, _LONGEST_MS)
        return costs_ms, np.where(is_direct, self._shot, self._searched)

    def level(self, start: int, goal: int) -> int:
        return max(self.nodes[start].level, self.nodes[goal].level)

    def path(self, start: int, goal: int) -> Floats:
        """The path of a settled edge."""
        edge = start, goal
        if edge in self._detours and self._detour_ms[edge] <= self._direct_ms[edge]:
            return self._detours[edge]
        level, pairs = self.level(*edge), np.array([edge], np.int32)
        return self._space.shoot(level, not start, self._places, self._walls_m, pairs)[1]

    def shoot(self, wanted: Flags) -> None:
        """Find the direct paths of these edges."""
        pairs = np.argwhere(wanted & ~self._shot)
        kinds = 2 * self._levels[pairs].max(axis=1) + (pairs[:, 0] == 0)
        for kind in np.unique(kinds).tolist():
            chosen = np.ascontiguousarray(pairs[kinds == kind], np.int32)
            level, leaving = kind // 2, bool(kind % 2)
            times_s, _ = self._space.shoot(level, leaving, self._places, self._walls_m, chosen)
            self._direct_ms[chosen[:, 0], chosen[:, 1]] = _whole_ms(times_s)
        self._shot |= wanted
        plain = wanted & ~self._searched
        plain &= self._direct_ms <= self._open_ms + _NOT_WORTH_A_SEARCH_MS
        self._detour_ms[plain], self._searched[plain] = _LONGEST_MS, True

    def search(self, start: int, goal: int, enough_ms: float = math.inf) -> None:
        """Find the detour of an edge that has been shot, or show that it takes over `enough_ms`."""
        edge, source, target = (start, goal), self.nodes[start], self.nodes[goal]
        if self._searched[edge]:
            return
        # A search gets out of a tight spot more easily than into one.
        way = BACKWARDS if self._slacks_m[goal] < self._slacks_m[start] else FORWARDS
        search = self._space.search(
            self.level(*edge), source.place, target.place, way, EDGE_EXPANSIONS, enough_ms / 1000
        )
        self._expansions += search.expansions + _SEARCH_EXPANSIONS
        time_s = search.bound_s
        if search.ended:
            path = way_through_tree(source, target) if search.path is None else search.path
            self._detours[edge], self._searched[edge] = path, True
            time_s = self._space.time_s(source.place, path)
            if search.path is None:
                self._given_up.add(edge)
        self._detour_ms[edge] = math.ceil(min(time_s * 1000, _LONGEST_MS))

    def insist(self, start: int, goal: int) -> None:
        """Search longer, from either end, for an edge that has only the roadmap's slow way."""
        edge, ends = (start, goal), (self.nodes[start].place, self.nodes[goal].place)
        for way in (FORWARDS, BACKWARDS) if edge in self._given_up else ():
            path = self._space.search(self.level(*edge), *ends, way, _DEEP_EXPANSIONS).path
            if path is not None:
                time_ms = math.ceil(self._space.time_s(ends[0], path) * 1000)
                if time_ms < self._detour_ms[edge]:
                    self._detours[edge], self._detour_ms[edge] = path, time_ms
                return


def _whole_ms(times_s: ArrayLike) -> Ints:
    return np.ceil(np.minimum(np.multiply(times_s, 1000), _LONGEST_MS)).astype(np.int32)
