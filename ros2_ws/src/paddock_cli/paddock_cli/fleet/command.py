"""`paddock fleet`: the server and its demonstration. Both run until Ctrl-C."""

import os
import shlex
import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import typer

from paddock_cli.fleet.maps import VEHICLE_HELP, vehicle_settings
from paddock_cli.options import Changes, screen
from paddock_core.errors import InputError, naming
from paddock_core.processes import needs_linux
from paddock_core.text_file import read_text
from paddock_fleet_server.domain.limits import limits_from
from paddock_fleet_server.storage.rotation import Keep
from paddock_fleet_server.tls import Certificate

app = typer.Typer(help="Run the fleet server.", no_args_is_help=True)


def _port(help: str) -> Any:
    return typer.Option(min=0, max=65535, metavar="N", help=f"{help} 0 takes any free one.")


def _file(help: str) -> Any:
    return typer.Option(metavar="FILE", help=help)


Data = Annotated[Path, typer.Option(metavar="DIR", help="Where the server keeps its files.")]
Database = Annotated[
    str | None,
    typer.Option(
        metavar="URL", envvar="PADDOCK_DATABASE", help="postgresql://…, in place of SQLite."
    ),
]


@app.callback()
def _on_linux_only() -> None:
    needs_linux("the fleet server")


@app.command()
def serve(
    data: Data,
    facility: Annotated[list[str], typer.Option(metavar="NAME...", help="The facilities to run.")],
    more_facilities: Annotated[
        list[str] | None, typer.Argument(hidden=True, metavar="NAME")
    ] = None,
    http_port: Annotated[int, _port("The API's port.")] = 8080,
    mqtt_port: Annotated[int | None, _port("The own broker's port: the last, or 1883.")] = None,
    listen: Annotated[
        str, typer.Option(metavar="IP", help="0.0.0.0 opens API and broker, with TLS, to all.")
    ] = "127.0.0.1",
    public_host: Annotated[
        str | None, typer.Option(metavar="HOST", help="The name by which carts reach this machine.")
    ] = None,
    broker: Annotated[
        str | None, typer.Option(metavar="mqtt://HOST:PORT", help="In place of its own Mosquitto.")
    ] = None,
    database: Database = None,
    changes: Changes = None,
    tiles: Annotated[
        str | None,
        typer.Option(metavar="URL", help="A map behind the courses: https://HOST/{z}/{x}/{y}.png"),
    ] = None,
    tiles_credit: Annotated[str, typer.Option(metavar="TEXT", help="Shown with those tiles.")] = "",
    vda5050: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PREFIX=FACILITY",
            help="Lets VDA 5050 vehicles join, such as uagv/v2/acme=east. Add ,LAT,LON,DEGREES "
            "if their frame is not the map's, and ,map=ID to name their mapId. Give it once for "
            "each prefix.",
        ),
    ] = None,
    dialect_option: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=TEXT", help="For an installed dialect. It may be repeated."),
    ] = None,
    tls_cert: Annotated[Path | None, _file("The certificate of the API and the broker.")] = None,
    tls_key: Annotated[Path | None, _file("Its key.")] = None,
    broker_ca: Annotated[Path | None, _file("Whom to trust for an mqtts:// --broker.")] = None,
    vehicle: Annotated[str, typer.Option(help=VEHICLE_HELP)] = "cart",
    insecure: Annotated[
        bool, typer.Option("--insecure", help="Let logins cross the network in plain text.")
    ] = False,
    published_on: Annotated[
        str | None,
        typer.Option(metavar="IP", help="In a container: the host's address that leads to it."),
    ] = None,
    notify: Annotated[
        list[str] | None,
        typer.Option(
            metavar="URL",
            help="Sends alarms to this Apprise URL. critical=URL gets only critical ones, and "
            "FACILITY=URL only that facility's. It may be repeated.",
        ),
    ] = None,
    notify_file: Annotated[Path | None, _file("The same, one on each line.")] = None,
) -> None:
    """Run the server. PADDOCK_ADMIN_TOKEN sets the administrator's API token.

    PADDOCK_BROKER_USER and PADDOCK_BROKER_PASSWORD log it in to an outside broker.
    PADDOCK_NOTIFY takes the URLs of --notify, between spaces, and hides them from other users.
    """
    from paddock_cli.fleet import serving
    from paddock_fleet_server.notify.receivers import read_receivers
    from paddock_fleet_server.options import Options

    facilities = tuple(dict.fromkeys(facility + (more_facilities or [])))
    if any("://" in name for name in facilities):  # the usual error would repeat its secret
        raise InputError("a URL stands among the facilities; give --notify before each URL")
    if broker is not None and mqtt_port is not None:
        raise InputError("--mqtt-port is for the server's own broker; put the port in --broker")
    if (tls_cert is None) != (tls_key is None):
        raise InputError("--tls-cert and --tls-key go together")
    if broker_ca is not None and not (broker or "").startswith("mqtts://"):
        raise InputError("--broker-ca is for a --broker whose address starts with mqtts://")
    dialect_options = {"vda5050": vda5050} if vda5050 else {}
    for name, equals, text in (each.partition("=") for each in dialect_option or ()):
        if not equals:
            raise InputError(f"--dialect-option {name}: expected NAME=TEXT")
        dialect_options.setdefault(name.strip(), []).append(text)
    options = Options(
        data,
        facilities,
        listen,
        public_host,
        http_port,
        mqtt_port,
        broker,
        os.environ.get("PADDOCK_BROKER_USER"),
        os.environ.get("PADDOCK_BROKER_PASSWORD"),
        database,
        os.environ.get("PADDOCK_ADMIN_TOKEN"),
        limits_from(changes or []),
        tiles=tiles,
        tiles_credit=tiles_credit,
        dialect_options=dialect_options,
        certificate=Certificate(tls_cert, tls_key) if tls_cert and tls_key else None,
        broker_ca=broker_ca,
        vehicle=vehicle_settings(vehicle),
        insecure=insecure,
        published_on=published_on,
        notify=read_receivers(_receivers_given(notify or [], notify_file), facilities),
    )
    serving.run_until_interrupted(serving.serve(options))


