"""`paddock fleet`: the server and its demonstration. Both run until Ctrl-C."""

import gc
import os
import shlex
import tempfile
from collections.abc import Coroutine
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from paddock_cli.fleet.maps import VEHICLE_HELP, vehicle_settings
from paddock_cli.options import Changes, screen
from paddock_core.errors import InputError
from paddock_core.processes import ending_signals
from paddock_fleet_server.domain.limits import limits_from
from paddock_fleet_server.options import Options
from paddock_fleet_server.storage.rotation import Keep
from paddock_fleet_server.tls import Certificate

if TYPE_CHECKING:
    from paddock_fleet_server.server import Server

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
) -> None:
    """Run the server. PADDOCK_ADMIN_TOKEN sets the administrator's API token.

    PADDOCK_BROKER_USER and PADDOCK_BROKER_PASSWORD log it in to an outside broker.
    """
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
        tuple(dict.fromkeys(facility + (more_facilities or []))),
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
    )
    _run_until_interrupted(_serve(options))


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
    try:
        words = shlex.split(options.replace("--database=", "--database "))
    except ValueError as error:
        raise InputError(f"PADDOCK_OPTIONS: {error}") from error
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
) -> None:
    """Run a server, its broker, two facilities and simulated carts of every dialect."""
    with tempfile.TemporaryDirectory(prefix="paddock-demo-") as folder:
        _run_until_interrupted(_demo(Path(folder), carts, http_port))


async def _demo(folder: Path, count: int, http_port: int) -> None:
    import asyncio

    from paddock_cli.fleet import demo_setup
    from paddock_cli.fleet.demo_carts import run_in_process
    from paddock_fleet_server.server import running

    settings = vehicle_settings("cart")
    token, facilities = os.environ.get("PADDOCK_ADMIN_TOKEN"), tuple(demo_setup.ORIGINS)
    options = Options(
        folder,
        facilities,
        http_port=http_port,
        mqtt_port=0,
        admin_token=token,
        dialect_options={"vda5050": demo_setup.PREFIXES},
    )
    async with running(options) as server:
        parts = server.services
        maps = await demo_setup.publish_maps(parts)
        carts = await demo_setup.register_carts(parts, count)
        password = await demo_setup.add_visitor(parts)
        await parts.ingest.begun.wait()
        server.run(run_in_process(parts.ingest.link.broker, carts, maps, settings))
        server.run(demo_setup.send_off(parts, carts))
        shown = server.admin_token if token is None else "$PADDOCK_ADMIN_TOKEN"
        curl = (
            f'curl -H "Authorization: Bearer {shown}" {server.url}/api/facilities/{facilities[0]}'
        )
        stop = """-H "Content-Type: application/json" -d '{"name": "emergency_stop"}'"""
        _announce(server, options)
        screen.print(
            f"            log in as {demo_setup.VISITOR} with the password {password}\n"
            f"\n{count} carts are setting off. Watch them in the console, or from a shell:\n"
            f"  {curl}/carts\n  {curl}/commands {stop}\nCtrl-C ends it, and nothing is kept."
        )
        await asyncio.Event().wait()


async def _serve(options: Options) -> None:
    import asyncio

    from paddock_fleet_server.server import running

    async with running(options) as server:
        await server.services.ingest.begun.wait()
        _announce(server, options)
        # Or each full collection would walk all that was imported, and hold up a stop meanwhile.
        gc.freeze()
        gc.set_threshold(50_000)  # above the rows of a batch, which need no collector
        await asyncio.Event().wait()


def _announce(server: "Server", options: Options) -> None:
    from paddock_fleet_server.broker import rules
    from paddock_fleet_server.data_folder import ADMIN_TOKEN_FILE

    acl_writer = server.services.acl_writer
    if options.broker is not None:
        screen.print(
            f"The broker should enforce these rules, given here for Mosquitto. {acl_writer.folder} "
            f"holds both files, with every registered cart.\n\n{rules.SETTINGS}\n"
            f"{rules.server_acl(acl_writer.dialects, acl_writer.server_user, options.facilities)}\n"
            f"{rules.cart_acl(acl_writer.dialects, 'FACILITY', 'CART')}"
        )
        if acl_writer.second_logins:
            screen.print(
                "A login has one connection. For a vehicle that opens two, the files also have "
                f"FACILITY.CART{rules.SECOND_LOGIN}, with the same password and rules."
            )
        screen.print(
            "A v1 cart notices a lost broker, but not a lost server: it drives on while this "
            "server is down and that broker is up."
        )
    if options.insecure:
        screen.print("--insecure: passwords and tokens may cross the network in plain text.")
    screen.print(f"Facilities: {', '.join(options.facilities)}")
    screen.print(f"Broker:     {server.services.addresses.broker}")
    screen.print(f"API:        {server.url}")
    if options.admin_token is None:
        screen.print(f"The administrator's token is in {options.data / ADMIN_TOKEN_FILE}")
    screen.print(f"Console:    {server.url}/")
    if invitation := server.services.accounts.invitation:
        screen.print(
            "There is no administrator yet. This link makes the first, and works once:\n"
            f"  {server.url}/#setup={invitation}"
        )


def _run_until_interrupted(job: Coroutine[Any, Any, None]) -> None:
    import asyncio
    import logging

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    logging.getLogger("paddock_fleet_server").setLevel(logging.INFO)

    async def main() -> None:
        task = asyncio.create_task(job)

        def interrupt() -> None:
            # A second signal must not cut short the writing of what is pending.
            if not task.cancelling():
                task.cancel()

        for number in ending_signals():
            asyncio.get_running_loop().add_signal_handler(number, interrupt)
        with suppress(asyncio.CancelledError):
            await task

    asyncio.run(main())
