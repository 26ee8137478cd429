"""`paddock calibrate`: measures a real or a simulated car, and writes the settings that fit it."""

import json
from contextlib import ExitStack
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from paddock_cli.car.calibrated_file import check_writable, write_settings
from paddock_cli.options import AsJson, Changes, Config, Profile, notices, settings_from
from paddock_cli.sim.command import Perception, PerceptionFlag, Seed, WorldFlag
from paddock_core.errors import InputError, naming
from paddock_core.settings import Settings

if TYPE_CHECKING:
    from paddock_missions.calibration.drive import CalibrationDrive
    from paddock_missions.calibration.fit import Calibration

_WRITE = "Write a whole robot.yaml. If it exists, it is read first, in place of --config."
_TAPE = "From the middle of the front bumper to the nearest point of the block, at the start."
_NO_BLOCK = "Measure only the steering and the top speed, on open ground."
_FROM = "Fit recorded runs of Task 1 or Task 2, and do not drive."
_DESCRIBE_THE_CAR = "vehicle", "board", "camera", "tracker"


class Car(StrEnum):
    REAL = "car"
    FAST = "fast"
    GAZEBO = "gazebo"


def calibrate(
    more_runs: Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="")] = None,
    backend: Annotated[
        Car, typer.Option(help="The car on serial.port, or a simulated one.")
    ] = Car.REAL,
    write: Annotated[Path | None, typer.Option(metavar="FILE", help=_WRITE)] = None,
    tape: Annotated[float | None, typer.Option(metavar="METRES", help=_TAPE)] = None,
    no_block: Annotated[bool, typer.Option("--no-block", help=_NO_BLOCK)] = False,
    runs: Annotated[list[Path] | None, typer.Option("--from", metavar="RUN...", help=_FROM)] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before the car moves.")] = False,
    world: WorldFlag = None,
    seed: Seed = None,
    perception: PerceptionFlag = None,
    as_json: AsJson = False,
    config: Config = None,
    profile: Profile = None,
    changes: Changes = None,
) -> None:
    """Measure the car's gyro, wheels, camera mount and steering.

    With no --write, exits with 1 if the turning radius, top speed or steering lag is 5% off.
    """
    from paddock_cli.car import calibration_report as report

    if more_runs and not runs:
        raise InputError(f"{more_runs[0]}: put --from or --write before it")
    simulated: dict[str, object] = {"--world": world, "--seed": seed, "--perception": perception}
    if runs:
        driving = {"--backend": backend is not Car.REAL, "--tape": tape, "--no-block": no_block}
        _refuse(simulated | driving, "is for a drive, and --from drives nothing")
    elif backend is Car.REAL:
        _refuse(simulated, "is for a simulated car; add --backend fast")
    else:
        _refuse({"--tape": tape}, "is for the real car; a simulation reads its own")
    if write:
        check_writable(write)
        if write.exists() and (profile or (config and config.resolve() != write.resolve())):
            raise InputError(
                f"--write {write} exists, and its other values would be lost: "
                "name a new file, or leave out --config and --profile"
            )
        config = write if write.exists() else config
    geometric = perception and perception is Perception.GEOMETRIC
    flags = {"sim.world": world and world.value, "sim.seed": seed, "sim.geometric": geometric}
    settings, truth = settings_from(config, changes, flags, profile=profile), dict[str, float]()
    if runs:
        found = _fit_runs([*runs, *(more_runs or [])], settings)
    else:
        drive = _plan_drive(settings, no_block, tape, writes=write is not None)
        if backend is Car.REAL:
            found = _drive_car(drive, tape, yes)
        else:
            found, truth = _simulate(settings, drive, backend)
    answer = {"backend": None if runs else backend, **report.as_json(found, settings, truth)}
    if write:
        answer["notes"] += _write(
            write, found, settings, settings_from(config, [], profile=profile)
        )
    answer["file"] = write and str(write)
    if as_json:
        print(json.dumps(answer))
    else:
        report.show(answer)
    raise typer.Exit(0 if write or answer["ok"] else 1)


def _refuse(options: dict[str, object], reason: str) -> None:
    for option, value in options.items():
        if value is not None and value is not False:
            raise InputError(f"{option} {reason}")


