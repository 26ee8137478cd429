"""A day with sixty carts, as an operator and a player have it, in Chromium."""

import csv
import io
import re
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from console_cart import GuidedCart
from console_club import FRAME, Club
from console_rig import PHONE, TABLET, open_view, until
from playwright.sync_api import expect

pytestmark = pytest.mark.browser
CARTS = 60
MARKUP = "<img src=x id=planted onerror=alert(1)>"
# Seldom the facility's own, so a time that goes by the browser's zone is wrong.
ELSEWHERE = "Asia/Kathmandu"
YEAR_S = 1_767_225_600  # 2026 begins
MOMENTS = """async ([zone, walls]) => {
  const { setClock, momentsAt } = await import("/web/lib/clock.js");
  setClock(zone);
  return walls.map(momentsAt);
}"""
COUNT_TONES = """window.tones = 0;
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function () {
  window.tones += this.context.state === "running";
  start.call(this);
};"""


@pytest.fixture(scope="module")
def small_club(tmp_path_factory):
    with Club(tmp_path_factory.mktemp("club"), 2) as club:
        club.administrator = club.add_person("administrator")
        yield club


def button(where, name):
    return where.get_by_role("button", name=name, exact=True)


def dialog(page, title):
    return page.get_by_role("dialog", name=title)


def row_of(page, cart):
    return page.locator(f"[data-cart={cart}]")


def line_of(page, cart):
    return page.get_by_role("row").filter(has=page.get_by_text(cart, exact=True))


def today_at(club, hour, minute=0):
    time = datetime.now(club.zone).replace(hour=hour, minute=minute, second=0, microsecond=0)
    return time.timestamp() * 1000


def is_in_reach(target):
    return target.evaluate("""(element) => {
        const { x, y, width, height } = element.getBoundingClientRect();
        return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }""")


def test_an_operator_and_a_player_get_sixty_carts_through_a_day(tmp_path, chromium):
    with (
        Club(tmp_path, CARTS, "behind_pace_s=2") as club,
        club.console(chromium, timezone_id=ELSEWHERE) as page,
        club.tab(chromium, TABLET) as screen,
    ):
        screen.goto(club.api("POST", "carts/cart-1/screen")["url"])
        button(screen, "Stop").click()
        start_the_mornings_rounds(club, page)
        pause(page, screen)
        see_who_is_behind(page)
        change_and_cancel_rounds(club, page)
        slow_an_area_until_three(club, page)
        warn_of_lightning(page, screen)
        go_on_up_to_a_closed_road(club, page, screen)
        send_all_home(club, page)
        read_and_export_the_report(club, page)
        read_the_audit(club, chromium)


def start_the_mornings_rounds(club, page):
    button(page, "Start rounds").click()
    start = dialog(page, "Start rounds")
    start.get_by_label("Course 1").select_option("A")
    start.get_by_label("Course 2").select_option("B")
    button(start, "Start").click()
    expect(start.get_by_role("alert")).to_have_text("Choose at least one cart.")
    start.get_by_label(f"All at home with no round ({CARTS})").check()
    start.get_by_label("Minutes between carts").fill("4")
    start.get_by_label("Minutes for a hole").fill("0.05")
    stopped = start.get_by_role("region", name="Stopped carts")
    expect(stopped.get_by_role("listitem")).to_have_count(CARTS)
    assert is_in_reach(button(page, "Stop all carts"))

    button(stopped, "Resume cart-2").click()
    page.keyboard.press("Escape")
    button(stopped, "Resume cart-3").click()
    button(dialog(page, "Resume cart-3?"), "Resume").click()
    expect(stopped.get_by_role("listitem")).to_have_count(CARTS - 1)
    button(start, "Start").click()
    result = dialog(page, f"{CARTS} rounds scheduled")
    expect(result).to_contain_text(f"{CARTS - 2} carts will not move until resumed, and 1 may not")
    commands = club.api("GET", "commands?limit=1000")["items"]
    assert [each["cart"] for each in commands if each["name"] == "resume"] == ["cart-3"]
    button(result, f"Resume {CARTS - 2}").click()
    button(dialog(page, f"Resume {CARTS - 2} carts?"), "Resume").click()
    expect(result.get_by_role("listitem")).to_have_text(["cart-1Stopped by its playersResume"])
    button(result, "Resume cart-1").click()
    button(dialog(page, "Resume cart-1?"), "Resume").click()
    expect(result.get_by_role("region")).to_be_hidden()
    button(result, "Done").click()

    rounds = sorted(club.api("GET", "rounds")["items"], key=lambda each: each["start_ms"])
    assert [each["cart"] for each in rounds] == [f"cart-{n}" for n in range(1, CARTS + 1)]
    assert {(*each["courses"], each["interval_s"]) for each in rounds} == {("A", "B", 240)}
    expect(row_of(page, "cart-2")).to_contain_text(re.compile(r"At home.*round at 1[01]:\d\d"))
    expect(page.locator(".map-label.home, .map-label.charger")).to_have_text(["barn", "plug"])


