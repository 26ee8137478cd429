"""`paddock floor`: a look at the robots that share stops."""

import json
import os
from dataclasses import replace
from typing import Annotated, Any

import typer
from rich.table import Table

from paddock_cli.options import AsJson, notices, screen
from paddock_core.errors import InputError
from paddock_floor.config import FloorConfig, unknown_variables

_MAX_SECONDS = 86_400

app = typer.Typer(help="Look at the robots that share stops.", no_args_is_help=True)


@app.command()
def watch(
    seconds: Annotated[float, typer.Option(metavar="N", help="How long to listen.")] = 5.0,
    as_json: AsJson = False,
) -> None:
    """Listen to the heartbeats, and print who claims what. It sends nothing.

    Key, group and port come from FLOTTE_SCHLUESSEL, FLOTTE_GRUPPE and FLOTTE_ANSCHLUSS.
    """
    from paddock_floor.radio import open_port
    from paddock_floor.watch import watch as listen

    if not 0 <= seconds <= _MAX_SECONDS:
        raise InputError(f"--seconds is {seconds:g}; use 0 to {_MAX_SECONDS}")
    config = replace(FloorConfig.from_environment(os.environ), serial="")
    for warning in unknown_variables(os.environ):
        notices.print(warning, style="yellow")
    if not config.key:
        notices.print("FLOTTE_SCHLUESSEL is not set, so no heartbeat can be read.", style="yellow")
    with open_port(config) as udp:
        notices.print(f"Listening on UDP port {config.port} for {seconds:g} s", style="dim")
        report = listen(udp, config, seconds)
    if as_json:
        print(json.dumps(report))
    else:
        _print(report)


def _print(report: dict[str, Any]) -> None:
    table = Table("serial", "claim", "phase", "place", "heard", box=None, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for device in report["devices"]:
        place = (
            "{map}: {x:.2f}, {y:.2f}".format(**device["place"]) if device["place"] else "unknown"
        )
        claim = device["resource"] or "none", device["phase"] or ""
        table.add_row(device["serial"], *claim, place, f"{device['silent_s']:g} s ago")
    if report["devices"]:
        screen.print(table)
        screen.print(f"master: {report['master']}")
    else:
        screen.print(f"Heard no device of the group {report['group']}.")
    screen.print(f"key: {'set' if report['key_set'] else 'not set'}")
    screen.print("dropped: " + ", ".join(f"{n} {why}" for why, n in report["dropped"].items()))
    for alarm in report["alarms"]:
        screen.print(alarm, style="red")
