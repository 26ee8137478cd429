"""Carries a component's calls over real ROS services and actions, as server or as client."""

import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from itertools import count
from threading import RLock
from typing import Any, Protocol

from rclpy.action import ActionClient, ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from paddock_core.signals import Level
from paddock_ros.channels import Action, Call, Channel, Service, relative
from paddock_ros.component import Component
from paddock_ros.node.ros_types import ros_message, ros_type

_RETRY_S = 0.05
# Only a moment: a move asked of a dead controller must not run when it comes back.
_PATIENCE_S = 1.0
# rclpy scans every goal that it keeps, so a finished one must not stay for its default 15 minutes.
_KEEP_RESULT_S = 10


class ServiceHost(Protocol):
    """What a server or a client needs of the `Host`."""

    node: Node
    component: Component
    lock: RLock

    def on(self, channel: Channel[Any], sink: Callable[[Any], None]) -> None: ...
    def feed(self, channel: Channel[Any], value: Any) -> None: ...
    def log(self, level: Level, text: str) -> None: ...


def join_service(host: ServiceHost, service: Service[Any, Any]) -> None:
    """Whoever listens to requests is the server; whoever sends them is a client."""
    if service.request in host.component.inputs:
        _ActionServer(host, service) if isinstance(service, Action) else _Server(host, service)
    if service.request in host.component.outputs:
        _ActionClient(host, service) if isinstance(service, Action) else _Client(host, service)


class _Serving:
    def __init__(self, host: ServiceHost, service: Service[Any, Any]) -> None:
        self._host, self._service = host, service
        self._type = ros_type(service.type_name)
        self._replies: dict[str, Future] = {}
        host.on(service.reply, self._answer)

    def _answer(self, call: Call[Any]) -> None:
        # An aborted goal is still answered, once the component has ended it.
        if reply := self._replies.pop(call.id, None):
            reply.set_result(call.value)

    def _ask(self, call_id: str, request: Any) -> Future:
        value = self._service.request_codec.from_message(request)
        reply = self._replies[call_id] = Future(executor=self._host.node.executor)
        self._host.feed(self._service.request, Call(call_id, value))
        return reply


class _Server(_Serving):
    def __init__(self, host: ServiceHost, service: Service[Any, Any]) -> None:
        super().__init__(host, service)
        self._numbers = count(1)
        name, group = relative(service.name), ReentrantCallbackGroup()
        host.node.create_service(self._type, name, self._serve, callback_group=group)

    async def _serve(self, request: Any, empty: Any) -> Any:
        try:
            reply = self._ask(f"{self._service.name}/{next(self._numbers)}", request)
        except ValueError as error:
            self._host.log(Level.WARN, f"refused a request to {self._service.name}: {error}")
            return empty
        return ros_message(self._type.Response, self._service.reply_codec, await reply)


class _ActionServer(_Serving):
    def __init__(self, host: ServiceHost, action: Action[Any, Any, Any]) -> None:
        super().__init__(host, action)
        self._action = action
        self._goals: dict[str, Any] = {}
        host.on(action.feedback, self._send_feedback)
        ActionServer(
            host.node,
            self._type,
            relative(action.name),
            self._execute,
            cancel_callback=self._cancel,
            callback_group=ReentrantCallbackGroup(),
            result_timeout=_KEEP_RESULT_S,
        )

    async def _execute(self, goal: Any) -> Any:
        call_id = _goal_id(goal)
        self._goals[call_id] = goal
        try:
            reply = self._ask(call_id, goal.request)
            if goal.is_cancel_requested:
                self._cancel(goal)
            value = await reply
        except Exception as error:
            # rclpy would abort the goal with an empty result, and tell the component nothing.
            self._host.log(Level.ERROR, f"{self._action.name} failed: {traceback.format_exc()}")
            self._replies.pop(call_id, None)
            self._cancel(goal)
            value = self._action.aborted(f"the server failed: {error}")
        del self._goals[call_id]
        if self._action.succeeded(value):
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        return ros_message(self._type.Result, self._action.reply_codec, value)

    def _cancel(self, goal: Any) -> Any:
        self._host.feed(self._action.cancel, Call(_goal_id(goal), None))
        return CancelResponse.ACCEPT

    def _send_feedback(self, call: Call[Any]) -> None:
        if goal := self._goals.get(call.id):
            codec = self._action.feedback_codec
            goal.publish_feedback(ros_message(self._type.Feedback, codec, call.value))


