"""Gives people's commands to the rules, in the order of storing and sending that each needs."""

import asyncio
import logging
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from paddock_fleet_server import clock
from paddock_fleet_server.domain.access import SCREEN
from paddock_fleet_server.domain.carts.cart import Cart, TrackedCommand
from paddock_fleet_server.domain.commands.command_states import STOP
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.domain.records import Args, CommandRecord
from paddock_fleet_server.storage.stop_log import StopLog
from paddock_fleet_server.writer import Writer

log = logging.getLogger(__name__)
# A stop is safe in the stop log, so its answer waits no longer than this for the database.
_STOP_PATIENCE_S = 0.5


class Dispatcher:
    def __init__(self, writer: Writer, stop_logs: Mapping[str, StopLog]) -> None:
        self._writer, self._stop_logs = writer, stop_logs
        self._thread = ThreadPoolExecutor(1, "stop log")
        self._last_stored: dict[str, asyncio.Event] = {}

    def close(self) -> None:
        self._thread.shutdown()

    async def command(
        self,
        facility: Facility,
        cart: Cart,
        name: str,
        args: Args,
        by: str,
        stop_mark: str | None = None,
    ) -> CommandRecord:
        if name == STOP:
            command = facility.commands.stop(cart, by, clock.now())
            if by == SCREEN:
                facility.day.stopped_by_players(cart, clock.now())
            await self._keep_stop(facility.name, [command])
            return command.record
        # Stored first: no cart may act on a command of which a crash would leave no trace.
        draft = facility.commands.draft(cart, name, args, by, clock.now(), stop_mark)
        await self._writer.flush("the command was not sent")
        facility.commands.issue(draft, clock.now())
        issued = draft.command.record
        await self._writer.flush(f"command {issued.id} is {issued.state}, but that is not stored")
        return issued

    async def errand_for_all(self, facility: Facility, name: str, by: str) -> list[CommandRecord]:
        """Each cart gets a command of its own, and one that cannot go says why in it."""
        carts, commands = facility.day.errand_order(name), facility.commands
        await self._writer.ready("no command was sent")
        drafts = [commands.draft(cart, name, {}, by, clock.now()) for cart in carts]
        await self._writer.flush("no command was sent")
        for draft in drafts:
            commands.issue(draft, clock.now())
            await asyncio.sleep(0)  # a stop must not wait for the planning
        issued = [draft.command.record for draft in drafts]
        await self._writer.flush("the commands are given, but that is not stored")
        return issued

    async def stop_all(self, facility: Facility, by: str) -> list[CommandRecord]:
        commands = facility.commands.stop_all(facility.carts.values(), by, clock.now())
        await self._keep_stop(facility.name, commands)
        return [command.record for command in commands]

    async def _keep_stop(self, facility: str, commands: list[TrackedCommand]) -> None:
        stop_log, records = self._stop_logs[facility], [command.record for command in commands]
        before = self._last_stored.get(facility)
        stored = self._last_stored[facility] = self._writer.stored()
        afresh = before is not None and before.is_set()
        try:
            await asyncio.wrap_future(self._thread.submit(stop_log.append, records, afresh))
        except OSError as error:
            log.error("cannot write a stop to the stop log: %s", error)
            await self._writer.flush(f"the stop is {records[0].state}, but it is not stored")
        with suppress(TimeoutError):
            await asyncio.wait_for(stored.wait(), _STOP_PATIENCE_S)
