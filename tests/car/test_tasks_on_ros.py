"""Both tasks on a graph of separate ROS processes, through the command that users type."""

import json
import math
import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

pytestmark = [pytest.mark.slow, pytest.mark.realtime]
DEMO = Path(__file__).parents[2] / "sim/arenas/demo.json"
CRUISE_MPS, BRAKE_MPS2 = 0.35, 1.5


def as_json(*command):
    done = subprocess.run([*map(str, command), "--json"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def wait_for(condition, process):
    while not (value := condition()):
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)
    return value


def last_place(runs):
    rows = [row for file in runs.glob("*/truth.csv") for row in file.read_text().split("\n")[1:-1]]
    return tuple(map(float, rows[-1].split(",")[1:3])) if rows else (0.0, 0.0)


def nodes_of(process):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    commands = {int(pid): Path(f"/proc/{pid}/cmdline").read_text() for pid in children}
    return {text.partition("__node:=")[2].split("\0")[0]: pid for pid, text in commands.items()}


@contextmanager
def long_leg(folder):
    (folder / "arena").write_text("ALG|1,25,195,S")
    command = ["paddock", "sim", "task1", "arena", "--backend", "ros", "--perception", "geometric"]
    command += ["--set", f"vehicle.top_speed_mps={CRUISE_MPS}", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


def topics_by_both_readers(run):
    with AnyReader([run / "bag"]) as reader:
        by_rosbags = [link.topic for link, _, _ in reader.messages()]
        for link, _, data in reader.messages():
            reader.deserialize(data, link.msgtype)
    with (run / "bag/bag_0.mcap").open("rb") as file:
        messages = make_reader(file, validate_crcs=True).iter_messages()
        assert sorted(channel.topic for _, channel, _ in messages) == sorted(by_rosbags)
    return set(by_rosbags)


def test_ros_and_fast_read_the_same_targets_in_nearly_the_same_time(tmp_path):
    sim = "paddock", "sim", "task1", DEMO, "--out", tmp_path
    ros = as_json(*sim, "--backend", "ros")
    # How long planning takes depends on the machine, so `fast` is given the time that it took here.
    events = as_json("bag-debug", ros["run_dir"])["timeline"]
    asked_s, planned_s = (
        next(event["t"] for event in events if event["text"].startswith(text))
        for text in ("PLANNING", "tour of")
    )
    fast = as_json(*sim, "--set", f"sim.tour_delay_s={max(planned_s - asked_s, 0)}")
    read = [[(t["id"], t["truth"], t["reported"]) for t in run["targets"]] for run in (ros, fast)]
    assert read[0] == read[1] == [(key, truth, truth) for key, truth, _ in read[0]]
    assert ros["time_s"] == pytest.approx(fast["time_s"], rel=0.2)

    run = Path(ros["run_dir"])
    assert len(list(tmp_path.iterdir())) == 2
    assert all((run / name).is_file() for name in ("path.png", "photos/tiled.jpg", "robot.yaml"))
    assert {"/android/rx", "/cmd_vel", "/task1/target", "/tf"} <= topics_by_both_readers(run)
    assert len(as_json("bag-debug", run)["summary"]["confirmed"]) == 6


def test_task_2_is_clean_on_the_graph(tmp_path):
    course = DEMO.parents[1] / "courses/demo.json"
    ros = as_json("paddock", "sim", "task2", course, "--backend", "ros", "--out", tmp_path)
    assert (ros["clean"], ros["parked"], ros["wrong_side"]) == (True, True, False)
    assert ros["obstacle2_measured_m"] == pytest.approx(0.6, abs=0.03)
    assert {"/task2/state", "/task2/route"} <= topics_by_both_readers(Path(ros["run_dir"]))
    assert as_json("bag-debug", ros["run_dir"])["summary"]["task2"]["arrows"] == ["left", "right"]
    replayed = as_json("bag", "replay", ros["run_dir"])
    assert (replayed["method"], replayed["same"], replayed["warnings"]) == ("journal", True, [])


@pytest.mark.parametrize(
    ("node", "named"),
    [("controller", "controller"), ("camera", "camera"), ("serial_bridge", "serial bridge")],
)
def test_a_node_killed_in_mid_leg_brakes_the_car_and_is_named(tmp_path, node, named):
    runs = tmp_path / "runs"
    with long_leg(tmp_path) as process:
        wait_for(lambda: last_place(runs)[1] > 0.4, process)
        os.kill(nodes_of(process)[node], signal.SIGKILL)
        killed_at = last_place(runs)
        result = json.loads(process.communicate()[0])
    assert (process.returncode, result["outcome"]) == (1, "failed")
    assert named in result["reason"]
    assert named in as_json("bag-debug", result["run_dir"])["summary"]["first_problem"]
    # As far as it would go if the braking began after 0.8 s.
    allowed_m = CRUISE_MPS * 0.8 + CRUISE_MPS**2 / (2 * BRAKE_MPS2)
    assert math.dist(killed_at, last_place(runs)) <= allowed_m


@pytest.mark.parametrize("moment", ["starting", "driving"])
def test_ctrl_c_ends_every_process_with_no_traceback(tmp_path, moment):
    runs = tmp_path / "runs"
    with long_leg(tmp_path) as process:
        wait_for(lambda: len(nodes_of(process)) == 10, process)
        if moment == "driving":
            wait_for(lambda: last_place(runs)[1] > 0.4, process)
        nodes = nodes_of(process)
        os.killpg(process.pid, signal.SIGINT)
        said = "".join(process.communicate())
    said += "".join(log.read_text() for log in runs.glob("*/nodes.log"))
    assert (process.returncode, "Traceback" in said) == (130, False)
    assert not any(Path(f"/proc/{pid}").exists() for pid in nodes.values())
    if moment == "driving":
        [run] = runs.iterdir()
        assert "/robot_pose" in topics_by_both_readers(run)
        assert "end_reason: interrupted" in (run / "run_info.yaml").read_text()
