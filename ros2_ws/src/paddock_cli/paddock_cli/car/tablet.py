"""`paddock tablet`: the page's pairing code, its offline app, and a simulated car to try it on."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from paddock_cli.options import Changes, Config, Profile, notices, screen, settings_from
from paddock_cli.sim.command import (
    Backend,
    BackendFlag,
    Out,
    PerceptionFlag,
    Seed,
    WorldFlag,
    run_flags,
)
from paddock_core.errors import InputError, os_errors_as
from paddock_core.processes import needs_linux
from paddock_core.settings.change import changed
from paddock_core.settings.devices import TabletSettings
from paddock_core.settings.paths import runs_path

if TYPE_CHECKING:
    from socket import socket

    from paddock_missions.stage import Stage

# Bluetooth ignores the speed, but a port has to be given one.
_BAUD = 115_200

app = typer.Typer(help="Pair, try and build the tablet page.", no_args_is_help=True)


@app.command()
def code(
    new: Annotated[bool, typer.Option("--new", help="Replace it; each page pairs again.")] = False,
    config: Config = None,
    profile: Profile = None,
    changes: Changes = None,
) -> None:
    """Print this car's pairing code, which is made on first use."""
    from paddock_tablet.pairing import ensure_pairing

    screen.print(ensure_pairing(settings_from(config, changes, profile=profile).tablet, new).code)


@app.command()
def build(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
) -> None:
    """Write the page as an offline app that links over Bluetooth, through Web Serial."""
    from paddock_tablet.offline_app import build_offline_app

    build_offline_app(folder)
    screen.print(f"The app is in {folder}. Put it at any HTTPS address, and open it in Chrome.")


@app.command("try")
def try_page(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE]", help="The first layout; by default an empty arena, or a drawn course."
        ),
    ] = None,
    task: Annotated[str, typer.Option(metavar="NAME", help="The mission.")] = "task1",
    pace: Annotated[
        float | None, typer.Option(metavar="X", help="The speed of a run; 1 is real time.")
    ] = None,
    serial: Annotated[
        str | None, typer.Option(metavar="PORT", help="A serial port for your own app.")
    ] = None,
    tcp: Annotated[
        int | None,
        typer.Option(metavar="PORT", min=0, max=65_535, help="Or a TCP port on 127.0.0.1."),
    ] = None,
    backend: BackendFlag = Backend.FAST,
    perception: PerceptionFlag = None,
    world: WorldFlag = None,
    seed: Seed = None,
    out: Out = None,
    config: Config = None,
    profile: Profile = None,
    changes: Changes = None,
) -> None:
    """Simulate a car for you to lay out for, start and watch from the page, until Ctrl-C."""
    from paddock_missions.spec import open_stage
    from paddock_tablet.page_server import address, listen
    from paddock_tablet.pairing import ensure_pairing

    if backend is not Backend.FAST and (pace, serial, tcp) != (None, None, None):
        raise InputError("--pace, --serial and --tcp need --backend fast")
    if serial is not None and tcp is not None:
        raise InputError("the car has one port for an app; give --serial or --tcp, not both")
    flags = run_flags(task, perception, out, world)
    flags |= {"sim.arena": str(file or ""), "sim.seed": seed, "recorder.mode": "sim"}
    flags |= {"tablet.page": True, "tablet.port": serial}
    stage = open_stage(settings_from(config, changes, flags, profile=profile), file, notices.print)
    own = stage.settings.tablet
    with listen(own) as listener:
        link = f"{address(listener)}#{ensure_pairing(own).code}"
        invitation = f"Open {link} and tap START. Ctrl-C ends the simulation."
        if backend is Backend.FAST:
            wants_serial = serial is not None or own.port != TabletSettings().port
            pace = 1.0 if pace is None else pace
            _try_fast(stage, file is None, pace, listener, wants_serial, tcp, invitation)
            return
        port = listener.getsockname()[1]
    _try_on_ros(stage, port, backend, invitation)


def _try_fast(
    stage: "Stage",
    empty: bool,
    pace: float,
    listener: "socket",
    wants_serial: bool,
    tcp: int | None,
    invitation: str,
) -> None:
    from paddock_ros.serial_device import SerialDevice
    from paddock_sim.interactive.host import Host, OpenDevice
    from paddock_sim.interactive.simulator import Simulator
    from paddock_sim.interactive.tcp_device import TcpDevice, listen_on_loopback

    runs_dir = runs_path(stage.settings)
    with os_errors_as(f"recorder.runs_dir: cannot record in {runs_dir}"):
        runs_dir.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        device: OpenDevice | None = None
        if tcp is not None:
            app_listener = stack.enter_context(listen_on_loopback(tcp))
            device = partial(TcpDevice, app_listener)
        elif wants_serial:
            device = partial(SerialDevice, stage.settings.tablet.port, _BAUD)
        with notices.status("starting (the planner compiles for about 30 s the first time)"):
            host = Host(Simulator(stage, pace, empty), listener, screen.print, device)
        if tcp is not None:
            screen.print(f"Your app can connect to 127.0.0.1:{app_listener.getsockname()[1]}.")
        screen.print(invitation)
        host.serve()


def _try_on_ros(stage: "Stage", page_port: int, backend: Backend, invitation: str) -> None:
    needs_linux(f"--backend {backend}")
    from paddock_cli.sim.ros_backend import run_on_ros
    from paddock_sim.tablet.script import LayoutSender

    settings = changed(stage.settings, {"tablet.page_port": page_port})
    sender = LayoutSender(stage.arena, settings.task1, lambda: screen.print(invitation))
    run_on_ros(settings, sender, notices.print, backend is Backend.GAZEBO)
    notices.print(f"paddock: {sender.complaint}", style="red")
    raise typer.Exit(1)
