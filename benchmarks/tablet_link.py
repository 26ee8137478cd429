"""Sends photographs over a poor Bluetooth link, and times stops and status lines meanwhile.

The tablet bridge and the serial bridge run as ROS nodes. The tablet's pty carries 115,200 bit/s,
drops out in mid-photograph and spoils a chunk of the repeat. A stop is timed from the
tablet's write to the `Q` frame on the UART. The baseline hands whole photographs to the kernel.
Run it as `scripts/run python benchmarks/tablet_link.py`.
"""

import argparse
import os
import random
import select
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import rclpy
from rclpy.node import Node

from paddock_cli.sim.ros_backend import _own_domain
from paddock_core.arena.layout import Face
from paddock_core.arena.observation import Observation, Target
from paddock_ros import topics
from paddock_ros.node.host import publisher
from paddock_sim.pty_link import PtyLink

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/rigs"))
from lossy_link import LossyLink  # type: ignore[import-not-found]
from photo_receiver import PhotoReceiver  # type: ignore[import-not-found]

PHOTO_BYTES = 55_000
"""As the simulated camera's annotated photographs are."""
PROBE_EVERY_S = 0.17
GIVE_UP_S = 300.0
CASES = (
    ("baseline: not held back", False, 1e7),
    ("paced", False, 8000.0),
    ("confirmed chunks", True, 8000.0),
)


@contextmanager
def node(package: str, log: Path, *arguments: str) -> Iterator[None]:
    """In our own session, so that it has whatever priority the benchmark was given."""
    program = f"from {package}.node import main; main()"
    command = (sys.executable, "-c", program, "--ros-args", *arguments)
    with log.open("ab") as output, subprocess.Popen(command, stderr=output) as process:
        try:
            yield
        finally:
            process.terminate()


class Board(threading.Thread):
    """Notes when the frames on the UART turn from velocities to stops."""

    def __init__(self, uart: PtyLink) -> None:
        super().__init__()
        self.uart, self.done = uart, threading.Event()
        self.driving, self.stopped_s = False, 0.0

    def run(self) -> None:
        while not self.done.is_set():
            select.select([self.uart], [], [], 0.1)
            now_s, frames = time.monotonic(), self.uart.read()
            if b"Q" in frames and self.driving:
                self.stopped_s, self.driving = now_s, False
            elif b"V" in frames and b"Q" not in frames:
                self.driving = True


class Trial:
    def __init__(self, ros: Node, radio: LossyLink, board: Board, confirming: bool) -> None:
        self.radio, self.board, self.app = radio, board, PhotoReceiver(confirming)
        self.stops_s: list[float] = []
        self.statuses_s: list[float] = []
        self.observe, self.report = (
            publisher(ros, topics.OBSERVATION),
            publisher(ros, topics.TARGET),
        )
        self.say, self.release = publisher(ros, topics.TABLET_STATUS), publisher(ros, topics.RESET)
        self._said: dict[str, float] = {}
        self._stop_s: float | None = None
        self._probed_s, self._give_up_s = 0.0, time.monotonic() + GIVE_UP_S

    def pump(self) -> list[str]:
        if time.monotonic() > self._give_up_s:
            sys.exit(f"only {len(self.app.results)} photographs arrived in {GIVE_UP_S:g} s")
        answer = self.app.hear(self.radio.read())
        lines, self.app.lines = self.app.lines, []
        self.radio.write(answer)
        self.statuses_s += [time.monotonic() - self._said.pop(x) for x in lines if x in self._said]
        if self._stop_s is not None and self.board.stopped_s > self._stop_s:
            self.stops_s.append(self.board.stopped_s - self._stop_s)
            self._stop_s = None
            self.release(None)
        return list(lines)

    def connect(self) -> None:
        self._said.clear()
        greeting = self.app.connect()
        while not any(line.startswith("ALG|") for line in self.pump()):
            pass
        self.radio.write(greeting)

    def probe(self) -> None:
        if time.monotonic() > self._probed_s + PROBE_EVERY_S:
            now_s = self._probed_s = time.monotonic()
            self._said[f"STATUS,{now_s}"] = now_s
            self.say(f"{now_s}")
            if self.board.driving and self._stop_s is None:
                self._stop_s = time.monotonic()
                self.radio.write(b"STP\n")

    def transfer(self, photos: int) -> float:
        expected = {n: (10 + n, random.Random(n).randbytes(PHOTO_BYTES)) for n in range(photos)}
        start_s, mishaps = time.monotonic(), ["drop", "spoil"]
        for obstacle, (symbol, jpeg) in expected.items():
            self.observe(Observation(1, obstacle, symbol, 1.0, b"", jpeg))
            self.report(Target(1, obstacle, symbol, 1.0, Face.N, ""))
            while self.app.results.get(obstacle) != (symbol, jpeg):
                self.pump()
                photo = self.app.arriving
                if not (mishaps and photo and len(photo.parts) > photo.chunks / 2):
                    self.probe()
                elif self._stop_s is None and mishaps.pop(0) == "drop":
                    self.radio.drop_out()
                    self.connect()
                elif not mishaps:
                    self.radio.spoil_a_chunk()
        return time.monotonic() - start_s


def measure(name: str, confirming: bool, pace: float, photos: int) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        radio = stack.enter_context(closing(LossyLink(folder / "tablet")))
        board = Board(stack.enter_context(PtyLink(folder / "uart")))
        board.start()
        stack.callback(board.join)
        stack.callback(board.done.set)
        tablet = ["-p", f"tablet.port:={folder}/tablet", "-p", f"tablet.photo_bytes_per_s:={pace}"]
        # RESET lifts each stop, but the tablet bridge would discard its photographs on it.
        tablet += ["-r", f"{topics.RESET.name}:=/unheard"]
        stack.enter_context(node("paddock_tablet", folder / "log", *tablet))
        serial = "-p", f"serial.port:={folder}/uart"
        stack.enter_context(node("paddock_serial", folder / "log", *serial))
        ros = Node("benchmark")
        stack.callback(ros.destroy_node)
        trial = Trial(ros, radio, board, confirming)
        trial.connect()
        while "STATUS,ready" not in trial.pump() or not board.driving:
            trial.say("ready")
            time.sleep(0.1)
        # One stop first, untimed: the two bridges may still be finding each other.
        while not trial.stops_s:
            trial.pump()
            trial.probe()
        trial.stops_s.clear()
        trial.statuses_s.clear()
        took_s = trial.transfer(photos)
    columns = (
        f"{1e3 * statistics.median(times_s):6.1f} {1e3 * max(times_s):6.1f} {len(times_s):4}"
        for times_s in (trial.stops_s, trial.statuses_s)
    )
    print(f"{name:<24}{took_s:7.1f}   {'   '.join(columns)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=1, choices=range(1, 9))
    parser.add_argument("--only", choices=[case[0] for case in CASES], help="just this sender")
    args = parser.parse_args()
    print(f"{'':<24}all, s    stop, ms             status line, ms")
    print(f"{'':<34}median   most    n   median   most    n")
    with _own_domain() as domain:
        os.environ.update(ROS_DOMAIN_ID=str(domain), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
        rclpy.init()
        for case in CASES:
            if args.only in (None, case[0]):
                measure(*case, args.photos)


if __name__ == "__main__":
    main()
