"""Runs the demo's carts in a process of their own, so that they cannot stall the server."""

import asyncio
import os
import pickle
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_fleet_protocol.link import Broker
from paddock_sim.route.fleet_demo import DemoCart, run_carts

# The server goes first when there are more carts than the machine can simulate.
_NICENESS = 5


async def run_apart(
    broker: Broker, carts: Sequence[DemoCart], maps: Mapping[str, bytes], settings: Settings
) -> None:
    """As `run_carts`. The child ends when its input closes, so also if this process is killed."""
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-m", __name__, stdin=asyncio.subprocess.PIPE, start_new_session=True
    )
    assert child.stdin is not None
    child.stdin.write(pickle.dumps((broker, carts, maps, settings)))
    try:
        status = await child.wait()
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        await child.wait()
    raise InputError(f"the simulated carts ended with status {status}")


async def _main() -> None:
    os.nice(_NICENESS)
    carts = asyncio.create_task(run_carts(*pickle.load(sys.stdin.buffer)))
    asyncio.get_running_loop().add_reader(sys.stdin, os._exit, 0)
    await carts


if __name__ == "__main__":
    asyncio.run(_main())
