"""Keeps the broker's password and access files in step with the registered carts."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from paddock_fleet_protocol.dialects import Dialects
from paddock_fleet_protocol.ids import client_id
from paddock_fleet_server.broker import rules
from paddock_fleet_server.broker.mosquitto import Mosquitto
from paddock_fleet_server.data_folder import write_private
from paddock_fleet_server.domain.access import Credentials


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
    _lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    _stale: bool = False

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

    def _write(self, carts: list[Credentials]) -> None:
        hashes = {client_id(each.facility, each.cart): each.broker_hash for each in carts}
        if self.server_password is not None:
            hashes[self.server_user] = rules.password_hash(self.server_password)
        acls = [rules.server_acl(self.dialects, self.server_user, self.facilities)]
        acls += [rules.cart_acl(self.dialects, each.facility, each.cart) for each in carts]
        write_private(self.folder / "acl", "\n".join(acls))
        write_private(self.folder / "passwords", rules.password_file(hashes))
