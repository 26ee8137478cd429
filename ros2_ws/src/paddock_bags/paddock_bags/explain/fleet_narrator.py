"""Puts the route, the fleet's orders and the floor layer into words for the timeline."""

from collections.abc import Callable
from typing import Any

from paddock_bags.explain.timeline import Told, explained
from paddock_core.signals import Level
from paddock_core.site.floor import Access, Advice, FloorAnswer, FloorLayout, FloorStatus, FloorWish
from paddock_core.site.route import GapAhead, RouteOrders, RoutePhase, RouteState
from paddock_core.site.tour import Milestone, TourEvent
from paddock_ros import topics
from paddock_ros.channels import Topic

_CAUSES = {
    Access.OCCUPIED: "occupied by",
    Access.OUTRANKED: "first claimed by",
    Access.TOO_CLOSE: "too close to",
}
_SETBACKS = (Milestone.FELL_BACK, Milestone.BACKED_OFF)


def _words(name: str) -> str:
    return name.lower().replace("_", " ")


def _route(state: RouteState) -> Told:
    place = [state.course, f"hole {state.hole}" * (state.hole is not None)]
    place.append("in a waiting zone" * state.in_waiting_zone)
    level = Level.ERROR if state.phase is RoutePhase.FAILED else Level.INFO
    text = ", ".join(filter(None, (state.phase.value, *place)))
    return level, "state", explained(text, state.detail)


def _orders(orders: RouteOrders) -> Told:
    course = f"course {orders.course}" if orders.course else "no course"
    slower = f", {orders.speed_reduction_pct:g}% slower" if orders.speed_reduction_pct else ""
    return Level.INFO, "fleet", f"{course}{slower}, {'released' if orders.released else 'halted'}"


def _headway(gap: GapAhead) -> Told:
    """The gap itself changes with every message, and is left to the report's plot."""
    texts = {"ahead": f"{gap.leader} is ahead", "none": "no cart is ahead"}
    return Level.INFO, "fleet", texts.get(gap.verdict, "the headway is unknown")


def _tour(event: TourEvent) -> Told:
    text = f"{event.place}: {_words(event.milestone.name)} after {event.after_s:.1f} s"
    level = Level.WARN if event.milestone in _SETBACKS else Level.INFO
    return level, "tour", explained(text, event.detail)


def _layout(layout: FloorLayout) -> Told:
    return Level.INFO, "floor", f"map {layout.map}, with {len(layout.places)} stops and chargers"


def _wish(wish: FloorWish) -> Told:
    wanted = " or ".join(wish.resources) or "nothing"
    text = f"{'stands at' if wish.standing else 'wants'} {wanted}"
    return Level.INFO, "floor", text + ", and does not know where it is" * wish.lost


def _answer(answer: FloorAnswer) -> Told:
    cause = f"{_CAUSES[answer.cause]} {answer.blocker}" if answer.cause in _CAUSES else ""
    text = explained(_words(answer.advice.name), ", ".join(filter(None, (answer.resource, cause))))
    return Level.WARN if answer.advice is Advice.FALL_BACK else Level.INFO, "floor", text


def _status(status: FloorStatus) -> Told:
    peers = ", ".join(sorted(peer.serial for peer in status.peers)) or "nobody"
    dropped = ", ".join(sorted(drops.reason for drops in status.dropped if drops.count))
    parts = f"hears {peers}", f"the master is {status.master or 'unknown'}"
    text = "; ".join((*parts, *[f"has dropped: {dropped}"] * bool(dropped), *status.alarms))
    return Level.WARN if status.alarms else Level.INFO, "floor", text


STATES: dict[Topic[Any], Callable[[Any], Told]] = {
    topics.ROUTE_STATE: _route,
    topics.ROUTE_ORDERS: _orders,
    topics.HEADWAY: _headway,
    topics.FLOOR_LAYOUT: _layout,
    topics.FLOOR_WISH: _wish,
    topics.FLOOR_ANSWER: _answer,
    topics.FLOOR_STATUS: _status,
}
"""These are repeated all the time, and told only when their words change."""

EVENTS: dict[Topic[Any], Callable[[Any], Told]] = {
    topics.TOUR_EVENT: _tour,
    topics.ROUTE_MAP: lambda text: (Level.INFO, "fleet", f"a map of {len(text)} characters came"),
    topics.PROCEED: lambda _: (Level.INFO, "fleet", "asked to proceed"),
}
