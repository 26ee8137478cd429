"""The plan, as a tablet that knows the extended lines is told it."""

from linked_tablet import Tablet

from paddock_core.arena.task2 import Task2State
from paddock_core.geometry import Pose
from paddock_core.mission import Phase
from paddock_core.path import Arc, DrivePath
from paddock_ros import topics
from paddock_tablet import reports
from paddock_tablet.commands import MAX_LINE_BYTES


def plans(lines):
    return [line for line in lines if line.startswith("PLAN")]


def test_it_is_told_only_during_a_run_and_again_to_a_tablet_that_comes_back():
    tablet, line = Tablet(), "PLAN,0,20,5,20,10,20"
    tablet.send("HELLO,2")
    tablet.tell(topics.SPRINT_ROUTE, DrivePath(Pose(0, 0.2), (Arc(0.1),)))
    assert plans(tablet.wait(1)) == []
    tablet.tell(topics.TASK2_STATE, Task2State(Phase.DRIVING, 1))
    assert plans(tablet.wait(1)) == [line]
    assert plans(tablet.send("HELLO,2") + tablet.wait(1)) == [line]
    tablet.tell(topics.TASK2_STATE, Task2State(Phase.DONE, 1))
    assert plans(tablet.wait(1)) == ["PLAN"]


def test_a_long_plan_of_many_arcs_fits_in_a_line_and_keeps_its_ends():
    line = reports.plan([DrivePath(Pose(-99, -99), (Arc(0.03),) * 1000)])
    assert len(line) < MAX_LINE_BYTES
    assert (line[:16], line[-11:]) == ("PLAN,-9900,-9900", "-6900,-9900")
