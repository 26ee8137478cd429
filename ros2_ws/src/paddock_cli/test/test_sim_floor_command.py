"""`paddock sim floor`, as a user runs it."""

from pathlib import Path

import pytest

from paddock_bags.read.bag_reader import BagReader
from paddock_ros import topics
from paddock_sim.truth import read_truth


@pytest.mark.slow
def test_a_run_gives_its_score_a_picture_and_a_recording_of_each_robot(paddock):
    answer = paddock("sim", "floor", "--robots", 2, "--minutes", 0.3, "--out", "here", "--json")
    result, folder = answer.json, Path(answer.json["run_dir"])
    assert (answer.status, result["contacts"], result["double_occupancies"]) == (0, 0, 0)
    assert (list(result["fallbacks"]), folder.parent.name) == (["1001", "1002"], "here")
    assert result["stops"] >= 2
    assert (folder / "floor.png").read_bytes().startswith(b"\x89PNG")
    for run in (folder, *folder.glob("robots/1002/*")):
        assert len(read_truth(run)[0]) == 360
        assert list(BagReader(sorted(run.glob("bag/*.mcap")), [topics.TOUR_EVENT]))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--robots", 0), "--robots is 0"),
        (("--loss", 20), "--loss is 20"),
        (("--minutes", "nan"), "--minutes is nan"),
        (("--map", "none.geojson"), "none.geojson: cannot be read"),
        pytest.param(("--robots", 50), "room for only", marks=pytest.mark.slow),
    ],
)
def test_bad_input_is_refused_with_its_cause(paddock, arguments, cause):
    answer = paddock("sim", "floor", *arguments)
    assert (answer.status, answer.out) == (2, "")
    assert cause in answer.err
