"""What a Task 2 run read, measured and set out to drive. Of several runs, the last."""

import math
from collections import deque
from typing import Any

from paddock_bags.read.bag_reader import Heard
from paddock_core.arena.task2 import DEPTH_M, Arrow, Measured, Step, Task2State
from paddock_core.mission import Phase
from paddock_core.path import DrivePath
from paddock_ros import topics
from paddock_ros.channels import Topic

WATCHED: frozenset[Topic[Any]] = frozenset({topics.TASK2_STATE, topics.ARROW, topics.SPRINT_ROUTE})
_MAX_ROUTES, _LONGEST_ROUTE_M = 100, 100.0


def _is_drawable(route: DrivePath) -> bool:
    numbers = route.start.yaw, *(arc.curvature for arc in route.arcs)
    return route.length_m < _LONGEST_ROUTE_M and all(map(math.isfinite, numbers))


class SprintLog:
    def __init__(self) -> None:
        self.state: Task2State | None = None
        """The newest of a run, or None in a recording of another task."""
        self.arrows: dict[int, Arrow] = {}
        self.routes: deque[DrivePath] = deque(maxlen=_MAX_ROUTES)

    @property
    def measured(self) -> Measured:
        return self.state.measured if self.state else Measured()

    def hear(self, heard: Heard) -> None:
        topic, value = heard.topic, heard.value
        if topic is topics.TASK2_STATE and value.step is not Step.NONE:
            if self.state and self.state.run != value.run:
                self.arrows.clear()
                self.routes.clear()
            self.state = value
        elif topic is topics.ARROW:
            self.arrows[value.obstacle] = value
        elif topic is topics.SPRINT_ROUTE and not heard.inherited and _is_drawable(value):
            self.routes.append(value)

    def summary(self) -> dict[str, object] | None:
        if self.state is None:
            return None
        seen, gap2_m = self.measured, None
        if seen.near1_m is not None and seen.near2_m is not None:
            gap2_m = seen.near2_m - seen.near1_m - DEPTH_M
        return {
            "arrows": [self.arrows[n].side.value if n in self.arrows else None for n in (1, 2)],
            "gap1_m": seen.near1_m,
            "gap2_m": gap2_m,
            "obstacle2_m": seen.length_m,
            "measured_by": seen.length_by or None,
            "last_step": self.state.step.value,
            "parked": self.state.phase is Phase.DONE,
        }
