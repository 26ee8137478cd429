"""`paddock doctor` on real files, ptys and processes."""

import io
import os
import signal
import socket
import subprocess
import sys
import tempfile
from importlib import metadata

import cv2
import numpy as np
import pytest
import serial
from stand import PATIENT, Stand, Wiring, plugged_in, until

from paddock_cli.doctor.picture import in_characters
from paddock_core.signals import Stop, Stops
from paddock_serial.stops_file import store_stops
from paddock_sim.pty_link import PtyLink

DOCTOR = [sys.executable, "-m", "paddock_cli.main", "doctor"]
# Root writes anything, until it gives this up.
NO_OVERRIDE = ["setpriv", "--inh-caps=-dac_override", "--bounding-set=-dac_override"]
AS_A_USER = NO_OVERRIDE if os.geteuid() == 0 else []
HOLD = "import os, sys; os.open(sys.argv[1], os.O_RDWR | os.O_NOCTTY); print(flush=True); input()"


def sets(**values):
    return [f"--set={name.replace('__', '.')}={value}" for name, value in values.items()]


def found(answer, verdict="fail"):
    findings = [finding for finding in answer.json["findings"] if finding["verdict"] == verdict]
    assert verdict != "fail" or all(finding["advice"] for finding in findings)
    return {finding["check"]: finding["text"] for finding in findings}


@pytest.fixture
def video(tmp_path):
    file = tmp_path / "view.avi"
    writer = cv2.VideoWriter(str(file), cv2.VideoWriter.fourcc(*"MJPG"), 30, (640, 480))
    picture = np.zeros((480, 640, 3), np.uint8)
    picture[:100] = 255
    writer.write(picture)
    writer.release()
    return file


