"""Nodes whose wall clock is set while they start and run, as a Pi's is. libfaketime sets it."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

DAY_S = 86_400
DOMAIN = {"ROS_DOMAIN_ID": "51"}
# At each tick it prints its epoch, and the age of the newest fix that a driver stamped.
NODE = """
import time
from sensor_msgs.msg import NavSatFix
from paddock_ros import clock, topics
from paddock_ros.node import host, main

def start(process):
    node, ages = process.node, []
    driver = node.create_publisher(NavSatFix, "/fix", 1)
    host.subscribe(node, topics.FIX, lambda fix: ages.append(clock.now_s() - fix.stamp_s))

    def tick():
        fix = NavSatFix()
        fix.header.stamp = node.get_clock().now().to_msg()
        driver.publish(fix)
        if ages:
            print(clock.now_s() - time.monotonic(), ages[-1], time.time(), flush=True)

    node.create_timer(0.02, tick)

main.run("node", start)
"""
# The serial bridge's own start, on a made-up board. It prints how old `/tf` is by the wall clock.
BRIDGE = """
import sys, time
from paddock_ros import topics
from paddock_ros.node import host, main
from paddock_serial import node

def open_port(process, bridge, port, *_, **__):
    line = b"TLM:0.0,0.0,0.0,0.0,0.0,0.0\\n"
    process.node.create_timer(0.025, lambda: bridge.feed(port.received, line))
    tell = lambda tf: print(0, time.time() - tf.stamp_s, time.time(), flush=True)
    host.subscribe(process.node, topics.TF, tell)

main.Process.open_port = open_port
sys.argv += ["--ros-args", "-p", "serial.stops_file:=none"]
sys.argv += ["-p", "route.map_pose:=true", "-p", "route.map_from_tf:=true"]
node.main()
"""


class Machine:
    def __init__(self, folder, stack):
        self._stack, self._file = stack, folder / "offset"
        self.set_clock(0)

    def set_clock(self, ahead_s):
        draft = self._file.with_suffix(".new")
        draft.write_text(f"{ahead_s:+}\n")
        draft.replace(self._file)

    def start(self, code=NODE):
        [library] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
        faked = {"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": str(self._file)}
        faked |= {"FAKETIME_NO_CACHE": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
        environment = os.environ | faked | DOMAIN
        command = [sys.executable, "-c", code]
        node = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
        self._stack.enter_context(node)
        self._stack.callback(node.kill)
        return node


@pytest.fixture
def machine(tmp_path):
    with ExitStack() as stack:
        yield Machine(tmp_path, stack)


def tick(node):
    """Its epoch, the age of a driver's fix, and its wall clock."""
    return [float(word) for word in node.stdout.readline().split()]


def test_nodes_that_start_before_and_after_a_step_agree_and_the_next_launch_is_on_time(machine):
    machine.set_clock(-DAY_S)
    early = machine.start()
    epoch_s = tick(early)[0]
    machine.set_clock(0)
    late = machine.start()
    assert tick(late)[0] == pytest.approx(epoch_s, abs=0.5, rel=0)
    for node in (early, late):
        node.kill()
        node.wait()
    assert tick(machine.start())[0] == pytest.approx(epoch_s + DAY_S, abs=0.5, rel=0)


def test_another_user_with_a_read_only_dev_shm_takes_the_same_epoch(machine):
    machine.set_clock(-DAY_S)
    epoch_s = tick(machine.start())[0]
    code = "import time; from paddock_ros.clock import now_s; print(now_s() - time.monotonic())"
    read_only = 'mount -t tmpfs -o ro shm /dev/shm && exec "$@"'
    other = "unshare", "--map-root-user", "--mount", "sh", "-c", read_only, "-"
    said = subprocess.check_output([*other, sys.executable, "-c", code], env=os.environ | DOMAIN)
    assert float(said) == pytest.approx(epoch_s, abs=0.5, rel=0)


@pytest.mark.parametrize("step_s", [DAY_S, -DAY_S])
@pytest.mark.parametrize("code", [NODE, BRIDGE], ids=["a driver's fix", "our tf for a localiser"])
def test_after_a_step_timers_go_on_and_others_stamps_agree_with_ours(machine, step_s, code):
    node = machine.start(code)
    tick(node)
    machine.set_clock(step_s)
    while abs(tick(node)[2] - time.time()) < DAY_S / 2:
        pass
    ages_s = [tick(node)[1] for _ in range(10)]
    assert abs(ages_s[-1]) < 60
