"""Foxglove's own client on a whole simulated car, with the default port's place taken."""

import os
import re
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest
from foxglove_viewer import viewer_on

from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.settings.robot_yaml import dump_settings
from paddock_sim.pty_link import PtyLink

LAYOUT = "ALG|1,25,195,S"
FORWARD = {"linear": {"x": 0.2}}


@contextmanager
def launched(folder, port):
    changes = {"tablet.port": str(folder / "tablet"), "tablet.page": False}
    changes |= {"foxglove.port": port, "vehicle.top_speed_mps": 0.35}
    changes |= {"tablet.pairing_file": str(folder / "pairing.json")}
    (folder / "robot.yaml").write_text(dump_settings(changed(Settings(), changes)), "utf-8")
    (folder / "arena").write_text(LAYOUT)
    command = ["paddock", "launch", "sim", "config:=robot.yaml", "arena:=arena"]
    command += ["perception:=geometric", f"uart:={folder / 'uart'}"]
    environment = {**os.environ, "ROS_DOMAIN_ID": "57"}
    log = folder / "log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output) as car,
    ):
        try:
            while not (found := re.search(r"is busy.*ws://127.0.0.1:(\d+),", log.read_text())):
                assert car.poll() is None, log.read_text()
                time.sleep(0.05)
            yield int(found[1])
        finally:
            car.terminate()
    assert "Traceback" not in log.read_text()


def key_of(folder):
    command = ["paddock", "foxglove", "--config", folder / "robot.yaml"]
    return subprocess.check_output(command, text=True).partition("?key=")[2].strip()


def speed(odometry):
    return odometry["twist"]["twist"]["linear"]["x"]


@pytest.mark.slow
@pytest.mark.realtime
def test_one_viewer_starts_the_car_and_one_that_joins_in_mid_run_stops_it(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as squatter,
        PtyLink(tmp_path / "tablet") as tablet,
        launched(tmp_path, squatter.getsockname()[1]) as port,
        viewer_on(port, tablet.read, key_of(tmp_path)) as first,
        viewer_on(port, tablet.read) as late,
    ):
        first.do("subscribe", topics=["/task1/state", "/planner/arena"])
        first.hear("/task1/state", lambda state: state["phase"] == "IDLE")
        tablet.write(f"{LAYOUT}\n".encode())
        first.hear("/planner/arena", lambda arena: arena["obstacles"])
        first.publish("/mission/start", {})
        first.hear("/task1/state", lambda state: state["phase"] == "DRIVING")

        late.do("subscribe", topics=late.topics)
        heard = late.hear_all(["/planner/arena", "/planner/plan", "/view/plan", "/view/camera"])
        assert heard["/planner/arena"]["obstacles"] == [{"id": 1, "x": 2, "y": 19, "face": "S"}]
        assert heard["/planner/plan"]["legs"][0]["view"]["obstacle"] == 1
        late.hear("/odom", lambda odometry: speed(odometry) > 0.2)
        late.publish("/cmd_vel", FORWARD)
        late.publish("/estop", {"source": "", "reason": "a foot"}, "cdr")
        result = late.hear("/mission/result")
        assert (result["outcome"], result["reason"]) == (
            "estop",
            "emergency stop by foxglove: a foot",
        )
        late.hear("/odom", lambda odometry: speed(odometry) == 0)
        assert ["'/cmd_vel'" in text for text in late.warnings()] == [True]

        first.publish("/mission/reset", {})
        late.hear("/view/stop", lambda lamp: lamp["ok"])
        while speed(late.hear("/odom")) < 0.1:
            first.publish("/cmd_vel/teleop", FORWARD)
        assert {"/rosout", "/view/driven", "/battery"} <= late.heard().keys()
