"""Routes that store, publish and hand out maps."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Request, Response
from pydantic import BaseModel

from paddock_fleet_server.api.context import (
    PER_FACILITY,
    Administered,
    Page,
    Paged,
    Parts,
    Viewed,
    ViewedOrOwn,
    Who,
)
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.services import Services
from paddock_fleet_server.storage.history import matching, read_page
from paddock_fleet_server.storage.maps import StoredMap
from paddock_fleet_server.storage.tables import maps

router = APIRouter(prefix=PER_FACILITY, tags=["maps"])
Version = Annotated[int, Path(ge=0, lt=2**31)]
_GEOJSON_BODY = {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}


class MapVersion(BaseModel):
    version: int


class MapView(MapVersion):
    name: str
    sha256: str
    created_by: str
    created_ms: int
    published_ms: int | None
    in_use: bool


@router.post("/maps", openapi_extra={"requestBody": _GEOJSON_BODY})
async def add_map(site: Administered, parts: Parts, who: Who, request: Request) -> MapVersion:
    """A GeoJSON FeatureCollection. A 422 lists the `problems`."""
    return MapVersion(version=await parts.atlas.add(site, await request.body(), who.name))


@router.post("/maps/{version}/publish")
async def publish_map(site: Administered, parts: Parts, who: Who, version: Version) -> MapVersion:
    """Headway uses it at once, and each cart gets `load_map`. An old version rolls back."""
    await parts.atlas.publish(site, await _stored(parts, site, version), who.name)
    return MapVersion(version=version)


@router.get("/maps")
async def list_maps(site: Viewed, parts: Parts, paging: Paged) -> Page[MapView]:
    columns = [column for column in maps.c if column is not maps.c.body]
    query = matching(maps.c, site.name).with_only_columns(*columns)
    rows, cursor = await asyncio.to_thread(read_page, parts.engine, query, [maps.c.version], paging)
    in_use = site.map_args and site.map_args["version"]
    return Page(items=[MapView(**r, in_use=r["version"] == in_use) for r in rows], next=cursor)


@router.get("/maps/{version}")
async def show_map(site: ViewedOrOwn, parts: Parts, version: Version) -> Response:
    """The bytes that were given, so that their hash holds."""
    return Response((await _stored(parts, site, version)).body, media_type="application/geo+json")


async def _stored(parts: Services, site: Facility, version: int) -> StoredMap:
    if (stored := await parts.atlas.read(site, version)) is None:
        raise HTTPException(404, f"{site.name} has no map of version {version}")
    return stored
