import pytest
from virtual_fleet import fate
from wire_cart import V1Cart, V2Cart

from paddock_fleet_server.domain.records import CommandRecord

STOP, SLOW = "emergency_stop", "set_speed_reduction"


def command_times(sim):
    return [
        at_s
        for at_s, packet in sim.packets
        if b'"cid"' in packet.payload or b'"command_id"' in packet.payload
    ]


def test_command_goes_out_and_records_who_gave_it(sim, cart):
    cart.at()
    order = sim.give(cart, SLOW, percent=20)
    (sent,) = cart.commands()
    assert sent.get("arg") == 20 or sent["args"] == {"percent": 20}
    assert (command_times(sim), fate(order)) == ([0], ("sent", None))
    cart.answer()
    assert [(each.state, each.issued_by) for each in sim.kept(CommandRecord)] == [("done", "kim")]


def test_upgraded_cart_gets_its_next_command_at_the_new_address(sim):
    before, after = V1Cart(sim, "c"), V2Cart(sim, "c")
    before.at(seq=700)
    sim.wait(5)
    after.hello()
    before.will()
    before.skew_ms = -5000
    assert before.at(seq=701) == "regression"
    assert fate(sim.give(after, "resume")) == ("sent", None)
    assert (before.names(), after.names()) == ([], ["resume"])


def test_downgraded_cart_is_followed_too(sim):
    old, new = V1Cart(sim, "c"), V2Cart(sim, "c")
    for cart in (old, new, old):
        sim.wait(5)
        cart.at()
    sim.give(old, "resume")
    assert (old.names(), new.names()) == (["resume"], [])


def test_unanswered_command_is_repeated_at_6_12_and_18_s_and_times_out_at_24(sim, cart):
    cart.at()
    order = sim.give(cart, SLOW, percent=20)
    sim.wait(23.75, cart.at)
    assert order.record.state == "sent"
    sim.wait(0.25)
    assert (order.record.state, sim.alarms()) == ("timeout", [("c1", "command_timeout")])
    sim.wait(20, cart.at)
    assert command_times(sim) == [0, 6, 12, 18]
    assert cart.commands() == cart.commands()[:1] * 4
    cart.answer()
    assert (order.record.state, sim.alarms()) == ("done", [])


def test_lost_acknowledgement_is_made_up_for_by_the_answer_to_the_repeat(sim, cart):
    cart.at()
    order = sim.give(cart, "resume")
    sim.wait(6, cart.at)
    cart.answer()
    sim.wait(30, cart.at)
    assert [each["command_id"] for each in cart.commands()] == [order.record.id] * 2
    assert order.record.state == "done"


def test_deferred_command_is_not_repeated_and_waits_for_its_second_answer(sim, v2):
    v2.at()
    order = sim.give(v2, "set_course", course="east")
    v2.answer("deferred", reason="in hole 3")
    sim.wait(40, v2.at)
    assert (fate(order), len(v2.commands())) == (("deferred", "in hole 3"), 1)
    v2.answer("refused", reason="no such course")
    v2.answer("deferred")
    assert fate(order) == ("refused", "no such course")


def test_another_carts_answer_does_not_count(sim, v1, v2):
    v1.at()
    order = sim.give(v1, STOP)
    v2.ack(order.record.id)
    assert order.record.state == "sent"


def test_command_seq_rises_across_a_restart_with_the_clock_set_back(sim, cart):
    cart.at()
    numbers = [sim.give(cart, STOP).record.seq for _ in range(2)]
    assert numbers == [sim.now_ms(), sim.now_ms() + 1]
    sim.wall_offset_ms -= 3_600_000
    sim.restart()
    assert sim.give(cart, STOP).record.seq == numbers[1] + 1


@pytest.mark.parametrize("name", ["proceed", "load_map"])
def test_v1_has_no_proceed_and_no_load_map(sim, v1, name):
    v1.at()
    assert (sim.give(v1, name).record.state, v1.commands()) == ("unsupported", [])


@pytest.mark.parametrize("name", ["resume", "proceed"])
def test_withheld_leave_to_move_is_never_sent_later(sim, v2, name):
    sim.site.admit(v2.name)
    assert fate(sim.give(v2, name)) == ("withheld", "unknown_dialect")
    v2.hello()
    v2.will()
    assert fate(sim.give(v2, name)) == ("withheld", "offline")
    v2.at()
    sim.linked = False
    assert sim.give(v2, name).record.state == "publish_failed"
    sim.restart()
    sim.wait(310, v2.at)
    assert v2.commands() == []


def test_stop_reaches_an_offline_cart_and_is_repeated(sim, cart):
    cart.at(speed=3)
    sim.wait(20)
    assert fate(sim.give(cart, STOP)) == ("sent", None)
    sim.wait(24)
    assert cart.names() == [STOP] * 4
    (alarm,) = [each for each in sim.site.alarms if each.kind == "command_timeout"]
    assert alarm.severity == "critical"


def test_stop_goes_in_every_dialect_if_the_carts_is_unknown(sim):
    either = V1Cart(sim, "c"), V2Cart(sim, "c")
    sim.site.admit("c")
    sim.give(either[0], STOP)
    assert [cart.names() for cart in either] == [[STOP], [STOP]]


@pytest.mark.parametrize("restart", [False, True])
def test_stop_that_found_no_broker_goes_out_as_soon_as_there_is_one(sim, cart, restart):
    cart.at()
    sim.linked = False
    assert sim.stop_all()[0].record.state == "publish_failed"
    sim.wait(60)
    if restart:
        sim.restart()
    sim.linked = True
    sim.wait(0.25)
    assert cart.names() == [STOP]
    assert [each.state for each in sim.kept(CommandRecord)] == ["sent", "sent"]


