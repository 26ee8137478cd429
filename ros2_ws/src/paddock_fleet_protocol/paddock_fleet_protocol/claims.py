"""Which topics a dialect claims, and that no two dialects, and no two carts, share one."""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations, permutations, product, zip_longest

from paddock_core.errors import InputError
from paddock_fleet_protocol.definition import CommandName
from paddock_fleet_protocol.dialect import Dialect
from paddock_fleet_protocol.ids import BROADCAST

_FILTER = re.compile(r"((\+|[^/+#]*)/)*(\+|#|[^/+#]*)")
_EXAMPLES = ("facility-1", "cart-1"), ("facility-1", "cart-2"), ("facility-2", "cart-1")


def topics_of(dialect: Dialect, facility: str = "+", cart: str = "+") -> list[str]:
    return [*dialect.uplink_topics(facility, cart), *dialect.downlink_topics(facility, cart)]


def overlap(filters: Iterable[str], others: Iterable[str]) -> str | None:
    """One of `filters` that has a topic in common with one of `others`. A topic is a filter too."""
    return next((one for one, other in product(filters, others) if _meet(one, other)), None)


def check_claims(dialects: Sequence[Dialect]) -> None:
    for one, other in combinations(dialects, 2):
        if topic := overlap(topics_of(one), topics_of(other)):
            raise InputError(f"the dialects {one.name} and {other.name} both claim {topic}")
    for dialect in dialects:
        if flaw := _flaw(dialect):
            raise InputError(f"the dialect {dialect.name} cannot be used: {flaw}")


def _flaw(dialect: Dialect) -> str | None:
    """The broker's rules are written from its topics, so these are all that keeps carts apart."""
    if not {CommandName.EMERGENCY_STOP, CommandName.RESUME} <= set(dialect.traits.commands):
        return "its commands must include emergency_stop and resume"
    if dialect.uplink_topics("+", "+") and not dialect.downlink_topics("+", "+"):
        return "it has no downlink topic, so no stop could reach its carts"
    # A broker ends the server's connection over a bad filter, and all carts are heard on that.
    for pattern in topics_of(dialect):
        if not _FILTER.fullmatch(pattern):
            return f"an id must be a whole level of the topic, and # the last; not so in {pattern}"
    for own, other in permutations(_EXAMPLES, 2):
        reads = dialect.downlink_topics(*own)
        if topic := overlap(dialect.uplink_topics(*own), [*reads, *topics_of(dialect, *other)]):
            return f"a cart would write {topic}, which is not its own to write"
        shares = own[0] == other[0] and (dialect.traits.broadcast or dialect.traits.server_alive)
        private = set(reads) - set(dialect.downlink_topics(own[0], BROADCAST) if shares else ())
        if topic := overlap(private, dialect.downlink_topics(*other)):
            return f"two carts would read {topic}"
    return None


def _meet(one: str, other: str) -> bool:
    for levels in zip_longest(one.split("/"), other.split("/")):
        if "#" in levels:
            return True
        if None in levels or not ("+" in levels or levels[0] == levels[1]):
            return False
    return True
