"""The open links to tablets, and the ways to write to one or to all of them."""

import math
from collections import deque

from paddock_core.geometry import Point
from paddock_ros import topics
from paddock_ros.channels import Port, Priority, Write
from paddock_ros.component import Component
from paddock_tablet import reports
from paddock_tablet.session import PAGE_SEND, PageBytes, Session

MAX_MESSAGES = 100
MAX_TRAIL = 2000
_TRAIL_STEP_M = 0.04
_LISTED = ("STATUS,", "T1_TARGET,", "T2_ARROW,")
_PASSING = ("STATUS,waiting: ", "STATUS,layout accepted")


class History:
    """What a page that joins late, or is loaded again, has missed: the messages and the trail."""

    def __init__(self) -> None:
        self._messages: deque[tuple[float, str]] = deque(maxlen=MAX_MESSAGES)
        self.trail: deque[Point] = deque(maxlen=MAX_TRAIL)

    def note(self, lines: list[str], now_s: float) -> None:
        for line in lines:
            if line.startswith(_LISTED) and not line.startswith(_PASSING):
                self._messages.append((now_s, line))

    def pass_through(self, point: Point) -> None:
        is_new = not self.trail or math.dist(point, self.trail[-1]) >= _TRAIL_STEP_M
        if is_new and math.isfinite(sum(point)):
            self.trail.append(point)

    def lines(self, now_s: float) -> list[str]:
        past = [reports.past(now_s - said_s, line) for said_s, line in self._messages]
        return [*reports.trail(list(self.trail)), reports.PAST, *past]


class Links:
    """`sessions` are by page, with None for the serial port."""

    def __init__(self, bridge: Component, serial: Port) -> None:
        self._bridge, self._serial = bridge, serial
        self.sessions: dict[int | None, Session] = {}
        self.history = History()

    def say(self, text: str) -> None:
        self.send([reports.status(text)])

    def send(self, lines: list[str], only: Session | None = None) -> None:
        for session in [only] if only else self.sessions.values():
            self.write(session, lines)
        if only is None:
            self.history.note(lines, self._bridge.now_s)
        if self.sessions:
            for line in lines:
                self._bridge.emit(topics.TABLET_TX, line)

    def send_extended(self, lines: list[str]) -> None:
        for session in self.sessions.values():
            if session.extended:
                self.write(session, lines)

    def write(
        self, session: Session, lines: list[str], priority: Priority = Priority.NORMAL
    ) -> None:
        if lines and session.page is None:
            self._bridge.emit(self._serial.send, Write(reports.encode(lines), priority))
        elif lines and session.page is not None:
            self._bridge.emit(PAGE_SEND, PageBytes(session.page, reports.encode(lines)))
