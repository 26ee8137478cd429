"""The route mission on a floor: it visits named stops in turn, and charges when it must."""

import math
from random import Random

from paddock_core.errors import InputError
from paddock_core.geometry import Point, Pose
from paddock_core.path import DrivePath
from paddock_core.settings import Settings
from paddock_core.signals import Level
from paddock_core.site.floor import Advice
from paddock_core.site.floor_map import parse_floor_map
from paddock_core.site.route import RoutePhase, RouteState
from paddock_core.site.tour import Milestone, TourEvent
from paddock_core.state_machine import Machine
from paddock_missions.tour.claim import Claim
from paddock_missions.tour.driver import Driver
from paddock_missions.tour.inputs import Inputs
from paddock_missions.tour.scene import Scene
from paddock_missions.tour.site import Destination, TourSite
from paddock_missions.tour.states import STANDING, TEXTS, TRANSITIONS, Event, State
from paddock_missions.tour.trip import Trip
from paddock_ros import topics
from paddock_ros.component import Component

PERIOD_S = 0.2
# Two robots that meet are alike in all but chance, so each of these is drawn from a range.
_BLOCKED_LIMIT_S = (0.2, 1.6)
_RETRY_S = (0.3, 0.9)
_STUCK_LIMIT_S = (3.0, 9.0)
_LET_PASS_S = (1.0, 4.0)
# Whoever gave way comes last to its stop, and would be lowest in rank again in the next ring.
_HEAD_START_S = 5.0
_BLIND = "the scan has no echo from a wide stretch of the map's walls"
_OUTPUTS = (
    *(topics.SPEED_LIMIT, topics.ROUTE_STATE, topics.TOUR_EVENT),
    *(topics.FLOOR_LAYOUT, topics.FLOOR_WISH),
)


