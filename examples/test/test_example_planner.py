import math

from example_commands import DEMO, run_json

from paddock_core.arena.layout import START
from paddock_core.arena.layout_file import load_arena
from paddock_core.settings.vehicle import Vehicle

NEAREST = ("--set", "planner.plugin=nearest")


def test_each_leg_goes_to_the_nearest_obstacle_and_the_run_is_clean(tmp_path):
    plan = run_json(tmp_path, "paddock", "plan", DEMO, *NEAREST)
    blocks = load_arena(DEMO, Vehicle()).arena.obstacles
    here, left = START.point, {block.id: block.centre for block in blocks}
    for leg in plan["legs"]:
        assert leg["obstacle"] == min(left, key=lambda block: math.dist(here, left[block]))
        del left[leg["obstacle"]]
        here = leg["poses"][-1][:2]
    assert not left
    assert plan["order"] != run_json(tmp_path, "paddock", "plan", DEMO)["order"]

    run = run_json(tmp_path, "paddock", "sim", "task1", DEMO, "--perception", "geometric", *NEAREST)
    assert (run["clean"], run["reason"]) == (True, "6 of 6 symbols read")
    photos = {target["id"]: tmp_path / target["photo"] for target in run["targets"]}
    assert sorted(photos, key=lambda block: photos[block].stat().st_mtime_ns) == plan["order"]


def test_a_sweeps_workers_plan_nearest_first(tmp_path):
    sweep = ("paddock", "sweep", "task1", "--layout", DEMO, "--seeds", 2, "--jobs", 2, *NEAREST)
    result, plan = run_json(tmp_path, *sweep), run_json(tmp_path, "paddock", "plan", DEMO, *NEAREST)
    assert result["clean"] == 2
    assert all(abs(run["planned_s"] - plan["drive_time_s"]) < 0.01 for run in result["results"])
