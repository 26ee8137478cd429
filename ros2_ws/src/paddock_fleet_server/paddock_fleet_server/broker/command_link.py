"""On its own broker the server has a second connection, so that no command waits behind headway.

Mosquitto takes one packet from each client in turn, and under load a turn takes milliseconds.
"""

import asyncio

from paddock_fleet_protocol.ids import BROADCAST
from paddock_fleet_protocol.link import Link
from paddock_fleet_protocol.messages import Packet
from paddock_fleet_server.broker.rules import COMMAND_USER
from paddock_fleet_server.domain.output.outbox import CommandPacket

TO_ALL = f"/{BROADCAST}/"


class CommandLink:
    """It carries commands and beacons. `main` receives, and sends the rest."""

    def __init__(self, main: Link) -> None:
        self._main = main
        self._own = Link(
            main.broker, COMMAND_USER, (), main.on_message, COMMAND_USER, main.password
        )

    def publish(self, packet: Packet) -> bool:
        urgent = type(packet) is CommandPacket or TO_ALL in packet.topic
        return (self._own if urgent else self._main).publish(packet)

    async def run(self) -> None:
        """`main` runs only while this is up, so no cart is heard that cannot be answered."""
        running: list[asyncio.Task[None]] = []

        def down(reason: str) -> None:
            if running:
                running.pop().cancel()
            self._main.on_down(reason)

        async with asyncio.TaskGroup() as tasks:
            self._own.on_up = lambda: running.append(tasks.create_task(self._main.run()))
            self._own.on_down = down
            await self._own.run()
