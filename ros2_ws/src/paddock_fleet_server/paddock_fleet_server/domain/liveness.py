"""Keeps each cart's picture up to date from what it says, and from its silence."""

from collections.abc import Callable
from dataclasses import dataclass

import msgspec

from paddock_core.site.site_map import SiteMap
from paddock_fleet_protocol.definition import Position, Presence, Severity, Status
from paddock_fleet_protocol.dialect import Dialect
from paddock_fleet_server.domain.carts.cart import ROAMS, Cart
from paddock_fleet_server.domain.carts.stop_states import StopEvent, StopState
from paddock_fleet_server.domain.commands.courses import has_finished
from paddock_fleet_server.domain.commands.router import CommandRouter
from paddock_fleet_server.domain.commands.stops import Stops
from paddock_fleet_server.domain.output.alarms import Alarms
from paddock_fleet_server.domain.records import AlarmKind, Now

_MINUTE_S = 60.0
# An alarm closes a little beyond where it opens, so that it does not flicker.
_BATTERY_RECOVERY_PCT = 5.0
_SKEW_RECOVERY = 2 / 3
_LOW_BATTERY = AlarmKind.LOW_BATTERY  # looked up once: v1 has a battery in every position
_NO_STOP = StopState.NONE
# A cart that names its features leaves these out when it has none.
_SAID_EACH_TIME = ("doing", "way_id", "way_leg", "way_m", "zones_seq", "road_reopened", "charging")


@dataclass(eq=False)
class Liveness:
    _alarms: Alarms
    _commands: CommandRouter
    _stops: Stops
    _site: Callable[[], SiteMap | None]  # gives the published map
    _started_s: float

    def came_online(self, cart: Cart, now: Now) -> None:
        cart.online, cart.in_step = True, False
        self._alarms.close(cart.id, AlarmKind.OFFLINE, now)
        self._alarms.close(cart.id, AlarmKind.FLOODING, now)  # from before a restart
        if cart.last_report is not None and cart.last_report.parked:
            cart.remember(now)

    def connected(self, cart: Cart, presence: Presence) -> None:
        if presence.connection_id != cart.connection_id:
            cart.connection_id, cart.in_step = presence.connection_id, False

    def will(self, cart: Cart, dialect: Dialect, will: Presence, old_boot: bool, now: Now) -> None:
        cart.wills_at_s.append(now.s)
        if _flaps(cart, now.s):
            text = "it keeps losing its connection; do two carts use one client id?"
            self._alarms.open(cart.id, AlarmKind.RECONNECTING, text, now)
        ids = will.connection_id, cart.connection_id
        old_connection = old_boot if None in ids else ids[0] != ids[1]
        if dialect is not cart.dialect or old_connection:
            return
        cart.session.disconnect(dialect.traits)
        self._lose(cart, "its connection to the broker ended", now)

    def cut_off(self, cart: Cart, cut_off: bool, now: Now) -> None:
        """Nothing that it said before holds: it is neither parked nor known to be stopped."""
        cart.cut_off = cut_off
        if not cut_off:
            self._alarms.close(cart.id, AlarmKind.FLOODING, now)
            return
        text = "it floods the broker, so it is not heard until it is calm. A stop still reaches it"
        self._alarms.open(cart.id, AlarmKind.FLOODING, text, now, "", Severity.CRITICAL)
        cart.online, cart.reported = False, {}
        self._lose(cart, "cut off for flooding", now)
        self._stops.fire(cart, StopEvent.CUT_OFF, now)
        cart.remember(now)

    def position(self, cart: Cart, position: Position, now: Now) -> bool:
        """Whether the cart has just crossed a hole boundary."""
        last = cart.position if cart.position_session == cart.session.number else None
        # A change of hole says nothing of when it happened if the last position is old.
        recent = now.s - cart.position_at_s <= cart.limits.speed_fresh_s
        cart.position, cart.position_at_s = position, now.s
        cart.position_session = cart.session.number
        if cart.stop_state is not _NO_STOP:
            self._stops.position(cart, position, now)
        if position.course != cart.course and (position.course or (last and last.course)):
            self.course(cart, position.course, now)
        return last is not None and recent and last.hole != position.hole

    def status(self, cart: Cart, status: Status, now: Now) -> None:
        if status.features is not None:
            for key in _SAID_EACH_TIME:
                cart.reported.pop(key, None)
        cart.reported.update(msgspec.to_builtins(status))  # without what is unknown
        if status.stopped is False:
            self._stops.fire(cart, StopEvent.RELEASED, now)
        if status.course is not None:
            self.course(cart, status.course, now)
        if (charge := status.battery_pct) is not None:
            if charge < cart.limits.low_battery_pct:
                self._alarms.open(cart.id, _LOW_BATTERY, f"battery at {charge:.0f}%", now)
            elif charge >= cart.limits.low_battery_pct + _BATTERY_RECOVERY_PCT:
                self._alarms.close(cart.id, _LOW_BATTERY, now)

    def course(self, cart: Cart, course: str | None, now: Now) -> None:
        if course == cart.course:
            return
        cart.course = course
        if course is not None and cart.in_step and cart.way is None:
            self._commands.restate(cart, now, forgot=False)

    def tick(self, cart: Cart, now: Now) -> None:
        if cart.stop_state is not _NO_STOP:
            self._stops.tick(cart, now)
        if cart.dialect is None:
            return
        limit_s = cart.dialect.traits.offline_after_s or cart.limits.offline_after_s
        if cart.heard_at_s is None:
            if now.s - self._started_s >= limit_s:
                self._lose(cart, "not heard since the server started", now)
        elif cart.online and now.s - cart.heard_at_s >= limit_s:
            self._lose(cart, f"silent for {limit_s:g} s", now)
        if not cart.online:
            return
        if cart.course is not None:
            cart.on_course_at_s = now.s
            if cart.moves(now.s):
                cart.drove_course_at_s = now.s
            if cart.memory and cart.memory.pop(ROAMS, False):
                cart.save()
        elif ROAMS not in cart.memory and _roams(cart, now.s):
            cart.memory[ROAMS] = True
            cart.save()
        if cart.warning is not None and not cart.is_at(cart.warning[1]):
            cart.warning = None
        if not cart.wills_at_s or now.s - cart.wills_at_s[-1] > _MINUTE_S:
            self._alarms.close(cart.id, AlarmKind.RECONNECTING, now)
        if (skew_ms := cart.skew_ms) is not None:
            if abs(skew_ms) > 1000 * cart.limits.skew_s:
                way = "ahead" if skew_ms > 0 else "behind"
                text = f"its clock is {abs(skew_ms) / 1000:.0f} s {way}"
                self._alarms.open(cart.id, AlarmKind.SKEW, text, now)
            elif abs(skew_ms) <= 1000 * cart.limits.skew_s * _SKEW_RECOVERY:
                self._alarms.close(cart.id, AlarmKind.SKEW, now)

    def _lose(self, cart: Cart, why: str, now: Now) -> None:
        if cart.online:
            at_course_end = has_finished(self._site(), cart, cart.heard_at_s or 0.0)
            cart.remember(now, cart.leaves_parked(at_course_end))
        cart.online = False
        self._alarms.open(cart.id, AlarmKind.OFFLINE, why, now)


def _roams(cart: Cart, now_s: float) -> bool:
    return cart.moves(now_s) and cart.position_at_s - cart.on_course_at_s > cart.limits.brake_s


def _flaps(cart: Cart, now_s: float) -> bool:
    wills = cart.wills_at_s
    return len(wills) == wills.maxlen and now_s - wills[0] <= _MINUTE_S
