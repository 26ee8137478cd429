"""The pages' live feeds.

They are WebSockets: a browser has six HTTP connections to a server, and streams that held them
all would keep a stop from going out.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import msgspec
from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from paddock_core.site.site_map import SiteMap
from paddock_fleet_server import clock
from paddock_fleet_server.api.authentication import BEARER_PROTOCOL
from paddock_fleet_server.api.context import PER_FACILITY
from paddock_fleet_server.api.overview import Server, overview
from paddock_fleet_server.api.screen import carried_version, screen
from paddock_fleet_server.domain.access import Caller, Role
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.domain.records import Now
from paddock_fleet_server.services import Services
from paddock_fleet_server.storage.store import DATABASE_ERRORS

router = APIRouter(prefix=PER_FACILITY)
PERIOD_S = 0.5
_SHARED_FOR_S = 0.4
_STALLED_AFTER_S = 60.0
_MAP_PATIENCE_S = 2.0  # a page takes 3 s of silence for a lost server


class Overviews:
    """However many consoles watch a facility, they share its frames."""

    def __init__(self, parts: Services) -> None:
        self._parts = parts
        self._latest: dict[str, tuple[float, str]] = {}

    def frame(self, facility: str, now: Now) -> str:
        latest = self._latest.get(facility)
        if latest is None or now.s - latest[0] >= _SHARED_FOR_S:
            site = self._parts.ingest.fleet.facilities[facility]
            zone, messages = self._parts.time_zones[facility], self._parts.messages[facility]
            view = overview(site, _server(self._parts), now, zone.key, messages.on_show(now))
            latest = self._latest[facility] = now.s, msgspec.json.encode(view).decode()
        return latest[1]


@router.websocket("/feed")
async def feed_console(socket: WebSocket, facility: str) -> None:
    parts: Services = socket.app.state.services
    overviews: Overviews = socket.app.state.overviews

    async def frame(who: Caller) -> str | None:
        if who.may(Role.VIEWER, facility) and facility in parts.ingest.fleet.facilities:
            return overviews.frame(facility, clock.now())
        return None

    await _feed(socket, frame)


@router.websocket("/carts/{cart}/feed")
async def feed_screen(socket: WebSocket, facility: str, cart: str) -> None:
    parts: Services = socket.app.state.services

    async def frame(who: Caller) -> str | None:
        site = parts.ingest.fleet.facilities.get(facility)
        allowed = who.cart == (facility, cart) or who.may(Role.VIEWER, facility)
        if not allowed or site is None or cart not in site.carts:
            return None
        its_cart = site.carts[cart]
        version = carried_version(site, its_cart)
        carried = await _map(parts, site, version)
        now = clock.now()
        messages = parts.messages[facility].on_screen(cart, now)
        view = screen(site, its_cart, _server(parts), now, carried, parts.maps.vehicle, messages)
        return msgspec.json.encode(view).decode()

    await _feed(socket, frame)


async def _feed(socket: WebSocket, frame_for: Callable[[Caller], Awaitable[str | None]]) -> None:
    """A frame goes out only once the last is answered, so none queue up for a stalled page."""
    parts: Services = socket.app.state.services

    def caller() -> Caller | None:
        return parts.accounts.current.caller(socket.state.token, clock.now().wall_ms)

    admitted = caller()

    async def frame() -> str | None:
        """None also once the caller's roles have changed, so that the page asks for them again."""
        return await frame_for(admitted) if admitted and caller() == admitted else None

    if await frame() is None:
        await socket.close()
        return
    with suppress(WebSocketDisconnect, TimeoutError):
        offered = BEARER_PROTOCOL in socket.scope["subprotocols"]
        await socket.accept(BEARER_PROTOCOL if offered else None)
        while (text := await frame()) is not None:
            due_s = clock.now().s + PERIOD_S
            async with asyncio.timeout(_STALLED_AFTER_S):
                await socket.send_text(text)
                if (await socket.receive())["type"] == "websocket.disconnect":
                    return
            await asyncio.sleep(due_s - clock.now().s)
        await socket.close()


async def _map(parts: Services, site: Facility, version: int | None) -> SiteMap | None:
    if version is None:
        return None
    if site.map_args is not None and version == site.map_args["version"]:
        return site.site
    try:
        async with asyncio.timeout(_MAP_PATIENCE_S):
            return await parts.maps.site(site, version)
    except (TimeoutError, *DATABASE_ERRORS):
        return None  # the screen says that the limit is unknown, and its Stop stays


def _server(parts: Services) -> Server:
    return Server(parts.ingest.trouble is None, parts.writer.trouble is None)
