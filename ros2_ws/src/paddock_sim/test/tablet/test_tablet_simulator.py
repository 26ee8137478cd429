"""The simulator of `paddock tablet try`, with a wall clock that the test turns."""

import gc
import os
import socket
import threading
import tracemalloc
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
import yaml

from paddock_bags.read.locate import locate
from paddock_bags.replay.engine import replay
from paddock_core.arena.layout_file import parse_arena
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import Health
from paddock_ros import topics
from paddock_ros.serial_device import SerialDevice
from paddock_sim.fast import Car
from paddock_sim.interactive.host import Host
from paddock_sim.interactive.page_lines import PageLines
from paddock_sim.interactive.run import Run
from paddock_sim.interactive.simulator import RUN_CLOSED, Simulator
from paddock_sim.interactive.tcp_device import TcpDevice, listen_on_loopback
from paddock_sim.pty_link import PtyLink
from paddock_sim.task1.stage import Task1Stage
from paddock_sim.task2.stage import Task2Stage
from paddock_tablet.bridge import TABLET
from paddock_tablet.links import PAGE_JOINED, PageBytes

LAYOUT = "ALG|1,25,105,S|2,125,155,W"
TURN_S = 0.05


def stage_in(folder, layout=LAYOUT, **changes):
    own = {"sim.geometric": True, "recorder.runs_dir": str(folder)}
    settings = changed(Settings(), own | changes)
    if settings.sim.task == "task2":
        return Task2Stage(settings)
    return Task1Stage(settings, parse_arena(layout, settings.vehicle))


class Page:
    def __init__(self, stage, pace=1.0):
        self.simulator, self.lines, self.closed = Simulator(stage, pace), [], []
        self._host = PageLines(self.simulator, lambda sent: self._hear(sent.data))
        self.simulator.bus.subscribe(RUN_CLOSED, self.closed.append)
        self.simulator.hear(PAGE_JOINED, 1)
        self.send("HELLO,2")
        self.wait(0.3)

    def _hear(self, data):
        self.lines += data.decode().splitlines()

    def close(self):
        self.simulator.close()

    def send(self, *lines):
        self._host.hear(PageBytes(1, "".join(f"{line}\n" for line in lines).encode()))

    def wait(self, wall_s, may_go_on=lambda: True):
        for _ in range(round(wall_s / TURN_S)):
            self.simulator.turn(self.simulator.bus.now_s + TURN_S, may_go_on)
            self._host.turn()

    def run(self):
        before = len(self.closed)
        self.send("START")
        while len(self.closed) == before:
            assert self.simulator.bus.now_s < 120, self.lines[-10:]
            self.wait(TURN_S)
        return self.closed[-1].judge()

    def last(self, keyword):
        return next(line for line in reversed(self.lines) if line.startswith(keyword))

    @property
    def pose(self):
        return self.simulator.car.world.pose


@pytest.fixture
def open_page(tmp_path):
    pages = []

    def make(pace=1.0, **changes):
        pages.append(Page(stage_in(tmp_path, **changes), pace))
        return pages[-1]

    yield make
    for page in pages:
        page.close()


def test_a_run_is_that_of_paddock_sim_at_any_pace_and_after_any_history(open_page, tmp_path):
    scripted = Car(stage_in(tmp_path))
    scripted.run()
    [result] = scripted.log.heard[topics.RESULT]
    page = open_page(layout="ALG|7,155,55,N", pace=20)
    page.send("FW:600", LAYOUT)
    page.wait(1)
    for pace in (20, 0.5):
        page.send(f"SIM_PACE,{pace}")
        verdict = page.run()
        assert (verdict.clean, verdict.cards_read) == (True, 2)
        assert page.pose.distance_to(scripted.world.pose) < 0.005
        assert page.last("SIM_CLOCK") == f"SIM_CLOCK,{result.time_s:.1f}"
        page.send("RESET")
    assert "STATUS,FW:600 failed: the simulator has put the car on its start" in page.lines
    replayed = replay(locate(Path(verdict.run_dir)), page.simulator.stage.settings)
    assert (len(replayed.compared), replayed.differences, replayed.warnings) == (2, {}, [])


