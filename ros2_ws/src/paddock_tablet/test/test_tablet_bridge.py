import math
from dataclasses import replace

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from linked_tablet import Tablet

from paddock_core.arena.layout import START, Arena, Face, Obstacle
from paddock_core.arena.observation import Target
from paddock_core.arena.plan import View
from paddock_core.arena.task1 import Miss, Task1State
from paddock_core.geometry import Pose
from paddock_core.mission import MissionState, Outcome, Phase, RunResult
from paddock_core.motion import MoveCommand, Moves, MovesResult
from paddock_core.signals import Health, Range, StampedPose, Stop, Stops, Velocity
from paddock_ros import topics
from paddock_ros.channels import Call, Priority
from paddock_tablet import reports
from paddock_tablet.bridge import MAX_MOVES, REFUSALS_PER_S, TABLET

LAYOUT = "ALG|1,105,95,N|2,25,45,E"
ARENA = Arena((Obstacle(1, 10, 9, Face.N), Obstacle(2, 2, 4, Face.E)))
DRIVING = Task1State(Phase.DRIVING, 1, 1, 2, View(2, Face.E, START), 1.234)
FOUND = Target(1, 2, 38, 0.912, Face.E, "")
RESULT_LINES = ["TARGET,2,38", "T1_TARGET,2,38,right,0.91,E"]


@pytest.fixture
def tablet():
    return Tablet()


@pytest.mark.parametrize("form", ["{}\n", "{}\r\n", "\ufeff{}\n", "\n \r\n  {}  \n"])
def test_a_layout_is_published_whatever_ends_its_line(tablet, form):
    assert tablet.write(form.format(LAYOUT).encode()) == ["STATUS,layout accepted: 2 obstacles"]
    assert tablet.actions == {topics.ARENA: [ARENA]}
    assert [line.strip() for line in tablet.out[topics.TABLET_RX]] == [LAYOUT]


def test_lines_may_come_a_byte_at_a_time(tablet):
    for byte in f"{LAYOUT}\r\nSUB,B1\r\n".encode():
        tablet.write(bytes([byte]))
    assert tablet.out[topics.ARENA] == [ARENA, Arena(ARENA.obstacles[1:])]


def test_the_briefings_lines_place_move_turn_and_remove(tablet):
    tablet.send("ADD,2,25,45,E", "ADD,B1,(3,3)", "FACE,B1,S", "ADD,B3,(7,7)", "SUB,B3")
    tablet.send("FACE,B1,N", "ADD,B1,(10,9)")
    assert tablet.out[topics.ARENA][-1] == ARENA


