"""A driven track as it was recorded, the limits of an import, and what comes of one."""

import math
from array import array
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from paddock_core.errors import InputError

MAX_TRACK_BYTES = 50_000_000
MAX_TRACK_POINTS = 1_000_000
MAX_TRACKS = 2000
TOO_MANY_POINTS = f"there are over {MAX_TRACK_POINTS:,} points; import a shorter part of the drive"
TOO_LARGE_UNPACKED = f"unpacked, the file is over {MAX_TRACK_BYTES // 10**6} MB"
# Seconds since 1970 stay below this for 3,000 years; ms and ns are above it since 1973.
_LATEST_S = 1e11


@dataclass(slots=True)
class Track:
    """Points in the order of the file. A time is NaN if unknown."""

    name: str = ""
    lats: "array[float]" = field(default_factory=lambda: array("d"))
    lons: "array[float]" = field(default_factory=lambda: array("d"))
    times_s: "array[float]" = field(default_factory=lambda: array("d"))
    breaks: list[int] = field(default_factory=list)  # the points after a pause in the recording

    def pause(self) -> None:
        if self.breaks[-1:] != [len(self.lats)]:
            self.breaks.append(len(self.lats))

    def extend(self, other: "Track", backwards: bool = False) -> None:
        step, before = -1 if backwards else 1, len(self.lats)
        self.lats.extend(other.lats[::step])
        self.lons.extend(other.lons[::step])
        self.times_s.extend(other.times_s[::step])
        self.breaks += [before + (len(other.lats) - at if backwards else at) for at in other.breaks]


class TrackSet:
    """The tracks of one source, within the limits, and what a reader passed over."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self.notes: list[str] = []
        self._left_out: Counter[tuple[str, str]] = Counter()
        self._points = 0

    def begin(self, name: str = "") -> Track:
        return self.keep(Track(name))

    def keep(self, track: Track) -> Track:
        if len(self.tracks) >= MAX_TRACKS:
            raise InputError(
                f"there are over {MAX_TRACKS} tracks; import fewer at a time, or a smaller area"
            )
        self.tracks.append(track)
        return track

    def add(self, track: Track, lat: float, lon: float, time_s: float = math.nan) -> None:
        self._points += 1
        if self._points > MAX_TRACK_POINTS:
            raise InputError(TOO_MANY_POINTS)
        if not (abs(lat) <= 90 and abs(lon) <= 180):
            swapped = abs(lon) <= 90 and abs(lat) <= 180
            hint = "are the two swapped?" if swapped else "both must be in degrees (WGS 84)"
            raise InputError(f"latitude {lat:.10g}, longitude {lon:.10g} is no place; {hint}")
        track.lats.append(lat)
        track.lons.append(lon)
        track.times_s.append(time_s)

    def add_unfixed(self, track: Track) -> None:
        """A point at which the receiver said that it had no fix."""
        track.pause()
        self.leave_out(1, "point", "with no fix")

    def leave_out(self, count: int, noun: str, which: str = "") -> None:
        self._left_out[noun, which] += count

    def remarks(self) -> list[str]:
        """The notes, and a sentence for each kind of thing that was left out."""
        left_out = (+self._left_out).items()
        things = (f"{counted(count, noun)} {which}".strip() for (noun, which), count in left_out)
        return self.notes + [f"Left out {each}." for each in things]

    def refusal(self, cause: str) -> InputError:
        """What was left out may be why nothing is left."""
        remarks = self.remarks()
        return InputError(" ".join([f"{cause}.", *remarks]) if remarks else cause)


@dataclass(frozen=True, slots=True)
class CourseReport:
    name: str
    length_m: float
    loop: bool
    points_read: int
    points: int
    changes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Imported:
    body: bytes
    courses: tuple[CourseReport, ...]
    notes: tuple[str, ...]


def place_of(lat: str, lon: str) -> tuple[float, float]:
    return _degrees(lat, "lat"), _degrees(lon, "lon")


def _degrees(given: str, name: str) -> float:
    try:
        # Some devices write their own language's decimal comma.
        degrees = float(given.replace(",", "."))
    except ValueError:
        degrees = math.nan
    if not math.isfinite(degrees):
        raise InputError(f"a point's {name} is {given[:40]!r}, which is no number")
    return degrees


def moment_s(text: str) -> float:
    """From ISO 8601, or a count of s, ms, µs or ns. Else NaN: no line depends on its times."""
    with suppress(ValueError):
        count = float(text.replace(",", "."))
        while _LATEST_S < count < math.inf:
            count /= 1000
        return count
    with suppress(ValueError):
        moment = datetime.fromisoformat(text.strip())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return math.nan


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
