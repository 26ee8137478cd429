import json
import math
from bisect import bisect_right
from itertools import accumulate, pairwise

import pytest
from virtual_fleet import VirtualFleet
from wire_cart import V1Cart, V2Cart, site_map

from paddock_core.site.geodesy import LocalFrame

EAST, NORTH, WEST, SOUTH = 90, 0, 270, 180
SQUARE = [(0, 0), (100, 0), (100, 100), (0, 100)]
MAP = site_map(
    loops=["loop", "eight"],
    loop=SQUARE,
    spur=[(20, 2), (80, 2), (80, -50)],
    back=[(90, 1), (10, 1)],
    eight=[(200, 0), (300, 0), (300, 50), (250, 50), (250, -50), (200, -50)],
    hairpin=[(400, 0), (500, 0), (500, 3), (400, 3)],
)


@pytest.fixture
def cycle(sim, kind):
    """Puts carts at (x, y, heading, course), and gives what each is told in the next second."""
    sim.publish_map(MAP)
    sim.wait(0.25)
    carts = {}

    def run(**places):
        sim.sent.clear()
        for name, (x, y, heading, course) in places.items():
            carts.setdefault(name, kind(sim, name)).at(x, y, 3, heading, course)
        sim.wait(1)
        told = {name: cart.gaps() for name, cart in carts.items()}
        return {name: gap for name, gaps in told.items() if gaps for (gap,) in [gaps]}

    return run


def test_gap_is_along_the_course_and_wraps_at_a_loops_seam(cycle):
    told = cycle(a=(0, 10, SOUTH, "loop"), b=(15, 0, EAST, "loop"), c=(100, 30, NORTH, "loop"))
    assert told == pytest.approx({"a": 25, "b": 115, "c": 260}, abs=0.02)


def test_lone_cart_on_a_loop_is_not_its_own_leader(cycle):
    assert cycle(a=(10, 0, EAST, "loop")) == {"a": None}


def test_first_cart_on_an_open_course_has_none_ahead(cycle):
    assert cycle(a=(30, 2, EAST, "spur"), b=(50, 2, EAST, "spur")) == {"a": 20, "b": None}


def test_verdict_names_the_leader_and_the_period_and_is_no_command(sim):
    sim.publish_map(MAP)
    V2Cart(sim, "a").at(10, 0, 3, EAST, "loop")
    V1Cart(sim, "b").at(12, 0, 3, EAST, "loop")
    sim.wait(3)
    told = [json.loads(body)["data"] for topic, body in sim.sent if topic.endswith("headway")]
    verdict = {"verdict": "ahead", "leader": "b", "gap_m": 2, "leader_speed_mps": 3, "period_s": 1}
    assert told == [verdict] * 4
    assert not [packet for _, packet in sim.packets if packet.qos]


@pytest.mark.parametrize(("y", "gap"), [(2, 30), (3.9, 30), (4.1, None)])
def test_cart_of_another_course_counts_within_4_m_of_a_shared_road(cycle, y, gap):
    assert cycle(a=(30, 0, EAST, "loop"), b=(60, y, EAST, "spur"))["a"] == gap


def test_oncoming_cart_does_not_count(cycle):
    told = cycle(a=(30, 0, EAST, "loop"), b=(40, 1, WEST, "back"), c=(70, 0, EAST, "loop"))
    assert (told["a"], told["b"]) == (40, None)


@pytest.mark.parametrize("headings", [(EAST, SOUTH), (None, None)])
def test_carts_at_a_crossing_stay_on_their_own_branches(cycle, headings):
    cycle(a=(244, 0, headings[0], "eight"), b=(250, 6, headings[1], "eight"))
    # Each is now nearer to the other's branch than to its own.
    told = cycle(a=(250, 1, headings[0], "eight"), b=(251, 0, headings[1], "eight"))
    assert told == pytest.approx({"a": 200, "b": 200}, abs=0.02)


