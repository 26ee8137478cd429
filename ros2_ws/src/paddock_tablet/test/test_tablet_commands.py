import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddock_core.arena.layout import Arena, Face, Obstacle
from paddock_core.arena.layout_edits import Draft, MarkFace, Place, Remove, Replace
from paddock_core.arena.layout_rules import layout_line
from paddock_core.errors import InputError
from paddock_core.motion import MoveCommand
from paddock_core.signals import Velocity
from paddock_tablet.commands import Acknowledge, Button, Command, Resend, parse

LINES = {
    "ALG|1,105,95,N|2,25,45,E": Replace(
        (Place(1, 10, 9, Face.N, (105, 95)), Place(2, 2, 4, Face.E, (25, 45)))
    ),
    "ALG|1,0,199.5,west|": Replace((Place(1, 0, 19, Face.W, (0, 199.5)),)),
    "ALG:4,12,E,0;15,6,W,1;": Replace((Place(0, 4, 12, Face.E), Place(1, 15, 6, Face.W))),
    "ALG|": Replace(()),
    "ADD,3,55,95,S": Place(3, 5, 9, Face.S, (55, 95)),
    "ADD,B1,(10,6)": Place(1, 10, 6, None),
    "SUB,B1": Remove(1),
    "SUB,12": Remove(12),
    "FACE,B1,N": MarkFace(1, Face.N),
    "START": Button.START,
    "RESET": Button.RESET,
    "ALG:RESET": Button.RESET,
    "STP": Button.STOP,
    "STOP": Button.STOP,
    "STOP:0": Button.STOP,
    "Q": Button.STOP,
    "FW:250": MoveCommand("FC", 25),
    "BW:100": MoveCommand("BC", 10),
    "TL:90": MoveCommand("FL", 90),
    "TR:22.5": MoveCommand("FR", 22.5),
    "VEL:-0.2,0.5": Velocity(-0.2, 0.5),
    "HELLO": Button.HELLO,
    "T1_ACK,2,5": Acknowledge(2, 5),
    "T1_RESEND,2,5": Resend(2, 5),
}
CELL = st.integers(0, 19)
OBSTACLES = st.builds(Obstacle, st.integers(0, 9999), CELL, CELL, st.sampled_from(Face))
SCRAPS = st.sampled_from([*",:|() -.", "B", "1", "55", "N", "nan", "1e999", "9" * 400, "\0", "²"])


@pytest.mark.parametrize("line", LINES)
def test_each_line_gives_its_command(line):
    assert parse(line) == LINES[line]


@given(st.sampled_from(list(LINES)), st.data())
def test_letter_case_and_spaces_round_fields_change_nothing(line, data):
    spaces = st.text(" \t", max_size=2)
    cased = "".join(data.draw(st.sampled_from([letter.lower(), letter])) for letter in line)
    spaced = "".join(data.draw(spaces) + part for part in [*re.split(r"([,:|()])", cased), ""])
    assert parse(spaced) == LINES[line]


@given(st.lists(OBSTACLES, max_size=12).map(tuple))
def test_a_layout_survives_its_line(obstacles):
    assert Draft(parse(layout_line(Arena(obstacles))).places).arena == Arena(obstacles)


@given(st.sampled_from(list(LINES)), st.integers(0, 20), st.lists(SCRAPS | st.text(max_size=3)))
def test_a_garbled_line_is_a_command_or_an_input_error(line, kept, scraps):
    with suppress(InputError):
        assert isinstance(parse(line[:kept] + "".join(scraps)), Command)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("JUMP", "'JUMP' is not a command"),
        ("START,now", "is not a command"),
        ("QUIT", "is not a command"),
        ("ALG|1,55,95,S|2,55,95", "entry 2 '2,55,95': it has 3 fields"),
        ("ALG|1,200,95,S", "x is 200 cm, outside the arena"),
        ("ADD,B1,(20,6)", "ADD: x is 20, outside the arena"),
        ("ADD,B1,10,6", "ADD: it has 3 fields"),
        ("SUB,", "SUB: the id is ''"),
        ("FACE,B1,up", "FACE: the face is 'up'"),
        ("FW:-100", "must be above 0"),
        ("TL:inf", "not a number"),
        ("VEL:nan,0", "VEL: the speed is 'nan'"),
        ("VEL:0.2", "expected m/s and rad/s"),
    ],
)
def test_a_bad_line_names_its_cause(line, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        parse(line)
