"""A cart's state follows from what it has reported, never from what was sent to it."""

import pytest
from wire_cart import V1Cart, V2Cart

from paddock_fleet_server.domain.records import AlarmRecord, CommandRecord

STOP, SLOW = "emergency_stop", "set_speed_reduction"


def drive(cart, speed=3):
    return lambda: cart.at(speed=speed)


def shown(sim, cart):
    seen = sim.cart_summary(cart)
    assert seen.state == sim.view(cart).state
    return seen.state, seen.confirmed


@pytest.fixture
def held(sim, cart):
    cart.at(x=7, course="east")
    sim.give(cart, STOP)
    cart.answer()
    assert shown(sim, cart) == ("stopped", True)
    return cart


def test_resume_does_not_confirm_a_stop_that_the_cart_never_answered(sim, cart):
    cart.at(speed=3)
    sim.stop_all()
    sim.give(cart, "resume")
    sim.wait(4, drive(cart))
    assert (shown(sim, cart), sim.critical()) == (("stop_unconfirmed", False), [])
    sim.wait(1, drive(cart))
    assert shown(sim, cart) == ("moving_under_stop", False)
    assert (sim.view(cart).stopped, sim.critical()) == (True, ["moving_under_stop"])
    cart.answer()
    assert (shown(sim, cart), sim.critical()) == (("driving", False), [])


def test_cart_whose_answer_to_resume_is_lost_is_driving_and_then_is_stopped_again(sim, held):
    sim.give(held, "resume")
    assert shown(sim, held) == ("resuming", False)
    sim.wait(7, drive(held))
    assert (shown(sim, held), sim.cart_summary(held).held, sim.critical()) == (
        ("driving", False),
        False,
        [],
    )
    sim.wait(5, drive(held))
    assert (sim.cart_summary(held).moving, sim.critical()) == (True, ["moving_under_stop"])
    sim.wait(13, drive(held))
    assert held.names() == [STOP, *["resume"] * 4, STOP]


def test_refused_resume_is_followed_by_a_stop_which_must_be_answered(sim, held):
    sim.give(held, "resume")
    held.answer("refused")
    sim.wait(1, held.at)
    assert (shown(sim, held), held.names()[-1]) == (("stop_unconfirmed", False), STOP)
    held.answer()
    assert shown(sim, held) == ("stopped", True)


@pytest.mark.parametrize("answer", ["done", "refused"])
def test_cart_that_answers_a_stop_and_drives_on_is_a_critical_alarm(sim, cart, answer):
    cart.at(speed=3)
    sim.give(cart, STOP)
    cart.answer(answer)
    assert (sim.cart_summary(cart).moving, sim.cart_summary(cart).held) == (True, False)
    sim.wait(6, drive(cart))
    cart.answer()
    assert (shown(sim, cart), sim.critical()) == (
        ("moving_under_stop", False),
        ["moving_under_stop"],
    )
    cart.will()
    sim.restart()
    assert (shown(sim, cart), sim.critical()) == (
        ("stop_unconfirmed", False),
        ["moving_under_stop"],
    )
    cart.at(speed=0)
    cart.answer()
    assert (shown(sim, cart), sim.critical()) == (("stopped", True), [])


def test_cart_has_its_time_to_brake_from_its_answer(sim, cart):
    cart.at(speed=3)
    sim.give(cart, STOP)
    sim.wait(4, drive(cart))
    cart.answer()
    sim.wait(3, drive(cart, 1))
    assert (shown(sim, cart), sim.critical()) == (("braking", False), [])
    cart.at(speed=0)
    assert shown(sim, cart) == ("stopped", True)


def test_stop_ends_the_time_that_a_resume_had_to_be_answered(sim, cart):
    cart.at()
    for name in (STOP, "resume", STOP):
        sim.give(cart, name)
    sim.wait(5, drive(cart))
    assert sim.critical() == ["moving_under_stop"]


def test_pressing_stop_again_gives_no_more_time_to_brake(sim, cart):
    cart.at(speed=3)
    for _ in range(3):
        sim.give(cart, STOP)
        cart.answer()
        sim.wait(2, drive(cart))
    assert sim.critical() == ["moving_under_stop"]


@pytest.mark.parametrize(("step_m", "state"), [(2, "moving_under_stop"), (0.1, "stopped")])
def test_cart_that_gives_no_speed_is_judged_by_its_places(sim, held, step_m, state):
    sim.wait(30, lambda: held.at(x=step_m * sim.now.s, speed=None))
    assert (sim.view(held).state, sim.cart_summary(held).moving) == (state, state != "stopped")


