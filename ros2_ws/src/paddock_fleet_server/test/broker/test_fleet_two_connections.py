"""A vehicle with two connections on one login, as `isaac_ros_mqtt_bridge` 3.2 opens them."""

import json
import os
import random
import signal
import ssl
from contextlib import suppress

import paho.mqtt.client as paho
import pytest
from real_fleet import accepts, certify, until
from wire_cart import V2Cart

from paddock_fleet_server.broker import relay
from paddock_fleet_server.broker.relay import Connect
from paddock_fleet_server.spawning import spawn

VDA = {"dialect_options": {"vda5050": ("uagv/v2/acme=east", "uagv/v2/other=west")}}
STOP = "emergency_stop"


def presence(state):
    return json.dumps({"headerId": 1, "version": "2.0.0", "connectionState": state})


@pytest.fixture
def connect(cleanup):
    def make(reply, client_id, will=None, protocol=paho.MQTTv311, trust=None):
        client = paho.Client(
            paho.CallbackAPIVersion.VERSION2,
            client_id,
            protocol=protocol,
            reconnect_on_failure=False,
        )
        client.username_pw_set(*(reply["credentials"][key] for key in ("username", "password")))
        if will:
            client.will_set(will, presence("CONNECTIONBROKEN"), 1, retain=True)
        if trust:
            client.tls_set_context(ssl.create_default_context(cafile=trust))
        client.heard = []
        client.on_message = lambda _, __, message: client.heard.append(message.payload)
        client.connect("localhost" if trust else "127.0.0.1", reply["guide"]["port"])
        client.loop_start()
        cleanup.callback(client.disconnect)
        until(client.is_connected)
        return client

    return make


@pytest.mark.parametrize(
    ("will_first", "protocol", "tls"),
    [(True, paho.MQTTv311, False), (False, paho.MQTTv5, True)],
)
def test_one_connection_reports_while_the_other_gets_the_stop(
    serve, connect, tmp_path, will_first, protocol, tls
):
    certificate = certify(tmp_path / "tls") if tls else None
    api = serve(**VDA, certificate=certificate).api
    reply, start = api.post("carts", {"id": "a1"}), "uagv/v2/acme/a1"
    wills = {"a1_mqtt_to_ros": f"{start}/connection", "a1_ros_to_mqtt": None}
    more = {"protocol": protocol, "trust": certificate and certificate.chain}
    order = sorted(wills, reverse=not will_first)
    made = {name: connect(reply, name, wills[name], **more) for name in order}
    ear, mouth = (made[name] for name in wills)
    # The same serial number, and so the same client ids, at another facility.
    namesake = api.post("/api/facilities/west/carts", {"id": "a1"})
    connect(namesake, "a1_ros_to_mqtt", **more)
    ear.subscribe(f"{start}/instantActions", 1)
    ear.publish(f"{start}/connection", presence("ONLINE"), 1, retain=True).wait_for_publish()
    mouth.publish(**reply["guide"]["dialects"]["vda5050"]["sample"])
    until(lambda: api.get("stats")["received"] == 2)
    api.post("carts/a1/commands", {"name": STOP})
    until(lambda: b"startPause" in b"".join(ear.heard))
    assert mouth.is_connected()

    api.send("DELETE", "carts/a1/credentials")
    until(lambda: not (ear.is_connected() or mouth.is_connected()))


def test_login_has_two_connections_at_most_and_one_will(serve, connect):
    reply = serve(**VDA).api.post("carts", {"id": "a1"})
    clients = [connect(reply, name) for name in ("one", "two", "three")]
    until(lambda: [each.is_connected() for each in clients] == [False, True, True])
    twins = [connect(reply, name, "uagv/v2/acme/a1/connection") for name in ("four", "five")]
    until(lambda: [each.is_connected() for each in twins] == [False, True])


def test_no_cart_takes_the_place_of_another_or_of_the_server(serve, join, connect, radio):
    server = serve(**VDA)
    api, victim = server.api, join(server.api, V2Cart, "victim")
    rogue = api.post("carts", {"id": "rogue"})
    for name in ("east.victim", "paddock-server", "paddock-server-commands"):
        connect(rogue, name)
        connect(rogue, name, "uagv/v2/acme/rogue/connection")
    for login in [(), ("east.victim",), ("east.victim", "wrong")]:
        assert radio().connect(victim.guide["port"], "east.victim", *login) == "Not authorized"
    api.give(victim, STOP)
    assert until(victim.names) == [STOP]
    server.stop()
    assert not accepts(victim.guide["port"])


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "stalls"])
def test_relay_that_fails_is_reported_and_replaced_and_the_stop_arrives(
    serve, join, radio, monkeypatch, fault
):
    started = []

    def spawn_and_note(*arguments, **options):
        started.append(spawn(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(relay, "spawn", spawn_and_note)
    monkeypatch.setattr(relay, "_STALLED_AFTER", 2)
    api = serve(**VDA).api
    cart = join(api, V2Cart, "c1")
    cart.at()
    until(lambda: api.online(cart))
    os.kill(started[-1].pid, fault)
    api.give(cart, STOP)
    until(lambda: "relay" in api.send("GET", "/healthz").text)
    until(api.healthy)
    cart.air = radio()
    assert cart.connect(cart.air) == "Success"
    cart.at()
    assert until(cart.names)[0] == STOP


def test_damaged_connect_packet_is_refused_or_passed_on_as_it_is():
    whole = b"\0\4MQTT\5\xc4\0\5\3\x21\0\x0a\0\2id\0\0\1t\0\1p\0\6east.c\0\2pw"
    connect, chance = Connect.parse(whole), random.Random(0)
    assert (connect.client_id, connect.user, connect.has_will) == (b"id", b"east.c", True)
    for _ in range(3000):
        body = bytearray(whole[: chance.randint(1, 2 * len(whole))])
        body[chance.randrange(len(body))] = chance.choice([0, 1, 4, 0x80, 0xFF])
        with suppress(IndexError, ValueError):
            connect = Connect.parse(bytes(body))
            assert connect.as_user(connect.user) == body
