"""Does for one vehicle what a cart's bridge does: it answers the commands, state by state."""

import math
from collections.abc import Callable

from msgspec.structs import replace

from paddock_fleet_protocol.definition import Command, CommandName, Event, Result
from paddock_fleet_protocol.messages import Uplink
from paddock_fleet_protocol.vda5050 import wire
from paddock_fleet_protocol.vda5050.codec import ACTIONS, Vda5050
from paddock_fleet_protocol.vda5050.order_planner import REPEAT_S, OrderPlanner, Situation
from paddock_fleet_protocol.vda5050.orders import Round, standing_order
from paddock_fleet_protocol.vda5050.outgoing import Action, cancellation
from paddock_fleet_protocol.vda5050.prefixes import Prefix, VehicleFrame
from paddock_fleet_server.domain.carts.adapters import VehicleAdapter
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.domain.records import SERVER, CommandRecord, Now, State
from paddock_fleet_server.vda5050.events import Events
from paddock_fleet_server.vda5050.frames import Frames
from paddock_fleet_server.vda5050.pauses import RESUME, Pauses
from paddock_fleet_server.vda5050.reports import Reports
from paddock_fleet_server.vda5050.vehicle_link import VehicleLink
from paddock_fleet_server.vda5050.wishes import Wish

SET_COURSE, SET_WAY, PROCEED = CommandName.SET_COURSE, CommandName.SET_WAY, CommandName.PROCEED
_WISHES = SET_COURSE, SET_WAY
# A state lists every instant action since the vehicle's last new order. With this many it gets
# one at the end of its base, and with that many also when it is held up or paused.
RENEW_AT_ACTIONS, CANCEL_AT_ACTIONS = 50, 200


class Vda5050WithAdapters(Vda5050):
    """VDA 5050 as a server loads it: the codec, with an adapter for each vehicle."""

    def adapters(self, facility: Facility) -> Callable[[Cart], VehicleAdapter]:
        frames = Frames(facility, self.prefixes(facility.name))
        return lambda cart: Vda5050Adapter(VehicleLink(cart, facility, self), frames)


