"""The carried map, and the course or way on it that the fleet has ordered."""

from dataclasses import dataclass
from functools import lru_cache

from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.vehicle import Vehicle
from paddock_core.site.round import Round
from paddock_core.site.route import RouteOrders, map_crc
from paddock_core.site.site_map import SiteMap
from paddock_core.site.site_map_file import parse_site_map
from paddock_core.site.way import WayLine
from paddock_missions.route.merges import Merge, Merges


@dataclass(frozen=True, slots=True)
class Roads:
    site: SiteMap
    crc: int
    merges: Merges


@lru_cache(maxsize=2)
def roads_of(text: str, vehicle: Vehicle) -> Roads:
    """The carts of a simulated fleet share it."""
    site = parse_site_map(text.encode())
    return Roads(site, map_crc(text), Merges(site, vehicle))


@dataclass(frozen=True, slots=True)
class Task:
    round: Round
    way: WayLine | None
    merges: list[Merge]


def task_of(orders: RouteOrders, roads: Roads, settings: Settings, near_m: float | None) -> Task:
    """Or an InputError that says why there is none. `near_m` is where it was on the course."""
    stop = settings.obstacle_stop
    gives_way = stop.enabled and stop.scan and not stop.all_round
    if order := orders.way:
        if order.map_crc != roads.crc:
            raise InputError("the way is for another map")
        way = WayLine(roads.site, order.legs, order.id)
        round_ = Round(way.course, settings, order.near_m, is_way=True)
        return Task(round_, way, roads.merges.of_way(way) if gives_way else [])
    if (course := roads.site.courses.get(orders.course)) is None:
        raise InputError(f"the map has no course {orders.course!r}")
    merges = roads.merges.of_course(course.name) if gives_way else []
    return Task(Round(course, settings, near_m), None, merges)
