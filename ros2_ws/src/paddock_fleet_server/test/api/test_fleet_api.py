import re

import pytest
from real_fleet import Api, ServerThread
from wire_cart import site_map

from paddock_fleet_server.domain.access import Accounts, LoginLimit, Role, Token, User, digest_of

STOP = {"name": "emergency_stop"}
PASSWORD = "correct horse 말"
COURSE = '{"name": "set_course", "args": {"course": %s}}'
SLOW = '{"name": "set_speed_reduction", "args": {"percent": %s}}'
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    started = ServerThread(tmp_path_factory.mktemp("api")).start()
    started.cart_token = started.api.post("carts", {"id": "c"})["credentials"]["token"]
    started.api.post("carts", {"id": "d"})
    started.api.post("maps", content=site_map(east=[(0, 0), (9, 0)]))
    yield started
    started.stop()


@pytest.fixture
def api(server):
    return server.api


@pytest.fixture(scope="module")
def routes(server):
    """Every route in the OpenAPI document, with real values in its path."""
    values = {"facility": "east", "cart": "c", "version": "1"}
    return [
        (method.upper(), re.sub(r"{(\w+)}", lambda name: values.get(name[1], "x"), path))
        for path, methods in server.api.get("/openapi.json")["paths"].items()
        for method in methods
    ]


def holder_of(api, name, **roles):
    return Api(api.url, api.post("/api/tokens", {"name": name, "roles": roles})["token"])


def open_to(caller, routes):
    """The routes that let the caller in, without their common start."""
    found = set()
    for method, path in routes:
        with caller.http.stream(method, caller.url + path, json={}) as reply:
            if reply.status_code not in (401, 403):
                found.add(f"{method} {path.removeprefix('/api/facilities/east')}")
    return found


ANYBODY = {"GET /healthz", "POST /api/login"}
# The last two refuse an empty body before they look at the roles that it asks for.
ANY_TOKEN = ANYBODY | {"GET /api/me", "GET /api/facilities", "POST /api/logout"}
ANY_TOKEN |= {"POST /api/users", "POST /api/tokens"}


@pytest.mark.parametrize("token", [None, "wrong"])
def test_only_healthz_and_the_login_work_without_a_token(api, routes, token):
    assert len(routes) > 30
    assert open_to(Api(api.url, token), [*routes, ("GET", "/openapi.json")]) == ANYBODY


def test_each_role_opens_its_own_routes(api, routes):
    viewer = open_to(holder_of(api, "v", east="viewer"), routes) - ANY_TOKEN
    operator = open_to(holder_of(api, "o", east="operator"), routes) - ANY_TOKEN
    assert "GET /traffic" in viewer
    assert not [route for route in viewer if not route.startswith("GET ") or "/api/" in route]
    commands = {"POST /commands", "POST /carts/c/commands", "POST /alarms/x/acknowledge"}
    drafts = {"POST /maps", "POST /maps/check", "POST /maps/import"}
    day = {"POST /rounds", "PATCH /rounds/x", "DELETE /rounds/x", "POST /zones", "PATCH /zones/x"}
    day |= {"DELETE /zones/x", "POST /messages", "DELETE /messages/x"}
    assert operator == viewer | commands | drafts | day


def test_role_at_one_facility_opens_nothing_at_another(api, routes):
    stranger = holder_of(api, "w", west="administrator")
    assert not [route for route in open_to(stranger, routes) - ANYBODY if " /api/" not in route]
    assert [each["name"] for each in stranger.items("/api/facilities")] == ["west"]


def test_carts_token_opens_only_that_cart_and_its_facilitys_maps(server, routes):
    cart = Api(server.api.url, server.cart_token)
    assert open_to(cart, routes) - ANY_TOKEN == {"GET /carts/c", "GET /maps/1"}
    for path in ("carts/d", "/api/facilities/west/maps/1"):
        assert cart.send("GET", path).status_code == 403


