"""Delivers results and photographs over one link, until each is acknowledged.

Nothing can overtake a chunk that the kernel or the radio already holds, and neither says how much
that is. So chunks are held back here: to a few in flight for a tablet that confirms them, and to a
rate below the link's for any other.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass

from paddock_core.settings.devices import TabletSettings
from paddock_tablet import reports
from paddock_tablet.run_record import PhotoResult

WINDOW_CHUNKS = 3
_BURST_S = 0.05
_RESEND_PAUSE_S = 0.2
"""Each chunk still on its way may draw another request. They all get one answer."""
_FULL_SPEED_TRIES = 2
_MOST_HALVINGS = 4
_MOST_DOUBLINGS = 7


@dataclass(slots=True)
class _Delivery:
    due_s: float = -math.inf
    tries: int = 0
    acknowledged: bool = False


@dataclass(slots=True)
class _Transfer:
    result: PhotoResult
    delivery: _Delivery
    chunks: int
    heard_s: float
    sent: int = 0
    allowed: int = 0


class PhotoSender:
    def __init__(self, settings: TabletSettings, chunk_bytes: int) -> None:
        self._settings, self._chunk_bytes = settings, chunk_bytes
        self._deliveries: dict[PhotoResult, _Delivery] = {}
        self._transfer: _Transfer | None = None
        self._free_s = -math.inf

    def start_over(self, everything: bool) -> None:
        """Send again what is unacknowledged, or everything."""
        self._transfer = None
        for result, delivery in self._deliveries.items():
            if everything or not delivery.acknowledged:
                self._deliveries[result] = _Delivery()

    def acknowledge(self, run: int, obstacle: int) -> None:
        if delivery := self._withdraw(run, obstacle):
            delivery.acknowledged = True

    def resend(self, run: int, obstacle: int, now_s: float) -> None:
        if delivery := self._withdraw(run, obstacle):
            delivery.acknowledged = False
            if not now_s <= delivery.due_s <= now_s + _RESEND_PAUSE_S:
                delivery.due_s = now_s + _RESEND_PAUSE_S

    def confirm(self, run: int, obstacle: int, chunks: int, now_s: float) -> None:
        transfer = self._transfer
        if transfer and transfer.result.is_of(run, obstacle) and 0 <= chunks <= transfer.sent:
            transfer.allowed, transfer.heard_s = chunks + WINDOW_CHUNKS, now_s

    def lines(self, results: Collection[PhotoResult], confirming: bool, now_s: float) -> list[str]:
        """What may go out now. `results` are all those of the run."""
        self._deliveries = {r: delivery for r, delivery in self._deliveries.items() if r in results}
        fresh = [r for r in results if r not in self._deliveries and r.ready_s <= now_s]
        if transfer := self._transfer:
            stalled = confirming and now_s > transfer.heard_s + self._patience_s(transfer.delivery)
            in_the_way = bool(fresh) and transfer.delivery.tries > _FULL_SPEED_TRIES
            if stalled or in_the_way or transfer.result not in results:
                self._transfer = None
        if not confirming and now_s < self._free_s:
            return []
        lines = [] if self._transfer else self._announce(fresh, now_s)
        if transfer := self._transfer:
            if confirming:
                while transfer.sent < min(transfer.allowed, transfer.chunks):
                    lines.append(self._chunk(transfer))
            else:
                self._add_paced_chunks(transfer, lines, now_s)
        return lines

    def _announce(self, fresh: list[PhotoResult], now_s: float) -> list[str]:
        due = [r for r, d in self._deliveries.items() if not d.acknowledged and d.due_s <= now_s]
        if not fresh and not due:
            return []
        result = fresh[0] if fresh else min(due, key=lambda result: self._deliveries[result].tries)
        delivery = self._deliveries.setdefault(result, _Delivery())
        delivery.tries += 1
        chunks = math.ceil(len(result.jpeg) / self._chunk_bytes)
        self._transfer = _Transfer(result, delivery, chunks, now_s)
        again = result.lines if delivery.tries > 1 else []
        return [*again, reports.announcement(result.target, result.jpeg, chunks)]

    def _add_paced_chunks(self, transfer: _Transfer, lines: list[str], now_s: float) -> None:
        # Repeats slow down: the link may be slower than we think, or the app take no photographs.
        halvings = min(max(transfer.delivery.tries - _FULL_SPEED_TRIES, 0), _MOST_HALVINGS)
        byte_s = (1 << halvings) / self._settings.photo_bytes_per_s
        self._free_s = max(self._free_s, now_s - _BURST_S) + sum(map(len, lines)) * byte_s
        while transfer.sent < transfer.chunks and self._free_s <= now_s:
            lines.append(self._chunk(transfer))
            self._free_s += (len(lines[-1]) + 1) * byte_s
        if transfer.sent == transfer.chunks:
            transfer.delivery.due_s = now_s + self._patience_s(transfer.delivery)
            self._transfer = None

    def _chunk(self, transfer: _Transfer) -> str:
        index, size = transfer.sent, self._chunk_bytes
        transfer.sent += 1
        data = transfer.result.jpeg[index * size : (index + 1) * size]
        return reports.chunk(transfer.result.target, index, data)

    def _patience_s(self, delivery: _Delivery) -> float:
        return self._settings.resend_after_s * (1 << min(delivery.tries - 1, _MOST_DOUBLINGS))

    def _withdraw(self, run: int, obstacle: int) -> _Delivery | None:
        if self._transfer and self._transfer.result.is_of(run, obstacle):
            self._transfer = None
        return next((d for r, d in self._deliveries.items() if r.is_of(run, obstacle)), None)
