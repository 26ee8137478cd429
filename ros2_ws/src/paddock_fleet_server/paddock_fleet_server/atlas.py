"""Stores and publishes maps."""

import asyncio

from sqlalchemy import Engine

from paddock_core.site_map_file import parse_site_map
from paddock_fleet_server import clock
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.domain.records import Args
from paddock_fleet_server.storage.maps import StoredMap, add_map, read_map
from paddock_fleet_server.writer import Writer


class Atlas:
    def __init__(self, engine: Engine, writer: Writer, public_url: str) -> None:
        self._engine, self._writer, self._public_url = engine, writer, public_url
        self._numbering = asyncio.Lock()

    def restore(self, facility: Facility) -> None:
        if stored := read_map(self._engine, facility.name, None):
            facility.use_map(parse_site_map(stored.body), self._load_args(facility, stored))

    async def add(self, facility: Facility, body: bytes, by: str) -> int:
        site = await asyncio.to_thread(parse_site_map, body)
        async with self._numbering:
            return await asyncio.to_thread(
                add_map, self._engine, facility.name, site.name, body, by, clock.now().wall_ms
            )

    async def read(self, facility: Facility, version: int) -> StoredMap | None:
        return await asyncio.to_thread(read_map, self._engine, facility.name, version)

    async def publish(self, facility: Facility, stored: StoredMap, by: str) -> None:
        site = await asyncio.to_thread(parse_site_map, stored.body)
        facility.publish_map(site, self._load_args(facility, stored), by, clock.now())
        await self._writer.flush("the map is in use, but that is not stored")

    def _load_args(self, facility: Facility, stored: StoredMap) -> Args:
        url = f"{self._public_url}/api/facilities/{facility.name}/maps/{stored.version}"
        return {"version": stored.version, "sha256": stored.sha256, "url": url}
