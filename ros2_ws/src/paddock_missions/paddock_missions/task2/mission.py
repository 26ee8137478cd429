"""Task 2: read two arrows, measure the course on the run, go round it, and park."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from paddock_core.arena import task2
from paddock_core.arena.mission import Outcome, Phase, RunResult
from paddock_core.arena.start import start_warning, task2_start
from paddock_core.arena.task2 import EASTWARD, Arrow, CardSeen, Measured, Step, Task2State
from paddock_core.geometry import Point
from paddock_core.motion import MotionResult, MotionStatus, PathFeedback, PathGoal
from paddock_core.path import Arc, DrivePath
from paddock_core.pose_history import PoseHistory
from paddock_core.settings import Settings
from paddock_core.signals import Edge, Level, Odometry, Range, Side, StampedPose
from paddock_missions import photos
from paddock_missions.drift import DriftFilter
from paddock_missions.task2.arrow_photos import ArrowAlbum
from paddock_missions.task2.driver import Track
from paddock_missions.task2.face_sweep import FaceSweep
from paddock_missions.task2.parking import Parking
from paddock_missions.task2.states import TEXTS, TRANSITIONS, Event
from paddock_missions.task2.survey import Survey
from paddock_missions.task2.way_home import WayHomeDesk
from paddock_missions.timed_mission import SETTLE_S, Mission
from paddock_planning.task2.routes import Task2Router
from paddock_ros import topics
from paddock_ros.channels import Call
from paddock_ros.way_home import WayHomeRequest

_OUTPUTS = (
    *(topics.TASK2_STATE, topics.ARROW, topics.SPRINT_ROUTE, topics.MAP_TO_ODOM),
    *(topics.SPEED_LIMIT, topics.FOLLOW_PATH.request, topics.FOLLOW_PATH.cancel),
    *(photos.SAVE, photos.TILE),
)
_SHOW_EVERY_S = 0.25
_SECOND_LOOK_S = 0.6
_MOVED_M = 0.025
_CREEP_ON_M = 0.3
_IN_LANE_RAD = math.radians(4)


class Task2(Mission):
    """`new_survey` makes each run's knowledge of the course."""

    def __init__(
        self, settings: Settings, new_survey: Callable[[Settings], Survey] = Survey
    ) -> None:
        own = self._settings = settings.task2
        super().__init__("task2", _OUTPUTS, own.silent_after_s, own.time_limit_s)
        self._vehicle, self._router = settings.vehicle, Task2Router(settings)
        self._new_survey = partial(new_survey, settings)
        self._home, self._start_warning = task2_start(settings), start_warning(settings, "task2")
        self._odometry = DriftFilter(settings.vehicle.camera_ahead_m, self._home)
        self._poses, self._album = PoseHistory(), ArrowAlbum(self)
        self._parking = Parking(settings.vehicle)
        self._desk = WayHomeDesk(self, settings)
        self._state = Task2State(Phase.WAITING)
        self._anchored = False
        self._speed_mps = self._shown_s = 0.0
        self._forget_run()
        self.listen(topics.ODOM, self._on_odometry)
        self.listen(topics.CARDS, self._on_card)
        self.listen(topics.RANGE_FRONT, self._on_echo)
        self.listen(topics.RANGE_LEFT, partial(self._on_side_range, Side.LEFT))
        self.listen(topics.RANGE_RIGHT, partial(self._on_side_range, Side.RIGHT))
        self.listen(topics.EDGES, self._on_edge)
        self.listen(topics.FOLLOW_PATH.feedback, self._on_progress)
        self.listen(topics.FOLLOW_PATH.reply, self._on_motion_end)
        self.listen(topics.WAY_HOME, self._on_way_home)

    def on_tick(self) -> None:
        if not self._phase.running:
            self._desk.tell_change()
        super().on_tick()

    def _forget_run(self) -> None:
        self._desk.forget_run()
        self._survey = self._new_survey()
        self._sides: dict[int, int] = {}
        self._track = Track(DrivePath(self._home), 0.0)
        self._planned_on = Measured()
        self._sweep: FaceSweep | None = None
        self._motion_call = None
        self._setback = ""
        self._stood_s = self._settled_s = 0.0
        self._back_offs = self._replans = self._sweeps = self._retries = 0
        self._behind = self._blocked = False

    # What the mission is told.

    def _on_odometry(self, odometry: Odometry) -> None:
        self._odometry.move(odometry)
        if not self._anchored:
            self._anchor()
        self._poses.add(StampedPose(odometry.stamp_s, self._odometry.pose))
        self._speed_mps = abs(odometry.velocity.speed_mps)

    def _on_card(self, card: CardSeen) -> None:
        if self._surveying and card.stamp_s >= self._settled_s:
            self._survey.see(card)

    def _on_echo(self, echo: Range) -> None:
        pose = self._poses.at(echo.stamp_s) or self._odometry.pose
        self._parking.hear_echo(pose, echo.distance_m)
        if self._surveying and echo.distance_m is not None:
            self._survey.hear_echo(pose, echo.distance_m)

    def _on_side_range(self, side: Side, reading: Range) -> None:
        self._parking.hear_side(side, reading.distance_m)
        if self._sweep and side is self._sweep.sensor:
            self._sweep.read(self._odometry.pose, reading.distance_m)

    def _on_edge(self, edge: Edge) -> None:
        if self._sweep:
            self._sweep.edge(edge, self._odometry.pose.yaw)

    def _on_progress(self, feedback: Call[PathFeedback]) -> None:
        if feedback.id == self._motion_call:
            self._motion_watch.hear_progress(feedback.id)
            self._track.remaining_m = feedback.value.progress.remaining_m

    def _on_motion_end(self, reply: Call[MotionResult]) -> None:
        if reply.id != self._motion_call:
            return
        self._motion_call, self._stood_s, self._track.remaining_m = None, self.now_s, 0.0
        self._blocked = reply.value.status in (MotionStatus.OBSTACLE, MotionStatus.STALLED)
        if reply.value.status is MotionStatus.SUCCEEDED:
            return
        self._track, self._desk.question = Track(DrivePath(self._odometry.pose), 0.0), None
        if not (self._sweep and self._sweep.over):
            self._setback = f"{reply.value.status.value} ({reply.value.detail})"
            # The cause may be a stop or a dead node, whose own report will end the run.
            self._settled_s = self.now_s + SETTLE_S

    def _on_way_home(self, answer: Call[DrivePath | None]) -> None:
        if not (question := self._desk.answered(answer.id)):
            self.log(Level.INFO, "discarded a late way home from the laptop")
            return
        driven_m = question.remaining_m - self._track.remaining_m
        route = answer.value.after(driven_m) if answer.value else None
        self._take_round(route, question.call.value.seen, question.standing)

    @property
    def _surveying(self) -> bool:
        return self._phase.running and not self._behind

    # Before and after a run.

    @property
    def _phase(self) -> Phase:
        return self._state.phase

    def _wait_for(self, reason: str | None) -> None:
        self._show(phase=Phase.WAITING if reason else Phase.IDLE, detail=reason or "")

    def _anchor(self) -> None:
        self._anchored = True
        self._odometry.anchor(self._home)
        self.emit(topics.MAP_TO_ODOM, self._odometry.map_to_odom)

    def _start(self) -> None:
        if self._start_warning:
            self.log(Level.WARN, self._start_warning)
        self._forget_run()
        moved = self._odometry.pose.relative_to(self._home)
        self._settled_s = self.now_s + SETTLE_S * (math.hypot(*moved.point, moved.yaw) > 0.005)
        self._anchor()
        self._state = Task2State(Phase.DRIVING, self._state.run + 1)
        self._album.begin(self._state.run)
        self._go(Event.START)
        self._advance()

    def _end(self, outcome: Outcome, reason: str) -> None:
        self._halt()
        self._motion_call = self._sweep = self._desk.question = None
        complete, time_s = outcome is Outcome.COMPLETE, self.now_s - self._started_s
        if self._behind and not complete:
            reason = f"NOT parked: {reason}"
        self.log(Level.INFO if complete else Level.ERROR, f"{outcome.value}: {reason}")
        phase = Phase.DONE if complete else Phase.FAILED
        self._show(phase=phase, detail=reason, time_s=time_s if complete else None)
        self.emit(topics.RESULT, RunResult(self._state.run, outcome, reason, time_s))
        self._album.end(self._run_folder or "")

    def _return_to_idle(self) -> None:
        self._state, self._anchored = Task2State(Phase.IDLE, self._state.run), False
        self._show()

    # The steps.

    def _advance(self) -> None:
        self._survey.update()
        seen, pose = self._survey.measured, self._odometry.pose
        for obstacle, (side, confidence) in self._survey.arrows.items():
            if obstacle not in self._sides:
                self._sides[obstacle], self._back_offs = EASTWARD[side], 0
                self.emit(topics.ARROW, Arrow(self._state.run, obstacle, side, confidence))
        if self._state.step is Step.ROUND and seen.near2_m is not None:
            across = math.cos(pose.yaw) * self._sides[2] < -0.5
            self._behind |= across and pose.y > seen.near2_m + task2.DEPTH_M
        if question := self._desk.overdue():
            self._round(seen, *question.retraces)
        elif self.now_s >= self._settled_s and not self._desk.question:
            self._recover() if self._setback else self._take_step(seen)
        if self._phase.running:
            self._limit_speed()
            phase = Phase.DRIVING if self._motion_call else Phase.LOOKING
            if phase is not self._phase or self.now_s - self._shown_s >= _SHOW_EVERY_S:
                self._show(phase=phase, time_s=self.now_s - self._started_s)

    def _take_step(self, seen: Measured) -> None:
        {
            Step.ARROW_1: self._read_first,
            Step.ARROW_2: self._read_second,
            Step.SWEEP: self._sweep_face,
            Step.ROUND: self._go_round,
            Step.PARK: self._park,
        }[self._state.step](seen)

    def _read_first(self, seen: Measured) -> None:
        near_m = seen.near1_m or task2.GAPS_M[0]
        if 1 in self._sides and seen.near1_m is not None:
            if self._follow(partial(self._router.to_lane, seen=seen, side=self._sides[1])):
                self._go(Event.ARROW_READ)
        elif not self._roll_on(near_m - self._settings.read_by_m - self._vehicle.camera_ahead_m):
            missing = "arrow 1 was not read" if seen.near1_m else "obstacle 1 gave no echo"
            self._look(1, (seen.x1, near_m), missing)

    def _read_second(self, seen: Measured) -> None:
        assert seen.near1_m is not None
        measure, read = self._settings.measure, 2 in self._sides
        if read and seen.length_m is not None:
            self._round(seen)
        elif seen.near2_m is None:
            last_m = seen.near1_m + task2.DEPTH_M + task2.GAPS_M[1] - self._router.look_back_m
            onward_m = min(self._track.path.end.y + _CREEP_ON_M, last_m)
            if self._has_stood(_SECOND_LOOK_S) and not self._roll_on(onward_m):
                self._end(Outcome.FAILED, "obstacle 2 was not found")
        elif self._roll_on(seen.near2_m - self._router.look_back_m):
            return
        elif read and measure != "bullseyes":
            # At rest, when the echoes have placed the face and a bullseye has had its chance.
            ready = self._has_stood(_SECOND_LOOK_S if measure == "auto" else 0.0)
            if ready and self._follow(
                partial(self._router.to_sweep, seen=seen, side=self._sides[1])
            ):
                self._go(Event.NO_BULLSEYE)
        else:
            missing = "no bullseye was seen" if read else "arrow 2 was not read"
            self._look(2, (seen.x2, seen.near2_m), missing)

    def _sweep_face(self, seen: Measured) -> None:
        assert seen.near2_m is not None
        pose, sweep, towards = self._odometry.pose, self._sweep, -self._sides[1]
        if sweep is None and self._has_stood(0.0):
            self._sweep, self._sweeps = (
                FaceSweep(self._vehicle, seen.near2_m, towards),
                self._sweeps + 1,
            )
            start = self._track.path.end
            to_go_m = task2.LENGTHS_M[1] / 2 + task2.DEPTH_M / 2 + towards * (seen.x2 - start.x)
            self._drive(DrivePath(start, (Arc(to_go_m),)))
        elif sweep and sweep.over and self._motion_call:
            self._halt()
        elif sweep and self._has_stood(0.0) and sweep.end_x is not None:
            self._sweep = None
            self._survey.set_length(sweep.end_x)
            seen = self._survey.measured
            self._round(seen, self._router.back_to_lane(pose, seen, self._sides[1]))
        elif sweep and self._has_stood(_SECOND_LOOK_S):
            self._sweep = None
            if self._sweeps >= self._settings.sweeps:
                self._end(
                    Outcome.FAILED, f"{self._sweeps} sweeps failed, the last with {sweep.flaw}"
                )
            else:
                self._tell(Level.WARN, f"sweeping again: {sweep.flaw}")
                self._drive(self._router.sweep_again(pose, seen, self._sides[1]))

    def _go_round(self, seen: Measured) -> None:
        if self._has_stood(0.0):
            self._go(Event.ARRIVED)
            self._park(seen)
        elif _has_moved(seen, self._planned_on) and not self._behind:
            self._round(seen)
            self._planned_on = seen

    def _park(self, seen: Measured) -> None:
        pose = self._odometry.pose
        if not self._has_stood(0.0):
            return
        if not (objection := self._parking.objection(pose)):
            self._end(Outcome.COMPLETE, "parked")
        elif self._has_stood(_SECOND_LOOK_S):
            if corrected := self._parking.corrected(pose):
                self._odometry.anchor(corrected)
                self.emit(topics.MAP_TO_ODOM, self._odometry.map_to_odom)
            self._setback, self._settled_s = objection, self.now_s + SETTLE_S

    # Setbacks.

    def _look(self, obstacle: int, card: Point, missing: str) -> None:
        own, seen = self._settings, self._survey.measured
        if not self._has_stood(own.look_s):
            return
        if self._back_offs < own.back_offs:
            self._back_offs, self._stood_s = self._back_offs + 1, self.now_s
            self._tell(Level.WARN, f"{missing}; backing off, {self._back_offs} of {own.back_offs}")
            if way := self._router.back_off(self._odometry.pose, card, own.back_off_m, seen):
                self._drive(way)
        elif own.fallback_side != "none" and missing.startswith("arrow"):
            self._tell(Level.WARN, f"{missing}; taking the fallback side, {own.fallback_side}")
            self._survey.assume(obstacle, Side[own.fallback_side.upper()])
        else:
            self._end(Outcome.FAILED, f"{missing}, after {self._back_offs} back-offs")

    def _recover(self) -> None:
        seen, pose, step = self._survey.measured, self._odometry.pose, self._state.step
        setback, self._setback, self._sweep = self._setback, "", None
        self._track = Track(DrivePath(pose), 0.0)
        if self._behind and pose.y < (seen.near1_m or 0.0):
            if self._retries >= self._settings.park_retries:
                self._end(Outcome.FAILED, f"{setback}, after {self._retries} retries")
                return
            self._retries += 1
            self._go(Event.RETRY)
        elif self._replans >= self._settings.replans:
            self._end(Outcome.FAILED, f"{self._replans + 1} drives failed, the last with {setback}")
            return
        else:
            self._replans += 1
        self._tell(Level.WARN, f"planning again after: {setback}")
        if self._behind and (
            found := self._router.home(self._fresh_starts(), seen, self._sides[2])
        ):
            self.log(Level.INFO, f"the way home is checked against {found[1]}")
            self._drive(found[0])
        elif self._behind:
            self._end(Outcome.FAILED, f"there is no way home after {setback}")
        elif step is Step.ROUND:
            self._round(seen)
        elif step is Step.SWEEP and abs(math.sin(pose.yaw)) > _IN_LANE_RAD:
            self._follow(partial(self._router.to_sweep, seen=seen, side=self._sides[1]))
        elif step is Step.SWEEP:
            self._drive(self._router.sweep_again(pose, seen, self._sides[1]))
        elif step is Step.ARROW_2 and pose.y < (seen.near1_m or 0.0) - task2.DEPTH_M:
            self._follow(partial(self._router.to_lane, seen=seen, side=self._sides[1]))

    # Driving.

    def _round(self, seen: Measured, *retraces: DrivePath) -> None:
        """Plan round obstacle 2 and home. While the laptop does that, the car drives on."""
        asking, standing = self._desk.can_ask(), self._has_stood(0.0)
        if not (forks := self._forks(self._desk.answer_s if asking else 0.0)):
            return
        stems, first, second = (*forks, *retraces), self._sides[1], self._sides[2]
        if asking:
            request = WayHomeRequest(stems, seen, first, second)
            self._desk.ask(request, self._track, standing, retraces)
        else:
            route = self._router.round_and_home(stems, seen, first, second)
            self._take_round(route, seen, standing)

    def _take_round(self, route: DrivePath | None, seen: Measured, standing: bool) -> None:
        if self._take(route, seen, standing) and self._state.step is not Step.ROUND:
            self._go(Event.MEASURED)

    def _follow(self, route_from: Callable[[list[DrivePath]], DrivePath | None]) -> bool:
        """Branch off the path if that can be done."""
        route = route_from(forks) if (forks := self._forks()) else None
        return self._take(route, self._survey.measured, self._has_stood(0.0))

    def _forks(self, late_s: float = 0.0) -> list[DrivePath]:
        track = self._track
        if self._has_stood(0.0):
            return self._fresh_starts()
        if any(arc.gear < 0 for arc in track.ahead.arcs):
            return []
        forks = track.stations if self._settings.mode == "rails" else track.stems
        return forks(self._speed_mps, late_s)

    def _take(self, route: DrivePath | None, seen: Measured, standing: bool) -> bool:
        """A car that stands, with no route, has failed."""
        if route:
            self._planned_on = seen
            self._drive(route)
        elif standing:
            self._end(Outcome.FAILED, f"there is no free route while {TEXTS[self._state.step]}")
        return route is not None

    def _fresh_starts(self) -> list[DrivePath]:
        """A car that something has stopped must first back away from it."""
        backwards = self._router.ways_back(self._odometry.pose)
        return backwards if self._blocked else [self._track.ahead, *backwards]

    def _roll_on(self, y: float) -> bool:
        """Lengthen the path straight on, up to `y`, and say whether there was more to drive."""
        ahead = self._track.ahead
        in_lane = abs(ahead.end.relative_to(self._home).yaw) < _IN_LANE_RAD
        if self._back_offs or not in_lane or y - ahead.end.y < _MOVED_M:
            return False
        self._drive(DrivePath(ahead.start, (*ahead.arcs, Arc(y - ahead.end.y))))
        return True

    def _drive(self, path: DrivePath) -> None:
        self._track = Track(path, path.length_m)
        self.emit(topics.SPRINT_ROUTE, path)
        self._motion_call = self.call(topics.FOLLOW_PATH, PathGoal(path))

    def _halt(self) -> None:
        if self._motion_call:
            self.emit(topics.FOLLOW_PATH.cancel, Call(self._motion_call, None))

    def _has_stood(self, for_s: float) -> bool:
        return not self._motion_call and self.now_s - self._stood_s >= for_s

    def _limit_speed(self) -> None:
        own, limit_mps = self._settings, self._vehicle.top_speed_mps
        if self._sweep:
            limit_mps = own.sweep_mps
        elif own.mode == "rails":
            limit_mps = own.rails_turn_mps if self._track.turning else own.rails_straight_mps
        self.emit(topics.SPEED_LIMIT, limit_mps)

    # Reporting.

    def _go(self, event: Event) -> None:
        step = TRANSITIONS[self._state.step, event]
        self._show(step=step, detail=TEXTS[step], time_s=self.now_s - self._started_s)

    def _show(self, **changes: object) -> None:
        measured = self._survey.measured if self._state.step is not Step.NONE else Measured()
        self._state, self._shown_s = replace(self._state, measured=measured, **changes), self.now_s  # type: ignore[arg-type]
        self.emit(topics.TASK2_STATE, self._state)


def _has_moved(seen: Measured, before: Measured) -> bool:
    """Whether a corner of obstacle 2 is now known to be elsewhere."""
    ends_m = abs(seen.x2 - before.x2) + abs((seen.length_m or 0.0) - (before.length_m or 0.0)) / 2
    return max(ends_m, abs((seen.near2_m or 0.0) - (before.near2_m or 0.0))) > _MOVED_M
