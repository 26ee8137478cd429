"""A real server with the small club's map, and carts that stand in its barn."""

import json
import time

from day_carts import club
from real_fleet import Api, until
from websockets.sync.client import connect
from wire_cart import FRAME

PASSWORD = "a long password"
OVER_A = [list(FRAME.to_geodetic(x, y)[::-1]) for x, y in [(-9, 50), (9, 50), (9, 70), (-9, 70)]]


def open_club(server):
    """Without the map's check, which takes a process and seconds."""
    parts = server.server.services
    site = parts.ingest.fleet.facilities["east"]
    server.call(parts.maps.install(site, club(), "admin"))
    return server.api


def park(api, cart, y=0, **status):
    status = {"features": ["ways", "zones", "pause"], "battery_pct": 90, "stopped": False} | status
    cart.say("status", {"map_version": 1, "doing": "idle"} | status)
    cart.at(0, y, heading=0)
    until(lambda: api.get(f"carts/{cart.name}")["position"])
    return cart


def in_minutes(minutes):
    return round(1000 * (time.time() + 60 * minutes))


def slow_zone(**changes):
    zone = {"kind": "slow", "polygon": OVER_A, "limit_kmh": 5, "until_ms": in_minutes(60)}
    return zone | changes


def program(api, name, **roles):
    return Api(api.url, api.post("/api/tokens", {"name": name, "roles": roles})["token"])


def frame(api, path="feed"):
    """The first of a new connection."""
    token = api.http.headers["Authorization"].removeprefix("Bearer ")
    url = f"{api.url.replace('http', 'ws')}/api/facilities/east/{path}"
    with connect(url, subprotocols=["bearer", token], proxy=None) as feed:
        return json.loads(feed.recv())
