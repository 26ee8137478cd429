"""Routes that schedule, show, change and cancel rounds."""

import asyncio
from collections.abc import Mapping
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel, ConfigDict, Field

from paddock_core.errors import InputError
from paddock_fleet_server import clock
from paddock_fleet_server.api.context import PER_FACILITY, Operated, Parts, Viewed, Who
from paddock_fleet_server.api.overview import is_behind
from paddock_fleet_server.api.shapes import Id, Ms, Number, Page, Paged, RequestBody, Word, page_of
from paddock_fleet_server.domain.commands.courses import listed
from paddock_fleet_server.domain.day.rounds import MOST_CARTS
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.domain.records import RoundRecord, RoundState
from paddock_fleet_server.services import Services
from paddock_fleet_server.storage.history import matching, read_page, read_rows
from paddock_fleet_server.storage.tables import rounds

router = APIRouter(prefix=PER_FACILITY, tags=["rounds"])
_NOT_CURRENT = "the rounds' states are not stored"
Names = list[Annotated[str, Field(max_length=128)]]


class NewRounds(RequestBody):
    carts: Names
    courses: Names
    start_ms: Ms | None = None
    interval_s: Number = 120.0
    hole_s: Number | None = None


class RoundChange(RequestBody):
    courses: Names | None = None
    start_ms: Ms | None = None


class RoundView(BaseModel):
    """From `suspended` on, the fields are null once the round has ended."""

    model_config = ConfigDict(from_attributes=True)

    id: str
    cart: str
    courses: list[str]
    start_ms: int
    interval_s: float
    group_id: str
    state: RoundState
    reason: str | None
    issued_by: str
    issued_ms: int
    hole_s: float
    started_ms: int | None
    ended_ms: int | None
    distance_m: float
    charge_pct: float | None
    suspended: bool | None = None
    waits_for: str | None = None
    course: str | None = None
    hole: int | None = None
    holes_done: int | None = None
    holes: int | None = None
    behind_s: float | None = None
    behind: bool | None = None
    left_m: float | None = None


class ScheduledRounds(BaseModel):
    """In the order of their leaving. Each cart in `stopped` needs a `resume` first."""

    items: list[RoundView]
    warnings: list[str]
    stopped: list[str]


@router.post("/rounds")
async def schedule_rounds(
    site: Operated, parts: Parts, who: Who, body: NewRounds
) -> ScheduledRounds:
    """One round for each cart, or none at all."""
    if unknown := [repr(name) for name in body.carts if name not in site.carts]:
        raise InputError(f"{site.name} has no cart {listed(unknown)}")
    for name in body.carts[:MOST_CARTS]:
        if cart := site.carts.get(name):
            site.day.rounds.plan_ahead(cart, body.courses, clock.now())
        await asyncio.sleep(0)
    await parts.writer.ready("no round was scheduled")
    carts = [site.carts[name] for name in body.carts if name in site.carts]
    made = site.day.rounds.schedule(
        carts, body.courses, body.start_ms, body.interval_s, who.name, clock.now(), body.hole_s
    )
    items = [_view(site, each) for each in made.rounds]
    await parts.writer.flush("the rounds are scheduled, but that is not stored")
    return ScheduledRounds(items=items, warnings=made.warnings, stopped=made.stopped)


@router.get("/rounds")
async def list_rounds(
    site: Viewed,
    parts: Parts,
    paging: Paged,
    cart: Word = None,
    state: RoundState | None = None,
    is_open: Annotated[bool | None, Query(alias="open")] = None,
) -> Page[RoundView]:
    """Newest first. Those that are `open` have not ended, and need no database."""
    if is_open:
        live = site.day.rounds.open
        ids = (r.id for r in live.values() if cart in (None, r.cart) and state in (None, r.state))
        return page_of(ids, paging, lambda name: _view(site, live[name]), backwards=True)
    await parts.writer.flush(_NOT_CURRENT)
    query = matching(rounds.c, site.name, cart=cart, state=state)
    if is_open is not None:
        query = query.where(rounds.c.ended_ms.is_not(None))
    rows, cursor = await asyncio.to_thread(read_page, parts.engine, query, [rounds.c.id], paging)
    return Page(items=[_stored_view(site, row) for row in rows], next=cursor)


@router.get("/rounds/{round_id}")
async def show_round(site: Viewed, parts: Parts, round_id: Id) -> RoundView:
    if record := site.day.rounds.open.get(round_id):
        return _view(site, record)
    await parts.writer.flush(_NOT_CURRENT)
    query = matching(rounds.c, site.name, id=round_id)
    if not (rows := await asyncio.to_thread(read_rows, parts.engine, query)):
        raise HTTPException(404, f"{site.name} has no round {round_id!r}")
    return _stored_view(site, rows[0])


@router.patch("/rounds/{round_id}")
async def change_round(
    site: Operated, parts: Parts, who: Who, round_id: Id, body: RoundChange
) -> RoundView:
    """A round under way keeps the courses that it has played or begun."""
    if body.courses is None and body.start_ms is None:
        raise InputError("give courses, start_ms or both")
    await parts.writer.ready("the round was not changed")
    await _must_be_open(site, parts, round_id)
    record = site.day.rounds.change(round_id, who.name, clock.now(), body.courses, body.start_ms)
    view = _view(site, record)
    await parts.writer.flush("the round is changed, but that is not stored")
    return view


@router.delete("/rounds/{round_id}")
async def cancel_round(site: Operated, parts: Parts, who: Who, round_id: Id) -> RoundView:
    """A cart that is out on it goes home."""
    await _must_be_open(site, parts, round_id)
    record = site.day.rounds.cancel(round_id, who.name, clock.now())
    await parts.writer.flush("the round is cancelled, but that is not stored")
    return _view(site, record)


async def _must_be_open(site: Facility, parts: Services, round_id: str) -> None:
    if round_id not in site.day.rounds.open:
        ended = await show_round(site, parts, round_id)
        raise HTTPException(409, f"that round has ended: it is {ended.state}")


def _view(site: Facility, record: RoundRecord) -> RoundView:
    view = RoundView.model_validate(record)
    if record.ended_ms is not None:
        return view
    progress = site.day.progress(record, clock.now())
    behind = is_behind(site.carts[record.cart], progress.behind_s)
    return view.model_copy(update=asdict(progress) | {"behind": behind})


def _stored_view(site: Facility, row: Mapping[str, Any]) -> RoundView:
    record = site.day.rounds.open.get(row["id"])
    return _view(site, record) if record else RoundView(**row)
