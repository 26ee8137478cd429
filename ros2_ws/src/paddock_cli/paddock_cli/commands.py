"""The tree of `paddock` commands. Each imports its heavy parts only when it runs."""

import typer

from paddock_cli import doctor_command, floor_command, settings_command
from paddock_cli.car import calibrate, detect, drive, foxglove, plan, serve, tablet
from paddock_cli.fleet import command as fleet_command
from paddock_cli.fleet import maps
from paddock_cli.launch import command
from paddock_cli.sim import fleet, floor
from paddock_cli.sim.command import simulate
from paddock_cli.sim.group import mission_group
from paddock_cli.sim.sweep import sweep

app = typer.Typer(
    help="Plan, simulate and launch small Ackermann vehicles.",
    add_completion=False,
    pretty_exceptions_enable=False,
    no_args_is_help=True,
)
sim = typer.Typer(
    cls=mission_group(simulate),
    help="Run a mission in simulation, record it and score it.",
    no_args_is_help=True,
)
sim.command()(floor.floor)
sim.command()(fleet.fleet)
sweeps = typer.Typer(
    cls=mission_group(sweep),
    help="Run a mission many times, and compare settings.",
    no_args_is_help=True,
)
app.command()(plan.plan)
app.command()(detect.detect)
app.command()(serve.serve)
app.command()(drive.drive)
app.add_typer(sim, name="sim")
app.add_typer(sweeps, name="sweep")
app.add_typer(fleet_command.app, name="fleet")
app.add_typer(maps.app, name="map")
app.add_typer(floor_command.app, name="floor")
app.add_typer(tablet.app, name="tablet")
app.command()(command.launch)
app.command()(foxglove.foxglove)
app.command()(command.emulator)
app.command()(doctor_command.doctor)
app.command()(calibrate.calibrate)
app.command("settings")(settings_command.show)
