"""A result with its photograph, and the pairing of the two, which come on different topics."""

import math
from collections import deque
from dataclasses import dataclass

from paddock_core.arena.observation import Observation, Target

PHOTO_WAIT_S = 1.0
_KEPT_OBSERVATIONS = 4


@dataclass(frozen=True, slots=True, eq=False)
class PhotoResult:
    """`lines` report the result. `jpeg` is empty with no photograph. It waits for `ready_s`."""

    target: Target
    lines: list[str]
    jpeg: bytes
    ready_s: float

    def is_of(self, run: int, obstacle: int) -> bool:
        return (self.target.run, self.target.obstacle) == (run, obstacle)


class PhotoMatcher:
    """Topics keep no order among themselves, so either half may come first."""

    def __init__(self) -> None:
        self._spare: deque[Observation] = deque(maxlen=_KEPT_OBSERVATIONS)
        self._bare: deque[tuple[PhotoResult, int | None]] = deque(maxlen=_KEPT_OBSERVATIONS)

    def add_target(
        self, target: Target, lines: list[str], now_s: float, look: int | None = None
    ) -> PhotoResult:
        """`look` is that of its observation, if it is known."""
        seen = next((seen for seen in reversed(self._spare) if _shows(seen, target, look)), None)
        if seen is None:
            self._bare.append((PhotoResult(target, lines, b"", now_s + PHOTO_WAIT_S), look))
            return self._bare[-1][0]
        self._spare.remove(seen)
        return PhotoResult(target, lines, seen.annotated_jpeg, now_s)

    def add_observation(self, seen: Observation, now_s: float) -> PhotoResult | None:
        """The result that this completes, if its target came first."""
        for bare, look in reversed(self._bare):
            if _shows(seen, bare.target, look):
                self._bare.remove((bare, look))
                return PhotoResult(bare.target, bare.lines, seen.annotated_jpeg, now_s)
        self._spare.append(seen)
        return None


def _shows(seen: Observation, target: Target, look: int | None) -> bool:
    same_card = (seen.run, seen.symbol) == (target.run, target.symbol) and look in (None, seen.look)
    return same_card and math.isclose(seen.confidence, target.confidence, abs_tol=1e-6)
