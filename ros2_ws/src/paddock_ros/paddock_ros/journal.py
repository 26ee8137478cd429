"""A component's own account of each input and tick, and of what it answered.

A recorder hears topics in its own order and at its own times, and hears no service. So only this
account lets `bag replay` put the same questions to today's code. It holds plain values and
the names of channels, and no name of a module or a class: those are free to change.
"""

from contextlib import suppress
from typing import Any, TypeVar, get_args, get_origin

import msgspec
import numpy as np

from paddock_core.errors import InputError
from paddock_ros import topics
from paddock_ros.channels import Call, Channel, Delivery, Message, Topic
from paddock_ros.component import Component

FORMAT_VERSION = 1
PAGE_S = 0.25
TICK = ""
"""The channel of a step that is a tick."""

_FOLDER = "RUN"
_FREQUENT = (Delivery.STREAM, Delivery.SENSOR)
_ComponentT = TypeVar("_ComponentT", bound=Component)


class Step(msgspec.Struct, array_like=True):
    """One input or tick. `outputs` pairs the name of a channel with a value."""

    now_s: float
    channel: str
    call_id: str | None
    unused: str
    """Older journals name a Python class here."""
    value: Any
    outputs: list[tuple[str, Any]]

    def value_for(self, channel: Channel[Any]) -> Any:
        """The input as it was given. Its type is the channel's, so a recording can choose none."""
        kind = channel.value_type
        if get_origin(kind) is Call:
            [kind] = get_args(kind)
        try:
            value = msgspec.convert(self.value, kind, dec_hook=_array, strict=False)
        except (msgspec.ValidationError, TypeError) as error:
            raise InputError(f"a value on {channel} does not fit its type: {error}") from error
        return value if self.call_id is None else Call(self.call_id, value)


class Page(msgspec.Struct):
    """One message of `/replay/journal`, in MessagePack. `number` counts from the node's start."""

    format_version: int
    component: str
    period_s: float
    number: int
    steps: list[Step]


def _plain(value: Any) -> Any:
    """numpy's numbers and arrays become Python's. Nothing may raise in the controller."""
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def _array(_: type, numbers: Any) -> Any:
    return np.asarray(numbers, float)


pack = msgspec.msgpack.Encoder(enc_hook=_plain).encode


class StepMaker:
    """Leaves out photographs, the run's folder and log lines: they decide nothing."""

    def __init__(self) -> None:
        self._folder = ""

    def step(
        self, channel: Channel[Any] | None, value: Any, now_s: float, outputs: list[Message]
    ) -> Step:
        if channel is topics.RUN_FOLDER:
            self._folder = value
        answers = [(c.name, self._abridged(c, v)) for c, v in outputs if c is not topics.ROSOUT]
        if channel is None:
            return Step(now_s, TICK, None, "", None, answers)
        call_id, value = (value.id, value.value) if isinstance(value, Call) else (None, value)
        return Step(now_s, channel.name, call_id, "", self._abridged(channel, value), answers)

    def _abridged(self, channel: Channel[Any], value: Any) -> Any:
        if isinstance(channel, Topic) and channel.delivery in _FREQUENT:
            return value
        return self._stripped(msgspec.to_builtins(value, builtin_types=[bytes], enc_hook=_plain))

    def _stripped(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._stripped(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return [self._stripped(inner) for inner in value]
        if isinstance(value, str) and self._folder:
            return value.replace(self._folder, _FOLDER)
        return b"" if isinstance(value, bytes) else value


def journalled(component: _ComponentT) -> _ComponentT:
    """Have a component, which has not yet run, publish its journal."""
    page, maker = Page(FORMAT_VERSION, component.name, component.period_s, 0, []), StepMaker()

    def note(channel: Channel[Any] | None, value: Any, now_s: float, said: list[Message]) -> None:
        page.steps.append(maker.step(channel, value, now_s, said))
        if channel is None and now_s - page.steps[0].now_s >= PAGE_S:
            # A value that cannot be packed costs its page, and the replay names that gap.
            with suppress(OverflowError, UnicodeError):
                said.append(Message(topics.JOURNAL, pack(page)))
            page.number, page.steps = page.number + 1, []

    component.outputs |= {topics.JOURNAL}
    component.step_hook = note
    return component
