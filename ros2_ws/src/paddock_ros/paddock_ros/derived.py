"""Says again in ROS's standard types what the components say in their own: plans and health.

Hosts add these topics, so no component spends time on them, and no journal holds them.
"""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

from paddock_core.path import DrivePath
from paddock_core.settings import Settings
from paddock_core.signals import (
    Condition,
    Diagnostic,
    Diagnostics,
    Health,
    KeyValue,
    SerialLink,
    StampedPath,
    Stops,
)
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_ros.channels import Channel, Topic
from paddock_ros.component import Component

PATHS: dict[Channel[Any], Topic[StampedPath]] = {
    topics.PLAN: topics.PLAN_PATH,
    topics.FOLLOW_PATH.request: topics.MOTION_PATH,
}
UNPUBLISHED = Channel[Topic[Any]]("diagnostics:unpublished")
"""A topic whose node has gone. One that is latched has no heartbeat that could be missed."""

# A long path gets longer steps, so that drawing it does not hold up the mission's node.
_STEP_M, _STEPS = 0.05, 100
_STALE_S = 2.0
# Each part's name, and how bad its fault is.
_PARTS: dict[Topic[Any], tuple[str, Condition]] = {
    topics.STOPS: ("emergency stop", Condition.ERROR),
    topics.SERIAL_LINK: ("motor board", Condition.ERROR),
    topics.MOTION_HEALTH: ("controller", Condition.ERROR),
    topics.CAMERA_HEALTH: ("camera", Condition.ERROR),
    topics.PERCEPTION_HEALTH: ("perception", Condition.ERROR),
    topics.PLANNER_HEALTH: ("planner", Condition.ERROR),
    topics.FLEET_LINK: ("fleet link", Condition.ERROR),
    topics.TABLET_LINK: ("tablet", Condition.WARN),
    topics.LAPTOP_PERCEPTION: ("laptop's perception", Condition.WARN),
    topics.LAPTOP_PLANNER: ("laptop's planner", Condition.WARN),
}
_ESSENTIAL: tuple[Topic[Any], ...] = topics.SERIAL_LINK, topics.MOTION_HEALTH


def as_path(source: Channel[Any], value: Any, now_s: float) -> StampedPath:
    """What was said on one of `PATHS`."""
    pieces: list[DrivePath] = (
        [leg.path for leg in value.legs] if source is topics.PLAN else [value.value.path]
    )
    step_m = max(_STEP_M, sum(piece.length_m for piece in pieces) / _STEPS)
    try:
        poses = tuple(point.pose for piece in pieces for point in piece.waypoints(step_m))
    except ValueError:
        poses = ()  # not finite: the controller refuses it, and says why
    return StampedPath(stamp_s=now_s, poses=poses)


class HealthMonitor(Component):
    """Publishes `/diagnostics` as REP 107 has it, for the parts that are `expected` or heard."""

    def __init__(self, settings: Settings, expected: Iterable[Topic[Any]] = _ESSENTIAL) -> None:
        super().__init__("health_monitor", 1.0, [topics.DIAGNOSTICS])
        self._hardware_id = settings.fleet.cart or "vehicle"
        self._heard: dict[Topic[Any], tuple[Health | SerialLink, float]] = {}
        self._faults: dict[Topic[Any], str] = {}
        self._gone = set(expected)
        for topic in _PARTS:
            self.listen(topic, partial(self._hear, topic))
        self.listen(UNPUBLISHED, self._on_unpublished)

    def on_tick(self) -> None:
        self.emit(topics.DIAGNOSTICS, Diagnostics(self.now_s, tuple(self._report())))
        self._faults.clear()

    def _hear(self, topic: Topic[Any], value: Health | SerialLink | Stops) -> None:
        health = Health(not value.latched, value.describe()) if isinstance(value, Stops) else value
        self._heard[topic] = health, self.now_s
        self._gone.discard(topic)
        # Kept until the next report, so that a fault between two reports shows.
        if not health.ok:
            self._faults[topic] = health.reason

    def _on_unpublished(self, topic: Topic[Any]) -> None:
        if topic in self._heard:
            self._gone.add(topic)

    def _report(self) -> Iterator[Diagnostic]:
        for topic, (name, severity) in _PARTS.items():
            health, heard_s = self._heard.get(topic, (None, self.now_s))
            silent = not topic.delivery.latched and self.now_s - heard_s > _STALE_S
            if silent or topic in self._gone:
                condition, text = Condition.STALE, "no longer heard" if health else "not yet heard"
            elif health and (topic in self._faults or not health.ok):
                condition, text = severity, self._faults.get(topic, health.reason)
            elif health:
                condition, text = Condition.OK, "OK"
            else:
                continue
            fields = asdict(health).items() if health else ()
            counts = tuple(KeyValue(k, str(v)) for k, v in fields if k not in ("ok", "reason"))
            yield Diagnostic(condition, f"paddock: {name}", text, self._hardware_id, counts)


def derive_on(bus: Bus, settings: Settings) -> None:
    """Give a bus that has not yet run the derived topics, as a ROS graph has them."""

    def show(source: Channel[Any], value: object) -> None:
        bus.publish(PATHS[source], as_path(source, value, bus.now_s))

    for source in PATHS:
        bus.subscribe(source, partial(show, source))
    # A kinematic body has no motor board to miss.
    bus.add(HealthMonitor(settings, filter(bus.has_speaker, _ESSENTIAL)))
