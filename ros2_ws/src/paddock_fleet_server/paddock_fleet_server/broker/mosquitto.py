"""Runs Mosquitto as a child, starts it again when it dies, and has it read new rules."""

import asyncio
import logging
import os
import shutil
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from paddock_core.errors import InputError
from paddock_core.processes import ended_with_parent
from paddock_fleet_server.broker import rules
from paddock_fleet_server.data_folder import write_private
from paddock_fleet_server.tls import Certificate

log = logging.getLogger(__name__)
RESTART_PAUSE_S = 1.0
_START_S = 20.0
_GRACE_S = 3.0
_SIGNAL_AGAIN_S = 0.5
# `user` matters only to root, whose Mosquitto would become `nobody` and lose sight of the rules.
# Packets may be larger than the ingest takes, so that it can refuse them with a reason.
_TUNING = """\
user root
persistence false
persistent_client_expiration 1h
set_tcp_nodelay true
max_packet_size 1114112
max_inflight_messages 1000
max_queued_messages 100000
max_queued_bytes 67108864
log_dest stderr
log_timestamp false
"""
_DEBUG_LOG = "".join(
    f"log_type {each}\n" for each in ("error", "warning", "notice", "information", "debug")
)


def find_mosquitto() -> str:
    # Both Debian and conda-forge put it in an sbin, which is not on a user's PATH.
    places = [*os.get_exec_path(), f"{sys.prefix}/sbin", "/usr/local/sbin", "/usr/sbin"]
    program = shutil.which("mosquitto", path=os.pathsep.join(places))
    if program is None:
        raise InputError(
            "Mosquitto is not installed: install the package `mosquitto`, or name a running "
            "broker with --broker mqtt://HOST:PORT"
        )
    return program


class Mosquitto:
    """`folder` holds `passwords` and `acl` before `start`."""

    def __init__(self, folder: Path, host: str, port: int) -> None:
        self._program, self._folder = find_mosquitto(), folder
        self._config = f"listener {port} {host}\n{rules.SETTINGS}{_TUNING}"
        self.debug_log: bool | None = None  # until it is configured
        self.on_line: Callable[[str], None] = lambda _: None
        self._process: asyncio.subprocess.Process | None = None
        self._last_words: deque[str] = deque(maxlen=3)
        self._rules_read = asyncio.Event()

    def add_tls_listener(self, host: str, port: int, certificate: Certificate) -> None:
        # By links, because its configuration has no way to quote a path.
        for name, path in (("chain.pem", certificate.chain), ("key.pem", certificate.key)):
            (self._folder / name).unlink(missing_ok=True)
            (self._folder / name).symlink_to(path.absolute())
        self._config += (
            f"listener {port} {host}\ncertfile chain.pem\nkeyfile key.pem\ntls_version tlsv1.2\n"
            "use_username_as_clientid true\n"
        )

    def configure(self, debug_log: bool) -> None:
        """It holds from the next start or reload."""
        write_private(self._folder / "mosquitto.conf", self._config + _DEBUG_LOG * debug_log)
        self.debug_log = debug_log

    async def start(self) -> None:
        if self.debug_log is None:  # only once: a broker must come back on a full disk too
            self.configure(debug_log=True)
        self._last_words.clear()
        self._process = await asyncio.create_subprocess_exec(
            *(self._program, "-c", "mosquitto.conf"),
            cwd=self._folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            # Ctrl-C must reach only the server; if that is killed, the kernel ends the child.
            start_new_session=True,
            preexec_fn=ended_with_parent(signal.SIGKILL),
        )
        with suppress(TimeoutError):
            async with asyncio.timeout(_START_S):
                while (line := await self._line()) is not None:
                    if line.endswith(" running"):
                        write_private(self._folder / "mosquitto.pid", f"{self._process.pid}\n")
                        return
        await self.stop()
        raise InputError(f"Mosquitto did not start: {' '.join(self._last_words)}")

    async def supervise(self) -> None:
        while True:
            while (line := await self._line()) is not None:
                if line.startswith("Reloading config"):
                    self._rules_read.set()
                elif line.startswith(("Error", "Outgoing messages are being dropped")):
                    log.warning("Mosquitto: %s", line)
                else:
                    self.on_line(line)
            await self.stop()
            log.error("Mosquitto has ended; starting it again")
            await asyncio.sleep(RESTART_PAUSE_S)
            try:
                await self.start()
            except (InputError, OSError) as error:
                log.error("%s", error)

    async def reload(self) -> None:
        """Return once the rules on disk are in force, or will be when the broker is back."""
        self._rules_read.clear()
        for _ in range(int(_START_S / _SIGNAL_AGAIN_S)):
            if self._process is None or self._process.returncode is not None:
                return
            # It forgets a signal that arrives while it is still reading the rules before.
            with suppress(ProcessLookupError, TimeoutError):
                os.kill(self._process.pid, signal.SIGHUP)
                await asyncio.wait_for(self._rules_read.wait(), _SIGNAL_AGAIN_S)
                return
        log.error("Mosquitto does not read its new rules")

    async def stop(self) -> None:
        if (process := self._process) is None:
            return
        for number in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, TimeoutError):
                if process.returncode is None:
                    os.kill(process.pid, number)
                await asyncio.wait_for(process.wait(), _GRACE_S)
        self._process = None

    async def _line(self) -> str | None:
        if self._process is None or self._process.stderr is None:
            return None
        if not (line := await self._process.stderr.readline()):
            return None
        self._last_words.append(line.decode(errors="replace").strip())
        return self._last_words[-1]
