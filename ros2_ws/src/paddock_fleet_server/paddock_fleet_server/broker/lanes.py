"""The server's connections to its own broker, so that a cart that floods holds up no other.

Mosquitto takes one packet from each client in turn. In a flood a turn takes milliseconds, and on
a single connection the fleet's headway would pile up in front of a stop. It also has one queue
to each client, so the gatekeeper has it put a flood on the siding, which is read slowly.
"""

import asyncio
from dataclasses import replace

from paddock_fleet_protocol.ids import BROADCAST
from paddock_fleet_protocol.link import Link
from paddock_fleet_protocol.messages import Packet
from paddock_fleet_server.broker.rules import COMMAND_USER, HEADWAY_USERS, SIDING_USER
from paddock_fleet_server.domain.output.outbox import CommandPacket

TO_ALL = f"/{BROADCAST}/"
_SIDING_REST_S = 0.005


class Lanes:
    """`link` receives. Unless `separate`, it also does all the rest."""

    def __init__(self, link: Link, separate: bool) -> None:
        self._link = self._commands = link
        self._periodic, self._followers = [link], list[Link]()
        if separate:
            self._commands, self._periodic = (
                self._lane(COMMAND_USER),
                [*map(self._lane, HEADWAY_USERS)],
            )
            siding = replace(
                self._lane(SIDING_USER), subscriptions=link.subscriptions, rest_s=_SIDING_REST_S
            )
            self._followers = [*self._periodic, siding, link]

    def publish(self, packet: Packet) -> bool:
        """Commands keep their order, and so does each topic."""
        if type(packet) is CommandPacket or TO_ALL in packet.topic:
            return self._commands.publish(packet)
        return self._periodic[hash(packet.topic) % len(self._periodic)].publish(packet)

    async def run(self) -> None:
        """The others follow the commands' lane, so no cart is heard that cannot be answered."""
        running: list[asyncio.Task[None]] = []
        async with asyncio.TaskGroup() as tasks:

            def join() -> None:
                running.extend(tasks.create_task(each.run()) for each in self._followers)

            def part(reason: str) -> None:
                while running:
                    running.pop().cancel()
                self._link.on_down(reason)

            if self._followers:
                self._commands.on_up, self._commands.on_down = join, part
            await self._commands.run()

    def _lane(self, user: str) -> Link:
        return Link(self._link.broker, user, (), self._link.on_message, user, self._link.password)
