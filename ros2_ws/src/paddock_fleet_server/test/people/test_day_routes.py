"""Rounds, zones, errands and messages through the API of a real server."""

import asyncio

import pytest
from club_desk import OVER_A, frame, in_minutes, open_club, park, program, slow_zone
from day_carts import club
from real_fleet import Api, until
from wire_cart import V1Cart, V2Cart

from paddock_maps.roads.network import Network


@pytest.fixture
def api(serve):
    return open_club(serve())


def screen_of(api, cart):
    return Api(api.url, api.post(f"carts/{cart.name}/screen")["token"])


@pytest.mark.slow
def test_rounds_zones_messages_and_the_time_zone_outlast_a_restart(
    serve, join, database, locks_released
):
    server = serve(database=database)
    api = open_club(server)
    for name, y in [("second", -4), ("first", 0)]:
        park(api, join(api, V2Cart, name), y)
    wish = {"carts": ["second", "first"], "courses": ["A"], "start_ms": in_minutes(30)}
    first, second = api.post("rounds", wish | {"interval_s": 90})["items"]
    assert (first["cart"], second["start_ms"] - first["start_ms"]) == ("first", 90_000)
    changed = api.send("PATCH", f"rounds/{first['id']}", {"courses": ["A", "B"]}).json()
    assert (changed["holes"], changed["state"]) == (4, "scheduled")
    cancelled = api.send("DELETE", f"rounds/{second['id']}").json()
    assert (cancelled["state"], cancelled["holes"]) == ("cancelled", None)
    zone, ended = (api.post("zones", slow_zone(name=name)) for name in ("비", "short"))
    zone = api.send("PATCH", f"zones/{zone['id']}", {"until_ms": in_minutes(90)}).json()
    ended = api.send("DELETE", f"zones/{ended['id']}").json()
    message, withdrawn = (api.post("messages", {"text": text}) for text in ("Lightning", "Oops"))
    api.send("DELETE", f"messages/{withdrawn['id']}")
    api.send("PATCH", "/api/facilities/east", {"time_zone": " america/new york"})
    server.stop()
    locks_released()

    api = server.start().api
    stored = ("id", "cart", "courses", "start_ms", "state", "issued_by", "ended_ms", "holes")
    for filters, wanted in [
        ({}, [cancelled, changed]),
        ({"open": True}, [changed]),
        ({"open": False}, [cancelled]),
        ({"cart": "first"}, [changed]),
        ({"state": "cancelled", "open": True}, []),
    ]:
        found = api.items("rounds", limit=1, **filters)
        assert [[r[key] for key in stored] for r in found] == [
            [r[k] for k in stored] for r in wanted
        ]
    assert (api.items("zones"), api.get(f"zones/{ended['id']}")) == ([zone], ended)
    assert api.items("messages") == [message]
    assert api.get("carts/first")["round"] == first["id"]
    seen = frame(api)
    assert (seen["time_zone"], seen["zones"][0]["name"]) == ("America/New_York", "비")
    assert seen["carts"][0]["start_ms"] == first["start_ms"]
    for path in (f"rounds/{second['id']}", f"zones/{ended['id']}"):
        assert api.send("DELETE", path).status_code == 409
    for path in (f"rounds/{first['id']}", f"zones/{zone['id']}", f"messages/{message['id']}"):
        assert api.send("DELETE", f"/api/facilities/west/{path}").status_code == 404
    for name in ("rounds", "zones", "messages"):
        assert api.items(f"/api/facilities/west/{name}") == []


def test_round_and_zone_reach_the_cart_and_name_those_that_cannot_obey(api, join):
    cart, old = park(api, join(api, V2Cart, "c")), join(api, V1Cart, "old")
    old.at(300, 300)
    until(lambda: api.online(old))
    assert api.post("zones", slow_zone())["cannot_obey"] == frame(api)["cannot_obey"] == ["old"]
    topic = "fleet/v2/east/c/down/zones"
    until(lambda: any(each["data"].get("zones") for each in cart.heard(topic)))
    (made,) = api.post("rounds", {"carts": ["c"], "courses": ["A"]})["items"]
    until(lambda: cart.at(0, 0, heading=0) or "set_way" in cart.names())
    assert api.get(f"rounds/{made['id']}")["state"] == "playing"
    assert [api.get(f"carts/{name}")["can"] for name in ("c", "old")] == [
        ["go_home", "charge", "pause", "go_on"],
        ["go_home", "charge"],
    ]


