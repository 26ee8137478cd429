"""The rounds that have not ended. Each change to one is stored."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from paddock_fleet_server.domain.day.trip import Trip
from paddock_fleet_server.domain.output.alarms import Alarms
from paddock_fleet_server.domain.output.outbox import Outbox
from paddock_fleet_server.domain.records import AlarmKind, Now, RoundRecord, RoundState


class RoundBook:
    def __init__(self, outbox: Outbox, alarms: Alarms, saved: Iterable[RoundRecord]) -> None:
        self._outbox, self._alarms = outbox, alarms
        self.open = {each.id: each for each in saved}
        self._of_cart: dict[str, set[str]] = {}
        for each in self.open.values():
            self._of_cart.setdefault(each.cart, set()).add(each.id)

    def of(self, cart: str) -> list[RoundRecord]:
        """The one under way, then the others by their start."""
        if not (ids := self._of_cart.get(cart)):
            return []
        return sorted(
            (self.open[each] for each in ids),
            key=lambda each: (each.state is RoundState.SCHEDULED, each.start_ms, each.id),
        )

    def leaving(self, cart: str, now: Now) -> RoundRecord | None:
        """Its first round whose request has begun to leave."""
        return next((each for each in self.of(cart) if each.group_start_ms <= now.wall_ms), None)

    def has(self, cart: str) -> bool:
        return bool(self._of_cart.get(cart))

    def put(self, record: RoundRecord, **changes: Any) -> RoundRecord:
        record = self.open[record.id] = replace(record, **changes)
        self._of_cart.setdefault(record.cart, set()).add(record.id)
        self._outbox.backlog.keep(record)
        return record

    def note(self, trip: Trip, **changes: Any) -> None:
        """Bring the trip's round up to date, if it has one."""
        if record := self.open.get(trip.round_id or ""):
            self.put(record, **_figures(trip), **changes)

    def end(
        self, round_id: str, state: RoundState, reason: str | None, trip: Trip | None, now: Now
    ) -> RoundRecord:
        """`trip` is its cart's."""
        figures = {}
        if trip is not None and trip.round_id == round_id:
            figures, trip.round_id = _figures(trip), None
        ending = {"state": state, "reason": reason, "ended_ms": now.wall_ms}
        record = self.put(self.open[round_id], **ending, **figures)
        del self.open[round_id]
        self._of_cart[record.cart].discard(round_id)
        if state is RoundState.FAILED:
            text = f"its round has failed: {reason}"
            self._alarms.open(record.cart, AlarmKind.ROUND_FAILED, text, now)
        return record


def _figures(trip: Trip) -> dict[str, Any]:
    used_pct = None if trip.used_pct is None else round(trip.used_pct, 2)
    return {"distance_m": round(trip.distance_m, 1), "charge_pct": used_pct}
