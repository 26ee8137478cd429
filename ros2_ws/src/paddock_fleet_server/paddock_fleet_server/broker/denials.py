"""Puts into the traffic what the server's own broker has refused to take from a cart.

Mosquitto says that only in its debug log, which also has two lines for each message that it does
take. So that log is on while the fleet is quiet, and else for a look at a cart that has connected
and is not heard.
"""

import math
import re
from collections import Counter

from paddock_fleet_protocol.dialects import Dialects
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.fleet import Fleet
from paddock_fleet_server.domain.records import Now

DENIED = "denied"
QUIET_MESSAGES_PER_S = 300
UNHEARD_S, LOOK_S, CALM_S = 3.0, 10.0, 60.0
_FLOOD_PER_S = 2000
_KEPT_OF_TOPIC = 512
_NAME = r"([\w-]+)\.([\w-]+)\S*"
# The line ends after 1,000 bytes, perhaps within the topic.
_DENIAL = re.compile(
    rf"Denied PUBLISH from {_NAME} \([^']*'(.*?)(?:', \.\.\. \(\d+ bytes\)\))?$", re.DOTALL
)
_CONNECTION = re.compile(rf"New client connected from \S+ as {_NAME} ")


class Denials:
    def __init__(self, fleet: Fleet, dialects: Dialects) -> None:
        self._fleet, self._dialects = fleet, dialects
        self.counts: Counter[str] = Counter()  # by facility
        self._connected_s: dict[Cart, float] = {}
        self._kept: set[tuple[Cart, str]] = set()  # in this second
        self._second_ends_s, self._before = -math.inf, (0, 0)
        self._busy_until_s = self._look_until_s = -math.inf

    def read(self, line: str, now: Now) -> None:
        """Any line of Mosquitto's log."""
        if not (found := _DENIAL.match(line) or _CONNECTION.match(line)):
            return
        facility = self._fleet.facilities.get(found[1])
        if facility is None or (cart := facility.carts.get(found[2])) is None:
            return
        if found.re is _CONNECTION:
            self._connected_s.setdefault(cart, now.s)
            return
        self.counts[cart.facility] += 1
        topic = found[3][:_KEPT_OF_TOPIC]
        if (cart, topic) not in self._kept and len(self._kept) < QUIET_MESSAGES_PER_S:
            self._kept.add((cart, topic))
            allowed = ", ".join(self._dialects.uplink_topics(cart.facility, cart.id))
            detail = f"the broker refused this topic; {cart.id} may publish only to {allowed}"
            row = cart.facility, cart.id, "up", topic, b"", False, now.wall_ms, None, DENIED, detail
            self._fleet.backlog.add((row, None, None, True))

    def wants_debug_log(self, now: Now, flooded: bool) -> bool:
        """Ask several times a second."""
        received = sum(each.tally.received for each in self._fleet.facilities.values())
        denied = self.counts.total()
        if received - self._before[0] + denied - self._before[1] > QUIET_MESSAGES_PER_S:
            self._busy_until_s = now.s + CALM_S
        if flooded or denied - self._before[1] > _FLOOD_PER_S:
            self._busy_until_s, self._look_until_s = now.s + CALM_S, min(now.s, self._look_until_s)
        elif now.s >= self._look_until_s + CALM_S:
            due = [
                cart for cart, since_s in self._connected_s.items() if now.s - since_s > UNHEARD_S
            ]
            if now.s < self._busy_until_s and not all(cart.online for cart in due):
                self._look_until_s = now.s + LOOK_S
            for cart in due:
                del self._connected_s[cart]
        if now.s >= self._second_ends_s:
            self._second_ends_s, self._before, self._kept = now.s + 1.0, (received, denied), set()
        return now.s >= self._busy_until_s or now.s < self._look_until_s
