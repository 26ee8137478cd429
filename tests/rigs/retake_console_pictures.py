"""Retakes the pictures of the console in docs/pictures, from `paddock fleet demo` in Chromium.

scripts/run python tests/rigs/retake_console_pictures.py [SCENE...] [--review DIR]
"""

import argparse
import io
import math
import os
import shutil
from itertools import groupby
from pathlib import Path

from console_cart import GuidedCart
from console_rig import DESKTOP, PHONE, TABLET, UPRIGHT, Demo, open_view, until
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from paddock_core.site.geodesy import LocalFrame

PICTURES = Path(__file__).parents[2] / "docs/pictures"
IN_THE_DOCS = {"live", "rounds", "cart", "screen", "maps"}
GOLF_CARTS, ORIGIN = 24, LocalFrame(37.1, 127.1)
GOLF = "--no-rounds", "--pace", 20


def day(page, shoot):
    """At the golf club, whose clock runs fast."""
    demo, dialog = page.demo, page.get_by_role("dialog")
    expect(page.get_by_role("button", name=f"{GOLF_CARTS} Home")).to_be_visible()
    for name in ("cart-3", "cart-7", "cart-12"):
        page.get_by_role("button", name=f"Stop {name}", exact=True).click()
    page.get_by_role("button", name="Start rounds").click()
    page.get_by_label("All at home").check()
    page.get_by_label("Course 1").select_option("A")
    page.get_by_label("Course 2").select_option("B")
    shoot("rounds")
    page.get_by_role("button", name="Resume all 3").click()
    dialog.get_by_role("button", name="Resume", exact=True).click()
    expect(page.get_by_role("region", name="Stopped carts")).to_be_hidden()
    page.get_by_role("button", name="Start", exact=True).click()
    expect(page.get_by_text("rounds scheduled")).to_be_visible()
    page.keyboard.press("Escape")

    def rounds():
        return demo.api("GET", "rounds")["items"]

    corners = [(-560, 170), (-300, 190), (-330, 300), (-560, 270)]
    zone = {
        "kind": "slow",
        "limit_kmh": 8,
        "name": "Wet ground",
        "polygon": [ORIGIN.to_geodetic(*corner)[::-1] for corner in corners],
        "until_ms": rounds()[0]["start_ms"] + 4 * 3_600_000,
    }
    demo.api("POST", "zones", zone)
    for out in range(1, 14):
        until(lambda out=out: sum(bool(each["started_ms"]) for each in rounds()) >= out)
    page.locator(".rows").evaluate("rows => rows.scrollTo(0, 0)")
    page.mouse.dblclick(320, 420)
    shoot("live")
    for view in ("Rounds", "Zones", "Report", "Audit"):
        open_view(page, view)
        shoot(f"{view.lower()}-view")
    page.goto(demo.api("POST", "carts/cart-1/screen")["url"])
    expect(page.locator(".map-label").first).to_be_attached()
    if page.get_by_role("button", name="Go on").is_visible():
        page.get_by_role("button", name="Go on").click()
    expect(page.get_by_role("heading")).to_have_text("Driving")
    shoot("screen", TABLET)


def cart(page, shoot):
    page.get_by_role("link", name="cart-1", exact=True).click()
    page.get_by_role("button", name="Change speed reduction").click()
    page.get_by_label("Slow down by").fill("20")
    shoot("dialog")
    page.get_by_role("button", name="Send", exact=True).click()
    expect(page.get_by_role("region", name="Settings")).to_contain_text("The cart is moving")
    expect(page.locator(".notice")).to_have_count(0)
    page.get_by_label("Replay").select_option("10")
    page.get_by_role("slider").press("End")
    shoot("cart")


def lists(page, shoot):
    open_view(page, "Alarms")
    expect(page.get_by_text("BUMPER")).to_be_visible()
    shoot("alarms")
    open_view(page, "Traffic")
    expect(page.locator("details").first).to_be_visible()
    shoot("traffic")
    open_view(page, "People")
    page.get_by_role("button", name="Add a person").click()
    page.get_by_label("Name").fill("starter")
    page.get_by_role("dialog").get_by_label("Password").fill(os.urandom(8).hex())
    shoot("person")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_role("cell", name="starter", exact=True)).to_be_visible()
    shoot("people")
    open_view(page, "Connect")
    page.get_by_label("Cart's name").fill("cart-9")
    shoot("connect")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Make a link").click()
    expect(page.get_by_text("/cart#")).to_be_visible()
    shoot("credentials")


