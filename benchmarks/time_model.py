"""Fits the planner's time model to simulated missions in generated arenas.

The car drives up to every view, so a leg's time runs from one report to the next.
The fit is least squares over all legs.
"""

import argparse
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from paddock_core.arena.layout import START, Arena
from paddock_core.arena.plan import Plan
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_planning.kernels.compiling import Floats
from paddock_planning.task1.free_space import FreeSpace, place_of, rows_of
from paddock_planning.task1.quickest import transition_s
from paddock_planning.task1.scene import Scene
from paddock_planning.workspace import Workspace
from paddock_ros import topics
from paddock_ros.channels import Call
from paddock_sim.fast import Car
from paddock_sim.task1.stage import Task1Stage

NAMES = ("begin_s", "start_s", "cusp_s", "cusp_swing_s", "servo_lag_s", "turn_share", "seam_share")
LOW, HIGH = np.array([0, 0, 0, 0, 0, 0.1, 0]), np.array([5, 5, 5, 5, 5, 1, 2])
FIRST_SEED = 2000
NEAR_VIEW_M = 0.15
STEP = 0.01
ROUNDS = 12


@dataclass(frozen=True, slots=True)
class Mission:
    arena: Arena
    plan: Plan
    legs_s: Floats


def drive(seed: int) -> Mission | None:
    """None if the mission did not keep to its first plan."""
    changes = {"sim.geometric": True, "sim.seed": seed, "perception.near_view_m": NEAR_VIEW_M}
    car = Car(stage := Task1Stage(changed(Settings(), changes)))
    plans: list[Plan] = []
    reports_s: list[float] = []
    car.bus.subscribe(topics.PLAN, plans.append)
    car.bus.subscribe(topics.TARGET, lambda _: reports_s.append(car.bus.now_s))
    hear = car.mission.inputs[topics.PLAN_TOUR.reply]

    def keep_to_first_plan(reply: Call[Plan]) -> None:
        if not plans:
            hear(reply)
        elif not car.mission.motion.driving:  # type: ignore[attr-defined]
            hear(Call(reply.id, Plan(plans[0].legs[len(reports_s) :])))

    car.mission.inputs[topics.PLAN_TOUR.reply] = keep_to_first_plan
    verdict = car.run()
    time_s = verdict.time_s
    if not (verdict.clean and 0 < len(reports_s) == len(plans[0].legs)):
        return None
    # The first leg takes what is left of the time from START to DONE.
    legs_s = np.diff(reports_s, prepend=reports_s[-1] - time_s)
    return Mission(stage.arena, plans[0], legs_s)


def errors_s(missions: list[Mission], values: Floats) -> list[Floats]:
    """For each mission, each leg's modelled time less its driven time."""
    changes = {f"planner.{n}": value for n, value in zip(NAMES, values.tolist(), strict=True)}
    workspace, errors = Workspace(changed(Settings(), changes)), []
    for mission in missions:
        space = FreeSpace(workspace, Scene.of(mission.arena, workspace.settings), START)
        paths = [leg.path for leg in mission.plan.legs]
        times_s = np.array([space.time_s(place_of(p.start), rows_of(p.arcs)) for p in paths])
        times_s[0] += workspace.settings.planner.begin_s
        times_s[1:] += [transition_s(*pair, workspace.settings) for pair in pairwise(paths)]
        errors.append(times_s + workspace.settings.planner.look_s - mission.legs_s)
    return errors


def fit(missions: list[Mission], values: Floats) -> Floats:
    """Gauss-Newton. A value that presses against its bound is held there."""
    for _ in range(ROUNDS):
        errors = np.concatenate(errors_s(missions, values))
        steps = np.diag(np.where(values + STEP > HIGH, -STEP, STEP))
        moved = [np.concatenate(errors_s(missions, values + step)) for step in steps]
        slopes = (np.array(moved) - errors).T / steps.diagonal()
        free = np.ones(len(NAMES), np.bool_)
        while True:
            change = -np.linalg.lstsq(slopes * free, errors)[0] * free
            held = np.where(change < 0, values <= LOW, values >= HIGH) & free
            if not held.any():
                break
            free &= ~held
        values = np.clip(values + change / 2, LOW, HIGH)
    return values


def report(name: str, missions: list[Mission], values: Floats) -> None:
    errors = errors_s(missions, values)
    tours = [e.sum() / mission.legs_s.sum() for e, mission in zip(errors, missions, strict=True)]
    cells = [f"{value:.2f}" for value in values]
    cells += [f"{np.concatenate(errors).std():.2f} s", f"{np.mean(tours):+.1%}"]
    cells += [f"{np.median(np.abs(tours)):.1%}", f"{sum(abs(tour) <= 0.1 for tour in tours)}"]
    print(f"| {name} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generated", type=int, default=60, help="arenas to drive")
    count = parser.parse_args().generated
    missions = [m for seed in range(FIRST_SEED, FIRST_SEED + count) if (m := drive(seed))]
    legs = sum(len(mission.legs_s) for mission in missions)
    if legs < 10 * len(NAMES):
        parser.error(f"{legs} legs are too few for a fit; drive more arenas")
    print(f"{len(missions)} of {count} missions kept to their first plan, with {legs} legs.\n")
    print(f"| | {' | '.join(NAMES)} | deviation of a leg | bias | median error | within 10% |")
    print("| --- " * (len(NAMES) + 5) + "|")
    present = np.array([getattr(Settings().planner, name) for name in NAMES])
    report("settings", missions, present)
    # A card that is confirmed at a leg's very start says nothing of how long that leg takes.
    errors = errors_s(missions, present)
    whole = [m for m, e in zip(missions, errors, strict=True) if (e < m.legs_s).all()]
    report("fitted", missions, fit(whole, present))


if __name__ == "__main__":
    main()
