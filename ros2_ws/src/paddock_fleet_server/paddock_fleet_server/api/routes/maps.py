"""Routes that import, check, store, publish and hand out maps."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request, Response
from pydantic import BaseModel

from paddock_fleet_server.api.context import (
    PER_FACILITY,
    Administered,
    Operated,
    Parts,
    Viewed,
    ViewedOrOwn,
    Who,
    known_cart,
)
from paddock_fleet_server.api.routes.history import Moment
from paddock_fleet_server.api.shapes import Page, Paged, Word
from paddock_fleet_server.domain.commands.courses import map_warnings
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.services import Services
from paddock_fleet_server.storage.history import matching, read_page
from paddock_fleet_server.storage.maps import StoredMap
from paddock_fleet_server.storage.tables import maps
from paddock_maps.checks.findings import Findings
from paddock_maps.track import CourseReport

router = APIRouter(prefix=PER_FACILITY, tags=["maps"])
Version = Annotated[int, Path(ge=0, lt=2**31)]
_GEOJSON_BODY = {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}
_FILE_BODY = {"content": {"application/octet-stream": {"schema": {"type": "string"}}}}
# Each holds its body in memory while it waits.
MOST_WAITING = 6
Name = Annotated[str | None, Query(max_length=128)]


class MapVersion(BaseModel):
    version: int


class Published(MapVersion):
    warnings: list[str]  # of carts that this map strands


class Warnings(BaseModel):
    warnings: list[str]


class MapView(MapVersion):
    name: str
    sha256: str
    created_by: str
    created_ms: int
    published_ms: int | None
    in_use: bool
    carts: int = 0  # that say they carry it


class ImportView(BaseModel):
    map: dict[str, Any]
    courses: list[CourseReport]
    notes: list[str]


async def _in_queue(_: Operated, request: Request) -> AsyncIterator[None]:
    state = request.app.state
    if getattr(state, "map_jobs", 0) >= MOST_WAITING:
        raise HTTPException(429, "the server is busy with other maps; try again in a moment")
    state.map_jobs = getattr(state, "map_jobs", 0) + 1
    try:
        yield
    finally:
        state.map_jobs -= 1


_QUEUED = [Depends(_in_queue)]


@router.post(
    "/maps/import",
    dependencies=_QUEUED,
    response_model=ImportView,
    openapi_extra={"requestBody": _FILE_BODY},
)
async def import_map(
    site: Operated,
    parts: Parts,
    request: Request,
    name: Name = None,
    source: Name = None,
    cart: Word = None,
    since_ms: Moment = None,
    until_ms: Moment = None,
) -> Response:
    """A map from the track file in the body, or from the stored track of `cart`.

    Nothing is stored. `source`, such as the file's name, names what has no name of its own.
    """
    data = await request.body()
    if cart is None:
        made = await parts.maps.import_file(data, name, source or "")
    elif data:
        raise HTTPException(422, "send a file or name a cart, not both")
    else:
        span_ms = since_ms, until_ms
        made = await parts.maps.import_drive(site, known_cart(site, cart).id, name, span_ms)
    reply = {"map": msgspec.Raw(made.body), "courses": made.courses, "notes": made.notes}
    return Response(msgspec.json.encode(reply), media_type="application/json")


@router.post("/maps/check", dependencies=_QUEUED, openapi_extra={"requestBody": _GEOJSON_BODY})
async def check_map(parts: Parts, request: Request) -> Findings:
    """All three layers, on a map that is not stored. Problems are no failure: `ok` is false."""
    return await parts.maps.check(await request.body())


@router.post("/maps", dependencies=_QUEUED, openapi_extra={"requestBody": _GEOJSON_BODY})
async def add_map(site: Operated, parts: Parts, who: Who, request: Request) -> MapVersion:
    """Stores a GeoJSON FeatureCollection as a draft. A 422 lists the `problems`."""
    return MapVersion(version=await parts.maps.add(site, await request.body(), who.name))


@router.post("/maps/{version}/publish")
async def publish_map(
    site: Administered,
    parts: Parts,
    who: Who,
    request: Request,
    version: Version,
    replaces: Annotated[int | None, Query(ge=0, lt=2**31)] = None,
) -> Published:
    """Headway uses it at once, and each cart gets `load_map`. An old version rolls back.

    A draft is checked first. A 422 lists the `problems`. `replaces` is the version that the caller
    believes to be in use, or 0 for none: if another is, the answer is 409. A caller that hangs up
    during the check publishes nothing.
    """

    async def confirm() -> None:
        if await request.is_disconnected():
            raise HTTPException(409, "the caller has hung up, so nothing was published")
        current = site.map_args["version"] if site.map_args else 0
        if replaces is not None and current not in (replaces, version):
            raise HTTPException(
                409, f"version {current} was published meanwhile; cancel, and compare with that"
            )

    await request.body()  # a hang-up is seen only after the body's end
    in_use = await parts.maps.publish(site, await _stored(parts, site, version), who.name, confirm)
    return Published(version=version, warnings=map_warnings(site.carts.values(), in_use))


@router.get("/maps")
async def list_maps(site: Viewed, parts: Parts, paging: Paged) -> Page[MapView]:
    columns = [column for column in maps.c if column is not maps.c.body]
    query = matching(maps.c, site.name).with_only_columns(*columns)
    rows, cursor = await asyncio.to_thread(read_page, parts.engine, query, [maps.c.version], paging)
    in_use = site.map_args and site.map_args["version"]
    carried = Counter(str(cart.reported.get("map_version")) for cart in site.carts.values())
    items = [
        MapView(**row, in_use=row["version"] == in_use, carts=carried[str(row["version"])])
        for row in rows
    ]
    return Page(items=items, next=cursor)


@router.get("/maps/{version}")
async def show_map(site: ViewedOrOwn, parts: Parts, version: Version) -> Response:
    """The bytes that were given, so that their hash holds."""
    return Response((await _stored(parts, site, version)).body, media_type="application/geo+json")


@router.get("/maps/{version}/warnings")
async def warn_of_map(site: Viewed, parts: Parts, version: Version) -> Warnings:
    """Which carts that version would strand, if it were published now."""
    if (found := await parts.maps.site(site, version)) is None:
        raise HTTPException(404, f"{site.name} has no map of version {version}")
    return Warnings(warnings=map_warnings(site.carts.values(), found))


async def _stored(parts: Services, site: Facility, version: int) -> StoredMap:
    if (stored := await parts.maps.read(site, version)) is None:
        raise HTTPException(404, f"{site.name} has no map of version {version}")
    return stored
