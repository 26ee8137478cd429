"""Makes a map with one course for each track, and says what it changed."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from paddock_core.errors import InputError
from paddock_core.site.geodesy import LocalFrame
from paddock_core.site.site_map_file import MAX_LATITUDE, MAX_LENGTH_M, MAX_REACH_M, parse_site_map
from paddock_maps.importing.cleaning import noise_m, smoothed, without_jitter, without_spikes
from paddock_maps.importing.shaping import THINNED_M, first_lap, rounded, thinned
from paddock_maps.polyline import Floats, Indices, jumps_in, steps_of
from paddock_maps.track import CourseReport, Imported, Track, TrackSet, counted

SHORTEST_M = 5.0
_SHORT_NAMED = 5
_SAME_PLACE_M = 0.001
_GAP_M, _GAP_S, _GAP_PERIODS, _MOST_GAPS = 25.0, 10.0, 8, 1000
_LONGEST_NAME = 120  # leaves room for a number
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff]+")


@dataclass(frozen=True, slots=True)
class _Drawn:
    """In longitude and latitude."""

    line: list[list[float]]
    loop: bool
    gaps: list[list[list[float]]]
    changes: list[str]


def import_tracks(track_set: TrackSet, name: str | None, source: str = "") -> Imported:
    """`name` is the map's, and a lone course's. Without it they take the track's or `source`."""
    title = _tidy(name or "") or _tidy(source) or "course"
    drawn, short = [], []
    for number, track in enumerate(track_set.tracks, 1):
        if course := _draw(track):
            drawn.append((track, course))
        else:
            called = f"“{_tidy(track.name)}”" if _tidy(track.name) else number
            points = counted(len(track.lats), "point")
            short.append(f"Left out track {called}, whose {points} cover under {SHORTEST_M:g} m.")
    if not drawn:
        points = counted(sum(len(track.lats) for track in track_set.tracks), "point")
        raise track_set.refusal(
            f"it has {points}, but no track that is {SHORTEST_M:g} m long or more"
        )
    if len(short) > _SHORT_NAMED:
        short = [f"Left out {counted(len(short), 'track')} of under {SHORTEST_M:g} m."]
    lone = name and len(drawn) == 1
    names = _unique(title if lone else _tidy(track.name) or title for track, _ in drawn)
    body = _collection(title, dict(zip(names, (course for _, course in drawn), strict=True)))
    site = parse_site_map(body)
    reports = (
        CourseReport(
            each,
            round(site.courses[each].line.length_m, 2),
            course.loop,
            len(track.lats),
            len(course.line),
            tuple(course.changes),
        )
        for each, (track, course) in zip(names, drawn, strict=True)
    )
    return Imported(body, tuple(reports), (*track_set.remarks(), *short))


def _unique(wanted: Iterable[str]) -> list[str]:
    """The second of a name gets a 2, and so on."""
    names: dict[str, None] = {}
    numbers: Counter[str] = Counter()
    for name in wanted:
        choice = name
        while choice in names:
            numbers[name] += 1
            choice = f"{name} {numbers[name] + 1}"
        names[choice] = None
    return list(names)


def _tidy(name: str) -> str:
    return _UNPRINTABLE.sub(" ", name).strip()[:_LONGEST_NAME].strip()


def _draw(track: Track) -> _Drawn | None:
    changes: list[str] = []
    order = _in_order(track, changes)
    if len(order) < 2:
        return None
    lats, lons = np.array(track.lats)[order], np.array(track.lons)[order]
    frame = LocalFrame(*(float(np.quantile(axis, 0.5, method="lower")) for axis in (lats, lons)))
    if abs(frame.lat) > MAX_LATITUDE:
        raise InputError(f"the track lies beyond {MAX_LATITUDE:g}° of latitude")
    points, origins = _cleaned(_to_local(frame, lats, lons), changes)
    if len(points) < 2 or np.ptp(points, axis=0).max() < SHORTEST_M:
        return None
    if np.ptp(points, axis=0).max() > 2 * MAX_REACH_M or steps_of(points).sum() > 10 * MAX_LENGTH_M:
        raise _too_wide()
    gaps = _gaps(track, points, order[origins])
    ends = [points[gap : gap + 2] for gap in gaps]
    if scatter_m := noise_m(points):
        runs = np.split(points, [gap + 1 for gap in gaps])
        points = np.vstack([smoothed(run, scatter_m) for run in runs])
        changes.append(f"Smoothed out noise of about {scatter_m:.2f} m.")
    points, loop, left = _shaped(points, ends, scatter_m, changes)
    if len(points) < len(track.lats):
        changes.append(f"Thinned the line to {len(points):,} points, within {THINNED_M:g} m.")
    gap_ends = [_to_degrees(frame, gap) for gap in left]
    return _Drawn(_to_degrees(frame, points), loop, gap_ends, changes)


def _in_order(track: Track, changes: list[str]) -> Indices:
    """The points that have a fix, in driving order."""
    lats, lons, times_s = map(np.array, (track.lats, track.lons, track.times_s))
    order = np.flatnonzero((lats != 0) | (lons != 0))
    # A line that is drawn through 0° 0° has that point for a reason.
    if len(order) and max(np.abs(lats[order]).min(), np.abs(lons[order]).min()) < 0.01:
        order = np.arange(len(lats))
    if len(order) < len(lats):
        changes.append(f"Left out {counted(len(lats) - len(order), 'point')} at 0° 0°: no fix.")
    periods_s = np.diff(times_s[order])
    if (periods_s <= 0).all() and (periods_s < 0).sum() > 1:
        changes.append("Turned the track round: its newest point came first.")
        return order[::-1]
    if older := int((periods_s < 0).sum()):
        changes.append(
            f"Kept the file's order, though time goes back at {counted(older, 'point')}."
        )
    return order


