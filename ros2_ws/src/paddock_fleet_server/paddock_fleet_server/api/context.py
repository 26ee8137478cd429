"""What a route may ask for: the server's parts, the caller, and a facility that they may use."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, HTTPException, Query, Request
from pydantic import BaseModel, ConfigDict

from paddock_fleet_server.domain.access import EVERYWHERE, Caller, Role
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.services import Services
from paddock_fleet_server.storage.history import LARGEST_PAGE, Paging

PER_FACILITY = "/api/facilities/{facility}"
WORD = r"^[A-Za-z0-9_-]{1,64}$"
Word = Annotated[str | None, Query(pattern=WORD)]
Item = TypeVar("Item")

# Every dependency and route is `async`: FastAPI would run others in threads, beside the rules.


class RequestBody(BaseModel):
    """A key that is not known is refused: its sender counts on something that will not happen."""

    model_config = ConfigDict(extra="forbid")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


async def _paging(limit: Annotated[int, Query(ge=1)] = 100, cursor: str | None = None) -> Paging:
    return Paging(min(limit, LARGEST_PAGE), cursor or None)


Parts = Annotated[Services, Depends(_services)]
Who = Annotated[Caller, Depends(_caller)]
Paged = Annotated[Paging, Depends(_paging)]


def _facility_for(role: Role, or_its_cart: bool = False) -> Callable[..., Awaitable[Facility]]:
    async def find(facility: str, parts: Parts, who: Who) -> Facility:
        its_cart = who.cart is not None and who.cart[0] == facility
        # The right comes first, so that nobody learns which other facilities exist.
        if not (who.may(role, facility) or (or_its_cart and its_cart)):
            raise HTTPException(403, f"this needs the role {role} at {facility[:64]!r}")
        if facility not in parts.ingest.fleet.facilities:
            raise HTTPException(404, f"this server runs no facility {facility[:64]!r}")
        return parts.ingest.fleet.facilities[facility]

    return find


Viewed = Annotated[Facility, Depends(_facility_for(Role.VIEWER))]
ViewedOrOwn = Annotated[Facility, Depends(_facility_for(Role.VIEWER, or_its_cart=True))]
Operated = Annotated[Facility, Depends(_facility_for(Role.OPERATOR))]
Administered = Annotated[Facility, Depends(_facility_for(Role.ADMINISTRATOR))]


async def _commanded(facility: str, cart: str, parts: Parts, who: Who) -> Facility:
    its_screen = who.screen and who.cart == (facility, cart)
    return await _facility_for(Role.OPERATOR, or_its_cart=its_screen)(facility, parts, who)


OperatedOrScreen = Annotated[Facility, Depends(_commanded)]


async def _sees_all(who: Who) -> None:
    if not who.may(Role.VIEWER, EVERYWHERE):
        raise HTTPException(403, f"this needs a role at every facility ({EVERYWHERE!r})")


SEES_ALL = Depends(_sees_all)


def cart_of(facility: Facility, cart_id: str) -> Cart:
    if cart_id not in facility.carts:
        raise HTTPException(404, f"{facility.name} has no cart {cart_id[:64]!r}")
    return facility.carts[cart_id]


def known_cart(facility: Facility, cart_id: str) -> Cart:
    """Also one that is retired, whose history is kept."""
    return facility.retired.get(cart_id) or cart_of(facility, cart_id)


def page_of(names: Iterable[str], paging: Paging, view: Callable[[str], Item]) -> Page[Item]:
    """Of a list that is held in memory."""
    rest = sorted(name for name in names if paging.cursor is None or name > paging.cursor)
    cursor = rest[paging.limit - 1] if len(rest) > paging.limit else None
    return Page(items=[view(name) for name in rest[: paging.limit]], next=cursor)
