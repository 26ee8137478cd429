import pytest
from virtual_fleet import fate
from wire_cart import site_map

STOP, SLOW = "emergency_stop", "set_speed_reduction"
MAP = site_map(east=[(0, 0), (100, 0)])


@pytest.fixture
def settled(sim, cart):
    """A parked cart that has confirmed a stop and a speed setting."""
    cart.at(seq=50)
    cart.seq = 50
    for name, args in [(STOP, {}), (SLOW, {"percent": 20})]:
        sim.give(cart, name, **args)
        cart.answer()
    sim.sent.clear()
    return cart


@pytest.mark.parametrize(
    ("speed", "age_s", "why"), [(2, 0, "moving"), (None, 0, "speed_unknown"), (0, 4, "no_position")]
)
def test_speed_setting_waits_for_a_fresh_standstill(sim, cart, speed, age_s, why):
    cart.at(speed=speed)
    sim.wait(age_s)
    order = sim.give(cart, SLOW, percent=20)
    assert (fate(order), cart.commands()) == (("withheld", why), [])
    cart.at(speed=0)
    assert (fate(order), cart.names()) == (("sent", None), [SLOW])


@pytest.mark.parametrize("lose", [lambda _, cart: cart.will(), lambda sim, _: sim.wait(15)])
def test_offline_cart_whose_last_speed_was_0_gets_no_speed_setting(sim, cart, lose):
    cart.at(speed=0)
    lose(sim, cart)
    order = sim.give(cart, SLOW, percent=20)
    sim.wait(301)
    assert fate(order) == ("withheld", "offline")
    cart.at(speed=3)
    assert (fate(order), cart.commands()) == (("withheld", "moving"), [])


def test_speed_from_before_a_reboot_is_no_standstill(sim, v2):
    v2.at(speed=0)
    v2.reboot()
    v2.hello()
    assert fate(sim.give(v2, SLOW, percent=20)) == ("withheld", "no_position")


def test_only_the_latest_of_two_waiting_settings_goes_out(sim, cart):
    cart.at(speed=2)
    first, second = (sim.give(cart, SLOW, percent=percent) for percent in (10, 30))
    cart.at(speed=0)
    assert first.record.state == "superseded"
    assert [each["command_id"] for each in cart.commands()] == [second.record.id]


def test_course_waits_for_a_hole_boundary_even_at_standstill(sim, cart):
    cart.at(speed=0, hole=3)
    order = sim.give(cart, "set_course", course="west")
    cart.at(speed=0, hole=3)
    assert fate(order) == ("withheld", "in_hole")
    cart.at(speed=3, hole=4)
    assert cart.names() == ["set_course"]


def test_course_waits_for_standstill_where_the_cart_is_in_no_hole(sim, cart):
    cart.at(speed=3)
    order = sim.give(cart, "set_course", course=None)
    assert fate(order) == ("withheld", "moving")
    cart.at(speed=0)
    assert cart.names() == ["set_course"]


def test_published_map_goes_to_each_cart_that_can_take_it_at_a_hole_boundary(sim, v1, v2):
    v1.at()
    v2.at(speed=3, hole=1)
    sim.publish_map(MAP)
    assert v2.commands() == []
    v2.at(speed=3, hole=2)
    newcomer = type(v2)(sim, "newcomer")
    newcomer.at()
    assert [cart.names() for cart in (v1, v2, newcomer)] == [[], ["load_map"], ["load_map"]]


def test_cart_that_lost_everything_gets_its_stop_first_and_its_map_before_its_course(sim, v2):
    v2.at()
    sim.give(v2, SLOW, percent=20)
    sim.give(v2, "set_course", course="east")
    sim.publish_map(MAP)
    sim.give(v2, STOP)
    sim.sent.clear()
    v2.reboot()
    v2.at()
    assert v2.names() == [STOP, "load_map", "set_course", SLOW]


