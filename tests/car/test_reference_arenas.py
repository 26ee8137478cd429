import json
import subprocess

import pytest


@pytest.mark.reference
@pytest.mark.timeout(900)
def test_every_teams_layout_is_read_whole_and_clean_with_the_camera(reference_data, tmp_path):
    command = ["paddock", "sweep", "task1", "--arena", reference_data / "arenas", "--json"]
    command += ["--perception", "camera", "--out", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    results = json.loads(done.stdout)["results"]
    assert len(results) == len(list((reference_data / "arenas").glob("*.json"))) > 0
    assert all(t["reported"] == t["truth"] for result in results for t in result["targets"])
