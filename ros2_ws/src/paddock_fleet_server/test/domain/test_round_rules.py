"""Rounds: who leaves when, what they drive, and how they come home."""

import math
from dataclasses import replace
from itertools import pairwise

import pytest
from day_carts import CHARGER, LAST_CHARGER, club
from virtual_club import NORTH, Club, played
from virtual_fleet import fate

from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_fleet_server.domain.records import HoleRecord, RoundRecord, UsageRecord

V2, ALL_HOLES = "v2.1", ["A1", "A2", "B1", "B2"]
KINDS = (V2, "v1", "released", "vda5050")


def holes_stored(sim, cart):
    holes = sorted(sim.kept(HoleRecord), key=lambda each: each.left_ms)
    return [f"{each.course}{each.hole}" for each in holes if each.cart == cart.name]


def in_hole(sim, cart, course, hole):
    return lambda: (at := sim.cart(cart).position) and (at.course, at.hole) == (course, hole)


def test_carts_leave_as_they_stand_play_their_courses_and_queue_at_home_with_no_alarm():
    sim = Club(V2, V2, V2)
    start_s = sim.now.s + 10
    scheduled = sim.schedule(carts=sim.carts[::-1], in_s=10)
    assert [each.cart for each in scheduled.rounds] == ["c1", "c2", "c3"]
    assert (scheduled.warnings, scheduled.stopped) == ([], [])
    sim.until_home()
    assert [sim.left_s[c.name] - start_s for c in sim.carts] == pytest.approx([1, 21, 41], abs=1)
    assert [played(cart) for cart in sim.carts] == [ALL_HOLES] * 3
    assert [cart.pose.y for cart in sim.carts] == pytest.approx([0, -4, -8], abs=0.2)
    assert (sim.states(), sim.ever_alarmed()) == (["completed"] * 3, [])
    sim.run(3)
    assert not any(cart.orders.way for cart in sim.carts)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("loss", [0, 0.2])
def test_every_dialect_does_a_round_also_when_a_fifth_of_the_messages_is_lost(kind, loss):
    sim = Club(kind, kind, loss=loss)
    sim.schedule(in_s=5, interval_s=30)
    sim.run(4)
    assert sim.left_s == {}
    sim.until_home()
    assert [holes_stored(sim, cart) for cart in sim.carts] == [ALL_HOLES] * 2
    assert (sim.states(), sim.least_gap_m > 3.5) == (["completed"] * 2, True)
    assert loss or sim.ever_alarmed() == []


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("courses", ["A", "AA", "BA"])
def test_ways_lead_between_any_two_courses(kind, courses):
    sim = Club(kind)
    sim.schedule(courses)
    sim.until_home()
    expected = [f"{course}{hole}" for course in courses for hole in (1, 2)]
    assert holes_stored(sim, sim.carts[0]) == expected


@pytest.mark.parametrize("kind", KINDS)
def test_round_outlasts_a_restart_and_waits_for_a_resume_with_no_course_lost_or_doubled(kind):
    sim = Club(kind, kind)
    first = sim.carts[0]
    sim.schedule(interval_s=200)
    sim.until(in_hole(sim, first, "B", 1))
    sim.outage(12)
    sim.run(20)
    if kind != "v1":  # which cannot hear the server's silence
        where = first.pose
        sim.run(10)
        record = sim.day.round_of(sim.cart(first))
        assert (first.pose, sim.day.progress(record, sim.now).suspended) == (where, True)
        assert sim.cart(first).activity == "suspended"
    sim.resume()
    sim.until_home()
    assert [holes_stored(sim, cart) for cart in sim.carts] == [ALL_HOLES] * 2


@pytest.mark.parametrize("kind", KINDS)
def test_reboot_suspends_a_round_under_way_and_one_to_come(kind):
    sim = Club(kind, kind)
    sim.schedule(interval_s=40)
    sim.until(in_hole(sim, sim.carts[0], "A", 2))
    for cart in sim.carts:
        sim.reboot(cart)
    where = [cart.pose for cart in sim.carts]
    sim.run(60)
    assert [cart.pose for cart in sim.carts] == where
    assert {sim.view(cart).state for cart in sim.carts} == {"halted"} or kind == "v1"
    sim.resume()
    sim.until_home()
    assert [holes_stored(sim, cart) for cart in sim.carts] == [ALL_HOLES] * 2


