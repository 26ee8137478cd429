"""Which commands a cart obeys, and how it answers them."""

import pytest
from bridged_cart import TABLET, Cart, both_dialects

from paddock_core.signals import Stop, Stops
from paddock_core.site.route import RouteOrders
from paddock_fleet_bridge import channels
from paddock_fleet_bridge.channels import Arrival
from paddock_fleet_protocol.definition import (
    Event,
    Status,
)
from paddock_ros import topics
from paddock_serial.bridge import UART


@both_dialects
def test_it_boots_halted_until_a_resume_whatever_the_tablet_says(dialect):
    cart = Cart(dialect)
    cart.command("set_course", {"course": "east"})
    cart.bus.publish(topics.RESET, None)
    cart.run(60)
    assert (cart.stops, cart.orders) == ({"fleet"}, RouteOrders("east", released=False))
    assert cart.results(cart.command("resume")) == ["done"]
    assert (cart.stops, cart.orders.released) == (set(), True)


@both_dialects
def test_a_stop_is_on_the_uart_before_any_time_passes(dialect):
    cart = Cart(dialect).drive()
    cart.heard[UART.send].clear()
    stop = cart.command("emergency_stop")
    assert cart.heard[UART.send][0].data == b"Q\0\0\0\0"
    assert (cart.results(stop), cart.orders.released) == (["done"], False)


def test_neither_reset_nor_resume_clears_the_other_s_stop():
    cart = Cart().drive()
    cart.bus.publish(topics.ESTOP, TABLET)
    cart.command("emergency_stop")
    (ack,) = cart.acks(cart.command("resume"))
    assert (ack.result, ack.reason) == ("done", "still stopped by tablet: the stop button")
    cart.run(1)
    assert (cart.stops, cart.said(Status)[-1].stopped) == ({"tablet"}, True)
    assert [event.code for event in cart.said(Event)] == ["LOCAL_STOP"]
    cart.command("emergency_stop")
    cart.bus.publish(topics.RESET, None)
    assert cart.stops == {"fleet"}


def test_a_stop_is_not_confirmed_until_it_is_latched():
    cart = Cart().drive()
    cart.bus.kill(cart.serial)
    stop = cart.command("emergency_stop")
    cart.send(stop)
    cart.run(1)
    assert (cart.results(stop), cart.orders.released) == ([], False)
    assert cart.heard[topics.ESTOP].count(cart.heard[topics.ESTOP][-1]) > 3
    cart.bus.publish(topics.STOPS, Stops((Stop("fleet", ""),)))
    assert cart.results(stop) == ["done"]


def test_a_latch_that_is_lost_or_cleared_behind_the_server_s_back_is_set_again():
    cart = Cart().drive()
    cart.command("emergency_stop")
    cart.bus.publish(topics.RESUME, None)
    assert (cart.stops, cart.orders.released) == ({"fleet"}, False)


@both_dialects
def test_a_repeated_command_gets_the_stored_answer_and_does_not_run_again(dialect):
    cart = Cart(dialect).drive()
    stop, resume = cart.command("emergency_stop"), cart.command("resume")
    cart.send(stop)
    assert (cart.stops, cart.results(stop)) == (set(), ["done", "done"])
    cart.command("emergency_stop")
    cart.send(resume)
    assert (cart.stops, cart.results(resume)) == ({"fleet"}, ["done", "done"])


@both_dialects
def test_a_resume_that_a_stop_has_overtaken_is_refused(dialect):
    cart = Cart(dialect).drive()
    cart.command("emergency_stop", seq=500)
    assert cart.results(cart.command("resume", seq=499)) == ["refused"]
    assert cart.stops == {"fleet"}


@both_dialects
def test_an_unseen_stop_is_obeyed_whatever_its_number(dialect):
    cart = Cart(dialect).drive()
    cart.command("resume", seq=500)
    cart.command("set_speed_reduction", {"percent": 20}, seq=501)
    assert cart.results(cart.command("emergency_stop", seq=1)) == ["done"]
    assert cart.results(cart.command("resume", seq=2)) == ["refused"]
    assert cart.stops == {"fleet"}


