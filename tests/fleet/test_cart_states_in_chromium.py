"""The pages show the server's verdict on carts that disobey, vanish or would be stranded."""

import re

import pytest
from console_cart import GuidedCart
from console_rig import TABLET, Fleet, log_in, until
from playwright.sync_api import expect
from test_console_in_chromium import PASSWORD, button, row_of

pytestmark = pytest.mark.browser
STOP = "emergency_stop"


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    data, ports = tmp_path_factory.mktemp("states") / "data", ["--http-port", 0, "--mqtt-port", 0]
    arguments = ["serve", "--data", data, *ports, "--facility", "north", "--set", "brake_s=1"]
    with Fleet(*arguments, last_words="#setup=") as started:
        user = {"name": "pro", "password": PASSWORD, "roles": {"north": "administrator"}}
        started.api("POST", "/api/users", user)
        with GuidedCart.registered(started, "probe") as probe:
            probe.be_at(0, 0)
            here = probe.position
        started.api("DELETE", "carts/probe")
        version = started.api("POST", "maps", two_courses(here["lat"], here["lon"]))["version"]
        started.api("POST", f"maps/{version}/publish")
        yield started


def two_courses(lat, lon):
    """Both run north along the line on which a guided cart reports."""
    line = {"type": "LineString", "coordinates": [[lon, lat], [lon, lat + 0.001]]}
    kinds = [{"kind": "course", "name": name} for name in ("east", "west")]
    kinds.append({"kind": "waiting_zone", "course": "east", "from_m": 40, "to_m": 55})
    features = [{"type": "Feature", "geometry": line, "properties": each} for each in kinds]
    return {"type": "FeatureCollection", "name": "m", "origin": [lon, lat], "features": features}


@pytest.fixture
def carts(fleet):
    made = {}

    def register(name):
        made[name] = GuidedCart.registered(fleet, name)
        return made[name]

    yield register
    for name, cart in made.items():
        cart.__exit__()
        fleet.http.delete(f"{fleet.url}/api/facilities/north/carts/{name}")


@pytest.fixture
def page(fleet, chromium):
    with fleet.tab(chromium) as tab:
        tab.goto(fleet.url)
        log_in(tab, "pro", PASSWORD)
        expect(button(tab, "Stop all carts")).to_be_visible()
        yield tab


def test_only_a_cart_that_has_answered_and_stands_is_shown_or_counted_as_stopped(page, carts):
    deaf, rolling, parked = map(carts, ("deaf", "rolling", "parked"))
    deaf.answers = {STOP: None, "resume": None}
    for number, (cart, speed_mps) in enumerate([(deaf, 3), (rolling, 3), (parked, 0)]):
        cart.be_at(10 + 20 * number, speed_mps)
    expect(page.locator(".word")).to_have_text(["Driving", "Standing", "Driving"])
    button(page, "Stop all carts").click()
    page.get_by_label("Choose deaf").check()
    button(page, "Resume 1 cart").click()
    button(page.get_by_role("dialog"), "Resume").click()
    until(lambda: "resume" in deaf.names())
    moving = "Still moving"
    expect(page.locator(".word")).to_have_text([moving, "Stopped", moving])
    parked.cut()
    expect(row_of(page, "parked")).to_contain_text(re.compile("Offline.*stop confirmed"))
    words = "Stop confirmed by 1 of 3 carts. Not confirmed: deaf, rolling. 2 carts still moving."
    expect(page.locator("footer .banner.alarm")).to_have_text(words)
    chips = ["3All", "2Driving", "0Home", "0Behind", "1Stopped", "1Silent"]
    expect(page.locator(".chips button")).to_have_text(chips)
    expect(page.locator(".tally.critical")).to_be_visible()


def test_cart_that_is_cut_off_for_flooding_is_no_longer_shown_as_stopped(page, carts):
    noisy = carts("noisy")
    noisy.be_at(10, 0)
    expect(page.locator(".word")).to_have_text(["Standing"])
    button(page, "Stop all carts").click()
    expect(page.locator(".word")).to_have_text(["Stopped"])
    for _ in range(100):
        noisy.client.publish(noisy.topic("status"), bytes(10**6))
    expect(page.locator("footer")).to_contain_text("0 of 1 cart. Not confirmed: noisy")
    expect(page.locator(".word")).to_have_text(["Stop not confirmed"])
    expect(page.locator(".tally.critical")).to_be_visible()


