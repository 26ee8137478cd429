import math
import re
import shutil
import signal
import subprocess
import sys

import cv2
import numpy as np
import pytest
from http_rig import serving

from paddock_cli.camera_link import filming
from paddock_cli.serving.live import LiveView
from paddock_core.arena.cards import CARD_SIDE_M
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.settings.devices import CameraSettings
from paddock_core.signals import Health
from paddock_core.vision import Frame, Intrinsics
from paddock_perception.camera.libcamera import source_of
from paddock_perception.detector.loading import load_detector
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_sim.card_show import CARD_S, CardShow

LENS = Intrinsics.from_field_of_view(640, 480, math.radians(62.2))


@pytest.fixture(scope="module")
def show():
    return CardShow(LENS, 0.1, 0)


def has_box(reply):
    picture = cv2.imdecode(np.frombuffer(reply.content, np.uint8), cv2.IMREAD_COLOR)
    return np.count_nonzero(cv2.inRange(picture, (0, 200, 0), (80, 255, 80))) > 300


def until(client, wanted):
    while not wanted(reply := client.get("/frame.jpg")):
        pass
    return reply


def test_the_simulated_card_moves_from_50_to_20_cm_and_is_read(show):
    detector = load_detector()
    for time_s, away_m in (0, 0.5), (CARD_S / 2, 0.2), (CARD_S, 0.5):
        card = detector.detect(show.image(time_s))[0]
        assert card.symbol == show.symbol(time_s)
        assert LENS.fy * CARD_SIDE_M / card.box.height == pytest.approx(away_m, rel=0.15)
    assert show.symbol(0) != show.symbol(CARD_S)


def test_a_camera_that_stops_or_repeats_itself_gives_no_picture(show):
    bus, said = Bus([]), []
    with serving(LiveView(Settings(), bus, said.append, False).routes, said.append) as client:
        assert client.get("/frame.jpg").text == "no frame has arrived"
        bus.publish(topics.IMAGE, Frame(1.0, image := show.image(0)))
        first = client.get("/frame.jpg")
        assert has_box(first)
        again = client.get("/frame.jpg", params={"after": first.headers["Frame-Stamp"]})
        assert (again.status_code, again.text) == (503, "no new frame for 1 s")
        bus.publish(topics.IMAGE, Frame(2.0, image.copy()))
        assert "repeats one frame" in client.get("/frame.jpg").text
        bus.publish(topics.IMAGE, Frame(3.0, np.zeros_like(image)))
        assert not has_box(client.get("/frame.jpg"))
        bus.publish(topics.CAMERA_HEALTH, Health(False, "unplugged"))
        assert client.get("/frame.jpg").text == "unplugged"
    assert said[1:] == ["The picture is back.", "No picture: unplugged"]


def test_a_missing_source_is_named_and_then_shown_when_it_comes(show, tmp_path):
    video, draft = tmp_path / "cards.avi", tmp_path / "draft.avi"
    quick = {"camera.device": str(video), "camera.reopen_every_s": 0.2}
    settings, bus = changed(Settings(), quick), Bus([])
    writer = cv2.VideoWriter(str(draft), cv2.VideoWriter.fourcc(*"MJPG"), 10, (640, 480))
    for _ in range(3):
        writer.write(show.image(0))
    writer.release()
    with serving(LiveView(settings, bus, len, False).routes, len) as client, filming(settings, bus):
        assert until(client, lambda reply: "cannot open" in reply.text).status_code == 503
        draft.rename(video)
        assert has_box(until(client, lambda reply: reply.status_code == 200))


@pytest.mark.parametrize(
    ("platform", "device", "source"),
    [("linux", "1", "/dev/video1"), ("win32", "1", "1"), ("darwin", "auto", "0")],
)
def test_a_camera_has_a_number_on_every_system(monkeypatch, platform, device, source):
    monkeypatch.setattr(sys, "platform", platform)
    assert source_of(CameraSettings(device=device)) == source


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "give photographs, or --live"),
        (["--sim"], "need --live"),
        (["--live", "--json"], "not for --live"),
        (["--live", "--sim", "0"], "one source"),
        (["--live", "drive.mp4"], "drive.mp4: there is no such video"),
    ],
)
def test_flags_that_do_not_fit_are_refused(paddock, words, cause):
    answer = paddock("detect", *words)
    assert (answer.status, cause in answer.err) == (2, True)


@pytest.mark.browser
def test_the_page_follows_the_camera_and_goes_blank_when_the_program_hangs():
    from playwright.sync_api import expect, sync_playwright

    command = ["paddock", "detect", "--live", "--sim", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as live:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", live.stdout.readline())[0]
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(
                    executable_path=shutil.which("chromium")
                ).new_page()
                page.goto(address)
                picture, words = page.locator("img"), page.locator("#words")
                expect(picture).to_have_js_property("naturalWidth", 640, timeout=60_000)
                expect(picture).not_to_have_attribute("src", picture.get_attribute("src"))
                live.send_signal(signal.SIGSTOP)
                expect(words).to_have_text("No picture: paddock does not answer", timeout=60_000)
                expect(picture).to_be_hidden()
                live.send_signal(signal.SIGCONT)
                expect(words).to_have_text("Simulated camera", timeout=60_000)
        finally:
            live.kill()
