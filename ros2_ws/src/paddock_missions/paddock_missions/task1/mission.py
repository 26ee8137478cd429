"""Task 1: visit each obstacle, confirm its symbol, save the photographs, then report."""

import math
from dataclasses import replace

from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.layout import Arena
from paddock_core.arena.mission import (
    Miss,
    Observation,
    ObservationRequest,
    Outcome,
    Phase,
    RunResult,
    Sighting,
    Target,
    Task1State,
)
from paddock_core.arena.plan import Leg, LegReply, LegRequest, Plan, View
from paddock_core.arena.start import start_warning, task1_start
from paddock_core.motion import MotionResult, MotionStatus, PathFeedback, PathGoal
from paddock_core.settings import Settings
from paddock_core.signals import Health, Level
from paddock_missions import photos
from paddock_missions.drift import DriftFilter
from paddock_missions.task1.itinerary import Itinerary
from paddock_missions.task1.splice import splice
from paddock_missions.task1.states import TRANSITIONS, Event
from paddock_missions.timed_mission import SETTLE_S, Mission
from paddock_ros import topics
from paddock_ros.channels import Call

_PROGRESS_EVERY_S = 0.25
_ANCHOR_STEP_M = 0.005
_OFF_VIEW_M = 0.04
_ON_THE_WAY = (MotionStatus.OFF_PATH, MotionStatus.OBSTACLE, MotionStatus.STALLED)
_OUTPUTS = (
    *(topics.TASK1_STATE, topics.TARGET, topics.MISS, topics.PLAN, topics.LEG, topics.OBSERVE),
    *(topics.MAP_TO_ODOM, topics.PLAN_TOUR.request, topics.PLAN_LEG.request),
    *(topics.FOLLOW_PATH.request, topics.FOLLOW_PATH.cancel, photos.SAVE, photos.TILE),
)