def test_resume_is_only_for_the_carts_that_are_seen_and_names_them(page, carts):
    made = {name: carts(name) for name in ("ant-1", "ant-2", "bee")}
    for cart in made.values():
        cart.be_at(10, 0)
    expect(page.locator(".word")).to_have_text(["Standing"] * 3)
    button(page, "Stop all carts").click()
    expect(page.locator(".word")).to_have_text(["Stopped"] * 3)
    page.get_by_label("Choose all stopped").check()
    page.get_by_role("searchbox").fill("ant")
    button(page, "Resume 2 carts").click()
    expect(page.get_by_role("dialog")).to_contain_text("ant-1, ant-2")
    button(page.get_by_role("dialog"), "Cancel").click()
    page.get_by_label("Choose all stopped").uncheck()
    page.get_by_role("searchbox").fill("")
    expect(page.get_by_label("Choose bee")).not_to_be_checked()
    expect(button(page, "Resume")).to_be_disabled()


def test_course_dialog_opens_on_the_wanted_course_and_a_retired_cart_opens(page, fleet, carts):
    cart = carts("buggy")
    cart.be_at(20, 0, course="east", hole=1)
    row_of(page, "buggy").get_by_role("link").click()
    expect(page.get_by_role("region", name="Settings")).to_contain_text("not seteast")
    course = page.get_by_role("dialog").get_by_role("combobox")
    button(page, "Change course").click()
    course.select_option("west")
    button(page, "Send").click()
    expect(page.get_by_role("region", name="Settings")).to_contain_text("westeast")
    expect(page.get_by_role("region", name="Settings")).to_contain_text("stands in a hole")
    cart.be_at(800, 0, course="east", hole=1)
    until(lambda: fleet.api("GET", "carts/buggy/courses")["courses"][0]["problem"])
    button(page, "Change course").click()
    expect(course).to_have_value("west")
    expect(page.get_by_role("dialog")).to_contain_text("689 m from 'west'")
    fleet.api("DELETE", "carts/buggy")
    page.reload()
    expect(page.locator("p.status")).to_contain_text("Retired")
    expect(page.get_by_role("region", name="Commands")).to_contain_text("Course west")
    expect(button(page, "Stop this cart")).to_have_count(0)
    page.get_by_label("Replay").select_option("Last hour")
    expect(page.locator("output")).to_contain_text("hole 1")


def test_zone_is_drawn_at_its_metres_whatever_line_the_file_gives_it(fleet, chromium, carts):
    carts("looker").be_at(47.5, 0, course="east")
    with fleet.tab(chromium, TABLET) as page:
        page.goto(fleet.api("POST", "carts/looker/screen")["url"])
        expect(page.get_by_role("heading")).to_have_text("Waiting zone")
        parts = page.locator(".map-label.waiting_zone"), page.get_by_role("img", name="Map")
        # The map has the cart in its middle, and the cart is in the middle of the zone.
        until(lambda: abs(middle_px(parts[0]) - middle_px(parts[1])) < 5)


def middle_px(element):
    box = element.bounding_box()
    return box["y"] + box["height"] / 2


def test_go_shows_that_it_was_sent_and_a_mistyped_link_replaces_nothing(fleet, chromium, carts):
    cart = carts("ride")
    cart.answers["proceed"] = None
    cart.be_at(54, 0, course="east")
    link = fleet.api("POST", "carts/ride/screen")["url"]
    with fleet.tab(chromium, TABLET) as page:
        page.goto(link)
        button(page, "Go").click()
        expect(page.get_by_role("status")).to_contain_text("Go was sent")
        expect(button(page, "Go sent")).to_be_visible()
        page.goto(link[:-1])
        expect(page.get_by_role("alert")).to_contain_text("still linked to ride")
        expect(page.get_by_role("heading")).to_have_text("Waiting zone")
        page.reload()
        expect(page.get_by_role("heading")).to_have_text("Waiting zone")
