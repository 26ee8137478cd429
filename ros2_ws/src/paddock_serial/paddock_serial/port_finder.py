"""Finds the board's port by listening for its telemetry. Nothing is sent to any port.

The board's two USB ports have the same id, and so do some lidars and receivers.
"""

import glob
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from paddock_core.settings.devices import SerialSettings
from paddock_ros.serial_device import cause_of, holders, usb_ports
from paddock_ros.serial_wire import PORT_ERRORS, Wire, borrowed, is_com_port
from paddock_serial.protocol import LineReader, Telemetry, parse_line

USB_ID = 0x1A86, 0x55D4
"""The CH9102F."""
# A board that has just been powered may wait 0.4 s for its crystal and its gyro.
LISTEN_S = 0.6
# Whoever owns another device must be able to open it, so it is mostly left alone.
_SILENT_AGAIN_S, _FOREIGN_AGAIN_S = 2.0, 30.0


@dataclass(frozen=True, slots=True)
class Answer:
    """`refusal` is empty for the board's link, and otherwise says what the port does."""

    refusal: str = ""
    again_after_s: float = 0.0
    opened: bool = True


def candidates(serial: SerialSettings) -> list[str]:
    """The ports with the board's USB id, or those that a `*` in serial.port matches."""
    if serial.finds_port:
        return usb_ports(*USB_ID)
    pattern = "*".join(map(glob.escape, serial.port.split("*")))
    return sorted(glob.glob(pattern))  # noqa: PTH207


def listen(path: str, baud: int) -> Answer:
    if others := holders(path):
        return Answer(f"is in use by {', '.join(others)}", _SILENT_AGAIN_S, opened=False)
    try:
        with borrowed(path, baud) as wire:
            return _hear(wire)
    except PORT_ERRORS as error:
        return Answer(f"cannot be opened: {cause_of(error)}", _SILENT_AGAIN_S, opened=False)


def _hear(wire: Wire) -> Answer:
    reader, heard, end_s = LineReader(), False, time.monotonic() + LISTEN_S
    while time.monotonic() < end_s:
        if data := wire.receive():
            heard = True
            if any(isinstance(parse_line(line), Telemetry) for line in reader.feed(data)):
                return Answer()
    if heard:
        return Answer("sends something other than the board's telemetry", _FOREIGN_AGAIN_S)
    return Answer("is silent", _SILENT_AGAIN_S)


class PortFinder:
    def __init__(self, serial: SerialSettings, clock: Callable[[], float] = time.monotonic) -> None:
        self._serial, self._clock = serial, clock
        self._answers: dict[tuple[str, int], tuple[Answer, float]] = {}

    def find(self) -> str:
        """The port's path. Raises an `OSError` that says what each candidate does."""
        if not self._serial.finds_port and "*" not in self._serial.port:
            return self._serial.port
        answers = self.survey()
        match [path for path, answer in answers.items() if not answer.refusal]:
            case [path]:
                return path
            case [] if answers:
                reason = "; ".join(f"{path} {answer.refusal}" for path, answer in answers.items())
            case [] if self._serial.finds_port:
                reason = "no USB device has the board's id, 1a86:55d4"
            case []:
                reason = f"nothing matches {self._serial.port}"
            case several:
                reason = f"one answers on each of {' and '.join(several)}; set serial.port"
        raise OSError(reason)

    def survey(self) -> dict[str, Answer]:
        earlier, self._answers = self._answers, {}
        for path in candidates(self._serial):
            try:
                # A device that was plugged in again is a new one, whatever its name.
                plug = path, 0 if is_com_port(path) else Path(path).lstat().st_ctime_ns
            except OSError:
                continue
            if plug in earlier and self._clock() < earlier[plug][1]:
                self._answers[plug] = earlier[plug]
            else:
                answer = listen(path, self._serial.baud)
                self._answers[plug] = answer, self._clock() + answer.again_after_s
        return {path: answer for (path, _), (answer, _) in self._answers.items()}
