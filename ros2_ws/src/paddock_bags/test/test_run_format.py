"""`data/run-v1` has a Task 1 run of one obstacle and a Task 2 run. They must always open.

`paddock sim --perception geometric` of commit c6ff4a4 recorded both. Never record them again.
"""

import json
import os
import shutil
from pathlib import Path

import msgspec
import pytest
from staged_run import read_files
from typer.testing import CliRunner

from paddock_bags import commands, debug_cli
from paddock_bags.read.bag_files import files_of
from paddock_bags.read.bag_reader import BagReader
from paddock_bags.replay import engine
from paddock_ros import topics
from paddock_ros.journal import Page

RELEASED = Path(__file__).parent / "data/run-v1"


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(RELEASED / "task1", tmp_path / "runs/first")


def as_json(program, *arguments):
    done = CliRunner().invoke(program.app, [*map(str, arguments), "--json"], catch_exceptions=False)
    return json.loads(done.stdout)


def test_it_is_explained(run, tmp_path):
    whole = as_json(debug_cli, run, "--report", tmp_path / "a.html")
    summary = whole["summary"]
    assert (summary["outcome"], summary["first_problem"]) == ("complete", None)
    assert (summary["confirmed"], summary["warnings"], len(whole["legs"])) == ([1], [], 1)
    assert "data:image/jpeg" in (tmp_path / "a.html").read_text()


def test_its_task2_run_is_explained():
    summary = as_json(debug_cli, RELEASED / "task2")["summary"]
    assert (summary["outcome"], summary["warnings"]) == ("complete", [])
    assert (summary["task2"]["arrows"], summary["task2"]["parked"]) == (["left", "right"], True)


def differences(replayed):
    return {found["component"]: found["channel"] for found in replayed["differences"]}


@pytest.mark.parametrize(("task", "commands_sent"), [("task1", 174), ("task2", 893)])
def test_its_controller_replays_the_same(task, commands_sent):
    replayed = as_json(commands, "replay", RELEASED / task)
    assert "motion_controller" not in differences(replayed)
    assert (replayed["warnings"], replayed["compared"]["motion_controller"]) == ([], commands_sent)


@pytest.mark.parametrize(
    ("task", "new"), [("task1", "/planner/plan_tour:request"), ("task2", "/estimate")]
)
def test_its_mission_is_fed_its_whole_journal_and_differs_first_by_what_is_new(
    task, new, monkeypatch
):
    """The missions of that release had no estimator, and made no plan before START."""
    pages = (
        msgspec.msgpack.decode(data, type=Page)
        for _, _, data, _ in BagReader(files_of(RELEASED / task), [topics.JOURNAL])
    )
    recorded = [step.now_s for page in pages if page.component == task for step in page.steps]
    answered, answer = [], engine._Replica.answer

    def noted(replica, step):
        outputs = answer(replica, step)
        answered.extend([step.now_s] * (replica.component.name == task))
        return outputs

    monkeypatch.setattr(engine._Replica, "answer", noted)
    replayed = as_json(commands, "replay", RELEASED / task)
    assert answered == recorded != []
    assert differences(replayed) == {task: new}
    assert replayed["first_difference"]["recorded"] == "nothing"


def test_its_replay_differs_with_a_changed_setting(run):
    slow = as_json(commands, "replay", run, "--set", "vehicle.accel_mps2=0.2")
    assert differences(slow)["motion_controller"] == "/cmd_vel"


def test_it_is_listed_pulled_repaired_and_cleaned(run, tmp_path):
    everything, here = read_files(run), tmp_path / "here"
    assert [row["state"] for row in as_json(commands, "list", run.parent)] == ["closed"]
    file = run / "bag/bag_0.mcap"
    os.truncate(file, file.stat().st_size - 10)
    assert as_json(commands, "pull", "--from", run.parent, "--to", here)["runs"][0]["repaired"]
    assert read_files(here / "first") == everything
    assert as_json(commands, "clean", here, "--keep", 0)["removed"] == [str(here / "first")]
