"""`paddock fleet serve` as a process of its own, used only through its API and its broker."""

import argparse
import http.client
import importlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import psutil
from benchmarks.fleet_carts import FACILITY, HOST, PASSWORD, site_map

from paddock_fleet_server.broker.rules import password_hash
from paddock_fleet_server.domain.access import Credentials, digest_of
from paddock_fleet_server.domain.limits import Limits
from paddock_fleet_server.domain.records import Publication
from paddock_fleet_server.storage.database import open_database
from paddock_fleet_server.storage.maps import add_map
from paddock_fleet_server.storage.store import Store, write_records
from paddock_fleet_server.storage.tables import credentials

TOKEN = "the-benchmark"
ROGUES = tuple(f"rogue{number}" for number in range(4))  # carts that may flood
STOP = {"name": "emergency_stop"}
_PATIENCE_S = 180.0


def until(condition: Callable[[], object], what: str, every_s: float = 0.1) -> float:
    """How long it took."""
    began_s = time.monotonic()
    while not condition():
        if time.monotonic() - began_s > _PATIENCE_S:
            raise SystemExit(f"gave up waiting for {what}")
        time.sleep(every_s)
    return time.monotonic() - began_s


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def spread(values_s: Sequence[float]) -> str:
    ms = sorted(1000 * value for value in values_s)
    median, p99 = ms[len(ms) // 2], ms[int(0.99 * len(ms))]
    return f"median {median:.0f}, 99th percentile {p99:.0f}, worst {ms[-1]:.0f} ms of {len(ms)}"


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--database",
        metavar="URL",
        help="an empty PostgreSQL, or `postgresql` for a scratch one without fsync; else SQLite",
    )
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")


@contextmanager
def scratch_postgres() -> Iterator[Any]:
    """The one that the server's tests use."""
    sys.path.append(str(Path(__file__).parents[1] / "ros2_ws/src/paddock_fleet_server/test"))
    postgres = importlib.import_module("real_fleet").Postgres()
    try:
        yield postgres
    finally:
        postgres.stop()
        shutil.rmtree(postgres.folder)


class Served:
    def __init__(self, folder: Path, database: str | None, changes: Sequence[str]) -> None:
        self.folder, self.database, self._changes = folder, database, changes
        self.mqtt_port, self._http_port = free_port(), free_port()
        self.postgres: Any = None
        self.program = ["-m", "paddock_cli.main"]

    def start(self) -> None:
        line = [sys.executable, *self.program, "fleet", "serve"]
        line += ["--data", str(self.folder), "--facility", FACILITY]
        line += ["--http-port", str(self._http_port), "--mqtt-port", str(self.mqtt_port)]
        line += ["--database", self.database] if self.database else []
        line += [f"--set={change}" for change in self._changes]
        environment = os.environ | {"PADDOCK_ADMIN_TOKEN": TOKEN}
        self.process = psutil.Popen(line, env=environment, stdout=subprocess.DEVNULL)
        until(self.healthy, "the server")

    def stop(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self.process.terminate()
        self.process.wait()

    def healthy(self) -> bool:
        if self.process.poll() is not None:
            raise SystemExit("the server has ended")
        return self.request("GET", "/healthz")[0] == 200

    def cpu_s(self) -> float:
        times = self.process.cpu_times()
        return float(times.user + times.system)

    def peak_mb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def request(self, method: str, path: str, body: object = None) -> tuple[int, Any]:
        """The status is 0 if no answer came."""
        path = path if path.startswith("/") else f"/api/facilities/{FACILITY}/{path}"
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
        connection = http.client.HTTPConnection(HOST, self._http_port, timeout=_PATIENCE_S)
        try:
            connection.request(method, path, content, headers)
            reply = connection.getresponse()
            return reply.status, json.loads(reply.read())
        except (OSError, http.client.HTTPException) as error:
            return 0, str(error)
        finally:
            connection.close()

    def call(self, method: str, path: str, body: object = None) -> Any:
        status, reply = self.request(method, path, body)
        if status != 200:
            raise SystemExit(f"{method} {path}: {status} {reply}")
        return reply

    def stats(self) -> Any:
        return self.call("GET", "stats")

    def carts(self) -> Iterator[Any]:
        cursor: str | None = ""
        while cursor is not None:
            page = self.call("GET", f"carts?limit=100&cursor={cursor}")
            yield from page["items"]
            cursor = page["next"]

    def furnish(self, names: Sequence[str]) -> None:
        """Register carts and publish the map, before the start. The API would take a minute."""
        engine, hashed = open_database(self.database, self.folder), password_hash(PASSWORD)
        rows = [Credentials(FACILITY, name, hashed, digest_of(name)) for name in names]
        Store(engine, [FACILITY], "the benchmark", Limits()).close()
        version = add_map(engine, FACILITY, FACILITY, site_map(), "admin", 0)
        with engine.begin() as connection:
            write_records(connection, [Publication(FACILITY, "first", version, 0)])
            connection.execute(credentials.insert(), [asdict(row) for row in rows])
        engine.dispose()


@contextmanager
def serving(
    given: argparse.Namespace,
    carts: int,
    within: Path | None = None,
    prepare: Callable[[Served], None] = lambda _: None,
) -> Iterator[Served]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=within)))
        server = Served(folder, given.database, given.set)
        if given.database == "postgresql":
            server.postgres = stack.enter_context(scratch_postgres())
            server.database = server.postgres.url()
        prepare(server)
        server.furnish([*(f"c{number}" for number in range(carts)), *ROGUES])
        server.start()
        stack.callback(server.stop)
        yield server
