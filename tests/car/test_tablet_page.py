"""The tablet page in Chromium, by touch. The car is the in-process simulator, but for one test."""

import http.server
import math
import re
import signal
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import pytest
from tablet_rig import (
    LANDSCAPE,
    PORTRAIT,
    Finger,
    LiveCar,
    ids_on_map,
    photographs_on_screen,
    tablet,
    until,
)

from paddock_core.signals import Velocity
from paddock_ros import topics
from paddock_sim.pty_link import PtyLink

pytestmark = pytest.mark.browser
ARENA = """{"obstacles": [
    {"id": 1, "x": 2, "y": 10, "face": "S", "symbol": 20},
    {"id": 2, "x": 12, "y": 15, "face": "W", "symbol": 35}
]}"""
SYMBOLS = {1: 20, 2: 35}
COURSE = Path(__file__).parents[2] / "sim/courses/demo.json"
PADDOCK = [sys.executable, "-m", "paddock_cli.main"]
# Stands in for the browser's own port object. Its bytes come from, and go to, the bridge's pty.
SERIAL_PORT = """
const port = {
    async open() {
        if (this.readable) throw new DOMException("already open", "InvalidStateError");
        const pull = async (stream) => {
            let bytes = [];
            while (bytes?.length === 0 && this.readable === readable) {
                await new Promise((resolve) => setTimeout(resolve, 20));
                bytes = await readPty();
            }
            if (bytes) stream.enqueue(Uint8Array.from(bytes));
            else stream.error(new DOMException("The device has been lost.", "NetworkError"));
        };
        const readable = (this.readable = new ReadableStream({ pull }));
        this.writable = new WritableStream({ write: (bytes) => writePty([...bytes]) });
    },
    async close() {
        if (this.readable.locked || this.writable.locked) throw new TypeError("a stream is locked");
        this.readable = this.writable = null;
    },
};
navigator.serial.getPorts = async () => (localStorage.granted ? [port] : []);
navigator.serial.requestPort = async () => ((localStorage.granted = "yes"), port);
"""


@pytest.fixture
def arena(tmp_path):
    (tmp_path / "arena.json").write_text(ARENA)
    return tmp_path / "arena.json"


@pytest.fixture
def live(tmp_path, arena):
    with LiveCar(tmp_path, {"sim.arena": str(arena), "sim.geometric": True}) as car:
        yield car


@pytest.fixture
def page(chromium):
    with tablet(chromium) as page:
        yield page


def reach(page, phase):
    until(page, lambda: page.inner_text("#phase") == phase, 240)


def lay_out(page):
    finger = Finger(page)
    finger.tap((2, 10))
    page.tap("[data-face=S]")
    finger.tap((8, 8))
    finger.drag((8, 8), (12, 15))
    page.tap("[data-face=W]")
    page.get_by_text("Obstacle 2 at (12, 15) faces W.").wait_for()


def see_every_result(page):
    # The result comes on another topic than the phase, and may be a moment later.
    until(page, lambda: " ended (" in page.inner_text("#detail"))
    assert page.inner_text("#phase") != "Failed"
    assert "(complete)" in page.inner_text("#detail")
    until(page, lambda: photographs_on_screen(page) == list(SYMBOLS))
    assert ids_on_map(page) == SYMBOLS


def stop_is_in_reach(page):
    on_top = "({x, y}) => document.elementFromPoint(x, y)?.id"
    return page.evaluate(on_top, Finger(page).middle("#stop")) == "stop"


def test_pairing_editing_by_touch_and_reconnecting(live, page):
    arenas = []
    live.car.bus.subscribe(topics.ARENA, arenas.append)
    page.goto(live.url)
    page.fill("#code", f"{(int(live.code) + 1) % 10**6:06}")
    page.tap("#pairing button")
    page.get_by_text("That is not the code").wait_for()
    assert stop_is_in_reach(page)
    page.fill("#code", live.code)
    page.tap("#pairing button")
    reach(page, "Ready")

    page.set_viewport_size(PORTRAIT)
    lay_out(page)
    finger = Finger(page)
    finger.drag((2, 10), (2, 2))
    page.locator("#toast", has_text="where the car starts").wait_for()
    for cell in ((15, 5), (17, 9)):
        finger.tap(cell)
    page.tap("#start")
    page.locator("#toast", has_text="obstacles 3 and 4 need a face").wait_for()
    page.tap("#delete")
    finger.drag((15, 5), (20.5, 5))
    finger.tap((12, 15))
    finger.tap((12, 15))
    until(page, lambda: live.heard[-1] == "FACE,B2,N")
    placed = [(o.id, o.x, o.y, o.face.value) for o in arenas[-1].obstacles]
    assert placed == [(1, 2, 10, "S"), (2, 12, 15, "N")]

    live.feed(topics.TABLET_STATUS, "<b>plain</b> text")
    page.get_by_text("<b>plain</b> text").wait_for()
    page.select_option("#filter", "problem")
    shown = page.locator("#messages li:visible").all_inner_texts()
    assert [("efused" in text) for text in shown] == [True, True]

    for size in (LANDSCAPE, PORTRAIT, {"width": 360, "height": 640}):
        page.set_viewport_size(size)
        page.locator("#messages").scroll_into_view_if_needed()
        assert stop_is_in_reach(page)

    with live.page_server_down():
        reach(page, "No link")
        page.tap("#stop")
        reach(page, "Stop pending")
    reach(page, "Stopped")
    assert page.locator(".obstacle").count() == 2
    page.tap("#reset")
    reach(page, "Ready")


