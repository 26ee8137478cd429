"""The simulated car in one thread, behind the real page server and a real pty, and a finger."""

import contextlib
import queue
import socket
import threading
import time
from dataclasses import replace
from functools import partial

from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.spec import stage_of
from paddock_ros import topics
from paddock_ros.serial_device import SerialDevice
from paddock_sim.fast import Car
from paddock_sim.pty_link import PtyLink
from paddock_tablet.bridge import TABLET
from paddock_tablet.links import PAGE_SEND
from paddock_tablet.page_server import PageServer, address, listen
from paddock_tablet.pairing import write_new_pairing

LANDSCAPE, PORTRAIT = {"width": 1280, "height": 800}, {"width": 800, "height": 1280}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class LiveCar:
    """Takes the scripted tablet's place, to keep the virtual clock at `speed` times the wall's."""

    time_s = 0.0

    def __init__(self, folder, changes, speed=1.0):
        file = folder / "pairing.json"
        changes = {"tablet.pairing_file": str(file), "tablet.page_port": free_port(), **changes}
        settings = changed(Settings(), changes)
        self.code, self.speed = write_new_pairing(file).code, speed
        self.stage = stage_of(settings)
        self.car = Car(self.stage)
        self.pty = PtyLink(folder / "tablet")
        self.heard, self.teleop = [], []
        self._inbox, self._stop, self._due_s = queue.SimpleQueue(), threading.Event(), 0.0
        self._settings, self._now_s = settings.tablet, 0.0
        ends = partial(self.feed, TABLET.state), partial(self.feed, TABLET.received)
        device = SerialDevice(str(self.pty.link), 115_200, *ends)
        bus = self.car.bus
        bus.subscribe(PAGE_SEND, lambda sent: self._server.send(sent))
        bus.subscribe(TABLET.send, device.write)
        bus.subscribe(topics.TABLET_RX, self.heard.append)
        bus.subscribe(topics.TELEOP, self.teleop.append)
        self._threads = [
            threading.Thread(target=device.serve, args=[self._stop]),
            threading.Thread(target=self.car.play, args=[self]),
        ]

    def _start_page_server(self):
        listener, self._server_stop = listen(self._settings), threading.Event()
        self.url = address(listener)
        self._settings = replace(self._settings, page_port=listener.getsockname()[1])
        self._server = PageServer(listener, self._settings, self.feed)
        self._serving = threading.Thread(target=self._server.serve, args=[self._server_stop])
        self._serving.start()

    def _stop_page_server(self):
        self._server_stop.set()
        self._serving.join()

    @contextlib.contextmanager
    def page_server_down(self):
        self._stop_page_server()
        yield
        self._start_page_server()

    def __enter__(self):
        self._start_page_server()
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stop_page_server()
        self._stop.set()
        for thread in self._threads:
            thread.join()
        self.pty.close()

    @property
    def finished(self):
        return self._stop.is_set()

    def hear(self, _, now_s):
        step_s, self._now_s = now_s - self._now_s, now_s
        self._due_s = max(self._due_s + step_s / self.speed, time.monotonic() - 0.02)
        with contextlib.suppress(queue.Empty):
            while True:
                wait_s = max(self._due_s - time.monotonic(), 0)
                self.car.bus.publish(*self._inbox.get(timeout=wait_s))
        return b""

    def feed(self, channel, value):
        self._inbox.put((channel, value))


class Finger:
    """Real touches, through Chromium's own input path."""

    def __init__(self, page):
        self.page, self.devtools = page, page.context.new_cdp_session(page)

    def cell(self, x, y):
        find = """([x, y]) => {
            const toScreen = document.querySelector("#arena").getScreenCTM();
            return new DOMPoint(x * 10 + 5, -y * 10 - 5).matrixTransform(toScreen).toJSON();
        }"""
        point = self.page.evaluate(find, [x, y])
        return {"x": point["x"], "y": point["y"]}

    def middle(self, selector):
        box = self.page.locator(selector).bounding_box()
        return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}

    def touch(self, kind, *points):
        points = [{**point, "id": number} for number, point in enumerate(points)]
        self.devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    def tap(self, cell):
        self.touch("touchStart", self.cell(*cell))
        self.touch("touchEnd")

    def drag(self, start, end):
        self.touch("touchStart", self.cell(*start))
        self.touch("touchMove", self.cell(*end))
        self.touch("touchEnd")


@contextlib.contextmanager
def tablet(chromium):
    """A page at tablet size. Any error of its own, or breach of its policy, fails the test."""
    errors = []
    with chromium.new_context(viewport=LANDSCAPE, has_touch=True) as context:
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("console", lambda said: "Content Security" in said.text and errors.append(said))
        yield context.new_page()
    assert errors == []


def until(page, condition, within_s=60):
    """With a page it waits in the browser, so that its calls into Python go on being answered."""
    deadline_s = time.monotonic() + within_s
    while not condition():
        assert time.monotonic() < deadline_s, page and page.inner_text("main")
        page.wait_for_timeout(25) if page else time.sleep(0.01)


def photographs_on_screen(page):
    """The obstacles whose photograph Chromium has decoded, and shows whole within the window."""
    return page.evaluate("""() => [...document.querySelectorAll("#gallery img")]
        .filter((img) => img.naturalWidth === 640 && img.width > 50)
        .filter((img) => img.getBoundingClientRect().bottom <= innerHeight)
        .map((img) => Number(img.closest("figure").dataset.result))""")


def ids_on_map(page):
    return dict(
        page.evaluate("""() => [...document.querySelectorAll("#arena .read")]
            .map((block) => [Number(block.dataset.obstacle), Number(block.textContent)])""")
    )