@pytest.mark.parametrize("requests", [1, 3])
def test_carts_keep_their_interval_after_a_long_stop(requests):
    sim = Club(V2, V2, V2)
    sim.stop_all()
    if requests == 1:
        assert sim.schedule(interval_s=30).stopped == ["c1", "c2", "c3"]
    else:
        for number, cart in enumerate(sim.carts):
            sim.schedule(carts=[cart], in_s=30 * number)
    sim.run(130)
    assert (sim.left_s, sim.ever_alarmed()) == ({}, [("c1", "round_held")])
    sim.resume()
    sim.until(lambda: len(sim.left_s) == 3)
    assert [b - a for a, b in pairwise(sim.left_s.values())] == pytest.approx([30, 30], abs=2)
    assert sim.alarms() == []


def test_cart_with_no_round_never_moves_and_is_named_as_being_in_the_way():
    sim = Club(V2, V2, stuck_s=10)
    scheduled = sim.schedule(carts=sim.carts[1:])
    assert "stand in the way: c1" in scheduled.warnings[0]
    sim.run(15)
    assert "c1 stands in its way" in sim.day.progress(scheduled.rounds[0], sim.now).waits_for
    assert (sim.left_s, sim.alarms()) == ({}, [("c2", "round_held")])


def test_round_that_cannot_leave_lapses_with_an_alarm():
    sim = Club(V2, round_lapse_s=60)
    sim.stop_all()
    sim.schedule()
    sim.run(65)
    sim.resume()
    sim.run(10)
    assert (sim.left_s, sim.states(), sim.alarms()) == ({}, ["failed"], [("c1", "round_failed")])


@pytest.mark.parametrize("kind", [V2, "v1", "vda5050"])
def test_full_lane_moves_up_to_make_room_while_others_have_yet_to_leave(kind):
    sim = Club(*[kind] * 3, poses=[Pose(0, -y, NORTH) for y in (0, 54, 58)])
    first, second, third = sim.carts
    sim.schedule("A", interval_s=200)
    sim.until(lambda: sim.states()[0] == "completed", 190)
    sim.run(30)
    assert second.pose.y > third.pose.y > first.pose.y > -15
    sim.until_home()
    sim.run(60)
    assert [cart.pose.y for cart in sim.carts] == pytest.approx([0, -4.5, -9], abs=1.1)
    assert sim.least_gap_m > 3.5


def test_carts_of_two_lanes_take_turns_and_return_to_their_own():
    poses = [Pose(0, 0, NORTH), Pose(0, -20, NORTH), Pose(10, -8, NORTH)]
    sim = Club(V2, V2, V2, version=5, poses=poses)
    sim.schedule("A")
    sim.until_home()
    assert list(sim.left_s) == ["c1", "c3", "c2"]
    assert [round(cart.pose.x) for cart in sim.carts] == [0, 0, 10]


def test_low_cart_goes_by_the_charger_and_the_next_low_one_waits_for_it():
    sim = Club(V2, V2, V2)
    first, second, _ = sim.carts
    first.battery_pct = second.battery_pct = 10
    sim.run(6)
    assert "charger first: c1, c2" in sim.schedule("A", interval_s=5).warnings[0]
    sim.until(lambda: sim.cart(first).activity == "charging")
    sim.run(10)
    assert (list(sim.left_s), sim.states()[0]) == (["c1"], "charging")
    assert math.dist(first.pose.point, CHARGER) < 1
    sim.until_home()
    assert [played(cart) for cart in sim.carts] == [["A1", "A2"]] * 3
    assert min(cart.battery_pct for cart in sim.carts) > 20


@pytest.mark.parametrize("restart", [False, True])
def test_low_cart_charges_on_its_way_home_where_the_charger_lies_before_home(restart):
    sim = Club(V2, V2, V2, version=8)
    low, also_low, _ = sim.carts
    low.battery_pct = also_low.battery_pct = 12
    sim.run(6)
    sim.schedule("A", interval_s=5)
    sim.until(lambda: sim.cart(low).activity == "charging")
    assert math.dist(low.pose.point, LAST_CHARGER) < 1.5
    assert (played(low), sim.states()[0]) == (["A1", "A2"], "returning")
    if restart:
        sim.restart()
    sim.until_home()
    assert sim.states() == ["completed"] * 3
    assert [played(cart) for cart in sim.carts] == [["A1", "A2"]] * 3
    # The charger was not free for the second.
    assert (low.battery_pct > 20, also_low.battery_pct < 12) == (True, True)


