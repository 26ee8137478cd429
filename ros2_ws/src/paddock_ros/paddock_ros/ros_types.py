"""Finds the classes that the ROS build generated, and fills them from Paddock's values."""

from importlib import import_module
from typing import Any, TypeVar

from rclpy.serialization import deserialize_message

from paddock_ros.codec import Codec

T = TypeVar("T")


def ros_type(type_name: str) -> Any:
    package, kind, name = type_name.split("/")
    return getattr(import_module(f"{package}.{kind}"), name)


def ros_message(message_type: Any, codec: Codec[T], value: T) -> Any:
    return deserialize_message(codec.encode(value), message_type)
