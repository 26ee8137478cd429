"""The `paddock` command. Each subcommand imports its heavy parts only when it runs."""

import signal
import sys

import typer

from paddock_bringup import (
    car_commands,
    detect_command,
    fleet_command,
    plan_command,
    settings_command,
    sim_command,
    sweep_command,
)
from paddock_bringup.options import notices
from paddock_core.errors import InputError

app = typer.Typer(
    help="Plan, simulate and launch small Ackermann vehicles.",
    add_completion=False,
    pretty_exceptions_enable=False,
    no_args_is_help=True,
)
sim = typer.Typer(help="Run a mission in simulation, record it and score it.", no_args_is_help=True)
sim.command()(sim_command.task1)
sim.command()(sim_command.task2)
sweep = typer.Typer(help="Run a mission many times, and compare settings.", no_args_is_help=True)
sweep.command()(sweep_command.task1)
sweep.command()(sweep_command.task2)
app.command()(plan_command.plan)
app.command()(detect_command.detect)
app.add_typer(sim, name="sim")
app.add_typer(sweep, name="sweep")
app.add_typer(fleet_command.app, name="fleet")
app.command()(car_commands.launch)
app.command()(car_commands.emulator)
app.command("settings")(settings_command.show)


def main() -> None:
    # Either signal unwinds the stack, which closes the recording and ends the nodes.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number is not signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _interrupt)
    try:
        app(prog_name="paddock")
    except (InputError, OSError) as error:
        notices.print(f"paddock: {error}", style="red")
        sys.exit(2)


def _interrupt(*_: object) -> None:
    # An impatient second Ctrl-C must not cut that clean-up short; it is bounded in time.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


if __name__ == "__main__":
    main()
