"""Watches the heartbeats of the nodes that a mission cannot do without."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum
from functools import partial

from paddock_core.signals import Health, SerialLink
from paddock_ros import topics
from paddock_ros.component import Component

# Ticks further apart than this mean that we were stalled, and heartbeats may be waiting unread.
_OWN_STALL_S = 0.2


class Part(Enum):
    """In the order of blame: a dead link starves the controller, and a dead camera perception."""

    SERIAL = "the serial bridge"
    CAMERA = "the camera"
    CONTROLLER = "the controller"
    PERCEPTION = "perception"


@dataclass(frozen=True, slots=True, kw_only=True)
class _Beat:
    heard_s: float
    ok_s: float
    complaint: str | None


class Heartbeats:
    def __init__(self, mission: Component, needs: Collection[Part], silent_after_s: float) -> None:
        self._mission, self._silent_after_s = mission, silent_after_s
        self._needs = [part for part in Part if part in needs]
        self._beats: dict[Part, _Beat] = {}
        self._ticked_s = self._woke_s = 0.0
        mission.listen(topics.SERIAL_LINK, partial(self._hear, Part.SERIAL))
        mission.listen(topics.CAMERA_HEALTH, partial(self._hear, Part.CAMERA))
        mission.listen(topics.MOTION_HEALTH, partial(self._hear, Part.CONTROLLER))
        mission.listen(topics.PERCEPTION_HEALTH, partial(self._hear, Part.PERCEPTION))

    def tick(self) -> None:
        if self._mission.now_s - self._ticked_s > _OWN_STALL_S:
            self._woke_s = self._mission.now_s
        self._ticked_s = self._mission.now_s

    def unready(self) -> str | None:
        """Why a run cannot start, or None if it can."""
        for part in self._needs:
            if part not in self._beats:
                return f"{part.value} has not started"
            if reason := self._silence(part) or self._beats[part].complaint:
                return reason
        return None

    def fault(self) -> str | None:
        """Why a run cannot go on, or None if it can."""
        for part in self._needs:
            if reason := self._silence(part):
                return reason
            # These two complain of their inputs first; the input's own report names the cause.
            patient, beat = part in (Part.CONTROLLER, Part.PERCEPTION), self._beats[part]
            overdue = self._mission.now_s - beat.ok_s > 2 * self._silent_after_s
            if beat.complaint and (overdue or not patient):
                return beat.complaint
        return None

    def _hear(self, part: Part, health: Health | SerialLink) -> None:
        last, now_s = self._beats.get(part), self._mission.now_s
        ok_s = last.ok_s if last and not health.ok else now_s
        complaint = None if health.ok else f"{part.value} reports: {health.reason}"
        self._beats[part] = _Beat(heard_s=now_s, ok_s=ok_s, complaint=complaint)

    def _silence(self, part: Part) -> str | None:
        now_s = self._mission.now_s
        silent_s = now_s - self._beats[part].heard_s
        if silent_s > self._silent_after_s and now_s - self._woke_s > _OWN_STALL_S / 2:
            return f"{part.value} has been silent for over {self._silent_after_s:g} s"
        return None
