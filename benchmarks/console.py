"""How the console and the server bear 1,000 moving carts, beside 10, and stalled browsers.

A real server, Mosquitto and Chromium. One connection publishes every cart's position each second.
"""

import argparse
import json
import math
import os
import secrets
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import httpx
import paho.mqtt.client as paho
import psutil
from paho.mqtt.enums import CallbackAPIVersion
from playwright.sync_api import Page, sync_playwright
from websockets.sync.client import connect

from paddock_core.site.geodesy import LocalFrame
from paddock_fleet_server.broker.mosquitto import find_mosquitto

TOKEN, LOGIN = secrets.token_hex(16), {"name": "bench", "password": secrets.token_hex(8)}
FRAME = LocalFrame(37.1, 127.1)
BASELINE, STALLED, SPEED_MPS = 10, 50, 3.0
# Lanes that end where they begin, so that a round finds its way, and no longer than they must be:
# publishing drives each of them.
LANES, LANE_M, APART_M, BEND_M = 8, 800.0, 100.0, 20.0
_ANSWERS = """async () => {
    const search = [...document.querySelectorAll("input[type=search]")].at(-1), delays = [];
    for (let key = 0; key < 40; key++) {
        const due = performance.now() + 130;
        await new Promise((done) => setTimeout(done, 130));
        search.value = key % 2 ? "" : "cart-1";
        search.dispatchEvent(new Event("input"));
        await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
        delays.push(performance.now() - due);
    }
    return delays;
}"""


def site() -> dict[str, object]:
    features = []
    for lane in range(LANES):
        turns = [step * math.pi / 12 for step in range(13)]
        top = [(BEND_M * (1 - math.cos(a)), LANE_M + BEND_M * math.sin(a)) for a in turns]
        way = [(0.0, 0.0), *top, *((2 * BEND_M - x, LANE_M - y) for x, y in top[:-1]), (0.0, 0.0)]
        ends = [FRAME.to_geodetic(lane * APART_M + x, y)[::-1] for x, y in way]
        properties = {"kind": "course", "name": f"lane-{lane}", "loop": False}
        line = {"type": "LineString", "coordinates": ends}
        features.append({"type": "Feature", "properties": properties, "geometry": line})
    origin = [FRAME.lon, FRAME.lat]
    return {"type": "FeatureCollection", "name": "lanes", "origin": origin, "features": features}


