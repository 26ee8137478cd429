"""What the server's own broker refuses to take from a cart is shown, and is not kept there."""

import pytest
from real_fleet import until
from wire_cart import V2Cart

from paddock_fleet_protocol.dialects import OWN_DIALECTS
from paddock_fleet_server.broker import denials

CONNECTED = "New client connected from 127.0.0.1:5 as east.mute (p2, c1, k5, u'east.mute')."
DENIED = "Denied PUBLISH from east.mute (d0, q0, r0, m0, 'x', ... (2 bytes))"


def test_any_wrong_topic_is_in_the_traffic_of_the_cart_that_sent_it(serve, join):
    api = serve().api
    cart = join(api, V2Cart, "c1")
    api.post("carts", {"id": "c2"})
    topics = [
        "fleet/v2/East/c1/up/position",
        "fleet/v2/east/c2/up/position",
        "fleet/v2/east/c1/up/position/",
        "/cart/east/c1/up",
        "it's', ... (9 bytes)) 충돌",
        "x" * 2000,
    ]
    for topic in topics:
        cart.air.publish(topic, b"{}")
    until(lambda: len(api.items("traffic", reason="denied")) == len(topics))
    rows = api.items("traffic", cart="c1", dropped=True)[::-1]
    assert [row["topic"] for row in rows] == [topic[:512] for topic in topics]
    assert "fleet/v2/east/c1/up/position" in rows[0]["detail"]
    assert 'denied_total{facility="east"} 6\n' in api.send("GET", "/metrics").text


def test_cart_can_have_the_broker_retain_only_its_five_streams(serve, join):
    server = serve()
    api, cart = server.api, join(server.api, V2Cart, "c")
    for stream in ["made-up", "position/1", "position"]:
        cart.air.publish(cart.topic(stream), b"x", retain=True)
    until(lambda: len(api.items("traffic", dropped=True)) == 3)
    assert len(api.items("traffic", reason="denied")) == 2
    writes = [line for line in cart.guide["acl"].splitlines() if line.startswith("topic write")]
    assert not [line for line in writes if "#" in line or "+" in line]


def test_broker_follows_the_wish_for_its_debug_log(serve, join, monkeypatch):
    wish = [False]
    monkeypatch.setattr(denials.Denials, "wants_debug_log", lambda *_: wish[0])
    server = serve()
    mosquitto = server.server.services.acl_writer.mosquitto
    for number, wish[0] in enumerate([False, True]):
        until(lambda: mosquitto.debug_log is wish[0])
        join(server.api, V2Cart, f"c{number}").air.publish(f"wrong/{number}", b"")
    rows = until(lambda: server.api.items("traffic", reason="denied"))
    assert [row["topic"] for row in rows] == ["wrong/1"]


class Watched:
    def __init__(self, sim):
        self.sim, self.denials = sim, denials.Denials(sim.fleet, OWN_DIALECTS)
        sim.site.admit("mute")

    def seconds_on(self, seconds, received=0, denied=0):
        """With so many messages a second."""
        on = 0
        for _ in range(seconds):
            self.sim.ms += 1000
            self.sim.site.tally.received += received
            for _ in range(denied):
                self.denials.read(DENIED, self.sim.now)
            on += self.denials.wants_debug_log(self.sim.now, flooded=False)
        return on


def test_debug_log_is_on_in_a_busy_fleet_only_for_one_look_at_a_cart_that_is_not_heard(sim):
    watched = Watched(sim)
    assert watched.seconds_on(100, received=200) == 100
    assert watched.seconds_on(100, received=5000) == 0
    watched.denials.read(CONNECTED, sim.now)
    assert watched.seconds_on(200, received=5000) == denials.LOOK_S
    assert watched.seconds_on(100) == 100 - denials.CALM_S + 1


@pytest.mark.parametrize("denied", [10, 5000])
def test_one_wrong_topic_makes_one_row_a_second_and_a_flood_of_it_ends_the_log(sim, denied):
    watched = Watched(sim)
    assert watched.seconds_on(3, denied=denied) == (3 if denied == 10 else 0)
    assert len(sim.fleet.backlog) == 3
