"""Follows stops, links and nodes, to say what first went wrong and was not put right."""

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

from paddock_bags.explain.heartbeats import NODES, Heartbeats
from paddock_bags.explain.narrator import ORDERLY
from paddock_bags.explain.timeline import Event, explained, shorten
from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.signals import Health, Level, LogLine, SerialLink, Stop, Stops
from paddock_core.site.route import BOOTED
from paddock_missions.explanation import Listener
from paddock_ros import topics
from paddock_ros.channels import Topic

_PARTS: dict[Topic[Any], tuple[str, str]] = {
    topics.SERIAL_LINK: ("serial", "the serial link"),
    topics.TABLET_LINK: ("tablet", "the tablet link"),
    topics.MOTION_HEALTH: ("motion", "the motion controller"),
    topics.CAMERA_HEALTH: ("camera", "the camera"),
    topics.PERCEPTION_HEALTH: ("perception", "perception"),
    topics.PLANNER_HEALTH: ("planner", "the planner"),
    topics.FLEET_LINK: ("fleet", "the link to the fleet's broker"),
}
# The others go down because one of these has.
_LINKS = (topics.SERIAL_LINK, topics.CAMERA_HEALTH, topics.FLEET_LINK)
_REMEMBERED = 1000
# A node logs a fault just before it publishes it, and what it publishes says it better.
_LOG_LEAD_S = 0.1
# The controller misses the board's readings sooner than the bridge gives the link up.
_LINK_LAG_S = 1.0
_STALE = (MotionStatus.STALE_POSE, MotionStatus.STALE_SENSORS)


@dataclass(slots=True)
class Fault:
    rank: tuple[float, int]
    t: float
    text: str
    cleared_s: float | None = None


