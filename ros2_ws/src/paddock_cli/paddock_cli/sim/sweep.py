"""`paddock sweep task1` and `task2`: their options, and the cases that follow from them."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from paddock_cli.options import AsJson, Changes, Config, notices, settings_from
from paddock_cli.sim.command import Backend, BackendFlag, Perception, read_layout, warn_of_start
from paddock_core.disk import write_whole
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.settings.paths import runs_path

if TYPE_CHECKING:
    from paddock_core.arena.layout_file import Layout

MAX_RUNS = 100_000
_GENERATED = 100
_DEFAULTS = "(defaults)"

MoreParams = Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="")]
Params = Annotated[
    list[Path] | None, typer.Option(metavar="FILE...", help="Partial robot.yaml files to compare.")
]
Jobs = Annotated[
    int | None, typer.Option(min=1, max=1024, metavar="N", help="Processes; by default one a core.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where failed runs are recorded; by default runs."),
]


def task1(
    more_params: MoreParams = None,
    seeds: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help=f"Arenas to generate ({_GENERATED}), or runs of each --arena."
        ),
    ] = None,
    arenas: Annotated[
        list[Path] | None,
        typer.Option("--arena", metavar="PATH", help="An arena file, or a folder of them."),
    ] = None,
    params: Params = None,
    perception: Annotated[Perception, typer.Option()] = Perception.GEOMETRIC,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    out: Out = None,
    as_json: AsJson = False,
    config: Config = None,
    changes: Changes = None,
    backend: BackendFlag = Backend.FAST,
) -> None:
    """Run Task 1 on many arenas. Exits with 1 if a run is not clean."""
    sets = _sets(params, more_params, config, changes, _flags("task1", perception, out))
    files, seeds = _files(arenas or []), seeds or (1 if arenas else _GENERATED)
    _refuse_too_many(len(sets) * max(len(files), 1) * seeds)

    from paddock_cli.sim import graph_trials, sweeping
    from paddock_planning.task1.planner import Planner
    from paddock_sim.sweep import Case, record_case, try_case
    from paddock_sim.task1.arenas import kind_of

    cases, note = list[Case](), cache(notices.print)
    for name, settings in sets.items():
        given = [(str(file), *read_layout(file, settings, note)) for file in files]
        if not given:
            warn_of_start(settings, note)
        for seed, seeded in _seeded(settings, seeds):
            cases += [
                Case(arena, name, layout, replace(seeded, task1=placed.task1))
                for arena, layout, placed in given
            ] or [Case(f"generated ({kind_of(seed)})", name, _generated(seed, seeded), seeded)]
    if not scheduler:
        # Forked workers inherit the loaded kernels, so they are compiled once.
        Planner(Settings()).warm_up()
    on_graph = partial(graph_trials.try_case, backend is Backend.GAZEBO)
    attempt = try_case if backend is Backend.FAST else on_graph
    done = sweeping.run_cases(cases, attempt, _jobs(backend, jobs, scheduler), scheduler)
    results = sweeping.results_of(cases, done, record_case, backend)
    for result, case, trial in zip(results, cases, done, strict=True):
        result.update(arena=case.arena, planned_s=trial.planned_s)
    sweeping.report(
        {"task": "task1", "backend": backend, "perception": perception}, results, done, as_json
    )


def task2(
    more_params: MoreParams = None,
    seeds: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="Courses to generate in place of the 36 standard ones, or runs of each --course.",
        ),
    ] = None,
    courses: Annotated[
        list[Path] | None,
        typer.Option("--course", metavar="PATH", help="A course file, or a folder of them."),
    ] = None,
    params: Params = None,
    perception: Annotated[Perception, typer.Option()] = Perception.GEOMETRIC,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    out: Out = None,
    as_json: AsJson = False,
    config: Config = None,
    changes: Changes = None,
    backend: BackendFlag = Backend.FAST,
) -> None:
    """Run Task 2 on many courses, and draw their paths. Exits with 1 if a run is not clean."""
    sets = _sets(params, more_params, config, changes, _flags("task2", perception, out))
    files = _files(courses or [])
    _refuse_too_many(len(sets) * max(len(files), 1) * (seeds or 1))

    from paddock_cli.sim import graph_trials, sweeping
    from paddock_sim.task2.course import generate_course, load_course, standard_courses
    from paddock_sim.task2.page import page
    from paddock_sim.task2.verdict import SprintCase, record_sprint, try_sprint

    note = cache(notices.print)
    given, standard, cases = [load_course(file, note) for file in files], standard_courses(), []
    for name, settings in sets.items():
        warn_of_start(settings, note)
        if given or seeds:
            for seed, seeded in _seeded(settings, seeds or 1):
                cases += [SprintCase(name, c, seeded) for c in given or [generate_course(seed)]]
        else:
            each = zip(standard, _seeded(settings, len(standard)), strict=True)
            cases += [SprintCase(name, course, seeded) for course, (_, seeded) in each]
    folder = runs_path(cases[0].settings).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    on_graph = partial(graph_trials.try_sprint, backend is Backend.GAZEBO)
    attempt = try_sprint if backend is Backend.FAST else on_graph
    done = sweeping.run_cases(cases, attempt, _jobs(backend, jobs, scheduler), scheduler)
    results = sweeping.results_of(cases, done, record_sprint, backend)
    for result, case in zip(results, cases, strict=True):
        result.update(course=case.course.as_document())
    file = folder / f"sweep_{datetime.now(UTC):%Y-%m-%d_%H-%M-%S_%f}.html"
    head: dict[str, object] = {
        "task": "task2",
        "backend": backend,
        "perception": perception,
        "page": None,
    }
    try:
        write_whole(file, page(list(zip(cases, done, strict=True))), file.with_suffix(".new"))
        head["page"] = str(file)
    except OSError as error:
        notices.print(f"{file} is not written: {error.strerror}")
    sweeping.report(head, results, done, as_json)


def _generated(seed: int, settings: Settings) -> "Layout":
    from paddock_core.arena.layout_file import Layout
    from paddock_core.arena.start import task1_start
    from paddock_sim.task1.arenas import generate_arena

    return Layout(generate_arena(seed, settings.vehicle.corners(task1_start(settings))), {})


def _jobs(backend: Backend, jobs: int | None, scheduler: str | None) -> int | None:
    if scheduler and backend is not Backend.FAST:
        raise InputError("--scheduler runs only the backend `fast`")
    # `ros` keeps to the wall clock, so runs that share cores would make each other late.
    return jobs or (1 if backend is Backend.ROS else None)


def _flags(task: str, perception: Perception, out: Path | None) -> dict[str, object]:
    return {
        "sim.task": task,
        "sim.geometric": perception is Perception.GEOMETRIC,
        "recorder.runs_dir": out and str(out),
        "recorder.mode": "sweep",
    }


def _sets(
    params: list[Path] | None,
    more_params: list[Path] | None,
    config: Path | None,
    changes: list[str] | None,
    flags: dict[str, object],
) -> dict[str, Settings]:
    if more_params and not params:
        raise InputError(f"{more_params[0]}: put --arena, --course or --params before it")
    files: list[Path | None] = [*(params or []), *(more_params or [])] or [None]
    return {str(f or _DEFAULTS): settings_from(config, changes, flags, f) for f in files}


def _seeded(settings: Settings, count: int) -> list[tuple[int, Settings]]:
    seeds = range(settings.sim.seed, settings.sim.seed + count)
    return [(seed, changed(settings, {"sim.seed": seed})) for seed in seeds]


def _refuse_too_many(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"that is {runs} runs; a sweep takes at most {MAX_RUNS}")


def _files(paths: list[Path]) -> list[Path]:
    files = []
    for path in paths:
        inside = [f for f in path.glob("*") if f.suffix.lower() in (".json", ".yaml", ".yml")]
        if path.is_dir() and not inside:
            raise InputError(f"{path} holds no .json or .yaml file")
        files += sorted(inside) or [path]
    return files
