"""One facility: its carts, and what is done for them on each message and as time passes."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import msgspec

from paddock_core.errors import InputError
from paddock_core.plugins import plugin_failure
from paddock_core.settings.profiles import profile_settings
from paddock_core.site.site_map import SiteMap
from paddock_fleet_protocol.definition import (
    Ack,
    CommandName,
    Event,
    Position,
    Presence,
    ServerAlive,
    Severity,
    Status,
)
from paddock_fleet_protocol.ids import BROADCAST
from paddock_fleet_protocol.messages import Uplink
from paddock_fleet_server.domain.beacons import BEACON_PERIOD_S
from paddock_fleet_server.domain.carts.adapters import Adapters
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.carts.session import CURRENT, Verdict
from paddock_fleet_server.domain.carts.stop_states import StopState
from paddock_fleet_server.domain.commands.courses import course_problem
from paddock_fleet_server.domain.commands.router import CommandRouter
from paddock_fleet_server.domain.commands.sender import CommandSender
from paddock_fleet_server.domain.commands.settings_sync import SettingsSync
from paddock_fleet_server.domain.commands.stops import Stops
from paddock_fleet_server.domain.day import day
from paddock_fleet_server.domain.liveness import Liveness
from paddock_fleet_server.domain.output.alarms import Alarms
from paddock_fleet_server.domain.output.backlog import Tally
from paddock_fleet_server.domain.output.outbox import Outbox
from paddock_fleet_server.domain.records import (
    Args,
    CartRecord,
    FacilityMemory,
    LastReport,
    Now,
    Publication,
    Saved,
)
from paddock_fleet_server.domain.road_watch import RoadWatch
from paddock_fleet_server.domain.steps import in_groups, next_due_s
from paddock_maps.roads.network import Network

_TIMELY = (Position, Status, Presence)
_SWEEP_PERIOD_S = 0.25
_CARTS_IN_A_STEP = 50
LOAD_MAP = CommandName.LOAD_MAP


class Facility:
    def __init__(self, name: str, outbox: Outbox, saved: Saved, now: Now) -> None:
        self.name, self.outbox, self._limits = name, outbox, outbox.limits
        self.tally = Tally()
        self.site: SiteMap | None = None
        self.map_args: Args | None = None
        self.alarms = Alarms(name, outbox, saved.alarms)
        self.memory = dict(saved.memory)
        self._published = dict(saved.published)
        self._new_cart = partial(Cart, name, self._limits, outbox.backlog.keep)
        self.adapters = Adapters(outbox)
        self.stored_dialects = {each.dialect for each in saved.carts}
        sender = CommandSender(name, outbox, self.alarms, self.adapters, saved.command_seq)
        self.stops = Stops(sender, self.alarms)
        self._settings = SettingsSync(sender, lambda: self.site)
        known = [self._restored(each, saved.track_ends.get(each.id), now) for each in saved.carts]
        self.carts = {cart.id: cart for cart in known if not cart.retired}
        self.retired = {cart.id: cart for cart in known if cart.retired}
        self.day = day.Day(
            name, outbox, self.carts, sender, self._settings, self.alarms, saved, now
        )
        self.commands = CommandRouter(
            outbox.instance, sender, self.stops, self._settings, self.day.given
        )
        self.liveness = Liveness(self.alarms, self.commands, self.stops, lambda: self.site, now.s)
        self._road_watch = RoadWatch(outbox, self.alarms, self.carts, self.day.is_in_a_queue)
        self.commands.restore(self.carts, saved.commands, now)
        self._beacon_at_s = self._headway_at_s = self._sweep_at_s = self._day_at_s = now.s
        self._pass_at_s = now.s + self._limits.settings_pass_s

    def start(self) -> None:
        """Call it once the facility has its map, and before another can be published."""
        for dialect in self.outbox.dialects.installed:
            try:
                if maker := dialect.adapters(self):
                    self.adapters.makers[dialect.name] = maker
            except Exception as error:
                raise plugin_failure("dialect", dialect.name, error) from error
        self.adapters.awaited.clear()

    def admit(self, cart_id: str) -> Cart:
        if cart := self.carts.get(cart_id):
            return cart
        if len(self.carts) >= self._limits.carts_per_facility:
            raise InputError(f"{self.name} has its {self._limits.carts_per_facility} carts already")
        self.retired.pop(cart_id, None)
        cart = self.carts[cart_id] = self._new_cart(cart_id)
        if self.map_args is not None:
            cart.wanted[LOAD_MAP] = self.map_args
        cart.save()
        return cart

    def retire(self, cart: Cart, now: Now) -> None:
        """Forget all but its history. If it speaks again it is a new cart, which a stop reaches."""
        self.commands.forget(cart, now)
        self.day.forget(cart, now)
        for alarm in [alarm for alarm in self.alarms if alarm.cart == cart.id]:
            self.alarms.close(cart.id, alarm.kind, now, alarm.subject)
        cart.remember(now)
        left = self._new_cart(cart.id, cart.dialect, retired=True)
        left.recall(cart.last_report or LastReport(None, 0), now)
        # A tick that is under way may still hold it.
        cart.dialect, cart.online, cart.position, cart.wanted = None, False, None, {}
        cart.retired, cart.stop_state = True, StopState.NONE
        self.carts.pop(cart.id, None)
        self.retired[cart.id] = left
        left.save()

    def remember(self, key: str, value: Any) -> None:
        """Store something in `memory`, for a dialect's adapter."""
        self.memory[key] = value
        self.outbox.backlog.keep(FacilityMemory(self.name, dict(self.memory)))

    def use_map(self, site: SiteMap, args: Args, network: Network | None = None) -> None:
        """`args` are those of `load_map`, whose address may be new.

        `network` is the map's, for the fleet's vehicles. By default they are of the cart profile.
        """
        network = network or Network(site, profile_settings("cart").vehicle.min_radius_m)
        self._road_watch.use_map(network)
        self.day.use_map(network, args["version"])
        self.site, self.map_args = site, args
        self._published[args["version"]] = args["sha256"]
        for cart in self.carts.values():
            cart.stations_m = {}
            wanted = cart.wanted.get(LOAD_MAP)
            meant = wanted and self.load_args(wanted["version"])
            if wanted is None or wanted != meant:
                self._settings.want(cart, LOAD_MAP, meant or args)

    def load_args(self, version: object) -> Args | None:
        """The arguments of `load_map` for a version that has been published."""
        if self.map_args is None or not isinstance(version, int) or version not in self._published:
            return None
        url = f"{self.map_args['url'].rpartition('/')[0]}/{version}"
        return {"version": version, "sha256": self._published[version], "url": url}

    def publish_map(
        self, site: SiteMap, args: Args, by: str, now: Now, network: Network | None = None
    ) -> None:
        self.use_map(site, args, network)
        publication = Publication(self.name, self.outbox.new_id(now), args["version"], now.wall_ms)
        self.outbox.backlog.keep(publication)
        for cart in self.carts.values():
            # Also of a cart whose dialect has no such command: its next firmware may.
            self._settings.want(cart, LOAD_MAP, args)
            self.commands.issue(self.commands.draft(cart, LOAD_MAP, args, by, now), now)

    def check(self, cart: Cart, name: str, args: Args, now: Now) -> None:
        """An InputError if that command would strand the cart, or send it to a stranger's map."""
        self.day.check(cart, name, now)
        if name == LOAD_MAP and args != (published := self.load_args(args["version"])):
            right = f"its arguments are {published}" if published else "it was never published"
            raise InputError(f"that is not version {args['version']} of the map: {right}")
        if name == CommandName.SET_COURSE and (
            problem := course_problem(self.site, cart, args["course"], now.s)
        ):
            raise InputError(problem)

    def hear(
        self, cart: Cart, message: Uplink, fingerprint: int, retained: bool, now: Now
    ) -> Verdict:
        dialect, data = cart.dialect, message.data
        if dialect is None or dialect.name != message.dialect:
            dialect = self.outbox.dialects[message.dialect]
        is_will = type(data) is Presence and not data.online
        if retained or is_will:
            if cart.dialect is None:
                cart.dialect = dialect
                cart.save()
            if isinstance(data, Presence) and not retained:
                self.liveness.will(cart, dialect, data, cart.session.follows(message), now)
            return Verdict.LATE
        verdict = cart.session.judge(message, fingerprint, dialect.traits, now.s)
        if verdict is CURRENT or verdict is Verdict.NEW_SESSION:
            if verdict is not CURRENT:
                cart.in_step, cart.connection_id, cart.course, cart.reported = False, None, None, {}
                cart.applied, cart.in_motion, cart.rest = {}, False, None
                self.commands.restarted(cart, now)
            if cart.dialect is not dialect:
                cart.dialect = dialect
                cart.save()
            self._take_current(cart, message, now)
        elif verdict is Verdict.LATE:
            self._take_report(cart, message, True, now)
        return verdict

    def relinked(self) -> None:
        """While the server had no broker, any cart may have reconnected unseen."""
        for cart in self.carts.values():
            cart.in_step, cart.connection_id = False, None

    def steps(self, now: Now) -> Iterator[None]:
        """A tick in short steps. Anything may happen between two, such as a stop."""
        self.commands.tick(now)
        if now.s >= self._sweep_at_s:
            self._sweep_at_s = next_due_s(self._sweep_at_s, _SWEEP_PERIOD_S, now)
            for some in in_groups(self.carts.values(), 20 * _CARTS_IN_A_STEP):
                for cart in some:
                    self.liveness.tick(cart, now)
                yield
        if now.s >= self._beacon_at_s:
            self._beacon_at_s = next_due_s(self._beacon_at_s, BEACON_PERIOD_S, now)
            beacon = ServerAlive(self.outbox.instance)
            for dialect in self.outbox.dialects:
                self.outbox.send(dialect, self.name, BROADCAST, beacon, now)
        if now.s >= self._headway_at_s:
            self._headway_at_s = next_due_s(self._headway_at_s, self._limits.headway_period_s, now)
            yield from self._road_watch.steps(now)
            waiting = [cart for cart in self.carts.values() if cart.waiting]
            for some in in_groups(waiting, 2 * _CARTS_IN_A_STEP):
                for cart in some:
                    self._settings.release(cart, now)
                yield
        if now.s >= self._day_at_s:
            self._day_at_s = next_due_s(self._day_at_s, day.PERIOD_S, now)
            yield from self.day.steps(now)
        if now.s >= self._pass_at_s:
            self._pass_at_s = next_due_s(self._pass_at_s, self._limits.settings_pass_s, now)
            for some in in_groups(self.carts.values(), _CARTS_IN_A_STEP // 5):
                for cart in some:
                    self._repeat_all(cart, now)
                yield
        self.adapters.tick(now)

    def _repeat_all(self, cart: Cart, now: Now) -> None:
        """In case it has forgotten unnoticed. One that is away gets all when it is back."""
        tells_all = cart.dialect is not None and cart.dialect.traits.driven_by_server
        # A vehicle that tells all keeps each stop in its state, so it gets none in vain.
        refuses = tells_all and cart.online and cart.stop_state is StopState.REFUSED
        if cart.online and not tells_all:
            self.commands.restate(cart, now, forgot=False)
        elif cart.stop_state is not StopState.CONFIRMED and not refuses:
            # Even if it is offline: it may listen, and be unable to speak.
            self.stops.restate(cart, now, forgot=False)

    def _restored(self, record: CartRecord, track_end: LastReport | None, now: Now) -> Cart:
        # One whose dialect this start leaves out has none, until it is heard again.
        dialect = self.outbox.dialects.named.get(record.dialect or "")
        cart = self._new_cart(record.id, dialect, record.retired)
        cart.wanted, cart.memory = dict(record.wanted), dict(record.memory)
        if record.stopped:
            known = record.stop_state != StopState.NONE
            cart.stop_state = StopState(record.stop_state) if known else StopState.UNCONFIRMED
        wanted_map = cart.wanted.get(LOAD_MAP)
        if wanted_map and wanted_map["version"] not in self._published:
            del cart.wanted[LOAD_MAP]
        kept = msgspec.convert(record.last_report, LastReport | None)
        # The track goes further if the last run ended while the cart was online.
        further = track_end and (kept is None or track_end.position_ms > kept.position_ms + 1000)
        if report := track_end if further else kept:
            cart.recall(report, now)
        return cart

    def _take_current(self, cart: Cart, message: Uplink, now: Now) -> None:
        data, liveness = message.data, self.liveness
        cart.heard_at_s = now.s
        if not cart.online:
            liveness.came_online(cart, now)
        at_hole_boundary = False
        if type(data) is Position:
            at_hole_boundary = liveness.position(cart, data, now)
        elif type(data) is Status:
            liveness.status(cart, data, now)
        elif type(data) is Presence:
            liveness.connected(cart, data)
        else:
            self._take_report(cart, message, False, now)
        # Events and answers may have waited on the cart, and their age is no skew.
        if type(data) in _TIMELY and message.ts_ms is not None:
            cart.skew_ms = message.ts_ms - now.wall_ms
        if message.status is not None:
            liveness.status(cart, message.status, now)
        if was_away := not cart.in_step:
            cart.in_step = True
            self.commands.restate(cart, now, forgot=True)
        # Nothing else opens a gate, and a new map keeps a whole fleet waiting.
        if cart.waiting and (was_away or at_hole_boundary or cart.stands_still(now.s)):
            self._settings.release(cart, now, at_hole_boundary)

    def _take_report(self, cart: Cart, message: Uplink, late: bool, now: Now) -> None:
        if isinstance(message.data, Event):
            if self.day.explains(cart, message.data):
                return
            self.alarms.event(cart.id, message.data, now)
            if message.data.severity != Severity.INFO and not late:
                cart.warning = message.data, cart.position
        elif isinstance(message.data, Ack):
            done = self.commands.answer(cart, message.data, late, now)
            if done is not None and done.name == CommandName.SET_COURSE:
                self.liveness.course(cart, done.args["course"], now)