def test_a_reset_in_mid_run_ends_its_recording_and_puts_the_car_back(open_page, tmp_path):
    page = open_page()
    home = page.pose
    page.send("START")
    page.wait(1.5)
    assert page.pose.distance_to(home) > 0.1
    page.send("RESET", "ALG|3,155,55,N")
    page.wait(0.3)
    assert (page.pose, page.last("SIM_CLOCK")) == (home, "SIM_CLOCK,0.0")
    assert [block.name for block in page.simulator.stage.blocks] == ["obstacle 3"]
    [info] = tmp_path.glob("*/run_info.yaml")
    assert "RESET" in yaml.safe_load(info.read_text())["end_reason"].upper()


def test_the_sensors_meet_a_block_as_soon_as_it_is_placed_with_or_without_a_face(open_page):
    page = open_page(layout="ALG|1,155,155,S")
    assert page.last("SENSORS").startswith("SENSORS,0,")
    page.send("ADD,B2,(1,8)")
    page.wait(0.6)
    assert 35 < int(page.last("SENSORS").split(",")[1]) < 50
    page.send("SUB,B2")
    page.wait(0.6)
    assert page.last("SENSORS").startswith("SENSORS,0,")


def test_a_file_s_card_stays_with_its_obstacle(open_page):
    page = open_page(layout='[{"id": 4, "x": 9, "y": 9, "face": "S", "symbol": 33}]')
    page.send("SUB,B4", "ADD,1,155,55,N", "ADD,4,55,155,E")
    assert page.simulator.stage.symbols[4] == 33 != page.simulator.stage.symbols[1]


@pytest.mark.parametrize("lines", [["STOP"], ["SIM_PACE,1STOP"], ["STOP", "ADD,3,155,55,N"]])
def test_only_reset_lifts_a_stop(open_page, tmp_path, lines):
    page = open_page()
    home = page.pose
    page.send(*lines, "START")
    page.wait(1.5)
    assert (page.pose, list(tmp_path.iterdir())) == (home, [])
    assert "emergency stop is latched" in page.last("STATUS,START refused")
    page.send("RESET", "START")
    page.wait(1.5)
    assert (page.last("STOPS"), page.simulator.in_run) == ("STOPS,", True)


@pytest.mark.parametrize("pace", [0.1, 20])
def test_the_links_and_driving_by_hand_keep_real_time_at_any_pace(open_page, pace):
    page = open_page(pace)
    home = page.pose
    for _ in range(10):
        page.send("VEL:0.2,0")
        page.wait(0.1)
    page.wait(1)
    # The command lapses 0.5 s after the last.
    assert page.pose.distance_to(home) == pytest.approx(0.28, abs=0.04)
    assert page.simulator.car.world.speed_mps == 0
    page.send("START")
    page.wait(TURN_S)
    page.send("STOP")
    page.lines.clear()
    page.wait(3)
    assert (page.lines.count("ALIVE"), page.closed[0].judge().outcome) == (3, "estop")


def test_a_machine_that_cannot_keep_the_pace_says_what_it_reaches(open_page):
    page = open_page(0.25)
    page.send("START")
    page.wait(2)
    assert page.last("SIM_STATE") == "SIM_STATE,0.25,,geometric"
    assert page.simulator.run.time_s == pytest.approx(0.5, abs=0.02)
    page.send("SIM_PACE,4")
    page.wait(1, may_go_on=lambda: False)
    assert page.last("SIM_STATE") == "SIM_STATE,4,0.2,geometric"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("SIM_PACE,0", "use 0.1 to 20"),
        ("SIM_PACE,nan", "not a number"),
        ("SIM_COURSE,gap1_m,9", "outside its range of 0.6 to 1.5"),
        ("SIM_COURSE,arrow2,up", "expected two"),
        ("SIM_COURSE,colour,red", "only the keys"),
        ("SIM_TELEPORT", "is not a command"),
    ],
)
def test_a_bad_line_is_refused_with_its_cause_and_changes_nothing(open_page, line, cause):
    page = open_page(**{"sim.task": "task2"})
    before = page.last("SIM_STATE"), page.last("SIM_COURSE")
    page.lines.clear()
    page.send(line)
    page.wait(TURN_S)
    assert cause in page.last("STATUS,refused")
    assert (page.last("SIM_STATE"), page.last("SIM_COURSE")) == before


