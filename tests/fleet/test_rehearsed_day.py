"""`paddock sim fleet`: whole days of the real server, bridges and missions, judged by the truth."""

import json
import math
import random
from dataclasses import asdict, replace
from datetime import datetime
from statistics import fmean
from zoneinfo import ZoneInfo

import numpy as np
import pytest
import shapely
from console_rig import Fleet, until
from small_club import plan_of, rehearse, small_club
from typer.testing import CliRunner

from paddock_cli.commands import app
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings.profiles import profile_settings
from paddock_sim.fleet.plan import CLOSED_S, STOPPED_S
from paddock_sim.fleet.scanners import Scanners
from paddock_sim.fleet.truth import Truth
from paddock_sim.route.golf_site import golf_map
from paddock_sim.route.kinematic_cart import USE_PCT_PER_KM
from paddock_sim.vehicle.scanner import BEARINGS, REACH_M, own_front_m

CART = profile_settings("cart").vehicle
BERLIN = ZoneInfo("Europe/Berlin")


def sim_fleet(tmp_path, map_file, *arguments):
    (file := tmp_path / "club.geojson").write_bytes(map_file)
    line = ["sim", "fleet", "--map", file, "--play", 20, "--interval", 20, *arguments]
    return CliRunner().invoke(app, list(map(str, line)), catch_exceptions=False)


def with_a_low_cart(plan, pct=18.0):
    plan.carts[1] = replace(plan.carts[1], charge_pct=pct)
    return plan


def standing_s(run, cart):
    """Its longest halt: when that began, and how long it lasted."""
    times_s, _ = run.truth.steps(cart)
    longest = np.diff(times_s).argmax()
    return times_s[longest], times_s[longest + 1] - times_s[longest]


def test_a_short_day_with_lost_messages_brings_every_cart_home(tmp_path):
    result = sim_fleet(tmp_path, small_club(), "--carts", 2, "--loss", 0.2, "--json")
    day = json.loads(result.stdout)
    assert result.exit_code == 0
    assert [day[key] for key in ("rounds", "rounds_completed", "carts_home")] == [2, 2, 2]
    assert (day["contacts"], day["stuck"], day["alarms"].get("stuck")) == (0, [], None)
    assert 1.0 < day["least_gap_m"] <= 4.5 - CART.length_m
    assert day["mean_round_s"] > day["truth"]["distance_m"] / 2 / CART.top_speed_mps + 6 * 12
    assert day["report"]["totals"]["holes"] == day["truth"]["holes"] == 12


def test_a_day_that_is_cut_short_exits_with_1_and_says_who_is_out(tmp_path):
    result = sim_fleet(tmp_path, small_club(), "--carts", 1, "--hours", 0.01)
    assert result.exit_code == 1
    assert "cart-1; its round is playing" in result.stdout


@pytest.mark.parametrize(
    ("map_file", "arguments", "reason"),
    [
        (small_club(home=False), (), "the map has no home"),
        (small_club(), ("--carts", 30), "30 carts do not fit behind .barn., .* room for 2.,"),
        (small_club(), ("--carts", 2, "--courses", "west,south"), "no course 'south'"),
        (small_club(), ("--set", "fleet.dialect=v1"), "speak v2.1"),
        (small_club(), ("--loss", "nan"), "--loss is nan"),
        (small_club(), ("--stop-at", "noon"), "such as 12:00"),
        (small_club(), ("--start", "today"), "like 2027-06-01T10:00"),
        (small_club(), ("--time-zone", "../Mars"), "such as Europe/Berlin"),
    ],
    ids=["home", "room", "course", "dialect", "loss", "time", "start", "zone"],
)
def test_a_day_that_cannot_be_is_refused_with_the_reason(tmp_path, map_file, arguments, reason):
    with pytest.raises(InputError, match=reason):
        sim_fleet(tmp_path, map_file, *arguments)


def random_poses(rng, count, within_m):
    place = lambda: rng.uniform(-within_m, within_m)  # noqa: E731
    return np.array([(place(), place(), rng.uniform(-math.pi, math.pi)) for _ in range(count)])


