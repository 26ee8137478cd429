"""Takes batches from the backlog and commits them, off the event loop, until each gets through."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from paddock_fleet_server import clock
from paddock_fleet_server.domain.output.backlog import Backlog, Batch
from paddock_fleet_server.storage.database import cause
from paddock_fleet_server.storage.store import DATABASE_ERRORS, Store

log = logging.getLogger(__name__)
PATIENCE_S = 5.0
_POLL_S = 0.05
_RETRY_S = 0.5
# An empty batch, when there is nothing else to write, finds out whether the lock is still held.
_IDLE_S = 3.0


class NotStoredError(Exception):
    """The database did not take a change in time. The server keeps trying."""


class Writer:
    def __init__(self, store: Store, backlog: Backlog) -> None:
        self._store, self._backlog = store, backlog
        # A thread of its own: queries that hang on a lost database must not queue before it.
        self._thread = ThreadPoolExecutor(1, "writer")
        self._wake = asyncio.Event()
        self._current: tuple[Batch, asyncio.Event] | None = None
        self._next_stored = asyncio.Event()
        self.trouble: str | None = None

    def stored(self) -> asyncio.Event:
        """Is set once every record that the backlog has been given so far is committed."""
        if self._backlog.has_records:
            self._wake.set()
            return self._next_stored
        if self._current is not None and self._current[0].records:
            return self._current[1]
        nothing_to_wait_for = asyncio.Event()
        nothing_to_wait_for.set()
        return nothing_to_wait_for

    async def flush(self, otherwise: str) -> None:
        """`otherwise` tells the user where things stand if the database does not answer."""
        try:
            await asyncio.wait_for(self.stored().wait(), PATIENCE_S)
        except TimeoutError:
            trouble = self.trouble or f"no answer in {PATIENCE_S:g} s"
            raise NotStoredError(f"{otherwise}: the database is away ({trouble})") from None

    async def ready(self, otherwise: str) -> None:
        """Before a change that sets carts moving, and that a restart would else forget."""
        await self.flush(otherwise)
        if self.trouble is not None:
            raise NotStoredError(f"{otherwise}: the database is away ({self.trouble})")

    async def run(self) -> None:
        while True:
            idle_until_s = clock.now().s + _IDLE_S
            while not self._wake.is_set() and self._may_wait(clock.now().s, idle_until_s):
                with suppress(TimeoutError):
                    async with asyncio.timeout(_POLL_S):
                        await self._wake.wait()
            # A command does not end the rest of the rows, and so does not wait for them either.
            while not await self._write(self._backlog.rests(clock.now().s)):
                await asyncio.sleep(_RETRY_S)

    async def close(self) -> None:
        """After `run` is cancelled: write what is left, unless the database is away."""
        try:
            while self._current is not None or self._backlog or self._backlog.has_records:
                if not await self._write():
                    in_hand = self._current[0].entries if self._current else ()
                    left = len(self._backlog) + len(in_hand)
                    log.error("%d rows of traffic could not be stored before the end", left)
                    break
        finally:
            self._thread.shutdown()

    def _may_wait(self, now_s: float, idle_until_s: float) -> bool:
        return self._backlog.rests(now_s) or not (self._backlog.due(now_s) or now_s >= idle_until_s)

    async def _write(self, records_only: bool = False) -> bool:
        if self._current is None:
            self._wake.clear()
            self._current = self._backlog.take(clock.now(), records_only), self._next_stored
            self._next_stored = asyncio.Event()
        batch, stored = self._current
        try:
            await asyncio.wrap_future(self._thread.submit(self._store.write, batch))
        except DATABASE_ERRORS as error:
            if self.trouble is None:
                log.error("cannot write to the database: %s. Trying again", cause(error))
            self.trouble = cause(error)
            return False
        if self.trouble is not None:
            log.info("the database is back")
        self.trouble = self._current = None
        self._backlog.committed(batch)
        stored.set()
        return True
