"""Reads the paths, recorded tracks and outlines of KML 2.0 to 2.3."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from paddock_core.errors import InputError
from paddock_maps.roads.ways import Form, Ways
from paddock_maps.track import Track, TrackSet, counted, moment_s, place_of

# Positions have spaces between them. People also type spaces beside the commas inside one.
_POSITION = re.compile(r"[^\s,]++(?:\s*+,\s*+[^\s,]*+)*+")


@dataclass(slots=True)
class _Placemark:
    name: str = ""
    tags: dict[str, str] = field(default_factory=dict)
    parts: dict[Form, list[Track]] = field(default_factory=lambda: defaultdict(list))
    point: tuple[float, float] | None = None
    time_s: float = math.nan


class KmlReader:
    def __init__(self) -> None:
        self._track_set = TrackSet()
        self._ways = Ways(self._track_set)
        self._mark: _Placemark | None = None
        self._key = ""
        # A <Track> lists its times and its positions apart.
        self._whens: list[str] = []
        self._coords: list[str] = []
        self._logged, self._pins = Track(), 0

    def start(self, path: Sequence[str], attributes: Mapping[str, str]) -> None:
        tag = path[-1]
        if tag == "Placemark":
            self._mark = _Placemark()
        elif tag in ("Data", "SimpleData"):
            self._key = attributes.get("name", "")
        elif tag == "NetworkLink":
            self._track_set.leave_out(1, "link", "to other KML, which is not opened")

    def end(self, path: Sequence[str], text: str) -> None:
        if (mark := self._mark) is None:
            return
        match path:
            case [*_, "Track", "when"]:
                self._whens.append(text)
            case [*_, "Track", "coord"]:
                self._coords.append(text)
            case [*_, "Track"]:
                mark.parts[Form.RECORDING].append(self._recording())
            case [*_, "LineString", "coordinates"]:
                mark.parts[Form.LINE].append(self._line(text))
            case [*_, "innerBoundaryIs", "LinearRing", "coordinates"]:
                self._track_set.leave_out(1, "inner outline")
            case [*_, "LinearRing", "coordinates"]:
                mark.parts[Form.OUTLINE].append(self._line(text))
            case [*_, "Point", "coordinates"] if position := _POSITION.search(text):
                mark.point = _place(position[0], ",")
            case [*_, "TimeStamp", "when"] | [*_, "TimeSpan", "begin"]:
                mark.time_s = moment_s(text)
            case [*_, "Data", "value"] | [*_, "SimpleData"]:
                mark.tags[self._key] = text.strip()
            case [*_, "Placemark", "name"]:
                mark.name = text
            case [*_, "Placemark"]:
                self._take(mark)
                self._mark = None

    def finish(self) -> TrackSet:
        """Without a line, points that all have a time are a logger's track."""
        track_set, logged = self._track_set, len(self._logged.lats)
        if self._ways:
            track_set.leave_out(self._pins + logged, "point", "on no line")
            return self._ways.as_tracks()
        if self._pins or not logged:
            points = counted(self._pins + logged, "point")
            raise track_set.refusal(f"this KML file has {points}, but no path, track or outline")
        track_set.keep(self._logged)
        track_set.notes.append(f"Took its {counted(logged, 'point')} for a track: each has a time.")
        return track_set

    def _take(self, mark: _Placemark) -> None:
        for form, parts in mark.parts.items():
            self._ways.add(form, mark.name, mark.tags, parts)
        if mark.point and math.isnan(mark.time_s):
            self._pins += 1
        elif mark.point:
            self._track_set.add(self._logged, *mark.point, mark.time_s)

    def _line(self, text: str) -> Track:
        line = self._ways.new_part()
        for position in _POSITION.finditer(text):
            self._track_set.add(line, *_place(position[0], ","))
        return line

    def _recording(self) -> Track:
        track, whens, coords = self._ways.new_part(), self._whens, self._coords
        self._whens, self._coords = [], []
        for at, coord in enumerate(coords):
            if coord.strip():
                time_s = moment_s(whens[at]) if len(whens) == len(coords) else math.nan
                self._track_set.add(track, *_place(coord, _separator_in(coord)), time_s)
            else:
                self._track_set.add_unfixed(track)
        return track


def _separator_in(coord: str) -> str | None:
    """The standard has spaces, but some phone apps write commas as elsewhere in KML."""
    return "," if "," in coord and ("." in coord or len(coord.split(None, 1)) == 1) else None


def _place(position: str, separator: str | None) -> tuple[float, float]:
    numbers = position.strip().removesuffix(",").split(separator, 3)
    if not 2 <= len(numbers) <= 3:
        raise InputError(
            f"{position.strip()[:60]!r} is no position; KML has longitude,latitude,height with "
            "decimal points, and a space before the next position"
        )
    return place_of(numbers[1], numbers[0])
