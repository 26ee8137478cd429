"""`paddock sweep MISSION`: its options, and the stages that follow from them."""

from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from paddock_cli.options import AsJson, Changes, Config, Profile, notices, settings_from
from paddock_cli.sim.command import (
    Backend,
    BackendFlag,
    Perception,
    WorldFlag,
    check_backend,
    run_flags,
    setup_keys,
)
from paddock_core.errors import InputError
from paddock_core.settings.change import changed

MAX_RUNS = 100_000
_GENERATED = 100
_DEFAULTS = "(defaults)"
_SEEDS = (
    "Runs of each --layout, or else layouts to generate. "
    f"By default the mission's standard ones are run, or {_GENERATED} generated ones."
)


def sweep(
    context: typer.Context,
    more_params: Annotated[list[Path] | None, typer.Argument(hidden=True)] = None,
    seeds: Annotated[int | None, typer.Option(min=1, metavar="N", help=_SEEDS)] = None,
    layouts: Annotated[
        list[Path] | None,
        typer.Option("--layout", "--arena", "--course", metavar="PATH", help="A file or a folder."),
    ] = None,
    params: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE...", help="Partial robot.yaml files to compare."),
    ] = None,
    perception: Annotated[
        Perception, typer.Option(metavar="KIND", help="`camera` or `geometric`.")
    ] = Perception.GEOMETRIC,
    world: WorldFlag = None,
    calibrate: Annotated[
        bool, typer.Option("--calibrate", help="Calibrate each car before its runs.")
    ] = False,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, max=1024, metavar="N", help="Processes; by default one a core."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where failed runs are recorded; by default runs."),
    ] = None,
    as_json: AsJson = False,
    config: Config = None,
    profile: Profile = None,
    changes: Changes = None,
    backend: BackendFlag = Backend.FAST,
) -> None:
    """Exits with 1 if a run is not clean."""
    from paddock_missions.spec import open_stage, stage_type

    check_backend(backend)
    if more_params and not params:
        raise InputError(f"{more_params[0]}: put --arena, --course or --params before it")
    if scheduler and backend is not Backend.FAST:
        raise InputError("--scheduler runs only the backend `fast`")
    name = context.command.name or ""
    flags = run_flags(name, perception, out, world) | {"recorder.mode": "sweep"}
    compared: list[Path | None] = [*(params or []), *(more_params or [])] or [None]
    sets = {
        str(f or _DEFAULTS): settings_from(config, changes, flags, f, profile) for f in compared
    }
    files: list[Path | None] = [*_files(layouts or [])] or [None]
    count = seeds or (1 if layouts else _GENERATED)
    if (runs := len(sets) * len(files) * count) > MAX_RUNS:
        raise InputError(f"that is {runs} runs; a sweep takes at most {MAX_RUNS}")

    cases, note = [], cache(notices.print)
    for label, settings in sets.items():
        stages = () if seeds or layouts else stage_type(name).standard(settings)
        if stages and stages[0].warning:
            note(f"Warning: {stages[0].warning}")
        seeded = (changed(settings, {"sim.seed": settings.sim.seed + n}) for n in range(count))
        stages = stages or [open_stage(each, file, note) for each in seeded for file in files]
        setup_keys(stages[0], backend)  # refuses now what no run of these could simulate
        cases += [(label, stage) for stage in stages]

    from paddock_cli.sim.sweeping import calibrate_cases, report, run_cases

    head: dict[str, object] = {"task": name, "backend": backend, "perception": perception}
    if calibrate:
        cases, head["calibrations_refused"] = calibrate_cases(cases, backend, jobs, scheduler)
    report(head, run_cases(cases, backend, jobs, scheduler), backend, as_json)


def _files(paths: list[Path]) -> list[Path]:
    files = []
    for path in paths:
        inside = [f for f in path.glob("*") if f.suffix.lower() in (".json", ".yaml", ".yml")]
        if path.is_dir() and not inside:
            raise InputError(f"{path} holds no .json or .yaml file")
        files += sorted(inside) or [path]
    return files