@pytest.mark.parametrize(
    "event",
    [
        lambda sim, cart: cart.will(),
        lambda sim, cart: sim.wait(15),
        lambda sim, cart: sim.restart(),
        lambda sim, cart: sim.site.relinked(),
        lambda sim, cart: (cart.reboot(), cart.at(), cart.at()),
        lambda sim, cart: cart.at(course="west"),
        lambda sim, cart: sim.wait(300, cart.at),
    ],
    ids=["will", "silence", "server restart", "broker restart", "reboot", "course", "pass"],
)
def test_stop_and_settings_are_sent_again_after(sim, settled, event):
    event(sim, settled)
    settled.at()
    assert settled.names() == [STOP, SLOW]


def test_new_connection_id_is_a_reconnection(sim, v2):
    v2.hello("first")
    sim.give(v2, STOP)
    v2.answer()
    v2.hello("second")
    assert v2.names() == [STOP, STOP]


def test_nothing_is_sent_again_without_a_cause(sim, settled):
    sim.wait(299, settled.at)
    assert settled.commands() == []


def test_resume_is_never_sent_again_by_the_server(sim, settled):
    sim.give(settled, "resume")
    settled.answer()
    sim.sent.clear()
    sim.restart()
    settled.reboot()
    sim.wait(301, settled.at)
    assert set(settled.names()) == {SLOW}


def test_resume_in_flight_at_a_server_restart_leaves_the_cart_stopped(sim, settled):
    sim.give(settled, "resume")
    sim.restart()
    settled.at()
    assert settled.names() == ["resume", STOP, SLOW]


def test_waiting_setting_outlives_a_restart_under_its_own_id(sim, cart):
    cart.at(speed=3)
    order = sim.give(cart, SLOW, percent=20)
    sim.restart()
    cart.at(speed=0)
    assert [each["command_id"] for each in cart.commands()] == [order.record.id]


def test_setting_that_found_no_broker_goes_out_later(sim, cart):
    cart.at()
    sim.linked = False
    order = sim.give(cart, SLOW, percent=20)
    assert order.record.state == "publish_failed"
    sim.linked = True
    cart.at()
    assert order.record.state == "sent"


@pytest.mark.parametrize(("rebooted", "state"), [(False, "done"), (True, "withheld")])
def test_answer_that_waited_out_a_lost_link_counts_unless_the_cart_rebooted(
    sim, v2, rebooted, state
):
    v2.hello("first")
    v2.at()
    order, boot_id = sim.give(v2, SLOW, percent=20), v2.boot_id
    v2.at(speed=3)
    v2.will("first")
    if rebooted:
        v2.reboot()
    v2.hello("second")
    assert order.record.state == "withheld"
    v2.answer(boot_id=boot_id)
    assert order.record.state == state


def test_setting_that_never_went_out_cannot_be_answered(sim, cart):
    cart.at(speed=3)
    order = sim.give(cart, SLOW, percent=20)
    cart.ack(order.record.id)
    assert fate(order) == ("withheld", "moving")


def test_pass_leaves_a_resume_on_its_way_alone(sim, settled):
    sim.wait(298, settled.at)
    resume = sim.give(settled, "resume")
    sim.wait(3, settled.at)
    assert (settled.names(), resume.record.state) == (["resume", SLOW], "sent")


def test_reconnection_before_a_resume_is_answered_leaves_the_cart_stopped(sim, settled):
    resume = sim.give(settled, "resume")
    sim.site.relinked()
    settled.at()
    assert (settled.names(), resume.record.state) == (["resume", STOP, SLOW], "superseded")


def test_change_of_hole_across_a_gap_in_the_positions_is_no_boundary(sim, cart):
    cart.at(speed=3, hole=1)
    order = sim.give(cart, "set_course", course="east")
    sim.wait(10)
    cart.at(speed=3, hole=2)
    sim.wait(1)
    assert fate(order) == ("withheld", "moving")
