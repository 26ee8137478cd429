"""The real stack on Gazebo. The nodes keep step with its clock, so load changes no result."""

import json
import math
import os
import statistics
import subprocess
import sys
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from paddock_bags.read.bag_reader import BagReader
from paddock_bags.read.locate import locate
from paddock_control.calibration import Calibrator, Steering
from paddock_core.blocks import Block
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_serial.bridge import UART, SerialBridge
from paddock_sim.gazebo import scene
from paddock_sim.gazebo.sdf import tag
from paddock_sim.gazebo.world import GazeboWorld
from paddock_sim.vehicle import uart

pytestmark = [pytest.mark.gazebo, pytest.mark.timeout(1500)]
ROOT = Path(__file__).parents[2]
ARENA = {
    "obstacles": [{"id": 1, "x": 1, "y": 9, "face": "S"}, {"id": 2, "x": 9, "y": 12, "face": "W"}]
}
COURSE = {
    "gap1_m": 0.6,
    "gap2_m": 0.6,
    "obstacle2_m": 0.4,
    "wall_clearance_m": 0.5,
    "arrows": ["left", "right"],
}


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def simulate(tmp_path, cleanup):
    def start(task, document, *options):
        (file := tmp_path / f"{task}.json").write_text(json.dumps(document))
        command = [sys.executable, "-m", "paddock_cli.main", "sim", task, file, "--json"]
        command += ["--backend", "gazebo", "--out", tmp_path / "runs", *options]
        environment = os.environ | {"GZ_PARTITION": uuid.uuid4().hex, "GZ_IP": "127.0.0.1"}
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        process = cleanup.enter_context(
            subprocess.Popen(command, env=environment, text=True, **pipes)
        )
        cleanup.callback(process.kill)
        process.environment = environment
        return process

    return start


def result_of(process):
    said, complained = process.communicate()
    assert said, complained
    left = []
    for other in psutil.process_iter():
        with suppress(psutil.Error):
            if other.environ().get("GZ_PARTITION") == process.environment["GZ_PARTITION"]:
                left.append(other.cmdline())
    assert left == []
    return json.loads(said)


def on_the_bus(settings, cleanup, blocks=(), *components):
    world = GazeboWorld(settings, blocks, Pose(), camera=False)
    world.open(cleanup)
    bus = Bus([SerialBridge(settings), *components])
    uart.wire_uart(bus, UART, world)
    return world, bus


def test_both_tasks_are_clean_side_by_side_with_the_real_detector(simulate):
    first, second = simulate("task1", ARENA), simulate("task2", COURSE)
    one, two = result_of(first), result_of(second)
    assert (one["blemishes"], two["blemishes"]) == ([], [])
    assert [target["reported"] for target in one["targets"]] == [t["truth"] for t in one["targets"]]
    assert (one["perception"], two["parked"]) == ("camera", True)
    assert two["obstacle2_measured_m"] == pytest.approx(0.4, abs=0.03)


def test_pausing_gazebo_fails_the_camera_and_stops_task1(simulate):
    process = simulate("task1", ARENA)
    assert any("leg 1" in line for line in process.stderr)
    pause = "gz service -s /world/paddock/control --reqtype gz.msgs.WorldControl"
    pause += " --reptype gz.msgs.Boolean --timeout 60000 --req pause:true"
    subprocess.run([ROOT / "sim/gazebo/run", *pause.split()], env=process.environment, check=True)
    result = result_of(process)
    assert (result["outcome"], "camera" in result["reason"]) == ("failed", True)
    *_, last = BagReader(locate(Path(result["run_dir"])).files, [topics.CAMERA_HEALTH])
    assert (last.value.ok, "no new frame" in last.value.reason) == (False, True)


@pytest.mark.parametrize(("lag_s", "response_s", "yaw_error"), [(0.06, 0.16, 0), (0.12, 0.3, 0.25)])
def test_calibration_finds_the_profile_and_the_flaws_that_are_set(
    cleanup, lag_s, response_s, yaw_error
):
    flaws = {"command_lag_s": lag_s, "servo_response_s": response_s, "yaw_gain_error": yaw_error}
    changes = {f"world.{name}": value for name, value in flaws.items()}
    settings = changed(Settings(), changes | {"sim.seed": 11})
    calibrator = Calibrator(settings)
    world, bus = on_the_bus(settings, cleanup, (), calibrator)
    while not calibrator.finished:
        uart.step(bus, UART, world)
    found, vehicle = calibrator.result(), settings.vehicle
    assert not yaw_error or abs(world.flaws.yaw_gain - 1) > 0.1
    assert found.min_radius_m == pytest.approx(
        vehicle.min_radius_m / world.flaws.yaw_gain, rel=0.05
    )
    assert found.top_speed_mps == pytest.approx(vehicle.top_speed_mps, rel=0.05)
    # A command waits up to a tick in the firmware.
    true = Steering(lag_s + 0.01, vehicle.steer_time_s, response_s)
    assert found.steering.lag_s == pytest.approx(true.lag_s, rel=0.05)


def test_ranges_are_gazebos_with_the_spikes_that_are_set(cleanup):
    settings = changed(Settings(), {"world.ultrasonic_spikes": 0.3, "world.start_error_m": 0})
    walls = [Block((0.68, -1, 0.8, 1), 0.15), Block((-1, 0.35, 0.6, 0.4), 0.15)]
    world, bus = on_the_bus(settings, cleanup, walls)
    front, left, right = [], [], []
    for topic, heard in (
        (topics.RANGE_FRONT, front),
        (topics.RANGE_LEFT, left),
        (topics.RANGE_RIGHT, right),
    ):
        bus.subscribe(topic, lambda echo, heard=heard: heard.append(echo.distance_m or math.inf))
    for _ in range(200):
        uart.step(bus, UART, world)
    medians = [statistics.median(heard) for heard in (front, left, right)]
    assert medians == pytest.approx([0.5, 0.25, math.inf], abs=0.015)
    assert 0.1 < statistics.fmean(abs(each - 0.5) > 0.03 for each in front) < 0.5


@pytest.mark.parametrize(
    ("broken", "library", "cause"),
    [
        ("physics", "physics", "physics did not start.*lost-engine"),
        ("physics", "lost", "could not load a plugin.*gz-sim-lost-system"),
        ("sensors", "lost", r"sensors did not start \(echo.*gz-sim-lost-system"),
    ],
)
def test_plugin_that_does_not_load_is_an_error_that_names_it(
    cleanup, monkeypatch, broken, library, cause
):
    real = scene.system

    def system(given, name, **fields):
        if given != broken:
            return real(given, name, **fields)
        plugin = real(library, name, **fields)
        plugin.append(tag("engine", filename="lost-engine"))
        return plugin

    monkeypatch.setattr(scene, "system", system)
    with pytest.raises(InputError, match=cause):
        on_the_bus(Settings(), cleanup)
