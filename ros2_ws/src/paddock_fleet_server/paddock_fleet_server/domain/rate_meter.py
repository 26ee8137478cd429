"""Counts what each sender sends within a second, and cuts off a cart that floods.

A cart that is cut off is not heard at all. When its time is over it is on trial: its messages
are counted again, and only if they stay calm is it heard. So one that floods on never comes back.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from paddock_fleet_server.domain.limits import Limits
from paddock_fleet_server.domain.output.backlog import Tally

Sender = tuple[str | None, str | None]
FIRST_CUT_S, TRIAL_S = 60.0, 5.0
_LONGEST_CUT_S, _FORGIVEN_AFTER_S = 480.0, 3600.0
# A cart may send so many seconds of the flood rate at once, as when it empties its queue.
_BURST_S = 10.0
_MUTED_TOPICS = 16  # of one sender


@dataclass(slots=True)
class OneSecond:
    ends_s: float
    tally: Tally
    allowed: int  # messages
    excess_s: float  # what it had sent beyond the flood rate before, in seconds of that rate
    messages: int = 0
    size: int = 0
    muted: int = 0


class RateMeter:
    def __init__(self, limits: Limits) -> None:
        self._allowed = limits.messages_per_s
        # Lower limits save storage. They do not make a flood of what a server takes with ease.
        self._flood_messages = 10 * max(limits.messages_per_s, Limits().messages_per_s)
        self._flood_bytes = 4000 * max(limits.kept_kb_per_s, Limits().kept_kb_per_s)
        self._seconds: dict[Sender, OneSecond] = {}
        # Topics whose sender is over its limit. Until that second ends, nothing is decoded.
        self.muted: dict[str, OneSecond] = {}
        self._trial_at_s: dict[Sender, float] = {}  # of those who are cut off
        self._last_cut: dict[Sender, tuple[float, float]] = {}  # its start and its length

    def count(self, sender: Sender, tally: Tally, size: int, now_s: float) -> OneSecond:
        second = self._seconds.get(sender)
        if second is None or now_s >= second.ends_s:
            allowed = 0 if sender in self._trial_at_s else self._allowed
            excess_s = 0.0
            # This is on the way of nearly every message, so a calm sender is spared the sums.
            if (
                second
                and allowed
                and (
                    second.excess_s or second.messages > allowed or second.size > self._flood_bytes
                )
            ):
                excess_s = max(0.0, self._excess_s(second, now_s))
            second = self._seconds[sender] = OneSecond(now_s + 1.0, tally, allowed, excess_s)
        second.messages += 1
        second.size += size
        return second

    def mute(self, topic: str, second: OneSecond) -> None:
        if second.muted < _MUTED_TOPICS:
            second.muted += 1
            self.muted[topic] = second

    def judge(self, now_s: float) -> Iterator[tuple[Sender, bool]]:
        """Who is cut off as of now (True), or heard again (False). Ask several times a second."""
        for who, second in self._seconds.items():
            trial_at_s = self._trial_at_s.get(who)
            if trial_at_s is not None:
                if now_s >= trial_at_s and self._load_s(second) > 1.0:
                    self._cut(who, now_s)
            elif who[1] is not None and self._load_s(second) > _BURST_S:
                self._cut(who, now_s)
                second.allowed = 0
                yield who, True
        for who in [who for who, at_s in self._trial_at_s.items() if now_s >= at_s + TRIAL_S]:
            del self._trial_at_s[who]
            yield who, False

    def blocked(self, now_s: float) -> frozenset[Sender]:
        """Whose messages the broker need not pass on: cut off, and not on trial."""
        return frozenset(who for who, at_s in self._trial_at_s.items() if now_s < at_s)

    def tidy(self, now_s: float) -> None:
        self._seconds = {
            who: each
            for who, each in self._seconds.items()
            if now_s < each.ends_s or (each.allowed and self._excess_s(each, now_s) > 0)
        }
        self.muted = {topic: each for topic, each in self.muted.items() if now_s < each.ends_s}
        self._last_cut = {
            who: cut for who, cut in self._last_cut.items() if now_s < cut[0] + _FORGIVEN_AFTER_S
        }

    def _cut(self, who: Sender, now_s: float) -> None:
        last = self._last_cut.get(who)
        length_s = min(2 * last[1], _LONGEST_CUT_S) if last else FIRST_CUT_S
        self._last_cut[who], self._trial_at_s[who] = (now_s, length_s), now_s + length_s

    def _load_s(self, second: OneSecond) -> float:
        own_s = max(second.messages / self._flood_messages, second.size / self._flood_bytes)
        return second.excess_s + own_s

    def _excess_s(self, second: OneSecond, now_s: float) -> float:
        return self._load_s(second) - (now_s - second.ends_s + 1.0)
