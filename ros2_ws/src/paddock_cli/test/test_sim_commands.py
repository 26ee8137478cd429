import csv
import shlex
from itertools import pairwise
from pathlib import Path

import pytest
from distributed import LocalCluster

from paddock_cli.options import SHIPPED_CONFIG

MANUAL = Path(__file__).parents[4] / "docs"
GEOMETRIC = ("--perception", "geometric")


@pytest.fixture
def arena(tmp_path):
    file = tmp_path / "arena.json"
    file.write_text('{"obstacles": [{"id": 4, "x": 5, "y": 12, "face": "S", "symbol": 17}]}')
    return file


def params(name, section):
    Path(name).write_text(f"/**:\n  ros__parameters:\n    {section}\n")
    return name


def test_a_run_gives_its_result_and_leaves_its_folder(paddock, arena):
    answer = paddock("sim", "task1", arena, "--seed", 3, "--out", "here", "--json")
    result, folder = answer.json, Path(answer.json["run_dir"])
    wanted = {"task": "task1", "backend": "fast", "perception": "camera", "seed": 3}
    wanted |= {"outcome": "complete", "clean": True, "contacts": 0}
    assert (answer.status, {key: result[key] for key in wanted}) == (0, wanted)
    [target] = result["targets"]
    assert (target["id"], target["truth"], target["reported"]) == (4, 17, 17)
    assert all(file.is_file() for file in (Path(target["photo"]), folder / "path.png"))
    assert list(Path("here").resolve().iterdir()) == [folder]
    head, *rows = csv.reader((folder / "truth.csv").read_text().splitlines())
    assert head == ["t", "x", "y", "yaw"]
    assert all(0 < float(b[0]) - float(a[0]) <= 0.05 for a, b in pairwise(rows))
    assert "obstacle 4 shows 7 (id 17)" in answer.err


def test_a_run_that_is_not_clean_exits_1_and_says_why(paddock, arena):
    answer = paddock(
        "sim",
        "task1",
        arena,
        *GEOMETRIC,
        "--set",
        "faults.freeze_camera_at_s=0.2",
        "--set",
        "perception.range_m=0.4",
    )
    assert answer.status == 1
    assert "Not clean: the camera reports: no new frame" in answer.out


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--out", "arena.json/runs"), "cannot record in"),
        (("--set", "perception.model=none"), "none"),
        (("--seed", -1), "sim.seed is -1"),
    ],
)
def test_a_run_that_cannot_start_exits_2(paddock, arena, flags, cause):
    answer = paddock("sim", "task1", arena, *flags)
    assert (answer.status, cause in answer.err) == (2, True)


def test_a_sweep_compares_params_and_its_failures_can_be_repeated(paddock, arena):
    good, blind = (
        params("a.yaml", "planner: {vantages: 1}"),
        params("b.yaml", "sim: {miss_rate: 1}"),
    )
    answer = paddock("sweep", "task1", "--arena", arena, "--params", good, blind, "--json")
    rows = [(row["params"], row["runs"], row["clean"]) for row in answer.json["comparison"]]
    assert (answer.status, rows) == (1, [(good, 1, 1), (blind, 1, 0)])
    clean, failed = answer.json["results"]
    left = {Path(failed["report"]).parent, Path(answer.json["page"])}
    assert (clean["run_dir"], set(Path("runs").resolve().iterdir())) == (None, left)
    again = paddock(*shlex.split(failed["repeat"])[1:], "--json").json
    assert (again["time_s"], again["blemishes"]) == (failed["time_s"], failed["blemishes"])


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_results(paddock):
    sweep = ("sweep", "task1", "--seeds", 4, "--json")
    local = paddock(*sweep, "--jobs", 2).json
    with LocalCluster(2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as dask:
        spread = paddock(*sweep, "--scheduler", dask.scheduler_address).json
    assert Path(spread.pop("page")).read_bytes() == Path(local.pop("page")).read_bytes()
    assert spread == local
    assert local["runs"] == local["clean"] == 4


def test_the_shipped_settings_and_their_page_are_not_stale(paddock):
    defaults = paddock("settings", "--config", params("empty.yaml", "format_version: 1")).out
    assert SHIPPED_CONFIG.read_text() == defaults
    assert (MANUAL / "reference/settings.md").read_text() == paddock("settings", "--reference").out