def test_an_obstacle_with_no_face_withdraws_the_layout_and_holds_up_start(tablet):
    tablet.send(LAYOUT, "ADD,B3,(7,7)")
    assert tablet.send("START") == ["STATUS,START refused: obstacle 3 needs a face"]
    assert tablet.send("HELLO")[:2] == [LAYOUT, "ADD,B3,(7,7)"]
    tablet.wait(1)
    assert tablet.actions == {topics.ARENA: [ARENA, Arena()]}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"ALG|1,55,55,N|1,95,95,N", "the id 1 is repeated"),
        (b"ALG|7,55,55,N|8,95,95,X", "the layout stays at 2 obstacles"),
        (b"ADD,3,105,95,S", "obstacles 1 and 3 share the cell"),
        (b"ADD,B1,(2,2)", "is where the car starts"),
        (b"SUB,B9", "there is no obstacle 9"),
        (b"FACE,B9,N", "there is no obstacle 9"),
        (b"VEL:0.8,0", "the limits are 0.75 m/s"),
        (b"SUB,B1\xff", "not UTF-8"),
        (b"START" + b" " * 4092, "longer than 4096 bytes"),
        ("é".encode() * 2049, "longer than 4096 bytes"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_a_bad_line_gets_its_cause_and_changes_nothing(tablet, line, cause):
    tablet.send(LAYOUT)
    (reply,) = tablet.write(line + b"\n")
    assert reply.startswith("STATUS,refused: ")
    assert cause in reply
    assert tablet.send("HELLO", "START")[0] == LAYOUT
    tablet.wait(0.2)
    assert tablet.actions == {topics.ARENA: [ARENA], topics.START: [None]}


def test_a_line_of_exactly_4_kib_is_read(tablet):
    tablet.write(LAYOUT.encode().ljust(4096) + b"\r\n")
    assert tablet.actions == {topics.ARENA: [ARENA]}


def test_the_tail_of_an_endless_line_is_no_command(tablet):
    replies = [line for _ in range(100) for line in tablet.write(b" " * 3000)]
    assert len(replies + tablet.send("START")) == 1
    assert tablet.actions == {}


@given(st.lists(st.binary(max_size=30) | st.sampled_from([b"\n", b"x" * 4000, b"ADD,", b"ALG|"])))
def test_after_any_bytes_a_stop_stops_and_every_reply_is_one_short_field(chunks):
    assume(b"HELLO" not in b"".join(chunks).upper())  # Its answer is the whole state.
    tablet = Tablet()
    replies = [line for chunk in [*chunks, b"\n"] for line in tablet.write(chunk)]
    tablet.out[topics.ESTOP].clear()
    tablet.send("Q")
    assert len(tablet.out[topics.ESTOP]) == 1
    for reply in replies:
        assert (reply.isprintable(), reply.count(",")) == (True, 1)
        assert len(reply.encode()) <= 4096


@pytest.mark.parametrize("word", ["STP", "stop", " q "])
def test_a_stop_waits_for_nothing(tablet, word):
    tablet.send(*["FW:100"] * 20)
    tablet.tell(topics.TASK1_STATE, DRIVING)
    tablet.send(*["junk"] * 100, word)
    assert tablet.out[topics.ESTOP] == [Stop("tablet", "the stop button")]


@pytest.mark.parametrize(
    ("topic", "end"),
    [(topics.STOPS, Stops((Stop("tablet", "the stop button"),))), (topics.RESET, None)],
)
def test_a_stop_is_repeated_until_it_is_latched_or_reset(tablet, topic, end):
    tablet.send("STP")
    tablet.wait(0.7)
    assert len(tablet.out[topics.ESTOP]) == 2
    tablet.tell(topic, end)
    tablet.wait(2)
    assert len(tablet.out[topics.ESTOP]) == 2


def test_start_cannot_overtake_the_layout(tablet):
    tablet.send(LAYOUT, "START")
    assert tablet.out[topics.START] == []
    tablet.wait(0.15)
    assert tablet.out[topics.START] == [None]


@pytest.mark.parametrize("word", ["STOP", "RESET"])
def test_a_start_that_is_held_back_does_not_outlive_a_stop_or_reset(tablet, word):
    assert "STATUS,START is withdrawn" in tablet.send(LAYOUT, "START", word)
    tablet.wait(1)
    assert tablet.out[topics.START] == []


@pytest.mark.parametrize("line", [LAYOUT, "ADD,3,55,55,N", "FW:100", "VEL:0.1,0", "START"])
def test_a_run_refuses_edits_and_driving_until_reset(tablet, line):
    tablet.tell(topics.TASK1_STATE, DRIVING)
    assert "a run is under way" in tablet.send(line)[0]
    assert tablet.actions == {}
    tablet.send("RESET", line)
    tablet.wait(0.2)
    assert len(tablet.actions) == 2


def test_a_mission_from_another_package_is_shown_and_locks_the_moves(tablet):
    state = MissionState("lap", Phase.DRIVING, 1, "out, and back")
    assert tablet.tell(topics.MISSION_STATE, state) == ["MISSION_STATE,DRIVING,lap,out; and back"]
    assert "a run is under way" in tablet.send("FW:100")[0]


def test_a_start_that_no_mission_answers_does_not_lock_the_tablet(tablet):
    assert tablet.send("START", "START") == ["STATUS,START refused: a run is under way"]
    tablet.wait(1.1)
    assert tablet.send(LAYOUT) == ["STATUS,layout accepted: 2 obstacles"]


def test_reset_says_which_stop_it_cannot_clear(tablet):
    tablet.tell(topics.STOPS, Stops((Stop("tablet", "button"), Stop("fleet", "fire"))))
    assert tablet.send("ALG:RESET")[-1] == "STATUS,stopped by fleet: fire (resume clears fleet)"
    assert tablet.actions == {topics.RESET: [None]}


def test_the_bridge_never_repeats_a_teleop_line_by_itself(tablet):
    assert tablet.send("VEL:0.2,-0.5") + tablet.wait(2) == []
    assert tablet.actions == {topics.TELEOP: [Velocity(0.2, -0.5)]}


def test_a_move_is_answered_with_how_it_ended(tablet):
    tablet.send("FW:250")
    (call,) = tablet.out[topics.EXECUTE_MOVES.request]
    assert call.value == Moves((MoveCommand("FC", 25),))
    reply = Call(call.id, MovesResult(False, "OBSTACLE"))
    assert tablet.tell(topics.EXECUTE_MOVES.reply, reply) == ["STATUS,FW:250 failed: OBSTACLE"]


def test_unanswered_moves_are_bounded_and_expire(tablet):
    (refusal,) = tablet.send(*["TL:90"] * (MAX_MOVES + 1))
    assert "moves still wait" in refusal
    assert tablet.wait(61) == ["STATUS,TL:90: the motion controller did not answer"] * MAX_MOVES
    assert tablet.send("TL:90") == []


def test_a_flood_of_bad_lines_gets_few_replies_and_a_count(tablet):
    assert len(tablet.send(*["junk"] * 500)) == REFUSALS_PER_S
    assert tablet.wait(1.1) == ["STATUS,refused: 490 more lines in one second"]


def test_a_flood_of_hellos_is_answered_twice(tablet):
    assert (tablet.send(*["HELLO"] * 100) + tablet.wait(1)).count("ALG|") == 2


def test_an_acknowledgement_needs_no_reply_and_a_resend_of_an_unknown_result_is_refused(tablet):
    (reply,) = tablet.send("T1_ACK,1,2", "T1_RESEND,1,2")
    assert "run's folder" in reply


def test_a_run_is_reported_line_by_line(tablet):
    assert tablet.tell(topics.TASK1_STATE, DRIVING) == ["T1_STATE,DRIVING,1,2,2,E,123"]
    assert tablet.tell(topics.TASK1_STATE, replace(DRIVING, remaining_m=0.5)) == []
    assert tablet.wait(0.25) == ["T1_STATE,DRIVING,1,2,2,E,50"]
    assert tablet.tell(topics.TARGET, FOUND) == RESULT_LINES
    assert tablet.tell(topics.MISS, Miss(1, 1, "dark")) == ["STATUS,obstacle 1 is given up: dark"]
    assert tablet.tell(topics.TASK1_STATE, Task1State(Phase.DONE, 1, 2, 2)) == [
        "T1_STATE,DONE,2,2,,,0"
    ]
    assert tablet.tell(topics.RESULT, RunResult(1, Outcome.COMPLETE, "", 41.0)) == [
        "STATUS,run 1 ended (complete) after 41.0 s",
        "DONE",
    ]
    assert tablet.out[topics.TABLET_TX][-1] == "DONE"


def test_status_text_stays_one_field_of_one_line(tablet):
    assert tablet.tell(topics.TABLET_STATUS, "a,b|c\nDONE") == ["STATUS,a;b/c DONE"]
    assert len(tablet.tell(topics.TABLET_STATUS, "🚗" * 5000)[0].encode()) <= 4096


def test_pose_and_ranges_go_out_at_4_hz_until_they_are_stale(tablet):
    tablet.tell(topics.ROBOT_POSE, StampedPose(0, START))
    tablet.tell(topics.RANGE_FRONT, Range(0, 0.42))
    tablet.tell(topics.RANGE_LEFT, Range(0, None))
    assert tablet.wait(3) == ["POSE,20,20,90", "ROBOT,2,2,N", "SENSORS,42,0,"] * 4


def test_a_slow_link_may_drop_a_pose_but_not_a_result(tablet):
    writes = []
    tablet.bus.subscribe(TABLET.send, writes.append)
    tablet.tell(topics.ROBOT_POSE, StampedPose(0, START))
    tablet.wait(0.25)
    tablet.tell(topics.TARGET, FOUND)
    assert [write.priority for write in writes] == [Priority.PERISHABLE, Priority.NORMAL]


@pytest.mark.parametrize(
    ("pose", "lines"),
    [
        (Pose(0.3, 0.7, -0.001), ["POSE,30,70,0", "ROBOT,3,7,E"]),
        (Pose(-0.05, 2.04, -math.pi / 2), ["POSE,-5,204,270", "ROBOT,0,19,S"]),
        (Pose(-0.001, 1.0, 2.4), ["POSE,0,100,138", "ROBOT,0,10,W"]),
        (Pose(math.nan), []),
    ],
)
def test_a_pose_is_given_in_centimetres_and_in_cells(pose, lines):
    assert reports.pose(pose) == lines


def test_a_reconnect_or_hello_restores_the_layout_the_state_and_what_was_missed(tablet):
    tablet.send(LAYOUT)
    tablet.tell(TABLET.state, Health(False, "out of range"))
    assert tablet.tell(topics.TASK1_STATE, DRIVING) + tablet.tell(topics.TARGET, FOUND) == []
    whole = [LAYOUT, "T1_STATE,DRIVING,1,2,2,E,123", "STATUS,no stop is latched", *RESULT_LINES]
    assert tablet.tell(TABLET.state, Health(True)) == whole
    tablet.wait(1)
    assert tablet.send("HELLO") == whole
    assert [link.ok for link in tablet.out[topics.TABLET_LINK]] == [True, False, True]
    assert tablet.actions == {topics.ARENA: [ARENA]}


def test_half_a_line_does_not_join_the_first_after_a_reconnect(tablet):
    tablet.write(b"FW:10")
    tablet.tell(TABLET.state, Health(False, "lost"))
    tablet.tell(TABLET.state, Health(True))
    tablet.send("STOP")
    assert list(tablet.actions) == [topics.ESTOP]


@pytest.mark.parametrize(
    ("topic", "value"),
    [
        (topics.RESET, None),
        (topics.TASK1_STATE, replace(DRIVING, run=2)),
        pytest.param(topics.TASK1_STATE, DRIVING, id="a restarted mission"),
    ],
)
def test_old_results_are_not_restored_after_a_reset_or_in_the_next_run(tablet, topic, value):
    tablet.tell(topics.TASK1_STATE, DRIVING)
    tablet.tell(topics.TARGET, FOUND)
    tablet.tell(topics.TASK1_STATE, Task1State(Phase.DONE, 1))
    tablet.tell(topics.RESULT, RunResult(1, Outcome.COMPLETE, "", 41.0))
    assert {"DONE", *RESULT_LINES} <= set(tablet.send("HELLO"))
    tablet.tell(topic, value)
    tablet.wait(1)
    assert not {"DONE", *RESULT_LINES} & set(tablet.send("HELLO"))


@pytest.mark.parametrize(("said", "reply"), [("START refused: x", "layout"), ("x", "refused")])
def test_the_layout_is_free_as_soon_as_the_mission_refuses_start(tablet, said, reply):
    tablet.send("START")
    tablet.tell(topics.TABLET_STATUS, said)
    assert tablet.send("ADD,1,55,95,S")[0].startswith(f"STATUS,{reply}")
