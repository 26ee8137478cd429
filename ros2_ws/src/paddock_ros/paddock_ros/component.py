"""The shape of all logic on the car: given an input and the time, it returns what to do."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from paddock_core.signals import Level, LogLine
from paddock_ros import topics
from paddock_ros.channels import Call, Channel, Message, Service

T = TypeVar("T")
StepHook = Callable[[Channel[Any] | None, Any, float, list[Message]], None]
"""Is told each input, or None for a tick, with the time and the answers, to which it may add."""


class Component:
    """Does no I/O and reads no clock, so a ROS node and the fast simulator host the same object.

    A host routes by `inputs` and `outputs`, and calls `tick` at its start and every `period_s`.
    """

    def __init__(self, name: str, period_s: float, outputs: Iterable[Channel[Any]]) -> None:
        self.name = name
        self.period_s = period_s
        self.outputs = frozenset({*outputs, topics.ROSOUT})
        self.inputs: dict[Channel[Any], Callable[[Any], None]] = {}
        self.now_s = 0.0
        self.step_hook: StepHook | None = None
        self._outbox: list[Message] = []
        self._calls = 0

    def receive(self, channel: Channel[T], value: T, now_s: float) -> list[Message]:
        self.now_s = now_s
        self.inputs[channel](value)
        if self.step_hook:
            self.step_hook(channel, value, now_s, self._outbox)
        return self._drain() if self._outbox else []

    def tick(self, now_s: float) -> list[Message]:
        self.now_s = now_s
        self.on_tick()
        if self.step_hook:
            self.step_hook(None, None, now_s, self._outbox)
        return self._drain()

    def on_tick(self) -> None:
        """What the component does as time passes."""

    def listen(self, channel: Channel[T], handler: Callable[[T], None]) -> None:
        self.inputs[channel] = handler

    def emit(self, channel: Channel[T], value: T) -> None:
        # The ROS host makes publishers from `outputs`, so every host must refuse any other channel.
        if channel not in self.outputs:
            raise LookupError(f"{self.name} does not declare the output {channel}")
        self._outbox.append(Message(channel, value))

    def call(self, service: Service[T, Any], request: T) -> str:
        """Send a request, and return the id that its reply will carry."""
        self._calls += 1
        call_id = f"{self.name}/{self._calls}"
        self.emit(service.request, Call(call_id, request))
        return call_id

    def log(self, level: Level, text: str) -> None:
        self.emit(topics.ROSOUT, LogLine(self.now_s, level, self.name, text))

    def _drain(self) -> list[Message]:
        messages, self._outbox = self._outbox, []
        return messages
