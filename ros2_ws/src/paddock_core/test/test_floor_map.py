"""Stops, chargers and areas, as a tour reads them from a map."""

import json

import pytest

from paddock_core.errors import InputError
from paddock_core.site.floor_map import MAX_PLACES, parse_floor_map

HERE = {"type": "Point", "coordinates": [8.0, 50.00001, 120.0]}
RING = [[8, 50], [8.0001, 50], [8.0001, 50.0001], [8, 50]]


def floor(*features):
    head = {"type": "FeatureCollection", "name": "eg", "origin": [8, 50]}
    listed = [{"properties": properties, "geometry": shape} for properties, shape in features]
    return json.dumps({**head, "features": listed}, indent=1).encode()


def test_places_and_holes_are_read_in_metres_from_a_file_saved_on_windows():
    data = floor(
        ({"kind": "stop", "name": "Büro 2"}, HERE),
        ({"kind": "charger", "name": 1}, HERE),
        ({"kind": "area"}, {"type": "Polygon", "coordinates": [RING, RING]}),
    )
    read = parse_floor_map(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"))
    assert (read.stops[0].name, read.chargers[0].name, len(read.areas[0])) == ("Büro 2", "1", 2)
    assert read.stops[0].point == pytest.approx((0, 1.112), abs=0.001)


@pytest.mark.parametrize(
    ("features", "cause"),
    [
        ([({"kind": "stop"}, HERE)], "feature 0: the stop.*name"),
        ([({"kind": "stop", "name": " "}, HERE)], "feature 0: the stop.*name"),
        ([({"kind": "charger", "name": "1"}, None)], "feature 0: the charger"),
        ([({"kind": "stop", "name": "a"}, HERE | {"coordinates": [50, 8]})], "longitude comes"),
        ([({"kind": "area"}, {"type": "Polygon", "coordinates": [RING[:2]]})], "the area"),
        ([({"kind": "area"}, {"type": "Polygon", "coordinates": [RING * 1300]})], "corners"),
        ([({"kind": "stop", "name": "a"}, HERE)] * (MAX_PLACES + 1), "over 500"),
        ([({"kind": "halt"}, HERE)], "halt"),
    ],
)
def test_a_bad_map_is_refused_with_the_cause(features, cause):
    with pytest.raises(InputError, match=cause):
        parse_floor_map(floor(*features))
