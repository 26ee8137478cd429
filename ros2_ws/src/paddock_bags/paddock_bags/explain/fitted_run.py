"""A recorded run of Task 1 or Task 2, with the car that was fitted to it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from paddock_bags.explain.analysis import Analysis
from paddock_bags.read.locate import locate
from paddock_bags.run_folder import ROBOT_YAML
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_missions.calibration.runs import RunFit
from paddock_serial.flashed import Flashed


@dataclass(frozen=True, slots=True, kw_only=True)
class FittedRun:
    """`settings` are those that the car drove with."""

    path: Path
    analysis: Analysis
    settings: Settings
    fit: RunFit

    def check_same_car(self, settings: Settings) -> None:
        """Scales and angles hold only for a board that is flashed as it was."""
        vehicle = replace(self.settings.vehicle, top_speed_mps=settings.vehicle.top_speed_mps)
        if complaint := Flashed.of(vehicle, self.settings.board).complaint(settings):
            raise InputError(
                f"in this run {complaint}; give the robot.yaml that it drove with as --config"
            )


def fitted_run(path: Path, note: Callable[[str], None]) -> FittedRun:
    """`note` is told which run of a folder was taken, and what could not be read."""
    recording = locate(path)
    analysis = Analysis(recording)
    for text in filter(None, [recording.choice]):
        note(text)
    for text in analysis.warnings:
        note(f"{recording.path}: {text}")
    if (settings := analysis.notes.settings) is None:
        raise InputError(f"{recording.path}: no {ROBOT_YAML} lies with it, so its car is unknown")
    if analysis.fit is None:
        raise InputError(f"{recording.path}: it holds no run of Task 1 or Task 2")
    return FittedRun(path=recording.path, analysis=analysis, settings=settings, fit=analysis.fit)
