"""What the routes for carts and commands refuse, warn of and keep, on a real server."""

import json

import pytest
from real_fleet import ServerThread, until
from sqlalchemy import MetaData, create_engine
from test_console_api import feed_of
from wire_cart import V1Cart, V2Cart, site_map

from paddock_fleet_server.domain.limits import Limits
from paddock_fleet_server.storage.database import database_address, migrate, open_database
from paddock_fleet_server.storage.store import Store

STOP = "emergency_stop"
NEAR, FAR = [(0, 0), (100, 0)], [(0, 30), (100, 30)]


def zoned(**courses):
    document = json.loads(site_map(**courses))
    zone = {"kind": "waiting_zone", "course": "near", "from_m": 20, "to_m": 30}
    document["features"].append(document["features"][0] | {"properties": zone})
    return json.dumps(document).encode()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Version 1 has a waiting zone and was in use, 2 is in use, and 3 is a draft."""
    started = ServerThread(tmp_path_factory.mktemp("routes")).start()
    api = started.api
    for body in (zoned(near=NEAR), site_map(near=NEAR), site_map(far=FAR)):
        version = api.post("maps", content=body)["version"]
        if version < 3:
            api.post(f"maps/{version}/publish")
    api.post("carts", {"id": "c"})
    yield started
    started.stop()


@pytest.fixture
def api(server):
    return server.api


def refusal(api, body, cart="c"):
    before = api.items("commands", cart=cart)
    reply = api.send("POST", f"carts/{cart}/commands", body)
    assert (reply.status_code, api.items("commands", cart=cart)) == (422, before)
    return reply.json()["detail"]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"name": "resume", "args": {"at": "07:08"}}, "'at'"),
        ({"name": "resume", "at": "07:08"}, "at"),
        ({"name": "resume", "args": {"boot_id": "b"}}, "'boot_id'"),
        ({"name": "proceed", "args": {"after_s": 5}}, "'after_s'"),
        ({"name": "proceed", "stop_mark": "a:1"}, "stop_mark"),
        ({"name": "set_course", "args": {"course": "near", "hole": 3}}, "'hole'"),
        ({"name": "set_speed_reduction", "args": {"percent": 5, "until": 1}}, "'until'"),
    ],
)
def test_command_with_anything_unknown_is_refused_by_name(api, body, named):
    assert named in refusal(api, body)


def test_stop_passes_with_anything_unknown(api):
    body = {"name": STOP, "args": {"at": "07:08"}, "why": 1}
    assert api.post("carts/c/commands", body, params={"x": 1})["state"] == "sent"


def test_load_map_takes_only_a_version_that_has_been_published(api):
    in_use = api.get("carts/c")["wanted"]["load_map"]
    sums = {each["version"]: each["sha256"] for each in api.items("maps")}
    old, draft = (
        {"version": n, "sha256": sums[n], "url": in_use["url"][:-1] + str(n)} for n in (1, 3)
    )
    wrong = [{"url": "http://elsewhere.test/2"}, {"url": old["url"]}, {"sha256": sums[3]}]
    for args in (draft, *(in_use | each for each in [*wrong, {"version": "2"}])):
        assert "that is not version" in refusal(api, {"name": "load_map", "args": args})
    for args in (old, in_use):
        assert api.post("carts/c/commands", {"name": "load_map", "args": args})["args"] == args


def test_course_that_is_mistyped_or_far_away_is_a_422_and_is_not_wanted(api, join):
    cart = join(api, V2Cart, "astray")
    cart.at(50, 700)
    until(lambda: api.get("carts/astray")["position"])
    for course, cause in [("Near", "no course 'Near'; it has near"), ("near", "700 m from")]:
        assert cause in refusal(api, {"name": "set_course", "args": {"course": course}}, "astray")
    assert "set_course" not in api.get("carts/astray")["wanted"]
    assert "700 m" in api.get("carts/astray/courses")["courses"][0]["problem"]


def test_map_and_course_that_would_strand_a_cart_are_warned_of_by_its_name(api, join):
    cart = join(api, V1Cart, "old")
    cart.at(course="near")
    until(lambda: api.get("carts/old")["course"])
    sticks, fine, lacks = (api.get(f"maps/{n}/warnings")["warnings"] for n in (1, 2, 3))
    assert ("old cannot" in sticks[0], fine, "in use by old" in lacks[0]) == (True, [], True)
    assert api.post("maps/1/publish")["warnings"] == sticks
    assert api.get("carts/old/courses")["courses"][0]["warnings"] == sticks
    assert api.give(cart, "set_course", course="near")["warnings"] == sticks
    api.post("maps/2/publish")


def test_screen_is_fed_from_the_stored_map_that_its_cart_carries(api, server, join):
    cart = join(api, V2Cart, "waits")
    cart.say("status", {"map_version": 1})
    cart.at(x=29, course="near", hole=1)
    until(lambda: api.get("carts/waits")["position"])
    with feed_of(api, "east/carts/waits/feed", server.options.admin_token) as socket:
        frame = json.loads(socket.recv())
    assert (frame["map_version"], frame["may_go"]) == (1, True)


def test_parked_driving_and_retired_carts_keep_their_places_over_a_restart(
    serve, join, database, locks_released
):
    first = serve(database=database)
    api = first.api
    parked, driving, retired = (
        join(api, V2Cart, name) for name in ("parked", "driving", "retired")
    )
    for number, cart in enumerate((parked, driving, retired)):
        for x in (0, 10 + number):
            cart.at(x=x, speed=3 * (cart is driving))
    stop = api.give(parked, STOP)
    parked.ack(stop["id"])
    until(lambda: api.state(stop) == "done")
    parked.air.cut()
    until(lambda: not api.online(parked) and len(api.items("carts/retired/track")) == 2)
    before = [
        api.get(f"carts/{cart.name}")["position"]["lon"] for cart in (parked, driving, retired)
    ]
    api.send("DELETE", "carts/retired")
    first.stop()
    locks_released()
    api = serve(database=database).api
    views = [api.get(f"carts/{cart.name}") for cart in (parked, driving, retired)]
    assert [view["position"]["lon"] for view in views] == before
    states = [(view["state"], view["stop_state"]) for view in views]
    assert states == [("offline", "confirmed"), ("offline", "none"), ("retired", "none")]
    assert [each["id"] for each in api.items("carts", retired=True)] == ["retired"]
    assert len(api.items("carts/retired/track")) == 2
    assert api.send("POST", "carts/retired/commands", {"name": "resume"}).status_code == 404


def test_stops_of_the_third_version_are_confirmed_as_their_carts_answered(
    database, tmp_path, cleanup
):
    pasts = {
        "answered": ([(STOP, "done"), (STOP, "timeout"), ("resume", "withheld")], "confirmed"),
        "refused": ([(STOP, "done"), (STOP, "refused")], "none"),
        "resumed": ([(STOP, "done"), ("resume", "timeout")], "none"),
        "silent": ([(STOP, "timeout")], "none"),
    }
    old, schema = create_engine(database_address(database, tmp_path)), MetaData()
    with old.begin() as connection:
        migrate(connection, "0003")
        schema.reflect(connection)
        for cart, (past, _) in pasts.items():
            row = {"facility": "east", "id": cart, "dialect": "v1", "stopped": True, "wanted": {}}
            connection.execute(schema.tables["carts"].insert(), row)
            for seq, (name, state) in enumerate(past, 1):
                row = {"facility": "east", "id": str(seq), "cart": cart, "name": name, "args": {}}
                row |= {"seq": seq * (state != "withheld"), "state": state, "issued_by": "kim"}
                connection.execute(
                    schema.tables["commands"].insert(), row | {"issued_ms": 1, "updated_ms": 1}
                )
    old.dispose()
    engine = open_database(database, tmp_path)
    cleanup.callback(engine.dispose)
    store = Store(engine, ["east"], "a test", Limits())
    cleanup.callback(store.close)
    carts = {cart.id: (cart.stopped, cart.stop_state) for cart in store.load("east").carts}
    assert carts == {cart: (True, state) for cart, (_, state) in pasts.items()}