def _to_local(frame: LocalFrame, lats: Floats, lons: Floats) -> Floats:
    east_m, north_m = frame.to_local(frame.lat + 1, frame.lon + 1)
    east_deg = (lons - frame.lon + 180) % 360 - 180
    return np.column_stack([east_deg * east_m, (lats - frame.lat) * north_m])


def _to_degrees(frame: LocalFrame, points: Floats) -> list[list[float]]:
    places = (frame.to_geodetic(x, y) for x, y in points.tolist())
    return [[round(lon, 8), round(lat, 8)] for lat, lon in places]


def _cleaned(points: Floats, changes: list[str]) -> tuple[Floats, Indices]:
    moved = np.flatnonzero(np.r_[True, steps_of(points) > _SAME_PLACE_M])
    origins = moved[without_spikes(points[moved])]
    if spikes := len(moved) - len(origins):
        changes.append(f"Removed {counted(spikes, 'point')} that leapt off the line (spikes).")
    calm, kept = without_jitter(points[origins])
    moving = np.r_[True, steps_of(calm) > _SAME_PLACE_M]
    if jitter := len(points) - spikes - int(moving.sum()):
        changes.append(f"Removed {counted(jitter, 'point')} of jitter at standstill.")
    return calm[moving], origins[kept][moving]


def _gaps(track: Track, points: Floats, origins: Indices) -> list[int]:
    """The long steps over which the recording paused, or lost its fix."""
    times_s = np.array(track.times_s)
    periods_s = np.abs(np.diff(times_s))
    paused = np.zeros(len(times_s), bool)
    paused[[at for at in track.breaks if 0 < at < len(times_s)]] = True
    if (periods_s > 0).any():
        paused[1:] |= periods_s > max(_GAP_S, _GAP_PERIODS * np.median(periods_s[periods_s > 0]))
    pauses = np.diff(np.cumsum(paused)[origins]) != 0
    steps = steps_of(points)
    long = steps > max(_GAP_M, 3 * np.median(steps))
    return sorted({*np.flatnonzero(pauses & long).tolist(), *jumps_in(points)})[:_MOST_GAPS]


def _shaped(
    points: Floats, gaps: list[Floats], scatter_m: float, changes: list[str]
) -> tuple[Floats, bool, list[Floats]]:
    """The course, whether it is a loop, and the gaps that are still in it."""
    if lap := first_lap(points, scatter_m):
        points = lap.points
        closing = f", and closed its last {lap.missed_m:.1f} m" if lap.missed_m >= 0.1 else ""
        changes.append(f"Recognised a loop{closing}.")
        if lap.repeated_m >= 1:
            changes.append(f"Left out {lap.repeated_m:,.0f} m that go round it again.")
    points, corners = rounded(points, lap is not None, _steps_at(points, gaps))
    if corners:
        changes.append(f"Rounded {counted(corners, 'sharp corner')} between far-apart points.")
    steps = _steps_at(points, gaps)
    if steps:
        changes.append(f"Drew a straight line over {counted(len(steps), 'gap')} in the recording.")
    runs = np.split(points, [step + 1 for step in steps])
    left = [points[step : step + 2] for step in steps]
    return np.vstack([thinned(run) for run in runs]), lap is not None, left


def _steps_at(points: Floats, gaps: list[Floats]) -> list[int]:
    """Where those steps are now. One that lay in a later lap is gone."""
    long = np.flatnonzero(steps_of(points) > _GAP_M)
    ends = np.stack([points[long], points[long + 1]], axis=1)
    found = (long[np.abs(ends - gap).max(axis=(1, 2)) < _GAP_M / 3] for gap in gaps)
    return sorted({int(step) for steps in found for step in steps})


def _too_wide() -> InputError:
    return InputError(
        f"its points lie over {2 * MAX_REACH_M / 1000:g} km apart, which is too far for one map; "
        "a track must be of one site, and in degrees"
    )


def _collection(name: str, courses: dict[str, _Drawn]) -> bytes:
    """One feature a line. The origin is the middle of the site."""
    lons, lats = np.vstack([course.line for course in courses.values()]).T
    first = LocalFrame(float(lats[0]), float(lons[0]))
    points = _to_local(first, lats, lons)
    if np.ptp(points, axis=0).max() > 1.95 * MAX_REACH_M:
        raise _too_wide()
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    origin = [round(degrees, 6) for degrees in _to_degrees(first, middle[None])[0]]
    features = []
    for called, course in courses.items():
        properties: dict[str, Any] = {"kind": "course", "name": called, "loop": course.loop}
        feature = {
            "type": "Feature",
            "properties": properties | ({"gaps": course.gaps} if course.gaps else {}),
            "geometry": {"type": "LineString", "coordinates": course.line},
        }
        features.append(json.dumps(feature, ensure_ascii=False))
    head = {"type": "FeatureCollection", "paddock_map": 1, "name": name, "origin": origin}
    opening = json.dumps(head, ensure_ascii=False).removesuffix("}")
    return (opening + ', "features": [\n' + ",\n".join(features) + "\n]}\n").encode()
