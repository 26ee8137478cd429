"""Task 1's time on layouts of 8 obstacles, beside reading from views at rest; and the sweep's pace.

Exits with 1 if a run is not clean.
"""

import argparse
import time
from pathlib import Path
from statistics import fmean

from paddock_core.arena.layout_file import Layout, load_arena
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.estimation.estimator import warm_up
from paddock_missions.score import Verdict
from paddock_planning.task1.planner import Planner
from paddock_sim.calibration import calibrated
from paddock_sim.sweep import local_workers, try_stage
from paddock_sim.task1.stage import Task1Stage
from paddock_sim.vehicle.geometric import describe_detector

OBSTACLES = 8
AT_REST = {"perception.near_view_m": 0.15}
CASES: dict[str, dict[str, object]] = {
    "default": {},
    "5 frames a second, 0.25 s late": {"sim.frame_rate_hz": 5, "sim.frame_delay_s": 0.25},
    "rough world, calibrated": {"sim.world": "rough"},
    "views at rest": {**AT_REST},
    "the same, head-on only": {**AT_REST, "planner.vantages": 1},
}


def drive(settings: Settings, layout: Layout) -> tuple[Verdict, float]:
    """With the CPU time of the run, its planning included."""
    if settings.sim.world == "rough":
        settings = calibrated(settings)
    began_s = time.process_time()
    return try_stage(Task1Stage(settings, layout)).verdict, time.process_time() - began_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arenas", type=Path, help="a folder of arena files")
    parser.add_argument("--camera", action="store_true", help="the real detector; much slower")
    parser.add_argument("--seeds", type=int, default=1, help="runs of each layout")
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    settings = changed(Settings(), {"sim.geometric": not given.camera})
    layouts = [load_arena(file, settings.vehicle) for file in sorted(given.arenas.glob("*.json"))]
    layouts = [layout for layout in layouts if len(layout.arena.obstacles) == OBSTACLES]
    if not layouts:
        parser.error(f"the folder has no arena of {OBSTACLES} obstacles")
    Planner(settings).warm_up()
    warm_up()
    print(f"{len(layouts)} layouts, read by {describe_detector(settings)}")
    print("| | clean | cards read | mean time | seconds a CPU-second |\n" + "| --- " * 5 + "|")
    runs, all_clean = layouts * given.seeds, True
    with local_workers(given.jobs) as workers:
        for name, changes in CASES.items():
            cars = [changed(settings, {**changes, "sim.seed": n}) for n in range(1, len(runs) + 1)]
            verdicts, cpu_s = zip(*workers.map(drive, cars, runs), strict=True)
            times_s = [verdict.time_s for verdict in verdicts]
            clean = sum(verdict.clean for verdict in verdicts)
            read = sum(verdict.cards_read for verdict in verdicts)
            all_clean &= clean == len(runs)
            print(
                f"| {name} | {clean} of {len(runs)} | {read} of {OBSTACLES * len(runs)} "
                f"| {fmean(times_s):.1f} s | {sum(times_s) / sum(cpu_s):.0f} |",
                flush=True,
            )
    raise SystemExit(not all_clean)


if __name__ == "__main__":
    main()
