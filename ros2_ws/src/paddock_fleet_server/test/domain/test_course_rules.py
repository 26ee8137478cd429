"""No course or map strands a cart unsaid, and its screen follows the map that it carries."""

import json
import math

import pytest
from virtual_fleet import VirtualFleet, fate
from wire_cart import V1Cart, V2Cart, site_map

from paddock_core.errors import InputError
from paddock_core.settings.profiles import profile_settings
from paddock_core.signals import Health
from paddock_core.site.site_map_file import parse_site_map
from paddock_fleet_bridge import channels
from paddock_fleet_bridge.channels import Arrival
from paddock_fleet_bridge.identity import Credentials
from paddock_fleet_server.api.overview import Server
from paddock_fleet_server.api.screen import carried_version, screen
from paddock_fleet_server.domain.commands.courses import course_warnings, map_warnings
from paddock_sim.route.fleet_demo import DemoCart, SimulatedCart
from paddock_sim.route.kinematic_cart import PERIOD_S

CART = profile_settings("cart")
COURSE = "set_course"
LINES = {
    "out": [(0, 0), (200, 0), (200, 50), (0, 50), (0, 0.5)],
    "branch": [(100, 0), (100, -80)],
    "far": [(0, 700), (100, 700)],
}
HOLE = {"kind": "hole", "from_m": 10, "to_m": 100, "number": 1}
ZONE = {"kind": "waiting_zone", "from_m": 20, "to_m": 30}
SLOW_ZONE = {"kind": "speed_zone", "from_m": 0, "to_m": 60, "limit_kmh": 9}


def with_stretches(*stretches, lines=LINES):
    document = json.loads(site_map(**lines))
    for each in stretches:
        document["features"].append(
            document["features"][0] | {"properties": each | {"course": "out"}}
        )
    return json.dumps(document).encode()


@pytest.fixture
def sim(sim):
    sim.publish_map(with_stretches(HOLE))
    return sim


def courses_sent(cart):
    sent = [each for each in cart.commands() if each["name"] == COURSE]
    return [each["args"]["course"] if "args" in each else each["arg"] for each in sent]


def check(sim, cart, course):
    sim.site.check(sim.cart(cart), COURSE, {"course": course}, sim.now)


def test_reason_for_waiting_follows_the_cart(sim, cart):
    cart.at(x=50, hole=1)
    order, reasons = sim.give(cart, COURSE, course="out"), []
    for seconds, report in [
        (1, lambda: cart.at(x=50, hole=1)),
        (1, lambda: cart.at(x=50, hole=1, speed=3)),
        (1, lambda: cart.at(x=50, hole=1, speed=None)),
        (5, lambda: cart.event("NO_FIX")),
        (20, lambda: None),
    ]:
        sim.wait(seconds, report)
        reasons.append(order.record.reason)
    assert reasons == ["in_hole", "moving", "speed_unknown", "no_position", "offline"]


@pytest.mark.parametrize(
    ("x", "y", "course", "cause"),
    [
        (0, 0, "Out", "no course 'Out'; it has branch, far, out"),
        (0, 0, "far", "c1 is 700 m from 'far'"),
        (100, -79, "branch", "at the end of 'branch', 79 m from its start"),
    ],
)
def test_course_that_would_strand_the_cart_is_refused_with_the_cause(
    sim, cart, x, y, course, cause
):
    cart.at(x, y)
    with pytest.raises(InputError, match=cause):
        check(sim, cart, course)


def test_course_that_begins_at_the_next_hole_boundary_may_be_given_on_the_way(sim, cart):
    sim.wait(1, lambda: cart.at(x=40, speed=3, course="out", hole=1))
    check(sim, cart, "branch")
    sim.give(cart, COURSE, course="branch")
    cart.at(x=101, speed=3, course="out")
    assert courses_sent(cart) == ["branch"]


def test_course_for_an_absent_cart_is_given_up_if_it_turns_up_far_from_it(sim, cart):
    sim.site.admit(cart.name)
    check(sim, cart, "far")
    order = sim.give(cart, COURSE, course="far")
    sim.wait(310, cart.at)
    assert (order.record.state, courses_sent(cart)) == ("refused", [])
    assert "700 m" in sim.view(cart).settings[COURSE].command.reason
    assert COURSE not in sim.view(cart).wanted


