"""Apps that end a line with a silence, and links that cut a line in two."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from linked_tablet import Tablet

from paddock_core.signals import Health, Velocity
from paddock_ros import topics
from paddock_tablet.bridge import TABLET

LINES = ["FW:1000", "ALG|1,105,95,N|2,25,45,E", "ALG:RESET", "VEL:0.25,0.5", "ADD,B12,(10,16)"]
TOO_LONG = pytest.param(b"x" * 5000, id="too long")


def heard(tablet):
    return tablet.out[topics.TABLET_RX]


@pytest.mark.parametrize("before", [b"", b"START\n", b"FW:10", b"ADD,1,", b"\xff", TOO_LONG])
@pytest.mark.parametrize("word", [b"STOP", b"stp", b"Q"])
def test_a_stop_with_no_newline_acts_at_the_next_tick(before, word):
    tablet = Tablet()
    tablet.write(before)
    tablet.write(word)
    tablet.wait(0.05)
    assert len(tablet.out[topics.ESTOP]) == 1


@pytest.mark.parametrize("before", [b"", b"FW:100", b"VEL:0.2,0\r"])
@pytest.mark.parametrize("after", [b"", b"VEL:0,0", b"START", b"\0", b";", b"\\n", b"\rHELLO\r"])
def test_a_stop_that_ran_into_other_lines_stops_and_moves_nothing(before, after):
    tablet = Tablet()
    tablet.write(before + b"STOP" + after)
    tablet.tell(TABLET.state, Health(False, "gone"))
    assert list(tablet.actions) == [topics.ESTOP]


def test_the_car_s_own_status_is_no_stop_when_a_link_echoes_it():
    tablet = Tablet()
    tablet.send("STATUS,no stop is latched")
    assert tablet.actions == {}


def test_letting_go_does_not_wait_for_more_of_the_number():
    tablet = Tablet()
    tablet.send("VEL:0.2,0")
    tablet.write(b"VEL:0,0")
    tablet.wait(0.15)
    assert tablet.out[topics.TELEOP] == [Velocity(0.2, 0), Velocity()]


@pytest.mark.parametrize(("head", "tail"), [(b"RE", b"START\n"), (b"# ", b"FW:100\n")])
def test_the_second_piece_of_a_bad_line_is_no_command(head, tail):
    tablet = Tablet()
    tablet.write(head)
    tablet.wait(0.2)
    assert tablet.write(tail)[0].startswith("STATUS,refused")
    assert tablet.actions == {}


@pytest.mark.parametrize("scrap", [b"ADD,1,", TOO_LONG])
def test_a_command_a_second_after_a_scrap_is_heard(scrap):
    tablet = Tablet()
    tablet.write(scrap)
    tablet.wait(1)
    tablet.write(b"RESET")
    tablet.wait(0.15)
    assert list(tablet.actions) == [topics.RESET]


@pytest.mark.parametrize("gap_s", [0, 0.05, 1])
def test_an_app_with_no_newlines_is_heard_line_by_line(gap_s):
    tablet = Tablet()
    for line in [*LINES, "START"]:
        tablet.write(line.encode())
        tablet.wait(gap_s)
    tablet.wait(0.5)
    assert heard(tablet) == [*LINES, "START"]


@given(st.sampled_from([*LINES, "START"]), st.integers(1, 30), st.booleans())
def test_a_line_in_two_pieces_is_one_line(line, cut, has_ended_one):
    tablet, data = Tablet(), f"{line}\n".encode()
    if has_ended_one:
        tablet.send("RESET")
    tablet.write(data[:cut])
    tablet.wait(2 if has_ended_one else 0.4)
    tablet.write(data[cut:])
    assert heard(tablet) == [*["RESET"] * has_ended_one, line]


def test_a_scrap_is_refused_in_the_end_and_spoils_no_later_line():
    tablet = Tablet()
    tablet.write(b"ADD,1,")
    assert tablet.wait(3.1)[0].startswith("STATUS,refused: ADD")
    assert tablet.send("RESET") == ["STATUS,reset"]
