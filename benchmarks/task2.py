"""Task 2's time on the 36 standard courses, beside the same car when it is handed the true course.

Also shows how well each method measures obstacle 2, and what the runs cost in CPU time.
"""

import argparse
import time
from functools import partial
from statistics import fmean

from paddock_core.arena.task2 import Measured
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.estimation.estimator import Estimator
from paddock_missions.task2.mission import Task2
from paddock_missions.task2.survey import Survey
from paddock_sim.fast import Car
from paddock_sim.task2.course import Task2Course, standard_courses
from paddock_sim.task2.stage import Task2Stage

# With no survey to correct it, a crooked start would put the handed course in the wrong place.
STRAIGHT_START = {"world.start_error_m": 0, "world.start_error_deg": 0}


class Handed(Survey):
    def __init__(self, course: Task2Course, settings: Settings, estimator: Estimator) -> None:
        super().__init__(settings, estimator)
        first, second = course.obstacles
        self._truth = Measured(0.0, first[1], 0.0, second[1], course.obstacle2_m, "handed")
        self.arrows = {number: (side, 1.0) for number, side in enumerate(course.arrows, 1)}

    def update(self) -> None:
        self.measured = self._truth


def row(name: str, changes: dict[str, object], handed: bool = False) -> float:
    began_s, verdicts, errors_m = time.process_time(), [], []
    for seed, course in enumerate(standard_courses(), 1):
        settings = changed(Settings(), {"sim.task": "task2", "sim.seed": seed, **changes})
        mission = Task2(settings)
        if handed:
            mission.new_survey = partial(Handed, course, settings)
        verdict = Car(Task2Stage(settings, course), mission).run()
        verdicts.append(verdict)
        errors_m.append(abs((verdict.details["obstacle2_measured_m"] or 0.0) - course.obstacle2_m))
    mean_s = fmean(verdict.time_s for verdict in verdicts)
    clean = sum(verdict.clean for verdict in verdicts)
    error = "" if handed else f"{max(errors_m) * 1000:.0f}"
    cpu_s = time.process_time() - began_s
    print(
        f"| {name} | {clean} of {len(verdicts)} | {mean_s:.1f} | {error} | {cpu_s:.0f} |",
        flush=True,
    )
    return mean_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--camera", action="store_true", help="the real detector; far slower")
    camera: dict[str, object] = {"sim.geometric": not parser.parse_args().camera}
    print("| run | clean | mean s | worst error of the length, mm | CPU s |")
    print("| --- " * 5 + "|")
    handed_s = row("handed the true course", {"sim.geometric": True, **STRAIGHT_START}, handed=True)
    planned_s = row("planned, by bullseyes", {**camera, "task2.measure": "bullseyes"})
    row("rails", {**camera, "task2.mode": "rails"})
    row("planned, by the IR sweep", {**camera, "task2.measure": "sweep"})
    print(f"\nMeasuring on the run costs {planned_s / handed_s - 1:.1%} more time.")


if __name__ == "__main__":
    main()
