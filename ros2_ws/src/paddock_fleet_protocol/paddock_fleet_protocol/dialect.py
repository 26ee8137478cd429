"""What a dialect is: its traits, its topics, and both directions of its codec."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from paddock_core.errors import InputError
from paddock_fleet_protocol.definition import NEEDS, Body, Status
from paddock_fleet_protocol.messages import MAX_PAYLOAD_BYTES, Packet, Stamp, Uplink


@dataclass(frozen=True, slots=True, kw_only=True)
class Traits:
    """All that the server may ask about a dialect."""

    commands: frozenset[str]
    features: frozenset[str] = frozenset()  # of `Feature`: those that it can carry
    broadcast: bool = False  # a command to `all` reaches its carts
    boot_id: bool = False  # without one, a will or three rising regressions start a session
    server_alive: bool = False  # its carts hear `ServerAlive`
    counter_bits: int | None = None  # where `seq` wraps; None if it does not
    offline_after_s: float | None = None  # for a dialect that the server's setting does not suit
    driven_by_server: bool = False  # its vehicles carry no map: the server steers them by its own
    two_connections: bool = False  # a vehicle may open a second one with the same login
    only_pauses: str | None = None  # what to call its vehicles, if their stop is no safety stop
    self_checked: bool = False  # it checks every value and topic, so nobody need do that again


class Dialect(ABC):
    """Subclass it, and offer the class under its `name` as an entry point of `paddock.dialects`.

    Its methods are pure: what must be remembered of a vehicle belongs in an adapter. A decoder
    refuses a message by raising: a `msgspec.DecodeError` for its form, an InputError for a value.
    """

    name: str
    traits: Traits

    def __init__(self, options: Sequence[str] = (), facilities: Sequence[str] = ()) -> None:
        """`options` are the texts of `--dialect-option NAME=TEXT`, on a server of `facilities`."""
        if options:
            raise InputError(f"the dialect {self.name} takes no options")

    @abstractmethod
    def uplink_topics(self, facility: str, cart: str) -> Sequence[str]:
        """The filters of what a cart writes. Either id may be `+`. With none, it is not in use."""

    @abstractmethod
    def downlink_topics(self, facility: str, cart: str) -> Sequence[str]:
        """The filters of what a cart reads, with the broadcast. Either id may be `+`."""

    @abstractmethod
    def decode_up(self, topic: str, payload: bytes) -> Uplink:
        """For the server."""

    @abstractmethod
    def encode_down(self, facility: str, cart: str, data: Body, stamp: Stamp) -> Packet | None:
        """For the server: a body of `definition.DOWN`. None if the dialect cannot say it."""

    def has(self, feature: str, features: Collection[str] | None) -> bool:
        """Whether a cart has a `Feature`, given the `features` of its status."""
        return feature in self.traits.features and feature in (features or ())

    def can(self, command: str, features: Collection[str] | None) -> bool:
        """Whether such a cart takes a command."""
        needed = NEEDS.get(command)
        return command in self.traits.commands and (needed is None or self.has(needed, features))

    def decode_down(self, topic: str, payload: bytes) -> Body:
        """For Paddock's own bridge."""
        raise msgspec.DecodeError(f"Paddock's own carts do not speak {self.name}")

    def encode_up(
        self, facility: str, cart: str, data: Body, stamp: Stamp, status: Status | None = None
    ) -> Packet | None:
        """For the bridge and the connection guide. `status` rides along where it can."""
        return None

    def address(self, topic: str) -> tuple[str, str]:
        """The facility and the cart. By default they stand where they do in the first uplink."""
        pattern = self.uplink_topics("{facility}", "{cart}")[0]
        levels = dict(zip(pattern.split("/"), topic.split("/"), strict=False))
        return levels["{facility}"], levels["{cart}"]

    def max_bytes(self, topic: str) -> int:
        return MAX_PAYLOAD_BYTES

    def adapters(self, facility: Any) -> Callable[[Any], Any] | None:
        """Given a server's `Facility` as it starts, what makes each `Cart`'s `VehicleAdapter`."""
        return None