def test_cart_that_moved_under_a_stop_and_lost_its_fix_is_not_said_to_move_still(sim, held):
    sim.wait(6, drive(held))
    sim.wait(11, lambda: held.ack("other"))
    seen = sim.cart_summary(held)
    assert (seen.online, seen.state, seen.moving) == (True, "stop_unconfirmed", False)
    assert sim.critical() == ["moving_under_stop"]


def test_stop_that_is_only_deferred_is_unanswered_until_it_is_done(sim, v2):
    v2.at(speed=None)
    order = sim.give(v2, STOP)
    sim.wait(25, lambda: v2.answer("deferred"))
    assert (shown(sim, v2), sim.critical()) == (("stop_unconfirmed", False), ["command_timeout"])
    v2.answer()
    assert (order.record.state, sim.critical()) == ("done", [])


def test_acknowledged_warning_that_turns_critical_is_new_again(sim, cart):
    cart.at()
    cart.will()
    sim.stop_all()
    sim.wait(30)
    for alarm in list(sim.site.alarms):
        sim.site.alarms.acknowledge(alarm.id, "kim", sim.now)
    sim.wait(30, lambda: cart.at(speed=None))
    assert [(each.severity, each.acknowledged_by) for each in sim.site.alarms] == [
        ("critical", None)
    ]


def test_cart_that_says_it_is_free_is_unconfirmed_and_is_stopped_again(sim, v2):
    v2.at()
    sim.give(v2, STOP)
    v2.answer()
    v2.say("status", {"stopped": False})
    sim.wait(0.25)
    assert (shown(sim, v2), v2.names()) == (("stop_unconfirmed", False), [STOP, STOP])


def test_answer_from_before_a_reboot_confirms_nothing(sim, held):
    held.will()
    held.reboot()
    held.at()
    assert (shown(sim, held), sim.view(held).stop_state) == (
        ("stop_unconfirmed", False),
        "restarted",
    )
    sim.wait(60, held.at)
    assert sim.critical() == []


@pytest.mark.parametrize("last_speed", [0, 3])
def test_cart_that_confirmed_and_was_switched_off_stays_so_all_night(sim, cart, last_speed):
    cart.at(x=7, speed=last_speed)
    place = sim.view(cart).position
    sim.give(cart, STOP)
    cart.answer()
    cart.will()
    for event in (lambda: None, sim.restart, sim.stop_all, sim.restart):
        event()
        sim.wait(400)
        seen = sim.cart_summary(cart)
        assert (shown(sim, cart), seen.age_s) == (("offline", True), sim.now.s)
        assert (sim.view(cart).position.lon, sim.alarms()) == (place.lon, [("c1", "offline")])


@pytest.mark.parametrize(
    ("said", "critical"),
    [
        ({"speed": 0}, []),
        ({"speed": 0, "course": "east"}, ["command_timeout"]),
        ({"speed": 3}, ["command_timeout"]),
    ],
)
def test_unanswered_stop_is_critical_unless_the_cart_was_left_parked(sim, cart, said, critical):
    cart.at(**said)
    cart.will()
    sim.restart()
    sim.stop_all()
    sim.wait(30)
    assert (shown(sim, cart), sim.critical()) == (("stop_unconfirmed", False), critical)
    assert ("c1", "command_timeout") in sim.alarms()


@pytest.mark.parametrize(("course", "critical"), [(None, ["command_timeout"]), ("east", [])])
def test_cart_that_drives_with_no_course_is_not_parked_where_it_stands(sim, cart, course, critical):
    sim.wait(10, lambda: cart.at(speed=1, course=course))
    sim.wait(2, drive(cart, 1))
    sim.restart()
    sim.wait(5, cart.at)
    cart.will()
    sim.stop_all()
    sim.wait(30)
    assert sim.critical() == critical


def test_halted_cart_that_was_just_resumed_is_not_parked(sim, v2):
    v2.at(course="east")
    v2.say("status", {"stopped": True})
    sim.give(v2, "resume")
    v2.will()
    sim.stop_all()
    sim.wait(30)
    assert sim.critical() == ["command_timeout"]


def test_resume_that_a_crash_may_have_let_out_ends_the_confirmation(sim, held):
    sim.site.commands.draft(sim.cart(held), "resume", {}, "kim", sim.now)
    sim.restart()
    sim.wait(1)
    assert (shown(sim, held), held.names()) == (("stop_unconfirmed", False), [STOP, STOP])


