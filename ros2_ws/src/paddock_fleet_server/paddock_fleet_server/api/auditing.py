"""Enters each request that changed something in the audit. No route has to do so itself."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from paddock_fleet_server import clock
from paddock_fleet_server.api.authentication import MAX_BODY_BYTES
from paddock_fleet_server.domain.access import EVERYWHERE, Accounts, Caller
from paddock_fleet_server.domain.commands.command_states import STOP
from paddock_fleet_server.domain.people.audit import (
    COMMAND,
    FAILED_LOGIN,
    LOGIN,
    LOGOUT,
    UNKNOWN,
    Act,
    Audit,
)
from paddock_fleet_server.services import Services

_STORE_PATIENCE_S = 1.0


@dataclass(frozen=True, slots=True)
class Rule:
    """Only the keys named here are kept, of the path, the reply or the body. So no secret is."""

    action: str
    target: str | None = None
    keys: str = ""


_OF_A_COMMAND = Rule(COMMAND, "cart", "name args id state")
_OF_A_ZONE = "kind name polygon limit_kmh until_ms"
# By the name of the route. One that is missing here is entered under that name, with no detail.
RULES = {
    "log_in": Rule(LOGIN),
    "log_out": Rule(LOGOUT),
    "set_up": Rule("user.setup", "name"),
    "change_password": Rule("user.password"),
    "add_user": Rule("user.add", "name", "roles"),
    "change_user": Rule("user.change", "name", "roles"),
    "remove_user": Rule("user.remove", "name"),
    "add_token": Rule("token.add", "name", "roles"),
    "remove_token": Rule("token.remove", "name"),
    "change_facility": Rule("facility.change", "facility", "time_zone"),
    "register_cart": Rule("cart.register", "id"),
    "renew_credentials": Rule("cart.renew_credentials", "cart"),
    "revoke_credentials": Rule("cart.revoke_credentials", "cart"),
    "retire_cart": Rule("cart.retire", "cart"),
    "link_screen": Rule("cart.link_screen", "cart"),
    "unlink_screen": Rule("cart.unlink_screen", "cart"),
    "give_command": _OF_A_COMMAND,
    "broadcast": _OF_A_COMMAND,
    "acknowledge_alarm": Rule("alarm.acknowledge", "alarm_id", "cart kind"),
    "add_map": Rule("map.add", "version"),
    "publish_map": Rule("map.publish", "version"),
    "schedule_rounds": Rule("round.schedule", None, "carts courses start_ms interval_s hole_s"),
    "change_round": Rule("round.change", "round_id", "cart courses start_ms"),
    "cancel_round": Rule("round.cancel", "round_id", "cart courses"),
    "add_zone": Rule("zone.add", "id", _OF_A_ZONE),
    "change_zone": Rule("zone.change", "zone_id", "kind name until_ms"),
    "end_zone": Rule("zone.end", "zone_id", "kind name"),
    "send_message": Rule("message.send", "id", "cart text severity until_ms"),
    "withdraw_message": Rule("message.withdraw", "message_id", "cart text"),
}
CHANGE_NOTHING = "check_map", "import_map"
_WRONG_PASSWORD = {
    ("log_in", 401),
    ("log_in", 429),
    ("change_password", 403),
    ("change_password", 429),
}
_SET_UP_BUT_NOT_LOGGED_IN = "set_up", 429


class Auditing:
    """A reply waits until its entry is stored, unless it is a stop's or the database is away."""

    def __init__(self, app: ASGIApp, services: Services) -> None:
        self._app, self._parts = app, services
        self._audit = Audit(next(iter(services.ingest.fleet.facilities.values())).outbox)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD"):
            await self._app(scope, receive, send)
            return
        before, body = self._parts.accounts.current, bytearray()
        replies: list[Message] = []

        async def receive_and_keep() -> Message:
            message = await receive()
            if len(body) <= MAX_BODY_BYTES:
                body.extend(message.get("body", b""))
            return message

        async def hold(message: Message) -> None:
            replies.append(message)

        try:
            await self._app(scope, receive_and_keep, hold)
        except BaseException:
            self._enter(_Exchange(scope, before, _asked(body), {}, 500))
            raise
        reply = b"".join(each.get("body", b"") for each in replies)
        exchange = _Exchange(scope, before, _asked(body), _answered(reply), replies[0]["status"])
        entered, writer = self._enter(exchange), self._parts.writer
        if entered and exchange.status < 400 and not exchange.is_stop and writer.trouble is None:
            with suppress(TimeoutError):
                await asyncio.wait_for(writer.stored().wait(), _STORE_PATIENCE_S)
        for message in replies:
            await send(message)

    def _enter(self, exchange: "_Exchange") -> bool:
        if (act := exchange.act()) is None:
            return False
        ours = self._parts.ingest.fleet.facilities
        if facility := exchange.scope["path_params"].get("facility"):
            places = {facility} & ours.keys()
        else:
            # The account may have just gained or lost a facility.
            name, both = act.target or act.actor, (exchange.before, self._parts.accounts.current)
            places = {place for accounts in both for place in accounts.roles_of(name)}
            if EVERYWHERE in places or not places:
                places = (places - {EVERYWHERE}) | ours.keys()
        self._audit.enter(act, sorted(places), clock.now())
        return True


