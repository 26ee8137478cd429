"""A map's `area` as grids: the room at each point, and the way on foot to any other."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from paddock_core.errors import InputError
from paddock_core.geometry import Point
from paddock_core.scan import Points
from paddock_core.site.floor_map import Rings
from paddock_planning.kernels.compiling import Floats, kernel

CELL_M = 0.05
COARSE = 2
"""A cell of the walking grid is this many cells a side."""
MAX_SPAN_M2 = 5000.0


def outline_of(polygons: Sequence[Rings]) -> BaseGeometry:
    """The polygons as one shape, so that two that touch have no wall between them."""
    shapes = [shapely.Polygon(rings[0], rings[1:]) for rings in polygons]
    return shapely.union_all(shapely.make_valid(shapes, method="structure", keep_collapsed=False))


class Area:
    """`walkable_m` is the least room at which a point counts as part of a way.

    `toll` says, by the room there, how many metres of open ground one metre of a way is worth.
    """

    def __init__(
        self, polygons: Sequence[Rings], walkable_m: float, toll: Callable[[Floats], Floats]
    ) -> None:
        shape = outline_of(polygons)
        if shape.is_empty:
            raise InputError("the map has no `area` to drive in")
        west, south, east, north = shape.bounds
        if (east - west + 1) * (north - south + 1) > MAX_SPAN_M2:
            spans = f"{east - west:.0f} by {north - south:.0f} m"
            raise InputError(f"the map's area spans {spans}; the most is {MAX_SPAN_M2:g} m²")
        self.origin = west - 2 * CELL_M, south - 2 * CELL_M
        xs = np.arange(self.origin[0], east + 3 * CELL_M, CELL_M)
        ys = np.arange(self.origin[1], north + 3 * CELL_M, CELL_M)
        # Shrunk by half a cell, so that no wall is thin enough to fall between two.
        inside = shapely.contains_xy(shape.buffer(-0.51 * CELL_M), xs[:, None], ys[None, :])
        self.rooms_m = _distances(inside) * CELL_M
        self.places: Points = xs[::COARSE, None] + 1j * ys[None, ::COARSE]
        self.place_rooms_m = np.ascontiguousarray(self.rooms_m[::COARSE, ::COARSE])
        self._walkable_m, self._toll = walkable_m, toll
        if self.place_rooms_m.max() < walkable_m:
            raise InputError("the map's area is nowhere wide enough for the vehicle")
        self._walk = lru_cache(maxsize=8)(self._walk_from)

    def room_m(self, points: Points) -> Floats:
        """From each point to the nearest edge, to within a cell. It is 0 outside."""
        return np.asarray(self.rooms_m.take(self._flat(points, CELL_M, self.rooms_m.shape)))

    def holds(self, point: Point) -> bool:
        return bool(self.place_rooms_m[self.cell(point)] > 0)

    def walk_m(self, point: Point) -> Floats:
        """The way on foot between `point` and each of `places`; infinite where there is none."""
        return self._walk(self.cell(point))

    def cell(self, point: Point) -> tuple[int, int]:
        """The index in `places` that is nearest to a point."""
        (west, south), (columns, rows) = self.origin, self.places.shape
        column = round((point[0] - west) / (COARSE * CELL_M))
        row = round((point[1] - south) / (COARSE * CELL_M))
        return min(max(column, 0), columns - 1), min(max(row, 0), rows - 1)

    def apart_m(self, points: Points) -> Floats:
        """From each of `places` to the nearest of some points, in a straight line."""
        empty = np.ones(self.places.shape, bool)
        empty.flat[self._flat(points, COARSE * CELL_M, empty.shape)] = False
        return _distances(empty) * COARSE * CELL_M

    def walk_round_m(self, point: Point, obstacles: Points) -> Floats:
        """As `walk_m`, but round some points."""
        rooms_m = np.minimum(self.place_rooms_m, self.apart_m(obstacles))
        return self._walk_from(self.cell(point), rooms_m)

    def _flat(self, points: Points, cell_m: float, shape: tuple[int, ...]) -> NDArray[np.intp]:
        cells = ((points - complex(*self.origin)) / cell_m + (0.5 + 0.5j)).view(float).astype(int)
        return np.ravel_multi_index((cells[::2], cells[1::2]), shape, mode="clip")

    def _walk_from(self, cell: tuple[int, int], rooms_m: Floats | None = None) -> Floats:
        rooms_m = self.place_rooms_m if rooms_m is None else rooms_m
        ways_m = np.full(self.places.shape, math.inf)
        offs_m = np.where(rooms_m >= self._walkable_m, abs(self.places - self.places[cell]), np.inf)
        ways_m.flat[offs_m.argmin()] = offs_m.min()
        steps_m = COARSE * CELL_M * self._toll(rooms_m)
        _spread(rooms_m, self._walkable_m, steps_m, ways_m)
        return ways_m


def _distances(free: NDArray[np.bool_]) -> Floats:
    """From each cell to the nearest that is not free, in cells."""
    cells = cv2.distanceTransform(free.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return cells.astype(float)


@kernel
def _spread(rooms_m: Floats, walkable_m: float, steps_m: Floats, ways_m: Floats) -> None:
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
                    steps = math.sqrt(2) if east and north else 1.0
                    way_m = ways_m[before] + steps_m[column, row] * steps
                    passable = room_m < walkable_m or rooms_m[before] >= walkable_m
                    if passable and way_m < ways_m[column, row] - 1e-9:
                        ways_m[column, row], settled = way_m, 0
        sense = -sense
