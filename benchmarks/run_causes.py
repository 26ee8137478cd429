"""How often `bag-debug` names a scheduled fault, and `bag replay` finds an unchanged run the same.

Each fault is staged in generated arenas and courses, at a time that varies with the seed. The
baseline is the same runs with no fault, in which nothing should be blamed on a fault.
"""

import argparse
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.progress import track
from rich.table import Table

from paddock_bags.explain.analysis import Analysis
from paddock_bags.explain.timeline import Selection
from paddock_bags.read.locate import locate
from paddock_bags.replay.engine import replay
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.spec import stage_of
from paddock_sim.fast import Car
from paddock_sim.tablet.script import ScriptedTablet

AT = "a time"
NONE = "no fault"
FAULTS: dict[str, tuple[dict[str, object], str]] = {
    NONE: ({}, ""),
    "reboot": ({"reboot_at_s": AT}, "rebooted"),
    "dead UART": ({"cut_uart_at_s": AT}, "serial link went down"),
    "frozen camera": ({"freeze_camera_at_s": AT}, "camera went down"),
    "lost bytes": ({"lost_bytes": 0.002}, "lost or garbled"),
    "garbled bytes": ({"garbled_bytes": 0.02}, "lost or garbled"),
    "turned by 15°": ({"push_at_s": AT, "push_m": 0, "push_deg": 15}, "pushed"),
    "slid by 0.1 m": ({"push_at_s": AT}, "pushed"),
}


def record(task: str, seed: int, faults: dict[str, object], folder: Path) -> tuple[Path, Settings]:
    at_s = 1 + seed % 7
    changes = {f"faults.{name}": at_s if value == AT else value for name, value in faults.items()}
    common = {"sim.geometric": True, "sim.seed": seed, "recorder.runs_dir": str(folder)}
    stage = stage_of(changed(Settings(), {"sim.task": task, **common, **changes}))
    car = Car(stage)
    car.play(ScriptedTablet(stage.arena, stage.settings.task1), record=True)
    assert car.log.folder
    return car.log.folder, stage.settings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=7, help="runs of each fault in each task")
    parser.add_argument("--only", choices=FAULTS, action="append", help="only this fault")
    parser.add_argument("--out", type=Path, help="keep the runs in this folder")
    options = parser.parse_args()
    faults, tasks = options.only or list(FAULTS), ("task1", "task2")
    cases = [(f, task, n) for f in faults for task in tasks for n in range(1, options.seeds + 1)]
    right, same, notices = Counter[tuple[str, str]](), Counter[str](), Console(stderr=True)
    with TemporaryDirectory() as scratch:
        for fault, task, seed in track(cases, "Driving", console=notices):
            folder = (options.out or Path(scratch)) / f"{fault}-{task}-{seed}"
            run, settings = record(task, seed, FAULTS[fault][0], folder)
            analysis = Analysis(locate(run), Selection())
            first = (analysis.first_problem or "").split("; then ")[0]
            named = analysis.incidents.first is None if fault == NONE else FAULTS[fault][1] in first
            right[fault, task] += named
            same[fault] += not replay(locate(run), settings).differences
            if not named:
                notices.print(f"{folder.name}: {analysis.first_problem}", markup=False)
    table = Table("fault", "Task 1: right", "Task 2: right", "replays the same")
    for fault in faults:
        shares = (f"{right[fault, task]} of {options.seeds}" for task in tasks)
        table.add_row(fault, *shares, f"{same[fault]} of {2 * options.seeds}")
    Console().print(table)


if __name__ == "__main__":
    main()
