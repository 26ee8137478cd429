"""Reads an MCAP file from its start, one chunk at a time, whether it is whole or not.

The `mcap` library gives up a chunk that is cut, and stops at one that is damaged. On whole files
it makes `bag-debug` over a quarter slower: see `benchmarks/bag_debug.py`.
"""

import io
import os
import struct
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import lz4.frame
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.records import Channel, Schema

from paddock_bags.read.storage import Definition, Storage, Stored, Stream
from paddock_core.errors import os_errors_as

MAGIC = b"\x89MCAP0\r\n"
MAX_RECORD_BYTES = 256 * 2**20

_LARGE_BYTES = 8192
_CRC_BYTES = 4
_RECORD = struct.Struct("<BQ")
_MESSAGE = struct.Struct("<HIQQ")
_CHUNK = struct.Struct("<16xQII")
_FOOTER = struct.Struct("<BQQ12x8s")
_IS_MESSAGE = int(Opcode.MESSAGE)
_READ = frozenset({Opcode.SCHEMA, Opcode.CHANNEL, Opcode.MESSAGE, Opcode.CHUNK})
_KNOWN = _READ | {Opcode.HEADER, Opcode.MESSAGE_INDEX, Opcode.ATTACHMENT, Opcode.METADATA}
_EXTRAS = frozenset({Opcode.ATTACHMENT, Opcode.METADATA})
# lz4 raises RuntimeError, and a wild length one of the last two.
_DAMAGE = (struct.error, zstandard.ZstdError, ValueError, EOFError, RuntimeError, OverflowError)


