"""Reports and a sweep's page of simulated runs, as a user opens them from the disk."""

import json
import shutil
from pathlib import Path

import pytest
import typer
from playwright.sync_api import expect
from typer.testing import CliRunner

import paddock
import paddock_bags
from paddock_bags import commands, debug_cli
from paddock_cli.sim.command import Backend
from paddock_cli.sim.sweeping import report, run_cases
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.spec import open_stage

pytestmark = pytest.mark.browser
RELEASED = Path(paddock_bags.__file__).resolve().parents[1] / "test/data/run-v1"
MARKUP = "<img src=x onerror=alert(1)>&#"
_TWO = {
    "obstacles": [{"id": 1, "x": 2, "y": 14, "face": "S"}, {"id": 2, "x": 15, "y": 5, "face": "W"}]
}
# Where the car's axle is on the screen, and the colour of the map's own picture under it.
_UNDER_CAR = """stage => {
  const map = stage.querySelector(".map img"), box = map.getBoundingClientRect();
  const { e, f } = [...stage.querySelectorAll(".car")].at(-1).getScreenCTM();
  const pen = new OffscreenCanvas(map.naturalWidth, map.naturalHeight).getContext("2d");
  pen.drawImage(map, 0, 0);
  const scale = map.naturalWidth / box.width;
  const { data } = pen.getImageData((e - box.left) * scale - 2, (f - box.top) * scale - 2, 5, 5);
  return { x: e, y: f, darkest: Math.min(...data.filter((_, index) => index % 4 === 2)) };
}"""


def settings_for(folder, **changes):
    own = {"sim.geometric": True, "recorder.runs_dir": str(folder)}
    return changed(Settings(), own | {k.replace("__", "."): v for k, v in changes.items()})


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    (arena := folder / "arena.json").write_text(json.dumps(_TWO), "utf-8")

    def record(task, layout=None, **changes):
        settings = settings_for(folder, **changes)
        run = Path(paddock.simulate(task, layout, settings=settings, record=True)["run_dir"])
        # A real car leaves none of these.
        for file in "truth.csv", "truth.yaml", "path.png":
            (run / file).unlink()
        return run

    return {
        "task1": record("task1", arena),
        "missed": record("task1", arena, perception__confidence=1.0),
        "task2": record("task2"),
        "covered": record("task2", faults__covered_arrow=2, task2__back_offs=1),
        "old1": RELEASED / "task1",
        "old2": RELEASED / "task2",
    }


@pytest.fixture
def page(chromium):
    page, faults = chromium.new_page(viewport={"width": 1366, "height": 768}), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda it: it.is_navigation_request() or faults.append(it.url))
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def show(page, tmp_path):
    def show(*arguments):
        file = tmp_path / "run.html"
        words = [*map(str, arguments), "--report", str(file), "--json"]
        whole = json.loads(CliRunner().invoke(debug_cli.app, words, catch_exceptions=False).stdout)
        page.goto(file.as_uri())
        return whole

    return show


def slide(page, t):
    page.locator("#slider").fill(f"{t:g}")


def clock_s(page):
    return float(page.locator("#clock").inner_text())


