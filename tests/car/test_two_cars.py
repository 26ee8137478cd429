"""Two simulated cars in one ROS graph, from one launch file, each under its namespace."""

import json
import subprocess
import time
from contextlib import ExitStack

import pytest
import rclpy
import yaml
from rclpy.node import Node
from rosbags.highlevel import AnyReader

from paddock_cli.launch.launch_file import find_launch_file, read_launch_file
from paddock_cli.launch.nodes import Nodes
from paddock_core.mission import Phase
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.settings.robot_yaml import dump_settings
from paddock_core.signals import Stop
from paddock_missions.spec import stage_of
from paddock_ros import topics
from paddock_ros.node.executor import LeanExecutor
from paddock_ros.node.host import publisher, subscribe
from paddock_sim.pty_link import PtyLink
from paddock_sim.tablet.script import ScriptedTablet

pytestmark = [pytest.mark.slow, pytest.mark.realtime]
DOMAIN = 49


class Car:
    """Its tablet, and a node in its namespace."""

    def __init__(self, name, layout, folder, stack):
        (folder := folder / name).mkdir()
        (arena := folder / "arena").write_text(layout)
        self.runs, self._link = folder / "runs", stack.enter_context(PtyLink(folder / "tablet"))
        changes = {"tablet.port": str(self._link.link), "recorder.runs_dir": str(self.runs)}
        changes |= {"tablet.page": False, "sim.arena": str(arena), "vehicle.top_speed_mps": 0.35}
        settings = changed(Settings(), changes)
        (folder / "robot.yaml").write_text(dump_settings(settings))
        given = {"namespace": name, "config": folder / "robot.yaml", "uart": folder / "uart"}
        given |= {"arena": arena, "perception": "geometric"}
        arguments = [{"name": key, "value": str(value)} for key, value in given.items()]
        self.launch = {
            "group": [{"include": {"file": str(find_launch_file("sim")), "arg": arguments}}]
        }
        self.stage = stage_of(settings)
        self.tablet = ScriptedTablet(self.stage.arena, settings.task1)
        self.node, self._executor, self.stops = Node("test", namespace=name), LeanExecutor(), []
        stack.callback(self.node.destroy_node)
        self._executor.add_node(self.node)
        subscribe(self.node, topics.STOPS, self.stops.append)
        self.stop, self.reset = (publisher(self.node, t) for t in (topics.ESTOP, topics.RESET))
        self.playing = self.ready = False
        subscribe(self.node, topics.TASK1_STATE, self._on_state)

    def _on_state(self, state):
        self.ready = state.phase is Phase.IDLE

    def step(self):
        self._executor.spin_once(0.02)
        if self.playing:
            self._link.write(self.tablet.hear(self._link.read(), time.monotonic()))
        assert not self.tablet.complaint


def as_json(*command):
    done = subprocess.run([*map(str, command), "--json"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def test_each_car_finishes_its_own_task_and_a_stop_for_one_leaves_the_other_driving(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(DOMAIN))
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    with ExitStack() as stack:
        rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
        stack.callback(rclpy.shutdown)
        red = Car("red", "ALG|1,25,195,S", tmp_path, stack)
        blue = Car("blue", "ALG|2,25,115,S", tmp_path, stack)
        (file := tmp_path / "two.launch.yaml").write_text(
            yaml.safe_dump({"launch": [red.launch, blue.launch]})
        )
        nodes = stack.enter_context(Nodes(read_launch_file(file, {})))

        def until(condition):
            while not condition():
                red.step()
                blue.step()
                assert not nodes.deaths()

        until(lambda: red.ready and blue.ready)
        until(lambda: red.stops and blue.stops and blue.node.count_subscribers("estop"))
        red.playing = True
        until(lambda: red.tablet.running)
        blue.stop(Stop("test", "only blue"))
        until(lambda: blue.stops[-1].latched)
        assert not red.tablet.done
        blue.reset(None)
        until(lambda: blue.ready and not blue.stops[-1].latched)
        blue.playing = True
        until(lambda: red.tablet.done and blue.tablet.done)
        outside = {name for name, _ in red.node.get_topic_names_and_types()}
        outside = {name for name in outside if not name.startswith(("/red/", "/blue/"))}

    assert outside == {"/rosout", "/parameter_events"}
    assert not any(stops.latched for stops in red.stops)
    for car in (red, blue):
        assert car.tablet.completed
        assert dict(car.tablet.reports) == car.stage.symbols
        run = min(car.runs.glob("*/run_info.yaml")).parent
        with AnyReader([run / "bag"]) as reader:
            heard = [(c.topic, reader.deserialize(d, c.msgtype)) for c, _, d in reader.messages()]
        assert {"/tf_static", "/diagnostics", "/planner/path", "/motion/path"} <= dict(heard).keys()
        lines = [(line.name, line.msg) for topic, line in heard if topic == "/rosout"]
        stopped = ("serial_bridge", "Emergency stop by test: only blue") in lines
        assert stopped == (car is blue)
        assert as_json("bag-debug", run)["timeline"]
        as_json("bag", "replay", run)
