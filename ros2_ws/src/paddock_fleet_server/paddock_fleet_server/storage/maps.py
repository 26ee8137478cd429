"""A facility's maps in the database, byte for byte as they were given. Calls here block."""

import hashlib
from dataclasses import dataclass

from sqlalchemy import Engine, func, insert, select

from paddock_fleet_server.storage.history import between
from paddock_fleet_server.storage.tables import facilities, maps, positions
from paddock_maps.track import TrackSet


@dataclass(frozen=True, slots=True)
class StoredMap:
    version: int
    sha256: str
    body: bytes
    published_ms: int | None = None


def add_map(engine: Engine, facility: str, name: str, body: bytes, by: str, now_ms: int) -> int:
    last = select(func.coalesce(func.max(maps.c.version), 0)).where(maps.c.facility == facility)
    row = insert(maps).values(
        facility=facility,
        version=last.scalar_subquery() + 1,
        name=name,
        sha256=hashlib.sha256(body).hexdigest(),
        body=body,
        created_by=by,
        created_ms=now_ms,
    )
    with engine.begin() as connection:
        version: int = connection.scalars(row.returning(maps.c.version)).one()
    return version


def read_map(engine: Engine, facility: str, version: int | None) -> StoredMap | None:
    """That version, or for None the one that is published now."""
    published = select(facilities.c.map_version).where(facilities.c.name == facility)
    query = select(maps.c.version, maps.c.sha256, maps.c.body, maps.c.published_ms).where(
        maps.c.facility == facility,
        maps.c.version == (published.scalar_subquery() if version is None else version),
    )
    with engine.connect() as connection:
        row = connection.execute(query).first()
    return None if row is None else StoredMap(*row)


def read_track(
    engine: Engine, facility: str, cart: str, since_ms: int | None, until_ms: int | None
) -> TrackSet:
    """A cart's positions by its own clock. Rows come a few at a time, so other threads can run."""
    row, track_set = positions.c, TrackSet()
    query = select(row.lat, row.lon, row.cart_ms).order_by(row.cart_ms, row.id)
    query = query.where(row.facility == facility, row.cart == cart)
    query = query.where(*between(row.cart_ms, since_ms, until_ms))
    track = track_set.begin()
    with engine.connect() as connection:
        for lat, lon, cart_ms in connection.execution_options(yield_per=500).execute(query):
            track_set.add(track, lat, lon, cart_ms / 1000)
    return track_set
