"""How far a vehicle of a fleet, or a robot on a shared floor, has come."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, ClassVar

from paddock_bags.explain.timeline import explained
from paddock_core.mission import Outcome
from paddock_core.signals import Level
from paddock_core.site.floor import Access, Advice, FloorAnswer, FloorLayout, FloorStatus, FloorWish
from paddock_core.site.route import GapAhead, RouteOrders, RoutePhase, RouteState
from paddock_core.site.tour import Milestone, TourEvent
from paddock_missions.explanation import Description, Descriptions, Explanation
from paddock_ros import topics

_CAUSES = {
    Access.OCCUPIED: "occupied by",
    Access.OUTRANKED: "first claimed by",
    Access.TOO_CLOSE: "too close to",
}
_OUTCOMES = {RoutePhase.FINISHED: Outcome.COMPLETE, RoutePhase.FAILED: Outcome.FAILED}
_SETBACKS = (Milestone.FELL_BACK, Milestone.BACKED_OFF)


def _words(name: str) -> str:
    return name.lower().replace("_", " ")


def _route(state: RouteState) -> Description:
    place = [state.course, f"hole {state.hole}" * (state.hole is not None)]
    place.append("in a waiting zone" * state.in_waiting_zone)
    level = Level.ERROR if state.phase is RoutePhase.FAILED else Level.INFO
    text = ", ".join(filter(None, (state.phase.value, *place)))
    return level, "state", explained(text, state.detail)


def _orders(orders: RouteOrders) -> Description:
    course = f"course {orders.course}" if orders.course else "no course"
    course = f"way {orders.way.id}" if orders.way else course
    course += ", paused" * orders.paused + f", {len(orders.zones)} zones" * bool(orders.zones)
    slower = f", {orders.speed_reduction_pct:g}% slower" if orders.speed_reduction_pct else ""
    return Level.INFO, "fleet", f"{course}{slower}, {'released' if orders.released else 'halted'}"


def _headway(gap: GapAhead) -> Description:
    """The gap itself changes with every message, and is left to the report's plot."""
    texts = {"ahead": f"{gap.leader} is ahead", "none": "no cart is ahead"}
    return Level.INFO, "fleet", texts.get(gap.verdict, "the headway is unknown")


def _tour(event: TourEvent) -> Description:
    text = f"{event.place}: {_words(event.milestone.name)} after {event.after_s:.1f} s"
    level = Level.WARN if event.milestone in _SETBACKS else Level.INFO
    return level, "tour", explained(text, event.detail)


def _layout(layout: FloorLayout) -> Description:
    return Level.INFO, "floor", f"map {layout.map}, with {len(layout.places)} stops and chargers"


def _wish(wish: FloorWish) -> Description:
    wanted = " or ".join(wish.resources) or "nothing"
    text = f"{'stands at' if wish.standing else 'wants'} {wanted}"
    return Level.INFO, "floor", text + ", and does not know where it is" * wish.lost


def _answer(answer: FloorAnswer) -> Description:
    cause = f"{_CAUSES[answer.cause]} {answer.blocker}" if answer.cause in _CAUSES else ""
    text = explained(_words(answer.advice.name), ", ".join(filter(None, (answer.resource, cause))))
    return Level.WARN if answer.advice is Advice.FALL_BACK else Level.INFO, "floor", text


def _status(status: FloorStatus) -> Description:
    peers = ", ".join(sorted(peer.serial for peer in status.peers)) or "nobody"
    dropped = ", ".join(sorted(drops.reason for drops in status.dropped if drops.count))
    parts = f"hears {peers}", f"the master is {status.master or 'unknown'}"
    text = "; ".join((*parts, *[f"has dropped: {dropped}"] * bool(dropped), *status.alarms))
    return Level.WARN if status.alarms else Level.INFO, "floor", text


class RouteExplanation(Explanation):
    events: ClassVar[Descriptions] = {
        topics.TOUR_EVENT: _tour,
        topics.ROUTE_MAP: lambda it: (Level.INFO, "fleet", f"a map of {len(it)} characters came"),
        topics.PROCEED: lambda _: (Level.INFO, "fleet", "asked to proceed"),
    }
    states: ClassVar[Descriptions] = {
        topics.ROUTE_STATE: _route,
        topics.ROUTE_ORDERS: _orders,
        topics.HEADWAY: _headway,
        topics.FLOOR_LAYOUT: _layout,
        topics.FLOOR_WISH: _wish,
        topics.FLOOR_ANSWER: _answer,
        topics.FLOOR_STATUS: _status,
    }

    def __init__(self) -> None:
        self.state: RouteState | None = None
        self.map_text = ""
        self.layout = FloorLayout()
        self.floor: FloorStatus | None = None
        self._phase_since_s = 0.0
        self._milestones: Counter[Milestone] = Counter()
        self.listen(topics.ROUTE_STATE, self._on_state)
        self.listen(topics.ROUTE_MAP, lambda _, text: setattr(self, "map_text", text))
        self.listen(topics.FLOOR_LAYOUT, lambda _, layout: setattr(self, "layout", layout))
        self.listen(topics.FLOOR_STATUS, lambda _, status: setattr(self, "floor", status))
        self.listen(topics.TOUR_EVENT, lambda _, event: self._milestones.update([event.milestone]))

    def recognised(self) -> bool:
        return bool(self.state or self.floor)

    def ending(self) -> tuple[float, Outcome, str] | None:
        """A loop or a tour has no end, and so no outcome unless it fails."""
        if self.state and self.state.phase in _OUTCOMES:
            return self._phase_since_s, _OUTCOMES[self.state.phase], self.state.detail
        return None

    def title(self, outcome: str) -> str:
        return self.state.phase.value.capitalize() if self.state else outcome

    def summary(self) -> dict[str, Any]:
        state, floor = self.state, self.floor
        return {
            "route": state
            and {
                "phase": state.phase.value,
                "detail": state.detail,
                "course": state.course,
                "station_m": state.station_m,
            },
            "floor": floor
            and {
                "serial": floor.own.serial,
                "master": floor.master,
                "peers": sorted(peer.serial for peer in floor.peers),
                "served": self._milestones[Milestone.SERVED],
                "fallbacks": self._milestones[Milestone.FELL_BACK],
                "dropped": {drops.reason: drops.count for drops in floor.dropped},
                "alarms": list(floor.alarms),
            },
        }

    def facts(self, summary: Mapping[str, Any]) -> list[tuple[str, str]]:
        lines = []
        if route := summary["route"]:
            place = f"at {route['station_m']:.0f} m" if route["station_m"] is not None else ""
            text = ", ".join(filter(None, (route["phase"], route["course"], place)))
            lines.append(("route", explained(text, route["detail"])))
        if floor := summary["floor"]:
            peers, master = ", ".join(floor["peers"]) or "nobody", floor["master"] or "unknown"
            dropped = ", ".join(f"{n} {reason}" for reason, n in floor["dropped"].items() if n)
            lines += [
                ("floor", f"{floor['serial']} hears {peers}; the master is {master}"),
                ("tour", f"{floor['served']} stops served, {floor['fallbacks']} fallbacks"),
                ("dropped", dropped or "nothing"),
                *(("alarm", alarm) for alarm in floor["alarms"]),
            ]
        return lines

    def _on_state(self, t: float, state: RouteState) -> None:
        if self.state is None or state.phase is not self.state.phase:
            self._phase_since_s = t
        self.state = state
