"""Task 1's mission time beside the head-on baseline, and how fast the simulator runs it.

Usage: python benchmarks/task1.py ARENA_FOLDER
"""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import fmean
from typing import cast

from paddock_core.arena.layout_file import Layout, load_arena
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.score import Trial
from paddock_missions.stage import Stage
from paddock_sim.fast import Car
from paddock_sim.sweep import try_stage
from paddock_sim.tablet.script import ScriptedTablet
from paddock_sim.task1.stage import Task1Stage
from paddock_sim.vehicle.geometric import describe_detector

OBSTACLES = 8


def trials(layouts: list[Layout], settings: Settings) -> tuple[list[Trial[Stage]], float]:
    """The results, and the simulated seconds in one CPU-second, planning included."""
    began_s = time.process_time()
    done = [try_stage(Task1Stage(settings, layout)) for layout in layouts]
    return done, sum(t.verdict.time_s for t in done) / (time.process_time() - began_s)


def recorded_pace(layouts: list[Layout], settings: Settings) -> float:
    simulated_s, began_s = 0.0, time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        settings = changed(settings, {"recorder.runs_dir": folder})
        for layout in layouts:
            stage = Task1Stage(settings, layout)
            tablet = ScriptedTablet(stage.arena, settings.task1)
            Car(stage).play(tablet, record=True)
            simulated_s += tablet.time_s
    return simulated_s / (time.process_time() - began_s)


def describe(name: str, done: list[Trial[Stage]]) -> float:
    mean_s = fmean(trial.verdict.time_s for trial in done)
    errors = [cast(float, trial.keys["planned_s"]) / trial.verdict.time_s - 1 for trial in done]
    read = sum(trial.verdict.cards_read for trial in done)
    print(
        f"{name:<14}{mean_s:5.1f} s on average, {read} of {OBSTACLES * len(done)} read; "
        f"planned against driven {min(errors):+.1%} to {max(errors):+.1%}"
    )
    return mean_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arenas", type=Path, help="a folder of arena files")
    settings = changed(Settings(), {"sim.geometric": True})
    files = sorted(parser.parse_args().arenas.glob("*.json"))
    layouts = [load_arena(file, settings.vehicle) for file in files]
    layouts = [layout for layout in layouts if len(layout.arena.obstacles) == OBSTACLES]
    if not layouts:
        parser.error(f"the folder has no arena of {OBSTACLES} obstacles")
    recorded_pace(layouts[:1], settings)

    ours, pace = trials(layouts, settings)
    # The baseline drives up to every card, and reads none on the way.
    baseline = changed(settings, {"planner.vantages": 1, "perception.near_view_m": 0.15})
    head_on, _ = trials(layouts, baseline)
    print(f"{len(layouts)} layouts of {OBSTACLES} obstacles, read by {describe_detector(settings)}")
    saving = 1 - describe("default", ours) / describe("head-on", head_on)
    print(f"the default takes {saving:.0%} less time")
    print(f"simulated seconds in a CPU-second: {pace:.0f} in a sweep, ", end="")
    print(f"{recorded_pace(layouts, settings):.0f} when recorded; real time is 1")


if __name__ == "__main__":
    main()
