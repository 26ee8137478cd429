"""Pairs a Paddock value with a ROS message type; for our own types, field by field."""

from collections.abc import Callable
from dataclasses import MISSING, dataclass, fields, is_dataclass
from enum import Enum
from functools import cached_property
from types import UnionType
from typing import Any, Generic, Self, TypeVar, get_args, get_origin, get_type_hints

import msgspec
import numpy as np

from paddock_ros import cdr

T = TypeVar("T")
_Convert = Callable[[Any], Any]


class Typed(Generic[T]):
    """Knows the type of its values at run time, from which a replay rebuilds them."""

    @cached_property
    def value_type(self) -> Any:
        """The X of `Codec[X](...)` or `Channel[X](...)`, unless `of` gave one."""
        return get_args(getattr(self, "__orig_class__", Typed[Any]))[0]

    def of(self, value_type: Any) -> Self:
        self.value_type = value_type
        return self


# Neither frozen nor with slots, or `Codec[X](...)` could not note its X.
@dataclass(eq=False)
class Codec(Typed[T]):
    """`from_message` takes a message of `rclpy` or of `rosbags`: it only reads attributes."""

    type_name: str
    to_fields: Callable[[T], cdr.Fields]
    from_message: Callable[[Any], T]

    def encode(self, value: T) -> bytes:
        return cdr.encode(self.type_name, self.to_fields(value))

    def decode(self, data: bytes) -> T:
        return self.from_message(cdr.decode(self.type_name, data))


def mirror(value_type: type[T], message: str = "") -> Codec[T]:
    """The codec of a dataclass whose message in `paddock_interfaces` has the same fields.

    An enum travels as its text, a tuple as an array, and an optional value as an array of 0 or 1.
    """
    type_name = f"{cdr.PACKAGE}/msg/{message or value_type.__name__}"
    return Codec(type_name, *_converters(value_type)).of(value_type)


def as_json(kind: type[T]) -> Codec[T]:
    """As text, in which an optional number keeps all its bits: a message rounds it to 32."""

    def read(message: Any) -> T:
        try:
            return msgspec.json.decode(message.data, type=kind)
        except msgspec.DecodeError as error:
            raise ValueError(str(error)) from error

    def write(value: T) -> cdr.Fields:
        return {"data": msgspec.json.encode(value, enc_hook=float).decode()}

    return Codec("std_msgs/msg/String", write, read).of(kind)


def _converters(kind: Any) -> tuple[_Convert, _Convert]:
    if get_origin(kind) is tuple:
        write, read = _converters(get_args(kind)[0])
        return lambda items: [write(v) for v in items], lambda items: tuple(map(read, items))
    if get_origin(kind) is UnionType:
        write, read = _converters(get_args(kind)[0])
        return (
            lambda value: [] if value is None else [write(value)],
            lambda items: read(items[0]) if len(items) else None,
        )
    if kind is bytes:
        return lambda data: np.frombuffer(data, np.uint8), bytes
    if issubclass(kind, Enum):
        return lambda member: member.value, kind
    if is_dataclass(kind):
        return _dataclass_converters(kind)
    return kind, kind


def _dataclass_converters(kind: Any) -> tuple[_Convert, _Convert]:
    parts = [(name, *_converters(hint)) for name, hint in get_type_hints(kind).items()]
    optional = {each.name for each in fields(kind) if each.default is not MISSING}

    def from_message(message: Any) -> Any:
        """A recording may be older than a field that has a default."""
        present = (part for part in parts if part[0] not in optional or hasattr(message, part[0]))
        return kind(**{name: read(getattr(message, name)) for name, _, read in present})

    def to_fields(value: Any) -> cdr.Fields:
        return {name: write(getattr(value, name)) for name, write, _ in parts}

    return to_fields, from_message
