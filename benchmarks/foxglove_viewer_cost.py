"""Measures what a viewer costs the car during Task 1: none, one that reads, and one that stalls.

Each viewer subscribes to every topic, the camera included. No viewer is the baseline.
Run it as `scripts/run python -m benchmarks.foxglove_viewer_cost`.
"""

import argparse
import json
import socket
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
from rosbags.highlevel import AnyReader
from websockets.sync.client import ClientConnection, connect
from websockets.typing import Subprotocol

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.car_nodes import measure, running_nodes

from paddock_ros import topics

VIEWERS = "none", "reading", "stalled"
# Slowly, so that a stall lasts well past the filling of the kernel's buffers.
CHANGES = {
    "sim.geometric": False,
    "vehicle.top_speed_mps": 0.2,
    "vehicle.lock_speed_mps": 0.2,
    "foxglove.image_rate_hz": 10,
    "foxglove.jpeg_quality": 90,
}


class Watch:
    """Joins once the run has begun, and notes the server's memory every second."""

    def __init__(self, viewer: str, port: int, stack: ExitStack) -> None:
        self.resident_mb: list[float] = []
        self.read_bytes = 0
        self._viewer, self._port, self._stack = viewer, port, stack
        self._link: ClientConnection | None = None
        self._due_s = 0.0

    def turn(self) -> None:
        if time.monotonic() >= self._due_s:
            self._due_s = time.monotonic() + 1
            self.resident_mb.append(running_nodes()["foxglove"].memory_info().rss / 1e6)
        if self._viewer != "none":
            self._link = self._link or self._join()
        with suppress(TimeoutError):
            while self._link and self._viewer == "reading":
                self.read_bytes += len(self._link.recv(0))

    def _join(self) -> ClientConnection:
        # With its queue full, the client reads no more from the socket.
        link = connect(
            f"ws://127.0.0.1:{self._port}",
            subprotocols=[Subprotocol("foxglove.sdk.v1")],
            max_queue=None if self._viewer == "reading" else 1,
            ping_interval=None,
            close_timeout=0,
            proxy=None,
        )
        self._stack.enter_context(link)
        while (message := json.loads(link.recv()))["op"] != "advertise":
            pass
        wanted = [{"id": each["id"], "channelId": each["id"]} for each in message["channels"]]
        link.send(json.dumps({"op": "subscribe", "subscriptions": wanted}))
        return link


def command_gaps_s(run: Path) -> list[float]:
    """From each command to move until the next command."""
    with AnyReader([run / "bag"]) as reader:
        links = [link for link in reader.connections if link.topic == topics.CMD_VEL.name]
        sent = [(ns, topics.CMD_VEL.codec.decode(data)) for _, ns, data in reader.messages(links)]
    return [
        (later - ns) / 1e9 for (ns, velocity), (later, _) in pairwise(sent) if velocity.speed_mps
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=VIEWERS, action="append", help="run just this viewer")
    viewers = parser.parse_args().only or VIEWERS
    print("| viewer | read | server's CPU | its memory: at first, after each quarter | ", end="")
    print("`/cmd_vel` | its longest gap |\n" + "| --- " * 6 + "|")
    for viewer in viewers:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            watch = Watch(viewer, port, stack)
            usage, run = measure(Path(folder), {**CHANGES, "foxglove.port": port}, watch.turn)
            gaps_s = command_gaps_s(run)
        quarters = [part[-1] for part in np.array_split(watch.resident_mb, 4)]
        memory = ", ".join(f"{each:.1f}" for each in (watch.resident_mb[0], *quarters))
        print(
            f"| {viewer} | {watch.read_bytes / 1e6:.0f} MB | {usage['foxglove'].cpu_percent:.1f}% "
            f"| {memory} MB | {1 / np.mean(gaps_s):.1f} Hz | {max(gaps_s) * 1e3:.0f} ms |"
        )


if __name__ == "__main__":
    main()
