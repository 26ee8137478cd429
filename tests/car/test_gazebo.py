"""The real stack on Gazebo. The nodes keep step with its clock, so load changes no result."""

import json
import math
import os
import statistics
import struct
import subprocess
import sys
import uuid
from contextlib import ExitStack, suppress
from dataclasses import astuple
from pathlib import Path

import numpy as np
import psutil
import pytest
from scipy.spatial.transform import Rotation

from paddock_bags.read.bag_reader import BagReader
from paddock_bags.read.locate import locate
from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.layout import Face
from paddock_core.blocks import Block, Card
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.calibration.findings import RADII
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_serial.bridge import UART, SerialBridge
from paddock_sim.calibration import simulate_calibration, true_values
from paddock_sim.gazebo import scene
from paddock_sim.gazebo.sdf import tag
from paddock_sim.gazebo.world import GazeboWorld
from paddock_sim.vehicle import uart
from paddock_sim.vehicle.camera import lens_of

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


def on_the_bus(settings, cleanup, blocks=()):
    world = GazeboWorld(settings, blocks, Pose(), camera=False)
    world.open(cleanup)
    bus = Bus([SerialBridge(settings)])
    uart.wire_uart(bus, UART, world)
    return world, bus


def test_both_tasks_are_clean_side_by_side_with_the_real_detector(simulate):
    first, second = simulate("task1", ARENA), simulate("task2", COURSE)
    one, two = result_of(first), result_of(second)
    assert (one["blemishes"], two["blemishes"]) == ([], [])
    assert [target["reported"] for target in one["targets"]] == [t["truth"] for t in one["targets"]]
    assert (one["perception"], two["parked"]) == ("camera", True)
    assert two["obstacle2_measured_m"] == pytest.approx(0.4, abs=0.03)


def test_the_stand_in_that_sweeps_use_reads_both_arrows(simulate):
    result = result_of(simulate("task2", COURSE, "--perception", "geometric"))
    assert (result["perception"], result["cards_read"], result["blemishes"]) == ("geometric", 2, [])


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


def test_calibration_finds_the_errors_of_a_rough_car_in_gazebos_own_pictures():
    settings = changed(Settings(), {"sim.world": "rough", "sim.seed": 11})
    calibration = simulate_calibration(settings, gazebo=True)
    true = true_values(settings, gazebo=True)
    angles = "camera.tilt_deg", "camera.yaw_deg", "camera.roll_deg", "vehicle.steer_trim_deg"
    tolerances = {"vehicle.gyro_scale": 0.002, "vehicle.wheel_scale": 0.005}
    tolerances |= dict.fromkeys(angles, 0.5) | {name: 0.03 * true[name] for name in RADII}
    for name, tolerance in (tolerances | {"tracker.servo_response_s": 0.03}).items():
        assert calibration.found[name].value == pytest.approx(true[name], abs=tolerance), name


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


def true_world(cleanup, truth, blocks=(), camera=False):
    quiet = {f"world.gyro_{flaw}_deg_s": 0 for flaw in ("bias", "drift")}
    settings = changed(Settings(), quiet | {f"truth.{k}": value for k, value in truth.items()})
    world = GazeboWorld(settings, blocks, Pose(), camera)
    world.open(cleanup)
    return world


def drive(world, seconds, speed_mps, curvature=0.0):
    """The true metres and radians, the same as the board counted them, and its last telemetry."""
    order = struct.pack("<chh", b"V", round(speed_mps * 1e3), round(speed_mps * curvature * 1e3))
    poses, sent = [], b""
    for _ in range(round(seconds / world.STEP_S)):
        world.write(order)
        sent += world.step()
        poses.append((world.pose.x, world.pose.y, world.pose.yaw))
    lines = [line[4:].split(",") for line in sent.decode().split() if line.startswith("TLM:")]
    rows = np.array(lines, float)
    counted = np.column_stack([rows[:, :2] / 100, -np.radians(rows[:, 2])])
    # Samples span one interval less than the whole time, and telemetry has fewer of them.
    rates = [
        np.array([np.hypot(*np.diff(t[:, :2], axis=0).T).sum(), np.diff(np.unwrap(t[:, 2])).sum()])
        * len(t)
        / (len(t) - 1)
        for t in (np.array(poses), counted)
    ]
    return *rates, rows[-1]


@pytest.mark.parametrize("gyro_scale", [0.98, 1.02])
def test_gazebos_car_has_the_true_start_trim_radii_wheels_and_gyro(cleanup, gyro_scale):
    truth = {"start_x_m": 0.02, "start_y_m": -0.01, "start_deg": 5, "steer_trim_deg": 3}
    truth |= {"left_radius_m": 0.32, "right_radius_m": 0.25, "wheel_scale": 2.01 - gyro_scale}
    world = true_world(cleanup, truth | {"gyro_scale": gyro_scale})
    drive(world, 0.3, 0)
    assert astuple(world.pose) == pytest.approx((0.02, -0.01, math.radians(5)), abs=0.001)
    drive(world, 1, 0.3)
    (true_m, true_rad), (counted_m, _), _ = drive(world, 3, 0.3)
    assert math.degrees(math.atan(0.143 * true_rad / true_m)) == pytest.approx(3, abs=0.2)
    assert true_m / counted_m == pytest.approx(truth["wheel_scale"], abs=0.004)
    for curvature, radius_m in ((4, 0.32), (-4, -0.25)):
        drive(world, 2, 0.3, curvature)
        (true_m, true_rad), (_, counted_rad), _ = drive(world, 4, 0.3, curvature)
        assert true_m / true_rad == pytest.approx(radius_m, rel=0.03)
        assert counted_rad / true_rad == pytest.approx(gyro_scale, abs=0.002)


def test_gazebo_films_a_turned_block_through_the_true_mount_and_hears_its_echo(cleanup):
    block = Block((0.7, -0.4, 0.8, 0.4), 0.15, (Card(BULLSEYE, Face.W, 0.1),), turn_rad=0.14)
    mount = {"pitch_deg": -10, "yaw_deg": 3, "roll_deg": 6, "left_m": 0.015}
    truth = {f"camera_{name}": value for name, value in mount.items()} | {"start_x_m": 0}
    world = true_world(cleanup, truth, [block], camera=True)
    *_, telemetry = drive(world, 0.5, 0)
    assert telemetry[3] / 100 == pytest.approx((0.57 - 0.05 / 0.99) * 0.99, abs=0.01)

    card = Pose(0.75, 0, 0.14).to_parent(-0.05, -0.1)
    to_camera = Rotation.from_euler("ZYX", (3, 10, 6), degrees=True).inv()
    seen = to_camera.apply(np.subtract((*card, 0.12), (0.18, 0.015, 0.1)))
    column, row = lens_of(Settings()).project(*seen)
    left, top = round(column) - 26, round(row) - 26
    rows, columns = np.nonzero(world.frame.image[top : top + 53, left : left + 53, 1] > 150)
    assert (left + columns.mean(), top + rows.mean()) == pytest.approx((column, row), abs=1.5)


def test_slip_that_is_set_is_refused_by_name(simulate):
    process = simulate("task2", COURSE, "--set", "truth.slip_deg=1")
    assert "truth.slip_deg is set, but Gazebo" in process.communicate()[1]
    assert process.returncode == 2
