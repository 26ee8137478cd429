"""`paddock drive`, in simulation and on the firmware behind a pty."""

import json
import math
import random
import signal
import subprocess

import cv2
import pytest
from stand import PATIENT, plugged_in, until

from paddock_cli.car.move_words import read_moves, read_snaps
from paddock_core.arena.layout import Face
from paddock_core.blocks import Block, Card
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.path import DrivePath
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import StampedPose, Stop, Stops
from paddock_missions.move_drive import MoveDrive
from paddock_ros.serial_wire import open_serial
from paddock_serial.stops_file import store_stops
from paddock_sim.move_drive import simulate_moves
from paddock_sim.vehicle.camera import SimulatedCamera
from paddock_sim.vehicle.faults import FaultyWorld

FAST = "--backend", "fast", "--json"
# A busy machine must not make the car's inputs seem stale.
LENIENT = (
    *PATIENT,
    *("--set", "tracker.pose_timeout_s=5", "--set", "obstacle_stop.stale_after_s=5"),
    *("--set", "task1.silent_after_s=5"),
)


def arcs(*words):
    return [move.arc for move in read_moves(words, None, Settings())]


@pytest.mark.parametrize("world", ["default", "rough"])
@pytest.mark.parametrize("move", ["FW:800", "FW:1200", "TL:90", "TR:225", "TL:360"])
def test_the_checklists_straights_and_turns_are_within_6_per_cent(paddock, move, world):
    seed = sum(move.encode())
    answer = paddock("drive", move, "--world", world, "--seed", seed, *FAST)
    (row,) = answer.json["moves"]
    assert answer.status == 0
    assert row["asked"] == float(move[3:]) / (1000 if move.startswith("FW") else 1)
    assert row["true"] == pytest.approx(row["asked"], rel=0.06 if world == "rough" else 0.01)


def test_measured_is_what_the_car_believes_and_true_is_not(paddock):
    (row,) = paddock("drive", "FW:1000", "--set", "truth.wheel_scale=1.1", *FAST).json["moves"]
    assert (row["measured"], row["true"]) == pytest.approx((1.0, 1.1), abs=0.015)


def test_errors_do_not_add_up_over_a_list():
    settings, way = Settings(), arcs("FW10 " * 8, "FL90 BR45 BW20 BL30 FR15 SNAP3_C FIN")
    true = simulate_moves(settings, drive := MoveDrive(settings, way))
    error = true.stops[-1].relative_to(DrivePath(Pose(), tuple(way)).end)
    assert (drive.done, drive.trouble) == (13, "")
    assert math.hypot(*error.point) < 0.015
    assert abs(math.degrees(error.yaw)) < 2


def test_the_two_spellings_keep_their_units():
    assert arcs("FW:300") == arcs("fw30") == arcs('["FW30", "SNAP1_C", "FIN"]') == arcs("FC030")
    assert arcs("FW:300")[0].length_m == pytest.approx(0.3)
    for tablet, listed in ("TL:90", "FL90"), ("BR:45", "BR45"):
        assert read_moves([tablet], 0.5, Settings())[0].arc == (
            read_moves([listed], 0.5, Settings())[0].arc
        )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("FW:1000 FL90", "cannot be mixed"),
        ("FW100 TL:90", "cannot be mixed"),
        ("FW1000", "that is 10 m"),
        ("FW:1", "that is 1 mm"),
        ("FW:1,000", "move 1"),
        ("FW:100 TL:9000", "move 2, 'TL:9000': a turn is"),
        ("FW:100 STOP", "not a move"),
        ("FW:nan", "not a number"),
        ("FW:1e9", "the most is"),
        ("FW10 FIN FW10", "more follows"),
        ("SNAP1_C FIN", "no move to drive"),
        ("TL:90 --radius 0.1", "--radius is 0.1"),
        ("TL:90 --world rough", "add --backend fast"),
    ],
)
def test_a_bad_move_is_refused_before_the_port_is_opened(paddock, words, cause):
    answer = paddock("drive", *words.split(), "--yes", "--set", "serial.port=/nowhere")
    assert (answer.status, cause in " ".join(answer.err.split())) == (2, True), answer.err


