import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from example_commands import run_json


def test_a_lap_is_scored_recorded_explained_and_replayed(tmp_path):
    run = run_json(tmp_path, "paddock", "sim", "lap")
    assert (run["task"], run["clean"], run["reason"]) == ("lap", True, "back at the start")
    assert (run["laps"], run["gap_m"]) == pytest.approx((1, 0), abs=0.1)
    assert Path(run["run_dir"], "path.png").is_file()

    summary = run_json(tmp_path, "bag-debug", run["run_dir"])["summary"]
    assert (summary["outcome"], summary["first_problem"]) == ("complete", None)
    replay = run_json(tmp_path, "bag", "replay", run["run_dir"])
    assert (replay["same"], replay["warnings"]) == (True, [])
    assert replay["compared"]["lap"] > 100


def test_a_sweeps_workers_drive_laps_and_a_failure_can_be_repeated(tmp_path):
    (tmp_path / "usual.yaml").write_text("/**: {ros__parameters: {sim: {seed: 1}}}")
    push = "/**: {ros__parameters: {faults: {push_at_s: 1.0, push_m: 0.2}}}"
    (tmp_path / "pushed.yaml").write_text(push)
    options = "--seeds", 2, "--jobs", 2, "--params", "usual.yaml", "pushed.yaml"
    sweep = run_json(tmp_path, "paddock", "sweep", "lap", *options, status=1)
    assert [(row["runs"], row["clean"]) for row in sweep["comparison"]] == [(2, 2), (2, 0)]
    failed = sweep["results"][-1]
    assert failed["gap_m"] == pytest.approx(0.2, abs=0.06)
    again = run_json(tmp_path, *shlex.split(failed["repeat"]), status=1)
    assert (again["gap_m"], again["blemishes"]) == (failed["gap_m"], failed["blemishes"])


def test_a_car_loads_the_lap_without_the_simulator():
    code = "import sys, paddock_examples.mission; sys.exit('paddock_sim' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.realtime
def test_the_generic_node_drives_the_lap_on_the_ros_graph(tmp_path):
    run = run_json(tmp_path, "paddock", "sim", "lap", "--backend", "ros")
    assert (run["clean"], round(run["laps"])) == (True, 1)
    assert run_json(tmp_path, "bag", "replay", run["run_dir"])["compared"]["lap"] > 100
