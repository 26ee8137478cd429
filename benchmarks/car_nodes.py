"""Measures each node's CPU and memory from START to DONE of Task 1, recording, on the ROS graph.

The baseline is the same nodes on rclpy's own SingleThreadedExecutor.
Run it as `scripts/run python benchmarks/car_nodes.py`.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import psutil

from paddock_cli.launch.launch_file import read_launch_file
from paddock_cli.launch.node_command import NodeCommand
from paddock_cli.sim import ros_backend
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.spec import stage_of
from paddock_sim.tablet.script import ScriptedTablet

DEMO = Path(__file__).parents[1] / "sim/arenas/demo.json"
NOT_THE_CAR = ("world", "camera", "perception")
_STOCK = (sys.executable, str(Path(__file__).with_name("stock_executor.py")))


@dataclass(frozen=True, slots=True)
class Usage:
    """`share_mb` counts a page that several processes share only in part."""

    cpu_percent: float
    resident_mb: float
    share_mb: float


def running_nodes() -> dict[str, psutil.Process]:
    return {
        word.removeprefix("__node:="): child
        for child in psutil.Process().children()
        for word in child.cmdline()
        if word.startswith("__node:=")
    }


class Meter(ScriptedTablet):
    """Reads every node's CPU time when the run begins, and when it is done."""

    def __init__(self, settings: Settings, on_running: Callable[[], None]) -> None:
        super().__init__(stage_of(settings).arena, settings.task1)
        self.usage: dict[str, Usage] = {}
        self._on_running = on_running
        self._nodes: dict[str, psutil.Process] = {}

    def hear(self, data: bytes, now_s: float) -> bytes:
        answer = super().hear(data, now_s)
        if answer:
            self._nodes = running_nodes()
            for node in self._nodes.values():
                node.cpu_percent()
        if self.running:
            self._on_running()
        if self.done and not self.usage:
            percents = {name: node.cpu_percent() for name, node in self._nodes.items()}
            for name, node in self._nodes.items():
                memory = node.memory_full_info()
                self.usage[name] = Usage(percents[name], memory.rss / 1e6, memory.pss / 1e6)
        return answer


def measure(
    runs: Path,
    changes: Mapping[str, object] = {},
    on_running: Callable[[], None] = lambda: None,
    prefix: tuple[str, ...] = (),
) -> tuple[dict[str, Usage], Path]:
    """One run of the demo arena: what each node used, and the run's folder."""
    base = {"sim.arena": str(DEMO), "sim.geometric": True, "recorder.runs_dir": str(runs)}
    settings = changed(Settings(), {**base, **changes})
    meter = Meter(settings, on_running)

    def read(file: Path, arguments: Mapping[str, str]) -> list[NodeCommand]:
        nodes = read_launch_file(file, arguments)
        return [replace(node, command=(*prefix, *node.command)) for node in nodes]

    with patch.object(ros_backend, "read_launch_file", read):
        folder = ros_backend.run_on_ros(settings, meter, lambda text: print(text, file=sys.stderr))
    if len(meter.reports) != len(stage_of(settings).symbols):
        raise SystemExit(f"the run did not read every card: {meter.complaint or meter.reports}")
    print(f"START to DONE took {meter.time_s:.1f} s", file=sys.stderr)
    return meter.usage, folder


def _row(name: str, runs: list[dict[str, Usage]], nodes: list[str]) -> str:
    cells = [f"{sum(run[node].cpu_percent for node in nodes):.1f}%" for run in runs]
    cells.append(f"{sum(runs[0][node].resident_mb for node in nodes):.0f} MB")
    cells.append(f"{sum(runs[0][node].share_mb for node in nodes):.0f} MB")
    return f"| {name} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-baseline", action="store_true", help="run Paddock's executor only")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runs = [measure(Path(folder))[0]]
        try:
            if not arguments.no_baseline:
                runs.append(measure(Path(folder), prefix=_STOCK)[0])
        finally:
            # The baseline can saturate a small machine, and its run then fails.
            _print_table(runs)


def _print_table(runs: list[dict[str, Usage]]) -> None:
    heads = ["node", *("CPU", "on rclpy's executor")[: len(runs)], "resident", "its share of that"]
    print(f"| {' | '.join(heads)} |\n{'| --- ' * len(heads)}|")
    car = [name for name in runs[0] if name not in NOT_THE_CAR]
    for name in car:
        print(_row(f"`{name}`", runs, [name]))
    print(_row("**the car's nodes**", runs, car))
    for name in NOT_THE_CAR:
        print(_row(f"`{name}`, simulated", runs, [name]))


if __name__ == "__main__":
    main()
