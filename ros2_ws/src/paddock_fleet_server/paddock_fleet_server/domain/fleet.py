"""The one ingest point: every message is counted, then refused with a reason or given a cart."""

from collections.abc import Collection, Mapping
from enum import StrEnum

from paddock_core.errors import InputError
from paddock_fleet_protocol.definition import Position
from paddock_fleet_protocol.messages import MAX_PAYLOAD_BYTES, Dropped, DropReason, Uplink
from paddock_fleet_server.domain.backlog import BACKLOG, Tally
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.domain.outlet import Outlet
from paddock_fleet_server.domain.records import Now, PositionRow, Saved
from paddock_fleet_server.domain.session import Verdict

_TELEMETRY = ("position", "status")
_KEPT_OF_TOPIC = 512
_KEPT_OF_TOO_LARGE_BYTES = 1024


class Refusal(StrEnum):
    """The reasons beyond the codecs' own `DropReason` and the backlog's."""

    DUPLICATE = "duplicate"
    REGRESSION = "regression"
    UNKNOWN_FACILITY = "unknown_facility"
    RATE_LIMITED = "rate_limited"
    TOO_MANY_CARTS = "too_many_carts"


class Fleet:
    def __init__(self, outlet: Outlet, saved: Mapping[str, Saved], now: Now) -> None:
        self.backlog, self._limits = outlet.backlog, outlet.limits
        self.facilities = {name: Facility(name, outlet, each, now) for name, each in saved.items()}
        self.unplaced = Tally()  # of what belongs to no facility
        self.served_elsewhere: Collection[str] = ()
        self._ingest = outlet.dialects.ingest
        # For each sender, when its second ends and how many messages it has sent in it.
        self._seconds: dict[tuple[str | None, str | None], list[float]] = {}
        self._tidy_at_s = now.s

    def receive(self, topic: str, payload: bytes, retained: bool, now: Now) -> None:
        message = self._ingest(topic, payload)
        facility = self.facilities.get(message.facility or "")
        if facility is not None:
            tally, sender = facility.tally, (message.facility, message.cart)
        elif message.facility in self.served_elsewhere:
            return
        else:
            tally, sender = self.unplaced, (None, None)
        tally.received += 1
        second = self._seconds.get(sender)
        if second is None or now.s >= second[0]:
            second = self._seconds[sender] = [now.s + 1.0, 0]
        second[1] += 1
        if second[1] > self._limits.messages_per_s:
            tally.dropped[Refusal.RATE_LIMITED] += 1
            return

        reason: tuple[str, str] | None
        if facility is None and message.facility is not None:
            reason = Refusal.UNKNOWN_FACILITY, f"this server does not run {message.facility}"
        elif isinstance(message, Dropped):
            reason = message.reason, message.detail.replace("\0", "")
            if message.reason is DropReason.TOO_LARGE:
                payload = payload[:_KEPT_OF_TOO_LARGE_BYTES]
        else:
            reason = self._accept(message, topic, payload, retained, now)
        if reason is not None:
            tally.dropped[reason[0]] += 1
            cart_ms = message.ts_ms if isinstance(message, Uplink) else None
            row = (
                sender[0], message.cart, "up", topic[:_KEPT_OF_TOPIC], payload[:MAX_PAYLOAD_BYTES],
                retained, now.wall_ms, cart_ms, str(reason[0]), reason[1],
            )  # fmt: skip
            self.backlog.add((row, None, None, True))

    def shed(self, topic: str, payload: bytes) -> None:
        """Only count a message for which there is no room."""
        facility = self.facilities.get(self._ingest(topic, payload).facility or "")
        tally = self.unplaced if facility is None else facility.tally
        tally.received += 1
        tally.dropped[BACKLOG] += 1

    def tick(self, now: Now) -> None:
        for facility in self.facilities.values():
            facility.tick(now)
        if now.s >= self._tidy_at_s:
            self._tidy_at_s = now.s + 1.0
            self._seconds = {who: each for who, each in self._seconds.items() if now.s < each[0]}

    def _accept(
        self, message: Uplink, topic: str, payload: bytes, retained: bool, now: Now
    ) -> tuple[str, str] | None:
        facility = self.facilities[message.facility]
        try:
            cart = facility.admit(message.cart)
        except InputError as error:
            return Refusal.TOO_MANY_CARTS, str(error)
        verdict = facility.hear(cart, message, hash(payload) or 1, retained, now)
        if verdict is Verdict.DUPLICATE:
            return Refusal.DUPLICATE, "its id was seen before"
        if verdict is Verdict.REGRESSION:
            return Refusal.REGRESSION, "a newer message was seen before"
        name, data, cart_ms, server_ms = facility.name, message.data, message.ts_ms, now.wall_ms
        place: PositionRow | None = None
        # A retained position comes again at every start, and would be in the track each time.
        if type(data) is Position and cart_ms is not None and not retained:
            place = (
                name, cart.id, cart_ms, server_ms, data.lat, data.lon, data.heading_deg,
                data.speed_mps, data.course, data.hole,
            )  # fmt: skip
        row = name, cart.id, "up", topic, payload, retained, server_ms, cart_ms, None, None
        self.backlog.add((row, place, facility.tally, message.stream in _TELEMETRY))
        return None
