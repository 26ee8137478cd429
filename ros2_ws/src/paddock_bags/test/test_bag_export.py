import csv
import json
import math
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from staged_run import ARENA, StagedRun
from typer.testing import CliRunner

from paddock_bags import commands
from paddock_bags.export import data_set, folder
from paddock_core.arena.layout_file import load_arena
from paddock_core.arena.observation import MissedFrame, Photo, PhotoRequest
from paddock_core.geometry import Pose
from paddock_core.mission import Outcome
from paddock_core.settings import Settings
from paddock_core.signals import Range
from paddock_core.vision import Box, Detection, Detections, Frame, Intrinsics
from paddock_ros import topics

RELEASED = Path(__file__).parent / "data/run-v1"
LENS = Intrinsics(640, 480, 530, 530, 319.5, 239.5)
CARD = Detection(20, 0.9, Box(159.5, 119.5, 319.5, 359.5))
FORMULAS = "=1+1", " @SUM(A1)", "a;-2", "좁다\x1b"


def export(*arguments):
    return CliRunner().invoke(commands.app, ["export", *map(str, arguments)])


def rows(file):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Obstacle 1 is read and 2 is missed. The camera's own frames are recorded too."""
    stage = StagedRun(tmp_path_factory.mktemp("runs"), 1_800_000_000.123456, record_camera=True)
    stage.begin()
    stamps_s = []
    for cards in (CARD,), (), (CARD, CARD), None:
        stamps_s.append(stage.now_s)
        stage.say(topics.IMAGE, Frame(stage.now_s, np.zeros((48, 64, 3), np.uint8)))
        if cards is not None:
            stage.say(topics.DETECTIONS, Detections(stage.now_s, LENS, cards))
        stage.wait(0.1)
    stage.say(topics.PHOTOGRAPH, PhotoRequest(1, 1, 1, stamps_s[0], CARD))
    stage.say(topics.ANNOTATED, Photo(stamps_s[0], b"with a box drawn on it"))
    (stage.recorder.folder / "photos/obstacle-1-raw.jpg").write_bytes(b"read")
    stage.confirm(1, 20)
    stage.say(topics.MISSED_FRAMES, MissedFrame(2, stamps_s[1], b"missed"))
    for line in FORMULAS:
        stage.say(topics.TABLET_RX, line)
    for distance_m in 0.25, None:
        stage.say(topics.RANGE_FRONT, Range(stage.now_s, distance_m))
    stage.end(Outcome.COMPLETE)
    return stage.close()


@pytest.fixture(scope="module")
def out(run, tmp_path_factory):
    done = export(run, "--out", out := tmp_path_factory.mktemp("empty"), "--json")
    written = json.loads(done.stdout)
    assert written["pictures"] == {"frames": 2, "missed": 1, "unlabelled": 1}
    assert (written["warnings"], written["layout"]) == ([], str(out / "arena.json"))
    return out


def test_the_arena_is_read_again_with_the_symbols_that_were_confirmed(out):
    layout = load_arena(out / "arena.json", Settings().vehicle)
    assert (layout.arena, layout.symbols, layout.notes) == (ARENA, {1: 20}, ())


@pytest.mark.parametrize("off_m", [0.0, 0.03])
def test_a_start_of_its_own_is_stated_or_else_warned_of(run, tmp_path, off_m):
    vehicle = Settings().vehicle
    start = Pose(1.85, 0.15 + off_m, math.pi).advance(vehicle.tail_m - vehicle.length_m / 2)
    file = shutil.copytree(run, tmp_path / "run") / "robot.yaml"
    document = yaml.safe_load(file.read_text("utf-8"))
    own = {"start_x_m": start.x, "start_y_m": start.y, "start_deg": 180.0}
    document["/**"]["ros__parameters"]["task1"] |= own
    file.write_text(yaml.safe_dump(document), "utf-8")
    written = json.loads(export(file.parent, "--out", tmp_path / "out", "--json").stdout)
    stated = load_arena(Path(written["layout"]), vehicle).start
    if off_m:
        assert (stated, "--config" in written["warnings"][0]) == (None, True)
    else:
        assert (stated.x, stated.y, stated.yaw) == pytest.approx((start.x, start.y, math.pi))
        assert written["warnings"] == []


