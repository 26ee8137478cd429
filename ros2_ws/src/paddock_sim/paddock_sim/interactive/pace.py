"""Keeps the simulated clock at a multiple of the wall's, and knows when it falls short."""

from paddock_core.errors import InputError
from paddock_sim.vehicle.world import STEP_S

SLOWEST, FASTEST = 0.1, 20.0
_MOST_OWED_S = 0.2
"""Of wall time. What a stall costs beyond this is not made up for: the car would leap."""
_MEASURED_AFTER_S = 0.5
_KEPT_SHARE = 0.85


def checked_pace(pace: float) -> float:
    if not SLOWEST <= pace <= FASTEST:
        raise InputError(f"the pace is {pace:g}; use {SLOWEST:g} to {FASTEST:g} times real time")
    return pace


class Pace:
    """`chosen` holds only in a run. A hand on the controls, and its timeouts, need real time."""

    def __init__(self, chosen: float) -> None:
        self._owed_s = 0.0
        self.choose(chosen)

    def choose(self, pace: float) -> None:
        self.chosen = checked_pace(pace)
        self.forget()

    def forget(self) -> None:
        self._wall_s = self._simulated_s = 0.0

    @property
    def shortfall(self) -> float | None:
        """The pace that the run has reached, if that is well below the chosen one."""
        wanted_s = self.chosen * self._wall_s
        if self._wall_s < _MEASURED_AFTER_S or self._simulated_s + STEP_S >= _KEPT_SHARE * wanted_s:
            return None
        return self._simulated_s / self._wall_s

    def elapse(self, wall_s: float, in_run: bool) -> None:
        pace = self.chosen if in_run else 1.0
        self._owed_s = min(self._owed_s + wall_s * pace, _MOST_OWED_S * pace)
        self._wall_s += wall_s * in_run

    @property
    def step_is_due(self) -> bool:
        return self._owed_s >= STEP_S - 1e-9

    def count_step(self, in_run: bool) -> None:
        self._owed_s -= STEP_S
        self._simulated_s += STEP_S * in_run