def test_the_car_drives_only_while_a_button_is_held(live, page):
    world = live.car.world
    page.goto(f"{live.url}#{live.code}")
    reach(page, "Ready")
    finger = Finger(page)
    forward, back = (finger.middle(f"[aria-label='{x}']") for x in ("Forward right", "Back right"))

    def stops_after(button, letting_go):
        start = world.pose.point
        finger.touch("touchStart", button)
        until(None, lambda: math.dist(start, world.pose.point) > 0.04)
        letting_go()
        until(None, lambda: live.teleop[-1] == Velocity())
        count, then_s, place = len(live.teleop), world.time_s, world.pose.point
        until(None, lambda: world.time_s > then_s + 1)
        # Going on until the command expired would take it over 0.1 m.
        assert (len(live.teleop), math.dist(place, world.pose.point) < 0.07) == (count, True)

    stops_after(forward, lambda: finger.touch("touchEnd"))
    assert live.teleop[0].speed_mps > 0 > live.teleop[0].yaw_rate_rps
    stops_after(back, lambda: finger.touch("touchMove", finger.middle("#phase")))
    finger.touch("touchEnd")
    stops_after(forward, lambda: finger.touch("touchStart", forward, finger.middle("#stop")))
    finger.touch("touchEnd")
    reach(page, "Stopped")
    page.tap("#reset")
    reach(page, "Ready")
    stops_after(back, page.close)


def test_a_page_that_freezes_with_a_button_held_stops_the_car_too(live, page):
    world = live.car.world
    page.goto(f"{live.url}#{live.code}")
    reach(page, "Ready")
    finger, start = Finger(page), world.pose.point
    finger.touch("touchStart", finger.middle("[aria-label='Straight forward']"))
    until(None, lambda: math.dist(start, world.pose.point) > 0.04)
    finger.devtools.send("Emulation.setScriptExecutionDisabled", {"value": True})
    then_s, frozen_at = world.time_s, world.pose.point
    until(None, lambda: world.time_s > then_s + 1.5)
    # At 0.2 m/s, the command's 0.5 s and the braking; without them it would be 0.3 m.
    assert (live.teleop[-1].speed_mps, math.dist(frozen_at, world.pose.point) < 0.2) == (0.2, True)


def test_a_sprint_shows_its_arrows_course_and_time(tmp_path, page):
    changes = {"sim.task": "task2", "sim.arena": str(COURSE), "sim.geometric": True}
    with LiveCar(tmp_path, changes, speed=10) as live:
        page.goto(f"{live.url}#{live.code}")
        reach(page, "Ready")
        page.tap("#start")
        reach(page, "Done")
        page.get_by_text(re.compile(r"complete\) after \d")).first.wait_for()
        assert page.locator("#gallery b").all_inner_texts() == ["id 39 · left", "id 38 · right"]
        until(page, lambda: photographs_on_screen(page) == [1, 2])
        assert page.locator("#course .block:visible:not(.unmeasured)").count() == 2


def test_the_offline_app_loads_with_no_network_and_runs_task_1_by_web_serial(tmp_path, live, page):
    subprocess.run([*PADDOCK, "tablet", "build", tmp_path / "site/app"], check=True)
    mishaps = ["spoil", "drop"]

    def read_pty():
        data = live.pty.read()
        if mishaps and (chunk := re.search(rb"T1_PHOTO,1,1,2,.{9}", data)):
            if mishaps.pop(0) == "spoil":
                return list(data[: chunk.end() - 4] + b"Oops" + data[chunk.end() :])
            live.pty.close()
            live.pty = PtyLink(live.pty.link)
            return None
        return list(data)

    page.expose_function("readPty", read_pty)
    page.expose_function("writePty", lambda data: live.pty.write(bytes(data)))
    page.add_init_script(SERIAL_PORT)
    files = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), files) as site:
        threading.Thread(target=site.serve_forever, args=[0.05], daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/app/")
        page.get_by_text("stored for use with no network").wait_for()
        devtools = page.context.new_cdp_session(page)
        manifest = devtools.send("Page.getAppManifest")
        assert (manifest["errors"], "Paddock tablet" in manifest["data"]) == ([], True)
        hindrances = devtools.send("Page.getInstallabilityErrors")["installabilityErrors"]
        assert {hindrance["errorId"] for hindrance in hindrances} <= {"in-incognito"}
        site.shutdown()
    devtools.send("Network.clearBrowserCache")
    page.context.set_offline(True)
    page.reload()

    page.tap("#choose-port")
    reach(page, "Ready")
    lay_out(page)
    live.speed = 2
    page.tap("#start")
    see_every_result(page)
    assert (mishaps, "T1_RESEND,1,1" in live.heard) == ([], True)
    page.reload()
    see_every_result(page)
    page.tap("#gallery img >> nth=0")
    assert (page.is_visible("#viewer img"), stop_is_in_reach(page)) == (True, True)


@pytest.mark.realtime
def test_task_1_on_the_ros_graph_with_a_reload_in_mid_run(tmp_path, arena, page):
    command = [*PADDOCK, "tablet", "try", arena, "--perception", "geometric", "--out", tmp_path]
    command += ["--backend", "ros", "--set", f"tablet.pairing_file={tmp_path / 'pairing.json'}"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            said = process.stdout.readline() or process.stderr.read()
            assert said.startswith("Open http://127.0.0.1:"), said
            page.goto(said.split()[1])
            until(page, lambda: page.locator(".obstacle").count() == 2)
            page.tap("#clear")
            page.tap("#clear")
            until(page, lambda: page.locator(".obstacle").count() == 0)
            lay_out(page)
            reach(page, "Ready")
            page.tap("#start")
            until(page, lambda: ids_on_map(page))
            assert page.inner_text("#phase") != "Done"
            page.reload()
            see_every_result(page)
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    [log] = tmp_path.glob("*/nodes.log")
    assert "Traceback" not in log.read_text()
    assert "The tablet page is at" in log.read_text()
