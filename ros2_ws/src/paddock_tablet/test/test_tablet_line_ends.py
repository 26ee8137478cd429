"""Apps that end a line with a silence, and links that cut a line in two."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from linked_tablet import Tablet

from paddock_core.signals import Health
from paddock_ros import topics
from paddock_tablet.bridge import TABLET

LINES = ["FW:1000", "ALG|1,105,95,N|2,25,45,E", "ALG:RESET", "VEL:0.25,0.5", "ADD,B12,(10,16)"]


def heard(tablet):
    return tablet.out[topics.TABLET_RX]


@pytest.mark.parametrize("before", [b"", b"START\n", b"FW:10", b"ADD,1,", b"\xff"])
@pytest.mark.parametrize("word", [b"STOP", b"stp", b"Q"])
def test_a_stop_with_no_newline_acts_at_the_next_tick(before, word):
    tablet = Tablet()
    tablet.write(before)
    tablet.write(word)
    tablet.wait(0.05)
    assert len(tablet.out[topics.ESTOP]) == 1


def test_a_stop_that_ran_into_the_line_before_it_stops_and_moves_nothing():
    tablet = Tablet()
    tablet.write(b"FW:100STOP")
    tablet.tell(TABLET.state, Health(False, "gone"))
    assert list(tablet.actions) == [topics.ESTOP]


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