def _goal_id(goal: Any) -> str:
    return bytes(goal.goal_id.uuid).hex()


class _Calling(ABC):
    """A request waits until its server has been discovered; before that it would be lost."""

    _ready: Callable[[], bool]

    def __init__(self, host: ServiceHost, service: Service[Any, Any]) -> None:
        self._host, self._service = host, service
        self._type = ros_type(service.type_name)
        self._waiting: dict[str, tuple[float, Call[Any]]] = {}
        self._retry = host.node.create_timer(_RETRY_S, self._try_waiting, autostart=False)
        host.on(service.request, self._request)

    def _request(self, call: Call[Any]) -> None:
        self._waiting[call.id] = time.monotonic() + _PATIENCE_S, call
        self._retry.reset()
        self._try_waiting()

    def _try_waiting(self) -> None:
        with self._host.lock:
            for until_s, call in list(self._waiting.values()):
                if time.monotonic() > until_s:
                    self._host.log(Level.ERROR, f"nobody serves {self._service.name}")
                elif self._ready():
                    self._send(call)
                else:
                    return
                del self._waiting[call.id]
            self._retry.cancel()

    @abstractmethod
    def _send(self, call: Call[Any]) -> None: ...

    def _then(self, future: Future, step: Callable[[Any], None]) -> None:
        """As a task: a future that calls back by itself turns an exception into a warning."""
        executor = self._host.node.executor
        future.add_done_callback(lambda done: executor.create_task(step, done.result()))


class _Client(_Calling):
    def __init__(self, host: ServiceHost, service: Service[Any, Any]) -> None:
        super().__init__(host, service)
        self._client = host.node.create_client(self._type, relative(service.name))
        self._ready = self._client.service_is_ready

    def _send(self, call: Call[Any]) -> None:
        request = ros_message(self._type.Request, self._service.request_codec, call.value)
        self._then(self._client.call_async(request), partial(self._reply, call.id))

    def _reply(self, call_id: str, message: Any) -> None:
        try:
            value = self._service.reply_codec.from_message(message)
        except ValueError as error:
            self._host.log(Level.ERROR, f"dropped a reply from {self._service.name}: {error}")
        else:
            self._host.feed(self._service.reply, Call(call_id, value))


class _ActionClient(_Calling):
    def __init__(self, host: ServiceHost, action: Action[Any, Any, Any]) -> None:
        super().__init__(host, action)
        self._action = action
        self._client = ActionClient(host.node, self._type, relative(action.name))
        self._ready = self._client.server_is_ready
        self._accepted: dict[str, Future] = {}
        host.on(action.cancel, self._cancel)

    def _send(self, call: Call[Any]) -> None:
        def feedback(message: Any) -> None:
            if self._action.feedback in self._host.component.inputs:
                value = self._action.feedback_codec.from_message(message.feedback)
                self._host.feed(self._action.feedback, Call(call.id, value))

        goal = ros_message(self._type.Goal, self._action.request_codec, call.value)
        accepted = self._accepted[call.id] = self._client.send_goal_async(goal, feedback)
        self._then(accepted, partial(self._await_result, call.id))

    def _await_result(self, call_id: str, goal: Any) -> None:
        if goal.accepted:
            self._then(goal.get_result_async(), partial(self._read_result, call_id))
        else:
            self._end(call_id, self._action.aborted("the server rejected the goal"))

    def _read_result(self, call_id: str, response: Any) -> None:
        try:
            value = self._action.reply_codec.from_message(response.result)
        except ValueError:
            value = self._action.aborted("the server ended the goal with no result; see its log")
        self._end(call_id, value)

    def _end(self, call_id: str, value: Any) -> None:
        del self._accepted[call_id]
        self._host.feed(self._action.reply, Call(call_id, value))

    def _cancel(self, call: Call[None]) -> None:
        self._waiting.pop(call.id, None)
        if accepted := self._accepted.get(call.id):
            self._then(accepted, lambda goal: goal.accepted and goal.cancel_goal_async())
