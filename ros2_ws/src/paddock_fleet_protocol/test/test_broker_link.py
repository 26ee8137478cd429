"""A link to a broker that misbehaves. `tests/` runs it against Mosquitto."""

import asyncio
import gc
from contextlib import suppress

import pytest

from paddock_fleet_protocol.link import MAX_UNSENT_BYTES, Broker, Link
from paddock_fleet_protocol.messages import Packet

CONNACK, SUBACK = b"\x20\x02\x00\x00", b"\x90\x03\x00\x01\x01"
TURNS = 40  # of the event loop; a whole handshake takes fewer


async def cancel_after(turns, answers):
    """Whether the link came up, with a broker that hangs up when it has no more answers."""
    came_up, writers = [], []

    async def broker(reader, writer):
        writers.append(writer)
        with suppress(OSError, asyncio.CancelledError):
            for answer in answers:
                await reader.read(1024)
                writer.write(answer)
        writer.close()
        # Or this broker's own reset socket would be logged, as if it were the link's.
        with suppress(OSError, asyncio.CancelledError):
            await writer.wait_closed()

    async with await asyncio.start_server(broker, "127.0.0.1", 0) as server:
        address = Broker("127.0.0.1", server.sockets[0].getsockname()[1])
        link = Link(address, "c", ["t"], print, on_up=lambda: came_up.append(True))
        task = asyncio.create_task(link.run())
        for _ in range(turns):
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
    assert task.cancelled()
    assert not link.up
    return bool(came_up)


@pytest.mark.parametrize("answers", [[], [CONNACK], [CONNACK, SUBACK, b""]], ids=len)
def test_link_that_is_cancelled_at_any_step_of_connecting_ends_quietly(caplog, answers):
    came_up = [asyncio.run(cancel_after(turns, answers)) for turns in range(TURNS)]
    gc.collect()
    assert (came_up[0], came_up[-1]) == (False, SUBACK in answers)
    assert [each.getMessage() for each in caplog.records if each.exc_info] == []


async def with_deaf_broker(answers, scenario):
    """It gives those answers, and then neither reads nor hangs up."""
    events, writers = asyncio.Queue(), []

    async def broker(reader, writer):
        writers.append(writer)
        for answer in answers:
            await reader.read(1024)
            writer.write(answer)

    async with await asyncio.start_server(broker, "127.0.0.1", 0) as server:
        link = Link(Broker("127.0.0.1", server.sockets[0].getsockname()[1]), "c", ["t"], print)
        link.on_up, link.on_down = lambda: events.put_nowait("up"), events.put_nowait
        task = asyncio.create_task(link.run())
        try:
            return await scenario(link, events)
        finally:
            task.cancel()
            for writer in writers:
                writer.transport.abort()
            await asyncio.wait([task])


@pytest.mark.parametrize(
    ("answers", "reason"),
    [
        ([b"\x20\x02\x00\x04"], "bad user name or password"),
        ([CONNACK, b"\x90\x03\x00\x01\x80"], "refused the subscription to t"),
        ([b"HTTP/1.1 400 Bad Request" + bytes(100)], "does not speak MQTT"),
    ],
)
def test_refusal_is_named(answers, reason):
    assert reason in asyncio.run(with_deaf_broker(answers, lambda _, events: events.get()))


def test_broker_that_stops_reading_is_sent_no_more_and_is_given_up(monkeypatch):
    async def scenario(link, events):
        assert await events.get() == "up"
        sent = [link.publish(Packet("t", bytes(2**20), 1)) for _ in range(64)]
        assert MAX_UNSENT_BYTES <= sent.count(True) * 2**20 < 3 * MAX_UNSENT_BYTES
        assert [await events.get(), await events.get()] == ["the connection was lost", "up"]

    monkeypatch.setattr("paddock_fleet_protocol.link.KEEPALIVE_S", 1)
    asyncio.run(with_deaf_broker([CONNACK, SUBACK], scenario))


def test_run_that_is_slow_to_leave_does_not_take_the_next_one_down():
    async def scenario():
        up, writers = asyncio.Queue(), []

        async def broker(reader, writer):
            writers.append(writer)
            await reader.read(1024)
            writer.write(CONNACK)

        async with await asyncio.start_server(broker, "127.0.0.1", 0) as server:
            link = Link(Broker("127.0.0.1", server.sockets[0].getsockname()[1]), "c", [], print)
            link.on_up = lambda: up.put_nowait(True)
            first = asyncio.create_task(link.run())
            await up.get()
            while link.publish(Packet("t", bytes(2**20), 1)):
                pass  # its goodbye now waits behind what the broker does not read
            first.cancel()
            second = asyncio.create_task(link.run())
            await up.get()
            await asyncio.wait([first])
            is_up = link.up
            second.cancel()
            await asyncio.wait([second])
            for writer in writers:
                writer.transport.abort()
        return is_up

    assert asyncio.run(scenario())
