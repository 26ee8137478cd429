"""An operator's day and a player's round, in Chromium against `paddock fleet demo`."""

import csv
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from console_cart import GuidedCart
from console_rig import TABLET, Fleet, log_in, open_view, until
from playwright.sync_api import expect

pytestmark = pytest.mark.browser
MARKUP = "<img src=x id=planted onerror=alert(1)><b>bold</b>"
FORMULA = "=HYPERLINK(A1)"
PASSWORD = "a long password"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def row_of(page, cart):
    return page.locator(f"[data-cart={cart}]")


def shown_values(page):
    shown = {}
    for line in page.locator("dl.copy > div").all():
        label, value = (line.locator(tag).inner_text() for tag in ("dt", "code"))
        shown.setdefault(label, []).append(value)
    return shown


def type_through(page, first, *others):
    """From the field that has the focus on, by keyboard alone."""
    page.keyboard.type(first)
    for text in others:
        page.keyboard.press("Tab")
        page.keyboard.type(text)


def drawing(page):
    return page.locator("canvas.carts").evaluate("canvas => canvas.toDataURL()")


def test_an_operators_day(console, fleet_demo):
    page = console
    for name in ("cart-1", "cart-2"):
        expect(row_of(page, name)).to_contain_text("Driving")
    open_view(page, "Connect")
    page.get_by_label("Cart's name").fill("buggy")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Never connected", exact=True)).to_be_visible()
    with GuidedCart(shown_values(page)) as buggy:
        buggy.be_at(20, 3, course="west", hole=1)
        open_view(page, "Live")
        expect(row_of(page, "buggy")).to_contain_text(re.compile("Driving.*hole 1.*11 km/h"))
        before = drawing(page)
        buggy.be_at(40, 4, course="west", hole=2)
        expect(row_of(page, "buggy")).to_contain_text(re.compile("hole 2.*14 km/h"))
        until(lambda: drawing(page) != before)

        reduce_speed(page, buggy)
        stop_the_facility_and_resume_one(page, buggy, fleet_demo)
        acknowledge_an_alarm(page, buggy)
        find_a_dropped_message(page, buggy, fleet_demo)
        replay_the_track(page)

        open_view(page, "Connect")
        page.get_by_role("link", name="Manage buggy").click()
        button(page, "Retire").click()
        button(page.get_by_role("dialog"), "Retire").click()
        until(lambda: not buggy.client.is_connected())
        expect(page.get_by_role("link", name=re.compile("Manage"))).to_have_count(2)


def reduce_speed(page, buggy):
    row_of(page, "buggy").get_by_role("link").click()
    button(page, "Change speed reduction").click()
    page.keyboard.type("20\n")
    settings = page.get_by_role("region", name="Settings")
    expect(settings).to_contain_text("The cart is moving. It goes out when the cart stands still.")
    assert "set_speed_reduction" not in buggy.names()
    buggy.be_at(45, 0, course="west", hole=2)
    until(lambda: "set_speed_reduction" in buggy.names())
    buggy.say("status", {"speed_reduction_pct": 20})
    expect(settings).to_contain_text(re.compile("Speed reduction20%20%"))
    expect(settings).not_to_contain_text("moving")


def stop_the_facility_and_resume_one(page, buggy, demo):
    buggy.answers["emergency_stop"] = {"result": "refused", "reason": "the brake is jammed"}
    open_view(page, "Live")
    button(page, "Stop all carts").click()
    banner = page.locator(".banner")
    expect(banner).to_contain_text("Stop confirmed by 2 of 3 carts. Not confirmed: buggy.")
    expect(row_of(page, "buggy")).to_contain_text(re.compile("Stop refused.*the brake is jammed"))
    expect(row_of(page, "cart-2")).to_contain_text("Stopped")
    assert not any(
        each["stopped"] for each in demo.api("GET", "/api/facilities/south/carts")["items"]
    )
    page.get_by_label("Choose cart-1").check()
    button(page, "Resume 1 cart").click()
    button(page.get_by_role("dialog"), "Resume").click()
    expect(row_of(page, "cart-1")).to_contain_text("Driving")
    expect(row_of(page, "cart-2").locator(".word, .speed")).to_have_text(["Stopped", "0 km/h"])
    page.get_by_label("Choose all stopped").check()
    button(page, "Resume 2 carts").click()
    button(page.get_by_role("dialog"), "Resume").click()
    expect(banner).to_have_count(0)


