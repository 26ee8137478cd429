"""The audit has every change that a person made, in each facility that it concerns."""

import json
import sqlite3
from contextlib import closing

import pytest
from club_desk import PASSWORD, in_minutes, open_club, park, program, slow_zone
from day_carts import club
from real_fleet import TOKEN, Api, until
from wire_cart import V2Cart

from paddock_fleet_server.api.context import PER_FACILITY
from paddock_fleet_server.domain.access import LoginLimit
from paddock_fleet_server.storage.backup import back_up, restore

STOP = {"name": "emergency_stop"}
CHANGE_NOTHING = {("post", f"{PER_FACILITY}/maps/{name}") for name in ("check", "import")}


def brief(api, facility="east", **filters):
    entries = api.items(f"/api/facilities/{facility}/audit", **filters)
    return [(each["by"], each["action"], each["target"]) for each in reversed(entries)]


def test_every_route_that_changes_something_leaves_one_entry_and_no_secret(serve, join):
    server = serve()
    api, walked, secrets = open_club(server), set(), [TOKEN, PASSWORD, "another password"]
    cart, words = park(api, join(api, V2Cart, "c")), {"facility": "east", "cart": "c"}

    def do(route, action, target=None, body=None, who=api, by="admin", **more):
        method, path = route.split()
        path = path if path.startswith("/") else f"{PER_FACILITY}/{path}".rstrip("/.")
        before = api.items("audit")
        reply = who.send(method, path.format_map(words), body, **more)
        assert reply.is_success, reply.text
        answer = reply.json() if reply.content else {}
        entry, *rest = api.items("audit")
        assert rest == before, route
        wanted = target and target.format_map(words | answer)
        assert (entry["by"], entry["action"], entry["target"]) == (by, action, wanted)
        assert (entry["address"], entry["status"]) == ("127.0.0.1", reply.status_code)
        walked.add((method.lower(), path))
        made = answer.get("credentials", answer)
        secrets.extend(made[key] for key in ("token", "password") if key in made)
        return answer | {"detail": entry["detail"]}

    kim, roles = {"name": "Kim", "password": PASSWORD}, {"east": "operator"}
    secrets.append(server.server.services.accounts.invitation)
    do("POST /api/setup", "user.setup", "Kim", kim, Api(api.url, secrets[-1]), "Kim")
    login = do("POST /api/login", "login", None, kim | {"name": "kim"}, Api(api.url, None), "Kim")
    change = {"old": PASSWORD, "new": "another password"}
    who = Api(api.url, login["token"])
    who = Api(
        api.url, do("POST /api/me/password", "user.password", None, change, who, "Kim")["token"]
    )
    do("POST /api/logout", "logout", who=who, by="Kim")
    words["name"] = "lee"
    lee = {"name": "lee", "roles": roles}
    added = do("POST /api/users", "user.add", "lee", lee | {"password": PASSWORD})
    changed = do("PATCH /api/users/{name}", "user.change", "lee", {"password": PASSWORD})
    assert (added["detail"], changed["detail"]["new_password"]) == ({"roles": roles}, True)
    do("DELETE /api/users/{name}", "user.remove", "lee")
    do("POST /api/tokens", "token.add", "lee", lee)
    do("DELETE /api/tokens/{name}", "token.remove", "lee")
    do("PATCH .", "facility.change", "east", {"time_zone": "Asia/Seoul"})
    wish = {"carts": ["c"], "courses": ["A"], "start_ms": in_minutes(9)}
    made = do("POST rounds", "round.schedule", None, wish)
    assert made["detail"] == wish
    words["round_id"] = made["items"][0]["id"]
    do("PATCH rounds/{round_id}", "round.change", "{id}", {"courses": ["A", "B"]})
    do("DELETE rounds/{round_id}", "round.cancel", "{id}")
    words["zone_id"] = do("POST zones", "zone.add", "{id}", slow_zone())["id"]
    do("PATCH zones/{zone_id}", "zone.change", "{id}", {"until_ms": in_minutes(5)})
    do("DELETE zones/{zone_id}", "zone.end", "{id}")
    words["message_id"] = do("POST messages", "message.send", "{id}", {"text": "Rain"})["id"]
    do("DELETE messages/{message_id}", "message.withdraw", "{id}")
    slow = {"name": "set_speed_reduction", "args": {"percent": 20}}
    assert do("POST carts/{cart}/commands", "command", "c", slow)["detail"].items() > slow.items()
    do("POST commands", "command", "all", {"name": "go_home"})
    do("POST commands", "command", "all", STOP | {"args": {"junk": PASSWORD}})
    cart.event("BUMPER")
    words["alarm_id"] = until(lambda: api.items("alarms", kind="event"))[0]["id"]
    do("POST alarms/{alarm_id}/acknowledge", "alarm.acknowledge", "{id}")
    do("POST maps", "map.add", "2", content=club())
    words["version"] = 1
    do("POST maps/{version}/publish", "map.publish", "1")
    do("POST carts", "cart.register", "new", {"id": "new"})
    screen = Api(api.url, do("POST carts/{cart}/screen", "cart.link_screen", "c")["token"])
    do("POST carts/{cart}/commands", "command", "c", STOP, screen, "(in-cart screen)")
    do("DELETE carts/{cart}/screen", "cart.unlink_screen", "c")
    do("POST carts/{cart}/credentials", "cart.renew_credentials", "c")
    do("DELETE carts/{cart}/credentials", "cart.revoke_credentials", "c")
    do("DELETE carts/{cart}", "cart.retire", "c")

    paths = api.get("/openapi.json")["paths"]
    routes = {(method, path) for path in paths for method in paths[path] if method != "get"}
    assert walked == routes - CHANGE_NOTHING
    whole = json.dumps(api.items("audit"))
    assert len(secrets) > 12
    assert [secret for secret in secrets if secret in whole] == []
    assert [action for _, action, _ in brief(api, action="zone")] == [
        "zone.add",
        "zone.change",
        "zone.end",
    ]


