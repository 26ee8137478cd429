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
from paddock_ros.channels import Channel, Message, Requests, Topic, relative
from paddock_ros.clock import now_s as now_s
from paddock_ros.clock import wall_ahead_s
from paddock_ros.component import Component
from paddock_ros.derived import PATHS, as_path
from paddock_ros.node.calls import join_service
from paddock_ros.node.inbox import Inbox
from paddock_ros.node.ros_types import qos_profile, topic_type

T = TypeVar("T")


def publisher(node: Node, topic: Topic[T]) -> Callable[[T], None]:
    kind, qos = topic_type(topic), qos_profile(topic)
    names = dict.fromkeys((topic.source, topic.name))
    handles = [node.create_publisher(kind, relative(name), qos) for name in names]

    def publish(value: T) -> None:
        data = topic.codec.encode(_later(value, wall_ahead_s()) if topic.from_driver else value)
        for handle in handles:
            handle.publish(data)

    return publish


def subscribe_raw(node: Node, topic: Topic[Any], handler: Callable[[bytes], None]) -> None:
    name = relative(topic.source)
    node.create_subscription(topic_type(topic), name, handler, qos_profile(topic), raw=True)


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

    Every topic, service and action that the component names is carried, be it in the table or not.
    A `batched` topic does not wake the node: it is handed over before the next input or tick.
    """

    def __init__(
        self, node: Node, component: Component, batched: Collection[Channel[Any]] = ()
    ) -> None:
        self.node = node
        self.component = component
        self.lock = threading.RLock()
        self._outbox: deque[Message] = deque()
        self._sinks: dict[Channel[Any], list[Callable[[Any], None]]] = defaultdict(list)
        self._inbox = Inbox(node, self._feed_batched)
        self._catching_up = False
        self._batches = bool(batched)
        self.on(topics.ROSOUT, lambda line: self.log(line.level, line.text))
        for channel in sorted({*component.outputs, *component.inputs}, key=repr):
            if isinstance(channel, Topic):
                self._join_topic(channel, channel in batched)
            elif isinstance(channel, Requests):
                join_service(self, channel.service)
            # After the sink above, so that a goal is on its way before it is drawn.
            if channel in PATHS and channel in component.outputs:
                self._show_path(channel)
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

    def _join_topic(self, topic: Topic[Any], batched: bool) -> None:
        if topic in self.component.outputs and topic is not topics.ROSOUT:
            self.on(topic, publisher(self.node, topic))
        if topic in self.component.inputs and batched:
            self._inbox.add(topic)
        elif topic in self.component.inputs:
            subscribe(self.node, topic, partial(self.feed, topic))

    def _show_path(self, source: Channel[Any]) -> None:
        publish = publisher(self.node, PATHS[source])
        self.on(source, lambda value: publish(as_path(source, value, now_s())))

    def _start(self) -> None:
        self._first_tick.cancel()
        self.node.create_timer(self.component.period_s, self._tick)
        self._tick()

    def _tick(self) -> None:
        with self.lock:
            self._catch_up()
            self._send(self.component.tick(now_s()))

    def _catch_up(self) -> None:
        if self._batches and not self._catching_up:
            self._catching_up = True
            try:
                self._inbox.empty()
            finally:
                self._catching_up = False

    def _feed_batched(self, topic: Topic[Any], data: bytes, _arrived_s: float) -> None:
        _decode(self.node, topic, partial(self.feed, topic), data)

    def _send(self, messages: list[Message]) -> None:
        # One queue keeps the order, also when a sink feeds the component again.
        self._outbox.extend(messages)
        while self._outbox:
            channel, value = self._outbox.popleft()
            if channel not in self._sinks:
                text = f"{self.component.name} speaks on {channel}, which nothing carries"
                self.log(Level.WARN, f"{text}; to reach other nodes, make it a Topic")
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
