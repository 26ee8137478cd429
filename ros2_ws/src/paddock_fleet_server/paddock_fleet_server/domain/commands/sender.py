"""Runs one facility's commands through their table: numbers, sends, repeats and records them."""

from dataclasses import replace

from paddock_fleet_protocol.definition import Ack, Command, CommandName, Severity
from paddock_fleet_protocol.dialect import Dialect
from paddock_fleet_server.domain.carts.adapters import Adapters
from paddock_fleet_server.domain.carts.cart import Cart, TrackedCommand
from paddock_fleet_server.domain.carts.stop_states import StopState
from paddock_fleet_server.domain.commands.command_states import (
    STOP,
    UNSENT,
    CommandEvent,
    state_after,
)
from paddock_fleet_server.domain.commands.gates import SETTINGS
from paddock_fleet_server.domain.output.alarms import Alarms
from paddock_fleet_server.domain.output.outbox import Outbox
from paddock_fleet_server.domain.records import (
    KEPT_OF_TEXT,
    SERVER,
    AlarmKind,
    Args,
    CommandRecord,
    Now,
    Numbering,
    State,
)

DRAFTED = "not sent"
_NO_BROKER = "the server cannot reach the carts through the broker"
_NOT_WRITTEN = "the cart's dialect could not write it; see the traffic"


