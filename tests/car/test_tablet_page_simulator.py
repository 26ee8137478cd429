"""`paddock tablet try` as a user meets it: the command, and its page in Chromium."""

import json
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
import yaml
from tablet_rig import Finger, LiveCar, ids_on_map, tablet, until

pytestmark = pytest.mark.browser
PADDOCK = [sys.executable, "-m", "paddock_cli.main"]
# The mean of each of 8 by 6 patches of the camera's picture, which the sensor's noise leaves alone.
CAMERA = """() => {
    const [picture, canvas] = [document.querySelector("#camera img"), new OffscreenCanvas(8, 6)];
    if (!picture.complete || picture.naturalWidth !== 640) return null;
    const pen = Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" });
    pen.drawImage(picture, 0, 0, 8, 6);
    return [...pen.getImageData(0, 0, 8, 6).data];
}"""


@pytest.fixture
def page(chromium):
    with tablet(chromium) as page:
        yield page


@contextmanager
def trying(page, folder, *arguments):
    command = [*PADDOCK, "tablet", "try", *arguments, "--out", folder / "runs"]
    command += ["--set", f"tablet.pairing_file={folder / 'pairing.json'}"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            said = process.stdout.readline() or process.stderr.read()
            assert said.startswith("Open http://127.0.0.1:"), said
            page.goto(said.split()[1])
            reach(page, "Ready")
            yield
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]


def reach(page, phase):
    until(page, lambda: page.inner_text("#phase") == phase)


def clock_s(page):
    return float(page.inner_text("#clock").removesuffix(" s"))


def drawn(page, kind):
    return len(page.get_attribute(f"svg:visible .{kind}", "points").split())


def camera(page):
    return page.wait_for_function(CAMERA).json_value()


def differs(one, other):
    return max(abs(a - b) for a, b in zip(one, other, strict=True)) > 20


def watch_a_run(page):
    """Slowly at first. Returns the time at which the clock has stopped."""
    at_rest = camera(page)
    page.select_option("#pace", "0.25")
    page.tap("#start")
    until(page, lambda: clock_s(page) > 0 and drawn(page, "plan") > 5)
    page.select_option("#pace", "1")
    until(page, lambda: drawn(page, "trail") > 5 and differs(camera(page), at_rest))
    page.select_option("#pace", "4")
    page.get_by_text("The simulator's verdict: clean").wait_for()
    assert page.inner_text("#phase") == "Done"
    assert f"after {clock_s(page):.1f} s" in page.inner_text("#detail")
    return clock_s(page)


def reset(page, home, view):
    page.tap("#reset")
    until(page, lambda: page.get_attribute("svg:visible .car", "transform") == home)
    until(page, lambda: clock_s(page) == 0 and not differs(camera(page), view))
    assert page.inner_text("#phase") == "Ready"
    assert (drawn(page, "plan"), drawn(page, "trail"), ids_on_map(page)) == (0, 0, {})
    assert page.locator("#gallery img").count() == 0
    assert not re.search("ended|verdict|shows|points", page.inner_text("#messages"))


def place(page, cell, face):
    Finger(page).tap(cell)
    page.tap(f"[data-face={face}]")


def test_task_1_is_laid_out_watched_reset_changed_and_run_again(tmp_path, page):
    with trying(page, tmp_path):
        assert page.locator(".obstacle").count() == 0
        empty = camera(page)
        place(page, (2, 6), "S")
        until(page, lambda: differs(camera(page), empty))
        place(page, (12, 15), "W")
        page.get_by_text(re.compile("Layout accepted: 2 obstacles$")).wait_for()
        page.reload()
        reach(page, "Ready")
        home, view = page.get_attribute("#arena .car", "transform"), camera(page)
        first_s, first = watch_a_run(page), ids_on_map(page)
        page.reload()
        until(page, lambda: ids_on_map(page) == first)
        assert clock_s(page) == first_s

        reset(page, home, view)
        Finger(page).drag((12, 15), (15, 16))
        place(page, (16, 4), "N")
        second_s, second = watch_a_run(page), ids_on_map(page)
    runs = sorted((tmp_path / "runs").iterdir())
    assert [yaml.safe_load((run / "truth.yaml").read_text())["symbols"] for run in runs] == [
        first,
        second,
    ]
    assert (len(first), len(second), second_s > first_s) == (2, 3, True)
    cells = [
        (o["x"], o["y"]) for o in json.loads((runs[1] / "arena.json").read_text())["obstacles"]
    ]
    assert cells == [(2, 6), (15, 16), (16, 4)]


def test_task_2_is_set_up_watched_reset_changed_and_run_again(tmp_path, page):
    def set_up(sizes_m, arrows):
        for name, size_m in zip(("gap1_m", "gap2_m", "obstacle2_m"), sizes_m, strict=True):
            page.fill(f"[name={name}]", str(size_m))
        for index, side in enumerate(arrows):
            if side not in page.inner_text(f"[data-arrow='{index}']"):
                page.tap(f"[data-arrow='{index}']")
        # From here on, the page shows only what the simulator has taken.
        page.reload()
        until(page, lambda: page.input_value("[name=obstacle2_m]") == str(sizes_m[-1]))
        until(page, lambda: arrows[1] in page.inner_text("[data-arrow='1']"))
        reach(page, "Ready")

    with trying(page, tmp_path, "--task", "task2"):
        set_up((0.7, 0.8, 0.4), ("left", "right"))
        home, view = page.get_attribute("#course .car", "transform"), camera(page)
        first_s = watch_a_run(page)
        assert page.locator("#gallery b").all_inner_texts() == ["id 39 · left", "id 38 · right"]
        assert page.is_disabled("[name=gap1_m]")

        reset(page, home, view)
        set_up((1.4, 1.2, 0.9), ("right", "left"))
        assert watch_a_run(page) > first_s
        assert page.locator("#gallery b").all_inner_texts() == ["id 38 · right", "id 39 · left"]
    course = json.loads((max((tmp_path / "runs").iterdir()) / "course.json").read_text())
    assert [course[key] for key in ("gap1_m", "gap2_m", "obstacle2_m")] == [1.4, 1.2, 0.9]


def test_a_car_s_own_page_shows_the_plan_and_nothing_of_the_simulator(tmp_path, page):
    with LiveCar(tmp_path, {"sim.task": "task2", "sim.geometric": True}) as live:
        page.goto(f"{live.url}#{live.code}")
        reach(page, "Ready")
        assert page.locator("#course .block").count() == 0
        page.tap("#start")
        until(page, lambda: drawn(page, "plan") > 5)
        assert page.locator(".simulator").count() == 3
        assert page.locator(".simulator:visible").count() == 0
