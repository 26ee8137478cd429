"""The true Task 2 course: its file, the standard and generated ones, and its blocks."""

import math
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

from paddock_core.arena import task2
from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.layout import OBSTACLE_HEIGHT_M, Face
from paddock_core.arena.layout_file import lower_keys, parse_document
from paddock_core.arena.layout_rules import parse_number
from paddock_core.arena.task2 import ARROW_SYMBOLS, DEPTH_M, WALL_M, Bounds
from paddock_core.blocks import Block, Card
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.signals import Side
from paddock_sim.seeds import Purpose, random_stream

FORMAT_VERSION = 1
_RANGES_M = {
    "gap1_m": task2.GAPS_M,
    "gap2_m": task2.GAPS_M,
    "obstacle2_m": task2.LENGTHS_M,
    "wall_clearance_m": (task2.LEAST_WALL_CLEARANCE_M, 10.0),
}
_WALLS_BEYOND_M = 1.0
OBSTACLES = "obstacle 1", "obstacle 2"
CARPARK_WALLS = tuple(f"the carpark's {wall} wall" for wall in ("left", "right", "back"))
_WALLS = "the left side wall", "the right side wall", *CARPARK_WALLS


@dataclass(frozen=True, slots=True)
class Task2Course:
    gap1_m: float
    gap2_m: float
    obstacle2_m: float
    wall_clearance_m: float
    arrows: tuple[Side, Side]

    @property
    def obstacles(self) -> tuple[Bounds, Bounds]:
        near2_m = self.gap1_m + DEPTH_M + self.gap2_m
        first = task2.obstacle_bounds(0.0, self.gap1_m)
        return first, task2.obstacle_bounds(0.0, near2_m, self.obstacle2_m)

    @property
    def walls(self) -> list[Bounds]:
        x, south = self.obstacle2_m / 2 + self.wall_clearance_m, -task2.CARPARK_DEPTH_M
        north = self.obstacles[1][3] + _WALLS_BEYOND_M
        sides = (-x - WALL_M, south, -x, north), (x, south, x + WALL_M, north)
        return [*sides, *task2.CARPARK_WALLS]

    def blocks(self, covered_arrow: int = 0) -> list[Block]:
        first, second = (
            () if number == covered_arrow else (Card(ARROW_SYMBOLS[side], Face.S),)
            for number, side in enumerate(self.arrows, 1)
        )
        offset_m = self.obstacle2_m / 2 - task2.BULLSEYE_INSET_M
        ends = tuple(Card(BULLSEYE, Face.S, side * offset_m) for side in (-1, 1))
        walls = zip(_WALLS, self.walls, strict=True)
        cards = dict.fromkeys(CARPARK_WALLS, (Card(BULLSEYE, Face.N),))
        return [
            Block(self.obstacles[0], OBSTACLE_HEIGHT_M, first, OBSTACLES[0]),
            Block(self.obstacles[1], OBSTACLE_HEIGHT_M, second + ends, OBSTACLES[1]),
            *(Block(wall, OBSTACLE_HEIGHT_M, cards.get(name, ()), name) for name, wall in walls),
        ]

    def as_document(self) -> dict[str, object]:
        lengths = {key: getattr(self, key) for key in _RANGES_M}
        return {**lengths, "arrows": [side.value for side in self.arrows]}

    def describe(self) -> str:
        sides = ", ".join(side.value for side in self.arrows)
        return (
            f"gaps {self.gap1_m:g} and {self.gap2_m:g} m, obstacle {self.obstacle2_m:g} m, {sides}"
        )


def displaced(blocks: Sequence[Block], moves: Sequence[Pose]) -> list[Block]:
    """Of a course's blocks, only the two obstacles move.

    A long one is easier to line up, so the ends of obstacle 2 swing as far as its shortest form's.
    """
    (first, second, *walls), (one, two) = blocks, moves
    share = min(task2.LENGTHS_M[0] / second.size_m[0], 1)
    turn_rad = 2 * math.asin(share * math.sin(two.yaw / 2))
    return [first.moved(one.x, one.y, one.yaw), second.moved(two.x, two.y, turn_rad), *walls]


def parse_course(text: str, note: Callable[[str], None] = lambda _: None) -> Task2Course:
    """`note` is told of the keys that are not used."""
    document = parse_document(text)
    if not isinstance(document, dict):
        raise InputError(f"expected the keys {', '.join(_RANGES_M)} and arrows")
    fields = lower_keys(document)
    if fields.get("paddock_course", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(f"paddock_course is not {FORMAT_VERSION}, the version that this reads")
    if missing := [key for key in (*_RANGES_M, "arrows") if fields.get(key) is None]:
        raise InputError(f"{missing[0]} is missing")
    lengths_m = {key: parse_number(fields[key], key) for key in _RANGES_M}
    for key, (low, high) in _RANGES_M.items():
        if not low <= lengths_m[key] <= high:
            raise InputError(
                f"{key} is {lengths_m[key]:g}, outside its range of {low:g} to {high:g} m"
            )
    if unused := [key for key in fields if key not in (*_RANGES_M, "arrows", "paddock_course")]:
        note(f"these keys are not used: {reprlib.repr(unused)[1:-1]}")
    return Task2Course(**lengths_m, arrows=_arrows(fields["arrows"]))


def _arrows(given: object) -> tuple[Side, Side]:
    words = given.replace(",", " ").split() if isinstance(given, str) else given
    sides = {word: side for side in Side for word in (side.value, side.value[0])}
    listed = words if isinstance(words, list) else []
    match [sides.get(str(word).strip().lower()) for word in listed]:
        case [Side() as first, Side() as second]:
            return first, second
    raise InputError(f'arrows is {reprlib.repr(given)}; expected two, such as ["left", "right"]')


def standard_courses() -> list[Task2Course]:
    """Each pair of gaps with each pair of arrows. Lengths are spread over all of those."""
    gaps_m = (0.6, 1.05, 1.5)
    cases = list(product(gaps_m, gaps_m, product(Side, Side)))
    last = len(cases) - 1
    lengths_m = [round(0.3 + 0.5 * (n * 13 % len(cases)) / last, 3) for n in range(len(cases))]
    return [
        Task2Course(gap1_m, gap2_m, length_m, 0.5, arrows)
        for (gap1_m, gap2_m, arrows), length_m in zip(cases, lengths_m, strict=True)
    ]


def generate_course(seed: int) -> Task2Course:
    """Over the whole of each range, with one value in five at an end of it."""
    rng = random_stream(seed, Purpose.ARENA)

    def draw(low: float, high: float) -> float:
        spare = (high - low) / 8
        return round(min(max(rng.uniform(low - spare, high + spare), low), high), 3)

    first, second = (list(Side)[index] for index in rng.integers(2, size=2))
    gaps_m = draw(*task2.GAPS_M), draw(*task2.GAPS_M)
    return Task2Course(*gaps_m, draw(*task2.LENGTHS_M), max(draw(0.2, 0.8), 0.5), (first, second))
