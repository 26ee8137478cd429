"""Reads the moves of `paddock drive`, which come in two spellings with different units."""

import math
import os
import re
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from paddock_control.requests import MAX_ARCS, check_path
from paddock_core.arena.layout import SIDE_M
from paddock_core.errors import InputError, naming
from paddock_core.geometry import Pose
from paddock_core.motion import MoveCommand
from paddock_core.moves import arc_of, parse_move, turn_radius_m
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.settings.moves import MoveSettings
from paddock_core.text_file import read_text
from paddock_tablet import commands

_WIDE_TURN = 1.5
"""Of the least radius. A car that steers less than its settings say still ends at the angle."""
_LONGEST_LISTED_M = 1.5 * SIDE_M
_SHORTEST_M, _MOST_DEG = 0.01, 720.0
_UNITS = "FW:300 is in millimetres, as from the tablet, and FW30 in centimetres, as in a move list"
_TABLETS = "The tablet's are FW: and BW: with millimetres, and TL:, TR:, BL: and BR: with degrees"
_TABLET_MOVE = re.compile(r"(FW|BW|TL|TR|BL|BR):", re.IGNORECASE)
# A list may be pasted as JSON. A comma inside a number stays, and is refused.
_WORD = re.compile(r"""[^\s,\[\]"']+(?:,[0-9]+)*""")


@dataclass(frozen=True, slots=True)
class Move:
    word: str
    arc: Arc

    @property
    def turn_deg(self) -> float:
        """Anticlockwise."""
        return math.degrees(self.arc.length_m * self.arc.curvature)

    def describe(self) -> str:
        arc = self.arc
        way = "forward" if arc.gear > 0 else "back"
        if not arc.curvature:
            return f"{way} {abs(arc.length_m) * 100:g} cm"
        side = "left" if arc.curvature > 0 else "right"
        return f"{way} {side} {abs(self.turn_deg):g}° on {1 / abs(arc.curvature):.2f} m"


@dataclass(frozen=True, slots=True, kw_only=True)
class Snap:
    """It comes `after` so many moves. `side` is empty if the word names none."""

    word: str
    obstacle: int
    side: str
    after: int


def texts_of(arguments: Sequence[str]) -> Sequence[str]:
    """One argument may name a file, in which `#` begins a comment."""
    # Unlike Path.is_file, it does not fail on a pasted list that is too long for a name.
    if len(arguments) > 1 or not os.path.isfile(arguments[0]):  # noqa: PTH113
        return arguments
    with naming(file := Path(arguments[0])):
        return [re.sub(r"(^|\s)#.*", "", line) for line in read_text(file).splitlines()]


def read_snaps(texts: Sequence[str], settings: Settings) -> list[Snap]:
    """Of texts that `read_moves` has taken."""
    snaps, moves = list[Snap](), 0
    for word in _WORD.findall(" ".join(texts)):
        if _TABLET_MOVE.match(word) or parse_move(word, settings.moves):
            moves += 1
            continue
        for number, spelling in product(
            re.findall("[0-9]+", word), (settings.moves, MoveSettings())
        ):
            spelt = spelling.snap.replace("{id}", number).upper()
            if sides := [side for side in "LCR" if spelt.replace("{SIDE}", side) == word.upper()]:
                side = sides[0] if len(sides) == 1 else ""
                snaps.append(Snap(word=word, obstacle=int(number), side=side, after=moves))
                break
    return snaps


def read_moves(texts: Sequence[str], radius_m: float | None, settings: Settings) -> list[Move]:
    """Every move is checked. `SNAP` and `FIN` move nothing, and are left out."""
    words, least_m = _WORD.findall(" ".join(texts)), settings.vehicle.min_radius_m
    if len(words) > MAX_ARCS:
        raise InputError(f"there are {len(words)} moves; the most is {MAX_ARCS}")
    if radius_m is not None and not least_m <= radius_m <= 100 * least_m:
        raise InputError(f"--radius is {radius_m:g}; give {least_m:g} to {100 * least_m:g} metres")
    from_tablet = any(map(_TABLET_MOVE.match, words))
    radius_m = radius_m or (_WIDE_TURN * least_m if from_tablet else turn_radius_m(settings))
    moves, ends = [], {settings.moves.finish.upper(), "FIN"}
    for number, word in enumerate(words, 1):
        with naming(f"move {number}, {reprlib.repr(word)}"):
            if word.upper() in ends and number < len(words):
                raise InputError("it ends the list, but more follows")
            if command := (_tablet_move if from_tablet else _listed_move)(word, settings):
                moves.append(Move(word, arc_of(command, radius_m)))
                _check(moves[-1], from_tablet, settings)
    if not moves:
        raise InputError("there is no move to drive; try FW:1000 TL:90")
    return moves


def _tablet_move(word: str, settings: Settings) -> MoveCommand:
    if _is_listed(word, settings):
        raise InputError(f"it is a move list's, and cannot be mixed with the tablet's: {_UNITS}")
    if _TABLET_MOVE.match(word) and isinstance(command := commands.parse(word), MoveCommand):
        return command
    raise InputError(f"it is not a move. {_TABLETS}")


def _is_listed(word: str, settings: Settings) -> bool:
    try:
        parse_move(word, settings.moves)
    except InputError:
        return False
    return True


def _listed_move(word: str, settings: Settings) -> MoveCommand | None:
    try:
        return parse_move(word, settings.moves)
    except InputError as error:
        raise InputError(f"{error}. {_TABLETS}") from error


def _check(move: Move, from_tablet: bool, settings: Settings) -> None:
    length_m = abs(move.arc.length_m)
    if move.arc.curvature:
        if not 1 <= round(abs(move.turn_deg), 6) <= _MOST_DEG:
            raise InputError(f"a turn is 1° to {_MOST_DEG:g}°")
    elif length_m < _SHORTEST_M:
        raise InputError(f"that is {length_m * 1000:g} mm, and the least is 10. {_UNITS}")
    elif not from_tablet and length_m > _LONGEST_LISTED_M:
        raise InputError(f"that is {length_m:g} m, which no arena holds. {_UNITS}")
    check_path(DrivePath(Pose(), (move.arc,)), settings.vehicle)
