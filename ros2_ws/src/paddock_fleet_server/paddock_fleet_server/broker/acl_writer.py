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
from paddock_fleet_server.broker.child import RelayProcess
from paddock_fleet_server.broker.denials import Denials
from paddock_fleet_server.broker.mosquitto import Mosquitto
from paddock_fleet_server.data_folder import write_private
from paddock_fleet_server.domain.access import Credentials
from paddock_fleet_server.domain.rate_meter import Sender

log = logging.getLogger(__name__)
_WATCH_S, _RETRY_S = 0.1, 10.0


@dataclass(eq=False)
class Gatekeeper:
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
    has_lanes: bool = False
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

    async def log_denials(self, mosquitto: Mosquitto, denials: Denials) -> None:
        """Run it as a task. It turns the broker's debug log on and off as `denials` wants."""
        mosquitto.on_line = lambda line: denials.read(line, clock.now())
        while True:
            await asyncio.sleep(_WATCH_S)
            wanted = denials.wants_debug_log(clock.now(), bool(self._flooders))
            if wanted == mosquitto.debug_log:
                continue
            try:
                async with self._lock:
                    mosquitto.configure(wanted)
                    await mosquitto.reload()
            except OSError as error:
                log.error("the broker's settings cannot be written: %s", error)
                await asyncio.sleep(_RETRY_S)

    async def side(self, flooders: Callable[[], frozenset[Sender]]) -> None:
        """Run it as a task. It keeps the carts that flood on the siding of `lanes.py`."""
        while True:
            await asyncio.sleep(_WATCH_S)
            before, self._flooders = self._flooders, flooders()
            if self._flooders == before and not self._stale:
                continue
            for facility, cart in self._flooders - before:
                log.warning("%s of %s floods the broker; its messages may be late", cart, facility)
            try:
                await self.update()
            except OSError as error:
                log.error("the broker's rules cannot be written: %s", error)
                await asyncio.sleep(_RETRY_S)

    def _write(self, carts: list[Credentials]) -> None:
        suffixes = ("", rules.SECOND_LOGIN) if self.second_logins else ("",)
        logins = [(each, suffix) for each in carts for suffix in suffixes]
        hashes = {client_id(c.facility, c.cart) + suffix: c.broker_hash for c, suffix in logins}
        users = self.server_user, *(rules.LANE_USERS if self.has_lanes else ())
        if self.server_password is not None:
            hashes |= {user: rules.password_hash(self.server_password) for user in users}
        if self.has_lanes:
            sided = [each for each in carts if (each.facility, each.cart) in self._flooders]
            topics = [t for c in sided for t in self.dialects.uplink_topics(c.facility, c.cart)]
            acls = rules.lane_acls(self.dialects, self.facilities, topics)
        else:
            acls = [rules.server_acl(self.dialects, self.server_user, self.facilities)]
        acls += [rules.cart_acl(self.dialects, c.facility, c.cart, end) for c, end in logins]
        write_private(self.folder / "acl", "\n".join(acls))
        write_private(self.folder / "passwords", rules.password_file(hashes))
