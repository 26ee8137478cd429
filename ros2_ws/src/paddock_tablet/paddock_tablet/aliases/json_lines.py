"""The `{"cat": …, "value": …}` lines that many teams' apps send, which need no setting."""

import math
import reprlib

from paddock_core.arena.layout import CELL_M, Arena
from paddock_core.arena.layout_file import lower_keys, parse_arena
from paddock_core.arena.layout_rules import layout_line
from paddock_core.arena.start import task1_start
from paddock_core.errors import InputError
from paddock_core.geometry import wrap_angle
from paddock_core.settings import Settings
from paddock_core.text_file import parse_json

# Apps give the cell of the car's middle, or of a corner.
_SAME_START_M = 3 * CELL_M


def from_json(line: str, settings: Settings) -> str:
    """`line` begins with a brace. A stop is known by its word, before this."""
    document = parse_json(line)
    assert isinstance(document, dict)
    match lower_keys(document):
        case {"cat": str(cat), "value": value} if cat.strip().lower() == "obstacles":
            is_empty = (value.get("obstacles") if isinstance(value, dict) else value) == []
            return layout_line(Arena() if is_empty else _arena(line, settings))
        case {"cat": str(cat), "value": str(value)} if cat.strip().lower() == "control":
            if (button := value.strip().upper()) in ("START", "RESET"):
                return button
    raise InputError(
        f"{reprlib.repr(line)} is no layout and no start; tablet.aliases can give it a meaning"
    )


def _arena(line: str, settings: Settings) -> Arena:
    start = task1_start(settings)
    layout = parse_arena(line, settings.vehicle, start)
    if (stated := layout.start) and (
        math.dist(stated.point, start.point) > _SAME_START_M
        or abs(wrap_angle(stated.yaw - start.yaw)) > math.pi / 4
    ):
        raise InputError(
            "robot_x robot_y and robot_dir are not where this car starts; "
            "see task1.start_x_m and the settings beside it"
        )
    return layout.arena
