"""Starts the parts of a server in order, and ends them in the reverse order."""

import asyncio
import hashlib
import logging
import os
import secrets
import socket
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paddock_core.errors import InputError
from paddock_fleet_protocol.dialects import Dialects, installed_dialects
from paddock_fleet_protocol.ids import check_id
from paddock_fleet_protocol.link import Broker
from paddock_fleet_server import clock, data_folder, ports
from paddock_fleet_server.accounts import AccountService
from paddock_fleet_server.api.http import serving
from paddock_fleet_server.broker.acl_writer import AclWriter
from paddock_fleet_server.broker.denials import Denials
from paddock_fleet_server.broker.mosquitto import Mosquitto
from paddock_fleet_server.broker.relay import RelayProcess
from paddock_fleet_server.broker.rules import SERVER_USER
from paddock_fleet_server.dispatcher import Dispatcher
from paddock_fleet_server.domain.access import digest_of
from paddock_fleet_server.domain.beacons import instance_id
from paddock_fleet_server.domain.people.messages import Messages
from paddock_fleet_server.ingest import Ingest
from paddock_fleet_server.maps.service import MapService
from paddock_fleet_server.notify.notifier import Notifier
from paddock_fleet_server.options import Options, check_exposure, tile_origin
from paddock_fleet_server.services import Addresses, Services
from paddock_fleet_server.storage.accounts import AccountStore
from paddock_fleet_server.storage.database import cause, open_database, without_password
from paddock_fleet_server.storage.history import last_ids
from paddock_fleet_server.storage.ingest_lock import lock_file
from paddock_fleet_server.storage.stop_log import StopLog
from paddock_fleet_server.storage.store import DATABASE_ERRORS, Store
from paddock_fleet_server.time_zones import TimeZones
from paddock_fleet_server.writer import Writer

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Server:
    services: Services
    url: str  # of the API, from this machine
    admin_token: str = field(repr=False)
    run: Callable[[Coroutine[Any, Any, None]], None]  # a job of the caller's, as one more part


@asynccontextmanager
async def running(options: Options) -> AsyncIterator[Server]:
    """A server whose API answers. If a part of it fails, the block is left with that error."""
    for name in options.facilities:
        check_id(name, "facility")
    if options.tiles is not None:
        tile_origin(options.tiles)
    try:
        async with asyncio.TaskGroup() as tasks, AsyncExitStack() as stack:
            try:
                server = await _Startup(options, tasks, stack).server()
            except DATABASE_ERRORS as error:
                raise InputError(f"the server cannot start: {cause(error)}") from error
            yield server
    except ExceptionGroup as group:
        raise group.exceptions[0] from group.exceptions[0].__cause__