def maps(page, shoot):
    """A course to a practice green is added, which turns back too tightly."""
    turn = [(24 + 2 * math.sin(a / 4), 62 - 2 * math.cos(a / 4)) for a in range(13)]
    way = [(0, 20), (0, 50), (3, 57), (10, 60), *turn, (10, 64), (3, 67), (0, 74), (0, 100)]
    places = (ORIGIN.to_geodetic(*point) for point in way)
    track = "lat,lon\n" + "".join(f"{lat},{lon}\n" for lat, lon in places)
    open_view(page, "Maps")
    page.get_by_role("button", name="Import", exact=True).click()
    file = {"name": "practice green.csv", "mimeType": "text/csv", "buffer": track.encode()}
    page.get_by_label("File", exact=True).set_input_files(file)
    page.get_by_role("dialog").get_by_role("button", name="Import").click()
    expect(page.get_by_text("Added 1 course")).to_be_visible()
    shoot("maps-import")
    page.get_by_role("button", name="Done").click()
    expect(page.get_by_text("1 problem to mend")).to_be_visible()
    page.get_by_role("button", name="Show the whole map").click()
    shoot("maps")
    page.get_by_role("button", name="Versions").click()
    expect(page.get_by_text("In use", exact=True)).to_be_visible()
    shoot("maps-versions")


def screen(page, shoot):
    page.goto(page.demo.api("POST", "carts/cart-3/screen")["url"])
    expect(page.get_by_role("heading")).to_have_text("Driving")
    with page.demo.frozen():
        expect(page.get_by_role("heading")).to_have_text("No connection")
        shoot("screen-lost", TABLET)


def login(page, shoot):
    with page.demo.frozen():
        expect(page.get_by_text("The server is lost")).to_be_visible()
        shoot("lost")
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_role("heading", name="Log in")).to_be_visible()
    shoot("login")


SCENES = {
    "day": day,
    "cart": cart,
    "lists": lists,
    "maps": maps,
    "screen": screen,
    "login": login,
}


def add_trouble(demo):
    """A cart that reports a knock, garbles a message and loses its link."""
    with GuidedCart.registered(demo, "cart-7") as stray:
        stray.be_at(60, 0, lon=127.1003)
        until(lambda: demo.api("GET", "carts/cart-7")["position"])
        stray.say("event", {"code": "BUMPER", "severity": "critical", "text": "front left"})
        stray.say("position", {"lat": 91, "lon": 0})
        until(lambda: demo.api("GET", "stats")["dropped"])
        stray.cut()


def camera(page, review):
    def save(path, size):
        page.set_viewport_size(size)
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 300)))")
        picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
        path.parent.mkdir(parents=True, exist_ok=True)
        picture.quantize(128, Image.Quantize.FASTOCTREE).save(path, optimize=True)

    def shoot(name, size=DESKTOP):
        if review is not None:
            for each in (PHONE, UPRIGHT, TABLET, DESKTOP):
                save(review / f"{name}-{each['width']}.png", each)
        elif name in IN_THE_DOCS:
            save(PICTURES / f"console-{name}.png", size)

    return shoot


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help=f"of {', '.join(SCENES)}")
    parser.add_argument("--review", type=Path, metavar="DIR", help="every view in four sizes")
    arguments = parser.parse_args()
    if unknown := set(arguments.scenes) - set(SCENES):
        parser.error(f"there is no scene {unknown.pop()!r}")
    environment = {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"}
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            env=environment,
            args=["--disable-gpu", "--disable-lcd-text"],
        )
        for golf, names in groupby(arguments.scenes or SCENES, "day".__eq__):
            with Demo(GOLF_CARTS, GOLF) if golf else Demo(carts=12) as demo:
                if not golf:
                    add_trouble(demo)
                for name in names:
                    with demo.console(chromium) as page:
                        page.demo = demo
                        SCENES[name](page, camera(page, arguments.review))
                    print(name)


if __name__ == "__main__":
    main()
