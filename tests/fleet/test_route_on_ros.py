"""A cart on a graph of ROS processes, with the real fleet server and its Mosquitto."""

import json
import math
import os
import re
import select
import signal
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import pytest
import serial
from course_rig import CART, FRAME, bend, course, site, stretch

from paddock_cli.sim.ros_backend import _own_domain
from paddock_core.settings.change import changed
from paddock_core.settings.robot_yaml import dump_settings
from paddock_core.site.site_map_file import parse_site_map
from paddock_sim.pty_link import PtyLink

pytestmark = [pytest.mark.slow, pytest.mark.realtime]

TOKEN = "an-administrator-token-for-this-test"
MAP = site(
    course("east", [(0, 0), *bend(10, 10, 10, -90, 90), *bend(-20, 10, 10, 90, 270)], loop=True),
    stretch("hole", 0, 100, number=1),
)
LINE = parse_site_map(MAP).courses["east"].line
HOME = -6, 0
CLUB = site(
    course("barn", [(-20, 0), (0, 0)]),
    course("A", [(0, 0), *bend(12, 8, 8, -90, 90), (0, 16)]),
    course("B", [(0, 16), *bend(-20, 8, 8, 90, 270)]),
    *(stretch("hole", 5, 35, "A", number=1), stretch("hole", 5, 35, "B", number=10)),
    {
        "properties": {"kind": "stop", "name": "home", "home": True},
        "geometry": {"type": "Point", "coordinates": FRAME.to_geodetic(*HOME)[::-1]},
    },
)
SITE_LAUNCH = (
    "launch: [{node: {pkg: paddock_sim, exec: site, name: site, param: [{from: site.yaml}]}}]"
)
STOP, RELEASE = b"Q\0\0\0\0", b"R\0\0\0\0"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Bench:
    """The test sits on the cart's UART and its tablet's port, and at the operator's desk."""

    def __init__(self, folder, stack, map_file=MAP):
        self.folder, self._stack = folder, stack
        self._ports = free_port(), free_port()
        self._env = os.environ | {
            "ROS_DOMAIN_ID": str(stack.enter_context(_own_domain())),
            "PADDOCK_ADMIN_TOKEN": TOKEN,
        }
        url = f"http://127.0.0.1:{self._ports[0]}/api/facilities/north"
        headers = {"Authorization": f"Bearer {TOKEN}"}
        client = httpx.Client(base_url=url, headers=headers, timeout=30, trust_env=False)
        self.api = stack.enter_context(client)
        self.tablet = stack.enter_context(PtyLink(folder / "tablet"))
        self.to_board, self.to_tablet = b"", b""
        self.running = []
        self.serve()
        (folder / "c1.json").write_text(json.dumps(self.post("/carts", json={"id": "c1"})))
        (folder / "map.json").write_bytes(map_file)
        self.post(f"/maps/{self.post('/maps', content=map_file)['version']}/publish")

    def start(self, *arguments):
        with (self.folder / "log").open("ab") as log:
            how = {"cwd": self.folder, "env": self._env, "stdout": log, "stderr": log}
            process = subprocess.Popen(["paddock", *map(str, arguments)], **how)
        self.running.append(process)
        self._stack.callback(process.wait)
        self._stack.callback(process.terminate)
        return process

    def kill(self, process):
        """With all its children, and with no time for any of them to say goodbye."""
        self.running.remove(process)
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        for pid in (*map(int, children), process.pid):
            os.kill(pid, signal.SIGKILL)
        process.wait()

    def serve(self):
        ports = "--http-port", self._ports[0], "--mqtt-port", self._ports[1]
        self.server = self.start("fleet", "serve", "--data", "data", "--facility", "north", *ports)
        self.until(self.healthy)

    def healthy(self):
        with suppress(httpx.TransportError):
            return self.api.get(self.api.base_url.join("/healthz")).is_success

    def configure(self, name, changes):
        common = {
            "fleet.broker": f"mqtt://127.0.0.1:{self._ports[1]}",
            "fleet.facility": "north",
            "fleet.cart": "c1",
            "fleet.credentials": "c1.json",
            "site.map": "map.json",
            "serial.port": "uart",
            "tablet.port": "tablet",
        }
        (self.folder / name).write_text(dump_settings(changed(CART, common | changes)), "utf-8")

    @contextmanager
    def powered(self, station_m):
        """Computer and board both start from nothing, and at the end lose their power."""
        board = self.folder / f"board-{station_m:g}"
        self.configure("site.yaml", {"serial.port": str(board), "site.station_m": station_m})
        self.configure("cart.yaml", {})
        (self.folder / "site.launch.yaml").write_text(SITE_LAUNCH)
        with PtyLink(self.folder / "uart") as uart:
            world = self.start("launch", "site.launch.yaml")
            cart = self.start("launch", "route", "config:=cart.yaml")
            self.until(board.exists)
            with serial.Serial(str(board), timeout=0) as port, relay(self, uart, port):
                yield
            self.kill(cart)
            self.kill(world)

    def until(self, condition):
        deadline_s = time.monotonic() + 90
        while not (value := condition()):
            alive = all(process.poll() is None for process in self.running)
            if not alive or time.monotonic() > deadline_s:
                pytest.fail((self.folder / "log").read_text()[-5000:])
            self.to_tablet += self.tablet.read()
            time.sleep(0.1)
        return value

    def post(self, route, **body):
        return self.api.post(route, **body).raise_for_status().json()

    def cart(self):
        return self.api.get("/carts/c1").raise_for_status().json()

    def command(self, name, **args):
        route = (
            "/commands/" + self.post("/carts/c1/commands", json={"name": name, "args": args})["id"]
        )
        self.until(lambda: self.api.get(route).json()["state"] == "done")
        return self.api.get(route).json()

    def fresh_position(self):
        """One that the server gets from now on."""
        since_s = time.monotonic()

        def newer():
            waited_s, cart = time.monotonic() - since_s, self.cart()
            position = cart["position"]
            known = position and position["speed_mps"] is not None and cart["online"]
            return known and position["age_s"] < waited_s and position

        return self.until(newer)

    def place(self):
        position = self.fresh_position()
        return LINE.locate(FRAME.to_local(position["lat"], position["lon"]), 50)

    def until_speed(self, wanted):
        self.until(lambda: wanted(self.fresh_position()["speed_mps"]))

    def frames(self):
        return re.findall(rb"[VQR].{4}", self.to_board, re.DOTALL)

    def press(self, button, answer):
        self.to_tablet = b""
        self.tablet.write(button + b"\n")
        self.until(lambda: answer in self.to_tablet)

    def stays_stopped(self):
        """For twenty more stop frames, and with no other frame since the first of all."""
        before = self.frames().count(STOP)
        self.until(lambda: self.frames().count(STOP) > before + 20)
        frames = self.frames()
        return set(frames[frames.index(STOP) :]) == {STOP}


