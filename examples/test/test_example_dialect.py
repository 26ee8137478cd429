"""A cart that knows only the example's payloads joins the real server, over Mosquitto."""

import json
import os
import socket
import subprocess
import time
from contextlib import closing, suppress
from queue import Queue

import httpx
import paho.mqtt.client as paho
import pytest

from paddock_examples.dialect import Plain
from paddock_fleet_protocol.definition import Ack, Command, Position, Presence, Result
from paddock_fleet_protocol.dialects import Dialects
from paddock_fleet_protocol.messages import Stamp

TOKEN, PATIENCE_S = "the-administrator", 60


def until(condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while True:
        with suppress(httpx.TransportError):
            if value := condition():
                return value
        assert time.monotonic() < deadline_s, "the condition never came true"
        time.sleep(0.05)


@pytest.fixture
def api(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    serve = f"paddock fleet serve --data data --facility east --http-port {port} --mqtt-port 0"
    environment = os.environ | {"PADDOCK_ADMIN_TOKEN": TOKEN}
    root, headers = f"http://127.0.0.1:{port}", {"Authorization": f"Bearer {TOKEN}"}
    client = httpx.Client(base_url=f"{root}/api/facilities/east", headers=headers, trust_env=False)
    with subprocess.Popen(serve.split(), cwd=tmp_path, env=environment) as server, closing(client):
        try:
            until(lambda: client.get(f"{root}/healthz").is_success)
            yield client
        finally:
            server.terminate()


class Cart:
    def __init__(self, registration):
        login, self.guide = registration["credentials"], registration["guide"]
        self.topic, self.count, self.heard = f"plain/east/{registration['id']}", 0, Queue()
        self.mqtt = paho.Client(
            paho.CallbackAPIVersion.VERSION2, login["client_id"], reconnect_on_failure=False
        )
        self.mqtt.username_pw_set(login["username"], login["password"])
        self.mqtt.will_set(f"{self.topic}/gone", "bye")
        self.mqtt.on_message = lambda _, __, message: self.heard.put(json.loads(message.payload))
        self.mqtt.connect("127.0.0.1", self.guide["port"])
        self.mqtt.subscribe(f"{self.topic}/do", 1)
        self.mqtt.loop_start()

    def say(self, end, topic=None, **fields):
        self.count += 1
        payload = json.dumps({"n": self.count, "time": time.time(), **fields})
        self.mqtt.publish(f"{topic or self.topic}/{end}", payload, 1).wait_for_publish(PATIENCE_S)

    def obey(self, word):
        while (do := self.heard.get(timeout=PATIENCE_S))["word"] != word:
            pass
        self.say("did", id=do["id"], ok=True)


def test_cart_is_seen_stopped_and_resumed(api):
    def shown(name="c1"):
        return api.get(f"carts/{name}").json()

    cart = Cart(api.post("carts", json={"id": "c1"}).json())
    api.post("carts", json={"id": "c2"})
    guide = cart.guide["dialects"]["plain"]
    assert guide["subscribe"] == ["plain/east/c1/do"]
    assert json.loads(guide["command"]["payload"])["word"] == "stop"

    cart.say("at", "plain/east/c2", lat=1, lon=2)
    cart.say("at", lat=91, lon=127.1)
    cart.say("at", lat=37.1, lon=127.1, speed=2)
    position = until(lambda: shown()["position"])
    assert (position["lat"], position["speed_mps"], shown()["dialect"]) == (37.1, 2, "plain")
    assert shown("c2")["position"] is None
    assert until(lambda: api.get("traffic", params={"reason": "invalid"}).json()["items"])

    assert api.post("commands", json={"name": "emergency_stop"}).is_success
    assert shown()["stop_state"] == "unconfirmed"
    cart.say("at", lat=37.1, lon=127.1, speed=0)
    cart.obey("stop")
    until(lambda: shown()["state"] == "stopped")

    assert api.post("carts/c1/commands", json={"name": "resume"}).json()["state"] == "sent"
    cart.obey("go")
    until(lambda: shown()["stop_state"] == "none")

    cart.mqtt.socket().shutdown(socket.SHUT_RDWR)
    until(lambda: not shown()["online"])
    assert shown()["heard_age_s"] < 15, "it was the silence that told, and not the will"


def test_both_sides_of_the_codec_agree():
    plain, stamp = Plain(), Stamp("m", "b", 1, 1000)
    for body in (Position(1, 2, speed_mps=3), Ack("k", Result.REFUSED), Presence(online=False)):
        packet = plain.encode_up("f", "c", body, stamp)
        assert Dialects(plain).ingest(packet.topic, packet.payload).data == body
    for command in (Command("k", 4, "emergency_stop"), Command("k", 5, "resume")):
        packet = plain.encode_down("f", "c", command, stamp)
        assert Dialects(plain).decode_down(packet.topic, packet.payload).data == command
