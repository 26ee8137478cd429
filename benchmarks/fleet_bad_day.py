"""Breaks one part after another under a driving fleet, and then checks what was stored.

The broker is killed; the database goes away; a cart floods; the server gets SIGKILL while it
writes. With SQLite the database goes away on a full disk, a tmpfs in a mount namespace of this
script's own. With `--database postgresql` it is stopped. All the while, commands are given. The
baseline is the same time without a fault. The exit status is 1 if a check fails.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import func, select

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.fleet_carts import Carts
from benchmarks.fleet_rig import ROGUES, STOP, Served, add_options, serving, until
from benchmarks.fleet_stops import FLOODS, flooding, stop_rogue

from paddock_fleet_server.storage.database import open_database
from paddock_fleet_server.storage.tables import carts as cart_rows
from paddock_fleet_server.storage.tables import commands, positions, traffic

SLOW, DISK_MB, CALM_S = "set_speed_reduction", 1000, 3
FLOOD_MBIT_PER_S = 100


class Day:
    def __init__(self, server: Served, carts: Carts, given: argparse.Namespace) -> None:
        self.server, self.carts, self.given = server, carts, given
        self.confirmed: list[Any] = []
        self.refused = self.stored = 0
        self.failures: list[str] = []

    def check(self, claim: str, holds: object) -> None:
        print(f"  {'ok    ' if holds else 'FAILED'} {claim}", flush=True)
        if not holds:
            self.failures.append(claim)

    @contextmanager
    def commanding(self) -> Iterator[None]:
        """One operator stops carts and another slows them, each cart more than the last time."""
        enough = threading.Event()

        def give(body: Callable[[], object]) -> None:
            while not enough.wait(0.3):
                path = f"carts/c{random.randrange(1, self.given.carts)}/commands"
                status, reply = self.server.request("POST", path, body())
                if status == 200:
                    self.confirmed.append(reply)
                else:
                    self.refused += 1

        began_s = time.monotonic()
        bodies = [
            lambda: STOP,
            lambda: {"name": SLOW, "args": {"percent": (time.monotonic() - began_s) / 100}},
        ]
        threads = [threading.Thread(target=give, args=[body], daemon=True) for body in bodies]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            enough.set()
            for thread in threads:
                thread.join()

    def recover(self, fault: str) -> None:
        def whole() -> bool:
            health = self.server.request("GET", "/healthz")
            up = health[0] == 200 and health[1]["database"]
            return up and self.carts.connected == self.given.carts

        took_s = until(whole, "the server to be whole")
        time.sleep(CALM_S)
        stats = self.server.stats()
        print(f"{fault}: whole after {took_s:.1f} s; {stats}; peak {self.server.peak_mb():.0f} MB")
        counted = stats["stored"] + stats["pending"] + sum(stats["dropped"].values())
        self.check("received = stored + pending + dropped", stats["received"] == counted)

    def kill_broker(self) -> None:
        (broker,) = [each for each in self.server.process.children() if each.name() == "mosquitto"]
        broker.kill()
        until(lambda: not self.server.healthy(), "the loss to show", 0.01)
        self.recover("broker killed")

    def lose_database(self) -> None:
        postgres, ballast = self.server.postgres, self.server.folder / "ballast"
        before = self.settle()["received"], self.carts.sent
        self.carts.driving = True
        if postgres:
            postgres.stop()
        else:
            with suppress(OSError), ballast.open("wb", buffering=0) as file:
                while True:
                    file.write(bytes(2**22))
        until(lambda: not self.server.call("GET", "/healthz")["database"], "the loss to show")
        began_s, earlier = time.monotonic(), set(self.carts.heard)
        status, _ = self.server.request("POST", "carts/c0/commands", STOP)
        time.sleep(max(0.0, began_s + self.given.outage - time.monotonic()))
        new = [self.carts.heard[name] for name in set(self.carts.heard) - earlier]
        times_ms = [round(1000 * (each["c0"] - began_s)) for each in new if "c0" in each]
        self.check(f"a stop went out meanwhile, in {times_ms} ms; the API said {status}", times_ms)
        postgres.start() if postgres else ballast.unlink()
        self.recover(
            f"{'PostgreSQL stopped' if postgres else 'disk full'} for {self.given.outage} s"
        )
        after = self.settle()["received"], self.carts.sent
        self.carts.driving = True
        sent, received = after[1] - before[1], after[0] - before[0]
        self.check(f"of {sent} messages sent meanwhile, {received} were counted", sent == received)

    def flood(self) -> None:
        server, rogue = self.server, ROGUES[0]
        with flooding(server.mqtt_port, rogue, FLOODS["small bodies"], FLOOD_MBIT_PER_S) as link:
            print(f"a cart floods, and is cut off; {stop_rogue(server, rogue, link)}")
            self.recover("it floods on")
        offline = [cart["id"] for cart in server.carts() if not cart["online"]]
        self.check("only that cart is offline", offline == [rogue])

    def settle(self) -> Any:
        self.carts.driving = False
        until(lambda: not self.server.stats()["pending"], "the last rows", 1.0)
        return self.server.stats()

    def kill_server(self) -> None:
        """As soon as it is seen to write, which is before the commit."""
        process, postgres = self.server.process, self.server.postgres
        stored = self.server.stats()["stored"]
        if postgres:
            with open_database(self.server.database, self.server.folder).connect() as connection:
                copying = "SELECT count(*) FROM pg_stat_progress_copy"
                connection = connection.execution_options(isolation_level="AUTOCOMMIT")
                until(lambda: connection.exec_driver_sql(copying).scalar(), "a batch", 0.001)
                process.kill()
        else:
            log = self.server.folder / "fleet.db-wal"
            changed_ns = log.stat().st_mtime_ns
            until(lambda: log.stat().st_mtime_ns != changed_ns, "a batch", 0.0002)
            process.kill()
        process.wait()
        self.stored += stored
        self.server.start()
        self.recover("server killed")

    def audit(self) -> None:
        print(f"the API confirmed {len(self.confirmed)} commands and refused {self.refused}")
        taken = traffic.c.direction == "up", traffic.c.reason.is_(None)
        # v1's wills have the same bytes, and no time; its positions have whole seconds.
        uplinks = select(traffic.c.cart, traffic.c.payload).where(*taken, traffic.c.cart_ms > 0)
        places = select(positions.c.cart, positions.c.cart_ms, positions.c.lat, positions.c.lon)
        with open_database(self.server.database, self.server.folder).connect() as connection:
            for name, rows in (("messages", uplinks), ("positions", places)):
                count, distinct = (
                    connection.scalars(select(func.count()).select_from(each.subquery())).one()
                    for each in (rows, rows.distinct())
                )
                self.check(
                    f"of {count} {name}, {count - distinct} are there twice", count == distinct
                )
            total = connection.scalars(select(func.count()).where(*taken)).one()
            self.check(f"the {self.stored} that were said to be stored are", total >= self.stored)
            kept = set(connection.scalars(select(commands.c.id)))
            state = {row.id: row for row in connection.execute(select(cart_rows))}

        def holds(command: Any) -> bool:
            cart = state[command["cart"]]
            if command["name"] != SLOW:
                return bool(cart.stopped)
            return bool(
                cart.wanted.get(SLOW, {"percent": -1})["percent"] >= command["args"]["percent"]
            )

        self.check("each confirmed command is stored", {c["id"] for c in self.confirmed} <= kept)
        self.check("each stop and setting is in force", all(map(holds, self.confirmed)))
        self.check(
            "no cart got a resume", "resume" not in map(str.lower, self.carts.names.values())
        )


def main(given: argparse.Namespace) -> bool:
    with (
        serving(given, given.carts, given.disk) as server,
        Carts(server.mqtt_port, given.carts).running() as carts,
    ):
        day = Day(server, carts, given)
        until(lambda: carts.connected == given.carts, "the carts")
        with day.commanding():
            day.recover("no fault")
            day.kill_broker()
            day.lose_database()
            day.flood()
            for _ in range(given.kills):
                day.kill_server()
        day.stored += day.settle()["stored"]
        day.audit()
    return not day.failures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--carts", type=int, default=1000)
    parser.add_argument("--outage", type=int, default=60, help="of the database, in seconds")
    parser.add_argument("--kills", type=int, default=3, help="of the server")
    parser.add_argument("--disk", type=Path, help=argparse.SUPPRESS)
    add_options(parser)
    given = parser.parse_args()
    if given.database not in (None, "postgresql"):
        parser.error("--database can only be `postgresql` here: the script must be able to stop it")
    if given.disk:
        subprocess.run(
            ["mount", "-ttmpfs", f"-osize={DISK_MB}m", "bad-day", given.disk], check=True
        )
    elif not given.database:
        with tempfile.TemporaryDirectory() as disk:
            again = [sys.executable, *sys.argv, "--disk", disk]
            sys.exit(subprocess.run(["unshare", "--map-root-user", "--mount", *again]).returncode)
    sys.exit(0 if main(given) else 1)