class Faults(Listener):
    def __init__(
        self, tell: Callable[[Event], None], on_incident: Callable[[float, str], None]
    ) -> None:
        """`on_incident` is told of what went wrong by itself, and not because of something else."""
        self.estops = self.obstacle_stops = self.reboots = self.watchdog_stops = 0
        self.drops: Counter[Topic[Any]] = Counter()
        self._tell, self._on_incident = tell, on_incident
        self._heartbeats = Heartbeats()
        self._healthy: dict[Topic[Any], bool] = {}
        self._link: SerialLink | None = None
        self._latched: set[str] = set()
        self._order = count()
        self._active: dict[object, Fault] = {}
        self._cleared: deque[Fault] = deque(maxlen=_REMEMBERED)
        for topic in _PARTS:
            self.listen(topic, partial(self._on_health, topic))
        # These too show that the recording goes on, and so that a node is silent.
        for topic in topics.ESTOP, topics.STOPS, topics.MOTION_RESULT, topics.ROSOUT, topics.START:
            self.handlers.append((topic, self._notice_silence, None))
        self.listen(topics.SERIAL_LINK, self._on_board)
        self.listen(topics.ESTOP, self._on_stop)
        for inherited in False, True:
            self.listen(topics.STOPS, partial(self._on_latched, inherited), inherited)
        self.listen(topics.MOTION_RESULT, self._on_motion)
        self.listen(topics.ROSOUT, self._on_log)
        self.listen(topics.START, lambda t, _: self._clear_setbacks(t))

    def first_active_at(self, t: float) -> Fault | None:
        """A fault from which the car had recovered by `t` is not what ended its run."""
        faults = [*self._active.values(), *self._cleared]
        active = [f for f in faults if f.t <= t and (f.cleared_s is None or f.cleared_s >= t)]
        return min(active, key=lambda fault: fault.rank, default=None)

    def _notice_silence(self, t: float, _: object = None) -> None:
        for silent, since_s in self._heartbeats.advance(t):
            text = f"the {NODES[silent]} fell silent: {silent.name} stopped while others went on"
            self._report((silent, "silent"), Event(since_s, Level.ERROR, _PARTS[silent][0], text))

    def _on_log(self, t: float, line: LogLine) -> None:
        if line.level.value >= Level.ERROR.value:
            self._raise("log", t, f"{line.source} logged an error: {line.text}")

    def _on_health(self, topic: Topic[Any], t: float, health: Health | SerialLink) -> None:
        self._notice_silence(t)
        if topic in NODES and self._heartbeats.beat(topic, t):
            self._clear((topic, "silent"), t)
            self._tell(Event(t, Level.INFO, _PARTS[topic][0], f"the {NODES[topic]} is heard again"))
        was_ok, self._healthy[topic] = self._healthy.get(topic), health.ok
        if health.ok == was_ok:
            return
        source, part = _PARTS[topic]
        if health.ok:
            self._clear(topic, t)
            self._tell(Event(t, Level.INFO, source, f"{part} is up"))
            return
        self.drops[topic] += bool(was_ok)
        text = explained(f"{part} {'went down' if was_ok else 'was not up'}", health.reason)
        if was_ok and topic in _LINKS:
            self._on_incident(t, text)
        stale = self._active.get("stale")
        if topic is topics.SERIAL_LINK and stale and t - stale.t < _LINK_LAG_S:
            stale.text = shorten(text)
        # After START the car needs no tablet, so its loss ends no run.
        if topic is topics.TABLET_LINK:
            self._tell(Event(t, Level.WARN if was_ok else Level.INFO, source, text))
        else:
            self._report(topic, Event(t, Level.ERROR if was_ok else Level.INFO, source, text))

    def _on_board(self, t: float, link: SerialLink) -> None:
        before, self._link = self._link or link, link
        if link.reboots > before.reboots:
            self.reboots += link.reboots - before.reboots
            text = "the motor board rebooted"
            self._report("board", Event(t, Level.ERROR, "serial", text))
            self._on_incident(t, text)
        if link.watchdog_stops > before.watchdog_stops:
            self.watchdog_stops += link.watchdog_stops - before.watchdog_stops
            text = "the board's watchdog braked, because no command reached it"
            self._report("board", Event(t, Level.WARN, "serial", text))
            self._on_incident(t, text)

    def _on_stop(self, t: float, stop: Stop, inherited: bool = False) -> None:
        if stop == BOOTED:
            self._tell(Event(t, Level.INFO, "stop", stop.reason))
        elif ("stop", stop.source) not in self._active:
            self.estops += not inherited
            verb = "was still latched" if inherited else "came"
            text = explained(f"an emergency stop from {stop.source} {verb}", stop.reason)
            self._report(("stop", stop.source), Event(t, Level.ERROR, "stop", text))

    def _on_latched(self, inherited: bool, t: float, stops: Stops) -> None:
        before, self._latched = self._latched, {stop.source for stop in stops.latched}
        for stop in stops.latched:
            self._on_stop(t, stop, inherited)
        for source in sorted(before - self._latched):
            self._clear(("stop", source), t)
            self._tell(Event(t, Level.INFO, "stop", f"the stop from {source} is cleared"))

    def _on_motion(self, t: float, result: MotionResult) -> None:
        self.obstacle_stops += result.status is MotionStatus.OBSTACLE
        if result.status is MotionStatus.SUCCEEDED:
            self._clear_setbacks(t)
        elif result.status not in ORDERLY:
            text = explained(f"a drive ended with {result.status.value}", result.detail)
            self._raise("stale" if result.status in _STALE else "motion", t, text)

    def _clear_setbacks(self, t: float) -> None:
        """These have no all-clear of their own: they are over once the car has gone on."""
        for key in ("motion", "stale", "board", "log"):
            self._clear(key, t)

    def _report(self, key: object, event: Event) -> None:
        self._tell(event)
        self._raise(key, event.t, event.text)

    def _raise(self, key: object, t: float, text: str) -> None:
        if len(self._active) < _REMEMBERED:
            rank = t + _LOG_LEAD_S * (key == "log"), next(self._order)
            self._active.setdefault(key, Fault(rank, t, shorten(text)))

    def _clear(self, key: object, t: float) -> None:
        if fault := self._active.pop(key, None):
            fault.cleared_s = t
            self._cleared.append(fault)