@both_dialects
def test_a_setting_is_overtaken_only_by_one_of_its_own_kind(dialect):
    cart = Cart(dialect)
    cart.command("set_course", {"course": "east"}, seq=500)
    assert cart.results(cart.command("set_speed_reduction", {"percent": 20}, seq=499)) == ["done"]
    assert cart.results(cart.command("set_speed_reduction", {"percent": 0}, seq=498)) == ["refused"]
    assert cart.orders == RouteOrders("east", 20)


@pytest.mark.parametrize(
    ("args", "how", "cause"),
    [
        ({}, {"retained": True}, "retained"),
        ({}, {"to": "all"}, "broadcast"),
        ({"boot_id": "earlier"}, {}, "another boot"),
    ],
)
def test_a_resume_that_is_not_for_this_cart_now_is_refused(args, how, cause):
    cart = Cart()
    (ack,) = cart.acks(cart.command("resume", args, seq=900, **how))
    assert (ack.result, cause in ack.reason, cart.stops) == ("refused", True, {"fleet"})
    assert cart.results(cart.command("resume", {"boot_id": "boot"})) == ["done"]


def test_a_retained_stop_is_refused_but_its_broadcast_is_obeyed():
    cart = Cart().drive()
    stop = cart.command("emergency_stop", retained=True)
    assert cart.stops == set()
    cart.send(stop, to="all")
    assert (cart.stops, cart.results(stop)) == ({"fleet"}, ["refused", "done"])


@pytest.mark.parametrize(
    ("name", "args", "cause"),
    [
        ("fly", {}, "no command 'fly'"),
        ("set_speed_reduction", {"percent": 120}, "percent"),
        ("set_course", {"course": "north"}, "no course 'north'"),
        ("proceed", {}, "no waiting zone"),
    ],
)
def test_what_it_cannot_do_is_refused_with_the_cause(name, args, cause):
    cart = Cart()
    (ack,) = cart.acks(cart.command(name, args))
    assert (ack.result, cause in ack.reason, cart.orders) == ("refused", True, RouteOrders())


def test_garbage_and_other_carts_commands_are_counted_and_change_nothing():
    cart = Cart()
    for _ in range(100):
        cart.bus.publish(channels.RECEIVED, Arrival("fleet/v2/f/c/down/command", b"{"))
    cart.command("resume", to="d")
    cart.command("resume", facility="g")
    assert (cart.bridge.dropped, cart.stops) == ({"malformed": 100, "misaddressed": 2}, {"fleet"})
    assert sum("malformed" in line.text for line in cart.heard[topics.ROSOUT]) == 7


def test_proceed_reaches_the_mission_once():
    cart = Cart().drive()
    cart.in_zone = True
    cart.run(0.2)
    cart.send(proceed := cart.command("proceed"))
    assert (cart.heard[topics.PROCEED], cart.results(proceed)) == ([None], ["done", "done"])


def test_a_stop_is_obeyed_if_its_arguments_are_null():
    cart = Cart().drive()
    assert cart.orders.released
    cart.command("emergency_stop", None)
    assert not cart.orders.released


def test_a_resume_is_repeated_to_the_latch_until_a_stop_overtakes_it():
    cart = Cart()
    cart.bus.kill(cart.serial)
    resume = cart.command("resume")
    cart.run(1)
    assert (len(cart.heard[topics.RESUME]) > 3, cart.results(resume)) == (True, [])
    cart.command("emergency_stop")
    cart.heard[topics.RESUME].clear()
    cart.run(1)
    assert (cart.heard[topics.RESUME], cart.results(resume)) == ([], ["refused"])


def test_a_number_that_equals_the_last_is_not_below_it():
    cart = Cart()
    cart.command("emergency_stop", seq=500)
    assert cart.results(cart.command("resume", seq=500)) == ["done"]


def test_each_command_and_its_answer_is_told_once_for_the_live_view():
    cart = Cart()
    cart.send(cart.command("resume"))
    cart.command("proceed")
    cart.run(0.4)
    assert cart.heard[topics.FLEET_COMMANDS] == [
        "c100: resume",
        "c100: done",
        "c101: proceed",
        "c101: refused: the cart is in no waiting zone",
    ]
