import gzip
import json
import random
import re
import tracemalloc
import zipfile

import numpy as np
import osmium
import pytest
from map_formats import (
    CART_PATH,
    GGA,
    RMC,
    kml,
    kml_track,
    line_string,
    nmea,
    osm,
    overpass,
    sentence,
    ways_as_geojson,
    zipped,
)
from map_shapes import imported, oval, positions, sampled

from paddock_core.errors import InputError
from paddock_core.site.geodesy import LocalFrame
from paddock_core.site.site_map_file import parse_site_map
from paddock_maps import track
from paddock_maps.importing.importer import import_tracks
from paddock_maps.readers import read_osm, read_pbf, unpacking
from paddock_maps.readers.read_track import read_tracks
from paddock_maps.roads import ways

PLACES = positions(sampled(oval(), 4), LocalFrame(-33.4, -70.6))


def read(text):
    return read_tracks(text if isinstance(text, bytes) else text.encode())


def places_in(text):
    (only,) = read(text).tracks
    return np.column_stack([only.lons, only.lats])


def gpx(places, inner=lambda _: ""):
    points = (
        f'<trkpt lat="{lat}" lon="{lon}">{inner(n)}</trkpt>' for n, (lon, lat) in enumerate(places)
    )
    return f"<gpx><trk><trkseg>{''.join(points)}</trkseg></trk></gpx>"


def pbf(places, folder):
    with osmium.SimpleWriter(folder / "site.osm.pbf", overwrite=True) as writer:
        for number, place in enumerate(places, 1):
            writer.add_node(osmium.osm.mutable.Node(id=number, location=tuple(place)))
        nodes = list(range(1, len(places) + 1))
        writer.add_way(osmium.osm.mutable.Way(id=1, nodes=nodes, tags=CART_PATH))
    return (folder / "site.osm.pbf").read_bytes()


def inline_osm(places):
    points = "".join(f'<nd lat="{lat}" lon="{lon}"/>' for lon, lat in places)
    return f'<osm><way id="1"><bounds/>{points}</way></osm>'


def outline(places):
    ring = line_string(places).replace("LineString", "LinearRing")
    return kml(f"<Polygon><outerBoundaryIs>{ring}</outerBoundaryIs></Polygon>")


def logged_points(places):
    point = "<TimeStamp><when>{}</when></TimeStamp><Point><coordinates>{},{}</coordinates></Point>"
    return kml(*(point.format(n, *place) for n, place in enumerate(places)))