def test_course_that_the_cart_refuses_is_not_sent_again(sim, cart):
    cart.at(x=100, course="out")
    sim.give(cart, COURSE, course="branch")
    cart.answer("refused")
    sim.wait(310, lambda: cart.at(x=100, course="out"))
    view = sim.view(cart)
    assert (courses_sent(cart), view.wanted[COURSE]) == (["branch"], {"course": "out"})
    assert view.settings[COURSE].command.state == "refused"


@pytest.mark.parametrize("answer_is_lost", [False, True])
def test_same_course_at_its_end_first_ends_the_round(sim, cart, answer_is_lost):
    cart.at(0, 1, course="out")
    order = sim.give(cart, COURSE, course="out")
    assert (fate(order), courses_sent(cart)) == (("withheld", "ending_round"), [None])
    if answer_is_lost:
        cart.at(0, 1)
    else:
        cart.answer()
    cart.answer()
    sim.wait(310, lambda: cart.at(0, 1, course="out"))
    assert (fate(order), courses_sent(cart)) == (("done", None), [None, "out"])


def test_round_whose_end_was_refused_is_not_started_again_after_a_reboot(sim, cart):
    cart.at(x=100, course="out")
    sim.give(cart, COURSE, course=None)
    cart.answer("refused")
    cart.will()
    cart.reboot()
    sim.wait(5, lambda: cart.at(x=100))
    assert set(courses_sent(cart)) == {None}


@pytest.mark.parametrize(
    ("driven", "last_y", "critical"),
    [(True, 1, []), (True, 20, ["command_timeout"]), (False, 1, ["command_timeout"])],
)
def test_cart_that_was_switched_off_after_its_round_is_parked(sim, cart, driven, last_y, critical):
    cart.at(0, 0)
    sim.give(cart, COURSE, course="out")
    cart.answer()
    sim.wait(30, lambda: cart.at(0, 30 * driven, speed=3 * driven, course="out"))
    cart.at(0, last_y, course="out")
    sim.wait(20)
    sim.restart()
    sim.stop_all()
    sim.wait(30)
    assert sim.critical() == critical


def test_barred_course_is_never_sent_later(sim, v2):
    v2.at(speed=3)
    waiting = sim.give(v2, COURSE, course="out")
    sim.cart(v2).barred = {COURSE: "it is in MANUAL mode"}
    sim.wait(1, v2.at)
    orders = [waiting, sim.give(v2, COURSE, course="out")]
    sim.restart()
    sim.wait(310, v2.at)
    assert [fate(each) for each in orders] == [("withheld", "it is in MANUAL mode")] * 2
    assert courses_sent(v2) == []


def test_map_that_would_strand_carts_names_them(sim):
    old, new, other = V1Cart(sim, "old"), V2Cart(sim, "new"), V2Cart(sim, "other")
    old.at(course="out")
    new.at(course="out")
    other.at(100, 0, speed=3, course="out")
    sim.give(other, COURSE, course="branch")
    carts = sim.site.carts.values()
    assert map_warnings(carts, sim.site.site) == []
    zoned = parse_site_map(with_stretches(ZONE, lines={"out": LINES["out"]}))
    lacks, sticks = map_warnings(carts, zoned)
    assert "no course 'branch', which is in use by other." in lacks
    assert "'out' has a waiting zone, and old cannot" in sticks
    assert [course_warnings(zoned, sim.cart(each), "out") for each in (old, new)] == [[sticks], []]


def test_wish_for_a_strangers_map_does_not_outlive_a_restart(sim, v2):
    v2.at(speed=3)
    ours = sim.site.map_args
    for theirs in (ours | {"url": "http://elsewhere.test/1"}, ours | {"version": "x"}):
        sim.give(v2, "load_map", **theirs)
        sim.restart()
        v2.at()
        assert v2.commands()[-1]["args"] == ours
        v2.at(speed=3)
    assert {each["args"]["url"] for each in v2.commands()} == {ours["url"]}


class Tablet:
    """The screen of a cart, in a facility whose version 2 has the zones and version 1 has none."""

    def __init__(self, sim, cart):
        self.sim, self.cart = sim, cart
        self.maps = {1: sim.site.site, 2: parse_site_map(with_stretches(HOLE, ZONE, SLOW_ZONE))}
        sim.publish_map(with_stretches(HOLE, ZONE, SLOW_ZONE), 2)

    def at(self, x, speed=0):
        self.cart.at(x=x, speed=speed, course="out", hole=1)
        return self.view

    @property
    def view(self):
        site, cart = self.sim.site, self.sim.cart(self.cart)
        carried = self.maps.get(carried_version(site, cart))
        return screen(site, cart, Server(True, True), self.sim.now, carried, CART)


