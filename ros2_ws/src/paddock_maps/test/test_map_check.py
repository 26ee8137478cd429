from pathlib import Path

import pytest
from map_shapes import (
    FRAME,
    as_csv,
    bend,
    course,
    feature,
    hairpin,
    imported,
    oval,
    positions,
    sampled,
    site,
    stretch,
)

from paddock_core.settings.change import changed
from paddock_core.settings.profiles import profile_settings
from paddock_core.site.site_map_file import MapError
from paddock_maps.checks.check import check_map, read_for_check

CART = profile_settings("cart")
ROAD = course([(0, 0), (100, 0)])


def undriven(*features):
    return check_map(read_for_check(site(*features)), CART, lambda *_: ()).problems


def driven(body, vehicle=CART):
    return check_map(read_for_check(body), vehicle).problems


def test_shipped_map_whose_loop_leaves_out_its_last_straight_passes():
    assert not driven((Path(__file__).parents[4] / "sim/sites/ring.geojson").read_bytes())


def hole(number, from_m, to_m, on="east"):
    return stretch("hole", from_m, to_m, on, number=number)


def zone(from_m, to_m):
    return stretch("speed_zone", from_m, to_m, limit_kmh=8)


def stop(x, y, kind="stop"):
    return feature(kind, "Point", positions([(x, y)])[0], name="tee")


def area(*rings):
    return feature("area", "Polygon", [positions([*ring, ring[0]]) for ring in rings])


YARD = [(40, 2), (80, 2), (80, 50), (40, 50)]
POND = [(50, 20), (70, 20), (70, 40), (50, 40)]
SOUND = {
    "touching": [ROAD, hole(1, 0, 50), hole(2, 50, 100), zone(10, 60), zone(60, 70)],
    "shared road": [ROAD, course([(0, 0), (90, 0)], "b"), hole(1, 0, 50), hole(1, 9, 50, "b")],
    "long straights": [course(oval(900), loop=True)],
    "last step left out": [course(bend(0, 0, 40, 0, 345, 23), loop=True)],
    "stops": [ROAD, stop(20, 3), area(YARD), stop(60, 30, "charger")],
    "mended gap": [course([(0, 0), (50, 0), (99, 0)], gaps=[positions([(0, 0), (99, 0)])])],
}


@pytest.mark.parametrize("features", SOUND.values(), ids=SOUND)
def test_a_sound_map_has_no_problem(features):
    assert undriven(*features) == ()


BROKEN_OFF = [*sampled([(0, 0), (50, 0)], 2), *sampled([(200, 0), (250, 0)], 2)]
FAULTY = [
    ([ROAD, hole(1, 0, 60), hole(2, 40, 90)], "conflict", 40, "Holes 1 and 2 overlap"),
    ([ROAD, zone(0, 90), zone(30, 40)], "conflict", 30, "speed zones overlap"),
    ([ROAD, hole(1, 80, 130)], "conflict", 80, "beyond the end"),
    ([ROAD, zone(50, 20)], "conflict", 20, "must end after it begins"),
    ([ROAD, hole(1, 0, 9, "west")], "conflict", None, "no such course"),
    ([course(BROKEN_OFF)], "connectivity", 48, "gap of 152 m"),
    ([course([(0, 0), (99, 0)], gaps=[positions([(0, 0), (99, 0)])])], "connectivity", 0, "gap"),
    ([course(hairpin(20), loop=True)], "connectivity", 142.7, "ends 40 m from its start"),
    ([ROAD, hole(2, 0, 40), hole(1, 50, 90)], "connectivity", 50, "Hole 1 comes after hole 2"),
    ([ROAD, hole(1, 0, 40), hole(1, 50, 90)], "connectivity", 50, "two holes with the number 1"),
    ([ROAD, stop(20, 9)], "connectivity", None, "“tee” is 9 m from the nearest course"),
    ([ROAD, area(YARD, POND), stop(60, 30)], "connectivity", None, "30 m from"),
    ([ROAD, area(POND), stop(60, 30)], "connectivity", None, "30 m from"),
    ([ROAD, feature("charger")], "connectivity", None, "has no place"),
    ([ROAD, area([(0, 0), (9, 9), (9, 0), (0, 9)])], "connectivity", None, "crosses itself"),
    ([], "connectivity", None, "no course yet"),
]


@pytest.mark.parametrize(("features", "layer", "at_m", "words"), FAULTY, ids=[f[3] for f in FAULTY])
def test_each_fault_is_one_problem_in_its_layer_and_place(features, layer, at_m, words):
    (problem,) = undriven(*features)
    assert (problem.layer, problem.at_m) == (layer, at_m)
    assert words in problem.message


def test_a_file_that_is_no_map_is_not_a_finding():
    with pytest.raises(MapError, match="two courses"):
        read_for_check(site(ROAD, ROAD))


@pytest.mark.parametrize("body", [site(course(hairpin(2))), imported(as_csv(hairpin(2))).body])
def test_a_two_metre_hairpin_fails_only_the_drive_and_at_that_place(body):
    (problem,) = driven(body)
    assert (problem.layer, problem.at_m) == ("drive", pytest.approx(43.1, abs=1))
    assert FRAME.to_local(problem.lat, problem.lon) == pytest.approx((42, 2), abs=1)


def test_the_verdict_follows_the_vehicles_radius():
    body = site(course(hairpin(4.5, 20)))
    assert driven(body) == ()
    assert len(driven(body, changed(CART, {"vehicle.min_radius_m": 5.5}))) == 1


def test_each_tight_curve_of_a_loop_is_named_also_the_one_at_its_seam():
    ring = [*bend(0, 2, 2, 180, 270, 6), *bend(50, 2, 2, -90, 90), *bend(0, 2, 2, 90, 180, 6)]
    places = [FRAME.to_local(p.lat, p.lon) for p in driven(site(course(ring, loop=True)))]
    assert sorted(round(x / 4) for x, _ in places) in ([0, 13], [-1, 13])


def test_a_square_corner_strays_until_import_has_rounded_it():
    corner = [(0, 0), (30, 0), (30, 30)]
    (problem,) = driven(site(course(corner)))
    assert (problem.at_m, "strays 0.9 m" in problem.message) == (pytest.approx(30, abs=0.2), True)
    assert driven(imported(as_csv(corner)).body) == ()


def test_a_sparse_triangle_is_rounded_at_its_seam_too():
    made = imported(as_csv([(0, 0), (40, 0), (20, 35), (0, 0)]))
    assert (made.courses[0].loop, driven(made.body)) == (True, ())


def test_a_course_may_cross_itself():
    line = [(-25, 0), *bend(8, 8, 8, -90, 180, 24), (0, -25)]
    assert driven(site(course(line))) == ()


@pytest.mark.parametrize("line", [[(0, 0), (20, 0), (0, 0)], [(0, 0), (2, 0), (0, 2)]])
def test_a_course_that_turns_on_the_spot_ends_in_a_problem(line):
    assert {p.layer for p in driven(site(course(line, loop=len(set(line)) > 2)))} == {"drive"}
