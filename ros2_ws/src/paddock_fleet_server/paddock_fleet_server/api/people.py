"""Routes for logging in, and for the users and programs that may use the API."""

from collections.abc import Mapping
from typing import Annotated

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, Field

from paddock_core.errors import InputError
from paddock_fleet_server import clock
from paddock_fleet_server.api.context import Page, Paged, Parts, Who, page_of
from paddock_fleet_server.domain.access import EVERYWHERE, Caller, LoginLimit, Role, Roles
from paddock_fleet_server.services import Services
from paddock_fleet_server.storage.history import Paging

open_router = APIRouter(prefix="/api", tags=["people"])
router = APIRouter(prefix="/api", tags=["people"])
Name = Annotated[str, Field(pattern=r"^\w[\w.@ -]*$", max_length=64)]


class Login(BaseModel):
    name: Annotated[str, Field(max_length=64)]
    password: Annotated[str, Field(max_length=1024)]


class Session(BaseModel):
    token: str
    expires_ms: int | None


class Account(BaseModel):
    name: str
    roles: dict[str, Role]


class NewAccount(BaseModel):
    name: Name
    roles: Annotated[dict[str, Role], Field(min_length=1)]


class NewUser(NewAccount):
    password: Annotated[str, Field(min_length=10, max_length=1024)]


class NewToken(Account):
    token: str


@open_router.post("/login")
async def log_in(parts: Parts, request: Request, body: Login) -> Session:
    logins: LoginLimit = request.app.state.logins
    address = request.client.host if request.client else ""
    if not logins.take(address, clock.now().s):
        wait = {"Retry-After": f"{logins.WINDOW_S:g}"}
        raise HTTPException(429, "too many wrong logins; try again in a minute", wait)
    if (login := await parts.keyring.log_in(body.name, body.password)) is None:
        raise HTTPException(401, "the name or the password is wrong")
    logins.give_back(address)
    return Session(token=login[0], expires_ms=login[1].expires_ms)


@router.post("/logout", status_code=204)
async def log_out(parts: Parts, request: Request) -> None:
    await parts.keyring.log_out(request.state.token)


@router.get("/me")
async def show_caller(who: Who) -> Account:
    return Account(name=who.name, roles=dict(who.roles))


@router.get("/users")
async def list_users(parts: Parts, who: Who, paging: Paged) -> Page[Account]:
    return _page(_users(parts, who), paging)


@router.post("/users")
async def add_user(parts: Parts, who: Who, body: NewUser) -> Account:
    _check_grant(parts, who, body.roles)
    await parts.keyring.add_user(body.name, body.password, body.roles)
    return Account(name=body.name, roles=body.roles)


@router.delete("/users/{name}", status_code=204)
async def remove_user(parts: Parts, who: Who, name: str) -> None:
    await _remove(parts, name, _users(parts, who))


@router.get("/tokens")
async def list_tokens(parts: Parts, who: Who, paging: Paged) -> Page[Account]:
    return _page(_programs(parts, who), paging)


@router.post("/tokens")
async def add_token(parts: Parts, who: Who, body: NewAccount) -> NewToken:
    """For a program. The token is shown this once."""
    _check_grant(parts, who, body.roles)
    token = await parts.keyring.add_token(body.name, body.roles)
    return NewToken(name=body.name, roles=body.roles, token=token)


@router.delete("/tokens/{name}", status_code=204)
async def remove_token(parts: Parts, who: Who, name: str) -> None:
    await _remove(parts, name, _programs(parts, who))


def _check_grant(parts: Services, who: Caller, roles: Roles) -> None:
    if not who.administers(roles):
        raise HTTPException(403, "only an administrator of a facility gives roles at it")
    for place in roles:
        if place != EVERYWHERE and place not in parts.ingest.fleet.facilities:
            raise InputError(f"this server runs no facility {place[:64]!r}")


def _users(parts: Services, who: Caller) -> dict[str, Roles]:
    return _theirs(who, {name: user.roles for name, user in parts.keyring.accounts.users.items()})


def _programs(parts: Services, who: Caller) -> dict[str, Roles]:
    tokens = parts.keyring.accounts.tokens.values()
    return _theirs(who, {token.name: token.roles for token in tokens if token.roles})


def _theirs(who: Caller, accounts: Mapping[str, Roles]) -> dict[str, Roles]:
    if Role.ADMINISTRATOR not in who.roles.values():
        raise HTTPException(403, f"this needs the role {Role.ADMINISTRATOR}")
    return {name: roles for name, roles in accounts.items() if who.administers(roles)}


def _page(accounts: Mapping[str, Roles], paging: Paging) -> Page[Account]:
    names, cursor = page_of(list(accounts), paging)
    return Page(items=[Account(name=n, roles=dict(accounts[n])) for n in names], next=cursor)


async def _remove(parts: Services, name: str, theirs: Mapping[str, Roles]) -> None:
    if name not in theirs:
        raise HTTPException(404, f"you administer no such account as {name[:64]!r}")
    await parts.keyring.remove(name)