def pause(page, screen):
    expect(screen.get_by_role("group", name="Hole")).to_have_text("Hole2A")
    button(screen, "Pause").click()
    expect(screen.get_by_role("heading")).to_have_text("Paused")
    expect(row_of(page, "cart-1")).to_contain_text("On pause")


def see_who_is_behind(page):
    page.get_by_role("button", name="1 Behind").click()
    expect(page.locator("[data-cart]")).to_have_text([re.compile(r"cart-1.*\d s behind")])
    open_view(page, "Rounds")
    expect(page.get_by_role("region", name="Behind the pace")).to_contain_text("cart-1: ")
    expect(page.locator("tbody tr")).to_have_count(CARTS)
    expect(page.locator("tbody tr").first).to_contain_text(
        re.compile(r"cart-1.*A, B.*Playing.*1 of 3 holes.*A, hole 2.*behind")
    )


def change_and_cancel_rounds(club, page):
    button(page, "Change the round of cart-59").click()
    change = dialog(page, "Round of cart-59")
    change.get_by_label("Course 2").select_option("")
    change.get_by_label("Start").fill("16:30")
    button(change, "Change").click()
    expect(line_of(page, "cart-59")).to_contain_text("16:30AScheduled")
    (changed,) = club.api("GET", "rounds?cart=cart-59")["items"]
    assert (changed["courses"], changed["start_ms"]) == (["A"], today_at(club, 16, 30))
    button(page, "Cancel the round of cart-60").click()
    button(page, "Cancel it").click()
    expect(page.locator("tbody tr")).to_have_count(CARTS - 1)
    page.get_by_label("Show").select_option("Ended")
    expect(page.locator("tbody tr")).to_have_text([re.compile("cart-60.*Cancelled by operator")])


def slow_an_area_until_three(club, page):
    open_view(page, "Zones")
    home = page.locator(".map-label.home").bounding_box()
    x, y = home["x"] + home["width"] / 2, home["y"]
    button(page, "Draw a zone").click()
    for corner in [(x - 30, y + 50), (x + 30, y + 50), (x + 30, y + 90), (x - 30, y + 90)]:
        page.mouse.click(*corner)
    button(page, "Finish").click()
    page.get_by_label("Limit (km/h)").fill("6")
    page.get_by_label("Name").fill(MARKUP)
    page.get_by_label("Until").fill("08:00")
    button(page, "Put in force").click()
    expect(dialog(page, "New zone").get_by_role("alert")).to_contain_text("08:00 has passed")
    page.get_by_label("Until").fill("15:00")
    button(page, "Put in force").click()
    entry = page.get_by_role("region", name=MARKUP)
    expect(entry).to_contain_text("Slow, 6 km/hUntil 15:00")
    expect(page.get_by_text("1 cart cannot obey a zone: cart-60")).to_be_visible()
    (zone,) = club.api("GET", "zones")["items"]
    assert (zone["until_ms"], zone["limit_kmh"]) == (today_at(club, 15), 6)
    xs, ys = zip(*(FRAME.to_local(lat, lon) for lon, lat in zone["polygon"]), strict=True)
    assert min(xs) < 0 < max(xs)
    assert -200 < min(ys) < max(ys) < 0

    button(entry, "Change end").click()
    page.get_by_label("Until").fill("17:15")
    button(page, "Change").click()
    expect(entry).to_contain_text("Until 17:15")
    open_view(page, "Live")
    expect(page.locator(".map-label.slow")).to_have_text("Slow, 6 km/h")
    expect(page.locator("#planted")).to_have_count(0)


