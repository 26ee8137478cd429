"""`paddock sim task1`: one simulated run, with its progress and its result."""

import json
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.table import Table

from paddock_bringup.options import ArenaFile, AsJson, Changes, Config, screen, settings_from
from paddock_bringup.progress import RunProgress
from paddock_core.cards import NAMES
from paddock_core.errors import InputError

if TYPE_CHECKING:
    from paddock_sim.verdict import Verdict


class Backend(StrEnum):
    FAST = "fast"
    ROS = "ros"


class Perception(StrEnum):
    CAMERA = "camera"
    GEOMETRIC = "geometric"


def task1(
    arena_file: ArenaFile,
    backend: Annotated[
        Backend, typer.Option(help="One process on a virtual clock, or the real ROS graph.")
    ] = Backend.FAST,
    perception: Annotated[
        Perception | None,
        typer.Option(help="The detector on rendered frames (the default), or a stand-in."),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Draws the symbols, room and car's errors.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the run's folder goes [runs].")
    ] = None,
    as_json: AsJson = False,
    config: Config = None,
    changes: Changes = None,
) -> None:
    """Visit each obstacle and read its card. Exits with 1 if the run is not clean."""
    flags = {
        "sim.arena": str(arena_file),
        "sim.seed": seed,
        "sim.geometric": perception and perception is Perception.GEOMETRIC,
        "recorder.runs_dir": out and str(out),
        "recorder.mode": "sim",
    }
    settings = settings_from(config, changes, flags)

    from paddock_sim.stage import load_stage
    from paddock_sim.tablet import ScriptedTablet

    stage = load_stage(settings)
    if not stage.symbols:
        raise InputError(f"{arena_file}: there are no obstacles to visit")
    with RunProgress(len(stage.symbols)) as progress:
        from paddock_bringup.ros_backend import run_on_ros
        from paddock_sim.fast import Car, run_recorded
        from paddock_sim.verdict import judge, read_evidence

        tablet = ScriptedTablet(stage.given, settings.task1, progress.hear)
        if backend is Backend.ROS:
            folder = run_on_ros(settings, tablet, progress.say)
        else:
            folder = run_recorded(Car(settings, stage), settings, stage, tablet)
        verdict = judge(read_evidence(folder), stage, tablet, settings)

    used = Perception.GEOMETRIC if settings.sim.geometric else Perception.CAMERA
    if as_json:
        head = {"task": "task1", "backend": backend, "perception": used, "seed": settings.sim.seed}
        print(json.dumps({**head, **asdict(verdict), "wall_s": round(progress.wall_s, 3)}))
    else:
        _show(verdict, f"{backend} backend, {used} perception, seed {settings.sim.seed}")
    raise typer.Exit(0 if verdict.clean else 1)


def _show(verdict: "Verdict", setup: str) -> None:
    table = Table("obstacle", "card", "reported", "", box=box.SIMPLE_HEAD)
    for target in verdict.targets:
        mark = {None: "missed", target.truth: "right"}.get(target.reported, "WRONG")
        table.add_row(str(target.id), _card(target.truth), _card(target.reported), mark)
    screen.print(table)
    grade, style = ("Clean", "bold green") if verdict.clean else ("Not clean", "bold red")
    screen.print(f"{grade}: {verdict.reason}, after {verdict.time_s:.1f} s ({setup})", style=style)
    for blemish in verdict.blemishes:
        screen.print(f"  {blemish}")
    folder = Path(verdict.run_dir or "")
    screen.print(f"Run:         {folder}")
    for label, name in (("Path:", "path.png"), ("Photographs:", "photos/tiled.jpg")):
        if (folder / name).exists():
            screen.print(f"{label:<13}{folder / name}")
    if not verdict.clean:
        screen.print("`bag-debug RUN` explains it.")


def _card(symbol: int | None) -> str:
    return "" if symbol is None else f"{symbol} ({NAMES.get(symbol, '?')})"
