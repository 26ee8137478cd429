"""The real server's rules, routes and database in this process, with no broker and no socket."""

import asyncio
import json
import secrets
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from starlette.types import Message

from paddock_core.errors import InputError
from paddock_fleet_protocol.dialects import OWN_DIALECTS
from paddock_fleet_protocol.messages import Packet
from paddock_fleet_server import clock
from paddock_fleet_server.accounts import AccountService
from paddock_fleet_server.api.app import make_app
from paddock_fleet_server.broker.acl_writer import AclWriter
from paddock_fleet_server.broker.denials import Denials
from paddock_fleet_server.broker.rules import SERVER_USER
from paddock_fleet_server.dispatcher import Dispatcher
from paddock_fleet_server.domain.access import digest_of
from paddock_fleet_server.domain.beacons import instance_id
from paddock_fleet_server.domain.fleet import Fleet
from paddock_fleet_server.domain.output.backlog import Backlog
from paddock_fleet_server.domain.output.outbox import Outbox
from paddock_fleet_server.domain.people.messages import Messages
from paddock_fleet_server.ingest import Ingest
from paddock_fleet_server.maps.service import MapService
from paddock_fleet_server.services import Addresses, Services
from paddock_fleet_server.storage.accounts import AccountStore
from paddock_fleet_server.storage.database import open_database
from paddock_fleet_server.storage.history import last_ids
from paddock_fleet_server.storage.stop_log import StopLog
from paddock_fleet_server.storage.store import Store
from paddock_fleet_server.time_zones import TimeZones
from paddock_fleet_server.writer import Writer
from paddock_sim.fleet.plan import FACILITY, Plan

_NAMES = (FACILITY,)
_NOWHERE = Addresses("http://rehearsal.invalid", "mqtt://rehearsal.invalid", "rehearsal.invalid", 0)
_BY = "(rehearsal)"


class _Ingest(Ingest):
    """What the routes ask of one."""

    reaches_carts, trouble = True, None

    def __init__(self, fleet: Fleet) -> None:
        self.fleet = fleet


class _Writer(Writer):
    """Commits in its caller's thread. Raw traffic and tracks are left out unless `keeps_rows`."""

    def __init__(self, store: Store, backlog: Backlog) -> None:
        super().__init__(store, backlog)
        self.keeps_rows = self.puts_off = False

    def stored(self) -> asyncio.Event:
        if not self.puts_off:
            self.commit()
        done = asyncio.Event()
        done.set()
        return done

    async def flush(self, otherwise: str) -> None:
        self.stored()

    def commit(self) -> None:
        while self._backlog or self._backlog.has_records:
            batch = self._backlog.take(clock.now())
            if self.keeps_rows or batch.records:
                self._store.write(batch if self.keeps_rows else replace(batch, entries=[]))
            self._backlog.committed(batch)


class VirtualServer:
    """One run of it, from what `folder` holds. It reads the time from the server's `clock`."""

    def __init__(self, plan: Plan, folder: Path, publish: Callable[[Packet], bool]) -> None:
        self._stack, self._token = ExitStack(), secrets.token_hex(16)
        with ExitStack() as stack:
            self._runner = stack.enter_context(asyncio.Runner())
            parts = self._start(plan, folder, publish, stack)
            self._app, self.fleet = make_app(parts), parts.ingest.fleet
            facility = self.fleet.facilities[FACILITY]
            parts.maps.restore(facility)
            facility.start()
            if facility.site is None:
                for cart in plan.carts:
                    facility.admit(cart.name)
                self._runner.run(parts.maps.install(facility, plan.map_file, _BY))
            self._stack = stack.pop_all()

    def _start(
        self, plan: Plan, folder: Path, publish: Callable[[Packet], bool], stack: ExitStack
    ) -> Services:
        now, dialects, limits = clock.now(), OWN_DIALECTS, plan.limits
        engine = open_database(None, folder)
        stack.callback(engine.dispose)
        store = Store(engine, _NAMES, _BY, limits)
        stack.callback(store.close)
        stop_log = StopLog(folder, FACILITY)
        stop_log.replay(engine)
        accounts = AccountService(AccountStore(engine, _NAMES, digest_of(self._token)), folder)
        outbox = Outbox(instance_id(now.wall_ms, f"{round(now.s):06x}"), dialects, limits, publish)
        for each in last_ids(engine, _NAMES):
            outbox.follow(each)
        fleet = Fleet(outbox, {FACILITY: store.load(FACILITY, now.wall_ms)}, now)
        self.writer = writer = _Writer(store, outbox.backlog)
        dispatcher = Dispatcher(writer, {FACILITY: stop_log})
        stack.callback(dispatcher.close)
        maps = MapService(engine, writer, _NOWHERE.api, plan.settings)
        stack.callback(maps.close)
        acl_writer = AclWriter(
            folder, dialects, _NAMES, SERVER_USER, None, list, own_broker=False, second_logins=False
        )
        messages = Messages(FACILITY, outbox, store.load_messages(FACILITY, now.wall_ms))
        return Services(
            _NOWHERE, engine, _Ingest(fleet), writer, dispatcher, maps, accounts, acl_writer,
            Denials(fleet, dialects), {FACILITY: messages}, TimeZones(engine, _NAMES),
        )  # fmt: skip

    def close(self) -> None:
        """As if it were killed, but for the last 50 ms: it is given no time to put things away."""
        with self._stack:
            self.writer.commit()

    def tick(self) -> None:
        for _ in self.fleet.steps(clock.now()):
            pass

    def request(self, method: str, path: str, body: object = None, token: str = "") -> Any:
        """As `people.Api`. What a command changes is committed with the next batch."""
        path, _, query = f"/api/facilities/{FACILITY}/{path}".rstrip("/").partition("?")
        headers = {"authorization": f"Bearer {token or self._token}", "host": _NOWHERE.broker_host}
        headers["content-type"] = "application/json"
        scope = {
            "type": "http",
            "method": method,
            "path": path,
            "query_string": query.encode(),
            "headers": [(name.encode(), value.encode()) for name, value in headers.items()],
        }
        sent: list[Message] = []

        async def receive() -> Message:
            return {"type": "http.request", "body": json.dumps(body).encode() if body else b""}

        async def send(message: Message) -> None:
            sent.append(message)

        self.writer.puts_off = path.endswith("/commands")
        self._runner.get_loop().run_until_complete(self._app(scope, receive, send))
        answer = json.loads(b"".join(each.get("body", b"") for each in sent[1:]) or "null")
        if sent[0]["status"] >= 400:
            raise InputError(answer["detail"])
        return answer
