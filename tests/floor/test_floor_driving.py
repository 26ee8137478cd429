"""Whole `service` robots on a simulated floor. benchmarks/floor.py runs the long sweeps."""

import math
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import shapely
from tour_rig import OFFICE, Floor, room

from paddock_core.errors import InputError
from paddock_core.geometry import Pose, clamp
from paddock_core.signals import Stop, Stops, Velocity
from paddock_core.site.route import RouteOrders, RoutePhase
from paddock_core.site.tour import Milestone
from paddock_floor.config import FloorConfig
from paddock_ros import topics
from paddock_sim.tour.fleet import HARD_CONFIG
from paddock_sim.tour.stage import draw_map

pytestmark = pytest.mark.slow

NO_KEY = FloorConfig()
LINE = draw_map("line", room(9, 4), {"west": (1.5, 2), "east": (7.5, 2)})
STOPPED = Stops((Stop("tablet", "ESTOP"),))
ON_THE_STOPS = [Pose(0, 0, 1), Pose(1.5, 2.03, -0.5), Pose(3.47, 0, 3)]


def test_in_the_hard_case_every_stop_is_served_and_the_robots_take_turns_to_give_way():
    floor = Floor(3)
    floor.run(150, floor.scorer.look)
    score = floor.scorer.score()
    assert (score.contacts, score.double_occupancies) == (0, 0)
    assert min(score.stops_by_robot.values()) >= 5
    assert score.mean_wait_s <= 5.7
    assert 0 < max(score.fallbacks.values()) <= 0.45 * sum(score.fallbacks.values())
    for places in floor.told(Milestone.SERVED).values():
        assert "".join(places) in "ABC" * 9


def test_with_no_radio_robots_drive_exactly_as_with_no_key_and_still_leave_a_ring():
    deaf, keyless = Floor(ON_THE_STOPS, loss=1.0), Floor(ON_THE_STOPS, config=NO_KEY)
    answers, commands = deaf.listen(0, topics.FLOOR_ANSWER), []
    for floor in (deaf, keyless):
        commands.append([floor.listen(robot, topics.CMD_VEL) for robot in range(3)])
        floor.run(35)
    assert answers
    assert commands[0] == commands[1]
    assert deaf.scorer.events == keyless.scorer.events
    assert min(deaf.scorer.score().stops_by_robot.values()) >= 2


def test_the_default_clearance_does_not_lock_a_ring():
    floor = Floor(ON_THE_STOPS, config=replace(HARD_CONFIG, clearance_m=2.0))
    floor.until(lambda: min(floor.scorer.score().stops_by_robot.values()) >= 2, 40)


def test_two_that_meet_head_on_get_round_each_other():
    floor = Floor([Pose(1.5, 2, 0), Pose(7.5, 2, math.pi)], LINE, config=NO_KEY)
    floor.until(lambda: min(floor.scorer.score().stops_by_robot.values()) >= 2, 60)


def test_of_two_that_meet_in_a_corridor_of_one_lane_one_backs_off():
    starts = [Pose(1.2, 1.2, 0.3), Pose(12.9, 3.9, math.pi)]
    floor = Floor(starts, OFFICE, config=NO_KEY, changes={"tour.stops": " post, LAB"})
    floor.until(lambda: min(floor.scorer.score().stops_by_robot.values()) >= 2, 150)
    assert floor.told(Milestone.BACKED_OFF) == {0: ["Lab"]}


@pytest.mark.parametrize("config", [NO_KEY, replace(HARD_CONFIG, wait_s=8.0)])
def test_a_stop_on_which_a_robot_has_broken_down_is_given_up_one_metre_away(config):
    starts = [Pose(1.5, 2, 0), Pose(7.5, 2, 0)]
    floor = Floor(starts, LINE, config=config, changes={"tour.patience_s": 8})
    floor.robots[1].bus.publish(topics.STOPS, STOPPED)
    floor.until(lambda: len(floor.told(Milestone.SERVED)[0]) == 2, 70)
    assert floor.told(Milestone.SERVED)[0] == ["west", "west"]
    assert floor.told(Milestone.FELL_BACK) == {0: ["east"]}
    turned = [m for m in floor.scorer.events if m.event.milestone is Milestone.SET_OFF][-1]
    assert math.dist(turned.truth.point, (7.5, 2)) == pytest.approx(1.0, abs=0.1)


