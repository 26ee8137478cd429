"""Tells a track file's format by its content, and reads it."""

import gc
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from paddock_core.errors import InputError
from paddock_maps.readers.other_formats import other_text, other_xml, refuse_by_beginning
from paddock_maps.readers.read_csv import named_layout, read_csv, unnamed_layout
from paddock_maps.readers.read_gpx import GpxReader
from paddock_maps.readers.read_json import read_json
from paddock_maps.readers.read_kml import KmlReader
from paddock_maps.readers.read_nmea import is_nmea, read_nmea
from paddock_maps.readers.read_osm import OsmReader
from paddock_maps.readers.read_pbf import is_pbf, read_pbf
from paddock_maps.readers.unpacking import unpacked
from paddock_maps.readers.xml_stream import XmlReader, read_xml
from paddock_maps.track import MAX_TRACK_BYTES, TrackSet

_HEAD_BYTES = 100_000
_XML_READERS: dict[str, Callable[[], XmlReader]] = {
    "gpx": GpxReader,
    "kml": KmlReader,
    "Document": KmlReader,
    "osm": OsmReader,
}
# A logger's preamble may begin with [header], and each of its lines with [12:00:00].
# JSON under a comment or a code fence is refused as JSON, and not as a table.
_JSON = re.compile(rb"((//|```)[^\n]*+\s++)?\{|\[\s*+[][{\"]")


def read_tracks(data: bytes) -> TrackSet:
    if len(data) > MAX_TRACK_BYTES:
        raise InputError(f"the file is over {MAX_TRACK_BYTES // 10**6} MB")
    data, notes = unpacked(data)
    refuse_by_beginning(data)
    with _collector_paused():
        track_set = _read(data.removeprefix(b"\xef\xbb\xbf"))
    track_set.notes += notes
    return track_set


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Points hold no cycles, and looking for some among them makes time grow faster than a file."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _read(data: bytes) -> TrackSet:
    start, head = data.lstrip(), data[:_HEAD_BYTES]
    if not start:
        raise InputError("the file is empty")
    if is_pbf(data):
        return read_pbf(data)
    if start.startswith(b"<"):
        return read_xml(start, _xml_reader)
    if _JSON.match(start):
        return read_json(data)
    is_text = b"\0" not in head[:1000]
    # A table may have a column of NMEA sentences, but a log has no headings.
    if is_text and (layout := named_layout(head)):
        return read_csv(data, layout)
    if is_nmea(head):
        return read_nmea(data)
    if is_text and (layout := unnamed_layout(head)):
        return read_csv(data, layout)
    raise other_text(head)


def _xml_reader(root: str) -> XmlReader:
    if root not in _XML_READERS:
        raise other_xml(root)
    return _XML_READERS[root]()
