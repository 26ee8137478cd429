"""The component that keeps the viewers' drawings, stop lamp and vote table up to date."""

import math
from collections import Counter, deque

from paddock_core.arena.plan import Plan, View
from paddock_core.arena.task1 import FrameVerdict, ObservationRequest
from paddock_core.arena.task2 import Measured, Task2State
from paddock_core.geometry import Point, Pose
from paddock_core.settings.vehicle import Vehicle
from paddock_core.signals import Health, Stops, Transforms
from paddock_ros import topics
from paddock_ros.component import Component
from paddock_telemetry import drawings, view_topics

TRAIL_POINTS = 1000
_MOST_LOOKS = 100
_NO_VOTE = 0


class Scene(Component):
    def __init__(self, vehicle: Vehicle) -> None:
        super().__init__("scene", 0.5, view_topics.DERIVED)
        self._vehicle = vehicle
        self._trail = deque[Point](maxlen=TRAIL_POINTS)
        self._trail_changed = self._car_drawn = False
        self._measured: Measured | None = None
        self._map_to_odom: Pose | None = None
        self._run = 0
        self._looks = deque[tuple[View, Counter[int]]](maxlen=_MOST_LOOKS)
        self.listen(topics.ARENA, lambda arena: self.emit(view_topics.ARENA, drawings.arena(arena)))
        self.listen(topics.PLAN, self._on_plan)
        self.listen(topics.LEG, lambda leg: self.emit(view_topics.LEG, drawings.leg(leg.path)))
        self.listen(topics.SPRINT_ROUTE, lambda way: self.emit(view_topics.LEG, drawings.leg(way)))
        self.listen(topics.TASK2_STATE, self._on_sprint)
        self.listen(topics.TF, self._on_transforms)
        self.listen(topics.RESET, self._on_reset)
        self.listen(topics.STOPS, self._on_stops)
        self.listen(topics.OBSERVE, self._on_look)
        self.listen(topics.OBSERVATION_DEBUG, self._on_verdict)

    def on_tick(self) -> None:
        if not self._car_drawn:
            self.emit(view_topics.CAR, drawings.car(self._vehicle))
        if self._trail_changed:
            self.emit(view_topics.DRIVEN, drawings.driven(self._trail, self._vehicle))
        self._car_drawn, self._trail_changed = True, False

    def _on_plan(self, plan: Plan) -> None:
        self.emit(view_topics.VIEWS, drawings.views(plan))
        self.emit(view_topics.PLAN, drawings.legs(plan))

    def _on_sprint(self, state: Task2State) -> None:
        if state.measured != self._measured:
            self._measured = state.measured
            self.emit(view_topics.ARENA, drawings.course(state.measured))

    def _on_transforms(self, frames: Transforms) -> None:
        self._map_to_odom = frames.map_to_odom or self._map_to_odom
        if not (self._map_to_odom and frames.odom_to_base):
            return
        here = self._map_to_odom.compose(frames.odom_to_base).point
        step_m = math.dist(here, self._trail[-1]) if self._trail else math.inf
        # No step is that long: the car has been told that it stands elsewhere.
        if step_m > self._vehicle.length_m + self._vehicle.top_speed_mps / 2:
            self._trail.clear()
        if step_m >= self._vehicle.length_m / 10:
            self._trail.append(here)
            self._trail_changed = True

    def _on_reset(self, _: None) -> None:
        self._trail.clear()
        self._trail_changed = True
        self.emit(view_topics.LEG, ())

    def _on_stops(self, stops: Stops) -> None:
        self.emit(view_topics.STOP, Health(not stops.latched, stops.describe()))

    def _on_look(self, request: ObservationRequest) -> None:
        if request.run != self._run:
            self._run = request.run
            self._looks.clear()
        if request.view and not (self._looks and self._looks[-1][0] == request.view):
            self._looks.append((request.view, Counter()))
        self._show_votes()

    def _on_verdict(self, verdict: FrameVerdict) -> None:
        for view, votes in reversed(self._looks):
            if view.obstacle == verdict.obstacle:
                votes[verdict.symbol if verdict.voted else _NO_VOTE] += 1
                self._show_votes()
                return

    def _show_votes(self) -> None:
        self.emit(view_topics.VOTES, tuple(_row(*look) for look in self._looks))


def _row(view: View, votes: Counter[int]) -> tuple[str, str]:
    cast = [f"{count} for {symbol}" for symbol, count in votes.most_common() if symbol != _NO_VOTE]
    tally = f"{', '.join(cast) or 'none'}; {votes[_NO_VOTE]} did not vote"
    return f"obstacle {view.obstacle}, face {view.face.value}", tally