@dataclass(frozen=True, slots=True)
class _Startup:
    options: Options
    tasks: asyncio.TaskGroup
    stack: AsyncExitStack

    async def server(self) -> Server:
        options, stack, names = self.options, self.stack, self.options.facilities
        outside = Broker.from_url(options.broker, options.broker_ca) if options.broker else None
        dialects = installed_dialects(options.dialect_options, names)
        if options.certificate is not None:
            options.certificate.check()
        data_folder.prepare(options.data)
        admin_token = data_folder.admin_token(options.data, options.admin_token)
        check_exposure(options, outside, admin_token)
        ports.allow_many_files()
        notifiers = await self._notifiers()
        instance = instance_id(clock.now().wall_ms, secrets.token_hex(3))

        # The lock comes first, so that a second server says so, and disturbs nothing.
        engine = open_database(options.database, options.data)
        stack.callback(engine.dispose)
        holder = f"process {os.getpid()} on {socket.gethostname()} ({instance})"
        store = Store(engine, names, holder, options.limits)
        stack.callback(store.close)
        listener = stack.enter_context(
            ports.listen(options.listen, options.http_port, "--http-port")
        )
        stop_logs = {name: StopLog(options.data, name) for name in names}
        for stop_log in stop_logs.values():
            # A server with another database has come this far, and must not empty the stop log.
            self._lock(stop_log.path)
            stop_log.replay(engine)
        address = without_password(engine.url) if options.database else ""
        data_folder.note_database(options.data, address)
        accounts = AccountService(AccountStore(engine, names, digest_of(admin_token)), options.data)

        acl_writer = self._acl_writer(accounts, dialects, outside is None)
        await acl_writer.update()
        broker, public = (outside, None) if outside else await self._own_broker(acl_writer)
        user = options.broker_user if outside else SERVER_USER
        now_ms = clock.now().wall_ms
        saved = {name: store.load(name, now_ms) for name in names}
        known = (cart for each in saved.values() for cart in each.carts if cart.dialect)
        if deaf := [f"{c.id} ({c.dialect})" for c in known if c.dialect not in dialects.named]:
            log.warning(
                "their dialects are not in use, so no command reaches %s", ", ".join(deaf[:10])
            )
        login, ids = (user, acl_writer.server_password), last_ids(engine, names)
        ingest = Ingest(instance, dialects, saved, broker, login, not outside, options.limits, ids)
        if acl_writer.relay is not None:
            ingest.relay_up = acl_writer.relay.up.is_set
        writer = Writer(store, ingest.fleet.backlog)
        stack.push_async_callback(writer.close)
        dispatcher = Dispatcher(writer, stop_logs)
        stack.callback(dispatcher.close)
        http_port = listener.getsockname()[1]
        addresses = self._addresses(http_port, broker, public)
        maps = MapService(engine, writer, addresses.api, options.vehicle)
        for facility in ingest.fleet.facilities.values():
            maps.restore(facility)
            facility.start()
        messages = {
            name: Messages(name, facility.outbox, store.load_messages(name, now_ms))
            for name, facility in ingest.fleet.facilities.items()
        }
        time_zones = TimeZones(engine, names)

        for job in (writer.run(), accounts.refresh(), ingest.sender.run(), ingest.run()):
            self._run(job)
        for notifier in notifiers:
            again_s = options.limits.notify_again_s
            self._run(notifier.run(ingest.fleet.facilities, time_zones, again_s, addresses.api))
        denials = Denials(ingest.fleet, dialects)
        if acl_writer.mosquitto is not None:
            self._run(acl_writer.watch(acl_writer.mosquitto, denials, ingest.fleet.flooders))
        services = Services(
            addresses, engine, ingest, writer, dispatcher, maps, accounts, acl_writer, denials,
            messages, time_zones, notifiers,
        )  # fmt: skip
        await stack.enter_async_context(serving(services, listener, options.certificate))
        # It ends before the API, which would else wait for a check and then cut it off.
        stack.callback(maps.close)
        # A certificate is for the public name.
        here = ports.url("http", ports.from_here(options.listen), http_port)
        url = addresses.api if options.certificate else here
        return Server(services, url, admin_token, self._run)

    async def _notifiers(self) -> list[Notifier]:
        notifiers = [Notifier(receiver) for receiver in self.options.notify]
        for notifier in notifiers:
            self.stack.callback(notifier.close)
        # All are awaited, so that none starts its process after the others are closed.
        for error in await asyncio.gather(*(n.start() for n in notifiers), return_exceptions=True):
            if error is not None:
                raise error
        return notifiers

    def _lock(self, path: Path) -> None:
        if not lock_file(path, self.stack.enter_context(ExitStack())):
            raise InputError(
                f"another ingest is already running from --data {self.options.data}: it holds "
                f"the lock on {path}. Stop that server first"
            )

    def _acl_writer(self, accounts: AccountService, dialects: Dialects, own: bool) -> AclWriter:
        options = self.options
        if own:
            folder, user, password = "broker", SERVER_USER, secrets.token_hex(20)
        else:
            # Servers of different facilities may share a data folder and an outside broker.
            key = hashlib.sha256(" ".join(sorted(options.facilities)).encode()).hexdigest()[:8]
            folder, user = f"broker-rules-{key}", options.broker_user or SERVER_USER
        (options.data / folder).mkdir(mode=0o700, exist_ok=True)
        self._lock(options.data / folder / "lock")
        return AclWriter(
            options.data / folder,
            dialects,
            options.facilities,
            user,
            password if own else options.broker_password,
            lambda: accounts.current.carts.values(),
            own_broker=own,
            second_logins=any(each.traits.two_connections for each in dialects),
        )

    async def _own_broker(self, acl_writer: AclWriter) -> tuple[Broker, int]:
        """How the server reaches it, and the carts' port. TLS or the relay makes those two."""
        options, folder, host = self.options, acl_writer.folder, self.options.listen
        certificate = options.certificate
        memo, usual = ("tls-port", ports.MQTTS_PORT) if certificate else ("port", ports.MQTT_PORT)
        public = port = ports.broker_port(host, options.mqtt_port, folder / memo, usual)
        relayed = None
        if acl_writer.second_logins:
            relayed = self.stack.enter_context(ports.listen(host, public, "--mqtt-port"))
        if certificate or relayed:
            host = "127.0.0.1"
            with ports.listen(host, 0, "--mqtt-port") as probe:
                port = probe.getsockname()[1]
        mosquitto = acl_writer.mosquitto = Mosquitto(folder, host, port)
        if certificate and not relayed:
            mosquitto.add_tls_listener(options.listen, public, certificate)
        self.stack.push_async_callback(mosquitto.stop)
        await mosquitto.start()
        self._run(mosquitto.supervise())
        if relayed:
            relay = acl_writer.relay = RelayProcess(relayed, port, certificate)
            self._run(relay.run())
        return Broker(ports.from_here(host), port), public

    def _addresses(self, http_port: int, broker: Broker, own_port: int | None) -> Addresses:
        host = self.options.public_host or ports.from_outside(self.options.listen)
        tls = self.options.certificate is not None
        api = ports.url("https" if tls else "http", host, http_port)
        port = own_port
        if port is None:
            host, port, tls = broker.host, broker.port, broker.tls is not None
        url = ports.url("mqtts" if tls else "mqtt", host, port)
        return Addresses(api, url, host, port, self.options.tiles, self.options.tiles_credit)

    def _run(self, job: Coroutine[Any, Any, None]) -> None:
        task = self.tasks.create_task(job)

        async def end() -> None:
            task.cancel()
            await asyncio.wait([task])

        self.stack.push_async_callback(end)
