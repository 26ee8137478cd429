"""What a cart's own screen shows, worked out from what the server has heard."""

from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from paddock_core.settings import Settings
from paddock_core.site.geodesy import yaw_of
from paddock_core.site.round import Round
from paddock_core.site.site_map import SiteMap
from paddock_fleet_protocol.definition import CommandName, Severity
from paddock_fleet_server.api.overview import CartSummary, Server, at_closed_road, cart_summary
from paddock_fleet_server.domain.carts.activity import Activity
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.commands.gates import supports
from paddock_fleet_server.domain.day.zones import KMH_PER_MPS
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.domain.people.records import MessageRecord
from paddock_fleet_server.domain.records import Now, RoundState, State, ZoneKind

_AT_THE_END_M = 3.0
_GO_SHOWN_S = 10.0  # beyond the time in which it may be answered
LOAD_MAP, PROCEED = CommandName.LOAD_MAP, CommandName.PROCEED
PAUSE, GO_ON = CommandName.PAUSE, CommandName.GO_ON


class Hold(StrEnum):
    """Why a cart stands."""

    STOP = "stop"
    OWN_STOP = "own_stop"
    NO_COURSE = "no_course"
    WAITING_ZONE = "waiting_zone"
    END = "end"
    PAUSED = "paused"
    QUEUEING = "queueing"
    CLOSED_ROAD = "closed_road"
    HOME = "home"
    CHARGING = "charging"
    STUCK = "stuck"
    SUSPENDED = "suspended"
    SCHEDULED = "scheduled"
    UNKNOWN = "unknown"


_BY_ACTIVITY = {
    Activity.QUEUEING: Hold.QUEUEING,
    Activity.HOME: Hold.HOME,
    Activity.CHARGING: Hold.CHARGING,
    Activity.STUCK: Hold.STUCK,
    Activity.SUSPENDED: Hold.SUSPENDED,
}


class Message(Struct):
    id: str
    text: str
    severity: Severity
    until_ms: int


class Area(Struct):
    kind: ZoneKind
    polygon: list[list[float]]
    limit_kmh: float | None


class Screen(Struct, omit_defaults=True):
    server: Server
    map_version: int | None  # the one to draw
    cart: CartSummary
    zones_known: bool = False  # the server has the map that the cart carries, and finds it there
    limit_mps: float | None = None  # of its speed zone; the server knows no cart's top speed
    reduction_pct: float = 0.0
    hold: Hold | None = None
    said: str | None = None  # the cart's last warning, while it stands where it gave it
    may_go: bool = False
    go: State | None = None  # of a Go that was just given here
    may_pause: bool = False
    may_go_on: bool = False
    pause: State | None = None  # of a pause or a go_on that was just given
    messages: list[Message] = []
    zones: list[Area] = []


def carried_version(site: Facility, cart: Cart) -> int | None:
    """Of the map that the cart drives by. None if that is none of the server's, as in v1."""
    published: int | None = (site.map_args or {}).get("version")
    if cart.dialect is not None and cart.dialect.traits.driven_by_server:
        return published
    said = cart.reported.get("map_version", cart.applied.get(LOAD_MAP, {}).get("version"))
    if said is not None:
        version = int(str(said)) if str(said).isdecimal() else None
        return version if site.load_args(version) else None
    # Firmware that gives no word on its map is taken to have the one that it is to have.
    command = cart.commands.get(LOAD_MAP)
    lacks_it = command is not None and (
        command.record.state in (State.DEFERRED, State.REFUSED)
        or (command.record.state is State.WITHHELD and not command.repeat)
    )
    return published if supports(cart, LOAD_MAP) and not lacks_it else None


