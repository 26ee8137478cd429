"""Sets up `paddock fleet demo` as an operator would: maps, carts, courses, and leave to drive."""

import asyncio
import os
import secrets
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from paddock_cli.fleet.serving import announce
from paddock_cli.options import screen
from paddock_cli.sim.fleet import read_site
from paddock_core.errors import InputError, naming
from paddock_core.settings import Settings
from paddock_core.settings.profiles import profile_settings
from paddock_fleet_bridge.identity import Credentials
from paddock_fleet_protocol.definition import CommandName
from paddock_fleet_protocol.dialects import OWN_DIALECTS
from paddock_fleet_protocol.vda5050.codec import Vda5050
from paddock_fleet_protocol.vda5050.prefixes import Prefix
from paddock_fleet_server import clock
from paddock_fleet_server.domain.access import EVERYWHERE, Role
from paddock_fleet_server.domain.commands.command_states import OPEN
from paddock_fleet_server.domain.limits import Limits
from paddock_fleet_server.domain.records import Args, State
from paddock_fleet_server.options import Options
from paddock_fleet_server.server import Server, running
from paddock_fleet_server.services import Services
from paddock_fleet_server.spawning import spawn
from paddock_fleet_server.writer import NotStoredError
from paddock_sim.fleet.live import HttpApi, PacedClock, show_day
from paddock_sim.fleet.plan import FACILITY, Day, Plan
from paddock_sim.route.demo_site import COURSES, LAP_M, demo_map
from paddock_sim.route.fleet_demo import DemoCart, run_carts

ORIGINS = {"north": (37.1, 127.1), "south": (35.2, 128.6)}
VISITOR = "demo"
_OPERATOR = "(demo)"
_POLL_S = 0.5
_NICENESS = 5  # the server goes first when there are more carts than the machine can simulate
_FOREIGN_EVERY = 4
_GOLF_CARTS = 200  # that its barn holds
_GOLDEN = 0.618_034  # steps of this part of a lap spread any number of carts evenly


@dataclass(frozen=True, slots=True)
class Demo:
    """`plan` is the day at its facility, if any. Those of `loops` have `looping` carts in all."""

    plan: Plan | None
    loops: tuple[str, ...]
    looping: int
    pace: float = 1.0
    gives_rounds: bool = True

    @property
    def facilities(self) -> tuple[str, ...]:
        return (FACILITY, *self.loops) if self.plan else self.loops


