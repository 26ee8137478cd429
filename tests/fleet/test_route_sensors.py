"""A vehicle judges its receiver, scanner and localisation by their quality, not only their age."""

import math
from dataclasses import replace

import numpy as np
import pytest
from course_rig import CART, FRAME, Vehicle, bend, course, site
from tour_rig import Floor, room

from paddock_core.geometry import Pose
from paddock_core.signals import StampedPose
from paddock_core.site.route import RoutePhase as Phase
from paddock_fleet_protocol.definition import Event, Position, Status
from paddock_ros import cdr, topics
from paddock_sim.tour.stage import draw_map
from paddock_sim.vehicle.receiver import Receiver

TOP_MPS = CART.vehicle.top_speed_mps
STOCK_DRIVER_UNANNOUNCED = {"route.heading": "enu", "site.heading": "compass"}
DEGREES = np.arange(-179, 181)
ROOM = draw_map("eg", room(9.0, 4.0), {"A": (1.0, 2.0), "B": (8.0, 2.0)}, {})


def straight(yaw_deg=0):
    return site(course("east", [(0, 0), Pose(yaw=math.radians(yaw_deg)).to_parent(300)]))


def at_full_speed():
    cart = Vehicle(straight()).set_off()
    cart.until(lambda: cart.world.speed_mps > 0.98 * TOP_MPS)
    return cart


def stays(cart, time_s=3):
    cart.until(lambda: cart.world.speed_mps == 0, within_s=6)
    start = cart.world.pose
    cart.run(time_s)
    return cart.world.pose == start


def moves_off(cart):
    cart.until(lambda: cart.world.speed_mps > 1, within_s=8)


def events(cart):
    return {event.code: event.text for event in cart.said(Event)}


def fastest_mps(cart):
    return max(speed for _, speed in cart.track)


class Spoilt:
    """A scanner whose ranges are changed by `spoil`, and then pass through a LaserScan."""

    def __init__(self, scanner, spoil, reach_m=None):
        self._scanner, self._spoil, self._reach_m = scanner, spoil, reach_m

    def look(self, truth):
        if scan := self._scanner.look(truth):
            ranges_m, codec = self._spoil(scan.ranges_m), topics.SCAN.codec
            scan = replace(scan, ranges_m=ranges_m, reach_m=self._reach_m or scan.reach_m)
            fields = codec.to_fields(scan) | {"range_min": 0.15}
            return codec.decode(cdr.encode(codec.type_name, fields))
        return None


@pytest.mark.parametrize(
    "spoil",
    [
        lambda _: np.where(DEGREES == 0, np.inf, np.nan),
        lambda ranges: np.where(abs(DEGREES) <= 60, 0.0, ranges),
        lambda ranges: np.where((DEGREES > 0) & (DEGREES < 90), np.nan, ranges),
        lambda ranges: ranges[DEGREES < -45],
        lambda ranges: ranges + np.inf,
        lambda ranges: np.where(DEGREES == 100, ranges, np.inf),
    ],
    ids=["one ray", "middle at 0", "left half", "no rays ahead", "covered", "one echo"],
)
def test_a_scan_that_does_not_cover_the_way_halts_the_cart_with_the_cause(spoil):
    cart = at_full_speed()
    clear, cart.scanner = cart.scanner, Spoilt(cart.scanner, spoil)
    assert stays(cart, 11)
    assert "the scan" in events(cart)["ROUTE_HELD"]
    cart.scanner = clear
    moves_off(cart)


@pytest.mark.parametrize("dropout", [0.7, 1.0])
def test_a_scanner_that_fails_from_boot_keeps_the_cart_where_it_is_with_the_cause(dropout):
    cart = Vehicle(straight(), {"site.scan_dropout": dropout}).set_off()
    cart.run(13)
    assert cart.world.pose.x < 0.5
    assert "no echo" in events(cart)["ROUTE_HELD"]


def test_a_fifth_of_its_rays_may_fail_at_no_cost():
    cart = Vehicle(straight(), {"site.scan_dropout": 0.2}).set_off()
    cart.run(12)
    assert (fastest_mps(cart) > 0.98 * TOP_MPS, events(cart)) == (True, {})


