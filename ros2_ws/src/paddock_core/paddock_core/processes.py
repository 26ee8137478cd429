"""What a process may ask of its system: signals, cores, its children's end, and Linux itself."""

import ctypes
import os
import signal
import sys
from collections.abc import Callable
from functools import partial

from paddock_core.errors import InputError

_PR_SET_PDEATHSIG = 1


def ending_signals() -> list[signal.Signals]:
    """Under `nohup`, a hang-up is not one of them. Windows has none, but has Ctrl-Break."""
    others = (getattr(signal, name) for name in ("SIGHUP", "SIGBREAK") if hasattr(signal, name))
    heeded = (number for number in others if signal.getsignal(number) is not signal.SIG_IGN)
    return [signal.SIGINT, signal.SIGTERM, *heeded]


def ended_with_parent(by: signal.Signals) -> Callable[[], object]:
    """For `preexec_fn`, on Linux. The signal comes even if the parent is killed outright."""
    return partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, by)


def usable_cores() -> int:
    """Only Linux says which of the machine's cores a process may use."""
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def on_linux() -> bool:
    return sys.platform == "linux"


def needs_linux(what: str) -> None:
    """Call it before the import of anything that only Linux can load."""
    if not on_linux():
        raise InputError(f"{what} needs Linux; use WSL 2 on Windows, or a virtual machine on macOS")
