"""True metres east and north, against the geometry of WGS 84 worked out another way."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddock_core.site.geodesy import LocalFrame, TangentPlane


def on_the_earth(lat, lon):
    """From the ellipsoid's semi-axes and the reduced latitude."""
    wide_m, high_m = 6_378_137.0, 6_356_752.314_245
    reduced, lon = math.atan(high_m / wide_m * math.tan(math.radians(lat))), math.radians(lon)
    ring_m = wide_m * math.cos(reduced)
    return np.array([ring_m * math.cos(lon), ring_m * math.sin(lon), high_m * math.sin(reduced)])


@given(st.floats(-85, 85), st.floats(-180, 180), st.floats(-5e4, 5e4), st.floats(-5e4, 5e4))
def test_plane_measures_along_east_and_north_at_its_origin_both_ways(lat, lon, x, y):
    plane = TangentPlane(lat, lon)
    place = plane.to_geodetic(x, y)
    east = on_the_earth(lat, lon + 0.01) - on_the_earth(lat, lon - 0.01)
    north = on_the_earth(lat + 0.01, lon) - on_the_earth(lat - 0.01, lon)
    chord = on_the_earth(*place) - on_the_earth(lat, lon)
    measured = [chord @ axis / np.linalg.norm(axis) for axis in (east, north)]
    assert measured == pytest.approx([x, y], abs=1e-3)
    assert plane.to_local(*place) == pytest.approx((x, y), abs=1e-6)


def test_flat_frame_is_half_a_metre_off_two_kilometres_east_and_north():
    place = TangentPlane(37, 127).to_geodetic(2000, 2000)
    assert math.dist(LocalFrame(37, 127).to_local(*place), (2000, 2000)) == pytest.approx(0.5, 0.1)
