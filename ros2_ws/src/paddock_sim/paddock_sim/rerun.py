"""Sets a recorded run up to be driven again: its layout as the car knew it, and the fitted car."""

from dataclasses import replace

from paddock_bags.explain.analysis import Analysis
from paddock_bags.explain.layout import arena_document, course_document
from paddock_bags.explain.task1 import Task1Explanation
from paddock_bags.explain.task2 import Task2Explanation
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_missions.calibration import findings
from paddock_missions.calibration.runs import RunFit
from paddock_missions.stage import Note
from paddock_sim.calibration import LINK_DELAY_S
from paddock_sim.rough import NOT_IN_GAZEBO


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
            return arena_document(run)
        case Task2Explanation() as run if task == "task2":
            return course_document(run, note)
    other = "task2" if isinstance(analysis.mission, Task2Explanation) else "task1"
    raise InputError(f"it is no run of {task}; `paddock sim {other}` drives it again")