WRITERS = {
    "gpx": gpx,
    "gpx with decimal commas": lambda p: re.sub(r"(\d)\.", r"\1,", gpx(p)),
    "kml": lambda p: kml(line_string(p)),
    "kml 2.1": lambda p: kml(line_string(p, "{}, {}"), space="http://earth.google.com/kml/2.1"),
    "kml with prefixes": lambda p: re.sub(r"<(/?)", r"<\1k:", kml(line_string(p))),
    "kml in parts": lambda p: kml(
        f"<MultiGeometry>{line_string(p[:3])}{line_string(p[:1:-1])}</MultiGeometry>"
    ),
    "gx:Track": lambda p: kml(kml_track(p)),
    "kml 2.3 Track": lambda p: kml(kml_track(p, "")),
    "kml outline": outline,
    "kml of a logger": logged_points,
    "kmz": lambda p: zipped({"files/a.png": b"", "doc.kml": kml(line_string(p))}),
    "zip of macOS": lambda p: zipped({"a.gpx": gpx(p), "__MACOSX/._a.gpx": b""}),
    "osm": lambda p: osm((p, CART_PATH)),
    "osm with no tags": lambda p: osm((p, {})),
    "osm, ways first": lambda p: osm((p, CART_PATH), ways_first=True),
    "osm, out geom": inline_osm,
    "osm.gz": lambda p: gzip.compress(osm((p, CART_PATH)).encode(), mtime=0),
    "overpass": lambda p: overpass((p, CART_PATH)),
    "overpass, out body": lambda p: overpass((p, CART_PATH), geometry=False),
    "nmea": nmea,
    "rmc of u-blox": lambda p: nmea(p, RMC),
    "gll and gns": lambda p: nmea(p, "GPGLL,{place},{time},A,A", "GNGNS,{time},{place},NA,9"),
    "nmea of all kinds": lambda p: "cart 3\n" + nmea(p, RMC, "GPVTG,1,T,,M", GGA, "PGRMC,A,1"),
    "nmea with no checksums": lambda p: re.sub(r"\*..", "", nmea(p)),
    "nmea with stamps": lambda p: nmea(p).replace("$", "[10:00:01] $").replace("\r", ",17"),
    "nmea among ubx": lambda p: nmea(p).encode().replace(b"$", b"\xb5b\x01\0\0$\xff$"),
    "nmea with whole seconds": lambda p: nmea(p, GGA.replace("{time}", "120000")),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_any_line_comes_back_from_each_format(write):
    dice = np.random.default_rng(3)
    for _ in range(20):
        places = dice.uniform((-179, -80), (179, 80)) + dice.normal(
            0, 1e-3, (dice.integers(4, 30), 2)
        )
        assert places_in(write(places.round(8).tolist())) == pytest.approx(places, abs=1e-8)


def test_a_line_comes_back_from_pbf(tmp_path):
    assert places_in(pbf(PLACES, tmp_path)) == pytest.approx(np.array(PLACES), abs=1e-7)


@pytest.mark.parametrize(
    "name", ["kml", "gx:Track", "kmz", "osm", "osm.gz", "overpass", "nmea of all kinds", "pbf"]
)
def test_a_damaged_file_gives_a_map_or_a_cause(name, tmp_path):
    whole = pbf(PLACES, tmp_path) if name == "pbf" else WRITERS[name](PLACES)
    dice, outcomes = random.Random(1), set()
    for damages in [0, *(dice.randint(1, 3) for _ in range(40))]:
        data = bytearray(whole if isinstance(whole, bytes) else whole.encode())
        for _ in range(damages):
            at = dice.randrange(len(data))
            data[at : at + dice.randint(0, 2)] = dice.choice([b"", b"9", b",", b"\xff", b"e"])
        try:
            made = imported(bytes(data))
        except InputError:
            outcomes.add("refused")
        else:
            assert parse_site_map(made.body).courses
            outcomes.add("reported" if made.notes else "read")
    assert len(outcomes) > 1


def test_a_damaged_sentence_never_gives_a_wrong_point():
    dice, lines = random.Random(2), nmea(PLACES).splitlines(keepends=True)
    for _ in range(60):
        at, cut = dice.randrange(len(lines)), dice.randrange(8, len(lines[0]) - 3)
        damaged = lines[at][:cut] + dice.choice(["", "x" + lines[at][cut + 1 :]])
        text = "".join([*lines[:at], damaged, *lines[at + 1 :]])
        assert places_in(text) == pytest.approx(np.delete(PLACES, at, axis=0), abs=1e-8)
        assert read(text).remarks() == ["Left out 1 sentence with a wrong checksum, or cut short."]


LOST = range(3, 15)
KEPT = [place for n, place in enumerate(PLACES) if n not in LOST]


def nmea_losing(*bodies):
    parts = (
        nmea([p], *(bodies if n in LOST else [RMC, GGA]), start_s=n) for n, p in enumerate(PLACES)
    )
    return "".join(parts)


def csv_losing(heading, good, bad):
    rows = (f"{lat},{lon},{bad if n in LOST else good}\n" for n, (lon, lat) in enumerate(PLACES))
    return f"lat,lon,{heading}\n{''.join(rows)}"


NO_FIX = {
    "gpx": gpx(PLACES, lambda n: f"<fix>{' none ' if n in LOST else '3d'}</fix>"),
    "kml": kml(kml_track([None if n in LOST else place for n, place in enumerate(PLACES)])),
    "gga": nmea_losing(GGA.replace(",4,", ",0,")),
    "dead reckoning": nmea_losing(RMC, GGA.replace(",4,", ",6,")),
    "void rmc": nmea_losing(RMC.replace(",A,", ",V,"), GGA),
    "empty": nmea_losing("GPGGA,{time},,,,,0,00,,,M,,M,,"),
    "csv": csv_losing("FIX", "3d", "none"),
    "csv of a receiver": csv_losing("Fix quality", 4, 0),
    "csv of ROS": csv_losing("field.status.status", 0, -1),
    "geojson": ways_as_geojson(
        *((p, {"fix": "none" if n in LOST else "3d"}) for n, p in enumerate(PLACES)), shape="Point"
    ),
}


@pytest.mark.parametrize("text", NO_FIX.values(), ids=NO_FIX)
def test_points_with_no_fix_are_left_out_and_counted_and_leave_a_gap(text):
    assert places_in(text) == pytest.approx(np.array(KEPT), abs=1e-8)
    made = imported(text)
    assert made.notes == ("Left out 12 points with no fix.",)
    assert len(json.loads(made.body)["features"][0]["properties"]["gaps"]) == 1


def test_a_count_of_one_systems_satellites_is_no_lost_fix():
    log = nmea(PLACES, "GNGNS,{time},{place},RR,13,0.9,25.6,11.2,,", "GPGNS,{time},,,,,,8,,,,1.0,2")
    assert places_in(log) == pytest.approx(np.array(PLACES))


def test_a_fix_of_0_as_pandas_writes_it_is_no_fix():
    assert read("lat,lon,fix\n1,2,1.0\n1,3,0.0").remarks() == ["Left out 1 point with no fix."]


def test_times_that_go_back_are_reported():
    rows = (f"{time_s},{10 + at / 10_000},20" for at, time_s in enumerate([1, 2, 4, 3, 5]))
    (course,) = import_tracks(read("time,lat,lon\n" + "\n".join(rows)), None).courses
    assert "Kept the file's order, though time goes back at 1 point." in course.changes


def test_time_runs_on_over_midnight():
    assert {*np.diff(read(nmea(PLACES, start_s=86_390)).tracks[0].times_s)} == {1}


def test_a_way_that_was_deleted_in_josm_is_no_course():
    text = osm((PLACES[:9], CART_PATH), (PLACES[20:], CART_PATH))
    track_set = read(text.replace('<way id="-2"', '<way id="-2" action="delete"'))
    assert ([len(each.lats) for each in track_set.tracks], track_set.remarks()) == (
        [9],
        ["Left out 1 deleted way."],
    )


def test_a_way_is_cut_where_the_file_lacks_its_nodes():
    track_set = read(re.sub(r'<node id="-1\d".*', "", osm((PLACES, CART_PATH))))
    assert [len(each.lats) for each in track_set.tracks] == [9, len(PLACES) - 19]
    assert track_set.remarks() == ["Left out 10 points of ways that the file has no place for."]


def test_another_datum_and_an_outlines_holes_are_reported():
    crs = {"type": "name", "properties": {"name": "EPSG:4301"}}
    track_set = read(ways_as_geojson(([PLACES, PLACES[:4]], {}), shape="Polygon", crs=crs))
    assert track_set.remarks() == [
        "Took the positions for WGS 84, though its `crs` is 'EPSG:4301'.",
        "Left out 1 inner outline.",
    ]


def test_a_link_to_another_file_is_not_followed(tmp_path):
    (tmp_path / "other.kml").write_text(WRITERS["kml"](PLACES))
    link = f"<NetworkLink><Link><href>{tmp_path / 'other.kml'}</href></Link></NetworkLink>"
    with pytest.raises(InputError, match=r"no path.* 1 link to other KML, which is not opened"):
        read(f"<kml>{link}</kml>")


REFUSED = {
    "is in radians": "lat (rad),lon (rad)\n0.6475,2.2183",
    "a Lanelet2 map": '<osm><node id="1" lat="" lon=""/><relation><tag k="type" v="lanelet"/>',
    "line 3: a point's lon is 'abc'": kml(line_string([("abc", 1)])),
    "'1,5,2,5,0' is no position": kml(line_string([("1,5", "2,5")])),
    "'1' is no position": kml(line_string([(1, 2)], "{} {}")),
    "a point's lat is '3x'": gpx([(1, "3x")]),
    "1 point, but no path": kml("<Point><coordinates>1,2</coordinates></Point>"),
    "are the two swapped": kml(line_string([(37, 127)])),
    "1 node, but no way": '<osm><node id="1" lat="1" lon="2"/></osm>',
    "end with `out geom;`": '{"elements": [{"type": "way", "nodes": [1, 2]}]}',
    "did not finish.*timed out": '{"elements": [], "remark": "runtime error: timed out"}',
    "did not finish.*memory": "<osm><remark>runtime error: out of memory</remark></osm>",
    "no fix in a GGA.* 1 waypoint": sentence("GPWPL,3558.3,N,08708.0,W,tee"),
    "both 'a.gpx' and 'b.gpx'": zipped({"a.gpx": "", "b.gpx": ""}),
    "holds another archive": zipped({"a.zip": zipped({"a.gpx": ""})}),
    "damaged, cut short": WRITERS["kmz"](PLACES)[:200],
    "usual method": zipped({"a.gpx": ""}, zipfile.ZIP_BZIP2),
    "a workbook": zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}),
    "a shapefile": zipped({"a.shp": "", "a.dbf": ""}),
    "a GeoPackage": b"SQLite format 3\0".ljust(68, b"\0") + b"GPKG",
    "a recorded run": b"\x89MCAP0\r\n",
    "a ROS 1 bag": "#ROSBAG V2.0\n",
    "a picture": b"\x89PNG\r\n\x1a\n",
    "a FIT recording": b"\x0e\x10\0\0\0\0\0\0.FIT",
    "a TCX recording": "<TrainingCenterDatabase/>",
    "a web page": "<!DOCTYPE html><html><br></html>",
    "a CAD drawing": "  0\r\nSECTION\r\n  2\r\nHEADER\r\n",
    "not valid JSON": f"// cart paths\n{overpass((PLACES, {}))}",
    "TopoJSON": '{"type": "Topology"}',
    "this is YAML": "waypoints:\n  - [0, 1]\n",
    "XML with the root 'robot'": "<robot/>",
    "XML entity": '<!DOCTYPE kml [<!ENTITY a SYSTEM "other.kml">]><kml>&a;</kml>',
    "XML entity or attribute": '<!DOCTYPE osm [<!ATTLIST nd ref CDATA "1">]><osm/>',
    "nested over 32": "<kml>" + "<Folder>" * 99,
}


