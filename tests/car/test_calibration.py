import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from typer.testing import CliRunner

from paddock_cli.commands import app
from paddock_cli.options import SHIPPED_CONFIG
from paddock_control.calibration import Calibrator
from paddock_core.blocks import Block
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.settings.robot_yaml import load_settings
from paddock_core.vehicle_model import urdf
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_serial.bridge import UART, SerialBridge
from paddock_sim.gazebo.world import nearest_echo_m
from paddock_sim.vehicle import uart
from paddock_sim.vehicle.faults import FaultyWorld

SLOW_SERVO = ["--set", "world.servo_response_s=0.3", "--set", "world.command_lag_s=0.12"]


def test_slow_servo_is_measured_and_the_printed_settings_load(tmp_path):
    done = CliRunner().invoke(app, ["calibrate", "--backend", "fast", *SLOW_SERVO])
    (file := tmp_path / "robot.yaml").write_text(done.stdout.partition("robot.yaml:\n")[2])
    fitted = load_settings(file)
    assert done.exit_code == 1
    assert fitted.tracker.servo_response_s == pytest.approx(0.3, abs=0.02)
    assert fitted.tracker.command_delay_s == pytest.approx(0.13, abs=0.02)
    again = ["calibrate", "--backend", "fast", "--config", str(file), *SLOW_SERVO]
    assert CliRunner().invoke(app, again).exit_code == 0


@pytest.mark.parametrize(
    ("blocks", "changes", "cause"),
    [
        ([Block((1.0, -1, 1.1, 1), 0.15)], {}, r"something is 0\.\d\d m ahead"),
        ([], {"faults.cut_uart_at_s": 0.2}, "no telemetry"),
    ],
)
def test_calibration_halts_the_car_and_names_the_cause(blocks, changes, cause):
    settings = changed(Settings(), changes)
    world, calibrator = FaultyWorld(settings, blocks, Pose()), Calibrator(settings)
    bus = Bus([SerialBridge(settings), calibrator])
    uart.wire_uart(bus, UART, world)
    for _ in range(800):
        uart.step(bus, UART, world)
    assert (world.speed_mps, world.contacts) == (0, 0)
    with pytest.raises(InputError, match=cause):
        calibrator.result()


@pytest.mark.slow
@pytest.mark.realtime
def test_real_car_is_calibrated_over_its_serial_port(tmp_path):
    paddock, port = [sys.executable, "-m", "paddock_cli.main"], tmp_path / "uart"
    calibrate = [*paddock, "calibrate", "--json", "--set", f"serial.port={port}"]
    refused = subprocess.run([*calibrate, "--yes"], capture_output=True, text=True)
    assert (refused.returncode, str(port) in refused.stderr) == (2, True)
    with subprocess.Popen([*paddock, "emulator", "--link", port], stderr=subprocess.PIPE) as board:
        try:
            board.stderr.readline()
            done = subprocess.run(calibrate, input="y\n", capture_output=True, text=True)
        finally:
            board.terminate()
    found = json.loads(done.stdout)
    assert found["turning_radius_m"]["measured"] == pytest.approx(0.28, rel=0.05)
    assert found["top_speed_mps"]["measured"] == pytest.approx(0.75, rel=0.05)


def test_urdf_has_the_profiles_body_and_wheels_and_is_published_once():
    settings, heard = Settings(), []
    bus = Bus([SerialBridge(settings)])
    bus.subscribe(topics.DESCRIPTION, heard.append)
    bus.advance(0.0)
    bus.advance(1.0)
    assert heard == [urdf(settings)]
    link = ElementTree.fromstring(heard[0]).find("link[@name='base_link']")
    assert link.find("visual[@name='body']/geometry/box").get("size").startswith("0.21 0.2 ")
    assert link.find("visual[@name='front_left']/origin").get("xyz") == "0.143 0.075 0.0325"


def test_rviz_shows_only_topics_that_exist():
    shown = yaml.safe_load(SHIPPED_CONFIG.with_name("paddock.rviz").read_text())
    displays = shown["Visualization Manager"]["Displays"]
    named = {v["Value"] for each in displays for k, v in each.items() if k.endswith("Topic")}
    assert topics.DESCRIPTION.name in named
    assert named <= {topic.name for topic in topics.TOPICS}


@pytest.mark.parametrize(
    ("slant_deg", "echoes"), [(0, True), (-28, True), (32, False), (-60, False)]
)
def test_fan_of_rays_gives_an_echo_only_from_a_face_that_is_nearly_square(slant_deg, echoes):
    ranges_m = 0.5 / np.cos(np.radians(np.linspace(-7.5, 7.5, 15) - slant_deg))
    assert nearest_echo_m(list(ranges_m), Settings()) == (min(ranges_m) if echoes else np.inf)