@contextmanager
def relay(bench, uart, board):
    """Pass the UART's bytes on, and keep those that go to the board."""

    def work():
        while not done.is_set():
            select.select([uart, board], [], [], 0.1)
            if data := uart.read():
                board.write(data)
                bench.to_board += data
            if data := board.read(4096):
                uart.write(data)

    bench.to_board, done = b"", threading.Event()
    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@pytest.fixture
def bench(tmp_path, request):
    with ExitStack() as stack:
        yield Bench(tmp_path, stack, getattr(request, "param", MAP))
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_a_stop_holds_through_every_restart_until_the_cart_s_own_resume(bench):
    with bench.powered(station_m=5):
        bench.command("set_course", course="east")
        bench.until(lambda: bench.cart()["reported"].get("map_version") == 1)
        assert bench.stays_stopped()
        bench.command("resume")
        bench.until(lambda: 25 < bench.place().station_m < 90)
        assert bench.place().offset_m < 0.5

        bench.until_speed(lambda speed_mps: speed_mps > 2)
        bench.to_board = bench.to_board[len(bench.frames()) * len(STOP) :]
        assert STOP not in bench.frames()
        bench.command("emergency_stop")
        assert bench.stays_stopped()
        bench.until_speed(lambda speed_mps: speed_mps == 0)
        stopped_m = bench.place().station_m

        bench.press(b"RESET", b"resume clears fleet")
        assert bench.stays_stopped()

        pid_file = next(bench.folder.rglob("mosquitto.pid"))
        os.kill(int(pid := pid_file.read_text()), signal.SIGKILL)
        bench.until(lambda: pid_file.read_text() != pid)
        bench.fresh_position()
        assert bench.stays_stopped()

        bench.kill(bench.server)
        bench.serve()
        assert bench.place().station_m == pytest.approx(stopped_m, abs=0.3)
        assert (bench.stays_stopped(), bench.cart()["stopped"]) == (True, True)

    bench.until(lambda: not bench.cart()["online"])
    with bench.powered(stopped_m):
        bench.until(lambda: bench.fresh_position()["hole"] == 1)
        bench.press(b"RESET", b"resume clears fleet")
        assert (bench.stays_stopped(), bench.cart()["stopped"]) == (True, True)
        assert set(bench.frames()) == {STOP}
        assert bench.place().station_m == pytest.approx(stopped_m, abs=0.3)

        bench.press(b"STOP", b"RESET clears tablet")
        assert "tablet" in bench.command("resume")["reason"]
        assert (bench.stays_stopped(), bench.cart()["stopped"]) == (True, False)
        bench.command("emergency_stop")
        bench.press(b"RESET", b"resume clears fleet")
        assert bench.stays_stopped()

        bench.command("resume")
        bench.until(lambda: bench.place().station_m > stopped_m + 5)
        assert RELEASE in bench.frames()


