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
from paddock_missions.tour.claim import Claim
from paddock_missions.tour.driver import Pilot
from paddock_missions.tour.inputs import Senses
from paddock_missions.tour.scene import Ways
from paddock_missions.tour.site import Target, TourSite
from paddock_missions.tour.states import STANDING, TRANSITIONS, Event, Step
from paddock_missions.tour.trip import Errand
from paddock_ros import topics
from paddock_ros.component import Component
from paddock_ros.topics import FOLLOW_PATH

PERIOD_S = 0.2
# Two robots that meet are alike in all but chance, so each of these is drawn from a range.
_BIDE_S = (0.2, 1.6)
_RETRY_S = (0.3, 0.9)
_FUSE_S = (3.0, 9.0)
_REST_S = (1.0, 4.0)
# Whoever gave way comes last to its stop, and would be lowest in rank again in the next ring.
_HEAD_START_S = 5.0
_OUTPUTS = (
    *(topics.MAP_TO_ODOM, topics.SPEED_LIMIT, topics.ROUTE_STATE, topics.TOUR_EVENT),
    *(topics.FLOOR_LAYOUT, topics.FLOOR_WISH, FOLLOW_PATH.request, FOLLOW_PATH.cancel),
    topics.ESTOP,
)


class Tour(Component):
    """`site` is the map at the start; the fleet bridge may send another."""

    def __init__(self, settings: Settings, site: TourSite | None = None) -> None:
        super().__init__("route", PERIOD_S, _OUTPUTS)
        if not (settings.obstacle_stop.all_round and settings.route.map_pose):
            raise InputError(
                "a tour needs obstacle_stop.all_round and route.map_pose, as in service.yaml"
            )
        self._settings, self._rules = settings, settings.tour
        self._senses, self._pilot = Senses(self, settings), Pilot(self, settings)
        self._claim = claim = Claim()
        self._site, self._map_text, self._no_map = site, "", "the vehicle carries no map"
        self._step, self._errand = Step.WAITING, Errand(0.0)
        self._target: Target | None = None  # None until the tour has begun on this map
        self._turn = 0
        self._shunned: set[Target] = set()
        self._rng = Random(0)
        self._spot: Point | None = None
        self._retry_s = self._until_s = self._bide_s = self._fuse_s = self._best_pct = 0.0
        self._rest_s, self._held = 0.0, ""
        self.listen(topics.ROUTE_MAP, self._on_map)
        self.listen(topics.FLOOR_ANSWER, claim.hear_answer)
        self.listen(topics.FLOOR_STATUS, lambda status: claim.hear_status(status, self.now_s))

    def on_tick(self) -> None:
        fault, pose = self._senses.fault(), self._senses.locator.pose(self.now_s)
        ways = self._ways(pose)
        held = ways if isinstance(ways, str) else ""
        if held and held != self._held:
            self.log(Level.INFO, f"HELD: {held}")
        self._held = held
        if isinstance(ways, str):
            self._pilot.halt()
        else:
            self._act(ways, self._target or self._begin(ways))
        known = pose if isinstance(pose, Pose) else None
        self.emit(topics.FLOOR_WISH, self._claim.wish(known, self._step in STANDING, not held))
        self.emit(
            topics.ROUTE_STATE, RouteState(RoutePhase.FAILED, fault) if fault else self._state()
        )

    def _ways(self, pose: Pose | str) -> Ways | str:
        if self._site is None:
            return self._no_map
        view = self._senses.view()
        if isinstance(pose, str):
            return pose
        if isinstance(view, str):
            return view
        if not self._pilot.path and not self._site.planner.area.holds(pose.point):
            return "outside the map's area"
        ways = Ways(self._site, self._settings, pose, *view)
        return "the scan has no echo from a wide stretch of the map's walls" if ways.blind else ways

    def _begin(self, ways: Ways) -> Target:
        # No two robots start in one place, so no two draw the same numbers.
        self._rng, order = Random(repr(ways.pose)), ways.site.order
        self.emit(topics.FLOOR_LAYOUT, ways.site.layout)
        self._turn = min(
            range(len(order)), key=lambda n: math.dist(order[n].point, ways.pose.point)
        )
        return self._next(ways, turns=0)

    def _next(self, ways: Ways, turns: int) -> Target:
        """Be ready for a stop so many turns on, or for a charger first."""
        site, charge_pct = ways.site, self._senses.charge_pct()
        self._turn = (self._turn + turns) % len(site.order)
        low = charge_pct is not None and max(charge_pct, 0.0) < self._rules.charge_below_pct
        if low and not site.chargers:
            self.log(Level.WARN, "The battery is low, and the map has no charger")
        if self._shunned.issuperset(site.chargers) or not low:
            self._shunned = set()
        chargers = [c for c in site.chargers if c not in self._shunned] if low else []
        targets = chargers or [site.order[self._turn]]
        self._claim.make(targets, ways.pose.point)
        self._errand, self._target = Errand(self.now_s, bool(chargers)), targets[0]
        self._fire(Event.NEXT)
        return targets[0]

    def _act(self, ways: Ways, target: Target) -> None:
        advice, advised = self._claim.advice(self.now_s)
        if advised not in (None, target) and self._step not in STANDING:
            self._target, self._errand.least_m = (target := advised or target), math.inf
            self._pilot.halt()
        if self._step is Step.WAITING and advice is Advice.GO:
            self._fire(Event.CLEARED)
        elif self._step is Step.DRIVING and advice is not Advice.GO:
            self._fire(Event.REFUSED)
        if self._pilot.path and self._step is not Step.WAITING:
            self._pilot.watch(ways.site.planner, ways.seen, self._senses.speed_share, self._bide_s)
        if self._step is Step.WAITING:
            self._wait(ways, target, advice)
        elif self._step is Step.DRIVING:
            self._approach(ways, target)
        elif self._step in STANDING:
            self._stand(ways, target)
        else:
            self._withdraw(ways, target)

    def _wait(self, ways: Ways, target: Target, advice: Advice) -> None:
        self._pilot.halt()
        if advice is Advice.IDLE or not self._ready():
            return
        charger, clearance_m = self._errand.to_charger, self._claim.clearance_m(self.now_s)
        if advice is Advice.FALL_BACK and charger:
            self._next(ways, turns=0)
        elif advice is Advice.FALL_BACK:
            self._give_up(ways, target, "the wait ran out")
        elif advice is Advice.GIVE_WAY and not charger:
            self._give_way(ways, target)
        # A wait for a charger is long, and must not keep others from a stop.
        elif advice is not Advice.WAIT or (
            charger and ways.site.nearest_m(ways.pose.point) < clearance_m
        ):
            self._back_off(ways, target)

    def _approach(self, ways: Ways, target: Target) -> None:
        errand, area, here = self._errand, ways.site.planner.area, ways.pose.point
        away_m = area.walk_m(target.point)[area.cell(here)]
        errand.note(here, away_m, PERIOD_S if self._senses.locator.stands else 0.0)
        if not self._ready():
            return
        if math.dist(here, target.point) <= self._rules.tolerance_m:
            self._arrive(target)
            return
        if errand.lost_s > self._rules.patience_s:
            self._give_up(ways, target, self._pilot.fault or "the way stays blocked")
            return
        taken, stuck = ways.taken(target.point), errand.stuck_s > self._fuse_s
        # To queue for a place is not to be stuck, unless it is done on top of another.
        queuing = taken and ways.site.nearest_m(here) > 2 * self._settings.vehicle.length_m
        yields = errand.searched_hard and not errand.holds_ground(ways.has_right_of_way)
        if stuck and taken and errand.to_charger and len(self._claim.targets) > 1:
            self._give_up(ways, target, "it is taken")
        elif stuck and yields and not queuing:
            self._back_off(ways, target)
        else:
            onward, hard = self._onward(ways), stuck and not taken
            errand.searched_hard |= stuck
            if taken:
                self._drive(ways.to_queue(target.point, onward), target)
            else:
                path = ways.to(target.point, onward, hard)
                if path is None:
                    errand.note_blocked(ways.free_m(target.point))
                self._drive(path, target)

    def _arrive(self, target: Target) -> None:
        if self._errand.to_charger:
            self._fire(Event.AT_CHARGER)
            self._best_pct = -math.inf
            self._until_s = self.now_s + self._rules.charge_timeout_s
            self._tell(Milestone.CHARGING, target)
        else:
            self._fire(Event.AT_STOP)
            self._until_s = self.now_s + self._rules.dwell_s

    def _stand(self, ways: Ways, target: Target) -> None:
        charge_pct = self._senses.charge_pct() or 0.0
        if math.dist(ways.pose.point, target.point) > 2 * self._rules.tolerance_m:
            self._claim.make([target], ways.pose.point)
            self._fire(Event.DISPLACED)
        elif self._step is Step.SERVING:
            if self.now_s + PERIOD_S / 2 >= self._until_s:
                self._tell(Milestone.SERVED, target)
                self._next(ways, turns=1)
            elif self._errand.gave_way and self.now_s >= self._until_s - _HEAD_START_S:
                order = ways.site.order
                self._claim.make(
                    [order[(self._turn + 1) % len(order)]], ways.pose.point, early=True
                )
        elif charge_pct >= self._rules.charged_pct:
            self._tell(Milestone.CHARGED, target)
            self._next(ways, turns=0)
        elif charge_pct > self._best_pct + 0.5:
            self._best_pct, self._until_s = charge_pct, self.now_s + self._rules.charge_timeout_s
        elif self.now_s > self._until_s:
            self._give_up(ways, target, "it does not charge")

    def _give_up(self, ways: Ways, target: Target, why: str) -> None:
        self._tell(Milestone.FELL_BACK, target, why)
        if self._errand.to_charger:
            self._shunned.add(target)
            self._next(ways, turns=0)
            return
        peers, onward = self._claim.peers(self.now_s), self._onward(ways)
        self._claim.make((), ways.pose.point)
        self._fire(Event.GIVE_UP)
        way = ways.to_fallback(target.point, onward, peers)
        self._leave_by(way or self._refuge(ways, target), target)

    def _give_way(self, ways: Ways, target: Target) -> None:
        """It parks as for a fallback, but keeps its claim: a ring costs no stop its visit."""
        peers, onward = self._claim.peers(self.now_s), self._onward(ways)
        way = ways.to_fallback(target.point, onward, peers, self._clear_m())
        if way := way or self._refuge(ways, target):
            self._tell(Milestone.FELL_BACK, target, "it gives way in a ring")
            self._fire(Event.IN_THE_WAY)
            self._leave_by(way, target)
            self._rest_s, self._errand.gave_way = 0.0, True
        else:
            self._drive(None, target)

    def _back_off(self, ways: Ways, target: Target) -> None:
        if way := self._refuge(ways, target):
            self._errand.back_offs += 1
            self._tell(Milestone.BACKED_OFF, target)
            self._fire(Event.IN_THE_WAY)
            self._leave_by(way, target)
        else:
            self._drive(None, target)
        self._errand.stuck_s, self._errand.searched_hard = 0.0, False

    def _refuge(self, ways: Ways, target: Target) -> tuple[Point, DrivePath] | None:
        return ways.to_refuge(target.point, self._errand.trail, self._clear_m(), self._rng)

    def _clear_m(self) -> float:
        """How far from a place it must park, so as not to hold it."""
        return self._claim.clearance_m(self.now_s) + 2 * self._rules.tolerance_m

    def _leave_by(self, way: tuple[Point, DrivePath] | None, target: Target) -> None:
        self._spot, path = way or (None, None)
        self._drive(path, target)
        self._until_s = math.inf
        self._errand.stuck_s = 0.0
        # The other has about as far to come as this one has to go.
        crossing_s = (path.length_m if path else 0.0) / self._settings.vehicle.top_speed_mps
        self._rest_s = self._rng.uniform(*_REST_S) + crossing_s

    def _withdraw(self, ways: Ways, target: Target) -> None:
        """Drive to the spot, or for as long as that is possible, and then go on."""
        errand, here = self._errand, ways.pose.point
        errand.stuck_s += PERIOD_S if self._senses.locator.stands else 0.0
        if not self._ready():
            return
        near_m = self._settings.vehicle.length_m / 2
        if self._spot and math.dist(here, self._spot) > near_m and errand.stuck_s < self._fuse_s:
            self._drive(ways.to(self._spot, None, hard=False), target)
        elif self._step is Step.FALLING_BACK:
            self._next(ways, turns=1)
        elif self._until_s == math.inf:
            self._spot, self._until_s = None, self.now_s + self._rest_s
        elif self.now_s >= self._until_s:
            errand.lost_s, errand.stuck_s = errand.lost_s + errand.stuck_s, 0.0
            self._fire(Event.OUT_OF_THE_WAY)

    def _ready(self) -> bool:
        """Paths are planned only at rest."""
        at_rest = not self._pilot.path and self._senses.locator.stands
        return at_rest and self.now_s >= self._retry_s

    def _drive(self, path: DrivePath | None, target: Target) -> None:
        self._retry_s = self.now_s + self._rng.uniform(*_RETRY_S)
        if path is None:
            return
        self._errand.free_m = math.inf
        self._bide_s = self._rng.uniform(*_BIDE_S)
        self._pilot.drive(path, self._senses.speed_share)
        if not self._errand.set_off:
            self._errand.set_off = True
            self._tell(Milestone.SET_OFF, target)

    def _onward(self, ways: Ways) -> Point:
        order = ways.site.order
        return order[(self._turn + (not self._errand.to_charger)) % len(order)].point

    def _fire(self, event: Event) -> None:
        self._step = TRANSITIONS[self._step, event]
        self._fuse_s = self._rng.uniform(*_FUSE_S)

    def _tell(self, milestone: Milestone, target: Target, detail: str = "") -> None:
        after_s = self.now_s - self._errand.ready_s
        self.emit(topics.TOUR_EVENT, TourEvent(milestone, target.name, after_s, detail))
        level = Level.WARN if milestone is Milestone.FELL_BACK else Level.INFO
        self.log(level, ": ".join(filter(None, (f"{milestone.value} {target.name}", detail))))

    def _on_map(self, text: str) -> None:
        if text == self._map_text:
            return
        self._map_text, self._target, self._shunned = text, None, set()
        self._pilot.halt()
        self._claim.make((), (0.0, 0.0))
        try:
            self._site = TourSite(parse_floor_map(text.encode()), self._settings)
        except InputError as error:
            self._site, self._no_map = None, f"the map cannot be used: {error}"

    def _state(self) -> RouteState:
        if self._held or self._target is None:
            return RouteState(RoutePhase.HELD, self._held)
        detail = f"{self._step.value} {self._target.name}"
        if self._step is Step.WAITING:
            return RouteState(RoutePhase.WAITING, f"{detail}: {self._claim.cause()}")
        return RouteState(RoutePhase.DRIVING if self._pilot.path else RoutePhase.WAITING, detail)