class Tour(Component):
    """`site` is the map at the start; the fleet bridge may send another."""

    def __init__(self, settings: Settings, site: TourSite | None = None) -> None:
        super().__init__("route", PERIOD_S, _OUTPUTS)
        if not settings.indoors:
            raise InputError(
                "a tour needs obstacle_stop.all_round and route.map_pose, as in service.yaml"
            )
        self._settings, self._rules = settings, settings.tour
        self._inputs, self._driver = Inputs(self, settings), Driver(self, settings)
        self._claim = claim = Claim()
        self._site, self._map_text, self._no_map = site, "", "the vehicle carries no map"
        self._machine, self._trip = Machine(TRANSITIONS, State.WAITING), Trip(ready_s=0.0)
        self._target: Destination | None = None  # None until the tour has begun on this map
        self._turn = 0
        self._shunned: set[Destination] = set()
        self._rng = Random(0)
        self._retry_at_s = self._stuck_limit_s = 0.0
        self._held = ""
        self.listen(topics.ROUTE_MAP, self._on_map)
        self.listen(topics.FLOOR_ANSWER, claim.hear_answer)
        self.listen(topics.FLOOR_STATUS, lambda status: claim.hear_status(status, self.now_s))

    @property
    def _state(self) -> State:
        return self._machine.state

    @property
    def _driving(self) -> bool:
        return self._driver.motion.driving

    def on_tick(self) -> None:
        fault, pose = self._inputs.fault(), self._inputs.locator.pose()
        scene = self._scene(pose)
        held = scene if isinstance(scene, str) else ""
        if held and held != self._held:
            self.log(Level.INFO, f"HELD: {held}")
        self._held = held
        if isinstance(scene, str):
            self._driver.halt()
            self._driver.motion.watch()
        else:
            self._act(scene, self._target or self._begin(scene))
        known = pose if isinstance(pose, Pose) else None
        self.emit(topics.FLOOR_WISH, self._claim.wish(known, self._state in STANDING, not held))
        self.emit(topics.ROUTE_STATE, self._report(fault))

    def _scene(self, pose: Pose | str) -> Scene | str:
        if self._site is None:
            return self._no_map
        view = self._inputs.view()
        if isinstance(pose, str):
            return pose
        if isinstance(view, str):
            return view
        if not self._driving and not self._site.planner.area.holds(pose.point):
            return "outside the map's area"
        scene = Scene(self._site, self._settings, pose, *view)
        return _BLIND if scene.blind else scene

    def _begin(self, scene: Scene) -> Destination:
        # No two robots start in one place, so no two draw the same numbers.
        self._rng = Random(repr(scene.pose))
        self.emit(topics.FLOOR_LAYOUT, scene.site.layout)
        distances_m = [math.dist(stop.point, scene.pose.point) for stop in scene.site.order]
        self._turn = distances_m.index(min(distances_m))
        return self._next(scene, turns=0)

    def _next(self, scene: Scene, turns: int) -> Destination:
        """Be ready for a stop so many turns on, or for a charger first."""
        site, charge_pct = scene.site, self._inputs.charge_pct()
        self._turn = (self._turn + turns) % len(site.order)
        low = charge_pct is not None and max(charge_pct, 0.0) < self._rules.charge_below_pct
        if low and not site.chargers:
            self.log(Level.WARN, "The battery is low, and the map has no charger")
        if self._shunned.issuperset(site.chargers) or not low:
            self._shunned = set()
        chargers = [c for c in site.chargers if c not in self._shunned] if low else []
        targets = chargers or [site.order[self._turn]]
        self._claim.make(targets, scene.pose.point)
        self._trip, self._target = Trip(ready_s=self.now_s, to_charger=bool(chargers)), targets[0]
        self._fire(Event.NEXT)
        return targets[0]

    def _act(self, scene: Scene, target: Destination) -> None:
        advice, advised = self._claim.advice(self.now_s)
        if advised not in (None, target) and self._state not in STANDING:
            self._target, self._trip.least_m = (target := advised or target), math.inf
            self._driver.halt()
        if self._state is State.WAITING and advice is Advice.GO:
            self._fire(Event.CLEARED)
        elif self._state is State.DRIVING and advice is not Advice.GO:
            self._fire(Event.REFUSED)
        if self._driving and self._state is not State.WAITING:
            self._driver.mind(scene, self._inputs.permit.speed_share)
        self._driver.motion.watch()
        displaced = math.dist(scene.pose.point, target.point) > 2 * self._rules.tolerance_m
        if self._state is State.WAITING:
            self._wait(scene, target, advice)
        elif self._state is State.DRIVING:
            self._approach(scene, target)
        elif self._state in STANDING and displaced:
            self._claim.make([target], scene.pose.point)
            self._fire(Event.DISPLACED)
        elif self._state is State.SERVING:
            self._serve(scene, target)
        elif self._state is State.CHARGING:
            self._charge(scene, target)
        else:
            self._withdraw(scene, target)

    def _wait(self, scene: Scene, target: Destination, advice: Advice) -> None:
        self._driver.halt()
        if advice is Advice.IDLE or not self._ready():
            return
        charger, clearance_m = self._trip.to_charger, self._claim.clearance_m(self.now_s)
        if advice is Advice.FALL_BACK and charger:
            self._next(scene, turns=0)
        elif advice is Advice.FALL_BACK:
            self._give_up(scene, target, "the wait ran out")
        elif advice is Advice.GIVE_WAY and not charger:
            self._give_way(scene, target)
        # A wait for a charger is long, and must not keep others from a stop.
        elif advice is not Advice.WAIT or (
            charger and scene.site.nearest_m(scene.pose.point) < clearance_m
        ):
            self._back_off(scene, target)

    def _approach(self, scene: Scene, target: Destination) -> None:
        trip, area, here = self._trip, scene.site.planner.area, scene.pose.point
        away_m = area.walk_m(target.point)[area.cell(here)]
        trip.note(here, away_m, PERIOD_S if self._inputs.locator.stands else 0.0)
        if not self._ready():
            return
        if math.dist(here, target.point) <= self._rules.tolerance_m:
            self._arrive(target)
            return
        if trip.lost_s > self._rules.patience_s:
            self._give_up(scene, target, self._driver.fault or "the way stays blocked")
            return
        taken, stuck = scene.taken(target.point), trip.stuck_s > self._stuck_limit_s
        # To queue for a place is not to be stuck, unless it is done on top of another.
        queuing = taken and scene.site.nearest_m(here) > 2 * self._settings.vehicle.length_m
        yields = trip.searched_hard and not trip.holds_ground(scene.has_right_of_way)
        if stuck and taken and trip.to_charger and len(self._claim.targets) > 1:
            self._give_up(scene, target, "it is taken")
        elif stuck and yields and not queuing:
            self._back_off(scene, target)
        else:
            onward = self._onward(scene)
            trip.searched_hard |= stuck
            if taken:
                path = scene.path_to_queue(target.point, onward)
            elif (path := scene.path_to(target.point, onward, hard=stuck)) is None:
                trip.note_blocked(scene.free_m(target.point))
            self._drive(path, target)

    def _arrive(self, target: Destination) -> None:
        if self._trip.to_charger:
            self._fire(Event.AT_CHARGER)
            self._trip.best_charge_pct = -math.inf
            self._tell(Milestone.CHARGING, target)
        else:
            self._fire(Event.AT_STOP)

    def _serve(self, scene: Scene, target: Destination) -> None:
        served_s, order = self._machine.entered_s + self._rules.dwell_s, scene.site.order
        if self.now_s + PERIOD_S / 2 >= served_s:
            self._tell(Milestone.SERVED, target)
            self._next(scene, turns=1)
        elif self._trip.gave_way and self.now_s >= served_s - _HEAD_START_S:
            self._claim.make([order[(self._turn + 1) % len(order)]], scene.pose.point, early=True)

    def _charge(self, scene: Scene, target: Destination) -> None:
        charge_pct = self._inputs.charge_pct() or 0.0
        if charge_pct >= self._rules.charged_pct:
            self._tell(Milestone.CHARGED, target)
            self._next(scene, turns=0)
        elif charge_pct > self._trip.best_charge_pct + 0.5:
            self._trip.best_charge_pct = charge_pct
            self._fire(Event.CHARGE_ROSE)
        elif self.now_s > self._machine.entered_s + self._rules.charge_timeout_s:
            self._give_up(scene, target, "it does not charge")

    def _give_up(self, scene: Scene, target: Destination, why: str) -> None:
        self._tell(Milestone.FELL_BACK, target, why)
        if self._trip.to_charger:
            self._shunned.add(target)
            self._next(scene, turns=0)
            return
        peers, onward = self._claim.peers(self.now_s), self._onward(scene)
        self._claim.make((), scene.pose.point)
        self._fire(Event.GIVE_UP)
        way = scene.path_to_fallback(target.point, onward, peers)
        self._leave_by(way or self._refuge(scene, target), target)

    def _give_way(self, scene: Scene, target: Destination) -> None:
        """It parks as for a fallback, but keeps its claim: a ring costs no stop its visit."""
        peers, onward = self._claim.peers(self.now_s), self._onward(scene)
        way = scene.path_to_fallback(target.point, onward, peers, self._clear_m())
        if way := way or self._refuge(scene, target):
            self._tell(Milestone.FELL_BACK, target, "it gives way in a ring")
            self._fire(Event.IN_THE_WAY)
            self._leave_by(way, target)
            self._trip.let_pass_s, self._trip.gave_way = 0.0, True
        else:
            self._drive(None, target)

    def _back_off(self, scene: Scene, target: Destination) -> None:
        if way := self._refuge(scene, target):
            self._trip.back_offs += 1
            self._tell(Milestone.BACKED_OFF, target)
            self._fire(Event.IN_THE_WAY)
            self._leave_by(way, target)
        else:
            self._drive(None, target)
        self._trip.stuck_s, self._trip.searched_hard = 0.0, False

    def _refuge(self, scene: Scene, target: Destination) -> tuple[Point, DrivePath] | None:
        return scene.path_to_refuge(target.point, self._trip.trail, self._clear_m(), self._rng)

    def _clear_m(self) -> float:
        """How far from a place it must park, so as not to hold it."""
        return self._claim.clearance_m(self.now_s) + 2 * self._rules.tolerance_m

    def _leave_by(self, way: tuple[Point, DrivePath] | None, target: Destination) -> None:
        self._trip.spot, path = way or (None, None)
        self._drive(path, target)
        self._trip.stuck_s = 0.0
        # The other has about as far to come as this one has to go.
        crossing_s = (path.length_m if path else 0.0) / self._settings.vehicle.top_speed_mps
        self._trip.let_pass_s = self._rng.uniform(*_LET_PASS_S) + crossing_s

    def _withdraw(self, scene: Scene, target: Destination) -> None:
        """Drive to the spot, or for as long as that is possible, and then go on."""
        trip, here = self._trip, scene.pose.point
        trip.stuck_s += PERIOD_S if self._inputs.locator.stands else 0.0
        if not self._ready():
            return
        near_m = self._settings.vehicle.length_m / 2
        if trip.spot and math.dist(here, trip.spot) > near_m and trip.stuck_s < self._stuck_limit_s:
            self._drive(scene.path_to(trip.spot, None, hard=False), target)
        elif self._state is State.FALLING_BACK:
            self._next(scene, turns=1)
        elif self._state is State.BACKING_OFF:
            trip.spot = None
            self._fire(Event.OUT_OF_THE_WAY)
        elif self.now_s >= self._machine.entered_s + trip.let_pass_s:
            trip.lost_s, trip.stuck_s = trip.lost_s + trip.stuck_s, 0.0
            self._fire(Event.WAITED)

    def _ready(self) -> bool:
        """Paths are planned only at rest."""
        at_rest = not self._driving and self._inputs.locator.stands
        return at_rest and self.now_s >= self._retry_at_s

    def _drive(self, path: DrivePath | None, target: Destination) -> None:
        self._retry_at_s = self.now_s + self._rng.uniform(*_RETRY_S)
        if path is None:
            return
        self._trip.free_m = math.inf
        blocked_limit_s = self._rng.uniform(*_BLOCKED_LIMIT_S)
        self._driver.drive(path, self._inputs.permit.speed_share, blocked_limit_s)
        if not self._trip.set_off:
            self._trip.set_off = True
            self._tell(Milestone.SET_OFF, target)

    def _onward(self, scene: Scene) -> Point:
        order = scene.site.order
        return order[(self._turn + (not self._trip.to_charger)) % len(order)].point

    def _fire(self, event: Event) -> None:
        self._machine.fire(event, self.now_s)
        # These two only restart the clock of what the robot is doing already.
        if event not in (Event.CHARGE_ROSE, Event.OUT_OF_THE_WAY):
            self._stuck_limit_s = self._rng.uniform(*_STUCK_LIMIT_S)

    def _tell(self, milestone: Milestone, target: Destination, detail: str = "") -> None:
        after_s = self.now_s - self._trip.ready_s
        self.emit(topics.TOUR_EVENT, TourEvent(milestone, target.name, after_s, detail))
        level = Level.WARN if milestone is Milestone.FELL_BACK else Level.INFO
        self.log(level, ": ".join(filter(None, (f"{milestone.value} {target.name}", detail))))

    def _on_map(self, text: str) -> None:
        if text == self._map_text:
            return
        self._map_text, self._target, self._shunned = text, None, set()
        self._driver.halt()
        self._claim.make((), (0.0, 0.0))
        try:
            self._site = TourSite(parse_floor_map(text.encode()), self._settings)
        except InputError as error:
            self._site, self._no_map = None, f"the map cannot be used: {error}"

    def _report(self, fault: str) -> RouteState:
        if fault:
            return RouteState(RoutePhase.FAILED, fault)
        if self._held or self._target is None:
            return RouteState(RoutePhase.HELD, self._held)
        detail = f"{TEXTS[self._state]} {self._target.name}"
        if self._state is State.WAITING:
            return RouteState(RoutePhase.WAITING, f"{detail}: {self._claim.cause()}")
        return RouteState(RoutePhase.DRIVING if self._driving else RoutePhase.WAITING, detail)
