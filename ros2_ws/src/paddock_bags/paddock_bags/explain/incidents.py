"""What befell the car in a run, whether or not it got over it."""

import math
import re
from collections import deque
from collections.abc import Callable

from paddock_bags.explain.timeline import Event, Problem, explained, shorten
from paddock_core.signals import Health, Level, LogLine, SerialLink
from paddock_core.site.route import Fix, RoutePhase, RouteState
from paddock_missions.explanation import Listener
from paddock_ros import topics

NOISE = "bytes from the board were lost or garbled on the serial link"

# One or two bad lines come with any start or reboot.
_BAD_LINES, _BAD_WITHIN_S = 3, 10.0
_BULLSEYE = re.compile(r"face (\w) of obstacle (\d+) has a bullseye")
_NO_ARROW = re.compile(r"(arrow \d) was not read; ")


class Incidents(Listener):
    """Keeps the first of the newest run. The tablet's loss ends no run, so it is kept apart."""

    def __init__(self, tell: Callable[[Event], None]) -> None:
        self.bad_lines = 0
        self.first: Problem | None = None
        self.tablet: Problem | None = None
        self._tell = tell
        self._running = self._tablet_up = self._fixed = self._noisy = False
        self._ended_s = math.inf
        self._counted: int | None = None
        self._bad_at_s: deque[float] = deque(maxlen=_BAD_LINES)
        self.listen(topics.START, self._on_start)
        self.listen(topics.RESULT, self._on_result)
        self.listen(topics.SERIAL_LINK, self._on_link)
        self.listen(topics.ROSOUT, self._on_log)
        self.listen(topics.FIX, self._on_fix)
        self.listen(topics.ROUTE_STATE, self._on_route)
        self.listen(topics.TABLET_LINK, self._on_tablet)

    def note(self, t: float, text: str) -> None:
        """It may be told long after `t`."""
        if t < self._ended_s and (self.first is None or t < self.first[0]):
            self.first = t, shorten(text)

    def report(self, t: float, source: str, text: str) -> None:
        """Note it, and put it in the timeline."""
        self._tell(Event(t, Level.WARN, source, text))
        self.note(t, text)

    def _on_start(self, t: float, _: None) -> None:
        if not self._running:
            self._running, self._ended_s = True, math.inf
            if not (self._noisy and t - self._bad_at_s[-1] < _BAD_WITHIN_S):
                self.first = None
            self.tablet = None

    def _on_result(self, t: float, _: object) -> None:
        self._running, self._ended_s = False, t

    def _on_link(self, t: float, link: SerialLink) -> None:
        if (count := link.bad_lines) == self._counted:
            return
        new = 0 if self._counted is None else max(count - self._counted, 0)
        self._counted, self.bad_lines, times_s = count, self.bad_lines + new, self._bad_at_s
        if times_s and t - times_s[-1] > _BAD_WITHIN_S:
            self._noisy = False
        times_s.extend([t] * min(new, _BAD_LINES))
        if not self._noisy and len(times_s) == _BAD_LINES and t - times_s[0] <= _BAD_WITHIN_S:
            self._noisy = True
            self.report(times_s[0], "serial", NOISE)

    def _on_log(self, t: float, line: LogLine) -> None:
        if found := _BULLSEYE.match(line.text):
            face, obstacle = found.groups()
            self.note(t, f"obstacle {obstacle} was given the wrong face: {face} has a bullseye")
        elif found := _NO_ARROW.match(line.text):
            self.note(t, f"{found[1]} was not read, as when it is covered or missing")

    def _on_fix(self, t: float, fix: Fix) -> None:
        had, self._fixed = self._fixed, fix.point is not None
        if had and not self._fixed:
            self.report(t, "receiver", "the satellite fix was lost")

    def _on_route(self, t: float, state: RouteState) -> None:
        """A receiver that falls silent says nothing itself."""
        if state.phase is RoutePhase.DRIVING:
            self._running = True
        elif self._running and "satellite fix" in state.detail:
            self.note(t, "the satellite fix was lost")

    def _on_tablet(self, t: float, link: Health) -> None:
        if self._tablet_up and not (link.ok or t >= self._ended_s or self.tablet):
            self.tablet = t, shorten(explained("the tablet dropped out", link.reason))
        self._tablet_up = link.ok
