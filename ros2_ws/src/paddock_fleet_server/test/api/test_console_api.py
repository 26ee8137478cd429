import asyncio
import csv
import io
import json
import re
import socket as sockets

import pytest
from hypothesis import given
from hypothesis import strategies as st
from real_fleet import Api, ServerThread, until
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect
from wire_cart import V2Cart

from paddock_core.errors import InputError
from paddock_fleet_server.accounts import AccountService
from paddock_fleet_server.api import http
from paddock_fleet_server.api.routes import export, feed
from paddock_fleet_server.api.routes.export import as_text
from paddock_fleet_server.domain.access import LoginLimit, Role
from paddock_fleet_server.options import tile_origin
from paddock_fleet_server.storage.accounts import AccountStore
from paddock_fleet_server.storage.database import open_database

STOP = {"name": "emergency_stop"}
CONSOLE = {"X-Paddock-Console": "1"}
USER = {"name": "pro", "password": "a long password"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    started = ServerThread(tmp_path_factory.mktemp("console")).start()
    for cart in ("c", "d"):
        started.api.post("carts", {"id": cart})
    started.api.post("/api/facilities/west/carts", {"id": "c"})
    started.api.post("/api/users", USER | {"roles": {"east": "operator"}})
    yield started
    started.stop()


@pytest.fixture
def api(server):
    return server.api


def feed_of(api, path, token):
    url = f"{api.url.replace('http', 'ws')}/api/facilities/{path}"
    return connect(url, subprotocols=["bearer", token], proxy=None)


@pytest.mark.parametrize("kind", [None, "text/plain", "application/x-www-form-urlencoded"])
@pytest.mark.parametrize("path", ["commands", "carts/c/commands"])
def test_stop_passes_with_any_content_type_and_any_arguments(api, path, kind):
    body, headers = json.dumps(STOP | {"args": []}), {"Content-Type": kind} if kind else {}
    assert api.post(path, content=body, headers=headers)["state"] == "sent"


def test_cookie_counts_only_with_the_consoles_header_and_from_its_origin(api):
    browser = Api(api.url, None)
    reply = browser.send("POST", "/api/login", USER, headers=CONSOLE)
    assert reply.json()["token"] is None
    assert {"HttpOnly", "SameSite=strict"} <= set(reply.headers["set-cookie"].split("; "))
    tries = [{}, CONSOLE | {"Sec-Fetch-Site": "same-site"}, CONSOLE]
    statuses = [browser.send("POST", "commands", STOP, headers=each).status_code for each in tries]
    assert statuses == [403, 403, 200]
    assert browser.send("GET", "carts", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403


def test_screens_token_opens_one_cart_for_a_stop_and_proceed_until_it_is_replaced(api):
    token = api.post("carts/c/screen")["token"]
    tablet = Api(api.url, token)
    names = ["emergency_stop", "proceed", "resume", "set_course"]
    replies = [tablet.send("POST", "carts/c/commands", {"name": name}) for name in names]
    assert [reply.status_code for reply in replies] == [200, 200, 403, 403]
    for path in ("carts/d", "carts/all", "/api/facilities/west/carts/c", "/api/facilities/east"):
        assert tablet.send("POST", f"{path}/commands", STOP).status_code == 403
    for path in ("carts", "carts/d", "carts/c/track", "carts/c/guide", "traffic.csv", "alarms"):
        assert tablet.send("GET", path).status_code == 403
    for path in ("east/feed", "east/carts/d/feed", "west/carts/c/feed"):
        with pytest.raises(InvalidStatus):
            feed_of(api, path, token)
    with feed_of(api, "east/carts/c/feed", token) as socket:
        assert json.loads(socket.recv())["hold"] == "stop"
        api.post("carts/c/screen")
        socket.send("next")
        with pytest.raises(ConnectionClosed):
            socket.recv()


def test_resume_lifts_no_stop_that_was_given_after_its_mark(api, server, monkeypatch):
    monkeypatch.setattr(feed, "_SHARED_FOR_S", 0)

    def mark():
        with feed_of(api, "east/feed", server.options.admin_token) as socket:
            return json.loads(socket.recv())["stop_mark"]

    def overtaken(stop_mark):
        word = {"name": "resume", "stop_mark": stop_mark}
        return [c for c in "cd" if api.post(f"carts/{c}/commands", word)["state"] == "superseded"]

    api.post("commands", STOP)
    seen = mark()
    assert overtaken(seen) == []
    api.post("carts/d/commands", STOP)
    assert overtaken(seen) == ["d"]
    api.post("commands", STOP)
    assert overtaken(seen) == overtaken("an-earlier-run:99") == overtaken("") == ["c", "d"]
    assert overtaken(mark()) == overtaken(None) == []


def test_stop_that_the_server_repeats_does_not_outdate_a_resume(sim, cart):
    cart.at()
    sim.stop_all()
    cart.answer()
    commands, held = sim.site.commands, sim.site.carts["c1"]
    seen = commands.stop_mark
    commands.restate(held, sim.now, forgot=True)
    commands.issue(commands.draft(held, "resume", {}, "pro", sim.now, seen), sim.now)
    cart.answer()
    assert not held.stopped


def test_login_that_crosses_a_change_of_password_gets_no_token(tmp_path, cleanup):
    engine = open_database(None, tmp_path)
    cleanup.callback(engine.dispose)

    async def cross():
        accounts = AccountService(AccountStore(engine, ["east"], "none"), tmp_path)
        await accounts.add_user("pro", "old", {"east": Role.OPERATOR})
        change = accounts.change_user("pro", password="new")
        _, login = await asyncio.gather(change, accounts.log_in("pro", "old"))
        return login, accounts.current.tokens

    assert asyncio.run(cross()) == (None, {})


def test_upload_that_breaks_off_or_outlasts_the_server_logs_no_traceback(
    serve, monkeypatch, caplog
):
    monkeypatch.setattr(http, "_GRACE_S", 0.2)
    server = serve()
    address = "127.0.0.1", int(server.api.url.rpartition(":")[2])
    head = (
        "POST /api/facilities/east/maps/import HTTP/1.1\r\nHost: here\r\nContent-Length: 99\r\n"
        f"Expect: 100-continue\r\nAuthorization: Bearer {server.options.admin_token}\r\n\r\n"
    )
    with sockets.create_connection(address) as broken, sockets.create_connection(address) as slow:
        for upload in (broken, slow):
            upload.sendall(head.encode())
            assert b"100 Continue" in upload.recv(99)
        broken.close()
        server.stop()
    assert server.failure is None
    assert "Traceback" not in caplog.text


def test_page_that_stalls_is_sent_nothing_more_and_is_let_go(api, server, monkeypatch):
    monkeypatch.setattr(feed, "PERIOD_S", 0.001)
    monkeypatch.setattr(feed, "_STALLED_AFTER_S", 0.3)
    frames, token = [], server.options.admin_token
    with feed_of(api, "east/feed", token) as socket, pytest.raises(ConnectionClosed):
        frames.extend(socket)
    assert [len(json.loads(frame)["carts"]) for frame in frames] == [2]


def test_pages_need_no_token_and_give_away_no_other_file(api):
    anybody = Api(api.url, None)
    for path in ("/", "/cart", "/web/shell/main.js", "/leaflet/leaflet.js"):
        reply = anybody.send("GET", path)
        assert reply.status_code == 200
        assert "default-src 'none'" in reply.headers["content-security-policy"]
    for path in ("/web/%2e%2e/accounts.py", "/web/%00", "/web/" + "a" * 300):
        assert anybody.send("GET", path).status_code == 404


def test_new_password_ends_old_logins_and_a_new_role_holds_at_once(api):
    user = {"name": "starter", "password": "the first password"}
    api.post("/api/users", user | {"roles": {"east": "viewer"}})
    first = Api(api.url, api.post("/api/login", user)["token"])
    raised = {"roles": {"east": "administrator"}}
    assert first.send("PATCH", "/api/users/starter", raised).status_code == 403
    api.send("PATCH", "/api/users/starter", raised)
    assert first.send("PATCH", "/api/users/starter", {"roles": {"*": "viewer"}}).status_code == 403
    change = {"old": user["password"], "new": "the second password"}
    assert first.send("POST", "/api/me/password", change | {"old": "x"}).status_code == 403
    second = Api(api.url, first.post("/api/me/password", change)["token"])
    assert [each.send("GET", "keys").status_code for each in (first, second)] == [401, 200]


def test_first_administrators_link_works_once_and_logins_are_limited(serve, monkeypatch):
    monkeypatch.setattr("paddock_fleet_server.accounts._secret", iter(["link", "login"]).__next__)
    monkeypatch.setattr(LoginLimit, "ATTEMPTS", 1)
    url = serve().api.url
    assert Api(url, "link").send("GET", "/api/me").status_code == 401
    tries = [Api(url, each).send("POST", "/api/setup", USER) for each in ("other", "link", "link")]
    assert [reply.status_code for reply in tries] == [401, 200, 401]
    assert Api(url, "login").get("/api/me")["roles"] == {"*": "administrator"}
    wrong, anonymous = USER | {"password": "wrong"}, Api(url, None)
    claims = [{"X-Forwarded-For": f"192.0.2.{last}"} for last in (1, 2)]
    statuses = [
        anonymous.send("POST", "/api/login", wrong, headers=each).status_code for each in claims
    ]
    assert statuses == [401, 429]


def test_retired_cart_stays_away_over_a_restart_and_can_be_registered_again(serve, join):
    first = serve()
    cart, api = join(first.api, V2Cart, "old"), first.api
    api.post("carts", {"id": "kept"})
    tokens = [api.post(f"carts/{name}/screen")["token"] for name in ("old", "kept")]
    cart.at()
    cart.event("BUMPER")
    until(lambda: api.items("alarms"))
    stop = api.give(cart, "emergency_stop")
    assert api.send("DELETE", "carts/old").status_code == 204
    assert (api.state(stop), api.items("alarms", open=True)) == ("superseded", [])
    first.stop()
    api = serve().api
    assert [each["id"] for each in api.items("carts")] == ["kept"]
    assert [Api(api.url, each).send("GET", "/api/me").status_code for each in tokens] == [401, 200]
    assert api.items("traffic", cart="old")
    api.post("carts", {"id": "old"})
    assert not api.get("carts/old")["stopped"]


def test_will_does_not_bring_back_a_retired_cart_but_its_voice_does(sim, cart):
    cart.at()
    sim.site.retire(sim.site.carts["c1"], sim.now)
    cart.will()
    assert not sim.site.carts
    cart.at()
    assert sim.site.carts["c1"].online


def test_refused_stop_opens_a_critical_alarm_until_a_stop_is_done(sim, cart):
    cart.at()
    for result, alarms in [("refused", [("stop_refused", "critical")]), ("done", [])]:
        sim.site.commands.stop(sim.site.carts["c1"], "pro", sim.now)
        cart.answer(result)
        assert [(alarm.kind, alarm.severity) for alarm in sim.site.alarms] == alarms


@given(
    st.lists(st.text('=+-@;,\t\r\n" a\0\uff1d'), min_size=1, max_size=3), st.sampled_from(",;\t")
)
def test_no_cell_is_a_formula_whichever_separator_the_spreadsheet_uses(cells, separator):
    text = io.StringIO(newline="")
    csv.writer(text, quoting=csv.QUOTE_ALL).writerow(["time", *map(as_text, cells)])
    text.seek(0)
    read = [cell for row in csv.reader(text, delimiter=separator) for cell in row]
    assert not [cell for cell in read if re.match(r"\s*[-=+@\uff1d]", cell)]


def test_ordinary_text_is_exported_as_it_is():
    assert as_text('{"lat": -37.1, "text": "a-b 말"}') == '{"lat": -37.1, "text": "a-b 말"}'


@pytest.mark.parametrize("opener", "-=+@\uff0b\uff0d\uff1d\uff20")
@pytest.mark.parametrize("padding", ["", " ", '"'])
@pytest.mark.parametrize("before", ["", "a;", "a\t", "a\r", "a\n"])
def test_each_start_of_a_formula_gets_its_apostrophe(before, padding, opener):
    assert as_text(f"{before}{padding}{opener}1") == f"{before}'{padding}{opener}1"


def test_exported_row_has_its_cells_under_their_headings():
    row = {"server_ms": 1500, "cart_ms": None, "cart": "-c", "direction": "up", "topic": "a\x1b"}
    row |= {"retained": True, "reason": None, "detail": " why", "payload": b"=\xff"}
    assert dict(zip(export._HEADER, export._cells(row), strict=True)) == {
        "server_time": "1970-01-01T00:00:01.500+00:00",
        "cart_time": "",
        "cart": "'-c",
        "direction": "up",
        "topic": r"a\x1b",
        "retained": "yes",
        "reason": "",
        "detail": " why",
        "payload": r"'=\xff",
    }


def test_tiles_open_one_host_and_nothing_else():
    assert tile_origin("https://{s}.tiles.test/{z}/{x}/{y}.png?key=k") == "https://*.tiles.test"
    for bad in ("tiles.test/{z}/{x}/{y}", "https://a; script-src */{z}/{x}/{y}", "https://a/{z}"):
        with pytest.raises(InputError, match="--tiles"):
            tile_origin(bad)
