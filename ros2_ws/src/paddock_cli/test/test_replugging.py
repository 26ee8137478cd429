"""The real nodes, on a port that is pulled out on the move and that a second process wants."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace

import pytest
from stand import plugged_in, until

from paddock_cli.launch.launch_file import find_launch_file, read_launch_file
from paddock_cli.launch.nodes import Nodes
from paddock_cli.sim.ros_backend import _own_domain
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.settings.robot_yaml import dump_settings
from paddock_sim.pty_link import PtyLink
from paddock_sim.vehicle.faults import FaultyWorld

pytestmark = [pytest.mark.slow, pytest.mark.realtime]


@pytest.fixture
def domains():
    with _own_domain() as first, _own_domain() as second:
        yield first, second


def nodes(config, names, domain):
    alone = {"ROS_DOMAIN_ID": str(domain), "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    launched = read_launch_file(find_launch_file("teleop"), {"config": str(config)})
    return [replace(node, environment=alone) for node in launched if node.name in names]


def test_the_port_recovers_with_the_car_at_rest_and_has_one_owner(tmp_path, domains):
    port, config, log = tmp_path / "uart", tmp_path / "robot.yaml", tmp_path / "log"
    places = {"serial.port": str(port), "tablet.port": str(tmp_path / "tablet")}
    settings = changed(Settings(), {**places, "tablet.page": False})
    config.write_text(dump_settings(settings))
    world, heard = FaultyWorld(settings, [], Pose()), bytearray()
    car = nodes(config, ("serial_bridge", "controller", "tablet_bridge"), domains[0])

    def ask(line, until_so):
        """Once a second, since a move is refused or lost until the nodes have met."""
        asked_s = 0.0

        def so():
            nonlocal asked_s
            heard.extend(tablet.read())
            if time.monotonic() - asked_s > 1:
                asked_s = time.monotonic()
                tablet.write(line)
            return until_so()

        heard.clear()
        until(so)

    with PtyLink(tmp_path / "tablet") as tablet, log.open("wb") as output, Nodes(car, output):
        with plugged_in(world, port):
            ask(b"FW:20000\n", lambda: world.speed_mps > 0.2)
            earlier = len(log.read_text())
        until(lambda: f"Cannot open {port}: No such file" in log.read_text()[earlier:])
        assert "The link to the board is down" in log.read_text()
        ask(b"FW:70\n", lambda: heard.count(b"FW:70 failed: STALE_POSE") >= 2)
        # The board has kept its power, and so its last target, until its watchdog ends that.
        while world.speed_mps:
            world.step()
        halted, earlier = world.pose, len(log.read_text())
        # Answered in order, so no earlier move is still on its way after this one.
        tablet.write(b"FW:80\n")
        until(lambda: heard.extend(tablet.read()) or b"FW:80 failed: STALE_POSE" in heard)

        with plugged_in(world, port):
            until(lambda: "The link to the board is up" in log.read_text()[earlier:])
            ask(b"\n", lambda: heard.count(b"POSE,") >= 6)
            assert world.pose == halted

            second = tmp_path / "second"
            rival = nodes(config, ("serial_bridge",), domains[1])
            with second.open("wb") as output, Nodes(rival, output):
                until(lambda: f"{port}: another program has it open" in second.read_text())
                doctor = [sys.executable, "-m", "paddock_cli.main", "doctor", "--only=board"]
                done = subprocess.run([*doctor, "--config", config], capture_output=True, text=True)
                assert re.search(r"another process: .*serial_bridge \(pid", done.stdout)
                ask(b"FW:500\n", lambda: world.pose.distance_to(halted) > 0.15)


def test_the_tablets_stop_outlasts_a_power_cut_of_nodes_and_board(tmp_path, domains):
    config, log = tmp_path / "robot.yaml", tmp_path / "log"
    places = {"serial.port": f"{tmp_path}/acm*", "tablet.port": str(tmp_path / "tablet")}
    settings = changed(Settings(), {**places, "tablet.page": False})
    config.write_text(dump_settings(settings))
    car = nodes(config, ("serial_bridge", "controller", "tablet_bridge"), domains[0])

    @contextmanager
    def powered(port):
        with (
            plugged_in(FaultyWorld(settings, [], Pose()), tmp_path / port) as world,
            PtyLink(tmp_path / "tablet") as tablet,
            log.open("wb") as output,
            Nodes(car, output),
        ):
            yield world, tablet

    def repeat(tablet, line, until_so):
        until(lambda: tablet.write(line) or time.sleep(0.5) or until_so())

    with powered("acm0") as (_, tablet):
        repeat(tablet, b"STOP\n", lambda: "Emergency stop by tablet" in log.read_text())
    with powered("acm1") as (world, tablet):
        start, heard = world.pose, bytearray()
        refused = b"FW:500 failed: ESTOP"
        repeat(tablet, b"FW:500\n", lambda: heard.extend(tablet.read()) or refused in heard)
        assert (world.pose, "Stopped until RESET by tablet" in log.read_text()) == (start, True)
        repeat(tablet, b"RESET\n", lambda: not any(tmp_path.glob(".*.stops.json")))
        repeat(tablet, b"FW:500\n", lambda: world.pose != start)
