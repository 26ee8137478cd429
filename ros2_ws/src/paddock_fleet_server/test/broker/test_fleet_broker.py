"""The main rules through the server's own Mosquitto, with paho as the cart."""

import hashlib
import json

import psutil
import pytest
from real_fleet import Api, until
from wire_cart import V1Cart, V2Cart, site_map

STOP, SLOW = "emergency_stop", "set_speed_reduction"


def test_a_day_in_both_dialects_outlives_a_restart(serve, join, database):
    server = serve(database=database)
    api = server.api
    carts = old, new = join(api, V1Cart, "old"), join(api, V2Cart, "new")
    geojson = site_map(east=[(0, 0), (100, 0)])
    version = api.post("maps", content=geojson)["version"]
    api.post(f"maps/{version}/publish")
    old.at(10, speed=3, heading=90, course="east")
    new.at(30, speed=3, heading=90, course="east")
    assert until(lambda: 20 in old.gaps() and new.gaps())[-1] is None
    for cart in carts:
        slow = api.give(cart, SLOW, percent=20)
        assert (slow["state"], slow["reason"]) == ("withheld", "moving")
        cart.at(40, speed=0, course="east")
        until(lambda cart=cart: SLOW in cart.names())
        cart.ack(slow["id"])
        until(lambda slow=slow: api.state(slow) == "done")
    load = new.commands()[0]["args"]
    fetched = Api(load["url"].partition("/api")[0], new.credentials["token"]).http.get(load["url"])
    assert (fetched.content, load["sha256"]) == (geojson, hashlib.sha256(geojson).hexdigest())

    stop = api.post("commands", {"name": STOP})
    for cart in carts:
        until(lambda cart=cart: STOP in cart.names())
        cart.ack(stop["id"])
    until(lambda: api.state(stop) == "done")
    resume = api.give(old, "resume")
    old.ack(resume["id"])
    until(lambda: api.state(resume) == "done")

    server.stop()
    api = server.start().api
    for cart, names in [(old, [SLOW]), (new, [STOP, "load_map", SLOW])]:
        cart.air.sent.clear()
        assert cart.connect() == "Success"
        cart.at(50, speed=0, course="east")
        until(lambda cart=cart: SLOW in cart.names() and cart.gaps())
        assert cart.names() == names
        until(lambda cart=cart: len(api.items(f"carts/{cart.name}/track", limit=2)) == 3)
    assert [(each["id"], each["stopped"]) for each in api.items("carts", limit=1)] == [
        ("new", True),
        ("old", False),
    ]
    assert api.items("commands", limit=2) == api.items("commands")
    assert [each["cart"] for each in api.get(f"commands/{stop['id']}")["carts"]] == ["new", "old"]


def test_every_refused_message_is_in_the_traffic_and_the_counts_add_up(
    serve, open_broker, radio, database
):
    air = radio()
    air.connect(open_broker.port, "anybody")
    stale = V2Cart(air, "stale")
    stale.skew_ms = -7 * 86_400_000
    stale.hello(retain=True)
    api = serve(broker=open_broker.url, database=database).api
    old, new = V1Cart(air, "old"), V2Cart(air, "new")
    for counter in (65535, 0, 65534):
        old.at(seq=counter)
    new.at(seq=9)
    air.publish(*air.last_uplink)
    new.event("BUMPER", seq=2)
    new.say("position", {"lat": 91, "lon": 0})
    air.publish(new.topic("status"), b"\xff\x00<b>")
    air.publish(new.topic("status"), b" " * 70_000)
    V2Cart(air, "lost", "nowhere").at()

    def settled():
        stats = api.get("stats")
        assert stats["received"] == stats["stored"] + stats["pending"] + sum(
            stats["dropped"].values()
        )
        return api.items("/api/traffic") and stats["stored"] == 5 and api.get("stats")

    reasons = ["too_large", "malformed", "invalid", "duplicate", "regression"]
    counts = {"received": 10, "stored": 5, "pending": 0, "dropped": dict.fromkeys(reasons, 1)}
    assert until(settled) == counts
    assert [row["reason"] for row in api.items("traffic", dropped=True, limit=2)] == reasons
    assert api.items("traffic", reason="malformed")[0]["payload"] == "\\xff\x00<b>"
    assert len(api.items("traffic", topic="cart/", direction="up")) == 3
    assert api.items("traffic", topic="%") == api.items("traffic", until_ms=1) == []
    assert [row["reason"] for row in api.items("/api/traffic")] == ["unknown_facility"]
    assert api.get("/api/stats")["dropped"] == {"unknown_facility": 1}
    assert api.get("/api/facilities/west/stats")["received"] == 0
    assert 'dropped_total{facility="east",reason="invalid"} 1\n' in api.send("GET", "/metrics").text
    assert not api.online(stale)
    (alarm,) = api.items("alarms", open=True, kind="event")
    assert api.post(f"alarms/{alarm['id']}/acknowledge")["acknowledged_by"] == "admin"
    assert api.items("alarms", open=True, kind="event") == []