class McapFile(Storage):
    """A message's bytes are valid only until the next message is asked for."""

    def __init__(
        self,
        file: Path,
        on_extra: Callable[[int, bytes], None] | None = None,
        check_frames: bool = True,
    ) -> None:
        """`on_extra` is given the opcode and the bytes of each attachment and metadata record.

        The checksums of chunks full of camera frames take longer than all the rest.
        """
        super().__init__(file)
        self.foreign = False
        self.indexed = False
        self.unread_bytes = 0
        self.doubtful = False
        """Records may hide behind a length or an opcode that is wrong."""
        self._on_extra, self._check_frames = on_extra, check_frames
        self._stored, self._inflated = _Buffer(), _Buffer()
        self._zstd = zstandard.ZstdDecompressor()
        self._definitions: dict[int, Definition] = {}

    def __iter__(self) -> Generator[Stored, None, None]:
        with os_errors_as(f"{self.file}: cannot be read"), self.file.open("rb") as stream:
            self.foreign = not MAGIC.startswith(stream.read(len(MAGIC)))
            self.cut_short = True
            if not self.foreign:
                with suppress(*_DAMAGE):
                    yield from self._records(stream)

    def _records(self, stream: BinaryIO) -> Iterator[Stored]:
        size = os.fstat(stream.fileno()).st_size
        left = size - len(MAGIC)
        while True:
            self.unread_bytes = max(left, 0)
            opcode, length = _RECORD.unpack(stream.read(_RECORD.size))
            left -= _RECORD.size + length
            if opcode == Opcode.DATA_END:
                # A power cut may leave an old seal in place, with newer records behind it.
                sealed = stream.read(_CRC_BYTES + 1)[_CRC_BYTES:] == bytes([Opcode.FOOTER])
                self.doubtful |= length != _CRC_BYTES or (sealed and left > _FOOTER.size)
                self._check_ending(stream, size)
                return
            # Zeros are what a power cut leaves where the data had not yet reached the disk.
            if not opcode or (left < 0 and (opcode != Opcode.CHUNK or length > MAX_RECORD_BYTES)):
                return
            self.doubtful |= opcode not in _KNOWN
            if opcode not in _READ and not (self._on_extra and opcode in _EXTRAS):
                stream.seek(length, os.SEEK_CUR)
            elif length > MAX_RECORD_BYTES:
                self.skipped["a record of over 256 MiB was skipped"] += 1
                stream.seek(length, os.SEEK_CUR)
            elif opcode == _IS_MESSAGE:
                body = stream.read(length)
                number, sequence, logged_ns, published_ns = _MESSAGE.unpack_from(body)
                yield number, sequence, logged_ns, published_ns, memoryview(body)[_MESSAGE.size :]
            elif opcode == Opcode.CHUNK:
                chunk = self._stored.filled(stream, length)
                self.doubtful |= not _agrees(chunk, length)
                yield from self._chunk(chunk, whole=left >= 0)
            else:
                self._define(opcode, stream.read(length))

    def _check_ending(self, stream: BinaryIO, size: int) -> None:
        stream.seek(max(size - _FOOTER.size, 0))
        opcode, _, summary_start, magic = _FOOTER.unpack(stream.read(_FOOTER.size))
        self.cut_short = (opcode, magic) != (Opcode.FOOTER, MAGIC)
        self.indexed = not self.cut_short and summary_start > 0
        self.unread_bytes = 0

    def _chunk(self, body: memoryview, whole: bool) -> Iterator[Stored]:
        try:
            records = self._unpacked(body, whole)
            place, size = 0, len(records)
            while place + _RECORD.size <= size:
                opcode, length = _RECORD.unpack_from(records, place)
                start = place + _RECORD.size
                place = start + length
                if place > size:
                    break
                if opcode == _IS_MESSAGE:
                    data = records[start + _MESSAGE.size : place]
                    number, sequence, logged_ns, published_ns = _MESSAGE.unpack_from(records, start)
                    yield number, sequence, logged_ns, published_ns, data
                else:
                    self._define(opcode, bytes(records[start:place]))
            if whole and place != size:
                raise ValueError("a record runs over the chunk's end")
        except _DAMAGE:
            if whole:
                self.skipped["a damaged chunk was skipped"] += 1

    def _unpacked(self, body: memoryview, whole: bool) -> memoryview:
        """The records of a chunk. Of one that is cut, as many bytes of them as can be had."""
        size, crc, name_length = _CHUNK.unpack_from(body)
        compression = bytes(body[_CHUNK.size : _CHUNK.size + name_length])
        packed = body[_CHUNK.size + name_length + 8 :]
        if size > MAX_RECORD_BYTES:
            raise ValueError("the chunk is too large")
        if compression == b"zstd":
            records = self._inflated.filled(self._zstd.stream_reader(packed), size)
        elif compression == b"lz4":
            records = memoryview(lz4.frame.LZ4FrameDecompressor().decompress(packed, size))
        elif not compression:
            records = packed[:size]
        else:
            raise ValueError("the compression is unknown")
        checked = whole and crc and (self._check_frames or not _holds_frames(records))
        if (whole and len(records) != size) or (checked and zlib.crc32(records) != crc):
            raise ValueError("the checksum is wrong")
        return records

    def _define(self, opcode: int, body: bytes) -> None:
        if opcode == Opcode.SCHEMA:
            schema = Schema.read(ReadDataStream(io.BytesIO(body)))
            self._definitions[schema.id] = Definition(schema.name, schema.encoding, schema.data)
        elif opcode == Opcode.CHANNEL:
            channel = Channel.read(ReadDataStream(io.BytesIO(body)))
            definition = self._definitions.get(channel.schema_id)
            stream = Stream(channel.topic, channel.message_encoding, definition, channel.metadata)
            self.streams[channel.id] = stream
        elif self._on_extra and opcode in _EXTRAS:
            self._on_extra(opcode, body)


class _Buffer:
    """Is used again for each chunk: a fresh megabyte costs more than reading into it."""

    def __init__(self) -> None:
        self._room = memoryview(b"")

    def filled(self, source: Any, size: int) -> memoryview:
        if size > len(self._room):
            self._room = memoryview(bytearray(size))
        return self._room[: source.readinto(self._room[:size])] if size else self._room[:0]


def _agrees(chunk: memoryview, length: int) -> bool:
    """Whether the chunk's own account of its length, if that much of it is there, is the same."""
    if len(chunk) < _CHUNK.size:
        return len(chunk) < length
    start = _CHUNK.size + int(_CHUNK.unpack_from(chunk)[2]) + 8
    if len(chunk) < start:
        return len(chunk) < length and start <= length
    return start + int.from_bytes(chunk[start - 8 : start], "little") == length


def _holds_frames(records: memoryview) -> bool:
    """Whether its records are few and large."""
    place = 0
    for _ in range(len(records) // _LARGE_BYTES):
        place += _RECORD.size + int(_RECORD.unpack_from(records, place)[1])
        if place >= len(records):
            return place == len(records)
    return False
