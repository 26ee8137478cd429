"""`paddock tablet`: the page's pairing code, its offline app, and a simulated car to try it on."""

from pathlib import Path
from typing import Annotated

import typer

from paddock_cli.options import Changes, Config, Profile, notices, screen, settings_from
from paddock_cli.sim.command import LayoutFile, Out, PerceptionFlag, Seed, run_flags
from paddock_core.settings.change import changed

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
    file: LayoutFile = None,
    task: Annotated[str, typer.Option(metavar="NAME", help="The mission.")] = "task1",
    perception: PerceptionFlag = None,
    seed: Seed = None,
    out: Out = None,
    config: Config = None,
    profile: Profile = None,
    changes: Changes = None,
) -> None:
    """Run the simulated car on the ROS graph, for you to drive from the page, until Ctrl-C."""
    from paddock_cli.sim.ros_backend import run_on_ros
    from paddock_missions.spec import open_stage
    from paddock_sim.tablet.script import LayoutSender
    from paddock_tablet.page_server import address, listen
    from paddock_tablet.pairing import ensure_pairing

    flags = run_flags(task, perception, out) | {"sim.arena": str(file or ""), "sim.seed": seed}
    settings = settings_from(config, changes, flags | {"tablet.page": True}, profile=profile)
    stage = open_stage(settings, file, notices.print)
    settings = stage.settings
    with listen(settings.tablet) as listener:
        link = f"{address(listener)}#{ensure_pairing(settings.tablet).code}"
        settings = changed(settings, {"tablet.page_port": listener.getsockname()[1]})
    sender = LayoutSender(
        stage.arena,
        settings.task1,
        lambda: screen.print(f"Open {link} and tap START. Ctrl-C ends the simulation."),
    )
    run_on_ros(settings, sender, notices.print)
    notices.print(f"paddock: {sender.complaint}", style="red")
    raise typer.Exit(1)
