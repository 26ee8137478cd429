import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import paddock

ROOT = Path(__file__).parents[4]
PAGE = (ROOT / "docs/reference/python.md").read_text("utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
DEMO, CARD = ROOT / "sim/arenas/demo.json", ROOT / "docs/pictures/card.jpg"


@pytest.fixture(scope="module")
def detector():
    return paddock.Detector()


@pytest.fixture(scope="module")
def run_dir(tmp_path_factory):
    runs = {"recorder.runs_dir": str(tmp_path_factory.mktemp("runs"))}
    settings = paddock.load_settings(changes=runs | {"sim.geometric": True})
    return Path(paddock.simulate("task2", seed=3, settings=settings, record=True)["run_dir"])


def test_each_example_of_the_manual_has_three_lines_at_most_and_prints_what_it_says(
    tmp_path, monkeypatch, capsys
):
    for folder in ("sim", "docs"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)
    names = {}
    assert len(EXAMPLES) >= 4
    for example in EXAMPLES:
        assert sum(map(bool, example.splitlines())) <= 3
        exec(example, names)
        assert capsys.readouterr().out.splitlines() == re.findall(r"  # (.*)", example)


def test_the_manual_names_all_of_the_api():
    assert {*re.findall(r"\bpaddock\.(\w+)", PAGE), "Run"} == set(paddock.__all__)


def test_importing_it_loads_no_large_library():
    listing = "import sys, paddock; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", listing], text=True).split()
    assert {"cv2", "matplotlib", "numba", "onnxruntime", "rclpy", "rosbags"}.isdisjoint(loaded)


def test_an_array_is_read_as_its_file_is(detector):
    assert detector.read(cv2.imread(str(CARD)))["cards"] == detector.read(CARD)["cards"] != []


@pytest.mark.parametrize(
    "picture",
    [None, b"jpeg", np.zeros((9, 9), np.uint8), np.zeros((9, 9, 3)), np.zeros((0, 9, 3), np.uint8)],
    ids=["none", "bytes", "grey", "floats", "empty"],
)
def test_what_is_no_picture_is_refused_with_what_would_be(detector, picture):
    with pytest.raises(paddock.InputError, match="a picture must be"):
        detector.read(picture)


def test_a_marked_copy_never_replaces_its_picture(detector, tmp_path):
    picture = shutil.copy(CARD, tmp_path)
    with pytest.raises(paddock.InputError, match="would replace"):
        detector.read(picture, annotate=picture)
    assert Path(picture).read_bytes() == CARD.read_bytes()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: paddock.plan("missing.json"), r"missing\.json"),
        (lambda: paddock.plan(DEMO, plot="plan.pdf"), r"end in \.png"),
        (
            lambda: paddock.Detector().read(np.zeros((9, 9, 3), np.uint8), annotate="no/a.jpg"),
            r"no/a\.jpg: cannot be written",
        ),
        (lambda: paddock.plan(DEMO, settings={"planner.vantages": 1}), "load_settings"),
        (lambda: paddock.simulate("task3"), "task1, task2"),
        (lambda: paddock.open_run("missing"), "missing"),
        (lambda: paddock.load_settings(profile="bus"), "cart"),
        (lambda: paddock.load_settings(changes={"planner.vantage": 1}), "planner.vantages"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(paddock.InputError, match=cause):
        call()


def test_a_file_overrules_the_profile_and_a_change_the_file(tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text("/**: {ros__parameters: {vehicle: {width_m: 1.3, length_m: 2.5}}}")
    changes = {"vehicle.length_m": 2.6}
    vehicle = paddock.load_settings(file, profile="cart", changes=changes).vehicle
    assert (vehicle.wheelbase_m, vehicle.width_m, vehicle.length_m) == (1.65, 1.3, 2.6)


def test_a_simulation_leaves_no_file_unless_it_is_recorded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = paddock.load_settings(changes={"sim.geometric": True})
    result = paddock.simulate("task2", seed=3, settings=settings)
    assert (result["clean"], result["run_dir"], list(tmp_path.iterdir())) == (True, None, [])


@pytest.mark.parametrize("topic", ["/odom", "/task2/state", "/diagnostics", "/motion/path"])
def test_messages_are_plain_values_in_order_of_time(run_dir, topic):
    messages = list(paddock.open_run(run_dir).messages(topic))
    times = [seconds for seconds, _ in messages]
    assert len(times) > 1
    assert times == sorted(times)
    assert json.dumps(messages)


def test_the_recorded_drawings_can_be_read_too(run_dir):
    [(_, shapes), *_] = paddock.open_run(run_dir).messages("/view/arena")
    assert shapes
    assert json.dumps(shapes)


def test_a_misspelt_topic_is_refused_at_once(run_dir):
    with pytest.raises(paddock.InputError, match="/odometry"):
        paddock.open_run(run_dir).messages("/odometry")


def test_a_cut_bag_gives_what_it_holds_and_a_warning(run_dir, tmp_path):
    whole = next(run_dir.glob("bag/*.mcap")).read_bytes()
    (tmp_path / "cut.mcap").write_bytes(whole[: len(whole) * 2 // 3])
    with pytest.warns(UserWarning, match="cut short"):
        assert list(paddock.open_run(tmp_path / "cut.mcap").messages("/odom"))
