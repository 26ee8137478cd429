import json
import math
import random

import gpxpy.gpx
import numpy as np
import pytest
import shapely
from map_shapes import apart_m, as_csv, hairpin, imported, line_of, oval, positions, sampled

from paddock_core.errors import InputError
from paddock_core.site.geodesy import LocalFrame
from paddock_core.site.site_map_file import parse_site_map
from paddock_maps import track
from paddock_maps.readers.read_track import read_tracks

OVAL = oval(60, 15)
LAP_M = shapely.LineString(OVAL).length
# South-west, where signs matter, and where either number could be a latitude.
SANTIAGO = LocalFrame(-33.4, -70.6)
PLACES = positions(sampled(OVAL, 4), SANTIAGO)


def table(heading, row, before="", between="\n", places=PLACES):
    rows = (row.format(lat=f"{y:.8f}", lon=f"{x:.8f}", n=n) for n, (x, y) in enumerate(places))
    return before + between.join([heading, *rows]) + between


def gpx(*segments, name="drive"):
    made = gpxpy.gpx.GPX()
    made.tracks.append(gpxpy.gpx.GPXTrack(name))
    for places in segments:
        points = [gpxpy.gpx.GPXTrackPoint(lat, lon) for lon, lat in places]
        made.tracks[0].segments.append(gpxpy.gpx.GPXTrackSegment(points))
    return made.to_xml()


def geojson(*geometries):
    features = [{"type": "Feature", "properties": None, "geometry": each} for each in geometries]
    return json.dumps({"type": "FeatureCollection", "features": features})