def bodies(poses):
    return shapely.polygons([CART.corners(Pose(*pose)) for pose in poses])


def test_gaps_and_contacts_are_those_that_shapely_finds():
    rng, touches = random.Random(1), 0
    for _ in range(300):
        poses = random_poses(rng, 2, 2.5)
        truth, gap_m = Truth(CART, poses, 0.2), shapely.distance(*bodies(poses))
        assert truth.least_gap_m == pytest.approx(gap_m, abs=1e-6)
        assert len(truth.contacts) == (gap_m == 0)
        touches += gap_m == 0
    assert 50 < touches < 250


def test_a_scan_has_the_ranges_that_shapely_finds():
    rng = random.Random(2)
    for _ in range(10):
        poses = random_poses(rng, 5, 20)
        nose = complex(*Pose(*poses[0]).to_parent(CART.nose_m))
        ends = nose + REACH_M * np.exp(1j * (poses[0, 2] + BEARINGS))
        rays = shapely.linestrings([[(nose.real, nose.imag), (e.real, e.imag)] for e in ends])
        hits = shapely.intersection(rays, shapely.union_all(bodies(poses[1:])))
        true_m = np.fmin(shapely.distance(hits, shapely.Point(nose.real, nose.imag)), math.inf)
        scan = Scanners(CART, poses).scan(0, math.inf, 0.0)
        assert scan.ranges_m == pytest.approx(np.minimum(true_m, own_front_m(CART)))


@pytest.mark.slow
@pytest.mark.parametrize("blind", [False, True])
def test_with_no_headway_only_the_scanners_keep_the_carts_apart(monkeypatch, blind):
    if blind:
        monkeypatch.setattr(Scanners, "scan", lambda *_: None)
    plan = plan_of(changes={"route.headway_s": 0}, carts=6, interval_s=6, hours=0.5)
    _, score = rehearse(plan)
    assert (score.contacts > 0, score.least_gap_m == 0, score.passed) == (blind, blind, not blind)


@pytest.mark.slow
def test_naps_change_no_outcome_and_a_seed_gives_the_same_day_again():
    def outcome(naps, seed=3):
        plan = plan_of(carts=4, seed=seed, loss=0.2, play_s=50, stop_at_s=500, restart_at_s=250)
        run, score = rehearse(with_a_low_cart(plan), naps)
        times_s = [run.truth.steps(cart)[0].tolist() for cart in range(4)]
        assert score.passed
        return asdict(score), times_s, run.club.poses.round(3).tolist()

    napped = outcome(naps=True)
    assert outcome(naps=False) == napped
    assert outcome(naps=True, seed=4)[1] != napped[1]


@pytest.mark.slow
@pytest.mark.parametrize("shape", [{"loops": True}, {"noise_m": 0.1}, {"charger": None}], ids=str)
def test_a_full_lane_gets_through_its_day_on_another_shape(shape):
    plan = plan_of(small_club(**shape), carts=14, loss=0.2, interval_s=40)
    _, score = rehearse(with_a_low_cart(plan) if plan.chargers else plan)
    assert (score.passed, score.carts_home) == (True, 14), score.unfinished
    assert bool(score.carts_charged) == bool(plan.chargers)


@pytest.mark.slow
def test_with_its_charger_before_home_a_low_cart_charges_on_its_way_back():
    run, score = rehearse(with_a_low_cart(plan_of(small_club(charger="lay-by"), carts=4)))
    assert (score.passed, score.carts_home, score.carts_charged) == (True, 4, 1), score.unfinished
    assert run.club.carts[1].body.charge_pct > 20


@pytest.mark.slow
@pytest.mark.parametrize(
    ("event", "at_s", "least_s"),
    [("restart", 60, 45), ("close", 5, CLOSED_S - 400), ("stop", 60, STOPPED_S - 10)],
)
def test_an_event_holds_the_carts_up_and_the_day_still_ends_well(event, at_s, least_s):
    run, score = rehearse(plan_of(play_s=0, loss=0.2, **{f"{event}_at_s": at_s}))
    assert score.passed, score.unfinished
    assert all(standing_s(run, cart)[1] > least_s for cart in range(3))
    assert (score.resumes > 3) == (event != "close")


