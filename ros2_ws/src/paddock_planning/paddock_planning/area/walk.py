"""The length of the way on foot from one cell of a grid to all the others."""

import math

from paddock_planning.kernels.compiling import Floats, kernel


@kernel
def spread(rooms_m: Floats, walkable_m: float, steps_m: Floats, ways_m: Floats) -> None:
    """Lower `ways_m`, which is infinite but for its source, by sweeps from corner to corner.

    `steps_m` is what it costs to cross each cell.
    A way may end in a cell with less room than `walkable_m`, but never leads through such cells.
    """
    columns, rows = rooms_m.shape
    sense, settled = 1, 0
    while settled < 2:
        settled += 1
        for i in range(1, columns - 1):
            for j in range(1, rows - 1):
                column, row = (i, j) if sense > 0 else (columns - 1 - i, rows - 1 - j)
                room_m = rooms_m[column, row]
                for side in range(4 if room_m > 0 else 0):
                    east, north = (1, side - 1) if side < 3 else (0, 1)
                    before = column - sense * east, row - sense * north
                    way_m = ways_m[before] + steps_m[column, row] * (
                        math.sqrt(2) if east and north else 1.0
                    )
                    passable = room_m < walkable_m or rooms_m[before] >= walkable_m
                    if passable and way_m < ways_m[column, row] - 1e-9:
                        ways_m[column, row], settled = way_m, 0
        sense = -sense
