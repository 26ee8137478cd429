"""MQTT 3.1.1's packets on a stream, read and written in bulk.

A client library takes one message at a time, and has no public way to bound what it holds. With
up to some hundred carts, the server stores over a quarter more for each CPU-second than on gmqtt,
the fastest (`benchmarks/fleet_ingest.py --gmqtt`).
"""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import cast

from paddock_fleet_protocol.messages import LONGEST_PACKET_BYTES

log = logging.getLogger(__name__)
# Some 75 positions. The event loop turns between two reads, so a backlog holds up no stop.
READ_BYTES = 16 * 1024
# The first byte of each packet. `CLOSED` is none, and stands for the end of the stream.
CLOSED, CONNECT, CONNACK, PUBLISH, PUBACK, SUBSCRIBE, SUBACK = 0, 0x10, 0x20, 0x30, 0x40, 0x82, 0x90
PINGREQ, PINGRESP, DISCONNECT = 0xC0, 0xD0, 0xE0
_QOS_1, _RETAINED = 0x02, 0x01
_PUBLISH_MASK = 0xF4  # without the flags that QoS 0 and 1 may have
_PACKET_IDS = 65_535


def framed(kind: int, body: bytes = b"") -> bytes:
    head, length = [kind], len(body)
    while length > 0x7F:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*head, length]) + body


def prefixed(data: bytes) -> bytes:
    return len(data).to_bytes(2) + data


def read_length(data: bytes, at: int) -> tuple[int, int]:
    """MQTT's integer of one to four bytes, and where it ends. IndexError if it is cut short."""
    length = 0
    for shift in (0, 7, 14, 21):
        length, at = length | (data[at] & 0x7F) << shift, at + 1
        if data[at - 1] < 0x80:
            return length, at
    raise ValueError("a length of over four bytes")


class Framing(asyncio.BufferedProtocol):
    """After a read that took all there was, the next one waits `gather_s`, and so finds more.

    `answers` gets the first byte and the body of each packet that needs more than a count.
    """

    transport: asyncio.Transport

    def __init__(self, on_message: Callable[[str, bytes, bool], None], gather_s: float) -> None:
        self._on_message, self._gather_s = on_message, gather_s
        self._received, self._filled = bytearray(READ_BYTES), 0
        self._needed = 0  # before the packet that has begun can be read
        self._surplus = 0  # of a packet that was cut, and still to come
        self._unwritten = bytearray()
        self._numbered = self._acknowledged = 0  # a broker acknowledges in order
        self.answers = asyncio.Queue[tuple[int, bytes]]()
        self.read_at_s = self.written_at_s = time.monotonic()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self.answers.put_nowait((CLOSED, b""))

    def get_buffer(self, sizehint: int) -> memoryview:
        return memoryview(self._received)[self._filled :]

    def buffer_updated(self, nbytes: int) -> None:
        self.read_at_s = time.monotonic()
        self._filled += nbytes
        drained = self._filled < len(self._received) == READ_BYTES
        if self._filled < self._needed:
            return
        rest = self._read(bytes(memoryview(self._received)[: self._filled]))
        self._received, self._filled = bytearray(max(READ_BYTES, self._needed)), len(rest)
        self._received[: len(rest)] = rest
        self.write()
        if self._gather_s and drained and not self._needed and not self.transport.is_closing():
            self.transport.pause_reading()
            asyncio.get_running_loop().call_later(self._gather_s, self._read_on)

    def publish(self, topic: str, payload: bytes, qos: int, retain: bool = False) -> bool:
        """QoS 0 shares one write with all others of this turn of the event loop."""
        head = prefixed(topic.encode())
        if not qos:
            if not self._unwritten:
                asyncio.get_running_loop().call_soon(self.write)
            self._unwritten += framed(PUBLISH | retain, head + payload)
        elif self._numbered - self._acknowledged < _PACKET_IDS:
            head += (self._numbered % _PACKET_IDS + 1).to_bytes(2)
            self._numbered += 1
            self.write(framed(PUBLISH | _QOS_1 | retain, head + payload))
        else:  # every packet id still waits for its acknowledgement
            return False
        return True

    def write(self, packet: bytes = b"") -> None:
        """At once, after all that waits."""
        data, self._unwritten = self._unwritten + packet, bytearray()
        if data and not self.transport.is_closing():
            self.written_at_s = time.monotonic()
            self.transport.write(data)

    def _read_on(self) -> None:
        if not self.transport.is_closing():
            self.transport.resume_reading()

    def _read(self, data: bytes) -> bytes:
        """Deal with the whole packets, and return what is left."""
        at, size, self._needed = self._surplus, len(data), 0
        while at < size:
            try:
                kind, (length, start) = data[at], read_length(data, at + 1)
            except IndexError:
                break
            except ValueError:  # this is not MQTT
                self.transport.abort()
                return b""
            end = start + (length if length < LONGEST_PACKET_BYTES else LONGEST_PACKET_BYTES)
            if end > size:
                self._needed = end - at
                break
            at = start + length
            if kind & _PUBLISH_MASK == PUBLISH:
                try:
                    body = start + 2 + (data[start] << 8 | data[start + 1])
                    topic = data[start + 2 : body].decode()
                    if kind & _QOS_1:
                        self._unwritten += framed(PUBACK, data[body : body + 2])
                        body += 2
                    self._on_message(topic, data[body:end], kind & _RETAINED == _RETAINED)
                except Exception:
                    log.exception("a message could not be handled")
            elif kind == PUBACK:
                self._acknowledged += 1
            elif kind != PINGRESP:
                self.answers.put_nowait((kind, data[start:end]))
        self._surplus = max(0, at - size)
        return data[at:]
