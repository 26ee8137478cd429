"""What the tablet has been told about one run, kept for a tablet that comes back."""


class RunRecord:
    def __init__(self) -> None:
        self._run: int | None = None
        self._by_obstacle: dict[int, list[str]] = {}
        self._ending: list[str] = []
        self._forgotten = False

    @property
    def lines(self) -> list[str]:
        if self._forgotten:
            return []
        return [line for lines in self._by_obstacle.values() for line in lines] + self._ending

    def begin(self, run: int) -> None:
        # A mission that was restarted counts its runs from the beginning again.
        if self._forgotten or self._ending:
            self._run = None
        self._enter(run)

    def forget(self) -> None:
        """Also hides whatever of this run is still on its way."""
        self._forgotten = True

    def add(self, run: int, obstacle: int, lines: list[str]) -> None:
        self._enter(run)
        self._by_obstacle[obstacle] = lines

    def end(self, run: int, lines: list[str]) -> None:
        self._enter(run)
        self._ending = lines

    def _enter(self, run: int) -> None:
        if run != self._run:
            self._run, self._by_obstacle, self._ending, self._forgotten = run, {}, [], False
