"""Judges a Task 1 run by the course's rules, from the ground truth and what the car reported."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from paddock_core.arena.mission import Outcome
from paddock_sim.touches import Touch, describe

TIME_LIMIT_S = 360.0
POINTS = 10
"""For a right id. A wrong one costs as much."""


@dataclass(frozen=True, slots=True)
class Performance:
    """`reports` are (obstacle, symbol). `touches` is None where the world left no record.

    `outside_m` is how far the body stuck out of its zone at the start.
    """

    outcome: Outcome
    time_s: float
    reports: Sequence[tuple[int, int]]
    photographed: Collection[int]
    touches: Sequence[Touch] | None
    outside_m: float


@dataclass(frozen=True, slots=True)
class Score:
    """`blemishes` is all that keeps a run from being clean, the disqualifications among it."""

    points: int
    cards_read: int
    disqualifications: list[str]
    blemishes: list[str]


def breaches(run: Performance, zone: str, limit_s: float, recognised: Collection[int]) -> list[str]:
    """What disqualifies a run of either task."""
    found = []
    if run.outside_m:
        found.append(f"the car started {run.outside_m * 100:.1f} cm outside the {zone}")
    if run.time_s > limit_s:
        found.append(f"it took over {limit_s:g} s")
    unshown = [obstacle for obstacle in recognised if obstacle not in run.photographed]
    return found + [f"there is no photograph of obstacle {obstacle}" for obstacle in unshown]


def mishaps(run: Performance) -> list[str]:
    """What else spoils a run of either task."""
    found = [] if run.outcome is Outcome.COMPLETE else [f"it ended as {run.outcome.value}"]
    return found + (["its contacts are unknown"] if run.touches is None else describe(run.touches))


def score(run: Performance, symbols: Mapping[int, int], unreadable: Collection[int]) -> Score:
    shown = dict(run.reports)
    right = sum(symbols.get(obstacle) == symbol for obstacle, symbol in shown.items())
    barred = breaches(run, "start zone", TIME_LIMIT_S, shown)
    found = mishaps(run) + barred
    if run.outcome is Outcome.ESTOP:
        barred.append("it did not stop by itself")
    for obstacle, symbol in run.reports:
        if obstacle not in symbols:
            found.append(f"obstacle {obstacle} was reported, but there is none")
        elif symbol != symbols[obstacle]:
            found.append(f"obstacle {obstacle} was reported as {symbol}, not {symbols[obstacle]}")
    found += [f"obstacle {o} was not reported" for o in symbols if o not in {*unreadable, *shown}]
    return Score(POINTS * (2 * right - len(shown)), right, barred, found)