def _receivers_given(options: list[str], file: Path | None) -> Iterator[tuple[str, str]]:
    """Each with the place by which errors and logs name it."""
    variable = os.environ.get("PADDOCK_NOTIFY", "").split()
    for source, texts in (("--notify", options), ("PADDOCK_NOTIFY", variable)):
        yield from ((f"receiver {n} of {source}", text) for n, text in enumerate(texts, 1))
    if file is not None:
        with naming("--notify-file"):  # not by its name, which may be a URL given by mistake
            lines = [line.strip() for line in read_text(file).splitlines()]
        found = [(n, line) for n, line in enumerate(lines, 1) if line and not line.startswith("#")]
        if not found:
            raise InputError(f"--notify-file {file} has no URL")
        yield from ((f"line {number} of {file}", line) for number, line in found)


@app.command()
def backup(
    data: Data,
    output: Annotated[
        str,
        typer.Option("--output", "-o", metavar="PATH", help="A new file, or a folder of backups."),
    ],
    database: Annotated[
        str | None, typer.Option(metavar="URL", help="In place of the one that the server uses.")
    ] = None,
    keep: Annotated[
        int, typer.Option(min=1, metavar="N", help="The most backups that stay in a folder.")
    ] = Keep().count,
    keep_mb: Annotated[
        float | None,
        typer.Option(min=0, metavar="MB", help="Their size together; else a quarter of the disk."),
    ] = None,
) -> None:
    """Copy all that a server keeps into one file. The server may be running."""
    from paddock_fleet_server.storage.backup import back_up, servers_database

    if output.endswith("/") and not Path(output).is_dir():  # a `Path` forgets that slash
        raise InputError(f"-o {output}: there is no such folder")
    hints = _database_in(os.environ.get("PADDOCK_OPTIONS", "")), os.environ.get("PADDOCK_DATABASE")
    with screen.status("Copying"):
        url = database or servers_database(data, hints)
        written = back_up(data, url, Path(output), Keep(keep, keep_mb))
    screen.print(f"Wrote {written}. It holds the server's secrets: keep it as safe as {data}.")


def _database_in(options: str) -> str | None:
    """systemd's unit gives `serve` these options, and a backup needs the password in them."""
    with naming("PADDOCK_OPTIONS", ValueError):
        words = shlex.split(options.replace("--database=", "--database "))
    return dict(pairwise(words)).get("--database")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="From `paddock fleet backup`.")],
    data: Data,
    database: Database = None,
) -> None:
    """Put a backup into a new data folder and an empty database."""
    from paddock_fleet_server.storage import backup

    with screen.status("Restoring"):
        restored = backup.restore(file, data, database)
    screen.print(f"Restored into {data}. Stop the old server before you start one from there.")
    screen.print(
        f"Every password, token and screen link is as it was on {restored.taken:%Y-%m-%d at %H:%M}."
        " One that was changed or revoked since then works again, so do that once more.\n"
        f"Accounts: {', '.join(restored.accounts) or 'none'}\n"
        f"Carts:    {', '.join(restored.carts) or 'none'}"
    )


@app.command()
def demo(
    carts: Annotated[
        int, typer.Option(min=1, max=1000, metavar="N", help="In both facilities together.")
    ] = 8,
    http_port: Annotated[int, _port("The API's port.")] = 0,
    map_file: Annotated[
        Path | None,
        typer.Option("--map", metavar="FILE", help="One facility, with all carts, on this site."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="As for `sim fleet`.")] = 0,
    pace: Annotated[
        float, typer.Option(metavar="X", help="Only the day, up to 20 times as fast.")
    ] = 1.0,
    rounds: Annotated[bool, typer.Option(help="Whether the rounds are given for you.")] = True,
    loops: Annotated[bool, typer.Option("--loops", help="Loops at both, and no day.")] = False,
) -> None:
    """Run a server, its broker and two facilities: a golf day, and loops with every dialect."""
    if not 1 <= pace <= 20:
        raise InputError(f"--pace is {pace:g}, outside its range of 1 to 20")
    from paddock_cli.fleet.demo import plan_demo, run_demo
    from paddock_cli.fleet.serving import run_until_interrupted

    shown = plan_demo(carts, map_file, seed, pace, rounds, loops)
    with tempfile.TemporaryDirectory(prefix="paddock-demo-") as folder:
        run_until_interrupted(run_demo(Path(folder), shown, http_port))