def test_any_words_give_drivable_moves_or_an_input_error():
    rng, parts = random.Random(1), ["FW", "BW", "TL", "BR", "FIN", ":", " ", ",", ".", "-", "e"]
    parts += ["0", "9", "30", "300"] * 2
    read = 0
    for _ in range(3000):
        try:
            way = arcs(rng.choice(parts[:4]) + "".join(rng.choices(parts, k=rng.randint(1, 4))))
        except InputError:
            continue
        read += 1
        assert all(0 < abs(arc.length_m) < 60 and abs(arc.curvature) < 1 / 0.28 for arc in way)
    assert read > 100


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_list_is_driven_as_its_words(paddock, tmp_path, encoding):
    (tmp_path / "moves.txt").write_text("# lap 1\r\nFW20\r\n\r\nbw10 # back\r\nFIN\r\n", encoding)
    rows = paddock("drive", "moves.txt", *FAST).json["moves"]
    assert [(row["asked"], row["done"]) for row in rows] == [(0.2, True), (0.1, True)]


def test_a_snap_names_its_obstacle_side_and_place_in_any_spelling():
    settings = changed(Settings(), {"moves.snap": "P2-{id}"})
    snaps = read_snaps(["P2-07 FW10 FL90 snap12_r FIN"], settings)
    assert [(s.obstacle, s.side, s.after) for s in snaps] == [(7, "", 0), (12, "R", 2)]


def test_each_snap_reads_the_card_that_the_car_stands_before(paddock, tmp_path):
    (tmp_path / "arena").write_text("id,x,y,face,symbol\n1,2,7,S,20\n2,15,15,S,21")
    words = "SNAP1_C FW10 SNAP2_C SNAP1_C FR90 SNAP2_L FIN", "--photos", "shots"
    answer = paddock("drive", *words, "--arena", "arena", *FAST)
    snaps = answer.json["snaps"]
    assert [(snap["id"], snap["reason"]) for snap in snaps] == [
        (20, ""),
        (20, "the true id is 21"),
        (20, ""),
        (None, "no symbol is sure"),
    ]
    assert (answer.status, answer.json["reason"]) == (1, "no right id at SNAP2_C, SNAP2_L")
    assert len({(tmp_path / snap["photo"]).read_bytes() for snap in snaps}) == 4
    assert paddock("drive", *words, *FAST).status == 2


def test_a_snap_with_no_frame_says_why_and_the_list_goes_on(paddock):
    answer = paddock("drive", "FW10 SNAP1_C FW10", "--set", "faults.freeze_camera_at_s=0", *FAST)
    assert (answer.status, answer.json["moves"][1]["done"]) == (1, True)
    assert answer.json["snaps"][0]["reason"] == "no frame has arrived"


def test_the_obstacle_stop_ends_the_drive_and_the_rest_is_not_begun(paddock, tmp_path):
    (tmp_path / "arena").write_text("ALG|1,25,95,S")
    options = "--arena", "arena", "--set", "task1.start_x_m=0.25", *FAST
    answer = paddock("drive", "FW:1000", "TL:90", *options)
    first, second = answer.json["moves"]
    assert (answer.status, answer.json["contacts"]) == (1, 0)
    assert "OBSTACLE" in answer.json["reason"]
    assert (first["done"], second["true"]) == (False, None)
    assert first["true"] == pytest.approx(0.9 - 0.38 - 0.1, abs=0.03)


def test_a_touch_fails_a_simulated_drive(paddock, tmp_path):
    (tmp_path / "arena").write_text("ALG|1,25,95,S")
    options = "--arena", "arena", "--set", "obstacle_stop.enabled=false", *FAST
    answer = paddock("drive", "FW:1000", *options)
    assert (answer.status, "touched a block" in answer.json["reason"]) == (1, True)


