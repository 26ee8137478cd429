"""One request to each route of a fleet server whose carts are connected and at rest."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx
from benchmarks.command_inputs import FLEETS, Fleet, Inputs
from benchmarks.command_timing import Cost, Started, family_cpu_s, start
from benchmarks.day_history import DAY_MS, fill_days, players
from benchmarks.fleet_carts import FACILITY, Carts
from benchmarks.fleet_rig import STOP, TOKEN, free_port, until

from paddock_fleet_server.api.context import PER_FACILITY

READY = r"#setup=(\S+)\n"
_PAGE = "?limit=1000"
_READS = 3
_PASSWORD = "the-benchmark's"
_PERSON = {"name": "first", "password": _PASSWORD}
_ROLES = {FACILITY: "viewer"}


@dataclass(frozen=True, slots=True)
class Request:
    """`route` is as in the OpenAPI document, less the facility's prefix, and may have a query.

    Words in braces are filled in, and `keeps` names those that the reply gives for later requests.
    A body may be a function of those words.
    """

    route: str
    body: object = None
    file: str = ""
    bearer: str = TOKEN
    keeps: dict[str, Callable[[Any], object]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.route.partition("?")[0]


_LOGIN: dict[str, Callable[[Any], object]] = {"login": lambda reply: reply["token"]}
_OVER_K0 = [[127.103, 37.099], [127.106, 37.099], [127.106, 37.101], [127.103, 37.101]]
_PAST_DAYS = 10


def _soon_ms() -> int:
    return time.time_ns() // 1_000_000 + 3_600_000


def _keeps_id(word: str) -> dict[str, Callable[[Any], object]]:
    return {word: lambda reply: reply["items"][0]["id"] if "items" in reply else reply["id"]}


REQUESTS = (
    Request("GET /healthz"),
    Request("GET /metrics"),
    Request("GET /api/facilities"),
    Request("GET /api/stats"),
    Request("GET /api/traffic" + _PAGE),
    Request("POST /api/setup", _PERSON, bearer="{invitation}"),
    Request("POST /api/login", _PERSON, keeps=_LOGIN),
    Request("GET /api/me"),
    Request(
        "POST /api/me/password", {"old": _PASSWORD, "new": _PASSWORD}, "", "{login}", keeps=_LOGIN
    ),
    Request("POST /api/logout", bearer="{login}"),
    Request("POST /api/users", {"name": "guest", "password": _PASSWORD, "roles": _ROLES}),
    Request("GET /api/users"),
    Request("PATCH /api/users/{name}", {"roles": {FACILITY: "operator"}}),
    Request("DELETE /api/users/{name}"),
    Request("POST /api/tokens", {"name": "guest", "roles": _ROLES}),
    Request("GET /api/tokens"),
    Request("DELETE /api/tokens/{name}"),
    Request(f"PATCH {PER_FACILITY}", {"time_zone": "UTC"}),
    Request(f"GET {PER_FACILITY}"),
    Request(
        "POST rounds",
        lambda words: {"carts": words["players"], "courses": ["k0"], "start_ms": _soon_ms()},
        keeps=_keeps_id("round_id"),
    ),
    Request("GET rounds" + _PAGE),
    Request("GET rounds?open=true"),
    Request("GET rounds/{round_id}"),
    Request("PATCH rounds/{round_id}", lambda _: {"start_ms": _soon_ms()}),
    Request("DELETE rounds/{round_id}"),
    Request(
        "POST zones",
        lambda _: {"kind": "closed", "polygon": _OVER_K0, "until_ms": _soon_ms()},
        keeps=_keeps_id("zone_id"),
    ),
    Request("GET zones"),
    Request("GET zones/{zone_id}"),
    Request("PATCH zones/{zone_id}", lambda _: {"until_ms": _soon_ms()}),
    Request("DELETE zones/{zone_id}"),
    Request("POST messages", {"text": "Lightning"}, keeps=_keeps_id("message_id")),
    Request("GET messages"),
    Request("DELETE messages/{message_id}"),
    Request("GET report?day={yesterday}"),
    Request("GET report.csv?day={yesterday}"),
    Request("GET audit" + _PAGE),
    Request("GET audit?action=round"),
    Request("GET stats"),
    Request("GET carts" + _PAGE),
    Request("GET keys" + _PAGE),
    Request("GET live"),
    Request("GET carts/{cart}"),
    Request("GET carts/{cart}/guide"),
    Request("GET carts/{cart}/courses"),
    Request("GET carts/{cart}/track" + _PAGE),
    Request("GET traffic" + _PAGE),
    Request("GET traffic.csv"),
    Request("GET alarms" + _PAGE, keeps=_keeps_id("alarm_id")),
    Request("GET alarms?cart={cart}"),
    Request("GET alarms?open=true"),
    Request("POST alarms/{alarm_id}/acknowledge"),
    Request("GET commands" + _PAGE),
    Request("GET commands?state=done"),
    Request("POST carts/{cart}/commands", STOP),
    Request("POST commands", STOP, keeps=_keeps_id("command_id")),
    Request("GET commands/{command_id}"),
    Request("POST maps/import", file="track"),
    Request("POST maps/check", file="map"),
    Request("POST maps", file="map", keeps={"version": lambda reply: reply["version"]}),
    Request("GET maps"),
    Request("GET maps/{version}"),
    Request("GET maps/{version}/warnings"),
    Request("POST maps/{version}/publish"),
    Request("POST carts", {"id": "new"}),
    Request("POST carts/{cart}/screen"),
    Request("DELETE carts/{cart}/screen"),
    Request("POST carts/{cart}/credentials"),
    Request("DELETE carts/{cart}/credentials"),
    Request("DELETE carts/{cart}"),
)
TRACK_POINTS, MAP_M = (1000, 50_000), (400, 6000)


def serve_line(inputs: Inputs, fleet: Fleet, mqtt_port: int = 0) -> list[object]:
    ports = "--http-port", 0, "--mqtt-port", mqtt_port
    return ["--data", inputs.server_data(fleet), "--facility", FACILITY, *ports]


def time_routes(
    inputs: Inputs, size: int, wanted: Callable[[str], bool]
) -> Iterator[tuple[str, Cost]]:
    """A request that is not wanted is still sent, if a later one may need what it does."""
    fleet, port = FLEETS[size], free_port()
    files = {"track": inputs.track(TRACK_POINTS[size]), "map": inputs.site_map(MAP_M[size])}
    line = ["paddock", "fleet", "serve", *serve_line(inputs, fleet, port)]
    fill_days(Path(str(line[line.index("--data") + 1])), fleet.carts, _PAST_DAYS)
    last = max(index for index, each in enumerate(REQUESTS) if wanted(each.route))
    os.environ["PADDOCK_ADMIN_TOKEN"] = TOKEN
    with (
        start([*line, "--set=offline_after_s=3600"], inputs.folder, READY) as server,
        httpx.Client(base_url=_found(r"API: +(\S+)", server), timeout=180, trust_env=False) as api,
        Carts(port, fleet.carts).running() as carts,
    ):
        until(lambda: carts.connected == fleet.carts, "the carts")
        time.sleep(0.3)  # each says where it is
        carts.driving = False
        words: dict[str, object] = {"facility": FACILITY, "cart": "c0", "name": "guest"}
        words["players"] = players(fleet.carts)
        words["yesterday"] = time.strftime("%F", time.gmtime(time.time() - DAY_MS / 1000))
        words["invitation"] = _found(READY, server)
        for request in REQUESTS[: last + 1]:
            reads = request.route.startswith("GET")
            if not wanted(request.route) and (reads and not request.keeps):
                continue
            given = request.body(words) if callable(request.body) else request.body
            body = json.dumps(given).encode() if given else b""
            content = files[request.file].read_bytes() if request.file else body
            _settle(server)
            costs = [_send(api, server, request, content, words)]
            while reads and len(costs) < _READS and costs[0].cpu_s < 0.2:
                costs.append(_send(api, server, request, content, words))
            if wanted(request.route):
                yield request.route, min(costs)


def _found(pattern: str, server: Started) -> str:
    return str(re.findall(pattern, server.said)[0])


def _settle(server: Started) -> None:
    """What an earlier request has left the server to do must not count for the next."""

    def rests() -> bool:
        before_s = family_cpu_s(server.process)
        time.sleep(0.05)
        return family_cpu_s(server.process) - before_s < 0.003

    until(rests, "the server to rest", every_s=0)


def _send(
    api: httpx.Client, server: Started, request: Request, content: bytes, words: dict[str, object]
) -> Cost:
    method, path = request.route.split()
    path = (path if path.startswith("/") else f"{PER_FACILITY}/{path}").format_map(words)
    headers = {
        "Authorization": f"Bearer {request.bearer.format_map(words)}",
        "Content-Type": "application/json",
    }
    before_s, began_s = family_cpu_s(server.process), time.monotonic()
    with api.stream(method, path, content=content, headers=headers) as reply:
        if reply.headers.get("Content-Type", "").startswith("text/event-stream"):
            next(line for line in reply.iter_lines() if not line)  # the end of the first event
        else:
            reply.read()
        wall_s, cpu_s = time.monotonic() - began_s, family_cpu_s(server.process) - before_s
    if not reply.is_success:
        raise SystemExit(f"{method} {path}: {reply.status_code} {reply.text}")
    words |= {word: find(reply.json()) for word, find in request.keeps.items()}
    return Cost(cpu_s=cpu_s, wall_s=wall_s)
