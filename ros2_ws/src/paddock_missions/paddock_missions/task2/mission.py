"""Task 2: read two arrows, measure the Task 2 course on the run, go round it, and park."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from paddock_core.arena import task2
from paddock_core.arena.start import start_warning, task2_start
from paddock_core.arena.task2 import (
    EASTWARD,
    Arrow,
    CardSeen,
    Measured,
    Step,
    Task2State,
    WayHomeRequest,
)
from paddock_core.geometry import Point, Pose
from paddock_core.mission import Outcome, Phase, RunResult
from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.signals import Edge, Level, Odometry, Range, Side
from paddock_core.state_machine import Machine
from paddock_core.vision import Detections
from paddock_missions import photos
from paddock_missions.estimation.estimator import Estimator
from paddock_missions.estimation.landmarks import course_landmarks
from paddock_missions.estimation.localiser import Localiser
from paddock_missions.task2.arrow_photos import ArrowPhotos
from paddock_missions.task2.driver import Driver
from paddock_missions.task2.face_sweep import FaceSweep
from paddock_missions.task2.parking import Parking
from paddock_missions.task2.states import STEPS, TEXTS, TRANSITIONS, Event, State
from paddock_missions.task2.survey import Survey
from paddock_missions.task2.way_home import WayHomeClient
from paddock_missions.timed_mission import SETTLE_S, TimedMission
from paddock_planning.task2.routes import Task2Router
from paddock_ros import topics
from paddock_ros.channels import Call

_OUTPUTS = (
    *(topics.TASK2_STATE, topics.ARROW, topics.SPRINT_ROUTE, topics.SPEED_LIMIT),
    *(topics.CARDS, topics.PHOTOGRAPH, photos.SAVE, photos.TILE),
)
_SHOW_EVERY_S = 0.25
_SECOND_LOOK_S = 0.6
_MOVED_M = 0.025
_CREEP_ON_M = 0.3
_MOUTH_SLACK_M = 0.06
_LANE_CHANGE = 0.2
"""A correction of the pose is spread over five times its length, so that the car keeps its path."""
_IN_LANE_RAD = math.radians(4)
_Routing = Callable[[list[DrivePath], Measured, int], DrivePath | None]


@dataclass(slots=True, kw_only=True)
class _Sprint:
    """What one run has found out, and how often it has tried each recovery."""

    survey: Survey
    settled_s: float = 0.0
    sides: dict[int, int] = field(default_factory=dict)
    planned_on: Measured = field(default_factory=Measured)
    sweep: FaceSweep | None = None
    passed_behind: bool = False  # obstacle 2, so that all that is left is the way home
    setback: str = ""
    back_offs: int = 0
    sweeps: int = 0
    replans: int = 0
    park_retries: int = 0


class Task2(TimedMission):
    """`new_survey` makes each run's knowledge of the obstacles."""

    def __init__(self, settings: Settings) -> None:
        own, start = settings.task2, task2_start(settings)
        super().__init__("task2", settings, start, _OUTPUTS, own.time_limit_s, own.silent_after_s)
        self._settings, self._start_warning = own, start_warning(settings, "task2")
        self._vehicle, self._router = settings.vehicle, Task2Router(settings)
        self.new_survey: Callable[[Estimator], Survey] = partial(Survey, settings)
        self._localiser, self._anchored = Localiser(self, settings, self._on_frame), False
        self._driver, self._parking = Driver(self, settings, self._router), Parking(self._vehicle)
        self._laptop, self._photos = WayHomeClient(self, settings), ArrowPhotos(self)
        self._machine = Machine(TRANSITIONS, State.OFF)
        self._sprint = _Sprint(survey=self.new_survey(self._localiser.estimator))
        self._shown, self._shown_s = Task2State(Phase.WAITING), 0.0
        self.listen(topics.RANGE_FRONT, self._on_echo)
        self.listen(topics.RANGE_LEFT, partial(self._on_side_range, Side.LEFT))
        self.listen(topics.RANGE_RIGHT, partial(self._on_side_range, Side.RIGHT))
        self.listen(topics.EDGES, self._on_edge)
        self.listen(topics.WAY_HOME, self._on_way_home)

    def on_tick(self) -> None:
        if not self.phase.running:
            self._laptop.tell_change()
        super().on_tick()

    # What the mission is told.

    def on_odometry(self, odometry: Odometry) -> None:
        super().on_odometry(odometry)
        if not self._anchored:
            self._anchored = True
            self.anchor(self.start)
        self._localiser.estimator.move(odometry)
        self._driver.speed_mps = abs(odometry.velocity.speed_mps)

    def _on_frame(self, frame: Detections) -> None:
        estimator = self._localiser.estimator
        for match in estimator.see(frame) or ():
            reading, card = match.reading, match.reading.detection
            if self._sprint.survey.see(match):
                self._photos.photograph(match.obstacle, frame.stamp_s, card)
            eye, turning_rps = estimator.eye(frame.stamp_s), reading.velocity.yaw_rate_rps
            place = eye, turning_rps, reading.bearing_rad, reading.depth_m
            self.emit(topics.CARDS, CardSeen(frame.stamp_s, card.symbol, card.confidence, *place))

    def _on_echo(self, echo: Range) -> None:
        self._parking.hear_echo(self.pose, echo.distance_m)
        self._localiser.hear(echo)

    def _on_side_range(self, side: Side, reading: Range) -> None:
        self._parking.hear_side(side, reading.distance_m)
        if (sweep := self._sprint.sweep) and side is sweep.sensor:
            sweep.read(self.pose, reading.distance_m)

    def _on_edge(self, edge: Edge) -> None:
        if sweep := self._sprint.sweep:
            sweep.edge(edge, self.pose.yaw)

    def on_drive_end(self, result: MotionResult) -> None:
        self._driver.stood_s = self.now_s
        self._driver.blocked = result.status in (MotionStatus.OBSTACLE, MotionStatus.STALLED)
        if result.status is MotionStatus.SUCCEEDED:
            return
        self.motion.path, self._laptop.pending = DrivePath(self.pose), None
        if not (self._sprint.sweep and self._sprint.sweep.over):
            self._set_back(f"{result.status.value} ({result.detail})")

    def _on_way_home(self, answer: Call[DrivePath | None]) -> None:
        if not (asked := self._laptop.answered(answer.id)):
            self.log(Level.INFO, "discarded a late way home from the laptop")
            return
        driven_m = asked.remaining_m - self.motion.remaining_m
        route = answer.value.after(driven_m) if answer.value else None
        self._take(route, Event.ROUTE_READY, asked.call.value.seen, asked.standing)

    # A run's beginning and end.

    def on_wait(self, reason: str) -> None:
        self._show(phase=self.phase, detail=reason)

    def on_reset(self) -> None:
        self._shown, self._anchored = Task2State(self.phase, self.run), False
        self._show()

    def on_start(self) -> None:
        if self._start_warning:
            self.log(Level.WARN, self._start_warning)
        moved = self.pose.relative_to(self.start)
        settled_s = self.now_s + SETTLE_S * (math.hypot(*moved.point, moved.yaw) > 0.005)
        self._localiser.begin(course_landmarks())
        survey = self.new_survey(self._localiser.estimator)
        self._sprint = _Sprint(survey=survey, settled_s=settled_s)
        self.motion.path = DrivePath(self.start)
        self._driver.stood_s, self._driver.blocked = 0.0, False
        self._laptop.begin()
        self._photos.begin()
        self.anchor(self.start)
        self._shown, self._anchored = Task2State(Phase.DRIVING, self.run), True
        self._fire(Event.START)
        self.on_run_tick()

    def finish(self, outcome: Outcome, reason: str) -> None:
        unparked = self._sprint.passed_behind and outcome is not Outcome.COMPLETE
        super().finish(outcome, f"NOT parked: {reason}" if unparked else reason)
        self._photos.end()

    def on_finish(self, result: RunResult) -> None:
        self._machine.fire(Event.END, self.now_s)
        self._sprint.sweep = self._laptop.pending = None
        self._localiser.report()
        time_s = result.time_s if result.outcome is Outcome.COMPLETE else None
        self._show(phase=self.phase, detail=result.reason, time_s=time_s)

    # What it does in each state.

    def on_run_tick(self) -> None:
        self._localiser.tick()
        self._localiser.follow(_LANE_CHANGE if self.motion.driving else math.inf)
        sprint, pose = self._sprint, self.pose
        sprint.survey.update()
        seen = sprint.survey.measured
        for obstacle, (side, confidence) in sprint.survey.arrows.items():
            if obstacle not in sprint.sides:
                sprint.sides[obstacle], sprint.back_offs = EASTWARD[side], 0
                self.emit(topics.ARROW, Arrow(self.run, obstacle, side, confidence))
        if self._shown.step is Step.ROUND and seen.near2_m is not None:
            across = math.cos(pose.yaw) * sprint.sides[2] < -0.5
            sprint.passed_behind |= across and pose.y > seen.near2_m + task2.DEPTH_M
        if asked := self._laptop.overdue():
            self._plan_round(seen, *asked.retraces)
        elif self.now_s >= sprint.settled_s and not self._laptop.pending:
            self._action()(seen)
        if self.phase.running:
            self._driver.limit_speed(sweeping=sprint.sweep is not None)
            phase = Phase.DRIVING if self.motion.driving else Phase.LOOKING
            if phase is not self._shown.phase or self.now_s - self._shown_s >= _SHOW_EVERY_S:
                self._show(phase=phase, time_s=self.run_time_s)

    def _action(self) -> Callable[[Measured], None]:
        if self._machine.allows(Event.REPLAN):
            return self._recover
        return {
            State.ARROW_1: self._read_first,
            State.ARROW_2: self._read_second,
            State.TO_SWEEP: self._begin_sweep,
            State.SWEEPING: self._sweep_face,
            State.SWEPT: self._plan_round,
            State.ROUND: self._go_round,
            State.PARK: self._park,
        }[self._machine.state]

    def _read_first(self, seen: Measured) -> None:
        near_m = seen.near1_m or task2.GAPS_M[0]
        if 1 in self._sprint.sides and seen.near1_m is not None:
            self._branch_off(self._router.to_lane, seen, Event.ARROW_READ)
        elif not self._roll_on(near_m - self._settings.read_by_m - self._vehicle.camera_ahead_m):
            missing = "arrow 1 was not read" if seen.near1_m else "obstacle 1 gave no echo"
            self._look(1, (seen.x1, near_m), missing, seen)

    def _read_second(self, seen: Measured) -> None:
        assert seen.near1_m is not None
        measure, read = self._settings.measure, 2 in self._sprint.sides
        if read and seen.length_m is not None:
            self._plan_round(seen)
        elif seen.near2_m is None:
            last_m = seen.near1_m + task2.DEPTH_M + task2.GAPS_M[1] - self._router.look_back_m
            onward_m = min(self.motion.path.end.y + _CREEP_ON_M, last_m)
            if self._driver.has_stood(_SECOND_LOOK_S) and not self._roll_on(onward_m):
                self.finish(Outcome.FAILED, "obstacle 2 was not found")
        elif self._roll_on(seen.near2_m - self._router.look_back_m):
            return
        elif read and measure != "bullseyes":
            # At rest, when the echoes have placed the face and a bullseye has had its chance.
            if self._driver.has_stood(_SECOND_LOOK_S if measure == "auto" else 0.0):
                self._branch_off(self._router.to_sweep, seen, Event.NO_BULLSEYE)
        else:
            missing = "no bullseye was seen" if read else "arrow 2 was not read"
            self._look(2, (seen.x2, seen.near2_m), missing, seen)

    def _begin_sweep(self, seen: Measured) -> None:
        assert seen.near2_m is not None
        if not self._driver.has_stood():
            return
        self._fire(Event.ARRIVED)
        sprint, start, towards = self._sprint, self.motion.path.end, -self._sprint.sides[1]
        sprint.sweep = FaceSweep(self._vehicle, seen.near2_m, towards)
        sprint.sweeps += 1
        to_go_m = task2.LENGTHS_M[1] / 2 + task2.DEPTH_M / 2 + towards * (seen.x2 - start.x)
        self._driver.drive(DrivePath(start, (Arc(to_go_m),)))

    def _sweep_face(self, seen: Measured) -> None:
        sprint, sweep, pose = self._sprint, self._sprint.sweep, self.pose
        assert sweep
        if sweep.over and self.motion.driving:
            self.motion.cancel()
        elif self._driver.has_stood() and sweep.end_x is not None:
            self._fire(Event.EDGE_FOUND)
            sprint.survey.set_length(sweep.end_x)
            sprint.sweep, seen = None, sprint.survey.measured
            self._plan_round(seen, self._router.back_to_lane(pose, seen, sprint.sides[1]))
        elif self._driver.has_stood(_SECOND_LOOK_S) and sprint.sweeps >= self._settings.sweeps:
            reason = f"{sprint.sweeps} sweeps failed, the last with {sweep.flaw}"
            self.finish(Outcome.FAILED, reason)
        elif self._driver.has_stood(_SECOND_LOOK_S):
            self._fire(Event.EDGE_MISSED)
            sprint.sweep = None
            self.tell(Level.WARN, f"sweeping again: {sweep.flaw}")
            self._driver.drive(self._router.sweep_again(pose, seen, sprint.sides[1]))

    def _go_round(self, seen: Measured) -> None:
        if self._driver.has_stood():
            self._fire(Event.ARRIVED)
            self._park(seen)
        elif _has_moved(seen, self._sprint.planned_on) and not self._sprint.passed_behind:
            self._plan_round(seen)
            self._sprint.planned_on = seen
        elif self._sprint.passed_behind and self._misses_the_carpark():
            self.log(Level.WARN, "the carpark is too far aside to steer into; stopping")
            self.motion.cancel()

    def _misses_the_carpark(self) -> bool:
        """Whether too much of a correction will be left when the nose reaches the mouth."""
        to_go_m = max(self.pose.y - self._vehicle.nose_m, 0.0)
        return self._localiser.lag_m - _LANE_CHANGE * to_go_m > _MOUTH_SLACK_M

    def _park(self, _: Measured) -> None:
        if not self._driver.has_stood():
            return
        if not (objection := self._parking.objection(self.pose)):
            self.finish(Outcome.COMPLETE, "parked")
        elif self._driver.has_stood(_SECOND_LOOK_S):
            if corrected := self._parking.corrected(self.pose):
                self._localiser.relocate(corrected)
            self._set_back(objection)

    # Setbacks.

    def _look(self, obstacle: int, card: Point, missing: str, seen: Measured) -> None:
        own, sprint = self._settings, self._sprint
        if not self._driver.has_stood(own.look_s):
            return
        if sprint.back_offs < own.back_offs:
            sprint.back_offs, self._driver.stood_s = sprint.back_offs + 1, self.now_s
            self.tell(Level.WARN, f"{missing}; backing off, {sprint.back_offs} of {own.back_offs}")
            if way := self._router.back_off(self.pose, card, own.back_off_m, seen):
                self._driver.drive(way)
        elif own.fallback_side != "none" and missing.startswith("arrow"):
            self.tell(Level.WARN, f"{missing}; taking the fallback side, {own.fallback_side}")
            sprint.survey.assume(obstacle, Side[own.fallback_side.upper()])
        else:
            self.finish(Outcome.FAILED, f"{missing}, after {sprint.back_offs} back-offs")

    def _set_back(self, cause: str) -> None:
        self._fire(Event.SETBACK)
        # The cause may be a stop or a dead node, whose own report will end the run.
        self._sprint.setback, self._sprint.settled_s = cause, self.now_s + SETTLE_S

    def _recover(self, seen: Measured) -> None:
        sprint, setback, pose = self._sprint, self._sprint.setback, self.pose
        sprint.sweep, self.motion.path = None, DrivePath(pose)
        near_home = sprint.passed_behind and pose.y < (seen.near1_m or 0.0)
        if near_home and sprint.park_retries >= self._settings.park_retries:
            self.finish(Outcome.FAILED, f"{setback}, after {sprint.park_retries} retries")
        elif not near_home and sprint.replans >= self._settings.replans:
            reason = f"{sprint.replans + 1} drives failed, the last with {setback}"
            self.finish(Outcome.FAILED, reason)
        else:
            sprint.park_retries += near_home
            sprint.replans += not near_home
            self._fire(Event.RETRY_PARKING if near_home else Event.REPLAN)
            self.tell(Level.WARN, f"planning again after: {setback}")
            self._plan_again(seen, pose)

    def _plan_again(self, seen: Measured, pose: Pose) -> None:
        sprint, state, router = self._sprint, self._machine.state, self._router
        if sprint.passed_behind:
            if found := router.home(self._driver.stems(), seen, sprint.sides[2]):
                self.log(Level.INFO, f"the way home is checked against {found[1]}")
                self._driver.drive(found[0])
            else:
                self.finish(Outcome.FAILED, f"there is no way home after {sprint.setback}")
        elif state is State.ROUND:
            self._plan_round(seen)
        elif state is State.TO_SWEEP and abs(math.sin(pose.yaw)) > _IN_LANE_RAD:
            self._branch_off(router.to_sweep, seen)
        elif state is State.TO_SWEEP:
            self._driver.drive(router.sweep_again(pose, seen, sprint.sides[1]))
        elif state is State.ARROW_2 and pose.y < (seen.near1_m or 0.0) - task2.DEPTH_M:
            self._branch_off(router.to_lane, seen)

    # Planning.

    def _plan_round(self, seen: Measured, *retraces: DrivePath) -> None:
        """Plan round obstacle 2 and home. While the laptop does that, the car drives on."""
        asking, standing = self._laptop.can_ask(), self._driver.has_stood()
        late_s = self._laptop.answer_s if asking else 0.0
        if not (forks := self._driver.stems(late_s)):
            return
        stems, first, second = (*forks, *retraces), self._sprint.sides[1], self._sprint.sides[2]
        spare_m = self._sprint.survey.homeward_doubt_m
        if asking:
            request = WayHomeRequest(stems, seen, first, second, spare_m)
            self._laptop.ask(request, standing, retraces)
        else:
            route = self._router.round_and_home(stems, seen, first, second, spare_m)
            self._take(route, Event.ROUTE_READY, seen, standing)

    def _branch_off(self, plan: _Routing, seen: Measured, event: Event | None = None) -> None:
        stems = self._driver.stems()
        route = plan(stems, seen, self._sprint.sides[1]) if stems else None
        self._take(route, event, seen, self._driver.has_stood())

    def _take(
        self, route: DrivePath | None, event: Event | None, seen: Measured, standing: bool
    ) -> None:
        """A car that stands, with no route, has failed."""
        if route:
            self._sprint.planned_on = seen
            self._driver.drive(route)
            if event:
                self._fire(event)
        elif standing:
            self.finish(Outcome.FAILED, f"there is no free route while {TEXTS[self._shown.step]}")

    def _roll_on(self, y: float) -> bool:
        """Lengthen the path straight on, up to `y`, and say whether there was more to drive."""
        ahead = self.motion.ahead
        in_lane = abs(ahead.end.relative_to(self.start).yaw) < _IN_LANE_RAD
        if self._sprint.back_offs or not in_lane or y - ahead.end.y < _MOVED_M:
            return False
        self._driver.drive(DrivePath(ahead.start, (*ahead.arcs, Arc(y - ahead.end.y))))
        return True

    # Reporting.

    def _fire(self, event: Event) -> None:
        self._machine.fire(event, self.now_s)
        step = STEPS[self._machine.state]
        if step is not self._shown.step or event is Event.RETRY_PARKING:
            self._show(step=step, detail=TEXTS[step], time_s=self.run_time_s)

    def _show(self, **changes: Any) -> None:
        measured = self._sprint.survey.measured if self._shown.step is not Step.NONE else Measured()
        self._shown, self._shown_s = replace(self._shown, measured=measured, **changes), self.now_s
        self.emit(topics.TASK2_STATE, self._shown)


def _has_moved(seen: Measured, before: Measured) -> bool:
    """Whether a corner of obstacle 2 is now known to be elsewhere."""
    ends_m = abs(seen.x2 - before.x2) + abs((seen.length_m or 0.0) - (before.length_m or 0.0)) / 2
    return max(ends_m, abs((seen.near2_m or 0.0) - (before.near2_m or 0.0))) > _MOVED_M
