"""How far a vehicle of a fleet, or a robot on a shared floor, has come."""

from collections import Counter
from typing import Any

from paddock_bags.read.bag_reader import Heard
from paddock_core.site.floor import FloorLayout, FloorStatus
from paddock_core.site.route import RoutePhase, RouteState
from paddock_core.site.tour import Milestone
from paddock_ros import topics
from paddock_ros.channels import Topic

WATCHED: frozenset[Topic[Any]] = frozenset(
    {
        *(topics.ROUTE_STATE, topics.ROUTE_MAP, topics.TOUR_EVENT),
        *(topics.FLOOR_LAYOUT, topics.FLOOR_STATUS),
    }
)


class RouteLog:
    def __init__(self) -> None:
        self.state: RouteState | None = None
        self.since_s = 0.0
        """When the mission entered the phase that it is in."""
        self.map_text = ""
        self.layout = FloorLayout()
        self.floor: FloorStatus | None = None
        self._milestones: Counter[Milestone] = Counter()

    @property
    def heard(self) -> bool:
        return bool(self.state or self.floor)

    @property
    def outcome(self) -> str | None:
        """A loop or a tour has no end, and so no outcome unless it fails."""
        endings = {RoutePhase.FINISHED: "complete", RoutePhase.FAILED: "failed"}
        return endings.get(self.state.phase) if self.state else None

    def hear(self, heard: Heard) -> None:
        topic, value = heard.topic, heard.value
        if topic is topics.ROUTE_STATE:
            if self.state is None or value.phase is not self.state.phase:
                self.since_s = heard.t
            self.state = value
        elif topic is topics.ROUTE_MAP:
            self.map_text = value
        elif topic is topics.TOUR_EVENT:
            self._milestones[value.milestone] += 1
        elif topic is topics.FLOOR_LAYOUT:
            self.layout = value
        elif topic is topics.FLOOR_STATUS:
            self.floor = value

    def route_summary(self) -> dict[str, object] | None:
        if (state := self.state) is None:
            return None
        return {
            "phase": state.phase.value,
            "detail": state.detail,
            "course": state.course,
            "station_m": state.station_m,
        }

    def floor_summary(self) -> dict[str, object] | None:
        if (floor := self.floor) is None:
            return None
        return {
            "serial": floor.own.serial,
            "master": floor.master,
            "peers": sorted(peer.serial for peer in floor.peers),
            "served": self._milestones[Milestone.SERVED],
            "fallbacks": self._milestones[Milestone.FELL_BACK],
            "dropped": {drops.reason: drops.count for drops in floor.dropped},
            "alarms": list(floor.alarms),
        }
