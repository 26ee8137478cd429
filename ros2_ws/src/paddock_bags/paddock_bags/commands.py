"""`bag`: lists, cleans, pulls, repairs, exports and replays runs."""

import json
import sys
import webbrowser
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table

from paddock_bags.read import catalogue, foreign_bags
from paddock_bags.read.locate import Recording, locate
from paddock_bags.record import pull, retention
from paddock_bags.record.repair import Repair, repair
from paddock_bags.replay.difference import TOLERANCE
from paddock_bags.replay.watched_settings import watched
from paddock_bags.run_folder import ROBOT_YAML
from paddock_bags.terminal import (
    AsJson,
    Changes,
    Profile,
    RunPath,
    notice,
    plain,
    reading,
    refusals,
    say,
)
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import changed, parse_changes
from paddock_core.settings.paths import runs_path
from paddock_core.settings.profiles import profile_settings
from paddock_core.settings.robot_yaml import load_settings

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    no_args_is_help=True,
    help="Look after recorded runs. `bag-debug` explains one.",
)

_SET_BY_LAUNCH = ("sim.", "recorder.")

Config = Annotated[Path | None, typer.Option(metavar="FILE", help="A robot.yaml.")]
RunsDir = Annotated[
    Path | None, typer.Argument(metavar="DIR", help="The folder of runs; recorder.runs_dir.")
]


@app.command("list")
def list_runs(
    folder: RunsDir = None,
    config: Config = None,
    profile: Profile = None,
    changes: Changes = None,
    as_json: AsJson = False,
) -> None:
    """List the runs and other recorders' bags, oldest first."""
    with refusals("bag"):
        folder, runs = _runs(folder, config, profile, changes)
        rows = [*map(_row, runs)]
        if folder.exists():
            rows += map(_bag_row, foreign_bags.bags_in(folder))
        rows.sort(key=lambda row: row["started"])
    if as_json:
        print(json.dumps(rows))
    elif not rows:
        say("There is no run yet.")
    else:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        table.add_column("run", no_wrap=True, min_width=max(len(row["name"]) for row in rows))
        table.add_column("mode")
        for heading in "s", "MB":
            table.add_column(heading, justify="right", no_wrap=True)
        table.add_column("end", overflow="fold")
        for row in rows:
            took = "-" if row["duration_s"] is None else f"{row['duration_s']:.0f}"
            end = row["end_reason"] or row["state"] + ", idle" * row["idle"]
            cells = row["name"], row["mode"], took, f"{row['bytes'] / 1e6:.1f}", end
            table.add_row(*map(plain, cells))
        Console().print(table)


@app.command()
def clean(
    folder: RunsDir = None,
    keep: Annotated[int, typer.Option(min=0, help="How many of the newest runs stay.")] = 20,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    config: Config = None,
    profile: Profile = None,
    changes: Changes = None,
    as_json: AsJson = False,
) -> None:
    """Remove the oldest runs: never one that is being written, and nothing but runs."""
    removed, spared = [], {}
    with refusals("bag"):
        _, runs = _runs(folder, config, profile, changes)
        for run, reason in retention.clean(runs, keep, dry_run):
            if reason:
                spared[str(run.folder)] = reason
                notice(f"{run.folder} stays: {reason}")
            else:
                removed.append(str(run.folder))
                say(f"{'would remove' if dry_run else 'removed'} {run.folder}", quiet=as_json)
    kept = len(runs) - len(removed)
    say(f"{kept} of {len(runs)} runs {'would ' * dry_run}stay.", quiet=as_json)
    if as_json:
        print(json.dumps({"removed": removed, "spared": spared, "kept": kept, "dry_run": dry_run}))


@app.command("pull")
def pull_runs(
    count: Annotated[int, typer.Argument(metavar="N", min=1, help="How many runs.")] = 1,
    source: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="HOST:DIR", envvar="PADDOCK_PULL_FROM", help="Or a local folder."
        ),
    ] = None,
    folder: Annotated[
        Path | None, typer.Option("--to", metavar="DIR", help="Default: recorder.runs_dir.")
    ] = None,
    shell: Annotated[
        str | None, typer.Option("--rsh", metavar="COMMAND", help="Such as 'ssh -p 2222'.")
    ] = None,
    show: Annotated[
        bool, typer.Option("--open", help="Open the newest run's report in the browser.")
    ] = False,
    config: Config = None,
    profile: Profile = None,
    changes: Changes = None,
    as_json: AsJson = False,
) -> None:
    """Copy the newest runs with rsync, and repair those that were cut short."""
    rows, failed = [], False
    with refusals("bag"):
        if source is None:
            raise InputError("say where the runs are, with --from HOST:DIR or PADDOCK_PULL_FROM")
        target = folder or runs_path(_settings(config, profile, changes, Settings()))
        copies, problems = pull.pull(source, count, target, shell, sys.stderr.isatty())
        for problem in problems:
            notice(f"passed over {problem}")
        for copy in copies:
            say(f"pulled {copy}", quiet=as_json)
            try:
                repaired, error = _repair(locate(copy), as_json).changed, None
            except InputError as refusal:
                repaired, error, failed = False, str(refusal), True
                notice(f"bag: {error}", "red")
            rows.append({"path": str(copy), "repaired": repaired, "error": error})
        if show:
            _open_report(
                next((c for c in reversed(copies) if catalogue.read_run(c).is_real), copies[-1])
            )
    if as_json:
        print(json.dumps({"runs": rows}))
    raise typer.Exit(int(failed))


