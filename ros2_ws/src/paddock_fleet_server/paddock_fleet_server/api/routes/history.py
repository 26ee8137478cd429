"""Routes for tracks, raw traffic and alarms."""

import asyncio
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Path, Query
from pydantic import BaseModel
from sqlalchemy import ColumnElement, func

from paddock_fleet_protocol.definition import LAST_MS
from paddock_fleet_server import clock
from paddock_fleet_server.api.context import (
    PER_FACILITY,
    SEES_ALL,
    Operated,
    Parts,
    Viewed,
    Who,
    known_cart,
)
from paddock_fleet_server.api.shapes import WORD, Page, Paged, Word
from paddock_fleet_server.domain.records import AlarmKind
from paddock_fleet_server.services import Services
from paddock_fleet_server.storage.history import Paging, between, matching, read_page, read_rows
from paddock_fleet_server.storage.spans import traffic_between
from paddock_fleet_server.storage.tables import alarms, positions, traffic

router = APIRouter(tags=["history"])
Moment = Annotated[int | None, Query(ge=0, le=LAST_MS)]


class TrackPoint(BaseModel):
    cart_ms: int
    server_ms: int
    lat: float
    lon: float
    heading_deg: float | None
    speed_mps: float | None
    course: str | None
    hole: int | None


class TrafficView(BaseModel):
    id: int
    cart: str | None
    direction: Literal["up", "down"]
    topic: str
    payload: str
    retained: bool
    server_ms: int
    cart_ms: int | None
    reason: str | None
    detail: str | None


class AlarmView(BaseModel):
    id: str
    cart: str
    kind: AlarmKind
    subject: str
    severity: str
    text: str
    opened_ms: int
    closed_ms: int | None
    acknowledged_ms: int | None
    acknowledged_by: str | None
    times: int


async def _traffic_filters(
    cart: Word = None,
    direction: Literal["up", "down"] | None = None,
    reason: Word = None,
    dropped: bool | None = None,
    topic: Annotated[str | None, Query(max_length=512, pattern=r"^[^\x00]*$")] = None,
    since_ms: Moment = None,
    until_ms: Moment = None,
) -> list[ColumnElement[bool]]:
    row = traffic.c
    equal = {row.cart: cart, row.direction: direction, row.reason: reason}
    filters = [column == value for column, value in equal.items() if value is not None]
    if dropped is not None:
        filters.append(row.reason.is_not(None) if dropped else row.reason.is_(None))
    if topic is not None:
        filters.append(func.substr(row.topic, 1, len(topic)) == topic)
    return filters + traffic_between(since_ms, until_ms)


TrafficFilters = Annotated[list[ColumnElement[bool]], Depends(_traffic_filters)]


@router.get(PER_FACILITY + "/carts/{cart}/track")
async def show_track(
    site: Viewed,
    parts: Parts,
    paging: Paged,
    cart: str,
    since_ms: Moment = None,
    until_ms: Moment = None,
) -> Page[TrackPoint]:
    """Oldest first, by the cart's clock."""
    row = positions.c
    query = matching(row, site.name, cart=known_cart(site, cart).id)
    query = query.where(*between(row.cart_ms, since_ms, until_ms))
    key = row.cart_ms, row.id
    rows, cursor = await asyncio.to_thread(read_page, parts.engine, query, key, paging, False)
    return Page(items=[TrackPoint(**each) for each in rows], next=cursor)


@router.get(PER_FACILITY + "/traffic")
async def list_traffic(
    site: Viewed, parts: Parts, paging: Paged, filters: TrafficFilters
) -> Page[TrafficView]:
    """Newest first. `topic` is a prefix, and the times are by the server's clock."""
    return await _traffic(parts, site.name, paging, filters)


@router.get("/api/traffic", dependencies=[SEES_ALL])
async def list_strays(parts: Parts, paging: Paged, filters: TrafficFilters) -> Page[TrafficView]:
    """What belongs to no facility."""
    return await _traffic(parts, None, paging, filters)


@router.get(PER_FACILITY + "/alarms")
async def list_alarms(
    site: Viewed,
    parts: Parts,
    paging: Paged,
    cart: Word = None,
    kind: AlarmKind | None = None,
    is_open: Annotated[bool | None, Query(alias="open")] = None,
    since_ms: Moment = None,
    until_ms: Moment = None,
) -> Page[AlarmView]:
    await parts.writer.flush("the alarms are not stored")
    row = alarms.c
    query = matching(row, site.name, cart=cart, kind=kind)
    query = query.where(*between(row.opened_ms, since_ms, until_ms))
    if is_open is not None:
        query = query.where(row.closed_ms.is_(None) if is_open else row.closed_ms.is_not(None))
    rows, cursor = await asyncio.to_thread(read_page, parts.engine, query, [row.id], paging)
    return Page(items=[AlarmView(**each) for each in rows], next=cursor)


@router.post(PER_FACILITY + "/alarms/{alarm_id}/acknowledge")
async def acknowledge_alarm(
    site: Operated, parts: Parts, who: Who, alarm_id: Annotated[str, Path(pattern=WORD)]
) -> AlarmView:
    """An alarm that has closed meanwhile is left as it is."""
    site.alarms.acknowledge(alarm_id, who.name, clock.now())
    await parts.writer.flush("the acknowledgement is not stored")
    query = matching(alarms.c, site.name, id=alarm_id)
    if not (rows := await asyncio.to_thread(read_rows, parts.engine, query)):
        raise HTTPException(404, f"{site.name} has no alarm {alarm_id!r}")
    return AlarmView(**rows[0])


async def _traffic(
    parts: Services, facility: str | None, paging: Paging, filters: list[ColumnElement[bool]]
) -> Page[TrafficView]:
    query = matching(traffic.c, facility).where(*filters)
    rows, cursor = await asyncio.to_thread(read_page, parts.engine, query, [traffic.c.id], paging)
    for row in rows:
        row["payload"] = row["payload"].decode(errors="backslashreplace")
    return Page(items=[TrafficView(**row) for row in rows], next=cursor)
