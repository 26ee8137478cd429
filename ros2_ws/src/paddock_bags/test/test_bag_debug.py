import json
import math
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from staged_run import ARENA, LEGS, StagedRun

from paddock_bags.explain.analysis import Analysis
from paddock_bags.explain.drift import Polyline
from paddock_bags.explain.report import report
from paddock_bags.explain.timeline import MAX_EVENTS, Event, Selection, Timeline
from paddock_bags.read.locate import locate
from paddock_core.arena.layout import START, Arena
from paddock_core.arena.observation import PhotoRequest
from paddock_core.arena.task1 import FrameVerdict, Miss, Task1State
from paddock_core.geometry import Pose
from paddock_core.mission import Outcome, Phase
from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.path import Arc, DrivePath
from paddock_core.signals import (
    Battery,
    Health,
    Level,
    Range,
    SerialLink,
    StampedPose,
    Stop,
    Stops,
)
from paddock_core.vision import Box, Detection
from paddock_ros import topics


def explain(path):
    return report(Analysis(locate(Path(path)), Selection()))


@pytest.fixture
def stage(tmp_path):
    """One second in, just after START."""
    stage = StagedRun(tmp_path, 1.8e9)
    stage.begin()
    return stage


def test_a_good_run_lists_its_targets_and_no_problem(tmp_path):
    summary = explain(StagedRun(tmp_path).good_run().close())["summary"]
    assert (summary["outcome"], summary["first_problem"]) == ("complete", None)
    assert (summary["confirmed"], summary["missed"], summary["estops"]) == ([1, 2], [], 0)
    assert summary["targets"][1]["name"] == "right"
    assert summary["targets"][1]["photo"] == "photos/2.jpg"
    assert summary["warnings"] == []


def test_drift_is_measured_leg_by_leg(tmp_path):
    aside, exact = explain(StagedRun(tmp_path).good_run().close())["legs"]
    assert (aside["max_drift_m"], aside["rms_drift_m"], aside["end_error_m"]) == (0.03,) * 3
    assert (exact["obstacle"], exact["status"], exact["max_drift_m"]) == (2, "SUCCEEDED", 0.0)


@given(st.floats(0.1, 0.9), st.floats(-0.1, 0.1), st.floats(-3, 3), st.sampled_from([1, -1]))
def test_drift_is_the_distance_square_to_the_arc(along_m, aside_m, curvature, gear):
    line = Polyline(DrivePath(START, (Arc(gear * 1.0, curvature),)))
    pose = START.advance(gear * along_m, curvature).compose(Pose(0, aside_m))
    assert line.distances_m([pose]) == pytest.approx([abs(aside_m)], abs=2e-4)


def test_a_leg_repeated_in_a_later_file_or_run_is_no_new_leg(stage):
    stage.drive(LEGS[0])
    stage.beats.clear()
    stage.wait(301)
    stage.end()
    stage.begin(run=2)
    stage.close()
    assert [len(explain(run)["legs"]) for run in stage.announced] == [1, 0]


@pytest.mark.parametrize(
    ("topic", "node"),
    [
        (topics.SERIAL_LINK, "serial bridge"),
        (topics.MOTION_HEALTH, "motion controller"),
        (topics.CAMERA_HEALTH, "camera node"),
    ],
)
def test_a_silent_node_is_blamed_before_what_followed_from_it(stage, topic, node):
    stage.wait(1)
    del stage.beats[topic]
    stage.wait(0.3)
    stage.beats[topics.PERCEPTION_HEALTH] = Health(False, "no frames")
    stage.wait(0.3)
    stage.end(Outcome.FAILED, "something is silent")
    summary = explain(stage.close())["summary"]
    assert summary["first_problem"].startswith(f"At 1.9 s the {node} fell silent")
    assert summary["missed"] == [1, 2]


def test_a_stalled_recorder_blames_no_node(stage):
    stage.steps += 50
    stage.wait(1)
    assert not [e for e in explain(stage.close())["timeline"] if "silent" in e["text"]]


def test_a_setback_that_was_overcome_is_not_the_first_problem(stage):
    stage.drive(LEGS[0], status=MotionStatus.OBSTACLE)
    stage.drive(LEGS[0])
    stage.beats[topics.SERIAL_LINK] = SerialLink(False, "no telemetry", 0, 0, 0)
    stage.wait(0.2)
    stage.end(Outcome.FAILED, "serial")
    stage.wait(0.2)
    stage.beats[topics.SERIAL_LINK] = SerialLink(True, "", 1, 0, 0)
    stage.wait(0.2)
    summary = explain(stage.close())["summary"]
    assert summary["first_problem"] == "At 4.4 s the serial link went down: no telemetry."
    assert (summary["obstacle_stops"], summary["reboots"]) == (1, 1)
    assert summary["link_drops"] == {"serial": 1, "tablet": 0}


def test_a_stop_counts_once_though_two_topics_carry_it(stage):
    stop = Stop("tablet", "STOP was pressed")
    for _ in range(2):
        stage.say(topics.ESTOP, stop)
        stage.say(topics.STOPS, Stops((stop,)))
        stage.end(Outcome.ESTOP, "stopped")
        stage.say(topics.STOPS, Stops())
    summary = explain(stage.close())["summary"]
    assert summary["estops"] == 2
    assert "emergency stop from tablet came: STOP was pressed" in summary["first_problem"]


def test_a_fault_is_blamed_rather_than_the_log_line_that_announces_it(stage):
    stage.log(Level.ERROR, "The link is down")
    stage.say(topics.SERIAL_LINK, SerialLink(False, "no telemetry", 0, 0, 0))
    stage.end(Outcome.FAILED, "serial")
    problem = explain(stage.close())["summary"]["first_problem"]
    assert problem == "At 1.0 s the serial link went down: no telemetry."


