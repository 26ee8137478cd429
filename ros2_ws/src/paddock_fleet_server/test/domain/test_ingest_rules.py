import json
import random

import pytest
from virtual_fleet import EPOCH_MS, VirtualFleet
from wire_cart import V1Cart, V2Cart

from paddock_core.errors import InputError
from paddock_fleet_server.domain.limits import limits_from


def test_both_dialects_give_one_picture(sim, cart):
    assert cart.at(10, 20, speed=3, heading=90, course="east", hole=3) is None
    known = sim.cart(cart)
    assert (known.dialect.name, known.online, known.course) == (cart.dialect, True, "east")
    assert known.position.speed_mps == pytest.approx(3)
    assert (known.position.heading_deg, known.position.hole) == (90, 3)


def test_unknown_keys_are_ignored_and_a_missing_speed_is_unknown(sim, v2):
    assert v2.say("position", {"lat": 1, "lon": 2, "colour": "red"}, firmware="9") is None
    assert sim.cart(v2).position.speed_mps is None


def test_repeated_id_is_a_duplicate_within_the_window_only(sim, cart):
    assert cart.at(msg_id="m") is None
    assert sim.publish(*sim.last_uplink) == "duplicate"
    sim.wait(29, cart.at)
    assert cart.event("BUMPER", msg_id="m") == "duplicate"
    sim.wait(32, cart.at)
    assert cart.at(msg_id="m") is None


def test_two_carts_may_use_one_message_id(sim, kind):
    assert [kind(sim, name).at(msg_id="m", seq=1) for name in "ab"] == [None, None]


def test_reordered_positions_leave_the_newest(sim, cart):
    fates = [cart.at(x=n, seq=n, hole=n) for n in (1, 4, 2, 3, 5, 5)]
    assert fates == [None, None, "regression", "regression", None, "regression"]
    assert sim.cart(cart).position.hole == 5


def test_each_stream_has_its_own_sequence(v2):
    v2.at(seq=50)
    assert v2.say("status", {"battery_pct": 50}, seq=2) is None
    assert v2.say("status", {"battery_pct": 51}, seq=1) == "regression"


def test_late_bumper_event_is_taken(sim, cart):
    cart.at(seq=10)
    cart.event("DOOR", seq=11)
    assert cart.event("BUMPER", seq=3) is None
    assert {alarm.subject for alarm in sim.site.alarms} == {"DOOR", "BUMPER"}


def test_late_acknowledgement_is_taken(sim, cart):
    cart.at(seq=10)
    stop = sim.give(cart, "emergency_stop")
    cart.ack("another", seq=20)
    assert cart.answer(seq=11) is None
    assert stop.record.state == "done"


def test_v1_counter_wraps_within_one_session(sim, v1):
    assert [v1.at(seq=n) for n in (65534, 65535, 0, 1)] == [None] * 4
    assert v1.at(seq=65533) == "regression"
    assert sim.cart(v1).session.number == 1


def test_new_boot_id_starts_a_session_and_a_straggler_does_not(sim, v2):
    v2.at(seq=500, msg_id="m1")
    before = v2.boot_id
    v2.reboot()
    assert v2.at(seq=1, msg_id="m1", hole=1) is None
    assert v2.at(seq=501, boot_id=before, hole=9) == "regression"
    assert v2.event("BUMPER", seq=502, boot_id=before) is None
    assert v2.at(seq=2, hole=1) is None
    known = sim.cart(v2)
    assert (known.session.number, known.session.boot_id, known.position.hole) == (2, v2.boot_id, 1)
    assert sim.alarms() == [("new", "event")]


@pytest.mark.parametrize(("seq", "fate"), [(4000, "regression"), (3999, None)])
def test_jump_back_of_over_1000_starts_a_session(cart, seq, fate):
    cart.at(seq=5000)
    assert cart.at(seq=seq) == fate


@pytest.mark.parametrize(("silence_s", "fate"), [(59, "regression"), (60, None)])
def test_60_s_of_silence_starts_a_session(sim, cart, silence_s, fate):
    cart.at(seq=50)
    sim.wait(silence_s)
    assert cart.at(seq=1) == fate


