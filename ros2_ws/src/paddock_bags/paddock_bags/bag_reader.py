"""Streams the messages of MCAP files, whole or cut short, by the schemas that they hold."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcap.records import Channel, Chunk, DataEnd, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader, breakup_chunk
from mcap.writer import MCAP0_MAGIC
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore

from paddock_core.errors import InputError
from paddock_ros.channels import Delivery, Topic

MAX_RECORD_BYTES = 256 * 2**20
_IDL_HEADING = re.compile(r"^=+\nIDL: .*\n", re.MULTILINE)
_Decoder = Callable[[bytes], Any]


@dataclass(frozen=True, slots=True)
class Heard:
    """One message, `t` seconds into the recording. It is `inherited` if it was latched before."""

    t: float
    topic: Topic[Any]
    value: Any
    inherited: bool = False


class BagReader:
    """Holds one chunk at a time. What it cannot read is named in `problems`."""

    def __init__(self, files: Sequence[Path], wanted: Collection[Topic[Any]]) -> None:
        self.duration_s = 0.0
        self.messages = 0
        self.cut_short = False
        self._files = files
        self._wanted = {topic.name: topic for topic in wanted}
        self._start_ns: int | None = None
        self._latched: dict[Topic[Any], tuple[int, bytes]] = {}
        self._damage: Counter[str] = Counter()
        self._unread: Counter[str] = Counter()
        self._unread_why: dict[str, str] = {}

    @property
    def problems(self) -> list[str]:
        return [text if n == 1 else f"{text} ({n} times)" for text, n in self._damage.items()] + [
            f"{name}: {n} of its messages could not be read: {self._unread_why[name]}"
            for name, n in self._unread.items()
        ]

    def __iter__(self) -> Iterator[Heard]:
        for file in self._files:
            schemas: dict[int, Schema] = {}
            channels: dict[int, Channel] = {}
            decoders: dict[int, _Decoder] = {}
            for record in self._records(file):
                if isinstance(record, Schema):
                    schemas[record.id] = record
                elif isinstance(record, Channel) and record.topic in self._wanted:
                    channels[record.id] = record
                elif isinstance(record, Message):
                    t = self._count(record)
                    if channel := channels.get(record.channel_id):
                        topic = self._wanted[channel.topic]
                        if channel.id not in decoders:
                            decoders[channel.id] = _decoder(topic, schemas.get(channel.schema_id))
                        yield from self._decode(t, topic, record, decoders[channel.id])

    def _count(self, message: Message) -> float:
        if self._start_ns is None:
            self._start_ns = message.log_time
        t = (message.log_time - self._start_ns) / 1e9
        self.messages += 1
        self.duration_s = max(self.duration_s, t)
        return t

    def _decode(
        self, t: float, topic: Topic[Any], message: Message, decode: _Decoder
    ) -> Iterator[Heard]:
        inherited = False
        if topic.delivery is Delivery.LATCHED:
            if self._latched.get(topic) == (message.publish_time, message.data):
                return
            self._latched[topic] = message.publish_time, message.data
            inherited = message.publish_time < (self._start_ns or 0)
        try:
            value = decode(message.data)
        # Another program's bytes can fail in any way, and must cost no more than this message.
        except Exception as error:
            self._unread[topic.name] += 1
            self._unread_why.setdefault(topic.name, str(error)[:200])
        else:
            yield Heard(t, topic, value, inherited)

    def _records(self, file: Path) -> Iterator[McapRecord]:
        try:
            stream = file.open("rb")
        except OSError as error:
            raise InputError(f"{file}: cannot be read: {error.strerror}") from error
        with stream:
            magic = stream.read(len(MCAP0_MAGIC))
            if magic != MCAP0_MAGIC and len(self._files) == 1:
                raise InputError(f"{file}: {'not an MCAP file' if magic else 'the file is empty'}")
            stream.seek(0)
            reader = StreamReader(stream, emit_chunks=True, record_size_limit=MAX_RECORD_BYTES)
            try:
                for record in reader.records:
                    if isinstance(record, DataEnd):
                        return
                    yield from self._unpack(file, record) if isinstance(record, Chunk) else [record]
            # The library has no one error for a file that stops in the middle of a record.
            except Exception:
                self.cut_short = True
                self._damage[
                    f"{file.name} is cut short or damaged; it was read to {self.duration_s:.1f} s"
                ] += 1

    def _unpack(self, file: Path, chunk: Chunk) -> list[McapRecord]:
        if chunk.uncompressed_size > MAX_RECORD_BYTES:
            self._damage[f"{file.name}: a chunk of over 256 MiB was skipped"] += 1
            return []
        try:
            return breakup_chunk(chunk, validate_crc=True)
        # Each compression library has errors of its own.
        except Exception:
            self._damage[f"{file.name}: a damaged chunk was skipped"] += 1
            return []


def _decoder(topic: Topic[Any], schema: Schema | None) -> _Decoder:
    """Parses the schema with the first message, so that a bad one fails as messages do."""
    store = get_typestore(Stores.EMPTY)

    def decode(data: bytes) -> Any:
        if schema is None or schema.name != topic.codec.type_name:
            raise ValueError(f"the type is {schema and schema.name}, not {topic.codec.type_name}")
        if schema.name not in store.fielddefs:
            store.register(_types(schema))
        return topic.codec.from_message(store.deserialize_cdr(data, schema.name))

    return decode


def _types(schema: Schema) -> Any:
    text = schema.data.decode()
    if schema.encoding == "ros2msg":
        return get_types_from_msg(text, schema.name)
    if schema.encoding == "ros2idl":
        parts = [get_types_from_idl(part) for part in _IDL_HEADING.split(text) if part.strip()]
        return {name: fields for part in parts for name, fields in part.items()}
    raise ValueError(f"the schema is {schema.encoding!r}, not ros2msg or ros2idl")
