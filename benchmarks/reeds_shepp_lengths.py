"""A way into the planner's compiled Reeds-Shepp solver, to compare it with OMPL's."""

import math

from paddock_planning.kernels.arcs import place_at
from paddock_planning.kernels.compiling import Floats, kernel
from paddock_planning.kernels.reeds_shepp import WORD_ARCS, solve


@kernel
def shortest_lengths(
    starts: Floats, goals: Floats, radius_m: float, words: Floats, lengths_m: Floats
) -> None:
    """The Reeds-Shepp distance from each start to the goal in the same row."""
    for row in range(len(starts)):
        lengths_m[row] = math.inf
        for word in range(solve(place_at(starts, row), place_at(goals, row), radius_m, words)):
            length_m = 0.0
            for arc in range(WORD_ARCS):
                length_m += abs(words[word, arc, 0])
            lengths_m[row] = min(lengths_m[row], length_m)
