import json
import stat
import subprocess
import sys
from pathlib import Path
from queue import SimpleQueue
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import yaml
from shapely import Polygon
from typer.testing import CliRunner

from paddock_cli.camera_link import watching
from paddock_cli.commands import app
from paddock_cli.options import SHIPPED_CONFIG
from paddock_core.arena.layout import SIDE_M, Face
from paddock_core.blocks import Block
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import DECLARATIONS, changed
from paddock_core.settings.robot_yaml import load_settings, read_parameters
from paddock_core.signals import Range, StampedPose, Stop, Stops
from paddock_core.vehicle_model import urdf
from paddock_missions.calibration.drive import CalibrationDrive
from paddock_missions.calibration.fit import fit_drive
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_serial.bridge import SerialBridge
from paddock_serial.flashed import Flashed
from paddock_sim.calibration import (
    block_by_eye,
    calibrated,
    read_tape_m,
    simulate_drive,
    start_of,
    true_values,
)
from paddock_sim.gazebo.world import nearest_echo_m
from paddock_sim.rough import without_truth
from paddock_sim.vehicle.camera import SimulatedCamera

SLOW_SERVO = ["--set", "world.servo_response_s=0.3", "--set", "world.command_lag_s=0.12"]
FAST = ["calibrate", "--backend", "fast", "--perception", "geometric"]
ROUGH = changed(Settings(), {"sim.world": "rough", "sim.geometric": True})


def calibrate(*options):
    return CliRunner().invoke(app, [*FAST, *map(str, options)], catch_exceptions=False)


def driven(settings, blocks, needs_block=True):
    drive = CalibrationDrive(without_truth(settings), in_arena=True, needs_block=needs_block)
    return drive, simulate_drive(settings, drive, blocks)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_rough_cars_errors_are_found(seed):
    found = json.loads(calibrate("--world", "rough", "--seed", seed, "--json").stdout)
    angles = "camera_pitch_deg", "camera_yaw_deg", "camera_roll_deg", "steer_trim_deg"
    tolerances = {"gyro_scale": 0.002, "wheel_scale": 0.005, **dict.fromkeys(angles, 0.5)}
    for name, tolerance in (tolerances | {"left_radius_m": 0.007, "right_radius_m": 0.007}).items():
        error = abs(found[name]["measured"] - found[name]["truth"])
        assert error < min(tolerance, 3 * found[name]["sd"]), name


def test_the_truth_that_is_set_is_what_is_found():
    found = json.loads(calibrate("--set", "truth.gyro_scale=0.95", "--json").stdout)
    assert found["gyro_scale"]["measured"] == pytest.approx(0.95, abs=0.002)


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("askew", [-1, 1])
def test_the_worst_car_stays_inside_the_arena_and_off_the_block(side, askew):
    truth = {"left_radius_m": 0.32, "right_radius_m": 0.32, "backlash_deg": 3, "wheel_scale": 1.03}
    truth |= {"steer_trim_deg": 3 * side, "gyro_scale": 1 + 0.02 * side, "start_y_m": -0.02}
    truth |= {"start_deg": 5 * askew, "start_x_m": 0.02 * askew, "camera_yaw_deg": 3 * side}
    slow = {"world.command_lag_s": 0.12, "world.servo_response_s": 0.25}
    settings = changed(ROUGH, slow | {f"truth.{name}": value for name, value in truth.items()})
    block = block_by_eye(settings)
    drive, car = driven(settings, [block])
    bodies = [settings.vehicle.corners(pose) for pose in car.track[::5]]
    assert (drive.trouble, drive.now_s < 60) == ("", True)
    assert 0.03 < np.min(bodies) <= np.max(bodies) < SIDE_M - 0.03
    assert min(Polygon(block.corners).distance([*map(Polygon, bodies)])) > 0.08


def test_the_written_file_is_whole_keeps_the_users_values_and_needs_no_flashing(tmp_path):
    file = tmp_path / "robot.yaml"
    file.write_text(own := "# ours\n/**:\n  ros__parameters:\n    fleet.broker: example\n")
    file.chmod(0o600)
    done = calibrate("--world", "rough", "--set", "fleet.broker=", "--write", file)
    fitted, true = load_settings(file), true_values(ROUGH)
    assert (done.exit_code, stat.S_IMODE(file.stat().st_mode)) == (0, 0o600)
    assert read_parameters(file).keys() >= DECLARATIONS.keys()
    assert (fitted.fleet.broker, fitted.sim) == ("example", Settings().sim)
    assert (tmp_path / "robot.yaml.1.bak").read_text() == own
    assert fitted.camera.tilt_deg == pytest.approx(true["camera.tilt_deg"], abs=0.5)
    assert fitted.vehicle.min_radius_m == max(fitted.vehicle.radii_m)
    assert 0.002 < fitted.estimator.gyro_scale_sd < 0.003
    assert not Flashed.of(Settings().vehicle, Settings().board).complaint(fitted)


