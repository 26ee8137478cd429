"""The links to tablets, by the serial port or a page's WebSocket, and the ways to write to them."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from paddock_core.arena.layout import Arena
from paddock_core.geometry import Point
from paddock_core.settings import Settings
from paddock_ros import topics
from paddock_ros.channels import Channel, Port, Priority, Write
from paddock_ros.component import Component
from paddock_tablet import reports
from paddock_tablet.aliases.translator import Translator
from paddock_tablet.line_reader import LineReader
from paddock_tablet.photo_sender import PhotoSender

SERIAL_CHUNK_BYTES = 384
"""As a line, this takes 46 ms at 115,200 bit/s."""
PAGE_CHUNK_BYTES = 3000
MAX_MESSAGES = 100
MAX_TRAIL = 2000
MAX_WAITING = 40
"""Past so many lines that wait for an app, only results and the run's end are added."""
_TRAIL_STEP_M = 0.04
_LISTED = ("STATUS,", "T1_TARGET,", "T2_ARROW,")
_PASSING = ("STATUS,waiting: ", "STATUS,layout accepted")


@dataclass(frozen=True, slots=True)
class PageBytes:
    page: int
    data: bytes


PAGE_JOINED = Channel[int]("page:joined")
PAGE_LEFT = Channel[int]("page:left")
PAGE_RECEIVED = Channel[PageBytes]("page:received")
PAGE_SEND = Channel[PageBytes]("page:send")


class Session:
    """`page` is None for the serial port. `extended` is set by `HELLO,2`."""

    def __init__(self, settings: Settings, page: int | None) -> None:
        self.page = page
        chunk_bytes = SERIAL_CHUNK_BYTES if page is None else PAGE_CHUNK_BYTES
        self.photo_sender = PhotoSender(settings.tablet, chunk_bytes)
        self.translator = Translator(settings, settings.tablet.aliases if page is None else "")
        self.restore_allowed_s = -math.inf
        self.begin()

    def begin(self) -> None:
        """What was acknowledged stays so: the same app may be back."""
        # Half a line from before a gap must not join the first line after it.
        self.reader = LineReader(self.translator)
        self.waiting = deque[str]()
        self.extended = False
        self.restore_asked = True
        self.photos_asked = False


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

    def __init__(self, bridge: Component, serial: Port, arena: Callable[[], Arena]) -> None:
        self._bridge, self._serial, self._arena = bridge, serial, arena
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

    def on_tick(self) -> None:
        """One translated line at a time, because most apps take each read for one message."""
        if (session := self.sessions.get(None)) and session.waiting:
            self._bridge.emit(self._serial.send, Write(session.waiting.popleft().encode()))

    def write(
        self, session: Session, lines: list[str], priority: Priority = Priority.NORMAL
    ) -> None:
        if session.translator.translates_reports:
            for line in lines:
                theirs = session.translator.to_theirs(line, self._arena())
                # The run's time ends when the last id shows.
                if line.startswith("TARGET"):
                    session.waiting.extendleft(reversed(theirs))
                elif len(session.waiting) < MAX_WAITING or line == reports.DONE:
                    session.waiting += theirs
        elif lines and session.page is None:
            self._bridge.emit(self._serial.send, Write(reports.encode(lines), priority))
        elif lines and session.page is not None:
            self._bridge.emit(PAGE_SEND, PageBytes(session.page, reports.encode(lines)))
