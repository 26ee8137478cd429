"""Judges a Task 2 run by the course's rules, from the true course and the true path."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from paddock_core.arena.mission import Outcome
from paddock_core.arena.start import CARPARK, outside_m
from paddock_core.arena.task2 import DEPTH_M, EASTWARD, Bounds, is_parked
from paddock_core.geometry import Pose
from paddock_core.settings.vehicle import Vehicle
from paddock_sim.stage import SprintStage
from paddock_sim.task1.score import Performance, breaches, mishaps
from paddock_sim.task2.course import CARPARK_WALLS, OBSTACLES
from paddock_sim.touches import describe

TIME_LIMIT_S = 180.0
PENALTY_S = 10.0
"""For each touch of an obstacle."""


@dataclass(frozen=True, slots=True)
class Score:
    """`blemishes` is all that keeps a run from being clean, the disqualifications among it."""

    parked: bool
    wrong_side: bool
    cards_read: int
    penalty_s: float
    disqualifications: list[str]
    blemishes: list[str]


def score(stage: SprintStage, vehicle: Vehicle, track: Sequence[Pose], run: Performance) -> Score:
    course, touches = stage.course, run.touches or ()
    # A side that stands in for a covered arrow was not read.
    read = {number: symbol for number, symbol in run.reports if number != stage.covered_arrow}
    barred = breaches(run, "carpark", TIME_LIMIT_S, read)
    misread = [number for number, symbol in read.items() if symbol != stage.symbols.get(number)]
    barred += [f"it misread arrow {number}" for number in misread]
    barred += sorted(
        {f"it pushed {t.solid} along" for t in touches if t.pushed and t.solid in OBSTACLES}
    )

    sides = [EASTWARD[arrow] for arrow in course.arrows]
    passes = [_passes(track, obstacle) for obstacle in course.obstacles]
    wrong = [n for n in (0, 1) if _goes_out_by(-sides[n], track, course.obstacles[n])]
    barred += [f"it passed obstacle {number + 1} on the wrong side" for number in wrong]
    if not wrong and passes[1] != [sides[1], -sides[1]]:
        barred.append("it did not go round the back of obstacle 2")
    parked = bool(track and passes[0]) and is_parked(track[-1], vehicle)
    found = mishaps(run) + barred
    if not parked:
        found.append("it is not parked head first with all four corners in the carpark")
    # The rules ask only that the whole car stands inside, whichever way it faces.
    if not track or outside_m(track[-1], vehicle, CARPARK):
        barred.append("it did not end with the whole car in the carpark")
    if run.outcome is Outcome.ESTOP:
        barred.append("it did not stop by itself")
    barred += describe(touch for touch in touches if touch.solid in CARPARK_WALLS)
    penalty_s = PENALTY_S * sum(touch.solid in OBSTACLES for touch in touches)
    # A side that was guessed has no photograph, however lucky the guess.
    cards_read = sum(number in run.photographed and number not in misread for number in read)
    return Score(parked, bool(wrong), cards_read, penalty_s, barred, found)


def _goes_out_by(side: int, track: Sequence[Pose], obstacle: Bounds) -> bool:
    """At the first try, or after backing out of the other side."""
    furthest = max(range(len(track)), key=lambda index: track[index].y, default=0)
    passes = _passes(track[: furthest + 1], obstacle)
    return passes[:1] == [side] or passes[:3] == [-side, -side, side]


def _passes(track: Sequence[Pose], obstacle: Bounds) -> list[int]:
    """The side of each pass, outwards and back in turn. A later one that is undone is left out."""
    y, sides = obstacle[1] + DEPTH_M / 2, list[int]()
    for before, after in pairwise(track):
        if (before.y < y) != (after.y < y):
            side = 1 if after.x > 0 else -1
            if len(sides) > 1 and sides[-1] == side:
                sides.pop()
            else:
                sides.append(side)
    return sides
