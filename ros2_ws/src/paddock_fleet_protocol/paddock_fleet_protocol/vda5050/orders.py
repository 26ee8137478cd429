"""A course as one order, whose base is released a stretch at a time."""

import math
from bisect import bisect_right
from collections import deque
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from paddock_core.geometry import Pose, clamp, wrap_angle
from paddock_core.site.site_map import Course, SiteMap
from paddock_fleet_protocol.vda5050 import wire
from paddock_fleet_protocol.vda5050.outgoing import Outgoing
from paddock_fleet_protocol.vda5050.prefixes import VehicleFrame
from paddock_fleet_protocol.vda5050.restrictions import Restrictions, Restrictor

# A vehicle that loses the server drives at most this far.
BASE_M = 40.0
_SHORTEST_EDGE_M = 1.0
_LONGEST_EDGE_M = 10.0
_START_WITHIN_M = 1.0
_PASS_WITHIN_M = 0.5
# A hair under π, which the schema allows at most. As a tolerance it leaves the heading free.
_HALF_TURN = 3.141592
_SAME_M = 1e-6


@dataclass(frozen=True, slots=True)
class _Node:
    sequence_id: int
    travelled_m: float  # a station that does not wrap
    pose: Pose


class Round:
    """`message` is the latest update. It may be sent again, since a vehicle takes it only once."""

    def __init__(
        self,
        order_id: str,
        site: SiteMap,
        course: Course,
        frame: VehicleFrame,
        start: wire.AgvPosition,
        station_m: float,
        restrictions: Restrictions,
        keeps_waiting: bool = False,
        at_closed_road: bool = False,
    ) -> None:
        """With `keeps_waiting`, one that starts at the end of a waiting zone needs `proceed`.

        So does one that starts `at_closed_road`, even if that is open by now.
        """
        self.order_id, self.site, self.course = order_id, site, course
        self.renewed_id: str | None = None  # of the order that this one goes on from
        self._frame = frame
        self._base = deque([_Node(0, station_m, pose_of(start))])
        self._halts_m = [zone.to_m for zone in course.waiting_zones]
        borders = (*course.holes, *course.speed_zones)
        self._musts_m = sorted(
            {*self._halts_m, course.line.length_m}
            | {end for stretch in borders for end in (stretch.from_m, stretch.to_m)}
        )
        self._waits = keeps_waiting and any(
            abs(halt_m - station_m) <= _START_WITHIN_M for halt_m in self._halts_m
        )
        self._restrictor, self._last_hole = Restrictor(course.line, restrictions), self.hole
        self._restrictor.waits = at_closed_road
        self._passed_before: int | None = None
        self.update_id = -1
        self.message = self._release()

    @property
    def hole(self) -> int | None:
        return self.course.hole_at(self.station_m)

    @property
    def station_m(self) -> float:
        """Of the node that the vehicle passed last."""
        return self._station_m(self._base[0].travelled_m)

    @property
    def waits_in_zone(self) -> bool:
        return self._waits and len(self._base) == 1

    @property
    def waits_at_closed_road(self) -> bool:
        return self._restrictor.waits and len(self._base) == 1

    @property
    def road_reopened(self) -> bool | None:
        return self._restrictor.may_proceed(self.station_m) if self.waits_at_closed_road else None

    @property
    def can_extend(self) -> bool:
        first_m, last_m = self._base[0].travelled_m, self._base[-1].travelled_m
        if self._waits or self._ends_at(last_m) or last_m - first_m > BASE_M / 2:
            return False
        return self._restrictor.free_m(self._station_m(last_m)) >= _SHORTEST_EDGE_M

    def restrict(self, restrictions: Restrictions) -> None:
        """What is released cannot be taken back, so this holds for the rest."""
        restrictor, stands, hole = self._restrictor, len(self._base) == 1, self.hole
        restrictor.update(restrictions, stands, hole != self._last_hole)
        self._last_hole = hole
        if stands and not self.finished:
            restrictor.waits |= restrictor.to_closed_m(self.station_m) < _SHORTEST_EDGE_M

    @property
    def limit_mps(self) -> float | None:
        """Of the edge that the vehicle is on."""
        return self._limit_mps(self._base[0])

    @property
    def finished(self) -> bool:
        return len(self._base) == 1 and self._ends_at(self._base[0].travelled_m)

    def taken(self, state: wire.State) -> bool:
        """Whether the state shows the latest update. Isaac's client reports no update's id."""
        if state.order_id != self.order_id:
            return False
        ahead = state.node_states
        last = ahead[-1].sequence_id if ahead else self._passed(state)
        return state.order_update_id == self.update_id or last == self._base[-1].sequence_id

    def follow(self, state: wire.State) -> bool:
        """Forget the nodes before the one passed last. False if the vehicle dropped the rest."""
        base, passed = self._base, self._passed(state)
        ahead = len(state.node_states or ())
        # Until it has passed the first node, the last one is that of the order before.
        while len(base) > 1 + ahead and base[1].sequence_id <= passed:
            base.popleft()
        return not state.idle or len(base) == 1

    def renew(
        self, order_id: str, place: wire.AgvPosition, last_sequence_id: int | None
    ) -> Outgoing:
        """Go on under a new id, from the end of the base. That alone moves nothing."""
        self.renewed_id, self.order_id, self.update_id = self.order_id, order_id, 0
        self._base = deque([_Node(0, self._base[-1].travelled_m, pose_of(place))])
        self._passed_before = last_sequence_id
        self.message = standing_order(order_id, place)
        return self.message

    def extend(self) -> Outgoing | None:
        if not self.can_extend:
            return None
        self.message = self._release()
        return self.message

    def proceed(self) -> bool:
        """Whether the vehicle stood in a waiting zone or at a closed road, and may now leave."""
        if not self.waits_in_zone:
            return self.waits_at_closed_road and self._restrictor.proceed(self.station_m)
        self._waits = False
        return True

    def _passed(self, state: wire.State) -> int:
        """The last node. Isaac's client names that of the order before until it sets off."""
        if state.last_node_sequence_id == self._passed_before:
            return 0
        self._passed_before = None
        return state.last_node_sequence_id or 0

    def _release(self) -> Outgoing:
        nodes, reach_m = [self._base[-1]], self._base[0].travelled_m + BASE_M
        while not self._waits and not self._ends_at(nodes[-1].travelled_m):
            last_m = nodes[-1].travelled_m
            free_m = self._restrictor.free_m(self._station_m(last_m))
            travelled_m = last_m + min(self._step_m(last_m), free_m)
            if travelled_m > reach_m or free_m < _SHORTEST_EDGE_M:
                break
            station_m = self._station_m(travelled_m)
            pose = self.course.line.pose_at(station_m)
            pose = self._frame.to_vehicle(*self.site.frame.to_geodetic(pose.x, pose.y), pose.yaw)
            nodes.append(_Node(nodes[-1].sequence_id + 2, travelled_m, pose))
            self._waits = any(
                abs(self.course.line.shift_m(station_m, halt_m)) < 2 * _SAME_M
                for halt_m in self._halts_m
            )
        self._base += nodes[1:]
        self.update_id += 1
        edges = [self._edge(*ends) for ends in pairwise(nodes)]
        return _order(self.order_id, self.update_id, nodes, edges, self._frame.map_id)

    def _station_m(self, travelled_m: float) -> float:
        """A hair further, so that a node on a border is past it whatever the rounding."""
        return self.course.line.wrap(travelled_m + _SAME_M)

    def _ends_at(self, travelled_m: float) -> bool:
        line = self.course.line
        return not line.loop and travelled_m + _SAME_M >= line.length_m

    def _step_m(self, travelled_m: float) -> float:
        """To the next corner of the line, or a border or halt before it."""
        here_m, corners_m = self._station_m(travelled_m), self.course.line.stations_m
        corner = min(bisect_right(corners_m, here_m + _SHORTEST_EDGE_M), len(corners_m) - 1)
        must = min(bisect_right(self._musts_m, here_m), len(self._musts_m) - 1)
        ahead_m = min(corners_m[corner], self._musts_m[must]) - here_m + _SAME_M
        return ahead_m / math.ceil(ahead_m / _LONGEST_EDGE_M)

    def _edge(self, start: _Node, end: _Node) -> dict[str, Any]:
        edge = _element("edgeId", start.sequence_id + 1)
        edge |= {"startNodeId": str(start.sequence_id), "endNodeId": str(end.sequence_id)}
        length_m = end.travelled_m - start.travelled_m
        for_now_mps = self._restrictor.limit_mps(self._station_m(start.travelled_m), length_m)
        limit_mps = min(self._limit_mps(start) or math.inf, for_now_mps)
        return edge if limit_mps == math.inf else edge | {"maxSpeed": limit_mps}

    def _limit_mps(self, start: _Node) -> float | None:
        station_m = self._station_m(start.travelled_m)
        zones = (zone for zone in self.course.speed_zones if zone.holds(station_m))
        return min((zone.limit_mps for zone in zones), default=None)


