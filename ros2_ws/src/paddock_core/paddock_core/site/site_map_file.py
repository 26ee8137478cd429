"""Reads a site map from GeoJSON, and names everything that is wrong with it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from paddock_core.errors import InputError
from paddock_core.site.centreline import Centreline
from paddock_core.site.geodesy import LocalFrame
from paddock_core.site.site_map import Course, Destination, Hole, SiteMap, SpeedZone, Stretch
from paddock_core.text_file import read_capped

MAX_MAP_BYTES = 10_000_000
MAX_FEATURES = 10_000
MAX_POINTS = 200_000
MAX_REACH_M = 50_000.0
MAX_LENGTH_M = 1_000_000.0
MAX_PROBLEMS = 50
MAX_LATITUDE = 85.0
OPEN_SEA_DEG = 3.0
"""No site lies in the sea this near 0° 0°, but every small robot's x and y in metres do."""
# Another program measures the same line a little differently.
_LENGTH_TOLERANCE = 1.005
_STRETCHES = ("hole", "speed_zone", "waiting_zone")
_KINDS = ("course", *_STRETCHES, "stop", "charger", "area")

_Name = Annotated[str, Meta(min_length=1, max_length=128, pattern=r"^[^\x00-\x1f]*$")]
_Position = Annotated[list[float], Meta(min_length=2, max_length=3)]
_Value = TypeVar("_Value")


@dataclass(frozen=True, slots=True)
class MapProblem:
    code: str  # malformed, too_large, unknown_kind, bad_course, unknown_course or bad_stretch
    text: str
    feature: int | None = None  # its index in `features`

    def __str__(self) -> str:
        return self.text if self.feature is None else f"feature {self.feature}: {self.text}"


class MapError(InputError):
    def __init__(self, *problems: MapProblem) -> None:
        super().__init__("; ".join(map(str, problems)))
        self.problems = problems


class Feature(Struct):
    properties: dict[str, Any]
    geometry: Any = None


class _Collection(Struct):
    type: Literal["FeatureCollection"]
    name: _Name
    origin: _Position
    features: Annotated[list[Feature], Meta(max_length=MAX_FEATURES)]
    paddock_map: Literal[1] = 1  # the format's version


class _Line(Struct):
    type: Literal["LineString"]
    coordinates: Annotated[list[_Position], Meta(max_length=MAX_POINTS)]


class _Point(Struct):
    type: Literal["Point"]
    coordinates: _Position


class _Course(Struct):
    name: _Name
    loop: bool = False


class _Stretch(Struct):
    course: _Name
    from_m: float
    to_m: float
    number: Annotated[int, Meta(ge=0, le=9999)] | None = None
    limit_kmh: Annotated[float, Meta(gt=0, le=360)] | None = None


@dataclass(frozen=True, slots=True)
class MapReading:
    """`site` is the map without the features that have `problems`."""

    site: SiteMap
    features: list[Feature]
    problems: tuple[MapProblem, ...]


def read_map_file(path: Path) -> bytes:
    """No more of it than `parse_site_map` needs to refuse a file that is too large."""
    return read_capped(path, MAX_MAP_BYTES)


def parse_site_map(data: bytes) -> SiteMap:
    """The map, or a MapError with its `problems`. Areas are passed over."""
    reading = read_site_map(data)
    if reading.problems:
        raise MapError(*reading.problems)
    return reading.site


def read_site_map(data: bytes) -> MapReading:
    """As much of the map as can be used. A MapError if it is no map at all, or too large."""
    collection = _collection(data)
    frame = LocalFrame(lat=collection.origin[1], lon=collection.origin[0])
    courses: dict[str, Course] = {}
    problems: list[MapProblem] = []
    features = sorted(
        enumerate(collection.features), key=lambda pair: pair[1].properties.get("kind") != "course"
    )
    for index, feature in features:
        try:
            if course := _read(feature, frame, courses):
                courses[course.name] = course
        except MapError as error:
            problems += [replace(problem, feature=index) for problem in error.problems]
            if len(problems) >= MAX_PROBLEMS:
                break
    lines = [course.line for course in courses.values()]
    if sum(len(line.points) for line in lines) > MAX_POINTS:
        raise _error("too_large", f"the courses have over {MAX_POINTS} points")
    if sum(line.length_m for line in lines) > MAX_LENGTH_M:
        raise _error("too_large", f"the courses are over {MAX_LENGTH_M / 1000:g} km long")
    site = SiteMap(collection.name, frame, courses, (*_destinations(collection.features, frame),))
    return MapReading(site, collection.features, tuple(problems))


