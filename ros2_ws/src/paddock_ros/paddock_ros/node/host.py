"""Hosts a component as a ROS node: its channels become topics, services and actions."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from rclpy.logging import get_logger
from rclpy.node import Node
from rosbags.serde import SerdeError

from paddock_core.signals import Level
from paddock_ros import topics
from paddock_ros.channels import Channel, Message, Requests, Topic, relative
from paddock_ros.clock import now_s, wall_ahead_s
from paddock_ros.component import Component
from paddock_ros.derived import PATHS, as_path
from paddock_ros.node.calls import join_service
from paddock_ros.node.inbox import Inbox
from paddock_ros.node.ros_types import qos_profile, topic_type

T = TypeVar("T")


def publisher(node: Node, topic: Topic[T], by_wall_clock: bool = False) -> Callable[[T], None]:
    by_wall_clock = by_wall_clock or topic.from_driver
    kind, qos = topic_type(topic), qos_profile(topic)
    names = dict.fromkeys((topic.source, topic.name))
    handles = [node.create_publisher(kind, relative(name), qos) for name in names]

    def publish(value: T) -> None:
        data = topic.codec.encode(_later(value, wall_ahead_s()) if by_wall_clock else value)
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
    What it says on a topic `by_wall_clock` is stamped as other people's nodes stamp theirs.
    """

    def __init__(
        self,
        node: Node,
        component: Component,
        batched: Collection[Channel[Any]] = (),
        by_wall_clock: Collection[Channel[Any]] = (),
    ) -> None:
        self.node = node
        self.component = component
        self.lock = threading.RLock()
        self._outbox: deque[Message] = deque()
        self._sinks: dict[Channel[Any], list[Callable[[Any], None]]] = defaultdict(list)
        self._inbox = Inbox(node, lambda topic, data, _: self._hear(topic, data))
        self._may_catch_up = bool(batched)
        self.on(topics.ROSOUT, lambda line: self.log(line.level, line.text))
        for channel in sorted({*component.outputs, *component.inputs}, key=repr):
            if isinstance(channel, Topic):
                if channel in component.outputs and channel is not topics.ROSOUT:
                    self.on(channel, publisher(node, channel, channel in by_wall_clock))
                if channel in component.inputs and channel in batched:
                    self._inbox.add(channel)
                elif channel in component.inputs:
                    subscribe_raw(node, channel, partial(self._hear, channel))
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
        if self._may_catch_up:
            self._may_catch_up = False
            try:
                self._inbox.empty()
            finally:
                self._may_catch_up = True

    def _hear(self, topic: Topic[Any], data: bytes) -> None:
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
    # A logger of rclpy ties one severity to each line of code that logs, so this takes a new one.
    get_logger(node.get_logger().name).log(text, min(level // 10 * 10, Level.ERROR.value))
