"""Listens for viewers, and passes each one's bytes to the server that its request has earned.

Foxglove's SDK shows neither the address that a viewer asked for nor the page that it is.
"""

import asyncio
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from email.parser import BytesHeaderParser

from paddock_core.network import copy_stream

_HEAD_S = 10.0
_RECHECK_S = 0.5


@dataclass(frozen=True, slots=True)
class Route:
    """The viewer is cut off once `holds` is false."""

    host: str
    port: int
    holds: Callable[[], bool] | None = None


class Proxy:
    """`route` gets the target and the origin of each request, on the proxy's own thread."""

    def __init__(self, listener: socket.socket, route: Callable[[str, str], Route]) -> None:
        self._listener, self._route = listener, route
        self._loop, self._closing = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._listen())

    async def _listen(self) -> None:
        server = await asyncio.start_server(self._serve, sock=self._listener)
        await self._closing.wait()
        server.close()

    async def _serve(self, viewer: asyncio.StreamReader, back: asyncio.StreamWriter) -> None:
        # A stray connection, a viewer that leaves, or the end of the proxy.
        with suppress(OSError, EOFError, asyncio.LimitOverrunError, asyncio.CancelledError):
            head = await asyncio.wait_for(viewer.readuntil(b"\r\n\r\n"), _HEAD_S)
            request, _, fields = head.partition(b"\r\n")
            target = request.decode("latin-1").partition(" ")[2].partition(" ")[0]
            origin = str(BytesHeaderParser().parsebytes(fields).get("Origin", ""))
            route = self._route(target, origin)
            server, onward = await asyncio.open_connection(route.host, route.port)
            onward.write(head)
            helpers = [asyncio.create_task(copy_stream(server, back))]
            if route.holds:
                helpers.append(asyncio.create_task(_cut_off(route.holds, back)))
            # Only this direction ends the rest, so that a viewer's last stop gets through.
            await copy_stream(viewer, onward)
            for helper in helpers:
                helper.cancel()
        back.transport.abort()


async def _cut_off(holds: Callable[[], bool], viewer: asyncio.StreamWriter) -> None:
    while holds():
        await asyncio.sleep(_RECHECK_S)
    viewer.transport.abort()
