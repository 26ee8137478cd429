import errno
import logging
import math
import multiprocessing
import os
import resource
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from staged_run import (
    ARENA,
    LEGS,
    StagedRun,
    info,
    read_files,
    read_with_all,
    read_with_mcap,
    settings_for,
)

from paddock_bags.read.locate import locate
from paddock_bags.record.recorder import recorded_topics
from paddock_bags.run_folder import describe_checkout, make_run_folder
from paddock_core.arena.layout import START
from paddock_core.arena.plan import Plan
from paddock_core.errors import InputError
from paddock_core.mission import Outcome
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.settings.robot_yaml import load_settings
from paddock_core.signals import Level, Stop, Velocity
from paddock_ros import cdr, topics
from paddock_ros.channels import Delivery


def names(run):
    return [name for name, _, _ in read_files(run)]


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("start_s", [0.0, 1.8e9])
def test_stock_readers_decode_a_message_of_every_topic(tmp_path, start_s):
    stage = StagedRun(tmp_path, start_s, record_camera=True)
    wanted = recorded_topics(settings_for(tmp_path, record_camera=True))
    special = {topics.TARGET: lambda: stage.confirm(1, 11), topics.RESULT: stage.end}
    for topic in wanted:
        if topic in special:
            special[topic]()
        else:
            stage.recorder.record(topic, cdr.encode(topic.codec.type_name, {}), stage.now_s)
    drawings = {f"/view/{name}" for name in ("arena", "views", "stop", "votes")}
    found = {name for name, _, _ in read_with_all(stage.close())}
    assert found == {topic.name for topic in wanted} | drawings


def test_the_raw_camera_is_recorded_only_on_request(tmp_path):
    extra = set(recorded_topics(settings_for(tmp_path, record_camera=True)))
    assert extra - set(recorded_topics(Settings())) == {topics.IMAGE}


def test_a_run_holds_its_settings_and_says_how_it_ended(tmp_path):
    stage = StagedRun(tmp_path, mode="sim: [1]")
    stage.begin()
    assert info(stage.recorder.folder)["ended"] is None
    stage.end(Outcome.FAILED, "the camera froze")
    run = stage.close()
    assert stage.announced == [str(run)]
    assert sorted(part.name for part in run.iterdir()) == [
        "bag",
        "photos",
        "robot.yaml",
        "run_info.yaml",
    ]
    assert load_settings(run / "robot.yaml") == settings_for(tmp_path, mode="sim: [1]")
    notes = info(run)
    assert (notes["format_version"], notes["mode"]) == (1, "sim: [1]")
    assert notes["launch_arguments"] == {"seed": "7"}
    assert notes["end_reason"] == "failed: the camera froze"
    assert notes["ended"] >= notes["started"]


def test_metadata_has_what_jazzy_needs(tmp_path):
    run = StagedRun(tmp_path, 100.0).good_run().close()
    meta = yaml.safe_load((run / "bag/metadata.yaml").read_text())["rosbag2_bagfile_information"]
    assert (meta["version"], meta["ros_distro"], meta["custom_data"]) == (9, "jazzy", None)
    assert meta["files"][0]["starting_time"] == {"nanoseconds_since_epoch": 100 * 10**9}
    entries = {e["topic_metadata"]["name"]: e for e in meta["topics_with_message_count"]}
    leg = entries["/planner/leg"]
    assert leg["message_count"] == 2
    assert leg["topic_metadata"]["offered_qos_profiles"][0]["durability"] == "transient_local"
    assert leg["topic_metadata"]["type_description_hash"].startswith("RIHS01_")


def test_equal_runs_in_different_folders_have_equal_bags(tmp_path):
    one, two = (StagedRun(tmp_path).good_run().close() / "bag" for _ in range(2))
    assert one != two
    for name in ("bag_0.mcap", "metadata.yaml"):
        assert (one / name).read_bytes() == (two / name).read_bytes()


def test_a_new_file_begins_after_five_minutes_with_the_latched_topics(tmp_path):
    stage = StagedRun(tmp_path)
    stage.begin()
    stage.log(Level.WARN, "said once")
    stage.steps = 2990
    stage.wait(2)
    run = stage.close()
    second = read_with_mcap(run / "bag/bag_1.mcap")
    assert second[0] == (topics.ARENA.name, 300 * 10**9, topics.ARENA.codec.encode(ARENA))
    assert names(run).count("/rosout") == 1


