"""Imports, checks, stores and publishes maps."""

import asyncio
from collections import OrderedDict, defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import replace

from sqlalchemy import Engine

from paddock_core.errors import naming
from paddock_core.settings import Settings
from paddock_core.site.site_map import SiteMap
from paddock_core.site.site_map_file import MapError, parse_site_map
from paddock_fleet_server import clock
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.domain.records import Args
from paddock_fleet_server.maps import jobs
from paddock_fleet_server.maps.worker import MapWorker
from paddock_fleet_server.storage.maps import StoredMap, add_map, read_map, read_track
from paddock_fleet_server.writer import Writer
from paddock_maps.checks.findings import Findings
from paddock_maps.roads.network import Network
from paddock_maps.track import Imported

_SITES_KEPT = 8


class MapService:
    """`vehicle` is the profile that maps are checked for."""

    def __init__(self, engine: Engine, writer: Writer, public_url: str, vehicle: Settings) -> None:
        self._engine, self._writer, self._public_url = engine, writer, public_url
        self.vehicle, self._worker = vehicle, MapWorker()
        self._sites: OrderedDict[tuple[str, int], SiteMap] = OrderedDict()
        self._numbering = asyncio.Lock()
        self._publishing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def close(self) -> None:
        self._worker.close()

    def restore(self, facility: Facility) -> None:
        if stored := read_map(self._engine, facility.name, None):
            site, network = self._with_network(stored.body)
            facility.use_map(site, self._load_args(facility, stored), network)

    async def import_file(self, data: bytes, name: str | None, source: str) -> Imported:
        return await self._worker.run(jobs.import_map, data, name, source)

    async def import_drive(
        self,
        facility: Facility,
        cart: str,
        name: str | None,
        span_ms: tuple[int | None, int | None],
    ) -> Imported:
        """From the cart's stored positions between two moments."""
        await self._writer.flush("the newest positions are not stored yet")
        track_set = await asyncio.to_thread(read_track, self._engine, facility.name, cart, *span_ms)
        with naming(f"the track of {cart} in that time"):
            return await self._worker.run(jobs.import_map, track_set, name, cart)

    async def check(self, body: bytes) -> Findings:
        return await self._worker.run(jobs.check, body, self.vehicle)

    async def add(self, facility: Facility, body: bytes, by: str) -> int:
        """A draft need not pass the check, but it has no conflict."""
        site = _passed(await self._worker.run(jobs.conflicts, body))
        return await self._store(facility, site.name, body, by)

    async def install(self, facility: Facility, body: bytes, by: str) -> None:
        """Store and publish one of Paddock's own maps, which its tests have checked."""
        version = await self._store(facility, parse_site_map(body).name, body, by)
        stored = await self.read(facility, version)
        assert stored is not None
        await self.publish(facility, replace(stored, published_ms=clock.now().wall_ms), by)

    async def read(self, facility: Facility, version: int) -> StoredMap | None:
        return await asyncio.to_thread(read_map, self._engine, facility.name, version)

    async def site(self, facility: Facility, version: int) -> SiteMap | None:
        """The last few are kept: a cart's screen asks for its own twice a second."""
        key = facility.name, version
        if key not in self._sites:
            if (stored := await self.read(facility, version)) is None:
                return None
            self._sites[key] = await asyncio.to_thread(_ready, stored.body)
        self._sites.move_to_end(key)
        if len(self._sites) > _SITES_KEPT:
            self._sites.popitem(last=False)
        return self._sites[key]

    async def publish(
        self,
        facility: Facility,
        stored: StoredMap,
        by: str,
        confirm: Callable[[], Awaitable[None]] | None = None,
    ) -> SiteMap:
        """A version that has been in use needs no check, so one can always roll back.

        `confirm` has the last word, after the check: it raises to leave all as it is.
        """
        # In turn, or a slow check could undo a roll-back that was asked for after it.
        async with self._publishing[facility.name]:
            if stored.published_ms is None:
                _passed(await self.check(stored.body))
            site, network = await asyncio.to_thread(self._with_network, stored.body)
            if confirm:
                await confirm()
            facility.publish_map(site, self._load_args(facility, stored), by, clock.now(), network)
        await self._writer.flush("the map is in use, but that is not stored")
        return site

    async def _store(self, facility: Facility, name: str, body: bytes, by: str) -> int:
        async with self._numbering:
            return await asyncio.to_thread(
                add_map, self._engine, facility.name, name, body, by, clock.now().wall_ms
            )

    def _with_network(self, body: bytes) -> tuple[SiteMap, Network]:
        site = _ready(body)
        return site, Network(site, self.vehicle.vehicle.min_radius_m)

    def _load_args(self, facility: Facility, stored: StoredMap) -> Args:
        url = f"{self._public_url}/api/facilities/{facility.name}/maps/{stored.version}"
        return {"version": stored.version, "sha256": stored.sha256, "url": url}


def _passed(findings: Findings) -> Findings:
    if findings.problems:
        raise MapError(*findings.problems)
    return findings


def _ready(body: bytes) -> SiteMap:
    """A line builds its index at the first look-up, which would else be on the event loop."""
    site = parse_site_map(body)
    for course in site.courses.values():
        course.line.locate(course.line.points[0], 0.0)
    return site
