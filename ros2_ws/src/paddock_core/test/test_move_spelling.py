import random

import pytest

from paddock_core.errors import InputError
from paddock_core.motion import MoveCommand
from paddock_core.moves import KINDS, parse_move, spell_move, spell_snap
from paddock_core.settings import Settings
from paddock_core.settings.change import changed


def spelling(**changes):
    return changed(Settings(), {f"moves.{key}": value for key, value in changes.items()}).moves


USUAL = spelling()
PADDED = spelling(forward="FC", backward="BC", digits=3, snap="P{id}", finish="END")
PIPED = spelling(forward="T50|0|", forward_left="T30|-25|", forward_right="T30|25|")


def test_a_move_is_spelt_with_its_name_and_width():
    move = MoveCommand("FC", 30)
    assert [spell_move(move, own) for own in (USUAL, PADDED, PIPED)] == [
        "FW30",
        "FC030",
        "T50|0|30",
    ]
    assert [spell_snap(3, "C", own) for own in (USUAL, PADDED)] == ["SNAP3_C", "P3"]


@pytest.mark.parametrize("own", [USUAL, PADDED, PIPED])
def test_what_is_spelt_is_read_back(own):
    draw = random.Random(1)
    for _ in range(100):
        move = MoveCommand(draw.choice(KINDS), draw.randint(1, 360))
        assert parse_move(spell_move(move, own), own) == move
    assert parse_move(spell_snap(12, "L", own), own) is parse_move(own.finish, own) is None


@pytest.mark.parametrize("text", ["FW30", " fw030\r\n", "FC30", "FW30.0"])
def test_the_usual_spelling_is_read_beside_a_teams_own(text):
    assert parse_move(text, PIPED) == MoveCommand("FC", 30)


def test_a_teams_own_word_means_the_same_in_small_letters_unless_those_are_another_word():
    swapped = spelling(backward_left="BR", backward_right="BL")
    assert parse_move("br90", swapped) == parse_move("BR90", swapped) == MoveCommand("BL", 90)
    cased = spelling(forward="S", backward="s")
    assert [parse_move(word, cased).command for word in ("S10", "s10")] == ["FC", "BC"]


@pytest.mark.parametrize(
    "text", ["", "FW", "FW-3", "FW1e9", "FWnan", "XX30", "SNAP", "FW" + "9" * 99]
)
def test_a_word_that_is_no_move_is_refused_with_an_example(text):
    with pytest.raises(InputError, match="such as FC030 or FL090"):
        parse_move(text, PADDED)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"forward": "BW"}, "moves.forward and moves.backward are both 'BW'"),
        ({"finish": "FIN\n"}, "moves.finish must be"),
        ({"forward": ""}, "moves.forward must be"),
        ({"snap": "SNAP"}, "it needs {id}"),
        ({"snap": "{id}{id.real}"}, "it needs {id}"),
        ({"digits": 1}, "too few"),
        ({"step_deg": 90, "most_deg": 45}, "moves.step_deg must not be above"),
        ({"bare_turns": True}, "needs moves.step_deg"),
    ],
)
def test_settings_that_no_list_could_keep_are_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        spelling(**changes)
