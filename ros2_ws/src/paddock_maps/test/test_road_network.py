import math
import random
from itertools import pairwise
from pathlib import Path

import pytest
import shapely

from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings.profiles import profile_settings
from paddock_core.site.centreline import Centreline
from paddock_core.site.geodesy import LocalFrame
from paddock_core.site.site_map import Course, Destination, Hole, SiteMap, SpeedZone, Stretch
from paddock_core.site.site_map_file import parse_site_map
from paddock_core.site.way import Leg, Spot, WayLine, length_m
from paddock_maps.checks.check import check_map, read_for_check
from paddock_maps.checks.drive import strays_on
from paddock_maps.checks.ways import way_warnings
from paddock_maps.roads.network import Network, NoWayError
from paddock_sim.route.golf_site import golf_map

CART = profile_settings("cart")
ROOT = Path(__file__).parents[4]
GOLF = Network(parse_site_map(golf_map()), 3.0)
(HOME,) = GOLF.homes
MAIN = [(0, 0), (200, 0)]
CIRCLE = [(50 * math.sin(n / 10), 50 - 50 * math.cos(n / 10)) for n in range(63)]


def network(home=None, loops=(), **lines):
    courses = {name: Course(name, Centreline(at, name in loops)) for name, at in lines.items()}
    homes = (Destination(name="home", kind="stop", home=True, point=home),) if home else ()
    return Network(SiteMap("site", LocalFrame(37, 127), courses, homes), 3.0)


def courses_of(way):
    return [leg.course for leg in way]


def warnings(roads):
    return [(warning.code, warning.course) for warning in way_warnings(roads)]


def branch(degrees, aside_m=0.0, at_m=100):
    return [(at_m, aside_m), Pose(at_m, aside_m, math.radians(degrees)).advance(60).point]


def box(x, y, side_m=10):
    return [(x + dx * side_m / 2, y + dy * side_m / 2) for dx, dy in pairwise([-1, -1, 1, 1, -1])]


@pytest.mark.parametrize(
    ("side", "joined"),
    [
        (branch(30), True),
        (branch(30, 0.95), True),
        (branch(30, 1.1), False),
        (branch(90), False),
        ([(50, 30), (80, 0.5), (120, 0.5), (150, 30)], True),
        ([(150, 30), (120, 0.5), (80, 0.5), (50, 30)], False),
        ([(70, -30), (130, 30)], False),
    ],
    ids=["begins on", "beside", "too far", "square", "runs along", "against", "crosses"],
)
def test_a_cart_changes_only_where_courses_meet_the_same_way(side, joined):
    roads = network(main=MAIN, side=side)
    end = Spot("side", roads.site.courses["side"].line.length_m)
    assert (roads.way_to([Spot("main", 0)], [end]) is not None) == joined


def test_a_course_that_ends_on_another_leads_on_but_not_back():
    roads = network(main=MAIN, side=branch(150)[::-1])
    assert courses_of(roads.way_to([Spot("side", 0)], [Spot("main", 150)])) == ["side", "main"]
    assert roads.way_to([Spot("side", 0)], [Spot("main", 50)]) is None
    assert roads.junctions.merges == [(Spot("side", pytest.approx(60)), Spot("main", 100))]


def test_two_joins_in_one_place_cannot_add_up_to_a_sharp_corner():
    roads = network(main=MAIN, half=branch(45), square=branch(90))
    assert roads.way_to([Spot("main", 0)], [Spot("square", 50)]) is None


@pytest.mark.parametrize("degrees", range(0, 130, 8))
@pytest.mark.parametrize("aside_m", [0, 0.9, -0.9])
def test_the_vehicles_own_tracker_gets_round_every_join_that_is_planned(degrees, aside_m):
    roads = network(main=[(0, 0), (40, 0)], side=branch(degrees, aside_m, 40))
    way = roads.way_to([Spot("main", 10)], [Spot("side", 30)])
    assert (way is not None) == (degrees <= 56)
    if way:
        strays = strays_on(WayLine(roads.site, way).course.line, CART)
        assert max((stray.off_m for stray in strays), default=0) < 0.75


