"""The simulated car with the faults that the settings schedule."""

import math
from collections.abc import Sequence

import numpy as np

from paddock_core.arena.layout import START
from paddock_core.blocks import Block
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_sim.seeds import Purpose, random_stream
from paddock_sim.vehicle.world import World

_MOVED_M = 0.001
_TABLET_AWAY_S = 3.0


class FaultTimer:
    """Counts from the car's first motion, the one moment that every backend shares."""

    def __init__(self) -> None:
        self._start: Pose | None = None
        self._moved_at_s = math.inf
        self._now_s = 0.0

    def watch(self, pose: Pose, now_s: float) -> None:
        self._start, self._now_s = self._start or pose, now_s
        if now_s < self._moved_at_s and pose.distance_to(self._start) > _MOVED_M:
            self._moved_at_s = now_s

    def has_come(self, at_s: float) -> bool:
        """A negative time never comes."""
        return 0 <= at_s <= self._now_s - self._moved_at_s


def tablet_is_away(settings: Settings, since_start_s: float) -> bool:
    at_s = settings.faults.drop_tablet_at_s
    return 0 <= at_s < since_start_s < at_s + _TABLET_AWAY_S


class FaultyWorld(World):
    def __init__(self, settings: Settings, blocks: Sequence[Block], start: Pose = START) -> None:
        super().__init__(settings, blocks, start)
        self._faults = faults = settings.faults
        self._rng = random_stream(settings.sim.seed, Purpose.UART)
        self._timer = FaultTimer()
        self._rebooted = self._pushed = False
        self._timed = max(faults.reboot_at_s, faults.cut_uart_at_s, faults.push_at_s) >= 0

    def write(self, data: bytes, at_s: float | None = None) -> None:
        if not self._timer.has_come(self._faults.cut_uart_at_s):
            super().write(data, at_s)

    def step(self) -> bytes:
        if not self._timed:
            return self._damaged(super().step())
        self._timer.watch(self.pose, self.time_s)
        if not self._rebooted and self._timer.has_come(self._faults.reboot_at_s):
            self._rebooted = True
            self.reboot()
        if not self._pushed and self._timer.has_come(self._faults.push_at_s):
            self._pushed = True
            self.push(self._faults.push_m, math.radians(self._faults.push_deg))
        sent = super().step()
        return b"" if self._timer.has_come(self._faults.cut_uart_at_s) else self._damaged(sent)

    def _damaged(self, sent: bytes) -> bytes:
        if not (sent and (self._faults.lost_bytes or self._faults.garbled_bytes)):
            return sent
        data = np.frombuffer(sent, np.uint8)
        lost, garbled = self._rng.random((2, len(data)))
        flips = self._rng.integers(1, 256, len(data), np.uint8)
        data = np.where(garbled < self._faults.garbled_bytes, data ^ flips, data)
        return bytes(data[lost >= self._faults.lost_bytes])
