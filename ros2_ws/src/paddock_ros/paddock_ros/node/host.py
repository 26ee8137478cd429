"""Hosts a component as a ROS node: its channels become topics, services and actions."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from rclpy.node import Node
from rosbags.serde import SerdeError

from paddock_core.signals import Level
from paddock_ros import topics
from paddock_ros.channels import Channel, Message, Topic
from paddock_ros.clock import now_s as now_s
from paddock_ros.clock import wall_ahead_s
from paddock_ros.component import Component
from paddock_ros.node.calls import join_service
from paddock_ros.node.inbox import Inbox
from paddock_ros.node.ros_types import quality as quality
from paddock_ros.node.ros_types import ros_type

T = TypeVar("T")


def publisher(node: Node, topic: Topic[T]) -> Callable[[T], None]:
    kind = ros_type(topic.codec.type_name)
    names = dict.fromkeys((topic.source, topic.name))
    handles = [node.create_publisher(kind, name, quality(topic)) for name in names]

    def publish(value: T) -> None:
        data = topic.codec.encode(_later(value, wall_ahead_s()) if topic.from_driver else value)
        for handle in handles:
            handle.publish(data)

    return publish


def subscribe_raw(node: Node, topic: Topic[Any], handler: Callable[[bytes], None]) -> None:
    kind = ros_type(topic.codec.type_name)
    node.create_subscription(kind, topic.source, handler, quality(topic), raw=True)


def subscribe(node: Node, topic: Topic[T], handler: Callable[[T], None]) -> None:
    subscribe_raw(node, topic, partial(_decode, node, topic, handler))


def _decode(node: Node, topic: Topic[T], handler: Callable[[T], None], data: bytes) -> None:
    try:
        value = topic.codec.decode(data)
    except (ValueError, SerdeError) as error:
        text = f"dropped a message on {topic.name}: {error}"
        node.get_logger().warning(text, throttle_duration_sec=1.0)
    else:
        handler(_later(value, -wall_ahead_s()) if topic.from_driver else value)


def _later(stamped: Any, by_s: float) -> Any:
    # A stamp of zero says that the driver set none.
    return replace(stamped, stamp_s=stamped.stamp_s + by_s) if by_s and stamped.stamp_s else stamped


class Host:
    """Any thread may `feed`. The component is only ever entered by one at a time.

    An `unhurried` topic does not wake the node: it is handed over before the next input or tick.
    """

    def __init__(
        self, node: Node, component: Component, unhurried: Collection[Topic[Any]] = ()
    ) -> None:
        self.node = node
        self.component = component
        self.lock = threading.RLock()
        self._outbox: deque[Message] = deque()
        self._sinks: dict[Channel[Any], list[Callable[[Any], None]]] = defaultdict(list)
        self._inbox = Inbox(node, self._feed_unhurried)
        self._catching_up = False
        self._unhurried = bool(unhurried)
        self.on(topics.ROSOUT, lambda line: self.log(line.level, line.text))
        for topic in topics.CARRIED:
            if topic in component.outputs and topic is not topics.ROSOUT:
                self.on(topic, publisher(node, topic))
            if topic in component.inputs and topic in unhurried:
                self._inbox.add(topic)
            elif topic in component.inputs:
                subscribe(node, topic, partial(self.feed, topic))
        for service in topics.SERVICES:
            join_service(self, service)
        self._first_tick = node.create_timer(0.0, self._start)

    def on(self, channel: Channel[T], sink: Callable[[T], None]) -> None:
        """Have `sink` carry out what the component says on `channel`."""
        self._sinks[channel].append(sink)

    def feed(self, channel: Channel[T], value: T) -> None:
        with self.lock:
            self._catch_up()
            self._send(self.component.receive(channel, value, now_s()))

    def log(self, level: Level, text: str) -> None:
        log(self.node, level.value, text)

    def _start(self) -> None:
        self._first_tick.cancel()
        self.node.create_timer(self.component.period_s, self._tick)
        self._tick()

    def _tick(self) -> None:
        with self.lock:
            self._catch_up()
            self._send(self.component.tick(now_s()))

    def _catch_up(self) -> None:
        if self._unhurried and not self._catching_up:
            self._catching_up = True
            try:
                self._inbox.empty()
            finally:
                self._catching_up = False

    def _feed_unhurried(self, topic: Topic[Any], data: bytes, _arrived_s: float) -> None:
        _decode(self.node, topic, partial(self.feed, topic), data)

    def _send(self, messages: list[Message]) -> None:
        # One queue keeps the order, also when a sink feeds the component again.
        self._outbox.extend(messages)
        while self._outbox:
            channel, value = self._outbox.popleft()
            for sink in self._sinks[channel]:
                sink(value)


def log(node: Node, level: int, text: str) -> None:
    # rclpy ties one severity to each line of code that logs.
    logger = node.get_logger()
    if level >= 40:
        logger.error(text)
    elif level >= 30:
        logger.warning(text)
    elif level >= 20:
        logger.info(text)
    else:
        logger.debug(text)
