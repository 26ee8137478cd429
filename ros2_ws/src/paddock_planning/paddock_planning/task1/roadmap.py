"""Which poses the car can reach, at what margin, and a way between any two of them.

Every pose that is known to be reachable hangs in one tree, by a path that can be driven both ways.
The root stands on open space, so a start in a tight spot narrows only the leg that leaves it.
"""

import math
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from paddock_core.arena.layout import SIDE_M
from paddock_planning.kernels.compiling import Floats, Place
from paddock_planning.task1.free_space import (
    BOTH_WAYS,
    FORWARDS,
    LEVELS,
    Escape,
    FreeSpace,
    retraced,
)

_GLANCE = ((0.04, 40),)
_THOROUGH = ((0.04, 60_000), (0.015, 4000))
_OUT_OF_A_PEN = ((0.04, 60_000), (0.02, 20_000))
_Floods = tuple[tuple[float, int], ...]
"""Each is a cell size in metres, and the most nodes."""

_ISLAND_NODES = 1000
_FAR_M = 1.0
_OPEN_SLACK_M = 0.05
_GRID_M = np.linspace(0.2, SIDE_M - 0.2, 7)
_GRID = np.array(list(product(_GRID_M, _GRID_M, np.arange(-1, 3) * math.pi / 2)))


@dataclass(frozen=True, slots=True, eq=False)
class RoadmapNode:
    """A reachable pose. `path` leads to its parent; `level` holds all the way to the root."""

    place: Place
    level: int = 0
    parent: "RoadmapNode | None" = None
    path: Floats = field(default_factory=lambda: np.empty((0, 2)))

    def lineage(self) -> list["RoadmapNode"]:
        return [self, *self.parent.lineage()] if self.parent else [self]


class Roadmap:
    def __init__(self, space: FreeSpace) -> None:
        self._space = space
        self._open_ground = _GRID[space.slacks_m(0, _GRID) > _OPEN_SLACK_M]
        self.start = self._leave_start()
        self._nodes = [self.start.parent or self.start]
        self._places = np.array([self._nodes[0].place])
        self._islands = {level: np.empty((0, 3)) for level in LEVELS}
        self._penned_at = list(LEVELS)

    def link(self, place: Place, level: int, thorough: bool) -> RoadmapNode | None:
        """Hang a place in the tree, if a way is found. Levels must be asked for in rising order."""
        if level in self._penned_at:
            self._leave_pen(level)
        # A place that leads to one on a large island is cut off too, and needs no flood of its own.
        goals = np.concatenate([self._places, self._islands[level]])
        escape = self._escape(level, place, goals, BOTH_WAYS, _THOROUGH if thorough else _GLANCE)
        if 0 <= escape.goal < len(self._nodes):
            return self._hang(RoadmapNode(place, level, self._nodes[escape.goal], escape.path))
        if escape.goal >= 0 or escape.nodes > _ISLAND_NODES:
            self._islands[level] = np.concatenate([self._islands[level], [place]])
        return None

    def _hang(self, node: RoadmapNode) -> RoadmapNode:
        self._nodes.append(node)
        self._places = np.concatenate([self._places, [node.place]])
        return node

    def _leave_start(self) -> RoadmapNode:
        space, open_ground = self._space, self._open_ground
        for level in LEVELS if len(open_ground) else ():
            escape = self._escape(level, space.start, open_ground, FORWARDS, _THOROUGH)
            if escape.goal >= 0:
                root = RoadmapNode(tuple(open_ground[escape.goal].tolist()))
                return RoadmapNode(space.start, level, root, escape.path)
        return RoadmapNode(space.start)

    def _leave_pen(self, level: int) -> None:
        """Blocks may pen the root in. A flood from outside seldom finds the gate."""
        self._penned_at.remove(level)
        root = self._nodes[0]
        far = self._open_ground[np.hypot(*(self._open_ground - root.place).T[:2]) > _FAR_M]
        for cell_m, most_nodes in _OUT_OF_A_PEN if len(far) else ():
            escape = self._space.escape(level, root.place, far, BOTH_WAYS, cell_m, most_nodes)
            if escape.goal >= 0:
                place = tuple(far[escape.goal].tolist())
                self._hang(RoadmapNode(place, level, root, retraced(escape.path)))
                self._penned_at.clear()
                return
        self._islands[level] = far

    def _escape(
        self, level: int, root: Place, goals: Floats, way: float, floods: _Floods
    ) -> Escape:
        for cell_m, most_nodes in floods:
            escape = self._space.escape(level, root, goals, way, cell_m, most_nodes)
            if escape.goal >= 0 or escape.nodes > _ISLAND_NODES:
                break
        return escape


def way_through_tree(start: RoadmapNode, goal: RoadmapNode) -> Floats:
    """A free path between two nodes. It is seldom quick."""
    up, down = start.lineage(), goal.lineage()
    shared = set(up) & set(down)
    there = [node.path for node in up if node not in shared]
    back = [retraced(node.path) for node in reversed(down) if node not in shared]
    return np.vstack([np.empty((0, 2)), *there, *back])
