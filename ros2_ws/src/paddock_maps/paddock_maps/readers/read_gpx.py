"""Reads the tracks and routes of GPX 1.0 and 1.1."""

import math
from collections.abc import Mapping, Sequence

from paddock_maps.track import Track, TrackSet, counted, moment_s, place_of

_LINES, _POINTS = ("trk", "rte"), ("trkpt", "rtept")


class GpxReader:
    def __init__(self) -> None:
        self._track_set, self._waypoints = TrackSet(), 0
        self._track: Track | None = None
        self._point: Mapping[str, str] = {}
        self._time_s, self._fixed = math.nan, True

    def start(self, path: Sequence[str], attributes: Mapping[str, str]) -> None:
        tag = path[-1]
        if len(path) == 1:
            self._waypoints += tag == "wpt"
            self._track = self._track_set.begin() if tag in _LINES else None
        elif tag in _POINTS:
            self._point, self._time_s, self._fixed = attributes, math.nan, True
        elif self._track and tag == "trkseg":
            self._track.pause()

    def end(self, path: Sequence[str], text: str) -> None:
        if self._track is None or len(path) == 1:
            return
        parent, tag = path[-2], path[-1]
        if tag in _POINTS and self._fixed:
            lat, lon = place_of(self._point.get("lat", ""), self._point.get("lon", ""))
            self._track_set.add(self._track, lat, lon, self._time_s)
        elif tag in _POINTS:
            self._track_set.add_unfixed(self._track)
        elif parent in _POINTS and tag == "time":
            self._time_s = moment_s(text)
        elif parent in _POINTS and tag == "fix":
            self._fixed = text.strip().lower() != "none"
        elif parent in _LINES and tag == "name":
            self._track.name = text

    def finish(self) -> TrackSet:
        if not self._track_set.tracks:
            waypoints = counted(self._waypoints, "waypoint")
            raise self._track_set.refusal(f"this GPX file has {waypoints}, but no track or route")
        self._track_set.leave_out(self._waypoints, "waypoint")
        return self._track_set