def test_broadcast_reaches_v1_one_by_one_and_is_done_when_all_have_confirmed(sim, v1, v2):
    v1.at()
    v2.at()
    whole, *parts = sim.stop_all()
    assert [topic for topic, _ in sim.sent] == [
        "fleet/v2/east/all/down/command",
        "cart/east/old/down",
    ]
    v1.answer()
    sim.wait(6)
    assert [each.record.state for each in (whole, *parts)] == ["sent", "done", "sent"]
    assert (v1.names(), v2.names()) == ([STOP], [STOP, STOP])
    v2.answer()
    sim.wait(0.25)
    assert whole.record.state == "done"


def test_each_cart_needs_its_own_resume_after_a_broadcast(sim, v1, v2):
    v1.at()
    v2.at()
    sim.stop_all()
    sim.give(v2, "resume")
    assert sim.cart(v2).stopped
    v2.answer()
    assert (sim.cart(v1).stopped, sim.cart(v2).stopped) == (True, False)


def test_resume_names_the_carts_boot_and_ends_with_it(sim, v2):
    v2.at()
    sim.give(v2, STOP)
    resume = sim.give(v2, "resume", boot_id="chosen-by-the-caller")
    assert v2.commands()[-1]["args"] == {"boot_id": v2.boot_id}
    before = v2.boot_id
    v2.reboot()
    v2.hello()
    v2.ack(resume.record.id, boot_id=before)
    assert (resume.record.state, sim.cart(v2).stopped) == ("superseded", True)
    assert v2.names() == [STOP, "resume", STOP]


def test_resume_overtaken_by_a_stop_is_not_repeated_and_its_answer_clears_nothing(sim, cart):
    cart.at()
    resume = sim.give(cart, "resume")
    sim.give(cart, STOP)
    cart.answer()
    cart.ack(resume.record.id)
    sim.wait(30, cart.at)
    assert (resume.record.state, sim.cart(cart).stopped) == ("superseded", True)
    assert cart.names() == ["resume", STOP]


def test_resume_overtaken_while_it_is_being_stored_never_goes_out(sim, cart):
    cart.at()
    draft = sim.site.commands.draft(sim.cart(cart), "resume", {}, "kim", sim.now)
    sim.stop_all()
    sim.site.commands.issue(draft, sim.now)
    assert (draft.command.record.state, cart.names()) == ("superseded", [STOP])


def test_refused_resume_leaves_the_cart_stopped(sim, cart):
    cart.at()
    sim.give(cart, STOP)
    sim.give(cart, "resume")
    cart.answer("refused")
    assert sim.cart(cart).stopped


def test_lost_stop_overtaken_by_a_speed_setting_is_still_repeated(sim, cart):
    cart.at()
    stop = sim.give(cart, STOP)
    sim.give(cart, SLOW, percent=20)
    cart.answer()
    sim.wait(6, cart.at)
    cart.answer()
    assert (cart.names(), stop.record.state) == ([STOP, SLOW, STOP], "done")


def test_lost_speed_setting_overtaken_by_a_course_still_arrives(sim, cart):
    cart.at()
    slow = sim.give(cart, SLOW, percent=20)
    course = sim.give(cart, "set_course", course="east")
    cart.answer()
    sim.wait(6, cart.at)
    cart.answer()
    assert cart.names() == [SLOW, "set_course", SLOW]
    assert (slow.record.state, course.record.state) == ("done", "done")


def test_stop_that_a_cart_only_deferred_is_given_anew_in_the_next_pass(sim, v2):
    v2.at()
    first = sim.give(v2, STOP)
    v2.answer("deferred")
    sim.wait(300, v2.at)
    *tries, anew = (command["command_id"] for command in v2.commands())
    assert (set(v2.names()), first.record.state) == ({STOP}, "timeout")
    assert set(tries) == {first.record.id} != {anew}


def test_resume_ends_the_repeats_of_the_stop_before_it(sim, cart):
    cart.at()
    stop = sim.give(cart, STOP)
    sim.give(cart, "resume")
    cart.answer()
    sim.wait(30, cart.at)
    assert (cart.names(), stop.record.state) == ([STOP, "resume"], "superseded")


def test_stop_that_left_in_only_one_dialect_is_tried_again_at_once(sim):
    cart = V1Cart(sim, "c")
    sim.site.admit("c")
    sim.failing_topics = cart.down_topics()
    assert sim.give(cart, STOP).record.state == "publish_failed"
    sim.failing_topics = []
    sim.wait(0.25)
    assert cart.names() == [STOP]


def test_answer_of_the_boot_before_does_not_end_the_repeats_of_a_stop(sim, v2):
    v2.at()
    stop, before = sim.give(v2, STOP), v2.boot_id
    v2.reboot()
    v2.hello()
    v2.answer(boot_id=before)
    sim.wait(6, v2.at)
    assert (v2.names(), stop.record.state) == ([STOP] * 3, "sent")


@pytest.mark.parametrize(
    ("kind", "name"), [(V1Cart, "resume"), (V2Cart, "resume"), (V2Cart, "proceed")]
)
def test_leave_to_move_is_not_repeated_to_a_cart_that_has_rebooted(sim, cart, name):
    cart.at()
    order = sim.give(cart, name)
    cart.will()
    cart.reboot()
    sim.wait(30, cart.at)
    assert (cart.names(), fate(order)) == ([name], ("superseded", "the cart restarted"))


@pytest.mark.parametrize(("name", "args"), [("resume", {}), (SLOW, {"percent": 20})])
def test_only_a_stop_is_repeated_to_an_offline_cart(sim, cart, name, args):
    cart.at()
    order = sim.give(cart, name, **args)
    cart.will()
    sim.wait(24)
    assert (cart.names(), order.record.state) == ([name], "timeout")
