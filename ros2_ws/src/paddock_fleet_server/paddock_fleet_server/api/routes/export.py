"""Raw traffic as CSV that a spreadsheet cannot take for formulas."""

import asyncio
import codecs
from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from paddock_core.spreadsheet import as_text
from paddock_fleet_server.api.context import PER_FACILITY, Parts, Viewed
from paddock_fleet_server.api.csv_file import csv_lines, download_as
from paddock_fleet_server.api.routes.history import TrafficFilters
from paddock_fleet_server.storage.history import Paging, Row, matching, read_page
from paddock_fleet_server.storage.tables import traffic

router = APIRouter(prefix=PER_FACILITY, tags=["history"])
_HEADER = (
    "server_time", "cart_time", "cart", "direction", "topic", "retained", "reason", "detail",
    "payload",
)  # fmt: skip
_ROWS_AT_ONCE = 200  # each may hold 64 KiB
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@router.get("/traffic.csv", response_class=StreamingResponse)
async def export_traffic(site: Viewed, parts: Parts, filters: TrafficFilters) -> StreamingResponse:
    """All that `/traffic` has with the same filters, newest first."""
    query = matching(traffic.c, site.name).where(*filters)

    def read(cursor: str | None) -> tuple[bytes, str | None]:
        rows, cursor = read_page(parts.engine, query, [traffic.c.id], Paging(_ROWS_AT_ONCE, cursor))
        return csv_lines(map(_cells, rows)), cursor

    # Before the reply begins, so that a lost database is a 503.
    first = await asyncio.to_thread(read, None)

    async def chunks() -> AsyncIterator[bytes]:
        lines, cursor = first
        yield codecs.BOM_UTF8 + csv_lines([_HEADER]) + lines
        while cursor is not None:
            lines, cursor = await asyncio.to_thread(read, cursor)
            yield lines

    return StreamingResponse(chunks(), 200, download_as(f"traffic-{site.name}"), "text/csv")


def _cells(row: Row) -> list[str]:
    return [
        _time(row["server_ms"]),
        _time(row["cart_ms"]),
        as_text(row["cart"]),
        as_text(row["direction"]),
        as_text(row["topic"]),
        "yes" if row["retained"] else "no",
        as_text(row["reason"]),
        as_text(row["detail"]),
        as_text(row["payload"].decode(errors="backslashreplace")),
    ]


def _time(ms: int | None) -> str:
    if ms is None:
        return ""
    return (_EPOCH + timedelta(milliseconds=ms)).isoformat(timespec="milliseconds")
