"""Temporary zones, on the real controller and firmware."""

import random

import pytest
import shapely
from course_rig import CART, FRAME, Vehicle, bend, course, site, stretch

from paddock_core.site.centreline import Centreline
from paddock_core.site.route import TemporaryZone
from paddock_fleet_bridge import channels
from paddock_fleet_protocol.definition import Event, Zone, Zones
from paddock_missions.route.zones import Cover

EAST = course("east", [(0, 0), (300, 0)])
FORK = course("fork", [(0, 0), *bend(50, 4, 4, -90, 0), (54, 30)])
NOSE_M, TOP_MPS = CART.vehicle.nose_m, CART.vehicle.top_speed_mps
GENTLY_MPS2 = 1.25 * CART.vehicle.brake_mps2 / 2


def zone(from_x, to_x, limit_mps=None, left_s=3600):
    corners = (from_x, -2), (to_x, -2), (to_x, 0.5), (from_x, 0.5)
    ring = tuple(FRAME.to_geodetic(*corner) for corner in corners)
    return Zone("z", "slow" if limit_mps else "closed", ring, left_s, limit_mps)


def at_full_speed(*features, way=False):
    cart = Vehicle(site(EAST, *features))
    if way:
        cart.give_way("w1", ("east", 0, 300, True))
        cart.command("resume")
    else:
        cart.set_off()
    cart.until(lambda: cart.world.speed_mps > 0.98 * TOP_MPS)
    return cart


def before_a_closed_road(*features, left_s=3600, way=False):
    cart = at_full_speed(*features, way=way)
    cart.hear(Zones(1, (zone(53, 70, left_s=left_s),)))
    cart.until(lambda: cart.status.doing == "closed_road")
    return cart


def test_a_slow_zone_is_met_gently_and_obeyed_from_nose_to_tail():
    cart = at_full_speed()
    cart.hear(Zones(7, (zone(45, 55, 2.0),)))
    cart.until(lambda: cart.world.pose.x > 75)
    inside = [speed for pose, speed in cart.track if 45 - NOSE_M <= pose.x <= 55]
    assert (min(inside), max(inside)) == pytest.approx((2, 2), rel=0.07)
    assert (cart.hardest_mps2() < GENTLY_MPS2, cart.world.speed_mps > 5) == (True, True)
    assert cart.status.zones_seq == 7


@pytest.mark.parametrize("ends_by", ["time", "word"])
def test_after_a_slow_zone_s_end_it_speeds_up_only_at_a_hole_boundary(ends_by):
    cart = at_full_speed(stretch("hole", 0, 55, number=1))
    cart.hear(Zones(1, (zone(0, 300, 2.0, left_s=4 if ends_by == "time" else 3600),)))
    cart.run(4)
    assert cart.world.speed_mps == pytest.approx(2, rel=0.05)
    if ends_by == "word":
        cart.hear(Zones(2))
    since = len(cart.track)
    cart.until(lambda: cart.world.pose.x > 54.5)
    assert max(speed for _, speed in cart.track[since:]) < 2.1
    cart.until(lambda: cart.world.speed_mps > 4, within_s=5)
    assert cart.hardest_mps2() < GENTLY_MPS2


def test_after_a_slow_zone_s_end_it_speeds_up_after_a_standstill():
    cart = at_full_speed()
    cart.hear(Zones(1, (zone(0, 300, 2.0, left_s=4),)))
    cart.run(6)
    cart.command("pause")
    cart.until(lambda: cart.status.doing == "paused")
    cart.command("go_on")
    cart.until(lambda: cart.world.speed_mps > 4, within_s=7)


def test_zones_that_end_far_ahead_of_it_leave_no_trace():
    cart = at_full_speed()
    cart.hear(Zones(1, (zone(70, 80, 1.0, left_s=1), zone(75, 85, left_s=1))))
    cart.until(lambda: cart.world.pose.x > 90)
    assert cart.hardest_mps2() < 0.3


