"""Starts the nodes of a launch, notices their deaths, and leaves none behind."""

import os
import signal
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Self

from paddock_cli.launch.launch_file import NodeCommand
from paddock_core.errors import InputError
from paddock_core.processes import ended_with_parent

_BAD_INPUT = 2
_GRACE_S = 5.0
_INTERRUPTS = (signal.SIGINT, signal.SIGTERM)


class Nodes:
    """One node's death ends no other: the rest must stop the car and record why."""

    def __init__(self, commands: Sequence[NodeCommand], log: IO[bytes] | None = None) -> None:
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        self._commands, self._log = commands, log

    def __enter__(self) -> Self:
        end_with_us = ended_with_parent(signal.SIGTERM)
        try:
            for node in self._commands:
                # In a session of its own, Ctrl-C cannot hit a node that is still importing.
                with _interrupts_deferred():
                    self.running[node.name] = subprocess.Popen(
                        node.command,
                        env={**os.environ, **node.environment},
                        stdin=subprocess.DEVNULL,
                        stdout=self._log,
                        stderr=self._log,
                        start_new_session=True,
                        preexec_fn=end_with_us,
                    )
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        # The recorder goes last, so that it has the others' last words.
        _end(process for name, process in self.running.items() if name != "recorder")
        _end(self.running.values())

    def deaths(self) -> list[str]:
        """What has ended since the last call. A node that refuses its input ends the launch."""
        ended = {name: p.returncode for name, p in self.running.items() if p.poll() is not None}
        for name, status in ended.items():
            del self.running[name]
            if status == _BAD_INPUT:
                raise InputError(f"the node {name} refused to start")
        return [f"the node {name} {_fate(status)}" for name, status in ended.items()]


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """An interrupt between the fork and our note of it would leave that child unknown to us."""
    arrived: list[int] = []
    handlers = {n: signal.signal(n, lambda n, _: arrived.append(n)) for n in _INTERRUPTS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for interrupt in arrived:
            signal.raise_signal(interrupt)


def _fate(status: int) -> str:
    if status < 0:
        return f"was ended by {signal.Signals(-status).name}"
    return f"ended with status {status}"


def _end(processes: Iterable[subprocess.Popen[bytes]]) -> None:
    ending = list(processes)
    for process in ending:
        process.terminate()
    deadline_s = time.monotonic() + _GRACE_S
    for process in ending:
        try:
            process.wait(max(deadline_s - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