def test_a_way_passes_a_loops_seam():
    roads = network(loops=["ring"], ring=CIRCLE)
    lap_m = roads.site.courses["ring"].line.length_m
    (leg,) = roads.way_to([Spot("ring", 300)], [Spot("ring", 20)])
    assert leg == Leg("ring", 300, pytest.approx(lap_m + 20))
    assert WayLine(roads.site, [leg]).spot_at(lap_m - 290) == (0, Spot("ring", pytest.approx(10)))


def test_a_cart_that_has_overshot_a_little_is_there():
    roads = network(loops=["ring"], ring=CIRCLE)
    assert roads.way_to([Spot("ring", 20.6)], [Spot("ring", 20)]) == ()


BYPASS = {"main": MAIN, "round": [(40, 0), (70, 25), (130, 25), (160, 0)]}


def test_a_way_goes_round_a_closed_road_or_else_waits_before_it():
    roads = network(**BYPASS)
    trip = [Spot("main", 0)], [Spot("main", 190)]
    closed = roads.within([box(100, 0)])
    assert closed == {"main": [Stretch(95, 105)]}
    assert courses_of(roads.way_to(*trip)) == ["main"]
    assert courses_of(roads.way_to(*trip, closed)) == ["main", "round", "main"]
    both = roads.within([box(100, 0), box(100, 25)])
    assert roads.crosses(roads.way_to(*trip, both), both)


def test_a_way_keeps_out_of_the_lane_where_carts_wait():
    roads = network(home=(100, 0), **BYPASS)
    assert "round" in courses_of(roads.way_to([Spot("main", 0)], [Spot("main", 190)]))


def test_the_heading_tells_the_road_at_a_crossing():
    roads = network(main=MAIN, across=[(100, -50), (100, 50)])
    assert roads.spots((100.1, 0.4), 0.1) == [Spot("main", pytest.approx(100.1))]
    assert roads.spots((50, 0), math.pi) == roads.spots((50, 9), 0) == []


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ({"main": MAIN}, [("dead_end", "main")]),
        ({"loops": ["ring"], "ring": CIRCLE}, []),
        ({"ring": [*CIRCLE, CIRCLE[0]]}, []),
        (
            {"loops": ["ring"], "ring": CIRCLE, "in": [(0, -60), (0, 0)]},
            [("dead_end", "in"), ("sharp_join", "in")],
        ),
        (
            {"loops": ["ring"], "ring": CIRCLE, "in": [(-60, 0), (0, 0)], "home": (-30, 0)},
            [("no_way_home", "ring"), ("no_way_home", "in")],
        ),
        (
            {"out": MAIN, "back": [(200, 0.5), (0, 0.5)]},
            [("dead_end", "out"), ("dead_end", "back"), ("two_way", "back")],
        ),
    ],
)
def test_the_check_warns_of_what_strands_a_cart(lines, expected):
    assert warnings(network(**lines)) == expected


def test_warnings_do_not_fail_a_map():
    data = (ROOT / "tests/fleet/data/three-nines.geojson").read_bytes()
    found = check_map(read_for_check(data), CART, lambda *_: ())
    assert found.ok
    assert [(each.code, each.course) for each in found.warnings] == [("dead_end", "barn")]


def test_the_golf_club_is_the_shipped_file_and_passes_with_no_warning():
    assert (ROOT / "sim/sites/golf.geojson").read_bytes() == golf_map()
    found = check_map(read_for_check(golf_map()), CART)
    assert (found.problems, found.warnings) == ((), ())
    assert sum(len(course.holes) for course in GOLF.site.courses.values()) == 27
    assert len(GOLF.queue(HOME, 3.6, 200)) == 200


def test_a_round_plays_only_its_own_holes_and_comes_home():
    way = GOLF.way_through(HOME.spots, ["C", "A"])
    way += GOLF.way_to(GOLF.end_of(way), HOME.spots)
    course = WayLine(GOLF.site, way).course
    assert [hole.number for hole in course.holes] == [*range(1, 10)] * 2
    assert len(course.waiting_zones) == 2
    assert math.dist(course.line.points[0], course.line.points[-1]) < 0.01
    assert course.line.length_m == pytest.approx(length_m(way), abs=0.5)
    assert not [leg for leg in way if leg.course.startswith("charger")]


