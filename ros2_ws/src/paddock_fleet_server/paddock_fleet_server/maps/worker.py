"""Runs imports and checks in a process of its own, where they cannot delay an emergency stop.

A thread would not do: it shares the interpreter's lock with the event loop.
"""

import asyncio
import pickle
import sys
from contextlib import suppress
from typing import Any

from paddock_core.errors import InputError
from paddock_fleet_server.maps.pipe import HEADER_BYTES, framed
from paddock_fleet_server.writer import NotStoredError

LONGEST_JOB_S = 600.0
_IDLE_S = 120.0
_JOBS = "paddock_fleet_server.maps.jobs"
_STOPPING = "the server is stopping, and has not finished its work on this map"


class Workshop:
    """One job at a time. The process starts with the first, and ends after a long pause."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._child: asyncio.subprocess.Process | None = None
        self._idle: asyncio.TimerHandle | None = None
        self._closed = False

    async def run(self, job: str, *arguments: object) -> Any:
        """What that function of `jobs` returns. Its InputError is raised here."""
        async with self._turn:
            if self._idle:
                self._idle.cancel()
            try:
                async with asyncio.timeout(LONGEST_JOB_S):
                    answer = await self._ask(await asyncio.to_thread(framed, (job, arguments)))
            except BaseException as error:
                self._dismiss()
                if isinstance(error, TimeoutError):
                    text = f"the work on this map took over {LONGEST_JOB_S:g} s; make it smaller"
                    raise InputError(text) from error
                if isinstance(error, OSError | EOFError):
                    text = "the process that works on maps ended early; see the server's log"
                    raise NotStoredError(_STOPPING if self._closed else text) from error
                raise
            self._idle = asyncio.get_running_loop().call_later(_IDLE_S, self._dismiss)
        if isinstance(answer, InputError):
            raise answer
        return answer

    async def close(self) -> None:
        """The job at hand fails, and so does every later one."""
        child, self._closed = self._child, True
        self._dismiss()
        if child:
            await child.wait()

    async def _ask(self, question: bytes) -> object:
        if not self._closed and (self._child is None or self._child.returncode is not None):
            pipe = asyncio.subprocess.PIPE
            # In a process group of its own, so that Ctrl-C reaches only the server.
            self._child = await asyncio.create_subprocess_exec(
                sys.executable, "-P", "-m", _JOBS, stdin=pipe, stdout=pipe, process_group=0
            )
        if self._closed or self._child is None:
            raise NotStoredError(_STOPPING)
        to_child, from_child = self._child.stdin, self._child.stdout
        assert to_child is not None
        assert from_child is not None
        view, piece = memoryview(question), 2**18
        for start in range(0, len(view), piece):
            to_child.write(view[start : start + piece])
            await to_child.drain()
        size = int.from_bytes(await from_child.readexactly(HEADER_BYTES))
        return pickle.loads(await from_child.readexactly(size))

    def _dismiss(self) -> None:
        child, self._child = self._child, None
        if child:
            with suppress(ProcessLookupError):
                child.kill()
