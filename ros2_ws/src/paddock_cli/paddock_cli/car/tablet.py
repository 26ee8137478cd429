"""`paddock tablet`: the page's pairing code, its offline app, and a simulated car to try it on."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from paddock_cli.options import Changes, Config, notices, screen, settings_from
from paddock_cli.sim.command import Out, Perception, PerceptionFlag, Seed
from paddock_core.settings.change import changed

app = typer.Typer(help="Pair, try and build the tablet page.", no_args_is_help=True)


class Task(StrEnum):
    TASK1 = "task1"
    TASK2 = "task2"


@app.command()
def code(
    new: Annotated[bool, typer.Option("--new", help="Replace it; each page pairs again.")] = False,
    config: Config = None,
    changes: Changes = None,
) -> None:
    """Print this car's pairing code, which is made on first use."""
    from paddock_tablet.pairing_file import ensure_pairing

    screen.print(ensure_pairing(settings_from(config, changes).tablet, new).code)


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
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The arena, or Task 2's course.")],
    task: Annotated[Task, typer.Option(help="The mission.")] = Task.TASK1,
    perception: PerceptionFlag = None,
    seed: Seed = None,
    out: Out = None,
    config: Config = None,
    changes: Changes = None,
) -> None:
    """Run the simulated car on the ROS graph, for you to drive from the page, until Ctrl-C."""
    from paddock_cli.sim.ros_backend import run_on_ros
    from paddock_sim.stage import Stage, load_either_stage
    from paddock_sim.tablet.preparation import Steward
    from paddock_tablet.page_server import address, listen
    from paddock_tablet.pairing_file import ensure_pairing

    flags = {
        "sim.task": task.value,
        "sim.arena": str(file),
        "sim.seed": seed,
        "sim.geometric": perception and perception is Perception.GEOMETRIC,
        "recorder.runs_dir": out and str(out),
        "tablet.page": True,
    }
    settings = settings_from(config, changes, flags)
    stage = load_either_stage(settings)
    with listen(settings.tablet) as listener:
        link = f"{address(listener)}#{ensure_pairing(settings.tablet).code}"
        settings = changed(settings, {"tablet.page_port": listener.getsockname()[1]})
    steward = Steward(
        stage.given if isinstance(stage, Stage) else None,
        settings.task1,
        lambda: screen.print(f"Open {link} and tap START. Ctrl-C ends the simulation."),
    )
    run_on_ros(settings, steward, notices.print)
    notices.print(f"paddock: {steward.complaint}", style="red")
    raise typer.Exit(1)
