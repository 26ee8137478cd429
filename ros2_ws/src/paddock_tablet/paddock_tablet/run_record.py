"""What the tablet has been told about one run, kept for a tablet that comes back."""

from collections.abc import Callable, Collection, Iterable, Mapping

from paddock_tablet.photo_results import PhotoResult


class RunRecord:
    def __init__(self, on_cleared: Callable[[], None] = lambda: None) -> None:
        self._on_cleared = on_cleared
        self._results: dict[int, PhotoResult] = {}
        self._run: int | None = None
        self._by_obstacle: dict[int, list[str]] = {}
        self._misses: dict[int, str] = {}
        self._ending: list[str] = []
        self._forgotten = False

    @property
    def lines(self) -> list[str]:
        if self._forgotten:
            return []
        return [line for lines in self._by_obstacle.values() for line in lines] + self._ending

    @property
    def results(self) -> Collection[PhotoResult]:
        return () if self._forgotten else self._results.values()

    @property
    def misses(self) -> Mapping[int, str]:
        """Why each obstacle with no result has none."""
        return {} if self._forgotten else self._misses

    def keep(self, result: PhotoResult) -> None:
        if result.target.run == self._run:
            self._results[result.target.obstacle] = result

    def begin(self, run: int) -> None:
        # A mission that was restarted counts its runs from the beginning again.
        if self._forgotten or self._ending:
            self._run = None
        self._enter(run)

    def forget(self) -> None:
        """Also hides whatever of this run is still on its way."""
        self._forgotten = True
        self._on_cleared()

    def drop(self, obstacles: Collection[int]) -> list[int]:
        """Forget what was found on obstacles that have been changed. Returns those that had any."""
        known = set() if self._forgotten else self._by_obstacle.keys() | self._misses.keys()
        dropped = sorted(known.intersection(obstacles))
        for obstacle in dropped:
            for findings in self._by_obstacle, self._misses, self._results:
                findings.pop(obstacle, None)
        if dropped and len(dropped) == len(known):
            self.forget()
        return dropped

    def add(self, run: int, obstacle: int, lines: list[str], missed: str | None = None) -> None:
        self._enter(run)
        self._by_obstacle[obstacle] = lines
        self._misses.pop(obstacle, None)
        if missed is not None:
            self._misses[obstacle] = missed

    def end(self, run: int, lines: list[str], obstacles: Iterable[int]) -> None:
        self._enter(run)
        self._ending = lines
        for obstacle in set(obstacles) - self._by_obstacle.keys():
            self._misses[obstacle] = "the run ended before it was read"

    def _enter(self, run: int) -> None:
        if run != self._run:
            self._run, self._by_obstacle, self._ending, self._forgotten = run, {}, [], False
            self._results, self._misses = {}, {}
            self._on_cleared()
