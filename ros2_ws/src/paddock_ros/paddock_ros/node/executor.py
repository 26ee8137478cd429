"""Spins one node for a fraction of the CPU time that rclpy's own executor takes.

That one gathers the node's entities into a new wait set twice for each message, and wraps each
callback in a task. This one keeps its wait set, and calls back directly. It uses nothing private
of rclpy's executor, whose insides change from one patch release to the next.
"""

import inspect
import time
from collections import deque
from collections.abc import Callable, Coroutine, Iterable
from typing import Any

from rclpy.event_handler import EventHandler
from rclpy.executors import Executor
from rclpy.guard_condition import GuardCondition
from rclpy.node import Node

from paddock_ros.node.wait_set import WaitSet, take_reply, take_request, take_tick

# Only tools ask for parameters and type descriptions, and a QoS event is only logged.
_HOUSEKEEPING_S = 0.5
# A tool that has asked once soon asks again.
_ATTENTIVE_S = 2.0
_HOUSEKEEPING_TYPES = ("rcl_interfaces", "type_description_interfaces")
_Call = tuple[Callable[..., Any], *tuple[Any, ...]]
_Task = Coroutine[Any, Any, Any]


class LeanExecutor(Executor):  # type: ignore[misc]
    """For one node on one thread. Entities are destroyed only on that thread.

    A subscription's callback gets the message alone, and not its info.
    """

    def __init__(self) -> None:
        super().__init__()
        self._stale = True
        self._wake_up = GuardCondition(None, None, self.context)
        self._calls: deque[_Call] = deque()
        self._polled: list[_Task] = []
        self._housekeeping_due_s = self._attentive_until_s = 0.0

    def wake(self) -> None:
        # A node calls this whenever it gains or loses an entity.
        self._stale = True
        self._wake_up.trigger()

    def create_task(self, callback: Callable[..., Any], *args: Any) -> None:
        self._calls.append((callback, *args))
        self._wake_up.trigger()

    def spin_once(self, timeout_sec: float) -> None:
        if self._stale:
            self._gather(*self.get_nodes())
        self._serve(self._work, timeout_sec)
        if (now_s := time.monotonic()) >= self._housekeeping_due_s and not self._stale:
            if self._serve(self._housekeeping, 0.0):
                self._attentive_until_s = now_s + _ATTENTIVE_S
            self._housekeeping_due_s = now_s + (
                0.0 if now_s < self._attentive_until_s else _HOUSEKEEPING_S
            )
        self._run_tasks()

    def _gather(self, node: Node) -> None:
        self._stale = False
        housekeeping, services = _split(node.services, _is_housekeeping)
        events, actions = _split(node.waitables, lambda each: isinstance(each, EventHandler))
        self._has_guards = any(node.guards)
        self._housekeeping = WaitSet(node, events, service=housekeeping)
        self._work = WaitSet(
            node,
            actions,
            subscription=filter(self.can_execute, node.subscriptions),
            timer=node.timers,
            client=node.clients,
            service=services,
            guard_condition=(self._wake_up, *node.guards),
        )

    def _serve(self, waits: WaitSet, timeout_s: float) -> bool:
        """Says whether a service, a client, a guard or a waitable had anything."""
        waits.wait(timeout_s)
        jobs: list[_Call] = []
        for waitable in waits.ready_waitables():
            jobs.append((waitable.execute, waitable.take_data()))
        for client in waits.ready("client"):
            jobs += [(future.set_result, reply) for future, reply in take_reply(client)]
        for service in waits.ready("service"):
            jobs += [(self._answer, service, *request) for request in take_request(service)]
        for guard in waits.ready("guard_condition") if self._has_guards else ():
            jobs += [(guard.callback,)] if guard.callback else []
        # Messages before timers, so that after a stall a tick does not judge by old inputs.
        for _, subscription, message in waits.take_messages():
            self._call(subscription.callback, message)
        self._calls.extend(jobs)
        self._run_tasks()
        for timer in waits.ready("timer"):
            # A callback may have cancelled or destroyed it since the wait.
            if (not self._stale or timer in waits.node.timers) and take_tick(timer):
                self._call(timer.callback)
        return bool(jobs)

    async def _answer(self, service: Any, request: Any, header: Any) -> None:
        reply = service.callback(request, service.srv_type.Response())
        service.send_response(await reply if inspect.isawaitable(reply) else reply, header)

    def _run_tasks(self) -> None:
        """Make the queued calls, and resume whatever may have got its reply by them."""
        while self._calls or self._polled:
            tasks, self._polled = self._polled, []
            for task in tasks:
                self._step(task)
            if not self._calls:
                return
            while self._calls:
                self._call(*self._calls.popleft())

    def _call(self, callback: Callable[..., Any], *args: Any) -> None:
        if inspect.iscoroutine(task := callback(*args)):
            self._step(task)

    def _step(self, task: _Task) -> None:
        try:
            awaited = task.send(None)
        except StopIteration:
            return
        # From rclpy 7.1.9 on, a future yields itself, and raises if it is resumed too soon.
        if awaited is None:
            self._polled.append(task)
        else:
            awaited.add_done_callback(lambda _: self.create_task(self._step, task))


def _is_housekeeping(service: Any) -> bool:
    return bool(service.srv_type.__module__.startswith(_HOUSEKEEPING_TYPES))


def _split(entities: Iterable[Any], test: Callable[[Any], bool]) -> tuple[list[Any], list[Any]]:
    every = list(entities)
    return [each for each in every if test(each)], [each for each in every if not test(each)]
