"""Courses that end where they start, as a golf club's nines do at the clubhouse."""

import math
from pathlib import Path

import pytest
from course_rig import CART, course, site, stretch

from paddock_core.signals import Health
from paddock_core.site.route import RoutePhase as Phase
from paddock_fleet_bridge import channels
from paddock_fleet_bridge.carried_map import check_map
from paddock_fleet_bridge.identity import Credentials
from paddock_fleet_protocol.definition import Command, Event, ServerAlive, Status
from paddock_fleet_protocol.dialects import OWN_DIALECTS
from paddock_fleet_protocol.messages import Stamper
from paddock_ros import topics
from paddock_sim.route.fleet_demo import DemoCart, SimulatedCart


def nine(name, side):
    """They share the first 20 m and the last 20 m. Each is 200 m long."""
    return course(name, [(0, 0), (0, 20), (side * 60, 20), (side * 60, -20), (0, -20), (0, 0)])


FEATURES = (
    *(nine("A", -1), nine("B", 1), course("drive", [(0, -40), (0, 0)])),
    course("far", [(700, 0), (800, 0)]),
    *(stretch("hole", 30, 185, name, number=1) for name in "AB"),
)
CLUB = site(*FEATURES)


class Cart(SimulatedCart):
    """It is under way on A."""

    def __init__(self, station_m, club=CLUB):
        super().__init__(DemoCart("f", "c", "v2.1", Credentials(), "A", station_m), club, CART)
        self.states, self.sent, self.fetches, self._seq, self.served = [], [], [], 0, True
        self._stamper = Stamper("server")
        self.bus.subscribe(topics.ROUTE_STATE, self.states.append)
        self.bus.subscribe(channels.SEND, self.sent.append)
        self.bus.subscribe(channels.FETCH, self.fetches.append)
        self.bus.publish(channels.LINK, Health(True))
        self.run(1)
        self.command("set_course", course="A")
        self.command("resume")

    def command(self, name, **args):
        self._seq += 1
        self._hear(Command(f"c{self._seq}", self._seq, name, args))
        self.run(0.4)

    def run(self, time_s):
        for _ in range(round(time_s / 0.2)):
            if self.served:
                self._hear(ServerAlive("server"))
            self.bus.advance(self.bus.now_s + 0.2)

    def until(self, condition):
        deadline_s = self.bus.now_s + 120
        while not condition():
            assert self.bus.now_s < deadline_s, self.states[-1]
            self.run(0.2)

    def finish(self):
        self.until(lambda: self.states[-1].phase is Phase.FINISHED)
        return self

    def said(self, kind):
        bodies = (OWN_DIALECTS.ingest(packet.topic, packet.payload).data for packet in self.sent)
        return [body for body in bodies if isinstance(body, kind)]

    def _hear(self, body):
        packet = OWN_DIALECTS["v2.1"].encode_down("f", "c", body, self._stamper.next(0))
        self.bus.publish(channels.RECEIVED, channels.Arrival(packet.topic, packet.payload))


@pytest.mark.parametrize(("courses", "side"), [(["B"], 1), ([None, "A"], -1)])
def test_at_the_end_of_a_round_it_drives_the_next_course_from_its_start(courses, side):
    cart = Cart(170).finish()
    for name in courses:
        cart.command("set_course", course=name)
    cart.until(lambda: side * cart.body.pose.x > 50)
    assert math.dist(cart.finish().body.pose.point, (0, 0)) < 1
    assert cart.said(Event) == []


@pytest.mark.parametrize("name", ["B", "C"])
def test_on_a_club_of_three_nines_it_goes_from_one_to_the_next(name):
    cart = Cart(2480, (Path(__file__).parent / "data/three-nines.geojson").read_bytes()).finish()
    cart.command("set_course", course=name)
    cart.until(lambda: cart.states[-1].phase is Phase.WAITING)
    assert (cart.states[-1].course, cart.states[-1].hole) == (name, 1)


def test_a_course_that_is_given_in_the_last_hole_is_driven_whole():
    cart = Cart(150)
    cart.command("set_course", course="B")
    cart.until(lambda: cart.body.pose.x > 50)
    assert math.dist(cart.finish().body.pose.point, (0, 0)) < 1


def test_nothing_but_a_new_course_sets_a_finished_cart_off():
    cart = Cart(170).finish()
    parked, new = cart.body.pose, check_map(site(*FEATURES, origin=(127.101, 37.101)))
    cart.command("set_course", course="A")
    cart.command("load_map", version=2, sha256=new.sha256, url="http://server/2")
    cart.bus.publish(channels.FETCHED, channels.Fetched(cart.fetches[0], new))
    cart.run(3)
    cart.command("emergency_stop")
    cart.command("resume")
    cart.bus.publish(topics.RESET, None)
    cart.run(5)
    assert (cart.body.pose, cart.states[-1].phase) == (parked, Phase.FINISHED)
    assert cart.said(Status)[-1].map_version == 2


def test_a_mission_that_dies_at_the_end_leaves_the_cart_stopped():
    cart = Cart(170).finish()
    cart.bus.kill(cart.route)
    cart.run(2)
    assert cart.said(Status)[-1].stopped


def test_a_finished_cart_raises_no_alarm_when_the_server_goes():
    cart = Cart(170).finish()
    cart.served = False
    cart.run(30)
    assert (cart.said(Event), cart.said(Status)[-1].stopped) == ([], False)


@pytest.mark.parametrize(("name", "cause"), [("far", "off the course"), ("drive", "at the end")])
def test_a_course_that_it_cannot_drive_from_here_gives_an_event_with_the_cause(name, cause):
    cart = Cart(170).finish()
    cart.command("set_course", course=name)
    cart.run(30)
    (event,) = cart.said(Event)
    assert (event.code, cause in event.text) == ("ROUTE_HELD", True)
