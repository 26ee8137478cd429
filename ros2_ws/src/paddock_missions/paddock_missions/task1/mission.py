"""Task 1: drive towards the views, read each card that shows on the way, and report it."""

import math
from dataclasses import replace
from typing import Any

from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.estimate import Estimate
from paddock_core.arena.layout import Arena, Face
from paddock_core.arena.plan import Leg, Plan, View
from paddock_core.arena.start import start_warning, task1_start
from paddock_core.arena.task1 import Miss, ObservationRequest, Task1State
from paddock_core.mission import Outcome, Phase, RunResult
from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.path import DrivePath
from paddock_core.settings import Settings
from paddock_core.signals import Health, Level, Odometry
from paddock_core.state_machine import Machine
from paddock_core.vision import Box, Detections, Intrinsics
from paddock_missions.estimation.landmarks import arena_landmarks
from paddock_missions.estimation.localiser import Localiser
from paddock_missions.task1.itinerary import Itinerary, joined
from paddock_missions.task1.lookout import Lookout
from paddock_missions.task1.planner_client import PlannerClient
from paddock_missions.task1.reading import FrameResult, read_frame
from paddock_missions.task1.reports import Reports
from paddock_missions.task1.states import PHASES, TRANSITIONS, Event, State
from paddock_missions.timed_mission import SETTLE_S, TimedMission
from paddock_perception.detector.reading import is_whole
from paddock_ros import topics

_PROGRESS_EVERY_S = 0.25
_ANCHOR_STEP_M = 0.005
_JUMP_M = 0.05
_CAREFUL_SHARE = 0.65
_EARLY_M = 0.4
"""A card that is read this far before its view may allow a quicker plan."""
_PASSED_S = 0.15
"""A card stays in view for a little longer than was planned."""
_LOOKALIKE_FRAMES, _OBJECTING_FRAMES = 7, 4
"""At rest, after which more of the same would settle nothing."""
_ON_THE_WAY = (MotionStatus.OFF_PATH, MotionStatus.OBSTACLE, MotionStatus.STALLED)
_OUTPUTS = (
    *(topics.TASK1_STATE, topics.MISS, topics.PLAN, topics.LEG, topics.SPEED_LIMIT),
    *(topics.OBSERVE, topics.OBSERVATION_DEBUG, topics.SIGHTINGS, topics.ENLARGE),
)


