"""What every dialect offers: its traits, its addresses, and both directions of its codec."""

from dataclasses import dataclass
from typing import Protocol

from paddock_fleet_protocol.definition import Body, Status
from paddock_fleet_protocol.messages import Downlink, Dropped, Packet, Stamp, Uplink


@dataclass(frozen=True, slots=True)
class Traits:
    """All that domain code may ask about a dialect."""

    commands: frozenset[str]
    broadcast: bool  # a command to `all` reaches its carts
    boot_id: bool  # without one, a will or three rising regressions start a session
    server_alive: bool  # its carts hear `ServerAlive`
    counter_bits: int | None  # where `seq` wraps; None if it does not
    offline_after_s: float | None = None  # for a dialect that the server's setting does not suit
    driven_by_server: bool = False  # its vehicles carry no map: the server steers them by its own


class Dialect(Protocol):
    """To add one, implement this and give it to `Dialects`."""

    name: str
    traits: Traits

    def speaks(self, topic: str) -> bool:
        """Whether the topic is one of this dialect's, valid or not."""

    def uplink_topics(self, facility: str, cart: str) -> tuple[str, ...]:
        """The filters that cover what a cart writes. Either id may be `+`."""

    def downlink_topics(self, facility: str, cart: str) -> tuple[str, ...]:
        """The filters that cover what a cart reads, with the broadcast. Either id may be `+`."""

    def decode_up(self, topic: str, payload: bytes) -> Uplink | Dropped:
        """For the server, through `Dialects.ingest`."""

    def encode_down(self, facility: str, cart: str, data: Body, stamp: Stamp) -> Packet | None:
        """For the server: a Command, Headway or ServerAlive. None if the dialect cannot say it."""

    def decode_down(self, topic: str, payload: bytes) -> Downlink | Dropped:
        """For the cart, and for a server that listens for another's `ServerAlive`."""

    def encode_up(
        self, facility: str, cart: str, data: Body, stamp: Stamp, status: Status | None = None
    ) -> Packet | None:
        """For the cart. None if the dialect cannot say it. `status` rides along where it can."""
