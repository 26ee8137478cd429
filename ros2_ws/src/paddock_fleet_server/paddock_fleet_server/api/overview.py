"""A facility at a glance, as the console gets it twice a second."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from paddock_fleet_protocol.definition import CommandName, Doing, Severity
from paddock_fleet_server.domain.carts.activity import Activity
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.carts.cart_states import CartState, state_of
from paddock_fleet_server.domain.carts.stop_states import StopState
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.domain.people.records import MessageRecord
from paddock_fleet_server.domain.records import SERVER, Now, RoundState, State, ZoneRecord

_KEPT_OF_REASON = 200
_DECIMALS = 7  # of a degree: 1 cm


class Outcome(Struct, omit_defaults=True, gc=False):
    state: State
    by: str
    reason: str | None = None


class CartSummary(Struct, omit_defaults=True, gc=False):
    """What is left out is unknown, or false."""

    id: str
    state: CartState
    dialect: str | None = None
    online: bool = False
    stale: bool = False  # its position is too old to count, or there is none
    age_s: int | None = None  # of a stale position
    lat: float | None = None
    lon: float | None = None
    heading_deg: int | None = None
    speed_mps: float | None = None
    course: str | None = None
    hole: int | None = None
    battery_pct: int | None = None
    headway: str | None = None
    leader: str | None = None
    gap_m: float | None = None
    moving: bool = False  # it is known to
    stopped: bool = False  # a stop is in force
    confirmed: bool = False  # it has answered that stop, and has not moved or started anew since
    halted: bool = False  # a stop of any source holds it, by its own account
    held: bool = False  # it is confirmed or halted, and nothing says that it may be moving
    stop: Outcome | None = None
    resume: Outcome | None = None
    alarms: int = 0
    activity: Activity | None = None
    paused: bool = False
    round: str | None = None  # the one under way, or else its next
    round_state: RoundState | None = None
    start_ms: int | None = None  # while it is scheduled
    behind_s: int | None = None
    holes_done: int = 0
    holes: int = 0
    behind: bool = False  # by `behind_pace_s` or more
    needs_resume: bool = False  # before it would leave on a round
    stop_unknown: bool = False  # it cannot say whether a stop holds it, and has taken no resume
    road: str | None = None  # `closed` or `reopened`, while it waits before a closed road
    suspended: bool = False
    waits_for: str | None = None


class Server(Struct):
    broker: bool
    database: bool


class AlarmCounts(Struct):
    open: int
    new: int  # nobody has acknowledged them
    critical: int  # of the new ones


class Overview(Struct, omit_defaults=True):
    server: Server
    map_version: int | None
    alarms: AlarmCounts
    carts: list[CartSummary]
    stop_mark: str
    now_ms: int
    time_zone: str
    messages: list[MessageRecord] = []
    zones: list[ZoneRecord] = []
    cannot_obey: list[str] = []  # these two only while a zone is in force
    unconfirmed: list[str] = []


def overview(
    site: Facility, server: Server, now: Now, time_zone: str, messages: Sequence[MessageRecord]
) -> Overview:
    alarms = list(site.alarms)
    new = [alarm for alarm in alarms if alarm.acknowledged_by is None]
    critical = sum(alarm.severity == Severity.CRITICAL for alarm in new)
    of_cart = Counter(alarm.cart for alarm in alarms)
    view = Overview(
        server,
        (site.map_args or {}).get("version"),
        AlarmCounts(len(alarms), len(new), critical),
        [cart_summary(site, cart, now, of_cart[cart.id]) for cart in site.carts.values()],
        site.commands.stop_mark,
        now.wall_ms,
        time_zone,
        list(messages),
    )
    if (zones := site.day.zones).open:
        view.zones = list(zones.open.values())
        view.cannot_obey, view.unconfirmed = zones.cannot_obey(), zones.unconfirmed()
    return view


def cart_summary(site: Facility, cart: Cart, now: Now, alarms: int = 0) -> CartSummary:
    now_s = now.s
    state = state_of(cart, now_s)
    view = CartSummary(cart.id, state, cart.dialect.name if cart.dialect else None, cart.online)
    view.course, view.stopped, view.alarms = cart.course, cart.stopped, alarms
    view.halted = cart.halted
    view.moving = cart.moves(now_s) or state is CartState.MOVING_UNDER_STOP
    view.confirmed = cart.stop_state is StopState.CONFIRMED and not view.moving
    view.held = view.confirmed or state is CartState.HALTED
    view.stale = cart.fresh_position(now_s) is None
    if isinstance(charge := cart.reported.get("battery_pct"), int | float):
        view.battery_pct = round(charge)
    if (position := cart.position) is not None:
        view.lat = round(position.lat, _DECIMALS)
        view.lon = round(position.lon, _DECIMALS)
        view.hole = position.hole
        if position.heading_deg is not None:
            view.heading_deg = round(position.heading_deg)
        if view.stale or not cart.online:
            view.age_s = int(now_s - cart.position_at_s)
        elif position.speed_mps is not None:
            view.speed_mps = round(position.speed_mps, 2)
    if cart.online and (headway := cart.headway) is not None:
        view.headway, view.leader, view.gap_m = headway.verdict, headway.leader, headway.gap_m
    if cart.stopped or view.halted:
        view.stop = _outcome(cart, CommandName.EMERGENCY_STOP)
        view.resume = _outcome(cart, CommandName.RESUME)
    view.activity, view.paused = cart.activity, cart.reported.get("paused") is True
    view.needs_resume = cart.stopped or view.halted or cart.lacks_leave
    if cart.online and not (view.needs_resume or view.moving or "stopped" in cart.reported):
        view.stop_unknown = _may_be_halted(cart)
    if at_closed_road(cart):
        view.road = "reopened" if cart.reported.get("road_reopened") else "closed"
    if record := site.day.round_of(cart):
        progress = site.day.progress(record, now)
        view.round, view.round_state = record.id, record.state
        view.start_ms = record.start_ms if record.state is RoundState.SCHEDULED else None
        view.behind_s = None if progress.behind_s is None else round(progress.behind_s)
        view.behind = is_behind(cart, progress.behind_s)
        view.holes_done, view.holes = progress.holes_done, progress.holes
        view.suspended, view.waits_for = progress.suspended, progress.waits_for
    return view


def _may_be_halted(cart: Cart) -> bool:
    """A v1 cart boots halted."""
    if cart.dialect is not None and cart.dialect.traits.driven_by_server:
        return False
    last = cart.given.get(CommandName.RESUME)
    return last is None or (last.record.state, last.session) != (State.DONE, cart.session.number)


def is_behind(cart: Cart, behind_s: float | None) -> bool:
    return behind_s is not None and behind_s >= cart.limits.behind_pace_s


def at_closed_road(cart: Cart) -> bool:
    return cart.reported.get("doing") == Doing.CLOSED_ROAD


def _outcome(cart: Cart, name: str) -> Outcome | None:
    """Of the latest such command, under the name of whoever asked for it."""
    command, given = cart.commands.get(name), cart.given.get(name)
    if name == CommandName.EMERGENCY_STOP and cart.stop_state is StopState.CONFIRMED:
        return Outcome(State.DONE, given.record.issued_by if given else SERVER)
    if command is None:
        return None
    state, reason = command.record.state, command.record.reason
    return Outcome(state, (given or command).record.issued_by, reason and reason[:_KEPT_OF_REASON])