def test_recorded_text_is_no_formula_and_an_unknown_value_is_empty(out):
    guarded = ["START", "'=1+1", "' @SUM(A1)", "a;'-2", "좁다\\x1b"]
    assert [row["value"] for row in rows(out / "signals/android_rx.csv")] == guarded
    events = rows(out / "signals/timeline.csv")
    assert [row["text"] for row in events if row["source"] == "from tablet"] == guarded
    ranges = [(row["t"], row["distance_m"]) for row in rows(out / "signals/range_front.csv")]
    assert ranges == [("1.4", "0.25"), ("1.4", "")]


def test_a_confirmed_card_is_its_raw_photograph_with_the_detector_s_box(out):
    [picture] = out.glob("frames/images/*obstacle-1.jpg")
    index, *box = (out / f"frames/labels/{picture.stem}.txt").read_text("utf-8").split()
    description = (out / "frames/data.yaml").read_text("utf-8")
    assert (picture.read_bytes(), [*map(float, box)]) == (b"read", [0.375, 0.5, 0.25, 0.5])
    assert yaml.safe_load(description)["names"][int(index)] == "A"
    assert description.startswith("# Model-labelled")


def test_missed_and_unread_frames_stay_out_of_the_data_set(out):
    listed = [(row["file"].split("/")[0], row["labelled_by"]) for row in rows(out / "frames.csv")]
    assert listed == [("missed", "detector"), *[("frames", "detector")] * 2, ("unlabelled", "")]
    assert [file.read_bytes() for file in out.glob("missed/images/*obstacle-2.jpg")] == [b"missed"]
    assert [file.suffix for file in out.glob("unlabelled/*")] == [".jpg"]


def test_any_box_gives_a_label_inside_the_picture_or_none():
    draw, odd, labelled = random.Random(1), [math.nan, math.inf, -math.inf], 0
    for _ in range(500):
        box = Box(*(draw.choice([*odd, *[draw.uniform(-200, 900)] * 20]) for _ in range(4)))
        for line in data_set.labels(Detections(0, LENS, (Detection(20, 1, box),))).splitlines():
            x, y, width, height = map(float, line.split()[1:])
            assert 0 < width / 2 <= min(x, 1 - x) + 1e-5
            assert 0 < height / 2 <= min(y, 1 - y) + 1e-5
            labelled += 1
    assert labelled > 50


def test_frames_past_the_limit_are_counted(run, tmp_path, monkeypatch):
    monkeypatch.setattr(data_set, "MAX_FRAMES", 2)
    assert "2 frames are left out" in export(run, "--out", tmp_path).stderr
    assert len([*tmp_path.rglob("*.jpg")]) == 2


@pytest.mark.parametrize("name", [".", "arena.json", "arena.json/below"])
def test_a_user_s_files_are_never_overwritten(run, tmp_path, name):
    (tmp_path / "arena.json").write_bytes(b"mine")
    done = export(run, "--out", tmp_path / name, "--json")
    assert (done.exit_code, done.stdout) == (2, "")
    assert [(it.name, it.read_bytes()) for it in tmp_path.iterdir()] == [("arena.json", b"mine")]


def test_a_full_disk_leaves_no_half_of_an_export(run, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(folder, "_add_frames", full)
    done = export(run, "--out", tmp_path / "new")
    assert (done.exit_code, [*tmp_path.iterdir()]) == (2, [])
    assert "No space left" in done.stderr


def test_the_first_release_s_photograph_has_no_box_and_so_no_label(tmp_path, monkeypatch):
    run = shutil.copytree(RELEASED / "task1", tmp_path / "first")
    (run / "photos/obstacle-1-raw.jpg").write_bytes(b"raw")
    monkeypatch.chdir(tmp_path)
    assert "the frames are blank" in export(run).stderr
    assert [file.read_bytes() for file in Path("first-export/unlabelled").iterdir()] == [b"raw"]
    assert len(rows(Path("first-export/signals/odom.csv"))) == 131