class Vda5050Adapter:
    def __init__(self, link: VehicleLink, frames: Frames) -> None:
        self.link, self._frames, self._reports = link, frames, Reports()
        self._planner, self._pauses, self._events = OrderPlanner(), Pauses(link), Events()
        self._session = 0
        # A course that is wanted may still wait for a hole boundary, and is not here yet.
        self._wish: Wish | None = None
        self._hole: int | None = None  # at its last state
        self._mode: str | None = None
        self._other_map: str | None = None
        self._expired: set[str] = set()  # the commands from before it was last hindered
        self._interrupted_orders: set[str | None] = set()
        self._cancelled_at_s = self._state_at_s = -math.inf
        self._course_at_state: object = None
        self._kept_actions = 0  # that a new order did not clear

    def command(self, command: Command, now: Now) -> bool:
        if command.name not in ACTIONS:
            return False
        self._pauses.sent(command.name, now)
        return self.link.send(Action(ACTIONS[command.name], command.command_id), now)

    def complete(self, uplink: Uplink, retained: bool) -> None:
        prefix, message = uplink.native
        # The rules may place the vehicle, and send it a stop, on this very message.
        if self.link.state is None or prefix not in self._frames.pinned:
            place = message.place if isinstance(message, wire.Visualization) else None
            self._frames.use(prefix, None if retained or place is None else place.map_id)
            self.link.learn_address(prefix, message)
        self._reports.complete(uplink, message, self._frames.pinned.get(prefix))

    def heard(self, uplink: Uplink, current: bool, now: Now) -> None:
        prefix, message = uplink.native
        if isinstance(message, wire.Connection):
            self._connection(prefix, message, current, now)
        elif current and isinstance(message, wire.State):
            self._state(prefix, message, now)

    def tick(self, now: Now) -> None:
        link, cart, state = self.link, self.link.cart, self.link.state
        link.tick(now)
        if not cart.online:
            self._reports.connection_header_id = None
        if state is None:
            return
        if self._pauses.failed(state, now) and self._cancelled_at_s < self._state_at_s:
            self._cancel(state, now)
        if cart.online and self._needs_state(state, now):
            link.ask(now)

    def _connection(
        self, prefix: Prefix, message: wire.Connection, current: bool, now: Now
    ) -> None:
        link, cart, reports = self.link, self.link.cart, self._reports
        repeated, online = reports.stays_connected(message), current and message.online
        reports.connection_header_id = message.header_id if online else None
        reports.connection_id = cart.connection_id
        if repeated:
            return
        if online:
            link.learn_address(prefix, message)
            # It may have restarted with no will, and then counts its headers from 0.
            cart.session.disconnect(link.dialect.traits)
        # Also after a will, which may be that of an earlier connection. A vehicle of 2.0 is not
        # asked for its first state, which tells how to spell the question.
        if link.actions_key.known or link.actions_key.key == wire.ACTIONS_KEY or link.state:
            link.ask(now)

    def _state(self, prefix: Prefix, state: wire.State, now: Now) -> None:
        link, cart, planner = self.link, self.link.cart, self._planner
        before, probing = link.state, not link.actions_key.known
        told = self._reports.status(state)
        link.hear(prefix, state)
        self._state_at_s, self._course_at_state = now.s, cart.commands.get(SET_COURSE)
        if before is not None and before.order_id != state.order_id:
            self._kept_actions = len(state.action_states)
        self._kept_actions = min(self._kept_actions, len(state.action_states))
        if self._session != cart.session.number:
            self._session = cart.session.number
            planner.reconnected(state)
        if state.moves is not None:
            link.facility.stops.moves(cart, state.moves, now)

        frame = self._frames.pinned.get(prefix)
        blocker = self._blocker(state, frame)
        resume_id = self._pauses.follow(state, self._automatic, now)
        if resume_id is not None and resume_id not in self._expired:
            planner.allow(now.s)
        self._proceed(state, now)
        self._drive(state, frame, blocker, now)
        self._clear(state, now)
        status = self._reports.status(state)
        if replace(status, course=told.course) != told:
            link.tell("implied status", status, now)
        for key in ("battery_pct", "stopped"):
            if getattr(status, key) is None:
                cart.reported.pop(key, None)  # unknown now, whatever it was
        limit_mps = planner.round.limit_mps if planner.round else None
        for event in self._events.new(state, self._other_map, limit_mps, probing):
            link.tell("event", event, now)

    @property
    def _automatic(self) -> bool:
        return self._mode in wire.AUTOMATIC_MODES

    def _blocker(self, state: wire.State, frame: VehicleFrame | None) -> str | None:
        """Why it may get no order. What a state leaves unknown stays as it was."""
        self._mode = state.operating_mode or self._mode
        if state.place is not None and frame is not None:
            here, own = state.place.map_id, frame.map_id
            self._other_map = None if here == own else f"it is on the map {here!r}, not on {own!r}"
        barred: dict[str, str] = {SET_COURSE: self._other_map} if self._other_map else {}
        if not self._automatic:
            reason = f"it is in {self._mode} mode" if self._mode else "it reports no operating mode"
            barred = dict.fromkeys((SET_COURSE, RESUME, PROCEED), reason)
        self.link.cart.barred = barred
        if barred:
            self._expired = {each.record.id for each in self.link.cart.commands.values()}
            if (run := self._planner.round) is not None:
                self._interrupted_orders = {run.order_id, state.order_id}
            elif self.link.cart.way or self.link.cart.wanted.get(SET_COURSE, {}).get("course"):
                self._interrupted_orders.add(state.order_id)  # of the server's last run
        return barred.get(SET_COURSE)

    def _proceed(self, state: wire.State, now: Now) -> None:
        """Let it leave its waiting zone, or say why not."""
        if (command := self.link.awaiting(PROCEED)) is None:
            return
        run, cart, reason = self._planner.round, self.link.cart, None
        if command.state is State.TIMEOUT:
            reason = "the vehicle answered too late"
        elif PROCEED in cart.barred:
            reason = cart.barred[PROCEED]
        elif cart.stopped or state.halted or not self._planner.may_drive:
            reason = "it is stopped"
        elif run is None or not self._restricted(run).proceed():
            closed = run is not None and run.waits_at_closed_road
            reason = "the road is still closed" if closed else "it does not stand in a waiting zone"
        self.link.answer(command, Result.REFUSED if reason else Result.DONE, reason, now)

    def _restricted(self, run: Round) -> Round:
        if self._wish is not None and self._wish.name == run.course.name:
            run.restrict(self._wish.restrictions(self.link.facility.day.zones))
        return run

    def _drive(
        self, state: wire.State, frame: VehicleFrame | None, blocker: str | None, now: Now
    ) -> None:
        link, cart = self.link, self.link.cart
        for command in sorted(filter(None, map(link.awaiting, _WISHES)), key=lambda each: each.seq):
            if self._wish is None or self._wish.command.seq < command.seq:
                self._take(command, state, blocker, now)
        if self._wish is not None:
            self._pursue(self._wish, state, frame, blocker, now)
        wish, run = self._wish, self._planner.round
        self._hole = run.hole if run else None
        kept = wish is not None and wish.name is not None
        if wish is None or wish.way or wish.command.name != SET_WAY or (run is None and state.idle):
            self._reports.way_id = wish.way.id if wish and wish.way else None
        hindered = kept and not self._planner.may_drive
        if hindered and self._reports.way_id:
            cart.leave = None  # or the next way would set it off
        elif run is not None and self._reports.way_id and self._planner.may_drive:
            cart.give_leave()  # it has driven on through a reconnection
        unbidden = hindered or (cart.has_plans and cart.lacks_leave and not kept)
        self._reports.awaits_resume = self._pauses.holds_unsaid or (self._automatic and unbidden)

    def _pursue(
        self,
        wish: Wish,
        state: wire.State,
        frame: VehicleFrame | None,
        blocker: str | None,
        now: Now,
    ) -> None:
        link, cart, planner, way = self.link, self.link.cart, self._planner, wish.way
        situation = Situation(
            course=wish.name,
            way=way.line.course if way else None,
            way_m=way.at_m if way else 0.0,
            restrictions=wish.restrictions(link.facility.day.zones),
            site=way.site if way else link.facility.site,
            frame=frame,
            held=cart.stopped,
            blocker=blocker,
            renew=self._needs_renewal(state),
            on_path_m=cart.limits.on_path_m,
            fresh_id=link.new_id(now),
            now_s=now.s,
        )
        step = planner.step(state, situation)
        if step.send is not None:
            link.send(step.send, now)
        run = self._reports.note_round(planner.round, state.order_id, way)
        command = link.awaiting(wish.command.name)
        if command and command.id != wish.command.id:
            command = None
        if command and (result := step.result or (Result.DONE if run else None)):
            link.answer(command, result, step.reason, now)
        elif step.result is Result.REFUSED:
            link.tell("event", Event("ORDER_REFUSED", text=step.reason), now)
        if step.result is Result.REFUSED:
            self._wish = cart.leave = None

    def _take(
        self, command: CommandRecord, state: wire.State, blocker: str | None, now: Now
    ) -> None:
        if command.name == SET_WAY:
            self._take_way(command, state, now)
            return
        limit_ms = 1000 * self.link.cart.limits.command_timeout_s
        by_person = command.issued_by != SERVER
        if by_person and blocker and command.args["course"] is not None:
            self.link.answer(command, Result.REFUSED, blocker, now)
            self._wish, self._planner = None, OrderPlanner()
            self._reports.note_round(None, None)
            return
        self._wish = Wish(command)
        recent = now.wall_ms - command.issued_ms < limit_ms
        if by_person and recent and command.id not in self._expired:
            self._planner.allow(now.s, new_course=True)

    def _take_way(self, command: CommandRecord, state: wire.State, now: Now) -> None:
        """The server sends every way, so the person's word is the cart's `leave`."""
        cart, wish, run = self.link.cart, self._wish, self._planner.round
        if (way_id := command.args["way_id"]) is not None:
            if cart.way is not None and cart.way.id == way_id:
                self._wish = Wish(command, cart.way)
                self._planner.may_drive = False
                if not cart.lacks_leave:
                    self._planner.allow(now.s)
        elif wish is not None and wish.command.name == SET_COURSE:
            self.link.answer(command, Result.DONE, None, now)
        elif (
            state.moves
            and run
            and run.hole == self._hole is not None
            and not command.args.get("halt")
        ):
            self.link.answer(command, Result.DEFERRED, "waiting for a hole boundary", now)
        else:
            self._wish = Wish(command)

    def _clear(self, state: wire.State, now: Now) -> None:
        """Take away an order that it must not drive, and instant actions that have piled up."""
        if not state.idle:
            # Only MANUAL clears an order. In the other modes it would wait for the key.
            interrupted = state.order_id is not None and state.order_id in self._interrupted_orders
            stuck = self._new_actions(state) >= CANCEL_AT_ACTIONS and state.moves is False
            if self._pauses.failed(state, now) or interrupted or (stuck and self._automatic):
                self._cancel(state, now)
        elif self._needs_renewal(state) and state.place is not None and state.moves is False:
            planner_renews = self._planner.round is not None or self._planner.unanswered
            if not planner_renews:
                self._kept_actions = len(state.action_states)
                self.link.send(standing_order(self.link.new_id(now), state.place), now)

    def _cancel(self, state: wire.State, now: Now) -> None:
        # Outside automatic mode the standard wants no action, so it gets no more than one.
        if state.idle or (state.cancellations and not self._automatic):
            return
        if now.s - self._cancelled_at_s >= REPEAT_S and (action := cancellation(state)):
            self._cancelled_at_s, self._planner.round = now.s, None
            self.link.send(action, now)

    def _new_actions(self, state: wire.State) -> int:
        return len(state.action_states) - self._kept_actions

    def _needs_renewal(self, state: wire.State) -> bool:
        """Later for one that is held, since some vehicles end their pause on an order."""
        held = self.link.cart.stopped or state.halted
        most = CANCEL_AT_ACTIONS if held else RENEW_AT_ACTIONS
        return self._automatic and self._new_actions(state) >= most

    def _needs_state(self, state: wire.State, now: Now) -> bool:
        """With a state every 30 s, a command would wait that long. But each request stays in it."""
        cart, run = self.link.cart, self._planner.round
        if self._planner.unanswered:
            # One that is under way on its order sends a state at each node, which may be lost.
            silent = now.s - self._state_at_s >= 3 * REPEAT_S
            return silent or run is None or state.order_id != run.order_id or state.idle
        rests = run is not None and state.idle and not (state.halted or cart.stopped)
        if run and rests and self._planner.may_drive:
            # The queue before it has moved up, or the road has opened.
            reopened = self._restricted(run).road_reopened
            if run.can_extend or reopened != self._reports.road_reopened:
                return True
        if not cart.waiting or cart.position_within(REPEAT_S, now.s) is not None:
            return False
        seeks_boundary = state.moves and state.place and run and run.course.holes
        return bool(seeks_boundary) or cart.commands.get(SET_COURSE) is not self._course_at_state
