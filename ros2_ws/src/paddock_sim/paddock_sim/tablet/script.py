"""Plays the person with the tablet: sends the layout and START, and notes what the car reports."""

from collections.abc import Callable

from paddock_core.arena.layout import Arena
from paddock_core.arena.layout_rules import layout_line
from paddock_core.lines import LineSplitter
from paddock_core.mission import Phase
from paddock_core.settings.mission import Task1Settings
from paddock_tablet.commands import MAX_LINE_BYTES

# On a slow machine the planner's first compilation takes minutes.
_READY_WITHIN_S = 240.0
# On top of the longest that the mission goes without sending its state.
_SLACK_S = 10.0


class ScriptedTablet:
    """Knows only the tablet's lines. `show` is told of each, for a progress display."""

    def __init__(
        self,
        arena: Arena | None,
        mission: Task1Settings,
        show: Callable[[str], None] = lambda _: None,
    ) -> None:
        """It sends the `arena`, if there is one, before START."""
        self.reports: list[tuple[int, int]] = []
        self.time_s = self.last_report_s = 0.0
        self.done = False
        self.complaint = ""
        self._arena, self._show = arena, show
        looking_s = mission.look_s + mission.enlarged_look_s
        self._patience_s = max(mission.planner_timeout_s, looking_s) + _SLACK_S
        self._splitter = LineSplitter(MAX_LINE_BYTES)
        self._phase = Phase.WAITING
        self._status = "the tablet heard nothing"
        self._deadline_s: float | None = None
        self._started_s: float | None = None
        self.running = False

    @property
    def finished(self) -> bool:
        return self.done or bool(self.complaint)

    @property
    def completed(self) -> bool:
        return self.done and self._phase is Phase.DONE

    def hear(self, data: bytes, now_s: float) -> bytes:
        """Take what the car has sent, which may be nothing, and return what to send to it."""
        if self.finished:
            return b""
        self._deadline_s = self._deadline_s or now_s + _READY_WITHIN_S
        if self._started_s is not None:
            self.time_s = now_s - self._started_s
        answers = [self._on_line(line, now_s) for line in self._splitter.feed(data) if line]
        if now_s > self._deadline_s:
            what = "the mission fell silent" if self.running else "the run never started"
            self.complaint = f"{what}; its last status: {self._status}"
        return "".join(answers).encode()

    def _on_line(self, line: str, now_s: float) -> str:
        self._show(line)
        match line.split(","):
            case ["T1_STATE" | "T2_STATE" | "MISSION_STATE", phase, *_]:
                return self._on_phase(Phase(phase), now_s)
            case ["TARGET", obstacle, symbol] | ["T2_ARROW", obstacle, _, symbol, _]:
                # The car repeats its results after a reconnection.
                if (report := (int(obstacle), int(symbol))) not in self.reports:
                    self.reports.append(report)
                    self.last_report_s = self.time_s
            case ["STATUS", text]:
                self._status = text
            case ["DONE"]:
                self.done = True
        return ""

    def _on_phase(self, phase: Phase, now_s: float) -> str:
        before, self._phase = self._phase, phase
        self.running |= phase.running
        if self.running:
            self._deadline_s = now_s + self._patience_s
        # A node that stumbles just then has START refused, so each return to idle gets another.
        if not self.running and phase is Phase.IDLE and before is not Phase.IDLE:
            self._started_s, self._deadline_s = now_s, now_s + self._patience_s
            return f"{layout_line(self._arena)}\nSTART\n" if self._arena else "START\n"
        return ""


class LayoutSender(ScriptedTablet):
    """Sends the layout once the car is ready, and leaves START to a person with the page."""

    def __init__(
        self, arena: Arena | None, mission: Task1Settings, on_ready: Callable[[], None]
    ) -> None:
        super().__init__(arena, mission)
        self._on_ready = on_ready
        self._ready = False

    def hear(self, data: bytes, now_s: float) -> bytes:
        return b"" if self._ready else super().hear(data, now_s)

    def _on_phase(self, phase: Phase, now_s: float) -> str:
        if self._ready or phase is not Phase.IDLE:
            return ""
        self._ready = True
        self._on_ready()
        return f"{layout_line(self._arena)}\n" if self._arena else ""
