"""Sets up `paddock fleet demo` as an operator would: maps, carts, courses, and leave to drive."""

import asyncio
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress

from paddock_fleet_protocol.definition import CommandName
from paddock_fleet_protocol.dialects import OWN_DIALECTS
from paddock_fleet_protocol.vda5050.codec import Vda5050
from paddock_fleet_protocol.vda5050.prefixes import Prefix
from paddock_fleet_server.domain.access import EVERYWHERE, Role
from paddock_fleet_server.domain.commands.command_states import OPEN
from paddock_fleet_server.domain.records import Args, State
from paddock_fleet_server.services import Services
from paddock_fleet_server.writer import NotStoredError
from paddock_sim.route.fleet_demo import COURSES, LAP_M, Credentials, DemoCart, demo_map

ORIGINS = {"north": (37.1, 127.1), "south": (35.2, 128.6)}
PREFIXES = tuple(f"{Prefix.usual(name).topic}={name}" for name in ORIGINS)
VISITOR = "demo"
_OPERATOR = "(demo)"
_POLL_S = 0.5
_FOREIGN_EVERY = 4
_GOLDEN = 0.618_034  # steps of this part of a lap spread any number of carts evenly


async def add_visitor(parts: Services) -> str:
    """An administrator for the console, and their password, which is new each time."""
    password = secrets.token_hex(6)
    await parts.accounts.add_user(VISITOR, password, {EVERYWHERE: Role.ADMINISTRATOR})
    return password


async def publish_maps(parts: Services) -> Mapping[str, bytes]:
    maps = {name: demo_map(name, *origin) for name, origin in ORIGINS.items()}
    for name, body in maps.items():
        site = parts.ingest.fleet.facilities[name]
        await parts.maps.install(site, body, _OPERATOR)
    return maps


async def register_carts(parts: Services, count: int) -> list[DemoCart]:
    """The facilities take turns, and so do the dialects and the courses within each."""
    facilities, dialects, carts = list(ORIGINS), [dialect.name for dialect in OWN_DIALECTS], []
    for number in range(count):
        nth, which = divmod(number, len(facilities))
        facility, name = facilities[which], f"cart-{nth + 1}"
        parts.ingest.fleet.facilities[facility].admit(name)
        made = await parts.accounts.issue(facility, name, replace=False)
        dialect = dialects[(nth + which) % len(dialects)]
        if nth % _FOREIGN_EVERY == _FOREIGN_EVERY - 1:
            dialect = Vda5050.name
        course = COURSES[nth // len(dialects) % len(COURSES)]
        login = Credentials(made.password, made.token, server=parts.addresses.api)
        carts.append(DemoCart(facility, name, dialect, login, course, nth * _GOLDEN % 1 * LAP_M))
    await parts.acl_writer.update()
    return carts


async def send_off(parts: Services, carts: Sequence[DemoCart]) -> None:
    await asyncio.gather(*(_send_off(parts, cart) for cart in carts))


async def _send_off(parts: Services, demo: DemoCart) -> None:
    site = parts.ingest.fleet.facilities[demo.facility]
    cart = site.carts[demo.cart]
    steps: dict[str, Args] = {
        CommandName.SET_COURSE: {"course": demo.course},
        CommandName.RESUME: {},
    }
    for name, args in steps.items():
        # A stop that somebody gave in the meantime is theirs to lift.
        while not cart.stops_sent:
            state = cart.commands[name].record.state if name in cart.commands else None
            if state in (State.DONE, State.REFUSED):
                break
            if cart.online and state not in OPEN:
                with suppress(NotStoredError):
                    await parts.dispatcher.command(site, cart, name, args, _OPERATOR)
            await asyncio.sleep(_POLL_S)
