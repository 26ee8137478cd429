"""Temporary zones, the players' pause, and the alarms of a day."""

import json
import math

import pytest
from day_carts import club
from virtual_club import NORTH, Club
from virtual_fleet import fate
from wire_cart import FRAME, V2Cart

from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_fleet_server.domain.records import HoleRecord, UsageRecord, ZoneRecord

V2, VDA = "v2.1", "vda5050"
ON_BACK, ON_A = (25, -93, 32, -87), (30, 75, 40, 85)


def ring(*corners):
    return [FRAME.to_geodetic(*corner)[::-1] for corner in corners]


def test_zone_reaches_carts_at_once_again_after_reboot_and_restart_and_ends_by_itself():
    sim = Club(V2, "v1", "released", VDA)
    cart, sent = sim.carts[0], len(sim.sent)
    zone = sim.zone("slow", *ON_A, for_s=30, limit_kmh=7.2)
    ((topic, payload),) = sim.sent[sent:]
    (told,) = json.loads(payload)["data"]["zones"]
    assert (topic, told["limit_mps"], told["left_s"]) == ("fleet/v2/east/c1/down/zones", 2, 30)
    assert (sim.day.zones.cannot_obey(), sim.day.zones.unconfirmed()) == (["c2", "c3"], ["c1"])
    sim.outage(2)
    sim.reboot(cart)
    sim.run(4)
    assert ([each.limit_mps for each in cart.orders.zones], sim.day.zones.unconfirmed()) == (
        [2],
        [],
    )
    sim.run(30)
    assert (cart.orders.zones, sim.day.zones.open) == ((), {})
    assert [each.ended_ms for each in sim.kept(ZoneRecord)] == [zone.until_ms]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"kind": "fast"}, "slow or closed"),
        ({"limit_kmh": None}, "needs limit_kmh"),
        ({"limit_kmh": math.nan}, "needs limit_kmh"),
        ({"kind": "closed"}, "goes with a slow zone"),
        ({"until_ms": 1_798_200_000}, "milliseconds since 1970"),
        ({"name": "a\nb"}, "one line"),
        ({"polygon": []}, "3 to 64 corners"),
        ({"polygon": ring((0, 0), (9, 0), (0, 0))}, "3 to 64 corners, not 2"),
        ({"polygon": ring(*((n, n * n) for n in range(70)))}, "not 70"),
        ({"polygon": ring((0, 0), (9, 9), (9, 0), (0, 9))}, "crosses itself"),
        ({"polygon": [[37.1, 127.1], [37.2, 127.1], [37.1, 127.2]]}, r"\[lon, lat\]"),
        ({"polygon": [[7.1, 27.1], [7.2, 27.1], [7.1, 27.2]]}, "far from the map"),
        ({"polygon": [[math.nan, 0], [1, 1], [0, 1]]}, "in degrees"),
    ],
)
def test_bad_zone_is_refused(changes, words):
    sim = Club()
    zone = {"kind": "slow", "polygon": ring((0, 0), (9, 0), (0, 9)), "limit_kmh": 5}
    with pytest.raises(InputError, match=words):
        sim.day.zones.add(**zone | {"until_ms": sim.now_ms() + 9} | changes, by="kim", now=sim.now)
    assert sim.kept(ZoneRecord) == []


def test_ring_of_a_geojson_file_with_heights_gives_the_same_zone():
    sim, corners = Club(), ring((0, 0), (9, 0), (0, 9))
    plain, exported = (
        sim.day.zones.add("closed", polygon, sim.now_ms() + 9, "kim", sim.now).polygon
        for polygon in (corners, [[*each, 31.5] for each in (*corners, corners[0])])
    )
    assert exported == plain


def test_there_are_at_most_32_zones():
    sim = Club()
    for _ in range(32):
        sim.zone("closed", *ON_A)
    with pytest.raises(InputError, match="32 zones already"):
        sim.zone("closed", *ON_A)


@pytest.mark.parametrize("kind", [V2, "v1", VDA])
@pytest.mark.parametrize("after_s", [0, 30])
def test_way_home_goes_round_a_closed_road(kind, after_s):
    sim, ys = Club(kind), []
    sim.schedule("A")
    sim.run(after_s)
    sim.zone("closed", *ON_BACK)
    sim.until(lambda: ys.append(sim.carts[0].pose.y) or sim.states() == ["completed"])
    assert (round(min(ys)), sim.ever_alarmed()) == (-98, [])


