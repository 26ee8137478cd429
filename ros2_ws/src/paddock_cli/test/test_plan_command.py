import json
import math
from itertools import pairwise
from pathlib import Path

import pytest

OBSTACLES = [{"id": 1, "x": 5, "y": 9, "face": "S"}, {"id": 2, "x": 15, "y": 14, "face": "W"}]
CLEAN = json.dumps({"obstacles": OBSTACLES}, indent=1)
BY_NUMBER = [{"id": 2, "x": 15, "y": 14, "d": 6}, {"id": 1, "x": 5, "y": 9, "d": 4}]
FORMS = {
    "yaml": "obstacles:\n- {id: 1, x: 5, y: 9, face: S}\n- {id: 2, x: 15, y: 14, face: W}\n",
    "tablet line": "ALG|1,55,95,S|2,155,145,W\n",
    "bare list": json.dumps(BY_NUMBER),
    "wrapped list": json.dumps({"cat": "obstacles", "value": {"obstacles": BY_NUMBER}}),
    "spelled out": CLEAN.replace('"S"', '"South"').replace('"W"', '"west"'),
    "json": CLEAN,
}


def plan(paddock, text, *flags):
    Path("arena").write_bytes(text.encode())
    return paddock("plan", "arena", "--json", *flags)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_plan_however_it_is_saved(paddock, form):
    wanted, text = plan(paddock, CLEAN).json["legs"], FORMS[form]
    assert wanted
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n"), text.lower()):
        assert plan(paddock, saved).json["legs"] == wanted


def test_the_json_holds_close_poses_from_the_start(paddock):
    answer = plan(paddock, CLEAN)
    assert (answer.status, answer.json["order"], answer.json["unreachable"]) == (0, [1, 2], [])
    poses = [pose for leg in answer.json["legs"] for pose in leg["poses"]]
    steps_m = [math.dist(a[:2], b[:2]) for a, b in pairwise(poses)]
    assert poses[0][:3] == pytest.approx([0.2, 0.2, math.pi / 2], abs=1e-5)
    assert max(steps_m) <= 0.02
    assert sum(steps_m) == pytest.approx(answer.json["length_m"], rel=0.001)


def test_one_vantage_is_head_on_at_20_cm(paddock):
    end = plan(paddock, CLEAN, "--vantages", 1).json["legs"][0]["poses"][-1]
    assert end[:3] == pytest.approx([0.55, 0.9 - 0.2 - 0.18, math.pi / 2], abs=1e-4)


def test_an_unreachable_obstacle_is_listed_and_the_status_stays_0(paddock):
    answer = plan(paddock, "ALG|1,55,95,S|2,195,145,E", "--plot", "tour.png")
    assert (answer.status, answer.json["order"]) == (0, [1])
    assert [entry["id"] for entry in answer.json["unreachable"]] == [2]
    assert Path("tour.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("ALG|1,55,95,S|1,155,145,W", (), "arena: "),
        ("ALG|1,55,95,[red]up", (), "[red]up"),
        ('{"obstacles": [', (), "line 1"),
        (CLEAN, ("--vantages", 0), "planner.vantages is 0"),
        (CLEAN, ("--set", "planner.vantage=2"), "did you mean planner.vantages?"),
        (CLEAN, ("--set", "planner.vantages"), "expected KEY=VALUE"),
        (CLEAN, ("--config", "none.yaml"), "none.yaml: cannot be read"),
        (CLEAN, ("--plot", "tour.pdf"), "must end in .png or .gif"),
        (CLEAN, ("--plot", "arena/tour.png"), "tour.png"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(paddock, text, flags, cause):
    answer = plan(paddock, text, *flags)
    assert (answer.status, answer.out) == (2, "")
    assert cause in answer.err


def test_a_plan_begins_at_the_start_that_the_layout_states_and_says_what_it_left_out(paddock):
    layout = {"obstacles": [{"id": 1, "x": 10, "y": 10, "d": 4}], "retrying": False}
    start = {"robot_x": 17, "robot_y": 17, "robot_dir": 4}
    Path("start.json").write_text(json.dumps(layout | start))
    answer = paddock("plan", "start.json", "--json")
    assert answer.json["legs"][0]["poses"][0][:3] == pytest.approx([1.75, 1.825, -math.pi / 2])
    assert "not used: 'retrying'" in answer.err
    assert "outside the start zone" in answer.json["notes"][-1]