def test_the_next_run_opens_when_the_tail_has_passed(tmp_path):
    stage = StagedRun(tmp_path).good_run()
    stage.wait(2.8)
    assert len(stage.announced) == 1
    stage.wait(0.4)
    first, second = map(Path, stage.announced)
    assert first.name < second.name
    assert info(first)["end_reason"] == "complete"
    stage.say(topics.START)
    assert stage.close() == second
    assert topics.ARENA.name in names(second)
    assert topics.RESULT.name not in names(second)
    assert info(second)["end_reason"] == "interrupted"


def test_a_start_inside_the_tail_switches_at_once(tmp_path):
    stage = StagedRun(tmp_path).good_run()
    stage.say(topics.START)
    assert len(stage.announced) == 2
    stage.wait(4)
    stage.close()
    assert [names(Path(run)).count(topics.START.name) for run in stage.announced] == [1, 1]


def test_a_reset_ends_a_run_that_gave_no_result(tmp_path):
    stage = StagedRun(tmp_path)
    stage.say(topics.RESET)
    stage.begin()
    assert len(stage.announced) == 1
    stage.say(topics.RESET)
    stage.say(topics.START)
    stage.close()
    assert [info(Path(run))["end_reason"] for run in stage.announced] == ["reset", "interrupted"]


@pytest.mark.parametrize(
    ("event", "kept"),
    [
        (lambda stage: stage.say(topics.CMD_VEL, Velocity(-0.0, 0.0)), 1),
        (lambda stage: stage.log(Level.INFO, "idle"), 1),
        (lambda stage: stage.say(topics.CMD_VEL, Velocity(0.1, 0.0)), 2),
        (lambda stage: stage.say(topics.ESTOP, Stop("tablet", "STOP")), 2),
        (lambda stage: stage.log(Level.WARN, "low battery"), 2),
        (lambda stage: (stage.recorder.folder / "photos/mine.jpg").touch(), 2),
        (lambda stage: (stage.recorder.folder / "notes.txt").touch(), 2),
    ],
)
def test_a_follow_on_folder_stays_only_if_something_happened(tmp_path, event, kept):
    stage = StagedRun(tmp_path, tail_s=0.0)
    stage.end()
    stage.wait(0.4)
    event(stage)
    assert stage.close() == max(tmp_path.iterdir())
    assert len(list(tmp_path.iterdir())) == kept


def test_the_first_folder_stays_though_it_is_empty(tmp_path):
    assert read_with_mcap(StagedRun(tmp_path).close() / "bag/bag_0.mcap") == []


def record_until_killed(folder):
    StagedRun(folder).wait(10.3)
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_kill_loses_under_a_second_and_leaves_a_bag_that_opens(tmp_path):
    process = multiprocessing.get_context("spawn").Process(
        target=record_until_killed, args=[tmp_path]
    )
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    (run,) = tmp_path.iterdir()
    assert max(t for _, t, _ in read_with_all(run)) >= 9.3e9
    assert info(run)["ended"] is None


def test_a_clock_that_is_set_back_does_not_hold_up_the_flushing(tmp_path):
    stage = StagedRun(tmp_path, 5000.0)
    stage.steps = -36_000
    stage.wait(2)
    assert len(read_with_mcap(stage.recorder.folder / "bag/bag_0.mcap")) >= 40
    stage.close()


def test_a_full_disk_gives_one_error_and_leaves_a_bag_that_opens(tmp_path, caplog):
    stage = StagedRun(tmp_path)
    first = stage.recorder.folder
    # It is the MCAP file that must hit the limit, however long the list of topics is.
    with files_limited_to((first / "bag/metadata.yaml").stat().st_size + 2000):
        stage.wait(60)
    (error,) = caplog.records
    assert error.levelno == logging.ERROR
    assert f"cannot write in {tmp_path}: File too large" in error.message
    assert 0 < len(read_with_all(first)) < 2400
    assert info(first)["end_reason"] == "the recording stopped: File too large"

    stage.end()
    stage.begin(run=2)
    assert topics.START.name in names(stage.close())
    assert len(caplog.records) == 1


