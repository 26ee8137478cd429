"""The bulk reader and writer against bytes that are put together by hand."""

import asyncio
import random
from unittest.mock import Mock

import pytest

from paddock_fleet_protocol.framing import READ_BYTES, Framing
from paddock_fleet_protocol.messages import LONGEST_PACKET_BYTES

PINGRESP, SUBACK = b"\xd0\x00", b"\x90\x03\x00\x01\x01"


def publish(topic, payload, retained=False, packet_id=b""):
    body = len(topic.encode()).to_bytes(2) + topic.encode() + packet_id + payload
    digits = [len(body) >> shift & 0x7F for shift in range(0, len(body).bit_length(), 7)]
    length = bytes([digit | 0x80 for digit in digits[:-1]] + digits[-1:])
    return bytes([0x30 | retained | (2 if packet_id else 0)]) + length + body


class Wire:
    def __init__(self, on_message=None, gather_s=0.0):
        self.heard, self.written = [], []
        self.framing = Framing(
            on_message or (lambda *message: self.heard.append(message)), gather_s
        )
        self.transport = Mock(write=self.written.append, is_closing=lambda: False)
        self.framing.connection_made(self.transport)

    def feed(self, stream, piece=lambda: READ_BYTES):
        at = 0
        while at < len(stream):
            room = self.framing.get_buffer(-1)
            count = min(len(room), piece(), len(stream) - at)
            assert count > 0
            room[:count] = stream[at : at + count]
            self.framing.buffer_updated(count)
            at += count


def run(scenario):
    async def on_a_loop():
        scenario()

    asyncio.run(on_a_loop())


@pytest.mark.parametrize("seed", range(4))
def test_messages_come_whole_and_in_order_however_the_stream_is_cut(seed):
    chance, stream, sent, acks = random.Random(seed), b"", [], b""
    for number in range(60):
        size = chance.choice([0, 1, 118, 119, 120, 200, 16_374, 16_375, 16_376, 40_000])
        sent.append((f"충/{number:02}", chance.randbytes(size), chance.random() < 0.5))
        packet_id = chance.choice([b"", chance.randbytes(2)])
        stream += publish(*sent[-1], packet_id) + PINGRESP + SUBACK
        acks += packet_id and b"\x40\x02" + packet_id

    def scenario():
        wire = Wire()
        wire.feed(stream, lambda: chance.choice([1, 1, 2, 3, 500, 50_000][: 5 + seed % 2]))
        assert (wire.heard, b"".join(wire.written)) == (sent, acks)
        answers = [wire.framing.answers.get_nowait() for _ in range(wire.framing.answers.qsize())]
        assert answers == [(0x90, SUBACK[2:])] * 60

    run(scenario)


def test_huge_packet_is_cut_and_the_next_one_is_whole():
    def scenario():
        wire = Wire()
        wire.feed(publish("a", b"x" * 3 * LONGEST_PACKET_BYTES) + publish("b", b"next"))
        assert [(topic, len(body)) for topic, body, _ in wire.heard] == [
            ("a", LONGEST_PACKET_BYTES - 3),
            ("b", 4),
        ]
        assert len(wire.framing.get_buffer(-1)) == READ_BYTES

    run(scenario)


def test_length_that_never_ends_closes_the_connection():
    def scenario():
        wire = Wire()
        wire.feed(b"\x30" + b"\xff" * 9)
        wire.transport.abort.assert_called_once()

    run(scenario)


def test_error_in_handling_one_message_is_logged_and_loses_no_other(caplog):
    quotients = []
    stream = b"".join(publish("t", body) for body in (b"1", b"0", b"2"))
    run(lambda: Wire(lambda _, body, __: quotients.append(2 / int(body))).feed(stream))
    assert (quotients, "ZeroDivisionError" in caplog.text) == ([2, 1], True)


def test_periodic_messages_share_a_write_and_a_command_does_not_wait_or_overtake():
    async def scenario():
        wire = Wire()
        wire.framing.publish("a", b"1" * 300, qos=0)
        wire.framing.publish("stop", b"now", qos=1)
        assert wire.written == [
            publish("a", b"1" * 300) + publish("stop", b"now", packet_id=b"\0\1")
        ]
        wire.framing.publish("b", b"2", qos=0)
        wire.framing.publish("c", b"", qos=0, retain=True)
        await asyncio.sleep(0)
        assert wire.written[1:] == [publish("b", b"2") + publish("c", b"", retained=True)]

    asyncio.run(scenario())


def test_no_packet_id_is_used_again_before_it_is_acknowledged():
    def scenario():
        wire = Wire()
        sent = [wire.framing.publish("t", b"", qos=1) for _ in range(65_536)]
        assert (sent.count(True), len(set(map(bytes, wire.written)))) == (65_535, 65_535)
        wire.feed(b"\x40\x02\x00\x01")
        assert wire.framing.publish("t", b"", qos=1)
        assert wire.written[-1] == wire.written[0]

    run(scenario)


def test_reading_pauses_only_when_little_has_come():
    def scenario():
        wire = Wire(gather_s=1.0)
        wire.feed(publish("t", b"x" * 250) * 128)
        wire.transport.pause_reading.assert_not_called()
        wire.feed(publish("t", b"x"))
        wire.transport.pause_reading.assert_called_once()

    run(scenario)
