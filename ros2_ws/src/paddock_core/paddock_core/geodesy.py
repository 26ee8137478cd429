"""Latitude and longitude, and a site's flat frame in metres (x east, y north)."""

import math
from dataclasses import dataclass, field

from paddock_core.geometry import Point, wrap_angle

_EQUATOR_RADIUS_M = 6_378_137.0
_ECCENTRICITY_SQUARED = 6.694_379_990_14e-3


def yaw_of(heading_deg: float) -> float:
    """From degrees clockwise from north to radians anticlockwise from east."""
    return wrap_angle(math.radians(90.0 - heading_deg))


def heading_of(yaw: float) -> float:
    return (90.0 - math.degrees(yaw)) % 360.0


@dataclass(frozen=True, slots=True)
class LocalFrame:
    """WGS 84 at the origin's scale. Map and vehicle share it, so its distortion cancels."""

    lat: float
    lon: float
    _north_m_per_deg: float = field(init=False, repr=False, compare=False)
    _east_m_per_deg: float = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        lat = math.radians(self.lat)
        squash = 1 - _ECCENTRICITY_SQUARED * math.sin(lat) ** 2
        across_m = _EQUATOR_RADIUS_M / math.sqrt(squash)
        along_m = across_m * (1 - _ECCENTRICITY_SQUARED) / squash
        object.__setattr__(self, "_north_m_per_deg", math.radians(along_m))
        object.__setattr__(self, "_east_m_per_deg", math.radians(across_m * math.cos(lat)))

    def to_local(self, lat: float, lon: float) -> Point:
        east_deg = math.remainder(lon - self.lon, 360.0)
        return east_deg * self._east_m_per_deg, (lat - self.lat) * self._north_m_per_deg

    def to_geodetic(self, x: float, y: float) -> tuple[float, float]:
        """Latitude and longitude."""
        lon = math.remainder(self.lon + x / self._east_m_per_deg, 360.0)
        return self.lat + y / self._north_m_per_deg, lon
