"""`bag-debug`, `paddock calibrate --from` and `paddock sim` on runs with one planted error."""

import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import paddock
import paddock_bags
from paddock_bags import debug_cli
from paddock_cli.commands import app
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.settings.robot_yaml import dump_settings, load_settings
from paddock_sim.rough import without_truth

pytestmark = pytest.mark.slow
RELEASED = Path(paddock_bags.__file__).resolve().parents[1] / "test/data/run-v1"


def record(folder, task, changes):
    """As a real car's run, it holds nothing of the truth."""
    common = {"sim.geometric": True, "recorder.runs_dir": str(folder)}
    settings = changed(Settings(), common | changes)
    run = Path(paddock.simulate(task, seed=2, settings=settings, record=True)["run_dir"])
    (run / "robot.yaml").write_text(
        dump_settings(changed(without_truth(settings), {"faults.push_at_s": -1}))
    )
    for file in run.glob("truth*"):
        file.unlink()
    return run


def answer(program, *arguments):
    done = CliRunner().invoke(program, [*map(str, arguments), "--json"], catch_exceptions=False)
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder, turned = tmp_path_factory.mktemp("runs"), {"truth.camera_yaw_deg": 3}
    return {task: record(folder, task, turned) for task in ("task1", "task2")}


@pytest.mark.parametrize(
    ("task", "planted", "value", "said"),
    [
        ("task2", "truth.gyro_scale", 1.02, "vehicle.gyro_scale is 1, but this run shows 1.0"),
        ("task2", "truth.steer_trim_deg", -3, "vehicle.steer_trim_deg is 0, but"),
        ("task1", "truth.start_deg", -5, "° to the right"),
    ],
)
def test_bag_debug_names_the_one_error_and_no_push(tmp_path, task, planted, value, said):
    run = record(tmp_path, task, {planted: value})
    (off,) = answer(debug_cli.app, run)["summary"]["settings_off"]
    assert f"truth.{off['name']}" == planted
    assert off["value"] - off["stated"] == pytest.approx(value - off["stated"], rel=0.2)
    text = CliRunner().invoke(debug_cli.app, [str(run)]).stdout
    assert (said in text, "pushed" in text) == (True, False)


def test_bag_debug_names_nothing_in_a_run_with_no_error(tmp_path):
    summary = answer(debug_cli.app, record(tmp_path, "task2", {}))["summary"]
    assert (summary["settings_off"], summary["first_problem"]) == ([], None)


def test_a_slide_is_a_push_and_is_blamed_on_no_setting(tmp_path):
    run = record(tmp_path, "task1", {"faults.push_at_s": 3})
    summary = answer(debug_cli.app, run)["summary"]
    assert ("pushed" in summary["first_problem"], summary["settings_off"]) == (True, [])
    with pytest.raises(InputError, match="the car was pushed in it"):
        answer(app, "calibrate", "--from", run)


def test_runs_of_both_tasks_give_the_value_to_write(runs, tmp_path):
    answer(app, "calibrate", "--from", *runs.values(), "--write", tmp_path / "robot.yaml")
    fitted = load_settings(tmp_path / "robot.yaml")
    assert fitted.camera.yaw_deg == pytest.approx(3, abs=0.5)
    assert fitted.vehicle.gyro_scale == pytest.approx(1, abs=0.004)


def test_a_run_with_no_frames_leaves_the_sensors_as_they_are(tmp_path):
    file = tmp_path / "robot.yaml"
    file.write_text(dump_settings(changed(Settings(), {"camera.tilt_deg": 7})))
    found = answer(app, "calibrate", "--from", RELEASED / "task2", "--write", file)
    assert found["camera_pitch_deg"]["measured"] is None
    assert found["servo_response_s"]["measured"] == pytest.approx(0.16, abs=0.02)
    fitted = load_settings(file)
    assert (fitted.camera.tilt_deg, fitted.estimator) == (7, Settings().estimator)


def test_runs_of_a_board_that_was_flashed_otherwise_are_refused(runs):
    with pytest.raises(InputError, match=r"vehicle\.wheel_diameter_m is 0\.07, but the board has"):
        answer(app, "calibrate", "--from", runs["task2"], "--set", "vehicle.wheel_diameter_m=0.07")


def test_a_bag_with_no_settings_is_refused(runs, tmp_path):
    with pytest.raises(InputError, match="its car is unknown"):
        answer(app, "calibrate", "--from", shutil.copy(runs["task2"] / "bag/bag_0.mcap", tmp_path))


@pytest.mark.parametrize("task", ["task1", "task2"])
def test_a_run_is_driven_again_on_its_layout_with_the_fitted_car(runs, tmp_path, task):
    again = answer(app, "sim", task, runs[task], "--perception", "geometric", "--out", tmp_path)
    assert again["truth"]["truth.camera_yaw_deg"] == pytest.approx(3, abs=0.6)
    first, second = (
        answer(debug_cli.app, run)["summary"] for run in (runs[task], again["run_dir"])
    )
    if task == "task1":
        cards = [[(t["id"], t["symbol"]) for t in run["targets"]] for run in (first, second)]
        assert cards[0] == cards[1] != []
    else:
        assert second["task2"]["arrows"] == first["task2"]["arrows"]
        for key in "gap1_m", "gap2_m", "obstacle2_m":
            assert second["task2"][key] == pytest.approx(first["task2"][key], abs=0.03)


def test_a_run_of_the_other_task_is_refused(runs):
    with pytest.raises(InputError, match="`paddock sim task2` drives it again"):
        answer(app, "sim", "task1", runs["task2"])
