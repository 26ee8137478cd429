import math

import pytest
from example_commands import DEMO, run_json

import paddock
from paddock_core.arena.layout import START
from paddock_core.arena.layout_file import load_arena
from paddock_core.settings.vehicle import Vehicle

NEAREST = ("--set", "planner.plugin=nearest")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A run's result, with the legs of its first plan. Cards read early change the later plans."""
    folder = tmp_path_factory.mktemp("run")
    result = run_json(
        folder, "paddock", "sim", "task1", DEMO, "--perception", "geometric", *NEAREST
    )
    plans = paddock.open_run(folder / result["run_dir"]).messages("/planner/plan")
    return result | {"legs": next(plan["legs"] for _, plan in plans if plan["legs"])}


def test_each_leg_goes_to_the_nearest_obstacle_and_the_run_is_clean(tmp_path, run):
    plan = run_json(tmp_path, "paddock", "plan", DEMO, *NEAREST)
    blocks = load_arena(DEMO, Vehicle()).arena.obstacles
    here, left = START.point, {block.id: block.centre for block in blocks}
    for leg in plan["legs"]:
        assert leg["obstacle"] == min(left, key=lambda block: math.dist(here, left[block]))
        del left[leg["obstacle"]]
        here = leg["poses"][-1][:2]
    assert not left
    assert plan["order"] != run_json(tmp_path, "paddock", "plan", DEMO)["order"]

    assert (run["clean"], run["reason"]) == (True, "6 of 6 symbols read")
    assert [leg["view"]["obstacle"] for leg in run["legs"]] == plan["order"]


def test_a_sweeps_workers_plan_nearest_first(tmp_path, run):
    sweep = ("paddock", "sweep", "task1", "--layout", DEMO, "--seeds", 2, "--jobs", 2, *NEAREST)
    result, planned_s = run_json(tmp_path, *sweep), sum(leg["time_s"] for leg in run["legs"])
    assert result["clean"] == 2
    assert all(abs(each["planned_s"] - planned_s) < 0.01 for each in result["results"])