def test_with_a_reach_of_4_m_it_drives_no_faster_than_can_stop_within_that():
    cart = Vehicle(straight())
    cart.scanner = Spoilt(cart.scanner, lambda ranges: ranges, reach_m=4.0)
    cart.set_off().run(10)
    speed_mps, rules = fastest_mps(cart), CART.obstacle_stop
    stop_m = speed_mps * rules.delay_s + speed_mps**2 / (2 * CART.vehicle.brake_mps2)
    assert speed_mps > 1.5
    assert stop_m + rules.gap_m < 4


@pytest.mark.parametrize("yaw_deg", [0, 20, 38, 70, 89])
def test_a_compass_angle_read_as_a_yaw_stops_it_at_a_creep_with_the_cause(yaw_deg):
    cart = Vehicle(straight(yaw_deg), STOCK_DRIVER_UNANNOUNCED).set_off()
    cart.run(12)
    assert stays(cart, 1)
    assert fastest_mps(cart) < 0.7
    assert cart.stray_m() < 0.5
    assert any("route.heading" in text for text in events(cart).values())


def test_a_yaw_read_as_a_compass_angle_stops_it_too():
    cart = Vehicle(straight(30), {"route.heading": "compass", "site.heading": "enu"}).set_off()
    cart.until_phase(Phase.FAILED, within_s=12)
    assert (fastest_mps(cart) < 0.7, "route.heading" in cart.state.detail) == (True, True)


def test_where_both_conventions_agree_the_first_bend_shows_the_wrong_one():
    turn = Pose(yaw=math.pi / 4)
    points = [turn.to_parent(*point) for point in [(0, 0), *bend(30, 60, 60, -90, 0, 30)]]
    cart = Vehicle(site(course("east", points)), STOCK_DRIVER_UNANNOUNCED).set_off()
    cart.until_phase(Phase.FAILED, within_s=40)
    assert stays(cart)
    assert "route.heading" in cart.state.detail
    assert cart.stray_m() < 1


@pytest.mark.parametrize("convention", ["enu", "compass"])
def test_it_creeps_until_heading_and_travel_agree_and_reports_a_compass_heading(convention):
    cart = Vehicle(
        straight(120), {"route.heading": convention, "site.heading": convention}
    ).set_off()
    cart.until(lambda: cart.world.speed_mps > 0.7, within_s=8)
    assert 0.5 < cart.world.pose.distance_to(Pose()) < 3
    assert cart.said(Position)[-1].heading_deg == pytest.approx(330, abs=3)


@pytest.mark.parametrize("offset", [(0, 2.3), (0, -1.2), (1.5, 0), (30, 30)])
def test_a_jump_of_the_fix_halts_it_with_an_event_until_a_resume(offset):
    cart = at_full_speed()
    cart.receiver.offset = offset
    assert stays(cart)
    assert ("jumped" in events(cart)["ROUTE_FAILED"], cart.said(Status)[-1].stopped) == (True, True)
    cart.receiver.offset = 0, 0
    cart.bus.publish(topics.RESET, None)
    cart.command("set_course", course=None)
    cart.command("set_course", course="east")
    assert (stays(cart), cart.stray_m() < 0.15) == (True, True)
    cart.command("resume")
    moves_off(cart)


def test_a_step_too_small_for_a_jump_is_not_blamed_on_the_heading_alone():
    cart = at_full_speed()
    cart.receiver.offset = 0, 0.6
    assert stays(cart)
    assert "the fix has shifted" in events(cart)["ROUTE_FAILED"]


def test_a_fix_that_comes_back_elsewhere_is_a_jump_too():
    cart = at_full_speed()
    receiver, cart.receiver = cart.receiver, None
    assert stays(cart)
    cart.receiver, receiver.offset = receiver, (0, 2.3)
    assert (stays(cart), list(events(cart))) == (True, ["FIX_LOST", "ROUTE_FAILED"])


@pytest.mark.parametrize("name", ["east", None])
def test_a_cart_that_is_carried_while_it_waits_for_a_resume_raises_nothing(name):
    cart = Vehicle(straight())
    cart.command("set_course", course=name)
    cart.run(1)
    cart.receiver.offset = 20, 0
    cart.run(3)
    cart.set_off()
    moves_off(cart)
    assert events(cart) == {}


