import json
import math
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.mission import Outcome
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.settings.vehicle import Vehicle
from paddock_core.signals import Side
from paddock_missions.score import Evidence, Touch
from paddock_sim.judging import name_touches, verdict_on
from paddock_sim.task2.course import Task2Course, generate_course, parse_course, standard_courses
from paddock_sim.task2.stage import Task2Stage

COURSE = Task2Course(1.0, 1.0, 0.6, 0.5, (Side.LEFT, Side.RIGHT))
OUT = [(0, -0.25), (-0.2, 0.9), (-0.2, 1.2)]
ROUND = [(0.5, 2.0), (0.5, 2.4), (-0.5, 2.4), (-0.5, 2.0)]
BACK = [(-0.25, 1.2), (-0.25, 0.9)]
PARKED = Pose(0.0, -0.15, -math.pi / 2)
STAGE = Task2Stage(changed(Settings(), {"sim.task": "task2"}), COURSE)
GOOD = Evidence(
    outcome=Outcome.COMPLETE, time_s=20.0, reports=[(1, 39), (2, 38)], photographed={1, 2}
)


def marks(points=(*OUT, *ROUND, *BACK), end=PARKED, **changes):
    track = [*(Pose(*point) for point in points), end]
    return verdict_on(STAGE, replace(GOOD, track=track, **changes))


def mirrored(points):
    return [(-x, y) for x, y in points]


def test_a_good_run_is_clean_whichever_side_of_obstacle_1_it_returns_by():
    assert marks().blemishes == marks([*OUT, *ROUND, *mirrored(BACK)]).blemishes == []


def test_backing_out_and_passing_on_the_same_side_again_is_clean():
    assert marks([*OUT, *OUT[1:], *ROUND[:2], *ROUND, *BACK]).blemishes == []


@pytest.mark.parametrize(
    ("points", "number"),
    [
        ([*mirrored(OUT), *ROUND, *BACK], 1),
        ([*OUT, *mirrored(ROUND), *BACK], 2),
        ([*OUT, OUT[1], *mirrored(OUT[1:]), *ROUND, *BACK], 1),
        ([*OUT, ROUND[0], (0.5, 2.2), ROUND[0], *mirrored(ROUND), *BACK], 2),
    ],
)
def test_a_wrong_side_fails(points, number):
    run = marks(points)
    assert (run.details["wrong_side"], run.blemishes) == (
        True,
        [f"it passed obstacle {number} on the wrong side"],
    )


@pytest.mark.parametrize(
    "instead", [[(0.5, 1.9), (-0.5, 1.9)], [(0.5, 2.0), (0.5, 2.4), (0.5, 2.0), (-0.5, 1.8)]]
)
def test_a_short_cut_in_front_of_obstacle_2_fails(instead):
    assert marks([*OUT, *instead, *BACK]).blemishes == [
        "it did not go round the back of obstacle 2"
    ]


def test_each_touch_of_an_obstacle_adds_10_s_and_does_not_disqualify():
    run = marks(touches=[Touch("obstacle 1"), Touch("obstacle 2"), Touch("obstacle 2")])
    assert (run.details["penalty_s"], run.disqualifications) == (30, [])
    assert run.blemishes == ["the car touched obstacle 1 1×", "the car touched obstacle 2 2×"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            {"touches": [Touch("the carpark's back wall")]},
            "the car touched the carpark's back wall 1×",
        ),
        ({"touches": [Touch("obstacle 2", pushed=True)]}, "it pushed obstacle 2 along"),
        ({"points": [*mirrored(OUT), *ROUND, *BACK]}, "it passed obstacle 1 on the wrong side"),
        ({"reports": [(1, 39), (2, 39)]}, "it misread arrow 2"),
        ({"photographed": {1}}, "there is no photograph of obstacle 2"),
        (
            {"points": [(0, 0.02 - Vehicle().width_m / 2), *OUT, *ROUND, *BACK]},
            "the car started 2.0 cm outside the carpark",
        ),
        ({"time_s": 181}, "it took over 180 s"),
        (
            {"end": Pose(0.0, -0.02, -math.pi / 2)},
            "it did not end with the whole car in the carpark",
        ),
        ({"outcome": Outcome.ESTOP}, "it did not stop by itself"),
    ],
)
def test_each_breach_of_the_rules_alone_disqualifies(change, cause):
    run = marks(**change)
    assert (run.disqualifications, bool(run.blemishes)) == ([cause], True)