def acknowledge_an_alarm(page, buggy):
    buggy.say("event", {"code": "BUMPER", "severity": "critical", "text": MARKUP})
    open_view(page, "Alarms")
    alarm = page.get_by_role("row").filter(has_text=f"BUMPER: {MARKUP}")
    button(alarm, "Acknowledge").click()
    expect(alarm).to_have_count(0)
    page.get_by_label("Show").select_option("Past")
    expect(alarm).to_contain_text("Acknowledged by demo")
    expect(page.get_by_role("row").filter(has_text="Stop refused")).to_contain_text("jammed")
    expect(page.locator("#planted")).to_have_count(0)


def find_a_dropped_message(page, buggy, demo):
    buggy.say("position", {"lat": 91, "lon": 0})
    buggy.client.publish(buggy.topic("event"), FORMULA)
    until(lambda: len(demo.api("GET", "traffic?dropped=true")["items"]) == 2)
    open_view(page, "Traffic")
    page.get_by_label("Show").select_option("Invalid value")
    expect(page.locator("tbody tr")).to_have_text([re.compile("buggy.*Dropped: invalid.*90.*lat")])
    page.get_by_label("Show").select_option("All dropped")
    expect(page.locator("tbody tr")).to_have_count(2)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["reason"], row["payload"][:15]) for row in csv.DictReader(file)]
    assert (rows[0], len(rows)) == (("malformed", f"'{FORMULA}"), 2)


def replay_the_track(page):
    open_view(page, "Live")
    row_of(page, "buggy").get_by_role("link").click()
    page.get_by_label("Replay").select_option("Last hour")
    expect(page.locator("output")).to_contain_text("11 km/h · hole 1")
    first = drawing(page)
    button(page, "Play").click()
    expect(page.locator("output")).to_contain_text("0 km/h · hole 2")
    until(lambda: drawing(page) != first)


def test_lost_server_shows_within_five_seconds_on_both_pages_and_a_stop_waits_for_it(
    console, fleet_demo, chromium
):
    """The pages' clocks are held and moved by hand, so that the machine's load does not count."""
    console.get_by_label("Facility").select_option("south")
    with fleet_demo.tab(chromium, TABLET) as tablet:
        for page in (console, tablet):
            page.clock.install()
        console.reload()
        tablet.goto(fleet_demo.api("POST", "/api/facilities/south/carts/cart-1/screen")["url"])
        gap = tablet.get_by_role("group", name="Cart ahead")
        expect(gap).to_contain_text(re.compile(r"\d m|none"))
        expect(row_of(console, "cart-2")).to_contain_text("Driving")
        with fleet_demo.frozen():
            for page in (console, tablet):
                page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 4)
            assert "The server is lost" in console.locator(".banners").inner_text()
            assert row_of(console, "cart-2").inner_text().split() == ["cart-2", "Unknown", "Stop"]
            assert tablet.get_by_role("heading").inner_text() == "No connection"
            assert "unknown" in gap.inner_text()
            for page in (console, tablet):
                page.clock.resume()
            console.route("**/commands", lambda route: route.abort(), times=2)
            button(console, "Stop cart-2").click()
            expect(console.get_by_text("The stop for cart-2 has not gone through")).to_be_visible()
        expect(console.locator(".banner")).to_have_text([re.compile("confirmed by 1 of 1 cart")])
        expect(gap).to_contain_text(re.compile(r"\d m|none"))


def test_a_players_round(fleet_demo, chromium):
    site = fleet_demo.api("GET", "maps/1")
    course, hole = site["features"][:2]
    zone = {"kind": "waiting_zone", "course": MARKUP, "from_m": 100, "to_m": 115}
    slow = {"kind": "speed_zone", "course": MARKUP, "from_m": 10, "to_m": 50, "limit_kmh": 10}
    for properties in (course["properties"] | {"name": MARKUP}, zone, slow):
        like = course if properties["kind"] == "course" else hole
        site["features"].append(like | {"properties": properties})
    version = fleet_demo.api("POST", "maps", site)["version"]
    fleet_demo.api("POST", f"maps/{version}/publish")
    with (
        GuidedCart.registered(fleet_demo, "ride") as cart,
        fleet_demo.tab(chromium, TABLET) as page,
    ):
        cart.say("status", {"battery_pct": 81, "speed_reduction_pct": 20})
        cart.be_at(30, 2, course=MARKUP, hole=7)
        page.goto(fleet_demo.api("POST", "carts/ride/screen")["url"])
        figures = page.get_by_role("group")
        wanted = [
            f"Hole7{MARKUP}",
            "Speed7 km/hlimit 8 km/h",
            re.compile(r"\d m|none"),
            "Battery81%",
        ]
        expect(figures).to_have_text(wanted)
        expect(page.locator(".map-label", has_text=MARKUP)).to_have_count(1)
        expect(page.locator("#planted")).to_have_count(0)
        expect(button(page, "Go")).to_be_hidden()

        cart.be_at(110, 0, course=MARKUP)
        page.reload()
        button(page, "Go").click()
        until(lambda: "proceed" in cart.names())
        cart.be_at(60, 0, course=MARKUP, lon=127.2)
        expect(page.get_by_role("group", name="Cart ahead")).to_have_text("Cart aheadunknown")
        cart.say("event", {"code": "BLOCKED", "text": "something is in the way"})
        expect(page.get_by_role("status")).to_have_text("Standingsomething is in the way")
        button(page, "Stop").click()
        expect(page.get_by_role("heading")).to_have_text("Stopped from this screen")
        cart.cut()
        expect(page.get_by_role("heading")).to_have_text("The cart is out of reach")
        expect(figures.locator("b")).to_have_text(["unknown"] * 4)
        fleet_demo.api("DELETE", "carts/ride")
        expect(page.get_by_role("heading")).to_have_text("This screen is not linked to a cart")


