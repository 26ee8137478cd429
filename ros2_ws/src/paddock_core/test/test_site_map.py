import json
import math
from itertools import pairwise

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from paddock_core.geometry import wrap_angle
from paddock_core.site.centreline import Centreline
from paddock_core.site.geodesy import LocalFrame, heading_of, yaw_of
from paddock_core.site.site_map_file import MAX_MAP_BYTES, MapError, parse_site_map

SQUARE = Centreline([(0, 0), (100, 0), (100, 100), (0, 100)], loop=True)
EIGHT = Centreline([(-50, 0), (50, 0), (50, 50), (0, 50), (0, -50), (-50, -50)], loop=True)
HAIRPIN = Centreline([(0, 0), (100, 0), (100, 3), (0, 3)], loop=False)
points = st.tuples(st.floats(-200, 200), st.floats(-200, 200))


def course(coordinates=((127.1, 37.1), (127.1, 37.101)), **properties):
    return {
        "properties": {"kind": "course", "name": "east"} | properties,
        "geometry": {"type": "LineString", "coordinates": coordinates},
    }


def stretch(kind, from_m=10, to_m=20, **more):
    return {"properties": {"kind": kind, "course": "east", "from_m": from_m, "to_m": to_m} | more}


def site(*features, **head):
    whole = {
        "type": "FeatureCollection",
        "name": "n",
        "origin": [127.1, 37.1],
        "features": features,
    }
    return json.dumps(whole | head).encode()


def earth_centred(lat, lon):
    lat, lon, major_m, minor_m = math.radians(lat), math.radians(lon), 6378137.0, 6356752.314245
    reduced = math.atan(minor_m / major_m * math.tan(lat))
    across_m = major_m * math.cos(reduced)
    return across_m * math.cos(lon), across_m * math.sin(lon), minor_m * math.sin(reduced)


def distance_to_segment(point, a, b):
    p, a, b = (complex(*each) for each in (point, a, b))
    return abs(p - a - (b - a) * min(max(((p - a) / (b - a)).real, 0), 1))


@given(st.floats(-70, 70), st.floats(-180, 180), points)
def test_the_local_frame_is_true_to_the_ellipsoid_and_can_be_undone(lat, lon, point):
    frame = LocalFrame(lat, lon)
    there = frame.to_geodetic(*point)
    assert abs(there[1]) <= 180
    assert frame.to_local(*there) == pytest.approx(point, abs=1e-6)
    chord_m = math.dist(earth_centred(lat, lon), earth_centred(*there))
    assert math.hypot(*point) == pytest.approx(chord_m, abs=0.01)


@given(st.floats(-10, 10))
def test_a_heading_runs_clockwise_from_north(yaw):
    assert (yaw_of(0), yaw_of(90)) == (math.pi / 2, 0)
    assert 0 <= heading_of(yaw) <= 360
    assert wrap_angle(yaw_of(heading_of(yaw)) - yaw) == pytest.approx(0, abs=1e-9)


@given(st.lists(points, min_size=2, max_size=8), st.booleans(), points, st.floats(1, 150))
def test_a_point_is_located_at_the_nearest_place_of_the_line(corners, loop, point, within_m):
    line = Centreline(corners, loop)
    assume(line.length_m > 1)
    nearest_m = min(distance_to_segment(point, *ends) for ends in pairwise(line.points))
    assume(abs(nearest_m - within_m) > 1e-6)
    place = line.locate(point, within_m)
    assert (place is None) == (nearest_m > within_m)
    if place:
        assert place.offset_m == pytest.approx(nearest_m, abs=1e-6)
        on_line = line.pose_at(place.station_m).point
        assert math.dist(on_line, point) == pytest.approx(nearest_m, abs=2e-3)


