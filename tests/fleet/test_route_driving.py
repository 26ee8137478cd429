"""The route mission and the fleet bridge, on the real controller and firmware."""

import json
import math
import random

import pytest
from course_rig import CART, FRAME, Vehicle, bend, course, site, stretch
from hypothesis import given, settings
from hypothesis import strategies as st

from paddock_core.blocks import Block
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.signals import Stop
from paddock_core.site.centreline import Centreline
from paddock_core.site.geodesy import LocalFrame
from paddock_core.site.route import Fix
from paddock_core.site.route import RoutePhase as Phase
from paddock_fleet_bridge import channels
from paddock_fleet_bridge.carried_map import check_map
from paddock_fleet_protocol.definition import Event, Position
from paddock_missions.route.trail import Trail
from paddock_ros import topics
from paddock_ros.topics import FOLLOW_PATH
from paddock_serial.bridge import UART

STRAIGHT = course("east", [(0, 0), (300, 0)])
RING = course("east", bend(0, 8, 8, -90, 270, 24), loop=True)
BENDS = [(0, 0), *bend(20, 12, 12, -90, 90), *bend(15, 29, 5, -90, -270), (30, 34)]
TOP_MPS, NOSE_M = CART.vehicle.top_speed_mps, CART.vehicle.nose_m
BRAKING_M = TOP_MPS**2 / (2 * CART.vehicle.brake_mps2)


def at_full_speed(*features, **how):
    cart = Vehicle(site(STRAIGHT, *features), **how).set_off()
    cart.until(lambda: cart.world.speed_mps > 0.98 * TOP_MPS)
    return cart


def metres_to_rest(cart):
    start = cart.world.pose
    cart.until(lambda: cart.world.speed_mps == 0, within_s=10)
    return start.distance_to(cart.world.pose)


def moves_off(cart):
    cart.until(lambda: cart.world.speed_mps > 1, within_s=6)


@pytest.mark.parametrize("late_s", [0, 0.15])
def test_the_cart_drives_a_course_in_one_go_on_odometry_that_drifts(late_s):
    flaws = {"world.wheel_size_error": 0.04, "world.gyro_drift_deg_s": 1.0, "sim.seed": 2}
    if late_s:
        flaws["route.fix_delay_s"] = CART.site.fix_delay_s
    delays_s = dict.fromkeys([FOLLOW_PATH.request, topics.MAP_TO_ODOM], late_s)
    cart = Vehicle(site(course("east", BENDS)), flaws, delays_s=delays_s).set_off()
    cart.until_phase(Phase.FINISHED)
    assert cart.stray_m() < 0.5
    assert (cart.halts(), min(speed for _, speed in cart.track)) == (1, 0)
    assert math.dist(cart.world.pose.point, BENDS[-1]) < 0.8
    by_odometry = cart.track[0][0].compose(cart.heard[topics.ODOM][-1].pose)
    assert by_odometry.distance_to(cart.world.pose) > 2


def test_the_mini_drives_a_course_too():
    small = site(course("east", [(x / 10, y / 10) for x, y in BENDS]))
    car = Vehicle(small, {"site.fix_noise_m": 0.005}, profile=Settings()).set_off()
    car.until_phase(Phase.FINISHED)
    assert (car.stray_m() < 0.08, car.halts()) == (True, 1)


@pytest.mark.parametrize(("percent", "kmh"), [(0, 10), (20, 8)])
def test_a_speed_zone_is_obeyed_from_its_start_less_the_reduction(percent, kmh):
    cart = Vehicle(site(STRAIGHT, stretch("speed_zone", 30, 45, limit_kmh=10)))
    cart.command("set_speed_reduction", percent=percent)
    cart.set_off().until(lambda: cart.world.pose.x > 70)
    in_zone = [speed * 3.6 for pose, speed in cart.track if 30 <= pose.x <= 45]
    assert (min(in_zone), max(in_zone)) == pytest.approx((kmh, kmh), rel=0.06)
    assert cart.world.speed_mps == pytest.approx(TOP_MPS * (1 - percent / 100), rel=0.03)


def test_a_reduction_of_100_percent_holds_it():
    cart = Vehicle(site(STRAIGHT))
    cart.command("set_speed_reduction", percent=100)
    assert cart.set_off().stays()
    assert "speed reduction" in cart.state.detail


def test_it_waits_at_a_zone_s_end_on_every_lap_even_across_the_seam():
    cart = Vehicle(site(RING, stretch("waiting_zone", 40, 50.1)), {"site.station_m": 25}).set_off()
    assert cart.result(cart.command("proceed")) == "refused"
    for _ in range(2):
        cart.until_phase(Phase.WAITING)
        assert cart.world.pose.distance_to(Pose()) < 0.8
        cart.command("emergency_stop")
        cart.command("resume")
        assert cart.stays()
        assert cart.result(cart.command("proceed")) == "done"
        moves_off(cart)
    assert cart.halts() == 2