@pytest.mark.parametrize(
    ("own", "asked"),
    [("operator", "east"), ("administrator", "west"), ("administrator", "*")],
)
def test_nobody_gives_a_role_that_they_do_not_administer(api, own, asked):
    caller = holder_of(api, f"{own}{len(asked)}", east=own)
    account = {"name": "friend", "roles": {asked: "viewer"}}
    for path, more in [("/api/users", {"password": PASSWORD}), ("/api/tokens", {})]:
        assert caller.send("POST", path, account | more).status_code == 403


def test_user_logs_in_commands_under_their_name_and_is_removed(server, api):
    user = {"name": "김 민수", "password": PASSWORD}
    api.post("/api/users", user | {"roles": {"east": "operator"}})
    anonymous = Api(api.url, None)
    assert anonymous.send("POST", "/api/login", user | {"password": "wrong"}).status_code == 401
    tokens = [anonymous.post("/api/login", user)["token"] for _ in range(2)]
    first, second = (Api(api.url, token) for token in tokens)
    assert first.post("carts/c/commands", STOP)["issued_by"] == "김 민수"
    on_disk = b"".join(f.read_bytes() for f in server.options.data.rglob("*") if f.is_file())
    assert not [each for each in (PASSWORD, server.cart_token, *tokens) if each.encode() in on_disk]
    first.send("POST", "/api/logout")
    assert [each.send("GET", "carts").status_code for each in (first, second)] == [401, 200]
    assert api.send("DELETE", "/api/users/김 민수").status_code == 204
    assert second.send("GET", "carts").status_code == 401


def test_name_stands_for_one_account(api):
    holder_of(api, "twice", east="viewer")
    for name in ("twice", "Twice"):
        account = {"name": name, "roles": {"east": "viewer"}}
        assert api.send("POST", "/api/tokens", account).status_code == 409


def test_there_is_no_default_password_and_wrong_logins_are_limited(serve, monkeypatch):
    monkeypatch.setattr(LoginLimit, "ATTEMPTS", 2)
    anonymous, guess = Api(serve().api.url, None), {"name": "admin", "password": "admin"}
    assert [anonymous.send("POST", "/api/login", guess).status_code for _ in range(3)] == [
        401,
        401,
        429,
    ]


def test_login_limit_is_by_address_and_ends_after_a_minute():
    limit = LoginLimit()
    assert [limit.take("a", 1) for _ in range(11)] == [True] * 10 + [False]
    assert [limit.take("b", 2), limit.take("a", 60), limit.take("a", 61)] == [True, False, True]


def test_login_expires():
    token = Token(digest_of("t"), "kim", None, expires_ms=1000)
    accounts = Accounts(
        "", {"kim": User("kim", "", {"east": Role.VIEWER})}, {token.digest: token}, {}
    )
    assert (accounts.caller("t", 999).name, accounts.caller("t", 1000)) == ("kim", None)


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("commands", '{"name": "resume"}', 422, "only emergency_stop"),
        ("carts/all/commands", '{"name": "resume"}', 422, "only emergency_stop"),
        ("carts/c/commands", '{"name": "fly"}', 422, "no command 'fly'"),
        ("carts/c/commands", '{"name": "set_course"}', 422, "course"),
        ("carts/c/commands", COURSE % '"\\ud800"', 422, "Unicode"),
        ("carts/c/commands", SLOW % 101, 422, "100"),
        ("carts/c/commands", SLOW % "NaN", 422, "percent"),
        ("carts/c/commands", '{"name": NaN}', 422, "name"),
        ("carts/c/commands", "{", 422, "JSON"),
        ("carts/c/commands", "[" * 30_000, 400, "body"),
        ("carts/c/commands", " " * 70_000, 413, "65536"),
        ("carts/nobody/commands", '{"name": "emergency_stop"}', 404, "no cart 'nobody'"),
        ("/api/facilities/north/commands", '{"name": "emergency_stop"}', 404, "no facility"),
        ("carts", '{"id": "all"}', 422, "no cart id"),
        ("carts", '{"id": "a/#"}', 422, "no cart id"),
        ("carts", '{"id": "a\\nuser b"}', 422, "no cart id"),
        ("carts", '{"id": "\\ud800"}', 422, "id"),
        ("maps", "{}", 422, '"problems":[{"code":"malformed"'),
        ("maps/7/publish", "", 404, "version 7"),
        ("alarms/x/acknowledge", "", 404, "no alarm"),
        ("/api/users", '{"name": "k", "password": "short", "roles": {"*": "viewer"}}', 422, "10"),
        ("/api/tokens", '{"name": "(server)", "roles": {"*": "viewer"}}', 422, "name"),
        ("/api/tokens", '{"name": "k", "roles": {"north": "viewer"}}', 422, "north"),
        ("/api/login", '{"name": "k", "password": "\\ud800"}', 422, "password"),
    ],
    ids=lambda value: str(value)[-24:],
)  # fmt: skip
def test_bad_request_is_refused_with_its_cause(api, path, body, status, words):
    reply = api.send("POST", path, content=body, headers=JSON)
    assert (reply.status_code, words in reply.text) == (status, True), reply.text


