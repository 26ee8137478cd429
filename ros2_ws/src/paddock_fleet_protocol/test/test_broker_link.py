"""A link that is ended at an awkward moment. `tests/` runs it against Mosquitto."""

import asyncio
import gc
from contextlib import suppress

import pytest

from paddock_fleet_protocol.link import Broker, Link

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