@pytest.mark.parametrize("kind_m", [4.0, 22.0])
def test_a_poor_fix_is_no_fix_and_it_drives_on_when_a_good_one_agrees_with_the_wheels(kind_m):
    cart = at_full_speed()
    good_m, cart.receiver.kind_m, cart.receiver.offset = cart.receiver.kind_m, kind_m, (0, 2.3)
    assert stays(cart)
    assert "deviation" in events(cart)["FIX_LOST"]
    assert "deviation" in cart.state.detail
    cart.receiver.kind_m, cart.receiver.offset = good_m, (0, 0)
    moves_off(cart)
    assert cart.stray_m() < 0.15


@pytest.mark.parametrize(
    ("variance", "kind", "deviation_m"),
    [(400.0, 1, 20.0), (400.0, 0, 20.0), (0.0, 0, None), (math.nan, 1, math.inf), (-1.0, 0, None)],
)
def test_the_covariance_of_a_fix_is_read(variance, kind, deviation_m):
    fields = {"position_covariance": [0, 0, 0, 0, variance, 0, 0, 0, 9e9]}
    data = cdr.encode(topics.FIX.codec.type_name, fields | {"position_covariance_type": kind})
    assert topics.FIX.codec.decode(data).deviation_m == deviation_m


def test_a_map_pose_with_no_orientation_has_no_yaw():
    data = cdr.encode(topics.MAP_POSE.codec.type_name, {"pose": {"orientation": {"w": 0.0}}})
    assert math.isnan(topics.MAP_POSE.codec.decode(data).pose.yaw)


def test_the_simulated_receiver_keeps_the_stock_driver_s_habits():
    exact = replace(CART.site, heading="compass", heading_noise_deg=0.0, fix_noise_m=0.0)

    def report(pose):
        return dict(Receiver(replace(CART, site=exact), FRAME).look(StampedPose(0.0, pose)))

    assert report(Pose())[topics.HEADING].yaw == pytest.approx(math.pi / 2)
    assert report(Pose())[topics.FIX].deviation_m == pytest.approx(0.018)
    assert list(report(Pose(yaw=math.pi / 2))) == [topics.FIX]


def touring():
    floor = Floor([Pose(1.0, 2.0)], ROOM, changes={"tour.dwell_s": 0})
    floor.until(lambda: floor.world.speed_mps(0) > 0.7, 20)
    return floor, floor.listen(0, topics.ROUTE_STATE)


@pytest.mark.parametrize("half_deg", [180, 60])
def test_indoors_a_scan_with_no_echo_from_the_walls_is_blind(half_deg):
    floor, states = touring()
    scan = floor.world.sensors.scan

    def failing(*how):
        whole = scan(*how)
        whole.ranges_m[abs(DEGREES) <= half_deg] = math.inf
        return whole

    floor.world.sensors.scan, start = failing, floor.world.pose(0)
    floor.run(4)
    assert floor.world.speed_mps(0) == 0
    assert floor.world.pose(0).distance_to(start) < 0.7
    assert (states[-1].phase, "no echo" in states[-1].detail) == (Phase.HELD, True)


@pytest.mark.parametrize("jump", [Pose(0, 0.8), Pose(yaw=0.7)])
def test_a_jump_of_the_map_pose_stops_a_tour_until_a_reset(jump):
    floor, states = touring()
    stops, sensors = floor.listen(0, topics.ESTOP), floor.world.sensors
    true, sensors.map_pose = sensors.map_pose, lambda truth: true(truth).compose(jump)
    floor.run(3)
    sensors.map_pose, halted = true, floor.world.pose(0)
    floor.run(3)
    assert (floor.world.pose(0), states[-1].phase) == (halted, Phase.FAILED)
    assert [(stop.local, "map pose" in stop.reason) for stop in stops] == [(True, True)]
    floor.robots[0].bus.publish(topics.RESET, None)
    floor.until(lambda: floor.world.speed_mps(0) > 0.5, 10)
