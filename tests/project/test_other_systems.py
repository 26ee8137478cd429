"""The commands of a laptop, with all that Windows or macOS lacks taken away."""

import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import httpx
import pytest
from laptop import Laptop
from websockets.sync.client import connect

from paddock_core.settings import Settings
from paddock_sim.pty_link import PtyLink
from paddock_sim.vehicle.emulator import run_in_real_time
from paddock_sim.vehicle.faults import FaultyWorld

ROOT = Path(__file__).parents[2]
CARD = ROOT / "docs/pictures/card.jpg"
LAYOUT = {"obstacles": [{"id": 1, "x": 5, "y": 9, "d": 4}]}
slow = pytest.mark.slow


@pytest.fixture(params=["win32", "darwin"])
def laptop(request, tmp_path):
    laptop = Laptop(request.param, tmp_path)
    (laptop.home / "arena.json").write_text(json.dumps(LAYOUT))
    shutil.copy(ROOT / "sim/courses/demo.json", laptop.home / "course.json")
    return laptop


@pytest.fixture
def windows(tmp_path):
    return Laptop("win32", tmp_path)


def as_paddock(laptop, code):
    """Runs `code` under the name of one of Paddock's modules."""
    program = f"exec({code!r}, {{'__name__': 'paddock_trial'}})"
    return laptop.start(sys.executable, "-c", program, stderr=subprocess.PIPE).communicate()[1]


@slow
@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("import fcntl", "No module named 'fcntl'"),
        ("import importlib; importlib.import_module('pwd')", "No module named 'pwd'"),
        ("from os import sched_getaffinity", "cannot import name 'sched_getaffinity'"),
        ("import signal; signal.SIGHUP", "no attribute 'SIGHUP'"),
        ("import socket; socket.AF_UNIX", "no attribute 'AF_UNIX'"),
        ("import multiprocessing as m; m.get_context('fork').Process().start()", "fork"),
        ("import pathlib; pathlib.Path('a').write_text('a')", "EncodingWarning"),
        ("print('→')", "UnicodeEncodeError"),
        ("open('12:00', 'wb')", "no file can have that name"),
        ("open('/proc/self/stat', 'rb')", "no such folder"),
        ("import os; os.mkdir('a'); f = open('a/b', 'wb'); os.rename('a', 'c')", "an open file"),
        ("import os; os.open('.', os.O_RDONLY)", "a folder cannot be opened"),
        ("import os; os.fsync(os.open('a', os.O_CREAT))", "open for reading"),
        ("import os, select; select.select([os.pipe()[0]], [], [], 0)", "one socket or more"),
    ],
)
def test_the_stand_in_refuses_what_windows_would(windows, code, error):
    assert error in as_paddock(windows, code)


def test_help_needs_nothing_of_linux(windows):
    assert "sweep" in windows.run("paddock", "--help").out


def test_a_folders_lock_holds_through_a_rename_on_windows(windows):
    code = """
from pathlib import Path
from paddock_core.disk import locked, rename
Path("draft").mkdir()
with locked(Path("draft")):
    run = rename(Path("draft"), Path("run"))
    try:
        locked(run).__enter__()
    except BlockingIOError:
        pass
    else:
        raise SystemExit("locked twice")
with locked(run):
    pass
"""
    assert as_paddock(windows, code) == ""


@slow
@pytest.mark.parametrize(
    "command",
    [
        "launch task1",
        "emulator --link board",
        "fleet serve --data fleet --facility main",
        "fleet demo",
        "sim task1 --backend ros",
        "sweep task2 --backend gazebo",
        "tablet try --backend ros",
        "doctor --only board",
        "doctor --wheels-up",
    ],
)
def test_what_needs_linux_says_so_in_one_line(laptop, command):
    (line,) = laptop.run("paddock", *command.split(), status=2).err.splitlines()
    assert "needs Linux; use WSL 2" in line


@slow
def test_the_doctor_checks_what_a_laptop_has(laptop):
    findings = laptop.json("paddock", "doctor")["findings"]
    verdicts = {each["check"]: each["verdict"] for each in findings}
    assert (verdicts["model"], verdicts["versions"], verdicts["board"]) == ("ok", "ok", "skip")


@slow
def test_settings_that_are_piped_to_a_file_are_read_again(laptop):
    with (laptop.home / "robot.yaml").open("wb") as file:
        name = "recorder.runs_dir=김 × 2°"
        assert laptop.start("paddock", "settings", "--set", name, stdout=file).wait() == 0
    assert "김 × 2°" in laptop.run("paddock", "settings", "--config", "robot.yaml").out


