"""Reads OpenStreetMap's ways: from its XML, as JOSM and Overpass also write it, or from JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import msgspec
from msgspec import Struct

from paddock_core.errors import InputError, naming
from paddock_maps.readers.other_formats import not_read
from paddock_maps.roads.ways import MAX_WAYS, TOO_MANY_WAYS, Form, Ways
from paddock_maps.track import MAX_TRACK_POINTS, TOO_MANY_POINTS, TrackSet, counted, place_of

_Place = tuple[float, float]


@dataclass(slots=True)
class OsmWay:
    """Each point is a place, or the id of a node that may come later in the file."""

    points: list[_Place | str] = field(default_factory=list)
    tags: dict[str, str] = field(default_factory=dict)


class Extract:
    """The nodes and ways of one file, in any order."""

    def __init__(self) -> None:
        self.track_set = TrackSet()
        self._nodes: dict[str, _Place] = {}
        self._ways: list[OsmWay] = []
        self._points = 0

    def add_node(self, key: str, place: _Place) -> None:
        self._nodes[key] = place
        if len(self._nodes) > MAX_TRACK_POINTS:
            raise InputError(TOO_MANY_POINTS)

    def begin_way(self, deleted: bool = False) -> OsmWay:
        if deleted:
            self.track_set.leave_out(1, "deleted way")
            return OsmWay()
        if len(self._ways) >= MAX_WAYS:
            raise InputError(TOO_MANY_WAYS)
        self._ways.append(OsmWay())
        return self._ways[-1]

    def extend(self, way: OsmWay, point: _Place | str) -> None:
        way.points.append(point)
        self._points += 1
        if self._points > MAX_TRACK_POINTS:
            raise InputError(TOO_MANY_POINTS)

    def finish(self) -> TrackSet:
        track_set, ways = self.track_set, Ways(self.track_set)
        for way in self._ways:
            places = [self._nodes.get(at) if isinstance(at, str) else at for at in way.points]
            track_set.leave_out(
                places.count(None), "point", "of ways that the file has no place for"
            )
            # A way that is cut at the edge of an extract is no straight line between its parts.
            for known, run in groupby(places, bool):
                if known:
                    part = ways.new_part()
                    for place in filter(None, run):
                        track_set.add(part, *place)
                    ways.add(Form.LINE, way.tags.get("name", ""), way.tags, [part])
        if ways:
            return ways.as_tracks()
        if self._ways:
            advice = "export them with their nodes; in Overpass, end with `out geom;`"
            raise track_set.refusal(f"its ways have no positions: {advice}")
        nodes = counted(len(self._nodes), "node")
        raise track_set.refusal(f"this OpenStreetMap file has {nodes}, but no way")


def _check_remark(remark: object) -> None:
    """Overpass answers with as much as it had when it ran out of time or memory."""
    if isinstance(remark, str) and "error" in remark:
        raise InputError(f"Overpass did not finish this answer: {remark.strip()[:200]!r}")


class OsmReader:
    def __init__(self) -> None:
        self._extract, self._way = Extract(), OsmWay()

    def start(self, path: Sequence[str], attributes: Mapping[str, str]) -> None:
        get = attributes.get
        # JOSM keeps what was deleted in the file, until the change is uploaded.
        deleted = get("action") == "delete" or get("visible") == "false"
        match path:
            case ["node"] if not deleted and get("lat"):
                self._extract.add_node(get("id", ""), place_of(get("lat", ""), get("lon", "")))
            case ["way", "nd"] if "lat" in attributes:
                self._extract.extend(self._way, place_of(get("lat", ""), get("lon", "")))
            case ["way", "nd"]:
                self._extract.extend(self._way, get("ref", ""))
            case ["way", "tag"]:
                self._way.tags[get("k", "")] = get("v", "")
            case ["way"]:
                self._way = self._extract.begin_way(deleted)
            case ["relation", "tag"] if (get("k"), get("v")) == ("type", "lanelet"):
                raise not_read("a Lanelet2 map, whose lines are the edges of lanes and no paths")
            case ["relation"]:
                self._extract.track_set.leave_out(1, "relation")

    def end(self, path: Sequence[str], text: str) -> None:
        if path[-1] == "remark":
            _check_remark(text)

    def finish(self) -> TrackSet:
        return self._extract.finish()


class _Position(Struct):
    lat: float
    lon: float


class _Element(Struct):
    type: str
    id: int = 0
    lat: float | None = None
    lon: float | None = None
    nodes: list[int] = []
    geometry: list[_Position | None] = []
    tags: dict[str, str] = {}


def read_overpass(elements: list[object], remark: object) -> TrackSet:
    extract = Extract()
    _check_remark(remark)
    with naming("its `elements` are not OpenStreetMap's", msgspec.ValidationError):
        converted = msgspec.convert(elements, list[_Element])
    for element in converted:
        if element.type == "node" and element.lat is not None and element.lon is not None:
            extract.add_node(str(element.id), (element.lat, element.lon))
        elif element.type == "way":
            way = extract.begin_way()
            way.tags.update(element.tags)
            for at in element.geometry:
                extract.extend(way, (at.lat, at.lon) if at else "")
            for node in () if element.geometry else element.nodes:
                extract.extend(way, str(node))
        elif element.type == "relation":
            extract.track_set.leave_out(1, "relation")
        elif element.type != "node":
            extract.track_set.leave_out(1, "element", "whose `type` is not node, way or relation")
    return extract.finish()