def warn_of_lightning(page, screen):
    shown = screen.locator(".messages p")
    for cart, text in [("cart-2", "Not for you"), ("cart-1", MARKUP)]:
        row_of(page, cart).get_by_role("link").click()
        button(page, "Message").click()
        page.get_by_label("Text").fill(text)
        button(page, "Send").click()
        expect(page.get_by_role("region", name="Messages")).to_contain_text(text)
        open_view(page, "Live")
    expect(shown).to_have_text([MARKUP])
    button(screen, "OK").click()
    for name in ("Message all", "Lightning", "Send"):
        button(page, name).click()
    expect(shown).to_have_text([re.compile("^Lightning")])
    assert all(is_in_reach(button(screen, name)) for name in ("Stop", "Go on"))
    for name in ("Message all", "All clear", "Send"):
        button(page, name).click()
    expect(shown).to_have_text([re.compile("^All clear")])
    button(page.locator(".message", has_text="All clear"), "Withdraw").click()
    expect(shown).to_have_count(0)


def go_on_up_to_a_closed_road(club, page, screen):
    place = club.api("GET", "carts/cart-1")["position"]
    y = FRAME.to_local(place["lat"], place["lon"])[1] + 15
    polygon = [FRAME.to_geodetic(*at)[::-1] for at in [(-9, y), (9, y), (9, y + 9), (-9, y + 9)]]
    club.api(
        "POST", "zones", {"kind": "closed", "polygon": polygon, "until_ms": int(today_at(club, 15))}
    )
    button(screen, "Go on").click()
    expect(screen.get_by_role("heading")).to_have_text("Halted for a closed road")
    open_view(page, "Zones")
    waiting = page.get_by_role("region", name="Carts at a closed road")
    expect(waiting).to_contain_text("cart-1It is still closed")
    button(page.get_by_role("region", name="Closed area"), "End now").click()
    button(page, "End it").click()
    expect(waiting).to_contain_text("cart-1The road is open again")
    button(waiting, "Proceed cart-1").click()
    button(page.get_by_role("dialog"), "Proceed").click()
    expect(screen.get_by_role("heading")).to_have_text("Driving")


def send_all_home(club, page):
    open_view(page, "Live")
    button(page, "All home").click()
    button(page, "Send home").click()
    expect(page.get_by_text(f"{CARTS} of {CARTS} carts told to go home")).to_be_visible()
    page.keyboard.press("Escape")
    assert [each["cart"] for each in club.api("GET", "rounds?open=true")["items"]] == ["cart-59"]
    row_of(page, "cart-1").get_by_role("link").click()
    button(page, "Send to charge").click()
    button(page.get_by_role("dialog"), "Send to charge").click()
    commands = page.get_by_role("region", name="Commands")
    expect(commands).to_contain_text(re.compile("Go to charge.*Go home"))
    button(page, "Stop all carts").click()
    expect(page.locator(".banner")).to_contain_text(f"confirmed by {CARTS} of {CARTS} carts")


def read_and_export_the_report(club, page):
    open_view(page, "Report")
    expect(page.get_by_label("Day")).to_have_value(f"{datetime.now(club.zone):%Y-%m-%d}")
    totals = club.api("GET", "report")["totals"]
    assert totals["distance_m"] > 20
    facts = page.locator(".facts")
    expect(facts).to_contain_text(f"Cancelled{totals['rounds_cancelled']}Failed0")
    expect(facts).to_contain_text(f"Stops{CARTS + 1}")
    expect(line_of(page, "cart-1")).to_contain_text(re.compile(r"\d\d m"))
    button(page, "Holes").click()
    expect(page.locator("tbody tr")).to_have_text([re.compile(r"^A110:\d\d")])
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    text = Path(download.value.path()).read_text("utf-8-sig")
    assert [(row["course"], row["hole"]) for row in csv.DictReader(io.StringIO(text))] == [
        ("A", "1")
    ]
    page.get_by_label("Day").fill("2020-02-29")
    expect(page.get_by_text("None on this day.")).to_be_visible()


def read_the_audit(club, chromium):
    with club.console(chromium, login=club.add_person("administrator")) as page:
        open_view(page, "Audit")
        page.get_by_label("Action").select_option("Zones")
        rows = page.locator("tbody tr")
        expect(rows).to_have_count(4)
        expect(rows.last).to_contain_text(re.compile(r"operator.*zone\.add"))
        expect(rows.last).to_contain_text(MARKUP)
        expect(page.locator("#planted")).to_have_count(0)


