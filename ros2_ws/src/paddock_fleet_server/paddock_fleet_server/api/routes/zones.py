"""Routes for the areas that are slow or closed for a time."""

import asyncio
from typing import Any

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, ConfigDict, Field, field_validator

from paddock_fleet_server import clock
from paddock_fleet_server.api.context import PER_FACILITY, Operated, Parts, Viewed, Who
from paddock_fleet_server.api.shapes import Id, Ms, Number, Page, RequestBody
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.domain.records import ZoneKind
from paddock_fleet_server.services import Services
from paddock_fleet_server.storage.history import matching, read_rows
from paddock_fleet_server.storage.tables import zones

router = APIRouter(prefix=PER_FACILITY, tags=["zones"])


class NewZone(RequestBody):
    kind: ZoneKind
    polygon: list[list[Number]] = Field(description="Each corner as [lon, lat]")
    until_ms: Ms
    limit_kmh: Number | None = None
    name: str = ""

    @field_validator("polygon", mode="before")
    @classmethod
    def _outline(cls, given: Any) -> Any:
        """Also of a GeoJSON Polygon, or of its `coordinates`."""
        match given:
            case {"type": "Polygon", "coordinates": [ring]} | [[[*_], *_] as ring]:
                return ring
            case {} | [[[*_], *_], *_]:
                raise ValueError("give the corners as [lon, lat], or one Polygon with no holes")
        return given


class ZoneChange(RequestBody):
    until_ms: Ms


class ZoneView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    kind: ZoneKind
    name: str
    polygon: list[list[float]]
    limit_kmh: float | None
    until_ms: int
    created_by: str
    created_ms: int
    ended_ms: int | None
    ended_by: str | None
    cannot_obey: list[str] = Field(default_factory=list)


class AddedZone(ZoneView):
    warnings: list[str]


class ZoneList(Page[ZoneView]):
    """The carts in `unconfirmed` can obey zones, but have not said that they have these."""

    cannot_obey: list[str]
    unconfirmed: list[str]


@router.post("/zones")
async def add_zone(site: Operated, parts: Parts, who: Who, body: NewZone) -> AddedZone:
    """It goes to the carts at once, even with no database."""
    zone = site.day.zones.add(
        body.kind, body.polygon, body.until_ms, who.name, clock.now(), body.limit_kmh, body.name
    )
    warnings = [] if site.day.zones.covers_a_road(zone.id) else ["The zone covers no road."]
    await parts.writer.flush("the zone is in force, but that is not stored")
    return AddedZone(**dict(_view(zone, site.day.zones.cannot_obey())), warnings=warnings)


@router.get("/zones")
async def list_zones(site: Viewed) -> ZoneList:
    """Those in force."""
    unable = site.day.zones.cannot_obey()
    items = [_view(zone, unable) for zone in site.day.zones.open.values()]
    unconfirmed = site.day.zones.unconfirmed()
    return ZoneList(items=items, next=None, cannot_obey=unable, unconfirmed=unconfirmed)


@router.get("/zones/{zone_id}")
async def show_zone(site: Viewed, parts: Parts, zone_id: Id) -> ZoneView:
    if zone := site.day.zones.open.get(zone_id):
        return _view(zone, site.day.zones.cannot_obey())
    await parts.writer.flush("the zones are not stored")
    query = matching(zones.c, site.name, id=zone_id)
    if not (rows := await asyncio.to_thread(read_rows, parts.engine, query)):
        raise HTTPException(404, f"{site.name} has no zone {zone_id!r}")
    return ZoneView(**rows[0])


@router.patch("/zones/{zone_id}")
async def change_zone(site: Operated, parts: Parts, zone_id: Id, body: ZoneChange) -> ZoneView:
    await _must_be_in_force(site, parts, zone_id)
    zone = site.day.zones.change(zone_id, body.until_ms, clock.now())
    await parts.writer.flush("the zone is changed, but that is not stored")
    return _view(zone, site.day.zones.cannot_obey())


@router.delete("/zones/{zone_id}")
async def end_zone(site: Operated, parts: Parts, who: Who, zone_id: Id) -> ZoneView:
    """A cart that waits before a closed road then needs a `proceed`."""
    await _must_be_in_force(site, parts, zone_id)
    zone = site.day.zones.end(zone_id, who.name, clock.now())
    await parts.writer.flush("the zone has ended, but that is not stored")
    return _view(zone, [])


async def _must_be_in_force(site: Facility, parts: Services, zone_id: str) -> None:
    if zone_id not in site.day.zones.open:
        await show_zone(site, parts, zone_id)
        raise HTTPException(409, "that zone has ended")


def _view(zone: object, cannot_obey: list[str]) -> ZoneView:
    return ZoneView.model_validate(zone).model_copy(update={"cannot_obey": cannot_obey})
