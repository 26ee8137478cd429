"""The tablet page says what is so: of a stop, of misses, after a reload and on small screens."""

import json

import pytest
from tablet_rig import Finger, LiveCar, ids_on_map, photographs_on_screen, tablet, until

from paddock_core.arena.layout import Face
from paddock_core.arena.observation import Target
from paddock_core.arena.task1 import Miss, Task1State
from paddock_core.mission import MissionState, Outcome, Phase, RunResult
from paddock_core.site.route import RouteState
from paddock_ros import topics
from paddock_tablet.bridge import TABLET

pytestmark = pytest.mark.browser
OBSTACLES = [[2, 10, "N", 1], [12, 15, "W", 2]]
LAYOUT = b"ALG|1,25,105,N|2,125,155,W\n"
ON_THE_STOP_BUTTON = "getComputedStyle(document.querySelector('#stop'), '::after').content"
EIGHT = "ALG|" + "|".join(f"{n},{n * 20 + 5},105,S" for n in range(1, 9)) + "\n"


@pytest.fixture
def live(tmp_path):
    (arena := tmp_path / "arena.json").write_text(json.dumps(OBSTACLES))
    with LiveCar(tmp_path, {"sim.arena": str(arena), "sim.geometric": True}) as car:
        yield car


@pytest.fixture
def page(chromium, live):
    with tablet(chromium) as page:
        page.goto(f"{live.url}#{live.code}")
        reach(page, "Ready")
        yield page


def reach(page, phase):
    until(page, lambda: page.inner_text("#phase") == phase)


def messages(page, kind=""):
    return page.locator(f"#messages li{kind}").all_inner_texts()


def test_the_map_never_moves_under_a_finger(live, page):
    finger = Finger(page)
    for number, (width, height) in enumerate([(1024, 600), (800, 1280), (360, 640)], 1):
        page.set_viewport_size({"width": width, "height": height})
        before = finger.cell(9, 9)
        for _ in range(2):
            finger.tap((5 * number, 9))
            page.wait_for_function("() => new Promise(requestAnimationFrame)")
            assert finger.cell(9, 9) == before
        until(page, lambda: live.heard[-1:] == [f"FACE,B{number},N"])  # noqa: B023
    page.set_viewport_size({"width": 800, "height": 1280})
    before = finger.cell(9, 9)
    live.feed(topics.TASK1_STATE, Task1State(Phase.WAITING, detail="a long reason " * 30))
    reach(page, "Waiting")
    assert (finger.cell(9, 9), page.locator(".obstacle").count()) == (before, 3)


def test_a_stop_on_a_silent_link_shows_as_pending_and_outlasts_a_lost_reset_and_a_reload(
    live, page
):
    carried = live._server._feed
    live._server._feed = lambda *_: None
    page.tap("#stop")
    reach(page, "Stop pending")
    assert page.evaluate(ON_THE_STOP_BUTTON) == '"pending"'
    page.tap("#reset")
    page.reload()
    reach(page, "Stop pending")
    assert "STOP" not in live.heard
    live._server._feed = carried
    page.reload()
    reach(page, "Stopped")
    assert page.evaluate(ON_THE_STOP_BUTTON) == "none"
    page.tap("#reset")
    reach(page, "Ready")
    page.wait_for_function("() => new Promise((done) => setTimeout(done, 700))")
    assert not any("Waiting" in text for text in messages(page))


def test_a_run_through_a_reload_a_reset_that_asks_and_a_new_layout(live, page):
    live.feed(TABLET.received, LAYOUT)
    until(page, lambda: page.locator(".obstacle").count() == 2)
    live.feed(topics.TABLET_STATUS, "warning: an early one")
    live.speed = 4
    page.tap("#start")
    until(page, lambda: ids_on_map(page))
    live.speed = 0.3
    page.tap("#reset")
    page.get_by_text("It ends the run").wait_for()
    page.tap("#keep")
    page.reload()
    until(page, lambda: ids_on_map(page) and messages(page, ".result"))
    assert "an early one" in messages(page, ".problem")[0]
    assert page.get_attribute(".trail", "points").startswith("20,-20 20,-24 ")
    said_ms = page.evaluate(
        "[...document.querySelectorAll('#messages li')].map((li) => li.dataset.at)"
    )
    assert max(map(float, said_ms)) - min(map(float, said_ms)) > 1000
    live.speed = 4
    reach(page, "Done")
    assert "RESET" not in live.heard
    until(page, lambda: photographs_on_screen(page) == [1, 2])
    page.tap("#show-all")
    assert [img.bounding_box()["width"] > 500 for img in page.locator("#tiled img").all()] == [1, 1]
    page.tap("#tiled")

    page.tap("#clear")
    page.tap("#clear")
    until(page, lambda: page.locator(".obstacle").count() == 0)
    Finger(page).tap((2, 10))
    reach(page, "Ready")
    until(page, lambda: page.locator("#gallery figure").count() == 1)
    assert (ids_on_map(page), photographs_on_screen(page)) == ({}, [])


def test_a_tour_that_waits_for_start_can_be_started(live, page):
    live.car.bus.subscribe(topics.START, (starts := []).append)
    live.feed(topics.ROUTE_STATE, RouteState(detail="it waits for START"))
    page.get_by_text("It waits for START").wait_for()
    assert page.inner_text("#task") == "ROUTE"
    page.tap("#start")
    until(page, lambda: starts)


def test_misses_look_like_misses_and_every_tile_shows_its_number(live, page):
    page.set_viewport_size({"width": 1024, "height": 768})
    live.feed(TABLET.received, EIGHT.encode())
    live.feed(topics.TASK1_STATE, Task1State(Phase.DRIVING, 1))
    live.feed(topics.TARGET, Target(1, 1, 20, 0.9, Face.S, ""))
    live.feed(topics.MISS, Miss(1, 2, "no card was seen"))
    live.feed(topics.TASK1_STATE, Task1State(Phase.DONE, 1))
    live.feed(topics.RESULT, RunResult(1, Outcome.COMPLETE, "1 of 8 symbols read", 9))
    reach(page, "Read 1 of 8")
    assert "1 of 8 symbols read" in messages(page, ".problem")[0]
    assert page.get_attribute("#run", "data-tone") == "bad"
    assert page.locator("#arena .missed").count() == 7
    assert "No card was seen" in page.inner_text("#gallery [data-result='2']")
    numbers_show = """[...document.querySelectorAll("#gallery .title")].map((title) => {
        const number = document.createRange();
        number.selectNode(title.lastChild);
        return number.getBoundingClientRect().right <= title.getBoundingClientRect().right + 0.5;
    })"""
    assert page.evaluate(numbers_show) == [True] * 8


def test_a_mission_from_another_package_is_named_and_can_be_started(live, page):
    live.feed(topics.MISSION_STATE, MissionState("lap", Phase.IDLE))
    until(page, lambda: page.inner_text("#task").lower() == "lap")
    assert (page.inner_text("#phase"), page.is_enabled("#start")) == ("Ready", True)
