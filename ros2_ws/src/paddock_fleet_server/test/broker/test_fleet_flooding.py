"""A cart that floods is cut off, can still be stopped, and comes back once it is calm."""

import pytest
from real_fleet import until
from virtual_fleet import VirtualFleet, fate
from wire_cart import V2Cart

STOP = "emergency_stop"
SMALL, HUGE = (10_001, b"{}"), (21, b"x" * 1_000_000)


def flood(sim, cart, count, payload):
    """All within one tick."""
    topic, now = cart.topic("position"), sim.now
    for _ in range(count):
        sim.fleet.receive(topic, payload, False, now)
    sim.wait(0.25)


def stops_to(cart):
    return [each for each in cart.commands() if each["name"] == STOP]


@pytest.mark.parametrize("burst", [SMALL, HUGE], ids=["small", "huge"])
def test_cart_that_floods_is_cut_off_with_an_alarm_and_others_are_heard(sim, v1, v2, burst):
    v2.at()
    flood(sim, v2, *burst)
    assert (sim.critical(), sim.fleet.flooders(sim.now)) == (["flooding"], {("east", "new")})
    for _ in range(2):
        assert (v2.at(), v1.at(), sim.view(v2).state) == ("rate_limited", None, "offline")
        sim.wait(2)


def test_cart_that_empties_its_queue_now_and_then_is_not_cut_off(sim, v2):
    v2.at()
    for _ in range(3):
        flood(sim, v2, 9000, b"{}")
        sim.wait(10, v2.at)
    assert (sim.critical(), sim.view(v2).online) == ([], True)


def test_flood_that_is_never_huge_in_one_second_adds_up(sim, v2):
    v2.at()
    for _ in range(4):
        assert sim.critical() == []
        flood(sim, v2, 3500, b"{}")
        sim.wait(0.75)
    assert sim.critical() == ["flooding"]


def test_low_limits_on_what_is_kept_cut_no_cart_off():
    sim = VirtualFleet(messages_per_s=1, kept_kb_per_s=1)
    cart = V2Cart(sim, "c")
    cart.at()
    for _ in range(80):
        flood(sim, cart, 20, b"x" * 2000)
    assert sim.critical() == []


def test_cut_off_cart_is_not_called_stopped_and_gets_its_stop_again_but_no_resume(sim, v2):
    v2.at(speed=0)
    v2.say("status", {"stopped": True})
    v2.ack(sim.give(v2, STOP).record.id)
    assert sim.cart_summary(v2).confirmed
    flood(sim, v2, *SMALL)
    for _ in range(2):
        sent = len(stops_to(v2))
        sim.wait(27, lambda: v2.ack(stops_to(v2)[-1]["command_id"]))
        shown = sim.cart_summary(v2)
        assert (shown.state, shown.stopped) == ("stop_unconfirmed", True)
        assert [shown.confirmed, shown.held, shown.halted, shown.online] == [False] * 4
        assert shown.speed_mps is None
        assert not sim.cart(v2).parked(sim.now.s)
        assert len(stops_to(v2)) > sent
    assert fate(sim.give(v2, "resume")) == ("withheld", "offline")
    sim.wait(15, lambda: v2.at(speed=0))
    v2.ack(stops_to(v2)[-1]["command_id"])
    assert (sim.view(v2).state, sim.alarms()) == ("stopped", [])


def test_cart_that_floods_on_stays_cut_off_for_longer_and_longer_under_one_alarm(sim, v2):
    v2.at()
    flood(sim, v2, *SMALL)
    trials_s = []
    while len(trials_s) < 5:
        sim.wait(1)
        assert (sim.critical(), sim.cart(v2).online) == (["flooding"], False)
        if not sim.fleet.flooders(sim.now):
            trials_s.append(sim.now.s)
            v2.at()
            flood(sim, v2, 1001, b"{}")
    assert trials_s == pytest.approx([60, 180, 420, 900, 1380], abs=6)
    assert [alarm.times for alarm in sim.site.alarms if alarm.kind == "flooding"] == [1]


def test_alarm_of_a_flood_does_not_outlast_a_restart_of_the_server(sim, v2):
    v2.at()
    flood(sim, v2, *SMALL)
    sim.restart()
    v2.at()
    assert sim.alarms() == []


def test_mosquitto_keeps_a_flood_from_the_server_and_passes_on_the_stop(
    serve, join, kind, monkeypatch
):
    monkeypatch.setattr("paddock_fleet_server.domain.rate_meter.FIRST_CUT_S", 3600)
    server = serve()
    api, rogue, calm = server.api, join(server.api, kind, "rogue"), join(server.api, kind, "calm")
    cut_off(api, rogue)
    until(lambda: "topic deny" in (server.options.data / "broker/acl").read_text())
    api.post("carts", {"id": "another"})  # it returns once the broker has read its rules

    def received_with(event):
        calm.event(event)
        until(lambda: event in [alarm["subject"] for alarm in api.items("alarms")])
        return api.get("stats")["received"]

    before = received_with("FIRST")
    rogue.air.cut()
    assert rogue.connect() == "Success"
    rogue.at()
    assert received_with("SECOND") == before + 1
    stop = api.give(rogue, STOP)
    assert until(rogue.commands)[0]["command_id"] == stop["id"]
    assert api.get("carts/rogue")["state"] == "stop_unconfirmed"


def test_calm_cart_is_heard_again_through_mosquitto(serve, join, monkeypatch):
    monkeypatch.setattr("paddock_fleet_server.domain.rate_meter.FIRST_CUT_S", 2)
    monkeypatch.setattr("paddock_fleet_server.domain.rate_meter.TRIAL_S", 0.2)
    api = serve().api
    rogue = join(api, V2Cart, "rogue")
    cut_off(api, rogue)
    until(lambda: rogue.at() or api.online(rogue))
    assert api.items("alarms", open=True) == []


def cut_off(api, cart):
    cart.at()
    topic = cart.air.last_uplink[0]

    def flooded():
        for _ in range(HUGE[0]):
            cart.air.publish(topic, HUGE[1])
        return api.items("alarms", kind="flooding")

    until(flooded)
