"""Notices a node that falls silent while the others go on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from paddock_ros import topics
from paddock_ros.channels import Topic

NODES: dict[Topic[Any], str] = {
    topics.SERIAL_LINK: "serial bridge",
    topics.MOTION_HEALTH: "motion controller",
    topics.CAMERA_HEALTH: "camera node",
    topics.PERCEPTION_HEALTH: "perception node",
}
SILENT_AFTER_S = 0.45
_MISSED_BEATS = 3
# When nothing at all was recorded it is the recorder that stalled, and no node is to blame.
_LONGEST_STEP_S = 0.2


@dataclass(slots=True)
class _Heartbeat:
    first_s: float
    last_s: float
    beats: int = 1
    unheard_s: float = 0.0
    silent: bool = False

    @property
    def overdue(self) -> bool:
        period_s = (self.last_s - self.first_s) / max(1, self.beats - 1)
        return self.beats > 1 and self.unheard_s > _MISSED_BEATS * period_s


class Heartbeats:
    def __init__(self) -> None:
        self._nodes: dict[Topic[Any], _Heartbeat] = {}
        self._now_s = 0.0

    def beat(self, topic: Topic[Any], t: float) -> bool:
        """True if this ends a silence."""
        node = self._nodes.get(topic)
        if node is None or node.silent:
            self._nodes[topic] = _Heartbeat(t, t)
            return node is not None
        node.last_s, node.beats, node.unheard_s = t, node.beats + 1, 0.0
        return False

    def advance(self, t: float) -> Iterator[tuple[Topic[Any], float]]:
        """The heartbeats that have now been silent too long, and when each was last heard."""
        step_s = min(max(0.0, t - self._now_s), _LONGEST_STEP_S)
        self._now_s = t
        for topic, node in self._nodes.items():
            node.unheard_s += step_s
            if node.unheard_s > SILENT_AFTER_S and not node.silent and node.overdue:
                node.silent = True
                yield topic, node.last_s
