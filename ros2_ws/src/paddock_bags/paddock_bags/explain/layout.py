"""A run's layout as the car knew it, in the form of an arena or a course file."""

from collections import Counter
from statistics import fmean

from paddock_bags.explain.task1 import Task1Explanation
from paddock_bags.explain.task2 import Task2Explanation
from paddock_core.arena import task2
from paddock_core.geometry import clamp
from paddock_core.signals import Side
from paddock_missions.stage import Note


def arena_document(run: Task1Explanation) -> dict[str, object]:
    """A symbol that was reported twice is left out, since no arena has two of one card."""
    read = Counter(target.symbol for target in run.targets.values())
    symbols = {n: {"symbol": t.symbol} for n, t in run.targets.items() if read[t.symbol] == 1}
    obstacles = [
        {"id": each.id, "x": each.x, "y": each.y, "face": each.face.value}
        | symbols.get(each.id, {})
        for each in run.arena.obstacles
    ]
    return {"obstacles": obstacles}


def course_document(run: Task2Explanation, note: Note) -> dict[str, object]:
    """`note` is told of what had to be assumed. The car never measures the side walls."""
    measured = run.summary()["task2"]

    def length_m(key: str, allowed: tuple[float, float]) -> float:
        if (value := measured[key]) is None:
            note(f"the run did not measure {key}, so {(value := fmean(allowed)):g} m is assumed")
        return round(clamp(value, *allowed), 3)

    def arrow(number: int) -> str:
        taken = run.arrows.get(number)
        side = taken.side if taken else Side.LEFT
        if not (taken and taken.confidence):
            note(f"the run did not read arrow {number}, so {side.value} is assumed")
        return side.value

    return {
        "gap1_m": length_m("gap1_m", task2.GAPS_M),
        "gap2_m": length_m("gap2_m", task2.GAPS_M),
        "obstacle2_m": length_m("obstacle2_m", task2.LENGTHS_M),
        "wall_clearance_m": task2.LEAST_WALL_CLEARANCE_M,
        "arrows": [arrow(1), arrow(2)],
    }
