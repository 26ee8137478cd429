"""Routes that give commands and show what became of them."""

import asyncio
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field, model_validator

from paddock_core.errors import InputError
from paddock_fleet_protocol.definition import ARGUMENTS, CommandName
from paddock_fleet_protocol.ids import BROADCAST
from paddock_fleet_protocol.messages import parse_arguments
from paddock_fleet_server import clock
from paddock_fleet_server.api.context import (
    PER_FACILITY,
    Operated,
    OperatedOrScreen,
    Parts,
    Viewed,
    Who,
    cart_of,
)
from paddock_fleet_server.api.overview import at_closed_road
from paddock_fleet_server.api.shapes import Id, Page, Paged, RequestBody, Word
from paddock_fleet_server.api.views import CommandView
from paddock_fleet_server.domain.commands.command_states import STOP
from paddock_fleet_server.domain.commands.courses import course_warnings, listed
from paddock_fleet_server.domain.commands.errands import ERRANDS
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.domain.records import Args, CommandRecord, State
from paddock_fleet_server.storage.history import matching, read_page, read_rows
from paddock_fleet_server.storage.tables import commands

router = APIRouter(prefix=PER_FACILITY, tags=["commands"])
_NOT_CURRENT = "the commands' states are not stored"
_OF_A_SCREEN = STOP, CommandName.PROCEED, CommandName.PAUSE, CommandName.GO_ON


class NewCommand(RequestBody):
    name: Annotated[str, Field(max_length=64)]
    args: dict[str, Any] | None = None
    stop_mark: Annotated[str | None, Field(max_length=128)] = None  # as the feed gave it

    @model_validator(mode="before")
    @classmethod
    def _nothing_spoils_a_stop(cls, body: Any) -> Any:
        return {"name": STOP} if isinstance(body, dict) and body.get("name") == STOP else body


class CommandReply(CommandView):
    """For a broadcast, `carts` has each cart's part, and `state` is that of the least advanced."""

    carts: list[CommandView] | None = None
    warnings: list[str] = Field(default_factory=list)


class ErrandReply(BaseModel):
    """To `go_home` or `charge` for all. Each cart has a command of its own."""

    cart: str
    name: str
    carts: list[CommandView]
    warnings: list[str]


@router.post("/carts/{cart}/commands")
async def give_command(
    site: OperatedOrScreen, parts: Parts, who: Who, cart: str, body: NewCommand
) -> CommandReply | ErrandReply:
    if who.screen and body.name not in _OF_A_SCREEN:
        raise HTTPException(403, f"a cart's screen may only give {', '.join(_OF_A_SCREEN)}")
    if cart == BROADCAST:
        return await broadcast(site, parts, who, body)
    target, args = cart_of(site, cart), _arguments(body)
    if who.screen and body.name == CommandName.PROCEED and at_closed_road(target):
        raise HTTPException(403, "only an operator lets a cart proceed at a closed road")
    site.check(target, body.name, args, clock.now())
    given = await parts.dispatcher.command(site, target, body.name, args, who.name, body.stop_mark)
    reply = _reply([given])
    reply.warnings = course_warnings(site.site, target, args.get("course"))
    reply.warnings += site.day.errand_warnings([target], body.name)
    return reply


@router.post("/commands")
async def broadcast(
    site: Operated, parts: Parts, who: Who, body: NewCommand
) -> CommandReply | ErrandReply:
    if body.name == STOP:
        return _reply(await parts.dispatcher.stop_all(site, who.name))
    if body.name not in ERRANDS:
        names = ", ".join((STOP, *ERRANDS))
        raise InputError(f"only {names} may be broadcast; send {body.name!r} to each cart")
    _arguments(body)
    given = await parts.dispatcher.errand_for_all(site, body.name, who.name)
    views = [CommandView.model_validate(each) for each in given]
    return ErrandReply(
        cart=BROADCAST, name=body.name, carts=views, warnings=_not_going(site, body.name, given)
    )


@router.get("/commands")
async def list_commands(
    site: Viewed, parts: Parts, paging: Paged, cart: Word = None, state: State | None = None
) -> Page[CommandView]:
    await parts.writer.flush(_NOT_CURRENT)
    query, key = matching(commands.c, site.name, cart=cart, state=state), commands.c["id", "cart"]
    rows, cursor = await asyncio.to_thread(read_page, parts.engine, query, list(key), paging)
    return Page(items=[CommandView(**row) for row in rows], next=cursor)


@router.get("/commands/{command_id}")
async def show_command(site: Viewed, parts: Parts, command_id: Id) -> CommandReply:
    await parts.writer.flush(_NOT_CURRENT)
    query = matching(commands.c, site.name, id=command_id).order_by(commands.c.cart)
    if not (rows := await asyncio.to_thread(read_rows, parts.engine, query)):
        raise HTTPException(404, f"{site.name} has no command {command_id!r}")
    return _reply(sorted(rows, key=lambda row: row["cart"] != BROADCAST))


def _not_going(site: Facility, name: str, given: Sequence[CommandRecord]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    going = []
    for each in given:
        if each.cart in site.carts and each.state in (State.DEFERRED, State.DONE):
            going.append(site.carts[each.cart])
        else:
            by_reason.setdefault(each.reason or each.state, []).append(each.cart)
    refused = [f"Not going ({reason}): {listed(carts)}." for reason, carts in by_reason.items()]
    return refused + site.day.errand_warnings(going, name)


def _arguments(body: NewCommand) -> Args:
    is_errand, args = body.name in ERRANDS, Args()
    if not is_errand and body.name not in ARGUMENTS:
        names = ", ".join(each for each in (*ARGUMENTS, *ERRANDS) if each != CommandName.SET_WAY)
        raise InputError(f"there is no command {body.name!r}; there are {names}")
    try:
        if not is_errand:
            args = msgspec.to_builtins(parse_arguments(body.name, body.args or {}))
        msgspec.json.encode(args)
    except UnicodeEncodeError as error:
        raise InputError(f"the arguments of {body.name} are not valid Unicode") from error
    # A cart ignores what it does not know, and would act at once on a word that was not so meant.
    is_resume = body.name == CommandName.RESUME
    known = () if is_resume or is_errand else ARGUMENTS[body.name].__struct_fields__
    if unknown := [key for key in body.args or {} if key not in known]:
        takes = f"only {', '.join(known)}" if known else "no arguments"
        raise InputError(f"{body.name} takes {takes}, so {unknown[0][:64]!r} is not known")
    if body.stop_mark is not None and not is_resume:
        raise InputError(f"stop_mark goes with {CommandName.RESUME}, not with {body.name}")
    return args


def _reply(records: Sequence[object]) -> CommandReply:
    reply = CommandReply.model_validate(records[0])
    if reply.cart == BROADCAST:
        reply.carts = [CommandView.model_validate(record) for record in records[1:]]
    return reply