def out_of_reach(frame: LocalFrame, lon: float, lat: float) -> str | None:
    """If a position is too far from the origin: the rest of a sentence, with the likely cause."""
    if _within_reach(frame, lon, lat):
        return None
    if _within_reach(frame, lat, lon):
        cause = "longitude comes first"
    elif abs(lon) > 180 or abs(lat) > 90 or max(abs(frame.lat), abs(frame.lon)) < OPEN_SEA_DEG:
        cause = "positions must be degrees of longitude and latitude, and these look like metres"
    else:
        cause = "a map holds one site, in degrees and not metres, and its origin lies at that site"
    return (
        f"has a point ({lon:g}, {lat:g}) over {MAX_REACH_M / 1000:g} km from the origin "
        f"({frame.lon:g}, {frame.lat:g}); {cause}"
    )


def _within_reach(frame: LocalFrame, lon: float, lat: float) -> bool:
    x, y = frame.to_local(lat, lon)
    return abs(lon) <= 180 and abs(x) <= MAX_REACH_M and abs(y) <= MAX_REACH_M


def _error(code: str, text: str) -> MapError:
    return MapError(MapProblem(code, text))


def _collection(data: bytes) -> _Collection:
    if len(data) > MAX_MAP_BYTES:
        raise _error("too_large", f"the map is over {MAX_MAP_BYTES // 10**6} MB")
    try:
        collection = msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf"), type=_Collection)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        text = f"{error}; a map is a GeoJSON FeatureCollection with a name and an origin"
        raise _error("malformed", text) from error
    lon, lat = collection.origin[:2]
    if abs(lon) > 180 or abs(lat) > MAX_LATITUDE:
        text = f"the origin must be a longitude, then a latitude within ±{MAX_LATITUDE:g}°"
        raise _error("malformed", text)
    return collection


def _convert(value: object, kind: type[_Value], what: str) -> _Value:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise _error("malformed", f"{what}: {error}") from error


def _read(feature: Feature, frame: LocalFrame, courses: dict[str, Course]) -> Course | None:
    """The course that a feature adds or changes."""
    kind = feature.properties.get("kind")
    if kind not in _KINDS:
        text = f"the kind {str(kind)[:40]!r} is none of {', '.join(_KINDS)}"
        raise _error("unknown_kind", text)
    if kind == "course":
        course = _course(feature, frame)
        if course.name in courses:
            raise _error("bad_course", f"two courses are called {course.name!r}")
        return course
    if kind in _STRETCHES:
        stretch = _convert(feature.properties, _Stretch, f"the {kind}")
        if stretch.course not in courses:
            raise _error("unknown_course", f"the map has no usable course {stretch.course!r}")
        return _with_stretch(courses[stretch.course], kind, stretch)
    return None


def _destinations(features: list[Feature], frame: LocalFrame) -> Iterator[Destination]:
    """One that has no place is left to the map's check, which names it."""
    for feature in features:
        given = feature.properties
        if (kind := given.get("kind")) in ("stop", "charger"):
            with suppress(msgspec.ValidationError):
                lon, lat, *_ = msgspec.convert(feature.geometry, _Point).coordinates
                yield Destination(
                    name=str(given.get("name") or kind)[:128],
                    kind=kind,
                    # A GIS writes a flag in any of these ways.
                    home=kind == "stop" and str(given.get("home")).lower() in ("true", "yes", "1"),
                    point=frame.to_local(lat, lon),
                )


def _course(feature: Feature, frame: LocalFrame) -> Course:
    course = _convert(feature.properties, _Course, "the course")
    what = f"the course {course.name!r}"
    points = []
    for lon, lat, *_ in _convert(feature.geometry, _Line, f"the line of {what}").coordinates:
        points.append(frame.to_local(lat, lon))
        if abs(lon) > 180 or max(map(abs, points[-1])) > MAX_REACH_M:
            raise _error("bad_course", f"{what} {out_of_reach(frame, lon, lat)}")
    line = Centreline(points, course.loop)
    if len(line.points) < (4 if course.loop else 2):
        raise _error("bad_course", f"{what} needs {3 if course.loop else 2} different points")
    return Course(course.name, line)


def _with_stretch(course: Course, kind: str, stretch: _Stretch) -> Course:
    length_m = course.line.length_m
    ends = stretch.from_m, min(stretch.to_m, length_m)
    if not 0 <= ends[0] < ends[1] or stretch.to_m > length_m * _LENGTH_TOLERANCE:
        raise _error(
            "bad_stretch",
            f"the {kind} from {stretch.from_m:g} to {stretch.to_m:g} m must run forwards within "
            f"the {length_m:.1f} m of {course.name!r}",
        )
    if kind == "waiting_zone":
        return replace(course, waiting_zones=(*course.waiting_zones, Stretch(*ends)))
    if kind == "hole":
        if stretch.number is None:
            raise _error("malformed", "the hole has no `number`")
        return replace(course, holes=(*course.holes, Hole(*ends, stretch.number)))
    if stretch.limit_kmh is None:
        raise _error("malformed", "the speed_zone has no `limit_kmh`")
    zone = SpeedZone(*ends, stretch.limit_kmh / 3.6)
    return replace(course, speed_zones=(*course.speed_zones, zone))