@pytest.mark.slow
def test_a_cart_that_runs_flat_is_found_and_so_are_those_behind_it(monkeypatch):
    monkeypatch.setattr("paddock_sim.route.kinematic_cart.USE_PCT_PER_KM", 300)
    _, score = rehearse(plan_of())
    assert (score.passed, score.rounds_completed) == (False, 0)
    assert "cart-1" in score.flat_batteries
    assert score.stuck == ["cart-1", "cart-2", "cart-3"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("start", "hours"),
    [
        (datetime(2027, 3, 27, 23, 20, tzinfo=BERLIN), [24, 23]),
        (datetime(2027, 10, 30, 23, 20, tzinfo=BERLIN), [24, 25]),
    ],
    ids=["spring", "autumn"],
)
def test_the_report_agrees_with_the_truth_across_midnight_and_summer_time(start, hours):
    """The rounds last until after the clocks have changed."""
    plan = plan_of(golf_map(), carts=4, start=start, play_s=620, interval_s=300, loss=0.2)
    run, score = rehearse(with_a_low_cart(plan, 25.0))
    end = datetime.fromtimestamp(start.timestamp() + score.day_s, BERLIN)
    assert score.passed
    assert end.utcoffset() != start.utcoffset()
    assert [(each["until_ms"] - each["from_ms"]) / 3.6e6 for each in score.reports] == hours
    steps = [run.truth.steps(number) for number in range(4)]
    holes = [
        hole
        for number, cart in enumerate(plan.carts)
        for hole in run.truth.holes(number, [plan.site.courses[name] for name in cart.courses])
    ]
    for report in score.reports:
        from_s, until_s = ((report[key] - run.start_ms) / 1000 for key in ("from_ms", "until_ms"))
        totals = report["totals"]
        driven_m = sum(m[(from_s <= at_s) & (at_s < until_s)].sum() for at_s, m in steps)
        assert totals["distance_m"] == pytest.approx(driven_m, rel=0.01)
        assert totals["charge_used_pct"] == pytest.approx(driven_m * USE_PCT_PER_KM / 1e3, rel=0.01)
        assert totals["rounds_completed"] == sum(from_s <= at_s[0] < until_s for at_s, _ in steps)
        its = [hole for hole in holes if from_s <= hole.left_s < until_s]
        assert totals["holes"] == len(its) > 0
        for row in report["holes"]:
            same = [h for h in its if (h.course, h.hole) == (row["course"], row["hole"])]
            true_s = fmean(hole.left_s - hole.entered_s for hole in same)
            assert row["mean_s"] == pytest.approx(true_s, rel=0.01)
    for key in ("charge_used_pct", "charged_pct"):
        reported = sum(report["totals"][key] for report in score.reports)
        assert reported == pytest.approx(score.truth[key], rel=0.01)
    true_round_s = fmean(at_s[-1] - at_s[0] for at_s, _ in steps)
    assert score.reports[0]["totals"]["mean_round_s"] == pytest.approx(true_round_s, rel=0.01)


@pytest.mark.slow
def test_the_demo_plays_the_day_on_a_map_and_leaves_a_visitors_stop_alone(tmp_path):
    (file := tmp_path / "club.geojson").write_bytes(small_club())
    with Fleet("demo", "--map", file, "--carts", 2, "--pace", 20, last_words="Ctrl-C") as demo:
        until(lambda: demo.api("GET", "carts/cart-1")["activity"] == "paused")
        assert len(demo.api("GET", "rounds")["items"]) == 2
        stop_ms = demo.api("POST", "commands", {"name": "emergency_stop"})["issued_ms"]

        def latest_ms():
            return demo.api("GET", "traffic?limit=1")["items"][0]["server_ms"]

        until(lambda: latest_ms() > stop_ms + 130_000)
        assert all(cart["reported"]["stopped"] for cart in demo.api("GET", "carts")["items"])
