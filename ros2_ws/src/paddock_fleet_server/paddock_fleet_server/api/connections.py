"""Keeps clients that stall from using up the server's files, so that a stop always gets in.

uvicorn has no time limit for a request or a TLS handshake, and its limit on connections turns away
the newest, which may be the stop. Here the one that has kept the server waiting longest gives way.
"""

import asyncio
import logging
import socket
from collections import OrderedDict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from paddock_fleet_server import clock

log = logging.getLogger(__name__)
PATIENCE_S = 10.0  # for a request's head, and for each part of its body
SLOWEST_BODY_BYTES_PER_S = 2000
MOST_CONNECTIONS = 4096
# A connection that is told to end keeps its file until the event loop's next turn.
_MOST_ENDING = 32
_WARNING_PERIOD_S = 60.0
Peer = tuple[str, int]


class Listener(socket.socket):
    """Takes the place of `bound`. Run `expire()` as a task, and put the app through `watch`."""

    def __init__(self, bound: socket.socket, most: int) -> None:
        super().__init__(fileno=bound.detach())
        self._most, self._warn_at_s = most, 0.0
        self._open: dict[Peer, socket.socket] = {}
        self._ending: list[socket.socket] = []
        # Since when each has had no request, the longest first.
        self._idle: OrderedDict[Peer, float] = OrderedDict()
        # Those whose request waits for them to send or to read, in the same order.
        self._slow: OrderedDict[Peer, None] = OrderedDict()

    def accept(self) -> tuple[socket.socket, Any]:
        self._ending = [each for each in self._ending if each.fileno() >= 0]
        if len(self._ending) >= _MOST_ENDING:
            # The rest stay in the kernel's queue for one turn.
            self._ending.clear()
            raise BlockingIOError
        connection, address = super().accept()
        if len(self._open) >= self._most:
            self._make_room()
        peer = address[:2]
        self._forget(peer)
        self._open[peer], self._idle[peer] = connection, clock.now().s
        return connection, address

    async def expire(self) -> None:
        while True:
            await asyncio.sleep(PATIENCE_S / 10)
            self._forget_closed()
            since_s = clock.now().s - PATIENCE_S
            for peer in [peer for peer, idle_s in self._idle.items() if idle_s < since_s]:
                # The end of a long reply may still be on its way out.
                with suppress(OSError):
                    self._open[peer].shutdown(socket.SHUT_RD)

    def watch(self, app: ASGIApp) -> ASGIApp:
        async def watched(scope: Scope, receive: Receive, send: Send) -> None:
            peer = tuple(scope["client"] or ())
            connection, body = self._open.get(peer), _Body(scope["type"] == "http")

            async def receive_in_time() -> Message:
                if not body.unfinished:
                    return await receive()
                with self._waiting_for(peer):
                    return await body.next_part(receive)

            async def send_watched(message: Message) -> None:
                with self._waiting_for(peer):
                    await send(message)

            self._idle.pop(peer, None)
            try:
                await app(scope, receive_in_time, send_watched)
            finally:
                if connection is not None and self._open.get(peer) is connection:
                    self._idle[peer] = clock.now().s

        return watched

    @contextmanager
    def _waiting_for(self, peer: Peer) -> Iterator[None]:
        # One that has given way may still have its request read. Ending it again makes no room.
        if peer in self._open:
            self._slow[peer] = None
        try:
            yield
        finally:
            self._slow.pop(peer, None)

    def _make_room(self) -> None:
        self._forget_closed()
        if len(self._open) < self._most:
            return
        now_s = clock.now().s
        if now_s >= self._warn_at_s:
            self._warn_at_s = now_s + _WARNING_PERIOD_S
            log.warning("%d HTTP connections are open; closing those that stall", len(self._open))
        # From the longest list, or a crowd of one kind would push out the newcomer before it.
        busy = len(self._open) - len(self._idle) - len(self._slow)
        crowd: Collection[Peer] = self._idle if len(self._idle) > len(self._slow) else self._slow
        peer = next(iter(crowd if len(crowd) >= min(busy, self._most // 4) else self._open))
        if (connection := self._forget(peer)) is not None:
            self._ending.append(connection)
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _forget_closed(self) -> None:
        for peer in [peer for peer, each in self._open.items() if each.fileno() < 0]:
            self._forget(peer)

    def _forget(self, peer: Peer) -> socket.socket | None:
        self._idle.pop(peer, None)
        self._slow.pop(peer, None)
        return self._open.pop(peer, None)


class _Body:
    """Each byte earns a little time, up to `PATIENCE_S`, so a trickle runs out as silence does."""

    def __init__(self, unfinished: bool) -> None:
        self.unfinished, self._left_s = unfinished, PATIENCE_S

    async def next_part(self, receive: Receive) -> Message:
        began_s = clock.now().s
        try:
            async with asyncio.timeout(self._left_s):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, "the body came too slowly", {"Connection": "close"}) from None
        earned_s = len(message.get("body", b"")) / SLOWEST_BODY_BYTES_PER_S
        self._left_s = min(PATIENCE_S, self._left_s - (clock.now().s - began_s) + earned_s)
        self.unfinished = message.get("more_body", False)
        return message
