"""Carts that meet, with nothing but their scanners and their map, or with the server's headway."""

import pytest
from course_rig import CART, BlockScanner, Vehicle, bend, course, site
from meeting_carts import RUN_UP_M, Case, Meeting, merge_map

from paddock_core.blocks import Block
from paddock_core.site.site_map_file import parse_site_map
from paddock_fleet_protocol.definition import Event, Headway, Status
from paddock_missions.route.merges import Merges

STRAIGHT = site(course("east", [(0, 0), (300, 0)]))
TOP_MPS, LENGTH_M = CART.vehicle.top_speed_mps, CART.vehicle.length_m


def merges(name, *courses):
    return Merges(parse_site_map(site(*courses)), CART.vehicle).of_course(name)


@pytest.mark.parametrize("angle_deg", [8, -20, 55, -90, 120])
@pytest.mark.parametrize("shape", ["join", "shared", "cross"])
def test_both_roads_find_one_merge_and_exactly_one_has_the_other_on_its_right(angle_deg, shape):
    found = Merges(parse_site_map(merge_map(angle_deg, shape)), CART.vehicle)
    (main,), (side,) = found.of_course("main"), found.of_course("side")
    assert (main.from_right, side.from_right) == (angle_deg > 0, angle_deg < 0)
    assert abs(main.other_mark) == pytest.approx(RUN_UP_M - side.station_m, abs=0.01)
    assert abs(side.other_mark) == pytest.approx(RUN_UP_M - main.station_m, abs=0.01)


def test_forks_near_lanes_oncoming_and_following_roads_are_no_merges():
    others = (
        course("fork", [(20, 0), (40, 0), (60, 20)]),
        course("lane", [(60, -10), (70, -1.9), (120, -1.9)]),
        course("back", [(200, 10), (170, 0), (140, 0)]),
        course("next", [(200, 0), (260, 0)]),
    )
    assert merges("east", course("east", [(0, 0), (200, 0)]), *others) == []


def test_a_merge_is_found_at_a_loop_s_seam_and_where_a_course_crosses_itself():
    ring = course("ring", bend(0, 15, 15, -90, 270, 48), loop=True)
    (merge,) = merges("spur", ring, course("spur", [(-30, -30), (0, 0)]))
    assert merge.other_to_mark_m.max() > 25
    eight = course("eight", [(-50, 0), (20, 0), (20, 20), (0, 20), (0, -50)])
    assert [merge.from_right for merge in merges("eight", eight)] == [False, True]


def test_level_carts_at_top_speed_merge_one_after_the_other():
    least_m, through, _ = Case(20, starts_m=(15.0, 15.0)).play()
    assert (least_m > 1, through) == (True, True)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [*range(20), 46, 131])
def test_two_carts_get_through_a_merge_untouched_whatever_their_timing(seed):
    least_m, through, _ = Case.drawn(seed).play()
    assert (least_m > 0.5, through) == (True, True)


@pytest.mark.slow
@pytest.mark.parametrize("angle_deg", [20, -20, 90, -45])
@pytest.mark.parametrize("jam_m", [4, 9])
def test_two_queues_behind_a_paused_cart_get_through_a_merge(angle_deg, jam_m):
    starts = [
        ("main", RUN_UP_M + jam_m),
        *((name, m) for m in (36, 30) for name in ("main", "side")),
    ]
    meeting = Meeting(merge_map(angle_deg, "shared"), starts)
    meeting.carts[0].command("pause")
    for cart, (name, _) in zip(meeting.carts, starts, strict=True):
        cart.set_off(name)
    meeting.run(30)
    meeting.carts[0].command("go_on")
    assert meeting.until(lambda: min(cart.world.pose.x for cart in meeting.carts) > 5)
    assert meeting.least_m > 0.3


@pytest.mark.slow
@pytest.mark.parametrize("parked", ["main", "side"])
def test_a_cart_that_is_parked_just_short_of_a_merge_does_not_block_the_other_road(parked):
    other = {"main": "side", "side": "main"}[parked]
    meeting = Meeting(merge_map(30, "shared"), [(parked, RUN_UP_M - 6.5), (other, 30)])
    cart = meeting.carts[1].set_off(other)
    assert meeting.until(lambda: cart.world.pose.x > 5, within_s=40)
    assert meeting.least_m > 0.5


@pytest.mark.slow
def test_a_post_just_beside_the_other_road_does_not_block_a_merge():
    cart = Vehicle(merge_map(90, "shared"), {"site.station_m": 30})
    cart.scanner = BlockScanner(cart.settings, [Block((-1.1, -1.2, -1.0, -1.0), 1)])
    cart.set_off("main").until(lambda: cart.world.pose.x > 5, within_s=40)


@pytest.mark.slow
@pytest.mark.parametrize("gap_m", [4, 9, 16])
def test_with_no_headway_it_does_not_touch_a_leader_that_stops_dead(gap_m):
    meeting = Meeting(STRAIGHT, [("east", gap_m), ("east", 0)])
    leader, follower = (cart.set_off() for cart in meeting.carts)
    assert meeting.until(lambda: follower.world.speed_mps > 0.95 * TOP_MPS)
    leader.command("emergency_stop")
    meeting.run(8)
    assert (meeting.least_m > 1, follower.world.speed_mps) == (True, 0)


def behind(x_m, changes={}, named=True):  # noqa: B006
    """A cart on a way, and a `run` that tells it of a leader whose tail stands there."""
    cart = Vehicle(STRAIGHT, changes)
    cart.scanner = BlockScanner(cart.settings, [Block((x_m, -0.6, x_m + LENGTH_M, 0.6), 1)])
    cart.give_way("w1", ("east", 0, 300))
    cart.command("resume")

    def run(time_s):
        for _ in range(time_s):
            gap_m = x_m + CART.vehicle.tail_m - cart.world.pose.x
            cart.hear(Headway("ahead", 1, "c2", gap_m, 0.0) if named else Headway("none", 1))
            cart.run(1)

    return cart, run


def test_headway_slows_it_earlier_than_its_scanner_does_unless_it_is_off():
    speeds_mps = []
    for headway_s in (1.5, 0):
        cart, run = behind(45, {"route.headway_s": headway_s})
        run(13)
        speeds_mps.append(next(speed for pose, speed in cart.track if pose.x > 29))
    assert (speeds_mps[0] < 4.5, speeds_mps[1] > 5.2) == (True, True)


def test_headway_alone_never_halts_it():
    cart = Vehicle(STRAIGHT).set_off()
    for _ in range(8):
        cart.hear(Headway("ahead", 1, "c2", 0.0, 0.0))
        cart.run(1)
    assert cart.world.speed_mps == pytest.approx(0.2 * TOP_MPS, rel=0.1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("named", "doing", "events"), [(True, "queueing", []), (False, "blocked", ["BLOCKED"])]
)
def test_it_waits_behind_something_for_minutes_with_one_event_at_most(named, doing, events):
    cart, run = behind(10, named=named)
    run(20)
    told = len(cart.said(Status))
    run(130)
    assert {status.doing for status in cart.said(Status)[told:]} == {doing}
    assert [event.code for event in cart.said(Event)] == events
    cart.scanner = BlockScanner(cart.settings, [])
    cart.hear(Headway("none", 1))
    cart.until(lambda: cart.world.speed_mps > 2 and cart.status.doing == "driving", within_s=5)