def test_a_critical_alarm_sounds_until_it_is_acknowledged_or_says_why_not(small_club, chromium):
    with small_club.console(chromium) as first, GuidedCart.registered(small_club, "knock") as cart:
        expect(button(first, "Sound on")).to_be_visible()
        page = first.context.new_page()
        page.add_init_script(COUNT_TONES)
        # A look at the page would count as a click, so none is taken until it has started.
        with page.expect_websocket():
            page.goto(small_club.url)
        cart.say("event", {"code": "BUMPER", "severity": "critical"})
        alarm = page.get_by_role("link", name="1 critical alarm")
        expect(alarm).to_be_visible()
        expect(button(page, "Sound blocked")).to_be_visible()
        assert page.evaluate("tones") == 0
        button(page, "Sound blocked").click()
        until(lambda: page.evaluate("tones") >= 2)

        def stays_silent():
            page.evaluate("tones = 0")
            page.clock.run_for(10_000)
            return page.evaluate("tones") == 0

        button(page, "Sound on").click()
        page.clock.install()
        page.reload()
        expect(button(page, "Sound muted")).to_be_visible()
        alarm.click()
        assert stays_silent()
        button(page, "Sound muted").click()
        until(lambda: page.evaluate("tones"))
        button(page, "Acknowledge").click()
        expect(alarm).to_be_hidden()
        assert stays_silent()


def test_an_operator_drafts_a_home_and_a_charger_and_sees_warnings(small_club, chromium):
    with small_club.console(chromium) as page:
        open_view(page, "Maps")
        check = page.get_by_role("region", name="Check")
        expect(check).to_contain_text("The map passes")
        expect(button(page, "Publish")).to_have_count(0)
        home = page.locator(".map-label.home").bounding_box()
        x, y = home["x"] + home["width"] / 2, home["y"]
        for tool, down_px in [("Home", 90), ("Charger", 130)]:
            button(page.get_by_role("group", name="Add"), tool).click()
            page.mouse.click(x + 6, y + down_px)
        button(page, "Course").click()
        for down_px in (0, 60):
            page.mouse.click(x - 150, y + down_px)
        button(page, "Finish").click()
        expect(check.get_by_role("list", name="Warnings")).to_contain_text("No way leads on")
        button(page, "Save draft").click()
        expect(page.get_by_text("Saved as version 2")).to_be_visible()
    features = small_club.api("GET", "maps/2")["features"]
    points = [each for each in features if each["geometry"]["type"] == "Point"]
    assert [each["properties"] for each in points] == [
        {"kind": "stop", "name": "barn", "home": True},
        {"kind": "charger", "name": "plug"},
        {"kind": "stop", "name": "Home", "home": True},
        {"kind": "charger", "name": "Charger"},
    ]
    for each in points[2:]:
        assert FRAME.to_local(*each["geometry"]["coordinates"][::-1])[0] == pytest.approx(
            0, abs=0.05
        )


def test_stop_all_is_in_reach_in_every_view_and_dialog_on_a_phone(small_club, chromium):
    with small_club.console(chromium, PHONE, small_club.administrator, has_touch=True) as page:
        stop = button(page, "Stop all carts")
        for opener in ("Start rounds", "Message all", "All home"):
            button(page, opener).click()
            expect(page.get_by_role("dialog")).to_be_visible()
            assert is_in_reach(stop), opener
            button(page, "Cancel").click()
        for view in ("Rounds", "Zones", "Report", "Maps", "Audit", "Live"):
            open_view(page, view)
            expect(page.get_by_role("heading", level=1)).to_be_attached()
            assert is_in_reach(stop), view
            assert page.locator("main").evaluate("m => m.scrollWidth <= m.clientWidth"), view


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Australia/Lord_Howe", "America/Santiago"])
def test_times_agree_with_zoneinfo_where_summer_time_changes(small_club, chromium, zone):
    info = ZoneInfo(zone)
    changes = [
        s
        for s in range(YEAR_S, YEAR_S + 365 * 86_400, 1800)
        if len({datetime.fromtimestamp(s + d, info).utcoffset() for d in (-7200, 7200)}) > 1
    ]
    moments = defaultdict(list)
    for s in changes:
        moments[f"{datetime.fromtimestamp(s, info):%Y-%m-%dT%H:%M}"].append(s * 1000)
    assert any(len(each) == 2 for each in moments.values())
    skipped = {"Europe/Berlin": "2026-03-29T02:30", "Australia/Lord_Howe": "2026-10-04T02:15"}
    moments[skipped.get(zone, "2026-09-06T00:30")] = []
    with small_club.tab(chromium, timezone_id=ELSEWHERE) as page:
        page.goto(f"{small_club.url}/cart")
        found = page.evaluate(MOMENTS, [zone, list(moments)])
    assert found == list(moments.values())