@app.command("repair")
def repair_run(run: RunPath, as_json: AsJson = False) -> None:
    """Rebuild the index and the metadata. The original stays until that has worked."""
    with refusals("bag"):
        done = _repair(_locate(run), as_json)
    if as_json:
        print(json.dumps({**asdict(done), "path": str(done.path), "repaired": done.changed}))
    elif not done.changed:
        say(f"{done.path} is whole, with {done.messages} messages; nothing was changed")


@app.command("export")
def export_run(
    run: RunPath,
    folder: Annotated[
        Path | None,
        typer.Option("--out", "--to", metavar="DIR", help="New or empty; by default NAME-export."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write the layout as a file, the signals as CSV, and the frames as a YOLO data set."""
    # Only here: it loads the explanations.
    from paddock_bags.export.folder import describe, export

    with refusals("bag"):
        recording = _locate(run)
        with reading("Exporting") as on_progress:
            written = export(recording, folder, on_progress)
    if as_json:
        print(json.dumps(written))
        return
    for line in describe(written):
        say(line)
    for warning in written["warnings"]:
        notice(f"Warning: {warning}", "yellow")


@app.command("replay")
def replay_run(
    run: RunPath,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Settings that overrule the run's own.")
    ] = None,
    profile: Profile = None,
    changes: Changes = None,
    tolerance: Annotated[
        float, typer.Option(min=0, help="Numbers this close count as equal.")
    ] = TOLERANCE,
    as_json: AsJson = False,
) -> None:
    """Feed the recorded inputs to today's controller and mission.

    Exits with 1 if they differ, or if they never read a setting that was changed.
    """
    # Only here: the missions take a second to load.
    from paddock_bags.explain.comparison import differing_settings
    from paddock_bags.replay import engine, screen

    with refusals("bag"):
        recording = _locate(run)
        if recording.run is None and config is None and profile is None:
            raise InputError(f"{run}: lies in no run, so give its settings with --config")
        own = load_settings(recording.run / ROBOT_YAML) if recording.run else Settings()
        settings = _settings(config, profile, changes, own)
        pairs = differing_settings(own, settings)
        # Any robot.yaml differs from a run's in what its launch set, which is no change to test.
        asked = parse_changes(changes or [])
        tried = [name for name in pairs if name in asked or not name.startswith(_SET_BY_LAUNCH)]
        settings, unread = watched(settings, tried)
        with reading("Replaying") as on_progress:
            findings = engine.replay(recording, settings, tolerance, on_progress)
    result = screen.result(recording, findings, pairs, sorted(unread))
    if as_json:
        print(json.dumps(result))
    else:
        screen.show(result)
    raise typer.Exit(int(bool(findings.differences or unread)))


def _settings(
    config: Path | None, profile: str | None, changes: list[str] | None, base: Settings
) -> Settings:
    if config and profile is not None:
        raise InputError("give --profile or --config, not both")
    base = base if profile is None else profile_settings(profile)
    return changed(load_settings(config, base) if config else base, parse_changes(changes or []))


def _runs(
    given: Path | None, config: Path | None, profile: str | None, changes: list[str] | None
) -> tuple[Path, list[catalogue.Run]]:
    """The folder and its runs. One that only the settings name need not exist yet."""
    folder = given or runs_path(_settings(config, profile, changes, Settings()))
    runs, problems = catalogue.runs_in(folder) if given or folder.exists() else ([], [])
    for problem in problems:
        notice(f"passed over {problem}")
    return folder, runs


def _row(run: catalogue.Run) -> dict[str, Any]:
    duration_s, reason = run.info.get("duration_s"), run.info.get("end_reason")
    return {
        "name": run.folder.name,
        "path": str(run.folder),
        "state": run.state().value,
        "idle": run.idle,
        "mode": str(run.info.get("mode", "")),
        "started": str(run.info.get("started", "")),
        "duration_s": duration_s if isinstance(duration_s, int | float) else None,
        "end_reason": str(reason) if reason else None,
        "bytes": run.size_bytes,
    }


def _bag_row(bag: foreign_bags.ForeignBag) -> dict[str, Any]:
    for problem in bag.problems:
        notice(f"{bag.path}: {problem}")
    return {
        "name": bag.path.resolve().name,
        "path": str(bag.path),
        "state": catalogue.State.CLOSED.value if bag.started else "unknown",
        "idle": False,
        "mode": "bag",
        "started": bag.started,
        "duration_s": bag.duration_s,
        "end_reason": None,
        "bytes": sum(file.stat().st_size for file in bag.files),
    }


def _locate(path: Path) -> Recording:
    recording = locate(path)
    notice(recording.choice)
    return recording


def _repair(recording: Recording, quiet: bool) -> Repair:
    with Console(stderr=True).status("Checking") as status:
        done = repair(recording, lambda file: status.update(plain(f"Checking {file.name}")))
    if done.changed:
        parts = [*done.rebuilt, *["the metadata"] * done.metadata_rebuilt]
        what = ", ".join(parts) or "its notes"
        say(f"repaired {done.path}: {what}; it holds {done.messages} messages", quiet=quiet)
    for name in done.originals:
        notice(f"some bytes could not be read, so the original stays as {name}")
    return done


def _open_report(run: Path) -> None:
    from paddock_bags.report_page import write_report

    if not webbrowser.open((page := write_report(run)).resolve().as_uri()):
        notice(f"no browser was found; open {page}")
