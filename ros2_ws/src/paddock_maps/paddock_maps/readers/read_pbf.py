"""Reads OpenStreetMap's PBF, with osmium."""

import re
from collections.abc import Iterator

from paddock_core.errors import InputError
from paddock_maps.readers.read_osm import Extract
from paddock_maps.track import MAX_TRACK_BYTES, TOO_LARGE_UNPACKED, TrackSet

_MAGIC = re.compile(rb"\0\0\0.\n\tOSMHeader", re.DOTALL)
# A block holds up to 8,000 objects, so a file within the limits has a few hundred.
_MAX_BLOCKS, _MAX_FIELDS = 10_000, 8
_DATA_SIZE, _RAW_SIZE = 3, 2  # field numbers, in a block's header and in the block


def is_pbf(data: bytes) -> bool:
    return bool(_MAGIC.match(data))


def read_pbf(data: bytes) -> TrackSet:
    import osmium

    extract = Extract()
    try:
        _check_extent(memoryview(data))
        for each in osmium.FileProcessor(osmium.io.FileBuffer(data, "pbf")):
            if isinstance(each, osmium.osm.Node) and each.location.valid():
                extract.add_node(str(each.id), (each.lat, each.lon))
            elif isinstance(each, osmium.osm.Way):
                way = extract.begin_way(deleted=each.deleted)
                way.tags.update(each.tags)
                for node in each.nodes:
                    placed = node.location.valid()
                    extract.extend(way, (node.lat, node.lon) if placed else str(node.ref))
            elif isinstance(each, osmium.osm.Relation):
                extract.track_set.leave_out(1, "relation")
    except InputError:
        raise
    except (RuntimeError, ValueError, LookupError) as error:
        cause = repr(str(error)[:100])
        raise InputError(f"this PBF file is damaged or cut short: {cause}") from error
    return extract.finish()


def _check_extent(data: memoryview) -> None:
    """osmium unpacks ahead of its reader and has no limit, so the blocks' sizes are added first."""
    unpacked = 0
    for _ in range(_MAX_BLOCKS):
        if not data:
            return
        start = 4 + int.from_bytes(data[:4])
        end = start + dict(_numbers(data[4:start]))[_DATA_SIZE]
        unpacked += max(dict(_numbers(data[start:end])).get(_RAW_SIZE, 0), end)
        if unpacked > MAX_TRACK_BYTES:
            raise InputError(TOO_LARGE_UNPACKED)
        data = data[end:]
    raise InputError(f"this PBF file has over {_MAX_BLOCKS:,} blocks; export a smaller area")


def _numbers(message: memoryview) -> Iterator[tuple[int, int]]:
    """Each field of a Protocol Buffers message, with its value or its length."""
    for _ in range(_MAX_FIELDS):
        if not message:
            return
        key, message = _varint(message)
        value, message = _varint(message)
        if key & 7 not in (0, 2):
            break
        yield key >> 3, value
        message = message[value if key & 7 else 0 :]
    raise ValueError("a block has unknown fields")


def _varint(data: memoryview) -> tuple[int, memoryview]:
    value = 0
    for at, byte in enumerate(data[:10]):
        value |= (byte & 0x7F) << 7 * at
        if byte < 0x80:
            return value, data[at + 1 :]
    raise ValueError("a number has no end")
