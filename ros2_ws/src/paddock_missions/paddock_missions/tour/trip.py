"""What a robot remembers on its way to one place, so as to tell when it is stuck."""

import math
from collections import deque
from dataclasses import dataclass, field

from paddock_core.geometry import Point

_PROGRESS_M = 0.3
_TRAIL_POINTS = 200
_HOLD_GROUND_S = (0.0, 12.0, 16.0, 20.0)


@dataclass(slots=True, kw_only=True)
class Trip:
    """`lost_s` is the time since it last came nearer than ever, less that of driving on."""

    ready_s: float
    to_charger: bool = False
    set_off: bool = False
    gave_way: bool = False
    back_offs: int = 0
    lost_s: float = 0.0
    stuck_s: float = 0.0
    searched_hard: bool = False
    free_m: float = math.inf
    least_m: float = math.inf
    spot: Point | None = None  # to which it backs off or falls back
    let_pass_s: float = 0.0  # how long it then waits there
    best_charge_pct: float = -math.inf
    trail: deque[Point] = field(default_factory=lambda: deque(maxlen=_TRAIL_POINTS))

    def holds_ground(self, right_of_way: bool) -> bool:
        """Whether to leave it to the other to back off. Who has done so twice holds out longest."""
        return self.stuck_s < _HOLD_GROUND_S[right_of_way + 2 * (self.back_offs >= 2)]

    def note_blocked(self, free_m: float) -> None:
        """While the other party backs off, this one is not stuck."""
        if free_m > self.free_m + _PROGRESS_M:
            self.free_m, self.stuck_s = free_m, 0.0
        self.free_m = min(self.free_m, free_m)

    def note(self, here: Point, away_m: float, standing_s: float) -> None:
        self.lost_s += standing_s
        self.stuck_s += standing_s
        if away_m < self.least_m - _PROGRESS_M:
            self.least_m, self.lost_s, self.stuck_s = away_m, 0.0, 0.0
            self.searched_hard = False
            self.trail.append(here)