def test_a_miss_says_why_most_frames_at_its_views_did_not_vote(stage):
    for phase, obstacle, reason, frames in [
        (Phase.DRIVING, 2, "the car is far", 9),
        (Phase.LOOKING, 1, "it is blurred", 5),
        (Phase.LOOKING, 2, "it is cut", 1),
        (Phase.LOOKING, 2, "it is dark", 3),
    ]:
        stage.say(topics.TASK1_STATE, Task1State(phase, 1))
        for _ in range(frames):
            stage.say(topics.OBSERVATION_DEBUG, FrameVerdict(0, obstacle, False, reason))
    stage.say(topics.MISS, Miss(1, 2, "no symbol"))
    stage.end()
    problem = explain(stage.close())["summary"]["first_problem"]
    assert problem == "Obstacle 2 was missed: no symbol; in 3 frames it is dark."


def test_a_leg_that_was_read_on_the_way_has_no_end_error(stage):
    stage.drive(LEGS[0], status=MotionStatus.CANCELLED)
    card = Detection(20, 0.9, Box(0, 0, 50, 50))
    stage.say(topics.PHOTOGRAPH, PhotoRequest(1, 1, 1, 0.0, card))
    stage.say(topics.LEG, LEGS[1])
    stage.confirm(1, 20)
    early, following = explain(stage.close())["legs"]
    assert (early["confirmed"], early["end_error_m"], following["confirmed"]) == (True, None, False)


def test_a_timeout_is_not_blamed_on_the_tablet(stage):
    stage.say(topics.TABLET_LINK, Health(True))
    stage.say(topics.TABLET_LINK, Health(False, "out of range"))
    stage.wait(1)
    stage.end(Outcome.TIMEOUT, "too slow")
    summary = explain(stage.close())["summary"]
    assert summary["first_problem"] == "At 2.0 s the run ended as timeout: too slow."
    assert summary["link_drops"]["tablet"] == 1


def test_a_complete_run_names_its_miss_whatever_layout_comes_next(stage):
    stage.confirm(1, 11)
    stage.say(topics.MISS, Miss(1, 2, "no view is free"))
    stage.end()
    stage.say(topics.ARENA, Arena((replace(ARENA.obstacles[0], id=9),)))
    summary = explain(stage.close())["summary"]
    assert (summary["confirmed"], summary["missed"]) == ([1], [2])
    assert summary["first_problem"] == "Obstacle 2 was missed: no view is free."


def test_a_run_that_was_never_closed_is_unfinished(stage):
    stage.wait(2)
    summary = explain(stage.recorder.folder)["summary"]
    assert summary["outcome"] == "unfinished"
    assert "killed or lost power; the mission last said PLANNING" in summary["first_problem"]
    assert explain(stage.close())["summary"]["reason"] == "interrupted"


def test_a_refused_start_is_no_run_and_says_why(tmp_path):
    stage = StagedRun(tmp_path)
    stage.say(topics.TASK1_STATE, Task1State(Phase.IDLE))
    stage.say(topics.START)
    stage.log(Level.WARN, "START refused: there are no obstacles")
    summary = explain(stage.close())["summary"]
    assert summary["outcome"] is None
    assert summary["first_problem"] == "At 0.0 s START refused: there are no obstacles."


def test_unknown_readings_are_null_and_never_nan(stage):
    for volts in (12.0, None, 11.25, 11.5):
        stage.say(topics.BATTERY, Battery(0, volts))
    for distance_m in (0.5, None, 0.25, 1.0):
        stage.say(topics.RANGE_FRONT, Range(0, distance_m))
    stage.say(topics.RANGE_LEFT, Range(0, None))
    stage.say(topics.LEG, replace(LEGS[0], time_s=math.nan))
    stage.say(topics.ROBOT_POSE, StampedPose(0, Pose(math.nan, 0, 0)))
    whole = json.loads(json.dumps(explain(stage.close()), allow_nan=False))
    assert whole["summary"]["battery_v"] == {"first": 12.0, "least": 11.25, "last": 11.5}
    least = whole["summary"]["least_range_m"]
    assert (least["front"], least["left"]) == (0.25, None)
    assert whole["legs"][0]["planned_s"] is whole["legs"][0]["max_drift_m"] is None


def test_a_long_timeline_keeps_both_ends_and_counts_the_rest():
    timeline = Timeline(Selection())
    for t in range(MAX_EVENTS + 7):
        timeline.add(Event(t, Level.INFO, "test", "x" * 600))
    events = timeline.events
    assert (len(events), timeline.omitted) == (MAX_EVENTS, 7)
    assert (events[0].t, events[-1].t, len(events[0].text)) == (0, MAX_EVENTS + 6, 500)


@pytest.mark.parametrize("ends_at_once", [False, True])
@pytest.mark.parametrize(("later_s", "cause"), [(0.2, "serial link went down"), (2, "STALE_POSE")])
def test_a_stale_pose_is_blamed_on_a_link_that_proves_dead_just_after(
    stage, later_s, cause, ends_at_once
):
    stage.say(topics.MOTION_RESULT, MotionResult(MotionStatus.STALE_POSE, "no fresh pose"))
    if ends_at_once:
        stage.end(Outcome.FAILED, "the drive failed")
    stage.recorder.tick = lambda _: None
    stage.wait(later_s)
    stage.say(topics.SERIAL_LINK, SerialLink(False, "no telemetry", 0, 0, 0))
    if not ends_at_once:
        stage.end(Outcome.FAILED, "serial")
    assert cause in explain(stage.close())["summary"]["first_problem"].split("; ")[0]
