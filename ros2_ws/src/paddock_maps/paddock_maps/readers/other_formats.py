"""Names the files that people bring and that are not read, and says what to do with them."""

import re

from paddock_core.errors import InputError

WHAT_IS_READ = "import reads GPX, KML, KMZ, GeoJSON, OpenStreetMap, NMEA and CSV"
# MCAP, SQLite that is no GeoPackage, or either in zstd.
_BAG_FILE = rb"\x89MCAP|SQLite format 3\0(?!.{52}GP)|\x28\xb5\x2f\xfd"

_IN_METRES = "which has no latitude and longitude; draw the site in the console's map editor"
_CONVERT = "which GPSBabel or QGIS can save as GPX"
_PICTURE = "a picture, which has no lines to follow"
WORKBOOK = "a workbook, whose sheet can be saved as CSV UTF-8"
SHAPEFILE = "a shapefile, which QGIS can save as GeoJSON in WGS 84"

_BEGINNINGS = {
    rb"SQLite format 3\0.{52}GP": "a GeoPackage, which QGIS can save as GeoJSON in WGS 84",
    _BAG_FILE: ("a recorded run or a database; `paddock map import` reads a run"),
    rb"#ROSBAG V": "a ROS 1 bag, which `rosbags-convert` can make a ROS 2 bag",
    rb"P[1-6]\s+(#|\d+\s+\d)": f"a PGM picture, such as a ROS occupancy grid, {_IN_METRES}",
    rb"\x89PNG|\xff\xd8\xff|GIF8|II\*\0|MM\0\*|BM.{4}\0{4}|RIFF.{4}WEBP": _PICTURE,
    rb"%PDF": "a PDF document",
    rb"[\x0c\x0e].{7}\.FIT": f"a FIT recording, {_CONVERT}",
    rb"\0\0\x27\x0a": SHAPEFILE,
    rb"\xd0\xcf\x11\xe0": WORKBOOK,
    rb"AC10\d\d\0|\s*(999\s.{0,200}?\s)?0\s+SECTION\s": f"a CAD drawing, {_IN_METRES}",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]": "an archive; unpack it first",
    rb"\xff\xfe|\xfe\xff": "not text in UTF-8 but in UTF-16; save it as UTF-8",
}
# A table's preamble could have these too, so they are asked only of a text that is no table.
_LINES = {
    rb"levels:": f"an Open-RMF building map or graph, {_IN_METRES}",
    rb"(occupied_thresh|free_thresh):": f"the YAML of a ROS occupancy grid, {_IN_METRES}",
    rb"rosbag2_bagfile_information:": "a bag's metadata; give `paddock map import` its folder",
    rb"HFDTE": f"an IGC flight log, {_CONVERT}",
    rb"[\w/*]+:\s*\n\s+(- |[\w/]+:\s)": "YAML",
}
_ROOTS = {
    "TrainingCenterDatabase": f"a TCX recording, {_CONVERT}",
    "html": "a web page, perhaps saved in place of the file that it shows",
    "svg": _PICTURE,
    "OpenDRIVE": "an OpenDRIVE road network",
    "osmChange": "a list of changes to OpenStreetMap, and not the map",
    "Workbook": WORKBOOK,
}


def not_read(what: str) -> InputError:
    return InputError(f"this is {what}. Map {WHAT_IS_READ}")


def is_bag_file(data: bytes) -> bool:
    return bool(re.match(_BAG_FILE, data, re.DOTALL))


def refuse_by_beginning(data: bytes) -> None:
    for pattern, what in _BEGINNINGS.items():
        if re.match(pattern, data[:1000], re.DOTALL):
            raise not_read(what)


def other_text(head: bytes) -> InputError:
    if b"\0" in head:
        return not_read("not text in UTF-8, nor any format that is known")
    for pattern, what in _LINES.items():
        if re.search(b"^" + pattern, head, re.MULTILINE):
            return not_read(what)
    return InputError(
        f"{WHAT_IS_READ}, and as CSV this has no columns of latitude and longitude; "
        "put a row above them that names the columns, such as lat,lon"
    )


def other_xml(root: str) -> InputError:
    return not_read(_ROOTS.get(root, f"XML with the root {root[:40]!r}"))


def other_json(document: object) -> InputError:
    match document:
        case {"layouts": _}:
            return not_read(f"a LIF layout for VDA 5050 vehicles, {_IN_METRES}")
        case {"nodes": _, "edges": _}:
            return not_read(f"a graph of nodes and edges, such as a VDA 5050 order, {_IN_METRES}")
        case {"levels": _}:
            return not_read(_LINES[rb"levels:"])
        case {"type": "Topology"}:
            return not_read("TopoJSON, which QGIS can save as GeoJSON")
    return not_read("JSON, but not GeoJSON, an answer of Overpass or a cart's track")
