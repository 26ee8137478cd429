"""Whose ROS nodes the car hears, among three machines on a network that the test makes."""

import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from ipaddress import IPv4Network
from pathlib import Path

import pytest
from benchmarks.floor_release import namespace

from paddock_core.errors import InputError
from paddock_core.settings.split import SplitSettings, peers

CAR, LAPTOP, STRANGER = 1, 2, 3
LISTENER = """
from paddock_ros import topics
from paddock_ros.node import host, main

def start(process):
    host.subscribe(process.node, topics.TELEOP, lambda said: print(int(said.speed_mps), flush=True))
    print("ready", flush=True)

main.run("listener", start)
"""
# Plain rclpy, which gives its machine's number as the speed.
DRIVER = """
import sys, rclpy
from geometry_msgs.msg import Twist, Vector3

rclpy.init()
node, twist = rclpy.create_node("driver"), Twist(linear=Vector3(x=float(sys.argv[1])))
publisher = node.create_publisher(Twist, "/cmd_vel/teleop", 10)
node.create_timer(0.05, lambda: publisher.publish(twist))
rclpy.spin(node)
"""
# So that nothing but the network joins them, each has shared memory of its own.
OWN_FILES = 'mount -t tmpfs shm /dev/shm && mount --bind "$0" /etc/hosts && exec "$@"'


class Network:
    def __init__(self, folder, stack):
        self._stack, self.hosts = stack, folder / "hosts"
        self.hosts.write_text("127.0.0.1 localhost\n")
        _, switch = namespace(stack, "unshare", "--map-root-user", "--net")
        self._ip(switch, "link add name switch up type bridge")
        self._machines = {}
        for number in (CAR, LAPTOP, STRANGER):
            pid, machine = namespace(stack, *switch, "unshare", "--net")
            self._ip(switch, f"link add name port{number} type veth peer name wlan0 netns {pid}")
            self._ip(switch, f"link set port{number} up master switch")
            self._ip(machine, f"address add 10.42.0.{number}/24 dev wlan0")
            self._ip(machine, "link set wlan0 up")
            self._machines[number] = machine

    def listen(self, discovery, laptop):
        arguments = "--ros-args", "-p", f'split.laptop:="{laptop}"'
        car = self._python(CAR, LISTENER, *arguments, ROS_AUTOMATIC_DISCOVERY_RANGE=discovery)
        assert car.stdout.readline() == "ready\n"
        return car.stdout

    def drive(self, number, **environment):
        """It looks for the car in both ways that ROS has."""
        ways = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_STATIC_PEERS": f"10.42.0.{CAR}"}
        self._python(number, DRIVER, str(number), **ways | environment)

    def dropped(self):
        table = subprocess.check_output([*self._machines[CAR], "cat", "/proc/net/udp"], text=True)
        return sum(int(row.split()[-1]) for row in table.splitlines()[1:])

    def _ip(self, machine, command):
        subprocess.run([*machine, "ip", *command.split()], check=True)

    def _python(self, number, *arguments, **environment):
        own = "unshare", "--mount", "sh", "-c", OWN_FILES, self.hosts
        command = [*self._machines[number], *own, sys.executable, "-c", *arguments]
        environment = os.environ | environment
        node = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
        self._stack.enter_context(node)
        self._stack.callback(node.kill)
        return node


@pytest.fixture
def network(tmp_path):
    with ExitStack() as stack:
        yield Network(tmp_path, stack)


@pytest.mark.slow
@pytest.mark.parametrize("discovery", ["LOCALHOST", "SUBNET"])
def test_the_named_laptop_is_heard_and_a_stranger_in_the_same_domain_is_not(network, discovery):
    heard = network.listen(discovery, f"10.42.0.{LAPTOP}")
    network.drive(STRANGER)
    while not network.dropped():
        time.sleep(0.05)
    network.drive(LAPTOP)
    assert {int(heard.readline()) for _ in range(20)} == {LAPTOP}


@pytest.mark.slow
def test_with_no_laptop_named_only_the_car_s_own_nodes_are_heard(network):
    heard = network.listen("SUBNET", "")
    network.drive(LAPTOP)
    while not network.dropped():
        time.sleep(0.05)
    only_udp = {"FASTRTPS_DEFAULT_PROFILES_FILE": "", "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
    network.drive(CAR, **only_udp, ROS_STATIC_PEERS="")
    assert {int(heard.readline()) for _ in range(20)} == {CAR}


@pytest.mark.slow
def test_a_laptop_whose_name_gets_an_address_only_later_is_heard_from_then_on(network):
    heard = network.listen("SUBNET", "laptop.local")
    network.drive(LAPTOP)
    while not network.dropped():
        time.sleep(0.05)
    with network.hosts.open("a") as hosts:
        hosts.write(f"10.42.0.{LAPTOP} laptop.local\n")
    assert int(heard.readline()) == LAPTOP


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("", []),
        (" 10.42.0.2, Kims-MacBook.local ", [IPv4Network("10.42.0.2/32"), "Kims-MacBook.local"]),
        ("10.42.0.0/24", [IPv4Network("10.42.0.0/24")]),
        ("10.42.0.23/24", [IPv4Network("10.42.0.23/32")]),
    ],
)
def test_machines_are_named_by_address_network_or_name(text, meant):
    assert peers(SplitSettings(laptop=text)) == meant


@pytest.mark.parametrize("network", ["hotspot", "lan"])
def test_zenoh_s_router_listens_on_this_machine_only(network):
    config = Path(__file__).parents[2] / "ros2_ws/src/paddock_bringup/paddock_bringup/config"
    text = (config / f"zenoh-{network}-router.json5").read_text()
    assert re.findall(r'"\w+/[^"]+"', text) == ['"tcp/localhost:7447"']


def test_the_laptop_hears_the_car_and_the_car_the_laptop():
    both = SplitSettings(laptop="laptop", car="team7")
    assert [peers(replace(both, role=role)) for role in ("car", "laptop")] == [
        ["laptop"],
        ["team7"],
    ]


@pytest.mark.parametrize("text", ["10.42.0.256", "10.42.0", "fe80::1", "kim@laptop", "a..b", "*"])
def test_what_is_neither_an_address_nor_a_name_is_refused(text):
    with pytest.raises(InputError, match=r"split\.laptop has .*; use an IPv4 address"):
        peers(SplitSettings(laptop=text))
