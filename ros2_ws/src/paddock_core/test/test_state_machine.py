from enum import Enum

import pytest

from paddock_core.state_machine import Machine, transitions

Door = Enum("Door", "SHUT OPEN LOCKED")
Act = Enum("Act", "PUSH LOCK SLAM")
ROWS = ([Door.SHUT], Act.PUSH, Door.OPEN), (Door, Act.SLAM, Door.SHUT)


def test_a_row_changes_the_state_and_notes_when():
    door = Machine(transitions(*ROWS), Door.SHUT)
    door.fire(Act.PUSH, 3.0)
    assert (door.state, door.entered_s) == (Door.OPEN, 3.0)


def test_an_event_with_no_row_is_refused_by_name_and_changes_nothing():
    door = Machine(transitions(*ROWS), Door.LOCKED)
    assert (door.allows(Act.SLAM), door.allows(Act.PUSH)) == (True, False)
    with pytest.raises(LookupError, match="where PUSH leads from LOCKED"):
        door.fire(Act.PUSH, 3.0)
    assert (door.state, door.entered_s) == (Door.LOCKED, 0.0)


def test_rows_that_contradict_each_other_are_refused():
    with pytest.raises(ValueError, match="where SLAM leads from OPEN"):
        transitions(*ROWS, ([Door.OPEN], Act.SLAM, Door.LOCKED))
