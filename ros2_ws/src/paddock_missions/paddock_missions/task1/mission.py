"""Task 1: visit each obstacle, confirm its symbol, save the photographs, then report."""

import math
from dataclasses import replace

from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.layout import Arena
from paddock_core.arena.observation import Observation, Target
from paddock_core.arena.plan import Leg, LegReply, LegRequest, Plan, View
from paddock_core.arena.start import start_warning, task1_start
from paddock_core.arena.task1 import Miss, ObservationRequest, Sighting, Task1State
from paddock_core.mission import Outcome, Phase, RunResult
from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.settings import Settings
from paddock_core.signals import Health, Level
from paddock_core.state_machine import Machine
from paddock_missions import photos
from paddock_missions.task1.itinerary import Itinerary, splice
from paddock_missions.task1.states import PHASES, TRANSITIONS, Event, State
from paddock_missions.timed_mission import SETTLE_S, TimedMission
from paddock_ros import topics
from paddock_ros.channels import Call

_PROGRESS_EVERY_S = 0.25
_ANCHOR_STEP_M = 0.005
_OFF_VIEW_M = 0.04
_ON_THE_WAY = (MotionStatus.OFF_PATH, MotionStatus.OBSTACLE, MotionStatus.STALLED)
_OUTPUTS = (
    *(topics.TASK1_STATE, topics.TARGET, topics.MISS, topics.PLAN, topics.LEG, topics.OBSERVE),
    *(topics.PLAN_TOUR.request, topics.PLAN_LEG.request, photos.SAVE, photos.TILE),
)


