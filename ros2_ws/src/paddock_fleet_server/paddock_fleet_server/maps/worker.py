"""Runs imports and checks in a process of its own.

A `ProcessPoolExecutor` would not do: it cannot kill a job that takes too long.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import TypeVar

from paddock_core.errors import InputError
from paddock_fleet_server.maps import jobs
from paddock_fleet_server.spawning import spawn
from paddock_fleet_server.writer import NotStoredError

LONGEST_JOB_S = 600.0
_IDLE_S = 120.0
_NICENESS = 2
_STOPPING = "the server is stopping, and has not finished its work on this map"
Result = TypeVar("Result")


class MapWorker:
    """One job at a time. The process starts with the first, and ends after a long pause."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._thread = ThreadPoolExecutor(1, "maps")  # queries may hang in all the shared ones
        self._child: tuple[BaseProcess, Connection] | None = None
        self._idle: asyncio.TimerHandle | None = None
        self._closed = False

    async def run(self, job: Callable[..., Result], *arguments: object) -> Result:
        """What that function of `jobs` returns. Its InputError is raised here."""

        def ask(connection: Connection) -> Result | InputError:
            connection.send((job, arguments))
            answer: Result | InputError = connection.recv()
            return answer

        async with self._turn:
            if self._idle:
                self._idle.cancel()
            try:
                async with asyncio.timeout(LONGEST_JOB_S):
                    asked = self._thread.submit(ask, self._connection())
                    answer = await asyncio.wrap_future(asked)
            except BaseException as error:
                self._kill()
                if isinstance(error, TimeoutError):
                    text = f"the work on this map took over {LONGEST_JOB_S:g} s; make it smaller"
                    raise InputError(text) from error
                if isinstance(error, OSError | EOFError):
                    text = "the process that works on maps ended early; see the server's log"
                    raise NotStoredError(_STOPPING if self._closed else text) from error
                raise
            self._idle = asyncio.get_running_loop().call_later(_IDLE_S, self._kill)
        if isinstance(answer, InputError):
            raise answer
        return answer

    def close(self) -> None:
        """The job at hand fails, and so does every later one."""
        self._closed = True
        self._kill()
        self._thread.shutdown()

    def _connection(self) -> Connection:
        if self._closed:
            raise NotStoredError(_STOPPING)
        if self._child is None or not self._child[0].is_alive():
            ours, theirs = Pipe()
            with theirs:
                self._child = spawn(jobs.serve, theirs, niceness=_NICENESS), ours
        return self._child[1]

    def _kill(self) -> None:
        child, self._child = self._child, None
        if child:
            child[0].kill()
            self._thread.submit(child[0].join)