def test_a_disk_that_is_full_from_the_start_does_not_hold_up_the_car(tmp_path, caplog):
    with files_limited_to(0):
        stage = StagedRun(tmp_path).good_run()
        stage.wait(4)
        stage.close()
    assert len(stage.announced) == 2
    assert len(caplog.records) == 1


def test_a_disk_with_no_room_for_a_folder_does_not_hold_up_the_car(tmp_path, caplog, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "mkdir", full)
    assert StagedRun(tmp_path).announced == [""]
    assert "No space left" in caplog.text


def test_a_runs_folder_that_is_a_file_is_refused(tmp_path):
    (tmp_path / "runs").touch()
    with pytest.raises(InputError, match=r"recorder\.runs_dir: cannot record in .*runs"):
        StagedRun(tmp_path / "runs")


def test_folders_made_at_once_differ_and_sort_by_age(tmp_path):
    made = [make_run_folder(tmp_path) for _ in range(50)]
    assert made == sorted(set(made))


def test_only_a_paddock_checkout_gives_its_commit_and_dirty_files(tmp_path):
    git = ["git", "-C", tmp_path, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Begin"], check=True)
    assert describe_checkout(tmp_path / "venv/code.py")["git_commit"] is None
    (tmp_path / "ros2_ws/src/paddock_bags").mkdir(parents=True)
    (tmp_path / "my nötes.txt").touch()
    assert describe_checkout(tmp_path / "venv/code.py") == {
        "git_commit": subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip(),
        "dirty_files": ["my nötes.txt"],
    }


def test_a_follow_on_run_names_the_one_before_and_is_idle_until_something_happens(tmp_path):
    stage = StagedRun(tmp_path, tail_s=0.0).good_run()
    stage.wait(0.4)
    first, second = map(Path, stage.announced)
    assert (info(first)["follows"], info(second)["follows"]) == (None, first.name)
    assert (info(first)["idle"], info(second)["idle"]) == (False, True)
    assert locate(tmp_path).path == first
    stage.begin(run=2)
    stage.wait(0.2)
    assert locate(tmp_path).path == second
    stage.close()


def test_each_file_opened_alone_has_every_latched_topic(tmp_path):
    stage = StagedRun(tmp_path)
    latched = [t for t in recorded_topics(Settings()) if t.delivery is Delivery.LATCHED]
    for topic in latched:
        stage.recorder.record(topic, cdr.encode(topic.codec.type_name, {}), stage.now_s)
    for _ in range(2):
        stage.steps += 3000
        stage.wait(0.4)
    files = sorted((stage.close() / "bag").glob("*.mcap"))
    assert len(files) == 3
    for file in files:
        assert {name for name, _, _ in read_with_mcap(file)} >= {topic.name for topic in latched}


def test_a_viewer_finds_the_arena_drawn_and_a_layout_that_is_none_is_still_recorded(tmp_path):
    staged = StagedRun(tmp_path)
    staged.begin()
    no_face = cdr.encode(topics.ARENA.codec.type_name, {"obstacles": [{"face": "up"}]})
    staged.recorder.record(topics.ARENA, no_face, staged.now_s)
    names = [name for name, _, _ in read_files(staged.close())]
    assert [names.count(n) for n in ("/planner/arena", "/view/arena", "/view/views")] == [2, 1, 1]


@pytest.mark.parametrize("topic", [topics.PLAN, topics.STOPS, topics.TARGET, topics.RESULT])
def test_bytes_that_are_no_message_are_recorded_as_they_came(tmp_path, topic):
    staged = StagedRun(tmp_path)
    staged.recorder.record(topic, b"\0\1\0\0\xff", staged.now_s)
    assert (topic.name, b"\0\1\0\0\xff") in [(n, d) for n, _, d in read_files(staged.close())]


def test_a_plan_that_cannot_be_drawn_is_still_recorded(tmp_path):
    staged = StagedRun(tmp_path)
    for length_m in math.inf, math.nan, 1e308:
        staged.say(topics.PLAN, Plan((replace(LEGS[0], path=DrivePath(START, (Arc(length_m),))),)))
    assert names(staged.close()).count(topics.PLAN.name) == 3
