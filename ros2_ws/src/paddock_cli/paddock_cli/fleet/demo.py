"""Sets up `paddock fleet demo` as an operator would: maps, carts, courses, and leave to drive."""

import asyncio
import os
import secrets
from contextlib import suppress
from pathlib import Path

from paddock_cli.fleet.serving import announce
from paddock_cli.options import screen
from paddock_core.errors import InputError
from paddock_fleet_bridge.identity import Credentials
from paddock_fleet_protocol.definition import CommandName
from paddock_fleet_protocol.dialects import OWN_DIALECTS
from paddock_fleet_protocol.vda5050.codec import Vda5050
from paddock_fleet_protocol.vda5050.prefixes import Prefix
from paddock_fleet_server.domain.access import EVERYWHERE, Role
from paddock_fleet_server.domain.commands.command_states import OPEN
from paddock_fleet_server.domain.records import Args, State
from paddock_fleet_server.options import Options
from paddock_fleet_server.server import running
from paddock_fleet_server.services import Services
from paddock_fleet_server.spawning import spawn
from paddock_fleet_server.writer import NotStoredError
from paddock_sim.route.demo_site import COURSES, LAP_M, demo_map
from paddock_sim.route.fleet_demo import DemoCart, run_carts

ORIGINS = {"north": (37.1, 127.1), "south": (35.2, 128.6)}
PREFIXES = tuple(f"{Prefix.usual(name).topic}={name}" for name in ORIGINS)
VISITOR = "demo"
_OPERATOR = "(demo)"
_POLL_S = 0.5
_NICENESS = 5  # the server goes first when there are more carts than the machine can simulate
_FOREIGN_EVERY = 4
_GOLDEN = 0.618_034  # steps of this part of a lap spread any number of carts evenly


async def run_demo(folder: Path, count: int, http_port: int) -> None:
    token, facilities = os.environ.get("PADDOCK_ADMIN_TOKEN"), tuple(ORIGINS)
    options = Options(
        folder,
        facilities,
        http_port=http_port,
        mqtt_port=0,
        admin_token=token,
        dialect_options={"vda5050": PREFIXES},
    )
    async with running(options) as server:
        parts = server.services
        maps = {name: demo_map(name, *origin) for name, origin in ORIGINS.items()}
        for name, body in maps.items():
            await parts.maps.install(parts.ingest.fleet.facilities[name], body, _OPERATOR)
        carts, password = await _register_carts(parts, count), secrets.token_hex(6)
        await parts.accounts.add_user(VISITOR, password, {EVERYWHERE: Role.ADMINISTRATOR})
        await parts.ingest.begun.wait()
        server.run(_simulate(parts.ingest.link.broker, carts, maps, options.vehicle))
        for cart in carts:
            server.run(_send_off(parts, cart))
        shown = server.admin_token if token is None else "$PADDOCK_ADMIN_TOKEN"
        curl = (
            f'curl -H "Authorization: Bearer {shown}" {server.url}/api/facilities/{facilities[0]}'
        )
        stop = """-H "Content-Type: application/json" -d '{"name": "emergency_stop"}'"""
        announce(server, options)
        screen.print(
            f"            log in as {VISITOR} with the password {password}\n"
            f"\n{count} carts are setting off. Watch them in the console, or from a shell:\n"
            f"  {curl}/carts\n  {curl}/commands {stop}\nCtrl-C ends it, and nothing is kept."
        )
        await asyncio.Event().wait()


async def _simulate(*arguments: object) -> None:
    """`run_carts` in a process of its own, so that the carts cannot stall the server."""
    child = spawn(run_carts, *arguments, niceness=_NICENESS)
    try:
        await asyncio.to_thread(child.join)
    finally:
        child.kill()
    raise InputError(f"the simulated carts ended with status {child.exitcode}")


async def _register_carts(parts: Services, count: int) -> list[DemoCart]:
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
