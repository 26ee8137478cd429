"""Somebody else's Mosquitto, with rules that are wrong, or right but shared by two servers."""

import signal

import pytest
from real_fleet import OpenBroker, until
from wire_cart import V2Cart

from paddock_fleet_protocol.dialects import OWN_DIALECTS
from paddock_fleet_server.broker import rules
from paddock_fleet_server.domain.beacons import BeaconCheck, OtherServers, SecondIngestError

STOP = "emergency_stop"
LOGIN = {"broker_user": "server", "broker_password": "hush"}
PRINTED_ACL = rules.server_acl(OWN_DIALECTS, "server", ["east", "west"])


@pytest.fixture
def guarded_broker(tmp_path, cleanup):
    def start(acl):
        (tmp_path / "acl").write_text(acl)
        hashes = {"server": rules.password_hash("hush")}
        (tmp_path / "passwords").write_text(rules.password_file(hashes))
        broker = OpenBroker(tmp_path, rules.SETTINGS)
        cleanup.callback(broker.stop)
        return broker

    return start


@pytest.mark.slow
def test_broker_that_denies_every_publish_is_unhealthy_and_no_stop_is_called_sent(
    serve, guarded_broker, tmp_path
):
    broker = guarded_broker("user server\ntopic read #\n")
    api = serve(broker=broker.url, **LOGIN).api
    health = api.send("GET", "/healthz")
    assert (health.status_code, "does not come back" in health.text) == (503, True)
    assert "paddock_broker_up{} 0" in api.send("GET", "/metrics").text
    api.post("carts", {"id": "c"})
    stop = api.post("carts/c/commands", {"name": STOP})
    assert stop["state"] == "publish_failed"
    (tmp_path / "acl").write_text(PRINTED_ACL)
    broker.process.send_signal(signal.SIGHUP)
    until(api.healthy)
    until(lambda: api.state(stop) == "sent")


def test_while_its_beacon_does_not_return_a_stop_is_still_tried_and_a_resume_is_not(sim, cart):
    cart.at()
    sim.site.outbox.swallowed = {"east"}
    assert sim.give(cart, "resume").record.state == "publish_failed"
    assert sim.give(cart, STOP).record.state == "publish_failed"
    sim.wait(2.5)
    assert cart.names() == [STOP] * 3


def test_stall_of_the_server_itself_is_not_held_against_the_broker():
    echo = BeaconCheck(["east", "west"])
    for now_s, swallowed in [(0, set()), (600, set()), (602, {"west"})]:
        echo.tick(now_s)
        assert echo.swallowed == swallowed
        echo.hear("east")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("facility", "cause"), [("east", "announces itself"), ("west", "its own PADDOCK_BROKER_USER")]
)
def test_second_server_with_the_same_login_exits_under_the_printed_rules(
    serve, guarded_broker, facility, cause
):
    broker = guarded_broker(PRINTED_ACL)
    first = serve(broker=broker.url, facilities=("east",), **LOGIN)
    try:
        second = serve("other", broker=broker.url, facilities=(facility,), **LOGIN)
        failure = until(lambda: second.failure)
    except SecondIngestError as error:
        failure = error
    assert cause in str(failure)
    until(first.api.healthy)


def test_of_two_running_servers_that_take_turns_on_the_broker_the_younger_gives_way():
    older, younger = (OtherServers(name, ["east"], alone=True) for name in "ab")
    assert [older.find("east", "b", number, 0, 0) for number in (1, 2)] == [False, True]
    younger.find("east", "a", 1, 0, 0)
    with pytest.raises(SecondIngestError):
        younger.find("east", "a", 2, 0, 0)


def test_beacons_that_ended_servers_left_behind_stop_nobody():
    rivals = OtherServers("z", ["east"], alone=False)
    for instance, number in [("b", 9), ("b", 9), ("b", 4), ("a", 20)]:
        assert not rivals.find("east", instance, number, 10**6, 0)


@pytest.mark.parametrize(("age_ms", "begins_s"), [(10**6, 3), (2000, 7)])
def test_new_server_outwaits_the_pause_of_one_that_has_lately_connected(age_ms, begins_s):
    rivals = OtherServers("b", ["east"], alone=False)
    rivals.linked(0)
    rivals.find("east", "a", 1, age_ms, 0)
    for now_s in (begins_s - 0.5, begins_s):
        rivals.tick(now_s)
        assert rivals.may_ingest == (now_s == begins_s)


def test_facility_in_the_wrong_case_shows_in_the_traffic_of_the_cart_that_is_meant(sim, v2):
    v2.at()
    for name in ("new", "stranger"):
        assert V2Cart(sim, name, "East").at() == "unknown_facility"
    sim.commit()
    dropped = [row for row in sim.rows if row["reason"]]
    assert [(row["facility"], row["cart"]) for row in dropped] == [
        ("east", "new"),
        (None, "stranger"),
    ]
    assert dropped[0]["detail"].endswith("write east")