PLAIN = table("lat,lon", "{lat},{lon}")
SAME = {
    "semicolons": table("lat;lon", "{lat};{lon}").replace(".", ","),
    "quoted commas": table("lat,lon", '"{lat}","{lon}"').replace(".", ","),
    "tabs": table("n\tLONGITUDE\tLATITUDE", "{n}\t{lon}\t{lat}"),
    "spaces": table("lat   lon", "{lat}   {lon}"),
    "units": table("GPS Lat (°), GPS Lng (°), Lat error", "{lat}, {lon}, 0.5"),
    "camel": table("gpsLatitude,gpsLongitude,latAccel", "{lat},{lon},0.1"),
    "german": table("Zeit;Längengrad;Breitengrad", "1.2.2026 10:00;{lon};{lat}"),
    "korean": table("위도,경도", "{lat},{lon}"),
    "axes": table("X,Y,Z", "{lon},{lat},3"),
    "title": table("lat,lon", "{lat},{lon}", "Latitude, and longitude of cart 3\n\nby 3,4\n"),
    "excel": "\ufeffsep=;\r\n" + table("lat;lon;;", "{lat};{lon};;", between="\r\n;;;\r\n\r\n"),
    "old mac": PLAIN.replace("\n", "\r"),
    "windows-1252": table("Straße,lat,lon", "é,{lat},{lon}").encode("cp1252"),
    "units row and total": PLAIN.replace("lon\n", "lon\ndeg,deg\n") + "Total,\n",
    "average row": table("n,lat,lon", "{n},{lat},{lon}") + "Average:,-33.3999,-70.5997\n",
    "suffixes": table("lat,lon", "{lat}S,{lon}° W").replace("-", ""),
    "hemispheres": table("Latitude,N/S,Longitude,E/W", "{lat},S,{lon},W").replace("-", ""),
    "no fix": PLAIN.replace("lon\n", "lon\n0,0\n,\n"),
    "newest first": table("time,lat,lon", "-{n},{lat},{lon}", places=PLACES[::-1]),
    "gpx": gpx(PLACES[:9], [], PLACES[9:]),
    "geojson": "\ufeff" + geojson({"type": "LineString", "coordinates": PLACES}),
    "points": geojson(*({"type": "Point", "coordinates": [*each, 9]} for each in PLACES)),
    "stored": json.dumps({"items": [{"lat": lat, "lon": lon} for lon, lat in PLACES]}),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_track_gives_the_same_course_however_it_was_saved(text):
    assert imported(text).body == imported(PLAIN).body


def test_degrees_minutes_and_seconds_are_read():
    (read,) = read_tracks("lat;lon\n33°24'36\"S;W 70° 36,6'\n".encode()).tracks
    assert (read.lats[0], read.lons[0]) == pytest.approx((-33.41, -70.61))


@pytest.mark.parametrize("row", ["{lat},{lon}", "{n},{lon},{lat}"])
def test_unnamed_columns_are_read_only_where_one_must_be_the_longitude(row):
    places = positions(sampled(OVAL, 4))
    assert imported(table("", row, places=places)).body == imported(as_csv(sampled(OVAL, 4))).body
    with pytest.raises(InputError, match="latitude and longitude cannot be told apart"):
        imported(table("a,b,c", row))


REFUSED = {
    "the file is empty": " \n",
    "no columns of latitude": "name,age\nkim,3\n",
    "both 'lat' and 'Latitude' may be": "lat,Latitude,lon\n1,2,3\n",
    "line 3: the latitude '3x' is no number": "lat,lon\n1,2\n3x,4\n",
    "line 2: .* are the two swapped": "lat,lon\n127.1,37.1\n",
    "must be in degrees": "lat,lon\n3706.0,12706.0\n",
    "line 2: it has 4 cells under 2 headings": "lat,lon\n37,1,127,1\n",
    "x and y look like metres": "t,x,y\n0,0.2,0.2\n1,0.4,0.2\n",
    "2 points, but no track that is 5 m": "lat,lon\n37.1,127.1\n37.10001,127.1\n",
    "too far for one map": "lat,lon\n37.1,127.1\n39.1,127.1\n",
    "not text in UTF-8": PLAIN.encode("utf-16"),
    "over 50 MB": b" " * (track.MAX_TRACK_BYTES + 1),
    "1 waypoint, but no track": '<gpx><wpt lat="1" lon="2"/></gpx>',
    "line 1: a point's lon is ''": '<gpx><trk><trkpt lat="1"/></trk></gpx>',
    "cut short": gpx(PLACES)[:900],
    "XML entity": '<!DOCTYPE gpx [<!ENTITY a "b">]><gpx/>',
    "XML is nested": "<gpx>" + "<a>" * 99,
    "nested too deeply": "[" * 100_000,
    "has no line": geojson(),
    "coordinates cannot be read": geojson({"type": "LineString", "coordinates": [["a", 1]]}),
}


@pytest.mark.parametrize(("cause", "text"), REFUSED.items(), ids=REFUSED)
def test_what_cannot_be_imported_is_refused_with_its_cause(cause, text):
    with pytest.raises(InputError, match=cause):
        imported(text)


@pytest.mark.parametrize("text", [PLAIN, SAME["gpx"], SAME["geojson"]], ids=["csv", "gpx", "json"])
def test_too_many_points_are_refused(monkeypatch, text):
    monkeypatch.setattr(track, "MAX_TRACK_POINTS", len(PLACES) - 1)
    with pytest.raises(InputError, match="over 1,000,000 points"):
        imported(text)


@pytest.mark.parametrize("text", [PLAIN, SAME["gpx"], SAME["points"]], ids=["csv", "gpx", "json"])
def test_a_damaged_file_gives_a_map_or_a_cause(text):
    dice, outcomes = random.Random(1), set()
    for _ in range(60):
        data = bytearray(text.encode())
        for _ in range(dice.randint(1, 3)):
            at = dice.randrange(len(data))
            data[at : at + dice.randint(0, 9)] = dice.choice([b"", b"9", b'"', b",", b"\xff", b"e"])
        try:
            outcomes.add(bool(parse_site_map(imported(bytes(data)).body).courses))
        except InputError:
            outcomes.add(False)
    assert outcomes == {True, False}


def test_any_scribble_gives_a_map_that_can_be_read():
    dice, made = np.random.default_rng(2), 0
    for _ in range(150):
        steps = dice.normal(0, dice.choice([0.3, 3, 30]), (dice.integers(2, 40), 2)).round()
        points = np.vstack([steps.cumsum(axis=0), steps[: dice.integers(2)]])
        try:
            made += len(parse_site_map(imported(as_csv(points)).body).courses)
        except InputError as error:
            assert "no track that is 5 m long" in str(error)  # noqa: PT017
    assert made > 80


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("step_m", "noise_m"), [(0.1, 0.03), (1, 0.0), (2, 0.3)])
def test_jitter_spikes_and_later_laps_leave_the_driven_line(seed, step_m, noise_m):
    dice, points = np.random.default_rng(seed), sampled(OVAL, step_m, laps=2.3)
    points += dice.normal(0, noise_m, points.shape)
    eighth = len(points) // 8
    points[eighth] += (30, -20)
    points[3 * eighth : 3 * eighth + 2] += (-90, 400)
    for at in (2 * eighth, 0):
        points = np.insert(points, at, points[at] + dice.normal(0, 0.8, (80, 2)), axis=0)
    made = imported(as_csv(np.vstack([(9000, 9000), points])))
    (course,) = made.courses
    assert (course.loop, course.length_m) == (True, pytest.approx(LAP_M, rel=0.01))
    assert apart_m(line_of(made), OVAL) < 0.5 + 2 * noise_m
    assert course.points < 80
    for words in ("points that leapt", "jitter at standstill", "round it again", "Thinned"):
        assert words in " ".join(course.changes)


