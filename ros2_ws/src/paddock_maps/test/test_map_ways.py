import random
from itertools import pairwise

import pytest
from map_formats import CART_PATH, osm, overpass, ways_as_geojson, ways_as_kml
from map_shapes import imported, oval, positions, sampled

from paddock_core.errors import InputError
from paddock_maps.readers.read_track import read_tracks

LINE = positions((10 * n, n % 2) for n in range(40))
A, B, C, D, E = positions([(0, 0), (50, 0), (100, 0), (150, 0), (50, 50)])


def lines_in(text):
    tracks = read_tracks(text.encode()).tracks
    return [[list(place) for place in zip(each.lons, each.lats, strict=True)] for each in tracks]


@pytest.mark.parametrize("write", [osm, overpass, ways_as_geojson, ways_as_kml])
def test_a_path_that_is_split_shuffled_and_turned_is_one_line_again(write):
    dice = random.Random(4)
    for _ in range(40):
        cuts = [0, *sorted(dice.sample(range(1, 39), dice.randint(1, 12))), 39]
        ways, one_way = [], dice.random() < 0.5
        for first, last in pairwise(cuts):
            step = dice.choice([1, -1])
            signed = one_way and (not first or dice.random() < 0.3)
            tags = {"oneway": "yes" if step == 1 else "-1"} if signed else {}
            ways.append((LINE[first : last + 1][::step], CART_PATH | tags))
        dice.shuffle(ways)
        forwards = one_way or ways[0][0][0] < ways[0][0][-1]
        assert lines_in(write(*ways)) == [LINE if forwards else LINE[::-1]]


def test_ways_that_close_are_a_loop_and_the_report_says_what_was_done():
    ring = positions(sampled(oval(), 4))
    parts = ring[:10], ring[20:8:-1], [*ring[20:], ring[0]], ring[9::-1]
    made = imported(osm(*((part, CART_PATH) for part in parts), ([A, E], {"golf": "hole"})))
    assert [course.loop for course in made.courses] == [True]
    assert made.notes == (
        "Took 4 cart paths, and left out 1 other line (1 'golf=hole').",
        "Left out 1 line that repeated another.",
        "Joined 3 lines where their ends meet.",
        "Turned round 1 line, to run the same way as the rest or as its `oneway` says.",
    )


def test_no_way_is_guessed_at_a_junction():
    text = osm(*((line, CART_PATH) for line in ([A, B], [B, C], [C, D], [B, E])))
    assert lines_in(text) == [[A, B], [B, C, D], [B, E]]
    assert "Courses end at 1 junction: no line says which way to go." in imported(text).notes


def test_one_way_paths_that_run_against_each_other_stay_apart():
    signed = CART_PATH | {"oneway": "yes"}
    text = osm(([A, B], signed), ([B, C], CART_PATH), ([D, C], signed))
    assert lines_in(text) == [[A, B, C], [D, C]]


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        ({}, {}, 1),
        ({"name": "front nine"}, {"name": "back nine"}, 2),
        ({"name": "path"} | CART_PATH, {"name": "bridge"} | CART_PATH, 1),
        ({"kind": "course"}, {"kind": "course"}, 2),
    ],
)
def test_lines_that_a_person_named_apart_stay_apart(first, second, count):
    assert len(lines_in(ways_as_geojson(([A, B], first), ([B, C], second)))) == count


@pytest.mark.parametrize(
    ("taken", "other"),
    [
        (CART_PATH, {"highway": "residential"}),
        ({"highway": "path", "golf_cart": "designated"}, {"highway": "service"}),
        ({"highway": "service"}, {"highway": "path", "golf_cart": "no"}),
        ({"highway": "service"}, {"highway": "steps"}),
        ({"highway": "service"}, {}),
        ({"highway": "service"}, {"leisure": "golf_course", "golf_cart": "yes"}),
        ({}, {"waterway": "stream"}),
        ({}, {"tags": {"golf": "hole"}}),
        ({}, {"other_tags": '"golf"=>"hole","par"=>"4"'}),
    ],
)
def test_only_the_ways_most_meant_for_carts_are_taken(taken, other):
    assert lines_in(ways_as_geojson(([B, C], other), ([A, B], taken))) == [[A, B]]


def test_a_file_with_no_road_is_refused_with_what_it_has():
    with pytest.raises(InputError, match=r"no cart path or road .*\(2 'golf=hole'\)"):
        imported(osm(([A, B], {"golf": "hole"}), ([B, C], {"golf": "hole"})))


def test_a_community_of_hundreds_of_ways_is_imported():
    ways = [(positions([(0, 20 * n), (30, 20 * n)]), CART_PATH) for n in range(320)]
    assert [each.name for each in imported(osm(*ways), "a").courses][::319] == ["a", "a 320"]
