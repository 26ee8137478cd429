"""The second layer: gaps, open loops, holes out of order, and stops that no cart can reach."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated

import msgspec
import numpy as np
import shapely
from msgspec import Meta

from paddock_core.geometry import Point
from paddock_core.site.centreline import Centreline
from paddock_core.site.floor_map import GeoPoint, GeoPolygon, GeoPosition
from paddock_core.site.site_map import SiteMap
from paddock_core.site.site_map_file import Feature, MapProblem, MapReading, out_of_reach
from paddock_maps.checks.findings import Marker, Problem
from paddock_maps.polyline import jumps_in
from paddock_maps.roads.network import ON_COURSE_M

# The closing step of a loop may be one like its neighbours, within these bounds.
_CLOSED_M, _NEVER_CLOSED_M = 5.0, 25.0
_IN_LINE = math.radians(20)
_SAME_PLACE_M = 0.05


def disconnections(reading: MapReading) -> Iterator[Problem]:
    site, areas = reading.site, []
    for index, feature in enumerate(reading.features):
        if feature.properties["kind"] == "course":
            marker = Marker("connectivity", site, site.courses[feature.properties["name"]])
            yield from _gaps(marker, feature)
            yield from _open_loop(marker, feature)
            yield from _holes_out_of_order(marker)
        elif feature.properties["kind"] == "area":
            area = _area(site, feature, index)
            if isinstance(area, Problem):
                yield area
            else:
                areas.append(area)
    if not site.courses and not areas:
        yield _loose("empty", "The map has no course yet. Import a track, or draw one.", None)
    yield from _stranded(reading, areas)


def far_places(reading: MapReading) -> Iterator[MapProblem]:
    """The stops, chargers and areas that are not at the site. The reader knows only courses."""
    for index, feature in enumerate(reading.features):
        if (kind := feature.properties["kind"]) not in ("stop", "charger", "area"):
            continue
        try:
            if kind == "area":
                rings = msgspec.convert(feature.geometry, GeoPolygon).coordinates
            else:
                rings = [[msgspec.convert(feature.geometry, GeoPoint).coordinates]]
        except msgspec.ValidationError:
            continue  # `disconnections` names it
        causes = (out_of_reach(reading.site.frame, *at[:2]) for ring in rings for at in ring)
        if cause := next(filter(None, causes), None):
            yield MapProblem("too_far", f"the {kind} {cause}", index)


def _local(site: SiteMap, position: list[float]) -> Point:
    return site.frame.to_local(position[1], position[0])


def _loose(code: str, text: str, feature: int | None, at: list[float] | None = None) -> Problem:
    lon, lat = at[:2] if at else (None, None)
    return Problem(code, text, feature, "connectivity", lat=lat, lon=lon)


def _gaps(marker: Marker, feature: Feature) -> Iterator[Problem]:
    """Import notes each gap by its two ends. It is mended once they are no longer neighbours."""
    line, name = marker.course.line, marker.course.name
    points = np.array(line.points)
    steps = set(jumps_in(points))
    try:
        noted = msgspec.convert(
            feature.properties.get("gaps", []),
            Annotated[list[tuple[GeoPosition, GeoPosition]], Meta(max_length=1000)],
        )
    except msgspec.ValidationError:
        yield marker.mark("gap", f"The `gaps` of “{name}” must be pairs of positions.", 0, 0)
        noted = []
    for ends in noted:
        start, end = (np.hypot(*(points - _local(marker.site, each)).T) for each in ends)
        steps.update(np.flatnonzero(np.maximum(start[:-1], end[1:]) < _SAME_PLACE_M).tolist())
    for step in sorted(steps):
        from_m, to_m = line.stations_m[step : step + 2]
        text = (
            f"“{name}” has a gap of {to_m - from_m:.0f} m at {from_m:.0f} m, where nothing was "
            "recorded. Add points that show the way."
        )
        yield marker.mark("gap", text, from_m, to_m)


def _open_loop(marker: Marker, feature: Feature) -> Iterator[Problem]:
    line, drawn = marker.course.line, feature.geometry["coordinates"]
    if not line.loop:
        return
    open_m = math.dist(_local(marker.site, drawn[0]), _local(marker.site, drawn[-1]))
    beside_m = max(math.dist(*line.points[:2]), math.dist(*line.points[-3:-1]))
    if open_m > min(max(_CLOSED_M, 1.5 * beside_m), _NEVER_CLOSED_M) and not _closes_straight(line):
        text = (
            f"“{marker.course.name}” is a loop, but it ends {open_m:.0f} m from its start. "
            "Draw it back to the start, or make it no loop."
        )
        yield marker.mark("open_loop", text, line.length_m - open_m, line.length_m)


def _closes_straight(line: Centreline) -> bool:
    """Whether the last step is a straight like those drawn, in line with both of its ends."""
    *drawn_m, last_m = np.diff(line.stations_m)
    steps = np.diff(line.points, axis=0)[[-2, -1, 0]]
    turns = np.diff(np.unwrap(np.arctan2(steps[:, 1], steps[:, 0])))
    return bool(last_m <= 1.5 * max(drawn_m) and np.abs(turns).max() <= _IN_LINE)


def _holes_out_of_order(marker: Marker) -> Iterator[Problem]:
    course = marker.course
    for before, hole in pairwise(sorted(course.holes, key=lambda each: each.from_m)):
        if hole.number == before.number:
            text = f"“{course.name}” has two holes with the number {hole.number}."
        elif hole.number < before.number:
            text = f"Hole {hole.number} comes after hole {before.number} on “{course.name}”."
        else:
            continue
        yield marker.mark("hole_order", text, hole.from_m, hole.to_m)


def _area(site: SiteMap, feature: Feature, index: int) -> shapely.Polygon | Problem:
    try:
        rings = msgspec.convert(feature.geometry, GeoPolygon).coordinates
    except msgspec.ValidationError:
        return _loose("bad_area", "An area needs an outline of three points or more.", index)
    shell, *holes = ([_local(site, position) for position in ring] for ring in rings)
    area = shapely.Polygon(shell, holes)
    if area.is_valid:
        return area
    text = "The outline of an area crosses itself, or encloses nothing."
    return _loose("bad_area", text, index, rings[0][0])


def _stranded(reading: MapReading, areas: list[shapely.Polygon]) -> Iterator[Problem]:
    """A cart reaches what is on a course, or in areas that join one."""
    site = reading.site
    roads = shapely.MultiLineString([course.line.points for course in site.courses.values()])
    shapely.prepare(roads)
    grounds = [
        ground
        for ground in shapely.get_parts(shapely.union_all(areas))
        if not site.courses or shapely.dwithin(roads, ground, ON_COURSE_M)
    ]
    reached = shapely.STRtree(grounds)
    for index, feature in enumerate(reading.features):
        if (kind := feature.properties["kind"]) not in ("stop", "charger"):
            continue
        name = feature.properties.get("name")
        what = f"The {kind} “{str(name)[:128]}”" if name else f"A {kind}"
        try:
            position = msgspec.convert(feature.geometry, GeoPoint).coordinates
        except msgspec.ValidationError:
            yield _loose("bad_stop", f"{what} has no place: it needs a Point.", index)
            continue
        point = shapely.Point(_local(site, position))
        if shapely.dwithin(roads, point, ON_COURSE_M) or reached.query(point, "intersects").size:
            continue
        away = f"{roads.distance(point):.0f} m from the nearest course" if site.courses else ""
        text = (
            f"{what} is {away or 'on no course'}. Move it to within {ON_COURSE_M:g} m of one, "
            "or into an area that joins one."
        )
        yield _loose("off_course", text, index, position)
