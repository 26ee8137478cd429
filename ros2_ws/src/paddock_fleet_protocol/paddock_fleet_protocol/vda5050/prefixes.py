"""The setting that gives a topic prefix to a facility, and lays its vehicles' frame on the map."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from paddock_core.errors import InputError
from paddock_core.geometry import Point, Pose, wrap_angle
from paddock_core.site.geodesy import LocalFrame, TangentPlane, heading_of

FORM = "INTERFACE/v2/MAKER=FACILITY[,LAT,LON[,DEGREES]][,map=ID]"
_TOPIC = re.compile(r"(?!fleet/v2/|cart/)[\w.:-]+(/[\w.:-]+( [\w.:-]+)*)*")


@dataclass(frozen=True, slots=True)
class Prefix:
    """What the setting leaves out is pinned at first use. `rotation` is of x from east."""

    topic: str
    facility: str
    origin: TangentPlane | None = None
    rotation: float = 0.0
    map_id: str | None = None

    @staticmethod
    def usual(facility: str) -> "Prefix":
        """For a facility that the setting does not name."""
        return Prefix(f"paddock/v2/{facility}", facility)


@dataclass(frozen=True, slots=True)
class VehicleFrame:
    """Where the map that the vehicles call `map_id` lies on the earth."""

    origin: TangentPlane | LocalFrame
    rotation: float
    map_id: str

    def to_geodetic(self, pose: Pose) -> tuple[float, float, float]:
        """Latitude, longitude and compass heading."""
        lat, lon = self.origin.to_geodetic(*_turned(pose.x, pose.y, self.rotation))
        return lat, lon, heading_of(pose.yaw + self.rotation - self._convergence(lon))

    def to_vehicle(self, lat: float, lon: float, yaw: float) -> Pose:
        x, y = _turned(*self.origin.to_local(lat, lon), -self.rotation)
        return Pose(x, y, wrap_angle(yaw - self.rotation + self._convergence(lon)))

    def _convergence(self, lon: float) -> float:
        """How far north at that longitude is turned from north at the origin."""
        east = wrap_angle(math.radians(lon - self.origin.lon))
        return east * math.sin(math.radians(self.origin.lat))


def parse_prefixes(settings: Sequence[str], facilities: Sequence[str]) -> tuple[Prefix, ...]:
    """Every facility gets one, so that a stop has an address in this dialect for every cart."""
    prefixes = [_parse(setting, facilities) for setting in settings]
    named = {prefix.facility for prefix in prefixes}
    prefixes += [Prefix.usual(name) for name in facilities if name not in named]
    topics = [prefix.topic for prefix in prefixes]
    for topic in topics:
        if sum(f"{other}/".startswith(f"{topic}/") for other in topics) > 1:
            raise InputError(f"--vda5050: {topic} is given twice, or is the start of another")
    return tuple(prefixes)


def _parse(setting: str, facilities: Sequence[str]) -> Prefix:
    def refusal(cause: str) -> InputError:
        return InputError(f"--vda5050 {setting}: {cause}")

    topic, _, place = setting.partition("=")
    place, *named = re.split(r",\s*map\s*=", place, maxsplit=1)
    map_id = named[0].strip() if named else None
    topic, (facility, *figures) = topic.strip().rstrip("/"), map(str.strip, place.split(","))
    if not facility or len(figures) not in (0, 2, 3):
        raise refusal(f"expected {FORM}")
    if not _TOPIC.fullmatch(topic):
        raise refusal("the prefix must be topic levels with no wildcard, outside v1's and v2.1's")
    if facility not in facilities:
        raise refusal(f"{facility} is none of this server's facilities")
    if not figures:
        return Prefix(topic, facility, map_id=map_id)
    try:
        lat, lon, degrees = [*map(float, figures), 0.0][:3]
    except ValueError:
        raise refusal("LAT, LON and DEGREES must be numbers") from None
    if not (abs(lat) <= 85 and abs(lon) <= 180 and abs(degrees) <= 360):
        raise refusal("LAT must be within ±85, LON within ±180 and DEGREES within ±360")
    return Prefix(topic, facility, TangentPlane(lat, lon), math.radians(degrees), map_id)


def _turned(x: float, y: float, angle: float) -> Point:
    cos, sin = math.cos(angle), math.sin(angle)
    return x * cos - y * sin, x * sin + y * cos