def test_answer_that_crosses_such_a_resume_confirms_nothing(sim, v2):
    v2.at()
    stop = sim.give(v2, STOP)
    sim.site.commands.draft(sim.cart(v2), "resume", {}, "kim", sim.now)
    sim.restart()
    v2.ack(stop.record.id)
    assert shown(sim, v2) == ("stop_unconfirmed", False)


def test_resume_for_an_offline_cart_ends_no_confirmation_even_in_a_crash(sim, held):
    held.will()
    sim.site.commands.draft(sim.cart(held), "resume", {}, "kim", sim.now)
    sim.restart()
    sim.wait(30)
    assert (shown(sim, held), sim.critical()) == (("offline", True), [])


def test_cart_that_reports_a_stop_of_its_own_while_it_moves_is_not_counted_as_stopped(sim, v2):
    v2.say("status", {"stopped": True})
    v2.at(speed=2)
    assert (sim.cart_summary(v2).state, sim.cart_summary(v2).held) == ("driving", False)
    v2.at(speed=0)
    assert (sim.cart_summary(v2).state, sim.cart_summary(v2).held) == ("halted", True)


def test_old_speed_is_not_shown_as_now(sim, v2):
    v2.at(speed=0)
    sim.wait(11, lambda: v2.say("status", {}))
    seen = sim.cart_summary(v2)
    assert (seen.state, seen.speed_mps, seen.stale) == ("no_position", None, True)


def test_settings_stay_in_force_over_the_pass_and_its_repeats_are_apart(sim, cart):
    cart.at()
    for name, args in [(SLOW, {"percent": 20}), ("set_course", {"course": "east"})]:
        sim.give(cart, name, **args)
        cart.answer()
    sim.wait(310, lambda: cart.at(speed=3, course="east", hole=1))
    view = sim.view(cart)
    for name in (SLOW, "set_course"):
        assert (view.settings[name].in_force, view.settings[name].command) == (True, None)
    assert [(each.issued_by, each.state) for each in view.commands] == [("kim", "done")] * 2
    assert [(each.name, each.issued_by) for each in view.repeats] == [(SLOW, "(server)")]
    assert len(sim.kept(CommandRecord)) == 2


def test_setting_is_not_in_force_once_the_cart_reports_another(sim, v2):
    v2.at()
    sim.give(v2, SLOW, percent=20)
    v2.answer()
    v2.say("status", {"speed_reduction_pct": 0})
    assert not sim.view(v2).settings[SLOW].in_force


def test_carts_that_are_left_alone_add_no_rows_of_commands_or_alarms(sim):
    parked, away = V2Cart(sim, "parked"), V1Cart(sim, "away")
    for cart in (parked, away):
        cart.at()
        for name, args in [(STOP, {}), (SLOW, {"percent": 20})]:
            sim.give(cart, name, **args)
            cart.answer()
    sim.sent.clear()
    for _ in range(6):
        sim.wait(300, parked.at)
        for command in parked.commands():
            parked.ack(command["command_id"])
        assert (parked.names(), away.names()) == ([STOP, SLOW], [])
        sim.sent.clear()
    assert (len(sim.kept(CommandRecord)), len(sim.kept(AlarmRecord))) == (4, 1)


def test_cart_that_reconnects_in_a_loop_has_one_alarm_of_each_kind(sim, held):
    for _ in range(150):
        held.will()
        held.at()
        held.answer()
        sim.wait(0.25)
    alarms = {alarm.kind: alarm.times for alarm in sim.kept(AlarmRecord)}
    assert (alarms, len(sim.kept(AlarmRecord))) == ({"offline": 150, "reconnecting": 1}, 2)
    assert len(sim.kept(CommandRecord)) == 1


@pytest.mark.parametrize(("seen", "quiet_s"), [(True, 1), (False, 605)])
def test_alarm_that_was_acknowledged_or_is_long_over_comes_back_as_a_new_one(
    sim, v1, seen, quiet_s
):
    v1.at(battery=5)
    if seen:
        sim.site.alarms.acknowledge(next(iter(sim.site.alarms)).id, "kim", sim.now)
    sim.wait(quiet_s, lambda: v1.at(battery=90))
    v1.at(battery=5)
    assert [alarm.acknowledged_by for alarm in sim.site.alarms] == [None]
    assert len(sim.kept(AlarmRecord)) == 2


def test_command_seq_rises_past_the_repeats_across_a_restart(sim, held):
    sim.wait(300, held.at)
    repeat = held.commands()[-1]["command_seq"]
    sim.wall_offset_ms -= 3_600_000
    sim.restart()
    assert sim.give(held, STOP).record.seq > repeat