@pytest.mark.parametrize("config", [NO_KEY, HARD_CONFIG])
def test_three_flat_robots_share_two_chargers_and_go_on_with_their_tour(config):
    stops, chargers = {"a": (2, 5), "b": (6, 5)}, {"1": (2, 1), "2": (6, 1)}
    starts = [Pose(1.5, 3, -1), Pose(3, 3, -2), Pose(4.2, 3.2, 3)]
    low = {"site.battery_pct": 15, "site.charge_min": 0.3}
    floor = Floor(starts, draw_map("m", room(8, 6), stops, chargers), config=config, changes=low)
    floor.until(lambda: len(floor.told(Milestone.SERVED)) == 3, 120)
    assert len(floor.told(Milestone.CHARGED)) == 3
    assert {at for (at,) in floor.told(Milestone.CHARGED).values()} == {"1", "2"}
    assert min(robot.battery.charge_pct for robot in floor.robots) > 85


def test_a_charger_that_gives_nothing_is_left_for_another():
    map_file = draw_map("m", room(8, 4), {"a": (4, 3)}, {"1": (2, 1), "2": (6, 1)})
    changes = {"site.battery_pct": 15, "site.charge_min": 10_000, "tour.charge_timeout_s": 5}
    floor = Floor([Pose(1, 1, 0)], map_file, changes=changes)
    floor.until(lambda: floor.told(Milestone.CHARGING)[0] == ["1", "2"], 40)


def test_a_stop_halts_the_tour_frees_its_claim_and_loses_no_stop():
    floor = Floor([Pose(4, 2, math.pi)], LINE)
    states, wishes = floor.listen(0, topics.ROUTE_STATE), floor.listen(0, topics.FLOOR_WISH)
    floor.until(lambda: floor.world.speed_mps(0) > 0.5, 5)
    floor.robots[0].bus.publish(topics.STOPS, STOPPED)
    floor.run(3)
    assert (states[-1].phase, states[-1].detail) == (RoutePhase.HELD, "stopped by tablet: ESTOP")
    assert (floor.world.speed_mps(0), wishes[-1].resources) == (0, ())
    floor.robots[0].bus.publish(topics.STOPS, Stops())
    floor.until(lambda: floor.told(Milestone.SERVED)[0] == ["west"], 15)


def test_in_a_fleet_it_waits_for_a_resume_obeys_a_speed_reduction_and_takes_a_new_map():
    floor = Floor([Pose(4, 2, math.pi)], LINE, changes={"fleet.broker": "unused"})
    bus, states = floor.robots[0].bus, floor.listen(0, topics.ROUTE_STATE)

    def top_speed_mps(orders, time_s):
        speeds_mps = []
        for _ in range(5 * time_s):
            bus.publish(topics.ROUTE_ORDERS, orders)
            floor.run(0.2, lambda: speeds_mps.append(abs(floor.world.speed_mps(0))))
        return max(speeds_mps)

    assert top_speed_mps(RouteOrders(), 2) == 0
    assert top_speed_mps(RouteOrders("", 50, True), 3) == pytest.approx(0.4, abs=0.01)
    bus.publish(topics.ROUTE_MAP, draw_map("new", room(9, 4), {"north": (3, 3)}).decode())
    top_speed_mps(RouteOrders("", 0, True), 8)
    assert states[-1].detail == "serving north"
    bus.publish(topics.ROUTE_MAP, "{}")
    top_speed_mps(RouteOrders("", 0, True), 1)
    assert states[-1].detail.startswith("the map cannot be used")