def test_roll_back_leaves_go_on_the_screen_of_a_cart_that_waits_in_a_zone(sim, v2):
    tablet = Tablet(sim, v2)
    v2.say("status", {"map_version": 2})
    tablet.at(29.5)
    sim.publish_map(with_stretches(HOLE), 1)
    view = tablet.at(29.5)
    assert (view.map_version, view.hold, view.may_go, view.limit_mps) == (
        2,
        "waiting_zone",
        True,
        2.5,
    )
    v2.say("status", {"map_version": 1})
    assert (tablet.view.may_go, tablet.view.limit_mps, tablet.view.zones_known) == (
        False,
        None,
        True,
    )


def test_screen_of_a_cart_with_a_map_of_its_own_claims_no_limit(sim, v1):
    view = Tablet(sim, v1).at(25)
    assert (view.limit_mps, view.zones_known, view.hold) == (None, False, "unknown")


def test_screen_claims_no_limit_from_a_map_that_has_yet_to_go_out(sim, v2):
    v2.at(x=25, speed=3, course="out", hole=1)
    view = Tablet(sim, v2).at(25, speed=3)
    assert (view.limit_mps, view.zones_known, view.may_go) == (None, False, False)


@pytest.mark.parametrize(
    ("x", "may_go"), [(18.9, False), (19.5, True), (30.3, True), (30.6, False)]
)
def test_go_is_offered_within_the_vehicles_own_slack_of_a_zone(sim, v2, x, may_go):
    assert Tablet(sim, v2).at(x).may_go is may_go


def test_carts_own_word_on_a_waiting_zone_outranks_the_servers_reckoning(sim, v2):
    tablet = Tablet(sim, v2)
    v2.say("status", {"in_waiting_zone": True})
    assert tablet.at(33).may_go


def test_go_shows_that_it_was_sent_and_its_refusal_does_not_come_back(sim, v2):
    tablet = Tablet(sim, v2)
    tablet.at(29)
    sim.give(v2, "proceed")
    assert tablet.view.go == "sent"
    v2.answer("refused")
    assert (tablet.view.go, tablet.at(22).go) == ("refused", None)
    sim.wait(60, lambda: tablet.at(29))
    assert tablet.view.go is None


def test_old_warning_is_not_shown_when_the_cart_comes_by_again(sim, v2):
    tablet = Tablet(sim, v2)
    tablet.at(70)
    v2.event("BLOCKED")
    assert tablet.view.said == "BLOCKED"
    sim.wait(1, lambda: tablet.at(80))
    assert tablet.at(70).said is None


def test_real_cart_drives_its_course_again_when_told_to_and_never_on_a_repeat():
    sim = VirtualFleet(settings_pass_s=5)
    ring = [
        (12 * math.sin(k * math.tau / 48), 12 - 12 * math.cos(k * math.tau / 48)) for k in range(49)
    ]
    body = site_map(ring=ring)
    demo = DemoCart("east", "c", "v1", Credentials("", ""), "ring")
    real, cart, heard = SimulatedCart(demo, body, CART), V1Cart(sim, "c"), 0
    sim.publish_map(body)
    uplink = []
    real.bus.subscribe(channels.SEND, uplink.append)
    real.bus.publish(channels.LINK, Health(True))

    def driven_m(seconds):
        nonlocal heard
        length_m = 0.0
        for _ in range(seconds):
            for _ in range(round(1 / PERIOD_S)):
                real.bus.advance(real.bus.now_s + PERIOD_S)
            while uplink:
                sim.publish((packet := uplink.pop(0)).topic, packet.payload)
            sim.wait(1)
            news, heard = sim.sent[heard:], len(sim.sent)
            for topic, payload in news:
                if topic in cart.down_topics():
                    real.bus.publish(channels.RECEIVED, Arrival(topic, payload, False))
            length_m += sim.cart_summary(cart).speed_mps or 0.0
        return length_m

    driven_m(3)
    sim.give(cart, "resume")
    for _ in range(2):
        check(sim, cart, "ring")
        order = sim.give(cart, COURSE, course="ring")
        assert driven_m(50) == pytest.approx(75, abs=8)
        sim.restart()
        assert (order.record.state, driven_m(12)) == ("done", 0)