def screen(
    site: Facility,
    cart: Cart,
    server: Server,
    now: Now,
    carried: SiteMap | None,
    vehicle: Settings,
    messages: Sequence[MessageRecord] = (),
) -> Screen:
    """`carried` is the map of `carried_version`, and `vehicle` the facility's kind of cart."""
    version = carried_version(site, cart) or (site.map_args or {}).get("version")
    now_s, view = now.s, Screen(server, version, cart_summary(site, cart, now))
    view.cart.leader = view.cart.waits_for = None  # its token opens no other cart
    view.messages = [Message(each.id, each.text, each.severity, each.until_ms) for each in messages]
    view.zones = [Area(z.kind, z.polygon, z.limit_kmh) for z in site.day.zones.open.values()]
    if isinstance(reduction := cart.reported.get("speed_reduction_pct"), int | float):
        view.reduction_pct = reduction
    in_zone = at_end = False
    if round_ := _round(carried, cart, vehicle, now_s):
        view.zones_known, view.limit_mps = True, _limit_mps(round_, view.reduction_pct)
        in_zone = bool(round_.waiting_zones)
        at_end = cart.way is None and round_.to_end_m() < _AT_THE_END_M
    if view.zones and (position := cart.fresh_position(now_s)):
        slow = (zone.limit_kmh for zone in site.day.zones.around(position))
        limits_mps = [kmh / KMH_PER_MPS for kmh in slow if kmh is not None]
        view.limit_mps = min(filter(None, [view.limit_mps, *limits_mps]), default=view.limit_mps)
    if isinstance(by_its_account := cart.reported.get("in_waiting_zone"), bool):
        in_zone = by_its_account and cart.online
    view.hold = _hold(cart, view.cart, in_zone, at_end)
    if (
        view.hold in (Hold.OWN_STOP, Hold.STUCK, Hold.UNKNOWN)
        and cart.warning
        and cart.is_at(cart.warning[1])
    ):
        view.said = (cart.warning[0].text or cart.warning[0].code)[:200]
    # Players may leave a waiting zone. Whether a road is safe again is for an operator to say.
    view.may_go = in_zone and supports(cart, PROCEED) and not (cart.stopped or cart.halted)
    view.may_go &= not at_closed_road(cart)
    shown_s = cart.limits.command_timeout_s + _GO_SHOWN_S
    if (command := cart.commands.get(PROCEED)) and cart.is_at(command.place):
        view.go = command.record.state if now_s - command.sent_at_s < shown_s else None
    if cart.online and supports(cart, PAUSE):
        view.may_pause, view.may_go_on = not view.cart.paused, view.cart.paused
    given = [cart.given[name] for name in (PAUSE, GO_ON) if name in cart.given]
    if last := max(given, key=lambda each: each.sent_at_s, default=None):
        view.pause = last.record.state if now_s - last.sent_at_s < shown_s else None
    return view


def _round(carried: SiteMap | None, cart: Cart, vehicle: Settings, now_s: float) -> Round | None:
    """The cart's place on its course, as its own mission reckons with it."""
    position = cart.fresh_position(now_s) if cart.online else None
    name = cart.course or ""
    if carried is None or position is None or name not in carried.courses:
        return None
    round_ = Round(carried.courses[name], vehicle)
    point = carried.frame.to_local(position.lat, position.lon)
    yaw = None if position.heading_deg is None else yaw_of(position.heading_deg)
    last_m = cart.stations_m.get(name)
    if (place := round_.course.line.locate(point, cart.limits.on_path_m, yaw, last_m)) is None:
        return None
    round_.station_m = place.station_m
    return round_


def _limit_mps(round_: Round, reduction_pct: float) -> float | None:
    zones = [zone for zone in round_.course.speed_zones if zone.holds(round_.station_m or 0.0)]
    return min(zone.limit_mps for zone in zones) * (1 - reduction_pct / 100) if zones else None


def _hold(cart: Cart, seen: CartSummary, in_zone: bool, at_end: bool) -> Hold | None:
    if seen.moving:
        return None
    if cart.stopped:
        return Hold.STOP
    if cart.halted:
        return Hold.OWN_STOP
    if seen.speed_mps is None:
        return None
    if seen.paused:
        return Hold.PAUSED
    if at_closed_road(cart):
        return Hold.CLOSED_ROAD
    if seen.round_state is RoundState.SCHEDULED and cart.activity in (Activity.HOME, Activity.IDLE):
        return Hold.SCHEDULED
    if cart.activity in _BY_ACTIVITY and not (in_zone and cart.activity is Activity.QUEUEING):
        return _BY_ACTIVITY[cart.activity]
    if cart.course is None:
        return Hold.NO_COURSE
    return Hold.WAITING_ZONE if in_zone else Hold.END if at_end else Hold.UNKNOWN
