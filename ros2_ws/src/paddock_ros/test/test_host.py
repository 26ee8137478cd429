"""Namespaces, parameters and a user's own topics, on real nodes."""

from dataclasses import dataclass

import pytest
import rclpy
from rclpy.node import Node
from rclpy.parameter import Parameter

from paddock_core.errors import InputError
from paddock_core.settings.robot_yaml import dump_settings
from paddock_core.signals import Level, LogLine
from paddock_ros import standard, topics
from paddock_ros.bus import Bus
from paddock_ros.channels import Channel, Delivery, Topic
from paddock_ros.codec import as_json, mirror
from paddock_ros.component import Component
from paddock_ros.node import host
from paddock_ros.node.executor import LeanExecutor
from paddock_ros.node.inbox import Inbox
from paddock_ros.node.parameters import Parameters


@dataclass(frozen=True)
class Lap:
    number: int


LAPS = Topic("laps", as_json(Lap), Delivery.LATCHED, "A user's own.")


@pytest.fixture
def make_node():
    rclpy.init(domain_id=48, signal_handler_options=rclpy.SignalHandlerOptions.NO)
    nodes = []

    def make(name="own", **options):
        nodes.append(Node(name, **options))
        nodes.append(executor := LeanExecutor())
        executor.add_node(nodes[-2])
        return nodes[-2]

    yield make
    for node in nodes[::2]:
        node.destroy_node()
    rclpy.shutdown()


def spin_until(node, condition):
    while not condition():
        node.executor.spin_once(0.01)


def speaker(channel):
    component = Component("speaker", 0.01, [channel])
    component.on_tick = lambda: component.emit(channel, Lap(1))
    return component


def listener(channel, heard):
    component = Component("listener", 1000.0, ())
    component.listen(channel, heard.append)
    return component


def test_a_topic_of_a_users_own_is_carried_by_both_hosts(make_node):
    on_bus, on_ros, node = [], [], make_node()
    Bus([speaker(LAPS), listener(LAPS, on_bus)]).advance(0.0)
    host.Host(node, speaker(LAPS))
    host.Host(node, listener(LAPS, on_ros))
    spin_until(node, lambda: on_ros)
    assert on_bus[0] == on_ros[0] == Lap(1)


@pytest.mark.parametrize(
    ("topic", "cause"),
    [
        (
            Topic("/laps", mirror(Lap), Delivery.EVENT, ""),
            "/laps cannot be carried: ROS has no type",
        ),
        (Topic("/my laps", LAPS.codec, Delivery.EVENT, ""), "/my laps cannot be carried"),
    ],
)
def test_a_topic_that_ros_cannot_carry_is_refused_by_name(make_node, topic, cause):
    with pytest.raises(InputError, match=cause):
        host.Host(make_node(), speaker(topic))


def test_two_topics_of_one_name_are_refused_where_they_would_not_meet():
    with pytest.raises(InputError, match="/laps is declared twice"):
        Bus([speaker(LAPS), listener(Topic("/laps", standard.TEXT, Delivery.EVENT, ""), [])])


def test_a_plain_channel_that_leads_nowhere_is_named_once(make_node, monkeypatch):
    lines, node, component = [], make_node(), speaker(Channel("laps"))
    monkeypatch.setattr(host, "log", lambda _node, _level, text: lines.append(text))
    host.Host(node, component)
    spin_until(node, lambda: lines)
    first_s = component.now_s
    spin_until(node, lambda: component.now_s > first_s)
    assert len(lines) == 1
    assert "speaker speaks on laps, which nothing carries" in lines[0]


@pytest.mark.parametrize("namespace", ["", "/car1"])
def test_every_name_but_rosout_is_under_the_namespace(make_node, namespace):
    node, requests = make_node(namespace=namespace), [each.request for each in topics.SERVICES]
    component = Component("all", 1000.0, [*topics.TOPICS, *requests])
    for channel in (*topics.TOPICS, *requests):
        component.listen(channel, lambda _: None)
    host.Host(node, component)
    names = {each.topic_name for each in (*node.publishers, *node.subscriptions)}
    names |= {each.service_name for each in (*node.services, *node.clients)}
    tabled = {each.name for each in (*topics.TOPICS, *topics.SERVICES)} - {
        "/rosout",
        "/follow_path",
    }
    assert {namespace + name for name in tabled} | {"/rosout"} <= names
    assert node.count_publishers(f"{namespace}/follow_path/_action/status") == 1
    assert node.count_subscribers(f"{namespace}/follow_path/_action/status") == 1
    assert {n for n in names if not n.startswith(namespace)} <= {"/rosout", "/parameter_events"}


@pytest.mark.parametrize(
    ("namespace", "kept"),
    [("", ["task1", "car10.task1", "sensors.lidar", "end"]), ("/car1", ["controller", "end"])],
)
def test_a_vehicle_keeps_only_its_own_log_lines_under_their_usual_names(make_node, namespace, kept):
    recorders = {each: make_node("recorder", namespace=each) for each in ("", "/car1")}
    node, heard = recorders[namespace], []
    inbox = Inbox(node, lambda topic, data, _: heard.append(topic.codec.decode(data).source))
    inbox.add(topics.ROSOUT)
    say = host.publisher(node, topics.ROSOUT)
    for source in ("task1", "car1.controller", "car10.task1", "sensors.lidar", "end", "car1.end"):
        say(LogLine(0.0, Level.INFO, source, ""))
    while "end" not in heard:
        inbox.empty()
    assert heard == kept


def with_parameters(make_node, **values):
    given = [Parameter(name.replace("__", "."), value=value) for name, value in values.items()]
    return make_node(
        parameter_overrides=given, automatically_declare_parameters_from_overrides=True
    )


def test_a_node_declares_only_the_sections_that_it_reads(make_node):
    node = with_parameters(make_node, serial__baud=9600, planner__vantages=5)
    parameters = Parameters(node)

    def sections():
        parameters.declare_used()
        return {name.split(".")[0] for name in node.get_parameters_by_prefix("") if "." in name}

    assert parameters.settings.serial.baud == 9600
    assert sections() == {"serial"}
    assert node.get_parameter("serial.baud").value == 9600
    assert node.describe_parameter("serial.baud").read_only
    # As the recorder does.
    assert "vantages: 5" in dump_settings(parameters.settings)
    assert {"planner", "vehicle"} < sections()


def test_a_misspelt_key_is_refused_also_in_another_nodes_section(make_node):
    with pytest.raises(InputError, match=r"did you mean planner\.vantages"):
        Parameters(with_parameters(make_node, planner__vantage=5))
