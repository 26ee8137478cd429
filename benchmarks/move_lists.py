"""The length of move lists and the time to plan them, and how they fare in the simulated car.

The baseline is the path of `paddock plan` with views at rest, cut into a move for each arc.
Exits with 1 if an obstacle of the folder is not visited, or if a run is not clean.
"""

import argparse
import sys
import time
from pathlib import Path
from statistics import fmean

from paddock_core.arena.layout import START
from paddock_core.arena.layout_file import Layout, load_arena
from paddock_core.arena.plan import Leg, PlanRequest
from paddock_core.settings import Settings
from paddock_core.settings.change import changed, parse_changes
from paddock_perception.detector.loading import load_configured
from paddock_planning.moves.planner import MovePlanner
from paddock_planning.task1.planner import Planner
from paddock_sim.task1.arenas import generate_arena
from paddock_sim.task1.stage import Task1Stage

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/rigs"))
from move_rig import MoveCar  # type: ignore[import-not-found]


def measure(name: str, layouts: list[Layout], settings: Settings, seeds: int) -> bool:
    """Prints one row, and tells whether all was visited and clean."""
    planner, detector = MovePlanner(settings), load_configured(settings.perception)
    baseline = Planner(changed(settings, {"perception.near_view_m": 0.15}))
    planner.warm_up()
    lists, times_ms, others, clean, ranges_m = [], [], list[Leg](), 0, list[float]()
    for number, layout in enumerate(layouts):
        began_s = time.process_time()
        lists.append(found := planner.plan(layout.arena, START))
        times_ms.append(1000 * (time.process_time() - began_s))
        others += baseline.plan(PlanRequest.of_all(layout.arena, START)).legs
        for seed in range(number * seeds, (number + 1) * seeds):
            car = MoveCar(Task1Stage(changed(settings, {"sim.seed": seed}), layout), detector)
            clean += car.drive(found.commands).clean
            ranges_m += car.ranges_m
    obstacles = sum(len(layout.arena.obstacles) for layout in layouts)
    visited = sum(len(found.plan.legs) for found in lists)
    print(
        f"| {len(layouts)} {name} | {visited} of {obstacles} ({len(others)}) "
        f"| {sum(len(found.path.arcs) for found in lists)} "
        f"({sum(len(leg.path.arcs) for leg in others)}) "
        f"| {fmean(times_ms):.0f} ms, {max(times_ms):.0f} ms | {clean} of {len(layouts) * seeds} "
        f"| {sum(0.15 <= range_m <= 0.40 for range_m in ranges_m)} of {len(ranges_m)} |",
        flush=True,
    )
    return visited == obstacles and clean == len(layouts) * seeds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arenas", type=Path, help="a folder of arena files")
    parser.add_argument("--seeds", type=int, default=1, help="simulated runs of each list")
    parser.add_argument("--generated", type=int, default=0, help="also this many awkward arenas")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    given = parser.parse_args()
    settings = changed(Settings(), parse_changes(given.set))
    layouts = [load_arena(file, settings.vehicle) for file in sorted(given.arenas.glob("*.json"))]
    if not layouts:
        parser.error("the folder has no arena")
    print(
        "| arenas | visited (baseline) | moves (baseline) | CPU time: mean, most | clean runs "
        "| photographs from 0.15 to 0.40 m |\n" + "| --- " * 6 + "|"
    )
    is_good = measure("in the folder", layouts, settings, given.seeds)
    if generated := [Layout(generate_arena(seed), {}) for seed in range(given.generated)]:
        measure("generated", generated, settings, given.seeds)
    raise SystemExit(not is_good)


if __name__ == "__main__":
    main()
