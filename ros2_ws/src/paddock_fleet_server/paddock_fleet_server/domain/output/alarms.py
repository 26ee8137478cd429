"""A facility's open alarms: each opens once, and closes when its cause ends."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from paddock_fleet_protocol.definition import Event, Severity
from paddock_fleet_server.domain.output.outbox import Outbox
from paddock_fleet_server.domain.records import KEPT_OF_TEXT, AlarmKind, AlarmRecord, Now

_EVENT_ALARMS_PER_CART = 32
# An alarm that comes back this soon, with nobody having seen it, is the same alarm.
_REOPENS_WITHIN_S = 600.0


class Alarms:
    def __init__(self, facility: str, outbox: Outbox, still_open: Iterable[AlarmRecord]) -> None:
        self._facility, self._outbox = facility, outbox
        self._open: dict[str, dict[tuple[AlarmKind, str], AlarmRecord]] = {}
        self._closed: dict[tuple[str, AlarmKind, str], tuple[AlarmRecord, float]] = {}
        for alarm in still_open:
            self._open.setdefault(alarm.cart, {})[alarm.kind, alarm.subject] = alarm

    def __iter__(self) -> Iterator[AlarmRecord]:
        return (alarm for alarms in self._open.values() for alarm in alarms.values())

    def open(
        self,
        cart: str,
        kind: AlarmKind,
        text: str,
        now: Now,
        subject: str = "",
        severity: Severity = Severity.WARNING,
    ) -> None:
        known = self._open.get(cart, {}).get((kind, subject))
        if known is None and (last := self._lately_closed((cart, kind, subject), now)):
            self._put(replace(last, severity=severity, text=text, times=last.times + 1))
        elif known is None:
            name = self._outbox.new_id(now)
            self._put(
                AlarmRecord(self._facility, name, cart, kind, subject, severity, text, now.wall_ms)
            )
        elif severity == Severity.CRITICAL != known.severity:
            # Whoever acknowledged the warning has not seen this.
            unseen = replace(known, acknowledged_ms=None, acknowledged_by=None)
            self._put(replace(unseen, severity=severity, text=text))

    def close(self, cart: str, kind: AlarmKind, now: Now, subject: str = "") -> None:
        if (alarms := self._open.get(cart)) and (alarm := alarms.pop((kind, subject), None)):
            self._outbox.backlog.keep(replace(alarm, closed_ms=now.wall_ms))
            if alarm.acknowledged_by is None:
                self._closed[cart, kind, subject] = alarm, now.s

    def set(self, cart: str, kind: AlarmKind, text: str | None, now: Now) -> None:
        """Open with a text, and closed without."""
        if text is None:
            self.close(cart, kind, now)
        else:
            self.open(cart, kind, text, now)

    def event(self, cart: str, event: Event, now: Now) -> None:
        if event.severity == Severity.INFO:
            return
        codes = [code for kind, code in self._open.get(cart, ()) if kind is AlarmKind.EVENT]
        subject, text = event.code, f"{event.code}: {event.text}" if event.text else event.code
        if subject not in codes and len(codes) >= _EVENT_ALARMS_PER_CART:
            subject, text = "", "more kinds of event than there are alarms for; see the traffic"
        self.open(cart, AlarmKind.EVENT, text[:KEPT_OF_TEXT], now, subject, event.severity)

    def acknowledge(self, alarm_id: str, by: str, now: Now) -> AlarmRecord | None:
        """None if no such alarm is open. One with no end of its own is closed by this."""
        alarm = next((alarm for alarm in self if alarm.id == alarm_id), None)
        if alarm is None or alarm.acknowledged_by is not None:
            return alarm
        alarm = replace(alarm, acknowledged_ms=now.wall_ms, acknowledged_by=by)
        self._put(alarm)
        if alarm.kind in (AlarmKind.EVENT, AlarmKind.ROUND_FAILED):
            self.close(alarm.cart, alarm.kind, now, alarm.subject)
            return replace(alarm, closed_ms=now.wall_ms)
        return alarm

    def _lately_closed(self, key: tuple[str, AlarmKind, str], now: Now) -> AlarmRecord | None:
        alarm, closed_s = self._closed.pop(key, (None, 0.0))
        return alarm if now.s - closed_s <= _REOPENS_WITHIN_S else None

    def _put(self, alarm: AlarmRecord) -> None:
        self._open.setdefault(alarm.cart, {})[alarm.kind, alarm.subject] = alarm
        self._outbox.backlog.keep(alarm)