@pytest.mark.parametrize("touches", [None, [Touch("the left side wall")]])
def test_what_the_rules_do_not_punish_may_still_not_be_clean(touches):
    run = marks(touches=touches)
    assert (run.details["penalty_s"], run.disqualifications, len(run.blemishes)) == (0, [], 1)


@pytest.mark.parametrize(
    ("track", "touch"),
    [
        ([Pose(0.0, 0.82, math.pi / 2)], Touch("obstacle 1")),
        ([Pose(0.0, y, math.pi / 2) for y in (0.82, 0.84)], Touch("obstacle 1", pushed=True)),
        ([Pose(x, 2.0, 0.0) for x in (0.0, 0.03)], Touch("obstacle 2")),
        ([Pose(x, 2.0, 0.0) for x in (0.0, 0.03, 0.06)], Touch("obstacle 2", pushed=True)),
        ([Pose(0.2, -0.1, -math.pi / 2)], Touch("the carpark's right wall")),
        ([Pose(0.0, -0.32, -math.pi / 2)], Touch("the carpark's back wall")),
        ([Pose(-0.7, 1.0, math.pi / 2)], Touch("the left side wall")),
    ],
)
def test_a_touch_is_named_from_the_true_path(track, touch):
    assert name_touches(track, [0], STAGE.blocks, Vehicle()) == [touch]


def test_two_walls_that_are_touched_at_once_are_both_named():
    touches = name_touches([Pose(-0.2, -0.32, -math.pi / 2)], [0, 0], STAGE.blocks, Vehicle())
    assert {t.solid for t in touches} == {f"the carpark's {w} wall" for w in ("left", "back")}


@pytest.mark.parametrize(
    "end",
    [
        Pose(0.0, -0.02, -math.pi / 2),
        Pose(0.0, -0.05, math.radians(-70)),
        Pose(0.21, -0.15, -math.pi / 2),
        Pose(0.0, -0.3, math.pi / 2),
    ],
)
def test_a_corner_outside_the_carpark_or_tail_first_is_not_parked(end):
    run = marks(end=end)
    assert (run.details["parked"], len(run.blemishes)) == (False, 1)


def test_the_standard_courses_cover_each_pair_and_the_lengths():
    courses = standard_courses()
    assert len({(c.gap1_m, c.gap2_m, c.arrows) for c in courses}) == len(courses) == 36
    lengths_m = sorted({course.obstacle2_m for course in courses})
    assert (len(lengths_m), lengths_m[0], lengths_m[-1]) == (36, 0.3, 0.8)


@settings(max_examples=50)
@given(st.integers(0, 2**31 - 1))
def test_a_generated_course_is_legal_and_survives_its_file(seed):
    course = generate_course(seed)
    assert parse_course(json.dumps(course.as_document())) == course


def test_a_key_that_is_not_used_is_named():
    notes = []
    assert parse_course(json.dumps(COURSE.as_document() | {"gap3_m": 1}), notes.append) == COURSE
    assert notes == ["these keys are not used: 'gap3_m'"]


def test_a_course_may_be_typed_loosely():
    text = (
        "Gap1_m: 1\r\ngap2_m: '1.0'\r\nobstacle2_m: .6\r\nwall_clearance_m: 0.5\r\nARROWS: L, Right"
    )
    assert parse_course(text) == COURSE


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"gap1_m": 60}, "gap1_m is 60, outside its range of 0.6 to 1.5 m"),
        ({"gap2_m": None}, "gap2_m is missing"),
        ({"obstacle2_m": "0,6"}, "obstacle2_m is '0,6', which is not a number"),
        ({"wall_clearance_m": 0.4}, "wall_clearance_m is 0.4"),
        ({"arrows": ["left"]}, "expected two"),
        ({"arrows": ["left", "up"]}, "expected two"),
        ({"paddock_course": 2}, "the version that this reads"),
    ],
)
def test_a_bad_course_is_refused_with_the_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        parse_course(json.dumps(COURSE.as_document() | change))
