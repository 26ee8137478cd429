"""Warnings about the network: dead ends, joins that are too sharp, and two-way roads."""

import math
from collections.abc import Iterator

from paddock_core.geometry import wrap_angle
from paddock_core.site.way import Spot
from paddock_maps.checks.findings import Marker, Problem
from paddock_maps.roads.junctions import Join
from paddock_maps.roads.network import Network

_SAME_JUNCTION_M = 20.0


def way_warnings(network: Network) -> Iterator[Problem]:
    """None of them prevents publishing: a cart can still be given each course by itself."""
    if network.junctions.too_many:
        text = "Too many courses lie on one another to find the ways among them, so none is joined."
        yield Problem("too_many_joins", text, layer="connectivity")
        return
    site = network.site
    marks = {name: Marker("connectivity", site, each).mark for name, each in site.courses.items()}
    homeward = network.courses_that_lead_to(spot for home in network.homes for spot in home.spots)
    for name, course in site.courses.items():
        end_m = course.line.length_m
        if not (course.line.loop or network.leads_on(Spot(name, end_m))):
            text = f"No way leads on from the end of “{name}”. Draw it on to another course."
            yield marks[name]("dead_end", text, end_m, end_m)
        elif network.homes and name not in homeward:
            text = f"No way leads home from the end of “{name}”."
            yield marks[name]("no_way_home", text, end_m, end_m)
    for join in _sharp_joins(network):
        name, at_m = join.source.course, join.source.station_m
        turn_deg = abs(math.degrees(wrap_angle(join.yaw_after - join.yaw_before)))
        text = (
            f"The vehicle cannot turn the {turn_deg:.0f}° from “{name}” at {at_m:.0f} m on to "
            f"“{join.target.course}”, so no way leads there. Let them meet at a flatter angle."
        )
        yield marks[name]("sharp_join", text, at_m, at_m)
    for road in network.junctions.two_way:
        # The other course has found the same road.
        if road.start < road.other:
            name, from_m = road.start.course, road.start.station_m
            text = (
                f"From {from_m:.0f} to {road.to_m:.0f} m, “{name}” runs against "
                f"“{road.other.course}” on one road, where two carts cannot pass."
            )
            yield marks[name]("two_way", text, from_m, road.to_m)


def _sharp_joins(network: Network) -> Iterator[Join]:
    """One for each junction at which there is no better join."""
    known: dict[tuple[str, str], list[float]] = {}
    sharp = set(network.too_sharp)
    for join in sorted(network.junctions.joins, key=sharp.__contains__):
        places_m = known.setdefault((join.source.course, join.target.course), [])
        at_m = join.source.station_m
        if join in sharp and all(abs(at_m - other_m) > _SAME_JUNCTION_M for other_m in places_m):
            yield join
        places_m.append(at_m)
