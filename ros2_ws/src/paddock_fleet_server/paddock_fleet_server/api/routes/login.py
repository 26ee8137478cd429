"""Routes for logging in and out, and for the first administrator."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from pydantic import BaseModel, Field

from paddock_fleet_server import clock
from paddock_fleet_server.api import cookie
from paddock_fleet_server.api.context import Parts, Who
from paddock_fleet_server.api.shapes import RequestBody
from paddock_fleet_server.domain.access import LoginLimit, Role
from paddock_fleet_server.services import Services

open_router = APIRouter(prefix="/api", tags=["people"])
router = APIRouter(prefix="/api", tags=["people"])
Name = Annotated[str, Field(pattern=r"^\w[\w.@ -]*$", max_length=64)]
Password = Annotated[str, Field(min_length=10, max_length=1024)]


class Login(RequestBody):
    name: Annotated[str, Field(max_length=64)]
    password: Annotated[str, Field(max_length=1024)]


class FirstUser(RequestBody):
    name: Name
    password: Password


class NewPassword(RequestBody):
    old: Annotated[str, Field(max_length=1024)]
    new: Password


class Session(BaseModel):
    """The console gets its token as a cookie, which its scripts cannot read."""

    token: str | None
    expires_ms: int | None


class Tiles(BaseModel):
    url: str
    credit: str


class Me(BaseModel):
    name: str
    roles: dict[str, Role]
    cart: tuple[str, str] | None
    tiles: Tiles | None


async def _invited(parts: Parts, request: Request) -> None:
    if not parts.accounts.invites(request.state.token):
        raise HTTPException(401, "this link is wrong, was used, or is from an earlier start")


async def _user(parts: Parts, who: Who) -> str:
    if who.cart is not None or who.name not in parts.accounts.current.users:
        raise HTTPException(403, "only a person has a password")
    return who.name


@open_router.post("/login")
async def log_in(parts: Parts, request: Request, response: Response, body: Login) -> Session:
    return _hand_over(request, response, await _log_in(parts, request, body.name, body.password))


@open_router.post("/setup", dependencies=[Depends(_invited)])
async def set_up(parts: Parts, request: Request, response: Response, body: FirstUser) -> Session:
    """Makes the first administrator. The bearer is the secret in the printed link."""
    await parts.accounts.accept_invitation(body.name, body.password)
    return _hand_over(request, response, await _log_in(parts, request, body.name, body.password))


@router.post("/logout", status_code=204)
async def log_out(parts: Parts, request: Request, response: Response) -> None:
    await parts.accounts.log_out(request.state.token)
    cookie.take_back(request, response)


@router.get("/me")
async def show_caller(parts: Parts, who: Who) -> Me:
    url, credit = parts.addresses.tiles, parts.addresses.tiles_credit
    tiles = None if url is None else Tiles(url=url, credit=credit)
    return Me(name=who.name, roles=dict(who.roles), cart=who.cart, tiles=tiles)


@router.post("/me/password")
async def change_password(
    parts: Parts,
    request: Request,
    response: Response,
    name: Annotated[str, Depends(_user)],
    body: NewPassword,
) -> Session:
    """Every login of this user ends, and the reply is a new one."""
    await _log_in(parts, request, name, body.old, HTTPException(403, "the old password is wrong"))
    await parts.accounts.change_user(name, password=body.new)
    return _hand_over(request, response, await _log_in(parts, request, name, body.new))


async def _log_in(
    parts: Services, request: Request, name: str, password: str, wrong: Exception | None = None
) -> Session:
    logins: LoginLimit = request.app.state.logins
    address = request.client.host if request.client else ""
    if not logins.take(address, clock.now().s):
        wait = {"Retry-After": f"{logins.WINDOW_S:g}"}
        raise HTTPException(429, "too many wrong logins; try again in a minute", wait)
    if (login := await parts.accounts.log_in(name, password)) is None:
        raise wrong or HTTPException(401, "the name or the password is wrong")
    logins.give_back(address)
    return Session(token=login[0], expires_ms=login[1].expires_ms)


def _hand_over(request: Request, response: Response, session: Session) -> Session:
    if session.token is None or not cookie.from_console(request):
        return session
    cookie.give(request, response, session.token)
    return Session(token=None, expires_ms=session.expires_ms)
