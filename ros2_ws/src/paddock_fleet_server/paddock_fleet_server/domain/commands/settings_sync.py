"""Keeps each cart at the map, course and speed reduction that are wanted of it."""

from collections.abc import Callable

from paddock_core.site.site_map import SiteMap
from paddock_fleet_protocol.definition import CommandName
from paddock_fleet_server.domain.carts.cart import Cart, TrackedCommand
from paddock_fleet_server.domain.commands.command_states import OPEN, UNSENT, CommandEvent
from paddock_fleet_server.domain.commands.courses import course_problem, has_finished
from paddock_fleet_server.domain.commands.gates import SETTINGS, Withheld, bar, gate, supports
from paddock_fleet_server.domain.commands.sender import CommandSender
from paddock_fleet_server.domain.records import SERVER, Args, Now, State

COURSE = CommandName.SET_COURSE
# Among a cart's commands, the `set_course` that ends a finished round before the same course again.
END_ROUND = "end_round"
_REPORTED_AS = {
    CommandName.LOAD_MAP: ("version", "map_version"),
    CommandName.SET_SPEED_REDUCTION: ("percent", "speed_reduction_pct"),
}


def in_force(cart: Cart, name: str) -> bool:
    """Whether the cart has the setting that is wanted: by its report, or else by its answer."""
    if (wanted := cart.wanted.get(name)) is None:
        return False
    if name == COURSE:
        said = cart.course is not None or cart.position is not None or name in cart.applied
        return said and cart.course == wanted["course"]
    argument, key = _REPORTED_AS[CommandName(name)]
    if key in cart.reported:
        said_value, value = cart.reported[key], wanted[argument]
        return said_value in (value, str(value))  # a version may come back as a name
    return cart.applied.get(name) == wanted


class SettingsSync:
    """`site` gives the published map."""

    def __init__(self, sender: CommandSender, site: Callable[[], SiteMap | None]) -> None:
        self._sender, self._site = sender, site

    def want(self, cart: Cart, name: str, args: Args | None) -> None:
        if args is None:
            cart.wanted.pop(name, None)
        else:
            cart.wanted[name] = args
        cart.save()

    def give(self, cart: Cart, command: TrackedCommand, now: Now) -> None:
        self.want(cart, command.record.name, command.record.args)
        self._place(cart, command, now)

    def answered(self, cart: Cart, command: TrackedCommand, now: Now) -> None:
        """By the cart as it is now."""
        record = command.record
        if record.state is State.DONE:
            cart.applied[record.name] = record.args
        elif (record.name, record.state) == (COURSE, State.REFUSED):
            given = cart.commands.get(COURSE, command)
            self._sender.fire(given, CommandEvent.REJECTED, record.reason, now)
            # A round that is to end stays so, or a repeat would start it again after a reboot.
            if given.record.args["course"] is not None:
                self._give_up_course(cart, now)

    def restate(self, cart: Cart, now: Now, forgot: bool) -> None:
        """Send the settings again; if the cart `forgot`, also those on their way."""
        for name in SETTINGS:
            command, args = cart.commands.get(name), cart.wanted.get(name)
            is_open = command is not None and command.record.state in OPEN
            if args is None:
                continue
            if not supports(cart, name):
                if command:
                    self._sender.fire(command, CommandEvent.UNSUPPORTED, None, now)
            elif command is None or not is_open or command.record.args != args:
                if name != COURSE or not _follows(cart, args):
                    self._place(cart, self._sender.repeat(cart.id, name, args, now), now)
            elif forgot:
                self._try(cart, command, now)

    def release(self, cart: Cart, now: Now, at_hole_boundary: bool = False) -> None:
        """Send the settings that may go now, and say afresh why the others wait."""
        cart.waiting = False
        for name in SETTINGS:
            if (command := cart.commands.get(name)) and command.record.state in UNSENT:
                self._try(cart, command, now, at_hole_boundary)

    def _place(self, cart: Cart, command: TrackedCommand, now: Now) -> None:
        if command.record.name == COURSE:
            self._sender.supersede(cart, END_ROUND, "another course followed it", now)
        self._sender.take_place(cart, command, now)
        self._try(cart, command, now)

    def _try(
        self, cart: Cart, command: TrackedCommand, now: Now, at_boundary: bool = False
    ) -> None:
        name, args = command.record.name, command.record.args
        reason = gate(cart, name, now.s, at_boundary) or bar(cart, name, args)
        if name == COURSE and self._holds_course_back(cart, command, reason, now):
            return
        if reason:
            self._withhold(cart, command, reason, now)
        else:
            self._sender.send(cart, command, now)

    def _holds_course_back(
        self, cart: Cart, command: TrackedCommand, reason: str | None, now: Now
    ) -> bool:
        """A course sets a cart off, so it has checks of its own. `reason` is the gate's."""
        args, site = command.record.args, self._site()
        if command.record.issued_by == SERVER:
            if _follows(cart, args):
                self._sender.supersede(cart, COURSE, "the cart follows it already", now)
            return _follows(cart, args)
        if barred := bar(cart, COURSE, args):
            # It is not kept, or the vehicle would set off when its key is turned.
            self._sender.fire(command, CommandEvent.WITHHELD, barred, now)
            del cart.commands[COURSE]
            self._give_up_course(cart, now)
            return True
        if reason or command.record.seq:
            return False
        if problem := course_problem(site, cart, args["course"], now.s, here=True):
            self._sender.fire(command, CommandEvent.REJECTED, problem, now)
            self._give_up_course(cart, now)
            return True
        steered = cart.dialect is not None and cart.dialect.traits.driven_by_server
        if _follows(cart, args) and has_finished(site, cart, now.s) and not steered:
            self._end_round(cart, command, now)
            return True
        self._sender.supersede(cart, END_ROUND, "the round has ended", now)
        return False

    def _end_round(self, cart: Cart, command: TrackedCommand, now: Now) -> None:
        """To a cart, the course that it has is no news: it could be a repeat."""
        self._withhold(cart, command, Withheld.ENDING_ROUND, now)
        ending = cart.commands.get(END_ROUND)
        if ending is None or ending.record.state not in (State.SENT, State.DEFERRED):
            ending = self._sender.repeat(cart.id, COURSE, {"course": None}, now)
            cart.commands[END_ROUND] = ending
            self._sender.send(cart, ending, now)

    def _withhold(self, cart: Cart, command: TrackedCommand, reason: str, now: Now) -> None:
        self._sender.fire(command, CommandEvent.WITHHELD, reason, now)
        cart.waiting = True

    def _give_up_course(self, cart: Cart, now: Now) -> None:
        """Or a repeat would set the cart off at some later time, when nobody expects it."""
        self._sender.supersede(cart, END_ROUND, "the course was given up", now)
        # On a way, the course that it names is only that of its leg.
        has_none = cart.course is None or "way_id" in cart.reported
        self.want(cart, COURSE, None if has_none else {"course": cart.course})


def _follows(cart: Cart, args: Args) -> bool:
    return cart.course is not None and cart.course == args["course"]
