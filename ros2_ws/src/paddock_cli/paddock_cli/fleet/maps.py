"""`paddock map import` and `paddock map check`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from paddock_cli.options import AsJson, Changes, Config, notices, screen, settings_from
from paddock_core.errors import InputError, os_errors_as
from paddock_core.settings import Settings
from paddock_core.settings.profiles import PROFILES
from paddock_core.text_file import read_capped
from paddock_maps.track import MAX_TRACK_BYTES, TrackSet

app = typer.Typer(help="Make a map from a driven track, and check it.", no_args_is_help=True)
VEHICLE_HELP = f"The vehicle to check maps for: {', '.join(sorted(PROFILES))}, or a robot.yaml."


def vehicle_settings(vehicle: str, changes: list[str] | None = None) -> Settings:
    if vehicle.lower() in PROFILES:
        return settings_from(None, changes, profile=vehicle)
    if not Path(vehicle).is_file():
        names = ", ".join(sorted(PROFILES))
        raise InputError(f"there is no vehicle {vehicle!r}; use {names}, or a robot.yaml")
    return settings_from(Path(vehicle), changes)


@app.command("import")
def import_track(
    track: Annotated[
        Path,
        typer.Argument(
            metavar="TRACK",
            help="GPX, KML, KMZ, GeoJSON, OpenStreetMap, NMEA, CSV, a cart's track from the API, "
            "or a run or bag.",
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MAP", help="What to write.")],
    name: Annotated[str | None, typer.Option(help="Of the map, and of a lone course.")] = None,
    topic: Annotated[
        str | None, typer.Option(help="Of a bag's fixes, if it has several NavSatFix topics.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a map with one course for each track, and say what was changed."""
    from paddock_maps.importing.importer import import_tracks

    if output.exists() and track.exists() and output.samefile(track):
        raise InputError(f"{output}: the map would replace its own track; choose another name")
    with _about(track), notices.status(f"importing {track.name}".replace("[", r"\[")):
        imported = import_tracks(_track_set(track, topic), name, track.resolve().stem)
    with os_errors_as(f"{output}: cannot be written"):
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_bytes(imported.body)
    if as_json:
        courses = [asdict(course) for course in imported.courses]
        print(json.dumps({"map": str(output), "courses": courses, "notes": imported.notes}))
        return
    for course in imported.courses:
        shape = _described(course.name, course.length_m, course.loop)
        screen.print(f"{shape}, from {course.points_read:,} points")
        for change in course.changes:
            screen.print(f"  {change}")
    for note in imported.notes:
        screen.print(note)
    screen.print(f"Wrote {output}. `paddock map check` says whether a vehicle can drive it.")


@app.command()
def check(
    map_file: Annotated[Path, typer.Argument(metavar="MAP", help="A map, in GeoJSON.")],
    vehicle: Annotated[
        str | None, typer.Option("--vehicle", "--profile", help=VEHICLE_HELP, show_default="cart")
    ] = None,
    config: Config = None,
    changes: Changes = None,
    as_json: AsJson = False,
) -> None:
    """Look for conflicts and breaks, and drive each course. Exits with 1 if there is a problem."""
    from paddock_core.site.site_map_file import read_map_file
    from paddock_maps.checks.check import check_map, read_for_check
    from paddock_maps.checks.drive import strays_on

    if vehicle and config:
        raise InputError("give --vehicle or --config, not both")
    settings = (
        settings_from(config, changes) if config else vehicle_settings(vehicle or "cart", changes)
    )
    with _about(map_file):
        reading = read_for_check(read_map_file(map_file))
    columns = TextColumn("driving"), BarColumn(), TaskProgressColumn()
    with Progress(
        *columns, console=notices, transient=True, disable=not notices.is_terminal
    ) as bar:
        lengths_m = (course.line.length_m for course in reading.site.courses.values())
        advance = partial(bar.advance, bar.add_task("", total=sum(lengths_m)))
        findings = check_map(reading, settings, partial(strays_on, advance=advance))
    if as_json:
        print(json.dumps(asdict(findings)))
    else:
        for course in findings.courses:
            screen.print(_described(course.name, course.length_m, course.loop))
        for problem in findings.problems:
            screen.print(f"{problem.layer}: {problem.message}", style="red")
        for warning in findings.warnings:
            screen.print(f"warning: {warning.message}", style="yellow")
        if not (findings.courses or settings.route.map_pose):
            screen.print("It has no course to drive. For an indoor robot, add --vehicle service.")
        screen.print("The map passes." if findings.ok else "The map cannot be published like this.")
    raise typer.Exit(0 if findings.ok else 1)


@contextmanager
def _about(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if str(error).startswith(str(path)):
            raise
        raise InputError(f"{path}: {error}") from error


def _described(name: str, length_m: float, loop: bool) -> str:
    return f"{name}: {'a loop' if loop else 'an open course'} of {length_m:,.0f} m"


def _track_set(path: Path, topic: str | None) -> TrackSet:
    from paddock_maps.readers.other_formats import is_bag_file
    from paddock_maps.readers.read_track import read_tracks

    if path.is_dir() or is_bag_file(data := read_capped(path, MAX_TRACK_BYTES)):
        from paddock_cli.fleet.bag_track import read_bag_track

        return read_bag_track(path, topic)
    if topic:
        raise InputError("--topic is for a bag, and this is none")
    return read_tracks(data)
