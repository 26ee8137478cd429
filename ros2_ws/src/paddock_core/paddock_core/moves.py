"""Move lists: what each move drives, and how it is spelt."""

import math
import re
import reprlib

from paddock_core.errors import InputError
from paddock_core.motion import MoveCommand
from paddock_core.path import Arc
from paddock_core.settings import Settings
from paddock_core.settings.declare import set_or
from paddock_core.settings.moves import MoveSettings

KINDS = "FC", "BC", "FL", "FR", "BL", "BR"
"""In the order of `MoveSettings.names`."""
_GEARS = {"F": 1, "B": -1}
_TURNS = {"L": 1, "C": 0, "R": -1}
_NUMBER = r"([0-9]{1,6}(?:\.[0-9]{1,6})?)"


def turn_radius_m(settings: Settings) -> float:
    usual_m = round(settings.tracker.move_radius * settings.vehicle.min_radius_m, 9)
    return set_or(settings.moves.radius_m, usual_m)


def arc_of(move: MoveCommand, radius_m: float) -> Arc:
    """`L` and `R` name the side to which the wheels are steered, in either gear."""
    gear, turn = _GEARS[move.command[0]], _TURNS[move.command[1]]
    length_m = math.radians(move.value) * radius_m if turn else move.value / 100
    return Arc(gear * length_m, turn / radius_m)


def spell_move(move: MoveCommand, spelling: MoveSettings) -> str:
    name = spelling.names[KINDS.index(move.command)]
    if spelling.bare_turns and _TURNS[move.command[1]]:
        return name
    return f"{name}{round(move.value):0{spelling.digits}d}"


def spell_snap(obstacle: int, side: str, spelling: MoveSettings) -> str:
    return spelling.snap.format(id=obstacle, side=side)


def parse_move(text: str, spelling: MoveSettings) -> MoveCommand | None:
    """None for a photograph and for the list's end.

    Where a word is not in this spelling in either case, the usual one and `KINDS` are tried.
    """
    word = text.strip()
    for own, case in (spelling, re.NOFLAG), (spelling, re.I), (MoveSettings(), re.I):
        snap = re.escape(own.snap).replace(r"\{id\}", "[0-9]+").replace(r"\{side\}", "[CLR]")
        if re.fullmatch(f"{re.escape(own.finish)}|{snap}", word, case):
            return None
        for kind, name in zip(KINDS, own.names, strict=True):
            if own.bare_turns and _TURNS[kind[1]] and re.fullmatch(re.escape(name), word, case):
                return MoveCommand(kind, own.step_deg)
            if found := re.fullmatch(re.escape(name) + _NUMBER, word, case):
                return MoveCommand(kind, float(found[1]))
    if word[:2].upper() in KINDS and re.fullmatch(_NUMBER, word[2:]):
        return MoveCommand(word[:2].upper(), float(word[2:]))
    straight, turn = MoveCommand("FC", 30), MoveCommand("FL", 90)
    raise InputError(
        f"{reprlib.repr(text)} is not a move, such as {spell_move(straight, spelling)} or "
        f"{spell_move(turn, spelling)}; the moves are {', '.join(spelling.names)}"
    )
