"""Ways, the players' pause and what the cart says of them, on the real controller and firmware."""

import math

import pytest
from course_rig import CART, Vehicle, bend, course, site, stretch

from paddock_core.signals import Battery
from paddock_core.site.route import RoutePhase as Phase
from paddock_fleet_bridge import channels
from paddock_fleet_bridge.carried_map import check_map
from paddock_fleet_protocol.definition import Ack, Event, Position, Status
from paddock_missions.route.mission import Route
from paddock_ros import topics

FEATURES = (
    course("east", [(0, 0), (200, 0)]),
    course("north", [(20, 0.5), *bend(30, 10.5, 10, -90, 0), (40, 60)]),
    course("ring", bend(0, 8, 8, -90, 270, 24), loop=True),
    *(stretch("hole", 0, 15, number=1), stretch("waiting_zone", 5, 12)),
    *(stretch("hole", 30, 45, "north", number=2), stretch("waiting_zone", 33, 40, "north")),
    stretch("hole", 50, 80, number=3),
)
MAP = site(*FEATURES)
EAST = "east", 0, 200, True
GENTLE_MPS2 = CART.vehicle.brake_mps2 / 2


def under_way(*legs, at_m=13, changes={}, **more):  # noqa: B006
    cart = Vehicle(MAP, {"site.station_m": at_m} | changes)
    assert cart.result(cart.give_way("w1", *legs, **more)) == "done"
    cart.command("resume")
    return cart


def until_doing(cart, doing, within_s=60):
    cart.until(lambda: cart.status.doing == doing, within_s)


def reason(cart, command_id):
    return [ack.reason for ack in cart.said(Ack) if ack.command_id == command_id][-1]


def test_it_drives_over_a_join_in_one_go_and_heeds_only_the_holes_that_are_played():
    cart = under_way(("east", 0, 20), ("north", 0, 50, True), at_m=0)
    until_doing(cart, "waiting")
    assert (cart.halts(), cart.status.course, cart.status.way_leg) == (1, "north", 1)
    assert cart.result(cart.command("proceed")) == "done"
    until_doing(cart, "at_end")
    end = cart.site.courses["north"].line.pose_at(50)
    assert cart.world.pose.distance_to(end) < 0.2
    assert (cart.status.way_id, cart.status.way_m) == ("w1", pytest.approx(70, abs=0.4))
    places = dict.fromkeys((each.course, each.hole) for each in cart.said(Position) if each.course)
    assert list(places) == [("east", None), ("north", None), ("north", 2)]
    assert cart.said(Event) == []


def test_a_way_that_passes_a_place_twice_is_driven_whole_also_by_a_mission_that_starts_again():
    cart = under_way(("ring", 0, 50), ("ring", 0, 40), at_m=1, changes={"site.course": "ring"})
    cart.until(lambda: (cart.state.way_m or 0) > 65)
    cart.bus.kill(cart.route)
    cart.run(4)
    cart.bus.add(route := Route(cart.settings))
    route.receive(topics.ROUTE_MAP, MAP.decode(), cart.bus.now_s)
    until_doing(cart, "at_end")
    assert cart.driven_m() == pytest.approx(89, abs=2)


def test_after_a_reboot_it_takes_the_rest_of_its_way_and_says_that_it_waits_for_a_resume():
    legs = ("ring", 0, 50), ("ring", 0, 40)
    cart = under_way(*legs, at_m=1, changes={"site.course": "ring"})
    cart.until(lambda: (cart.state.way_m or 0) > 65)
    cart.command("emergency_stop")
    until_doing(cart, "suspended")
    cart.run(3)
    cart.boot(MAP)
    assert (cart.status.way_id, cart.status.doing) == (None, "idle")
    assert cart.result(cart.give_way("w1", *legs, start_m=40)) == "done"
    assert cart.stays()
    assert (cart.status.doing, cart.status.way_leg) == ("suspended", 1)
    cart.command("resume")
    until_doing(cart, "at_end")
    assert cart.driven_m() == pytest.approx(89, abs=2)


def test_a_lost_server_suspends_a_way_and_a_new_way_does_not_lift_that():
    cart = under_way(EAST, changes={"fleet.comms_loss_stop_s": 3})
    until_doing(cart, "suspended", within_s=4)
    cart.run(2)
    assert cart.result(cart.give_way("w2", ("east", 10, 30))) == "done"
    assert (cart.stays(), cart.status.doing, cart.status.way_id) == (True, "suspended", "w2")


def test_a_new_way_waits_for_the_hole_s_end_and_is_taken_after_gentle_braking():
    cart = under_way(EAST, at_m=51)
    cart.until(lambda: cart.world.speed_mps > 3)
    change = cart.give_way("w2", ("east", 50, 110))
    cart.until(lambda: cart.world.pose.x > 79)
    assert (cart.result(change), cart.world.speed_mps > 5) == ("deferred", True)
    cart.until(lambda: cart.status.way_id == "w2")
    assert (cart.result(change), cart.hardest_mps2() < 1.25 * GENTLE_MPS2) == ("done", True)
    until_doing(cart, "at_end")
    assert cart.world.pose.x == pytest.approx(110, abs=0.2)


