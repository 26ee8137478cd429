"""The allow-list: what a viewer may publish, and how its bytes become a command."""

from collections import Counter
from contextlib import suppress
from enum import Enum
from typing import Any

import msgspec
from rosbags.serde import SerdeError

from paddock_core.errors import InputError
from paddock_core.lines import printable
from paddock_core.signals import Stop
from paddock_ros import topics
from paddock_ros.channels import Message, Topic
from paddock_telemetry.access import Access

ALLOWED: tuple[Topic[Any], ...] = (topics.START, topics.RESET, topics.ESTOP, topics.TELEOP)
ENCODINGS = ("json", "cdr")
MAX_BYTES = 512
MAX_PER_SECOND = 50
SOURCE = "foxglove"
_NO_REASON = "the stop button"
_BY_NAME = {topic.name: topic for topic in ALLOWED}


class Cause(Enum):
    NOT_ALLOWED = "not allowed"
    WATCH_ONLY = "watch only"
    UNREADABLE = "unreadable"
    TOO_OFTEN = "too often"


class RefusedError(InputError):
    def __init__(self, cause: Cause, text: str) -> None:
        super().__init__(text)
        self.cause = cause


class _Empty(msgspec.Struct):
    pass


class _Stop(msgspec.Struct):
    reason: str = ""


class _Vector(msgspec.Struct, forbid_unknown_fields=True):
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0


class _Twist(msgspec.Struct, forbid_unknown_fields=True):
    linear: _Vector = msgspec.field(default_factory=_Vector)
    angular: _Vector = msgspec.field(default_factory=_Vector)


_JSON: dict[Topic[Any], type] = {topics.ESTOP: _Stop, topics.TELEOP: _Twist}


def require_control(access: Access) -> None:
    if access is not Access.CONTROL:
        text = (
            f"it may {access.value}; for more, connect to the address that `paddock foxglove` "
            "prints, where foxglove.control allows it"
        )
        raise RefusedError(Cause.WATCH_ONLY, text)


class Gate:
    def __init__(self) -> None:
        self._second = 0
        self._admitted = Counter[Topic[Any]]()

    def admit(self, access: Access, name: str, encoding: str, data: bytes, now_s: float) -> Message:
        """The command to publish. Raises `RefusedError`."""
        if (topic := _BY_NAME.get(name)) is None:
            text = f"a viewer may publish only on {', '.join(_BY_NAME)}"
            raise RefusedError(Cause.NOT_ALLOWED, text)
        if topic is not topics.ESTOP:
            require_control(access)
        if int(now_s) != self._second:
            self._second = int(now_s)
            self._admitted.clear()
        if topic is topics.RESET:
            # Only a stop that repeats a latched one may ever be too many.
            self._admitted[topics.ESTOP] = 0
        if self._admitted[topic] >= MAX_PER_SECOND:
            raise RefusedError(Cause.TOO_OFTEN, f"the limit is {MAX_PER_SECOND} a second")
        self._admitted[topic] += 1
        if topic is not topics.ESTOP:
            return Message(topic, _read(topic, encoding, data))
        # A garbled stop still stops. Its source is ours, so RESET clears it and no fleet can.
        reason = ""
        with suppress(RefusedError):
            reason = _read(topic, encoding, data).reason
        return Message(topic, Stop(SOURCE, printable(reason).strip() or _NO_REASON))


def _read(topic: Topic[Any], encoding: str, data: bytes) -> Any:
    if len(data) > MAX_BYTES:
        raise RefusedError(Cause.UNREADABLE, f"it is longer than {MAX_BYTES} bytes")
    if encoding not in ENCODINGS:
        raise RefusedError(Cause.UNREADABLE, f"its encoding is not {' or '.join(ENCODINGS)}")
    try:
        if encoding == "cdr":
            return topic.codec.decode(data)
        message: Any = msgspec.json.decode(data, type=_JSON.get(topic, _Empty))
        return message if topic is topics.ESTOP else topic.codec.from_message(message)
    except (ValueError, SerdeError, msgspec.DecodeError) as error:
        text = f"it is no {topic.codec.type_name} in {encoding}: {error}"
        raise RefusedError(Cause.UNREADABLE, text) from error
