"""Puts what the cart has to say into its dialect, and holds back what must not be lost."""

from collections import deque
from collections.abc import Callable

import msgspec

from paddock_fleet_bridge.identity import Identity
from paddock_fleet_protocol.definition import Ack, Body, Event, Presence, Severity, Status
from paddock_fleet_protocol.guards import encode
from paddock_fleet_protocol.messages import Dropped, Packet, Stamper

MAX_HELD = 200
_MAX_TEXT = 500
# A dead link is noticed only after two keep-alives, and a dead server after two missed beacons.
_UNSURE_MS, _SILENCE_MS = 15_000, 5_000


class UplinkQueue:
    """`send` is also told what the dialect failed to write. `wall_ms` gives the time of day."""

    def __init__(
        self,
        who: Identity,
        boot_id: str,
        send: Callable[[Packet | Dropped], None],
        wall_ms: Callable[[], int],
    ) -> None:
        self._who, self._stamper, self._send, self._wall_ms = who, Stamper(boot_id), send, wall_ms
        self._held: deque[tuple[Body, int]] = deque(maxlen=MAX_HELD)
        self._unsure: deque[tuple[Packet, int]] = deque(maxlen=MAX_HELD)
        self._heard_ms: int | None = None  # None after a new connection
        self._connections = self._lost = 0
        self.linked = False

    def will(self) -> Packet | None:
        """What to leave with the broker. Ask before each attempt to connect."""
        self._connections += 1
        return self._encode(self._presence(online=False), self._wall_ms())

    def link_up(self) -> None:
        self.linked, self._heard_ms = True, None
        self.say(self._presence(online=True))
        while self._held:
            self._publish(*self._held.popleft())
        if self._lost:
            text = f"{self._lost} events and answers were lost while the link was down"
            self._lost = 0
            self.say(Event("REPORTS_LOST", Severity.WARNING, text))

    def server_heard(self) -> None:
        """After a gap, repeat the events that may have gone unheard. They keep their ids."""
        wall_ms = self._wall_ms()
        if self._heard_ms is None or wall_ms - self._heard_ms > _SILENCE_MS:
            for packet, _ in self._unsure:
                self._send(packet)
        self._heard_ms = wall_ms
        while self._unsure and abs(wall_ms - self._unsure[0][1]) > _UNSURE_MS:
            self._unsure.popleft()

    def say(self, data: Body, status: Status | None = None) -> None:
        if self.linked:
            self._publish(data, self._wall_ms(), status)
        elif isinstance(data, Ack | Event):
            self._lost += len(self._held) == MAX_HELD
            self._held.append((data, self._wall_ms()))

    def _publish(self, data: Body, wall_ms: int, status: Status | None = None) -> None:
        if packet := self._encode(_fitted(data), wall_ms, status):
            self._send(packet)
            if isinstance(data, Event):
                self._unsure.append((packet, wall_ms))

    def _presence(self, online: bool) -> Presence:
        return Presence(online, f"{self._stamper.boot_id}-c{self._connections}")

    def _encode(self, data: Body, wall_ms: int, status: Status | None = None) -> Packet | None:
        who, stamp = self._who, self._stamper.next(wall_ms)
        packet = encode(who.dialect, who.facility, who.cart, data, stamp, status)
        if isinstance(packet, Dropped):
            self._send(packet)
            return None
        return packet


def _fitted(data: Body) -> Body:
    """Reasons quote other people's text, and a server drops a message with too much, or a NUL."""
    key = {Ack: "reason", Event: "text"}.get(type(data))
    if key is None or (text := getattr(data, key)) is None:
        return data
    return msgspec.structs.replace(data, **{key: text[:_MAX_TEXT].replace("\0", "")})