@pytest.mark.parametrize(
    ("kind", "version", "battery_pct", "courses", "words"),
    [
        (V2, 1, 90, ["Z"], "no course 'Z'"),
        (V2, 1, 90, [], "1 to 12 courses"),
        (V2, 1, 90, ["A", "island"], "c1: no way leads to the start of 'island'"),
        (V2, 6, 21, ["A"], "21% charge, .* need 21%.* can reach no charger"),
        (V2, 1, 0, ["A"], "too little to reach a charger"),
        (V2, 8, 4, ["A"], "no charger lies on its way out"),
        ("v1", 2, 90, ["A"], "waiting zone, and its dialect has no proceed"),
        ("v1", 1, 90, ["ring"], "changes only where a course ends"),
        ("v1", 1, 10, ["A"], "can reach no charger"),
    ],
)
def test_round_that_cannot_be_done_is_refused_with_the_reason(
    kind, version, battery_pct, courses, words
):
    sim = Club(kind, version=version)
    sim.carts[0].battery_pct = battery_pct
    sim.run(6)
    with pytest.raises(InputError, match=words):
        sim.schedule(courses)
    assert sim.states() == []


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"in_s": -7200}, "milliseconds since 1970"),
        ({"in_s": 10**7}, "7 days ahead"),
        ({"interval_s": math.nan}, "interval_s must be"),
        ({"hole_s": 0}, "hole_s must be"),
    ],
)
def test_bad_request_for_rounds_is_refused(changes, words):
    with pytest.raises(InputError, match=words):
        Club(V2).schedule(**changes)


def test_cart_that_is_named_twice_or_is_off_the_roads_spoils_the_whole_request():
    sim = Club(V2, V2, poses=[Pose(0, 0, NORTH), Pose(30, 0, NORTH)])
    with pytest.raises(InputError, match="c1 is named twice"):
        sim.schedule(carts=sim.carts[:1] * 2)
    with pytest.raises(InputError, match="c2: it is over 4 m from every course"):
        sim.schedule()
    assert sim.states() == []


@pytest.mark.parametrize("kind", KINDS)
def test_round_under_way_can_gain_a_course_but_not_lose_the_one_begun(kind):
    sim = Club(kind)
    (record,) = sim.schedule("A").rounds
    sim.until(in_hole(sim, sim.carts[0], "A", 1))
    sim.run(1)
    with pytest.raises(InputError, match="played or begun A"):
        sim.day.rounds.change(record.id, "kim", sim.now, courses=["B"])
    sim.day.rounds.change(record.id, "kim", sim.now, courses=["A", "B"])
    sim.until_home()
    assert holes_stored(sim, sim.carts[0]) == ALL_HOLES


def test_scheduled_round_can_be_moved_and_cancelled():
    sim = Club(V2, V2)
    first, second = sim.schedule(in_s=5).rounds
    sim.day.rounds.change(first.id, "kim", sim.now, start_ms=sim.now_ms() + 30_000)
    sim.day.rounds.cancel(second.id, "kim", sim.now)
    sim.run(28)
    assert sim.left_s == {}
    sim.run(40)
    assert (list(sim.left_s), sim.states()) == (["c1"], ["playing", "cancelled"])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("how", ["cancel", "go_home"])
def test_cart_that_is_called_home_finishes_its_hole_and_plays_no_other_course(kind, how):
    sim = Club(kind)
    cart, (record,) = sim.carts[0], sim.schedule().rounds
    sim.until(in_hole(sim, cart, "A", 1))
    if how == "cancel":
        sim.day.rounds.cancel(record.id, "kim", sim.now)
    else:
        given = sim.command(cart, "go_home")
    xs = []
    while sim.cart(cart).position.hole == 1:
        assert cart.speed_mps > 0
        sim.run(1)
    sim.until(lambda: xs.append(cart.pose.x) or sim.doing() == {"home"})
    assert (max(xs) < 61, sim.states()) == (True, ["cancelled"])
    assert how == "cancel" or fate(given) == ("done", None)