def test_the_course_is_locked_during_a_run(open_page):
    page = open_page(**{"sim.task": "task2"})
    stage = page.simulator.stage
    page.send("START", "SIM_COURSE,gap1_m,0.61")
    assert "send RESET first" in page.last("STATUS,refused")
    assert page.simulator.stage is stage


def test_an_app_on_the_serial_port_hears_nothing_of_the_simulator(open_page):
    page, heard = open_page(), bytearray()
    page.simulator.bus.subscribe(TABLET.send, lambda write: heard.extend(write.data))
    page.simulator.hear(TABLET.state, Health(True))
    page.simulator.hear(TABLET.received, b"HELLO,2\nSTART\n")
    page.wait(1)
    assert (b"\nPLAN," in heard, b"SIM_" in heard) == (True, False)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["task1", "task2"])
def test_nothing_grows_and_no_frame_is_sent_while_it_idles_after_a_run(open_page, tmp_path, task):
    def on_disk():
        return {file: file.stat().st_size for file in tmp_path.rglob("*")}

    page = open_page(20, **{"sim.task": task, "tablet.photos": False})
    page.run()
    tracemalloc.start()
    try:
        page.wait(4)
        page.send("SIM_FRAME")
        page.wait(0.2)
        page.send("SIM_FRAME")
        page.lines.clear()
        gc.collect()
        files, before = on_disk(), tracemalloc.get_traced_memory()[0]
        page.wait(10)
        assert "SIM_FRAME" not in page.lines
        page.lines.clear()
        gc.collect()
        # A log of the true poses alone would take 50 kB.
        assert tracemalloc.get_traced_memory()[0] - before < 15_000
    finally:
        tracemalloc.stop()
    assert on_disk() == files


def test_a_run_that_cannot_be_recorded_is_refused(tmp_path):
    (tmp_path / "file").touch()
    page = Page(stage_in(tmp_path / "file"))
    page.send("START")
    assert "cannot record in" in page.last("STATUS,START refused")


@contextmanager
def hosting(folder, open_device):
    told = []
    with listen_on_loopback(0) as listener:
        host = Host(Simulator(stage_in(folder), 20, empty=True), listener, told.append, open_device)
        (thread := threading.Thread(target=host.serve)).start()
        try:
            yield told
        finally:
            host.stop.set()
            thread.join()


def lay_out_and_run(lines, write):
    next(line for line in lines if line.startswith("T1_STATE,IDLE"))
    write(f"RESET\n{LAYOUT}\nSTART\n".encode())
    return {line.split(",")[1] for line in iter(lines.__next__, "DONE\n") if line[:7] == "TARGET,"}


def test_an_app_runs_by_tcp_and_a_second_takes_the_place_of_the_first(tmp_path):
    with listen_on_loopback(0) as port, hosting(tmp_path, partial(TcpDevice, port)) as told:
        connect = partial(socket.create_connection, port.getsockname(), 60)
        with connect() as first, first.makefile() as first_lines:
            first_lines.readline()
            with connect() as second, second.makefile() as lines:
                assert lay_out_and_run(lines, second.sendall) == {"1", "2"}
            assert "DONE" not in first_lines.read()
    assert "No link to your app: another app has connected" in told


def test_an_app_runs_by_a_serial_port(tmp_path):
    with PtyLink(tmp_path / "port") as pty:
        device = partial(SerialDevice, str(pty.link), 115_200)
        with hosting(tmp_path, device), open(pty.fileno(), closefd=False) as lines:
            os.set_blocking(pty.fileno(), True)
            assert lay_out_and_run(lines, pty.write) == {"1", "2"}


def test_a_fault_in_the_scorer_is_not_swallowed(tmp_path, monkeypatch):
    monkeypatch.setattr(Run, "judge", lambda _: 1 / 0)
    simulator = Simulator(stage_in(tmp_path, "ALG|1,25,105,S"), 20)
    simulator.hear(TABLET.state, Health(True))
    simulator.hear(TABLET.received, b"START\n")
    with listen_on_loopback(0) as listener:
        host = Host(simulator, listener, print)
        (patience := threading.Timer(60, host.stop.set)).start()
        with pytest.raises(ZeroDivisionError):
            host.serve()
        patience.cancel()
