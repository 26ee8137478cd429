"""`paddock sim floor`: several `service` robots share the stops of one tour."""

import json
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.progress import Progress
from rich.table import Table

from paddock_cli.options import AsJson, Changes, Config, Profile, notices, screen, settings_from
from paddock_cli.sim.command import Out
from paddock_core.errors import InputError, naming

if TYPE_CHECKING:
    from paddock_sim.tour.score import FloorScore

_LIMITS = {"--robots": (1, 50), "--minutes": (0.01, 1440), "--loss": (0, 1)}


def floor(
    robots: Annotated[int, typer.Option(metavar="N", help="How many robots.")] = 3,
    minutes: Annotated[float, typer.Option(metavar="N", help="Simulated time.")] = 10.0,
    loss: Annotated[
        float, typer.Option(metavar="P", help="The share of datagrams lost; 1 is no radio.")
    ] = 0.0,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Draws the starts, the noise and the losses.")
    ] = None,
    map_file: Annotated[
        Path | None,
        typer.Option("--map", metavar="FILE", help="Area, stops and chargers, as GeoJSON."),
    ] = None,
    key: Annotated[bool, typer.Option(help="Whether the robots have the floor's key.")] = True,
    out: Out = None,
    as_json: AsJson = False,
    config: Config = None,
    profile: Profile = None,
    changes: Changes = None,
) -> None:
    """Robots share a tour; by default three, on three close stops. Exits with 1 on a contact.

    FLOTTE_TAKT_MS, FLOTTE_RAEUM_M (here 0.9), FLOTTE_FREIGABE_M and FLOTTE_WARTEN_S apply.
    """
    for (flag, (low, high)), value in zip(_LIMITS.items(), (robots, minutes, loss), strict=True):
        if not low <= value <= high:
            raise InputError(f"{flag} is {value:g}, outside its range of {low:g} to {high:g}")
    flags = {
        "sim.seed": seed,
        "route.mission": "tour",
        "site.map": map_file and str(map_file),
        "recorder.runs_dir": out and str(out),
        "recorder.mode": "sim-floor",
        "fleet.broker": "",
    }
    settings = settings_from(
        config, changes, flags, profile=profile or (None if config else "service")
    )

    with Progress(console=notices, transient=True, disable=not notices.is_terminal) as progress:
        task = progress.add_task("starting (the first start compiles for about 20 s)", total=None)

        from paddock_core.site.floor_map import parse_floor_map
        from paddock_floor.config import FloorConfig
        from paddock_sim.tour.fleet import HARD_CONFIG, FloorFleet
        from paddock_sim.tour.record import PICTURE, run_recorded
        from paddock_sim.tour.stage import read_floor

        radio = FloorConfig.from_environment(os.environ)
        radio = replace(radio, key=HARD_CONFIG.key if key else b"")
        if not os.environ.get("FLOTTE_RAEUM_M", "").strip():
            radio = replace(radio, clearance_m=HARD_CONFIG.clearance_m)
        with naming(settings.site.map or "the hard case"):
            data = read_floor(settings)
            fleet = FloorFleet(settings, parse_floor_map(data), robots, loss, radio)
        progress.update(task, description="driving", total=60 * minutes)
        score, folder = run_recorded(
            fleet, data, 60 * minutes, lambda: progress.update(task, completed=fleet.world.time_s)
        )
    if as_json:
        head = {"robots": robots, "minutes": minutes, "loss": loss, "seed": settings.sim.seed}
        print(json.dumps({**head, **asdict(score), "run_dir": str(folder)}))
    else:
        _show(score, minutes)
        screen.print(f"Run:     {folder}\nPicture: {folder / PICTURE}")
    raise typer.Exit(1 if score.contacts or score.flat_batteries else 0)


def _show(score: "FloorScore", minutes: float) -> None:
    table = Table("robot", "stops", "a minute", "fallbacks", box=box.SIMPLE_HEAD)
    for serial, stops in score.stops_by_robot.items():
        table.add_row(serial, str(stops), f"{stops / minutes:.1f}", str(score.fallbacks[serial]))
    screen.print(table)
    screen.print(
        f"{score.contacts} contacts; the least room was {score.closest_m:.2f} m",
        style="bold red" if score.contacts else "bold green",
    )
    screen.print(
        f"A mean wait of {score.mean_wait_s:.1f} s, {score.double_occupancies} double occupancies, "
        f"{score.back_offs} back-offs, {score.charges} charges"
    )
    if score.flat_batteries:
        screen.print(f"{score.flat_batteries} batteries ran flat", style="bold red")
