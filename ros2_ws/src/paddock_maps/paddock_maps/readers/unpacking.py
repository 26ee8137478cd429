"""Takes the track out of a KMZ, zip or gzip file, in memory and no further than the size limit."""

import gzip
import io
import zlib
from pathlib import PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from paddock_core.errors import InputError
from paddock_maps.readers.other_formats import SHAPEFILE, WORKBOOK, not_read
from paddock_maps.track import MAX_TRACK_BYTES, TOO_LARGE_UNPACKED, counted

MAX_MEMBERS = 10_000
_ZIP, _GZIP, _ZIP_ENTRY = b"PK\x03\x04", b"\x1f\x8b", b"PK\x01\x02"


def unpacked(data: bytes) -> tuple[bytes, list[str]]:
    """The track's bytes, which are `data` if that is not packed, and notes on the rest."""
    notes: list[str] = []
    try:
        if data.startswith(_ZIP):
            data = _member(data, notes)
        elif data.startswith(_GZIP):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_TRACK_BYTES + 1)
    except InputError:
        raise
    except (BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError) as error:
        cause = f"damaged, cut short or locked: {str(error)[:100]!r}"
        raise InputError(f"this archive is {cause}") from error
    if len(data) > MAX_TRACK_BYTES:
        raise InputError(TOO_LARGE_UNPACKED)
    if data.startswith((_ZIP, _GZIP)):
        raise InputError("this archive holds another archive; unpack it first")
    return data, notes


def _member(data: bytes, notes: list[str]) -> bytes:
    if data.count(_ZIP_ENTRY) > MAX_MEMBERS:
        raise InputError(f"this archive holds over {MAX_MEMBERS:,} files")
    with ZipFile(io.BytesIO(data)) as archive:
        # macOS packs a hidden `._name` beside each file.
        names = [
            n for n in archive.namelist() if n[-1:] != "/" and PurePosixPath(n).name[:1] != "."
        ]
        member = archive.getinfo(_chosen(names, notes))
        # For the other methods, `zipfile` unpacks without bound, however little is asked for.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise InputError("this archive is not packed by the usual method; unpack it first")
        return archive.open(member).read(MAX_TRACK_BYTES + 1)


def _chosen(names: list[str], notes: list[str]) -> str:
    """A KMZ has its pictures beside the KML, and calls its main file doc.kml."""
    if {"[Content_Types].xml", "content.xml"} & {*names}:
        raise not_read(WORKBOOK)
    if any(name.lower().endswith(".shp") for name in names):
        raise not_read(SHAPEFILE)
    tracks = [name for name in names if name.lower().endswith(".kml")] or names
    if not tracks:
        raise InputError("this archive is empty")
    if len(tracks) > 1 and "doc.kml" not in tracks:
        both = " and ".join(repr(name[:60]) for name in tracks[:2])
        raise InputError(f"this archive holds both {both}; unpack it, and import one file")
    chosen = "doc.kml" if "doc.kml" in tracks else tracks[0]
    if len(names) > 1:
        notes.append(f"Took {chosen[:60]!r}, and left out {counted(len(names) - 1, 'other file')}.")
    return chosen
