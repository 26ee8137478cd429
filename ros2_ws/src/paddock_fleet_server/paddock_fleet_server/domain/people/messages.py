"""Operators' messages to the in-cart screens. Each frame of a screen has all that are on show."""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace

from paddock_core.errors import InputError
from paddock_fleet_protocol.definition import Severity
from paddock_fleet_server.domain.output.outbox import Outbox
from paddock_fleet_server.domain.people.records import MessageRecord
from paddock_fleet_server.domain.records import Now

LONGEST_TEXT, USUAL_HOURS, LONGEST_HOURS = 200, 1, 24
# For one screen, and for all. Those to single carts so never keep out a warning to all.
MOST_AT_ONCE = 5
_HOUR_MS = 3_600_000


class Messages:
    def __init__(self, facility: str, outbox: Outbox, saved: Iterable[MessageRecord]) -> None:
        self._facility, self._outbox = facility, outbox
        self._by_cart: dict[str | None, list[MessageRecord]] = {}
        for each in saved:
            self._by_cart.setdefault(each.cart, []).append(each)

    def on_show(self, now: Now) -> list[MessageRecord]:
        """Newest first."""
        return self._for(list(self._by_cart), now)

    def on_screen(self, cart: str, now: Now) -> list[MessageRecord]:
        return self._for([None, cart], now)

    def send(
        self,
        text: str,
        cart: str | None,
        severity: Severity,
        until_ms: int | None,
        by: str,
        now: Now,
    ) -> MessageRecord:
        text = " ".join(text.split())
        if not 0 < len(text) <= LONGEST_TEXT:
            raise InputError(f"a message has 1 to {LONGEST_TEXT} characters, not {len(text)}")
        if any(unicodedata.category(each) in ("Cc", "Cs") for each in text):
            raise InputError("a message is plain text, with no control characters")
        if until_ms is None:
            until_ms = now.wall_ms + USUAL_HOURS * _HOUR_MS
        if not now.wall_ms < until_ms <= now.wall_ms + LONGEST_HOURS * _HOUR_MS:
            raise InputError(
                f"until_ms must lie within the next {LONGEST_HOURS} hours, in milliseconds since "
                f"1970; it is now {now.wall_ms}"
            )
        if len(self._for([cart], now)) >= MOST_AT_ONCE:
            raise InputError(
                f"there are {MOST_AT_ONCE} messages to {cart or 'all'} already; withdraw one first"
            )
        message = MessageRecord(
            facility=self._facility, id=self._outbox.new_id(now), cart=cart, text=text,
            severity=severity, until_ms=until_ms, created_by=by, created_ms=now.wall_ms,
        )  # fmt: skip
        self._by_cart.setdefault(cart, []).append(message)
        self._outbox.backlog.keep(message)
        return message

    def withdraw(self, message_id: str, by: str, now: Now) -> MessageRecord | None:
        """None if no such message is on show."""
        message = next((each for each in self.on_show(now) if each.id == message_id), None)
        if message is None:
            return None
        self._by_cart[message.cart].remove(message)
        message = replace(message, ended_ms=now.wall_ms, ended_by=by)
        self._outbox.backlog.keep(message)
        return message

    def _for(self, carts: Iterable[str | None], now: Now) -> list[MessageRecord]:
        found: list[MessageRecord] = []
        for cart in carts:
            if live := [m for m in self._by_cart.pop(cart, ()) if m.until_ms > now.wall_ms]:
                self._by_cart[cart] = live
                found += live
        return sorted(found, key=lambda each: each.id, reverse=True)
