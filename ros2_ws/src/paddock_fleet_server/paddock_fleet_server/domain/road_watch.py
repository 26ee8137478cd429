"""Tells each cart its headway, and raises the alarms of carts that share a road."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from paddock_core.site.site_map import SiteMap
from paddock_core.site.way import Way
from paddock_fleet_protocol.definition import Severity
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.carts.headway import judge_headway, place_carts
from paddock_fleet_server.domain.carts.meetings import Meetings
from paddock_fleet_server.domain.output.alarms import Alarms
from paddock_fleet_server.domain.output.outbox import Outbox
from paddock_fleet_server.domain.records import AlarmKind, Now
from paddock_fleet_server.domain.steps import in_groups
from paddock_maps.roads.network import Network

_HEADWAY_RECOVERY_M = 2.0
_CARTS_IN_A_STEP = 50
# A cart is told of a leader on the legs that begin this near.
_NEXT_LEGS_M = 200.0


@dataclass(eq=False)
class RoadWatch:
    _outbox: Outbox
    _alarms: Alarms
    _carts: Mapping[str, Cart]
    _is_in_a_queue: Callable[[Cart], bool]
    _site: SiteMap | None = None
    _meetings: Meetings | None = None

    def use_map(self, network: Network) -> None:
        self._site, self._meetings = network.site, Meetings(network, self._outbox.limits)

    def steps(self, now: Now) -> Iterator[None]:
        carts, limits = self._carts.values(), self._outbox.limits
        site, followed = self._site, {cart.course for cart in carts}
        ways = {cart.id: legs for cart in carts if cart.way and (legs := self._legs_ahead(cart))}
        followed.update(leg.course for legs in ways.values() for leg in legs)
        for some in in_groups(carts, _CARTS_IN_A_STEP):
            place_carts(self._site, some, followed, limits, now.s)
            yield
        placed = self._site is site and all(cart.course in followed for cart in carts)
        ways = ways if self._site is site else {}
        on_course = judge_headway(self._site, carts, limits, now.s, placed, ways)
        oncoming = {}
        yield
        if self._meetings is not None:
            self._meetings.name_merging(carts, now.s)
            oncoming = self._meetings.oncoming(carts, now.s)
        for some in in_groups(carts, _CARTS_IN_A_STEP):
            yield
            for cart in some:
                if cart.headway is not None and cart.dialect is not None and cart.online:
                    self._outbox.send(cart.dialect, cart.facility, cart.id, cart.headway, now)
                self._judge_course(cart, on_course.get(cart.id), now)
                self._judge_gap(cart, now)
                if other := oncoming.get(cart.id):
                    text, kind = f"{other} is coming towards it on its road", AlarmKind.ONCOMING
                    self._alarms.open(cart.id, kind, text, now, "", Severity.CRITICAL)
                else:
                    self._alarms.close(cart.id, AlarmKind.ONCOMING, now)

    def _legs_ahead(self, cart: Cart) -> Way:
        """From the one that the cart names, which may be ahead of the server's count."""
        if (way := cart.way) is None or self._site is None:
            return ()
        first = way.line.spot_at(way.at_m)[0]
        last = way.line.spot_at(way.at_m + _NEXT_LEGS_M)[0]
        legs = way.line.way[first : last + 1]
        while legs and legs[0].course != cart.course:
            legs = legs[1:]
        return legs if all(leg.course in self._site.courses for leg in legs) else ()

    def _judge_course(self, cart: Cart, on_course: bool | None, now: Now) -> None:
        near_m, its = cart.limits.on_path_m, cart.course
        if cart.way is not None:
            on_course, its = cart.way.found, "its way"
        if on_course is False:
            text = f"over {near_m:g} m from {its}, or driving against it"
            self._alarms.open(cart.id, AlarmKind.OFF_COURSE, text, now)
        elif cart.fresh_position(now.s):
            self._alarms.close(cart.id, AlarmKind.OFF_COURSE, now)

    def _judge_gap(self, cart: Cart, now: Now) -> None:
        headway, short_m = cart.headway, cart.limits.short_headway_m
        if (
            headway is None
            or headway.gap_m is None
            or headway.gap_m > short_m + _HEADWAY_RECOVERY_M
            or headway.merge_m is not None
            or self._is_in_a_queue(cart)
        ):
            self._alarms.close(cart.id, AlarmKind.SHORT_HEADWAY, now)
        elif headway.gap_m < short_m:
            text = f"{headway.gap_m:.1f} m behind {headway.leader}"
            self._alarms.open(cart.id, AlarmKind.SHORT_HEADWAY, text, now)
