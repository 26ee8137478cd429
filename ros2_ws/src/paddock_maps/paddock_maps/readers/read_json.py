"""Reads the lines of GeoJSON, Overpass's JSON, or a cart's track as the server's API gives it."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from paddock_core.errors import InputError
from paddock_maps.readers.other_formats import other_json
from paddock_maps.readers.read_osm import read_overpass
from paddock_maps.roads.ways import Form, Ways
from paddock_maps.track import MAX_TRACK_POINTS, TOO_MANY_POINTS, Track, TrackSet, moment_s

_MAX_DEPTH = 8
# A point that is a feature of its own takes four brackets.
_MAX_BRACKETS = 5 * MAX_TRACK_POINTS
# What a map has beside its courses.
_NO_TRACKS = ("hole", "speed_zone", "waiting_zone", "area", "stop", "charger")
_FORMS = {
    "LineString": Form.LINE,
    "MultiLineString": Form.LINE,
    "Polygon": Form.OUTLINE,
    "MultiPolygon": Form.OUTLINE,
}
# QGIS and ogr2ogr write most of OpenStreetMap's tags into one column, as "golf"=>"cartpath".
_OTHER_TAG = re.compile(r'"([\w:]{1,40})"=>"([^"]{0,40})"')
_WGS_84 = re.compile(r"CRS:?84|\b(4326|4979)$")
_Position = Annotated[list[float | None], Meta(min_length=2)]
_Value = TypeVar("_Value")


class _Stored(Struct):
    lat: float
    lon: float
    cart_ms: float = math.nan


@dataclass(frozen=True, slots=True)
class _Shape:
    type: str
    coordinates: object
    properties: dict[str, Any]  # by keys in lower case

    def lines(self, track_set: TrackSet) -> list[list[_Position]]:
        given = self.coordinates if self.type.startswith("Multi") else [self.coordinates]
        if _FORMS[self.type] is Form.LINE:
            return _convert(given, list[list[_Position]])
        polygons = _convert(given, list[list[list[_Position]]])
        track_set.leave_out(sum(len(rings[1:]) for rings in polygons), "inner outline")
        return [ring for rings in polygons for ring in rings[:1]]

    def tags(self) -> dict[str, str]:
        """Some exports of OpenStreetMap put them under a key of their own."""
        inner = self.properties.get("tags")
        given = self.properties | inner if isinstance(inner, dict) else self.properties
        tags = {key: value for key, value in given.items() if isinstance(value, str)}
        return dict(_OTHER_TAG.findall(tags.get("other_tags", ""))) | tags


def read_json(data: bytes) -> TrackSet:
    if data.count(b"[") + data.count(b"{") > _MAX_BRACKETS:
        raise InputError(TOO_MANY_POINTS)
    try:
        document = msgspec.json.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"this is not valid JSON in UTF-8: {error}") from error
    except RecursionError as error:
        raise InputError("the JSON is nested too deeply") from error
    match document:
        case {"items": list(items), **rest}:
            return _stored_track(items, more=bool(rest.get("next")))
        case [{"lat": _}, *_]:
            return _stored_track(document, more=False)
        case {"elements": list(elements), **rest}:
            return read_overpass(elements, rest.get("remark"))
        case {"type": str(kind), **rest} if kind != "Topology":
            return _geojson(list(_shapes(document, {}, 0)), rest.get("crs"))
    raise other_json(document)


def _convert(value: object, kind: type[_Value]) -> _Value:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"the coordinates cannot be read: {error}") from error


def _stored_track(items: object, more: bool) -> TrackSet:
    track_set = TrackSet()
    track = track_set.begin()
    for point in _convert(items, list[_Stored]):
        track_set.add(track, point.lat, point.lon, point.cart_ms / 1000)
    if more:
        track_set.notes.append("This is one page of a longer track. The console imports all of it.")
    return track_set


def _shapes(node: object, properties: dict[str, Any], depth: int) -> Iterator[_Shape]:
    if depth > _MAX_DEPTH:
        raise InputError(f"the GeoJSON is nested over {_MAX_DEPTH} deep")
    match node:
        case {"features": list(parts)} | {"geometries": list(parts)}:
            for part in parts:
                yield from _shapes(part, properties, depth + 1)
        case {"geometry": geometry, **rest}:
            given = rest.get("properties")
            own = {key.lower(): each for key, each in given.items()} if type(given) is dict else {}
            yield from _shapes(geometry, own, depth + 1)
        case {"type": str(kind), "coordinates": coordinates}:
            yield _Shape(kind, coordinates, properties)
        case None:
            return
        case _:
            raise InputError(f"{str(node)[:60]} is no GeoJSON feature or geometry")


def _geojson(shapes: list[_Shape], crs: object) -> TrackSet:
    """Lines and outlines if there are any, else a logger's points, one after the other."""
    track_set, points = TrackSet(), []
    ways = Ways(track_set)
    if crs and not _WGS_84.search(named := _name_of(crs)):
        track_set.notes.append(
            f"Took the positions for WGS 84, though its `crs` is {named[:60]!r}."
        )
    for shape in shapes:
        kind, name = shape.properties.get("kind"), shape.properties.get("name")
        if kind in _NO_TRACKS or shape.type not in (*_FORMS, "Point", "MultiPoint"):
            track_set.leave_out(1, "other feature")
        elif shape.type in _FORMS:
            form = Form.RECORDING if kind == "course" else _FORMS[shape.type]
            parts = [_part(track_set, ways.new_part(), line) for line in shape.lines(track_set)]
            ways.add(form, name if isinstance(name, str) else "", shape.tags(), parts)
        else:
            points.append(shape)
    if ways:
        track_set.leave_out(len(points), "other feature")
        return ways.as_tracks()
    if not points:
        raise track_set.refusal("this GeoJSON has no line")
    track = track_set.begin()
    for shape in points:
        many = [shape.coordinates] if shape.type == "Point" else shape.coordinates
        for position in _convert(many, list[_Position]):
            if shape.properties.get("fix") == "none":
                track_set.add_unfixed(track)
            else:
                track_set.add(track, *_place(position), moment_s(str(shape.properties.get("time"))))
    return track_set


def _name_of(crs: object) -> str:
    match crs:
        case {"properties": {"name": name} | {"code": name}}:
            return str(name)
    return str(crs)


def _part(track_set: TrackSet, part: Track, line: list[_Position]) -> Track:
    for position in line:
        track_set.add(part, *_place(position))
    return part


def _place(position: list[float | None]) -> tuple[float, float]:
    lon, lat = position[:2]
    if lon is None or lat is None:
        raise InputError("a position has null for its longitude or latitude")
    return lat, lon
