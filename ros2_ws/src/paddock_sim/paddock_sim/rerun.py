"""Sets a recorded run up to be driven again: its layout as the car knew it, and the fitted car."""

from collections import Counter
from dataclasses import replace
from statistics import fmean

from paddock_bags.explain.analysis import Analysis
from paddock_bags.explain.task1 import Task1Explanation
from paddock_bags.explain.task2 import Task2Explanation
from paddock_core.arena import task2
from paddock_core.errors import InputError
from paddock_core.geometry import clamp
from paddock_core.settings import Settings
from paddock_core.signals import Side
from paddock_missions.calibration import findings
from paddock_missions.calibration.runs import RunFit
from paddock_missions.stage import Note
from paddock_sim.calibration import LINK_DELAY_S
from paddock_sim.rough import NOT_IN_GAZEBO
from paddock_sim.task2.course import Task2Course


def beliefs_of(recorded: Settings) -> Settings:
    """The car's own settings, with nothing of how that run was simulated or recorded."""
    usual, sections = Settings(), ("sim", "world", "truth", "faults", "recorder")
    return replace(recorded, **{section: getattr(usual, section) for section in sections})


def fitted_truth(fit: RunFit, recorded: Settings, gazebo: bool) -> dict[str, float]:
    """By setting. What the run did not show is as the car then believed."""
    found = findings.shown(fit.learnt)
    values = {
        f"truth.{quantity.name}": (
            found[setting].value if setting in found else findings.stated(recorded, setting)
        )
        for setting, quantity in findings.QUANTITIES.items()
    }
    values["world.command_lag_s"] = round(values.pop("truth.command_delay_s") - LINK_DELAY_S, 2)
    values["world.servo_response_s"] = values.pop("truth.servo_response_s")
    values |= {f"truth.{each.setting}": each.value for each in fit.start}
    return {
        name: round(findings.in_range(name, value), 4)
        for name, value in values.items()
        if not (gazebo and name in NOT_IN_GAZEBO)
    }


def layout_of(analysis: Analysis, task: str, note: Note) -> dict[str, object]:
    """As its file would hold it. `note` is told of what had to be assumed."""
    match analysis.mission:
        case Task1Explanation() as run if task == "task1":
            return _arena(run)
        case Task2Explanation() as run if task == "task2":
            return _course(run, note).as_document()
    other = "task2" if isinstance(analysis.mission, Task2Explanation) else "task1"
    raise InputError(f"it is no run of {task}; `paddock sim {other}` drives it again")


def _arena(run: Task1Explanation) -> dict[str, object]:
    read = Counter(target.symbol for target in run.targets.values())
    symbols = {n: {"symbol": t.symbol} for n, t in run.targets.items() if read[t.symbol] == 1}
    obstacles = [
        {"id": each.id, "x": each.x, "y": each.y, "face": each.face.value}
        | symbols.get(each.id, {})
        for each in run.arena.obstacles
    ]
    return {"obstacles": obstacles}


def _course(run: Task2Explanation, note: Note) -> Task2Course:
    measured = run.summary()["task2"]

    def length_m(key: str, allowed: tuple[float, float]) -> float:
        if (value := measured[key]) is None:
            note(f"the run did not measure {key}, so {(value := fmean(allowed)):g} m is assumed")
        return round(clamp(value, *allowed), 3)

    def arrow(number: int) -> Side:
        if number not in run.arrows:
            note(f"the run did not read arrow {number}, so left is assumed")
        return run.arrows[number].side if number in run.arrows else Side.LEFT

    return Task2Course(
        length_m("gap1_m", task2.GAPS_M),
        length_m("gap2_m", task2.GAPS_M),
        length_m("obstacle2_m", task2.LENGTHS_M),
        task2.LEAST_WALL_CLEARANCE_M,
        (arrow(1), arrow(2)),
    )
