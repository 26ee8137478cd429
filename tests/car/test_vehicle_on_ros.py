"""The `vehicle` launch on the simulator, with the real fleet server and its Mosquitto."""

import time
from contextlib import ExitStack
from dataclasses import replace

import pytest
from test_route_on_ros import Bench
from test_tasks_on_ros import DEMO, as_json, last_place, nodes_of

from paddock_core.arena.layout_file import load_arena
from paddock_core.settings import Settings
from paddock_core.settings.robot_yaml import dump_settings, load_settings
from paddock_sim.tablet.script import ScriptedTablet

pytestmark = [pytest.mark.slow, pytest.mark.realtime]

VEHICLE = {"serial_bridge", "camera", "controller", "tablet_bridge", "perception", "planner"}
VEHICLE |= {"task1", "fleet_bridge", "foxglove", "recorder"}


def test_the_fleet_releases_the_whole_vehicle_and_its_stop_ends_the_task(tmp_path):
    runs, config = tmp_path / "runs", tmp_path / "car.yaml"
    with ExitStack() as stack:
        bench = Bench(tmp_path, stack)
        bench.configure(config.name, {})
        cart = load_settings(config)
        car = replace(Settings(), fleet=cart.fleet, tablet=cart.tablet)
        config.write_text(dump_settings(car), "utf-8")
        arguments = "car:=vehicle", f"arena:={DEMO}", "uart:=uart", f"config:={config}"
        launch = bench.start("launch", "sim", *arguments)

        held = b"waiting: an emergency stop is latched (fleet"
        bench.until(lambda: bench.cart()["online"] and held in bench.to_tablet)
        assert nodes_of(launch).keys() == VEHICLE | {"world"}
        bench.to_tablet = b""
        bench.command("resume")
        tablet = ScriptedTablet(load_arena(DEMO, car.vehicle).arena, car.task1)

        def under_way():
            heard, bench.to_tablet = bench.to_tablet, b""
            bench.tablet.write(tablet.hear(heard, time.monotonic()))
            return last_place(runs)[1] > 0.3

        bench.until(under_way)

        bench.command("emergency_stop")
        bench.until(lambda: b"T1_STATE,FAILED" in bench.to_tablet)
        [run] = (truth.parent for truth in runs.glob("*/truth.csv"))
        bench.until(lambda: "duration_s" in (run / "run_info.yaml").read_text())
        assert bench.cart()["stopped"]
    assert "Traceback" not in (tmp_path / "log").read_text()
    assert "estop: emergency stop by fleet" in (run / "run_info.yaml").read_text()
    assert as_json("bag-debug", run)["summary"]["outcome"] == "estop"
    last_second = [row.split(",")[1:] for row in (run / "truth.csv").read_text().split()[-50:]]
    assert last_second == [last_second[0]] * 50