@pytest.mark.parametrize("kind", KINDS)
def test_cart_on_a_course_of_its_own_goes_home_and_is_not_set_off_again(kind):
    sim = Club(kind, poses=[Pose(60, 0, -NORTH)], settings_pass_s=20)
    sim.command(sim.carts[0], "set_course", course="link")
    sim.run(5)
    sim.command(sim.carts[0], "go_home")
    sim.until_home()
    sim.run(45)
    assert sim.carts[0].pose.point == pytest.approx((0, 0), abs=0.5)


def test_course_that_a_person_gives_cancels_the_round():
    sim = Club(V2)
    sim.schedule()
    sim.until(in_hole(sim, sim.carts[0], "A", 1))
    sim.command(sim.carts[0], "set_course", course="A")
    sim.run(80)
    assert sim.carts[0].pose.point == pytest.approx((60, 0), abs=0.5)
    assert sim.states() == ["cancelled"]


def test_charge_takes_the_lowest_to_the_free_charger_where_it_stays():
    sim = Club(V2, V2, poses=[Pose(0, -4, NORTH), Pose(0, 0, NORTH)])
    sim.carts[1].battery_pct = 50
    sim.run(6)
    assert [cart.id for cart in sim.day.errand_order("charge")] == ["c2", "c1"]
    given = [sim.give(cart, "charge") for cart in sim.carts[::-1]]
    sim.run(130)
    assert list(map(fate, given)) == [("done", None), ("refused", "no charger is free")]
    assert (sim.carts[1].battery_pct, sim.cart(sim.carts[1]).activity) == (100, "charging")


def test_errand_that_has_no_way_and_a_way_from_a_person_are_refused():
    sim = Club(V2, poses=[Pose(310, 300, 0)])
    with pytest.raises(InputError, match="c1 cannot go home: no way leads to 'barn'"):
        sim.command(sim.carts[0], "go_home")
    with pytest.raises(InputError, match="plans ways itself"):
        sim.command(sim.carts[0], "set_way", way_id=None)


@pytest.mark.parametrize("kind", [V2, "released", "vda5050"])
def test_new_map_moves_the_rest_of_a_round(kind):
    sim, xs = Club(kind), []
    sim.schedule()
    sim.until(in_hole(sim, sim.carts[0], "A", 1))
    sim.publish_map(club(3), 3)
    sim.until(lambda: xs.append(sim.carts[0].pose.x) or sim.states() == ["completed"])
    assert (round(max(xs)), holes_stored(sim, sim.carts[0])) == (120, ALL_HOLES)


def test_new_map_that_lacks_a_course_fails_the_round_and_the_cart_comes_home():
    sim = Club(V2)
    sim.schedule()
    sim.until(in_hole(sim, sim.carts[0], "A", 1))
    sim.publish_map(club(4), 4)
    sim.until_home()
    assert (played(sim.carts[0]), sim.states()) == (["A1", "A2"], ["failed"])
    assert sim.alarms() == [("c1", "round_failed")]


@pytest.mark.parametrize("kind", [V2, "vda5050"])
def test_new_way_does_not_take_a_cart_out_of_its_waiting_zone(kind):
    sim = Club(kind, version=2)
    cart, (record,) = sim.carts[0], sim.schedule("A").rounds
    sim.until(lambda: sim.doing() == {"waiting"})
    where = cart.pose.point
    sim.day.rounds.change(record.id, "kim", sim.now, courses=["A", "B"])
    sim.run(40)
    assert (cart.pose.point, sim.doing()) == (pytest.approx(where), {"waiting"})
    sim.command(cart, "proceed")
    sim.until_home()


@pytest.mark.parametrize("seed", range(2))
def test_records_agree_with_the_truth_despite_loss_noise_and_a_restart(seed):
    sim = Club(V2, loss=0.2, seed=seed, use_pct_per_km=0)
    cart = sim.carts[0]
    cart.noise = lambda: sim.chance.gauss(0, 0.15)
    sim.schedule("ABAB")
    sim.until(in_hole(sim, cart, "B", 1))
    sim.outage(3)
    sim.until_home()
    sim.day.flush(sim.now)
    usage, (record,) = sim.kept(UsageRecord), sim.kept(RoundRecord)
    assert sum(each.distance_m for each in usage) == pytest.approx(cart.driven_m, rel=0.01)
    assert record.distance_m == pytest.approx(cart.driven_m, rel=0.01)
    # It reports whole percents.
    assert sum(each.used_pct for each in usage) == pytest.approx(cart.used_pct, abs=0.5)
    stored_s = [(h.left_ms - h.entered_ms) / 1000 for h in sim.kept(HoleRecord)]
    assert stored_s == pytest.approx([went - came for *_, came, went in cart.holes], abs=0.6)


