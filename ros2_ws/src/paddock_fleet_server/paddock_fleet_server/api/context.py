"""What a route may ask for: the server's parts, the caller, and a facility that they may use."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from paddock_fleet_server.domain.access import EVERYWHERE, Caller, Role
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.services import Services

PER_FACILITY = "/api/facilities/{facility}"
# Every dependency and route is `async`: FastAPI would run others in threads, beside the rules.


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


Parts = Annotated[Services, Depends(_services)]
Who = Annotated[Caller, Depends(_caller)]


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
