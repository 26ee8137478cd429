"""Routes that show carts as they are now, and that register them."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from paddock_fleet_protocol.ids import check_id, client_id
from paddock_fleet_server import clock
from paddock_fleet_server.api.context import (
    PER_FACILITY,
    Administered,
    Parts,
    Viewed,
    ViewedOrOwn,
    Who,
    cart_of,
    known_cart,
)
from paddock_fleet_server.api.shapes import Page, Paged, RequestBody, page_of
from paddock_fleet_server.api.views import CartView, cart_view
from paddock_fleet_server.broker.rules import cart_acl
from paddock_fleet_server.domain.access import Role
from paddock_fleet_server.domain.commands.courses import course_problem, course_warnings
from paddock_fleet_server.services import Services

router = APIRouter(prefix=PER_FACILITY, tags=["carts"])
_LIVE_PERIOD_S = 1.0
_CARTS_BETWEEN_PAUSES = 100


class NewCart(RequestBody):
    id: str


class CartCredentials(BaseModel):
    client_id: str
    username: str
    password: str
    token: str
    server: str  # the only address to which the cart sends its token


class Registration(BaseModel):
    id: str
    credentials: CartCredentials
    guide: dict[str, Any]


class ScreenLink(BaseModel):
    token: str
    url: str


class CourseChoice(BaseModel):
    warnings: list[str]
    name: str
    problem: str | None


class CourseChoices(BaseModel):
    courses: list[CourseChoice]


class Keys(BaseModel):
    id: str
    dialect: str | None
    credentials: bool
    screen: bool


@router.get("/carts")
async def list_carts(site: Viewed, paging: Paged, retired: bool = False) -> Page[CartView]:
    carts = site.retired if retired else site.carts
    return page_of(carts, paging, lambda name: cart_view(site, carts[name], clock.now()))


@router.get("/carts/{cart}")
async def show_cart(site: ViewedOrOwn, who: Who, cart: str) -> CartView:
    if who.cart not in (None, (site.name, cart)):
        raise HTTPException(403, "a cart's token opens only that cart")
    return cart_view(site, known_cart(site, cart), clock.now())


@router.post("/carts")
async def register_cart(site: Administered, parts: Parts, body: NewCart) -> Registration:
    """The password and the token are shown this once."""
    site.admit(check_id(body.id, "cart"))
    await parts.writer.flush("the cart got no credentials")
    return await _issue(parts, site.name, body.id, replace=False)


@router.post("/carts/{cart}/credentials")
async def renew_credentials(site: Administered, parts: Parts, cart: str) -> Registration:
    """The old ones stop working, and the cart's connection is closed."""
    return await _issue(parts, site.name, cart_of(site, cart).id, replace=True)


@router.delete("/carts/{cart}/credentials", status_code=204)
async def revoke_credentials(site: Administered, parts: Parts, cart: str) -> None:
    await parts.accounts.set_credentials(site.name, cart_of(site, cart).id, None)
    await parts.acl_writer.update()


@router.delete("/carts/{cart}", status_code=204)
async def retire_cart(site: Administered, parts: Parts, cart: str) -> None:
    """Revokes all that it holds, and takes it off the list. Its history stays."""
    await parts.accounts.set_screen(site.name, cart_of(site, cart).id, None)
    await parts.accounts.set_credentials(site.name, cart, None)
    await parts.acl_writer.update()
    site.retire(cart_of(site, cart), clock.now())
    await parts.writer.flush("the cart is retired, but that is not stored")


@router.post("/carts/{cart}/screen")
async def link_screen(site: Administered, parts: Parts, cart: str) -> ScreenLink:
    """The address for the cart's tablet, shown this once. The one before stops working."""
    token = await parts.accounts.issue_screen(site.name, cart_of(site, cart).id)
    return ScreenLink(token=token, url=f"{parts.addresses.api}/cart#{token}")


@router.delete("/carts/{cart}/screen", status_code=204)
async def unlink_screen(site: Administered, parts: Parts, cart: str) -> None:
    await parts.accounts.set_screen(site.name, cart_of(site, cart).id, None)


@router.get("/keys")
async def list_keys(site: Administered, parts: Parts, paging: Paged) -> Page[Keys]:
    """Which carts have credentials, and a screen."""
    accounts = parts.accounts.current
    issued = {(each.facility, each.cart) for each in accounts.carts.values()}
    screens = set(accounts.screens.values())

    def keys(name: str) -> Keys:
        dialect, its = site.carts[name].dialect, (site.name, name)
        spoken = dialect.name if dialect else None
        return Keys(id=name, dialect=spoken, credentials=its in issued, screen=its in screens)

    return page_of(site.carts, paging, keys)


@router.get("/carts/{cart}/guide")
async def show_guide(site: Viewed, parts: Parts, cart: str) -> dict[str, Any]:
    return _guide(parts, site.name, cart_of(site, cart).id)


@router.get("/carts/{cart}/courses")
async def list_courses(site: Viewed, cart: str) -> CourseChoices:
    """Those of the published map. One with a `problem` would get a 422 now."""
    target, now_s = cart_of(site, cart), clock.now().s
    courses = [
        CourseChoice(
            name=name,
            problem=course_problem(site.site, target, name, now_s),
            warnings=course_warnings(site.site, target, name),
        )
        for name in (site.site.courses if site.site else ())
    ]
    return CourseChoices(courses=courses)


@router.get("/live", response_class=StreamingResponse)
async def stream_carts(site: Viewed, parts: Parts, request: Request) -> StreamingResponse:
    """Server-sent events: all carts, once a second. A slow reader gets fewer, never old ones."""

    def welcome() -> bool:
        who = parts.accounts.current.caller(request.state.token, clock.now().wall_ms)
        return who is not None and who.may(Role.VIEWER, site.name) and not request.app.state.closing

    async def events() -> AsyncIterator[str]:
        while welcome():
            views = []
            for cart in list(site.carts.values()):
                views.append(cart_view(site, cart, clock.now()).model_dump_json())
                if len(views) % _CARTS_BETWEEN_PAUSES == 0:
                    await asyncio.sleep(0)  # a stop must not wait for this
            yield f"event: carts\ndata: [{','.join(views)}]\n\n"
            await asyncio.sleep(_LIVE_PERIOD_S)

    return StreamingResponse(events(), 200, {"Cache-Control": "no-store"}, "text/event-stream")


async def _issue(parts: Services, facility: str, cart: str, replace: bool) -> Registration:
    made = await parts.accounts.issue(facility, cart, replace)
    await parts.acl_writer.update()
    name = client_id(facility, cart)
    credentials = CartCredentials(
        client_id=name,
        username=name,
        password=made.password,
        token=made.token,
        server=parts.addresses.api,
    )
    return Registration(id=cart, credentials=credentials, guide=_guide(parts, facility, cart))


def _guide(parts: Services, facility: str, cart: str) -> dict[str, Any]:
    dialects, addresses = parts.acl_writer.dialects, parts.addresses
    return {
        "broker": addresses.broker,
        "host": addresses.broker_host,
        "port": addresses.broker_port,
        "api": addresses.api,
        **dialects.connection_guide(facility, cart, clock.now().wall_ms),
        "acl": cart_acl(dialects, facility, cart),
    }