def test_a_v1_cart_drives_under_the_route_sim_launch(bench):
    bench.configure("cart.yaml", {"fleet.dialect": "v1", "fleet.map": "map.json"})
    bench.start("launch", "route-sim", "config:=cart.yaml")
    bench.command("set_course", course="east")
    bench.command("resume")
    bench.until_speed(lambda speed_mps: speed_mps > 2)
    bench.post("/commands", json={"name": "emergency_stop"})
    bench.until_speed(lambda speed_mps: speed_mps == 0)
    assert (bench.cart()["dialect"], bench.place().offset_m < 0.5) == ("v1", True)


@pytest.mark.parametrize("bench", [CLUB], ids=["club"], indirect=True)
def test_once_resumed_it_drives_two_courses_and_goes_home_from_one_request(bench):
    bench.configure("cart.yaml", {"site.course": "barn", "site.station_m": 14})
    bench.start("launch", "route-sim", "config:=cart.yaml")
    bench.until(lambda: bench.cart()["reported"].get("map_version") == 1)
    bench.fresh_position()
    started = bench.post("/rounds", json={"carts": ["c1"], "courses": ["A", "B"]})
    assert started["stopped"] == ["c1"]
    route = f"/rounds/{started['items'][0]['id']}"
    bench.until(lambda: bench.api.get(route).json()["suspended"])
    assert bench.fresh_position()["speed_mps"] == 0

    bench.command("resume")
    for hole in (1, 10):
        bench.until(lambda hole=hole: bench.cart()["position"]["hole"] == hole)
    bench.until(lambda: bench.api.get(route).json()["state"] == "completed")
    bench.until(lambda: bench.cart()["activity"] == "home")
    position = bench.fresh_position()
    assert math.dist(FRAME.to_local(position["lat"], position["lon"]), HOME) < 0.5
    assert position["speed_mps"] == 0
