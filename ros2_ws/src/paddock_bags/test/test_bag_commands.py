import json
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from mcap.reader import make_reader
from mcap.writer import Writer
from staged_run import StagedRun, info, read_files, read_with_all
from typer.testing import CliRunner

from paddock_bags import run_folder
from paddock_bags.commands import app
from paddock_bags.read.bag_reader import BagReader
from paddock_bags.record import repair
from paddock_bags.record.crash_safe_file import SEAL
from paddock_ros import topics


def bag(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def as_json(*arguments):
    done = bag(*arguments, "--json")
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return StagedRun(tmp_path_factory.mktemp("whole")).good_run().close()


def copy(run, folder, name, **notes):
    shutil.copytree(run, folder / name)
    if notes:
        run_folder.write_run_info(folder / name, info(run) | notes)
    return folder / name


def cut_short(run, share=0.8):
    file = run / "bag/bag_0.mcap"
    os.truncate(file, int(file.stat().st_size * share))
    run_folder.write_run_info(run, info(run) | {"ended": None, "end_reason": None})
    return run


def test_the_list_tells_closed_killed_and_live_runs_apart(whole, tmp_path):
    copy(whole, tmp_path, "a", mode="[red]\x1b[2J")
    cut_short(copy(whole, tmp_path, "b"))
    live = StagedRun(tmp_path)
    run_folder.write_run_info(live.recorder.folder, info(live.recorder.folder) | {"started": "9"})
    rows = as_json("list", tmp_path)
    assert [row["state"] for row in rows] == ["closed", "cut short", "recording"]
    assert (rows[0]["end_reason"], rows[0]["bytes"] > 1000) == ("complete", True)
    assert r"[red]\x1b[2J" in bag("list", tmp_path).stdout
    live.close()


def test_a_runs_size_is_that_of_its_own_files_at_any_depth(whole, tmp_path):
    run = copy(whole, tmp_path, "a")
    (run / "photos/.old").mkdir(parents=True)
    (run / "photos/.old/1.jpg").write_bytes(bytes(777))
    own = sum(map(len, contents(run).values()))
    (run / "elsewhere").symlink_to(whole)
    (run / "broken").symlink_to("gone")
    assert as_json("list", tmp_path)[0]["bytes"] == own + len("gone")


def test_the_folder_comes_from_the_settings_and_need_not_exist_yet(whole, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert as_json("list") == []
    assert len(as_json("list", "--set", f"recorder.runs_dir={whole.parent}")) == 1
    assert bag("list", "absent").exit_code == 2


def test_clean_removes_the_oldest_runs_and_nothing_else(whole, tmp_path):
    runs, elsewhere = tmp_path / "runs", copy(whole, tmp_path, "elsewhere")
    live = StagedRun(runs)
    run_folder.write_run_info(live.recorder.folder, info(live.recorder.folder) | {"started": "1"})
    for name in "abcd":
        copy(whole, runs, name)
    copy(whole, runs, "e", idle=True)
    copy(whole, runs / "b", "nested")
    (copy(whole, runs, "0-newer") / "run_info.yaml").write_text("format_version: 2")
    (runs / "0-link").symlink_to(elsewhere)
    (runs / "a/link").symlink_to(elsewhere)
    (runs / "0-notes").mkdir()
    (runs / "0-notes.txt").touch()
    before, outside = set(runs.iterdir()), contents(elsewhere)

    assert len(as_json("clean", runs, "--keep", 1, "--dry-run")["removed"]) == 2
    assert set(runs.iterdir()) == before
    done = as_json("clean", runs, "--keep", 1)
    assert before - set(runs.iterdir()) == {runs / "a", runs / "c"}
    assert list(done["spared"].values()) == ["it is being written", "it holds another run"]
    assert contents(elsewhere) == outside
    live.close()


def test_clean_spares_runs_kept_deep_in_another_but_not_a_floors_robots(whole, tmp_path):
    copy(whole, copy(whole, tmp_path, "a") / "tuning/monday", "best")
    copy(whole, copy(whole, tmp_path, "b") / "robots/r2", "run")
    assert as_json("clean", tmp_path, "--keep", 0)["removed"] == [str(tmp_path / "b")]


def test_clean_takes_a_killed_run_only_once_it_has_lain_still(whole, tmp_path):
    run = cut_short(copy(whole, tmp_path, "a"))
    assert as_json("clean", tmp_path, "--keep", 0)["removed"] == []
    for part in run.rglob("*"):
        os.utime(part, (1e9, 1e9))
    assert as_json("clean", tmp_path, "--keep", 0)["removed"] == [str(run)]


@pytest.mark.slow
def test_a_cut_run_is_repaired_for_the_stock_readers(whole, tmp_path):
    run = cut_short(copy(whole, tmp_path, "a"))
    (run / "bag/metadata.yaml").write_text("rosbag2_bagfile_information: [")
    readable = BagReader([run / "bag/bag_0.mcap"], ())
    list(readable)
    assert as_json("repair", run)["rebuilt"] == ["bag_0.mcap"]
    assert read_with_all(run) == read_files(whole)[: readable.messages] != []
    assert info(run)["end_reason"].startswith("cut short")
    assert sorted(part.name for part in (run / "bag").iterdir()) == ["bag_0.mcap", "metadata.yaml"]
    assert not as_json("repair", run)["repaired"]


def test_repair_leaves_a_whole_run_and_a_live_one_as_they_are(whole, tmp_path):
    before = contents(whole)
    assert "nothing was changed" in bag("repair", whole).stdout
    assert contents(whole) == before
    live = StagedRun(tmp_path)
    assert "still being written" in bag("repair", live.recorder.folder).stderr
    live.close()


def test_a_repair_that_fails_keeps_the_original(whole, tmp_path, monkeypatch):
    run = cut_short(copy(whole, tmp_path, "a"))
    before = contents(run)
    monkeypatch.setattr(Writer, "add_message", lambda *_: None)
    assert "left as it was" in bag("repair", run).stderr
    monkeypatch.setattr(repair, "_verify", lambda *_: signal.default_int_handler(2, None))
    assert bag("repair", run).exit_code == 130
    assert contents(run) == before


@pytest.mark.slow
def test_bytes_that_cannot_be_read_are_not_thrown_away(whole, tmp_path):
    run = copy(whole, tmp_path, "a")
    file = run / "bag/bag_0.mcap"
    with file.open("rb") as stream:
        chunk = make_reader(stream).get_summary().chunk_indexes[2]
    damaged = bytearray(file.read_bytes())
    damaged[chunk.chunk_start_offset + chunk.chunk_length - 20] ^= 0xFF
    file.write_bytes(damaged)
    (run / "bag/bag_1.mcap").write_bytes(bytes(100))
    assert as_json("repair", run)["originals"] == ["bag_0.mcap.damaged", "bag_1.mcap.damaged"]
    assert (run / "bag/bag_0.mcap.damaged").read_bytes() == damaged
    assert set(read_files(run)) < set(read_files(whole))


@pytest.mark.parametrize("fault", ["length", "opcode", "old seal"])
def test_messages_that_hide_behind_a_wrong_record_are_not_thrown_away(tmp_path, fault):
    with (file := tmp_path / "a.mcap").open("wb") as stream:
        writer, ends = Writer(stream), []
        writer.start()
        channel = writer.register_channel("/x", "json", 0)
        for number in range(3):
            writer.add_message(channel, number, b"{}", number)
            writer.flush()
            ends.append(stream.tell())
    damaged = bytearray(file.read_bytes() + SEAL)
    place, wrong = {"length": (3, b"\1"), "opcode": (0, b"\x86"), "old seal": (0, SEAL)}[fault]
    damaged[ends[0] + place : ends[0] + place + len(wrong)] = wrong
    file.write_bytes(damaged)
    (earlier := tmp_path / "a.mcap.damaged").write_bytes(b"of an earlier repair")
    done = as_json("repair", file)
    assert (done["messages"] < 3, done["originals"]) == (True, ["a.mcap.2.damaged"])
    assert (tmp_path / "a.mcap.2.damaged").read_bytes() == damaged
    assert earlier.read_bytes() == b"of an earlier repair"


def test_a_lone_file_keeps_its_attachments_and_gets_no_metadata(tmp_path):
    with (tmp_path / "a.mcap").open("wb") as stream:
        writer = Writer(stream)
        writer.start()
        writer.add_attachment(0, 0, "lens.yaml", "text/yaml", b"fx: 1")
        writer.add_message(writer.register_channel("/x", "json", 0), 1, b"{}", 1)
        writer.flush()
    assert as_json("repair", tmp_path / "a.mcap")["messages"] == 1
    with (tmp_path / "a.mcap").open("rb") as stream:
        assert [part.data for part in make_reader(stream).iter_attachments()] == [b"fx: 1"]
    assert [part.name for part in tmp_path.iterdir()] == ["a.mcap"]


@pytest.fixture
def car(whole, tmp_path):
    """Its runs: two whole, one cut short, and the idle one that is open now."""
    runs = tmp_path / "the car's $(touch x) runs"
    for name in "a", "b; #b":
        copy(whole, runs, name)
    cut_short(copy(whole, runs, "c"))
    copy(whole, runs, "d", idle=True)
    (runs / "c/photos/link.jpg").symlink_to(whole / "robot.yaml")
    return runs


def check_pulled(car, folder, source, *options):
    before = contents(car)
    rows = as_json("pull", 2, "--from", source, "--to", folder, *options)["runs"]
    assert [(Path(r["path"]).name, r["repaired"]) for r in rows] == [("b; #b", False), ("c", True)]
    assert sorted(part.name for part in folder.iterdir()) == ["b; #b", "c"]
    assert contents(folder / "b; #b") == contents(car / "b; #b")
    assert list((folder / "c/photos").iterdir()) == []
    assert topics.START.name in {name for name, _, _ in read_files(folder / "c")}
    assert contents(car) == before


@pytest.mark.slow
def test_pull_copies_the_newest_from_a_folder_and_repairs_the_copy(car, tmp_path):
    check_pulled(car, tmp_path / "here", car)


@pytest.mark.slow
def test_pull_goes_through_a_remote_shell(car, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # As ssh does, it drops the host's name and gives the rest to a shell, here on this machine.
    shell = tmp_path / "shell"
    shell.write_text('#!/bin/sh\necho "$1" >> hosts\nshift\nexec sh -c "$*"\n')
    shell.chmod(0o755)
    check_pulled(car, tmp_path / "here", f"car.invalid:{car}", "--rsh", shell)
    assert set((tmp_path / "hosts").read_text().split()) == {"car.invalid"}
    assert not (tmp_path / "x").exists()


@pytest.mark.slow
def test_pull_takes_a_tilde_for_the_home_folder_there(whole, tmp_path):
    copy(whole, tmp_path / "home/runs", "a")
    shell = tmp_path / "shell"
    shell.write_text(f'#!/bin/sh\ncd "{tmp_path}/home"\nshift\nHOME=$PWD exec sh -c "$*"\n')
    shell.chmod(0o755)
    as_json("pull", "--from", "car.invalid:~/runs", "--to", tmp_path / "here", "--rsh", shell)
    assert contents(tmp_path / "here/a") == contents(whole)


def test_pull_does_not_write_over_another_run_of_the_same_name(whole, tmp_path):
    copy(whole, tmp_path / "car", "best")
    before = contents(own := copy(whole, tmp_path / "here", "best", started="last week"))
    done = bag("pull", "--from", tmp_path / "car", "--to", own.parent)
    assert (done.exit_code, "another run has that name" in done.stderr) == (2, True)
    assert contents(own) == before


@pytest.mark.slow
def test_pull_opens_the_report_of_the_newest(whole, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", lambda address: opened.append(address) or True)
    assert bag("pull", "--from", whole.parent, "--to", tmp_path, "--open").exit_code == 0
    page = tmp_path / whole.name / "report.html"
    assert opened == [page.as_uri()]
    assert "Nothing went wrong." in page.read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "--from HOST:DIR"),
        (["--from=-e"], "expected HOST:DIR"),
        (["--from", "me@-x:runs", "--rsh", "false"], "expected HOST:DIR"),
        (["--from", ".", "--set", "recorder.runs_dir=~no-such-user/runs"], "recorder.runs_dir"),
        (["--from", "absent"], "No such file"),
        (["--from", "."], "holds no run"),
        (["--from", "runs"], "into which the runs are copied"),
        (["--from", "car.invalid:runs", "--rsh", f"{sys.executable} -c ''"], "rsync failed"),
    ],
)
def test_a_pull_that_cannot_work_exits_2_with_its_cause(tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PADDOCK_PULL_FROM", raising=False)
    done = bag("pull", 1, *options)
    assert (done.exit_code, cause in done.stderr) == (2, True)


def test_a_profile_stands_in_for_a_config_but_not_beside_one(tmp_path, monkeypatch):
    run = Path(__file__).parent / "data/run-v1/task2"
    found = json.loads(bag("replay", run, "--profile", "cart", "--json").stdout)
    assert (found["same"], found["changed_settings"]["vehicle.length_m"][1]) == (False, 2.4)
    monkeypatch.chdir(tmp_path)
    assert as_json("list", "--profile", "cart") == []
    assert "no profile 'bus'" in bag("clean", "--profile", "bus").stderr
    assert "not both" in bag("list", "--profile", "cart", "--config", run / "robot.yaml").stderr
