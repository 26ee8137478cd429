"""Routes that say how the server itself is doing."""

from typing import Annotated

from fastapi import APIRouter, HTTPException
from fastapi.responses import PlainTextResponse
from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from pydantic import BaseModel, Field

from paddock_fleet_protocol.messages import DropReason
from paddock_fleet_server.api.context import (
    PER_FACILITY,
    SEES_ALL,
    Administered,
    Parts,
    Viewed,
    Who,
)
from paddock_fleet_server.api.shapes import Page, Paged, RequestBody, page_of
from paddock_fleet_server.domain.access import Role
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.domain.fleet import Refusal
from paddock_fleet_server.domain.output.backlog import BACKLOG
from paddock_fleet_server.services import Services

open_router = APIRouter(tags=["server"])
router = APIRouter(tags=["server"])
_PROCESS = CollectorRegistry()
ProcessCollector(registry=_PROCESS)
# Prometheus sees no increase in a series that begins at 1.
_REASONS = (*DropReason, *Refusal, BACKLOG)


class Health(BaseModel):
    ingest: bool
    database: bool


class Stats(BaseModel):
    received: int
    stored: int
    pending: int
    dropped: dict[str, int]


class FacilityView(BaseModel):
    name: str
    carts: int
    map_version: int | None
    time_zone: str


class FacilityChange(RequestBody):
    time_zone: Annotated[str | None, Field(max_length=64)]


@open_router.get("/healthz")
async def health(parts: Parts) -> Health:
    """A lost database is no 503: a restart would not mend it, and stops still go out."""
    if trouble := parts.ingest.trouble:
        raise HTTPException(503, trouble)
    return Health(ingest=True, database=parts.writer.trouble is None)


@router.get("/api/facilities")
async def list_facilities(parts: Parts, who: Who, paging: Paged) -> Page[FacilityView]:
    sites = parts.ingest.fleet.facilities
    names = [name for name in sites if who.may(Role.VIEWER, name)]
    return page_of(names, paging, lambda name: _view(parts, sites[name]))


@router.get(PER_FACILITY)
async def show_facility(site: Viewed, parts: Parts) -> FacilityView:
    return _view(parts, site)


@router.patch(PER_FACILITY)
async def change_facility(site: Administered, parts: Parts, body: FacilityChange) -> FacilityView:
    """`time_zone` is a name such as `Asia/Seoul`, or null for that of the server's machine."""
    await parts.time_zones.set(site.name, body.time_zone)
    return _view(parts, site)


def _view(parts: Services, site: Facility) -> FacilityView:
    version, zone = (site.map_args or {}).get("version"), parts.time_zones[site.name].key
    return FacilityView(name=site.name, carts=len(site.carts), map_version=version, time_zone=zone)


@router.get(PER_FACILITY + "/stats")
async def show_stats(site: Viewed) -> Stats:
    return Stats.model_validate(site.tally, from_attributes=True)


@router.get("/api/stats", dependencies=[SEES_ALL])
async def show_stray_stats(parts: Parts) -> Stats:
    """Of what belongs to no facility."""
    return Stats.model_validate(parts.ingest.fleet.unplaced, from_attributes=True)


@router.get("/metrics", dependencies=[SEES_ALL], response_class=PlainTextResponse)
async def metrics(parts: Parts) -> str:
    """In Prometheus's text format."""
    fleet = parts.ingest.fleet
    sites = {f'facility="{name}"': site for name, site in fleet.facilities.items()}
    tallies = {label: site.tally for label, site in sites.items()} | {'facility=""': fleet.unplaced}
    receivers = {f'receiver="{number}"': n for number, n in enumerate(parts.notifiers, 1)}
    series = {
        "messages_received_total": {label: each.received for label, each in tallies.items()},
        "messages_stored_total": {label: each.stored for label, each in tallies.items()},
        "messages_pending": {label: each.pending for label, each in tallies.items()},
        "messages_dropped_total": {
            f'{label},reason="{reason}"': each.dropped[reason]
            for label, each in tallies.items()
            for reason in dict.fromkeys((*_REASONS, *each.dropped))
        },
        "messages_denied_total": {
            label: parts.denials.counts[site.name] for label, site in sites.items()
        },
        "carts_online": {
            label: sum(cart.online for cart in site.carts.values()) for label, site in sites.items()
        },
        "carts_stopped": {
            label: sum(cart.stopped for cart in site.carts.values())
            for label, site in sites.items()
        },
        "alarms_open": {label: sum(1 for _ in site.alarms) for label, site in sites.items()},
        "notices_sent_total": {label: each.sent for label, each in receivers.items()},
        "notices_failed_total": {label: each.failed for label, each in receivers.items()},
        "alarms_untold_total": {label: each.dropped for label, each in receivers.items()},
        "broker_up": {"": int(parts.ingest.reaches_carts)},
        "database_up": {"": int(parts.writer.trouble is None)},
    }
    lines = []
    for name, values in series.items():
        lines.append(f"# TYPE paddock_{name} {'counter' if name.endswith('_total') else 'gauge'}")
        lines += [f"paddock_{name}{{{label}}} {value}" for label, value in values.items()]
    return "\n".join([*lines, generate_latest(_PROCESS).decode()])