@pytest.mark.parametrize(
    "path",
    [
        "traffic?cursor=1%20OR%201",
        "traffic?cursor=" + "9" * 30,
        "traffic?since_ms=" + "9" * 30,
        "traffic?topic=%00",
        "carts/c/track?cursor=1",
        "alarms?cart=%00",
        "carts?limit=0",
        "commands/%00",
        "maps/" + "9" * 30,
    ],
)
def test_bad_query_is_refused(api, path):
    assert api.send("GET", path).status_code == 422


def test_body_that_is_not_sent_as_json_is_told_so(api):
    reply = api.send("POST", "commands", data=STOP)
    assert (reply.status_code, "Content-Type: application/json" in reply.text) == (422, True)


def test_publishing_an_old_version_rolls_back(api):
    newer = api.post("maps", content=site_map(west=[(0, 0), (0, 9)]))["version"]
    for version in (newer, 1):
        api.post(f"maps/{version}/publish")
    assert [(m["version"], m["in_use"]) for m in api.items("maps", limit=1)] == [
        (2, False),
        (1, True),
    ]
    assert api.get("carts/c")["wanted"]["load_map"]["version"] == 1


def test_every_route_refuses_a_parameter_that_it_does_not_have(api, routes):
    for method, path in set(routes) - {("GET", "/healthz"), ("POST", "/api/setup")}:
        reply = api.send(method, path, {"name": "resume"}, params={"issued_by_": "x"})
        assert (reply.status_code, "'issued_by_'" in reply.text) == (422, True), path


def test_every_model_of_a_request_refuses_a_key_that_it_does_not_have(api):
    document = api.get("/openapi.json")
    bodies = [
        each.get("requestBody") for path in document["paths"].values() for each in path.values()
    ]
    names = set(re.findall(r"#/components/schemas/(\w+)", str(bodies)))
    schemas = document["components"]["schemas"]
    assert len(names) > 5
    assert [name for name in names if schemas[name].get("additionalProperties") is not False] == []


@pytest.mark.parametrize(
    ("method", "path", "body", "words"),
    [
        ("GET", "alarms?cart=c&cart=d", None, "cart is given more than once"),
        ("GET", "alarms?is_open=true", None, "it has cart, cursor, kind, limit, open,"),
        ("DELETE", "carts/d", {"keep_credentials": True}, "takes no body"),
        ("PATCH", "/api/users/kim", {"role": "viewer"}, "role: there is no such key"),
    ],
)
def test_what_a_route_would_ignore_is_refused_by_name(api, method, path, body, words):
    reply = api.send(method, path, body)
    assert (reply.status_code, words in reply.text) == (422, True), reply.text


@pytest.mark.parametrize("path", ["commands", "carts/c/commands"])
def test_stop_passes_with_whatever_is_unknown(api, path):
    assert api.post(f"{path}?why=1&why=2", STOP | {"at": "07:08"})["state"] == "sent"


def test_each_reason_for_a_drop_has_a_series_before_the_first(api):
    metrics = api.send("GET", "/metrics").text
    for reason in ("malformed", "too_large", "duplicate", "rate_limited", "backlog"):
        assert f'dropped_total{{facility="west",reason="{reason}"}} 0\n' in metrics