class Task1(TimedMission):
    def __init__(self, settings: Settings) -> None:
        own, start = settings.task1, task1_start(settings)
        super().__init__("task1", settings, start, _OUTPUTS, own.time_limit_s, own.silent_after_s)
        self._all, self._settings = settings, own
        self._start_warning = start_warning(settings, "task1")
        self._arena, self._planner = Arena(), Health(False, "it is warming up")
        self._machine, self._shown = Machine(TRANSITIONS, State.OFF), Task1State(Phase.WAITING)
        self._itinerary = Itinerary(self._arena, own)
        self._localiser = Localiser(self, settings, self._on_frame)
        self._reports = Reports(self, self._on_read, self._finish_if_done)
        self._look = ObservationRequest(0, 0, None)
        self._plans = PlannerClient(self, settings, self._on_plan, self._on_leg)
        self._planned_on = self._localiser.estimator.estimate()
        self._lookout: Lookout | None = None
        self._doubtful = self._limited = False
        self._lookalikes = self._objections = 0
        self._settled_s = self._shown_s = self._arrived_s = self._beyond_m = 0.0
        self._passed_s = math.inf
        self.listen(topics.PLANNER_HEALTH, self._on_planner)
        self.listen(topics.ARENA, self._on_arena)
        self.listen(topics.RANGE_FRONT, self._localiser.hear)

    # What the mission is told.

    def _on_planner(self, health: Health) -> None:
        self._planner = health

    def _on_arena(self, arena: Arena) -> None:
        self._arena = arena

    def on_tick(self) -> None:
        super().on_tick()
        if self.phase is Phase.IDLE and self._plans.may_prepare(self._arena):
            self._localiser.begin(arena_landmarks(self._arena, self._all))
            self._plans.prepare(self._arena, self._localiser.estimator.estimate())

    def on_odometry(self, odometry: Odometry) -> None:
        super().on_odometry(odometry)
        self._plans.speed_mps = abs(odometry.velocity.speed_mps)
        self._localiser.estimator.move(odometry)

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
        step = self.pose.relative_to(self.start)
        moved = math.hypot(step.x, step.y, step.yaw) > _ANCHOR_STEP_M
        self._settled_s = self.now_s + SETTLE_S * moved
        self.anchor(self.start)
        self._itinerary = Itinerary(self._arena, self._settings)
        self._localiser.begin(arena_landmarks(self._arena, self._all))
        self._reports.begin()
        self._doubtful = self._limited = False
        self._shown = Task1State(Phase.IDLE, self.run, 1, len(self._arena.obstacles))
        self._move_on(Event.START)

    def on_run_tick(self) -> None:
        self._localiser.tick()
        if not self.phase.running:
            return
        if self._settings.correct_drift:
            self._localiser.follow()
        self._limit_speed()
        own, state, since_s = self._settings, self._machine.state, self._machine.entered_s
        if self._plans.has_timed_out():
            reason = f"the planner did not answer within {own.planner_timeout_s:g} s"
            self.finish(Outcome.FAILED, reason)
        elif state is State.SETTLING:
            self.motion.cancel()  # again, since one may be lost
            self._plan()
        elif state is State.SAVING:
            self.motion.cancel()
            self._finish_if_done()
        elif state is State.DRIVING and self._plans.due:
            self._plans.ask_on_the_move(self._itinerary, self._localiser.estimator.estimate())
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
        self._reports.tile()

    def on_finish(self, result: RunResult) -> None:
        self._machine.fire(Event.END, self.now_s)
        self._plans.forget()
        self._observe(None)
        self._localiser.report()
        state = replace(self._shown, view=None, remaining_m=0.0)
        self._show(replace(state, phase=self.phase, detail=result.reason))

    def _finish_if_done(self) -> None:
        """First it tells of what has been given up."""
        for obstacle, reason in self._itinerary.take_misses():
            self.log(Level.WARN, f"obstacle {obstacle} is given up: {reason}")
            self.emit(topics.MISS, Miss(self.run, obstacle, reason))
        if self._itinerary.finished and not self._reports.pending:
            read = f"{len(self._reports.targets)} of {self._shown.legs} symbols read"
            self.finish(Outcome.COMPLETE, read)

    # Planning.

    def _move_on(self, event: Event) -> None:
        """Stop, and go on from where the car then stands."""
        self.motion.cancel()
        self._plans.forget()
        self._observe(None)
        self._fire(event)
        self._plan()

    def _plan(self) -> None:
        """Ask for the next leg as soon as the car stands, or finish if there is none."""
        if self._itinerary.finished and self._reports.pending:
            self._fire(Event.ALL_READ)
        self._finish_if_done()
        if not (self._itinerary.finished or self.motion.driving) and self.now_s >= self._settled_s:
            self._fire(Event.SETTLED)
            self._plans.ask_from_rest(self._itinerary, self._localiser.estimator.estimate())

    def _on_plan(self, plan: Plan, planned_on: Estimate, stem: DrivePath | None) -> None:
        self._planned_on = planned_on
        self.emit(topics.PLAN, plan)
        self._itinerary.adopt(plan)
        if legs := self._itinerary.legs:
            self._drive(joined(stem, legs[0]) if stem else legs[0])
        else:
            self._move_on(Event.NO_WAY)

    def _on_leg(self, leg: Leg | None, planned_on: Estimate) -> None:
        if leg:
            self._planned_on = planned_on
            self._drive(leg)
        else:
            self.log(Level.INFO, "the next leg has no free way from here; making a new plan")
            self._itinerary.legs.clear()
            self._move_on(Event.NO_WAY)

    # Driving.

    def _drive(self, leg: Leg) -> None:
        self._itinerary.legs[0] = leg
        self._follow(self._itinerary.stretch)

    def _follow(self, path: DrivePath) -> None:
        """The path ends where the itinerary's stretch does."""
        self._lookout = Lookout(path, self._planned_on.blocks, self._all)
        self._announce(path.length_m)
        self.motion.drive(path)

    def _announce(self, left_m: float) -> None:
        """Tell of the leg that the car is on, with so much of the stretch left."""
        leg, whole_m = self._itinerary.legs[0], self._itinerary.stretch.length_m
        self._beyond_m, self._passed_s = whole_m - leg.path.length_m, math.inf
        rest = leg.path.after(whole_m - left_m)
        share = rest.length_m / leg.path.length_m if leg.path.length_m else 1.0
        leg = replace(leg, path=rest, time_s=share * leg.time_s)
        self.emit(topics.LEG, leg)
        self._observe(leg.view)
        number, length_m = self._itinerary.leg_number, leg.path.length_m
        self._fire(Event.LEG_READY, leg=number, view=leg.view, remaining_m=length_m)

    def _drive_on(self, whole_m: float, view: View) -> None:
        """The itinerary has dropped a view from a stretch of that length, which led to `view`."""
        stretch, left_m = self._itinerary.stretch, self.motion.stem.length_m
        longer_m = stretch.length_m - whole_m
        if not self._itinerary.legs or left_m + longer_m < 0:
            self._itinerary.legs.clear()
            self._move_on(Event.NO_WAY)
        elif abs(longer_m) > _ANCHOR_STEP_M:
            self._plans.lengthen(longer_m)
            self._follow(stretch.after(whole_m - left_m))
        elif self._view != view:
            self._announce(left_m)

    def _limit_speed(self) -> None:
        """A limit that lapses ends the drive, or the next one. So it is repeated to the end."""
        self._limited |= self._doubtful
        if self._limited:
            vehicle = self._all.vehicle
            careful_mps = _CAREFUL_SHARE * vehicle.lock_speed_mps
            self.emit(topics.SPEED_LIMIT, careful_mps if self._doubtful else vehicle.top_speed_mps)

    def _look_out(self) -> None:
        if not self._lookout or self._machine.state is not State.DRIVING:
            return
        blocks = self._localiser.estimator.blocks()
        outlook = self._lookout.look(blocks, self.motion.remaining_m, self.pose)
        tight_m, self._doubtful = outlook.tight_m, outlook.doubtful
        if outlook.grazing:
            self.log(Level.WARN, "the car has strayed towards a block; planning again")
            self._itinerary.drive_failed("a near miss")
            self._move_on(Event.DRIVE_FAILED)
        elif tight_m is None:
            return
        elif tight_m > max(self._plans.lead_m, _JUMP_M):
            self._plans.outdated |= not self._plans.waiting
        elif not self._plans.waiting or tight_m < 2 * self._plans.braking_m + _JUMP_M:
            self.log(Level.INFO, "a block is nearer to the way than was planned; planning again")
            self._itinerary.drive_failed("a block in the way")
            self._move_on(Event.MISPLACED)

    def on_drive_progress(self) -> None:
        to_view_m = self.motion.remaining_m - self._beyond_m
        if to_view_m <= 0:
            self._passed_s = min(self._passed_s, self.now_s)
        self._look_out()
        due = self.now_s - self._shown_s >= _PROGRESS_EVERY_S
        if due and self._machine.state is State.DRIVING:
            self._show(replace(self._shown, remaining_m=max(to_view_m, 0.0)))

    def on_drive_end(self, result: MotionResult) -> None:
        state = self._machine.state
        if state is State.SETTLING:
            self._plan()
        elif state is State.DRIVING and result.status is MotionStatus.SUCCEEDED:
            self._arrived_s = self.now_s
            self._fire(Event.ARRIVED, remaining_m=0.0)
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
        self._lookalikes = self._objections = 0
        if view != self._look.view or self._look.enlarge:
            self._look = ObservationRequest(self.run, self._look.look + 1, view)
            self.emit(topics.OBSERVE, self._look)

    def _on_frame(self, frame: Detections) -> None:
        estimator, view, own = self._localiser.estimator, self._look.view, self._all.perception
        voters = None
        if own.near_view_m:
            near = view and self.pose.distance_to(view.pose) <= own.near_view_m
            voters = [view.obstacle] if view and near else []
        result = read_frame(frame, estimator, view, voters, own)
        for sighting in result.sightings:
            self.emit(topics.SIGHTINGS, sighting)
        if result.verdict:
            self.emit(topics.OBSERVATION_DEBUG, result.verdict)
        if self._settings.correct_drift and (jump_m := self._localiser.lag_m) > _JUMP_M:
            self._jump(jump_m)
        for match in result.confirmed:
            symbol = match.reading.detection.symbol
            if self._machine.state in (State.OFF, State.SAVING):
                return
            if not self._itinerary.wants(match.obstacle, match.face, symbol):
                continue
            if symbol == BULLSEYE:
                self._saw_bullseye(match.obstacle, match.face)
            else:
                self._reports.photograph(match, frame.stamp_s)
        # A frame that comes late may still be one from the way in.
        at_rest = self._machine.allows(Event.LOOKALIKE) and frame.stamp_s >= self._arrived_s
        if at_rest and not self._reports.awaits(self._view.obstacle):
            self._look_at_rest(frame.lens, result)
        elif self._machine.state is State.DRIVING and frame.stamp_s > self._passed_s + _PASSED_S:
            self._pass_by()

    def _pass_by(self) -> None:
        itinerary, view = self._itinerary, self._view
        if itinerary.legs[0].passing and not self._reports.awaits(view.obstacle):
            self.log(Level.INFO, f"obstacle {view.obstacle} has gone by unread; planning again")
            whole_m = itinerary.stretch.length_m
            itinerary.passed()
            self._plans.forget()
            self._plans.outdated = True
            self._drive_on(whole_m, view)

    def _look_at_rest(self, lens: Intrinsics, result: FrameResult) -> None:
        """Leave a view as soon as it is plain that waiting there will not help."""
        obstacle = self._view.obstacle
        card = self._localiser.estimator.expected_box(obstacle, self._view.face, lens)
        if self._look.enlarge:
            self.emit(topics.ENLARGE, card)
        framed = is_whole(card, Box(0, 0, lens.width, lens.height))
        objection = result.objection or ("" if framed else "the card is outside the picture")
        self._lookalikes += result.lookalike
        self._objections = self._objections + 1 if objection else 0
        if self._lookalikes >= _LOOKALIKE_FRAMES:
            self.log(Level.INFO, f"from here, obstacle {obstacle}'s card could be a neighbour's")
            self._itinerary.saw_lookalike()
            self._move_on(Event.LOOKALIKE)
        elif self._objections >= _OBJECTING_FRAMES:
            self.log(Level.INFO, f"obstacle {obstacle} cannot be read from here: {objection}")
            self._itinerary.drive_failed(f"a poor view ({objection})")
            self._move_on(Event.MISPLACED)

    def _jump(self, jump_m: float) -> None:
        self.log(Level.WARN, f"the cards put the car {jump_m * 100:.0f} cm from its odometry")
        self._localiser.follow()
        # The rest of the leg was planned for a car that is somewhere else.
        if self._machine.allows(Event.MISPLACED):
            self._settled_s = self.now_s + SETTLE_S
            self._move_on(Event.MISPLACED)

    def _saw_bullseye(self, obstacle: int, face: Face) -> None:
        place = f"face {face.value} of obstacle {obstacle}"
        self.tell(Level.WARN, f"{place} has a bullseye; going round for the symbol")
        self._itinerary.saw_bullseye(obstacle, face)
        if self._machine.allows(Event.BULLSEYE):
            self._move_on(Event.BULLSEYE)

    def _on_read(self, obstacle: int) -> None:
        itinerary, state, legs = self._itinerary, self._machine.state, self._itinerary.legs
        was_next = bool(legs) and self._view.obstacle == obstacle
        whole_m = itinerary.stretch.length_m
        if not all(leg.passing for leg in legs[:-1]):
            self._plans.outdated = True
        elif not was_next or self.motion.remaining_m - self._beyond_m > _EARLY_M:
            self._plans.improvable = True
        itinerary.confirmed(obstacle)
        if itinerary.finished:
            self.motion.cancel()
            self._plans.forget()
            self._fire(Event.ALL_READ)
        elif state is State.DRIVING:
            self._drive_on(whole_m, legs[0].view)
        elif was_next and state is State.PLANNING:
            itinerary.legs.clear()
            self._move_on(Event.NO_WAY)
        elif was_next:
            itinerary.legs.clear()
            if self._machine.allows(Event.CONFIRMED):
                self._move_on(Event.CONFIRMED)

    # Reporting.

    def _fire(self, event: Event, **changes: Any) -> None:
        self._machine.fire(event, self.now_s)
        state = replace(self._shown, phase=PHASES[self._machine.state], **changes)
        if state != self._shown:
            self._show(state)

    def _show(self, state: Task1State) -> None:
        self._shown, self._shown_s = state, self.now_s
        self.emit(topics.TASK1_STATE, state)
