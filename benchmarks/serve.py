"""Times the routes of a warm `paddock serve`, and `/path` beside any server with the same route.

Each request opens its own connection, as a team's Pi does. Start the peer yourself.
"""

import argparse
import json
import math
import re
import statistics
import subprocess
import time
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import psutil

from paddock_core.arena.layout import Face
from paddock_core.arena.layout_file import load_arena
from paddock_core.settings import Settings
from paddock_core.vision import Intrinsics
from paddock_perception.photographs import jpeg
from paddock_sim.card_show import CardShow

REPEATS = 7
_URL = re.compile(r"http:\S+")
_CLOSE = {"Connection": "close"}


def timed(client: httpx.Client, method: str, url: str, **request: Any) -> tuple[Any, float]:
    began_s = time.perf_counter()
    reply = client.request(method, url, **request).raise_for_status()
    return reply, time.perf_counter() - began_s


def body_of(file: Path) -> dict[str, object]:
    obstacles = [
        {"id": o.id, "x": o.x, "y": o.y, "d": 2 * list(Face).index(o.face)}
        for o in load_arena(file, Settings().vehicle).arena.obstacles
    ]
    return {"obstacles": obstacles, "robot_x": 1, "robot_y": 1, "robot_dir": 0, "retrying": False}


def described(reply: httpx.Response, spent_s: float) -> str:
    commands = json.loads(reply.content)["data"]["commands"]
    snaps = sum(command.startswith("SNAP") for command in commands)
    return f"{1000 * spent_s:.0f} ms, {snaps} cards, {len(commands) - snaps - 1} moves"


def paths(client: httpx.Client, ours: str, peer: str | None, files: list[Path]) -> None:
    """One request for each layout, so no server has seen it before."""
    print("| layout | Paddock | peer | times as quick |\n| --- | --- | --- | --- |")
    for file in files:
        ask = partial(timed, client, "POST", json=body_of(file))
        reply, spent_s = ask(f"{ours}/path")
        beside = "|"
        if peer:
            theirs, their_s = ask(f"{peer.rstrip('/')}/path")
            beside = f"{described(theirs, their_s)} | {their_s / spent_s:.0f}"
        print(f"| {file.stem} | {described(reply, spent_s)} | {beside} |", flush=True)


def pictures(client: httpx.Client, ours: str) -> None:
    def row(name: str, method: str, route: str, **request: Any) -> None:
        spent_s = [timed(client, method, ours + route, **request)[1] for _ in range(REPEATS)]
        print(f"| {name} | {1000 * statistics.median(spent_s):.1f} |", flush=True)

    print("\n| request | median ms |\n| --- | --- |")
    row("/status", "GET", "/status")
    for columns, rows in (640, 480), (3280, 2464):
        lens = Intrinsics.from_field_of_view(columns, rows, math.radians(62.2))
        picture = jpeg(CardShow(lens, 0.1, 0).image(1.0))
        row(f"/image, {columns}×{rows}", "POST", "/image", files={"file": ("0_1_C.jpg", picture)})
    for obstacle in range(2, 9):
        timed(client, "POST", f"{ours}/image", files={"file": (f"0_{obstacle}_C.jpg", picture)})
    row("/stitch.jpg, 8 cards", "GET", "/stitch.jpg")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("layouts", nargs="+", type=Path, help="arena files")
    parser.add_argument("--peer", metavar="URL", help="such as http://127.0.0.1:5002")
    arguments = parser.parse_args()
    began_s, command = time.perf_counter(), ["paddock", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            ours = next(found[0] for line in server.stdout or () if (found := _URL.search(line)))
            print(f"Ready in {time.perf_counter() - began_s:.1f} s.\n")
            with httpx.Client(timeout=None, trust_env=False, headers=_CLOSE) as client:
                timed(client, "GET", f"{ours}/status")
                paths(client, ours, arguments.peer, arguments.layouts)
                pictures(client, ours)
            print(f"\nMemory: {psutil.Process(server.pid).memory_info().rss / 1e6:.0f} MB")
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
