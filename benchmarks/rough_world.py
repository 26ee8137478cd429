"""How often each task is clean with a car and a floor that differ from `robot.yaml`.

`shares` draws a whole rough car for each seed, and drives it before and after calibration.
`errors` plants one error at a time, in both signs. `plot` does so at growing sizes, beyond the
rough world's. Each exits with 1 if an id or a side is wrong.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from matplotlib.figure import Figure

from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.estimation.estimator import warm_up
from paddock_missions.score import Verdict
from paddock_planning.task1.planner import Planner
from paddock_sim.calibration import simulate_calibration
from paddock_sim.sweep import local_workers, try_stage
from paddock_sim.task1.stage import Task1Stage
from paddock_sim.task2.course import CARPARK_WALLS
from paddock_sim.task2.stage import Task2Stage
from paddock_sim.vehicle.geometric import describe_detector
from paddock_sim.vehicle.true_car import pinned

STAGES = {"task1": Task1Stage, "task2": Task2Stage}
Changes = Mapping[str, float]


def _cases(sign: int) -> dict[str, Changes]:
    radii = {
        "truth.left_radius_m": 0.285 + sign * 0.045,
        "truth.right_radius_m": 0.285 - sign * 0.045,
    }
    chassis: dict[str, Changes] = {
        "radii of 24 and 33 cm": radii,
        "trim of 3°": {"truth.steer_trim_deg": sign * 3},
        "backlash of 3°": {"truth.backlash_deg": 3},
        "wheels 3% off": {"truth.wheel_scale": 1 + sign * 0.03},
        "blocks 3 cm off": {"truth.block_offset_m": 0.03},
    }
    start = {"truth.start_x_m": sign * 0.02, "truth.start_deg": sign * 5}
    together = {name: value for case in chassis.values() for name, value in case.items()}
    together |= {"truth.gyro_scale": 1 + sign * 0.01, "truth.camera_yaw_deg": sign * 2, **start}
    return chassis | {
        "gyro 1.5% off": {"truth.gyro_scale": 1 + sign * 0.015},
        "camera turned 3°": {"truth.camera_yaw_deg": sign * 3},
        "camera tilted 10°": {"truth.camera_pitch_deg": sign * 10},
        "put down 2 cm and 5° off": start,
        "lag of 0.14 s, servo of 0.25 s": {
            "world.command_lag_s": 0.14,
            "world.servo_response_s": 0.25,
        },
        "the first five and the start, gyro 1%, camera 2°": together,
    }


@dataclass(frozen=True)
class Axis:
    """An error of size s sets the setting to `right` + s × `unit`. `rough` is that world's most."""

    label: str
    setting: str
    right: float
    unit: float
    rough: float
    sizes: tuple[float, ...]
    signed: bool = True


AXES = (
    Axis("gyro's scale, %", "truth.gyro_scale", 1, 0.01, 2, (2, 4, 7, 10)),
    Axis("wheels' size, %", "truth.wheel_scale", 1, 0.01, 3, (3, 6, 10, 15)),
    Axis("steering trim, °", "truth.steer_trim_deg", 0, 1, 3, (3, 5, 7, 10)),
    Axis("backlash, °", "truth.backlash_deg", 0, 1, 3, (3, 5, 7, 10), signed=False),
    Axis("left radius over 28 cm, cm", "truth.left_radius_m", 0.28, 0.01, 4, (4, 7, 10, 14), False),
    Axis("servo's response over 0.16 s", "world.servo_response_s",
         0.16, 1, 0.09, (0.09, 0.2, 0.35, 0.5), False),
    Axis("camera's tilt, °", "truth.camera_pitch_deg", 0, 1, 12, (6, 12, 16, 20)),
    Axis("camera's yaw, °", "truth.camera_yaw_deg", 0, 1, 3, (3, 6, 10, 15)),
    Axis("heading at the start, °", "truth.start_deg", 0, 1, 5, (5, 8, 11, 15)),
    Axis("each block from its place, cm", "truth.block_offset_m", 0, 0.01, 2, (2, 3, 4, 5), False),
)  # fmt: skip


def drive(settings: Settings) -> Verdict:
    return try_stage(STAGES[settings.sim.task](settings)).verdict


def drive_car(settings: Settings) -> dict[tuple[str, str], Verdict]:
    """A car whose calibration is refused drives as it is, and is named."""
    try:
        found = simulate_calibration(settings)
    except InputError as refusal:
        print(f"seed {settings.sim.seed} is not calibrated: {refusal}", flush=True)
        found = None
    verdicts = {}
    for task in STAGES:
        own = changed(settings, {"sim.task": task})
        verdicts[task, "no"] = drive(own)
        verdicts[task, "yes"] = drive(found.applied_to(pinned(own)) if found else own)
    return verdicts


