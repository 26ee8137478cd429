"""Cuts a tablet's bytes into lines, also where its app ends a line with nothing but a silence."""

import math

from paddock_core.errors import InputError
from paddock_core.lines import LineSplitter
from paddock_tablet.commands import MAX_LINE_BYTES, Button, Command, parse

BUTTON_SILENCE_S = 0.1
NUMBER_SILENCE_S = 0.5
"""More of a number or a list may be on its way: `FW:10` may become `FW:100`."""
SCRAP_SILENCE_S = 3.0
"""For what is no command yet. Also for a number, from an app that does end such lines."""
_WHOLE_WORDS = (Button.START, Button.RESET)


class LineReader:
    def __init__(self) -> None:
        self._splitter = LineSplitter(MAX_LINE_BYTES)
        self._ends_lines = False
        self._due_s = math.inf

    def feed(self, data: bytes, now_s: float) -> list[str | None]:
        """As `LineSplitter.feed`."""
        lines = self._end_line() if self._begins_anew(data) else []
        ended = self._splitter.feed(data)
        self._ends_lines |= any(line and line.strip() for line in ended)
        if not self._splitter.pending:
            self._due_s = math.inf
        elif (command := _command(self._splitter.pending)) is Button.STOP:
            self._due_s = now_s
        elif command in _WHOLE_WORDS:
            self._due_s = now_s + BUTTON_SILENCE_S
        else:
            is_likely_whole = command is not None and not self._ends_lines
            self._due_s = now_s + (NUMBER_SILENCE_S if is_likely_whole else SCRAP_SILENCE_S)
        return lines + ended

    def poll(self, now_s: float) -> list[str | None]:
        """The line that a silence has ended, if there is one."""
        return self._end_line() if now_s >= self._due_s else []

    def _begins_anew(self, data: bytes) -> bool:
        """Whether `data` is a command of its own, and cannot be the rest of the unfinished one."""
        pending, first = self._splitter.pending, data.partition(b"\n")[0]
        if not pending or (command := _command(first)) is None:
            return False
        # Anything may follow the word STOP, and anything may come before it.
        return Button.STOP in (command, _command(pending)) or _command(pending + first) is None

    def _end_line(self) -> list[str | None]:
        self._due_s = math.inf
        return self._splitter.feed(b"\n")


def _command(line: bytes) -> Command | None:
    try:
        return parse(line[:MAX_LINE_BYTES].decode("utf-8-sig", "replace"))
    except InputError:
        return None
