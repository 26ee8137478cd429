import math

import pytest

from paddock_core.geometry import Pose
from paddock_core.site.centreline import Centreline
from paddock_core.site.geodesy import LocalFrame, heading_of
from paddock_core.site.site_map import Course, SiteMap
from paddock_core.site.way import Leg
from paddock_fleet_protocol.definition import Position
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.carts.headway import judge_headway
from paddock_fleet_server.domain.carts.meetings import Meetings
from paddock_fleet_server.domain.limits import Limits
from paddock_maps.roads.network import Network

LINES = {
    "main": [(0, 0), (400, 0)],
    "ramp": [(20, -60), (100, 0)],
    "beside": [(0, 80), (120, 0), (160, 0), (240, 60)],
    "back": [(390, 0.4), (300, 0.4), (260, 30)],
    "parallel": [(400, -3), (200, -3)],
}
SITE = SiteMap(
    "site",
    LocalFrame(37, 127),
    {name: Course(name, Centreline(points, False)) for name, points in LINES.items()},
)
LIMITS = Limits()
MEETINGS = Meetings(Network(SITE, 3.0), LIMITS)


def cart(name, course, station_m, speed_mps=3.0, turned=0.0):
    pose = SITE.courses[course].line.pose_at(station_m)
    pose = Pose(*pose.point, pose.yaw + turned)
    made = Cart("f", LIMITS, lambda _: None, name, online=True, course=course, position_at_s=0)
    made.position = Position(*SITE.frame.to_geodetic(*pose.point), heading_of(pose.yaw), speed_mps)
    return made


def judged(*carts, ways=None):
    judge_headway(SITE, carts, LIMITS, 0.0, False, ways)
    MEETINGS.name_merging(carts, 0.0)
    return [(each.headway.leader, each.headway.gap_m, each.headway.merge_m) for each in carts]


def oncoming(*carts):
    judge_headway(SITE, carts, LIMITS, 0.0, False)
    return MEETINGS.oncoming(carts, 0.0)


NOBODY = (None, None, None)


def test_the_cart_that_reaches_a_merge_first_leads_the_other():
    assert judged(cart("a", "main", 70), cart("b", "ramp", 80)) == [("b", 10, 30), NOBODY]
    assert judged(cart("a", "main", 85), cart("b", "ramp", 80)) == [NOBODY, ("a", 5, 20)]


@pytest.mark.parametrize("other", ["ramp", "beside"])
def test_of_two_that_are_level_exactly_one_gives_way(other):
    met_m = {"ramp": 100, "beside": math.hypot(120, 80)}[other]
    main_m = {"ramp": 100, "beside": 120}[other]
    for tenths in range(-40, 41):
        pair = cart("a", "main", main_m - 20), cart("b", other, met_m - 20 + tenths / 10)
        assert sum(leader is not None for leader, _, _ in judged(*pair)) == 1


def test_a_cart_that_stands_or_is_far_is_not_about_to_merge():
    assert judged(cart("a", "main", 70), cart("b", "ramp", 85, speed_mps=0)) == [NOBODY] * 2
    assert judged(cart("a", "main", 40), cart("b", "ramp", 80)) == [NOBODY] * 2


def test_a_nearer_leader_on_the_carts_own_road_stays():
    verdicts = judged(cart("a", "main", 65), cart("b", "main", 70), cart("c", "ramp", 85))
    assert verdicts == [("b", 5, None), ("c", 15, 30), NOBODY]


def test_headway_follows_a_way_over_its_joins():
    on_m = math.hypot(120, 80) + 20
    ways = {"a": [Leg("main", 0, 140), Leg("beside", on_m, on_m + 100)]}
    carts = cart("a", "main", 130), cart("straight", "main", 175), cart("b", "beside", on_m + 50)
    assert judged(*carts)[0] == ("straight", 45, None)
    assert judged(*carts, ways=ways)[0] == ("b", 60, None)


def test_two_carts_on_a_two_way_road_are_oncoming_until_they_have_passed():
    assert oncoming(cart("a", "main", 310), cart("b", "back", 30)) == {"a": "b", "b": "a"}
    assert oncoming(cart("a", "main", 370), cart("b", "back", 30)) == {}


def test_a_cart_that_drives_the_wrong_way_is_oncoming():
    wrong = cart("b", "main", 70, turned=math.pi)
    assert oncoming(cart("a", "main", 20), wrong) == {"a": "b", "b": "a"}


def test_two_that_stand_are_oncoming_only_nose_to_nose():
    assert oncoming(cart("a", "main", 310, 0), cart("b", "back", 30, 0)) == {}
    assert oncoming(cart("a", "main", 355, 0), cart("b", "back", 30, 0)) == {"a": "b", "b": "a"}


def test_a_cart_on_the_next_lane_or_across_the_road_is_not_oncoming():
    assert oncoming(cart("a", "main", 220), cart("b", "parallel", 150)) == {}
    assert oncoming(cart("a", "main", 20), cart("b", "main", 50, turned=1.7)) == {}
