"""What MCAP and SQLite files have in common: streams, and the definitions that decode them."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from paddock_ros import cdr
from paddock_ros.codec import Codec

Stored = tuple[int, int, int, int, bytes | memoryview]
"""A message: stream id, sequence number, times of logging and of publishing, and bytes."""
Decoder = Callable[[bytes], Any]
UNDEFINED = "unknown"
"""The encoding of a type that the file names but does not describe."""
_IDL_HEADING = re.compile(r"^=+\nIDL: .*\n", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Definition:
    """A message type, as the file describes it."""

    name: str
    encoding: str
    text: bytes


@dataclass(frozen=True, slots=True)
class Stream:
    topic: str
    encoding: str
    definition: Definition | None
    metadata: Mapping[str, str] = field(default_factory=dict)


class Storage(ABC):
    """One file of a bag. `streams` and the findings fill as it is read."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.streams: dict[int, Stream] = {}
        self.cut_short = False
        self.skipped: Counter[str] = Counter()

    @abstractmethod
    def __iter__(self) -> Generator[Stored, None, None]: ...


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
