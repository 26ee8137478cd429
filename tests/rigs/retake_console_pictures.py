"""Retakes the pictures of the console in docs/pictures, from `paddock fleet demo` in Chromium.

scripts/run python tests/rigs/retake_console_pictures.py [SCENE...] [--review DIR]
"""

import argparse
import io
import math
import os
import shutil
from pathlib import Path

from console_cart import GuidedCart
from console_rig import DESKTOP, TABLET, UPRIGHT, Demo, open_view, until
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from paddock_core.site.geodesy import LocalFrame

PICTURES = Path(__file__).parents[2] / "docs/pictures"
IN_THE_DOCS = {"live", "cart", "screen", "maps"}


def live(page, shoot):
    expect(page.get_by_role("button", name="6 Driving")).to_be_visible()
    page.get_by_role("button", name="Stop cart-2").click()
    expect(page.locator("[data-cart=cart-2]")).to_contain_text("Stopped")
    expect(page.locator("[data-cart=cart-2] .speed")).to_have_text("0 km/h")
    shoot("live")


def cart(page, shoot):
    page.get_by_role("link", name="cart-1", exact=True).click()
    page.get_by_role("button", name="Change speed reduction").click()
    page.get_by_label("Slow down by").fill("20")
    shoot("dialog")
    page.get_by_role("button", name="Send").click()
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
    places = (LocalFrame(37.1, 127.1).to_geodetic(*point) for point in way)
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
    expect(page.locator(".map-label").first).to_be_attached()
    shoot("screen", TABLET)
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
    "live": live,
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
            for each in (UPRIGHT, TABLET, DESKTOP):
                save(review / f"{name}-{each['width']}.png", each)
        elif name in IN_THE_DOCS:
            save(PICTURES / f"console-{name}.png", size)

    return shoot


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help=f"of {', '.join(SCENES)}")
    parser.add_argument("--review", type=Path, metavar="DIR", help="every view in three sizes")
    arguments = parser.parse_args()
    if unknown := set(arguments.scenes) - set(SCENES):
        parser.error(f"there is no scene {unknown.pop()!r}")
    environment = {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"}
    with Demo(carts=12) as demo, sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            env=environment,
            args=["--disable-gpu", "--disable-lcd-text"],
        )
        add_trouble(demo)
        for name in arguments.scenes or SCENES:
            with demo.console(chromium) as page:
                page.demo = demo
                SCENES[name](page, camera(page, arguments.review))
            print(name)


if __name__ == "__main__":
    main()
