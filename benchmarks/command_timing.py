"""How `commands.py` takes the time of a process, and of one that serves."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile

import psutil
from benchmarks.fleet_rig import until

_PROGRAMS = {
    "python": "pass",
    "paddock": "from paddock_cli.main import main; main()",
    "bag": "from paddock_bags.cli import main; main()",
    "bag-debug": "from paddock_bags.cli import debug; debug()",
}
_CPUCLOCK_SCHED = 2


@dataclass(frozen=True, slots=True, order=True, kw_only=True)
class Cost:
    cpu_s: float
    wall_s: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Started:
    process: psutil.Popen
    cost: Cost
    said: str


def _line(words: Sequence[object]) -> list[str]:
    program, *arguments = map(str, words)
    return [sys.executable, "-c", _PROGRAMS[program], *arguments]


def run(words: Sequence[object], folder: Path, statuses: Collection[int] = (0,)) -> Cost:
    """Of a command that ends by itself, with all that it starts."""
    with TemporaryFile() as said:
        began_s = time.monotonic()
        with subprocess.Popen(
            _line(words), cwd=folder, stdin=subprocess.DEVNULL, stdout=said, stderr=said
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.monotonic() - began_s
        said.seek(0)
        text = said.read().decode(errors="replace")
    if os.waitstatus_to_exitcode(status) not in statuses or "Traceback" in text:
        raise SystemExit(f"`{' '.join(map(str, words))}` failed:\n{text[-2000:]}")
    return Cost(cpu_s=usage.ru_utime + usage.ru_stime, wall_s=wall_s)


@contextmanager
def start(words: Sequence[object], folder: Path, ready: str) -> Iterator[Started]:
    """Runs a command that serves. Its cost is that until it prints the pattern `ready`."""
    with NamedTemporaryFile() as file:
        said, began_s = Path(file.name), time.monotonic()
        process = psutil.Popen(
            _line(words), cwd=folder, stdin=subprocess.DEVNULL, stdout=file, stderr=file
        )

        def is_ready() -> bool:
            if process.poll() is not None:
                raise SystemExit(f"`{' '.join(map(str, words))}` ended:\n{said.read_text()}")
            return bool(re.search(ready, said.read_text(errors="replace")))

        try:
            until(is_ready, f"`{' '.join(map(str, words))}`", every_s=0.01)
            cost = Cost(wall_s=time.monotonic() - began_s, cpu_s=family_cpu_s(process))
            yield Started(process=process, cost=cost, said=said.read_text())
        finally:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
            process.wait()


def family_cpu_s(parent: psutil.Process) -> float:
    """With that of its descendants, whether they still run or not."""
    total_s = 0.0
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess, OSError):
            ended = process.cpu_times()
            # The id that clock_getcpuclockid gives. /proc counts in 10 ms, too coarse for a route.
            own_s = time.clock_gettime(~process.pid << 3 | _CPUCLOCK_SCHED)
            total_s += own_s + ended.children_user + ended.children_system
    return total_s
