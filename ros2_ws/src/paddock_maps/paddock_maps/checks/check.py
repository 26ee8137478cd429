"""Puts a map through the three layers: conflict, connectivity and drive."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.site.centreline import Centreline
from paddock_core.site.floor_map import floor_of
from paddock_core.site.site_map import Course, SiteMap
from paddock_core.site.site_map_file import MAX_PROBLEMS, MapError, MapReading, read_site_map
from paddock_maps.checks.conflict import CONFLICT_CODES, conflicts
from paddock_maps.checks.connectivity import disconnections, far_places
from paddock_maps.checks.drive import Stray, strays_on
from paddock_maps.checks.findings import Findings, Marker, Problem, summarise
from paddock_maps.checks.ways import way_warnings
from paddock_maps.polyline import angle_between
from paddock_maps.roads.network import Network

Driver = Callable[[Centreline, Settings], Iterable[Stray]]


def read_for_check(data: bytes) -> MapReading:
    """A MapError for a file that is no map. What is left of the reader's problems are conflicts."""
    try:
        reading = read_site_map(data)
    except MapError as error:
        problems = error.problems
    else:
        problems = tuple(each for each in reading.problems if each.code not in CONFLICT_CODES)
        problems = problems or tuple(islice(far_places(reading), 1))
    if problems:
        raise MapError(*(Problem(each.code, each.text, each.feature) for each in problems))
    return reading


def check_conflicts(reading: MapReading) -> Findings:
    return _findings(reading.site, [conflicts(reading)])


def check_map(reading: MapReading, settings: Settings, drive: Driver = strays_on) -> Findings:
    """Each layer names at most `MAX_PROBLEMS`, and runs whatever the one before has found."""
    site = reading.site
    if len(reading.problems) >= MAX_PROBLEMS:  # the reader stopped there
        return check_conflicts(reading)
    broken = list(islice(disconnections(reading), MAX_PROBLEMS))
    open_loops = {problem.course for problem in broken if problem.code == "open_loop"}
    courses = (
        _opened(course) if course.name in open_loops else course for course in site.courses.values()
    )
    curves = (problem for each in courses for problem in _curves(site, each, settings, drive))
    found = _findings(site, [conflicts(reading), broken, chain(_tour(reading, settings), curves)])
    warnings = way_warnings(Network(site, settings.vehicle.min_radius_m))
    return replace(found, warnings=tuple(islice(warnings, MAX_PROBLEMS)))


def _findings(site: SiteMap, layers: list[Iterable[Problem]]) -> Findings:
    problems = tuple(problem for layer in layers for problem in islice(layer, MAX_PROBLEMS))
    courses = tuple(summarise(course) for course in site.courses.values())
    return Findings(not problems, site.name, courses, problems)


def _tour(reading: MapReading, settings: Settings) -> Iterator[Problem]:
    """An indoor robot's own verdict on the map, by the code that it runs when it gets one."""
    has_area = any(feature.properties["kind"] == "area" for feature in reading.features)
    tours = settings.site_mission == "tour" or has_area or not reading.site.courses
    if not (settings.indoors and tours):
        return
    # The planner's kernels take seconds to load, which a map of courses need not wait for.
    from paddock_missions.tour.site import ALL_STOPS, TourSite

    touring = changed(settings, {"tour.stops": settings.tour.stops or ALL_STOPS})
    try:
        TourSite(floor_of(replace(reading, problems=())), touring)
    except InputError as error:
        yield Problem("no_tour", f"The vehicle would refuse this map: {error}.", layer="drive")


def _opened(course: Course) -> Course:
    """Without the step that nobody drew, whose corners would only repeat the same problem."""
    return replace(course, line=Centreline(course.line.points[:-1], loop=False))


def _curves(site: SiteMap, course: Course, settings: Settings, drive: Driver) -> Iterator[Problem]:
    line, marker = course.line, Marker("drive", site, course)
    radius_m, problems = settings.vehicle.min_radius_m, []
    for stray in islice(drive(line, settings), MAX_PROBLEMS):
        # A vehicle runs wide after the curve that is to blame.
        from_m, to_m = stray.from_m - radius_m, stray.to_m + radius_m / 2
        at_m = line.wrap(_tightest_m(line, from_m, to_m, radius_m))
        harm = (
            "the vehicle cannot get round it"
            if math.isinf(stray.off_m)
            else f"the vehicle strays {math.ceil(stray.off_m * 10) / 10:g} m from the line"
        )
        text = (
            f"The curve at {at_m:.0f} m of “{course.name}” is too tight: {harm}. "
            f"Widen it to a radius of {1.5 * radius_m:.2g} m or more."
        )
        problems.append(marker.mark("too_tight", text, line.wrap(from_m), line.wrap(to_m), at_m))
    yield from sorted(problems, key=lambda problem: problem.at_m or 0.0)


def _tightest_m(line: Centreline, from_m: float, to_m: float, radius_m: float) -> float:
    """Where the line turns most between the stretch before and the stretch after."""
    stations_m = np.linspace(from_m, to_m, 101)
    behind, here, ahead = (
        np.array([line.pose_at(station_m + shift_m).point for station_m in stations_m])
        for shift_m in (-radius_m, 0.0, radius_m)
    )
    return float(stations_m[np.abs(angle_between(here - behind, ahead - here)).argmax()])