@pytest.mark.parametrize("step_m", [None, 0.5, 1.5])
def test_a_tight_hairpin_is_neither_removed_nor_closed(step_m):
    line = sampled(hairpin(2, 150), step_m) if step_m else hairpin(2, 150)
    made = imported(as_csv(line))
    assert (made.courses[0].loop, apart_m(line_of(made), line) < 0.11) == (False, True)


def test_a_course_that_passes_its_start_and_goes_elsewhere_is_kept_whole():
    line = [*OVAL, (30, 0), (90, -40)]
    (course,) = imported(as_csv(sampled(line, 1))).courses
    assert not course.loop
    assert course.length_m == pytest.approx(shapely.LineString(line).length, rel=0.01)


def test_a_figure_of_eight_that_starts_at_its_crossing_is_one_loop():
    angles = np.linspace(0, math.tau, 200)
    line = np.column_stack([80 * np.sin(angles), 40 * np.sin(2 * angles)])
    made = imported(as_csv(line))
    assert (made.courses[0].loop, apart_m(line_of(made), line) < 0.11) == (True, True)


def test_a_track_may_cross_the_date_line():
    fiji = LocalFrame(-16.8, 179.9998)
    assert apart_m(line_of(imported(as_csv(sampled(OVAL, 1), fiji)), fiji), OVAL) < 0.2


def test_a_pause_in_the_recording_is_noted_as_a_gap():
    places = positions(sampled([(0, 0), (200, 0)], 2))
    made = imported(gpx(places[:30], places[45:]))
    assert json.loads(made.body)["features"][0]["properties"]["gaps"] == [[places[29], places[45]]]


def test_each_track_becomes_a_course_with_a_name_of_its_own():
    one = gpx(PLACES, name="<b>\tback nine")
    start, end = one.index("<trk>"), one.index("</gpx>")
    made = imported(one[:end] + one[start:end] + "<trk/></gpx>", "club")
    site = parse_site_map(made.body)
    assert (site.name, list(site.courses)) == ("club", ["<b> back nine", "<b> back nine 2"])
    assert made.notes == ("Left out track 3, whose 0 points cover under 5 m.",)