class Task1(Mission):
    def __init__(self, settings: Settings) -> None:
        own = self._settings = settings.task1
        super().__init__("task1", _OUTPUTS, own.silent_after_s, own.time_limit_s)
        self._start_pose, self._start_warning = (
            task1_start(settings),
            start_warning(settings, "task1"),
        )
        self._drift = DriftFilter(settings.vehicle.camera_ahead_m, self._start_pose)
        self._arena = Arena()
        self._planner = Health(False, "it is warming up")

        self._state = Task1State(Phase.WAITING)
        self._itinerary = Itinerary(self._arena, settings.task1)
        self._targets: list[Target] = []
        self._look = ObservationRequest(0, 0, None)
        self._confirmed: Observation | None = None
        self._plan_call: str | None = None
        self._deadline_s = self._settled_s = self._progress_s = 0.0
        self._remaining_m = 0.0
        self.listen(topics.PLANNER_HEALTH, self._on_planner)
        self.listen(topics.ARENA, self._on_arena)
        self.listen(topics.ODOM, self._drift.move)
        self.listen(topics.SIGHTINGS, self._on_sighting)
        self.listen(topics.SURPRISES, self._on_surprise)
        self.listen(topics.PLAN_TOUR.reply, self._on_tour)
        self.listen(topics.PLAN_LEG.reply, self._on_leg)
        self.listen(topics.FOLLOW_PATH.feedback, self._on_progress)
        self.listen(topics.FOLLOW_PATH.reply, self._on_motion_end)
        self.listen(topics.OBSERVATION, self._on_observation)
        self.listen(topics.DOUBT, self._on_doubt)
        self.listen(photos.SAVED, self._on_saved)

    # What the mission is told.

    def _on_planner(self, health: Health) -> None:
        self._planner = health

    def _on_arena(self, arena: Arena) -> None:
        self._arena = arena

    def _on_sighting(self, sighting: Sighting, certain: bool = False) -> None:
        known = {obstacle.id: obstacle for obstacle in self._itinerary.arena.obstacles}
        if (
            self._settings.correct_drift
            and self._state.phase.running
            and sighting.obstacle in known
        ):
            card = known[sighting.obstacle].face_pose(sighting.face)
            if self._drift.correct(sighting, card, certain):
                self.emit(topics.MAP_TO_ODOM, self._drift.map_to_odom)

    def _on_surprise(self, sighting: Sighting) -> None:
        before = self._drift.pose
        self._on_sighting(sighting, certain=True)
        if (moved_m := before.distance_to(self._drift.pose)) > _OFF_VIEW_M:
            self.log(
                Level.WARN,
                f"the card of obstacle {sighting.obstacle} puts the car {moved_m * 100:.0f} cm "
                "from its odometry",
            )
            # The rest of the leg was planned for a car that is somewhere else.
            if self._state.phase in (Phase.DRIVING, Phase.LOOKING):
                self._settled_s = self.now_s + SETTLE_S
                self._halt()
                self._move_on()

    # Before and after a run.

    @property
    def _phase(self) -> Phase:
        return self._state.phase

    def _return_to_idle(self) -> None:
        self._state = Task1State(self._state.phase, self._state.run)
        self._go(Event.RESET)

    def _unready(self) -> str | None:
        if not (self._planner.ok or self._stops.latched):
            return f"the planner is not ready: {self._planner.reason}"
        return super()._unready()

    def _wait_for(self, reason: str | None) -> None:
        if self._phase is Phase.IDLE and reason:
            self._go(Event.NOT_READY, reason)
        elif reason:
            self._show(replace(self._state, detail=reason))
        elif self._phase is Phase.WAITING:
            self._go(Event.READY)

    def _start(self) -> None:
        if not self._arena.obstacles:
            self._tell(Level.WARN, "START refused: there are no obstacles; send the layout first")
        else:
            if self._start_warning:
                self.log(Level.WARN, self._start_warning)
            before = self._drift.map_to_odom
            self._drift.anchor(self._start_pose)
            self.emit(topics.MAP_TO_ODOM, self._drift.map_to_odom)
            step = self._drift.map_to_odom.relative_to(before)
            moved = math.hypot(step.x, step.y, step.yaw) > _ANCHOR_STEP_M
            self._settled_s = self.now_s + SETTLE_S * moved
            self._itinerary = Itinerary(self._arena, self._settings)
            self._targets, self._motion_call = [], None
            self._state = Task1State(Phase.IDLE, self._state.run + 1, 1, len(self._arena.obstacles))
            self._go(Event.START)
            self._plan()

    def _advance(self) -> None:
        phase = self._state.phase
        if self._plan_call and self.now_s > self._deadline_s:
            waited_s = self._settings.planner_timeout_s
            self._end(Outcome.FAILED, f"the planner did not answer within {waited_s:g} s")
        elif phase is Phase.PLANNING:
            self._plan()
        elif phase is Phase.LOOKING and self.now_s >= self._deadline_s:
            self._look_again()

    def _end(self, outcome: Outcome, reason: str) -> None:
        self._halt()
        self._plan_call = None
        self._observe(None)
        complete = outcome is Outcome.COMPLETE
        self.log(Level.INFO if complete else Level.ERROR, f"{outcome.value}: {reason}")
        self._state = replace(self._state, view=None, remaining_m=0.0)
        self._go(Event.FINISHED if complete else Event.FAULT, reason)
        time_s = self.now_s - self._started_s
        self.emit(topics.RESULT, RunResult(self._state.run, outcome, reason, time_s))
        # Last, since the clock runs until DONE and tiling takes a slow computer half a second.
        self.emit(photos.TILE, photos.Sheet(self._run_folder or "", tuple(self._targets)))

    # Planning and driving.

    def _move_on(self) -> None:
        self._observe(None)
        self._go(Event.MOVE_ON)
        self._plan()

    def _plan(self) -> None:
        """Ask for the next leg as soon as the car stands, or finish if there is none."""
        itinerary = self._itinerary
        for obstacle, reason in itinerary.take_misses():
            self.log(Level.WARN, f"obstacle {obstacle} is given up: {reason}")
            self.emit(topics.MISS, Miss(self._state.run, obstacle, reason))
        if itinerary.finished:
            self._end(Outcome.COMPLETE, f"{len(self._targets)} of {self._state.legs} symbols read")
        if itinerary.finished or self._plan_call or self._motion_call:
            return
        if self.now_s < self._settled_s:
            return
        self._deadline_s = self.now_s + self._settings.planner_timeout_s
        if itinerary.legs:
            request = LegRequest(itinerary.arena, self._drift.pose, itinerary.legs[0])
            self._plan_call = self.call(topics.PLAN_LEG, request)
        else:
            self._plan_call = self.call(topics.PLAN_TOUR, itinerary.tour_request(self._drift.pose))

    def _on_tour(self, reply: Call[Plan]) -> None:
        if reply.id != self._plan_call:
            return
        self._plan_call = None
        self.emit(topics.PLAN, reply.value)
        self._itinerary.adopt(reply.value)
        if self._itinerary.legs:
            self._drive(self._itinerary.legs[0])
        else:
            self._plan()

    def _on_leg(self, reply: Call[LegReply]) -> None:
        if reply.id != self._plan_call:
            return
        self._plan_call = None
        if reply.value.leg:
            self._drive(reply.value.leg)
        else:
            self.log(Level.INFO, "the next leg has no free way from here; planning a new tour")
            self._itinerary.legs.clear()
            self._plan()

    def _drive(self, leg: Leg) -> None:
        self._itinerary.legs[0] = leg
        self.emit(topics.LEG, leg)
        self._observe(leg.view)
        number, self._remaining_m = self._itinerary.leg_number, leg.path.length_m
        self._state = replace(self._state, leg=number, view=leg.view, remaining_m=self._remaining_m)
        self._go(Event.LEG_PLANNED)
        self._motion_call = self.call(topics.FOLLOW_PATH, PathGoal(leg.path))

    def _halt(self) -> None:
        if self._motion_call:
            self.emit(topics.FOLLOW_PATH.cancel, Call(self._motion_call, None))

    def _on_progress(self, feedback: Call[PathFeedback]) -> None:
        if feedback.id != self._motion_call:
            return
        self._motion_watch.hear_progress(feedback.id)
        self._remaining_m = feedback.value.progress.remaining_m
        due = self.now_s - self._progress_s >= _PROGRESS_EVERY_S
        if due and self._state.phase is Phase.DRIVING:
            self._show(replace(self._state, remaining_m=self._remaining_m))

    def _on_motion_end(self, reply: Call[MotionResult]) -> None:
        if reply.id != self._motion_call:
            return
        self._motion_call, status = None, reply.value.status
        if self._state.phase is Phase.PLANNING:
            self._plan()
        elif self._state.phase is Phase.DRIVING and status is MotionStatus.SUCCEEDED:
            self._deadline_s = self.now_s + self._settings.look_s
            self._state = replace(self._state, remaining_m=0.0)
            self._go(Event.ARRIVED)
        elif self._state.phase is Phase.DRIVING:
            reason = f"{status.value} ({reply.value.detail})"
            self.log(Level.WARN, f"the drive to obstacle {self._view.obstacle} ended: {reason}")
            self._itinerary.drive_failed(reason)
            # Any other cause is a stop or a dead node, whose own report will end the run.
            if status not in _ON_THE_WAY:
                self._settled_s = self.now_s + SETTLE_S
            self._move_on()

    # Looking.

    @property
    def _view(self) -> View:
        return self._itinerary.legs[0].view

    def _observe(self, view: View | None) -> None:
        if view or self._look.view:
            self._look = ObservationRequest(self._state.run, self._look.look + 1, view)
            self.emit(topics.OBSERVE, self._look)

    def _look_again(self) -> None:
        if self._look.enlarge:
            self._tell(Level.WARN, f"nothing confirmed on obstacle {self._view.obstacle} from here")
            self._itinerary.saw_nothing()
            self._move_on()
        else:
            self._look = replace(self._look, enlarge=True)
            self._deadline_s = self.now_s + self._settings.enlarged_look_s
            self.emit(topics.OBSERVE, self._look)

    def _on_doubt(self, look: ObservationRequest) -> None:
        awaited = (look.run, look.look) == (self._look.run, self._look.look)
        if awaited and self._state.phase is Phase.LOOKING:
            obstacle = self._view.obstacle
            self.log(Level.INFO, f"from here, obstacle {obstacle}'s card could be a neighbour's")
            self._itinerary.saw_lookalike()
            self._move_on()

    def _on_observation(self, seen: Observation) -> None:
        awaited = self._state.phase in (Phase.DRIVING, Phase.LOOKING)
        if not awaited or (seen.run, seen.look) != (self._look.run, self._look.look):
            self.log(Level.INFO, f"discarded a late observation of symbol {seen.symbol}")
        elif seen.symbol == BULLSEYE:
            place = f"face {self._view.face.value} of obstacle {self._view.obstacle}"
            self._tell(Level.WARN, f"{place} has a bullseye; going round for the symbol")
            self._itinerary.saw_bullseye()
            self._halt()
            self._move_on()
        else:
            self._confirmed = seen
            self._go(Event.CONFIRMED)
            self.emit(
                photos.SAVE, photos.Snapshot(self._run_folder or "", self._view.obstacle, seen)
            )

    def _on_saved(self, saved: photos.Saved) -> None:
        seen, self._confirmed = self._confirmed, None
        if seen is None or self._state.phase is not Phase.SAVING:
            return
        view = self._view
        if saved.error:
            self._tell(Level.ERROR, f"no photograph of obstacle {view.obstacle}: {saved.error}")
        target = Target(
            seen.run, view.obstacle, seen.symbol, seen.confidence, view.face, saved.file
        )
        self._targets.append(target)
        self.emit(topics.TARGET, target)
        driven = self._itinerary.confirmed()
        onward = None
        if self._motion_call and self._itinerary.legs:
            onward = splice(driven, self._remaining_m, self._drift.pose, self._itinerary.legs[0])
        if onward:
            self._go(Event.MOVE_ON)
            self._drive(onward)
        else:
            self._move_on()

    # Reporting.

    def _go(self, event: Event, detail: str = "") -> None:
        phase = TRANSITIONS[self._state.phase, event]
        self._show(replace(self._state, phase=phase, detail=detail))

    def _show(self, state: Task1State) -> None:
        self._state, self._progress_s = state, self.now_s
        self.emit(topics.TASK1_STATE, state)
