"""Routes for the report of a day."""

import asyncio
import codecs
import math
import re
from contextlib import suppress
from dataclasses import fields
from datetime import date, datetime
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

import msgspec
from fastapi import APIRouter, Depends, Query, Response

from paddock_core.errors import InputError
from paddock_core.spreadsheet import as_text
from paddock_fleet_server import clock
from paddock_fleet_server.api.context import PER_FACILITY, Parts, Viewed
from paddock_fleet_server.api.csv_file import csv_lines, download_as
from paddock_fleet_server.storage.report import (
    Figures,
    HoleTimes,
    Report,
    RoundLine,
    day_span_ms,
    read_report,
)

router = APIRouter(prefix=PER_FACILITY, tags=["history"])
Table = Literal["carts", "holes", "rounds", "alarms"]
_DAY = re.compile(r"([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})")
_YEARS = range(1970, 9999)
_SETTLED_AFTER_MS = 3_600_000
# No country's clocks are further from the sun.
_MOST_OFF_HOURS = 4.0
_TOTAL = "(all)"  # no cart can have this name


async def _report(
    site: Viewed,
    parts: Parts,
    day: Annotated[str | None, Query(description="YYYY-MM-DD; by default today")] = None,
) -> Report:
    zone, now = parts.time_zones[site.name], clock.now()
    here = datetime.fromtimestamp(now.wall_ms / 1000, zone)
    wanted = here.date() if day is None else _date(day)
    if now.wall_ms < day_span_ms(wanted, zone)[1] + _SETTLED_AFTER_MS:
        site.day.flush(now)
    await parts.writer.flush("the day's latest figures are not stored")
    report = await asyncio.to_thread(read_report, parts.engine, site.name, wanted, zone)
    if site.site is not None and not parts.time_zones.is_given(site.name):
        offset = here.utcoffset()
        hours = (offset.total_seconds() if offset else 0) / 3600 - site.site.frame.lon / 15
        if abs(math.remainder(hours, 24)) > _MOST_OFF_HOURS:
            report.warnings.append(
                f"The day is that of the server's time zone, {zone.key}, which does not fit the "
                "map. An administrator can give the facility its own."
            )
    return report


TheReport = Annotated[Report, Depends(_report)]


@router.get("/report", response_model=Report)
async def show_report(report: TheReport) -> Response:
    """Of one day in the facility's time zone."""
    return Response(msgspec.json.encode(report), media_type="application/json")


@router.get("/report.csv", response_class=Response)
async def export_report(site: Viewed, report: TheReport, table: Table = "carts") -> Response:
    """One of the report's tables. That of `carts` ends with the total."""
    body = codecs.BOM_UTF8 + await asyncio.to_thread(lambda: csv_lines(_rows(report, table)))
    return Response(body, 200, download_as(f"report-{site.name}-{report.day}-{table}"), "text/csv")


def _date(text: str) -> date:
    if (found := _DAY.fullmatch(text.strip())) and int(found[1]) in _YEARS:
        with suppress(ValueError):
            return date(*map(int, found.groups()))
    raise InputError(f"day must be a date as YYYY-MM-DD, from 1970 on, not {text[:32]!r}")


def _rows(report: Report, table: Table) -> list[list[object]]:
    zone = ZoneInfo(report.time_zone)
    if table == "alarms":
        return [["kind", "count"], *([as_text(kind), n] for kind, n in report.alarms.items())]
    if table == "carts":
        names = [each.name for each in fields(Figures)]
        lines = [*((each.cart, each) for each in report.carts), (_TOTAL, report.totals)]
        body = ([as_text(cart), *(getattr(each, name) for name in names)] for cart, each in lines)
        return [["cart", *names], *body]
    kind, items = (HoleTimes, report.holes) if table == "holes" else (RoundLine, report.rounds)
    names = [each.name for each in fields(kind)]
    header: list[object] = [re.sub("_ms$", "_time", name) for name in names]
    return [header, *([_cell(name, getattr(each, name), zone) for name in names] for each in items)]


def _cell(name: str, value: object, zone: ZoneInfo) -> object:
    if isinstance(value, int) and name.endswith("_ms"):
        return datetime.fromtimestamp(value // 1000, zone).isoformat()
    if isinstance(value, list):
        value = ", ".join(value)
    return as_text(value) if isinstance(value, str) else value