@pytest.mark.parametrize(
    ("flags", "beside", "cause"),
    [
        (("--profile", "mini"), "notes", "would be lost"),
        (("--config", SHIPPED_CONFIG), "notes", "would be lost"),
        ((), "run_info.yaml", "in a recorded run"),
    ],
)
def test_a_file_is_not_replaced_by_other_settings_nor_in_a_run(tmp_path, flags, beside, cause):
    (file := tmp_path / "robot.yaml").write_text(own := "/**:\n  ros__parameters: {}\n")
    (tmp_path / beside).touch()
    with pytest.raises(InputError, match=cause):
        calibrate(*flags, "--write", file)
    assert file.read_text() == own


def test_a_flashed_value_that_is_set_is_written_with_a_warning(tmp_path):
    done = calibrate("--set", "vehicle.wheel_diameter_m=0.07", "--write", tmp_path / "robot.yaml")
    assert "Flash the board" in done.stdout


def test_calibrating_leaves_the_true_car_as_it_was_and_again_finds_the_same():
    once = calibrated(ROUGH)
    twice = calibrated(once)
    assert true_values(twice) == pytest.approx(true_values(ROUGH))
    assert twice.vehicle.gyro_scale == pytest.approx(once.vehicle.gyro_scale, abs=0.001)
    assert twice.vehicle.radii_m == pytest.approx(once.vehicle.radii_m, abs=0.003)


def test_the_tape_takes_the_speed_of_sound_out():
    block = block_by_eye(ROUGH)
    drive, _ = driven(ROUGH, [block])
    echoes, true = drive.record.echoes, true_values(ROUGH)["vehicle.wheel_scale"]
    echoes[:] = [Range(each.stamp_s, each.distance_m and each.distance_m * 1.02) for each in echoes]
    taped, untaped = fit_drive(drive, read_tape_m(ROUGH, block)), fit_drive(drive, None)
    assert taped.found["vehicle.wheel_scale"].value == pytest.approx(true, abs=0.005)
    assert untaped.found["vehicle.wheel_scale"].value == pytest.approx(1.02 * true, abs=0.005)
    assert (taped.notes, "only as good as the echoes" in untaped.notes[0]) == ((), True)
    with pytest.raises(InputError, match="measure again"):
        fit_drive(drive, 1.5)


def test_slow_servo_is_measured_and_the_printed_settings_load(tmp_path):
    done = calibrate(*SLOW_SERVO)
    (file := tmp_path / "robot.yaml").write_text(done.stdout.partition("robot.yaml:\n")[2])
    fitted = load_settings(file)
    assert done.exit_code == 1
    assert fitted.tracker.servo_response_s == pytest.approx(0.3, abs=0.02)
    assert fitted.tracker.command_delay_s == pytest.approx(0.13, abs=0.02)
    assert calibrate("--config", file, *SLOW_SERVO).exit_code == 0


@pytest.mark.parametrize("options", [("--profile", "cart"), ("--no-block",)])
def test_on_open_ground_the_steering_and_the_top_speed_are_measured(options):
    done = calibrate(*options, "--json")
    found = json.loads(done.stdout)
    assert (done.exit_code, found["ok"], found["gyro_scale"]["measured"]) == (0, True, None)
    for name in "turning_radius_m", "top_speed_mps", "steering_lag_s":
        assert found[name]["measured"] == pytest.approx(found[name]["profile"], rel=0.05)


def test_a_car_that_sees_no_block_has_its_steering_measured_if_nothing_is_to_be_written():
    found = fit_drive(driven(ROUGH, [], needs_block=False)[0], None)
    assert "vehicle.gyro_scale" not in found.found
    assert ("vehicle.left_radius_m" in found.found, "no block" in found.notes[0]) == (True, True)