def test_lost_acknowledgement_brings_the_same_command_and_none_is_kept_for_later(serve, join, kind):
    api = serve(limits={"retry_every_s": 0.3, "command_timeout_s": 600}).api
    cart = join(api, kind, "c")
    cart.at()
    until(lambda: api.online(cart))
    resume = api.give(cart, "resume")
    until(lambda: len(cart.commands()) >= 2)
    cart.answer()
    until(lambda: api.state(resume) == "done")
    assert {each["command_id"] for each in cart.commands()} == {resume["id"]}
    cart.air.cut()
    until(lambda: not api.online(cart))
    assert api.give(cart, SLOW, percent=20)["reason"] == "offline"
    cart.air.sent.clear()
    cart.connect()
    cart.at()
    assert (until(cart.names)[0], cart.air.retained) == (SLOW, [])


def test_upgraded_cart_gets_its_next_command_at_the_new_address_over_the_broker(serve, join):
    api = serve().api
    before = join(api, V1Cart, "c")
    before.at()
    after = V2Cart(before.air, "c")
    before.air.client.subscribe([(topic, 1) for topic in after.down_topics()])
    after.at()
    until(lambda: api.online(after) and api.get("carts/c")["dialect"] == "v2.1")
    api.give(after, "resume")
    assert (until(after.names), before.names()) == (["resume"], [])


def test_two_carts_with_one_client_id_throw_each_other_out_and_raise_an_alarm(serve, join, radio):
    api = serve().api
    cart = join(api, V2Cart, "c")
    twins = [cart, V2Cart(radio(), "c")]
    for turn in range(1, 6):
        twin = twins[turn % 2]
        cart.connect(twin.air, twin.will_message(f"k{turn}"))
        twin.hello(f"k{turn}")
    until(lambda: api.items("alarms", kind="reconnecting") and api.online(cart))
    twin.will("k3")
    twin.event("AFTER_THE_LATE_WILL")
    until(lambda: api.items("alarms", kind="event"))
    assert api.items("alarms", kind="offline", open=True) == []


def test_killed_broker_comes_back_and_a_stop_given_meanwhile_reaches_the_cart(serve, join):
    server = serve()
    api = server.api
    cart = join(api, V2Cart, "c")
    server.kill_broker()
    until(lambda: not api.healthy())
    stop = api.give(cart, STOP)
    until(api.healthy)
    cart.connect()
    cart.hello()
    assert until(cart.commands)[0]["command_id"] == stop["id"]


@pytest.mark.parametrize(
    "login", [(None, None), ("east.c", "wrong"), ("east.c", None), ("paddock-server", "")]
)
def test_nobody_connects_without_credentials(serve, radio, login):
    guide = serve().api.post("carts", {"id": "c"})["guide"]
    assert radio().connect(guide["port"], "east.c", *login) == "Not authorized"


def test_server_has_one_connection_for_commands_and_one_for_the_rest(serve):
    server = serve()
    ours = psutil.Process().net_connections("tcp")
    assert [each.raddr.port for each in ours if each.raddr].count(server.options.mqtt_port) == 2


def test_cart_cannot_speak_as_another_nor_read_its_commands_nor_take_its_place(serve, join, radio):
    api = serve().api
    victim, namesake = join(api, V2Cart, "a"), join(api, V2Cart, "a", "west")
    mine, air = api.post("carts", {"id": "b"})["credentials"], radio()
    login = (
        victim.guide["port"],
        victim.credentials["client_id"],
        mine["username"],
        mine["password"],
    )
    assert air.connect(*login, topics=["#", *victim.down_topics()]) == "Success"
    rogue = V2Cart(air, "b")
    for other in (V1Cart(air, "a"), V2Cart(air, "a"), V2Cart(air, "b", "west")):
        other.at()
    order = rogue.body({"command_id": "x", "command_seq": 1, "name": "resume", "args": {}})
    for to in ("a", "all"):
        air.publish(f"fleet/v2/east/{to}/down/command", order)
    rogue.at()
    until(lambda: api.online(rogue))
    received = [api.get(f"/api/facilities/{name}/stats")["received"] for name in ("east", "west")]
    assert received == [1, 0]

    victim.at()
    until(lambda: api.online(victim))
    api.give(victim, STOP)
    api.post("/api/facilities/west/commands", {"name": STOP})
    own = api.give(rogue, STOP)
    assert until(victim.names) == [STOP]
    until(namesake.names)
    assert [each["command_id"] for each in until(rogue.commands)] == [own["id"]]
    allowed = {"fleet/v2/east/b/down/command", "fleet/v2/east/all/down/server"}
    assert {topic for topic, _ in air.sent} <= allowed


def test_renewed_or_revoked_credentials_end_the_connection(serve, join):
    api = serve().api
    cart = join(api, V1Cart, "c")
    assert api.send("POST", "carts", {"id": "c"}).status_code == 409
    renewed = api.post("carts/c/credentials")["credentials"]
    until(lambda: not cart.air.client.is_connected())
    assert cart.connect() == "Not authorized"
    cart.credentials = renewed
    assert cart.connect() == "Success"
    assert api.send("DELETE", "carts/c/credentials").status_code == 204
    assert cart.connect() == "Not authorized"
    assert Api(api.url, renewed["token"]).send("GET", "carts/c").status_code == 401


def test_guides_sample_is_accepted_and_shows_in_the_live_stream(serve, join, kind):
    api = serve().api
    cart = join(api, kind, "c")
    cart.air.publish(**cart.guide["dialects"][cart.dialect]["sample"])
    until(lambda: api.online(cart))
    with api.http.stream("GET", f"{api.url}/api/facilities/east/live") as stream:
        data = next(line for line in stream.iter_lines() if line.startswith("data: "))
    assert json.loads(data[6:])[0]["position"]["speed_mps"] == pytest.approx(3)
