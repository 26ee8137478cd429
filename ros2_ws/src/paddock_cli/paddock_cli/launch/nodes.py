"""Starts the nodes of a launch, notices their deaths, and leaves none behind."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Self
from uuid import uuid4

from paddock_cli.launch.node_command import FileText, NodeCommand
from paddock_core.errors import InputError
from paddock_core.processes import ended_with_parent

_BAD_INPUT = 2
_GRACE_S = 5.0
_INTERRUPTS = (signal.SIGINT, signal.SIGTERM)


class Nodes:
    """One node's death ends no other: the rest must stop the car and record why."""

    def __init__(self, commands: Sequence[NodeCommand], log: IO[bytes] | None = None) -> None:
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        self._log = log
        self._commands: dict[str, NodeCommand] = {}
        for number, node in enumerate(commands, 1):
            name = f"{node.name}-{number}" if node.name in self._commands else node.name
            self._commands[name] = node

    def __enter__(self) -> Self:
        end_with_us = ended_with_parent(signal.SIGTERM)
        self._files = tempfile.TemporaryDirectory(prefix="paddock-launch-")
        try:
            for name, node in self._commands.items():
                # In a session of its own, Ctrl-C cannot hit a node that is still importing.
                with _interrupts_deferred():
                    self.running[name] = subprocess.Popen(
                        [self._written(word) for word in node.command],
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
        _end(process for name, process in self.running.items() if Path(name).name != "recorder")
        _end(self.running.values())
        self._files.cleanup()

    def deaths(self) -> list[str]:
        """What has ended since the last call. Ours end the launch if they refuse their input."""
        ended = {name: p.returncode for name, p in self.running.items() if p.poll() is not None}
        for name, status in ended.items():
            del self.running[name]
            if status == _BAD_INPUT and self._commands[name].own:
                raise InputError(f"the node {name} refused to start")
        return [f"the node {name} {_fate(status)}" for name, status in ended.items()]

    def _written(self, word: str) -> str:
        if not isinstance(word, FileText):
            return word
        file = Path(self._files.name, f"{uuid4()}.yaml")
        file.write_text(word, "utf-8")
        return str(file)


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
