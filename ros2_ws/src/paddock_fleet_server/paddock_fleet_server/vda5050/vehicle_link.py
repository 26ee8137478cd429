"""Both ways of speaking for one vehicle: to it over the broker, and in its name to the rules."""

import math
from collections import Counter

from paddock_fleet_protocol.definition import Ack, Body, Result
from paddock_fleet_protocol.messages import Uplink
from paddock_fleet_protocol.vda5050 import wire
from paddock_fleet_protocol.vda5050.codec import Vda5050
from paddock_fleet_protocol.vda5050.order_planner import REPEAT_S
from paddock_fleet_protocol.vda5050.outgoing import STATE_REQUEST, Action, ActionsKey, Outgoing
from paddock_fleet_protocol.vda5050.prefixes import Prefix
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.commands.command_states import ANSWERABLE
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.domain.records import CommandRecord, Now, State

_MEMORY = "vda5050"
_MOST_REQUESTS = 12  # in a row. If its states are lost, more would only make them longer


class VehicleLink:
    """`state` is the last one that the rules accepted."""

    def __init__(self, cart: Cart, facility: Facility, dialect: Vda5050) -> None:
        self.cart, self.facility, self.dialect = cart, facility, dialect
        self.new_id, stored = facility.outbox.new_id, cart.memory.get(_MEMORY, {})
        self._prefixes = [each.topic for each in dialect.prefixes(cart.facility)]
        self.prefix = stored["prefix"] if stored.get("prefix") in self._prefixes else None
        self._version, self._header_ids = stored.get("version", wire.FIRST_VERSION), Counter[str]()
        self.actions_key = ActionsKey(stored.get("actions_key"), stored.get("strict", False))
        self.state: wire.State | None = None
        self._asked_at_s, self._requests_left = -math.inf, _MOST_REQUESTS

    def learn_address(self, prefix: Prefix, message: wire.Message) -> None:
        self.prefix, self._version = prefix.topic, message.version or self._version
        self.actions_key.guess(message)

    def hear(self, prefix: Prefix, state: wire.State) -> None:
        self.learn_address(prefix, state)
        self.actions_key.hear(state)
        self.state, self._requests_left = state, _MOST_REQUESTS
        learned = {
            "prefix": self.prefix,
            "version": self._version,
            "actions_key": self.actions_key.key if self.actions_key.known else None,
            "strict": self.actions_key.strict,
        }
        if learned != self.cart.memory.get(_MEMORY):
            self.cart.memory = self.cart.memory | {_MEMORY: learned}
            self.cart.save()

    def send(self, message: Outgoing | Action, now: Now) -> bool:
        """Whether it left."""
        if not isinstance(message, Action):
            return self._publish(message, now)
        if message.kind == STATE_REQUEST and self._ignores_requests():
            return True
        sent = self._publish(self.actions_key.write(message, now.s), now)
        if not sent:
            self.actions_key.unsent(message)
        return sent

    def _publish(self, message: Outgoing, now: Now) -> bool:
        """For a vehicle that was never heard, it goes to every prefix."""
        sent, outbox = [], self.facility.outbox
        for prefix in [self.prefix] if self.prefix else self._prefixes:
            header = prefix, self._header_ids[message.topic], self._version
            self._header_ids[message.topic] += 1
            whole = Outgoing(message.topic, message.fields, *header)
            sent.append(outbox.send(self.dialect, self.facility.name, self.cart.id, whole, now))
        return all(sent)

    def ask(self, now: Now) -> None:
        """For a state, unless it has just been asked."""
        if now.s - self._asked_at_s >= REPEAT_S and self._requests_left:
            self._asked_at_s, self._requests_left = now.s, self._requests_left - 1
            self.send(Action(STATE_REQUEST, self.new_id(now)), now)

    def tick(self, now: Now) -> None:
        for message in self.actions_key.due(now.s):
            self.send(message, now)

    def awaiting(self, name: str) -> CommandRecord | None:
        command = self.cart.commands.get(name)
        return command.record if command and command.record.state in ANSWERABLE else None

    def answer(self, command: CommandRecord, result: Result, reason: str | None, now: Now) -> None:
        if (command.state, command.reason) != (State(result), reason):
            self.tell("ack", Ack(command.id, result, reason), now)

    def tell(self, stream: str, data: Body, now: Now) -> None:
        message = Uplink(data, self.new_id(now), stream=stream, dialect=self.dialect.name)
        self.facility.hear(self.cart, message, 1, False, now)

    def _ignores_requests(self) -> bool:
        """Isaac's client leaves each waiting for good. It sends a state every second anyway."""
        return self.state is not None and any(
            (each.action_type, each.action_status) == (STATE_REQUEST, "WAITING")
            for each in self.state.action_states
        )
