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


@dataclass(frozen=True, slots=True)
class TangentPlane:
    """True metres east and north of a point: the plane that touches WGS 84 there (ENU).

    It is for figures that somebody else has measured. 2 km east and north of its origin,
    `LocalFrame` is half a metre from it at 37° of latitude.
    """

    lat: float
    lon: float

    def to_local(self, lat: float, lon: float) -> Point:
        outward_m, polar_m = _in_meridian(lat)
        own_outward_m, own_polar_m = _in_meridian(self.lat)
        east, own = math.radians(lon - self.lon), math.radians(self.lat)
        inward_m = own_outward_m - outward_m * math.cos(east)
        north_m = inward_m * math.sin(own) + (polar_m - own_polar_m) * math.cos(own)
        return outward_m * math.sin(east), north_m

    def to_geodetic(self, x: float, y: float) -> tuple[float, float]:
        """Latitude and longitude of the ground below that point, within 3,000 km."""
        cos, sin = math.cos(math.radians(self.lat)), math.sin(math.radians(self.lat))
        outward_m, polar_m = _in_meridian(self.lat)
        outward_m, polar_m = outward_m - y * sin, polar_m + y * cos
        # The way down along the origin's vertical meets the ellipsoid at a quadratic's root.
        stretch = 1 / (1 - _ECCENTRICITY_SQUARED)
        a, b = cos**2 + stretch * sin**2, outward_m * cos + stretch * polar_m * sin
        c = x**2 + outward_m**2 + stretch * polar_m**2 - _EQUATOR_RADIUS_M**2
        down_m = c / (b + math.sqrt(b**2 - a * c))
        outward_m, polar_m = outward_m - down_m * cos, polar_m - down_m * sin
        lat = math.atan2(stretch * polar_m, math.hypot(outward_m, x))
        lon = self.lon + math.degrees(math.atan2(x, outward_m))
        return math.degrees(lat), math.remainder(lon, 360.0)


def _in_meridian(lat: float) -> Point:
    """How far the ground at that latitude is from the earth's axis and the equator's plane."""
    cos, sin = math.cos(math.radians(lat)), math.sin(math.radians(lat))
    across_m = _EQUATOR_RADIUS_M / math.sqrt(1 - _ECCENTRICITY_SQUARED * sin**2)
    return across_m * cos, across_m * (1 - _ECCENTRICITY_SQUARED) * sin
