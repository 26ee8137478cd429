"""Each facility's time zone: the one that it was given, or else this machine's."""

import asyncio
from collections.abc import Iterable
from zoneinfo import ZoneInfo, available_timezones

import tzlocal
from sqlalchemy import Engine

from paddock_core.errors import InputError, naming
from paddock_fleet_server.storage.time_zones import read_time_zone, write_time_zone


class TimeZones:
    def __init__(self, engine: Engine, facilities: Iterable[str]) -> None:
        self._engine, self._changing = engine, asyncio.Lock()
        self._given = {name: read_time_zone(engine, name) for name in facilities}
        self._zones = {name: _zone(given) for name, given in self._given.items()}

    def __getitem__(self, facility: str) -> ZoneInfo:
        return self._zones[facility]

    def is_given(self, facility: str) -> bool:
        return self._given[facility] is not None

    async def set(self, facility: str, typed: str | None) -> None:
        name = None if typed is None else await asyncio.to_thread(_known, typed)
        zone = _zone(name)
        async with self._changing:
            await asyncio.to_thread(write_time_zone, self._engine, facility, name)
            self._given[facility], self._zones[facility] = name, zone


def _zone(name: str | None) -> ZoneInfo:
    with naming("the time zone", LookupError):
        return ZoneInfo(name or tzlocal.get_localzone_name() or "UTC")


def _known(typed: str) -> str:
    known = {name.casefold(): name for name in available_timezones() - {"localtime", "Factory"}}
    if (name := known.get("_".join(typed.casefold().split()))) is None:
        raise InputError(f"there is no time zone {typed!r}; give a name such as Europe/London")
    return name
