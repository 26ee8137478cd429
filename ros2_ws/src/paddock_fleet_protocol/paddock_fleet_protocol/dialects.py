"""The dialects of one server or cart: whose a topic is, and what a message on it means."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from paddock_core.errors import InputError
from paddock_core.plugins import load_plugin, plugin_names
from paddock_fleet_protocol.claims import check_claims, overlap, topics_of
from paddock_fleet_protocol.definition import DOWN, STREAMS
from paddock_fleet_protocol.dialect import Dialect
from paddock_fleet_protocol.guards import check_uplink, checked, fault, refusal
from paddock_fleet_protocol.guide import guide_for
from paddock_fleet_protocol.ids import BROADCAST, client_id, is_id
from paddock_fleet_protocol.messages import (
    LONGEST_PACKET_BYTES,
    Downlink,
    Dropped,
    DropReason,
    Uplink,
)
from paddock_fleet_protocol.v1 import V1
from paddock_fleet_protocol.v2 import V2

# A cart may make up any number of topics, each 64 KiB long.
_LONGEST_TOPIC, _CACHED_TOPICS = 512, 2**16


class _Owner(Struct, frozen=True, gc=False):
    """All that a topic tells, worked out once for the hot path."""

    dialect: Dialect
    name: str
    self_checked: bool
    facility: str
    cart: str
    max_bytes: int

    def too_large(self, payload: bytes) -> Dropped:
        cut = " or more" if len(payload) >= LONGEST_PACKET_BYTES - 2**17 else ""
        detail = f"{len(payload)} bytes{cut}, and the limit is {self.max_bytes}"
        return Dropped(DropReason.TOO_LARGE, detail, self.facility, self.cart)


class Dialects:
    """Iterating gives those that are in use. Whatever a decoder raises becomes a `Dropped`."""

    def __init__(self, *installed: Dialect) -> None:
        self.installed = installed
        self.named = {each.name: each for each in installed if topics_of(each)}
        check_claims(list(self))
        self._senders: dict[str, _Owner | Dropped] = {}
        self._readers: dict[str, _Owner | Dropped] = {}

    def __iter__(self) -> Iterator[Dialect]:
        return iter(self.named.values())

    def __getitem__(self, name: str) -> Dialect:
        return self.named[name]

    def uplink_topics(self, facility: str = "+", cart: str = "+") -> list[str]:
        """What a server subscribes to; with both ids, all that this cart may write."""
        return [topic for dialect in self for topic in dialect.uplink_topics(facility, cart)]

    def downlink_topics(self, facility: str = "+", cart: str = "+") -> list[str]:
        """What a server writes; with both ids, all that this cart may read."""
        return [topic for dialect in self for topic in dialect.downlink_topics(facility, cart)]

    def connection_guide(self, facility: str, cart: str, now_ms: int) -> dict[str, object]:
        entries = {each.name: guide_for(each, facility, cart, now_ms) for each in self}
        return {"client_id": client_id(facility, cart), "clean_session": True, "dialects": entries}

    def ingest(self, topic: str, payload: bytes) -> Uplink | Dropped:
        """What a cart published. Only the topic, which the broker guards, says whose it is."""
        owner = self._senders.get(topic) or self._new_owner(topic, down=False)
        if not isinstance(owner, _Owner):
            return owner
        if len(payload) > owner.max_bytes:
            return owner.too_large(payload)
        try:
            message = owner.dialect.decode_up(topic, payload)
            message.dialect, message.facility, message.cart = owner.name, owner.facility, owner.cart
            if not message.stream:
                message.stream = STREAMS[type(message.data)]
            if not owner.self_checked:
                check_uplink(message)
        except Exception as error:
            return refusal(owner.dialect, error, payload, owner.facility, owner.cart)
        return message

    def decode_down(self, topic: str, payload: bytes) -> Downlink | Dropped:
        """What a server published."""
        owner = self._readers.get(topic) or self._new_owner(topic, down=True)
        if not isinstance(owner, _Owner):
            return owner
        if len(payload) > owner.max_bytes:
            return owner.too_large(payload)
        try:
            data = owner.dialect.decode_down(topic, payload)
            data = data if owner.self_checked else checked(data, DOWN.values())
            return Downlink(owner.facility, owner.cart, data)
        except Exception as error:
            return refusal(owner.dialect, error, payload, owner.facility, owner.cart)

    def _new_owner(self, topic: str, down: bool) -> _Owner | Dropped:
        known = self._readers if down else self._senders
        if len(known) >= _CACHED_TOPICS:
            known.clear()
        topic = topic[:_LONGEST_TOPIC]
        owner = known[topic] = self._owner(topic, down)
        return owner

    def _owner(self, topic: str, down: bool) -> _Owner | Dropped:
        dialect = next((each for each in self if overlap(topics_of(each), [topic])), None)
        if dialect is None:
            return Dropped(DropReason.MALFORMED, "the topic belongs to no dialect")
        try:
            facility, cart = dialect.address(topic)
            if not is_id(facility):
                return Dropped(DropReason.MALFORMED, "the topic names no valid facility id")
            if not (is_id(cart) or (down and cart == BROADCAST)):
                return Dropped(DropReason.MALFORMED, "the topic names no valid cart id", facility)
            own = (dialect.downlink_topics if down else dialect.uplink_topics)(facility, cart)
            if overlap(own, [topic]):
                trusted, limit = dialect.traits.self_checked, dialect.max_bytes(topic)
                return _Owner(dialect, dialect.name, trusted, facility, cart, limit)
        except Exception as error:
            return fault(dialect, error)
        detail = f"the topic must be {' or '.join(own)}"
        return Dropped(DropReason.MALFORMED, detail, facility, cart)


OWN_DIALECTS = Dialects(V2(), V1())


def load_dialect(name: str, options: Sequence[str] = (), facilities: Sequence[str] = ()) -> Dialect:
    try:
        dialect: Dialect = load_plugin("dialect", name)(options, facilities)
        if dialect.name != name:
            raise InputError(f"the entry point {name!r} offers a dialect called {dialect.name!r}")
        check_claims([dialect])
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"the dialect {name} cannot be used: {error!r}") from error
    return dialect


def installed_dialects(options: Mapping[str, Sequence[str]], facilities: Sequence[str]) -> Dialects:
    """Paddock's own come first. `options` are by the dialect's name."""
    names = dict.fromkeys([*OWN_DIALECTS.named, *plugin_names("dialect"), *options])
    return Dialects(*(load_dialect(name, options.get(name, ()), facilities) for name in names))