@pytest.mark.parametrize("away_s", [1, 2, 3])
def test_charge_that_was_used_while_the_server_was_away_is_counted(away_s):
    sim = Club(V2, use_pct_per_km=0)
    cart = sim.carts[0]
    sim.schedule("AB")
    sim.until(in_hole(sim, cart, "A", 1))
    sim.day.flush(sim.now)
    cart.battery_pct -= 5
    sim.outage(away_s)
    for _ in range(10):
        sim.run(1)
        sim.day.flush(sim.now)
    assert sum(each.used_pct for each in sim.kept(UsageRecord)) > 4.5


@pytest.mark.parametrize("kind", KINDS)
def test_cart_a_little_past_home_is_not_sent_round_to_it(kind):
    sim = Club(kind, poses=[Pose(0, 1.6, NORTH)])
    given = sim.command(sim.carts[0], "go_home")
    sim.run(5)
    assert (sim.left_s, fate(given), sim.doing()) == ({}, ("done", None), {"home"})


def test_go_home_cancels_the_rounds_of_a_start_that_has_begun_but_no_later_one():
    sim = Club(V2, V2)
    sim.schedule(interval_s=100)
    sim.schedule(in_s=3600)
    sim.run(20)
    for cart in sim.carts:
        sim.command(cart, "go_home")
    assert "later round" in sim.day.errand_warnings([sim.cart(cart)], "go_home")[0]
    sim.until(lambda: sim.doing() == {"home"} and sim.carts[0].pose.y < 0)
    assert (sim.states(), sim.carts[1].holes) == (["cancelled"] * 2 + ["scheduled"] * 2, [])


def test_second_round_of_a_cart_that_is_out_follows_its_first():
    sim = Club(V2)
    sim.schedule("A")
    sim.run(30)
    sim.schedule("B")
    sim.until_home()
    assert (played(sim.carts[0]), sim.states()) == (ALL_HOLES, ["completed"] * 2)


def test_retired_cart_loses_its_rounds():
    sim = Club(V2, V2)
    sim.schedule()
    sim.run(10)
    for cart in sim.carts[:]:
        sim.site.retire(sim.cart(cart), sim.now)
        sim.carts.remove(cart)
    sim.run(30)
    assert (sim.states(), sim.alarms()) == (["cancelled"] * 2, [])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_mixed_fleet_gets_through_loss_a_restart_a_stop_and_a_closed_road(seed):
    sim = Club(*KINDS, V2, loss=0.2, seed=seed)
    sim.carts[0].battery_pct = 15
    sim.run(15)
    sim.schedule(interval_s=40)
    events = [lambda: sim.outage(12), sim.stop_all, lambda: sim.zone("closed", 25, -93, 32, -87)]
    for event in sim.chance.sample(events, 3):
        sim.run(sim.chance.randrange(20, 90))
        event()
        sim.run(30)
        sim.resume()
    for _ in range(40):
        sim.run(30)
        sim.resume(*[c for c in sim.carts if sim.cart(c).halted] or sim.carts[:1])
        for zone_id in list(sim.day.zones.open):
            sim.day.zones.end(zone_id, "kim", sim.now)
        for cart in [c for c in sim.carts if sim.cart(c).reported.get("road_reopened")]:
            sim.command(cart, "proceed")
        if not sim.day.rounds.open:
            break
    sim.until_home(60)
    assert [holes_stored(sim, cart) for cart in sim.carts] == [ALL_HOLES] * 5


