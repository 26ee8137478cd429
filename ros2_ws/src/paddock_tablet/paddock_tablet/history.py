"""What a page that joins late, or is loaded again, has missed: the messages and the car's trail."""

import math
from collections import deque

from paddock_core.geometry import Point
from paddock_tablet import reports

MAX_MESSAGES = 100
MAX_TRAIL = 2000
_TRAIL_STEP_M = 0.04
_LISTED = ("STATUS,", "T1_TARGET,", "T2_ARROW,")
_PASSING = ("STATUS,waiting: ", "STATUS,layout accepted")


class History:
    def __init__(self) -> None:
        self._messages: deque[tuple[float, str]] = deque(maxlen=MAX_MESSAGES)
        self._trail: deque[Point] = deque(maxlen=MAX_TRAIL)

    def note(self, lines: list[str], now_s: float) -> None:
        for line in lines:
            if line.startswith(_LISTED) and not line.startswith(_PASSING):
                self._messages.append((now_s, line))

    def pass_through(self, point: Point) -> None:
        is_new = not self._trail or math.dist(point, self._trail[-1]) >= _TRAIL_STEP_M
        if is_new and math.isfinite(sum(point)):
            self._trail.append(point)

    def clear_trail(self) -> None:
        self._trail.clear()

    def lines(self, now_s: float) -> list[str]:
        past = [reports.past(now_s - said_s, line) for said_s, line in self._messages]
        return [*reports.trail(list(self._trail)), reports.PAST, *past]
