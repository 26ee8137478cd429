"""Joins a bridge to its broker, the map server and the wall clock, on an asyncio loop."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from paddock_core.signals import Health
from paddock_fleet_bridge import channels
from paddock_fleet_bridge.channels import Arrival
from paddock_fleet_bridge.download import MapServer
from paddock_fleet_bridge.identity import Credentials, Identity
from paddock_fleet_protocol.definition import LoadMap
from paddock_fleet_protocol.ids import client_id
from paddock_fleet_protocol.link import Broker, Link
from paddock_fleet_protocol.messages import Packet
from paddock_ros.channels import Channel

_CLOCK_PERIOD_S = 5.0


class Network:
    """Make it on its loop. Any thread may call `send` and `fetch`; `feed` is called on the loop."""

    def __init__(
        self,
        broker: Broker,
        who: Identity,
        credentials: Credentials,
        feed: Callable[[Channel[Any], Any], None],
        will: Callable[[], Packet | None],
        maps: MapServer | None = None,
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._feed = feed
        self._maps = maps or MapServer.of(credentials.server, broker, credentials.token)
        name = client_id(who.facility, who.cart)
        self._link = Link(
            broker,
            name,
            who.dialect.downlink_topics(who.facility, who.cart),
            lambda *parts: feed(channels.RECEIVED, Arrival(*parts)),
            username=credentials.username or (name if credentials.password else None),
            password=credentials.password,
            on_up=lambda: feed(channels.LINK, Health(True)),
            on_down=lambda reason: feed(channels.LINK, Health(False, reason)),
            will=will,
        )

    async def run(self) -> None:
        """Until it is cancelled."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._link.run())
            while True:
                self._feed(channels.WALL_CLOCK, time.time())
                await asyncio.sleep(_CLOCK_PERIOD_S)

    def send(self, packet: Packet) -> None:
        self._soon(self._link.publish, packet)

    def fetch(self, request: LoadMap) -> None:
        def work() -> None:
            self._soon(self._feed, channels.FETCHED, self._maps.fetch(request))

        # A daemon, so that a slow download does not hold up the end of the process.
        threading.Thread(target=work, daemon=True).start()

    def _soon(self, function: Callable[..., object], *arguments: object) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(function, *arguments)