@pytest.mark.parametrize(
    ("moved_m", "others", "changes", "cause"),
    [
        ((0, 0), [Block((0, 1.0, 2, 1.1), 0.15)], {}, r"something is 0\.\d\d m ahead"),
        ((0, 0), [], {"faults.cut_uart_at_s": 0.2}, "no telemetry|no motion"),
        ((5, 0), [], {}, "the camera saw no card"),
        ((0, -0.5), [], {}, r"the block seems to be 0\.\d\d m from where the bumper started"),
        ((0.55, 0), [], {"truth.start_deg": 0}, "m to the right"),
        ((0, 0), [], {"faults.freeze_camera_at_s": 9}, "the card was not seen where it should be"),
        ((0, 0), [], {"faults.push_at_s": 12}, "the card was not seen where it should be"),
        ((0, 0), [], {"world.ultrasonic_spikes": 0, "world.echo_limit_deg": 0.01}, "hardly heard"),
        ((0, 0), [], {"truth.left_radius_m": 0.5}, "turns too widely"),
    ],
)
def test_calibration_halts_the_car_and_names_the_cause(moved_m, others, changes, cause):
    settings = changed(ROUGH, changes)
    drive, car = driven(settings, [block_by_eye(settings).moved(*moved_m, 0), *others])
    assert car.contacts == 0
    with pytest.raises(InputError, match=cause):
        fit_drive(drive, None)


def test_a_stop_ends_the_drive():
    bus = Bus([drive := CalibrationDrive(Settings(), in_arena=True, needs_block=True)])
    bus.publish(topics.STOPS, Stops((Stop("tablet", "ESTOP"),)))
    with pytest.raises(InputError, match="stopped by tablet"):
        fit_drive(drive, None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--tape", "130"], "must be 1.1 to 1.55 metres"),
        (["--tape", "nan"], "must be 1.1 to 1.55 metres"),
        (["--world", "rough"], "add --backend fast"),
        (["--from", "run", "--backend", "fast"], "--from drives nothing"),
        (["--write", "."], "no plain file"),
        (["--write", "no/such/robot.yaml"], "there is no folder"),
    ],
)
def test_bad_options_are_refused_before_the_car_is_looked_for(options, cause):
    with pytest.raises(InputError, match=cause):
        CliRunner().invoke(app, ["calibrate", *options], catch_exceptions=False)


@pytest.mark.slow
def test_a_sweep_calibrates_each_car_and_records_what_it_then_believes(tmp_path):
    sweep = ["sweep", "task2", "--world", "rough", "--calibrate", "--seeds", "1", "--json"]
    failing = ["--set", "task2.time_limit_s=1", "--out", str(tmp_path)]
    answer = json.loads(CliRunner().invoke(app, [*sweep, *failing]).stdout)
    believed = load_settings(Path(answer["results"][0]["run_dir"]) / "robot.yaml")
    assert answer["calibrations_refused"] == 0
    assert believed.camera.tilt_deg == pytest.approx(true_values(ROUGH)["camera.tilt_deg"], abs=0.5)


@pytest.mark.slow
def test_the_real_cameras_cards_reach_the_drive_from_their_own_thread(tmp_path):
    settings, video = Settings(), tmp_path / "block.avi"
    block, near = block_by_eye(settings), start_of(settings).advance(0.7)
    image = SimulatedCamera(settings, [block]).look(StampedPose(0.0, near)).image
    writer = cv2.VideoWriter(str(video), cv2.VideoWriter.fourcc(*"MJPG"), 10, (640, 480))
    for _ in range(20):
        writer.write(image)
    writer.release()
    heard = SimpleQueue()
    with watching(changed(settings, {"camera.device": str(video)}), lambda *it: heard.put(it)):
        messages = (heard.get(timeout=30) for _ in range(600))
        frame = next(value for topic, value in messages if topic is topics.DETECTIONS)
    assert [card.symbol for card in frame.cards] == [
        c.symbol for c in block.cards if c.face is Face.S
    ]


@pytest.mark.slow
@pytest.mark.realtime
def test_real_car_with_no_camera_is_calibrated_over_its_serial_port(tmp_path):
    paddock, port = [sys.executable, "-m", "paddock_cli.main"], tmp_path / "uart"
    calibrate = [*paddock, "calibrate", "--json", "--set", f"serial.port={port}"]
    calibrate += ["--set", f"camera.device={tmp_path / 'no-camera'}"]
    refused = subprocess.run([*calibrate, "--yes"], capture_output=True, text=True)
    assert (refused.returncode, str(port) in refused.stderr) == (2, True)
    with subprocess.Popen([*paddock, "emulator", "--link", port], stderr=subprocess.PIPE) as board:
        try:
            board.stderr.readline()
            blind = [*calibrate, "--yes", "--write", tmp_path / "robot.yaml"]
            refused = subprocess.run(blind, capture_output=True, text=True)
            done = subprocess.run(calibrate, input="y\n", capture_output=True, text=True)
        finally:
            board.terminate()
    assert (refused.returncode, "the camera gives no picture" in refused.stderr) == (2, True)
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