def drive(port: int, fleets: dict[str, int], ended: threading.Event) -> None:
    client = paho.Client(CallbackAPIVersion.VERSION2)
    client.connect("127.0.0.1", port)
    began_s = time.monotonic()
    for seq in count(1):
        for facility, carts in fleets.items():
            for cart in range(carts):
                place, lane = divmod(cart, LANES)
                y = (place * LANE_M * LANES / max(carts, LANES) + seq * SPEED_MPS) % LANE_M
                lat, lon = FRAME.to_geodetic(lane * APART_M, y)
                data = {"lat": lat, "lon": lon, "heading_deg": 0, "course": f"lane-{lane}"}
                head = {"v": "2.1", "msg_id": str(seq), "boot_id": "b", "seq": seq}
                speed = {"speed_mps": SPEED_MPS + (cart + seq) % 2}
                body = head | {"ts": time.time_ns() // 10**6, "data": data | speed}
                client.publish(f"fleet/v2/{facility}/cart-{cart}/up/position", json.dumps(body))
        client.loop(0)
        if ended.wait(began_s + seq - time.monotonic()):
            return


@contextmanager
def started(line: list[str]) -> Iterator[subprocess.Popen[str]]:
    environment = os.environ | {"PADDOCK_ADMIN_TOKEN": TOKEN}
    with subprocess.Popen(line, env=environment, text=True, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.terminate()


def start_fleet(stack: ExitStack, fleets: dict[str, int]) -> tuple[str, psutil.Process]:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    config = folder / "open.conf"
    config.write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\nlog_dest none\n")
    stack.enter_context(started([find_mosquitto(), "-c", str(config)]))
    line = [sys.executable, "-m", "paddock_cli.main", "fleet", "serve", "--http-port", "0"]
    line += ["--data", str(folder), "--broker", f"mqtt://127.0.0.1:{port}", "--facility", *fleets]
    server = stack.enter_context(started(line))
    assert server.stdout is not None
    url = next(text.split()[1] for text in server.stdout if text.startswith("API:"))
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with httpx.Client(base_url=f"{url}/api", headers=headers, timeout=120, trust_env=False) as api:
        api.post("users", json=LOGIN | {"roles": {"*": "operator"}}).raise_for_status()
        for name in fleets:
            api.post(f"facilities/{name}/maps", json=site()).raise_for_status()
            api.post(f"facilities/{name}/maps/1/publish").raise_for_status()
    ended = threading.Event()
    driver = threading.Thread(target=drive, args=[port, fleets, ended])
    driver.start()
    stack.callback(driver.join)
    stack.callback(ended.set)
    return url, psutil.Process(server.pid)


def watch(page: Page, facility: str, carts: int, seconds: float) -> Iterator[str]:
    page.get_by_label("Facility").select_option(facility)
    page.get_by_role("button", name=f"{carts:,} Driving").wait_for()
    yield f"| Live | {carts} | {measure(page, seconds)} |"
    page.get_by_role("button", name="Start rounds").click()
    page.get_by_role("dialog").wait_for()
    yield f"| Start rounds | {carts} | {measure(page, seconds)} |"
    give_rounds(page, facility, carts)
    for view in ("Rounds", "Zones", "Report", "Live"):
        page.get_by_role("navigation").get_by_role("link", name=view).click()
        yield f"| {view}, a round for each | {carts} | {measure(page, seconds)} |"


def give_rounds(page: Page, facility: str, carts: int) -> None:
    address = f"{page.url.partition('#')[0]}api/facilities/{facility}/rounds"
    start_ms, headers = time.time_ns() // 10**6 + 3_600_000, {"Authorization": f"Bearer {TOKEN}"}
    for lane in range(min(LANES, carts)):
        names = [f"cart-{cart}" for cart in range(lane, carts, LANES)]
        body = {"carts": names, "courses": [f"lane-{lane}"], "start_ms": start_ms}
        reply = httpx.post(address, json=body, headers=headers, timeout=120, trust_env=False)
        assert reply.is_success, reply.text


def measure(page: Page, seconds: float) -> str:
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy_s() -> float:
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return float(next(each["value"] for each in metrics if each["name"] == "TaskDuration"))

    page.wait_for_timeout(1000)
    before_s = busy_s()
    page.wait_for_timeout(seconds * 1000)
    share = (busy_s() - before_s) / seconds
    tools.detach()
    if not page.locator("input[type=search]").count():
        return f"{share:.1%} | |"
    delays = page.evaluate(_ANSWERS)
    return f"{share:.1%} | {statistics.median(delays):.0f} ms | {max(delays):.0f} ms"


def growth_mb(server: psutil.Process, seconds: float) -> float:
    before = server.memory_info().rss
    time.sleep(seconds)
    return float(server.memory_info().rss - before) / 1e6


def stall(stack: ExitStack, page: Page, url: str) -> int:
    """Freezes the page, and opens feeds that answer nothing. Gives the size of a frame."""
    address = f"{url.replace('http', 'ws')}/api/facilities/many/feed"
    headers = {"Authorization": f"Bearer {TOKEN}"}
    for _ in range(STALLED):
        feed = connect(address, additional_headers=headers, proxy=None, compression=None)
        frame = stack.enter_context(feed).recv()
    tools = page.context.new_cdp_session(page)
    tools.send("Debugger.enable")
    tools.send("Debugger.pause")
    return len(frame)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--carts", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=20, help="of each measurement")
    parser.add_argument("--picture", type=Path, metavar="FILE.png", help="of the full Live view")
    arguments = parser.parse_args()
    fleets, seconds = {"few": BASELINE, "many": arguments.carts}, arguments.seconds
    with ExitStack() as stack:
        url, server = start_fleet(stack, fleets)
        chromium = stack.enter_context(sync_playwright()).chromium.launch(
            executable_path=shutil.which("chromium"),
            env={name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"},
            args=["--disable-gpu"],
        )
        page = chromium.new_page(viewport={"width": 1280, "height": 800}, locale="en-GB")
        page.goto(url)
        page.get_by_label("Name").fill(LOGIN["name"])
        page.get_by_label("Password").fill(LOGIN["password"])
        page.keyboard.press("Enter")
        print("| view | carts | main thread busy | search to next frame, median | slowest of 40 |")
        for facility, carts in fleets.items():
            for line in watch(page, facility, carts, seconds):
                print(line, flush=True)
        if arguments.picture:
            page.screenshot(path=arguments.picture)
        print(f"server's growth in {seconds:g} s, one live browser: ", end="")
        print(f"{growth_mb(server, seconds):+.1f} MB")
        frame_bytes = stall(stack, page, url)
        print(f"with it and {STALLED} more feeds stalled: {growth_mb(server, seconds):+.1f} MB")
        unsent_mb = (STALLED + 1) * frame_bytes * 2 * seconds / 1e6
        print(
            f"a frame has {frame_bytes / 1000:.0f} kB; queued, theirs would be {unsent_mb:.0f} MB"
        )


if __name__ == "__main__":
    main()
