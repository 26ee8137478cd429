"""Opens SQLite so that only the server's user can read it, and so that no version corrupts it.

From 3.7.0 to 3.51.2, a checkpoint loses pages if another connection starts the log afresh at that
moment (the "WAL-reset bug"). SQLite's own checkpoints run after a commit, when another connection
may write. So they are off, and the ones here hold the lock that any writer needs.
"""

import logging
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from paddock_fleet_server.data_folder import make_private

log = logging.getLogger(__name__)
# Each batch changes each cart's newest page of two indexes. A long log copies such a page to the
# database once for several batches.
LOG_BYTES = 64 * 2**20
BUSY_S = 5


def make_database_private(path: Path) -> None:
    """SQLite gives the log and its index the mode of the database when it makes them."""
    make_private(path, create=True)
    for suffix in ("-wal", "-shm"):
        make_private(Path(f"{path.resolve()}{suffix}"))


class Connection(sqlite3.Connection):
    def __init__(self, database: str, *arguments: Any, **options: Any) -> None:
        super().__init__(database, *arguments, **options)
        self._path = os.path.realpath(database)
        # Readers must not wait for the writer, and a confirmed command must outlive a power cut.
        self.execute("PRAGMA journal_mode=WAL")
        self.execute("PRAGMA synchronous=FULL")
        self.execute("PRAGMA wal_autocheckpoint=0")
        # The log is cut to this when it starts afresh, so a longer file is a longer log.
        self.execute(f"PRAGMA journal_size_limit={LOG_BYTES}")

    def commit(self) -> None:
        wrote = self.in_transaction
        super().commit()
        try:
            if wrote and Path(f"{self._path}-wal").stat().st_size > LOG_BYTES:
                self._checkpoint()
        except (sqlite3.Error, OSError) as error:
            # The commit holds, and the next one tries again.
            log.debug("no checkpoint: %s", error)

    def _checkpoint(self) -> None:
        with closing(sqlite3.connect(self._path, BUSY_S, isolation_level=None)) as guard:
            guard.execute("BEGIN IMMEDIATE")
            self.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