def test_feed_marks_a_v1_cart_that_may_have_booted_halted_until_it_takes_a_resume(api, join):
    old = join(api, V1Cart, "old")
    old.at()
    until(lambda: api.online(old))
    assert frame(api)["carts"][0]["stop_unknown"]
    api.give(old, "resume")
    until(old.names)
    old.answer()
    until(lambda: "stop_unknown" not in frame(api)["carts"][0])


def test_all_are_sent_home_and_the_reply_names_who_does_not_go(api, join):
    carts = [park(api, join(api, V2Cart, name), y) for name, y in [("a", 60), ("b", 50)]]
    api.post("carts", {"id": "away"})
    api.post("rounds", {"carts": ["a"], "courses": ["A"], "start_ms": in_minutes(2)})
    api.give(carts[1], "emergency_stop")
    reply = api.post("commands", {"name": "go_home"})
    states = {each["cart"]: each["state"] for each in reply["carts"]}
    assert states == {"a": "deferred", "b": "deferred", "away": "withheld"}
    assert sorted(reply["warnings"]) == [
        "Not going (unknown_dialect): away.",
        "Stopped, so they go only after a resume: b.",
        "They have a later round, which stays scheduled: a.",
    ]
    assert api.get("carts/b")["stopped"]


def test_players_pause_go_on_and_stop_but_give_nothing_else(api, join):
    cart = park(api, join(api, V2Cart, "c"))
    screen = screen_of(api, cart)
    assert frame(screen, "carts/c/feed")["may_pause"]
    assert screen.give(cart, "pause")["issued_by"] == "(in-cart screen)"
    park(api, cart, paused=True, doing="paused")
    until(lambda: cart.at() or frame(screen, "carts/c/feed").get("hold") == "paused")
    assert frame(screen, "carts/c/feed")["may_go_on"]
    assert screen.give(cart, "go_on")["state"] == "sent"
    park(api, cart, paused=False, doing="closed_road", road_reopened=True)
    until(lambda: frame(api)["carts"][0].get("road") == "reopened")
    for name in ("proceed", "go_home", "charge", "resume"):
        assert screen.send("POST", "carts/c/commands", {"name": name}).status_code == 403
    for path in ("commands", "carts/all/commands", "rounds", "zones", "messages"):
        assert screen.send("POST", path, {"name": "go_home"}).status_code == 403
    screen.give(cart, "emergency_stop")
    assert len(api.items("alarms", kind="stopped_by_players")) == 1


def test_screen_that_connects_later_gets_its_messages_until_they_end(api, join):
    screens = {name: screen_of(api, park(api, join(api, V2Cart, name), 60)) for name in "ab"}

    def texts(name):
        shown = frame(screens[name], f"carts/{name}/feed").get("messages", [])
        return [each["text"] for each in shown]

    warning = api.post("messages", {"text": " Lightning!\n<b>Go in</b>", "severity": "critical"})
    api.post("messages", {"text": "Your bag", "cart": "a"})
    assert texts("a") == ["Your bag", "Lightning! <b>Go in</b>"]
    assert texts("b") == ["Lightning! <b>Go in</b>"]
    api.send("DELETE", f"messages/{warning['id']}")
    api.post("messages", {"text": "Brief", "until_ms": in_minutes(1 / 60)})
    until(lambda: texts("b") == [])
    api.post("zones", slow_zone(limit_kmh=3.6))
    assert frame(screens["a"], "carts/a/feed")["limit_mps"] == 1.0


