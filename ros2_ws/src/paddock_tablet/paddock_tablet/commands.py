"""Reads the lines that come from the tablet."""

import re
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import partial

from paddock_core.arena import layout_rules as rules
from paddock_core.arena.layout_edits import Edit, expect, is_edit, parse_edit
from paddock_core.errors import InputError, naming
from paddock_core.motion import MoveCommand
from paddock_core.signals import Velocity

MAX_LINE_BYTES = 4096


class Button(Enum):
    START = "START"
    RESET = "RESET"
    STOP = "STOP"
    HELLO = "HELLO"
    EXTENDED_HELLO = "HELLO,2"
    """From a tablet that confirms chunks, and knows the lines that the page needs."""


@dataclass(frozen=True, slots=True)
class Acknowledge:
    run: int
    obstacle: int


@dataclass(frozen=True, slots=True)
class Resend:
    run: int
    obstacle: int


@dataclass(frozen=True, slots=True)
class Confirm:
    """So many chunks of a photograph have arrived."""

    run: int
    obstacle: int
    chunks: int


Command = Button | Edit | MoveCommand | Velocity | Acknowledge | Resend | Confirm

_HEAD = re.compile(r"([^,:|]*)([,:|]?)(.*)", re.DOTALL)
# Whatever ran into the word, its sender wants the car to stand. A link may echo our own status.
_STOP = re.compile(r"^(?!STATUS,).*STO?P|STO?P\s*$", re.DOTALL | re.IGNORECASE)


def parse(line: str) -> Command:
    """The command on a line. Anything else raises `InputError`."""
    keyword, mark, rest = _split(line)
    if is_stop(line):
        return Button.STOP
    if "\N{REPLACEMENT CHARACTER}" in line:
        raise InputError("the line is not UTF-8")
    if keyword in ("START", "RESET", "HELLO") and not mark:
        return Button(keyword)
    if (keyword, mark, rest.strip().upper()) == ("ALG", ":", "RESET"):
        return Button.RESET
    if is_edit(line):
        return parse_edit(line)
    if keyword + mark not in _READERS:
        raise InputError(f"{reprlib.repr(line.strip())} is not a command")
    with naming(keyword):
        return _READERS[keyword + mark]([field.strip() for field in rest.split(",")])


def is_stop(line: str) -> bool:
    return _split(line)[0] == "Q" or _STOP.search(line) is not None


def is_whole_layout(line: str) -> bool:
    """Whether a line, well formed or not, was meant to replace the layout."""
    return _split(line)[0].startswith("ALG")


def _split(line: str) -> tuple[str, str, str]:
    match = _HEAD.match(line)
    assert match is not None
    return match[1].strip().upper(), match[2], match[3]


def _move(command: str, quantity: str, divisor: float, fields: list[str]) -> MoveCommand:
    (field,) = expect(fields, quantity)
    amount = rules.parse_number(field, quantity)
    if amount <= 0:
        raise InputError(f"{quantity} is {amount:g}; it must be above 0")
    return MoveCommand(command, amount / divisor)


def _velocity(fields: list[str]) -> Velocity:
    speed, yaw_rate = expect(fields, "m/s", "rad/s")
    return Velocity(
        rules.parse_number(speed, "the speed"), rules.parse_number(yaw_rate, "the yaw rate")
    )


def _result(fields: list[str]) -> tuple[int, int]:
    run, obstacle = expect(fields, "run", "obstacle")
    return rules.parse_whole(run, "the run"), rules.parse_id(obstacle)


def _confirm(fields: list[str]) -> Confirm:
    *result, chunks = expect(fields, "run", "obstacle", "chunks")
    return Confirm(*_result(result), rules.parse_whole(chunks, "the count of chunks"))


def _hello(fields: list[str]) -> Button:
    if fields != ["2"]:
        raise InputError("this bridge knows HELLO and HELLO,2")
    return Button.EXTENDED_HELLO


_READERS: dict[str, Callable[[list[str]], Command]] = {
    "FW:": partial(_move, "FC", "the distance in mm", 10),
    "BW:": partial(_move, "BC", "the distance in mm", 10),
    "TL:": partial(_move, "FL", "the angle in degrees", 1),
    "TR:": partial(_move, "FR", "the angle in degrees", 1),
    "BL:": partial(_move, "BL", "the angle in degrees", 1),
    "BR:": partial(_move, "BR", "the angle in degrees", 1),
    "VEL:": _velocity,
    "T1_ACK,": lambda fields: Acknowledge(*_result(fields)),
    "T1_RESEND,": lambda fields: Resend(*_result(fields)),
    "T1_GOT,": _confirm,
    "HELLO,": _hello,
}
