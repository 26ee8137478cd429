"""The stops, chargers and area of a site map, in metres."""

from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from paddock_core.errors import InputError, naming
from paddock_core.geometry import Point
from paddock_core.site import site_map_file
from paddock_core.site.geodesy import LocalFrame

MAX_PLACES = 500
MAX_CORNERS = 5000

Rings = tuple[tuple[Point, ...], ...]
"""A polygon's outline, then its holes."""

GeoPosition = Annotated[list[float], Meta(min_length=2, max_length=3)]
_Ring = Annotated[list[GeoPosition], Meta(min_length=4)]


@dataclass(frozen=True, slots=True)
class Place:
    """The rear axle stands on `point`, at any heading."""

    name: str
    point: Point


@dataclass(frozen=True, slots=True)
class FloorMap:
    name: str
    stops: tuple[Place, ...]
    chargers: tuple[Place, ...]
    areas: tuple[Rings, ...]


class _Named(Struct):
    name: Annotated[str, Meta(pattern=r"\S", max_length=128)] | int


class GeoPoint(Struct):
    type: Literal["Point"]
    coordinates: GeoPosition


class GeoPolygon(Struct):
    type: Literal["Polygon"]
    coordinates: Annotated[list[_Ring], Meta(min_length=1)]


def parse_floor_map(data: bytes) -> FloorMap:
    """The map, or an InputError that names the first feature that is wrong."""
    return floor_of(site_map_file.read_site_map(data))


def floor_of(reading: site_map_file.MapReading) -> FloorMap:
    if reading.problems:
        raise site_map_file.MapError(*reading.problems)
    frame, areas = reading.site.frame, []
    places: dict[str, list[Place]] = {"stop": [], "charger": []}
    for index, feature in enumerate(reading.features):
        kind = feature.properties["kind"]
        with naming(f"feature {index}: the {kind}", msgspec.ValidationError):
            if kind in places:
                places[kind].append(_place(feature, frame))
            elif kind == "area":
                rings = msgspec.convert(feature.geometry, GeoPolygon).coordinates
                areas.append(tuple(tuple(_local(p, frame) for p in ring) for ring in rings))
    if sum(map(len, places.values())) > MAX_PLACES:
        raise InputError(f"the map has over {MAX_PLACES} stops and chargers")
    if sum(len(ring) for rings in areas for ring in rings) > MAX_CORNERS:
        raise InputError(f"the map's area has over {MAX_CORNERS} corners")
    return FloorMap(
        reading.site.name, tuple(places["stop"]), tuple(places["charger"]), tuple(areas)
    )


def _place(feature: site_map_file.Feature, frame: LocalFrame) -> Place:
    name = str(msgspec.convert(feature.properties, _Named).name)
    return Place(name, _local(msgspec.convert(feature.geometry, GeoPoint).coordinates, frame))


def _local(position: list[float], frame: LocalFrame) -> Point:
    if cause := site_map_file.out_of_reach(frame, position[0], position[1]):
        raise InputError(f"it {cause}")
    return frame.to_local(position[1], position[0])
