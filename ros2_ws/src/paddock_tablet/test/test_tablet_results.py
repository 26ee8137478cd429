"""What the bridge says of a layout, and what it remembers of a run."""

import pytest
from linked_tablet import Tablet

from paddock_core.arena.layout import Face
from paddock_core.arena.observation import Observation, Target
from paddock_core.arena.task1 import Miss, Task1State
from paddock_core.arena.task2 import Arrow, Side
from paddock_core.geometry import Pose
from paddock_core.mission import Outcome, Phase, RunResult
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import StampedPose
from paddock_ros import topics


def starting(lines, *keywords):
    return [line for line in lines if line.startswith(keywords)]


@pytest.fixture
def done():
    """Obstacle 1 is read at 2 s, 2 is given up, and time runs out before 3."""
    tablet = Tablet()
    tablet.send("HELLO,2", "ALG|1,105,95,N|2,25,85,E|3,155,155,S")
    tablet.tell(topics.TASK1_STATE, Task1State(Phase.DRIVING, 1))
    for y in 0.2, 0.21, 0.6:
        tablet.tell(topics.ROBOT_POSE, StampedPose(0, Pose(0.2, y)))
    tablet.wait(1)
    tablet.tell(topics.TARGET, Target(1, 1, 20, 0.9, Face.N, ""))
    tablet.tell(topics.MISS, Miss(1, 2, "no way leads to (0.3, 0.8)"))
    tablet.tell(topics.TASK1_STATE, Task1State(Phase.DONE, 1))
    tablet.tell(topics.RESULT, RunResult(1, Outcome.TIMEOUT, "", 9))
    tablet.wait(8)
    return tablet


def test_a_page_that_comes_back_gets_the_trail_the_misses_and_when_each_thing_was_said(done):
    lines = done.send("HELLO,2")
    assert starting(lines, "TRAIL", "MISS") == [
        "MISS,2,no way leads to x 0.3 y 0.8",
        "MISS,3,the run ended before it was read",
        "TRAIL,20,20,20,60",
    ]
    assert starting(lines, "PAST,")[:2] == [
        "PAST,8.0,T1_TARGET,1,20,A,0.90,N",
        "PAST,8.0,STATUS,obstacle 2 is given up: no way leads to x 0.3 y 0.8",
    ]


def test_a_new_layout_has_none_of_the_last_runs_results(done):
    assert "CLEAR" in done.send("ALG|", "ADD,1,105,95,N")
    assert starting(done.send("HELLO,2"), "TARGET", "MISS", "TRAIL", "DONE", "T1_RESULT") == []


def test_a_stray_tap_after_the_run_loses_only_the_result_of_the_obstacle_that_it_changed(done):
    assert starting(done.send("ADD,B4,(9,9)", "FACE,B2,N"), "FORGET", "CLEAR") == ["FORGET,2"]
    kept = starting(done.send("HELLO,2"), "TARGET", "MISS")
    assert kept == ["MISS,3,the run ended before it was read", "TARGET,1,20"]


@pytest.mark.parametrize("photographs_first", [False, True])
def test_each_arrow_gets_its_own_photograph_though_both_read_alike(photographs_first):
    tablet = Tablet()
    arrows = [(topics.ARROW, Arrow(1, n, Side.LEFT, 0.9)) for n in (1, 2)]
    seen = [(topics.OBSERVATION, Observation(1, n, 39, 0.9, b"", b"j" * n)) for n in (2, 1)]
    for message in seen + arrows if photographs_first else arrows + seen:
        tablet.tell(*message)
    lines = tablet.wait(5)
    sizes = {tuple(line.split(",")[2:5]) for line in starting(lines, "T1_RESULT")}
    assert sizes == {("1", "39", "1"), ("2", "39", "2")}
    assert starting(lines, "TARGET") == []


@pytest.mark.parametrize(("after", "told"), [(Phase.IDLE, False), (Phase.WAITING, True)])
def test_reset_raises_no_alarm_about_the_stop_that_it_clears(after, told):
    tablet = Tablet()
    lines = tablet.send("RESET")
    waiting = Task1State(Phase.WAITING, detail="stopped by tablet")
    lines += tablet.tell(topics.TASK1_STATE, waiting) + tablet.wait(0.1)
    lines += tablet.tell(topics.TASK1_STATE, waiting if told else Task1State(after))
    assert len(starting(lines + tablet.wait(1), "STATUS,waiting")) == told


@pytest.mark.parametrize("line", ["ADD,1,5,10,N", "ALG|1,5,10,N|2,15,6,W"])
def test_centimetres_that_could_be_cells_are_refused_with_both_readings(line):
    tablet = Tablet()
    [said] = tablet.send(line)
    assert "x 55 y 105" in said
    assert "cell x 0 y 1" in said
    assert tablet.actions == {}


def test_an_obstacle_that_is_moved_to_the_middle_of_its_cell_is_said():
    assert Tablet().send("ALG|1,57,93,S")[1].endswith("middle of its cell: x 55 y 95 cm")


def test_the_start_pose_of_the_settings_is_kept_free_and_one_outside_the_zone_is_said():
    tablet = Tablet(changed(Settings(), {"task1.start_x_m": 1.05}))
    assert "where the car starts" in tablet.send("ADD,1,105,25,N")[0]
    assert "accepted" in tablet.send("ADD,1,25,25,N")[0]
    assert "outside the start zone" in tablet.tell(topics.TASK1_STATE, Task1State(Phase.IDLE))[-1]


def test_a_refusal_reads_as_a_sentence_though_it_can_hold_no_comma():
    said = Tablet().send("FW:abc")
    assert said == ["STATUS,refused: FW: the distance in mm is 'abc' which is not a number"]
