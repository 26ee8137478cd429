"""Checks the motor board's port, and listens to the board behind it."""

from collections.abc import Iterator
from pathlib import Path

from paddock_cli.board_link import run_on_bare_port
from paddock_cli.doctor.board import LISTEN, SENSES, judge_board
from paddock_cli.doctor.device import access_fault, holder_fault
from paddock_cli.doctor.finding import Finding, fail, ok, skipped
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_serial.port_finder import PortFinder, candidates
from paddock_serial.probe import Probe, Readings, Trial
from paddock_serial.stops_file import load_stops, stops_path

_USUAL_PORTS = ("ttyAMA*", "ttyUSB*", "ttyACM*", "serial[0-9]")
_PLUG_IN = (
    "Join the board's USB port 2 to a USB-A socket, by a cable that carries data. Port 1 only "
    "flashes, and C to C does not work."
)


def check_board(settings: Settings) -> Iterator[Finding]:
    if held := load_stops(stops_path(settings.serial)).describe():
        advice = "When it is safe, launch and send RESET."
        yield fail("stop", f"an emergency stop still holds: {held}", advice)
    if isinstance(port := _usable_port(settings), Finding):
        fault = port
    else:
        try:
            readings = run_trial(settings := changed(settings, {"serial.port": port}), LISTEN)
        except InputError as error:
            advice = (
                f"Check serial.port and the cable. `sudo fuser -v {port}` shows who has it open."
            )
            fault = fail("port", f"cannot use {error}", advice)
        else:
            yield ok("port", f"{port} at {settings.serial.baud} bit/s")
            yield from judge_board(readings, settings)
            return
    yield fault
    yield from skipped(("board", *SENSES), "the port cannot be used")


def run_trial(settings: Settings, trial: Trial) -> Readings:
    probe = Probe(settings, trial)
    run_on_bare_port(settings, [probe], lambda: probe.finished)
    return probe.readings


def _usable_port(settings: Settings) -> str | Finding:
    try:
        port = PortFinder(settings.serial).find()
    except OSError as error:
        faults = map(_port_fault, candidates(settings.serial))
        advice = next(
            (fault.advice for fault in faults if fault),
            f"{_PLUG_IN} A board answers only once it is flashed, as docs/car/board.md says.",
        )
        return fail("port", f"the board is not found: {error}", advice)
    return _port_fault(port) or port


def _port_fault(port: str) -> Finding | None:
    return access_fault("port", port, _missing(port)) or holder_fault("port", port)


def _missing(port: str) -> Finding:
    others = sorted(str(path) for pattern in _USUAL_PORTS for path in Path("/dev").glob(pattern))
    advice = f"Set serial.port to auto. {_PLUG_IN}"
    if others:
        advice += f" This machine has {', '.join(others)}."
    return fail("port", f"the port is missing: {port} does not exist", advice)
