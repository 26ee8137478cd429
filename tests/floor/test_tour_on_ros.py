"""A `service` robot on a graph of ROS processes, as a peer on the floor hears it."""

import json
import os
import socket
import subprocess
import time
from contextlib import ExitStack, suppress

import pytest
from tour_rig import SERVICE, room

from paddock_cli.sim.ros_backend import _own_domain
from paddock_core.settings.change import changed
from paddock_core.settings.robot_yaml import dump_settings
from paddock_sim.pty_link import PtyLink
from paddock_sim.tour.stage import draw_map

pytestmark = [pytest.mark.slow, pytest.mark.realtime]

MAP = draw_map("eg", room(3.5, 2.5), {"Büro 2": (2.5, 1.2)}, {"1": (1.0, 1.2)})


def udp_socket():
    peer = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    peer.bind(("127.0.0.1", 0))
    peer.settimeout(0.5)
    return peer


def test_after_start_it_charges_and_then_serves_its_stop_and_says_so_in_its_heartbeats(tmp_path):
    changes = {
        "tour.stops": "büro 2",
        "fleet.map": "eg.geojson",
        "site.map": "eg.geojson",
        "site.battery_pct": 10,
        "site.charge_min": 0.1,
        "serial.port": "uart",
        "tablet.port": "tablet",
        "floor.page_port": 0,
        "floor.state_dir": "state",
    }
    (tmp_path / "eg.geojson").write_bytes(MAP)
    (tmp_path / "robot.yaml").write_text(dump_settings(changed(SERVICE, changes)), "utf-8")
    with udp_socket() as probe:
        own_port = probe.getsockname()[1]
    with ExitStack() as stack:
        peer, log = stack.enter_context(udp_socket()), tmp_path / "log"
        environment = os.environ | {
            "ROS_DOMAIN_ID": str(stack.enter_context(_own_domain())),
            "FLOTTE_SCHLUESSEL": "a key for this test",
            "FLOTTE_ANSCHLUSS": str(own_port),
            "FLOTTE_ADRESSEN": f"127.0.0.1:{peer.getsockname()[1]}",
        }
        tablet = stack.enter_context(PtyLink(tmp_path / "tablet"))
        output = stack.enter_context(log.open("wb"))
        command = ["paddock", "launch", "route-sim", "config:=robot.yaml"]
        launch = subprocess.Popen(
            command, cwd=tmp_path, env=environment, stdout=output, stderr=output
        )
        stack.callback(launch.wait)
        stack.callback(launch.terminate)
        deadline_s, stood = time.monotonic() + 120, {}
        started = False
        while len(stood) < 2:
            assert launch.poll() is None, log.read_text()[-4000:]
            assert "ended with" not in log.read_text(), log.read_text()[-4000:]
            assert time.monotonic() < deadline_s, log.read_text()[-4000:]
            if not started and "waiting for START" in log.read_text():
                tablet.write(b"START\n")
                started = True
            tablet.read()
            with suppress(TimeoutError):
                beat = json.loads(peer.recv(2000).partition(b".")[2])
                assert started or beat["mittel"] is None
                if beat["phase"] == "besetzt":
                    stood[beat["mittel"]] = beat["ort"]["x"], beat["ort"]["y"]
    assert list(stood) == ["lade:eg/1", "punkt:eg/büro 2"]
    assert stood["punkt:eg/büro 2"] == pytest.approx((2.5, 1.2), abs=0.15)
    assert "CHARGED 1" in log.read_text()
