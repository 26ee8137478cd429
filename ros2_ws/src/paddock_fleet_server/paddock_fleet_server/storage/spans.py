"""Finds a time in the traffic, which is ordered by id. Calls here block.

For each five seconds of the server's clock, `traffic_spans` has two ids between which its rows
lie. Unlike an index that costs nothing per row, and unlike a bisection it holds when the clock
is set back.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from paddock_fleet_server.storage.history import between
from paddock_fleet_server.storage.tables import traffic, traffic_spans

SPAN_MS = 5000
_ID, _SPAN = traffic.c.id, traffic_spans.c
_LAST_ID = select(func.coalesce(func.max(_ID), 0))


def traffic_between(since_ms: int | None, until_ms: int | None) -> list[ColumnElement[bool]]:
    """The filters for a time by the server's clock."""
    if since_ms is None and until_ms is None:
        return []
    first = None if since_ms is None else since_ms // SPAN_MS
    beyond = None if until_ms is None else until_ms // SPAN_MS + 1
    these = between(_SPAN.span, first, beyond)
    return [
        select(func.min(_SPAN.first_id)).where(*these).scalar_subquery() <= _ID,
        select(func.max(_SPAN.last_id)).where(*these).scalar_subquery() >= _ID,
        *between(traffic.c.server_ms, since_ms, until_ms),
    ]


@contextmanager
def noting(connection: Connection, writer: str, times_ms: Iterable[int]) -> Iterator[None]:
    """Add the rows of these times within the block. Each `writer` has spans of its own."""
    spans = {each // SPAN_MS for each in set(times_ms)}
    first_id = connection.scalars(_LAST_ID).one() + 1
    yield
    last_id = connection.scalars(_LAST_ID).one()
    for span in spans:
        this = _SPAN.span == span, _SPAN.writer == writer
        known = connection.execute(select(_SPAN.first_id, _SPAN.last_id).where(*this)).first()
        if known is None:
            row = {"span": span, "writer": writer, "first_id": first_id, "last_id": last_id}
            connection.execute(insert(traffic_spans), row)
        else:
            # SQLite numbers from 1 again once the table has been empty.
            ids = {"first_id": min(first_id, known[0]), "last_id": max(last_id, known[1])}
            connection.execute(update(traffic_spans).where(*this), ids)


def forget_spans(connection: Connection, facilities: Sequence[str]) -> None:
    """Those whose rows are all deleted: the writer's own, and those from before there were any."""
    # Not by the whole table: the rows of a facility that nobody runs any more stay for ever.
    firsts = [select(func.min(_ID)).where(traffic.c.facility == n) for n in (*facilities, None)]
    ours = min(filter(None, map(connection.scalar, firsts)), default=0)
    for writer, first_id in [(facilities[0], ours), ("", select(func.min(_ID)).scalar_subquery())]:
        gone = _SPAN.writer == writer, _SPAN.last_id < first_id
        connection.execute(delete(traffic_spans).where(*gone))
