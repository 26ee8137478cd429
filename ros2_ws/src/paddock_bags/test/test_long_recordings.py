"""Which folder is the last real run, and what weeks of recording take."""

import json
import random
from functools import partial

import pytest
import staged_run
from staged_run import Stage, info
from typer.testing import CliRunner

from paddock_bags import commands, run_folder
from paddock_bags.catalogue import runs_in
from paddock_bags.locate import locate
from paddock_bags.recorder import Recorder
from paddock_core.mission import Outcome
from paddock_core.signals import Velocity
from paddock_ros import cdr, topics


def bag(*arguments):
    return json.loads(CliRunner().invoke(commands.app, [*map(str, arguments), "--json"]).stdout)


@pytest.fixture
def capped(monkeypatch):
    monkeypatch.setattr(staged_run, "Recorder", partial(Recorder, capped=True))


def go_on(stage, seconds):
    stage.steps += seconds * 10
    stage.recorder.tick(stage.now_s)


def test_driving_by_hand_after_a_failed_run_does_not_hide_that_run(tmp_path):
    stage = Stage(tmp_path / "car")
    stage.begin()
    stage.end(Outcome.FAILED, "the camera froze")
    failed = stage.recorder.folder
    go_on(stage, 4)
    stage.recorder.record(topics.CMD_VEL, topics.CMD_VEL.codec.encode(Velocity(0.2)), stage.now_s)
    by_hand = stage.close()
    chosen = locate(tmp_path / "car")
    assert (chosen.path, str(by_hand) in chosen.choice) == (failed, True)
    assert bag("clean", tmp_path / "car", "--keep", 1)["removed"] == []
    pulled = bag("pull", 1, "--from", tmp_path / "car", "--to", tmp_path / "laptop")["runs"]
    assert [row["path"].rpartition("/")[2] for row in pulled] == [failed.name, by_hand.name]


def test_a_cart_stays_within_its_cap_and_removes_only_its_own_oldest_hours(tmp_path, capped):
    task = Stage(tmp_path).good_run().close()
    pulled = Stage(tmp_path).close()
    run_folder.write_run_info(pulled, info(pulled) | {"expires_on": "another machine"})
    stage, folders = Stage(tmp_path, max_gb=0.001), []
    state = cdr.encode(topics.ROUTE_STATE.codec.type_name, {})
    for _ in range(10):
        folders.append(stage.recorder.folder)
        stage.recorder.record(topics.ROUTE_STATE, state, stage.now_s)
        go_on(stage, 3600)
        own = [run for run in runs_in(tmp_path)[0] if run.folder not in (task, pulled)]
        assert sum(run.size_bytes for run in own) <= 1e6
    kept = [folder.exists() for folder in folders]
    assert (kept == sorted(kept), kept[0], kept[-2]) == (True, False, True)
    assert (task.exists(), pulled.exists()) == (True, True)
    assert info(folders[-1])["end_reason"] == "continued in the next folder"
    assert stage.close() == locate(tmp_path).path


def test_a_task_is_kept_in_one_folder_however_large(tmp_path, capped):
    stage = Stage(tmp_path, max_gb=0.001)
    stage.begin()
    first = stage.recorder.folder
    for _ in range(3):
        noise = topics.JOURNAL.codec.encode(random.Random(1).randbytes(200_000))
        stage.recorder.record(topics.JOURNAL, noise, stage.now_s)
        go_on(stage, 1)
    assert (stage.close(), info(first)["expires_on"]) == (first, None)
