"""What the tablet has been told about one run, kept for a tablet that comes back."""

import math
from collections import deque
from collections.abc import Callable, Collection, Iterable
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
    """Pairs a result with its photograph. They come on two topics, so either may come first."""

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


class RunRecord:
    """By obstacle, `results` holds the photographs, and `misses` why there is no result."""

    def __init__(self, on_cleared: Callable[[], None]) -> None:
        self._on_cleared = on_cleared
        self.results: dict[int, PhotoResult] = {}
        self.misses: dict[int, str] = {}
        self._by_obstacle: dict[int, list[str]] = {}
        self._ending: list[str] = []
        self._run: int | None = None
        self._forgotten = False

    @property
    def lines(self) -> list[str]:
        return [line for lines in self._by_obstacle.values() for line in lines] + self._ending

    def keep(self, result: PhotoResult) -> None:
        if result.target.run == self._run and not self._forgotten:
            self.results[result.target.obstacle] = result

    def begin(self, run: int) -> None:
        # A mission that was restarted counts its runs from the beginning again.
        if self._forgotten or self._ending:
            self._run = None
        self._enter(run)

    def forget(self) -> None:
        """Also ignores whatever of this run is still on its way."""
        self.results, self.misses, self._by_obstacle, self._ending = {}, {}, {}, []
        self._forgotten = True
        self._on_cleared()

    def drop(self, obstacles: Collection[int]) -> list[int]:
        """Forget what was found on obstacles that have been changed. Returns those that had any."""
        known = self._by_obstacle.keys() | self.misses.keys()
        dropped = sorted(known.intersection(obstacles))
        for obstacle in dropped:
            for findings in self._by_obstacle, self.misses, self.results:
                findings.pop(obstacle, None)
        if dropped and len(dropped) == len(known):
            self.forget()
        return dropped

    def add(self, run: int, obstacle: int, lines: list[str], missed: str | None = None) -> None:
        if self._enter(run):
            self._by_obstacle[obstacle] = lines
            self.misses.pop(obstacle, None)
            if missed is not None:
                self.misses[obstacle] = missed

    def end(self, run: int, lines: list[str], obstacles: Iterable[int]) -> None:
        if self._enter(run):
            self._ending = lines
            for obstacle in set(obstacles) - self._by_obstacle.keys():
                self.misses[obstacle] = "the run ended before it was read"

    def _enter(self, run: int) -> bool:
        """Say whether news of this run is kept."""
        if run != self._run:
            self.forget()
            self._run, self._forgotten = run, False
        return not self._forgotten
