"""Simulated carts, and so the bridge's network code, against Mosquitto with paho as the server."""

import asyncio
import hashlib
import json
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import ClassVar
from urllib.parse import urlsplit

import paho.mqtt.client as paho
import pytest
from course_rig import CART

from paddock_core.site.site_map_file import MAX_MAP_BYTES
from paddock_fleet_bridge.download import MapServer
from paddock_fleet_bridge.identity import Credentials
from paddock_fleet_protocol.definition import LoadMap
from paddock_fleet_protocol.link import KEEPALIVE_S, Broker, Link
from paddock_fleet_protocol.messages import LONGEST_PACKET_BYTES, Packet
from paddock_sim.route.demo_site import demo_map
from paddock_sim.route.fleet_demo import DemoCart, run_carts

MAP, NEW_MAP = demo_map("old", 37.1, 127.1), demo_map("new", 37.1, 127.1)
CARTS = [
    DemoCart("f", "new", "v2.1", Credentials("pw", "the-token"), "east"),
    DemoCart("f", "old", "v1", Credentials("pw"), "west", 100),
]
PLAIN = Broker("127.0.0.1", 1883)
FILES = {"/map": NEW_MAP, "/text": b"hello", "/huge": b" " * (MAX_MAP_BYTES + 1)}


def wait_for(condition):
    deadline_s = time.monotonic() + 30
    while not (value := condition()):
        assert time.monotonic() < deadline_s
        time.sleep(0.01)
    return value


class Mosquitto:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.address, self._folder = Broker("127.0.0.1", self.port), folder
        (folder / "passwords").write_text("f.new:pw\nf.old:pw\nserver:pw\n")
        subprocess.run(["mosquitto_passwd", "-U", "passwords"], cwd=folder, capture_output=True)
        rules = f"listener {self.port} 127.0.0.1\npassword_file passwords\nuser root\n"
        (folder / "conf").write_text(rules + "log_dest none\n")

    def start(self):
        self.process = subprocess.Popen(["mosquitto", "-c", "conf"], cwd=self._folder)
        self.heard, subscribed = [], threading.Event()
        self.client = client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        client.username_pw_set("server", "pw")
        client.on_connect = lambda *_: client.subscribe("#", 1)
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = lambda _, __, m: self.heard.append((m.topic, json.loads(m.payload)))
        wait_for(self._connects)
        client.loop_start()
        wait_for(subscribed.is_set)

    def stop(self):
        self.client.disconnect()
        self.client.loop_stop()
        self.process.kill()
        self.process.wait()

    def _connects(self):
        with suppress(ConnectionRefusedError):
            return self.client.connect("127.0.0.1", self.port) == 0

    def data(self, stream):
        return [
            body["data"] for topic, body in self.heard if topic == f"fleet/v2/f/new/up/{stream}"
        ]

    def flat(self, kind):
        return [b for topic, b in self.heard if topic == "cart/f/old/up" and b["t"] == kind]

    def send(self, seq, name, retain=False, to="new", **args):
        data = {"command_id": f"c{seq}", "command_seq": seq, "name": name, "args": args}
        body = {"v": "2.1", "msg_id": f"m{seq}", "boot_id": "s", "seq": seq, "ts": 0, "data": data}
        topic = f"fleet/v2/f/{to}/down/command"
        self.client.publish(topic, json.dumps(body), 1, retain).wait_for_publish()

    def answer(self, seq):
        def final():
            acks = [ack for ack in self.data("ack") if ack["command_id"] == f"c{seq}"]
            return [ack["result"] for ack in acks if ack["result"] != "deferred"]

        return wait_for(final)[0]

    def v1_obeys(self, seq, word, **more):
        body = {"t": "cmd", "cid": f"c{seq}", "cn": seq, "cmd": word} | more
        self.client.publish("cart/f/old/down", json.dumps(body), 1)
        return wait_for(lambda: [a["ok"] for a in self.flat("ack") if a["cid"] == f"c{seq}"])[0]


@pytest.fixture
def broker(tmp_path):
    mosquitto = Mosquitto(tmp_path)
    mosquitto.start()
    yield mosquitto
    mosquitto.stop()


@contextmanager
def running(work):
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    thread = threading.Thread(target=loop.run_until_complete, args=[asyncio.wait([task])])
    thread.start()
    try:
        yield
    finally:
        loop.call_soon_threadsafe(task.cancel)
        thread.join()
        loop.close()
        assert task.cancelled(), task.exception()


