"""Runs the cases of a sweep, records its failures, and compares its settings."""

import json
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from copy import copy
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import quote

import typer
from rich import box
from rich.progress import track
from rich.table import Table
from rich.text import Text

from paddock_bags.run_folder import ROBOT_YAML
from paddock_cli.options import notices, screen
from paddock_cli.sim.command import Backend, setup_keys
from paddock_core.disk import write_whole
from paddock_core.errors import InputError
from paddock_core.processes import usable_cores
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.settings.paths import runs_path
from paddock_missions.calibration.figure import suits_arena
from paddock_missions.estimation.estimator import warm_up
from paddock_missions.score import Trial
from paddock_missions.spec import Node, load_spec, resolve
from paddock_missions.stage import Stage
from paddock_planning.task1.planner import Planner
from paddock_sim.calibration import try_calibrating
from paddock_sim.fast import Car
from paddock_sim.judging import judge, read_log
from paddock_sim.sweep import dask_workers, local_workers, tally, trial_of, try_stage
from paddock_sim.tablet.script import ScriptedTablet

MAX_RECORDED = 50


def calibrate_cases(
    cases: Sequence[tuple[str, Stage]], backend: Backend, jobs: int | None, scheduler: str | None
) -> tuple[list[tuple[str, Stage]], int]:
    """Also returns how many cars' calibrations were refused. Those run as they were."""
    cars = list(dict.fromkeys(stage.settings for _, stage in cases))
    if not all(suits_arena(car.vehicle) for car in cars):
        raise InputError("--calibrate drives in the arena, which is too small for this vehicle")
    if not scheduler:
        warm_up()
    fitted, attempt = {}, partial(try_calibrating, gazebo=backend is Backend.GAZEBO)
    with _workers(len(cars), jobs, scheduler) as workers:
        done = zip(cars, workers.map(attempt, cars), strict=True)
        for car, answer in track(done, "Calibrating", len(cars), console=notices, transient=True):
            if isinstance(answer, Settings):
                fitted[car] = answer
            else:
                notices.print(f"seed {car.sim.seed} runs uncalibrated: {answer}")
    calibrated = [(params, copy(stage)) for params, stage in cases]
    for _, stage in calibrated:
        stage.settings = fitted.get(stage.settings, stage.settings)
    return calibrated, len(cars) - len(fitted)


def _workers(
    tasks: int, jobs: int | None, scheduler: str | None
) -> AbstractContextManager[Executor]:
    jobs = min(jobs or usable_cores(), tasks)
    return dask_workers(scheduler) if scheduler else local_workers(jobs)


def run_cases(
    cases: Sequence[tuple[str, Stage]], backend: Backend, jobs: int | None, scheduler: str | None
) -> list[Trial[Stage]]:
    """A case is the name of a set of settings, and a stage that has them."""
    settings = cases[0][1].settings
    spec = load_spec(settings.sim.task)
    if spec.sweep_page:
        runs_path(settings).mkdir(parents=True, exist_ok=True)
    if Node.PLANNER in spec.components and not scheduler:
        # Workers inherit the kernels, or find them on disk, so they are compiled once.
        Planner(Settings()).warm_up()
    attempt = try_stage if backend is Backend.FAST else partial(try_on_graph, backend)
    # `ros` keeps to the wall clock, so runs that share cores would make each other late.
    jobs = jobs or (1 if backend is Backend.ROS else None)
    with _workers(len(cases), jobs, scheduler) as workers:
        done = zip(cases, workers.map(attempt, [stage for _, stage in cases]), strict=True)
        shown = track(done, "Running", len(cases), console=notices, transient=True)
        # Our own stages share their settings, where each worker's copy has them all to itself.
        return [replace(trial, params=params, stage=stage) for (params, stage), trial in shown]


def try_on_graph(backend: Backend, stage: Stage) -> Trial[Stage]:
    """No run repeats exactly there, so each is recorded, and kept if it is not clean."""
    from paddock_cli.sim.ros_backend import run_on_ros

    tablet = ScriptedTablet(stage.arena, stage.settings.task1)
    with tempfile.TemporaryDirectory(prefix="paddock-case-") as scratch:
        placed = changed(stage.settings, {"sim.arena": _write_layout(stage, Path(scratch))})
        folder = run_on_ros(placed, tablet, lambda _: None, backend is Backend.GAZEBO, True)
    verdict = judge(stage, log := read_log(stage, folder), tablet)
    if verdict.clean:
        shutil.rmtree(folder)
        verdict = replace(verdict, run_dir=None)
    return trial_of(stage, log, verdict)


