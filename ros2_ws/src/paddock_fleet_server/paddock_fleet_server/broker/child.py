"""Starts the broker's programs so that they end with the server, and keeps the relay running."""

import asyncio
import logging
import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from typing import Any

from paddock_core.processes import ended_with_parent
from paddock_fleet_server.tls import Certificate

log = logging.getLogger(__name__)
RESTART_PAUSE_S = 1.0
# Counted in seconds that the server itself has run. A start on a busy machine takes longer.
_STALLED_AFTER, _START_WITHIN = 5, 30
_BEAT_WAIT_S = 1.0


async def start_child(
    *command: str, stdout: int = subprocess.DEVNULL, **options: Any
) -> asyncio.subprocess.Process:
    return await asyncio.create_subprocess_exec(
        *command,
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        # Ctrl-C must reach only the server; if that is killed, the kernel ends the child.
        start_new_session=True,
        preexec_fn=ended_with_parent(signal.SIGKILL),
        **options,
    )


class RelayProcess:
    """A process of its own, so that what a cart sends through it holds up no stop."""

    def __init__(
        self, listener: socket.socket, broker_port: int, certificate: Certificate | None
    ) -> None:
        files = (certificate.chain, certificate.key) if certificate else ()
        self._descriptor = listener.fileno()
        arguments = [str(each) for each in (self._descriptor, broker_port, *files)]
        self._command = sys.executable, "-P", "-m", f"{__package__}.relay", *arguments
        self.up = asyncio.Event()

    async def run(self) -> None:
        """Every cart's link goes through it, so one that has ended or stalls is replaced."""
        while True:
            try:
                await self._run_once()
            except OSError as error:
                log.error("the relay before the broker cannot be started: %s", error)
            await asyncio.sleep(RESTART_PAUSE_S)

    async def _run_once(self) -> None:
        process = await start_child(
            *self._command, stdout=subprocess.PIPE, pass_fds=[self._descriptor]
        )
        assert process.stdout is not None
        patience = _START_WITHIN
        try:
            while patience and not process.stdout.at_eof():
                patience -= 1
                with suppress(TimeoutError):
                    if await asyncio.wait_for(process.stdout.read(4096), _BEAT_WAIT_S):
                        patience = _STALLED_AFTER
                        self.up.set()
            fate = "has ended" if process.stdout.at_eof() else "stalls"
            log.error("the relay before the broker %s; starting it again", fate)
        finally:
            self.up.clear()
            with suppress(ProcessLookupError):
                # `kill()` would also reap it, behind asyncio's back.
                if process.returncode is None:
                    os.kill(process.pid, signal.SIGKILL)
            await process.wait()
