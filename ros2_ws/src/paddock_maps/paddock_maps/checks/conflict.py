"""The first layer: stretches that overlap, or that do not lie on their course."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from paddock_core.geometry import clamp
from paddock_core.site.site_map import Stretch
from paddock_core.site.site_map_file import MapProblem, MapReading
from paddock_maps.checks.findings import Marker, Problem

CONFLICT_CODES = ("bad_stretch", "unknown_course")
"""What the reader refuses that is a conflict. The rest is a file that is no map."""
_TOUCHING_M = 1e-6
_Kind = TypeVar("_Kind", bound=Stretch)


def conflicts(reading: MapReading) -> Iterator[Problem]:
    for problem in reading.problems:
        yield replace(_misplaced(reading, problem), feature=problem.feature)
    for course in reading.site.courses.values():
        marker, on = Marker("conflict", reading.site, course), f"on “{course.name}”"
        for first, second, to_m in _overlaps(course.holes):
            where = f"from {second.from_m:g} to {to_m:g} m"
            text = f"Holes {first.number} and {second.number} overlap {on}, {where}."
            yield marker.mark("holes_overlap", text, second.from_m, to_m)
        for _, zone, to_m in _overlaps(course.speed_zones):
            text = f"Two speed zones overlap {on}, from {zone.from_m:g} to {to_m:g} m."
            yield marker.mark("speed_zones_overlap", text, zone.from_m, to_m)


def _overlaps(stretches: Sequence[_Kind]) -> Iterator[tuple[_Kind, _Kind, float]]:
    """Each stretch that begins inside another, after that one, and where their overlap ends."""
    furthest = None
    for stretch in sorted(stretches, key=lambda each: each.from_m):
        if furthest and stretch.from_m < furthest.to_m - _TOUCHING_M:
            yield furthest, stretch, min(furthest.to_m, stretch.to_m)
        if furthest is None or stretch.to_m > furthest.to_m:
            furthest = stretch


def _misplaced(reading: MapReading, problem: MapProblem) -> Problem:
    given = reading.features[problem.feature or 0].properties
    what, name = given["kind"].replace("_", " "), given["course"]
    if (course := reading.site.courses.get(name)) is None:
        text = f"A {what} is on “{name}”, but the map has no such course."
        return Problem(problem.code, text, course=name)
    from_m, to_m, length_m = given["from_m"], given["to_m"], course.line.length_m
    if from_m >= to_m:
        fault = f"must end after it begins, in the driving order of “{name}”"
    elif from_m < 0:
        fault = f"begins before the start of “{name}”"
    else:
        fault = f"goes beyond the end of “{name}”, which is {length_m:.1f} m long"
    text = f"The {what} from {from_m:g} to {to_m:g} m {fault}."
    ends = sorted(clamp(each, 0.0, length_m) for each in (from_m, to_m))
    return Marker("conflict", reading.site, course).mark(problem.code, text, ends[0], ends[1])
