"""How carts and commands look in a reply."""

from typing import Any

import msgspec
from pydantic import BaseModel, ConfigDict

from paddock_fleet_protocol.definition import CommandName
from paddock_fleet_server.domain.carts.activity import Activity
from paddock_fleet_server.domain.carts.cart import Cart, TrackedCommand
from paddock_fleet_server.domain.carts.cart_states import CartState, state_of
from paddock_fleet_server.domain.carts.stop_states import StopState
from paddock_fleet_server.domain.commands.command_states import OPEN, STOP
from paddock_fleet_server.domain.commands.errands import ERRANDS
from paddock_fleet_server.domain.commands.gates import SETTINGS, supports
from paddock_fleet_server.domain.commands.settings_sync import END_ROUND, in_force
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.domain.records import Now, State

_OF_THE_DAY = *ERRANDS, CommandName.PAUSE, CommandName.GO_ON


class CommandView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    cart: str
    name: str
    args: dict[str, Any]
    state: State
    reason: str | None
    issued_by: str
    issued_ms: int
    updated_ms: int


class PositionView(BaseModel):
    lat: float
    lon: float
    speed_mps: float | None
    heading_deg: float | None
    hole: int | None
    age_s: float


class SettingView(BaseModel):
    """`command` is the one that the setting waits for, or that has failed."""

    in_force: bool
    command: CommandView | None


class CartView(BaseModel):
    """`stopped` says that a stop is in force. `state` and `stop_state` follow its reports."""

    id: str
    dialect: str | None
    online: bool
    stopped: bool
    state: CartState
    stop_state: StopState
    skew_ms: int | None
    heard_age_s: float | None
    position: PositionView | None
    course: str | None
    headway: dict[str, Any] | None
    reported: dict[str, Any]
    wanted: dict[str, dict[str, Any]]
    settings: dict[str, SettingView]
    commands: list[CommandView]
    repeats: list[CommandView]
    activity: Activity | None
    round: str | None  # the one under way, or else its next
    behind_s: float | None
    can: list[str]  # those of go_home, charge, pause and go_on that it takes


def cart_view(site: Facility, cart: Cart, now: Now) -> CartView:
    now_s, position, its_round = now.s, None, site.day.round_of(cart)
    if cart.position is not None:
        age_s = round(now_s - cart.position_at_s, 3)
        position = PositionView(**msgspec.structs.asdict(cart.position), age_s=age_s)
    return CartView(
        id=cart.id,
        dialect=cart.dialect.name if cart.dialect else None,
        online=cart.online,
        stopped=cart.stopped,
        state=state_of(cart, now_s),
        stop_state=cart.stop_state,
        skew_ms=cart.skew_ms,
        heard_age_s=None if cart.heard_at_s is None else round(now_s - cart.heard_at_s, 3),
        position=position,
        course=cart.course,
        headway=msgspec.to_builtins(cart.headway),
        reported=cart.reported,
        wanted=cart.wanted,
        settings={name: _setting(cart, name) for name in SETTINGS},
        commands=[_view(command) for name in cart.commands if (command := _telling(cart, name))],
        repeats=[_view(command) for command in cart.commands.values() if command.repeat],
        activity=cart.activity,
        round=its_round.id if its_round else None,
        behind_s=site.day.progress(its_round, now).behind_s if its_round else None,
        can=[name for name in _OF_THE_DAY if supports(cart, name)],
    )


def _view(command: TrackedCommand) -> CommandView:
    return CommandView.model_validate(command.record)


def _telling(cart: Cart, name: str) -> TrackedCommand | None:
    """The latest command of that name, unless it only repeats what the cart has already."""
    command, given = cart.commands[name], cart.given.get(name)
    if name == END_ROUND:
        return None
    if not command.repeat:
        return command
    if not (cart.stop_state is StopState.CONFIRMED if name == STOP else in_force(cart, name)):
        return command
    if given and (given.record.state, given.record.args) == (State.DONE, command.record.args):
        return given
    return command if command.record.state is State.DONE else None


def _setting(cart: Cart, name: str) -> SettingView:
    command, has_it = cart.commands.get(name), in_force(cart, name)
    if command is None and name == CommandName.SET_COURSE:
        command = cart.given.get(name)
    if command is None or command.record.state in (State.DONE, State.SUPERSEDED):
        return SettingView(in_force=has_it, command=None)
    news = not command.repeat and command.record.state in (*OPEN, State.REFUSED)
    return SettingView(in_force=has_it, command=_view(command) if news or not has_it else None)
