"""Approach the block ahead, go round it until a card shows a symbol, and report that."""

import math

from paddock_core.arena.cards import NAMES
from paddock_core.arena.estimate import Estimate, PlacedBlock
from paddock_core.arena.layout import CELL_M, SIDE_M
from paddock_core.arena.plan import LegReply
from paddock_core.geometry import Point, Pose
from paddock_core.mission import MissionState, Outcome, RunResult
from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.signals import Health, Level, Range
from paddock_core.state_machine import Machine
from paddock_core.vision import Detections
from paddock_missions.bullseye import ways
from paddock_missions.bullseye.look import FARTHEST_M, Look, Seen
from paddock_missions.bullseye.states import PHASES, TRANSITIONS, Event, State
from paddock_missions.heartbeats import Part
from paddock_missions.simple import SimpleMission
from paddock_missions.task1.reports import Reports
from paddock_ros import topics
from paddock_ros.channels import Call

START = Pose(SIDE_M / 2, 0.2, math.pi / 2)
_LIMIT_S, _PHOTOGRAPH_WITHIN_S = 120.0, 10.0
_STILL_S = 0.15
# A look lasts for so many frames, and for the more if they show no card.
_FRAMES, _EMPTY_FRAMES = 6, 12
_BLIND_GAP_M = 1.0
"""Nearer than this to an echo, the car does not go without having seen a card."""
_PUT_IT = "put a block 0.3 to 1.5 m ahead, with a card towards the car"
_NEAR_ENOUGH_M, _LEAST_STAGE_M = 0.08, 0.5
_STAGE_SHARE = 0.7
"""Of a long way to the block, after which the car looks again."""
# The sides from which to look, anticlockwise in eighths of a lap from where the car came.
_QUARTERS, _BETWEEN = (2, 4, 6), (7, 1, 3, 5)
_EIGHTHS = 8
_RETRIED = MotionStatus.OFF_PATH, MotionStatus.OBSTACLE


