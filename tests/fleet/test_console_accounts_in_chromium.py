"""What the console says when a login or a role changes, and its filters, in Chromium."""

import json
import re
import threading
from datetime import UTC, datetime

import paho.mqtt.client as paho
import pytest
from console_cart import GuidedCart
from console_rig import PHONE, Fleet, log_in, open_view, until
from playwright.sync_api import expect

pytestmark = pytest.mark.browser
PASSWORD = "a long password"
# Whatever the page shows for even one frame.
REMEMBER_TEXT = """() => {
    window.seen = new Set();
    new MutationObserver(() => seen.add(document.body.textContent))
        .observe(document.body, { subtree: true, childList: true, characterData: true });
}"""


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    options = "--data", tmp_path_factory.mktemp("fleet"), "--http-port", 0, "--mqtt-port", 0
    with Fleet("serve", *options, "--facility", "north", "south", last_words="#setup") as started:
        yield started


@pytest.fixture
def enter(fleet, chromium, request):
    """A new person with that role at `north`, and their page."""
    name, tabs = f"olga{abs(hash(request.node.name))}", []

    def make(role, **options):
        account = {"name": name, "password": PASSWORD, "roles": {"north": role}}
        fleet.api("POST", "/api/users", account)
        tabs.append(fleet.tab(chromium, **options))
        page = tabs[-1].__enter__()
        page.goto(fleet.url)
        log_in(page, name, PASSWORD)
        expect(page.locator(".link")).to_have_text("Live")
        page.evaluate(REMEMBER_TEXT)
        return name, page

    yield make
    for tab in tabs:
        tab.__exit__(None, None, None)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def ever_said(page, words):
    return page.evaluate("words => [...seen].some(text => text.includes(words))", words)


def test_own_new_password_loses_neither_the_server_nor_the_login(enter):
    _, page = enter("operator")
    open_view(page, "Alarms")
    button(page, "Password").click()
    page.get_by_label("Old password").fill(PASSWORD)
    page.get_by_label("New password").fill("another long password")
    with page.expect_websocket() as opened:
        button(page, "Change password").click()
    opened.value.wait_for_event("framereceived")
    expect(page.get_by_text("Your password is changed")).to_be_visible()
    assert not ever_said(page, "server is lost")
    assert not ever_said(page, "login has ended")


def test_changed_roles_are_named_and_the_buttons_follow(enter, fleet):
    name, page = enter("operator")
    facility, news = page.get_by_label("Facility"), page.locator(".banners")

    def give(**roles):
        fleet.api("PATCH", f"/api/users/{name}", {"roles": roles})

    give(north="viewer")
    expect(news).to_contain_text("Your role at north is now viewer.")
    expect(button(page, "Stop all carts")).to_have_count(0)
    give(south="administrator")
    expect(news).to_contain_text("You no longer have a role at north.")
    expect(facility.locator("option")).to_have_text(["south"])
    expect(facility).to_have_value("south")
    expect(page.locator(".link")).to_have_text("Live")
    expect(button(page, "Stop all carts")).to_be_visible()
    expect(page.get_by_role("link", name="People")).to_be_visible()
    assert not ever_said(page, "server is lost")


def test_ended_login_is_called_that_and_the_next_has_its_own_role(enter, fleet):
    name, page = enter("operator")
    change = {"password": "another long password", "roles": {"north": "viewer"}}
    fleet.api("PATCH", f"/api/users/{name}", change)
    expect(page.get_by_role("dialog", name="Your login has ended")).to_be_visible()
    expect(page.locator(".link")).to_have_text("No access")
    log_in(page, name.upper(), change["password"])
    expect(page.locator(".link")).to_have_text("Live")
    expect(page.get_by_text("You may look, but not command")).to_be_visible()
    assert not ever_said(page, "server is lost")


def test_traffic_keeps_its_filters_and_finds_one_minute(enter, fleet):
    _, page = enter("viewer", timezone_id="UTC")
    with GuidedCart.registered(fleet, "talker") as cart:
        cart.say("event", {"code": "HELLO"})
        (row,) = until(lambda: fleet.api("GET", "traffic?cart=talker&direction=up")["items"])
    minute = f"{datetime.fromtimestamp(row['server_ms'] / 1000, UTC):%Y-%m-%dT%H:%M}"
    open_view(page, "Traffic")
    filters = {"Cart": "talker", "From": minute, "Until": minute}
    for label, value in filters.items():
        page.get_by_label(label, exact=True).fill(value)
    page.get_by_label("Way").select_option("up")
    page.reload()
    for label, value in filters.items():
        expect(page.get_by_label(label, exact=True)).to_have_value(value)
    expect(page.locator("tbody tr")).to_have_text([re.compile("HELLO")])


def test_every_button_of_a_list_is_in_view_on_a_phone(enter, fleet):
    _, page = enter("administrator", viewport=PHONE, has_touch=True)
    with GuidedCart.registered(fleet, "a-cart-with-a-long-name") as cart:
        cart.say("event", {"code": "BUMPER", "text": "something is in the way " * 3})
        for view, label in [("Alarms", "Acknowledge"), ("Connect", "Manage"), ("People", "You")]:
            open_view(page, view)
            found = page.locator("tbody").get_by_text(label, exact=True).first
            box = found.bounding_box()
            assert box["x"] + box["width"] <= PHONE["width"], view


@pytest.mark.parametrize(("dialect", "key"), [("v2.1", "command_id"), ("v1", "cid")])
def test_firmware_built_from_connect_alone_confirms_a_stop(enter, fleet, dialect, key):
    _, page = enter("administrator")
    name = f"own-{key}"
    login = fleet.api("POST", "carts", {"id": name})["credentials"]
    page.goto(f"{fleet.url}/#/north/connect/{name}")
    page.get_by_label("Dialect").select_option(dialect)

    def shown(label):
        return page.locator("dl.copy > div", has_text=label).locator("code").first.inner_text()

    command, answer = shown("Command message"), shown("Answer message")
    sample_id = re.search(f'"{key}":"([^"]+)"', command)[1]
    answer_topic, subscribed = shown("Answer topic"), threading.Event()

    def confirm(client, _, message):
        if given := re.search(f'"{key}":("[^"]+")', message.payload.decode()):
            client.publish(answer_topic, answer.replace(json.dumps(sample_id), given[1]), 1)

    client = paho.Client(paho.CallbackAPIVersion.VERSION2, login["client_id"])
    client.username_pw_set(login["username"], login["password"])
    client.will_set(shown("Will topic"), shown("Will message"), 1)
    client.on_message, client.on_subscribe = confirm, lambda *_: subscribed.set()
    client.connect("127.0.0.1", int(shown("Broker").rpartition(":")[2]))
    client.loop_start()
    try:
        client.subscribe(shown("Command topic"), 1)
        until(subscribed.is_set)
        client.publish(shown("Sample topic").replace("north", "North"), "{}")
        expect(page.locator(".drop")).to_contain_text(re.compile(f"North/{name}.*refused"))
        client.publish(shown("Sample topic"), shown("Sample message"))
        until(lambda: fleet.api("GET", f"carts/{name}")["online"])
        stop = fleet.api("POST", f"carts/{name}/commands", {"name": "emergency_stop"})
        until(lambda: fleet.api("GET", f"commands/{stop['id']}")["state"] == "done")
    finally:
        client.loop_stop()
        client.socket().close()
    until(lambda: not fleet.api("GET", f"carts/{name}")["online"])