@pytest.fixture(autouse=True)
def frames_folder(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("frames")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def port(tmp_path):
    return tmp_path / "uart"


def test_a_sound_car_passes_and_nothing_is_left_behind(paddock, tmp_path, port, video):
    with plugged_in(Stand(), port) as stand:
        parts = sets(serial__port=port, camera__device=video, tablet__port=tmp_path / "rfcomm")
        answer = paddock("doctor", "--json", *PATIENT, *parts)
    assert (answer.status, answer.json["ok"], found(answer)) == (0, True, {})
    passed = {"settings", "port", "board", "battery", "camera", "model", "page", "runs", "versions"}
    assert passed | {"ros"} <= found(answer, "ok").keys()
    assert (stand.rolled_m, list(tmp_path.iterdir())) == ([0, 0], [video])


def test_every_fault_is_named_in_one_run(paddock, tmp_path, port, monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", "300")
    (tmp_path / "file").touch()
    broken = sets(
        planner__vantages=0,
        serial__port=port,
        camera__device=tmp_path / "video9",
        perception__model=tmp_path / "none.onnx",
        tablet__port=tmp_path / "file",
        tablet__page_host=" ",
        recorder__runs_dir=tmp_path / "file/runs",
        fleet__broker="http://127.0.0.1",
    )
    answer = paddock("doctor", "--json", *broken)
    words = {
        "settings": "bad setting: --set: planner.vantages is 0",
        "port": f"missing: {port} does not exist",
        "camera": f"no camera: {tmp_path}/video9 does not exist",
        "model": "none.onnx: no such model",
        "tablet": "is not a device",
        "page": "tablet.page_host is empty",
        "runs": "Not a directory",
        "domain": "ROS_DOMAIN_ID is '300'",
        "broker": "must be mqtt://",
    }
    assert (answer.status, answer.json["ok"], found(answer).keys()) == (1, False, words.keys())
    for check, text in found(answer).items():
        assert words[check] in text


def test_each_bad_setting_of_a_file_is_named_and_its_good_ones_are_used(paddock, tmp_path):
    (file := tmp_path / "robot.yaml").write_text(
        "/**:\n  ros__parameters:\n    vehicle: {tail_m: 0.35, length_m: 2.4}\n"
        "    serial: {buad: 9600, rate_hz: 1}\n    recorder: {runs_dir: '[red]mine'}\n"
    )
    answer = paddock("doctor", "--only", "runs", "--config", file)
    assert (answer.status, answer.out.count("FAIL  settings")) == (1, 2)
    for words in ("did you mean serial.baud?", "serial.rate_hz is 1.0", f"{tmp_path}/[red]mine"):
        assert words in answer.out


@pytest.mark.parametrize("text", [None, "/**: [", "serial: {port: x}"])
def test_a_file_that_cannot_be_read_fails_and_the_rest_is_checked(paddock, tmp_path, text):
    if text:
        (tmp_path / "robot.yaml").write_text(text)
    answer = paddock("doctor", "--json", "--only", "runs", "--config", "robot.yaml")
    assert "robot.yaml" in found(answer)["settings"]
    assert len(answer.json["findings"]) == 2


def test_a_silent_board_is_named(paddock, port):
    with PtyLink(port):
        answer = paddock("doctor", "--json", "--only", "board", *sets(serial__port=port))
    assert (answer.status, "port" in found(answer, "ok")) == (1, True)
    assert found(answer)["board"].startswith("the board is silent")


def test_what_a_user_may_not_open_is_named(tmp_path, port):
    (runs := tmp_path / "runs").mkdir(mode=0o555)
    with PtyLink(port):
        port.chmod(0o000)
        parts = sets(serial__port=port, tablet__port=port, recorder__runs_dir=runs)
        command = [*AS_A_USER, *DOCTOR, "--only=board", "--only=tablet", "--only=runs", *parts]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    for check in ("port  ", "tablet"):
        assert f"FAIL  {check}      no permission to open {port}" in done.stdout
    assert f"cannot record in {runs}: Permission denied" in done.stdout


def test_the_process_that_holds_the_port_is_named_and_the_port_left_alone(paddock, port):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        PtyLink(port) as link,
        subprocess.Popen([sys.executable, "-c", HOLD, port], **pipes) as other,
    ):
        other.stdout.readline()
        answer = paddock("doctor", "--json", "--only", "board", *sets(serial__port=port))
        other.communicate(b"\n")
        assert link.read() == b""
    assert "is in use by another process" in found(answer)["port"]
    assert found(answer)["port"].endswith(f"(pid {other.pid})")


@pytest.mark.parametrize(
    ("command", "status"), [(("doctor", "--only=board"), 1), (("calibrate", "--yes"), 2)]
)
def test_a_second_process_is_refused_a_locked_port_and_sends_nothing(port, command, status):
    # The holder has the pty's far end too, so only its lock shows, as with another user's process.
    with PtyLink(port) as link, serial.Serial(str(port), exclusive=True):
        second = [*DOCTOR[:-1], *command, *sets(serial__port=port)]
        done = subprocess.run(second, capture_output=True, text=True)
        assert link.read() == b""
    assert done.returncode == status
    assert f"{port}: another program has it open" in done.stdout + done.stderr


def test_a_file_that_is_no_video_is_no_camera_and_another_size_warns(paddock, tmp_path, video):
    (tmp_path / "notes.txt").write_text("no frames")
    camera = "doctor", "--json", "--only", "camera"
    assert "no camera" in found(paddock(*camera, *sets(camera__device="notes.txt")))["camera"]
    smaller = paddock(*camera, *sets(camera__device=video, camera__width=320))
    assert (smaller.status, "not 320×480" in found(smaller, "warn")["camera"]) == (0, True)


@pytest.mark.parametrize(
    ("rotate_deg", "ceiling", "advice"),
    [(0, "top", ""), (180, "b", "to 0."), (90, "right", "to 0."), (0, "left", "to 90.")],
)
def test_the_frame_is_shown_as_the_detector_gets_it_and_the_answer_gives_the_turn(
    paddock, monkeypatch, video, frames_folder, rotate_deg, ceiling, advice
):
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"{ceiling}\n"))
    camera = sets(camera__device=video, camera__rotate_deg=rotate_deg)
    answer = paddock("doctor", "--json", "--ask", "--only=camera", *camera)
    finding = answer.json["findings"][-1]
    assert (finding["check"], answer.status) == ("upright", bool(advice))
    assert finding["advice"] == (advice and f"Set camera.rotate_deg {advice}")
    (file,) = frames_folder.iterdir()
    assert str(file) in answer.err
    assert np.rot90(cv2.imread(str(file)), rotate_deg // 90)[:90].min() > 200


def test_a_script_is_asked_nothing_and_is_told_that_the_way_up_is_unchecked(paddock, video):
    answer = paddock("doctor", "--json", "--only=camera", *sets(camera__device=video))
    assert (answer.status, "nobody was asked" in found(answer, "skip")["upright"]) == (0, True)


def test_the_terminals_picture_keeps_the_frames_top_and_its_colours():
    image = np.zeros((480, 640, 3), np.uint8)
    image[:240, :320, 2] = 255
    text = in_characters(image)
    assert [len(line) for line in text.plain.splitlines()] == [72] * 27
    assert [text.spans[at].style.color.triplet.red for at in (0, 71, -1)] == [255, 0, 0]


def test_the_doctor_finds_the_board_beside_its_silent_flashing_port(paddock, tmp_path):
    with PtyLink(tmp_path / "acm0") as flashing:
        command = "doctor", "--json", "--only=board", *PATIENT, *sets(serial__port="acm*")
        assert found(paddock(*command)) == {"port": "the board is not found: acm0 is silent"}
        with plugged_in(Stand(), tmp_path / "acm1"):
            assert found(paddock(*command), "ok")["port"].startswith("acm1 at")
        assert flashing.read() == b""


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (
            "--set=vehicle.wheel_diameter_m=0.07",
            "wheel_diameter_m is 0.07, but the board has 0.065",
        ),
        ("--set=serial.stops_file=held.json", "tablet: the stop button"),
    ],
)
@pytest.mark.parametrize("command", [("doctor", "--wheels-up"), ("calibrate", "--yes")])
def test_no_command_moves_a_car_with_a_stored_stop_or_a_stale_board(
    paddock, monkeypatch, tmp_path, port, command, fault, words
):
    monkeypatch.setattr(sys, "stdin", io.StringIO("yes\n\n"))
    store_stops(tmp_path / "held.json", Stops((Stop("tablet", "the stop button"),)))
    with plugged_in(Stand(), port) as stand:
        answer = paddock(*command, *PATIENT, *sets(serial__port=port), fault)
    assert (answer.status > 0, stand.rolled_m) == (True, [0, 0])
    assert words in answer.out + answer.err


