"""Gets a trip's way to the cart, or its courses one at a time, until the cart says it has it."""

from dataclasses import dataclass

import msgspec

from paddock_fleet_protocol.definition import CommandName, SetWay, WayLeg
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.carts.followed_way import FollowedWay
from paddock_fleet_server.domain.commands.command_states import OPEN, CommandEvent
from paddock_fleet_server.domain.commands.sender import CommandSender
from paddock_fleet_server.domain.commands.settings_sync import COURSE, END_ROUND, SettingsSync
from paddock_fleet_server.domain.day.routing import takes_ways
from paddock_fleet_server.domain.day.trip import Trip, store_trip
from paddock_fleet_server.domain.output.alarms import Alarms
from paddock_fleet_server.domain.records import AlarmKind, Args, Now, State

WAY = CommandName.SET_WAY
# A cart that has restarted looks for its place from this far behind where it was last seen.
_REJOIN_M = 20.0
# It says `done` before its status does, and a `deferred` way may be lost in a restart unnoticed.
_ASK_AGAIN_S = 30.0


@dataclass(eq=False)
class Handover:
    _sender: CommandSender
    _settings: SettingsSync
    _alarms: Alarms

    def way(self, cart: Cart, trip: Trip, way: FollowedWay, version: int, now: Now) -> bool:
        """Whether the cart has it."""
        if cart.reported.get("way_id") == way.id:
            self._confirm(cart, way.id, now)
            return True
        if self._is_due(cart, way.id, now):
            # The repeat of a course, even of null, would replace the way.
            for name in (COURSE, END_ROUND):
                self._sender.supersede(cart, name, "a way followed it", now)
            if COURSE in cart.wanted:
                self._settings.want(cart, COURSE, None)
            legs = tuple(WayLeg(leg.course, leg.from_m, leg.to_m, leg.plays) for leg in trip.legs)
            start_m = round(max(way.at_m - _REJOIN_M, 0.0), 2)
            goal = trip.goal if trip.home or trip.charger else None
            self._send(cart, SetWay(way.id, version, legs, start_m, goal, halt=True), now)
        return False

    def is_busy(self, cart: Cart) -> bool:
        """Whether a way, or its withdrawal, has gone out and is not yet seen in its status."""
        return WAY in cart.commands

    def refusal(self, cart: Cart, way_id: str) -> str | None:
        command = cart.commands.get(WAY)
        if command is None or command.record.state is not State.REFUSED:
            return None
        record = command.record
        return (record.reason or "it gave no reason") if record.args["way_id"] == way_id else None

    def withdraw_way(self, cart: Cart, now: Now) -> None:
        """In a hole, the cart goes on to its boundary."""
        command = cart.commands.get(WAY)
        # A way whose answer was lost may still wait on the cart, and only an answer rules that out.
        answered = command is None or (
            command.record.args["way_id"] is None and command.record.state is State.DONE
        )
        if "way_id" not in cart.reported and answered:
            self._confirm(cart, None, now)
        elif not takes_ways(cart):
            self._sender.supersede(cart, WAY, "it no longer takes ways", now)
        elif self._is_due(cart, None, now):
            in_hole = cart.position is not None and cart.position.hole is not None
            self._send(cart, SetWay(None, halt=not in_hole), now)

    def leg(self, cart: Cart, trip: Trip, now: Now) -> bool:
        """Whether the cart has the course of the leg that it is on."""
        name = trip.legs[trip.leg].course
        if trip.given_leg != trip.leg:
            trip.given_leg = trip.leg
            store_trip(cart, trip)
            self._give(cart, name, trip.by, now)
            return False
        self.course(cart, name, trip.by, now)
        return cart.course == name

    def course(self, cart: Cart, name: str | None, by: str, now: Now) -> None:
        """Give it, unless it is in force or on its way."""
        command, args = cart.commands.get(COURSE), {"course": name}
        if command is not None and command.record.args == args:
            recent = now.wall_ms - command.record.updated_ms < 1000 * cart.limits.retry_every_s
            if recent or command.record.state in OPEN:
                return
        if cart.course != name or cart.wanted.get(COURSE, args) != args:
            self._give(cart, name, by, now)

    def _give(self, cart: Cart, name: str | None, by: str, now: Now) -> None:
        command = self._sender.draft(cart.id, COURSE, {"course": name}, by, now)
        self._settings.give(cart, command, now)

    def _is_due(self, cart: Cart, way_id: str | None, now: Now) -> bool:
        command = cart.commands.get(WAY)
        if command is None or command.record.args["way_id"] != way_id:
            return True
        state, waited_s = command.record.state, now.s - command.sent_at_s
        if command.session != cart.session.number or state is State.PUBLISH_FAILED:
            return True
        return state is State.TIMEOUT or (state is not State.SENT and waited_s >= _ASK_AGAIN_S)

    def _send(self, cart: Cart, way: SetWay, now: Now) -> None:
        args: Args = msgspec.to_builtins(way)
        command = self._sender.repeat(cart.id, WAY, args, now)
        self._sender.take_place(cart, command, now)
        self._sender.send(cart, command, now)

    def _confirm(self, cart: Cart, way_id: str | None, now: Now) -> None:
        """Its status is as good as an answer, which may have been lost."""
        command = cart.commands.get(WAY)
        if command is not None and command.record.args["way_id"] == way_id:
            self._sender.fire(command, CommandEvent.DONE, None, now)
            self._alarms.close(cart.id, AlarmKind.COMMAND_TIMEOUT, now, WAY)
            del cart.commands[WAY]