def test_each_facility_sees_only_its_own_and_only_an_administrator_reads(serve, database):
    api = serve(database=database).api
    east, operator = (program(api, role, east=role) for role in ("administrator", "operator"))
    program(api, "wes", west="viewer")
    program(api, "both", east="viewer", west="operator")
    api.send("DELETE", "/api/tokens/wes")
    api.post("/api/facilities/west/commands", STOP)
    assert operator.send("POST", "carts", {"id": "refused"}).status_code == 403
    assert operator.send("POST", "/api/logout").status_code == 204
    assert [target for _, _, target in brief(east, limit=1)] == [
        "administrator",
        "operator",
        "both",
    ]
    assert east.items("audit", target="both")[0]["detail"] == {"roles": {"east": "viewer"}}
    assert [target for _, _, target in brief(api, "west")] == ["wes", "both", "wes", "all"]
    assert operator.send("GET", "audit").status_code == 403
    assert east.send("GET", "/api/facilities/west/audit").status_code == 403
    newest_ms = east.items("audit")[0]["at_ms"]
    assert brief(east, since_ms=newest_ms + 1) == brief(east, by="nobody") == []


@pytest.mark.slow
def test_failed_logins_fold_into_one_entry_with_no_typed_word(serve, monkeypatch):
    monkeypatch.setattr(LoginLimit, "ATTEMPTS", 2)
    monkeypatch.setattr(LoginLimit, "WINDOW_S", 3600)
    server = serve()
    api = server.api
    api.post("/api/users", {"name": "kim", "password": PASSWORD, "roles": {"west": "viewer"}})
    for name in ["kim", PASSWORD] * 15:
        Api(api.url, None).send("POST", "/api/login", {"name": name, "password": "wrong"})
    for facility, wanted in [("east", {"(unknown)": 15}), ("west", {"(unknown)": 15, "kim": 15})]:
        entries = api.items(f"/api/facilities/{facility}/audit", action="login")
        assert sorted((each["by"], each["times"]) for each in entries) == sorted(wanted.items())
    invited = Api(api.url, server.server.services.accounts.invitation)
    assert invited.send("POST", "/api/setup", {"name": "lee", "password": PASSWORD}).is_error
    assert brief(api, action="user.setup") == [("lee", "user.setup", "lee")]


@pytest.mark.slow
@pytest.mark.parametrize("crashes", [False, True])
def test_stop_given_while_the_database_is_away_is_audited_once(serve, join, tmp_path, crashes):
    server = serve()
    api, cart = server.api, join(server.api, V2Cart, "c")
    cart.at()
    until(lambda: api.online(cart))
    with closing(sqlite3.connect(tmp_path / "data/fleet.db", timeout=60)) as locker:
        locker.execute("BEGIN IMMEDIATE")
        stop = api.give(cart, "emergency_stop")
        until(cart.names)
        # It has what a kill would leave: the stop log, and a database without the stop.
        left = back_up(tmp_path / "data", None, tmp_path / "left.zip")
    if crashes:
        restore(left, tmp_path / "other", None)
    until(lambda: brief(api, action="command"))
    server.stop()
    api = serve("other" if crashes else "data").api
    (entry,) = api.items("audit", action="command")
    assert (entry["by"], entry["target"], entry["detail"]["id"]) == ("admin", "c", stop["id"])
    assert (entry["address"] is None) is crashes