def test_an_early_proceed_lets_it_through_that_zone_only():
    cart = at_full_speed(stretch("waiting_zone", 5, 40), stretch("waiting_zone", 40, 55))
    cart.command("proceed")
    cart.until_phase(Phase.WAITING)
    assert (cart.halts(), cart.world.pose.x) == (1, pytest.approx(54.6, abs=0.3))


def test_it_drives_on_only_once_both_kinds_of_stop_are_cleared():
    cart = at_full_speed()
    cart.command("emergency_stop")
    assert metres_to_rest(cart) < BRAKING_M
    cart.bus.publish(topics.RESET, None)
    assert cart.stays()
    cart.bus.publish(topics.ESTOP, Stop("tablet", "the stop button"))
    cart.command("resume")
    assert cart.stays()
    cart.bus.publish(topics.RESET, None)
    moves_off(cart)


def test_a_resume_is_enough_after_a_reboot_under_which_the_board_stayed_latched():
    cart = at_full_speed()
    cart.command("emergency_stop")
    metres_to_rest(cart)
    cart.boot(site(STRAIGHT))
    cart.command("set_course", course="east")
    cart.bus.publish(topics.RESET, None)
    assert cart.stays()
    assert {write.data for write in cart.heard[UART.send]} == {b"Q\0\0\0\0"}
    cart.command("resume")
    moves_off(cart)


@pytest.mark.parametrize("dead", ["route", "bridge"])
def test_it_halts_when_the_mission_or_the_bridge_dies(dead):
    cart = at_full_speed()
    cart.bus.kill(getattr(cart, dead))
    assert metres_to_rest(cart) < BRAKING_M + TOP_MPS * 1.5
    assert cart.stays()


def test_a_path_that_never_reaches_the_controller_is_sent_again():
    delays_s = {FOLLOW_PATH.request: 1e6}
    cart = Vehicle(site(STRAIGHT), delays_s=delays_s).set_off()
    assert cart.stays(1)
    delays_s[FOLLOW_PATH.request] = 0
    moves_off(cart)


def test_without_a_fix_it_halts_and_reports_no_position():
    cart = at_full_speed(changes={"faults.lose_fix_at_s": 7})
    cart.until(lambda: cart.said(Event))
    reported = len(cart.said(Position))
    assert metres_to_rest(cart) < BRAKING_M + TOP_MPS * 1.5
    assert cart.stays()
    assert (len(cart.said(Position)), "satellite fix" in cart.state.detail) == (reported, True)


def test_it_drives_on_when_the_fix_comes_back():
    cart = at_full_speed()
    receiver, cart.receiver = cart.receiver, None
    metres_to_rest(cart)
    cart.receiver = receiver
    moves_off(cart)


def test_a_wild_fix_does_not_steer_it():
    cart = at_full_speed()
    for _ in range(5):
        cart.run(0.5)
        cart.bus.publish(topics.FIX, Fix(cart.bus.now_s, FRAME.to_geodetic(cart.world.pose.x, 20)))
    cart.run(2)
    assert (cart.stray_m() < 0.15, cart.halts()) == (True, 0)


@pytest.mark.parametrize(("place", "why"), [((9, 5, 0), "off"), ((9, 0, math.pi), "facing")])
def test_it_does_not_start_off_the_course_or_against_it(place, why):
    parked = course("yard", [place[:2], Pose(*place).to_parent(5)])
    cart = Vehicle(site(parked, STRAIGHT)).set_off()
    assert cart.stays()
    assert why in cart.state.detail


def test_it_merges_from_beside_the_course():
    cart = Vehicle(site(course("yard", [(0, 2), (5, 2)]), STRAIGHT)).set_off()
    cart.until(lambda: cart.world.pose.x > 20)
    assert abs(cart.world.pose.y) < 0.1


def test_it_gives_up_ahead_of_a_turn_that_it_cannot_make():
    cart = Vehicle(site(course("east", [(0, 0), (70, 0), (0, 0.5)]))).set_off()
    cart.until_phase(Phase.FAILED)
    metres_to_rest(cart)
    assert (cart.world.pose.x < 68, cart.stray_m() < 0.2) == (True, True)
    (event,) = cart.said(Event)
    assert (event.code, "cannot keep within 2.5 m" in event.text) == ("ROUTE_FAILED", True)


