"""Prepares a simulated run for a person with the tablet page, and leaves START to them."""

from collections.abc import Callable

from paddock_core.arena.layout import Arena
from paddock_core.arena.layout_rules import layout_line
from paddock_core.arena.mission import Phase
from paddock_core.settings.mission import Task1Settings
from paddock_sim.tablet.script import ScriptedTablet


class Steward(ScriptedTablet):
    """Sends the layout once the car is ready, and then waits for ever."""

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
