"""Turns message fields into the bytes that ROS sends and records, with no need of ROS.

`rosbags` does the encoding. It wants every field of a message given, so this fills in the zeros.
"""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

Fields = Mapping[str, Any]
"""A message as nested plain values. What is left out is zero."""

PACKAGE = "paddock_interfaces"
_DEFINITIONS = Path(__file__).parent / "definitions"
_PARTS = {
    "msg": ("",),
    "srv": ("_Request", "_Response"),
    "action": ("_Goal", "_Result", "_Feedback"),
}
_STORE = get_typestore(Stores.ROS2_JAZZY)
_ZEROS = {"string": "", "bool": False, "float32": 0.0, "float64": 0.0}


def encode(type_name: str, fields: Fields) -> bytes:
    return serialize(_builder(type_name)(fields))


def serialize(message: Any) -> bytes:
    """A message of `rosbags`, as `decode` returns one."""
    return bytes(_STORE.serialize_cdr(message, message.__msgtype__))


def decode(type_name: str, data: bytes) -> Any:
    _register(type_name)
    return _STORE.deserialize_cdr(data, type_name)


def schema(type_name: str) -> str:
    """The definition with all that it depends on, in the `ros2msg` form."""
    _register(type_name)
    return _STORE.generate_msgdef(type_name, ros_version=2)[0]


def type_hash(type_name: str) -> str:
    _register(type_name)
    return _STORE.hash_rihs01(type_name)


@cache
def _texts() -> dict[str, str]:
    """Our own definitions. Each part of a service or an action counts as a message."""
    return {
        f"{PACKAGE}/msg/{path.stem}{suffix}": text
        for kind, suffixes in _PARTS.items()
        for path in (_DEFINITIONS / kind).glob(f"*.{kind}")
        for suffix, text in zip(suffixes, path.read_text("utf-8").split("---\n"), strict=True)
    }


def _register(type_name: str) -> None:
    if type_name in _STORE.fielddefs:
        return
    types = get_types_from_msg(_texts()[type_name], type_name)
    _STORE.register(types)
    description: Any
    for _, description in types[type_name][1]:
        if description[0] in (Nodetype.ARRAY, Nodetype.SEQUENCE):
            description = description[1][0]
        if description[0] == Nodetype.NAME:
            _register(description[1])


@cache
def _builder(type_name: str) -> Callable[[Fields], object]:
    _register(type_name)
    message_type: Callable[..., object] = _STORE.types[type_name]
    builders = {name: _field_builder(kind) for name, kind in _STORE.fielddefs[type_name][1]}
    zeros = {name: build(zero) for name, (build, zero) in builders.items()}

    def build_message(fields: Fields) -> object:
        given = {name: builders[name][0](value) for name, value in fields.items()}
        return message_type(**(zeros | given))

    return build_message


def _field_builder(description: Any) -> tuple[Callable[[Any], object], object]:
    """How to build one field from its plain value, and the plain value that stands for zero."""
    kind, detail = description
    if kind == Nodetype.BASE:
        return (lambda value: value), _ZEROS.get(detail[0], 0)
    if kind == Nodetype.NAME:
        return _builder(detail), {}
    element, length = detail
    build, zero = _field_builder(element)
    zeros = [zero] * length if kind == Nodetype.ARRAY else []
    if element[0] == Nodetype.BASE and element[1][0] != "string":
        return (lambda values: np.asarray(values, element[1][0])), zeros
    return (lambda values: [build(value) for value in values]), zeros