class Bullseye(SimpleMission):
    """It looks only at rest, and places the block afresh at each look, so no drift adds up."""

    def __init__(self, settings: Settings) -> None:
        outputs = topics.PLAN_LEG.request, topics.ESTIMATE
        super().__init__(
            "bullseye", settings, limit_s=_LIMIT_S, start=START, needs=tuple(Part), outputs=outputs
        )
        self._settings, self._planner = settings, Health(False, "it is warming up")
        self._machine = Machine(TRANSITIONS, State.OFF)
        self._reports = Reports(self, self._on_photographed, self._on_reported)
        self._asked: tuple[str, ways.ViewRequest] | None = None
        self._forget()
        self.listen(topics.PLANNER_HEALTH, self._on_planner)
        self.listen(topics.DETECTIONS, self._on_frame)
        self.listen(topics.RANGE_FRONT, self._on_echo)
        self.listen(topics.PLAN_LEG.reply, self._on_leg)

    def _forget(self) -> None:
        self._block: Point | None = None
        self._look = Look(self._settings, self.pose, None)
        self._first_side_rad, self._side, self._failed_drives = 0.0, 0, 0
        self._sides = [*_QUARTERS, *_BETWEEN]
        self._bullseyes: dict[int, bool] = {}
        """For each side that has been looked at, whether it showed one head-on."""

    def _on_planner(self, health: Health) -> None:
        self._planner = health

    def unready(self) -> str | None:
        if not (self._planner.ok or self.stops.latched):
            return f"the planner is not ready: {self._planner.reason}"
        return super().unready()

    def begin(self) -> None:
        self._forget()
        self._reports.begin()
        self._fire(Event.START, "looking for a block")

    def step(self) -> None:
        state, look = self._machine.state, self._look
        waited_s = self.now_s - self._machine.entered_s
        if state is State.PLANNING and waited_s > self._settings.task1.planner_timeout_s:
            self._fail(f"the planner did not answer within {waited_s:.0f} s")
        elif state is State.LOOKING and (symbol := look.symbol):
            self._photograph(symbol, waited_s)
        elif state in (State.SEEKING, State.LOOKING) and self._has_seen_enough():
            self._place(look.block)
            if state is State.SEEKING:
                self._approach()
            else:
                self._leave_view()

    def on_finish(self, result: RunResult) -> None:
        self._machine.fire(Event.END, self.now_s)
        super().on_finish(result)
        self._reports.tile()

    def on_drive_end(self, result: MotionResult) -> None:
        self._look = Look(self._settings, self.pose, self._block)
        if result.status is MotionStatus.SUCCEEDED:
            self._arrive()
            return
        reason = f"the drive ended early: {result.detail} ({result.status.value})"
        self._failed_drives += 1
        if result.status not in _RETRIED or self._failed_drives > self._settings.task1.replans:
            self._fail(reason)
            return
        self.log(Level.WARN, reason)
        if self._machine.state is State.CIRCLING:
            self._sides.insert(0, self._side)
            self._ask(Event.DRIVE_FAILED)
        else:
            self._fire(Event.DRIVE_FAILED, "looking")

    def _arrive(self) -> None:
        """A car that steers less than it should ends a tight turn with the block out of sight."""
        block = self._block if self._machine.allows(Event.ASKEW) else None
        if block and (turn := ways.aim(self.pose, block, self._settings.vehicle)):
            self._drive(Event.ASKEW, turn, "turning to the block")
        else:
            self._fire(Event.HALTED, "looking")

    # Looking.

    def _is_looking(self, stamp_s: float) -> bool:
        at_rest = stamp_s >= self._machine.entered_s + _STILL_S
        return at_rest and self._machine.state in (State.SEEKING, State.LOOKING)

    def _on_frame(self, frame: Detections) -> None:
        if self._is_looking(frame.stamp_s):
            self._look.see(frame)

    def _on_echo(self, echo: Range) -> None:
        if self._is_looking(echo.stamp_s):
            self._look.hear(echo.distance_m)

    def _has_seen_enough(self) -> bool:
        look = self._look
        plain = look.faces_bullseye if self._machine.state is State.LOOKING else look.shows_card
        return look.frames >= (_FRAMES if plain else _EMPTY_FRAMES)

    def _place(self, block: Point | None) -> None:
        self._block = block
        if block:
            placed = (PlacedBlock(ways.OBSTACLE, Pose(*block), CELL_M, ways.BLOCK_SD_M),)
            self.emit(topics.ESTIMATE, Estimate(self.now_s, self.pose, 0.0, 0.0, 0.0, (), placed))

    # The way to the block.

    def _approach(self) -> None:
        vehicle, car, block = self._settings.vehicle, self.pose, self._block
        if block is None:
            self._search()
            return
        left_m = math.dist(car.point, block) - ways.standoff_m(vehicle)
        if left_m > _NEAR_ENOUGH_M:
            stage_m = left_m if left_m < _LEAST_STAGE_M else _STAGE_SHARE * left_m
            self._drive(Event.FAR, ways.towards(car, block, stage_m, vehicle), "approaching")
        elif self._look.shows_card:
            self._first_side_rad = math.atan2(car.y - block[1], car.x - block[0])
            self._fire(Event.NEAR, "looking")
        else:
            self._fail("no block: the card that showed from afar is not there")

    def _search(self) -> None:
        """A far card is too small to be found, so the car goes towards a far echo."""
        echo_m = self._look.echo_m
        if echo_m is None or echo_m + self.pose.distance_to(self.start) > FARTHEST_M:
            self._fail(f"no block: no card is in sight; {_PUT_IT}")
        elif (step_m := echo_m - _BLIND_GAP_M) > _NEAR_ENOUGH_M:
            self._drive(Event.FAR, DrivePath(self.pose, (Arc(step_m),)), "looking for a block")
        else:
            self._fail(f"no card: something is {echo_m:.2f} m ahead, but shows none; {_PUT_IT}")

    # The way round it.

    def _leave_view(self) -> None:
        look, seen = self._look, self._bullseyes
        seen[self._side] = look.faces_bullseye
        if look.glimpse and (better := (self._side + look.glimpse) % _EIGHTHS) not in seen:
            self._sides.insert(0, better)
        if all(seen.get(side) for side in (0, *_QUARTERS)):
            self._fail("no symbol: all four faces show a bullseye")
        else:
            self._ask(Event.NO_SYMBOL)

    def _ask(self, event: Event) -> None:
        self._sides = [side for side in self._sides if side not in self._bullseyes]
        if not (self._sides and self._block):
            self._fail(f"no symbol: none was read from {len(self._bullseyes)} sides of the block")
            return
        self._side = self._sides.pop(0)
        way = ways.ViewRequest(self.pose, self._block, self._side_rad, self._settings.vehicle)
        self._asked = self.call(topics.PLAN_LEG, way.request), way
        self._fire(event, "going round")

    @property
    def _side_rad(self) -> float:
        return self._first_side_rad + self._side * math.tau / _EIGHTHS

    def _on_leg(self, reply: Call[LegReply]) -> None:
        if self._machine.state is State.PLANNING and self._asked and reply.id == self._asked[0]:
            if reply.value.leg:
                self._drive(Event.LEG_READY, self._asked[1].on_map(reply.value.leg), "going round")
            else:
                self.log(Level.WARN, "the planner found no way to the next view")
                self._ask(Event.NO_WAY)

    # The report.

    def _photograph(self, seen: Seen, waited_s: float) -> None:
        if waited_s > _PHOTOGRAPH_WITHIN_S:
            self._fail("a symbol was read, but perception sent no photograph of it")
        else:
            face = ways.face_towards(self._side_rad)
            self._reports.photograph(seen.on(ways.OBSTACLE, face), seen.stamp_s)

    def _on_photographed(self, _: int) -> None:
        """It may come late, when further frames have cast doubt and the car has set off."""
        self.motion.abandon()
        self._place(self._look.block)
        self._fire(Event.PHOTOGRAPHED, "saving the photograph")

    def _on_reported(self) -> None:
        symbol = self._reports.targets[-1].symbol
        self.finish(Outcome.COMPLETE, f"found id {symbol} ({NAMES[symbol]})")

    def _drive(self, event: Event, path: DrivePath, doing: str) -> None:
        self._fire(event, doing)
        self.motion.drive(path)

    def _fire(self, event: Event, doing: str) -> None:
        self._machine.fire(event, self.now_s)
        phase = PHASES[self._machine.state]
        self.emit(topics.MISSION_STATE, MissionState(self.name, phase, self.run, doing))

    def _fail(self, reason: str) -> None:
        self.finish(Outcome.FAILED, reason)
