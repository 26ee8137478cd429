"""Keeps the broker's password and access files in step with the registered carts."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from paddock_fleet_protocol.dialects import Dialects
from paddock_fleet_protocol.ids import client_id
from paddock_fleet_server import clock
from paddock_fleet_server.broker import rules
from paddock_fleet_server.broker.denials import Denials
from paddock_fleet_server.broker.mosquitto import Mosquitto
from paddock_fleet_server.broker.relay import RelayProcess
from paddock_fleet_server.data_folder import write_private
from paddock_fleet_server.domain.access import Credentials
from paddock_fleet_server.domain.rate_meter import Sender
from paddock_fleet_server.domain.records import Now

log = logging.getLogger(__name__)
_WATCH_S, _RETRY_S = 0.1, 10.0


@dataclass(eq=False)
class AclWriter:
    """For an outside broker there is no `mosquitto`, and its owner takes the files."""

    folder: Path
    dialects: Dialects
    facilities: tuple[str, ...]
    server_user: str
    server_password: str | None = field(repr=False)
    carts: Callable[[], Iterable[Credentials]]
    mosquitto: Mosquitto | None = None
    relay: RelayProcess | None = None
    _lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    _stale: bool = False
    own_broker: bool = False
    second_logins: bool = False
    _flooders: frozenset[Sender] = frozenset()

    async def update(self) -> None:
        """Changes that come while the broker reads one are all served by the next reload."""
        self._stale = True
        async with self._lock:
            if not self._stale:
                return
            self._stale = False
            try:
                await asyncio.to_thread(self._write, list(self.carts()))
            except OSError:
                self._stale = True
                raise
            if self.mosquitto is not None:
                await self.mosquitto.reload()

    async def watch(
        self, mosquitto: Mosquitto, denials: Denials, flooders: Callable[[Now], frozenset[Sender]]
    ) -> None:
        """Run it as a task. It shuts out floods, and keeps the debug log as `denials` wants."""
        mosquitto.on_line = lambda line: denials.read(line, clock.now())
        while True:
            await asyncio.sleep(_WATCH_S)
            before, self._flooders = self._flooders, flooders(clock.now())
            for facility, cart in self._flooders - before:
                log.warning("%s of %s floods the broker, and is cut off", cart, facility)
            debug_log = denials.wants_debug_log(clock.now(), bool(self._flooders))
            try:
                if self._flooders != before or self._stale:
                    await self.update()
                if debug_log != mosquitto.debug_log:
                    async with self._lock:
                        mosquitto.configure(debug_log)
                        await mosquitto.reload()
            except OSError as error:
                log.error("the broker's files cannot be written: %s", error)
                await asyncio.sleep(_RETRY_S)

    def _write(self, carts: list[Credentials]) -> None:
        suffixes = ("", rules.SECOND_LOGIN) if self.second_logins else ("",)
        logins = [(each, suffix) for each in carts for suffix in suffixes]
        hashes = {client_id(c.facility, c.cart) + suffix: c.broker_hash for c, suffix in logins}
        users = [self.server_user, *[rules.COMMAND_USER] * self.own_broker]
        if self.server_password is not None:
            hashes |= {user: rules.password_hash(self.server_password) for user in users}
        acls = [rules.server_acl(self.dialects, user, self.facilities) for user in users]
        # Not in the flooder's own rules, so that it keeps its connection and its commands.
        for each in carts:
            if (each.facility, each.cart) in self._flooders:
                topics = self.dialects.uplink_topics(each.facility, each.cart)
                acls[0] += "".join(f"topic deny {topic}\n" for topic in topics)
        acls += [rules.cart_acl(self.dialects, c.facility, c.cart, end) for c, end in logins]
        write_private(self.folder / "acl", "\n".join(acls))
        write_private(self.folder / "passwords", rules.password_file(hashes))
