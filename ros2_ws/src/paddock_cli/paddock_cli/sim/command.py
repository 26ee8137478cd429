"""`paddock sim task1` and `task2`: one simulated run, with its progress and its result."""

import json
import os
from collections.abc import Callable
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer
from rich import box
from rich.table import Table

from paddock_cli.options import (
    ArenaFile,
    AsJson,
    Changes,
    Config,
    notices,
    screen,
    settings_from,
)
from paddock_cli.sim.progress import RunProgress
from paddock_core.arena.cards import NAMES
from paddock_core.errors import InputError
from paddock_core.settings import Settings

if TYPE_CHECKING:
    from paddock_core.arena.layout_file import Layout
    from paddock_sim.evidence import Evidence
    from paddock_sim.stage import SprintStage, Stage
    from paddock_sim.tablet.script import ScriptedTablet
    from paddock_sim.task1.verdict import Verdict
    from paddock_sim.task2.verdict import SprintVerdict


class Backend(StrEnum):
    FAST = "fast"
    ROS = "ros"
    GAZEBO = "gazebo"


class Perception(StrEnum):
    CAMERA = "camera"
    GEOMETRIC = "geometric"


BackendFlag = Annotated[
    Backend,
    typer.Option(help="One process on a virtual clock, the real ROS graph, or that in Gazebo."),
]
Gui = Annotated[bool, typer.Option("--gui", help="Open Gazebo's window.")]
PerceptionFlag = Annotated[
    Perception | None,
    typer.Option(help="The detector on rendered frames (the default), or a stand-in."),
]
Seed = Annotated[
    int | None, typer.Option(metavar="N", help="Draws the symbols, room and car's errors.")
]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where the run's folder goes; by default runs.")
]


def task1(
    arena_file: ArenaFile,
    backend: BackendFlag = Backend.FAST,
    perception: PerceptionFlag = None,
    seed: Seed = None,
    out: Out = None,
    as_json: AsJson = False,
    config: Config = None,
    changes: Changes = None,
    gui: Gui = False,
) -> None:
    """Visit each obstacle and read its card. Exits with 1 if the run is not clean."""
    flags = _flags("task1", arena_file, perception, seed, out) | _window(gui, backend)
    settings = settings_from(config, changes, flags)

    layout, settings = read_layout(arena_file, settings, notices.print)

    from paddock_sim.stage import set_stage
    from paddock_sim.tablet.script import ScriptedTablet

    stage = set_stage(layout, settings)
    with RunProgress(len(stage.symbols)) as progress:
        from paddock_sim.task1.verdict import judge

        tablet = ScriptedTablet(stage.given, settings.task1, progress.hear)
        verdict = judge(_run(backend, settings, stage, tablet, progress), stage, tablet, settings)
    if not as_json:
        table = Table("obstacle", "card", "reported", "", box=box.SIMPLE_HEAD)
        for target in verdict.targets:
            mark = {None: "missed", target.truth: "right"}.get(target.reported, "WRONG")
            mark += ": no view of it can be reached" * target.excused
            table.add_row(str(target.id), _card(target.truth), _card(target.reported), mark)
        screen.print(table)
    score = f"{verdict.points} points"
    if verdict.ranked_s is not None:
        score += f", with the last id after {verdict.ranked_s:.1f} s"
    _finish(verdict, score, backend, settings, progress.wall_s, as_json)


def task2(
    course_file: Annotated[Path, typer.Argument(metavar="COURSE", help="JSON or YAML.")],
    backend: BackendFlag = Backend.FAST,
    perception: PerceptionFlag = None,
    seed: Seed = None,
    out: Out = None,
    as_json: AsJson = False,
    config: Config = None,
    changes: Changes = None,
    gui: Gui = False,
) -> None:
    """Sprint round two obstacles and park. Exits with 1 if the run is not clean."""
    flags = _flags("task2", course_file, perception, seed, out) | _window(gui, backend)
    settings = settings_from(config, changes, flags)

    from paddock_sim.task2.course import load_course

    course = load_course(course_file, notices.print)
    warn_of_start(settings, notices.print)
    with RunProgress(len(course.arrows), "starting") as progress:
        from paddock_sim.tablet.script import ScriptedTablet
        from paddock_sim.task2.verdict import SprintCase, judge_sprint

        case, tablet = (
            SprintCase("", course, settings),
            ScriptedTablet(None, settings.task1, progress.hear),
        )
        verdict = judge_sprint(case, _run(backend, settings, case.stage, tablet, progress), tablet)
    if not as_json and (length_m := verdict.obstacle2_measured_m) is not None:
        measured = f"{length_m:.3f} m by {verdict.measured_by}"
        screen.print(f"Obstacle 2 is {course.obstacle2_m:g} m long; the car measured {measured}")
    score = f"{verdict.time_s + verdict.penalty_s:.1f} s"
    score += f", of which {verdict.penalty_s:g} s are penalties" * bool(verdict.penalty_s)
    _finish(verdict, score, backend, settings, progress.wall_s, as_json)