@dataclass(frozen=True, slots=True)
class _Exchange:
    scope: Scope
    before: Accounts
    asked: dict[str, Any]
    answered: dict[str, msgspec.Raw]
    status: int

    @property
    def is_stop(self) -> bool:
        return RULES.get(self._route) is _OF_A_COMMAND and self.asked.get("name") == STOP

    def act(self) -> Act | None:
        """None if it has changed nothing."""
        route, client = self._route, self.scope.get("client")
        who: Caller | None = self.scope["state"]["caller"]
        actor, address = who.name if who else UNKNOWN, client[0] if client else None
        if route == "log_in":
            user = self.before.user_called(str(self.asked.get("name")))
            actor = user.name if user else UNKNOWN
        elif route == "set_up":
            actor = str(self.asked.get("name"))
        elif route in ("log_out", "change_password") and not self._is_a_login(who):
            return None
        if (route, self.status) in _WRONG_PASSWORD:
            return Act(actor=actor, address=address, action=FAILED_LOGIN, status=self.status)
        refused = 300 <= self.status < 500 and (route, self.status) != _SET_UP_BUT_NOT_LOGGED_IN
        if not route or route in CHANGE_NOTHING or refused:
            return None
        rule = RULES.get(route, Rule(route))
        target = self._value(rule.target) if rule.target else None
        found = {key: self._value(key) for key in rule.keys.split()}
        detail = {key: value for key, value in found.items() if value is not None}
        if route == "change_user" and self.asked.get("password") is not None:
            detail["new_password"] = True
        return Act(
            actor=actor, address=address, action=rule.action, status=self.status, detail=detail,
            target=None if target is None else str(target),
            id=detail.get("id") if self.is_stop else None,
        )  # fmt: skip

    @property
    def _route(self) -> str:
        return str(getattr(self.scope.get("route"), "name", ""))

    def _is_a_login(self, who: Caller | None) -> bool:
        return who is not None and who.cart is None and who.name in self.before.users

    def _value(self, key: str) -> Any:
        if key in self.scope["path_params"]:
            return self.scope["path_params"][key]
        if key in self.answered:
            return msgspec.json.decode(self.answered[key])
        # Of a stop's body, nothing but the name is checked.
        return self.asked.get(key) if key == "name" or not self.is_stop else None


def _asked(body: bytearray) -> dict[str, Any]:
    """With the reader that the routes have, which also takes a BOM or UTF-16."""
    if len(body) <= MAX_BODY_BYTES:
        with suppress(ValueError, RecursionError):
            if isinstance(found := json.loads(body), dict):
                return found
    return {}


def _answered(reply: bytes) -> dict[str, msgspec.Raw]:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(reply, type=dict[str, msgspec.Raw])
    return {}
