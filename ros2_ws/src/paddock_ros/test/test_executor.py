"""The executor, the inbox and the host on a real node. `scripts/kilted` runs them again."""

import pytest
import rclpy
from exchanges import ACTION, GOAL, MOVES, SERVICE
from rcl_interfaces.srv import ListParameters
from rclpy.action import ActionServer, GoalResponse
from rclpy.node import Node
from rclpy.task import Future

from paddock_core.motion import MotionResult, MotionStatus, MovesResult
from paddock_ros import topics
from paddock_ros.channels import Call
from paddock_ros.clock import now_s
from paddock_ros.component import Component
from paddock_ros.node.executor import LeanExecutor
from paddock_ros.node.host import Host, publisher, subscribe
from paddock_ros.node.inbox import Inbox
from paddock_ros.node.ros_types import ros_type
from paddock_ros.topics import TABLET_RX, TABLET_TX


@pytest.fixture(scope="module")
def context():
    rclpy.init(domain_id=56, signal_handler_options=rclpy.SignalHandlerOptions.NO)
    yield
    rclpy.shutdown()


@pytest.fixture
def node(context):
    node, executor = Node("lean"), LeanExecutor()
    executor.add_node(node)
    yield node
    # Or an action's server would outlive its node, and answer the next test's goal.
    for action in list(node.waitables):
        if isinstance(action, ActionServer):
            action.destroy()
    node.destroy_node()


@pytest.fixture(params=["as installed", "as in 7.1.9"])
def futures(request, monkeypatch):
    def await_once(future):
        """As in rclpy 7.1.9 to 7.1.11: it yields itself, and must be resumed only when done."""
        if not future.done():
            yield future
        if not future.done():
            raise RuntimeError("Future awaited a second time before it was done")
        return future.result()

    if request.param == "as in 7.1.9":
        monkeypatch.setattr(Future, "__await__", await_once)


def spin_until(node, condition):
    while not condition():
        node.executor.spin_once(0.01)


def test_waiting_messages_come_in_their_order_of_arrival_and_before_a_due_timer(node):
    heard = []
    node.create_timer(0.0, lambda: heard.append("tick"))
    for topic in (TABLET_RX, TABLET_TX):
        subscribe(node, topic, heard.append)
    say = publisher(node, TABLET_TX), publisher(node, TABLET_RX)
    for number in range(6):
        say[number % 2](str(number))
    spin_until(node, lambda: heard)
    assert heard == [*"012345", "tick"]


def test_an_inbox_keeps_every_latched_value_with_its_time_until_it_is_emptied(node):
    heard = []
    inbox = Inbox(node, lambda topic, data, at_s: heard.append((topic.codec.decode(data), at_s)))
    inbox.add(topics.RUN_FOLDER)
    say, before_s = publisher(node, topics.RUN_FOLDER), now_s()
    say("a")
    say("b")
    after_s = now_s()
    node.executor.spin_once(0.02)
    node.executor.spin_once(0.02)
    assert heard == []
    inbox.empty()
    assert [text for text, _ in heard] == ["a", "b"]
    assert before_s - 0.001 < heard[0][1] <= heard[1][1] < after_s + 0.001
    inbox.keep_to(set())
    say("c")
    inbox.empty()
    assert len(heard) == 2


def test_a_batched_input_is_handed_over_just_before_the_next_other_one(node):
    heard, component = [], Component("listener", 1000.0, ())
    for topic in (TABLET_RX, TABLET_TX):
        component.listen(topic, heard.append)
    Host(node, component, batched=[TABLET_TX])
    spin_until(node, lambda: component.now_s)
    publisher(node, TABLET_TX)("batched")
    node.executor.spin_once(0.01)
    assert heard == []
    publisher(node, TABLET_RX)("urgent")
    spin_until(node, lambda: heard)
    assert heard == ["batched", "urgent"]


def test_a_callback_may_be_a_coroutine(node):
    heard = []

    async def hear(message):
        heard.append(message.data)

    node.create_subscription(ros_type(TABLET_RX.codec.type_name), TABLET_RX.name, hear, 1)
    publisher(node, TABLET_RX)("hello")
    spin_until(node, lambda: heard)
    assert heard == ["hello"]


