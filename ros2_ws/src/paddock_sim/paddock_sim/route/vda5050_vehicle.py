"""Another maker's vehicle, by the text of VDA 5050 2.1.0. It slides from node to node of its order.

Section numbers are the standard's. It reads no clock, and its public attributes are its truth.
"""

import json
import math
from collections import Counter, deque
from typing import Any

from paddock_core.geometry import Pose
from paddock_fleet_protocol.messages import Packet
from paddock_fleet_protocol.vda5050.wire import write_timestamp

STATE_PERIOD_S = 30.0
_OWN_TOLERANCE_M, _BRAKING_MPS2 = 0.1, 2.5

Json = dict[str, Any]


class ForeignVehicle:
    """`topic` is its prefix and serial number."""

    version, actions_key, map_id, visualization_s = "2.1.0", "actions", "site", 1.0

    def __init__(self, topic: str, pose: Pose, speed_mps: float) -> None:
        self.topic, self.pose, self._top_mps = topic, pose, speed_mps
        self.speed_mps, self.paused = 0.0, False
        # 6.10.6: every instant action stays until a new order comes. An update clears nothing.
        self.actions: list[Json] = []
        self._order_id, self._update_id, self._cancelling = "", 0, False
        self._last: Json = {"nodeId": "", "sequenceId": 0}
        self._ahead: deque[tuple[Json, Json]] = deque()  # each edge, and the node at its end
        self._until_at_rest: list[Json] = []
        self._rejections: dict[str, Json] = {}
        self._header_ids: Counter[str] = Counter()
        self._since_state_s = self._since_picture_s = 0.0

    def connection(self, state: str, now_ms: int) -> Packet:
        return self._packet("connection", {"connectionState": state}, now_ms)

    def hear(self, topic: str, payload: bytes | str, now_ms: int) -> Packet:
        message = json.loads(payload)
        if topic.endswith("/order"):
            self._take(message)
        elif self.actions_key in message:
            for action in message[self.actions_key]:
                self._act(action)
        else:
            self._reject("validationError", f"no `{self.actions_key}`", "topic", topic)
        self._set_speed(0.0)
        return self.state(now_ms)

    def advance(self, step_s: float, now_ms: int) -> list[Packet]:
        before_mps = self.speed_mps
        self._set_speed(step_s)
        passed = self._drive(self.speed_mps * step_s)
        if passed:
            self._set_speed(0.0)
        self._since_state_s += step_s
        self._since_picture_s += step_s
        started_or_stopped = (before_mps > 0) != (self.speed_mps > 0)
        if passed or started_or_stopped or self._since_state_s >= STATE_PERIOD_S:
            return [self.state(now_ms)]
        if self._since_picture_s < self.visualization_s:
            return []
        self._since_picture_s = 0.0
        return [self._packet("visualization", self._motion(), now_ms)]

    def state(self, now_ms: int) -> Packet:
        self._since_state_s = 0.0
        return self._packet("state", self._state_fields(), now_ms)

    def _state_fields(self) -> Json:
        return {
            "orderId": self._order_id,
            "orderUpdateId": self._update_id,
            "lastNodeId": self._last["nodeId"],
            "lastNodeSequenceId": self._last["sequenceId"],
            "edgeStates": [_only(edge, "edgeId") for edge, _ in self._ahead],
            "nodeStates": [_only(node, "nodeId") for _, node in self._ahead],
            "actionStates": self.actions,
            "errors": [*self._rejections.values()],
            "driving": self.speed_mps > 0,
            "paused": self.paused,
            "operatingMode": "AUTOMATIC",
            "batteryState": {"batteryCharge": 80.0, "charging": False},
            "safetyState": {"eStop": "NONE", "fieldViolation": False},
        } | self._motion()

    def _take(self, order: Json) -> None:
        """6.6.2, figure 8. The standard forbids an order in SERVICE, but nothing refuses one."""
        first, *rest = order["nodes"]
        new, place = order["orderId"] != self._order_id, first["nodePosition"]
        if not new and order["orderUpdateId"] == self._update_id:
            return
        end = self._ahead[-1][1] if self._ahead else self._last
        reach_m = place.get("allowedDeviationXY") or _OWN_TOLERANCE_M
        if len(order["edges"]) != len(rest):
            fault = "validationError", "its edges do not join its nodes"
        elif new and self._ahead:
            fault = "orderUpdateError", "it has another order"
        elif new and place["mapId"] != self.map_id:
            fault = "noRouteError", "it is on another map"
        elif new and math.dist(self.pose.point, (place["x"], place["y"])) > reach_m:
            fault = "noRouteError", "the first node is too far away"
        elif not new and order["orderUpdateId"] < self._update_id:
            fault = "orderUpdateError", "the update is out of date"
        elif not new and any(first[key] != end[key] for key in ("nodeId", "sequenceId")):
            fault = "orderUpdateError", "the update does not begin at the end of the base"
        else:
            if new:
                self._last, self.actions, self._rejections = first, list(self._until_at_rest), {}
            self._order_id, self._update_id = order["orderId"], order["orderUpdateId"]
            self._ahead += zip(order["edges"], rest, strict=True)
            return
        self._reject(*fault, "orderId", order["orderId"])

    def _act(self, action: Json) -> None:
        """6.8.2. An id that comes again is run again."""
        kind, action_id = action["actionType"], action["actionId"]
        entry = {"actionId": action_id, "actionType": kind, "actionStatus": "FINISHED"}
        self.actions.append(entry)
        if kind == "cancelOrder" and not self._ahead:
            entry["actionStatus"] = "FAILED"
            self._reject("noOrderToCancel", "it has no order", "actionId", action_id)
        elif kind in ("startPause", "cancelOrder"):
            self.paused |= kind == "startPause"
            self._cancelling |= kind == "cancelOrder"
            entry["actionStatus"] = "RUNNING"
            self._until_at_rest.append(entry)
        elif kind == "stopPause":
            self.paused = False
            if not self._cancelling:
                self._end_running("FAILED")

    def _reject(self, kind: str, why: str, key: str, value: str) -> None:
        """6.6.4: the warning stays until it accepts a new order."""
        self._rejections[kind] = {
            "errorType": kind,
            "errorLevel": "WARNING",
            "errorDescription": why,
            "errorReferences": [{"referenceKey": key, "referenceValue": value}],
        }

    def _may_drive(self) -> bool:
        return bool(self._ahead)

    def _set_speed(self, step_s: float) -> None:
        """It brakes for a pause or a cancellation. Every other change of speed is at once."""
        if not self._may_drive():
            self.speed_mps = 0.0
        elif self.paused or self._cancelling:
            self.speed_mps = max(0.0, self.speed_mps - _BRAKING_MPS2 * step_s)
        else:
            self.speed_mps = min(self._top_mps, self._ahead[0][0].get("maxSpeed", math.inf))
        if self.speed_mps == 0:
            self._end_running("FINISHED")
            if self._cancelling:
                self._ahead.clear()
                self._cancelling = False

    def _end_running(self, status: str) -> None:
        while self._until_at_rest:
            self._until_at_rest.pop()["actionStatus"] = status

    def _drive(self, distance_m: float) -> bool:
        """Whether it came to a node."""
        if distance_m <= 0:
            return False
        place = self._ahead[0][1]["nodePosition"]
        east_m, north_m = place["x"] - self.pose.x, place["y"] - self.pose.y
        left_m = math.hypot(east_m, north_m)
        facing = Pose(self.pose.x, self.pose.y, math.atan2(north_m, east_m))
        self.pose = facing.advance(min(distance_m, left_m))
        if distance_m >= left_m:
            self._last = self._ahead.popleft()[1]
        return distance_m >= left_m

    def _motion(self) -> Json:
        place = {"x": self.pose.x, "y": self.pose.y, "theta": self.pose.yaw}
        return {
            "agvPosition": place | {"mapId": self.map_id, "positionInitialized": True},
            "velocity": {"vx": self.speed_mps},
        }

    def _packet(self, name: str, fields: Json, now_ms: int) -> Packet:
        *_, maker, serial = self.topic.split("/")
        header = {
            "headerId": self._header_ids[name],
            "timestamp": write_timestamp(now_ms),
            "version": self.version,
            "manufacturer": maker,
            "serialNumber": serial,
        }
        self._header_ids[name] += 1
        return Packet(f"{self.topic}/{name}", json.dumps(header | fields).encode(), 0)


def _only(element: Json, key: str) -> Json:
    return {name: element[name] for name in (key, "sequenceId", "released")}