def test_a_withdrawal_with_halt_ends_the_way_where_there_is_no_boundary():
    cart = under_way(("east", 0, 200))
    cart.until(lambda: cart.world.speed_mps > 4)
    withdrawal = cart.command("set_way", way_id=None, halt=True)
    until_doing(cart, "idle", within_s=6)
    assert (cart.result(withdrawal), cart.status.way_id, cart.stays()) == ("done", None, True)
    assert cart.hardest_mps2() < 1.25 * GENTLE_MPS2


@pytest.mark.parametrize(
    ("legs", "more", "cause"),
    [
        ([("west", 0, 10)], {}, "no course 'west'"),
        ([("east", 0, 300)], {}, "within the 200.0 m"),
        ([("east", 0, 10), ("east", 30, 40)], {}, "20.0 m from the end"),
        ([("east", 100, 150)], {}, "not on that way"),
        ([("east", 0, 150)], {"start_m": 60}, "not on that way"),
        ([], {}, "needs `map_version` and `legs`"),
    ],
)
def test_a_way_that_it_cannot_drive_is_refused_and_the_old_one_stays(legs, more, cause):
    cart = Vehicle(MAP)
    cart.give_way("w1", EAST)
    refused = cart.give_way("w2", *legs, **more)
    cart.run(0.4)
    assert (cart.result(refused), cause in reason(cart, refused)) == ("refused", True)
    assert cart.status.way_id == "w1"


def test_a_new_map_waits_until_a_way_for_it_has_come_and_both_change_together():
    cart, new = Vehicle(MAP), check_map(site(*FEATURES, origin=(127.101, 37.101)))
    cart.give_way("w1", EAST)
    swap = cart.command("load_map", version=2, sha256=new.sha256, url="http://server/2")
    cart.bus.publish(channels.FETCHED, channels.Fetched(cart.heard[channels.FETCH][0], new))
    cart.run(1)
    assert (cart.result(swap), cart.status.map_version) == ("deferred", 1)
    legs = [{"course": "east", "from_m": 0, "to_m": 8}]
    cart.command("set_way", way_id="w2", map_version=2, legs=legs)
    cart.command("resume")
    until_doing(cart, "at_end")
    assert (cart.result(swap), cart.status.map_version, cart.status.way_id) == ("done", 2, "w2")
    assert cart.world.pose.x == pytest.approx(8, abs=0.2)


def test_a_course_and_a_way_replace_each_other():
    cart = Vehicle(MAP)
    cart.command("set_course", course="east")
    cart.command("set_way", way_id=None)
    cart.run(0.4)
    assert (cart.status.course, cart.status.way_id) == ("east", None)
    cart.give_way("w1", ("ring", 0, 20))
    cart.run(0.4)
    assert (cart.status.course, cart.status.way_id) == ("ring", "w1")
    cart.command("set_course", course=None)
    cart.run(0.4)
    assert (cart.status.course, cart.status.way_id, cart.status.doing) == (None, None, "idle")


def test_a_pause_brakes_gently_and_ends_only_on_go_on_which_lifts_no_stop():
    cart = under_way(EAST)
    cart.until(lambda: cart.world.speed_mps > 4)
    cart.command("pause")
    until_doing(cart, "paused", within_s=6)
    assert (cart.status.stopped, cart.hardest_mps2() < 1.25 * GENTLE_MPS2) == (False, True)
    cart.command("resume")
    cart.give_way("w2", EAST)
    assert cart.stays(12)
    cart.command("emergency_stop")
    cart.command("go_on")
    assert (cart.stays(), cart.status.doing, cart.status.paused) == (True, "suspended", False)
    cart.command("resume")
    cart.until(lambda: cart.world.speed_mps > 1, within_s=5)
    assert cart.said(Event) == []


@pytest.mark.parametrize(("volts_per_s", "charging"), [(0.0, False), (0.005, True)])
def test_at_a_charger_it_is_charging_only_if_its_charge_rises(volts_per_s, charging):
    cart = under_way(("east", 0, 14), goal="charger")
    until_doing(cart, "at_end")
    for tick in range(100):
        now_s = cart.bus.now_s + 0.2 * tick
        recovered_v = 11.3 - 0.2 * math.exp(-tick / 4)
        battery = Battery(now_s, recovered_v + volts_per_s * 0.2 * tick)
        cart.bridge.receive(topics.BATTERY, battery, now_s)
        cart.bridge.receive(topics.ROUTE_STATE, cart.state, now_s)
        cart.heard[channels.SEND] += [v for c, v in cart.bridge.tick(now_s) if c is channels.SEND]
    assert (cart.state.phase, cart.said(Status)[-1].charging) == (Phase.FINISHED, charging)
