"""Keeps the serial bridge's latch at what the fleet wants, and answers only once it is."""

from collections.abc import Iterator

from paddock_core.signals import Stop, Stops
from paddock_core.site.route import BOOTED
from paddock_fleet_protocol.definition import Ack, Result


class RemoteStop:
    """`latch` is the serial bridge's last word, or None before its first."""

    def __init__(self) -> None:
        self.latch: Stops | None = None
        self._wanted = {BOOTED.source: BOOTED}
        self._stop_ids: list[str] = []
        self._resume_ids: list[str] = []

    @property
    def released(self) -> bool:
        return not self._wanted

    @property
    def resuming(self) -> bool:
        return bool(self._resume_ids)

    @property
    def holds(self) -> bool:
        """Whether a stop of any source holds the vehicle."""
        return not self.released or bool(self.latch and self.latch.latched)

    def missing(self) -> list[Stop]:
        """What the latch lacks: it has not heard yet, or its process has started again."""
        latched = {stop.source for stop in self.latch.latched} if self.latch else set()
        return [stop for stop in self._wanted.values() if stop.source not in latched]

    def stop(self, stop: Stop, command_id: str | None = None) -> list[Ack]:
        self._wanted[stop.source] = stop
        self._stop_ids += [command_id] if command_id else []
        overtaken, self._resume_ids = self._resume_ids, []
        return [Ack(each, Result.REFUSED, "a stop overtook it") for each in overtaken]

    def resume(self, command_id: str) -> list[Ack]:
        self._wanted = {}
        self._resume_ids.append(command_id)
        overtaken, self._stop_ids = self._stop_ids, []
        return [Ack(each, Result.REFUSED, "a resume overtook it") for each in overtaken]

    def confirmed(self) -> Iterator[Ack]:
        if self.latch is None:
            return
        if not self.missing():
            done, self._stop_ids = self._stop_ids, []
            yield from (Ack(each, Result.DONE) for each in done)
        if all(stop.local for stop in self.latch.latched):
            done, self._resume_ids = self._resume_ids, []
            rest = f"still stopped by {self.latch.describe()}" if self.latch.latched else None
            yield from (Ack(each, Result.DONE, rest) for each in done)