class OtherSite(BaseHTTPRequestHandler):
    """A blank page on another port. To SameSite that is the same site, so the cookie is sent."""

    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def other_site():
    with ThreadingHTTPServer(("127.0.0.1", 0), OtherSite) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_another_site_can_neither_command_nor_watch_through_a_login(
    console, fleet_demo, other_site
):
    api = f"{fleet_demo.url}/api/facilities/north"
    page = console.context.new_page()
    page.goto(other_site.url)
    before = fleet_demo.api("GET", "commands?cart=all")["items"]
    stop = {
        "method": "POST",
        "credentials": "include",
        "body": json.dumps({"name": "emergency_stop"}),
    }
    send = "([url, how]) => fetch(url, how).then(() => 'sent', () => 'blocked')"
    assert page.evaluate(send, [f"{api}/commands", stop | {"mode": "no-cors"}]) == "sent"
    marked = stop | {"headers": {"X-Paddock-Console": "1"}}
    assert page.evaluate(send, [f"{api}/commands", marked]) == "blocked"
    assert fleet_demo.api("GET", "commands?cart=all")["items"] == before
    watch = """url => new Promise((done) => Object.assign(new WebSocket(url),
        {onmessage: () => done("frame"), onclose: () => done("closed")}))"""
    feed = f"{api.replace('http', 'ws')}/feed"
    assert [each.evaluate(watch, feed) for each in (page, console)] == ["closed", "frame"]
    assert console.evaluate("document.cookie") == ""


def test_first_administrator_adds_a_viewer_who_sees_one_facility_and_commands_nothing(
    tmp_path, chromium, other_site
):
    ports = ["--http-port", 0, "--mqtt-port", 0]
    tiles = ["--tiles", other_site.url + "/{z}/{x}/{y}.png", "--tiles-credit", MARKUP]
    arguments = ["serve", "--data", tmp_path, *ports, *tiles, "--facility", "north", "south"]
    fleet = Fleet(*arguments, last_words="#setup=")
    with fleet, fleet.tab(chromium, also=other_site.url) as page:
        page.goto(fleet.printed.split()[-1])
        expect(page.get_by_label("Name")).to_be_focused()
        type_through(page, "pro", PASSWORD, f"{PASSWORD}\n")
        expect(page.get_by_text("There are no carts here yet")).to_be_visible()
        expect(page.locator(".credit")).to_have_text(MARKUP)
        until(lambda: other_site.asked)
        open_view(page, "People")
        button(page, "Add a person").click()
        type_through(page, "guest", PASSWORD)
        page.get_by_label("Role at north").select_option("No role")
        page.get_by_label("Role at south").select_option("Viewer")
        button(page, "Add").click()
        expect(page.get_by_role("row", name="guest")).to_contain_text("Viewer at south")
        button(page, "Log out").click()
        expect(page.get_by_role("heading", name="Log in")).to_be_visible()
        log_in(page, "guest", "not the password")
        expect(page.get_by_role("alert")).to_have_text("The name or the password is wrong.")
        log_in(page, "guest", PASSWORD)
        expect(page.get_by_label("Facility").locator("option")).to_have_text(["south"])
        menu = page.get_by_role("navigation").get_by_role("link")
        expect(menu).to_have_text(
            ["Live", "Rounds", "Zones", "Alarms", "Report", "Traffic", "Maps"]
        )
        expect(button(page, "Stop all carts")).to_have_count(0)
        fleet.api("DELETE", "/api/users/guest")
        expect(page.get_by_role("dialog", name="Your login has ended")).to_be_visible()
