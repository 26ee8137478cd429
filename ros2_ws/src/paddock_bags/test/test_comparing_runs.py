import json
from pathlib import Path

import pytest
from staged_run import LEGS, StagedRun
from typer.testing import CliRunner

from paddock_bags.debug_cli import app
from paddock_core.mission import Outcome

RELEASED = Path(__file__).parent / "data/run-v1"


def debug(*arguments):
    return CliRunner(env={"COLUMNS": "200"}).invoke(app, [*map(str, arguments)])


def compared(*runs):
    return json.loads(debug(*runs, "--json").stdout)["comparison"]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("[runs]")
    slow = StagedRun(folder, tail_s=5.0)
    slow.begin()
    for leg, symbol in (LEGS[0], 20), (LEGS[0], None), (LEGS[1], 39):
        slow.drive(leg)
        if symbol:
            slow.confirm(leg.view.obstacle, symbol)
    slow.end()
    failed = StagedRun(folder)
    failed.begin()
    failed.wait(0.5)
    failed.end(Outcome.FAILED, "[/bold] \x1b[2J")
    return StagedRun(folder).good_run().close(), slow.close(), failed.close()


def test_two_complete_runs_differ_by_time_cards_legs_and_settings(runs):
    whole = json.loads(debug(*runs[:2], "--json").stdout)
    assert whole["runs"] == [json.loads(debug(run, "--json").stdout) for run in runs[:2]]
    found = whole["comparison"]
    assert (found["time_difference_s"], found["same_layout"]) == (1.7, True)
    assert [card["symbol"] for card in found["cards"]] == [[20, 20], [38, 39]]
    assert (found["legs"][0]["to"], found["legs"][0]["length_m"]) == ("obstacle 1", [0.8, 1.6])
    assert found["settings"] == [{"name": "recorder.tail_s", "values": [3.0, 5.0]}]
    shown = " ".join(debug(*runs[:2]).stdout.split())
    assert "obstacle 2 right (id 38) left (id 39) differs" in shown
    assert "recorder.tail_s 3.0 5.0 B is 1.70 s slower than A." in shown


def test_a_run_that_failed_early_is_not_called_quicker(runs):
    assert compared(runs[0], runs[2])["time_difference_s"] is None
    shown = debug(runs[0], runs[2]).stdout
    assert "A: complete; B: failed. Cards read: 2 by A, 0 by B." in shown
    assert (r"[/bold] \x1b[2J" in shown, "\x1b[2J" in shown) == (True, False)


def test_a_filter_shows_both_timelines(runs):
    assert "Timeline" not in debug(*runs[:2]).stdout
    assert debug(*runs[:2], "--grep", "confirmed as").stdout.count("confirmed as") == 4


def test_settings_that_a_bare_bag_lacks_are_unknown_and_not_the_same(runs, tmp_path):
    (bare := tmp_path / "a.mcap").write_bytes((runs[0] / "bag/bag_0.mcap").read_bytes())
    assert compared(runs[0], bare)["settings"] is None
    assert "settings are not compared" in debug(runs[0], bare).stdout


def test_task_2_is_compared_by_its_steps_and_is_not_task_1_s_layout():
    found = compared(RELEASED / "task2", RELEASED / "task2")
    assert [card["symbol"] for card in found["cards"]] == [[39, 39], [38, 38]]
    total_s = sum(leg["driven_s"][0] for leg in found["legs"])
    assert total_s == pytest.approx(found["time_s"][0], abs=0.06)
    assert "Their layouts differ" in debug(RELEASED / "task1", RELEASED / "task2").stdout


@pytest.mark.parametrize(
    ("more", "cause"),
    [(["absent"], "absent: cannot be read"), ([".", "--plot", "a.png"], "one run")],
)
def test_a_bad_second_run_exits_2(runs, more, cause):
    done = debug(runs[0], *more)
    assert (done.exit_code, cause in done.stderr) == (2, True)


def test_runs_of_two_tasks_are_no_race():
    found = compared(RELEASED / "task1", RELEASED / "task2")
    assert (found["outcome"], found["time_difference_s"]) == (["complete"] * 2, None)