def test_the_way_from_home_to_a_charger_crosses_no_hole():
    assert length_m(GOLF.way_to(HOME.spots, GOLF.chargers[0].spots)) < 600


def test_the_way_from_a_course_to_a_charger_passes_no_cart_at_home():
    lane = {"barn": [Stretch(GOLF.queue(HOME, 4.5, 200)[-1].station_m, math.inf)]}
    for charger in GOLF.chargers:
        assert not GOLF.crosses(GOLF.way_to([Spot("A", 900)], charger.spots), lane)


def test_a_course_that_cannot_be_reached_is_named():
    roads = network(main=MAIN, far=[(0, 50), (90, 50)])
    with pytest.raises(NoWayError, match="from the end of 'main' to the start of 'far'"):
        roads.way_through([Spot("main", 0)], ["main", "far"])
    with pytest.raises(NoWayError, match="no course 'lake'"):
        roads.way_through([Spot("main", 0)], ["lake"])


@pytest.mark.parametrize("noise_m", [0, 0.25])
def test_from_anywhere_a_way_leads_anywhere_and_keeps_to_the_roads(noise_m):
    draw = random.Random(3)
    lines = {
        name: [
            (x + draw.uniform(-noise_m, noise_m), y + draw.uniform(-noise_m, noise_m))
            for x, y in course.line.points
        ]
        for name, course in GOLF.site.courses.items()
    }
    roads = network(**lines)
    ground = shapely.MultiLineString(list(lines.values())).buffer(0.7)
    for _ in range(40):
        start, goal = (
            line.pose_at(draw.uniform(5, line.length_m - 5))
            for line in (roads.site.courses[name].line for name in draw.choices([*lines], k=2))
        )
        way = roads.way_to(*(roads.spots(pose.point, pose.yaw) for pose in (start, goal)))
        line = WayLine(roads.site, way).course.line
        assert math.dist(line.points[0], start.point) <= 1.01
        assert math.dist(line.points[-1], goal.point) <= 1.01
        assert ground.contains(shapely.LineString(line.points))


def test_a_way_carries_the_zones_of_its_legs():
    main = Course(
        "main",
        Centreline(MAIN, False),
        (Hole(20, 60, 1),),
        (SpeedZone(0, 30, 2.0),),
        (Stretch(25, 35),),
    )
    site = SiteMap("site", LocalFrame(37, 127), {"main": main})
    passing = WayLine(site, [Leg("main", 10, 100)]).course
    assert (passing.holes, passing.waiting_zones) == ((), ())
    assert passing.speed_zones == (SpeedZone(0, 20, 2.0),)
    playing = WayLine(site, [Leg("main", 10, 20), Leg("main", 20, 60, plays=True)]).course
    assert (playing.holes, playing.waiting_zones) == ((Hole(10, 50, 1),), (Stretch(15, 25),))


@pytest.mark.parametrize(
    ("way", "cause"),
    [
        ([], "1 to 500 legs"),
        ([Leg("lake", 0, 1)], "no course 'lake'"),
        ([Leg("main", 50, 10)], "must run forwards"),
        ([Leg("main", 0, 300)], "must run forwards"),
        ([Leg("main", math.nan, 10)], "must run forwards"),
        ([Leg("main", 0, 10), Leg("main", 20, 30)], "begins 10.0 m from"),
        ([Leg("main", 5, 5)], "no length"),
    ],
)
def test_a_way_that_does_not_fit_the_map_is_refused(way, cause):
    with pytest.raises(InputError, match=cause):
        WayLine(network(main=MAIN).site, way)


def test_a_map_with_too_many_courses_on_one_road_opens_with_no_joins(monkeypatch):
    monkeypatch.setattr("paddock_maps.roads.junctions.MAX_CONTACTS", 150)
    roads = network(**BYPASS)
    assert warnings(roads) == [("too_many_joins", None)]
    assert roads.way_to([Spot("main", 0)], [Spot("round", 50)]) is None


def test_a_map_with_no_course_has_no_ways():
    roads = network(home=(0, 0))
    assert (roads.homes, roads.spots((0, 0), None), roads.within([box(0, 0)])) == ((), [], {})
