"""Runs a server until Ctrl-C, and says how it is reached."""

import asyncio
import gc
import logging
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from paddock_cli.options import screen
from paddock_core.processes import ending_signals
from paddock_fleet_server.broker import rules
from paddock_fleet_server.data_folder import ADMIN_TOKEN_FILE
from paddock_fleet_server.options import Options
from paddock_fleet_server.server import Server, running


async def serve(options: Options) -> None:
    async with running(options) as server:
        await server.services.ingest.begun.wait()
        announce(server, options)
        # Or each full collection would walk all that was imported, and hold up a stop meanwhile.
        gc.freeze()
        gc.set_threshold(50_000)  # above the rows of a batch, which need no collector
        await asyncio.Event().wait()


def announce(server: Server, options: Options) -> None:
    acl_writer = server.services.acl_writer
    if options.broker is not None:
        screen.print(
            f"The broker should enforce these rules, given here for Mosquitto. {acl_writer.folder} "
            f"holds both files, with every registered cart.\n\n{rules.SETTINGS}\n"
            f"{rules.server_acl(acl_writer.dialects, acl_writer.server_user, options.facilities)}\n"
            f"{rules.cart_acl(acl_writer.dialects, 'FACILITY', 'CART')}"
        )
        if acl_writer.second_logins:
            screen.print(
                "A login has one connection. For a vehicle that opens two, the files also have "
                f"FACILITY.CART{rules.SECOND_LOGIN}, with the same password and rules."
            )
        screen.print(
            "A v1 cart notices a lost broker, but not a lost server: it drives on while this "
            "server is down and that broker is up."
        )
    if options.insecure:
        screen.print("--insecure: passwords and tokens may cross the network in plain text.")
    screen.print(f"Facilities: {', '.join(options.facilities)}")
    screen.print(f"Broker:     {server.services.addresses.broker}")
    screen.print(f"API:        {server.url}")
    if options.notify:
        screen.print(f"Alarms to:  {', '.join(each.place for each in options.notify)}")
    if options.admin_token is None:
        screen.print(f"The administrator's token is in {options.data / ADMIN_TOKEN_FILE}")
    screen.print(f"Console:    {server.url}/")
    if invitation := server.services.accounts.invitation:
        screen.print(
            "There is no administrator yet. This link makes the first, and works once:\n"
            f"  {server.url}/#setup={invitation}"
        )


def run_until_interrupted(job: Coroutine[Any, Any, None]) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    logging.getLogger("paddock_fleet_server").setLevel(logging.INFO)

    async def main() -> None:
        task = asyncio.create_task(job)

        def interrupt() -> None:
            # A second signal must not cut short the writing of what is pending.
            if not task.cancelling():
                task.cancel()

        for number in ending_signals():
            asyncio.get_running_loop().add_signal_handler(number, interrupt)
        with suppress(asyncio.CancelledError):
            await task

    asyncio.run(main())
