import json
import math
from pathlib import Path

import pytest

from paddock_bags.record.recorder import Recorder
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.settings.profiles import profile_settings
from paddock_core.site.geodesy import LocalFrame
from paddock_core.site.route import Fix
from paddock_maps.checks.check import check_map, read_for_check
from paddock_ros.topics import FIX
from paddock_sim.route.demo_site import demo_map

CART = profile_settings("cart")
FRAME = LocalFrame(48.1, 11.5)


def u_turn(radius_m):
    angles = [math.pi * step / 12 for step in range(13)]
    turn = [(20 + radius_m * math.sin(a), -radius_m * math.cos(a)) for a in angles]
    return [FRAME.to_geodetic(*point) for point in [(0, -radius_m), *turn, (0, radius_m)]]


def import_turn(paddock, radius_m):
    Path("turn.csv").write_text("lat,lon\n" + "".join(f"{a},{b}\n" for a, b in u_turn(radius_m)))
    return paddock("map", "import", "turn.csv", "-o", "new/map.json")


def test_a_track_is_imported_and_passes(paddock):
    assert "turn: an open course of 59 m, from 15 points" in import_turn(paddock, 6).out
    answer = paddock("map", "check", "new/map.json", "--json")
    assert (answer.status, answer.json["ok"], answer.json["problems"]) == (0, True, [])
    length_m = pytest.approx(58.8, abs=0.2)
    assert answer.json["courses"] == [{"name": "turn", "length_m": length_m, "loop": False}]


def test_a_problem_exits_with_one_and_depends_on_the_vehicle(paddock):
    import_turn(paddock, 2)
    answer = paddock("map", "check", "new/map.json", "--vehicle", "cart", "--json")
    (problem,) = answer.json["problems"]
    assert (answer.status, problem["layer"], problem["course"]) == (1, "drive", "turn")
    assert f"drive: {problem['message']}" in paddock("map", "check", "new/map.json").out
    assert paddock("map", "check", "new/map.json", "--vehicle", "mini").status == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("import nowhere.gpx -o m", "nowhere.gpx: cannot be read"),
        ("import turn.csv -o turn.csv", "would replace its own track"),
        ("import turn.csv -o new", "new: cannot be written"),
        ("import new -o m", "new: holds no MCAP file"),
        ("check turn.csv", "turn.csv: JSON is malformed"),
        ("check new/map.json --vehicle bus", "no vehicle 'bus'; use cart"),
    ],
)
def test_bad_input_exits_with_two(paddock, arguments, words):
    import_turn(paddock, 6)
    answer = paddock("map", *arguments.split())
    assert (answer.status, answer.out, words in answer.err) == (2, "", True), answer.err


def test_the_demos_map_passes():
    assert check_map(read_for_check(demo_map("north", 37.1, 127.1)), CART).problems == ()


def test_a_recorded_run_is_imported(paddock):
    recorder = Recorder(changed(Settings(), {"recorder.runs_dir": "run"}), lambda _: None, {})
    recorder.start(0.0)
    for now_s, point in enumerate([None, *u_turn(6)]):
        recorder.record(FIX, FIX.codec.encode(Fix(now_s, point)), now_s)
    recorder.close(20.0, "the test is over")
    answer = paddock("map", "import", "run", "--name", "lap", "-o", "map.json", "--json")
    (course,) = answer.json["courses"]
    assert (course["name"], course["length_m"]) == ("lap", pytest.approx(58.8, abs=0.2))


@pytest.mark.reference
def test_real_tracks_import_and_the_circuits_pass(paddock, reference_data):
    files = sorted((reference_data / "tracks").glob("*.g*"))
    files = [file for file in files if file.suffix in (".gpx", ".geojson")]
    assert files
    for file in files:
        answer = paddock("map", "import", file, "-o", "map.json")
        if file.suffix == ".gpx" and b"<trkpt" not in file.read_bytes():
            assert (answer.status, "no track" in answer.err) == (2, True)
            continue
        assert answer.status == 0, answer.err
        if file.suffix == ".geojson":
            stated_m = json.loads(file.read_bytes())["features"][0]["properties"]["length"]
            findings = check_map(read_for_check(Path("map.json").read_bytes()), CART)
            (course,) = findings.courses
            assert (findings.problems, course.loop) == ((), True)
            assert course.length_m == pytest.approx(stated_m, rel=0.01)