def test_a_broker_must_take_connections(paddock):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        url = f"mqtt://127.0.0.1:{server.getsockname()[1]}"
        command = "doctor", "--json", "--only", "broker", *sets(fleet__broker=url)
        assert "Connection refused" in found(paddock(*command))["broker"]
        server.listen()
        assert url in found(paddock(*command), "ok")["broker"]


def test_missing_ros_only_warns_and_a_missing_library_fails_its_own_check(paddock, monkeypatch):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    monkeypatch.setitem(sys.modules, "paddock_cli.doctor.vision", None)
    monkeypatch.setattr(metadata, "version", lambda _: "1.26.4")
    answer = paddock("doctor", "--json", "--only=model", "--only=ros", "--only=versions")
    assert "ROS is not installed" in found(answer, "warn")["ros"]
    assert "a library does not load" in found(answer)["model"]
    assert "numpy is 1.26.4" in found(answer)["versions"]


@pytest.mark.parametrize("command", [(), ("doctor",), ("calibrate",)])
def test_help_needs_none_of_the_heavy_libraries(command):
    python = sys.executable, "-X", "importtime", "-m", "paddock_cli.main"
    done = subprocess.run([*python, *command, "--help"], capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not {"numpy", "cv2", "numba", "rclpy", "serial"} & loaded


@pytest.mark.parametrize(
    ("changes", "answers", "status"), [((), "", 2), (sets(serial__baud=1), "yes\n\n", 1)]
)
def test_wheels_stay_still_with_no_person_or_a_bad_setting(
    paddock, port, monkeypatch, changes, answers, status
):
    monkeypatch.setattr(sys, "stdin", io.StringIO(answers))
    with plugged_in(Stand(), port) as stand:
        answer = paddock("doctor", "--wheels-up", *PATIENT, *sets(serial__port=port), *changes)
    assert (answer.status, stand.rolled_m) == (status, [0, 0])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("wiring", "answers", "faults"),
    [
        (Wiring(), "YES,,what,f,,f,,left,right,", {}),
        (
            Wiring(motors=(1, -1), encoders=(-1, -1)),
            "y,,forward,,backward,left",
            {
                "motors": "the right motor turns backward",
                "encoders": "the right encoder counts backward",
            },
        ),
    ],
)
def test_wheels_up_over_a_pty(paddock, port, monkeypatch, wiring, answers, faults):
    stand = Stand(wiring)

    class Keyboard(io.StringIO):
        def readline(self):
            until(lambda: stand.braking)
            line = super().readline()
            stand.hand_deg_s = 60 * (self.tell() == len(self.getvalue()))
            return line

    monkeypatch.setattr(sys, "stdin", Keyboard(answers.replace(",", "\n") + "\n"))
    with plugged_in(stand, port):
        answer = paddock("doctor", "--wheels-up", "--json", *PATIENT, *sets(serial__port=port))
        until(lambda: stand.braking)
    assert (answer.status, found(answer)) == (bool(faults), faults)
    assert ("gyro" in found(answer, "ok")) == (not faults)


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_halts_the_wheels_without_the_watchdog(port, number):
    class Tapped(Stand):
        received = b""

        def write(self, data, at_s=None):
            self.received += data
            super().write(data, at_s)

    command = [*DOCTOR, "--wheels-up", *PATIENT, *sets(serial__port=port)]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with plugged_in(Tapped(), port) as stand, subprocess.Popen(command, **pipes) as doctor:
        doctor.stdin.write("yes\n\n")
        doctor.stdin.flush()
        until(lambda: stand.wheels_mps[0] > 0.05)
        doctor.send_signal(number)
        assert (doctor.wait(), "Traceback" in doctor.stderr.read()) == (130, False)
        until(lambda: stand.braking and stand.received.endswith(b"V\0\0\0\0" * 2))
    assert stand.rolled_m[0] < 0.3
