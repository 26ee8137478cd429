"""The quickest order and views, settling only the edges that could be a part of it."""

from itertools import pairwise

import numpy as np

from paddock_planning.edges import Edges
from paddock_planning.kernels.compiling import Ints
from paddock_planning.kernels.held_karp import NEVER, fill_through, fill_to_go

_WINDOW_MS = 400
_OVERSHOOT_MS = 600


def quickest_tour(edges: Edges) -> list[int]:
    """The start, then one station of each group.

    Unsettled costs are lower bounds, so a best tour whose own edges are settled is the best of all.
    """
    costs, firsts = edges.costs_ms, edges.firsts
    to_go = np.empty((1 << len(firsts) - 1, len(costs)), np.int32)
    so_far, through = np.empty_like(to_go), np.empty_like(costs)
    while True:
        fill_to_go(np.ascontiguousarray(costs.T), firsts, to_go)
        tour = _follow(costs, firsts, to_go)
        if all(edges.settled[edge] for edge in pairwise(tour)):
            return tour
        # Work on nearly as good tours too, since one round costs as much as many edges.
        limit_ms = int(to_go[0, 0]) + _WINDOW_MS
        so_far.fill(NEVER)
        through.fill(NEVER)
        fill_through(costs, firsts, to_go, limit_ms, so_far, through)
        for start, goal in np.argwhere((through <= limit_ms) & ~edges.settled).tolist():
            spare_ms = limit_ms - int(through[start, goal])
            edges.refine(start, goal, int(costs[start, goal]) + spare_ms + _OVERSHOOT_MS)


def _follow(costs: Ints, firsts: Ints, to_go: Ints) -> list[int]:
    nodes = np.arange(1, len(costs))
    bits = np.repeat(1 << np.arange(len(firsts) - 1), np.diff(firsts))
    tour, visited = [0], 0
    for _ in range(len(firsts) - 1):
        totals = np.where(bits & visited, NEVER, costs[tour[-1], 1:] + to_go[bits | visited, nodes])
        best = int(totals.argmin())
        tour.append(best + 1)
        visited |= int(bits[best])
    return tour
