"""Two runs side by side, as plain values: what `bag-debug A B --json` prints.

Each pair of values is A's and then B's, with None for what a run lacks.
"""

from collections import defaultdict

from paddock_bags.explain.analysis import Analysis
from paddock_bags.explain.report import Report, report, rounded
from paddock_bags.explain.task1 import Task1Explanation
from paddock_bags.explain.task2 import Task2Explanation
from paddock_core.arena.task2 import ARROW_SYMBOLS
from paddock_core.mission import Outcome
from paddock_core.settings import Settings
from paddock_core.settings.change import DECLARATIONS, value_of

_SAME_COURSE_M = 0.08
_LEG_KEYS = "legs", "driven_s", "length_m", "max_drift_m"


def compare(*pair: Analysis) -> Report:
    first, second = pair
    runs = [report(each) for each in pair]
    outcomes = [run["summary"]["outcome"] for run in runs]
    times_s = [run["summary"]["time_s"] for run in runs]
    # A run that gave up early is not the quicker one.
    raced = outcomes == [Outcome.COMPLETE.value] * 2 and None not in times_s
    raced &= first.spec is second.spec
    cards, legs = [*map(_cards, pair)], [*map(_legs, pair, runs)]
    settings = None
    if first.notes.settings and second.notes.settings:
        differing = differing_settings(first.notes.settings, second.notes.settings)
        settings = [{"name": name, "values": values} for name, values in differing.items()]
    comparison = {
        "outcome": outcomes,
        "time_s": times_s,
        "time_difference_s": times_s[1] - times_s[0] if raced else None,
        "same_layout": same_layout(first, second),
        "cards": [
            {"obstacle": obstacle, "symbol": [own.get(obstacle) for own in cards]}
            for obstacle in sorted(cards[0] | cards[1])
        ],
        "legs": [
            {"to": goal} | {key: [own.get(goal, {}).get(key) for own in legs] for key in _LEG_KEYS}
            for goal in legs[0] | legs[1]
        ],
    }
    return {"runs": runs, "comparison": rounded(comparison) | {"settings": settings}}


def differing_settings(first: Settings, second: Settings) -> dict[str, tuple[object, object]]:
    pairs = {name: (value_of(first, name), value_of(second, name)) for name in DECLARATIONS}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def same_layout(first: Analysis, second: Analysis) -> bool | None:
    """As far as both cars knew it. None where the mission has no layout."""
    match first.mission, second.mission:
        case Task1Explanation() as a, Task1Explanation() as b:
            return set(a.arena.obstacles) == set(b.arena.obstacles)
        case Task2Explanation() as c, Task2Explanation() as d:
            ours, theirs = c.summary()["task2"], d.summary()["task2"]
            lengths = [(ours[key], theirs[key]) for key in ("gap1_m", "gap2_m", "obstacle2_m")]
            alike = all(abs(x - y) <= _SAME_COURSE_M for x, y in lengths if None not in (x, y))
            read = zip(_cards(first).values(), _cards(second).values(), strict=True)
            return alike and all(x == y for x, y in read if x and y)
    return None if first.spec is second.spec else False


def _cards(analysis: Analysis) -> dict[int, int | None]:
    match analysis.mission:
        case Task1Explanation() as run:
            read = {obstacle: target.symbol for obstacle, target in run.targets.items()}
            return {**dict.fromkeys(run.missed), **read}
        case Task2Explanation() as run:
            sides = {n: ARROW_SYMBOLS[it.side] for n, it in run.arrows.items() if it.confidence}
            return {number: sides.get(number) for number in (1, 2)}
    return {}


def _legs(analysis: Analysis, run: Report) -> dict[str, Report]:
    """Task 1's legs are summed by their obstacle. Task 2 has its steps in their place."""
    if isinstance(analysis.mission, Task2Explanation):
        return {step.value: {"driven_s": s} for step, s in analysis.mission.steps_s.items()}
    by_goal = defaultdict(list)
    for leg in run["legs"]:
        by_goal[f"obstacle {leg['obstacle']}"].append(leg)
    return {
        goal: {
            "legs": len(legs),
            **{key: sum(leg[key] or 0.0 for leg in legs) for key in ("driven_s", "length_m")},
            "max_drift_m": max(_known(legs, "max_drift_m"), default=None),
        }
        for goal, legs in by_goal.items()
    }


def _known(legs: list[Report], key: str) -> list[float]:
    return [leg[key] for leg in legs if leg[key] is not None]
