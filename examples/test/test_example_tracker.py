from example_commands import DEMO, run_json

STANLEY = ("--set", "tracker.plugin=stanley")


def test_stanley_drives_a_clean_run_that_only_stanley_replays(tmp_path):
    run = run_json(tmp_path, "paddock", "sim", "task1", DEMO, "--perception", "geometric", *STANLEY)
    assert (run["clean"], run["reason"]) == (True, "6 of 6 symbols read")
    replay = ("bag", "replay", run["run_dir"])
    run_json(tmp_path, *replay)
    other = run_json(tmp_path, *replay, "--set", "tracker.plugin=pure_pursuit", status=1)
    assert "/cmd_vel" in str(other["differences"])


def test_a_sweeps_workers_drive_with_stanley(tmp_path):
    sweep = ("paddock", "sweep", "task1", "--seeds", 3, "--jobs", 2)
    stanley, built_in = run_json(tmp_path, *sweep, *STANLEY), run_json(tmp_path, *sweep)
    assert stanley["clean"] == 3
    pairs = list(zip(stanley["results"], built_in["results"], strict=True))
    assert all(one["planned_s"] == other["planned_s"] for one, other in pairs)
    assert any(one["time_s"] != other["time_s"] for one, other in pairs)
