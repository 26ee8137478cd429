"""Routes for the users and programs that may use the API."""

from collections.abc import Mapping
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException
from pydantic import BaseModel, Field

from paddock_core.errors import InputError
from paddock_fleet_server.api.context import Parts, Who
from paddock_fleet_server.api.routes.login import Name, Password
from paddock_fleet_server.api.shapes import Page, Paged, RequestBody, page_of
from paddock_fleet_server.domain.access import EVERYWHERE, Caller, Role, Roles
from paddock_fleet_server.services import Services
from paddock_fleet_server.storage.history import Paging

router = APIRouter(prefix="/api", tags=["people"])
SomeRoles = Annotated[dict[str, Role], Field(min_length=1)]


class Account(BaseModel):
    name: str
    roles: dict[str, Role]


class NewAccount(RequestBody):
    name: Name
    roles: SomeRoles


class NewUser(NewAccount):
    password: Password


class UserChange(RequestBody):
    roles: SomeRoles | None = None
    password: Password | None = None


class NewToken(Account):
    token: str


async def _administers_some(who: Who) -> None:
    if Role.ADMINISTRATOR not in who.roles.values():
        raise HTTPException(403, f"this needs the role {Role.ADMINISTRATOR}")


_ADMINISTERS = [Depends(_administers_some)]


@router.get("/users", dependencies=_ADMINISTERS)
async def list_users(parts: Parts, who: Who, paging: Paged) -> Page[Account]:
    return _page(_users(parts, who), paging)


@router.post("/users")
async def add_user(parts: Parts, who: Who, body: NewUser) -> Account:
    _check_grant(parts, who, body.roles)
    await parts.accounts.add_user(body.name, body.password, body.roles)
    return Account(name=body.name, roles=body.roles)


@router.patch("/users/{name}", dependencies=_ADMINISTERS)
async def change_user(parts: Parts, who: Who, name: str, body: UserChange) -> Account:
    """Roles hold at once. A new password ends the user's logins."""
    roles = _roles_of(name, _users(parts, who))
    if body.roles is not None:
        _check_grant(parts, who, body.roles)
    await parts.accounts.change_user(name, body.roles, body.password)
    return Account(name=name, roles=dict(body.roles or roles))


@router.delete("/users/{name}", status_code=204, dependencies=_ADMINISTERS)
async def remove_user(parts: Parts, who: Who, name: str) -> None:
    _roles_of(name, _users(parts, who))
    await parts.accounts.remove(name)


@router.get("/tokens", dependencies=_ADMINISTERS)
async def list_tokens(parts: Parts, who: Who, paging: Paged) -> Page[Account]:
    return _page(_programs(parts, who), paging)


@router.post("/tokens")
async def add_token(parts: Parts, who: Who, body: NewAccount) -> NewToken:
    """For a program. The token is shown this once."""
    _check_grant(parts, who, body.roles)
    token = await parts.accounts.add_token(body.name, body.roles)
    return NewToken(name=body.name, roles=body.roles, token=token)


@router.delete("/tokens/{name}", status_code=204, dependencies=_ADMINISTERS)
async def remove_token(parts: Parts, who: Who, name: str) -> None:
    _roles_of(name, _programs(parts, who))
    await parts.accounts.remove(name)


def _check_grant(parts: Services, who: Caller, roles: Roles) -> None:
    if not who.administers(roles):
        raise HTTPException(403, "only an administrator of a facility gives roles at it")
    for place in roles:
        if place != EVERYWHERE and place not in parts.ingest.fleet.facilities:
            raise InputError(f"this server runs no facility {place[:64]!r}")


def _users(parts: Services, who: Caller) -> dict[str, Roles]:
    return _theirs(who, {name: user.roles for name, user in parts.accounts.current.users.items()})


def _programs(parts: Services, who: Caller) -> dict[str, Roles]:
    tokens = parts.accounts.current.tokens.values()
    return _theirs(who, {token.name: token.roles for token in tokens if token.roles})


def _theirs(who: Caller, accounts: Mapping[str, Roles]) -> dict[str, Roles]:
    return {name: roles for name, roles in accounts.items() if who.administers(roles)}


def _page(accounts: Mapping[str, Roles], paging: Paging) -> Page[Account]:
    return page_of(accounts, paging, lambda name: Account(name=name, roles=dict(accounts[name])))


def _roles_of(name: str, theirs: Mapping[str, Roles]) -> Roles:
    if name not in theirs:
        raise HTTPException(404, f"you administer no such account as {name[:64]!r}")
    return theirs[name]