def test_parameters_are_still_served(node):
    node.declare_parameter("answer", 42)
    client = node.create_client(ListParameters, "/lean/list_parameters")
    spin_until(node, client.service_is_ready)
    reply = client.call_async(ListParameters.Request())
    spin_until(node, reply.done)
    assert "answer" in reply.result().result.names


def test_a_coroutine_is_resumed_once_its_future_is_done(node, futures):
    future, results = Future(), []

    async def wait():
        results.append(await future)

    node.executor.create_task(wait)
    for _ in range(3):
        node.executor.spin_once(0.0)
    future.set_result("done")
    spin_until(node, lambda: results)
    assert results == ["done"]


def hosted_client(node):
    client, replies = (
        Component("client", 0.01, (SERVICE.request, ACTION.request, ACTION.cancel)),
        [],
    )
    for service in (SERVICE, ACTION):
        client.listen(service.reply, lambda call: replies.append(call.value))
    Host(node, client)
    return client, replies


def test_a_service_waits_for_its_reply_while_an_action_is_cancelled(node, futures):
    server = Component("server", 1000.0, (SERVICE.reply, ACTION.reply))
    asked, cancelled = [], MotionResult(MotionStatus.CANCELLED)

    def on_cancel(call):
        server.emit(ACTION.reply, Call(call.id, cancelled))
        server.emit(SERVICE.reply, Call(asked[0].id, MovesResult(True, "done")))

    server.listen(ACTION.cancel, on_cancel)
    for service in (SERVICE, ACTION):
        server.listen(service.request, asked.append)
    Host(node, server)
    client, replies = hosted_client(node)
    client.call(SERVICE, MOVES)
    spin_until(node, lambda: asked)
    goal = client.call(ACTION, GOAL)
    spin_until(node, lambda: len(asked) == 2)
    client.emit(ACTION.cancel, Call(goal, None))
    spin_until(node, lambda: len(replies) == 2)
    assert set(replies) == {cancelled, MovesResult(True, "done")}


def test_a_goal_whose_server_fails_is_aborted_with_the_reason_and_its_drive_is_ended(node, futures):
    server, driving = Component("server", 1000.0, (ACTION.reply, ACTION.feedback)), set()

    def on_goal(call):
        driving.add(call.id)
        raise ZeroDivisionError("a bug")

    def on_cancel(call):
        driving.remove(call.id)
        server.emit(ACTION.reply, Call(call.id, MotionResult(MotionStatus.CANCELLED)))

    server.listen(ACTION.request, on_goal)
    server.listen(ACTION.cancel, on_cancel)
    Host(node, server)
    client, replies = hosted_client(node)
    client.call(ACTION, GOAL)
    spin_until(node, lambda: replies)
    assert replies == [MotionResult(MotionStatus.ABORTED, "the server failed: a bug")]
    assert driving == set()


@pytest.mark.parametrize(
    ("answer", "reason"),
    [(GoalResponse.ACCEPT, "ended the goal with no result"), (GoalResponse.REJECT, "rejected")],
)
def test_a_goal_that_another_s_server_aborts_or_rejects_fails_with_a_reason(node, answer, reason):
    kind = ros_type(ACTION.type_name)

    def abort(goal):
        goal.abort()
        return kind.Result()

    ActionServer(node, kind, ACTION.name, abort, goal_callback=lambda _: answer)
    client, replies = hosted_client(node)
    client.call(ACTION, GOAL)
    spin_until(node, lambda: replies)
    assert replies[0].status is MotionStatus.ABORTED
    assert reason in replies[0].detail


def test_text_that_is_not_utf_8_is_dropped_and_ends_no_node(node):
    heard = []
    subscribe(node, TABLET_RX, heard.append)
    say = publisher(node, TABLET_RX)
    [raw] = (each for each in node.publishers if each.topic_name == TABLET_RX.name)
    raw.publish(b"\0\1\0\0\2\0\0\0\xff\0")
    say("good")
    spin_until(node, lambda: heard)
    assert heard == ["good"]
