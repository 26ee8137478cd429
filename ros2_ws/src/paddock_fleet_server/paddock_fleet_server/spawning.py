"""Runs a function or a coroutine in a process of its own, where it cannot delay an emergency stop.

A thread would not do: it shares the interpreter's lock with the event loop.
"""

import asyncio
import multiprocessing
import os
import signal
from collections.abc import Callable
from multiprocessing.process import BaseProcess

from paddock_core.processes import ended_with_parent


def spawn(function: Callable[..., object], *arguments: object, niceness: int = 0) -> BaseProcess:
    """It inherits no socket and no lock, and ends with the calling thread, however that ends."""
    context = multiprocessing.get_context("spawn")
    process = context.Process(target=_run, args=(function, arguments, niceness), daemon=True)
    # Or a `signal.py` in the working folder would take the place of Python's own.
    before, os.environ["PYTHONSAFEPATH"] = os.environ.get("PYTHONSAFEPATH", ""), "1"
    try:
        process.start()
    finally:
        os.environ["PYTHONSAFEPATH"] = before
    return process


def _run(function: Callable[..., object], arguments: tuple[object, ...], niceness: int) -> None:
    os.setpgid(0, 0)  # Ctrl-C must reach only the server
    os.nice(niceness)
    ended_with_parent(signal.SIGKILL)()
    parent = multiprocessing.parent_process()
    if parent and parent.is_alive() and asyncio.iscoroutine(work := function(*arguments)):
        asyncio.run(work)
