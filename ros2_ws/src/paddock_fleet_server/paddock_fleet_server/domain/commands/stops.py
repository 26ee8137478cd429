"""Runs each cart's stop through its table, and sends the stop again while it is in doubt."""

from paddock_fleet_protocol.definition import CommandName, Position, Severity
from paddock_fleet_server.domain.carts.cart import Cart, TrackedCommand, apart_m
from paddock_fleet_server.domain.carts.stop_states import TRANSITIONS, StopEvent, StopState
from paddock_fleet_server.domain.commands.command_states import STOP, UNSENT
from paddock_fleet_server.domain.commands.sender import CommandSender
from paddock_fleet_server.domain.output.alarms import Alarms
from paddock_fleet_server.domain.records import AlarmKind, Now, State

RESUME = CommandName.RESUME
# A deferred stop holds no cart, and its id would only get the same answer again.
_ON_ITS_WAY = (*UNSENT, State.SENT)
# A cart that gives no speed moves if it gets this far within this time. A plain fix wanders less.
_MOVED_M, _MOVED_WITHIN_S = 5.0, 10.0


class Stops:
    def __init__(self, sender: CommandSender, alarms: Alarms) -> None:
        self._sender, self._alarms = sender, alarms

    def send(
        self, cart: Cart, command: TrackedCommand, now: Now, already_out: bool = False
    ) -> None:
        self._sender.send(cart, command, now, already_out)
        cart.stops_sent += 1
        was_let_go = RESUME in cart.commands
        self._sender.supersede(cart, RESUME, "a stop overtook it", now)
        self._sender.take_place(cart, command, now)
        if self.fire(cart, StopEvent.STOP_SENT, now) or was_let_go:
            cart.must_stand_from_s, cart.rest = now.s + cart.limits.brake_s, None

    def restate(self, cart: Cart, now: Now, forgot: bool) -> None:
        """Send the stop again if one is in force; if the cart `forgot`, also one on its way."""
        if not cart.stopped or (not forgot and _resuming(cart, now)):
            return
        command = cart.commands.get(STOP)
        if command is None or command.record.state not in _ON_ITS_WAY:
            self.send(cart, self._sender.repeat(cart.id, STOP, {}, now), now)
        elif forgot:
            self.send(cart, command, now)

    def resume_sent(self, cart: Cart, now: Now) -> None:
        self._sender.supersede(cart, STOP, "a resume followed it", now)
        self.fire(cart, StopEvent.RESUME_SENT, now)
        if not cart.moves(now.s):
            # It may drive off now, and one lost answer is no emergency.
            cart.must_stand_from_s = now.s + cart.limits.retry_every_s + cart.limits.brake_s

    def answered(self, cart: Cart, command: TrackedCommand, now: Now) -> None:
        """To a stop or a resume, from the cart as it is now."""
        record = command.record
        if record.state is State.DONE:
            self._alarms.close(cart.id, AlarmKind.STOP_REFUSED, now)
            self._alarms.close(cart.id, AlarmKind.COMMAND_TIMEOUT, now, STOP)
            if record.name == RESUME:
                self.fire(cart, StopEvent.RESUME_DONE, now)
                self._alarms.close(cart.id, AlarmKind.STOPPED_BY_PLAYERS, now)
                # A resume that has timed out is no leave to start, if it is noticed later.
                if now.s - command.sent_at_s < cart.limits.command_timeout_s:
                    cart.give_leave()
            elif self.fire(cart, StopEvent.STOP_DONE, now) and now.s < cart.must_stand_from_s:
                # The stop may have reached it only just now.
                cart.must_stand_from_s = now.s + cart.limits.brake_s
        elif (record.name, record.state) == (STOP, State.REFUSED):
            parked = cart.parked(now.s) and not cart.moves(now.s)
            severity = Severity.WARNING if parked else Severity.CRITICAL
            self.fire(cart, StopEvent.STOP_REFUSED, now)
            text = f"it refused the stop: {record.reason or 'it gave no reason'}"
            self._alarms.open(cart.id, AlarmKind.STOP_REFUSED, text, now, "", severity)

    def position(self, cart: Cart, position: Position, now: Now) -> None:
        """Of a cart with a stop in force."""
        if position.speed_mps is not None:
            cart.rest = None
            self._judge(cart, cart.moves(now.s), now)
        elif cart.rest is None or now.s < cart.must_stand_from_s:
            cart.rest = position, now.s
        else:
            place, since_s = cart.rest
            moved, over = apart_m(place, position) > _MOVED_M, now.s - since_s >= _MOVED_WITHIN_S
            if moved or over:
                cart.rest = position, now.s
            # Over a gap in the positions, it may have moved at any time.
            if now.s - since_s < 2 * _MOVED_WITHIN_S and (moved or over):
                self._judge(cart, moved or cart.in_motion, now)

    def moves(self, cart: Cart, moving: bool, now: Now) -> None:
        """For a dialect whose vehicles say whether they drive, beside any speed."""
        cart.in_motion = moving
        if cart.stopped:
            # A speed that came with this word counts too, and an older one does not.
            self._judge(cart, moving or (cart.position_at_s == now.s and cart.moves(now.s)), now)

    def tick(self, cart: Cart, now: Now) -> None:
        """Of a cart with a stop in force."""
        state, command = cart.stop_state, cart.commands.get(STOP)
        if state is StopState.CONFIRMED or _resuming(cart, now):
            return
        if state is StopState.RESUMING or RESUME in cart.commands:
            # The resume has come to nothing, and nobody knows what the cart has made of it.
            self.restate(cart, now, forgot=False)
            return
        moving, limits = state is StopState.MOVING, cart.limits
        outdated = moving or command is None or command.record.state is State.DONE
        wait_s = limits.command_timeout_s if moving else limits.retry_every_s
        if (cart.cut_off or (cart.online and outdated)) and now.s >= cart.asked_again_at_s + wait_s:
            cart.asked_again_at_s = now.s
            self.restate(cart, now, forgot=False)

    def fire(self, cart: Cart, event: StopEvent, now: Now) -> bool:
        """Whether the state has changed."""
        state = TRANSITIONS.get((cart.stop_state, event), cart.stop_state)
        if state is cart.stop_state:
            return False
        cart.stop_state = state
        cart.save()
        if state is StopState.MOVING:
            text = "it moves although a stop is in force"
            self._alarms.open(
                cart.id, AlarmKind.MOVING_UNDER_STOP, text, now, "", Severity.CRITICAL
            )
        else:
            self._alarms.close(cart.id, AlarmKind.MOVING_UNDER_STOP, now)
        return True

    def _judge(self, cart: Cart, moving: bool, now: Now) -> None:
        if not moving:
            self.fire(cart, StopEvent.STANDS, now)
        elif now.s >= cart.must_stand_from_s:
            self.fire(cart, StopEvent.MOVES, now)


def _resuming(cart: Cart, now: Now) -> bool:
    if (resume := cart.commands.get(RESUME)) is None:
        return False
    in_time = now.s - resume.sent_at_s < cart.limits.command_timeout_s
    return resume.record.state is State.SENT or (resume.record.state is State.DEFERRED and in_time)
