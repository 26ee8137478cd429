"""Holds raw traffic to its age and size, a little with each batch. Calls here block."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import Connection, delete, func, select, update

from paddock_fleet_server.domain.backlog import LARGEST_BATCH_ROWS, Batch
from paddock_fleet_server.domain.limits import Limits
from paddock_fleet_server.storage.tables import STRAYS, traffic, traffic_sizes

_DAY_MS = 86_400_000
_AGE_CHECK_MS = 10_000
# More than a batch adds, so that deleting keeps up; few enough to hold up no batch for long.
_ROWS_AT_ONCE = 2 * LARGEST_BATCH_ROWS
# Deleting to a little below the limit spares most batches the work.
_LOW_WATER = 0.99
_SIZE = func.length(traffic.c.topic) + func.length(traffic.c.payload)


class Retention:
    def __init__(self, facilities: Sequence[str], limits: Limits) -> None:
        self._places, self._limits = [*facilities, STRAYS], limits
        self._age_checked_ms = dict.fromkeys(self._places, 0)

    def apply(self, connection: Connection, batch: Batch) -> None:
        """Call it in the transaction that adds the batch."""
        added: Counter[str] = Counter()
        for row, _, _, _ in batch.entries:
            added[row[0] or STRAYS] += len(row[3]) + len(row[4])
        limit = self._limits.traffic_mb * 1e6
        for place in self._places:
            age_due = abs(batch.taken_ms - self._age_checked_ms[place]) >= _AGE_CHECK_MS
            if not (added[place] or age_due):
                continue
            size = _grow(connection, place, added[place])
            if size > limit or age_due:
                excess = size - _LOW_WATER * limit if size > limit else 0
                oldest_ms = batch.taken_ms - self._limits.traffic_days * _DAY_MS
                if _prune(connection, place, excess, oldest_ms) < _ROWS_AT_ONCE:
                    self._age_checked_ms[place] = batch.taken_ms


def _grow(connection: Connection, place: str, by: int) -> int:
    size = traffic_sizes.c.bytes
    change = update(traffic_sizes).where(traffic_sizes.c.facility == place).values(bytes=size + by)
    total: int = connection.scalars(change.returning(size)).one()
    return total


def _prune(connection: Connection, place: str, excess: float, oldest_ms: float) -> int:
    """Delete the oldest rows, and say how many."""
    its = traffic.c.facility == (place or None)
    oldest = select(traffic.c.id, traffic.c.server_ms, _SIZE).where(its).order_by(traffic.c.id)
    last_id = None
    with connection.execute(oldest.limit(_ROWS_AT_ONCE)) as rows:
        for row_id, server_ms, size in rows:
            if excess <= 0 and server_ms >= oldest_ms:
                break
            last_id, excess = row_id, excess - size
    if last_id is None:
        return 0
    # Strays are shared with other servers, so only what this statement deletes is counted.
    gone = delete(traffic).where(its, traffic.c.id <= last_id).returning(_SIZE)
    sizes = connection.scalars(gone).all()
    _grow(connection, place, -sum(sizes))
    return len(sizes)