def shares(workers: Executor, settings: Settings, seeds: range) -> list[Verdict]:
    cars = [changed(settings, {"sim.world": "rough", "sim.seed": seed}) for seed in seeds]
    rows = defaultdict(list)
    for seed, verdicts in zip(seeds, workers.map(drive_car, cars), strict=True):
        for (task, calibrated), run in verdicts.items():
            rows[task, calibrated].append(run)
            if not run.clean:
                why = "; ".join(run.blemishes)
                print(f"{task}, seed {seed}, calibrated {calibrated}: {why}", flush=True)
    print("| task | calibrated | clean | cards read | wrong | touch the carpark | mean time |")
    print("| --- " * 7 + "|")
    for (task, calibrated), runs in rows.items():
        cells = (
            f"{sum(run.clean for run in runs)} of {len(runs)}",
            f"{sum(run.cards_read for run in runs)} of {sum(run.cards for run in runs)}",
            sum(run.wrong for run in runs),
            sum(any(wall in run.touched for wall in CARPARK_WALLS) for run in runs),
            f"{fmean(run.time_s for run in runs):.1f} s",
        )
        print(f"| {task} | {calibrated} |", " | ".join(map(str, cells)), "|")
    return [run for runs in rows.values() for run in runs]


def _planted(
    workers: Executor, settings: Settings, cases: Iterable[tuple[int, Changes]]
) -> Iterator[list[Verdict]]:
    """The runs of each task."""
    cars = [changed(settings, {"sim.seed": seed, **changes}) for seed, changes in cases]
    for task in STAGES:
        yield list(workers.map(drive, [changed(car, {"sim.task": task}) for car in cars]))


def errors(workers: Executor, settings: Settings, seeds: range) -> list[Verdict]:
    print(f"| clean runs of {len(seeds)} | sign | Task 1 | Task 2 |\n" + "| --- " * 4 + "|")
    every = []
    for name, plus in _cases(1).items():
        minus = _cases(-1)[name]
        for sign, changes in {"+": plus, "-": minus}.items() if plus != minus else [("", plus)]:
            tasks = list(_planted(workers, settings, [(seed, changes) for seed in seeds]))
            every += [run for runs in tasks for run in runs]
            clean = " | ".join(str(sum(run.clean for run in runs)) for runs in tasks)
            print(f"| {name} | {sign} | {clean} |", flush=True)
    return every


def plot(workers: Executor, settings: Settings, seeds: range, file: Path) -> list[Verdict]:
    figure, every = Figure((13, 5.5), layout="constrained"), []
    for axis, panel in zip(AXES, figure.subplots(2, 5, sharey=True).flat, strict=True):
        percents = []
        for size in axis.sizes:
            errors = [size * axis.unit * (-1 if axis.signed and seed % 2 else 1) for seed in seeds]
            cases = [
                (s, {axis.setting: axis.right + e}) for s, e in zip(seeds, errors, strict=True)
            ]
            tasks = list(_planted(workers, settings, cases))
            every += [run for runs in tasks for run in runs]
            percents.append([100 * fmean(run.clean for run in runs) for runs in tasks])
            print(f"{axis.label} {size:g}: {percents[-1]}", flush=True)
        first, second = zip(*percents, strict=True)
        panel.axvspan(0, axis.rough, color="0.92", label="the rough world")
        panel.plot(axis.sizes, first, "o-", label="Task 1")
        panel.plot(axis.sizes, second, "s--", markerfacecolor="none", label="Task 2")
        panel.set(xlabel=axis.label, xlim=(0, 1.06 * axis.sizes[-1]), ylim=(-5, 105))
    figure.axes[0].legend(loc="lower left")
    figure.supylabel("clean runs, %")
    figure.suptitle(f"One error at a time, with no calibration ({len(seeds)} runs a point)")
    figure.savefig(file, dpi=90)
    return every


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("shares", "errors", "plot"))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=5000)
    parser.add_argument("--camera", action="store_true", help="the real detector; much slower")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path("tolerances.png"), help="the plot's file")
    given = parser.parse_args()
    settings = changed(Settings(), {"sim.geometric": not given.camera})
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    Planner(settings).warm_up()
    warm_up()
    print(f"Detector: {describe_detector(settings)}")
    with local_workers(given.jobs) as workers:
        if given.what == "plot":
            runs = plot(workers, settings, seeds, given.out)
        else:
            runs = (shares if given.what == "shares" else errors)(workers, settings, seeds)
    print(f"{(wrong := sum(run.wrong for run in runs))} wrong in {len(runs)} runs")
    raise SystemExit(bool(wrong))


if __name__ == "__main__":
    main()
