import json
import os
import signal
import subprocess
import sys

import pytest
from staged_run import StagedRun
from typer.testing import CliRunner

from paddock_bags.debug_cli import app
from paddock_core.mission import Outcome
from paddock_core.signals import Level
from paddock_ros import topics

COMMAND = [sys.executable, "-c", "from paddock_bags.cli import debug; debug()"]
MARKUP = "[/bold] [red]x :smile: \x1b[2J"


def debug(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def texts(*arguments):
    return [event["text"] for event in json.loads(debug(*arguments, "--json").stdout)["timeline"]]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A failed run, and the newer of two."""
    runs = tmp_path_factory.mktemp("[runs]")
    StagedRun(runs).good_run().close()
    stage = StagedRun(runs)
    stage.begin()
    stage.wait(1)
    stage.say(topics.TABLET_RX, MARKUP)
    stage.say(topics.TABLET_TX, "POSE,20,20,90")
    stage.say(topics.TABLET_RX, "VEL:0.1,0")
    stage.log(Level.INFO, "all is well")
    stage.wait(1)
    stage.log(Level.WARN, "Battery (low)")
    stage.wait(1)
    stage.end(Outcome.FAILED, MARKUP)
    return stage.close()


@pytest.mark.parametrize("part", ["", "bag", "bag/bag_0.mcap"])
def test_a_failed_run_is_read_from_any_of_its_paths(run, part):
    done = debug(run / part, "--json")
    assert (done.exit_code, done.stderr) == (0, "")
    whole = json.loads(done.stdout)
    assert list(whole) == ["summary", "timeline", "legs"]
    assert (whole["summary"]["outcome"], whole["summary"]["duration_s"]) == ("failed", 4.0)
    assert {"t": 1.0, "level": "INFO", "source": "from tablet", "text": "START"} in whole[
        "timeline"
    ]


def test_a_folder_of_runs_gives_the_newest_and_says_so(run):
    done = debug(run.parent, "--json")
    assert json.loads(done.stdout)["summary"]["run"] == str(run)
    assert f"newest run of 2 is {run}" in done.stderr


def test_the_filters_narrow_the_timeline(run):
    assert texts(run, "--since", 2, "--until", 3) == [MARKUP, "Battery (low)"]
    assert texts(run, "--grep", "VEL:", "--level", "debug") == ["VEL:0.1,0"]
    assert texts(run, "--level", "WARN", "--until", 3) == ["Battery (low)"]
    assert texts(run, "--grep", "battery (") == ["Battery (low)"]
    chatter = "--grep", "pose,", "--grep", "well"
    assert texts(run, *chatter) == []
    assert texts(run, *chatter, "--level", "debug") == ["POSE,20,20,90", "all is well"]


def test_recorded_text_is_neither_markup_nor_terminal_codes(run):
    shown = debug(run).stdout
    assert r"failed after 3.0 s: [/bold] [red]x :smile: \x1b[2J" in shown
    assert "\x1b[2J" not in shown


def test_the_screen_shows_targets_and_legs(run):
    shown = debug(min(run.parent.iterdir())).stdout
    assert "obstacle 1 shows A (id 20) on face S" in shown
    assert "obstacle 2 shows right (id 38)" in shown
    assert "1 S 1.0 0.80 2.0 1.7 3.0 3.0 3.0 0.0 read" in " ".join(shown.split())


def test_obstacles_that_were_missed_for_one_reason_share_a_line(run):
    assert "obstacles 1, 2: the run ended before it was read" in debug(run).stdout


@pytest.mark.parametrize(
    ("name", "content", "given", "cause"),
    [
        ("other", b"", "absent", "absent: cannot be read: No such file"),
        ("a.mcap", b"", "a.mcap", "a.mcap: the file is empty"),
        ("a.mcap", b"hello, world", "a.mcap", "a.mcap: not an MCAP file"),
        ("notes.txt", b"", ".", "holds no MCAP file"),
        ("a.db3", b"", ".", "ros2 bag convert"),
    ],
)
def test_a_bad_path_exits_2_with_its_cause(tmp_path, name, content, given, cause):
    (tmp_path / name).write_bytes(content)
    done = debug(tmp_path / given, "--json")
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--since", 3, "--until", 2], "--since the lesser"),
        (["--since", "nan"], "numbers of seconds"),
        (["--plot", "a.pdf"], "must end in .png"),
        (["--plot", "absent/a.png"], "cannot be written"),
    ],
)
def test_a_bad_option_exits_2_with_its_cause(run, options, cause):
    done = debug(run, *options)
    assert done.exit_code == 2
    assert cause in done.stderr


def test_a_newer_format_is_refused_but_damaged_notes_are_only_reported(tmp_path):
    run = StagedRun(tmp_path).good_run().close()
    (run / "run_info.yaml").write_text("format_version: 2")
    assert "format_version is 2" in debug(run).stderr
    (run / "run_info.yaml").write_text("")
    summary = json.loads(debug(run, "--json").stdout)["summary"]
    assert summary["confirmed"] == [1, 2]
    assert "run_info.yaml" in summary["warnings"][0]


def test_a_closed_pipe_gives_no_traceback(run):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, run], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


def test_ctrl_c_gives_no_traceback(run, monkeypatch):
    monkeypatch.setattr(
        "paddock_bags.debug_cli.Analysis", lambda *_: signal.default_int_handler(2, None)
    )
    done = debug(run)
    assert (done.exit_code, done.output) == (130, "")