def test_a_turn_that_the_car_cannot_hold_ends_the_list(paddock):
    wide = "--set", "truth.left_radius_m=0.45"
    answer = paddock("drive", "FL60", "FW50", *wide, *FAST)
    assert (answer.status, "paddock calibrate" in answer.json["reason"]) == (1, True)
    assert answer.json["moves"][1]["true"] is None


def test_a_cut_cable_ends_the_drive(paddock):
    answer = paddock("drive", "FW:2000", "FW:100", "--set", "faults.cut_uart_at_s=1", *FAST)
    assert (answer.status, answer.json["moves"][1]["true"]) == (1, None)
    assert answer.json["moves"][0]["true"] < 0.8


@pytest.fixture
def board(tmp_path):
    with plugged_in(FaultyWorld(Settings(), [], Pose()), tmp_path / "board") as world:
        world.start = world.pose
        yield world


def command(tmp_path, *words):
    return ["paddock", "drive", *words, "--set", f"serial.port={tmp_path / 'board'}", *LENIENT]


@pytest.mark.slow
def test_the_board_on_a_port_drives_after_a_yes_and_not_after_a_no(board, tmp_path):
    words = command(tmp_path, "FW:800", "TL:90", "--json")
    refused = subprocess.run(words, input="n\n", capture_output=True, text=True)
    assert (refused.returncode, board.pose) == (1, board.start)
    assert "forward 80 cm, forward left 90°" in refused.stderr
    done = subprocess.run(words, input="y\n", capture_output=True, text=True)
    straight, turn = json.loads(done.stdout)["moves"]
    assert (done.returncode, straight["true"]) == (0, None), done.stdout
    assert (straight["measured"], turn["measured"]) == pytest.approx((0.8, 90), rel=0.06)
    end = board.pose.relative_to(board.start)
    assert (*end.point, end.yaw) == pytest.approx((1.22, 0.42, 1.57), abs=0.06)


@pytest.mark.slow
def test_the_board_on_a_port_waits_for_the_cameras_picture(board, tmp_path):
    card = Block((-0.05, 0.5, 0.05, 0.6), 0.2, (Card(24, Face.S),), "block")
    frame = SimulatedCamera(Settings(), [card]).look(StampedPose(0.0, Pose(yaw=math.pi / 2)))
    video = cv2.VideoWriter(
        str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (640, 480)
    )
    for _ in range(200):
        video.write(frame.image)
    video.release()
    for device, read in (tmp_path / "a.avi", 24), (tmp_path / "none", None):
        words = command(tmp_path, "FW10", "SNAP1_C", "--yes", "--json")
        done = subprocess.run([*words, "--set", f"camera.device={device}"], capture_output=True)
        (snap,) = json.loads(done.stdout)["snaps"]
        assert (snap["id"], done.returncode) == (read, 0 if read else 1), snap
    assert str(device) in snap["reason"]


@pytest.mark.slow
def test_ctrl_c_halts_the_car_without_the_watchdog(board, tmp_path):
    heard, step = bytearray(), board.step
    board.step = lambda: (sent := step(), heard.extend(sent))[0]
    with subprocess.Popen(command(tmp_path, "FW:20000", "--yes")) as process:
        until(lambda: board.pose.x > 0.2)
        process.send_signal(signal.SIGINT)
    until(lambda: not board.speed_mps)
    assert (process.returncode, board.pose.x < 2) == (130, True)
    assert b"WATCHDOG" not in heard


@pytest.mark.slow
def test_a_latched_stop_and_a_port_in_use_move_nothing(board, tmp_path):
    words = command(tmp_path, "FW:300", "--yes", "--json")
    with open_serial(str(tmp_path / "board"), 115200):
        busy = subprocess.run(words, capture_output=True, text=True)
    assert busy.returncode == 2
    assert "another program has it open" in " ".join(busy.stderr.split())
    store_stops(tmp_path / ".board.stops.json", Stops((Stop("tablet", "STOP was touched"),)))
    stopped = subprocess.run(words, capture_output=True, text=True)
    assert (stopped.returncode, board.pose) == (1, board.start)
    assert "stopped by tablet" in json.loads(stopped.stdout)["reason"]
