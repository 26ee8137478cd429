"""Decides when one receiver is told of which alarms, and in what words."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from paddock_fleet_protocol.definition import Severity
from paddock_fleet_server.domain.records import AlarmRecord

MOST_LINES, MOST_WAITING = 10, 10_000
# So many notices at once, and then one in so many seconds. What comes between goes in the next.
URGENT, ROUTINE = (10, 10.0), (5, 60.0)
_FIRST_RETRY_S, _LAST_RETRY_S = 2.0, 60.0
# An alarm that comes back keeps its id for this long.
_REMEMBERED_S = 600.0
_KEPT_OF_TEXT = 200
_MENTION = re.compile(r"@(?=[\w&!])")


@dataclass(frozen=True, slots=True)
class Notice:
    title: str
    body: str
    critical: bool


@dataclass(slots=True)
class _Allowance:
    burst: int
    every_s: float
    _full_at_s: float = -math.inf

    def take(self, now_s: float) -> bool:
        full_at_s = max(self._full_at_s, now_s) + self.every_s
        if allowed := full_at_s - now_s <= self.burst * self.every_s + 1e-6:
            self._full_at_s = full_at_s
        return allowed


@dataclass(slots=True)
class _Known:
    alarm: AlarmRecord
    open_at_s: float  # when it was last seen to be open
    told_at_s: float | None = None


class Notices:
    """Show it the open alarms often. Ask for `next`, and say how that went before asking again.

    Warnings that were open `at_start` have been told by the last run.
    """

    def __init__(
        self,
        at_start: Iterable[AlarmRecord],
        again_s: float,
        time_of: Callable[[AlarmRecord], str],
        now_s: float,
    ) -> None:
        self._again_s, self._time_of = again_s, time_of
        self._known = {a.id: _Known(a, now_s, now_s) for a in at_start if not _is_critical(a)}
        self._urgent, self._routine = _Allowance(*URGENT), _Allowance(*ROUTINE)
        self._seen_at_s, self._retry_at_s, self._retry_s = now_s, now_s, _FIRST_RETRY_S
        self._on_its_way: list[_Known] = []
        self.dropped = 0  # alarms that ended untold while too many waited

    def see(self, alarms: Iterable[AlarmRecord], now_s: float) -> None:
        self._seen_at_s, count = now_s, 0
        for alarm in alarms:
            known = self._known.get(alarm.id)
            if alarm.acknowledged_by is not None:
                self._known.pop(alarm.id, None)
                continue
            count += 1
            if known is None or _is_critical(alarm) > _is_critical(known.alarm):
                self._known[alarm.id] = _Known(alarm, now_s)
            else:
                known.alarm, known.open_at_s = alarm, now_s
        if len(self._known) > count:
            self._forget(now_s)

    def next(self, now_s: float) -> Notice | None:
        if now_s < self._retry_at_s:
            return None
        new = [each for each in self._known.values() if each.told_at_s is None]
        unheeded = [
            (each.told_at_s, each)
            for each in self._known.values()
            if each.told_at_s is not None and _is_critical(each.alarm) and self._is_open(each)
        ]
        # All come again together, or each would make a notice of its own.
        due = any(now_s - told_at_s >= self._again_s for told_at_s, _ in unheeded)
        told = new + [each for _, each in unheeded if due]
        urgent = any(_is_critical(each.alarm) for each in new)
        if not told or not (self._urgent if urgent else self._routine).take(now_s):
            return None
        self._on_its_way = told
        return self._worded(told)

    def delivered(self, now_s: float) -> None:
        for each in self._on_its_way:
            each.told_at_s = now_s
        self._retry_s = _FIRST_RETRY_S

    def failed(self, now_s: float) -> None:
        self._retry_at_s = now_s + self._retry_s
        self._retry_s = min(2 * self._retry_s, _LAST_RETRY_S)

    def _is_open(self, known: _Known) -> bool:
        return known.open_at_s == self._seen_at_s

    def _forget(self, now_s: float) -> None:
        ended = [each for each in self._known.values() if each.open_at_s != now_s]
        untold = [each for each in ended if each.told_at_s is None]
        gone = [e for e in ended if e.told_at_s is not None and now_s - e.open_at_s > _REMEMBERED_S]
        if (excess := len(untold) - MOST_WAITING) > 0:
            gone += sorted(untold, key=lambda each: _is_critical(each.alarm))[:excess]
            self.dropped += excess
        for each in gone:
            del self._known[each.alarm.id]

    def _worded(self, told: list[_Known]) -> Notice:
        def importance(each: _Known) -> tuple[bool, bool, bool, int]:
            is_new = each.told_at_s is None
            return _is_critical(each.alarm), is_new, self._is_open(each), each.alarm.opened_ms

        told = sorted(told, key=importance, reverse=True)
        first, critical = told[0].alarm, sum(_is_critical(each.alarm) for each in told)
        if len(told) == 1:
            what = f"{first.facility} {first.cart}: {first.kind.replace('_', ' ')}"
        else:
            where = ", ".join(sorted({each.alarm.facility for each in told}))
            what = f"{where}: {len(told)} alarms" + (f", {critical} critical" if critical else "")
        again = ", still unacknowledged" if all(e.told_at_s is not None for e in told) else ""
        lines = [self._line(each) for each in told[:MOST_LINES]]
        lines += [f"and {len(told) - MOST_LINES} more"] if len(told) > MOST_LINES else []
        return Notice(
            f"{first.severity.capitalize()}{again}: {what}", "\n".join(lines), critical > 0
        )

    def _line(self, known: _Known) -> str:
        alarm = known.alarm
        since = "" if self._is_open(known) else " (it has ended)"
        head = f"{self._time_of(alarm)} {alarm.severity} {alarm.facility} {alarm.cart} {alarm.kind}"
        return f"{head}: {_harmless(alarm.text)}{since}"


def _is_critical(alarm: AlarmRecord) -> bool:
    return alarm.severity == Severity.CRITICAL


def _harmless(text: str) -> str:
    """A cart's words forge no line of their own, and call nobody in a chat."""
    printable = "".join(each if each.isprintable() else " " for each in text[:_KEPT_OF_TEXT])
    return _MENTION.sub("@ ", " ".join(printable.split()))
