"""Vehicles on the server's own Mosquitto, among them the virtual ones of npm's vda-5050-lib."""

import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from operated_vehicle import Habits, OperatedVehicle
from real_fleet import until
from wire_cart import FRAME, V1Cart, V2Cart, site_map

from paddock_core.geometry import Pose
from paddock_core.site.centreline import Centreline

ROAD = [(0, 0), (60, 0), (70, 2), (80, 6), (600, 300)]


@pytest.mark.slow
def test_unmodified_vehicles_drive_a_course_pause_together_and_resume_singly(serve, join, cleanup):
    api = serve(dialect_options={"vda5050": ["uagv/v2/acme=east"]}).api
    version = api.send("POST", "maps", content=site_map(road=ROAD)).json()["version"]
    api.post(f"maps/{version}/publish")
    vehicles = []
    for name, x in (("a", 1), ("b", 20)):
        reply = api.post("carts", {"id": name})
        login = {key: reply["credentials"][key] for key in ("username", "password")}
        transport = {"brokerUrl": reply["guide"]["broker"], **login}
        vehicles.append({"serialNumber": name, "x": x, "y": 0.2, "transport": transport})
    script = Path(__file__).with_name("virtual_agvs.mjs")
    process = subprocess.Popen(["node", script, json.dumps(vehicles)], stdin=subprocess.PIPE)
    cleanup.enter_context(process)
    for kind, name in ((V1Cart, "old"), (V2Cart, "new")):
        join(api, kind, name).at(-50, -50)

    def give(cart, name, **args):
        command = api.post(f"carts/{cart}/commands", {"name": name, "args": args})
        until(lambda: api.state(command) == "done")

    def east_m(cart):
        position = api.get(f"carts/{cart}")["position"]
        return FRAME.to_local(position["lat"], position["lon"])[0]

    everyone = {"a": "vda5050", "b": "vda5050", "old": "v1", "new": "v2.1"}
    until(lambda: {c["id"]: c["dialect"] for c in api.items("carts") if c["position"]} == everyone)
    for cart in "ab":
        give(cart, "set_course", course="road")
    until(lambda: east_m("a") > 80)  # past the bend, and two extensions of the order

    api.post("commands", {"name": "emergency_stop"})
    for cart in "ab":
        until(lambda cart=cart: api.get(f"carts/{cart}")["reported"]["stopped"])
    give("b", "emergency_stop")  # which the vehicle fails, as it is paused already
    stood_m = {cart: east_m(cart) for cart in "ab"}
    give("a", "resume")
    until(lambda: east_m("a") > stood_m["a"] + 45)
    assert (east_m("b"), api.get("carts/b")["stopped"]) == (stood_m["b"], True)

    road = Centreline(ROAD, loop=False)
    track = [FRAME.to_local(each["lat"], each["lon"]) for each in api.items("carts/a/track")]
    assert len(track) > 10
    assert all(road.locate(point, 0.25) for point in track)
    assert api.get("stats")["dropped"] == {}

    process.kill()
    until(lambda: not any(api.get(f"carts/{cart}")["online"] for cart in "ab"))


@pytest.mark.slow
def test_frame_map_id_and_spelling_outlast_a_restart(serve, radio, database, locks_released):
    topic, options = "uagv/v2/acme/a", {"database": database}
    options["dialect_options"] = {"vda5050": ["uagv/v2/acme=east"]}
    vehicle = OperatedVehicle(topic, Pose(5, 0), habits=Habits(actions_key="instantActions"))
    server = serve(**options)
    login = server.api.post("carts", {"id": "a"})["credentials"]

    def publish(east_m):
        document = json.loads(site_map(road=ROAD))
        document["origin"] = FRAME.to_geodetic(east_m, 0)[::-1]
        version = server.api.send("POST", "maps", content=json.dumps(document)).json()["version"]
        server.api.post(f"maps/{version}/publish")

    def connect():
        air, port = radio(), server.api.get("carts/a/guide")["port"]
        air.connect(port, "a", login["username"], login["password"], [f"{topic}/instantActions"])
        return air

    def say(packet):
        air.publish(packet.topic, packet.payload)

    def stop():
        """The first message that it brings."""
        command = server.api.post("carts/a/commands", {"name": "emergency_stop"})
        heard = []
        while not vehicle.paused:
            until(lambda: air.sent)
            heard.append(air.sent.pop(0))
            say(vehicle.hear(*heard[-1], air.now_ms()))
        until(lambda: server.api.state(command) != "sent")
        return json.loads(heard[0][1])

    def place():
        position = server.api.get("carts/a")["position"]
        return position and [round(m, 2) for m in FRAME.to_local(position["lat"], position["lon"])]

    publish(0)
    air = connect()
    say(vehicle.state(air.now_ms()))
    until(lambda: place() == [5, 0])
    assert "actions" in stop()
    publish(3)
    server.stop()
    locks_released()

    server = serve(**options)
    air, vehicle.paused = connect(), False
    assert "instantActions" in stop()
    for x, map_id in ((7, "site"), (9, "upstairs")):
        vehicle.pose, vehicle.map_id = Pose(x, 0), map_id
        say(vehicle.state(air.now_ms()))
    until(lambda: "OTHER_MAP" in [alarm["subject"] for alarm in server.api.items("alarms")])
    assert place() == [7, 0]


def test_map_published_in_a_run_without_the_option_does_not_move_an_old_frame(serve, radio):
    options = {"dialect_options": {"vda5050": ["uagv/v2/acme=east"]}}

    def publish(api, origin):
        document = json.loads(site_map(road=ROAD)) | {"origin": origin[::-1]}
        api.post(f"maps/{api.post('maps', document)['version']}/publish")

    def place_at(server, x):
        air, vehicle = radio(), OperatedVehicle("uagv/v2/acme/a", Pose(x, 0))
        air.connect(server.options.mqtt_port, "", login["username"], login["password"])
        state = vehicle.state(air.now_ms())
        air.publish(state.topic, state.payload)
        until(lambda: server.api.get("carts/a")["online"])
        position = server.api.get("carts/a")["position"]
        server.stop()
        return FRAME.to_local(position["lat"], position["lon"])

    server = serve(**options)
    publish(server.api, FRAME.to_geodetic(0, 0))
    login = server.api.post("carts", {"id": "a"})["credentials"]
    place_at(server, 5)
    with closing(sqlite3.connect(server.options.data / "fleet.db")) as database, database:
        database.execute("UPDATE facilities SET memory = '{}'")  # as before there were pins
    server = serve()
    publish(server.api, FRAME.to_geodetic(2, 3))
    server.stop()
    assert place_at(serve(**options), 9) == pytest.approx((9, 0), abs=0.001)
