"""The open links to tablets, and the ways to write to one or to all of them."""

from paddock_ros import topics
from paddock_ros.component import Component
from paddock_ros.port import Port, Priority, Write
from paddock_tablet import reports
from paddock_tablet.history import History
from paddock_tablet.session import PAGE_SEND, PageBytes, Session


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
