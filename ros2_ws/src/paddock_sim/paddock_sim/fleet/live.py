"""Shows a day on a running server: the same club and people, over its broker and its socket."""

import asyncio
import json
import multiprocessing
import secrets
import time
import urllib.error
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus
from typing import Any

from paddock_core.errors import InputError
from paddock_fleet_bridge import channels
from paddock_fleet_bridge.identity import Credentials
from paddock_fleet_bridge.network import Network
from paddock_fleet_protocol.link import Broker
from paddock_fleet_server import clock
from paddock_fleet_server.domain.records import Now
from paddock_ros.channels import Channel
from paddock_sim.fleet.club import STEPS_A_SECOND, Club, ClubCart
from paddock_sim.fleet.people import Operator, Players, ServerAwayError
from paddock_sim.fleet.plan import FACILITY, Plan

_PATIENCE_S = 2.0
_LATE_S = 0.02  # more is not made up for, or the carts would outrun the server's beacons


class UnknownTokenError(Exception):
    """A screen's token ends when another is made."""


class PacedClock:
    """The server's clock at a `pace` above 1. The carts turn it, so they cannot fall behind it."""

    def __init__(self, origin: Now, pace: float) -> None:
        self.origin, self.pace = origin, pace
        self.passed_s = multiprocessing.get_context("spawn").RawValue("d", 0.0)

    def __call__(self) -> Now:
        passed_s = self.passed_s.value
        return Now(self.origin.s + passed_s, self.origin.wall_ms + round(1000 * passed_s))


@dataclass(frozen=True, slots=True)
class HttpApi:
    url: str
    admin_token: str = field(repr=False)

    def __call__(self, method: str, path: str, body: object = None, token: str = "") -> Any:
        headers = {"Authorization": f"Bearer {token or self.admin_token}"}
        request = urllib.request.Request(
            f"{self.url}/api/facilities/{FACILITY}/{path}",
            json.dumps(body).encode() if body else None,
            headers | {"Content-Type": "application/json"},
            method=method,
        )
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(request, timeout=_PATIENCE_S) as answer:
                return json.load(answer)
        except urllib.error.HTTPError as error:
            if error.code == HTTPStatus.UNAUTHORIZED:
                raise UnknownTokenError from error
            if error.code >= HTTPStatus.INTERNAL_SERVER_ERROR:
                raise ServerAwayError from error
            raise InputError(json.load(error)["detail"]) from error
        except OSError as error:
            raise ServerAwayError from error


async def show_day(
    plan: Plan,
    broker: Broker,
    logins: Mapping[str, Credentials],
    screens: Mapping[str, str],
    api: HttpApi,
    paced: PacedClock | None,
    gives_rounds: bool,
) -> None:
    """Until it is cancelled. A cart's players get out once somebody else links its screen."""
    club = Club(plan, lambda _: secrets.token_hex(8))
    players = [Players(plan, cart, api, screens[cart.plan.name]) for cart in club.carts]
    club.step()
    now, pace = (paced, paced.pace) if paced else (clock.now, 1.0)
    due_s = time.monotonic()
    operator = Operator(plan, api, now().wall_ms, gives_rounds, keeps_watch=False)

    def feed(cart: ClubCart, channel: Channel[Any], value: object) -> None:
        is_clock = channel is channels.WALL_CLOCK
        cart.inbox.append((channel, now().wall_ms / 1000 if is_clock else value))

    async with asyncio.TaskGroup() as tasks:
        for cart in club.carts:
            bridge, login = cart.bridge, logins[cart.plan.name]
            network = Network(broker, bridge.identity, login, partial(feed, cart), bridge.will)
            cart.bus.subscribe(channels.SEND, network.send)
            cart.bus.subscribe(channels.FETCH, network.fetch)
            tasks.create_task(network.run())
        while True:
            for _ in range(STEPS_A_SECOND):
                due_s += 1 / STEPS_A_SECOND / pace
                await asyncio.sleep(due_s - time.monotonic())
                club.step()
                if paced:
                    paced.passed_s.value, due_s = club.now_s, max(due_s, time.monotonic() - _LATE_S)
            for each in list(players):
                try:
                    each.act(club.now_s)
                except UnknownTokenError:
                    players.remove(each)
            operator.act(club.now_s)
            if paced:
                with suppress(ServerAwayError):
                    api("GET", "messages")  # which waits for a server that is busy