class Maps(BaseHTTPRequestHandler):
    asked: ClassVar[list[str]] = []

    def do_GET(self):
        self.asked.append(self.path)
        allowed = self.headers["Authorization"] == "Bearer the-token"
        self.send_response(401 if not allowed else 200 if self.path in FILES else 302)
        self.send_header("Location", "/map")
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(FILES.get(self.path, b""))

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def maps():
    with HTTPServer(("127.0.0.1", 0), Maps) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_carts_of_both_dialects_drive_stop_and_outlive_the_broker(broker, maps):
    broker.send(1, "resume", retain=True)
    with running(run_carts(broker.address, CARTS, {"f": MAP}, CART)):
        assert broker.answer(1) == "refused"
        sha256 = hashlib.sha256(NEW_MAP).hexdigest()
        broker.send(2, "load_map", version=2, sha256=sha256, url=f"{maps}/map")
        broker.send(3, "set_course", course="east")
        broker.send(4, "resume")
        assert [broker.answer(seq) for seq in (2, 3, 4)] == ["done"] * 3
        assert abs(wait_for(lambda: broker.flat("pos"))[0]["ts"] - time.time()) < 30
        assert broker.v1_obeys(1, "COURSE", arg="west")
        assert broker.v1_obeys(2, "RESUME")
        wait_for(lambda: broker.data("position")[-1]["speed_mps"] and broker.flat("pos")[-1]["sp"])
        (before,) = broker.data("presence")

        broker.stop()
        broker.start()
        wait_for(lambda: broker.data("position") and broker.flat("pos"))
        broker.send(5, "emergency_stop", to="all")
        assert (broker.answer(5), broker.v1_obeys(3, "ESTOP")) == ("done", True)
        wait_for(
            lambda: broker.data("position")[-1]["speed_mps"] == broker.flat("pos")[-1]["sp"] == 0
        )
        status = broker.data("status")[-1]
        assert (status["stopped"], status["map_version"]) == (True, 2)
    wait_for(lambda: broker.flat("off"))
    (will,) = wait_for(lambda: [each for each in broker.data("presence") if not each["online"]])
    assert will["connection_id"] != before["connection_id"]


def test_a_refused_login_is_named_and_nothing_counts_as_sent(broker):
    reasons = []
    link = Link(broker.address, "f.new", [], print, "f.new", "wrong", on_down=reasons.append)
    with running(link.run()):
        wait_for(lambda: len(reasons) > 1)
        assert not link.publish(Packet("t", b"{}", 1))
    assert "not authorised" in reasons[0]


def test_paho_gets_back_what_it_sent_through_a_link_and_a_huge_packet_is_cut(broker):
    # Round each size at which a packet's length takes one more byte.
    sizes = [2, *range(118, 130), *range(16_374, 16_386), 2**20]
    sent = [json.dumps("x" * (size - 2)).encode() for size in sizes]
    cut = []

    def echo(topic, payload, _):
        if len(payload) > sizes[-1]:
            cut.append(len(payload))
        else:
            link.publish(Packet("돌아", payload, len(payload) % 2))

    link = Link(broker.address, "f.new", ["in/#"], echo, "f.new", "pw")
    with running(link.run()):
        wait_for(lambda: link.up)
        broker.client.publish("in/x", json.dumps("x" * 2 * LONGEST_PACKET_BYTES), 1)
        for number, payload in enumerate(sent):
            broker.client.publish("in/x", payload, number // 2 % 2).wait_for_publish()

        def echoes():
            return [json.dumps(body).encode() for topic, body in broker.heard if topic == "돌아"]

        wait_for(lambda: len(echoes()) == len(sent))
    assert (sorted(echoes()), cut) == (sorted(sent), [LONGEST_PACKET_BYTES - 8])


@pytest.mark.slow
def test_an_idle_link_outlasts_its_keepalive(broker):
    reasons = []
    link = Link(broker.address, "f.new", [], print, "f.new", "pw", on_down=reasons.append)
    with running(link.run()):
        wait_for(lambda: link.up)
        time.sleep(2.5 * KEEPALIVE_S)
        assert (link.up, reasons) == (True, [])


@pytest.mark.parametrize(
    ("url", "token", "cause"),
    [
        ("{}/map", "the-token", "SHA-256"),
        ("{}/text", "the-token", "GeoJSON"),
        ("{}/huge", "the-token", "over 10 MB"),
        ("{}/moved", "the-token", "302"),
        ("{}/map", None, "401"),
        ("{}/a b", "the-token", "control characters"),
        ("/map", "the-token", "must start with http"),
    ],
)
def test_a_map_that_cannot_be_had_gives_the_cause(maps, url, token, cause):
    request = LoadMap(1, hashlib.sha256(b"hello").hexdigest(), url.format(maps))
    assert cause in MapServer.of(maps, PLAIN, token).fetch(request).outcome


@pytest.mark.parametrize(
    ("own", "broker", "fetches"),
    [
        ("http://127.0.0.1:{port}/", Broker("elsewhere.invalid", 1883), True),
        ("http://127.0.0.1:1", PLAIN, False),
        ("https://127.0.0.1:{port}", PLAIN, False),
        ("http://fleet.invalid:{port}", PLAIN, False),
        (None, PLAIN, True),
        (None, Broker("fleet.invalid", 1883), False),
        (None, Broker.from_url("mqtts://127.0.0.1"), False),
    ],
)
def test_the_token_goes_only_to_the_cart_s_own_server(maps, own, broker, fetches):
    """Each request names this test's server, so nothing else is ever dialled."""
    server = MapServer.of(own and own.format(port=urlsplit(maps).port), broker, "the-token")
    Maps.asked.clear()
    outcome = server.fetch(LoadMap(1, hashlib.sha256(NEW_MAP).hexdigest(), f"{maps}/map")).outcome
    assert Maps.asked == ["/map"] * fetches
    assert ("not on the cart's own server" in str(outcome)) != fetches


def test_no_redirect_is_followed(maps):
    Maps.asked.clear()
    MapServer.of(maps, PLAIN, "the-token").fetch(LoadMap(1, "0" * 64, f"{maps}/moved"))
    assert Maps.asked == ["/moved"]