def read_layout(
    file: Path, settings: Settings, note: Callable[[str], None]
) -> tuple["Layout", Settings]:
    """With the settings for the start that it states."""
    from paddock_core.arena.layout_file import load_arena
    from paddock_core.arena.start import task1_start, with_stated_start

    layout = load_arena(file, settings.vehicle, task1_start(settings))
    settings, warning = with_stated_start(settings, layout.start)
    for text in filter(None, (*layout.notes, warning)):
        note(f"{file}: {text}")
    warn_of_start(settings, note)
    return layout, settings


def warn_of_start(settings: Settings, note: Callable[[str], None]) -> None:
    from paddock_core.arena.start import start_warning

    if warning := start_warning(settings, settings.sim.task):
        note(f"Warning: {warning}")


def _flags(
    task: str, file: Path, perception: Perception | None, seed: int | None, out: Path | None
) -> dict[str, object]:
    return {
        "sim.task": task,
        "sim.arena": str(file),
        "sim.seed": seed,
        "sim.geometric": perception and perception is Perception.GEOMETRIC,
        "recorder.runs_dir": out and str(out),
        "recorder.mode": "sim",
    }


def _window(gui: bool, backend: Backend) -> dict[str, object]:
    if gui and backend is not Backend.GAZEBO:
        raise InputError("--gui opens Gazebo's window, so it needs --backend gazebo")
    return {"sim.gui": gui}


def _run(
    backend: Backend,
    settings: Settings,
    stage: "Stage | SprintStage",
    tablet: "ScriptedTablet",
    progress: RunProgress,
) -> "Evidence":
    from paddock_cli.sim.ros_backend import run_on_ros
    from paddock_sim.evidence import read_evidence
    from paddock_sim.fast import Car, run_recorded

    if backend is not Backend.FAST:
        return read_evidence(run_on_ros(settings, tablet, progress.say, backend is Backend.GAZEBO))
    car = Car(settings, stage)
    return read_evidence(run_recorded(car, settings, stage, tablet), car.evidence)


def _finish(
    verdict: "Verdict | SprintVerdict",
    score: str,
    backend: Backend,
    settings: Settings,
    wall_s: float,
    as_json: bool,
) -> NoReturn:
    from paddock_sim.vehicle.geometric import describe_detector

    sim, detector = settings.sim, describe_detector(settings)
    used = Perception.GEOMETRIC if sim.geometric else Perception.CAMERA
    if as_json:
        head = {"task": sim.task, "backend": backend, "perception": used, "seed": sim.seed}
        print(
            json.dumps(
                {**head, "detector": detector, **asdict(verdict), "wall_s": round(wall_s, 3)}
            )
        )
    else:
        _show(verdict, f"{backend} backend, {used} perception, seed {sim.seed}", score, detector)
    load, cores = os.getloadavg()[0], len(os.sched_getaffinity(0))
    if backend is Backend.ROS and not verdict.clean and load > 2 * cores:
        notices.print(f"The load is {load:.0f} on {cores} cores, which can make the nodes late.")
    raise typer.Exit(0 if verdict.clean else 1)


def _show(verdict: "Verdict | SprintVerdict", setup: str, score: str, detector: str) -> None:
    grade, style = ("Clean", "bold green") if verdict.clean else ("Not clean", "bold red")
    screen.print(f"{grade}: {verdict.reason}, after {verdict.time_s:.1f} s ({setup})", style=style)
    for blemish in verdict.blemishes:
        screen.print(f"  {blemish}")
    if verdict.disqualifications:
        score = f"DISQUALIFIED: {'; '.join(verdict.disqualifications)}"
    screen.print(f"Score:       {score}")
    screen.print(f"Cards read:  {verdict.cards_read} of {verdict.cards}, by {detector}")
    if verdict.run_dir is None:
        screen.print("Run:         not recorded")
        return
    folder = Path(verdict.run_dir)
    screen.print(f"Run:         {folder}")
    for label, name in (("Path:", "path.png"), ("Photographs:", "photos/tiled.jpg")):
        if (folder / name).exists():
            screen.print(f"{label:<13}{folder / name}")
    if not verdict.clean:
        screen.print("`bag-debug RUN` explains it.")


def _card(symbol: int | None) -> str:
    return "" if symbol is None else f"{symbol} ({NAMES.get(symbol, '?')})"