def standing_order(order_id: str, place: wire.AgvPosition) -> Outgoing:
    """One node, where the vehicle stands. Only a new order makes it forget its instant actions."""
    return _order(order_id, 0, [_Node(0, 0.0, pose_of(place))], [], place.map_id)


def pose_of(place: wire.AgvPosition) -> Pose:
    return Pose(place.x, place.y, place.theta or 0.0)


def _order(
    order_id: str, update_id: int, nodes: list[_Node], edges: list[dict[str, Any]], map_id: str
) -> Outgoing:
    written = [_node(node, map_id) for node in nodes]
    fields = {"orderId": order_id, "orderUpdateId": update_id, "nodes": written, "edges": edges}
    return Outgoing("order", fields)


def _node(node: _Node, map_id: str) -> dict[str, Any]:
    """InOrbit's connector needs `theta`, and Isaac's client halts at a node with no deviation.

    Both fail on `allowedDeviationXy`, which only the schema of 2.0 has.
    """
    position = {
        "x": round(node.pose.x, 3),
        "y": round(node.pose.y, 3),
        "theta": clamp(round(wrap_angle(node.pose.yaw), 4), -_HALF_TURN, _HALF_TURN),
        "allowedDeviationXY": _PASS_WITHIN_M if node.sequence_id else _START_WITHIN_M,
        "allowedDeviationTheta": _HALF_TURN,
        "mapId": map_id,
    }
    return _element("nodeId", node.sequence_id) | {"nodePosition": position}


def _element(key: str, sequence_id: int) -> dict[str, Any]:
    return {key: str(sequence_id), "sequenceId": sequence_id, "released": True, "actions": []}
