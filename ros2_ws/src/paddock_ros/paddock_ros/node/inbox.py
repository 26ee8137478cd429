"""Takes many topics in batches, for a node that need not wake for each message."""

import time
from collections.abc import Callable, Set
from dataclasses import replace
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.subscription import Subscription
from rosbags.serde import SerdeError

from paddock_ros import cdr, topics
from paddock_ros.channels import Delivery, Topic, relative
from paddock_ros.clock import now_s
from paddock_ros.node.ros_types import qos_profile, topic_type
from paddock_ros.node.wait_set import WaitSet

# What may arrive between two batches. Frames are large, and few.
_DEPTH, _FRAMES = 100, 8


class _NeverWaitedOn(ReentrantCallbackGroup):  # type: ignore[misc]
    """No executor waits on the subscriptions of this group."""

    def can_execute(self, entity: Any) -> bool:
        return not isinstance(entity, Subscription)


class Inbox:
    """`handler` gets each message's topic, bytes and time of arrival, in that time's order."""

    def __init__(self, node: Node, handler: Callable[[Topic[Any], bytes, float], None]) -> None:
        self._node, self._handler = node, handler
        self._group = _NeverWaitedOn()
        self._topics: dict[Any, Topic[Any]] = {}
        self._waits: WaitSet | None = None
        self._newest_s, self._emptied_wall_s = now_s(), time.time()

    def add(self, topic: Topic[Any]) -> None:
        profile = qos_profile(topic)
        profile.depth = _FRAMES if topic.delivery is Delivery.NEWEST else max(profile.depth, _DEPTH)
        kind, name = topic_type(topic), relative(topic.source)
        subscription = self._node.create_subscription(
            kind, name, lambda _: None, profile, callback_group=self._group, raw=True
        )
        self._topics[subscription], self._waits = topic, None

    def keep_to(self, wanted: Set[Topic[Any]]) -> None:
        """Add and remove topics, so that it takes these and no others."""
        for topic in wanted - set(self._topics.values()):
            self.add(topic)
        for subscription in [each for each, topic in self._topics.items() if topic not in wanted]:
            del self._topics[subscription]
            self._waits = None
            self._node.destroy_subscription(subscription)

    def empty(self) -> float:
        """Hand over what has arrived. No later message is stamped before the time returned."""
        self._waits = self._waits or WaitSet(self._node, subscription=self._topics)
        self._waits.wait(0.0)
        batch = self._waits.take_messages()
        taken_s, wall_s = now_s(), time.time()
        # Arrival is stamped by the wall clock, which may be set, and outruns a simulator's.
        pace = (taken_s - self._newest_s) / max(wall_s - self._emptied_wall_s, 1e-6)
        for arrived_ns, subscription, data in batch:
            arrived_s = taken_s - pace * max(wall_s - arrived_ns / 1e9, 0.0)
            self._newest_s = max(arrived_s, self._newest_s)
            topic = self._topics[subscription]
            if topic is not topics.ROSOUT or (data := _own_log_line(self._node, data)):
                self._handler(topic, data, self._newest_s)
        self._newest_s, self._emptied_wall_s = taken_s, wall_s
        return taken_s


def _own_log_line(node: Node, data: bytes) -> bytes | None:
    """`/rosout` is one for the whole graph, and a logger's name begins with its node's namespace.

    Only this vehicle's lines are kept, and named as with no namespace. A namespace within ours is
    another vehicle's if it has a node of this one's name.
    """
    try:
        line, own = cdr.decode(topics.ROSOUT.codec.type_name, data), _dotted(node.get_namespace())
    except (ValueError, SerdeError):
        return data  # not UTF-8: whoever reads it will say so
    if not line.name.startswith(own):
        return None
    if "." in line.name.removeprefix(own):
        for name, namespace in node.get_node_names_and_namespaces():
            other = _dotted(namespace)
            if name == node.get_name() and len(other) > len(own) and line.name.startswith(other):
                return None
    return cdr.serialize(replace(line, name=line.name.removeprefix(own))) if own else data


def _dotted(namespace: str) -> str:
    return "".join(f"{part}." for part in namespace.split("/") if part)
