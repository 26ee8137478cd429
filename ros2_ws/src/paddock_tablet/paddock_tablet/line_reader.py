"""Cuts a tablet's bytes into lines, also where its app ends a line with nothing but a silence."""

import math

from paddock_core.errors import InputError
from paddock_core.lines import LineSplitter
from paddock_core.signals import Velocity
from paddock_tablet.aliases.translator import Translator
from paddock_tablet.commands import MAX_LINE_BYTES, Button, parse

WHOLE_SILENCE_S = 0.1
"""For what more bytes could not change: `START`, `RESET`, a `VEL` with no speed, or JSON."""
NUMBER_SILENCE_S = 0.5
"""More of a number or a list may be on its way: `FW:10` may become `FW:100`."""
SCRAP_SILENCE_S = 3.0
"""For what is no command yet. Also for a number, from an app that does end such lines."""

_STOP_SILENCE_S = 0.0


class LineReader:
    def __init__(self, translator: Translator) -> None:
        self._translator = translator
        self._splitter = LineSplitter(MAX_LINE_BYTES)
        self._ends_lines = False
        self._fed_s = -math.inf
        self._due_s: float | None = None

    def feed(self, data: bytes, now_s: float) -> list[str | None]:
        """As `LineSplitter.feed`."""
        lines = self._end_line() if self._begins_anew(data, now_s) else []
        ended = self._splitter.feed(data)
        self._ends_lines |= any(line and line.strip() for line in ended)
        self._fed_s = now_s
        self._due_s = None if data.endswith(b"\n") else now_s + self._silence_s()
        return lines + ended

    def poll(self, now_s: float) -> list[str | None]:
        """The line that a silence has ended, if there is one."""
        return self._end_line() if self._due_s is not None and now_s >= self._due_s else []

    def _silence_s(self) -> float:
        silence_s = self._command_silence_s(self._splitter.pending)
        if silence_s is None or (silence_s == NUMBER_SILENCE_S and self._ends_lines):
            return SCRAP_SILENCE_S
        return silence_s

    def _command_silence_s(self, line: bytes) -> float | None:
        """None for what is no command."""
        text = line[:MAX_LINE_BYTES].decode("utf-8-sig", "replace")
        try:
            ours = self._translator.to_ours(text)
            commands = [parse(each) for each in ours.lines]
        except InputError:
            return None
        match commands:
            case [Button.STOP]:
                return _STOP_SILENCE_S
            case [Button.START | Button.RESET | Velocity(speed_mps=0)] if ours.lines == (text,):
                return WHOLE_SILENCE_S
        return NUMBER_SILENCE_S if ours.may_grow else WHOLE_SILENCE_S

    def _begins_anew(self, data: bytes, now_s: float) -> bool:
        """Whether `data` is a command of its own, and cannot be the rest of the unfinished one."""
        pending, first = self._splitter.pending, data.partition(b"\n")[0]
        if self._due_s is None or (silence_s := self._command_silence_s(first)) is None:
            return False
        if _STOP_SILENCE_S in (silence_s, before_s := self._command_silence_s(pending)):
            return True
        # `RESTART` in two pieces is no `START`.
        is_over = before_s is not None or now_s - self._fed_s >= NUMBER_SILENCE_S
        return is_over and (not pending or self._command_silence_s(pending + first) is None)

    def _end_line(self) -> list[str | None]:
        self._due_s = None
        return self._splitter.feed(b"\n")
