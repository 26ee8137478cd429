"""Both tasks on motors whose friction is not the one that the board was flashed with.

Usage: python benchmarks/friction.py [--runs N]
"""

import argparse
from statistics import fmean

from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_sim.fast import Car
from paddock_sim.task1.stage import Task1Stage
from paddock_sim.task2.stage import Task2Stage

BASELINE_DUTY = 0.03
TRUE_DUTIES = 0.07, 0.17


def measure(flashed_duty: float, true_duty: float, runs: int) -> str:
    duties = {"board.friction_duty": flashed_duty, "truth.friction_duty": true_duty}
    task1, task2 = [], []
    for seed in range(runs):
        settings = changed(Settings(), {"sim.seed": seed, "sim.geometric": True, **duties})
        task1.append(Car(Task1Stage(settings)).run())
        task2.append(Car(Task2Stage(changed(settings, {"sim.task": "task2"}))).run())
    return "; ".join(
        f"{task} {sum(v.clean for v in done)}/{runs} clean, {fmean(v.time_s for v in done):.1f} s"
        for task, done in (("Task 1", task1), ("Task 2", task2))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10, help="of each task, for each pair")
    runs, default_duty = parser.parse_args().runs, Settings().board.friction_duty
    pairs = [(duty, duty) for duty in (BASELINE_DUTY, default_duty)]
    pairs += [(flashed, true) for flashed in (BASELINE_DUTY, default_duty) for true in TRUE_DUTIES]
    for flashed, true in pairs:
        print(f"flashed {flashed:.0%}, true {true:.0%}: {measure(flashed, true, runs)}", flush=True)


if __name__ == "__main__":
    main()
