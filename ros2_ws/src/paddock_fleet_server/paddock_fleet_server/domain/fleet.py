"""The one ingest point: every message is counted, then refused with a reason or given a cart."""

from collections.abc import Collection, Iterator, Mapping
from enum import StrEnum

from paddock_core.errors import InputError
from paddock_fleet_protocol.definition import Position, Presence
from paddock_fleet_protocol.messages import MAX_PAYLOAD_BYTES, DropReason, Uplink
from paddock_fleet_server.domain.carts.session import Verdict
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.domain.output.backlog import BACKLOG, Tally
from paddock_fleet_server.domain.output.outbox import Outbox
from paddock_fleet_server.domain.rate_meter import RateMeter, Sender
from paddock_fleet_server.domain.records import Now, PositionRow, Saved

_TELEMETRY = ("position", "status")
_KEPT_OF_TOPIC = 512
_KEPT_OF_CUT_BYTES = 1024  # also of one that is too large
_CUT = "only its start is kept: the cart sent over `kept_kb_per_s`"
_DUPLICATE, _REGRESSION = Verdict.DUPLICATE, Verdict.REGRESSION


class Refusal(StrEnum):
    """The reasons beyond the codecs' own `DropReason` and the backlog's."""

    DUPLICATE = "duplicate"
    REGRESSION = "regression"
    UNKNOWN_FACILITY = "unknown_facility"
    RATE_LIMITED = "rate_limited"
    TOO_MANY_CARTS = "too_many_carts"
    RETIRED = "retired"


class Fleet:
    def __init__(self, outbox: Outbox, saved: Mapping[str, Saved], now: Now) -> None:
        self.backlog, self._limits = outbox.backlog, outbox.limits
        self.facilities = {name: Facility(name, outbox, each, now) for name, each in saved.items()}
        self.unplaced = Tally()  # of what belongs to no facility
        self.served_elsewhere: Collection[str] = ()
        self._ingest = outbox.dialects.ingest
        self._meter, self._tidy_at_s = RateMeter(self._limits), now.s
        # A cart whose connection ended with the last run may repeat what that run has stored.
        self._heard_before = {name: each.heard for name, each in saved.items() if each.heard}
        self._forget_at_s = now.s + self._limits.duplicate_window_s

    def receive(self, topic: str, payload: bytes, retained: bool, now: Now) -> None:
        second = self._meter.muted.get(topic)
        if second is not None and now.s < second.ends_s:
            second.messages += 1
            second.size += len(payload)
            second.tally.received += 1
            second.tally.dropped[Refusal.RATE_LIMITED] += 1
            return
        message = self._ingest(topic, payload)
        facility = self.facilities.get(message.facility or "")
        if facility is not None:
            tally, sender = facility.tally, (message.facility, message.cart)
        elif message.facility in self.served_elsewhere:
            return
        else:
            tally, sender = self.unplaced, (None, None)
        tally.received += 1
        size = len(payload)
        second = self._meter.count(sender, tally, size, now.s)
        if second.messages > second.allowed:
            tally.dropped[Refusal.RATE_LIMITED] += 1
            self._meter.mute(topic, second)
            return
        # Or one cart's bulk would push all others out of the backlog and the traffic.
        cut = size > _KEPT_OF_CUT_BYTES and second.size > 1000 * self._limits.kept_kb_per_s

        reason: tuple[str, str] | None
        if facility is None and message.facility is not None:
            reason = Refusal.UNKNOWN_FACILITY, f"this server does not run {message.facility}"
            if meant := self._meant(message.facility, message.cart):
                sender, reason = (meant, message.cart), (reason[0], f"{reason[1]}; write {meant}")
        elif isinstance(message, Uplink):
            reason = self._accept(message, topic, payload, retained, cut, now)
        else:
            reason = message.reason, message.detail.replace("\0", "")
            if message.reason is DropReason.TOO_LARGE:
                payload, cut = payload[:_KEPT_OF_CUT_BYTES], False
        if reason is not None:
            tally.dropped[reason[0]] += 1
            if cut:
                payload = payload[:_KEPT_OF_CUT_BYTES]
                reason = reason[0], f"{reason[1]}; {_CUT}"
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

    def flooders(self, now: Now) -> frozenset[Sender]:
        """Whose messages the broker should keep from the server."""
        return self._meter.blocked(now.s)

    def steps(self, now: Now) -> Iterator[None]:
        """A tick in short steps, between which messages and commands may come."""
        for (name, cart), cut_off in self._meter.judge(now.s):
            facility = self.facilities.get(name or "")
            if facility is not None and cart in facility.carts:
                facility.liveness.cut_off(facility.carts[cart], cut_off, now)
        for facility in self.facilities.values():
            yield from facility.steps(now)
        if now.s >= self._forget_at_s:
            self._heard_before = {}
        if now.s >= self._tidy_at_s:
            self._tidy_at_s = now.s + 1.0
            self._meter.tidy(now.s)

    def _meant(self, name: str, cart: str | None) -> str | None:
        """The facility in whose traffic its people will look for that cart."""
        alike = (each for each in self.facilities.values() if each.name.lower() == name.lower())
        return next((each.name for each in alike if cart in each.carts), None)

    def _accept(
        self, message: Uplink, topic: str, payload: bytes, retained: bool, cut: bool, now: Now
    ) -> tuple[str, str] | None:
        facility = self.facilities[message.facility]
        if (
            self._heard_before
            and hash((message.cart, payload)) in self._heard_before.get(facility.name, ())
            and not (retained or type(message.data) is Presence)
        ):
            return Refusal.DUPLICATE, "it was stored before the server restarted"
        if message.cart in facility.retired and (
            retained or (type(message.data) is Presence and not message.data.online)
        ):
            return Refusal.RETIRED, "the last word of a cart that was retired"
        try:
            cart = facility.carts.get(message.cart) or facility.admit(message.cart)
        except InputError as error:
            return Refusal.TOO_MANY_CARTS, str(error)
        adapted = message.dialect in facility.adapters.makers
        if adapted and (fault := facility.adapters.complete(cart, message, retained)):
            return fault.reason, fault.detail
        verdict = facility.hear(cart, message, hash(payload) or 1, retained, now)
        if adapted:
            facility.adapters.heard(cart, message, verdict, now)
        if verdict is _DUPLICATE:
            return Refusal.DUPLICATE, "its id was seen before"
        if verdict is _REGRESSION:
            return Refusal.REGRESSION, "a newer message was seen before"
        name, data, cart_ms, server_ms = facility.name, message.data, message.ts_ms, now.wall_ms
        place: PositionRow | None = None
        # A retained position comes again at every start, and would be in the track each time.
        if type(data) is Position and cart_ms is not None and not retained:
            place = (
                name, cart.id, cart_ms, server_ms, data.lat, data.lon, data.heading_deg,
                data.speed_mps, data.course, data.hole,
            )  # fmt: skip
        kept, detail = (payload[:_KEPT_OF_CUT_BYTES], _CUT) if cut else (payload, message.note)
        row = name, cart.id, "up", topic, kept, retained, server_ms, cart_ms, None, detail
        self.backlog.add((row, place, facility.tally, message.stream in _TELEMETRY))
        return None