def test_cart_that_charges_on_the_only_way_out_holds_up_those_behind_it():
    sim = Club(V2, V2, V2, version=7, stuck_s=10)
    sim.carts[0].battery_pct = 1
    sim.run(6)
    sim.schedule("A", interval_s=15)
    sim.until(lambda: sim.states()[0] == "playing")
    assert list(sim.left_s) == ["c1"]
    charged_s = sim.now.s
    sim.until_home()
    assert [sim.left_s[name] - charged_s for name in ("c2", "c3")] == pytest.approx([15, 30], abs=2)
    assert sim.ever_alarmed() == [("c1", "low_battery")]


def test_cart_ahead_is_in_the_way_also_beyond_the_seam_of_a_lane_that_is_a_loop():
    sim = Club(V2, V2, version=9, poses=[Pose(0, -3, NORTH), Pose(0, -20, NORTH)])
    assert "stand in the way: c1" in " ".join(sim.schedule(carts=sim.carts[1:]).warnings)
    sim.run(10)
    assert sim.left_s == {}
    sim.schedule(carts=sim.carts[:1])
    sim.until_home()
    assert [played(cart) for cart in sim.carts] == [ALL_HOLES] * 2


def test_lane_is_the_course_that_ends_at_home_and_not_the_one_that_begins_there():
    sim = Club(V2, V2, V2, version=10)
    sim.schedule()
    sim.until_home()
    assert (sim.states(), sim.ever_alarmed()) == (["completed"] * 3, [])


def test_low_cart_comes_home_as_it_is_if_the_queue_has_meanwhile_covered_its_charger():
    sim = Club(*[V2] * 4, version=11, poses=[Pose(0, -8 - 5 * n, NORTH) for n in range(4)])
    sim.schedule("A", interval_s=2)
    sim.until(in_hole(sim, sim.carts[3], "A", 1))
    sim.carts[3].battery_pct = 15
    sim.until_home(300)
    assert (sim.states(), sim.least_gap_m > 3.5) == (["completed"] * 4, True)


@pytest.mark.parametrize("kind", [V2, "vda5050"])
def test_charge_is_refused_to_a_cart_behind_a_parked_one(kind):
    sim = Club(kind, kind)
    with pytest.raises(InputError, match="c2 cannot charge: c1 is parked in its way"):
        sim.command(sim.carts[1], "charge")


@pytest.mark.parametrize(("courses", "warns"), [("BA", True), ("AB", False)])
@pytest.mark.parametrize("kind", [V2, "v1"])
def test_round_whose_way_between_courses_leads_through_home_has_a_warning(kind, courses, warns):
    warnings = Club(kind, version=8).schedule(courses).warnings
    assert ["leads through home" in each for each in warnings] == [True] * warns


def test_round_does_not_leave_long_after_its_start_when_the_clock_jumps():
    sim = Club(V2)
    (record,) = sim.schedule(in_s=3600).rounds
    sim.day.rounds.open[record.id] = replace(record, start_ms=sim.now_ms() - 7 * 3_600_000)
    sim.run(10)
    assert (sim.left_s, sim.states()) == ({}, ["failed"])


def test_cart_that_was_moved_by_hand_after_it_came_home_does_not_move_up():
    sim = Club(V2, V2, poses=[Pose(0, 0, NORTH), Pose(0, -20, NORTH)])
    back, later = sim.carts
    sim.schedule("A", carts=[back])
    sim.schedule("A", carts=[later], in_s=200)
    sim.until(lambda: sim.states()[0] == "completed")
    sim.run(10)
    back.pose = parked = Pose(0, -50, NORTH)
    sim.until(lambda: "c2" in sim.left_s)
    sim.run(20)
    assert back.pose == parked


def test_errand_that_never_reached_a_parked_cart_does_not_set_it_off_when_it_is_back():
    sim = Club(V2, poses=[Pose(0, 60, NORTH)])
    given = sim.command(sim.carts[0], "go_home")
    sim.loss = 1.0
    sim.run(120)
    sim.loss = 0.0
    sim.run(30)
    assert (sim.left_s, fate(given)) == ({}, ("superseded", "it was offline for too long"))


def test_cart_that_is_to_charge_queues_behind_one_that_is_about_to_leave():
    sim = Club(V2, V2, V2)
    sim.schedule("A", carts=sim.carts[:2], interval_s=40)
    sim.run(5)
    sim.command(sim.carts[2], "charge")
    sim.until(lambda: sim.cart(sim.carts[2]).activity == "charging", 90)
