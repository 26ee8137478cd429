"""Generates arenas for sweeps, among them the awkward ones."""

from collections.abc import Iterator, Sequence
from enum import StrEnum

from numpy.random import Generator
from shapely import Polygon, box

from paddock_core.arena.layout import CELLS, Arena, Face, Obstacle
from paddock_core.geometry import Point
from paddock_sim.seeds import Purpose, random_stream

_START_BOX_CELLS = 4
_AWKWARD = 3
"""An arena's first blocks, which make it one of its kind."""
STEPS = {Face.N: (0, 1), Face.E: (1, 0), Face.S: (0, -1), Face.W: (-1, 0)}
Spot = tuple[int, int, Face]


class Kind(StrEnum):
    OPEN = "open"
    """Obstacles apart, with room before each face."""
    CROWDED = "crowded"
    """Eight obstacles in a patch of 1.1 m, some of them touching."""
    WALLS = "walls"
    """Half of the faces are beside the boundary, or look at it from 0.2 to 0.6 m."""
    HIDDEN = "hidden"
    """Two faces are blocked by a neighbour, or look straight out of the arena."""


def kind_of(seed: int) -> Kind:
    return list(Kind)[seed % len(Kind)]


def has_row(seed: int) -> bool:
    """True of one seed in four, and as often for each kind."""
    return seed // len(Kind) % 4 == 3


def generate_arena(seed: int, car: Sequence[Point] = ()) -> Arena:
    """A block that would stand among the corners of the `car` is left out."""
    rng, kind = random_stream(seed, Purpose.ARENA), kind_of(seed)
    count = 8 if kind is Kind.CROWDED else int(rng.integers(5, 9))
    spots: list[Spot] = []
    for spot, apart in _proposals(kind, spots, rng):
        if is_free(spot, spots, apart):
            spots.append(spot)
        if len(spots) == count:
            break
    if has_row(seed):
        spots = _with_row(spots, random_stream(seed, Purpose.ROWS))
    obstacles = (Obstacle(number, *spot) for number, spot in enumerate(spots, 1))
    return Arena(tuple(o for o in obstacles if not box(*o.bounds).intersection(Polygon(car)).area))


def _with_row(spots: list[Spot], rng: Generator) -> list[Spot]:
    """The last two to four give way to blocks side by side, whose cards face the same way."""
    length = min(int(rng.choice([2, 2, 3, 3, 4])), len(spots) - _AWKWARD)
    kept = spots[:-length]
    while True:
        x, y = rng.integers(0, CELLS, 2).tolist()
        face = list(Face)[rng.integers(4)]
        out_x, out_y = STEPS[face]
        row = [(x + n * out_y, y + n * out_x, face) for n in range(length)]
        if room_before(row[0]) >= 5 and all(is_free(spot, kept, 3) for spot in row):
            return kept + row


def is_free(spot: Spot, placed: list[Spot], apart: int) -> bool:
    x, y, _ = spot
    allowed = min(x, y) >= 0 and _START_BOX_CELLS <= max(x, y) < CELLS
    return allowed and all(max(abs(x - ox), abs(y - oy)) >= apart for ox, oy, _ in placed)


def _proposals(kind: Kind, placed: list[Spot], rng: Generator) -> Iterator[tuple[Spot, int]]:
    """Endless spots, each with the distance in cells that it must keep from those placed."""
    west, south = rng.integers(2, 8, 2).tolist()
    while True:
        x, y = rng.integers(0, CELLS, 2).tolist()
        spot = x, y, list(Face)[rng.integers(4)]
        room = room_before(spot)
        if kind is Kind.CROWDED:
            if west <= x < west + 11 and south <= y < south + 11:
                yield spot, 1
        elif kind is Kind.WALLS and len(placed) % 2 == 0:
            if 2 <= room <= 6 or (room > 6 and min(x, y, CELLS - 1 - x, CELLS - 1 - y) == 0):
                yield spot, 3
        elif kind is Kind.HIDDEN and len(placed) == 1:
            # The first spot has room before it, but that may lie in the start box.
            first_x, first_y, face = placed[0]
            (dx, dy), gap = STEPS[face], int(rng.integers(1, 3))
            yield (first_x + dx * gap, first_y + dy * gap, spot[2]), 1
            yield spot, 3
        elif kind is Kind.HIDDEN and len(placed) == 2:
            if room <= 1:
                yield spot, 3
        elif room >= 5:
            yield spot, 3


def room_before(spot: Spot) -> int:
    """Cells between a face and the boundary that it looks at."""
    x, y, face = spot
    return {Face.N: CELLS - 1 - y, Face.E: CELLS - 1 - x, Face.S: y, Face.W: x}[face]
