"""What a cart reports, and what it does when reports stop arriving."""

import pytest
from bridged_cart import TABLET, Cart, both_dialects

from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.signals import Battery
from paddock_core.site.route import GapAhead, RoutePhase, RouteState
from paddock_fleet_bridge import channels
from paddock_fleet_bridge.uplink_queue import MAX_HELD
from paddock_fleet_protocol.definition import (
    Event,
    Headway,
    Position,
    Presence,
    ServerAlive,
    Status,
)
from paddock_fleet_protocol.dialects import OWN_DIALECTS
from paddock_ros import topics


@both_dialects
def test_headway_is_forgotten_after_three_periods_and_stops_nothing(dialect):
    cart = Cart(dialect).drive()
    cart.send(Headway("ahead", 1, gap_m=0.5))
    cart.run(2.8)
    cart.send(Headway("none", 1), retained=True)
    assert cart.heard[topics.HEADWAY][-1] == GapAhead("ahead", "", 0.5)
    cart.run(0.4)
    assert (cart.heard[topics.HEADWAY][-1], cart.stops) == (GapAhead("unknown"), set())


def test_a_server_that_is_silent_for_10_s_halts_the_cart_until_a_resume():
    cart = Cart().drive()
    cart.run(8)
    cart.send(ServerAlive("i"), to="all")
    cart.run(9.6)
    cart.send(ServerAlive("i"), to="all", retained=True)
    assert cart.stops == set()
    cart.run(0.8)
    cart.send(ServerAlive("i"), to="all")
    cart.bus.publish(topics.RESET, None)
    cart.run(5)
    assert (cart.stops, cart.orders.released) == ({"comms"}, False)
    assert [event.code for event in cart.said(Event)] == ["COMMS_LOSS"]
    cart.command("resume")
    cart.run(5)
    assert cart.stops == set()


def test_silence_stops_no_cart_that_has_no_course_or_has_the_rule_off():
    idle, exempt = Cart(), Cart(comms_loss_stop_s=0).drive()
    idle.command("resume")
    for cart in (idle, exempt):
        cart.run(60)
        assert cart.stops == set()


def test_a_message_of_any_kind_shows_that_the_server_is_there():
    cart = Cart().drive()
    for _ in range(2):
        cart.run(8)
        cart.send(Headway("none", 1))
        cart.run(8)
        cart.command("proceed")
    assert cart.stops == set()


def test_a_tour_takes_no_course_and_goes_on_without_the_server():
    cart = Cart(changes={"tour.stops": "*"})
    assert cart.results(cart.command("set_course", {"course": "east"})) == ["refused"]
    cart.command("resume")
    cart.disconnect()
    cart.run(60)
    assert (cart.stops, cart.orders.released) == (set(), True)


@pytest.mark.parametrize(("in_zone", "result"), [(True, "done"), (False, "refused")])
def test_its_status_says_whether_it_would_take_a_proceed(in_zone, result):
    cart = Cart().drive()
    cart.in_zone = in_zone
    cart.run(0.4)
    assert cart.said(Status)[-1].in_waiting_zone is in_zone
    assert cart.results(cart.command("proceed")) == [result]


def test_in_v1_only_a_lost_broker_counts():
    cart = Cart("v1").drive()
    cart.run(60)
    cart.disconnect()
    cart.run(9.6)
    assert cart.stops == set()
    cart.run(0.8)
    assert cart.stops == {"comms"}


def test_it_announces_each_connection_and_then_says_what_it_held_back():
    cart = Cart().drive()
    change, old_will = cart.command("set_speed_reduction", {"percent": 20}), cart.will
    cart.disconnect()
    cart.heard[channels.SEND].clear()
    cart.speed_mps = 0.0
    cart.run(5)
    assert cart.uplinks == []
    cart.connect()
    assert [each.stream for each in cart.uplinks] == ["presence", "ack", "position", "status"]
    assert cart.results(change) == ["done"]
    old, new = (
        OWN_DIALECTS.ingest(will.topic, will.payload).data for will in (old_will, cart.will)
    )
    assert cart.said(Presence) == [Presence(True, new.connection_id)]
    assert (new.online, old.connection_id != new.connection_id) == (False, True)


def test_an_event_that_no_server_heard_is_repeated_once_it_is_back():
    cart = Cart().drive()
    cart.run(100)
    cart.heard[channels.SEND].clear()
    for _ in range(3):
        cart.send(ServerAlive("i"), to="all")
        cart.run(2)
    assert [each.data.code for each in cart.uplinks if each.stream == "event"] == ["COMMS_LOSS"]


@both_dialects
def test_an_event_that_went_into_a_dying_link_is_repeated(dialect):
    cart = Cart(dialect)
    cart.bus.publish(topics.ESTOP, TABLET)
    cart.run(10)
    cart.disconnect()
    cart.run(60)
    cart.heard[channels.SEND].clear()
    cart.connect()
    cart.send(Headway("none", 1))
    assert [event.code for event in cart.said(Event)] == ["LOCAL_STOP"]


def test_reports_that_did_not_fit_are_counted():
    cart = Cart()
    cart.disconnect()
    for _ in range(MAX_HELD + 3):
        cart.bus.publish(topics.ESTOP, TABLET)
        cart.bus.publish(topics.RESET, None)
    cart.connect()
    assert len(cart.said(Event)) == MAX_HELD + 1
    assert cart.said(Event)[-1].text.startswith("3 events")


@both_dialects
def test_it_reports_once_a_second_and_no_position_from_a_stale_fix(dialect):
    cart = Cart(dialect, comms_loss_stop_s=0).drive(hole=3)
    cart.bus.publish(channels.WALL_CLOCK, 1_798_200_000.0)
    cart.heard[channels.SEND].clear()
    cart.run(10)
    position = Position(37.1, 127.1, heading_deg=270, speed_mps=3, course="east", hole=3)
    assert cart.said(Position) == [position] * 10
    assert cart.uplinks[-1].ts_ms == pytest.approx(1_798_200_009_500, abs=600)
    cart.point = None
    cart.run(10)
    assert len(cart.said(Position)) <= 11
    assert [event.code for event in cart.said(Event)] == ["FIX_LOST"]


def test_an_unknown_speed_or_charge_is_not_reported_as_zero():
    cart = Cart()
    cart.speed_mps = None
    cart.bus.publish(topics.BATTERY, Battery(cart.bus.now_s, 11.55))
    cart.run(6)
    assert cart.said(Status)[-1].battery_pct == 50
    cart.run(10)
    assert (cart.said(Position)[-1].speed_mps, cart.said(Status)[-1].battery_pct) == (None, None)


def test_trouble_on_the_course_is_reported_once():
    cart = Cart()
    for _ in range(3):
        cart.bus.publish(topics.MOTION_RESULT, MotionResult(MotionStatus.OBSTACLE))
        cart.bus.publish(topics.ROUTE_STATE, RouteState(RoutePhase.FAILED, "too tight"))
    assert [event.code for event in cart.said(Event)] == ["BLOCKED", "ROUTE_FAILED"]
