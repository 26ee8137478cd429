"""The tree of `paddock` commands. Each imports its heavy parts only when it runs."""

import typer

from paddock_bringup import (
    calibrate_command,
    car_commands,
    detect_command,
    doctor_command,
    fleet_command,
    floor_command,
    foxglove_command,
    map_command,
    plan_command,
    settings_command,
    sim_command,
    sim_floor_command,
    sweep_command,
    tablet_command,
)

app = typer.Typer(
    help="Plan, simulate and launch small Ackermann vehicles.",
    add_completion=False,
    pretty_exceptions_enable=False,
    no_args_is_help=True,
)
sim = typer.Typer(help="Run a mission in simulation, record it and score it.", no_args_is_help=True)
sim.command()(sim_command.task1)
sim.command()(sim_command.task2)
sim.command()(sim_floor_command.floor)
sweep = typer.Typer(help="Run a mission many times, and compare settings.", no_args_is_help=True)
sweep.command()(sweep_command.task1)
sweep.command()(sweep_command.task2)
app.command()(plan_command.plan)
app.command()(detect_command.detect)
app.add_typer(sim, name="sim")
app.add_typer(sweep, name="sweep")
app.add_typer(fleet_command.app, name="fleet")
app.add_typer(map_command.app, name="map")
app.add_typer(floor_command.app, name="floor")
app.add_typer(tablet_command.app, name="tablet")
app.command()(car_commands.launch)
app.command()(foxglove_command.foxglove)
app.command()(car_commands.emulator)
app.command()(doctor_command.doctor)
app.command()(calibrate_command.calibrate)
app.command("settings")(settings_command.show)