def plan_demo(
    carts: int, map_file: Path | None, seed: int, pace: float, gives_rounds: bool, loops: bool
) -> Demo:
    """The loops are left out beside a map of the user's, and at a pace, which they do not keep."""
    if loops:
        if map_file or pace != 1 or not gives_rounds:
            raise InputError(
                "--loops shows no day, so it goes with no --map, --pace or --no-rounds"
            )
        return Demo(None, tuple(ORIGINS), carts)
    looping = 0 if map_file or pace != 1 else max(carts // 2, carts - _GOLF_CARTS)
    with naming(map_file or "the golf club"):
        day = Day(carts=carts - looping, seed=seed)
        plan = Plan(day, read_site(map_file), profile_settings("cart"), Limits())
    return Demo(plan, ("south",) if looping else (), looping, pace, gives_rounds)


async def run_demo(folder: Path, demo: Demo, http_port: int) -> None:
    paced = PacedClock(clock.now(), demo.pace) if demo.pace != 1 else None
    with clock.replaced(paced) if paced else nullcontext():
        await _run(folder, demo, http_port, paced)


async def _run(folder: Path, demo: Demo, http_port: int, paced: PacedClock | None) -> None:
    token, facilities = os.environ.get("PADDOCK_ADMIN_TOKEN"), demo.facilities
    options = Options(
        folder,
        facilities,
        http_port=http_port,
        mqtt_port=0,
        admin_token=token,
        dialect_options={"vda5050": [f"{Prefix.usual(name).topic}={name}" for name in facilities]},
    )
    async with running(options) as server:
        parts, password = server.services, secrets.token_hex(6)
        await parts.accounts.add_user(VISITOR, password, {EVERYWHERE: Role.ADMINISTRATOR})
        await parts.ingest.begun.wait()
        news = []
        if demo.plan:
            await _begin_day(server, demo.plan, paced, demo.gives_rounds)
            count = len(demo.plan.carts)
            doing = "are setting off on rounds" if demo.gives_rounds else "wait for rounds"
            news.append(f"At {FACILITY}, {count} carts {doing}.")
        if demo.loops:
            await _begin_loops(server, demo, options.vehicle)
            where = " and ".join(demo.loops)
            news.append(f"At {where}, {demo.looping} carts are setting off round two loops.")
        shown = server.admin_token if token is None else "$PADDOCK_ADMIN_TOKEN"
        curl = (
            f'curl -H "Authorization: Bearer {shown}" {server.url}/api/facilities/{facilities[0]}'
        )
        stop = """-H "Content-Type: application/json" -d '{"name": "emergency_stop"}'"""
        announce(server, options)
        screen.print(
            f"            log in as {VISITOR} with the password {password}\n"
            f"\n{' '.join(news)}\nWatch them in the console, or from a shell:\n"
            f"  {curl}/carts\n  {curl}/commands {stop}\nCtrl-C ends it, and nothing is kept."
        )
        await asyncio.Event().wait()


async def _begin_day(
    server: Server, plan: Plan, paced: PacedClock | None, gives_rounds: bool
) -> None:
    parts, names = server.services, [cart.name for cart in plan.carts]
    await parts.maps.install(parts.ingest.fleet.facilities[FACILITY], plan.map_file, _OPERATOR)
    logins = {name: await _register(parts, FACILITY, name) for name in names}
    screens = {name: await parts.accounts.issue_screen(FACILITY, name) for name in names}
    await parts.acl_writer.update()
    broker, api = parts.ingest.link.broker, HttpApi(server.url, server.admin_token)
    server.run(_simulate(show_day, plan, broker, logins, screens, api, paced, gives_rounds))


async def _begin_loops(server: Server, demo: Demo, vehicle: Settings) -> None:
    """The facilities take turns, and so do the dialects and the courses within each."""
    parts, dialects, carts = server.services, [dialect.name for dialect in OWN_DIALECTS], []
    maps = {name: demo_map(name, *ORIGINS[name]) for name in demo.loops}
    for name, body in maps.items():
        await parts.maps.install(parts.ingest.fleet.facilities[name], body, _OPERATOR)
    for number in range(demo.looping):
        nth, which = divmod(number, len(demo.loops))
        facility, name = demo.loops[which], f"cart-{nth + 1}"
        dialect = dialects[(nth + which) % len(dialects)]
        if nth % _FOREIGN_EVERY == _FOREIGN_EVERY - 1:
            dialect = Vda5050.name
        course = COURSES[nth // len(dialects) % len(COURSES)]
        login = await _register(parts, facility, name)
        carts.append(DemoCart(facility, name, dialect, login, course, nth * _GOLDEN % 1 * LAP_M))
    await parts.acl_writer.update()
    server.run(_simulate(run_carts, parts.ingest.link.broker, carts, maps, vehicle))
    for cart in carts:
        server.run(_send_off(parts, cart))


async def _simulate(function: Callable[..., object], *arguments: object) -> None:
    """In a process of its own, so that the carts cannot stall the server."""
    child = spawn(function, *arguments, niceness=_NICENESS)
    try:
        await asyncio.to_thread(child.join)
    finally:
        child.kill()
    raise InputError(f"the simulated carts ended with status {child.exitcode}")


async def _register(parts: Services, facility: str, name: str) -> Credentials:
    parts.ingest.fleet.facilities[facility].admit(name)
    made = await parts.accounts.issue(facility, name, replace=False)
    return Credentials(made.password, made.token, server=parts.addresses.api)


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