@slow
def test_plans_are_made_and_drawn(laptop):
    assert "1 of 1" in laptop.run("paddock", "plan", "arena.json", "--plot", "tour.gif").out
    assert "SNAP1" in laptop.run("paddock", "plan", "arena.json", "--moves").out
    assert (laptop.home / "tour.gif").read_bytes().startswith(b"GIF")
    code = "import paddock; print(len(paddock.plan('arena.json')['legs']))"
    assert laptop.run(sys.executable, "-c", code).out == "1\n"


@slow
def test_cards_are_read_in_photographs_and_live(laptop):
    (row,) = laptop.json("paddock", "detect", CARD, "--annotate", laptop.home / "marked")
    assert row["id"]
    assert Path(row["annotated"]).exists()
    with (
        laptop.serving("paddock", "detect", "--live", "--sim", "--port", 0) as address,
        httpx.Client(base_url=address, trust_env=False, timeout=60) as client,
    ):
        while not client.get("/frame.jpg").content.startswith(b"\xff\xd8"):
            pass


@slow
def test_the_server_gives_paths_and_ids(laptop):
    with (
        laptop.serving("paddock", "serve", "--port", 0) as address,
        httpx.Client(base_url=address, trust_env=False, timeout=60) as client,
    ):
        assert client.post("/path", json=LAYOUT).json()["data"]["commands"][-1] == "FIN"
        answer = client.post("/image", files={"file": ("1_3_C.jpg", CARD.read_bytes())}).json()
        assert (answer["obstacle_id"], answer["image_id"].isdigit()) == ("3", True)
        assert client.get("/stitch").json() == {"result": "ok"}
        assert client.get("/stitch.jpg").content.startswith(b"\xff\xd8")


@slow
@pytest.mark.parametrize(("task", "layout"), [("task1", "arena.json"), ("task2", "course.json")])
def test_a_run_is_recorded_explained_replayed_exported_and_removed(laptop, task, layout):
    result = laptop.json("paddock", "sim", task, layout)
    run = result["run_dir"]
    assert result["clean"]
    laptop.run("bag-debug", run, "--report", "run.html", "--plot", "run.png")
    assert "data:image/jpeg" in (laptop.home / "run.html").read_text()
    laptop.run("bag-debug", run, run)
    assert laptop.json("bag", "replay", run)["same"]
    laptop.run("bag", "export", run, "--to", "exported")
    assert list((laptop.home / "exported").rglob("*.csv"))
    assert [each["state"] for each in laptop.json("bag", "list")] == ["closed"]
    laptop.run("bag", "clean", "--keep", 0)
    assert not Path(run).exists()


@slow
def test_a_run_that_was_cut_short_is_repaired(laptop):
    run = shutil.copytree(
        ROOT / "ros2_ws/src/paddock_bags/test/data/run-v1/task1", laptop.home / "a"
    )
    (file,) = run.glob("bag/*.mcap")
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    assert laptop.json("bag", "repair", run)["rebuilt"] == [file.name]


@slow
@pytest.mark.parametrize("task", ["task1", "task2"])
def test_a_sweep_spawns_its_workers(laptop, task):
    result = laptop.json("paddock", "sweep", task, "--seeds", 2, "--jobs", 2)
    assert (result["runs"], result["clean"]) == (2, 2)
    assert any("spawn_main" in command for command in laptop.noted("processes"))


@slow
def test_the_page_drives_a_run_whose_folder_is_locked_meanwhile(laptop):
    options = "arena.json", "--perception", "geometric"
    with laptop.serving("paddock", "tablet", "try", *options, "--pace", 0.25) as link:
        address, _, code = link.partition("#")
        assert "<html" in httpx.get(address, trust_env=False).text
        with connect(address.replace("http", "ws", 1) + "link", proxy=None) as page:
            page.send(f"PAIR,{code}\n")
            while "T1_STATE,IDLE" not in page.recv(60):
                page.send("HELLO\n")
            page.send("START\n")
            while "T1_STATE,DRIVING" not in page.recv(60):
                pass
            assert "recording" in [each["state"] for each in laptop.json("bag", "list")]
            while "TARGET,1," not in page.recv(60):
                pass


@slow
def test_moves_are_driven_in_simulation_and_on_a_port(laptop):
    laptop.run("paddock", "drive", "FW:200", "TL:30", "--backend", "fast")
    stop = threading.Event()
    with PtyLink(laptop.home / "board") as pty:
        world = FaultyWorld(Settings(), [])
        board = threading.Thread(target=run_in_real_time, args=(world, pty, stop))
        board.start()
        try:
            laptop.run("paddock", "drive", "FW:100", "--yes", "--set", "serial.port=boar*")
        finally:
            stop.set()
            board.join()
