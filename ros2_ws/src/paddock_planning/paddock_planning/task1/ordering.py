"""The quickest order and views, settling only the edges that could be a part of it."""

from itertools import pairwise

import numpy as np

from paddock_planning.kernels.compiling import Ints
from paddock_planning.kernels.held_karp import NEVER, fill_through, fill_to_go
from paddock_planning.task1.edges import Edges

_WINDOW_MS = 400
_SEARCH_WINDOW_MS = 200
_OVERSHOOT_MS = 600


def quickest_order(edges: Edges) -> list[int]:
    """The start, then one node of each group.

    Unsettled costs are lower bounds, so a best order whose own edges are settled beats any other.
    """
    firsts, nodes = edges.firsts, len(edges.nodes)
    to_go = np.empty((1 << len(firsts) - 1, nodes), np.int32)
    so_far, through = np.empty_like(to_go), np.empty((nodes, nodes), np.int32)
    while True:
        costs, settled = edges.costs_ms()
        fill_to_go(np.ascontiguousarray(costs.T), firsts, to_go)
        order = follow(costs, firsts, to_go)
        if all(settled[edge] for edge in pairwise(order)):
            for edge in pairwise(order):
                edges.insist(*edge)
            return order
        # Work on nearly as good orders too, since one round costs as much as many edges.
        limit_ms = int(to_go[0, 0]) + _WINDOW_MS
        so_far.fill(NEVER)
        through.fill(NEVER)
        fill_through(costs, firsts, to_go, limit_ms, so_far, through)
        _refine(edges, costs, limit_ms - through)


def _refine(edges: Edges, costs: Ints, spare_ms: Ints) -> None:
    """An edge matters until its cost has risen by more than its `spare_ms`."""
    edges.shoot(spare_ms >= 0)
    risen, settled = edges.costs_ms()
    left_ms, presumed_ms = spare_ms - (risen - costs), edges.presumed_ms
    starts, goals = np.nonzero((left_ms >= _WINDOW_MS - _SEARCH_WINDOW_MS) & ~settled)
    for row in np.argsort(-left_ms[starts, goals], kind="stable").tolist():
        edge = int(starts[row]), int(goals[row])
        if edges.presumed_ms - presumed_ms > _SEARCH_WINDOW_MS:
            break
        edges.search(*edge, int(risen[edge] + left_ms[edge]) + _OVERSHOOT_MS)


def follow(costs: Ints, firsts: Ints, to_go: Ints) -> list[int]:
    """The best order that a filled table holds, from node 0."""
    nodes = np.arange(1, len(costs))
    bits = np.repeat(1 << np.arange(len(firsts) - 1), np.diff(firsts))
    order, visited = [0], 0
    for _ in range(len(firsts) - 1):
        totals = np.where(
            bits & visited, NEVER, costs[order[-1], 1:] + to_go[bits | visited, nodes]
        )
        best = int(totals.argmin())
        order.append(best + 1)
        visited |= int(bits[best])
    return order