def test_it_waits_before_a_closed_road_until_that_has_ended_and_a_person_says_proceed():
    cart = before_a_closed_road(left_s=25)
    assert 0.3 < 53 - cart.world.pose.x - NOSE_M < 2
    assert (cart.hardest_mps2() < GENTLY_MPS2, cart.status.road_reopened) == (True, False)
    assert cart.result(cart.command("proceed")) == "refused"
    cart.until(lambda: cart.status.road_reopened, within_s=25)
    cart.command("emergency_stop")
    cart.command("resume")
    assert cart.stays()
    assert cart.result(cart.command("proceed")) == "done"
    cart.until(lambda: cart.world.speed_mps > 4, within_s=7)
    assert cart.said(Event) == []


@pytest.mark.parametrize(("name", "goes"), [("east", False), ("fork", True)])
def test_only_a_new_way_that_avoids_the_place_needs_no_proceed(name, goes):
    cart = before_a_closed_road(FORK, way=True)
    cart.hear(Zones(2, (zone(53, 70),) if goes else ()))
    cart.command("set_way", way_id=None)
    cart.run(1)
    cart.give_way("w2", (name, 40, 70))
    assert cart.stays() != goes


@pytest.mark.parametrize("span_m", [(-10, 25), (4, 4.5)], ids=["on it", "too near to halt"])
def test_caught_by_a_closed_zone_it_halts_and_leaves_slowly_on_proceed(span_m):
    cart = at_full_speed()
    here_m = cart.world.pose.x
    cart.hear(Zones(1, (zone(here_m + span_m[0], here_m + span_m[1]),)))
    cart.until(lambda: cart.status.doing == "closed_road", within_s=6)
    assert (cart.hardest_mps2() < GENTLY_MPS2, cart.stays()) == (True, True)
    since = len(cart.track)
    assert cart.result(cart.command("proceed")) == "done"
    cart.until(lambda: cart.world.speed_mps > 3)
    assert all(speed < 1.2 for pose, speed in cart.track[since:] if pose.x < here_m + span_m[1])


def test_a_mission_that_dies_before_a_closed_road_leaves_the_cart_stopped():
    cart = before_a_closed_road()
    cart.bus.kill(cart.route)
    cart.run(2)
    assert (cart.status.stopped, cart.status.doing) == (True, "suspended")


def test_an_overtaken_set_and_a_wrong_wall_clock_open_no_road():
    cart = before_a_closed_road()
    cart.hear(Zones(0))
    cart.bus.publish(channels.WALL_CLOCK, 4e9)
    cart.run(1)
    assert (cart.status.road_reopened, cart.bridge.dropped) == (False, {"overtaken": 1})


def test_a_closed_zone_just_past_a_loop_s_seam_halts_it():
    ring = course("east", bend(0, 8, 8, -90, 270, 24), loop=True)
    cart = Vehicle(site(ring), {"site.station_m": 25}).set_off()
    cart.hear(Zones(1, (zone(1, 3),)))
    cart.until(lambda: cart.status.doing == "closed_road")
    assert -2 < cart.world.pose.to_parent(NOSE_M)[0] < 1


@pytest.mark.parametrize("seed", range(20))
def test_the_stretches_are_where_the_line_is_in_the_zone_however_that_is_drawn(seed):
    rng = random.Random(seed)
    points, corners = ([(rng.uniform(0, 50), rng.uniform(0, 50)) for _ in range(7)] for _ in "ab")
    line, area = Centreline(points, seed % 2 == 1), shapely.make_valid(shapely.Polygon(corners))
    lats, lons = zip(*(FRAME.to_geodetic(*corner) for corner in corners), strict=True)
    found = Cover(line, FRAME).of([TemporaryZone(lats, lons, 0.0)])
    for station_m in (rng.uniform(0, line.length_m) for _ in range(100)):
        inside = shapely.contains_xy(area, *line.pose_at(station_m).point)
        assert any(each.holds(station_m) for _, each in found) == inside
