"""Runs the demo's carts in a process of their own, so that they cannot stall the server."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_fleet_protocol.link import Broker
from paddock_fleet_server.spawning import spawn
from paddock_sim.route.fleet_demo import DemoCart, run_carts

# The server goes first when there are more carts than the machine can simulate.
_NICENESS = 5


async def run_in_process(
    broker: Broker, carts: Sequence[DemoCart], maps: Mapping[str, bytes], settings: Settings
) -> None:
    child = spawn(_run, broker, carts, maps, settings, niceness=_NICENESS)
    try:
        await asyncio.to_thread(child.join)
    finally:
        child.kill()
    raise InputError(f"the simulated carts ended with status {child.exitcode}")


def _run(*arguments: Any) -> None:
    asyncio.run(run_carts(*arguments))
