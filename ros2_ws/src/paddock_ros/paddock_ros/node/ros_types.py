"""Turns Paddock's types, values and deliveries into those of ROS."""

from importlib import import_module
from typing import Any, TypeVar

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from paddock_ros.channels import Topic
from paddock_ros.codec import Codec

T = TypeVar("T")


def ros_type(type_name: str) -> Any:
    package, kind, name = type_name.split("/")
    return getattr(import_module(f"{package}.{kind}"), name)


def quality(topic: Topic[Any]) -> QoSProfile:
    latched = topic.delivery.latched
    durability = DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE
    reliable = topic.delivery.reliable
    reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
    return QoSProfile(depth=topic.delivery.depth, durability=durability, reliability=reliability)


def ros_message(message_type: Any, codec: Codec[T], value: T) -> Any:
    return deserialize_message(codec.encode(value), message_type)