@pytest.mark.parametrize("heading", [EAST, None])
def test_cart_that_drifts_towards_the_other_leg_of_a_hairpin_stays_on_its_own(cycle, heading):
    cycle(a=(447, 0, heading, "hairpin"), b=(480, 0, EAST, "hairpin"))
    assert cycle(a=(450, 2.5, heading, "hairpin"))["a"] == 30


def test_silent_cart_is_nobodys_leader_after_10_s_and_is_told_nothing(cycle):
    cycle(b=(50, 0, EAST, "loop"))
    told = [cycle(a=(30, 0, EAST, "loop")) for _ in range(10)]
    assert told[-2:] == [{"a": 20, "b": 380}, {"a": None}]


def test_cart_off_its_course_is_told_nothing_and_raises_an_alarm(sim, cycle):
    assert cycle(a=(50, 20, EAST, "loop"), b=(50, 50, EAST, "unknown"), c=(9, 50, 0, None)) == {}
    assert sim.alarms() == [("a", "off_course")]
    cycle(a=(50, 0, EAST, "loop"))
    assert sim.alarms() == []


def test_nothing_is_sent_without_a_map(sim, cart):
    sim.wait(3, lambda: cart.at(course="loop"))
    assert cart.gaps() == []


def test_cart_that_has_lost_its_link_is_told_nothing_and_still_leads(sim, cycle, kind):
    cycle(a=(30, 0, EAST, "loop"), b=(50, 0, EAST, "loop"))
    kind(sim, "b").will()
    assert cycle() == {"a": 20}


def test_short_headway_raises_an_alarm_until_the_gap_has_opened(sim, cycle):
    alarms = []
    for gap in (6, 4, 6, 8):
        cycle(a=(30, 0, EAST, "loop"), b=(30 + gap, 0, EAST, "loop"))
        alarms.append(sim.alarms())
    assert alarms == [[], [("a", "short_headway")], [("a", "short_headway")], []]


@pytest.mark.reference
@pytest.mark.parametrize("with_heading", [True, False])
@pytest.mark.parametrize("circuit", ["jp-1962", "mc-1929"])
def test_gaps_hold_over_a_whole_lap_of_a_real_circuit(reference_data, circuit, with_heading):
    """Suzuka crosses itself and Monaco has hairpins. The carts weave up to 2 m off the line."""
    track = json.loads((reference_data / "tracks" / f"{circuit}.geojson").read_text())
    lon_lats = track["features"][0]["geometry"]["coordinates"]
    frame = LocalFrame(*lon_lats[0][::-1])
    points = [frame.to_local(lat, lon) for lon, lat in lon_lats]
    stations = [0, *accumulate(math.dist(*pair) for pair in pairwise(points))]
    sim = VirtualFleet()
    sim.publish_map(site_map(frame, ["lap"], lap=points))
    lap_m = stations[-1]
    starts = {"a": 0, "b": 12, "c": 60, "d": lap_m / 2}
    true_gaps = {"a": 12, "b": 48, "c": lap_m / 2 - 60, "d": lap_m / 2}
    carts = {name: V2Cart(sim, name) for name in starts}
    for driven_m in range(0, round(lap_m) + 20, 3):
        for name, cart in carts.items():
            station = (starts[name] + driven_m) % lap_m
            index = bisect_right(stations, station) - 1
            (x, y), (next_x, next_y) = points[index : index + 2]
            yaw, along = math.atan2(next_y - y, next_x - x), station - stations[index]
            aside = 2 * math.sin(station / 7)
            x += along * math.cos(yaw) - aside * math.sin(yaw)
            y += along * math.sin(yaw) + aside * math.cos(yaw)
            cart.frame = frame
            cart.at(x, y, 3, (90 - math.degrees(yaw)) % 360 if with_heading else None, "lap")
        sim.wait(1)
        told = {name: sim.cart(cart).headway for name, cart in carts.items()}
        assert "".join(each.leader for each in told.values()) == "bcda", driven_m
        gaps = {name: each.gap_m for name, each in told.items()}
        assert gaps == pytest.approx(true_gaps, abs=3), driven_m
