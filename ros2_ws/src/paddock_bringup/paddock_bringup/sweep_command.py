"""`paddock sweep task1`: many runs, and one table that compares sets of settings."""

import json
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.progress import track
from rich.table import Table
from rich.text import Text

from paddock_bringup.options import AsJson, Changes, Config, notices, screen, settings_from
from paddock_bringup.sim_command import Perception
from paddock_core.arena_file import Layout, load_arena
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import changed

if TYPE_CHECKING:
    from paddock_sim.sweep import Case, Tally

MAX_RUNS = 100_000
MAX_RECORDED = 50
_GENERATED = 100
_DEFAULTS = "(defaults)"


def task1(
    more_params: Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="")] = None,
    seeds: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help=f"Arenas to generate [{_GENERATED}], or runs of each --arena."
        ),
    ] = None,
    arenas: Annotated[
        list[Path] | None,
        typer.Option("--arena", metavar="PATH", help="An arena file, or a folder of them."),
    ] = None,
    params: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE...", help="Partial robot.yaml files to compare."),
    ] = None,
    perception: Annotated[Perception, typer.Option()] = Perception.GEOMETRIC,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=1024, metavar="N", help="Processes [one a core].")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where failed runs are recorded [runs].")
    ] = None,
    as_json: AsJson = False,
    config: Config = None,
    changes: Changes = None,
) -> None:
    """Run Task 1 on many arenas. Exits with 1 if a run is not clean."""
    if more_params and not params:
        raise InputError(f"{more_params[0]}: put --arena or --params before it")
    flags = {
        "sim.geometric": perception is Perception.GEOMETRIC,
        "recorder.runs_dir": out and str(out),
        "recorder.mode": "sweep",
    }
    files: list[Path | None] = [*(params or []), *(more_params or [])] or [None]
    sets = {str(f or _DEFAULTS): settings_from(config, changes, flags, f) for f in files}
    cases = _cases(sets, _arena_files(arenas or []), seeds or (1 if arenas else _GENERATED))

    from paddock_sim import sweep

    cores = min(jobs or len(os.sched_getaffinity(0)), len(cases))
    with sweep.dask_workers(scheduler) if scheduler else sweep.local_workers(cores) as workers:
        trials = workers.map(sweep.try_case, cases)
        done = list(track(trials, "Running", len(cases), console=notices, transient=True))

    results, recorded = [], 0
    for case, trial in zip(cases, done, strict=True):
        seed, repeat = case.settings.sim.seed, None
        if not trial.verdict.clean:
            notices.print(f"{case.arena}, seed {seed}: {'; '.join(trial.verdict.blemishes)}")
        # One seed gives one run, so a failure can be recorded afterwards, and on this machine.
        if not trial.verdict.clean and (recorded := recorded + 1) <= MAX_RECORDED:
            verdict, repeat = sweep.record_case(case)
            trial = replace(trial, verdict=verdict)
            notices.print(f"  {repeat}", style="dim")
        names = {"arena": case.arena, "params": case.params, "seed": seed}
        figures = {"planned_s": trial.planned_s, "off_path": trial.off_path, "repeat": repeat}
        results.append({**names, "perception": perception, **asdict(trial.verdict), **figures})
    if recorded > MAX_RECORDED:
        notices.print(f"Only the first {MAX_RECORDED} of {recorded} failed runs were recorded.")

    total = sweep.tally(done)
    tallies = {
        name: sweep.tally([t for c, t in zip(cases, done, strict=True) if c.params == name])
        for name in sets
    }
    if as_json:
        compared = [{"params": name, **asdict(tally)} for name, tally in tallies.items()]
        head = {"task": "task1", "perception": perception}
        print(json.dumps({**head, **asdict(total), "comparison": compared, "results": results}))
    else:
        screen.print(_table(tallies, perception))
    raise typer.Exit(0 if total.clean == total.runs else 1)


def _arena_files(paths: list[Path]) -> list[Path]:
    files = []
    for path in paths:
        inside = [f for f in path.glob("*") if f.suffix.lower() in (".json", ".yaml", ".yml")]
        if path.is_dir() and not inside:
            raise InputError(f"{path} holds no .json or .yaml file")
        files += sorted(inside) or [path]
    return files


def _cases(sets: dict[str, Settings], files: list[Path], seeds: int) -> list["Case"]:
    if (runs := len(sets) * max(len(files), 1) * seeds) > MAX_RUNS:
        raise InputError(f"that is {runs} runs; a sweep takes at most {MAX_RUNS}")

    from paddock_sim.arenas import generate_arena, kind_of
    from paddock_sim.sweep import Case

    cases = []
    for name, settings in sets.items():
        given = [(str(file), load_arena(file, settings.vehicle)) for file in files]
        for seed in range(settings.sim.seed, settings.sim.seed + seeds):
            seeded = changed(settings, {"sim.seed": seed})
            layouts = given or [(f"generated ({kind_of(seed)})", Layout(generate_arena(seed), {}))]
            cases += [Case(arena, name, layout, seeded) for arena, layout in layouts]
    return cases


def _table(tallies: dict[str, "Tally"], perception: Perception) -> Table:
    table = Table(box=box.SIMPLE_HEAD, caption=f"{perception} perception")
    table.add_column("settings", overflow="fold")
    for heading in ("runs", "clean", "complete", "mean time", "wrong", "OFF_PATH"):
        table.add_column(heading, justify="right")
    for name, t in tallies.items():
        mean = "" if t.mean_time_s is None else f"{t.mean_time_s:.1f} s"
        cells = t.runs, t.clean, t.complete, mean, t.wrong_reports, t.off_path
        table.add_row(Text(name), *map(str, cells))
    return table
