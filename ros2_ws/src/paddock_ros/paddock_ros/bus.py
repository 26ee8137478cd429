"""Hosts components in one process on a clock that its caller turns, with no need of ROS."""

import heapq
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import count
from typing import Any, TypeVar

from paddock_core.errors import InputError
from paddock_ros.channels import Channel, Message, Topic
from paddock_ros.component import Component

T = TypeVar("T")
_EARLY_S = 1e-9


class Bus:
    """Delivers in order of sending: at once, or after the delay that `delays_s` gives a channel."""

    def __init__(
        self, components: Iterable[Component], delays_s: Mapping[Channel[Any], float] | None = None
    ) -> None:
        self.now_s = 0.0
        self._delays_s = delays_s or {}
        self._handlers: dict[Channel[Any], list[Callable[[Any], None]]] = defaultdict(list)
        self._queue: deque[Message] = deque()
        self._delayed: list[tuple[float, int, Message]] = []
        self._order = count()
        self._delivering = False
        self._ticks_due_s: dict[Component, float] = {}
        self._topics: dict[str, Channel[Any]] = {}
        for component in components:
            self.add(component)

    def add(self, component: Component) -> None:
        for channel in (*component.inputs, *component.outputs):
            # On ROS the two would be one topic, and here they would not hear each other.
            if isinstance(channel, Topic) and (
                self._topics.setdefault(channel.name, channel) is not channel
            ):
                raise InputError(f"{component.name}: {channel} is declared twice; share one Topic")
        self._ticks_due_s[component] = 0.0
        for channel in component.inputs:
            self.subscribe(channel, partial(self._hand_to, component, channel))

    def has_speaker(self, channel: Channel[Any]) -> bool:
        return any(channel in component.outputs for component in self._ticks_due_s)

    def subscribe(self, channel: Channel[T], handler: Callable[[T], None]) -> None:
        self._handlers[channel].append(handler)

    def publish(self, channel: Channel[T], value: T) -> None:
        self._post([Message(channel, value)])
        self._deliver()

    def advance(self, now_s: float) -> None:
        """Set the clock, deliver what has been delayed until now, and tick whoever is due."""
        self.now_s = now_s
        while self._delayed and self._delayed[0][0] <= now_s + _EARLY_S:
            self._queue.append(heapq.heappop(self._delayed)[2])
        self._deliver()
        if min(self._ticks_due_s.values(), default=now_s) > now_s + _EARLY_S:
            return
        for component, due_s in list(self._ticks_due_s.items()):
            if due_s <= now_s + _EARLY_S and component in self._ticks_due_s:
                behind = due_s + component.period_s <= now_s
                self._ticks_due_s[component] = (now_s if behind else due_s) + component.period_s
                self._post(component.tick(now_s))
                self._deliver()

    def kill(self, component: Component) -> None:
        """From now on it neither hears nor speaks, as if its process had died."""
        del self._ticks_due_s[component]

    def _hand_to(self, component: Component, channel: Channel[T], value: T) -> None:
        if component in self._ticks_due_s and (
            messages := component.receive(channel, value, self.now_s)
        ):
            self._post(messages)

    def _post(self, messages: list[Message]) -> None:
        for message in messages:
            if delay_s := self._delays_s.get(message.channel):
                heapq.heappush(self._delayed, (self.now_s + delay_s, next(self._order), message))
            else:
                self._queue.append(message)

    def _deliver(self) -> None:
        # A handler may publish; its message then waits its turn in the loop that is running.
        if self._delivering or not self._queue:
            return
        self._delivering = True
        try:
            while self._queue:
                channel, value = self._queue.popleft()
                for handler in self._handlers[channel]:
                    handler(value)
        finally:
            self._delivering = False