class CommandSender:
    def __init__(
        self, facility: str, outbox: Outbox, alarms: Alarms, adapters: Adapters, last_seq: int
    ) -> None:
        self._facility, self._outbox, self._alarms = facility, outbox, alarms
        self._adapters, self._last_seq = adapters, last_seq
        self._timed: dict[TrackedCommand, Cart] = {}  # those for which the table has a repeat

    def draft(self, cart: str, name: str, args: Args, by: str, now: Now) -> TrackedCommand:
        """A command that has not gone out, and is recorded as such in case it never does."""
        command = TrackedCommand(self._record(cart, name, args, by, now))
        self._keep(command)
        return command

    def repeat(self, cart: str, name: str, args: Args, now: Now) -> TrackedCommand:
        return TrackedCommand(self._record(cart, name, args, SERVER, now), repeat=True)

    def take_place(self, cart: Cart, command: TrackedCommand, now: Now) -> None:
        """Make it the cart's latest command of its name."""
        name = command.record.name
        if cart.commands.get(name) is not command:
            self.supersede(cart, name, f"replaced by {command.record.id}", now)
            cart.commands[name] = command
            if not command.repeat:
                cart.given[name] = command

    def fire(
        self, command: TrackedCommand, event: CommandEvent, reason: str | None, now: Now
    ) -> bool:
        """Whether the table has a row for it."""
        if (state := state_after(command.record, event)) is None:
            return False
        self.record(command, state, reason, now)
        if not _is_repeated(command):
            self._timed.pop(command, None)
        return True

    def record(self, command: TrackedCommand, state: State, reason: str | None, now: Now) -> None:
        """Only a broadcast's state is set outside the table: it sums up those of its parts."""
        if (state, reason) != (command.record.state, command.record.reason):
            command.record = replace(
                command.record, state=state, reason=reason, updated_ms=now.wall_ms
            )
            self._keep(command)

    def supersede(self, cart: Cart, name: str, reason: str, now: Now) -> None:
        """Stop repeating the cart's latest command of that name, and ignore its answer."""
        if command := cart.commands.pop(name, None):
            self.fire(command, CommandEvent.SUPERSEDED, reason, now)

    def send(
        self, cart: Cart, command: TrackedCommand, now: Now, already_out: bool = False
    ) -> None:
        """Publish, unless a broadcast has, and start the time for an answer."""
        self._number(command, now)
        if sent := already_out or self._publish(cart, command, now):
            command.sent_at_s, command.retries, command.session = now.s, 0, cart.session.number
            command.place = cart.position
            name, args = command.record.name, command.record.args
            if name == CommandName.RESUME or args.get("course") or args.get("way_id"):
                cart.let_go_at_s = now.s
            self.fire(command, CommandEvent.PUBLISHED, None, now)
        else:
            reason = _NOT_WRITTEN if sent is None else _NO_BROKER
            self.fire(command, CommandEvent.PUBLISH_FAILED, reason, now)
            cart.waiting |= command.record.name in SETTINGS
            if sent is None and command.record.name == STOP:
                kind, text = AlarmKind.COMMAND_TIMEOUT, f"the stop has not gone out: {reason}"
                self._alarms.open(cart.id, kind, text, now, STOP, Severity.CRITICAL)
        if _is_repeated(command):
            self._timed[command] = cart

    def broadcast(self, command: TrackedCommand, now: Now) -> set[str]:
        """Publish to `all`, and name the dialects in which that went out."""
        self._number(command, now)
        reached = {
            dialect.name
            for dialect in self._outbox.dialects
            if dialect.traits.broadcast and self._publish_in(dialect, None, command.record, now)
        }
        event = CommandEvent.PUBLISHED if reached else CommandEvent.PUBLISH_FAILED
        self.fire(command, event, None if reached else _NO_BROKER, now)
        return reached

    def answer(self, cart: Cart, ack: Ack, late: bool, now: Now) -> TrackedCommand | None:
        """The command that this answer changed, if any."""
        command = next((o for o in cart.commands.values() if o.record.id == ack.command_id), None)
        if command is None:
            return None
        this_session = command.session == cart.session.number
        # A setting that waits to go out again after a reconnection may have arrived before it.
        never_had_it = command.record.state in UNSENT and not this_session
        # What the boot before did with it is no answer to sending it to this one.
        if never_had_it or (late and this_session):
            return None
        reason = ack.reason and ack.reason[:KEPT_OF_TEXT]
        if not self.fire(command, CommandEvent(ack.result), reason, now):
            return None
        if not _is_repeated(command):
            self._alarms.close(cart.id, AlarmKind.COMMAND_TIMEOUT, now, command.record.name)
        return command

    def tick(self, now: Now) -> None:
        for command, cart in list(self._timed.items()):
            waited_s, limit_s = now.s - command.sent_at_s, cart.limits.command_timeout_s
            name = command.record.name
            if command.record.state in UNSENT:
                self.send(cart, command, now)
            elif waited_s >= limit_s and self.fire(command, CommandEvent.EXPIRED, None, now):
                severity = _alarm_for_silence(cart, name, now)
                if severity and not _repeats_its_map(cart, command):
                    text = f"no answer to {name} within {limit_s:g} s"
                    self._alarms.open(cart.id, AlarmKind.COMMAND_TIMEOUT, text, now, name, severity)
            elif (due := int(waited_s / cart.limits.retry_every_s)) > command.retries:
                command.retries = due
                if cart.online or name == STOP:
                    self._publish(cart, command, now)

    def _record(self, cart: str, name: str, args: Args, by: str, now: Now) -> CommandRecord:
        return CommandRecord(
            self._facility, self._outbox.new_id(now), cart, name, args, 0,
            State.PUBLISH_FAILED, DRAFTED, by, now.wall_ms, now.wall_ms,
        )  # fmt: skip

    def _keep(self, command: TrackedCommand) -> None:
        if not command.repeat:
            self._outbox.backlog.keep(command.record)

    def _number(self, command: TrackedCommand, now: Now) -> None:
        if not command.record.seq:
            self._last_seq = max(self._last_seq + 1, self._outbox.steady_ms(now))
            command.record = replace(command.record, seq=self._last_seq)
            numbering = Numbering(self._facility, self._last_seq)
            self._outbox.backlog.keep(numbering if command.repeat else command.record)

    def _publish(self, cart: Cart, command: TrackedCommand, now: Now) -> bool | None:
        """Whether it left in each dialect that may be the cart's, or None if none could say it."""
        dialects = [cart.dialect] if cart.dialect else self._outbox.dialects
        sent = {self._publish_in(each, cart, command.record, now) for each in dialects} - {None}
        return all(sent) if sent else None

    def _publish_in(
        self, dialect: Dialect, cart: Cart | None, record: CommandRecord, now: Now
    ) -> bool | None:
        """While the broker seems to swallow all, a stop is still tried, but not called sent."""
        if dialect.name in self._adapters.awaited:
            return False
        outbox, receiver = self._outbox, (self._facility, record.cart)
        in_doubt = self._facility in outbox.swallowed
        if in_doubt and not (
            record.name == STOP and outbox.first_this_second((dialect, receiver), now)
        ):
            return False
        wire = Command(record.id, record.seq, record.name, record.args)
        if cart is not None and dialect.name in self._adapters.makers:
            sent = self._adapters.run(cart, dialect.name, lambda each: each.command(wire, now), now)
        else:
            sent = outbox.send(dialect, *receiver, wire, now)
        return sent and not in_doubt


def _is_repeated(command: TrackedCommand) -> bool:
    return state_after(command.record, CommandEvent.REPEAT_DUE) is not None


def _repeats_its_map(cart: Cart, command: TrackedCommand) -> bool:
    """On a poor radio some of these go unanswered each hour, and nobody need act on that."""
    record, carried = command.record, str(cart.reported.get("map_version"))
    is_repeat = command.repeat and record.name == CommandName.LOAD_MAP
    return is_repeat and carried == str(record.args["version"])


def _alarm_for_silence(cart: Cart, name: str, now: Now) -> Severity | None:
    if name != STOP:
        return Severity.WARNING
    if cart.stop_state is StopState.CONFIRMED and not cart.online:
        return None
    return Severity.WARNING if cart.parked(now.s) else Severity.CRITICAL
