"""Takes people's commands and the carts' answers to the stop or the setting that they concern."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from paddock_fleet_protocol.definition import Ack, CommandName
from paddock_fleet_protocol.ids import BROADCAST
from paddock_fleet_server.domain.carts.cart import Cart, TrackedCommand
from paddock_fleet_server.domain.carts.stop_states import StopEvent
from paddock_fleet_server.domain.commands.command_states import STOP, CommandEvent
from paddock_fleet_server.domain.commands.errands import ERRANDS
from paddock_fleet_server.domain.commands.gates import SETTINGS, Withheld, bar, gate, supports
from paddock_fleet_server.domain.commands.sender import DRAFTED, CommandSender
from paddock_fleet_server.domain.commands.settings_sync import SettingsSync
from paddock_fleet_server.domain.commands.stops import RESUME, Stops
from paddock_fleet_server.domain.records import Args, CommandRecord, Now, State

# A broadcast is as far along as its least advanced cart.
_PROGRESS = (
    State.PUBLISH_FAILED,
    State.SENT,
    State.DEFERRED,
    State.TIMEOUT,
    State.REFUSED,
    State.SUPERSEDED,
    State.DONE,
)


@dataclass(frozen=True, slots=True)
class Draft:
    """A person's command between being stored and going out."""

    cart: Cart
    command: TrackedCommand
    stops_sent: int
    outdated: bool = False  # it was decided on before a stop


