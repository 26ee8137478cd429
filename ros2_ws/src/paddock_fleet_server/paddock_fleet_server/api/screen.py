"""What a cart's own screen shows, worked out from what the server has heard."""

from enum import StrEnum

from msgspec import Struct

from paddock_core.settings import Settings
from paddock_core.site.geodesy import yaw_of
from paddock_core.site.round import Round
from paddock_core.site.site_map import SiteMap
from paddock_fleet_protocol.definition import CommandName
from paddock_fleet_server.api.overview import CartSummary, Server, cart_summary
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.commands.gates import supports
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.domain.records import State

_AT_THE_END_M = 3.0
_GO_SHOWN_S = 10.0  # beyond the time in which it may be answered
LOAD_MAP, PROCEED = CommandName.LOAD_MAP, CommandName.PROCEED


class Hold(StrEnum):
    """Why a cart stands."""

    STOP = "stop"
    OWN_STOP = "own_stop"
    NO_COURSE = "no_course"
    WAITING_ZONE = "waiting_zone"
    END = "end"
    UNKNOWN = "unknown"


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
    now_s: float,
    carried: SiteMap | None,
    vehicle: Settings,
) -> Screen:
    """`carried` is the map of `carried_version`, and `vehicle` the facility's kind of cart."""
    version = carried_version(site, cart) or (site.map_args or {}).get("version")
    view = Screen(server, version, cart_summary(cart, now_s))
    view.cart.leader = None  # its token opens no other cart
    if isinstance(reduction := cart.reported.get("speed_reduction_pct"), int | float):
        view.reduction_pct = reduction
    in_zone = at_end = False
    if round_ := _round(carried, cart, vehicle, now_s):
        view.zones_known, view.limit_mps = True, _limit_mps(round_, view.reduction_pct)
        in_zone, at_end = bool(round_.waiting_zones), round_.to_end_m() < _AT_THE_END_M
    if isinstance(by_its_account := cart.reported.get("in_waiting_zone"), bool):
        in_zone = by_its_account and cart.online
    view.hold = _hold(cart, view.cart, in_zone, at_end)
    if view.hold in (Hold.OWN_STOP, Hold.UNKNOWN) and cart.warning and cart.is_at(cart.warning[1]):
        view.said = (cart.warning[0].text or cart.warning[0].code)[:200]
    view.may_go = in_zone and supports(cart, PROCEED) and not (cart.stopped or cart.halted)
    if (command := cart.commands.get(PROCEED)) and cart.is_at(command.place):
        shown_s = cart.limits.command_timeout_s + _GO_SHOWN_S
        view.go = command.record.state if now_s - command.sent_at_s < shown_s else None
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
    if cart.course is None:
        return Hold.NO_COURSE
    return Hold.WAITING_ZONE if in_zone else Hold.END if at_end else Hold.UNKNOWN