@pytest.mark.parametrize("guarded", [True, False])
def test_robots_that_are_steered_at_each_other_touch_only_with_the_obstacle_stop_off(guarded):
    changes = {"obstacle_stop.enabled": guarded, "fleet.broker": "so that the missions stay held"}
    floor = Floor(3, draw_map("m", room(3.5, 3), {"a": (1, 1)}), config=NO_KEY, changes=changes)
    rng, world, driven_m = Random(1), floor.world, 0.0
    for _ in range(16 if guarded else 4):
        speeds_mps = [rng.choice((-0.8, 0.8)) for _ in floor.robots]
        for _ in range(25):
            for number, (robot, speed_mps) in enumerate(zip(floor.robots, speeds_mps, strict=True)):
                ahead_m, left_m = world.pose(number).to_local(*world.pose(number - 1).point)
                curvature = clamp(6 * left_m / math.hypot(ahead_m, left_m), -2, 2)
                robot.bus.publish(topics.TELEOP, Velocity(speed_mps, speed_mps * curvature))
                driven_m += abs(world.speed_mps(number)) / 10
            floor.run(0.1)
    assert driven_m > 5
    assert bool(world.contacts) != guarded


def test_scans_and_gaps_agree_with_shapely():
    rng, touched = np.random.default_rng(2), 0
    walls = shapely.Polygon(*room(9, 4)).boundary
    exact = {"site.scan_noise_m": 0, "site.scan_dropout": 0}
    for _ in range(20):
        starts = [Pose(*rng.uniform((0.7, 0.7, -3), (1.8, 1.8, 3))) for _ in range(2)]
        floor = Floor(starts, LINE, config=NO_KEY, changes=exact)
        floor.world.step()
        own, other = (shapely.Polygon(floor.settings.vehicle.corners(pose)) for pose in starts)
        gap_m = min(own.distance(other), own.distance(walls), other.distance(walls))
        assert floor.world.closest_m == pytest.approx(gap_m, abs=1e-4)
        assert len(floor.world.contacts) == (gap_m == 0)
        touched += gap_m == 0
        ranges_m = floor.world.sensors.scan(0, starts[0].yaw, 0.0).ranges_m
        for ray in range(0, 360, 17):
            aim = Pose(*own.centroid.coords[0], starts[0].yaw + math.radians(ray - 179))
            beam = shapely.LineString([aim.point, aim.to_parent(20)])
            hits = beam.intersection(walls.union(other.boundary))
            true_m = own.centroid.distance(hits)
            assert ranges_m[ray] == pytest.approx(true_m if true_m >= 0.15 else math.inf, abs=1e-3)
    assert 0 < touched < 20


def test_two_robots_beside_one_stop_count_as_one_double_occupancy():
    floor = Floor([Pose(1.2, 2, math.pi), Pose(1.8, 2, 0)], LINE, changes={"fleet.broker": "held"})
    floor.run(2, floor.scorer.look)
    assert floor.scorer.score().double_occupancies == 1


@pytest.mark.parametrize(
    ("stops", "names", "cause"),
    [
        ({"a": (1, 1)}, "a, b", "names 'b', but the map's stops are a"),
        ({"a": (1, 1), "A ": (2, 2)}, "*", "two places"),
        ({"a": (1, 1), "b": (20, 1)}, "*", "'b' lies outside"),
        ({"a": (1, 1), "b": (0.1, 0.1)}, "*", "no room to stand on 'b'"),
        ({"a": (1, 1), "b": (7, 1)}, "*", "no way from 'a' to 'b'"),
        ({}, "*", "no stop"),
    ],
)
def test_a_tour_that_cannot_be_driven_is_refused_at_the_start(stops, names, cause):
    wall = [(4, 0.5), (4.2, 0.5), (4.2, 3.5), (4, 3.5)]
    with pytest.raises(InputError, match=cause):
        Floor(1, draw_map("m", [*room(9, 4), wall], stops), changes={"tour.stops": names})