@pytest.mark.parametrize("command", ["round", "course"])
def test_vda_vehicle_waits_before_a_closed_road_until_it_is_open_and_a_person_says_proceed(command):
    sim = Club(VDA, poses=[Pose(0, 40, NORTH)], stuck_s=10)
    cart, zone = sim.carts[0], sim.zone("closed", *ON_A)
    sim.schedule("A") if command == "round" else sim.command(cart, "set_course", course="A")
    sim.run(60)
    assert (25 < cart.pose.x <= 27.1, sim.doing(), sim.alarms()) == (True, {"waiting"}, [])
    given = sim.command(cart, "proceed")
    sim.run(2)
    assert fate(given) == ("refused", "the road is still closed")
    sim.day.zones.end(zone.id, "kim", sim.now)
    sim.run(3)
    assert sim.cart(cart).reported["road_reopened"]
    sim.run(70)
    assert cart.pose.x <= 27.1
    sim.command(cart, "proceed")
    sim.until(lambda: cart.pose.x > 50, 20)


def test_new_map_does_not_set_off_a_vda_vehicle_that_waits_before_a_reopened_road():
    sim = Club(VDA, poses=[Pose(0, 40, NORTH)])
    cart, zone = sim.carts[0], sim.zone("closed", *ON_A)
    sim.schedule()
    sim.until(lambda: sim.doing() == {"waiting"})
    sim.day.zones.end(zone.id, "kim", sim.now)
    sim.run(3)
    sim.publish_map(club(3), 3)
    sim.run(40)
    assert (cart.pose.x <= 27.1, sim.cart(cart).reported.get("road_reopened")) == (True, True)
    sim.command(cart, "proceed")
    sim.until_home()


def test_vda_vehicle_is_slowed_by_a_zone():
    sim, speeds = Club(VDA), []
    cart = sim.carts[0]
    sim.zone("slow", *ON_A, limit_kmh=3.6)
    sim.schedule("A")
    sim.until(lambda: speeds.append((cart.pose.x, cart.speed_mps)) or cart.pose.x > 55)
    assert {speed for x, speed in speeds if 30 <= x <= 40} == {1}
    assert (max(speed for _, speed in speeds), sim.ever_alarmed()) == (5, [])


@pytest.mark.parametrize("zone", ["map", "slow", "closed"])
def test_cart_that_ignores_a_zone_has_an_alarm_while_it_is_inside(zone):
    sim = Club("v1")
    sim.carts[0].obeys_limits = zone != "map"
    if zone != "map":
        sim.zone(zone, 5, 75, 55, 85, limit_kmh=7.2 if zone == "slow" else None)
    sim.schedule("A")
    sim.until_home()
    kind = "in_closed_zone" if zone == "closed" else "too_fast"
    assert (sim.ever_alarmed(), sim.alarms()) == ([("c1", kind)], [])


def test_only_the_cart_at_the_head_of_a_jam_is_stuck():
    sim = Club(V2, V2, stuck_s=20)
    sim.schedule(interval_s=5)
    sim.run(20)
    sim.carts[0].blocked = True
    sim.run(40)
    assert [sim.cart(cart).activity for cart in sim.carts] == ["stuck", "queueing"]
    assert sim.ever_alarmed() == [("c1", "stuck")]
    sim.carts[0].blocked = False
    sim.run(4)
    assert (sim.doing(), sim.alarms()) == ({"driving"}, [])


def test_cart_behind_one_that_is_parked_on_the_road_is_stuck_and_says_why():
    sim = Club(V2, V2, poses=[Pose(0, 0, NORTH), Pose(30, 80, 0)], stuck_s=20)
    sim.schedule(carts=sim.carts[:1])
    sim.run(60)
    assert [alarm.text for alarm in sim.site.alarms] == ["it cannot go on: c2 stands in its way"]


def test_players_pause_outlasts_a_reboot_and_a_resume_and_only_a_long_one_is_an_alarm():
    sim = Club(V2, V2, long_pause_s=60, stuck_s=10)
    cart = sim.carts[0]
    sim.schedule(interval_s=5)
    sim.run(20)
    sim.command(cart, "pause")
    sim.run(30)
    assert [sim.cart(each).activity for each in sim.carts] == ["paused", "queueing"]
    assert sim.ever_alarmed() == []
    where = cart.pose
    sim.reboot(cart)
    sim.run(3)
    sim.resume(cart)
    sim.run(70)
    assert (cart.pose, sim.alarms()) == (where, [("c1", "stopped_by_players")])
    sim.command(cart, "go_on")
    sim.run(5)
    assert (sim.doing(), sim.alarms()) == ({"driving"}, [])