@pytest.mark.parametrize(("cause", "text"), REFUSED.items(), ids=REFUSED)
def test_what_is_not_read_is_refused_with_its_cause(cause, text):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize("name", ["kml", "gx:Track", "osm", "overpass", "nmea"])
def test_too_many_points_are_refused(monkeypatch, name):
    monkeypatch.setattr(track, "MAX_TRACK_POINTS", len(PLACES) - 1)
    with pytest.raises(InputError, match="over 1,000,000 points"):
        read(WRITERS[name](PLACES))


@pytest.mark.parametrize("module", [ways, read_osm])
def test_too_many_lines_are_refused(monkeypatch, module):
    monkeypatch.setattr(module, "MAX_WAYS", 2)
    with pytest.raises(InputError, match="over 100,000 lines"):
        read(osm(*[(PLACES, CART_PATH)] * 3))


def refusal_and_peak_mb(data):
    tracemalloc.start()
    try:
        with pytest.raises(InputError) as refusal:
            read(data)
        return str(refusal.value), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"doc.kml": data})])
def test_an_archive_is_unpacked_no_further_than_the_limit(monkeypatch, pack):
    monkeypatch.setattr(unpacking, "MAX_TRACK_BYTES", 10**5)
    cause, peak_mb = refusal_and_peak_mb(pack(b" " * 10**7))
    assert (cause, peak_mb < 1) == ("unpacked, the file is over 50 MB", True)


def test_pbf_is_measured_before_it_is_unpacked(monkeypatch, tmp_path):
    data = pbf([PLACES[0]] * 5000, tmp_path)
    monkeypatch.setattr(read_pbf, "MAX_TRACK_BYTES", 10 * len(data))
    with pytest.raises(InputError, match="unpacked, the file is over"):
        read(data)


@pytest.mark.parametrize("heading", [b"", b"lat,lon\n"])
@pytest.mark.parametrize("filling", [b",,,,,,,,,,", b',,,,,,"\n",'])
def test_a_file_of_commas_is_refused_without_being_split(heading, filling):
    cause, peak_mb = refusal_and_peak_mb(heading + filling * 2_000_000)
    assert ("has over 200,000 characters" if heading else "no columns") in cause
    assert peak_mb < 10
