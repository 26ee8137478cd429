"""The route that shows who did what."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel

from paddock_fleet_server.api.context import PER_FACILITY, Administered, Parts
from paddock_fleet_server.api.routes.history import Moment
from paddock_fleet_server.api.shapes import Page, Paged
from paddock_fleet_server.storage.history import between, matching, read_page
from paddock_fleet_server.storage.tables import audit

router = APIRouter(prefix=PER_FACILITY, tags=["history"])
Text = Annotated[str | None, Query(max_length=128, pattern=r"^[^\x00]*$")]


class AuditEntry(BaseModel):
    """A `status` of 500 or more says that the change may not have taken effect."""

    id: str
    at_ms: int
    by: str
    address: str | None
    action: str
    target: str | None
    detail: dict[str, Any]
    status: int
    times: int


@router.get("/audit")
async def list_audit(
    site: Administered,
    parts: Parts,
    paging: Paged,
    by: Text = None,
    action: Text = None,
    target: Text = None,
    since_ms: Moment = None,
    until_ms: Moment = None,
) -> Page[AuditEntry]:
    """Newest first. The `action` `zone` also finds `zone.add` and the like."""
    await parts.writer.flush("the audit's latest entries are not stored")
    row = audit.c
    query = matching(row, site.name, actor=by, target=target)
    query = query.where(*between(row.at_ms, since_ms, until_ms))
    if action is not None:
        of_its_kind = row.action.startswith(f"{action}.", autoescape=True)
        query = query.where((row.action == action) | of_its_kind)
    key = row.at_ms, row.id
    rows, cursor = await asyncio.to_thread(read_page, parts.engine, query, key, paging)
    return Page(items=[AuditEntry(**each, by=each["actor"]) for each in rows], next=cursor)
