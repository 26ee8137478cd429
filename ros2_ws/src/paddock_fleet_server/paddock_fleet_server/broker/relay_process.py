"""Keeps the relay running in a process of its own, so that what passes it holds up no stop."""

import asyncio
import logging
import socket
from contextlib import suppress

from paddock_fleet_server.broker import relay
from paddock_fleet_server.broker.mosquitto import RESTART_PAUSE_S
from paddock_fleet_server.spawning import spawn
from paddock_fleet_server.tls import Certificate

log = logging.getLogger(__name__)
# Counted in seconds that the server itself has run. A start on a busy machine takes longer.
_STALLED_AFTER, _START_WITHIN = 5, 30
_BEAT_WAIT_S = 1.0


class RelayProcess:
    def __init__(
        self, listener: socket.socket, broker_port: int, certificate: Certificate | None
    ) -> None:
        self._arguments, self.up = (listener, broker_port, certificate), asyncio.Event()

    async def run(self) -> None:
        """Every cart's link goes through it, so one that has ended or stalls is replaced."""
        while True:
            try:
                log.error("the relay before the broker %s; starting it again", await self._fate())
            except OSError as error:
                log.error("the relay before the broker cannot be started: %s", error)
            await asyncio.sleep(RESTART_PAUSE_S)

    async def _fate(self) -> str:
        ours, theirs = socket.socketpair()
        with theirs:
            beats, unused = await asyncio.open_connection(sock=ours)
            process, patience = spawn(relay.serve, *self._arguments, theirs), _START_WITHIN
        try:
            while patience and not beats.at_eof():
                patience -= 1
                with suppress(TimeoutError):
                    if await asyncio.wait_for(beats.read(4096), _BEAT_WAIT_S):
                        patience = _STALLED_AFTER
                        self.up.set()
            return "has ended" if beats.at_eof() else "stalls"
        finally:
            self.up.clear()
            unused.close()
            process.kill()
            process.join()
