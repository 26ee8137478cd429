"""Tells one receiver of alarms.

Each has a process: Apprise's threads cannot be ended, would keep the server from ending, and would
share the interpreter's lock with a stop.
"""

import asyncio
import logging
import socket
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime

import msgspec

from paddock_core.errors import InputError
from paddock_fleet_protocol.definition import Severity
from paddock_fleet_server import clock
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.domain.people.notices import Notice, Notices
from paddock_fleet_server.domain.records import AlarmRecord
from paddock_fleet_server.notify import delivery
from paddock_fleet_server.notify.receivers import Receiver
from paddock_fleet_server.spawning import spawn
from paddock_fleet_server.time_zones import TimeZones

log = logging.getLogger(__name__)
PATIENCE_S = 30.0
_START_PATIENCE_S = 120.0
_POLL_S = 0.2


class Notifier:
    """`start` it, run `run()` as a task, and `close` it."""

    def __init__(self, receiver: Receiver) -> None:
        self.place, self._receiver = receiver.place, receiver
        self.sent = self.failed = 0
        self.trouble: str | None = None
        self._process = ExitStack()
        self._channel: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None
        self._notices: Notices | None = None

    @property
    def dropped(self) -> int:
        return self._notices.dropped if self._notices else 0

    async def start(self) -> None:
        """It sends nothing yet."""
        if problem := await self._exchange(None):
            raise InputError(
                f"{self.place}: {problem}. A webhook is jsons://HOST/PATH, and mail is "
                "mailtos://USER:PASSWORD@HOST?to=ADDRESS; `apprise --details` lists all services"
            )

    def close(self) -> None:
        self._channel = None
        self._process.close()

    async def run(
        self, facilities: Mapping[str, Facility], zones: TimeZones, again_s: float, console: str
    ) -> None:
        sites = [facilities[name] for name in self._receiver.facilities or facilities]
        all_kinds = not self._receiver.only_critical

        def alarms() -> Iterator[AlarmRecord]:
            found = (alarm for site in sites for alarm in site.alarms)
            return (each for each in found if all_kinds or each.severity == Severity.CRITICAL)

        def time_of(alarm: AlarmRecord) -> str:
            return f"{datetime.fromtimestamp(alarm.opened_ms / 1000, zones[alarm.facility]):%H:%M}"

        notices = self._notices = Notices(alarms(), again_s, time_of, clock.now().s)
        async with asyncio.TaskGroup() as tasks:
            sending: asyncio.Task[None] | None = None
            while True:
                now_s = clock.now().s
                notices.see(alarms(), now_s)
                if (sending is None or sending.done()) and (notice := notices.next(now_s)):
                    notice = replace(notice, body=f"{notice.body}\n{console}")
                    sending = tasks.create_task(self._send(notices, notice))
                await asyncio.sleep(_POLL_S)

    async def _send(self, notices: Notices, notice: Notice) -> None:
        problem = None if self._channel else await self._exchange(None)
        problem = problem or await self._exchange(notice)
        if problem is None:
            self.sent += 1
            notices.delivered(clock.now().s)
            if self.trouble is not None:
                log.info("%s gets alarms again", self.place)
        else:
            self.failed += 1
            notices.failed(clock.now().s)
            if problem != self.trouble:
                log.error("cannot send alarms to %s: %s. Trying again", self.place, problem)
        self.trouble = problem

    async def _exchange(self, notice: Notice | None) -> str | None:
        """What went wrong, if anything did. With no notice, it starts the process."""
        patience_s = PATIENCE_S if notice else _START_PATIENCE_S
        try:
            async with asyncio.timeout(patience_s):
                reader, writer = self._channel = self._channel or await self._spawn()
                if notice is not None:
                    writer.write(msgspec.json.encode(notice) + b"\n")
                return (await reader.readuntil()).decode().strip() or None
        except (OSError, EOFError) as error:
            self.close()
            hangs = isinstance(error, TimeoutError)
            return f"no answer in {patience_s:g} s" if hangs else "Apprise's process has ended"

    async def _spawn(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        ours, theirs = socket.socketpair()
        with theirs:
            reader, writer = await asyncio.open_connection(sock=ours)
            self._process.callback(writer.close)
            self._process.callback(spawn(delivery.serve, theirs, self._receiver.url).kill)
        return reader, writer
