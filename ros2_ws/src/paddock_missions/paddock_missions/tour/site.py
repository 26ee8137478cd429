"""A map made ready for a tour: its places, their order, and a planner for its area."""

import math
from dataclasses import dataclass

from paddock_core.errors import InputError, naming
from paddock_core.geometry import Point
from paddock_core.settings import Settings
from paddock_core.settings.paths import setting_path
from paddock_core.site.floor import FloorLayout, FloorPlace
from paddock_core.site.floor_map import FloorMap, parse_floor_map
from paddock_core.site.site_map_file import read_map_file
from paddock_floor.resources import canonical, charger_resource, fold, stop_resource
from paddock_planning.area.planner import AreaPlanner
from paddock_ros.channels import Topic
from paddock_ros.topics import ROUTE_MAP

ALL_STOPS = "*"


@dataclass(frozen=True, slots=True, kw_only=True)
class Destination:
    """A stop or a charger."""

    name: str
    resource: str
    point: Point


class TourSite:
    """Raises InputError unless the vehicle can stand on, and get to, every place that it needs."""

    def __init__(self, floor: FloorMap, settings: Settings) -> None:
        named = [(s, stop_resource(floor.name, s.name)) for s in floor.stops]
        named += [(c, charger_resource(floor.name, c.name)) for c in floor.chargers]
        targets = [
            Destination(name=p.name, resource=canonical(sent), point=p.point) for p, sent in named
        ]
        stops, self.chargers = targets[: len(floor.stops)], targets[len(floor.stops) :]
        self.places: dict[str, Destination] = {}
        for place in targets:
            if self.places.setdefault(place.resource, place) is not place:
                raise InputError(f"two places of one kind are called {place.name!r}")
        self.order = _order(stops, settings.tour.stops)
        places = tuple(FloorPlace(sent, *place.point) for place, sent in named)
        self.layout = FloorLayout(floor.name, places, settings.tour.tolerance_m)
        self.planner = planner = AreaPlanner(settings, floor.areas)
        planner.warm_up()
        first, area = self.order[0], planner.area
        for place in self.order + self.chargers:
            if not area.holds(place.point):
                raise InputError(f"{place.name!r} lies outside the map's area")
            if not planner.has_room(place.point):
                raise InputError(f"the vehicle has no room to stand on {place.name!r}")
            if area.walk_m(first.point)[area.cell(place.point)] == math.inf:
                raise InputError(f"no way from {first.name!r} to {place.name!r} is wide enough")

    def nearest_m(self, point: Point) -> float:
        """To any stop or charger."""
        return min(math.dist(place.point, point) for place in self.places.values())


def carried_map(settings: Settings) -> dict[Topic[str], str]:
    """Checks `fleet.map` for the tour. A robot with no fleet publishes it itself."""
    name, in_fleet = settings.fleet.map, settings.fleet.broker
    if not name and in_fleet:
        return {}
    if not name:
        raise InputError("a tour needs a map: set fleet.map, or fleet.broker to be sent one")
    file = setting_path("fleet.map", name)
    with naming(name, UnicodeDecodeError):
        data = read_map_file(file)
        TourSite(parse_floor_map(data), settings)
        text = data.decode("utf-8-sig")
    # With a broker, the fleet bridge is the one that says which map is in force.
    return {} if in_fleet else {ROUTE_MAP: text}


def _order(stops: list[Destination], names: str) -> list[Destination]:
    if not stops:
        raise InputError("the map has no stop")
    if names.strip() in ("", ALL_STOPS):
        return stops
    by_name = {fold(stop.name): stop for stop in stops}
    for name in names.split(","):
        if fold(name) not in by_name:
            known = ", ".join(stop.name for stop in stops[:20])
            raise InputError(f"tour.stops names {name.strip()!r}, but the map's stops are {known}")
    return [by_name[fold(name)] for name in names.split(",")]