def _plan_drive(
    settings: Settings, no_block: bool, tape_m: float | None, writes: bool
) -> "CalibrationDrive":
    """Where nothing is to be written, a car that sees no block has its steering measured."""
    from paddock_missions.calibration import figure
    from paddock_missions.calibration.drive import CalibrationDrive

    vehicle, (least_m, most_m) = settings.vehicle, figure.BLOCK_RANGE_M
    may_see = figure.suits_arena(vehicle) and not no_block
    if tape_m is not None and not may_see:
        raise InputError("--tape measures the way to the block, and this drive uses none")
    if tape_m is not None and not least_m <= tape_m <= most_m:
        raise InputError(f"--tape is {tape_m:g}, but must be {least_m:g} to {most_m:g} metres")
    needs_block = may_see and (writes or tape_m is not None)
    in_arena = needs_block or (may_see and figure.reaches_top_speed_in_arena(vehicle))
    return CalibrationDrive(settings, in_arena=in_arena, needs_block=needs_block)


def _drive_car(drive: "CalibrationDrive", tape_m: float | None, yes: bool) -> "Calibration":
    from paddock_cli.board_link import Arrivals, run_on_port
    from paddock_cli.camera_link import watching
    from paddock_missions.calibration.figure import describe_room
    from paddock_missions.calibration.fit import fit_drive

    settings, arrivals = drive.record.settings, Arrivals()
    if not yes:
        room = describe_room(settings.vehicle, drive.in_arena)
        typer.confirm(f"{room} Drive?", abort=True, err=True)
    with notices.status("Driving"), ExitStack() as cleanup:
        if drive.in_arena:
            cleanup.enter_context(watching(settings, lambda *message: arrivals.put(message)))
        run_on_port(settings, [drive], lambda: drive.finished, arrivals)
    with notices.status("Fitting"):
        return fit_drive(drive, tape_m)


def _simulate(
    settings: Settings, drive: "CalibrationDrive", backend: Car
) -> tuple["Calibration", dict[str, float]]:
    from paddock_sim.calibration import simulate_calibration, true_values

    gazebo = backend is Car.GAZEBO
    with notices.status("Driving"):
        return simulate_calibration(settings, drive, gazebo), true_values(settings, gazebo)


def _fit_runs(paths: list[Path], settings: Settings) -> "Calibration":
    from paddock_bags.explain.fitted_run import fitted_run
    from paddock_missions.calibration import findings
    from paddock_missions.calibration.fit import Calibration

    fits, notes = {}, []
    for path in paths:
        with notices.status(f"Fitting {path}"):
            run = fitted_run(path, notices.print)
        with naming(run.path):
            run.check_same_car(settings)
        if run.fit.slide or run.fit.turned_s is not None:
            notes.append(f"{run.path} is left out: the car was pushed in it.")
        else:
            fits[run.path.resolve()] = run.fit.learnt
    found = findings.shown(findings.pooled(fits.values()))
    each_shows = {setting for learnt in fits.values() for setting in findings.shown(learnt)}
    if disputed := sorted(each_shows - found.keys()):
        notes.append(
            f"The runs disagree on {', '.join(disputed)}. Did the car change between them?"
        )
    if not found:
        raise InputError(" ".join(["these runs show none of the car's values.", *notes]))
    if "vehicle.wheel_scale" in found:
        notes.append(findings.NO_TAPE)
    return Calibration(found=found, notes=tuple(notes))


def _write(file: Path, found: "Calibration", driven: Settings, own: Settings) -> list[str]:
    """Of `--set`, only what describes the car is kept. Returns what the user should know."""
    from paddock_serial.flashed import Flashed

    described = {section: getattr(driven, section) for section in _DESCRIBE_THE_CAR}
    fitted, notes = found.applied_to(replace(own, **described)), []
    if complaint := Flashed.of(own.vehicle, own.board).complaint(fitted):
        notes.append(f"Flash the board with this file, if {complaint}.")
    if kept := write_settings(file, fitted):
        notes.append(f"The file as it was, with its comments, is kept as {kept}.")
    return notes
