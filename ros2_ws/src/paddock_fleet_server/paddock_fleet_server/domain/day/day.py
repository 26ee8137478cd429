"""One facility's day. It works once a second, and does nothing for a single message."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from paddock_core.errors import InputError
from paddock_fleet_protocol.definition import CommandName, Doing, Event, Feature
from paddock_fleet_server.domain.carts.activity import Activity
from paddock_fleet_server.domain.carts.cart import Cart, TrackedCommand
from paddock_fleet_server.domain.commands.command_states import OPEN, CommandEvent
from paddock_fleet_server.domain.commands.errands import ERRANDS
from paddock_fleet_server.domain.commands.sender import CommandSender
from paddock_fleet_server.domain.commands.settings_sync import SettingsSync
from paddock_fleet_server.domain.day.activities import QUEUE_GAP_M, Activities
from paddock_fleet_server.domain.day.conduct import Conduct, behind_s
from paddock_fleet_server.domain.day.errands import Errands
from paddock_fleet_server.domain.day.handover import WAY, Handover
from paddock_fleet_server.domain.day.logbook import QUARTER_MS, Logbook
from paddock_fleet_server.domain.day.queues import MOVES_UP, Queues
from paddock_fleet_server.domain.day.recharging import changes_goal
from paddock_fleet_server.domain.day.roads import Roads
from paddock_fleet_server.domain.day.round_book import RoundBook
from paddock_fleet_server.domain.day.rounds import Rounds
from paddock_fleet_server.domain.day.routing import TAKES_WAYS, Routing
from paddock_fleet_server.domain.day.sighting import Sighting, Sightings
from paddock_fleet_server.domain.day.starter import Starter
from paddock_fleet_server.domain.day.trip import Trip
from paddock_fleet_server.domain.day.trips import Trips
from paddock_fleet_server.domain.day.zones import Zones
from paddock_fleet_server.domain.output.alarms import Alarms
from paddock_fleet_server.domain.output.outbox import Outbox
from paddock_fleet_server.domain.records import (
    AlarmKind,
    Now,
    RoundRecord,
    RoundState,
    Saved,
    State,
)
from paddock_fleet_server.domain.steps import in_groups
from paddock_maps.roads.network import Network, Stretches

PERIOD_S = 1.0
_SAVE_EVERY_MS = QUARTER_MS // 15
_CARTS_IN_A_STEP, _CARTS_IN_A_TURN, _MOST_TURNS = 50, 300, 3
_QUEUE_EVENTS = "BLOCKED", "ROUTE_HELD", "FIELD_VIOLATION"
_HEADS_A_QUEUE = Activity.WAITING, Activity.PAUSED, Activity.QUEUEING, Activity.CHARGING
_CREEPING_GAP_S, _SURE_RETRIES = 1.5, 3
# In a cart's `memory`. A cart forgets a pause when it restarts.
_PAUSED = "paused"


@dataclass(frozen=True, slots=True, kw_only=True)
class RoundProgress:
    """`behind_s` is negative while the present hole still has time."""

    suspended: bool
    waits_for: str | None
    course: str | None = None
    hole: int | None = None
    holes_done: int = 0
    holes: int
    behind_s: float | None = None
    left_m: float | None = None


class Day:
    def __init__(
        self,
        facility: str,
        outbox: Outbox,
        carts: Mapping[str, Cart],
        sender: CommandSender,
        settings: SettingsSync,
        alarms: Alarms,
        saved: Saved,
        now: Now,
    ) -> None:
        self._outbox, self._carts, self._sender, self._alarms = outbox, carts, sender, alarms
        self.zones = Zones(facility, outbox, carts, saved.zones, now)
        self._book = book = RoundBook(outbox, alarms, saved.rounds)
        handover = Handover(sender, settings, alarms)
        self._trips = trips = Trips(sender, handover, book, outbox.new_id, carts.values())
        self._fail_orphans(now)
        self._sightings = sightings = Sightings()
        self._watched: dict[Cart, tuple[Sighting, Logbook, Conduct]] = {}
        self._routing: Routing | None = None
        self.rounds = Rounds(book, trips, sightings, carts, self._need_routing, outbox.new_id)
        self._errands = Errands(sender, book, trips, sightings, self._need_routing)
        self._starter = Starter(book, trips, sightings, carts, alarms)
        self._queues = Queues(trips, book, sightings)
        self._activities = Activities(trips, sightings, alarms)
        self._activities.restore()
        self._avoided: Stretches = {}
        self._saved_ms, self._ticked_s, self._turn = now.wall_ms, now.s, 0
        for cart in carts.values():
            cart.has_plans = self._has_plans(cart)

    def use_map(self, network: Network, version: int) -> None:
        roads = Roads(network, version)
        self.zones.use(roads)
        self._routing = Routing(roads, self.zones, self._sightings, self._trips)
        self._trips.use(self._routing)

    def round_of(self, cart: Cart) -> RoundRecord | None:
        """The one under way, or else its next."""
        return next(iter(self._book.of(cart.id)), None)

    def progress(self, record: RoundRecord, now: Now) -> RoundProgress:
        cart = self._carts[record.cart]
        courses = self._routing.roads.site.courses if self._routing else {}
        holes = sum(len(courses[name].holes) for name in record.courses if name in courses)
        wait, trip = self._starter.waits.get(record.id), self._trips.get(cart)
        waits_for = wait.reason if wait else None
        if trip is None or trip.round_id != record.id:
            suspended = cart.held or cart.lacks_leave
            return RoundProgress(suspended=suspended, waits_for=waits_for, holes=holes)
        suspended = cart.held or cart.activity is Activity.SUSPENDED
        if cart.reported.get("doing") == Doing.CLOSED_ROAD:
            reopened = cart.reported.get("road_reopened")
            waits_for = "it waits for a proceed" if reopened else "the road is closed"
        return RoundProgress(
            suspended=suspended,
            waits_for="it waits for a resume" if suspended else waits_for or trip.hindrance,
            course=trip.courses[0] if trip.courses else None,
            hole=trip.hole[1] if trip.hole else None,
            holes_done=trip.holes_done,
            holes=holes,
            behind_s=behind_s(record, trip),
            left_m=round(cart.way.left_m, 1) if cart.way else None,
        )

    def check(self, cart: Cart, name: str, now: Now) -> None:
        if name == WAY:
            raise InputError("the server plans ways itself: give a round, go_home or charge")
        if name in ERRANDS and cart.online:
            try:
                self._errands.trip_for(cart, name, "", now)
            except InputError as error:
                raise InputError(f"{cart.id} cannot {name.replace('_', ' ')}: {error}") from error

    def errand_order(self, name: str) -> list[Cart]:
        return self._errands.order(self._carts.values(), name)

    def errand_warnings(self, carts: Sequence[Cart], name: str) -> list[str]:
        return self._errands.warnings(carts) if name in ERRANDS else []

    def given(self, cart: Cart, command: TrackedCommand, now: Now) -> None:
        """By a person."""
        name = command.record.name
        if name in ERRANDS:
            self._errands.give(cart, command, now)
        elif name == CommandName.SET_COURSE:
            reason = f"{command.record.issued_by} gave {name}"
            self._errands.cancel_rounds(cart, reason, now)
            cart.memory.pop(MOVES_UP, None)
            self._trips.end(cart, reason, now, withdraw=False)
            self._sender.supersede(cart, WAY, reason, now)
        elif name == CommandName.PAUSE:
            self._sender.supersede(cart, CommandName.GO_ON, "a pause followed it", now)
            cart.memory[_PAUSED] = True
            cart.save()
        elif name == CommandName.GO_ON:
            self._sender.supersede(cart, CommandName.PAUSE, "go_on followed it", now)
            cart.memory.pop(_PAUSED, None)
            cart.save()

    def stopped_by_players(self, cart: Cart, now: Now) -> None:
        text = "its players have stopped it, so it waits for a resume"
        self._alarms.open(cart.id, AlarmKind.STOPPED_BY_PLAYERS, text, now)

    def explains(self, cart: Cart, event: Event) -> bool:
        """Whether the event says only that the cart queues."""
        if event.code not in _QUEUE_EVENTS or (cart not in self._trips):
            return False
        gap_m = cart.headway.gap_m if cart.headway else None
        return gap_m is not None and gap_m <= QUEUE_GAP_M

    def is_in_a_queue(self, cart: Cart) -> bool:
        """Where carts are meant to be close: at home, or at walking pace on a trip."""
        sighting, headway = self._sightings.get(cart), cart.headway
        in_lane, has_trip = sighting is not None and sighting.lane is not None, cart in self._trips
        if headway is None or (in_lane and has_trip):
            return True
        leader = self._carts.get(headway.leader or "")
        waits = leader is not None and leader.activity in _HEADS_A_QUEUE
        speed_mps = (cart.position.speed_mps if cart.position else None) or 0.0
        creeps = (headway.gap_m or 0.0) >= _CREEPING_GAP_S * speed_mps
        return creeps and (in_lane or has_trip or waits)

    def forget(self, cart: Cart, now: Now) -> None:
        for each in self._book.of(cart.id):
            self._book.end(each.id, RoundState.CANCELLED, "the cart was retired", None, now)
        self._trips.end(cart, "the cart was retired", now, withdraw=False)
        if watched := self._watched.pop(cart, None):
            watched[1].save(now)
        self._sightings.pop(cart, None)

    def flush(self, now: Now) -> None:
        for _ in self._save(now):
            pass

    def steps(self, now: Now) -> Iterator[None]:
        self.zones.tick(now)
        if now.wall_ms // _SAVE_EVERY_MS != self._saved_ms // _SAVE_EVERY_MS:
            yield from self._save(now)
        passed_s, self._ticked_s = now.s - self._ticked_s, now.s
        for some in in_groups(self._due_carts(), _CARTS_IN_A_STEP):
            for cart in some:
                if not cart.retired:
                    self._watch(cart, passed_s, now)
            yield
        self._activities.judge_halted(now)
        if self._routing is None:
            return
        if self._routing.roads.lanes:
            self._queues.tick(self._routing, now)
            yield
        yield from self._starter.tick(self._need_routing, now)
        closed, newly_closed = self.zones.closed, self.zones.closed is not self._avoided
        self._avoided = closed
        for number, cart in enumerate(list(self._trips), 1):
            if trip := self._trips.get(cart):
                if newly_closed and closed:
                    self._trips.avoid(self._sightings[cart], trip, self._routing, closed)
                record = self._book.open.get(trip.round_id or "")
                returns = record is not None and record.state is RoundState.RETURNING
                if returns and changes_goal(self._routing, self._sightings[cart], trip, now.s):
                    self._trips.replan(cart, trip)
                plans = trip.outdated or newly_closed
                self._trips.drive(self._sightings[cart], trip, self._routing, now)
                if plans or number % _CARTS_IN_A_STEP == 0:
                    yield

    def _due_carts(self) -> list[Cart]:
        """In a large fleet, those with no round or trip take turns."""
        turns = min(1 + len(self._carts) // _CARTS_IN_A_TURN, _MOST_TURNS)
        turn = self._turn = (self._turn + 1) % turns
        return [
            cart
            for number, cart in enumerate(self._carts.values())
            if number % turns == turn or cart.has_plans or cart in self._trips
        ]

    def _fail_orphans(self, now: Now) -> None:
        """Rounds are stored with their carts, so only a database that was edited has any."""
        for record in list(self._book.open.values()):
            cart = self._carts.get(record.cart)
            trip = self._trips.get(cart) if cart else None
            has_trip = trip is not None and trip.round_id == record.id
            if cart is None or not (has_trip or record.state is RoundState.SCHEDULED):
                self._book.end(record.id, RoundState.FAILED, "its way was not stored", None, now)

    def _watch(self, cart: Cart, passed_s: float, now: Now) -> None:
        if (watched := self._watched.get(cart)) is None:
            sighting = self._sightings[cart]
            watched = sighting, Logbook(sighting, self._outbox), Conduct(cart, self._alarms)
            self._watched[cart] = watched
        sighting, logbook, conduct = watched
        roads, trip = self._routing.roads if self._routing else None, self._trips.get(cart)
        sighting.update(roads, now.s)
        if trip is None:
            self._trips.idle(cart, now)
        if cart.way is not None and trip is not None:
            self._trips.follow(sighting, trip, logbook, now)
        elif roads is not None:
            logbook.freely(roads.site, now)
        logbook.charge(trip)
        cart.has_plans = self._has_plans(cart)
        if cart.barred:
            cart.leave = None
        self._activities.judge(sighting, roads, now)
        conduct.judge(roads.site if roads else None, self.zones, now)
        conduct.judge_pace(self._pace(cart, trip, passed_s) if trip else None, now)
        if "features" in cart.reported and cart.online:
            self._restate(cart, now)

    def _pace(self, cart: Cart, trip: Trip, passed_s: float) -> float | None:
        """Time under a stop, or before a closed road, is not the players' doing."""
        record = self._book.open.get(trip.round_id or "")
        if record is None or trip.playing_s is None:
            return None
        if cart.online and not cart.held and cart.reported.get("doing") != Doing.CLOSED_ROAD:
            trip.playing_s += passed_s
        return behind_s(record, trip)

    def _restate(self, cart: Cart, now: Now) -> None:
        if TAKES_WAYS not in cart.memory and cart.has(Feature.WAYS):
            cart.memory[TAKES_WAYS] = True
            cart.save()
        if cart.has(Feature.ZONES):
            self.zones.repeat(cart, now)
        # Once its status cannot be from before the command, that is as good as a lost answer.
        name = CommandName.PAUSE if cart.reported.get("paused") else CommandName.GO_ON
        given = cart.commands.get(name)
        if given and given.record.state is State.SENT and given.retries >= _SURE_RETRIES:
            self._sender.fire(given, CommandEvent.DONE, None, now)
        if _PAUSED in cart.memory and cart.reported.get("paused") is False:
            last = cart.commands.get(CommandName.PAUSE)
            settled = last is None or last.record.state not in OPEN
            if settled and (last is None or now.s - last.sent_at_s >= cart.limits.retry_every_s):
                command = self._sender.repeat(cart.id, CommandName.PAUSE, {}, now)
                self._sender.take_place(cart, command, now)
                self._sender.send(cart, command, now)

    def _has_plans(self, cart: Cart) -> bool:
        trip = self._trips.get(cart)
        return (trip is not None and not trip.arrived) or self._book.has(cart.id)

    def _save(self, now: Now) -> Iterator[None]:
        """A cart's place on its way and its distance are stored together, so a crash loses none."""
        self._saved_ms = now.wall_ms
        for some in in_groups(list(self._watched), 2 * _CARTS_IN_A_STEP):
            for cart in some:
                if (watched := self._watched.get(cart)) and watched[1].save(now):
                    self._trips.save(cart)
            yield

    def _need_routing(self) -> Routing:
        if self._routing is None:
            raise InputError("no map is published")
        return self._routing
