"""Which folder is the last real run, and what weeks of recording take."""

import json
import random
import shutil
from functools import partial

import pytest
import staged_run
from staged_run import StagedRun, info
from typer.testing import CliRunner

from paddock_bags import commands, run_folder
from paddock_bags.read.catalogue import parts_with, runs_in
from paddock_bags.read.locate import locate
from paddock_bags.record.recorder import Recorder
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
    stage = StagedRun(tmp_path / "car")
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
    task = StagedRun(tmp_path).good_run().close()
    pulled = StagedRun(tmp_path).close()
    run_folder.write_run_info(pulled, info(pulled) | {"expires_on": "another machine"})
    stage, folders = StagedRun(tmp_path, max_gb=0.001), []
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


def record_noise(stage, size_bytes=130_000):
    """By default enough to fill a part under a cap of 1 MB. Gives the folder that holds it."""
    folder, noise = stage.recorder.folder, random.Random(1).randbytes(size_bytes)
    stage.say(topics.JOURNAL, noise)
    for _ in range(2):
        go_on(stage, 1)
    return folder


def test_the_cap_leaves_an_hour_that_was_renamed_copied_or_added_to(tmp_path, capped, caplog):
    stage = StagedRun(tmp_path / "runs", max_gb=0.001)
    renamed = record_noise(stage).rename(tmp_path / "runs/crash at hole 7")
    copy = shutil.copytree(copied := record_noise(stage), tmp_path / "pulled" / copied.name)
    ((noted := record_noise(stage)) / "notes.txt").touch()
    ((photographed := record_noise(stage)) / "photos/obstacle-1.jpg").touch()
    for each in stage, StagedRun(tmp_path / "pulled", max_gb=0.001):
        for _ in range(9):
            record_noise(each)
    assert [f.exists() for f in (renamed, copy, noted, photographed, copied)] == [1, 1, 1, 1, 0]
    assert "cannot be removed" not in caplog.text


def test_hours_of_standing_still_do_not_push_out_a_drive_by_hand(tmp_path, capped):
    stage = StagedRun(tmp_path, max_gb=0.001)
    record_noise(stage)
    stage.say(topics.CMD_VEL, Velocity(0.2))
    by_hand, standing, *_ = (record_noise(stage) for _ in range(12))
    assert (by_hand.exists(), standing.exists()) == (True, False)


def test_a_robot_whose_tours_are_each_shorter_than_a_part_stays_within_its_cap(tmp_path, capped):
    stage, folders = StagedRun(tmp_path, max_gb=0.001), []
    stage.recorder.record(topics.ROUTE_STATE, cdr.encode(topics.ROUTE_STATE.codec.type_name, {}), 0)
    for _ in range(14):
        stage.say(topics.START)
        folders.append(record_noise(stage, 40_000))
        stage.say(topics.RESET)
        go_on(stage, 4)
    assert (folders[0].exists(), folders[-1].exists()) == (False, True)
    assert parts_with(folders[-1]) == folders[-1:]


def test_the_last_part_of_a_recording_of_frames_is_kept_though_the_car_stood(tmp_path, capped):
    stage = StagedRun(tmp_path, max_gb=0.001, record_camera=True)
    parts = [record_noise(stage), record_noise(stage, 10)]
    stage.close()
    assert parts_with(parts[0]) == parts


def test_a_task_is_kept_in_one_folder_however_large(tmp_path, capped):
    stage = StagedRun(tmp_path, max_gb=0.001)
    stage.begin()
    first = stage.recorder.folder
    for _ in range(3):
        noise = topics.JOURNAL.codec.encode(random.Random(1).randbytes(200_000))
        stage.recorder.record(topics.JOURNAL, noise, stage.now_s)
        go_on(stage, 1)
    assert (stage.close(), info(first)["expires_on"]) == (first, None)
