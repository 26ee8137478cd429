"""Three fleet-bridge nodes with no broker, in network namespaces that the test makes."""

import base64
import hmac
import json
import subprocess
import sys

import pytest
from benchmarks.floor_release import KEY, PORT, SERIALS, STOP, hand_over, three_robots
from mcap.reader import make_reader

from paddock_core.geometry import Pose
from paddock_core.site.floor import Advice
from paddock_ros import topics

pytestmark = [pytest.mark.slow, pytest.mark.realtime]

SEND = f"""
import socket, sys
for data in sys.argv[1:]:
    socket.socket(type=socket.SOCK_DGRAM).sendto(bytes.fromhex(data), ("127.0.0.1", {PORT}))
"""
PAGES = """
from http.client import HTTPConnection
for path in "/ /floor.js /words.js /floor.css /status.json /nothing".split():
    page = HTTPConnection("127.0.0.1", 8045)
    page.request("GET", path)
    reply = page.getresponse()
    print(reply.headers, reply.read().decode())
"""
PARAMETERS = """
import rclpy
from rcl_interfaces.srv import GetParameters, ListParameters
rclpy.init()
node = rclpy.create_node("technician")
def ask(kind, name, **fields):
    client = node.create_client(kind, "/fleet_bridge/" + name)
    client.wait_for_service()
    reply = None
    while not (reply and reply.done()):
        reply = client.call_async(kind.Request(**fields))
        rclpy.spin_until_future_complete(node, reply, timeout_sec=3)
    return reply.result()
names = ask(ListParameters, "list_parameters").result.names
print(names, ask(GetParameters, "get_parameters", names=names))
"""


def run(robot, *command):
    how = {"env": robot.environment, "capture_output": True, "text": True, "timeout": 100}
    return subprocess.run([*robot.inside, *command], check=False, **how)


def python(robot, program, *arguments):
    (file := robot.folder / "program.py").write_text(program)
    done = run(robot, sys.executable, file, *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def forgeries():
    fields = {"gruppe": "standort", "kennung": "5", "boot": 1, "nr": 1, "seit": 1}
    body = json.dumps(fields | {"mittel": STOP, "phase": "besetzt"}).encode()
    old = body.replace(b'"5"', b'"1007"')
    foreign = body.replace(b"standort", b"lager")
    for key, data in (
        ("x", body),
        (KEY, old),
        (KEY, foreign),
        (KEY, body.ljust(9000)),
        (KEY, b"{"),
    ):
        yield hmac.digest(key.encode(), data, "sha256").hex().encode() + b"." + data


def test_over_broadcast_they_share_a_stop_shrug_off_forgeries_and_never_show_the_key(tmp_path):
    with three_robots(tmp_path, broadcast=True) as (first, second, third):
        recorder = first.node("paddock_bags", "recorder", "recorder.runs_dir:=runs")
        first.want(STOP)
        hand_over(first, second)
        hand_over(second, third)
        hand_over(third, first)
        assert {robot.status.master for robot in (first, second, third)} == {"999"}
        assert not any(drops.count for drops in first.status.dropped)

        watched = run(second, "paddock", "floor", "watch", "--seconds", "3", "--json")
        report = json.loads(watched.stdout)
        claims = [(d["serial"], d["resource"], d["phase"]) for d in report["devices"]]
        assert claims == [("999", STOP, "unterwegs"), ("1007", None, None), ("1008", None, None)]

        first.until(lambda: list(tmp_path.rglob("*.mcap")))
        python(first, SEND, *(data.hex() for data in forgeries()))
        expected = {"bad_signature": 1, "other_group": 1, "replay": 1, "malformed": 2}
        first.until(lambda: {d.reason: d.count for d in first.status.dropped} == expected)
        assert (first.told(Advice.GO), len(first.status.peers)) == (True, 2)

        shown = {
            "watch": watched.stdout + watched.stderr,
            "pages": python(first, PAGES),
            "parameters": python(first, PARAMETERS),
        }
        recorder.terminate()
        assert recorder.wait() == 0
    (bag,) = tmp_path.rglob("*.mcap")
    with bag.open("rb") as file:
        messages = [(c.topic, m.data) for _, c, m in make_reader(file).iter_messages()]
    statuses = [data for topic, data in messages if topic == topics.FLOOR_STATUS.name]
    assert topics.FLOOR_STATUS.codec.decode(statuses[-1]).key_set
    assert '"key_set":true' in shown["pages"]
    assert "floor.page_port" in shown["parameters"]
    assert "A key is set" in first.log.read_text()
    places = {name: text.encode() for name, text in shown.items()}
    places |= {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    places["bag"] = b"".join(data for _, data in messages)
    key = KEY.encode()
    for text in (key, key.hex().encode(), base64.b64encode(key)[:-4], b"Traceback"):
        assert [place for place, data in places.items() if text in data] == []


def test_over_named_addresses_they_share_a_stop_and_a_restarted_node_is_heard_again(tmp_path):
    with three_robots(tmp_path, broadcast=False) as (first, second, third):
        first.want(STOP)
        hand_over(first, second)
        second.change(pose=Pose(), standing=True)
        third.want(STOP)
        third.until(lambda: third.told(Advice.WAIT) and third.answer.blocker == SERIALS[1])

        second.bridge.kill()
        second.bridge.wait()
        second.change(pose=Pose(20.0, 0.0), resources=(), standing=False)
        second.bridge = second.start_bridge()
        third.until(lambda: third.told(Advice.GO))
        third.until(lambda: any(peer.pose.x == 20 for peer in third.status.peers))
        assert not any(drops.count for drops in third.status.dropped)
    assert [robot.bridge.returncode for robot in (first, second, third)] == [0, 0, 0]
