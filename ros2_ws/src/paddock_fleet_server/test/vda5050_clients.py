"""What other makers' clients demand of a message, and their odd habits, as their sources read.

NVIDIA's isaac_ros_cloud_control 4.0, InOrbit's ros_amr_interop (humble-devel, September 2023),
and libVDA5050++ 2.5.2 with vda5050_message_structs 2.0.0.10. A demand that is not met fails the
test, where the real client would lose its MQTT thread or discard the message.
"""

import json
import re

from operated_vehicle import Habits, OperatedVehicle

HEADER = {"headerId": int, "timestamp": str, "version": str, "manufacturer": str}
HEADER |= {"serialNumber": str}
POSITION = dict.fromkeys(("x", "y", "theta", "allowedDeviationXY", "allowedDeviationTheta"), float)
ELEMENT = {"sequenceId": int, "released": bool, "actions": list}
NODE = ELEMENT | {"nodeId": str, "nodePosition": dict}
EDGE = ELEMENT | {"edgeId": str, "startNodeId": str, "endNodeId": str}
ORDER = HEADER | {"orderId": str, "orderUpdateId": int, "nodes": list, "edges": list}
ACTION = dict.fromkeys(("actionId", "actionType", "blockingType"), str)


def fits(body, required, **optional):
    """Both ROS bridges fill a message from the keys, and fail on one that it does not have."""
    assert required.keys() <= body.keys() <= (required | optional).keys(), body
    for key, value in body.items():
        assert type(value) is (required | optional)[key], (key, value)
        assert type(value) is not int or 0 <= value < 2**31, (key, value)


def check_ros_message(topic, body, *actions_keys):
    if topic.endswith("/order"):
        fits(body, ORDER)
        for node in body["nodes"]:
            fits(node, NODE)
            fits(node["nodePosition"], POSITION | {"mapId": str})
            assert node["nodePosition"]["allowedDeviationXY"] > 0  # or Isaac's halts there
        for edge in body["edges"]:
            fits(edge, EDGE, maxSpeed=float)
    else:
        (key,) = body.keys() - HEADER.keys()
        assert key in actions_keys
        fits(body, HEADER | {key: list})
        for action in body[key]:
            fits(action, ACTION)


class Isaac(OperatedVehicle):
    """Its states come each second, with no header id, version, map id, update id or `paused`."""

    def __init__(self, topic, pose):
        habits = Habits(version="2.0.0", actions_key="instantActions")
        super().__init__(topic, pose, 1.0, None, habits, map_id="")
        self._waited_s, self._left_over = 0.0, []

    def hear(self, topic, payload, now_ms):
        check_ros_message(topic, json.loads(payload), "instantActions")
        return super().hear(topic, payload, now_ms)

    def advance(self, step_s, now_ms):
        super().advance(step_s, now_ms)
        self._waited_s = (self._waited_s + step_s) % 1
        return [] if self._waited_s else [self.state(now_ms)]

    def _state_fields(self):
        fields = super()._state_fields()
        unset = {"headerId": 0, "version": "", "orderUpdateId": 0, "paused": False}
        return fields | unset | {"nodeStates": fields["nodeStates"] or self._left_over}

    def _take(self, order):
        """It ignores an update while it drives, and takes one as a new order when it has none."""
        if not self.has_order:
            waiting = [each for each in self.actions if each["actionStatus"] == "WAITING"]
            self._order_id, self._left_over, self.paused = "", [], False
            super()._take(order)
            self.actions = waiting

    def _act(self, action):
        kind, name = action["actionType"], action["actionId"]
        entry = {"actionId": name, "actionType": kind}
        if any(each["actionId"] == name for each in self.actions):
            return
        if kind == "stateRequest":
            self.actions.append(entry | {"actionStatus": "WAITING"})
        elif {"startPause": not self.has_order, "stopPause": not self.paused}.get(kind):
            self.actions.append(entry | {"actionStatus": "FAILED"})
        else:
            if kind == "cancelOrder":
                assert self.has_order, "with no order, it reads a null pointer"
                self._left_over = super()._state_fields()["nodeStates"]
            super()._act(action)


class InOrbit(OperatedVehicle):
    """It reads either key, repeats ONLINE every 15 s, and wants a stitching node unchanged."""

    def __init__(self, topic, pose):
        super().__init__(topic, pose, habits=Habits(version="2.0.0"))
        self._waited_s, self._end = 0.0, None

    def hear(self, topic, payload, now_ms):
        body = json.loads(payload)
        check_ros_message(topic, body, "actions", "instantActions")
        if topic.endswith("/order"):
            new = body["orderId"] != self._order_id
            assert new or body["orderUpdateId"] == self._update_id or body["nodes"][0] == self._end
            self._end = body["nodes"][-1]
        else:
            body.setdefault("actions", body.get("instantActions"))
        return super().hear(topic, json.dumps(body), now_ms)

    def advance(self, step_s, now_ms):
        self._waited_s = (self._waited_s + step_s) % 15
        again = [] if self._waited_s else [self.connection("ONLINE", now_ms)]
        return again + super().advance(step_s, now_ms)


class LibVda5050pp(OperatedVehicle):
    """It checks the header, the graph and each action's blocking type, and drops the old key."""

    def __init__(self, topic, pose):
        super().__init__(topic, pose, habits=Habits(version="2.0.0"))

    def hear(self, topic, payload, now_ms):
        body = json.loads(payload)
        assert [body["manufacturer"], body["serialNumber"]] == self.topic.split("/")[-2:]
        assert body["version"] == "2.0.0"
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z", body["timestamp"])
        if topic.endswith("/order"):
            nodes, edges = ([each["sequenceId"] for each in body[k]] for k in ("nodes", "edges"))
            assert nodes == list(range(nodes[0], nodes[-1] + 1, 2))
            assert edges == [number + 1 for number in nodes[:-1]]
            assert nodes[0] % 2 == 0
            assert body["orderId"] == self._order_id or nodes[0] == body["orderUpdateId"] == 0
        for action in body.get("actions", ()):
            free = action["actionType"] == "stateRequest"
            assert action["blockingType"] == ("NONE" if free else "HARD")
        return super().hear(topic, payload, now_ms)

    def _act(self, action):
        """What it cannot do now is not listed among its actions, but among its errors."""
        if {"startPause": self.paused, "stopPause": not self.paused}.get(action["actionType"]):
            self._reject("controlError", "not now", "action.actionId", action["actionId"])
        else:
            super()._act(action)
