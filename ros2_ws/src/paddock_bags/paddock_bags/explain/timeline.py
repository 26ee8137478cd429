"""The one timeline of a run: filtered first, then capped."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

from paddock_core.signals import Level

MAX_EVENTS = 10_000
MAX_TEXT = 500

Problem = tuple[float, str]
"""When it came, and a part of a sentence."""


@dataclass(frozen=True, slots=True)
class Event:
    t: float
    level: Level
    source: str
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    """An event must contain one of the texts in `grep`, in any letter case."""

    since_s: float = -math.inf
    until_s: float = math.inf
    level: Level = Level.INFO
    grep: tuple[str, ...] = ()

    def covers(self, t: float) -> bool:
        return self.since_s <= round(t, 3) <= self.until_s

    def admits(self, event: Event) -> bool:
        if event.level.value < self.level.value or not self.covers(event.t):
            return False
        line = f"{event.source} {event.text}".casefold()
        return not self.grep or any(text.casefold() in line for text in self.grep)


class Timeline:
    """Past the cap it keeps both ends: how a run began, and how it ended."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._first: list[Event] = []
        self._last: deque[Event] = deque(maxlen=MAX_EVENTS // 2)
        self._admitted = 0

    def add(self, event: Event) -> None:
        if self._selection.admits(event):
            self._admitted += 1
            if max(len(event.source), len(event.text)) > MAX_TEXT:
                event = Event(event.t, event.level, shorten(event.source), shorten(event.text))
            (self._first if len(self._first) < MAX_EVENTS // 2 else self._last).append(event)

    @property
    def events(self) -> list[Event]:
        return sorted([*self._first, *self._last], key=lambda event: event.t)

    @property
    def omitted(self) -> int:
        return max(0, self._admitted - MAX_EVENTS)


def explained(text: str, reason: str) -> str:
    return f"{text}: {reason}" if reason else text


def quantities(values: Mapping[str, float | None], unit: str) -> str:
    known = (f"{k.replace('_', ' ')} {v:.2f} {unit}" for k, v in values.items() if v is not None)
    return ", ".join(known) or "unknown"


def shorten(text: str) -> str:
    return text if len(text) <= MAX_TEXT else f"{text[: MAX_TEXT - 1]}…"