def report(
    head: dict[str, object], trials: list[Trial[Stage]], backend: Backend, as_json: bool
) -> NoReturn:
    results = _results(trials, backend)
    if page := load_spec(str(head["task"])).sweep_page:
        folder = runs_path(trials[0].stage.settings).resolve()
        links = (_link(result["report"], folder) for result in results)
        linked = [replace(trial, report=link) for trial, link in zip(trials, links, strict=True)]
        head["page"] = _write_page(resolve(page)(linked), folder)
    detectors = {result["params"]: result["detector"] for result in results}
    head["detector"], total = "; ".join(dict.fromkeys(detectors.values())), tally(trials)
    compared = [
        {"params": name, "detector": detector, **tally([t for t in trials if t.params == name])}
        for name, detector in detectors.items()
    ]
    if as_json:
        print(json.dumps({**head, **total, "comparison": compared, "results": results}))
    else:
        screen.print(_table(compared))
        if total["cards"]:
            screen.print(f"Detector: {head['detector']}")
        if head.get("page"):
            screen.print(f"Paths and reports: {head['page']}")
    raise typer.Exit(0 if total["clean"] == total["runs"] else 1)


def _results(trials: list[Trial[Stage]], backend: Backend) -> list[dict[str, Any]]:
    results, failed = [], 0
    for trial in trials:
        stage, verdict, repeat, page = trial.stage, trial.verdict, None, None
        if not verdict.clean:
            seed, failed = stage.settings.sim.seed, failed + (backend is Backend.FAST)
            faults = "; ".join([verdict.reason, *verdict.blemishes])
            notices.print(f"{stage.name}, seed {seed}: {faults}")
        if not verdict.clean and failed <= MAX_RECORDED:
            # One seed gives one run, so a failure can be recorded afterwards, and on this machine.
            verdict = Car(stage).run(record=True) if backend is Backend.FAST else verdict
            repeat = verdict.run_dir and _repeat_command(stage, Path(verdict.run_dir), backend)
            notices.print(f"  {repeat or 'It could not be recorded.'}", style="dim")
            page = verdict.run_dir and _write_report(Path(verdict.run_dir))
        run = {"params": trial.params, **setup_keys(stage, backend), **verdict.as_json()}
        more = {"off_path": trial.off_path, "repeat": repeat, "report": page}
        results.append({**run, **more, **trial.keys})
    if failed > MAX_RECORDED:
        notices.print(f"Only the first {MAX_RECORDED} of {failed} failed runs were recorded.")
    return results


def _write_report(run: Path) -> str | None:
    # Only here: it loads matplotlib.
    from paddock_bags.report_page import write_report

    try:
        return str(write_report(run))
    # A fault in a mission's figure or explanation must not cost the sweep its results.
    except Exception as error:
        notices.print(f"  Its report is not written: {error}")
        return None


def _link(file: str | None, folder: Path) -> str:
    """Relative where it can be, so that it still works once the folder is moved."""
    if file is None:
        return ""
    path = Path(file).resolve()
    inside = path.is_relative_to(folder)
    return quote(path.relative_to(folder).as_posix()) if inside else path.as_uri()


def _repeat_command(stage: Stage, folder: Path, backend: Backend) -> str | None:
    try:
        file = _write_layout(stage, folder)
    except OSError as error:
        notices.print(f"{folder / stage.file_name} is not written: {error.strerror}")
        return None
    sim = stage.settings.sim
    command = ["paddock", "sim", sim.task, *filter(None, [file])]
    if backend is not Backend.FAST:
        perception = "geometric" if sim.geometric else "camera"
        command += ["--backend", backend, "--perception", perception, "--seed", str(sim.seed)]
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join([*command, "--config", str(folder / ROBOT_YAML)])


def _write_layout(stage: Stage, folder: Path) -> str:
    """The file's name, or nothing for a stage that follows from its seed alone."""
    if stage.document is None:
        return ""
    (folder / stage.file_name).write_text(json.dumps(stage.document) + "\n", "utf-8")
    return str(folder / stage.file_name)


def _write_page(html: str, folder: Path) -> str | None:
    file = folder / f"sweep_{datetime.now(UTC):%Y-%m-%d_%H-%M-%S_%f}.html"
    try:
        write_whole(file, html, file.with_suffix(".new"))
    except OSError as error:
        notices.print(f"{file} is not written: {error.strerror}")
        return None
    return str(file)


def _table(compared: list[dict[str, Any]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    table.add_column("settings", overflow="fold")
    for heading in ("runs", "clean", "cards read", "complete", "mean time", "wrong", "OFF_PATH"):
        table.add_column(heading, justify="right")
    for t in compared:
        mean = "" if t["mean_time_s"] is None else f"{t['mean_time_s']:.1f} s"
        read = f"{t['cards_read']} of {t['cards']}"
        cells = t["runs"], t["clean"], read, t["complete"], mean, t["wrong_reports"], t["off_path"]
        table.add_row(Text(t["params"]), *map(str, cells))
    return table
