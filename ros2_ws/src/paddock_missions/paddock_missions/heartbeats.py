"""Watches the heartbeats of the nodes that a mission cannot do without."""

from dataclasses import dataclass
from enum import Enum

from paddock_core.signals import Health

# Ticks further apart than this mean that we were stalled, and heartbeats may be waiting unread.
_OWN_STALL_S = 0.2


class Part(Enum):
    """In the order of blame: a dead link starves the controller, and a dead camera perception."""

    SERIAL = "the serial bridge"
    CAMERA = "the camera"
    CONTROLLER = "the controller"
    PERCEPTION = "perception"


@dataclass(frozen=True, slots=True)
class _Beat:
    heard_s: float
    ok_s: float
    health: Health


class Vitals:
    def __init__(self, silent_after_s: float) -> None:
        self._silent_after_s = silent_after_s
        self._beats: dict[Part, _Beat] = {}
        self._ticked_s = self._woke_s = 0.0

    def hear(self, part: Part, health: Health, now_s: float) -> None:
        last = self._beats.get(part)
        ok_s = last.ok_s if last and not health.ok else now_s
        self._beats[part] = _Beat(now_s, ok_s, health)

    def tick(self, now_s: float) -> None:
        if now_s - self._ticked_s > _OWN_STALL_S:
            self._woke_s = now_s
        self._ticked_s = now_s

    def unready(self, now_s: float) -> str | None:
        """Why a run cannot start, or None if it can."""
        for part in Part:
            if part not in self._beats:
                return f"{part.value} has not started"
            if reason := self._silence(part, now_s) or self._complaint(part):
                return reason
        return None

    def fault(self, now_s: float) -> str | None:
        """Why a run cannot go on, or None if it can."""
        for part in Part:
            if reason := self._silence(part, now_s):
                return reason
            # These two complain of their inputs first; the input's own report names the cause.
            patient = part in (Part.CONTROLLER, Part.PERCEPTION)
            overdue = now_s - self._beats[part].ok_s > 2 * self._silent_after_s
            if (overdue or not patient) and (reason := self._complaint(part)):
                return reason
        return None

    def _silence(self, part: Part, now_s: float) -> str | None:
        silent_s = now_s - self._beats[part].heard_s
        if silent_s > self._silent_after_s and now_s - self._woke_s > _OWN_STALL_S / 2:
            return f"{part.value} has been silent for over {self._silent_after_s:g} s"
        return None

    def _complaint(self, part: Part) -> str | None:
        health = self._beats[part].health
        return None if health.ok else f"{part.value} reports: {health.reason}"
