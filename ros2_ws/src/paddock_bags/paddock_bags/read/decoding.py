"""Turns recorded bytes into Paddock's values, by the definitions that the file holds."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from paddock_bags.read.sqlite_file import UNDEFINED
from paddock_bags.read.storage import Definition, Stream
from paddock_ros import cdr
from paddock_ros.codec import Codec

Decoder = Callable[[bytes], Any]

_IDL_HEADING = re.compile(r"^=+\nIDL: .*\n", re.MULTILINE)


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


def decoder(codec: Codec[Any], stream: Stream | None) -> Decoder:
    """Both this and the decoder may raise anything: the bytes are another program's."""
    name, definition = codec.type_name, stream.definition if stream else None
    if definition is None or definition.name != name:
        raise ValueError(f"the type is {definition and definition.name}, not {name}")
    if definition.encoding == UNDEFINED or definition.text == cdr.schema(name).encode():
        return codec.decode
    store = store_of(definition)
    return lambda data: codec.from_message(store.deserialize_cdr(data, name))
