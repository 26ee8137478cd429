"""Turns recorded bytes into Paddock's values, by the definitions that the file holds."""

import math
import re
import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from paddock_bags.store.sqlite_file import UNDEFINED
from paddock_bags.store.storage import Definition
from paddock_core.geometry import Pose
from paddock_core.signals import Range, StampedPose, Velocity
from paddock_ros import cdr, standard, topics
from paddock_ros.codec import Codec

Decoder = Callable[[bytes], Any]

_IDL_HEADING = re.compile(r"^=+\nIDL: .*\n", re.MULTILINE)
_LITTLE_ENDIAN = b"\0\1"
_HEADER = struct.Struct("<2s2xiII")
_POSE = struct.Struct("<2d24x2d")
_RANGE = struct.Struct("<12xf")
_TWIST = struct.Struct("<2s2xd32xd")


@lru_cache(maxsize=256)
def store_of(definition: Definition) -> Typestore:
    text, store = definition.text.decode(), get_typestore(Stores.EMPTY)
    if definition.encoding == "ros2msg":
        store.register(get_types_from_msg(text, definition.name))
    elif definition.encoding == "ros2idl":
        parts = [get_types_from_idl(part) for part in _IDL_HEADING.split(text) if part.strip()]
        store.register({name: fields for part in parts for name, fields in part.items()})
    else:
        raise ValueError(f"the schema is {definition.encoding!r}, not ros2msg or ros2idl")
    return store


def decoder(codec: Codec[Any], definition: Definition | None) -> Decoder:
    """Both this and the decoder may raise anything: the bytes are another program's."""
    name = codec.type_name
    if definition is None or definition.name != name:
        raise ValueError(f"the type is {definition and definition.name}, not {name}")
    if definition.encoding == UNDEFINED or definition.text == cdr.schema(name).encode():
        return _SHORTCUTS.get(name, codec.decode)
    store = store_of(definition)
    if name in _SHORTCUTS and store.hash_rihs01(name) == cdr.type_hash(name):
        return _SHORTCUTS[name]
    return lambda data: codec.from_message(store.deserialize_cdr(data, name))


# These three are most of what must be decoded, and this way takes a third of the time.


def _pose(data: bytes) -> StampedPose:
    order, seconds, nanoseconds, frame_bytes = _HEADER.unpack_from(data)
    if order != _LITTLE_ENDIAN:
        return standard.MAP_POSE.decode(data)
    x, y, z, w = _POSE.unpack_from(data, 4 + (12 + frame_bytes + 7) // 8 * 8)
    if abs(math.hypot(z, w) - 1) > 0.1:
        return standard.MAP_POSE.decode(data)
    yaw = math.atan2(2 * w * z, w**2 - z**2)
    return StampedPose(seconds + nanoseconds / 1e9, Pose(x, y, yaw))


def _range(data: bytes) -> Range:
    order, seconds, nanoseconds, frame_bytes = _HEADER.unpack_from(data)
    if order != _LITTLE_ENDIAN:
        return topics.RANGE_FRONT.codec.decode(data)
    (distance_m,) = _RANGE.unpack_from(data, 4 + (12 + frame_bytes + 1 + 3) // 4 * 4)
    return Range(seconds + nanoseconds / 1e9, distance_m if math.isfinite(distance_m) else None)


def _twist(data: bytes) -> Velocity:
    order, speed_mps, yaw_rate_rps = _TWIST.unpack_from(data)
    return (
        Velocity(speed_mps, yaw_rate_rps)
        if order == _LITTLE_ENDIAN
        else standard.TWIST.decode(data)
    )


_SHORTCUTS: dict[str, Decoder] = {
    standard.TWIST.type_name: _twist,
    standard.MAP_POSE.type_name: _pose,
    topics.RANGE_FRONT.codec.type_name: _range,
}
