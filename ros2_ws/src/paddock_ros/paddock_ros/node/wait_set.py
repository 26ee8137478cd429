"""Waits on a fixed set of a node's entities again and again, and takes what has arrived.

rclpy has no public way to do that, so this module, and no other, calls its C bindings.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from operator import itemgetter
from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.waitable import NumberOfEntities

# As the bindings name them, and in their order.
_KINDS = ("subscription", "guard_condition", "timer", "client", "service")


class WaitSet:
    """Besides the waitables, it takes the entities of each of `_KINDS` by that kind's name."""

    def __init__(self, node: Node, waitables: Iterable[Any] = (), **kinds: Iterable[Any]) -> None:
        self.node = node
        self._waitables = list(waitables)
        self._entities = {
            kind: {entity.handle.pointer: entity for entity in kinds.get(kind, ())}
            for kind in _KINDS
        }
        count = NumberOfEntities(*map(len, self._entities.values()))
        for waitable in self._waitables:
            count += waitable.get_num_entities()
        sizes = (getattr(count, f"num_{kind}s") for kind in (*_KINDS, "event"))
        self._set = rclpy_implementation.WaitSet(*sizes, node.context.handle)
        self._additions = [
            (getattr(self._set, f"add_{kind}"), entity.handle)
            for kind, entities in self._entities.items()
            for entity in entities.values()
        ]
        self._additions += [(each.add_to_wait_set, self._set) for each in self._waitables]

    def wait(self, timeout_s: float) -> None:
        if self._additions:
            # A wait strikes out whatever is not ready.
            self._set.clear_entities()
            for add, argument in self._additions:
                add(argument)
            self._set.wait(round(timeout_s * 1e9))

    def ready(self, kind: str) -> list[Any]:
        if not (entities := self._entities[kind]):
            return []
        # The set also holds the parts of the waitables.
        return [entities[key] for key in self._set.get_ready_entities(kind) if key in entities]

    def ready_waitables(self) -> list[Any]:
        return [waitable for waitable in self._waitables if waitable.is_ready(self._set)]

    def take_messages(self) -> list[tuple[int, Any, Any]]:
        """For each: its arrival in wall-clock ns, its subscription, and the message."""
        taken = []
        for subscription in self.ready("subscription"):
            arrived_ns = 0
            # No more than a queue's worth, or a flood on one topic would starve the others.
            for _ in range(subscription.qos_profile.depth):
                found = subscription.handle.take_message(subscription.msg_type, subscription.raw)
                if found is None:
                    break
                # A topic keeps its order, also when the wall clock is set back.
                arrived_ns = max(arrived_ns, found[1]["received_timestamp"])
                taken.append((arrived_ns, subscription, found[0]))
        return sorted(taken, key=itemgetter(0))


def take_request(service: Any) -> Iterator[tuple[Any, Any]]:
    """The request and its header, if there is one."""
    request, header = service.handle.service_take_request(service.srv_type.Request)
    if header is not None:
        yield request, header


def take_reply(client: Any) -> Iterator[tuple[Any, Any]]:
    """The future and its reply, if there is one that is still awaited."""
    header, reply = client.handle.take_response(client.srv_type.Response)
    if header is not None:
        with suppress(KeyError):
            yield client.get_pending_request(header.request_id.sequence_number), reply


def take_tick(timer: Any) -> bool:
    if due := bool(timer.handle.is_timer_ready()):
        timer.handle.call_timer()
    return due