def test_v1_will_starts_a_session(v1):
    v1.at(seq=50)
    v1.will()
    assert v1.at(seq=1) is None


def test_third_rising_regression_starts_a_session_in_v1_only(v1, v2):
    assert [v1.at(seq=n) for n in (50, 1, 2, 3, 4)] == [None, *["regression"] * 2, None, None]
    assert [v2.at(seq=n) for n in (50, 1, 2, 3, 4)] == [None, *["regression"] * 4]


@pytest.mark.parametrize("counters", [(3, 2, 1), (1, 2, 51, 3)])
def test_regressions_that_fall_or_are_interrupted_start_no_session(sim, v1, counters):
    for n in (50, *counters):
        v1.at(seq=n)
    assert sim.cart(v1).session.number == 1


def test_rebooted_v1_cart_may_use_its_message_ids_again(sim, v1):
    for n in range(1, 9):
        v1.at(seq=n, msg_id=f"m{n}")
    sim.wait(5)
    assert [v1.at(seq=n, msg_id=f"m{n}") for n in range(1, 6)][2:] == [None] * 3


POSITION = '{"t":"pos","id":"m","n":1,"ts":1798200000,"lat":%s,"lon":1}'


@pytest.mark.parametrize(
    ("topic", "payload", "reason", "facility"),
    [
        ("cart/east/c/up", "not json", "malformed", "east"),
        ("cart/east/c/up", "", "malformed", "east"),
        ("cart/east/c/up", '{"t":"pos"}', "malformed", "east"),
        ("cart/east/c/up", '{"x":' + "[" * 30_000, "malformed", "east"),
        ("cart/east/all/up", POSITION % 1, "malformed", "east"),
        ("fleet/v2/east/c/up/gossip", "{}", "malformed", "east"),
        ("cart/east/c/up", POSITION % 91, "invalid", "east"),
        ("cart/east/c/up", POSITION % "NaN", "invalid", "east"),
        ("cart/east/c/up", (POSITION % 1).ljust(65_537), "too_large", "east"),
        ("cart/north/c/up", POSITION % 1, "unknown_facility", None),
        ("cart/no way/c/up", POSITION % 1, "malformed", None),
    ],
    ids=lambda value: str(value)[:24],
)
def test_refused_message_is_kept_with_its_reason(sim, topic, payload, reason, facility):
    assert sim.publish(topic, payload.encode()) == reason
    sim.commit()
    (row,) = sim.rows
    assert (row["facility"], row["topic"], row["reason"]) == (facility, topic, reason)
    assert row["detail"]
    assert row["payload"][:1000] == payload.encode()[:1000]
    assert not sim.site.carts


def test_message_of_exactly_64_kib_is_taken(sim):
    assert sim.publish("cart/east/c/up", (POSITION % 1).ljust(65_536).encode()) is None


def test_flood_is_limited_and_only_counted_and_others_go_on(sim, v1, v2):
    assert [v2.at() for _ in range(150)] == [None] * 100 + ["rate_limited"] * 50
    assert v1.at() is None
    sim.commit()
    assert len(sim.rows) == 101
    sim.wait(1)
    assert v2.at() is None


def test_facility_that_another_server_runs_is_not_this_servers_to_count(sim):
    sim.fleet.served_elsewhere = {"north"}
    V2Cart(sim, "c", "north").at()
    assert sim.fleet.unplaced.received == 0


def test_retained_messages_from_last_week_make_nothing_live(sim, v2):
    v2.skew_ms = -7 * 86_400_000
    v2.hello(retain=True)
    v2.at(retain=True, seq=900)
    known = sim.cart(v2)
    assert (known.online, known.position, known.skew_ms) == (False, None, None)
    v2.skew_ms = 0
    assert v2.at(seq=1) is None
    v2.will(retain=True)
    assert known.online


def test_cart_whose_clock_is_an_hour_off_is_live_and_its_history_keeps_both_clocks(sim, cart):
    cart.skew_ms = -3_600_000
    cart.at()
    sim.wait(14)
    known = sim.cart(cart)
    assert (known.online, known.skew_ms) == (True, -3_600_000)
    assert sim.alarms() == [("c1", "skew")]
    sim.commit()
    assert sim.places[0][2:4] == (EPOCH_MS - 3_600_000, EPOCH_MS)
    cart.skew_ms = 0
    sim.wait(2, cart.at)
    assert sim.alarms() == []


