"""Turns Paddock's types, values and deliveries into those of ROS."""

from importlib import import_module
from typing import Any, TypeVar

from rclpy.exceptions import InvalidTopicNameException
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.validate_full_topic_name import validate_full_topic_name

from paddock_core.errors import InputError
from paddock_ros.channels import Topic
from paddock_ros.codec import Codec

T = TypeVar("T")


def ros_type(type_name: str) -> Any:
    package, kind, name = type_name.split("/")
    return getattr(import_module(f"{package}.{kind}"), name)


def topic_type(topic: Topic[Any]) -> Any:
    """A topic that ROS cannot carry is refused by its name."""
    try:
        validate_full_topic_name(topic.name)
        return ros_type(topic.codec.type_name)
    except InvalidTopicNameException as error:
        raise InputError(f"the topic {topic.name} cannot be carried: {error}") from error
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"the topic {topic.name} cannot be carried: ROS has no type {topic.codec.type_name} "
            "here; `as_json` carries a dataclass that has no message"
        ) from error


def qos_profile(topic: Topic[Any]) -> QoSProfile:
    latched = topic.delivery.latched
    durability = DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE
    reliable = topic.delivery.reliable
    reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
    return QoSProfile(depth=topic.delivery.depth, durability=durability, reliability=reliability)


def ros_message(message_type: Any, codec: Codec[T], value: T) -> Any:
    return deserialize_message(codec.encode(value), message_type)
