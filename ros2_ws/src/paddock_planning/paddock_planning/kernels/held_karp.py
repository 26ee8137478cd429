"""Held-Karp over groups of nodes: a path starts at node 0 and takes one node of each group.

Group g holds the nodes from `firsts[g]` up to `firsts[g + 1]`. Costs are whole numbers, so ties are
exact. A table has a row for each set of visited groups, and a column for the node last visited.
"""

import numpy as np

from paddock_planning.kernels.compiling import Ints, kernel

NEVER = 500_000_000
SKIP = 20_000_000
"""The cost of leaving a group out: more than any whole path."""


@kernel
def fill_to_go(into: Ints, firsts: Ints, to_go: Ints) -> None:
    """The least cost of finishing from each state. `into[v, u]` is the cost from u to v."""
    groups = len(firsts) - 1
    for visited in range((1 << groups) - 1, -1, -1):
        row, left = to_go[visited], 0
        for group in range(groups):
            left += 1 - (visited >> group & 1)
        for node in range(len(row)):
            row[node] = left * SKIP
        for group in range(groups):
            if not visited >> group & 1:
                for step in range(firsts[group], firsts[group + 1]):
                    costs, rest = into[step], to_go[visited | 1 << group, step]
                    # Whole rows, with the states that cannot occur, so that the loop vectorises.
                    for node in range(len(row)):
                        row[node] = min(row[node], np.int32(costs[node] + rest))


@kernel
def fill_through(
    costs: Ints, firsts: Ints, to_go: Ints, limit: int, so_far: Ints, through: Ints
) -> None:
    """The cost of the best path through each edge, wherever that is at most `limit`.

    `so_far` and `through` must come filled with NEVER.
    """
    groups = len(firsts) - 1
    so_far[0, 0] = 0
    for visited in range(1 << groups):
        for node in range(len(costs)):
            spent = so_far[visited, node]
            if spent + to_go[visited, node] > limit:
                continue
            for group in range(groups):
                if not visited >> group & 1:
                    after = visited | 1 << group
                    for step in range(firsts[group], firsts[group + 1]):
                        arrival = spent + costs[node, step]
                        if arrival + to_go[after, step] <= limit:
                            so_far[after, step] = min(so_far[after, step], arrival)
                            whole = arrival + to_go[after, step]
                            through[node, step] = min(through[node, step], whole)
