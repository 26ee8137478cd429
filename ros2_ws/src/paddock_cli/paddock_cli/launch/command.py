"""`paddock launch` and `paddock emulator`: the two commands that run until Ctrl-C."""

import os
import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from paddock_cli.launch.launch_file import find_launch_file, read_launch_file
from paddock_cli.launch.nodes import Nodes
from paddock_cli.options import Changes, Config, Profile, notices, settings_from
from paddock_core.errors import InputError
from paddock_core.processes import needs_linux

_POLL_S = 0.1


def launch(
    name: Annotated[str, typer.Argument(help="Such as task1, vehicle, task2-split, or a path.")],
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="ARG:=VALUE", help="Such as config:=FILE.")
    ] = None,
) -> None:
    """Start the nodes of a launch file, through `ros2 launch` where there is one."""
    needs_linux("ROS")
    given = {}
    for argument in arguments or []:
        key, assigns, value = argument.partition(":=")
        if not assigns:
            raise InputError(f"{argument}: expected ARG:=VALUE, such as config:=my-robot.yaml")
        given[key] = value
    file = find_launch_file(name)
    if ros2 := shutil.which("ros2"):
        # It would end with 0 after the nodes have refused their settings.
        if "config" in given and not Path(name).is_file():
            settings_from(Path(given["config"]), [])
        os.execv(ros2, [ros2, "launch", str(file), *(arguments or [])])
    with suppress(KeyboardInterrupt), Nodes(read_launch_file(file, given)) as nodes:
        while nodes.running:
            for death in nodes.deaths():
                notices.print(f"paddock: {death}", style="red")
            time.sleep(_POLL_S)
        raise typer.Exit(1)


def emulator(
    link: Annotated[Path, typer.Option(metavar="PATH", help="Where to link the pty.")],
    config: Config = None,
    profile: Profile = None,
    changes: Changes = None,
) -> None:
    """Run the firmware in real time on open ground, behind a pty."""
    needs_linux("the emulator's pty")
    from paddock_sim.pty_link import PtyLink
    from paddock_sim.vehicle.emulator import run_in_real_time
    from paddock_sim.vehicle.faults import FaultyWorld

    world = FaultyWorld(settings_from(config, changes, profile=profile), [])
    with suppress(KeyboardInterrupt), PtyLink(link) as pty:
        notices.print(f"The firmware is on {link}. Ctrl-C ends it.")
        run_in_real_time(world, pty, threading.Event())
