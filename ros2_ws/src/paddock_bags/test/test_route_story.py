"""What `bag-debug` tells of a route, a fleet and a floor, and its HTML page."""

from html.parser import HTMLParser

from staged_run import StagedRun

from paddock_bags.explain.analysis import Analysis
from paddock_bags.explain.report import report
from paddock_bags.explain.series import MAX_BUCKETS, Curve
from paddock_bags.explain.timeline import Selection
from paddock_bags.read.locate import locate
from paddock_bags.report_page import write_page
from paddock_core.arena.layout import Face
from paddock_core.arena.observation import Target
from paddock_core.mission import Outcome
from paddock_core.signals import Health, Level, Stops
from paddock_core.site import floor
from paddock_core.site.route import BOOTED, Fix, GapAhead, RouteOrders, RoutePhase, RouteState
from paddock_core.site.tour import Milestone, TourEvent
from paddock_ros import topics

MARKUP = "</td><script>alert(1)</script> $\\frac{$"


def explain(stage, level=Level.INFO):
    whole = report(Analysis(locate(stage.close()), Selection(level=level)))
    return whole["summary"], [event["text"] for event in whole["timeline"]]


def test_a_route_is_told_by_its_changes_and_a_lost_fix_is_its_first_problem(tmp_path):
    stage = StagedRun(tmp_path)
    stage.beats = {topics.FLEET_LINK: Health(True), topics.FIX: Fix(0, (37.0, 127.0))}
    stage.say(topics.STOPS, Stops((BOOTED,)))
    for step in range(10):
        stage.say(topics.ROUTE_ORDERS, RouteOrders("east", 20.0, True))
        stage.say(topics.ROUTE_STATE, RouteState(RoutePhase.DRIVING, "", "east", step, 3))
        stage.say(topics.HEADWAY, GapAhead("ahead", "cart-2", 30.0 - step))
        stage.wait(0.1)
    stage.say(topics.FIX, Fix(1, None))
    stage.say(topics.ROUTE_STATE, RouteState(RoutePhase.HELD, "no fresh satellite fix", "east"))
    summary, texts = explain(stage)
    assert summary["first_problem"] == "At 1.0 s the satellite fix was lost."
    assert (summary["outcome"], summary["estops"], summary["route"]["phase"]) == (None, 0, "HELD")
    for text in "course east, 20% slower, released", "DRIVING, east, hole 3", "cart-2 is ahead":
        assert texts.count(text) == 1


def test_a_wait_on_the_floor_is_told_with_its_blocker(tmp_path):
    stage, stop = StagedRun(tmp_path), "punkt:eg/a"
    for waited_s in range(3):
        peers = (floor.FloorDevice("r2", silent_s=waited_s),)
        status = floor.FloorStatus(floor.FloorDevice("r1"), peers, "r2", waited_s=waited_s)
        stage.say(topics.FLOOR_STATUS, status)
        stage.say(topics.FLOOR_WISH, floor.FloorWish(1, (stop,)))
    answer = floor.FloorAnswer(1, floor.Advice.WAIT, stop, floor.Access.OCCUPIED, "r2")
    stage.say(topics.FLOOR_ANSWER, answer)
    stage.say(topics.TOUR_EVENT, TourEvent(Milestone.FELL_BACK, "a", 30.0))
    summary, texts = explain(stage)
    assert texts == [
        "hears r2; the master is r2",
        f"wants {stop}",
        f"wait: {stop}, occupied by r2",
        "a: fell back after 30.0 s",
    ]
    assert (summary["floor"]["peers"], summary["floor"]["fallbacks"]) == (["r2"], 1)


def test_a_photograph_and_its_repeats_do_not_flood_the_timeline(tmp_path):
    stage = StagedRun(tmp_path)
    for _ in range(2):
        stage.say(topics.TABLET_TX, "T1_RESULT,1,2,11,9000,50,00ff")
        for index in range(50):
            stage.say(topics.TABLET_TX, f"T1_PHOTO,1,2,{index},AAAA")
    timeline = report(Analysis(locate(stage.close()), Selection(level=Level.DEBUG)))["timeline"]
    assert [(event["level"], event["text"][:9]) for event in timeline] == [
        ("INFO", "T1_RESULT"),
        ("DEBUG", "T1_PHOTO,"),
        ("DEBUG", "T1_RESULT"),
    ]


def test_the_page_keeps_text_as_text_and_takes_nothing_from_elsewhere(tmp_path):
    (tmp_path / "secret.jpg").write_bytes(b"secret")
    stage = StagedRun(tmp_path)
    stage.begin()
    stage.say(topics.TARGET, Target(1, 1, 11, 0.9, Face.S, "../secret.jpg"))
    stage.end(Outcome.FAILED, MARKUP)
    write_page(tmp_path / "a.html", Analysis(locate(stage.close()), Selection(), with_series=True))
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed((tmp_path / "a.html").read_text("utf-8"))
    assert [tag for tag, _ in tags if tag in ("script", "link", "a")] == ["script"]
    assert [given["src"][:15] for _, given in tags if "src" in given] == ["data:image/png;"]
    assert f"failed after 0.0 s: {MARKUP}" in texts
    assert "Obstacle 1: 1 (id 11); its photograph is missing" in texts


def test_a_long_curve_is_thinned_but_keeps_its_spike():
    curve = Curve()
    for step in range(20_000):
        curve.add(step / 40, 9.0 if step == 777 else step % 2)
    assert len(curve.points) <= 2 * MAX_BUCKETS
    assert (777 / 40, 9.0) in curve.points