@pytest.mark.parametrize("kind", ["v1", "released", VDA])
def test_cart_with_no_pause_is_sent_none(kind):
    sim = Club(kind)
    assert fate(sim.command(sim.carts[0], "pause")) == ("unsupported", None)


def test_stop_by_the_players_is_an_alarm_until_the_resume():
    sim = Club(V2)
    sim.give(sim.carts[0], "emergency_stop")
    sim.day.stopped_by_players(sim.cart(sim.carts[0]), sim.now)
    sim.run(5)
    assert sim.alarms() == [("c1", "stopped_by_players")]
    sim.resume()
    assert sim.alarms() == []


def test_pace_counts_the_players_time_and_not_that_under_a_stop():
    sim = Club(V2, version=2, behind_pace_s=30)
    (record,) = sim.schedule("A", hole_s=40).rounds

    def behind_s():
        return sim.day.progress(sim.day.rounds.open[record.id], sim.now).behind_s

    assert behind_s() is None
    sim.until(lambda: sim.doing() == {"waiting"})
    before_s = behind_s()
    sim.stop_all()
    sim.run(100)
    assert (behind_s(), sim.alarms()) == (pytest.approx(-32, abs=3), [])
    sim.resume()
    sim.run(70)
    assert behind_s() == pytest.approx(before_s + 70, abs=3)
    assert sim.alarms() == [("c1", "behind_pace")]
    sim.command(sim.carts[0], "proceed")
    sim.until_home()
    assert sim.alarms() == []


def test_two_carts_that_drive_at_each_other_have_a_critical_alarm():
    sim = Club()
    one, other = V2Cart(sim, "one"), V2Cart(sim, "other")
    for _ in range(2):
        one.at(10, 80, 3, 90, "A")
        other.at(50, 80, 3, 270)
        sim.wait(1)
    assert sim.critical() == ["oncoming", "oncoming"]
    other.at(50, 70, 3, 180)
    sim.wait(1)
    assert sim.critical() == []


def test_course_of_its_own_counts_for_the_report_and_no_quarter_of_an_hour_is_straddled():
    sim = Club("v1", poses=[Pose(0, 40, NORTH)])
    cart = sim.carts[0]
    sim.wall_offset_ms += 880_000 - sim.now_ms() % 900_000
    sim.command(cart, "set_course", course="A")
    sim.run(20)
    before_m = cart.driven_m
    sim.run(40)
    sim.day.flush(sim.now)
    first, second = [each for each in sim.kept(UsageRecord) if each.distance_m]
    assert (second.from_ms - first.from_ms, second.from_ms % 900_000) == (900_000, 0)
    assert first.distance_m == pytest.approx(before_m, abs=5.1)
    assert first.distance_m + second.distance_m == pytest.approx(180, rel=0.01)
    stored_s = [(each.left_ms - each.entered_ms) / 1000 for each in sim.kept(HoleRecord)]
    assert stored_s == pytest.approx([went - came for *_, came, went in cart.holes], abs=1.01)


def test_unanswered_repeat_of_the_map_that_a_cart_carries_is_no_alarm():
    sim = Club(V2, settings_pass_s=10)
    sim.carts[0].listens_to = lambda topic: False
    sim.run(40)
    assert sim.ever_alarmed() == []
    sim.publish_map(club(2), 2)
    sim.run(40)
    assert sim.ever_alarmed() == [("c1", "command_timeout")]


def test_v1_cart_that_stands_after_a_reboot_is_said_to_need_a_resume():
    sim = Club("v1", stuck_s=10)
    sim.reboot(sim.carts[0])
    sim.run(5)
    sim.schedule()
    sim.run(20)
    assert ["may wait for a resume" in alarm.text for alarm in sim.site.alarms] == [True]


def test_pause_whose_answers_are_lost_is_confirmed_by_the_status():
    sim = Club(V2)
    cart, send = sim.carts[0], sim.carts[0]._send
    cart._send = lambda packet, truth: packet.topic.endswith("/ack") or send(packet, truth)
    for name in ("pause", "go_on"):
        given = sim.command(cart, name)
        sim.run(30)
        assert fate(given) == ("done", None)
    assert sim.ever_alarmed() == []
