"""The course's rules, through `paddock sim` and `paddock sweep`."""

import errno
import json
import os
from pathlib import Path

import cv2
import pytest

from paddock_bags import run_folder

COURSE = Path(__file__).parents[4] / "sim/courses/demo.json"
GEOMETRIC = ("--perception", "geometric")
LONG = ("--set", "vehicle.length_m=0.30")
ROW = [(8, 14, "S"), (9, 14, "S"), (10, 14, "S"), (17, 6, "W")]
PAIR = [(2, 14, "S"), (3, 14, "S")]


def arena(spots, **more):
    obstacles = [{"id": n, "x": x, "y": y, "face": f} for n, (x, y, f) in enumerate(spots, 1)]
    Path("arena.json").write_text(json.dumps({"obstacles": obstacles, **more}))
    return "arena.json"


def test_a_bad_start_before_a_row_gives_the_right_ids(paddock):
    askew = "--set", "world.start_error_m=0.03", "--set", "world.start_error_deg=5"
    run = paddock("sim", "task1", arena(ROW), "--seed", 2, *askew, "--json").json
    assert (run["cards_read"], run["cards"], run["points"]) == (4, 4, 40)
    assert run["detector"] == "the shipped model, on rendered frames"


def test_a_push_before_a_pair_gives_the_right_ids(paddock):
    push = "--set", "faults.push_at_s=1"
    sweep = paddock("sweep", "task1", "--arena", arena(PAIR), "--seeds", 10, *push, "--json").json
    assert (sweep["wrong_reports"], sweep["cards_read"], sweep["cards"]) == (0, 20, 20)


def test_a_sweep_gives_the_cards_read_beside_clean_and_names_its_detector(paddock):
    answer = paddock("sweep", "task1", "--arena", arena([(5, 12, "S"), (19, 10, "E")]))
    assert (answer.status, "1 of 2" in answer.out) == (0, True)
    assert "Detector: the geometric stand-in" in answer.out


def test_a_sprint_leaves_a_photograph_of_each_arrow_and_both_tiled(paddock):
    run = paddock("sim", "task2", COURSE, *GEOMETRIC, "--json").json
    photos = Path(run["run_dir"], "photos")
    names = [f"obstacle-{n}{kind}.jpg" for n in (1, 2) for kind in ("-raw", "")]
    assert sorted(file.name for file in photos.iterdir()) == [*names, "tiled.jpg"]
    assert run["photos"] == [str(photos / name) for name in names[1::2]]
    rows, columns, _ = cv2.imread(str(photos / "tiled.jpg")).shape
    assert columns > 2 * rows
    assert (run["cards_read"], run["ranked_s"], run["disqualifications"]) == (2, run["time_s"], [])


@pytest.mark.parametrize(
    ("task", "zone", "cure"),
    [
        ("task1", "start zone", "task1.start_y_m=0.08"),
        ("task2", "carpark", "task2.start_inside_m=0.4"),
    ],
)
def test_a_body_outside_its_zone_is_disqualified_until_the_start_is_moved(
    paddock, task, zone, cure
):
    command = "sim", task, arena([(10, 12, "S")]) if task == "task1" else COURSE, *GEOMETRIC, *LONG
    answer = paddock(*command, "--json")
    assert (answer.status, answer.json["ranked_s"]) == (1, None)
    assert answer.json["disqualifications"][0].endswith(f"cm outside the {zone}")
    assert cure.partition("=")[0] in answer.err
    moved = paddock(*command, "--set", cure, "--json")
    assert (moved.json["disqualifications"], "Warning" in moved.err) == ([], False)


def test_the_zone_is_a_setting(paddock):
    wide = "--set", "task1.zone_side_m=0.5"
    assert paddock("sim", "task1", arena([(10, 12, "S")]), *GEOMETRIC, *LONG, *wide).status == 0


@pytest.mark.parametrize("command", [("sim", "task1"), ("sweep", "task1", "--arena")])
def test_a_start_that_the_layout_states_is_taken_with_a_warning(paddock, command):
    file = arena([(10, 10, "S")], robot_x=17, robot_y=17, robot_dir=4)
    answer = paddock(*command, file, *GEOMETRIC, "--json")
    assert (answer.status, answer.json["cards_read"]) == (0, 1)
    assert "outside the start zone" in answer.err
    if folder := answer.json.get("run_dir"):
        first = Path(folder, "truth.csv").read_text().splitlines()[1].split(",")
        assert [float(cell) for cell in first[1:]] == pytest.approx([1.75, 1.825, -1.57], abs=0.02)


def test_a_slide_into_the_carparks_wall_is_named_and_disqualifies(paddock):
    push = "--set", "faults.push_at_s=0.05", "--set", "faults.push_m=0.21"
    run = paddock(
        "sim", "task2", COURSE, *GEOMETRIC, *push, "--set", "task2.time_limit_s=2", "--json"
    ).json
    assert run["touched"][0] == "the carpark's left wall"
    assert any("touched the carpark's left wall" in cause for cause in run["disqualifications"])


@pytest.mark.parametrize("task", ["task1", "task2"])
@pytest.mark.parametrize("room_for_a_folder", [True, False])
def test_a_full_disk_loses_the_files_and_not_the_run(paddock, monkeypatch, task, room_for_a_folder):
    make = run_folder.make_run_folder

    def make_on_a_full_disk(*arguments):
        if not room_for_a_folder:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        folder = make(*arguments)
        photos = [f"photos/obstacle-{n}-raw.jpg" for n in {"task1": [1], "task2": [1, 2]}[task]]
        for name in ("truth.csv", "path.png", *photos):
            (folder / name).symlink_to("/dev/full")
        return folder

    monkeypatch.setattr(run_folder, "make_run_folder", make_on_a_full_disk)
    file = arena([(5, 12, "S")]) if task == "task1" else COURSE
    answer = paddock("sim", task, file, *GEOMETRIC, "--json")
    assert (answer.status, answer.json["contacts"]) == (0, 0)
    assert (answer.json["run_dir"] is not None) == room_for_a_folder
    assert list(Path("runs").rglob("*.jpg")) == []