@pytest.mark.parametrize("name", ["task1", "task2", "old1", "old2"])
def test_the_slider_moves_car_cursor_and_timeline_together(page, show, runs, name):
    whole, places = show(runs[name]), set()
    duration_s = whole["summary"]["duration_s"]
    poses = list(paddock.open_run(runs[name]).messages("/robot_pose"))
    for t, sample in poses[len(poses) // 4 :: len(poses) // 5][:2]:
        slide(page, t)
        pose = sample["pose"]
        words = page.locator(".pose").inner_text().replace(",", "").split()
        assert (float(words[5]), float(words[8])) == pytest.approx((pose["x"], pose["y"]), abs=0.01)
        car = page.locator(".stage").evaluate(_UNDER_CAR)
        assert car["darkest"] < 130, "the car is not on the path that the map shows"
        places.add((car["x"], car["y"]))
        area, cursor = (page.locator(part).bounding_box() for part in (".area", ".cursor"))
        assert cursor["x"] + 1 == pytest.approx(area["x"] + area["width"] * t / duration_s, abs=1)
        newest = [event for event in whole["timeline"] if event["t"] <= t + 0.001][-1]
        expect(page.locator(".timeline [aria-current] span")).to_have_text(newest["text"])
        expect(page.locator(".timeline [aria-current]")).to_be_in_viewport()
    assert len(places) == 2


@pytest.mark.parametrize(
    ("name", "event", "caption"),
    [
        ("task1", "obstacle 2 confirmed", "Obstacle 2: "),
        ("missed", "obstacle 1 missed", "Obstacle 1 was missed"),
        ("task2", "run 1 ended after", "Obstacle 2: "),
        ("covered", "run 1 ended after", "Obstacle 2 was missed"),
        ("old1", "obstacle 1 confirmed", "Obstacle 1: "),
    ],
)
def test_clicking_an_event_goes_there_and_shows_its_photograph(
    page, show, runs, name, event, caption
):
    t = next(each["t"] for each in show(runs[name])["timeline"] if event in each["text"])
    expect(page.locator(".newest")).to_contain_text("No photograph yet")
    page.locator(".timeline li", has_text=event).first.click()
    assert clock_s(page) == pytest.approx(t, abs=0.006)
    expect(page.locator(".timeline [aria-current]")).to_contain_text(event)
    expect(page.locator(".newest")).to_contain_text(caption)
    expect(page.locator(".newest img")).to_have_js_property("naturalWidth", 640)


def test_a_long_timeline_follows_each_leap_of_the_slider(page, show, runs):
    events = show(runs["missed"], "--level", "debug")["timeline"]
    assert len(events) > 400
    for index in -1, 150, 390, 20:
        slide(page, events[index]["t"])
        expect(page.locator(".timeline [aria-current]")).to_be_in_viewport(ratio=0.9)


def test_it_plays_at_its_pace_pauses_and_stops_at_the_end(page, show, runs):
    page.clock.install(time=0)
    duration_s = show(runs["old2"])["summary"]["duration_s"]
    page.clock.pause_at(3600)
    slide(page, 1)
    page.select_option("#pace", "4")
    page.click("#play")
    page.clock.run_for(1000)
    assert clock_s(page) == pytest.approx(5, abs=0.15)
    page.locator("h1").click()
    page.keyboard.press("Space")
    paused_s = clock_s(page)
    page.clock.run_for(1000)
    page.keyboard.press("Shift+ArrowLeft")
    assert clock_s(page) == pytest.approx(paused_s - 1)
    page.click("#play")
    page.clock.run_for(4000)
    assert (clock_s(page), page.inner_text("#play")) == (round(duration_s, 2), "Play")
    page.locator(".area").click()
    assert clock_s(page) == pytest.approx(duration_s / 2, abs=0.1)


def test_two_runs_of_one_layout_are_on_both_maps_from_their_own_starts(page, show, runs, tmp_path):
    named = shutil.copytree(runs["missed"], tmp_path / MARKUP)
    show(runs["task1"], named)
    expect(page.locator(".verdict").last).to_contain_text(f"B, {MARKUP}: ")
    expect(page.locator(".map .vehicle text")).to_have_text(["B", "A", "A", "B"])
    assert clock_s(page) == 0
    slide(page, clock_end_s := float(page.get_attribute("#slider", "max")))
    expect(page.locator(".pose").first).to_contain_text("the recording has ended")
    expect(page.locator(".vehicle.A.unknown")).to_have_count(2)
    expect(page.locator(".vehicle.B.unknown")).to_have_count(0)
    assert clock_s(page) == pytest.approx(clock_end_s, abs=0.006)
    expect(page.locator(".compared")).to_contain_text("perception.confidence")
    show(runs["task1"], runs["task2"])
    expect(page.locator(".map .vehicle text")).to_have_text(["A", "B"])


@pytest.mark.parametrize("window", [("--since", 3, "--until", 4), ("--since", 900)])
def test_a_window_bounds_the_slider_even_if_it_holds_nothing(page, show, runs, window):
    duration_s = show(runs["old2"], *window)["summary"]["duration_s"]
    assert clock_s(page) == pytest.approx(min(window[1], duration_s), abs=0.006)


@pytest.mark.parametrize("task", ["task1", "task2"])
def test_a_sweep_s_link_opens_the_report_after_its_folder_has_moved(page, tmp_path, capsys, task):
    limit = {"sim__task": task, "faults__cut_uart_at_s": 1.0}
    stage = open_stage(settings_for(tmp_path / "a #1", **limit), None, print)
    with pytest.raises(typer.Exit):
        report({"task": task}, run_cases([("", stage)], Backend.FAST, 1, None), Backend.FAST, True)
    name = Path(json.loads(capsys.readouterr().out)["page"]).name
    page.goto(((tmp_path / "a #1").rename(tmp_path / "b") / name).as_uri())
    page.get_by_role("link", name="Play its report").click()
    expect(page.locator(".verdict")).to_contain_text("serial link")
    expect(page.locator(".car")).to_be_visible()


@pytest.mark.parametrize(
    ("name", "task"), [("missed", "task1"), ("covered", "task2"), ("old2", "task2")]
)
def test_an_exported_layout_is_driven_again(runs, tmp_path, name, task):
    words = ["export", str(runs[name]), "--out", str(tmp_path), "--json"]
    written = json.loads(CliRunner().invoke(commands.app, words).stdout)
    assert bool(written["pictures"]["missed"]) is (name != "old2")
    assert paddock.simulate(task, written["layout"], settings=settings_for(tmp_path))["clean"]
