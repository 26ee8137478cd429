"""Starts the broker's programs so that they end with the server, and keeps the relay running."""

import asyncio
import logging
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


async def start_child(*command: str, **options: Any) -> asyncio.subprocess.Process:
    return await asyncio.create_subprocess_exec(
        *command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        # Ctrl-C must reach only the server; if that is killed, the kernel ends the child.
        start_new_session=True,
        preexec_fn=ended_with_parent(signal.SIGKILL),
        **options,
    )


async def run_relay(
    listener: socket.socket, broker_port: int, certificate: Certificate | None
) -> None:
    """In a process of its own, so that what a cart sends through it holds up no stop."""
    files = (certificate.chain, certificate.key) if certificate else ()
    arguments = [str(each) for each in (listener.fileno(), broker_port, *files)]
    command = sys.executable, "-P", "-m", f"{__package__}.relay", *arguments
    while True:
        process = await start_child(*command, pass_fds=[listener.fileno()])
        try:
            await process.wait()
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
        log.error("the relay before the broker has ended; starting it again")
        await asyncio.sleep(RESTART_PAUSE_S)
