"""One ingest per facility: a lock that ends with the process or the connection that holds it."""

import fcntl
import hashlib
from contextlib import ExitStack
from pathlib import Path

from sqlalchemy import Connection, func, insert, select, update

from paddock_fleet_server.data_folder import make_private
from paddock_fleet_server.domain.beacons import SecondIngestError
from paddock_fleet_server.storage.tables import facilities, track_sizes, traffic_sizes


class StaleLockError(ConnectionError):
    """The database has not yet noticed that this server's previous connection is gone."""


def lock_file(path: Path, held: ExitStack) -> bool:
    """Lock `path` until `held` is closed; False if somebody else has it."""
    make_private(path, create=True)  # whoever can read it can hold the lock
    try:
        fcntl.flock(held.enter_context(path.open("ab")), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def take(connection: Connection, name: str, holder: str, held: ExitStack, *, again: bool) -> None:
    """Lock a facility and record `holder`. `again` is for a connection that replaces a lost one."""
    key = hashlib.sha256(f"paddock ingest {name}".encode()).digest()[:8]
    if connection.dialect.name == "sqlite":
        # SQLite's own locks cover the whole database, so each facility has a file beside it.
        database = Path(str(connection.engine.url.database)).resolve()
        locked = lock_file(database.with_name(f"{database.name}.{key.hex()}.lock"), held)
    else:
        number = int.from_bytes(key, signed=True)
        locked = bool(connection.scalar(select(func.pg_try_advisory_lock(number))))
    this = facilities.c.name == name
    last = connection.scalar(select(facilities.c.holder).where(this))
    if again and last == holder:
        if not locked:
            raise StaleLockError(f"the lock on {name} is still held by the lost connection")
        return
    if not locked:
        raise SecondIngestError(
            f"another ingest is already running for facility {name}: its lock in the database is "
            f"held by {last or 'a server that is starting'}. Stop that server first"
        )
    if again:
        # What this server remembers of the carts is out of date, even if the other one has gone.
        raise SecondIngestError(
            f"another ingest took the lock on facility {name} while this server had lost the "
            f"database: {last}"
        )
    taken_over = connection.execute(update(facilities).where(this).values(holder=holder, batch=0))
    if not taken_over.rowcount:
        connection.execute(
            insert(facilities).values(name=name, holder=holder, batch=0, command_seq=0)
        )
        for sizes in (traffic_sizes, track_sizes):
            connection.execute(insert(sizes).values(facility=name, bytes=0))
