"""Another node's /cmd_vel, as teleop_twist_keyboard 2.3 sends it: a Twist on `cmd_vel`."""

from types import SimpleNamespace

import pytest
import rclpy
from geometry_msgs.msg import Twist, Vector3
from rclpy.node import Node

from paddock_control.node import start
from paddock_core.settings import Settings
from paddock_core.signals import Velocity
from paddock_ros import topics
from paddock_ros.component import Component
from paddock_ros.node import host
from paddock_ros.node.executor import LeanExecutor


@pytest.fixture
def nodes():
    rclpy.init(domain_id=52, signal_handler_options=rclpy.SignalHandlerOptions.NO)
    car, keyboard, executor = Node("controller"), Node("teleop_twist_keyboard"), LeanExecutor()
    executor.add_node(car)
    yield car, keyboard
    car.destroy_node()
    keyboard.destroy_node()
    rclpy.shutdown()


def spin_until(node, condition):
    while not condition():
        node.executor.spin_once(0.01)


def test_the_board_hears_only_the_controller_whose_command_others_can_still_read(nodes):
    car, keyboard = nodes
    board, obeyed, read = Component("serial_bridge", 1000.0, ()), [], []
    board.listen(topics.CMD_VEL, obeyed.append)
    host.Host(car, board)
    car.create_subscription(Twist, "/cmd_vel", lambda twist: read.append(twist.linear.x), 10)
    keys = keyboard.create_publisher(Twist, "cmd_vel", 10)
    keys.publish(Twist(linear=Vector3(x=0.5)))
    spin_until(car, lambda: read)
    host.publisher(car, topics.CMD_VEL)(Velocity(0.25))
    spin_until(car, lambda: obeyed and len(read) == 2)
    assert (obeyed, read) == ([Velocity(0.25)], [0.5, 0.25])


def test_the_keyboard_is_refused_by_name_with_the_remapping_to_use(nodes, monkeypatch):
    car, keyboard = nodes
    lines = []
    monkeypatch.setattr(host, "log", lambda _node, _level, text: lines.append(text))
    start(SimpleNamespace(node=car, settings=Settings()))
    keyboard.create_publisher(Twist, "cmd_vel", 10)
    spin_until(car, lambda: lines)
    assert lines == [
        "Refused /cmd_vel from teleop_twist_keyboard. "
        "To drive by hand, start it with `--ros-args -r cmd_vel:=/cmd_vel/teleop`"
    ]