@dataclass(eq=False)
class CommandRouter:
    _instance: str
    _sender: CommandSender
    _stops: Stops
    _settings: SettingsSync
    _tell_day: Callable[[Cart, TrackedCommand, Now], None]  # of a person's command that is taken
    _broadcasts: dict[TrackedCommand, list[TrackedCommand]] = field(default_factory=dict)
    _stops_given: int = 0

    @property
    def stop_mark(self) -> str:
        """Stands for the stops that people and programs have given so far."""
        return f"{self._instance}:{self._stops_given}"

    def stop(self, cart: Cart, by: str, now: Now) -> TrackedCommand:
        command = self._sender.draft(cart.id, STOP, {}, by, now)
        self._stops.send(cart, command, now)
        cart.stop_number = self._stops_given = self._stops_given + 1
        return command

    def stop_all(self, carts: Iterable[Cart], by: str, now: Now) -> list[TrackedCommand]:
        """The broadcast, then what it is to each cart. All have one id."""
        whole = self._sender.draft(BROADCAST, STOP, {}, by, now)
        reached = self._sender.broadcast(whole, now)
        parts = []
        self._stops_given += 1
        for cart in carts:
            cart.stop_number = self._stops_given
            record = replace(whole.record, cart=cart.id, state=State.PUBLISH_FAILED, reason=None)
            parts.append(TrackedCommand(record))
            already_out = cart.dialect is not None and cart.dialect.name in reached
            self._stops.send(cart, parts[-1], now, already_out)
        if parts:
            self._broadcasts[whole] = parts
        return [whole, *parts]

    def draft(
        self, cart: Cart, name: str, args: Args, by: str, now: Now, stop_mark: str | None = None
    ) -> Draft:
        """With the `stop_mark` that its giver saw, a resume lifts no later stop."""
        if name == RESUME:
            args = {"boot_id": cart.session.boot_id} if cart.session.boot_id else {}
        outdated = stop_mark is not None and self._stopped_since(cart, stop_mark)
        command = self._sender.draft(cart.id, name, args, by, now)
        if name == RESUME and (reason := gate(cart, name, now.s)):
            # Stored as a draft, it would count after a crash as one that may have gone out.
            self._sender.fire(command, CommandEvent.WITHHELD, reason, now)
        return Draft(cart, command, cart.stops_sent, outdated)

    def issue(self, draft: Draft, now: Now) -> None:
        cart, command, name = draft.cart, draft.command, draft.command.record.name
        if cart.retired:
            self._sender.fire(command, CommandEvent.SUPERSEDED, "the cart was retired", now)
        elif not supports(cart, name):
            self._sender.fire(command, CommandEvent.UNSUPPORTED, None, now)
        elif name == RESUME and (draft.outdated or cart.stops_sent != draft.stops_sent):
            self._sender.fire(command, CommandEvent.SUPERSEDED, "a stop overtook it", now)
        elif reason := bar(cart, name, command.record.args):
            self._sender.fire(command, CommandEvent.WITHHELD, reason, now)
        elif name in SETTINGS:
            self._tell_day(cart, command, now)
            self._settings.give(cart, command, now)
        elif command.record.state is State.WITHHELD:
            return
        elif reason := gate(cart, name, now.s):
            # It is not kept: a cart must never move off on an old word.
            self._sender.fire(command, CommandEvent.WITHHELD, reason, now)
        elif name in ERRANDS:
            self._tell_day(cart, command, now)
        else:
            self._sender.send(cart, command, now)
            if command.record.state is State.SENT:
                self._sender.take_place(cart, command, now)
                self._tell_day(cart, command, now)
                if name == RESUME:
                    self._stops.resume_sent(cart, now)

    def answer(self, cart: Cart, ack: Ack, late: bool, now: Now) -> CommandRecord | None:
        """The command that the cart, as it is now, has hereby carried out, if any."""
        command = self._sender.answer(cart, ack, late, now)
        if command is None or late:
            return None
        if command.record.name in SETTINGS:
            self._settings.answered(cart, command, now)
        elif command.record.name in (STOP, RESUME):
            self._stops.answered(cart, command, now)
        return command.record if command.record.state is State.DONE else None

    def restarted(self, cart: Cart, now: Now) -> None:
        """Leave to move was meant for the cart as it was before, and so were its answers."""
        for name in (RESUME, CommandName.PROCEED, CommandName.GO_ON):
            self._sender.supersede(cart, name, "the cart restarted", now)
        self._stops.fire(cart, StopEvent.NEW_SESSION, now)

    def forget(self, cart: Cart, now: Now) -> None:
        for name in list(cart.commands):
            self._sender.supersede(cart, name, "the cart was retired", now)

    def restate(self, cart: Cart, now: Now, forgot: bool) -> None:
        """Send the stop and the settings again; if it `forgot`, also those on their way."""
        self._stops.restate(cart, now, forgot)
        self._settings.restate(cart, now, forgot)

    def restore(
        self, carts: Mapping[str, Cart], records: Iterable[CommandRecord], now: Now
    ) -> None:
        """Take up the commands that the last run left unfinished, oldest first."""
        commands = [TrackedCommand(record) for record in records]
        wholes = {each.record.id: each for each in commands if each.record.cart == BROADCAST}
        for command in commands:
            record, cart = command.record, carts.get(command.record.cart)
            if cart is not None and record.name == STOP and cart.stopped:
                # Not only when the cart is next heard: it may listen, and be unable to speak.
                self._stops.send(cart, command, now)
                if record.id in wholes:
                    self._broadcasts.setdefault(wholes[record.id], []).append(command)
                continue
            if cart is not None and _still_wanted(cart, record):
                self._sender.take_place(cart, command, now)
                cart.waiting = True
            elif cart is not None and record.name in ERRANDS and record.state is State.DEFERRED:
                self._sender.take_place(cart, command, now)
            # A draft is stored before it goes out, and what became of it only afterwards.
            if record.state is State.SENT or (record.name, record.reason) == (RESUME, DRAFTED):
                event = CommandEvent.SERVER_RESTARTED
                self._sender.fire(command, event, "the server restarted", now)
                if cart is not None and record.name == RESUME:
                    # An answer to a stop from before that resume would confirm nothing.
                    self._stops.resume_sent(cart, now)
                    self._stops.restate(cart, now, forgot=True)

    def tick(self, now: Now) -> None:
        self._sender.tick(now)
        for whole, parts in list(self._broadcasts.items()):
            states = {part.record.state for part in parts}
            state = next(each for each in _PROGRESS if each in states)
            if state is not whole.record.state:
                self._sender.record(whole, state, None, now)
            if state not in (State.PUBLISH_FAILED, State.SENT):
                del self._broadcasts[whole]

    def _stopped_since(self, cart: Cart, stop_mark: str) -> bool:
        """A mark from before a restart vouches for nothing."""
        instance, _, seen = stop_mark.rpartition(":")
        ours = instance == self._instance and seen.isdecimal()
        return not ours or cart.stop_number > int(seen)


def _still_wanted(cart: Cart, record: CommandRecord) -> bool:
    barred = record.state is State.WITHHELD and record.reason not in tuple(Withheld)
    return record.args == cart.wanted.get(record.name) and not barred