def test_distances_wrap_at_a_loop_s_seam_only():
    assert (SQUARE.length_m, SQUARE.ahead_m(395, 5), SQUARE.ahead_m(5, 395)) == (400, 10, 390)
    assert (SQUARE.shift_m(5, 395), SQUARE.pose_at(405).point) == (-10, (5, 0))
    assert (HAIRPIN.ahead_m(50, 40), HAIRPIN.pose_at(999).point) == (-10, (0, 3))


def test_an_oncoming_vehicle_is_not_on_the_line():
    assert SQUARE.locate((50, 1), 4, yaw=0).station_m == 50
    assert SQUARE.locate((50, 1), 4, yaw=math.pi) is None


@pytest.mark.parametrize("hint", [{"yaw": 0.0}, {"last_m": 45.0}])
@pytest.mark.parametrize(("line", "point"), [(EIGHT, (0, 1)), (HAIRPIN, (50, 2))])
def test_a_vehicle_stays_on_its_branch_though_another_is_nearer(line, point, hint):
    assert line.locate(point, 4).station_m > 100
    assert line.locate(point, 4, **hint).station_m == 50


def test_a_map_gives_its_courses_in_metres():
    data = site(
        stretch("hole", number=3),
        stretch("speed_zone", limit_kmh=18),
        stretch("waiting_zone", 100, 111.2),
        course(),
        {"properties": {"kind": "stop", "name": "tee"}},
    )
    east = parse_site_map(b"\xef\xbb\xbf" + data).courses["east"]
    assert east.line.length_m == pytest.approx(110.98, abs=0.01)
    assert [east.hole_at(m) for m in (9.9, 10, 19.9, 20)] == [None, 3, 3, None]
    assert east.speed_zones[0].limit_mps == 5
    assert east.waiting_zones[0].to_m == east.line.length_m


@pytest.mark.parametrize(
    ("data", "code", "named"),
    [
        (b"", "malformed", "GeoJSON"),
        (site(course()).decode().encode("utf-16"), "malformed", "GeoJSON"),
        (site(pad=0).replace(b": 0", b":" + b"[" * 10**5), "malformed", "GeoJSON"),
        (b" " * (MAX_MAP_BYTES + 1), "too_large", "10 MB"),
        (site(origin=[37.1, 127.1]), "malformed", "longitude, then a latitude"),
        (site(course([(37.1, 127.1), (37.2, 127.1)])), "bad_course", "longitude comes first"),
        (site(course([(127.1, 37.1)] * 3)), "bad_course", "2 different points"),
        (site(course(loop=True)), "bad_course", "3 different points"),
        (site(course(), paddock_map=2), "malformed", "paddock_map"),
        (site(course(), course()), "bad_course", "two courses"),
        (site(course(kind="Course")), "unknown_kind", "'Course'"),
        (site(course(loop="yes")), "malformed", "loop"),
        (site(stretch("hole", number=1)), "unknown_course", "'east'"),
        (site(course(), stretch("hole")), "malformed", "number"),
        (site(course(), stretch("speed_zone", limit_kmh=0)), "malformed", "limit_kmh"),
        (site(course(), stretch("waiting_zone", 20, 10)), "bad_stretch", "forwards"),
        (site(course(), stretch("waiting_zone", 20, 120)), "bad_stretch", "111.0 m"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_map_is_refused_with_the_cause(data, code, named):
    with pytest.raises(MapError, match=named) as refusal:
        parse_site_map(data)
    assert [problem.code for problem in refusal.value.problems] == [code]


@given(st.data())
def test_no_damage_to_a_map_raises_anything_else(data):
    whole = site(course(), stretch("hole", number=3), stretch("speed_zone", limit_kmh=9))
    start = data.draw(st.integers(0, len(whole)))
    junk = data.draw(st.binary(max_size=3) | st.sampled_from([b"e308", b"e999", b"-", b"9" * 400]))
    try:
        parsed = parse_site_map(
            whole[:start] + junk + whole[start + data.draw(st.integers(0, 3)) :]
        )
    except MapError:
        return
    assert all(0 < each.line.length_m < math.inf for each in parsed.courses.values())
