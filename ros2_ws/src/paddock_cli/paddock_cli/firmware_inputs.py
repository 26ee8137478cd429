"""What `scripts/firmware` needs from robot.yaml: the image's header, and the port to flash."""

import sys
from dataclasses import asdict

import typer

from paddock_cli.options import Changes, Config, Profile, notices, settings_from
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.board import NONE, PINS
from paddock_core.settings.devices import SerialSettings
from paddock_serial.flashed import VEHICLE_SETTINGS, Flashed, metres_per_count
from paddock_serial.port_finder import PortFinder

_LEVELS = {"high": 1, "low": 0, NONE: -1}

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


def header_text(settings: Settings) -> str:
    vehicle, board = settings.vehicle, settings.board
    if board.free_speed_mps <= vehicle.top_speed_mps:
        raise InputError("board.free_speed_mps must be above vehicle.top_speed_mps")
    metres_per_count(vehicle, board.free_speed_mps)
    values = {name: getattr(vehicle, name) for name in VEHICLE_SETTINGS} | asdict(board)
    for name in PINS:
        pin = values[name]
        values[name] = "NO_PIN" if pin == NONE else f"PIN('{pin[1]}', {pin[2:]})"
    values |= {
        "left_motor": f"'{board.left_motor}'",
        "right_motor": f"'{board.right_motor}'",
        "enable_level": _LEVELS[board.enable_level],
        "settings_line": f'"{Flashed.of(vehicle, board).line}"',
    }
    lines = (f"#define {name.upper()} ({value})\n" for name, value in values.items())
    return "/* scripts/firmware writes this from robot.yaml at each build. */\n" + "".join(lines)


def flashing_port(serial: SerialSettings) -> str:
    """Of the ports with the board's USB id, the one that is free and is not the link to the Pi."""
    answers = PortFinder(serial).survey()
    match [path for path, answer in answers.items() if answer.refusal and answer.opened]:
        case [path]:
            return path
        case []:
            seen = (f"; {path} {a.refusal or 'is port 2'}" for path, a in answers.items())
            raise InputError(f"join the board's USB port 1 to a USB-A socket{''.join(seen)}")
        case several:
            raise InputError(f"USB port 1 may be {' or '.join(several)}; name it, or unplug one")


@app.command()
def header(config: Config = None, profile: Profile = None, changes: Changes = None) -> None:
    print(header_text(settings_from(config, changes, profile=profile)), end="")


@app.command()
def port() -> None:
    print(flashing_port(SerialSettings()))


if __name__ == "__main__":
    try:
        app(prog_name="scripts/firmware")
    except InputError as error:
        notices.print(f"scripts/firmware: {error}", style="red")
        sys.exit(2)
