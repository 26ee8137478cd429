"""Measures the planner's CPU time and memory, and its Reeds-Shepp solver beside OMPL's.

Compiling is timed in a fresh process with an empty cache, and then in one that finds it filled.
"""

import argparse
import math
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.reeds_shepp_lengths import shortest_lengths

from paddock_core.arena.layout import CELLS, START, Arena, Face, Obstacle
from paddock_core.arena.layout_file import load_arena
from paddock_core.arena.plan import LegRequest, Plan, PlanRequest
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_planning.kernels.reeds_shepp import MAX_WORDS, WORD_ARCS
from paddock_planning.task1.planner import Planner

T = TypeVar("T")
PAIRS = 100_000
WARM_UP = """
from paddock_core.settings import Settings
from paddock_planning.task1.planner import Planner
Planner(Settings()).warm_up()
"""


def timed(work: Callable[[], T]) -> tuple[T, float]:
    began_s = time.process_time()
    return work(), time.process_time() - began_s


def spread(values: Sequence[float], digits: int) -> str:
    return " / ".join(f"{value:.{digits}f}" for value in np.percentile(values, (50, 95, 100)))


def table(*heads: str) -> None:
    print(f"\n| {' | '.join(heads)} |\n{'| --- ' * len(heads)}|")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def random_arena(seed: int, count: int) -> Arena:
    rng = random.Random(seed)
    cells = [(x, y) for x in range(CELLS) for y in range(CELLS) if max(x, y) > 4]
    chosen = enumerate(rng.sample(cells, count), 1)
    return Arena(tuple(Obstacle(i, x, y, rng.choice(list(Face))) for i, (x, y) in chosen))


def tour(planner: Planner, arena: Arena) -> Plan:
    return planner.plan(PlanRequest.of_all(arena, START))


def tours(name: str, planner: Planner, arenas: Sequence[Arena]) -> list[Plan]:
    plans, times_s = zip(*(timed(partial(tour, planner, arena)) for arena in arenas), strict=True)
    row(
        name,
        len(arenas),
        spread(times_s, 3),
        f"{sum(len(plan.legs) for plan in plans)}/{sum(len(a.obstacles) for a in arenas)}",
        f"{statistics.mean(plan.time_s for plan in plans):.1f}",
        f"{statistics.mean(plan.length_m for plan in plans):.1f}",
    )
    return list(plans)


def legs(planner: Planner, toured: list[tuple[Arena, Plan]], off_m: float, off_deg: float) -> None:
    rng, requests = random.Random(0), []
    for arena, plan in toured:
        for leg in plan.legs * 3:
            bearing, yaw = rng.uniform(0, math.tau), math.radians(rng.uniform(-off_deg, off_deg))
            error = Pose(off_m * math.cos(bearing), off_m * math.sin(bearing), yaw)
            requests.append(LegRequest(arena, leg.path.start.compose(error), leg))
    found, times_s = zip(*(timed(partial(planner.leg, each)) for each in requests), strict=True)
    row(
        f"{off_m * 1000:.0f} mm and up to {off_deg:.0f}°",
        f"{sum(leg is not None for leg in found)}/{len(found)}",
        spread([time_s * 1000 for time_s in times_s], 1),
    )


def reeds_shepp(radius_m: float) -> None:
    # Imported late, so that it does not count towards the planner's memory.
    from ompl.base import ReedsSheppStateSpace

    shape = (2, PAIRS, 3)
    starts, goals = np.random.default_rng(0).uniform((0, 0, -math.pi), (2, 2, math.pi), shape)
    ours = np.empty(PAIRS)
    words = np.empty((MAX_WORDS, WORD_ARCS, 2))
    shortest_lengths(starts[:1], goals[:1], radius_m, words, ours)
    _, ours_s = timed(lambda: shortest_lengths(starts, goals, radius_m, words, ours))

    space = ReedsSheppStateSpace(radius_m)
    states = []
    for x, y, yaw in np.vstack([starts, goals]).tolist():
        states.append(space.allocState())
        states[-1].setXY(x, y)
        states[-1].setYaw(yaw)
    pairs = list(zip(states[:PAIRS], states[PAIRS:], strict=True))
    theirs, theirs_s = timed(lambda: [space.distance(*pair) for pair in pairs])
    _, calls_s = timed(lambda: [space.equalStates(*pair) for pair in pairs])
    table("Reeds-Shepp length", "µs a pair")
    row("Paddock", f"{ours_s / PAIRS * 1e6:.2f}")
    row("OMPL, less the cost of a call from Python", f"{(theirs_s - calls_s) / PAIRS * 1e6:.2f}")
    print(f"\nThey differ by at most {np.abs(ours - theirs).max():.0e} m on {PAIRS} pairs.")


def start_up() -> None:
    table("start-up", "CPU s", "peak MB")
    with tempfile.TemporaryDirectory() as cache:
        for name in ("compiling", "from the cache"):
            command = [sys.executable, "-c", WARM_UP]
            with subprocess.Popen(command, env={**os.environ, "NUMBA_CACHE_DIR": cache}) as child:
                _, status, usage = os.wait4(child.pid, 0)
            if status:
                sys.exit("the planner did not start")
            row(name, f"{usage.ru_utime + usage.ru_stime:.1f}", usage.ru_maxrss // 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arenas", type=Path, help="a folder of arena files, some of 8 obstacles")
    parser.add_argument("--generated", type=int, default=30, help="arenas of each size")
    arguments = parser.parse_args()
    settings = Settings()
    paths = sorted(arguments.arenas.glob("*.json"))
    arenas = [load_arena(path, settings.vehicle).arena for path in paths]
    full = [arena for arena in arenas if len(arena.obstacles) == 8]
    if not full:
        parser.error(f"{arguments.arenas} holds no arena of 8 obstacles")

    print("Spreads are median / 95th percentile / worst.")
    start_up()
    planner = Planner(settings)
    planner.warm_up()
    table("tours", "arenas", "CPU s", "visited", "mean drive s", "mean m")
    tours("layouts of 8", planner, full)
    near = changed(settings, {"perception.near_view_m": 0.15})
    plans = tours("the same, from views at rest", Planner(near), full)
    tours("the same, head-on views only", Planner(changed(near, {"planner.vantages": 1})), full)
    tours("all layouts", planner, arenas)
    for count in range(4, 13, 2):
        generated = [random_arena(seed, count) for seed in range(arguments.generated)]
        tours(f"{count} at random", planner, generated)
    table("legs again, the car off by", "found", "CPU ms")
    for off_m, off_deg in ((0.01, 2.0), (0.03, 6.0), (0.08, 15.0)):
        legs(planner, list(zip(full, plans, strict=True)), off_m, off_deg)
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB.")
    reeds_shepp(settings.vehicle.min_radius_m)


if __name__ == "__main__":
    main()