def test_it_gives_up_when_it_is_stuck_and_tries_again_on_reset():
    wall = Block((NOSE_M + 0.1, -2, 5, 2), 1)
    cart = Vehicle(site(STRAIGHT), {"obstacle_stop.enabled": False, "route.retries": 1}, [wall])
    cart.set_off().until_phase(Phase.FAILED)
    assert "STALLED" in cart.state.detail
    cart.bus.publish(topics.RESET, None)
    cart.until_phase(Phase.DRIVING, within_s=2)


def test_it_takes_another_course_at_a_hole_boundary():
    fork = course("north", [(0, 0), *bend(45, 10, 10, -90, 0), (55, 20)])
    cart = at_full_speed(fork, stretch("hole", 0, 25, number=1))
    change = cart.command("set_course", course="north")
    cart.until(lambda: cart.state.course == "north")
    assert (cart.result(change), 25 < cart.world.pose.x < 28) == ("done", True)
    cart.until_phase(Phase.FINISHED)
    assert cart.stray_m("north") < 0.5


def test_at_the_end_of_its_last_hole_it_takes_a_new_course():
    short = course("short", [(0, 0), (10, 0)])
    cart = Vehicle(site(short, STRAIGHT, stretch("hole", 0, 10, "short", number=18)))
    cart.set_off("short").until_phase(Phase.FINISHED)
    cart.command("set_course", course="east")
    moves_off(cart)


def test_it_drives_on_after_a_swap_to_a_map_with_another_origin():
    cart = at_full_speed(stretch("hole", 0, 25, number=1))
    new = check_map(site(STRAIGHT, origin=(127.101, 37.101)))
    cart.command("load_map", version=2, sha256=new.sha256, url="http://server/2")
    cart.bus.publish(channels.FETCHED, channels.Fetched(cart.heard[channels.FETCH][0], new))
    cart.until(lambda: cart.world.pose.x > 50)
    assert (cart.halts(), cart.stray_m() < 0.15) == (1, True)


def test_the_scanner_stops_it_short_of_a_post_and_it_goes_on_when_the_way_is_free():
    cart = at_full_speed()
    clear = cart.scanner
    cart.scanner = type(clear)(cart.settings, [Block((40, 0.3, 40.3, 0.6), 1)])
    metres_to_rest(cart)
    cart.run(3)
    assert 1.0 < 40 - cart.world.pose.x - NOSE_M < 2.0
    cart.scanner = clear
    moves_off(cart)


def test_a_fence_beside_a_bend_does_not_stop_it():
    fence = Block((10.5, -20, 11, 40), 1)
    cart = Vehicle(site(RING), blocks=[fence]).set_off()
    cart.run(12)
    assert (cart.halts(), cart.world.contacts, cart.state.station_m > 25) == (0, 0, True)


def test_a_silent_scanner_allows_no_motion():
    cart = at_full_speed()
    cart.scanner = None
    assert metres_to_rest(cart) < BRAKING_M + TOP_MPS
    assert cart.stays()


@settings(max_examples=30)
@given(st.lists(st.floats(-0.2, 0.2), min_size=2, max_size=6), st.integers(0, 99))
def test_a_trail_keeps_to_any_drivable_course_that_was_surveyed_with_noise(curvatures, seed):
    rng, pose, points = random.Random(seed), Pose(), [(0.0, 0.0)]
    for curvature in curvatures:
        for _ in range(7):
            pose = pose.advance(2.0, curvature)
            points.append((pose.x + rng.gauss(0, 0.05), pose.y + rng.gauss(0, 0.05)))
    line = Centreline(points, loop=False)
    trail = Trail(line, Pose(), 0.0, CART)
    assert trail.lay(line.length_m - 0.4)
    assert max(abs(arc.curvature) for arc in trail.path.arcs) < CART.vehicle.max_curvature
    assert trail.path.length_m == pytest.approx(line.length_m, rel=0.1)
    assert all(line.locate(way.pose.point, 0.6) for way in trail.path.waypoints(1.0))


@pytest.mark.reference
@pytest.mark.parametrize("name", ["jp-1962", "mc-1929"])
def test_a_trail_goes_round_a_real_circuit(reference_data, name):
    (feature,) = json.loads((reference_data / f"tracks/{name}.geojson").read_bytes())["features"]
    places = feature["geometry"]["coordinates"]
    frame = LocalFrame(places[0][1], places[0][0])
    line = Centreline([frame.to_local(lat, lon) for lon, lat in places], loop=True)
    trail, driven_m = Trail(line, line.pose_at(0), 0.0, CART), 0.0
    while driven_m < line.length_m + 50:
        assert trail.lay(20)
        for way in trail.path.waypoints(1.0):
            assert line.locate(way.pose.point, 0.5)
            trail.take_up(way.pose)
        driven_m += 20
    assert trail.tip_m == pytest.approx(driven_m - line.length_m, abs=0.01 * line.length_m)
