"""Puts what the cart has to say into its dialect, and holds back what must not be lost."""

from collections import deque
from collections.abc import Callable

import msgspec

from paddock_fleet_bridge.identity import Identity
from paddock_fleet_protocol.definition import Ack, Body, Event, Presence, Status
from paddock_fleet_protocol.messages import Packet, Stamper

MAX_HELD = 200
_MAX_TEXT = 500


class Voice:
    """`lost` counts the events and answers that did not fit while the link was down."""

    def __init__(self, identity: Identity, boot_id: str, send: Callable[[Packet], None]) -> None:
        self._identity, self._stamper, self._send = identity, Stamper(boot_id), send
        self._held: deque[tuple[Body, int]] = deque(maxlen=MAX_HELD)
        self._connections = 0
        self.linked = False
        self.lost = 0

    def will(self, wall_ms: int) -> Packet | None:
        """For a new connection, which the next `link_up` announces."""
        self._connections += 1
        return self._encode(self._presence(online=False), wall_ms)

    def link_up(self, wall_ms: int) -> None:
        self.linked = True
        self.say(self._presence(online=True), wall_ms)
        while self._held:
            self.say(*self._held.popleft())

    def say(self, data: Body, wall_ms: int, status: Status | None = None) -> None:
        if not self.linked:
            if isinstance(data, Ack | Event):
                self.lost += len(self._held) == MAX_HELD
                self._held.append((data, wall_ms))
        elif packet := self._encode(_fitted(data), wall_ms, status):
            self._send(packet)

    def _presence(self, online: bool) -> Presence:
        return Presence(online, f"{self._stamper.boot_id}-c{self._connections}")

    def _encode(self, data: Body, wall_ms: int, status: Status | None = None) -> Packet | None:
        who = self._identity
        stamp = self._stamper.next(wall_ms)
        return who.dialect.encode_up(who.facility, who.cart, data, stamp, status)


def _fitted(data: Body) -> Body:
    """Reasons quote other people's text, and a server drops a message with too much, or a NUL."""
    key = {Ack: "reason", Event: "text"}.get(type(data))
    if key is None or (text := getattr(data, key)) is None:
        return data
    return msgspec.structs.replace(data, **{key: text[:_MAX_TEXT].replace("\0", "")})
