"""What `paddock tablet try` costs: to start, to idle with a page linked, and for each run.

The baseline is the same command on the `ros` backend, which has one run, in real time.
Run it as `python -m benchmarks.tablet_try`.
"""

import argparse
import re
import tempfile
import time
from pathlib import Path

import psutil
from benchmarks.command_timing import family_cpu_s, start
from websockets.sync.client import ClientConnection, connect

ARENA = Path(__file__).parents[1] / "sim/arenas/demo.json"


def listen(page: ClientConnection, until: str = "", for_s: float = 300.0) -> str:
    """As a page that asks for every frame. Returns the first message that holds `until`."""
    end_s = time.monotonic() + for_s
    while time.monotonic() < end_s:
        message = str(page.recv(30))
        if message.endswith("SIM_FRAME\n"):
            page.send("SIM_FRAME")
        if until and until in message:
            return message
    if until:
        raise SystemExit(f"the car never said {until!r}")
    return ""


def memory_mb(parent: psutil.Process) -> float:
    """Resident, so what several processes share counts for each."""
    family = parent, *parent.children(recursive=True)
    return sum(process.memory_info().rss for process in family) / 1e6


def disk_kb(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*")) / 1e3


def measure(backend: str, idle_s: float, runs: int, folder: Path) -> None:
    words = ["paddock", "tablet", "try", ARENA, "--backend", backend, "--out", folder]
    words += ["--set", f"tablet.pairing_file={folder / 'pairing.json'}"]
    with start(words, folder, "tap START") as started:
        print(f"{backend}: starts in {started.cost.cpu_s:.1f} CPU-s")
        [(address, code)] = re.findall(r"http://(\S+)/#(\d+)", started.said)
        process = started.process
        with connect(f"ws://{address}/link", proxy=None) as page:
            page.send(f"PAIR,{code}")
            page.send("HELLO,2")
            listen(page, for_s=3)
            cpu_s, used_mb, used_kb = family_cpu_s(process), memory_mb(process), disk_kb(folder)
            listen(page, for_s=idle_s)
            print(
                f"  idles at {(family_cpu_s(process) - cpu_s) / idle_s:.1%} of a core, in "
                f"{used_mb:.0f} MB; in {idle_s:g} s, {memory_mb(process) - used_mb:+.1f} MB of "
                f"memory and {disk_kb(folder) - used_kb:+.0f} kB of disk"
            )
            for number in range(1, 1 + runs * (backend == "fast")):
                cpu_s = family_cpu_s(process)
                page.send("RESET\nSIM_PACE,20\nSTART")
                time_s = float(re.findall(r"after ([\d.]+) s", listen(page, " ended ("))[0])
                cpu_s = family_cpu_s(process) - cpu_s
                listen(page, "verdict")
                print(
                    f"  run {number}: {time_s:.1f} s in {cpu_s:.2f} CPU-s "
                    f"({time_s / cpu_s:.1f} times real time), then {memory_mb(process):.0f} MB"
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--idle", type=float, default=30.0, help="seconds")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--backends", nargs="+", default=["fast", "ros"])
    arguments = parser.parse_args()
    for backend in arguments.backends:
        with tempfile.TemporaryDirectory() as folder:
            measure(backend, arguments.idle, arguments.runs, Path(folder))


if __name__ == "__main__":
    main()
