"""Names that people take for one, and logins while the database is away."""

import threading

import pytest
from real_fleet import Api, until

from paddock_fleet_server import accounts
from paddock_fleet_server.storage.accounts import AccountStore

PASSWORD = "a long password"
STOP = {"name": "emergency_stop"}


def account(name):
    return {"name": name, "password": PASSWORD, "roles": {"east": "operator"}}


def logged_in(api, name):
    reply = Api(api.url, None).post("/api/login", {"name": name, "password": PASSWORD})
    return Api(api.url, reply["token"])


def test_first_person_may_be_called_admin_and_the_token_is_then_told_apart(serve):
    server = serve()
    invited = Api(server.api.url, server.server.services.accounts.invitation)
    invited.post("/api/setup", {"name": "admin", "password": PASSWORD})
    authors = [
        api.post("commands", STOP)["issued_by"] for api in (logged_in(invited, "admin"), server.api)
    ]
    assert authors == ["admin", "(admin token)"]


def test_name_is_one_account_however_it_is_typed(serve):
    api = serve().api
    api.post("/api/users", account("Zo\u00eb M"))
    for alike in ("zo\u00eb m", "ZOE\u0308  M "):
        refusal = api.send("POST", "/api/users", account(alike))
        assert (refusal.status_code, "'Zo\u00eb M' already" in refusal.text) == (409, True)
        assert logged_in(api, alike).get("/api/me")["name"] == "Zo\u00eb M"


def test_person_logs_in_stops_and_logs_out_while_the_database_is_away(serve, postgres, monkeypatch):
    monkeypatch.setattr(accounts, "_REFRESH_S", 0.2)
    server = serve(database=postgres.new_database())
    api = server.api
    api.post("/api/users", account("kim"))
    earlier = logged_in(api, "kim")
    postgres.stop()
    later = logged_in(api, "kim")
    assert later.post("commands", STOP)["issued_by"] == "kim"
    assert earlier.send("POST", "/api/logout").status_code == 204
    assert earlier.send("GET", "/api/me").status_code == 401
    postgres.start()
    until(lambda: len(server.server.services.accounts._begun) == 0)
    server.stop()
    postgres.until_unlocked()
    earlier.url = later.url = server.start().api.url
    assert [each.send("GET", "/api/me").status_code for each in (earlier, later)] == [401, 200]


def test_logout_while_the_database_is_away_outlasts_a_restart(serve, postgres, monkeypatch):
    server = serve(database=postgres.new_database())
    server.api.post("/api/users", account("kim"))
    gone, staying = (logged_in(server.api, "kim") for _ in range(2))
    postgres.stop()
    assert gone.send("POST", "/api/logout").status_code == 204
    server.stop()
    postgres.start()
    monkeypatch.setattr(accounts, "_REFRESH_S", 0.2)
    gone.url = staying.url = server.start().api.url
    assert [each.send("GET", "/api/me").status_code for each in (gone, staying)] == [401, 200]
    until(lambda: not list(server.options.data.glob("logout-*")))
    assert gone.send("GET", "/api/me").status_code == 401


@pytest.mark.parametrize("query", ["change_logins", "with_people"])
def test_login_does_not_wait_for_a_database_that_hangs(serve, monkeypatch, cleanup, query):
    monkeypatch.setattr(accounts, "_STORE_PATIENCE_S", 0.05)
    api, back, real = serve().api, threading.Event(), getattr(AccountStore, query)
    cleanup.callback(back.set)
    api.post("/api/users", account("kim"))
    monkeypatch.setattr(AccountStore, query, lambda *given: back.wait() and real(*given))
    kim = logged_in(api, "kim")
    assert kim.post("commands", STOP)["state"] == "sent"
    back.set()
    api.send("PATCH", "/api/users/kim", {"password": "another long password"})
    assert kim.send("GET", "/api/me").status_code == 401
