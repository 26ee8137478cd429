"""Watches a simulated floor, and scores it on the ground truth."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from statistics import fmean

from paddock_core.geometry import Pose
from paddock_core.site.tour import Milestone, TourEvent
from paddock_ros import topics
from paddock_sim.tour.fleet import FloorFleet

_LOOK_EVERY_S = 0.5


@dataclass(frozen=True, slots=True)
class LoggedEvent:
    time_s: float
    serial: str
    event: TourEvent
    truth: Pose


@dataclass(frozen=True, slots=True)
class FloorScore:
    """`mean_wait_s` counts a robot that still waits at the end with its wait so far."""

    contacts: int
    stops: int
    mean_wait_s: float
    fallbacks: dict[str, int]
    double_occupancies: int
    stops_by_robot: dict[str, int]
    longest_gap_s: float
    back_offs: int
    charges: int
    flat_batteries: int
    closest_m: float


class FloorScorer:
    """Call `look` after each step."""

    def __init__(self, fleet: FloorFleet) -> None:
        self._fleet = fleet
        self.events: list[LoggedEvent] = []
        self._doubles, self._doubled = 0, set[str]()
        self._look_s = 0.0
        for number, robot in enumerate(fleet.robots):
            robot.bus.subscribe(topics.TOUR_EVENT, partial(self._hear, number))

    def look(self) -> None:
        """A place is doubly occupied while two robots stand within a body's width of it."""
        fleet, world = self._fleet, self._fleet.world
        if world.time_s < self._look_s:
            return
        self._look_s += _LOOK_EVERY_S
        standing = [
            world.pose(number).point
            for number in range(len(fleet.robots))
            if abs(world.speed_mps(number)) <= fleet.settings.fleet.standstill_mps
        ]
        on = Counter(
            resource
            for point in standing
            for resource, place in fleet.site.places.items()
            if math.dist(point, place.point) <= fleet.settings.vehicle.width_m
        )
        doubled = {resource for resource, robots in on.items() if robots > 1}
        self._doubles += len(doubled - self._doubled)
        self._doubled = doubled

    def score(self) -> FloorScore:
        fleet, world = self._fleet, self._fleet.world
        points = {stop.name: stop.point for stop in fleet.site.order}
        reach_m = 2 * fleet.settings.tour.tolerance_m
        served_s: dict[str, list[float]] = {robot.serial: [] for robot in fleet.robots}
        for logged in self._all(Milestone.SERVED):
            if math.dist(logged.truth.point, points[logged.event.place]) <= reach_m:
                served_s[logged.serial].append(logged.time_s)
        waits_s = [logged.event.after_s for logged in self._all(Milestone.SET_OFF)]
        for last in {logged.serial: logged for logged in self.events}.values():
            if last.event.milestone in (Milestone.SERVED, Milestone.CHARGED):
                waits_s.append(world.time_s - last.time_s)
        fallbacks = Counter(logged.serial for logged in self._all(Milestone.FELL_BACK))
        gaps_s = [
            b - a for at_s in served_s.values() for a, b in pairwise([0, *at_s, world.time_s])
        ]
        return FloorScore(
            contacts=len(world.contacts),
            stops=sum(map(len, served_s.values())),
            mean_wait_s=round(fmean(waits_s or [world.time_s]), 2),
            fallbacks={serial: fallbacks[serial] for serial in served_s},
            double_occupancies=self._doubles,
            stops_by_robot={serial: len(at_s) for serial, at_s in served_s.items()},
            longest_gap_s=round(max(gaps_s), 1),
            back_offs=len(self._all(Milestone.BACKED_OFF)),
            charges=len(self._all(Milestone.CHARGED)),
            flat_batteries=sum(not robot.battery.charge_pct for robot in fleet.robots),
            closest_m=round(world.closest_m, 3),
        )

    def _all(self, milestone: Milestone) -> list[LoggedEvent]:
        return [logged for logged in self.events if logged.event.milestone is milestone]

    def _hear(self, number: int, event: TourEvent) -> None:
        world, serial = self._fleet.world, self._fleet.robots[number].serial
        self.events.append(LoggedEvent(world.time_s, serial, event, world.pose(number)))