class Task1(TimedMission):
    def __init__(self, settings: Settings) -> None:
        own, start = settings.task1, task1_start(settings)
        super().__init__("task1", settings, start, _OUTPUTS, own.time_limit_s, own.silent_after_s)
        self._settings, self._start_warning = own, start_warning(settings, "task1")
        self._arena, self._planner = Arena(), Health(False, "it is warming up")
        self._machine, self._shown = Machine(TRANSITIONS, State.OFF), Task1State(Phase.WAITING)
        self._itinerary = Itinerary(self._arena, own)
        self._targets: list[Target] = []
        self._look = ObservationRequest(0, 0, None)
        self._confirmed: Observation | None = None
        self._plan_call = ""
        self._settled_s = self._shown_s = 0.0
        self.listen(topics.PLANNER_HEALTH, self._on_planner)
        self.listen(topics.ARENA, self._on_arena)
        self.listen(topics.SIGHTINGS, self._on_sighting)
        self.listen(topics.SURPRISES, self._on_surprise)
        self.listen(topics.PLAN_TOUR.reply, self._on_plan)
        self.listen(topics.PLAN_LEG.reply, self._on_leg)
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
        if self._settings.correct_drift and self.phase.running and sighting.obstacle in known:
            card = known[sighting.obstacle].face_pose(sighting.face)
            if self.drift.correct(sighting, card, certain):
                self.emit(topics.MAP_TO_ODOM, self.drift.map_to_odom)

    def _on_surprise(self, sighting: Sighting) -> None:
        before = self.pose
        self._on_sighting(sighting, certain=True)
        if (moved_m := before.distance_to(self.pose)) > _OFF_VIEW_M:
            card = f"the card of obstacle {sighting.obstacle}"
            self.log(Level.WARN, f"{card} puts the car {moved_m * 100:.0f} cm from its odometry")
            # The rest of the leg was planned for a car that is somewhere else.
            if self._machine.allows(Event.PUSHED):
                self._settled_s = self.now_s + SETTLE_S
                self.motion.cancel()
                self._move_on(Event.PUSHED)

    # A run's beginning and end.

    def unready(self) -> str | None:
        if not (self._planner.ok or self.stops.latched):
            return f"the planner is not ready: {self._planner.reason}"
        return super().unready()

    def refusal(self) -> str | None:
        empty = "there are no obstacles; send the layout first"
        return super().refusal() or (None if self._arena.obstacles else empty)

    def on_wait(self, reason: str) -> None:
        if (state := Task1State(self.phase, self.run, detail=reason)) != self._shown:
            self._show(state)

    def on_reset(self) -> None:
        self._show(Task1State(self.phase, self.run))

    def on_start(self) -> None:
        if self._start_warning:
            self.log(Level.WARN, self._start_warning)
        before = self.drift.map_to_odom
        self.anchor(self.start)
        step = self.drift.map_to_odom.relative_to(before)
        moved = math.hypot(step.x, step.y, step.yaw) > _ANCHOR_STEP_M
        self._settled_s = self.now_s + SETTLE_S * moved
        self._itinerary, self._targets = Itinerary(self._arena, self._settings), []
        self._shown = Task1State(Phase.IDLE, self.run, 1, len(self._arena.obstacles))
        self._move_on(Event.START)

    def on_run_tick(self) -> None:
        own, state, since_s = self._settings, self._machine.state, self._machine.entered_s
        if state is State.SETTLING:
            self._plan()
        elif state is State.PLANNING and self.now_s > since_s + own.planner_timeout_s:
            reason = f"the planner did not answer within {own.planner_timeout_s:g} s"
            self.finish(Outcome.FAILED, reason)
        elif state is State.LOOKING and self.now_s >= since_s + own.look_s:
            self._fire(Event.SAW_NOTHING)
            self._look = replace(self._look, enlarge=True)
            self.emit(topics.OBSERVE, self._look)
        elif state is State.LOOKING_ENLARGED and self.now_s >= since_s + own.enlarged_look_s:
            self.tell(Level.WARN, f"nothing confirmed on obstacle {self._view.obstacle} from here")
            self._itinerary.saw_nothing()
            self._move_on(Event.SAW_NOTHING)

    def finish(self, outcome: Outcome, reason: str) -> None:
        super().finish(outcome, reason)
        # Last, since the clock runs until DONE and tiling takes a slow computer half a second.
        self.emit(photos.TILE, photos.Sheet(self.run_folder or "", tuple(self._targets)))

    def on_finish(self, result: RunResult) -> None:
        self._machine.fire(Event.END, self.now_s)
        self._observe(None)
        state = replace(self._shown, view=None, remaining_m=0.0)
        self._show(replace(state, phase=self.phase, detail=result.reason))

    # Planning and driving.

    def _move_on(self, event: Event) -> None:
        self._observe(None)
        self._fire(event)
        self._plan()

    def _plan(self) -> None:
        """Ask for the next leg as soon as the car stands, or finish if there is none."""
        itinerary = self._itinerary
        for obstacle, reason in itinerary.take_misses():
            self.log(Level.WARN, f"obstacle {obstacle} is given up: {reason}")
            self.emit(topics.MISS, Miss(self.run, obstacle, reason))
        if itinerary.finished:
            read = f"{len(self._targets)} of {self._shown.legs} symbols read"
            self.finish(Outcome.COMPLETE, read)
        elif not self.motion.driving and self.now_s >= self._settled_s:
            self._fire(Event.SETTLED)
            if itinerary.legs:
                request = LegRequest(itinerary.arena, self.pose, itinerary.legs[0])
                self._plan_call = self.call(topics.PLAN_LEG, request)
            else:
                self._plan_call = self.call(topics.PLAN_TOUR, itinerary.plan_request(self.pose))

    def _awaits(self, call_id: str) -> bool:
        return self._machine.state is State.PLANNING and call_id == self._plan_call

    def _on_plan(self, reply: Call[Plan]) -> None:
        if not self._awaits(reply.id):
            return
        self.emit(topics.PLAN, reply.value)
        self._itinerary.adopt(reply.value)
        if self._itinerary.legs:
            self._drive(self._itinerary.legs[0])
        else:
            self._move_on(Event.NO_WAY)

    def _on_leg(self, reply: Call[LegReply]) -> None:
        if not self._awaits(reply.id):
            return
        if reply.value.leg:
            self._drive(reply.value.leg)
        else:
            self.log(Level.INFO, "the next leg has no free way from here; making a new plan")
            self._itinerary.legs.clear()
            self._move_on(Event.NO_WAY)

    def _drive(self, leg: Leg) -> None:
        self._itinerary.legs[0] = leg
        self.emit(topics.LEG, leg)
        self._observe(leg.view)
        number, length_m = self._itinerary.leg_number, leg.path.length_m
        self._shown = replace(self._shown, leg=number, view=leg.view, remaining_m=length_m)
        self._fire(Event.LEG_READY)
        self.motion.drive(leg.path)

    def on_drive_progress(self) -> None:
        due = self.now_s - self._shown_s >= _PROGRESS_EVERY_S
        if due and self._machine.state is State.DRIVING:
            self._show(replace(self._shown, remaining_m=self.motion.remaining_m))

    def on_drive_end(self, result: MotionResult) -> None:
        state = self._machine.state
        if state is State.SETTLING:
            self._plan()
        elif state is State.DRIVING and result.status is MotionStatus.SUCCEEDED:
            self._shown = replace(self._shown, remaining_m=0.0)
            self._fire(Event.ARRIVED)
        elif state is State.DRIVING:
            reason = f"{result.status.value} ({result.detail})"
            self.log(Level.WARN, f"the drive to obstacle {self._view.obstacle} ended: {reason}")
            self._itinerary.drive_failed(reason)
            # Any other cause is a stop or a dead node, whose own report will end the run.
            if result.status not in _ON_THE_WAY:
                self._settled_s = self.now_s + SETTLE_S
            self._move_on(Event.DRIVE_FAILED)

    # Looking.

    @property
    def _view(self) -> View:
        return self._itinerary.legs[0].view

    def _observe(self, view: View | None) -> None:
        if view or self._look.view:
            self._look = ObservationRequest(self.run, self._look.look + 1, view)
            self.emit(topics.OBSERVE, self._look)

    def _is_current(self, answer: Observation | ObservationRequest) -> bool:
        return (answer.run, answer.look) == (self._look.run, self._look.look)

    def _on_doubt(self, look: ObservationRequest) -> None:
        if self._is_current(look) and self._machine.allows(Event.LOOKALIKE):
            obstacle = self._view.obstacle
            self.log(Level.INFO, f"from here, obstacle {obstacle}'s card could be a neighbour's")
            self._itinerary.saw_lookalike()
            self._move_on(Event.LOOKALIKE)

    def _on_observation(self, seen: Observation) -> None:
        if not (self._is_current(seen) and self._machine.allows(Event.CONFIRMED)):
            self.log(Level.INFO, f"discarded a late observation of symbol {seen.symbol}")
        elif seen.symbol == BULLSEYE:
            place = f"face {self._view.face.value} of obstacle {self._view.obstacle}"
            self.tell(Level.WARN, f"{place} has a bullseye; going round for the symbol")
            self._itinerary.saw_bullseye()
            self.motion.cancel()
            self._move_on(Event.BULLSEYE)
        else:
            self._confirmed = seen
            self._fire(Event.CONFIRMED)
            snapshot = photos.Snapshot(self.run_folder or "", self._view.obstacle, seen)
            self.emit(photos.SAVE, snapshot)

    def _on_saved(self, saved: photos.Saved) -> None:
        if not (seen := self._confirmed) or not self._machine.allows(Event.SAVED):
            return
        obstacle, face = self._view.obstacle, self._view.face
        if saved.error:
            self.tell(Level.ERROR, f"no photograph of obstacle {obstacle}: {saved.error}")
        target = Target(seen.run, obstacle, seen.symbol, seen.confidence, face, saved.file)
        self._targets.append(target)
        self.emit(topics.TARGET, target)
        driven, legs, onward = self._itinerary.confirmed(), self._itinerary.legs, None
        if self.motion.driving and legs:
            onward = splice(driven, self.motion.remaining_m, self.pose, legs[0])
        if onward:
            self._fire(Event.SAVED)
            self._drive(onward)
        else:
            self._move_on(Event.SAVED)

    # Reporting.

    def _fire(self, event: Event) -> None:
        self._machine.fire(event, self.now_s)
        if (phase := PHASES[self._machine.state]) is not self._shown.phase:
            self._show(replace(self._shown, phase=phase))

    def _show(self, state: Task1State) -> None:
        self._shown, self._shown_s = state, self.now_s
        self.emit(topics.TASK1_STATE, state)