def test_zone_is_taken_as_geojson_has_it_and_one_beside_the_roads_has_a_warning(api):
    ring, until_ms = [*OVER_A, OVER_A[0]], in_minutes(5)
    plain = api.post("zones", slow_zone(until_ms=until_ms))
    for polygon in ([ring], {"type": "Polygon", "coordinates": [ring]}):
        zone = api.post("zones", slow_zone(polygon=polygon, until_ms=until_ms + 0.25))
        assert (zone["polygon"], zone["until_ms"]) == (plain["polygon"], until_ms)
    beside = api.post("zones", slow_zone(polygon=[[lon + 0.01, lat] for lon, lat in OVER_A]))
    assert (plain["warnings"], beside["warnings"]) == ([], ["The zone covers no road."])


def test_server_turns_to_other_work_between_the_plans_for_two_carts(api, join, monkeypatch):
    names = [park(api, join(api, V2Cart, f"c{n}"), -5 * n).name for n in range(4)]
    way_to, turns, planned_in = Network.way_to, [0], []

    def noted(*arguments):
        planned_in.append(turns[0])
        asyncio.get_running_loop().call_soon(turns.insert, 0, turns[0] + 1)
        return way_to(*arguments)

    monkeypatch.setattr(Network, "way_to", noted)
    api.post("rounds", {"carts": names, "courses": ["A"], "start_ms": in_minutes(5)})
    # The first also plans the way home, which all share.
    assert planned_in == [0, 0, 1, 2, 3]


def test_bad_request_is_refused_with_its_cause(api, join):
    park(api, join(api, V2Cart, "c"))
    rounds = {"carts": ["c"], "courses": ["A"]}
    for path, body, cause in [
        ("rounds", rounds | {"carts": ["c", "x"]}, "no cart 'x'"),
        ("rounds", rounds | {"courses": ["island"]}, "island"),
        ("rounds", rounds | {"start_ms": 1_800_000_000}, "in milliseconds"),
        ("rounds", rounds | {"interval_s": True}, "interval_s"),
        ("rounds", rounds | {"interval": 5}, "no such key"),
        ("zones", slow_zone(polygon=[each[::-1] for each in OVER_A]), "[lon, lat]"),
        ("zones", slow_zone(polygon=[OVER_A, OVER_A]), "no holes"),
        ("zones", slow_zone(until_ms=1_800_000_000.5), "in milliseconds"),
        ("zones", slow_zone(kind="closed"), "limit_kmh goes with"),
        ("messages", {"text": " "}, "1 to 200 characters"),
        ("messages", {"text": "a\0b"}, "control characters"),
        ("messages", {"text": "Rain", "until_ms": 5}, "within the next 24 hours"),
        ("carts/c/commands", {"name": "go_home", "args": {"now": True}}, "no arguments"),
        ("carts/c/commands", {"name": "home"}, "go_home, charge"),
        ("commands", {"name": "pause"}, "to each cart"),
    ]:
        reply = api.send("POST", path, body)
        assert (reply.status_code, cause in reply.json()["detail"]) == (422, True), reply.text
    for zone in ("Mars/Olympus", "../../etc/passwd", "", "localtime"):
        assert api.send("PATCH", "/api/facilities/east", {"time_zone": zone}).status_code == 422
    assert api.items("rounds") == api.items("zones") == api.items("messages") == []


@pytest.mark.slow
def test_operator_saves_a_draft_and_only_an_administrator_publishes(api):
    operator, viewer = (program(api, role, east=role) for role in ("operator", "viewer"))
    assert viewer.send("POST", "maps", content=club()).status_code == 403
    assert operator.post("maps", content=club()) == {"version": 2}
    assert operator.send("POST", "maps/2/publish").status_code == 403
    assert operator.send("PATCH", "/api/facilities/east", {"time_zone": None}).status_code == 403
    for path in ("rounds", "zones", "messages"):
        assert viewer.send("POST", path, {}).status_code == 403
        assert operator.send("GET", f"/api/facilities/west/{path}").status_code == 403
