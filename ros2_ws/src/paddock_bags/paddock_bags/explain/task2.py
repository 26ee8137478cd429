"""What a Task 2 run read, measured and set out to drive. Of several runs, the last."""

import math
from collections import deque
from collections.abc import Mapping
from typing import Any, ClassVar

from paddock_bags.explain.narrator import describe_phase
from paddock_bags.explain.timeline import quantities
from paddock_core.arena.task2 import DEPTH_M, Arrow, CardSeen, Step, Task2State
from paddock_core.mission import Phase
from paddock_core.path import DrivePath
from paddock_core.signals import Level
from paddock_missions.explanation import Description, Descriptions, Explanation
from paddock_ros import topics

_MAX_ROUTES, _LONGEST_ROUTE_M = 100, 100.0


def _arrow(arrow: Arrow) -> Description:
    text = f"arrow {arrow.obstacle} points {arrow.side.value}, confidence {arrow.confidence:.2f}"
    return Level.INFO, "mission", text


def _card(card: CardSeen) -> Description:
    text = f"saw id {card.symbol} at {card.depth_m:.2f} m, confidence {card.confidence:.2f}"
    return Level.DEBUG, "perception", text


class Task2Explanation(Explanation):
    events: ClassVar[Descriptions] = {
        topics.ARROW: _arrow,
        topics.CARDS: _card,
        topics.SPRINT_ROUTE: lambda it: (Level.INFO, "planner", f"route of {it.length_m:.2f} m"),
    }
    states: ClassVar[Descriptions] = {topics.TASK2_STATE: describe_phase}

    def __init__(self) -> None:
        self.state: Task2State | None = None
        """The newest of a run, or None in a recording of another task."""
        self.arrows: dict[int, Arrow] = {}
        self.routes: deque[DrivePath] = deque(maxlen=_MAX_ROUTES)
        self.steps_s: dict[Step, float] = {}
        """How long each step took, in the order in which they began."""
        self._state_s = 0.0
        self.listen(topics.TASK2_STATE, self._on_state)
        self.listen(topics.ARROW, lambda _, arrow: self.arrows.update({arrow.obstacle: arrow}))
        self.listen(topics.SPRINT_ROUTE, self._on_route, inherited=False)

    def recognised(self) -> bool:
        return self.state is not None

    def summary(self) -> dict[str, Any]:
        if self.state is None:
            return {"task2": None}
        seen, gap2_m = self.state.measured, None
        if seen.near1_m is not None and seen.near2_m is not None:
            gap2_m = seen.near2_m - seen.near1_m - DEPTH_M
        task2 = {
            "arrows": [self.arrows[n].side.value if n in self.arrows else None for n in (1, 2)],
            "gap1_m": seen.near1_m,
            "gap2_m": gap2_m,
            "obstacle2_m": seen.length_m,
            "measured_by": seen.length_by or None,
            "last_step": self.state.step.value,
            "parked": self.state.phase is Phase.DONE,
        }
        return {"task2": task2}

    def facts(self, summary: Mapping[str, Any]) -> list[tuple[str, str]]:
        run = summary["task2"]
        lengths = {key.removesuffix("_m"): run[key] for key in ("gap1_m", "gap2_m", "obstacle2_m")}
        method = f" (by {run['measured_by']})" if run["measured_by"] else ""
        return [
            ("arrows", ", ".join(side or "not read" for side in run["arrows"])),
            ("measured", quantities(lengths, "m") + method),
            ("parked", "yes" if run["parked"] else f"NOT parked; it got to {run['last_step']}"),
        ]

    def _on_state(self, t: float, state: Task2State) -> None:
        if state.step is not Step.NONE:
            if self.state and self.state.run != state.run:
                self.arrows.clear()
                self.routes.clear()
                self.steps_s.clear()
            elif (last := self.state) and last.phase.running:
                self.steps_s[last.step] = self.steps_s.get(last.step, 0.0) + t - self._state_s
            self.state, self._state_s = state, t

    def _on_route(self, _: float, route: DrivePath) -> None:
        numbers = route.start.yaw, *(arc.curvature for arc in route.arcs)
        if route.length_m < _LONGEST_ROUTE_M and all(map(math.isfinite, numbers)):
            self.routes.append(route)
