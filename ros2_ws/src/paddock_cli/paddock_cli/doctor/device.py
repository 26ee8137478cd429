"""Says why a device file cannot be used: it is missing, forbidden, or in other hands."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from paddock_cli.doctor.finding import Finding, fail
from paddock_ros.serial_device import holders

_CONSOLES = Path("/sys/class/tty/console/active")
_FREE_THE_UART = "Take the login console off the UART, as docs/car/pi.md says."


def access_fault(check: str, path: str, if_missing: Finding) -> Finding | None:
    try:
        status = Path(path).stat()
    except (FileNotFoundError, NotADirectoryError):
        return if_missing
    except PermissionError:
        return fail(check, f"no permission to reach {path}", "Check the folders above it.")
    if not stat.S_ISCHR(status.st_mode):
        return fail(check, f"{path} is not a device", if_missing.advice)
    if os.access(path, os.R_OK | os.W_OK):
        return None
    group = str(status.st_gid)
    with suppress(KeyError):
        group = Path(path).group()
    if status.st_gid and status.st_mode & stat.S_IRGRP and status.st_mode & stat.S_IWGRP:
        advice = f"Run `sudo usermod -aG {group} $USER`, and log in again."
    else:
        advice = (
            "No group of users may read and write it. A login console does that to a UART: see "
            "docs/car/pi.md. Otherwise give it to a group of yours, such as dialout, with mode 660."
        )
    mode = stat.filemode(status.st_mode)
    return fail(check, f"no permission to open {path} ({mode}, group {group})", advice)


def holder_fault(check: str, path: str) -> Finding | None:
    """Found without opening it, since that moves DTR, and most terminals take no lock."""
    device = Path(path).resolve()
    with suppress(OSError):
        if device.name in _CONSOLES.read_text().split():
            return fail(check, f"{path} is the system's console", _FREE_THE_UART)
    if not (others := holders(path)):
        return None
    advice = "Stop that program first. If it is a node, end its launch or its systemd unit."
    return fail(check, f"{path} is in use by another process: {', '.join(others)}", advice)
