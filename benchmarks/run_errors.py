"""How often `bag-debug` names one planted error of the car, and gives its value.

Each error is at an end of its range in the rough world, alone, in the default world. It is named
rightly if the value given is within a third of the error of the truth. The baseline is runs with no
error, in which nothing should be named. No run should be taken for pushed.
"""

import argparse
import shutil
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.progress import track
from rich.table import Table

from paddock_bags.explain.analysis import Analysis
from paddock_bags.explain.report import report
from paddock_bags.read.locate import locate
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.spec import stage_of
from paddock_sim.calibration import LINK_DELAY_S
from paddock_sim.fast import Car
from paddock_sim.rough import RANGES

NONE = "no error"
TASKS = "task1", "task2"
NO_SETTING = (
    *("truth.friction_duty", "truth.battery_v", "truth.exposure_s", "truth.readout_s"),
    *("truth.block_offset_m", "truth.block_turn_deg"),
)
"""`robot.yaml` cannot take these out, so nothing should be named for them either."""
PLANTED = [
    (name, value)
    for name, ends in RANGES.items()
    for value in dict.fromkeys((ends.low, ends.high))
    if value and name not in ("truth.steer_time_s", "truth.free_speed_mps")
]


def drive(task: str, seed: int, changes: dict[str, object], folder: Path) -> Path:
    common = {"sim.task": task, "sim.seed": seed, "recorder.runs_dir": str(folder)}
    car = Car(stage_of(changed(Settings(), common | changes)))
    car.run(record=True)
    assert car.log.folder
    return car.log.folder


def judge(run: Path, name: str, value: float) -> list[str]:
    """What can be said of `bag-debug`'s account: right, other and pushed."""
    whole = report(Analysis(locate(run)))
    key = name.split(".")[-1].replace("command_lag", "command_delay")
    true = value + LINK_DELAY_S * (key == "command_delay_s")
    marks = ["pushed"] * any("pushed" in event["text"] for event in whole["timeline"])
    named = {off["name"]: off for off in whole["summary"]["settings_off"]}
    if (off := named.pop(key, None)) and abs(off["value"] - true) <= abs(true - off["stated"]) / 3:
        marks.append("right")
    return marks + ["other"] * bool(named)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="runs of each error in each task")
    parser.add_argument("--plain", type=int, default=50, help="runs with no error in each task")
    parser.add_argument("--seed", type=int, default=1, help="of the first run")
    parser.add_argument("--only", default="", help="only the errors whose names hold this")
    parser.add_argument("--perception", choices=("geometric", "camera"), default="geometric")
    parser.add_argument("--out", type=Path, help="keep the runs in this folder")
    options = parser.parse_args()
    errors = [(NONE, 0.0)] * options.plain
    errors += [each for each in PLANTED if options.only in each[0] for _ in range(options.seeds)]
    cases = [(task, seed, *e) for seed, e in enumerate(errors, options.seed) for task in TASKS]
    marks: dict[tuple[str, float], Counter[str]] = defaultdict(Counter)
    with TemporaryDirectory() as scratch:
        for task, seed, name, value in track(cases, "Driving", console=Console(stderr=True)):
            folder = (options.out or Path(scratch)) / f"{name}={value:g},{task},{seed}"
            changes: dict[str, object] = {"sim.geometric": options.perception == "geometric"}
            run = drive(task, seed, changes | ({} if name == NONE else {name: value}), folder)
            said = judge(run, name, value)
            marks[name, value].update(["runs", *said, *[task] * ("right" in said)])
            if not options.out:
                shutil.rmtree(folder)

    table = Table("error", "runs", "right, Task 1", "right, Task 2", "another named", "pushed")
    total = Counter[str]()
    for (name, value), counts in marks.items():
        has_name = name not in (NONE, *NO_SETTING)
        total += counts if has_name else Counter()
        right = (str(counts[task]) if has_name else "" for task in TASKS)
        label = name if name == NONE else f"{name} {value:g}"
        table.add_row(
            label, str(counts["runs"]), *right, str(counts["other"]), str(counts["pushed"])
        )
    Console(width=100).print(table)
    print(f"Named rightly: {total['right']} of {total['runs']} runs with an error that has a name.")


if __name__ == "__main__":
    main()
