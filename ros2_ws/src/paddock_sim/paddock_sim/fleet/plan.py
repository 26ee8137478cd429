"""What a simulated day is to be: where the carts stand, what they play, and what befalls them."""

import math
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, permutations, zip_longest
from zoneinfo import ZoneInfo

from paddock_core.errors import InputError
from paddock_core.geometry import Point, Pose
from paddock_core.settings import Settings
from paddock_core.site.way import Spot, Way, length_m
from paddock_fleet_bridge.carried_map import check_map
from paddock_fleet_protocol.v2 import V2
from paddock_fleet_server.domain.limits import Limits
from paddock_maps.roads.network import Network, NoWayError, played_leg
from paddock_sim.seeds import Purpose, random_stream

FACILITY = "north"
CLOSED_S, STOPPED_S, DOWN_S = 3600.0, 600.0, 60.0
_LOW_SHARE, _USUAL_PCT = 0.1, (80, 100)
# Beyond its round: less than the server's reserve, but enough where it can charge only afterwards.
_LOW_SPARE_PCT = 8, 14
_MOST_PAIRS = 6
_CLOSED_HALF_M = 8.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Day:
    """Times count from `start`. With no `hours`, the day lasts until its rounds have ended."""

    carts: int = 60
    seed: int = 0
    loss: float = 0.0
    hours: float | None = None
    start: datetime = datetime(2027, 6, 1, 10, tzinfo=ZoneInfo("UTC"))
    courses: tuple[str, ...] = ()
    interval_s: float = 120.0
    play_s: float = 320.0  # for how long the players hold their cart in each hole
    restart_at_s: float | None = None
    close_at_s: float | None = None
    stop_at_s: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class CartPlan:
    name: str
    start: Pose
    charge_pct: float
    courses: tuple[str, ...]


class Plan:
    """`carts` are in the order of their leaving. One in ten is low, if it can reach a charger.

    A map that holds no such day is an InputError.
    """

    def __init__(self, day: Day, map_file: bytes, settings: Settings, limits: Limits) -> None:
        if settings.fleet.dialect != V2.name or settings.site_mission == "tour":
            raise InputError(f"only carts that drive courses and speak {V2.name} can play a day")
        self.day, self.settings, self.limits = day, settings, limits
        self.map_file, self.carried = map_file, check_map(map_file)
        self.site = site = self.carried.site
        network = Network(site, settings.vehicle.min_radius_m)
        self.chargers = [self._pose(each.spots[0]).point for each in network.chargers]
        places = self._places(network)
        choices = self._choices(network, places)
        rng = random_stream(day.seed, Purpose.BATTERIES)
        low = rng.choice(day.carts, round(_LOW_SHARE * day.carts), replace=False)
        plugs = [spot for each in network.chargers for spot in each.spots]
        self.carts = []
        for number, spot in enumerate(places):
            courses, pct = choices[number % len(choices)], rng.uniform(*_USUAL_PCT)
            if number in low and network.way_to([spot], plugs) is not None:
                used_pct = limits.use_pct_per_km * length_m(self._way(network, spot, courses)) / 1e3
                pct = min(pct, used_pct + rng.uniform(*_LOW_SPARE_PCT))
            name, start = f"cart-{number + 1}", self._pose(spot)
            self.carts.append(CartPlan(name=name, start=start, charge_pct=pct, courses=courses))

    def closed_area(self) -> list[Point]:
        """A square over a course that is played, at a place that the seed draws."""
        rng = random_stream(self.day.seed, Purpose.CLOSURE)
        names = sorted({name for cart in self.carts for name in cart.courses})
        leg = played_leg(self.site.courses[names[rng.integers(len(names))]])
        middle = self._pose(Spot(leg.course, rng.uniform(leg.from_m, leg.to_m)))
        half_m = _CLOSED_HALF_M
        corners = (half_m, half_m), (-half_m, half_m), (-half_m, -half_m), (half_m, -half_m)
        return [middle.to_parent(*corner) for corner in corners]

    def _pose(self, spot: Spot) -> Pose:
        """It faces along a chord, since a course that was drawn with noise points anywhere."""
        line, half_m = self.site.courses[spot.course].line, self.settings.vehicle.wheelbase_m
        behind, here, ahead = (line.pose_at(spot.station_m + m) for m in (-half_m, 0, half_m))
        return Pose(here.x, here.y, math.atan2(ahead.y - behind.y, ahead.x - behind.x))

    def _places(self, network: Network) -> list[Spot]:
        """The homes take turns."""
        count, spacing_m = self.day.carts, self.limits.queue_spacing_m
        if not network.homes:
            raise InputError(
                'the map has no home, where carts start. Add a `stop` with "home": true on a course'
            )
        lanes = [self._lane(network.queue(home, spacing_m, count)) for home in network.homes]
        places = [spot for spot in chain(*zip_longest(*lanes)) if spot is not None]
        if len(places) < count:
            homes = " and ".join(repr(home.name) for home in network.homes)
            raise InputError(
                f"{count} carts do not fit behind {homes}, where there is room for {len(places)}, "
                f"{spacing_m:g} m apart. Give fewer carts, or make the home's course longer"
            )
        return places[:count]

    def _lane(self, spots: list[Spot]) -> list[Spot]:
        """No cart waits in a hole."""
        course = self.site.courses[spots[0].course]
        holes = (n for n, spot in enumerate(spots) if n and course.hole_at(spot.station_m))
        return spots[: next(holes, len(spots))]

    def _choices(self, network: Network, places: list[Spot]) -> list[tuple[str, ...]]:
        """Pairs of courses that a cart can drive from home and back. Each comes first in turn."""
        names = [name for name, course in self.site.courses.items() if course.holes]
        if not (names or self.day.courses):
            raise InputError("no course of the map has holes; name those to drive with --courses")
        ring = list(zip(names, names[1:] + names[:1], strict=True))
        choices, reasons = list[tuple[str, ...]](), []
        for wanted in [[self.day.courses]] if self.day.courses else [ring, permutations(names, 2)]:
            for courses in wanted:
                try:
                    for spot in places[: len(network.homes)]:
                        self._way(network, spot, courses)
                    choices.append(courses)
                except NoWayError as error:
                    reasons.append(str(error))
            if choices:
                return choices[:_MOST_PAIRS]
        raise InputError(f"no round can be driven: {reasons[0]}")

    def _way(self, network: Network, spot: Spot, courses: tuple[str, ...]) -> Way:
        start, homes = self._pose(spot), (spot for home in network.homes for spot in home.spots)
        way = network.way_through(network.spots(start.point, start.yaw), courses)
        if (back := network.way_to(network.end_of(way), homes)) is None:
            raise NoWayError(f"no way leads home from the end of {courses[-1]!r}")
        return way + back
