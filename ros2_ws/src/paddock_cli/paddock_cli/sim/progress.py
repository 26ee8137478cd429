"""Shows a run's progress on standard error, from the lines that the tablet gets."""

import time

from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn

from paddock_cli.options import notices

_COMPILING = " (the planner compiles for about 30 s the first time)"


class RunProgress(Progress):
    """A terminal gets a bar; a pipe gets only the lines that stay."""

    def __init__(self, obstacles: int, plans: bool) -> None:
        text = TextColumn("{task.description}", markup=False)
        super().__init__(
            *(SpinnerColumn(), BarColumn(20), MofNCompleteColumn(), text),
            console=notices,
            transient=True,
            disable=not notices.is_terminal,
            redirect_stdout=False,
        )
        self._task = self.add_task("starting" + _COMPILING * plans, total=obstacles or None)
        self._step = ""
        self._results: set[str] = set()
        self._started_s = self._heard_s = time.perf_counter()

    @property
    def wall_s(self) -> float:
        """From START to the last line, so it leaves out start-up as the run's own time does."""
        return self._heard_s - self._started_s

    def say(self, text: str) -> None:
        notices.print(text, style="dim")

    def _show_step(self, text: str, detail: str = "") -> None:
        if text != self._step and self.disable:
            self.say(text)
        self._step = text
        self.update(self._task, description=text + detail)

    def _show_result(self, text: str) -> None:
        """The car repeats a result until its photograph is acknowledged."""
        if text not in self._results:
            self._results.add(text)
            notices.print(text)
            self.advance(self._task)

    def hear(self, line: str) -> None:
        self._heard_s = time.perf_counter()
        match line.split(","):
            case ["T1_STATE" | "T2_STATE" | "MISSION_STATE", "IDLE", *_]:
                self._started_s = self._heard_s
            case ["T1_STATE", "DRIVING", leg, legs, obstacle, face, remaining_cm]:
                text = f"leg {leg} of {legs}: to obstacle {obstacle}, face {face}"
                self._show_step(text, f", {remaining_cm} cm to go")
            case ["MISSION_STATE", "DRIVING", *_]:
                self._show_step("driving")
            case ["T1_STATE", "PLANNING" | "LOOKING" | "DONE" | "FAILED" as phase, *_]:
                self.update(self._task, description=phase.lower())
            case ["T1_TARGET", obstacle, symbol, name, *_]:
                self._show_result(f"obstacle {obstacle} shows {name} (id {symbol})")
            case ["T2_STATE", "DRIVING" | "LOOKING", _, text, seconds]:
                self._show_step(text, f", {seconds} s")
            case ["T2_ARROW", obstacle, side, *_]:
                self._show_result(f"arrow {obstacle} points {side.lower()}")
            case ["STATUS", text] if self._step:
                self.say(text)