def test_iso_time_is_read_with_its_offset(sim, v2):
    v2.at(ts="2026-12-25T21:00:01+09:00")
    assert sim.cart(v2).skew_ms == 1000


def test_facility_holds_10000_carts(sim):
    for number in range(10_000):
        sim.site.admit(f"c{number}")
    assert V2Cart(sim, "late").at() == "too_many_carts"
    assert V2Cart(sim, "c7").at() is None
    assert V2Cart(sim, "late", "west").at() is None


def test_traffic_is_kept_in_both_directions(sim, cart):
    cart.at()
    sim.give(cart, "emergency_stop")
    sim.commit()
    assert [row["direction"] for row in sim.rows] == ["up", "down"]
    assert sim.rows[1]["payload"] == sim.sent[0][1]


def test_rows_are_due_at_200_or_after_a_second(sim):
    carts, backlog = [V2Cart(sim, name) for name in "abc"], sim.fleet.backlog
    for cart in carts:
        cart.at()
    sim.commit()
    for number in range(199):
        carts[number % 3].at()
    assert (backlog.due(0.9), backlog.due(1.0)) == (False, True)
    carts[2].at()
    assert backlog.due(0.0)
    assert (sim.site.tally.stored, sim.site.tally.pending) == (3, 200)


@pytest.mark.parametrize("cap", [{"backlog_rows": 5}, {"backlog_mb": 0.00105}])
def test_full_backlog_sheds_the_oldest_telemetry_first(cap):
    sim = VirtualFleet(**cap)
    cart = V2Cart(sim, "c")
    cart.event("BUMPER")
    for _ in range(10):
        cart.at()
    sim.commit()
    assert [json.loads(row["payload"])["seq"] for row in sim.rows] == [1, 8, 9, 10, 11]
    assert sim.site.tally.dropped == {"backlog": 6}


def test_nothing_crosses_between_facilities(sim, kind):
    here, there = kind(sim, "c"), kind(sim, "c", "west")
    assert [here.at(seq=9, msg_id="m"), there.at(seq=1, msg_id="m")] == [None, None]
    whole, part = sim.stop_all()
    there.ack(whole.record.id)
    assert (there.commands(), sim.cart(there).stopped, part.record.state) == ([], False, "sent")


@pytest.mark.parametrize("seed", range(3))
def test_every_message_is_accounted_for_in_any_mix(seed):
    chance, sim = random.Random(seed), VirtualFleet(backlog_rows=20, messages_per_s=8)
    carts = [kind(sim, "c", site) for kind in (V1Cart, V2Cart) for site in ("east", "west", "far")]
    carts[0].at()
    acts = [
        lambda cart: cart.at(seq=chance.randrange(3000)),
        lambda cart: cart.event("X"),
        lambda cart: cart.will(),
        lambda _: sim.publish(*sim.last_uplink),
        lambda _: sim.publish(sim.last_uplink[0], chance.randbytes(9)),
    ]
    for number in range(999):
        chance.choice(acts)(chance.choice(carts))
        if number % 40 == 0:
            sim.wait(1)
        if number % 90 == 0:
            sim.commit()
    sim.commit()
    tallies = [sim.fleet.unplaced, *(site.tally for site in sim.fleet.facilities.values())]
    accepted = [row for row in sim.rows if row["direction"] == "up" and row["reason"] is None]
    assert sum(tally.received for tally in tallies) == 1000
    assert sum(tally.stored for tally in tallies) == len(accepted)
    assert {"backlog", "rate_limited", "duplicate", "malformed"} <= set(sim.site.tally.dropped)


def test_limits_are_set_by_name_and_checked():
    assert limits_from(["offline_after_s = 40"]).offline_after_s == 40
    with pytest.raises(InputError, match="outside its range"):
        limits_from(["offline_after_s=nan"])
    with pytest.raises(InputError, match="one of these keys"):
        limits_from(["offline=40"])
