"""Owns the WebSocket servers: carries the relay's messages out, and the viewers' commands in."""

import hmac
import logging
import math
import reprlib
import secrets
import socket
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from ipaddress import IPv4Address
from typing import Any

import foxglove
from foxglove.websocket import (
    Capability,
    ChannelView,
    Client,
    ClientChannel,
    Parameter,
    ServerListener,
    StatusLevel,
    WebSocketServer,
)

from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import DECLARATIONS, changed, value_of
from paddock_ros import cdr
from paddock_ros.channels import Message, Topic
from paddock_tablet.pairing import load_pairing, pairing_file
from paddock_telemetry.access import (
    Access,
    access_with_key,
    access_without_key,
    address,
    offered_key,
    viewer_key,
)
from paddock_telemetry.commands import ENCODINGS, Gate, RefusedError, require_control
from paddock_telemetry.proxy import Proxy, Route
from paddock_telemetry.relay import Relay
from paddock_telemetry.view_topics import SERVED

BACKLOG = 256
"""Messages that wait for one viewer. Past that, its oldest are dropped."""
PORTS = 10
WRITABLE = ("foxglove.image_rate_hz", "foxglove.jpeg_quality")

_LOG = logging.getLogger(__name__)
_QUIET_S = 1.0
_FAREWELL_S = 0.5
_BY_NAME = {topic.name: topic for topic in SERVED}


class Server:
    """One server of the SDK's for each kind of access, and a proxy that sorts the viewers.

    What a viewer sends is handled on the SDK's threads, so a stop waits for no tick.
    """

    def __init__(
        self, settings: Settings, publish: Callable[[Message], None], clock: Callable[[], float]
    ) -> None:
        self.relay = Relay(settings, lambda text: self._complain("undrawable", text))
        self._gate = Gate()
        self._with_key = access_with_key(settings.foxglove)
        self._publish, self._clock = publish, clock
        self._context = foxglove.Context()
        self._channels = {topic: self._channel(topic) for topic in SERVED}
        # A page can try every port of 127.0.0.1, but not those of all the loopback addresses.
        self._hidden_host = str(IPv4Address("127.1.0.0") + secrets.randbelow(2**24 - 2**17))
        self._servers: dict[Access, WebSocketServer] = {}
        self._proxy: Proxy | None = None
        self._lock = threading.Lock()
        self._joined: set[Topic[Any]] = set()
        self._complaints = Counter[str]()
        self._complained_s: dict[str, float] = defaultdict(lambda: -math.inf)

    def open(self, name: str) -> int:
        """Listen on the first free port, and return it. Raises `OSError` if there is none."""
        listener = self._listen()
        for access in Access:
            watches = access is not Access.STOP
            self._servers[access] = foxglove.start_server(
                name=f"{name}; you may {access.value}",
                host=self._hidden_host,
                port=0,
                capabilities=[Capability.ClientPublish, *[Capability.Parameters] * watches],
                server_listener=_Viewers(self, access),
                supported_encodings=list(ENCODINGS),
                context=self._context if watches else foxglove.Context(),
                message_backlog_size=BACKLOG,
            )
        self._ports = {access: server.port for access, server in self._servers.items()}
        self._proxy = Proxy(listener, self._route)
        return int(listener.getsockname()[1])

    def close(self) -> None:
        proxy, self._proxy = self._proxy, None
        if not proxy:
            return
        # The SDK waits for each viewer to take its farewell, and a stalled one never does.
        servers, self._servers = self._servers.values(), {}
        farewells = [threading.Thread(target=each.stop, daemon=True) for each in servers]
        for farewell in farewells:
            farewell.start()
        until_s = time.monotonic() + _FAREWELL_S
        for farewell in farewells:
            farewell.join(max(until_s - time.monotonic(), 0))
        proxy.close()

    def tick(self, now_s: float) -> None:
        with self._lock:
            joined, self._joined = self._joined, set()
        watched = {topic for topic, channel in self._channels.items() if channel.has_sinks()}
        self.relay.watch(watched, joined)
        for topic, data, time_s in self.relay.tick(now_s):
            self._channels[topic].log(data, log_time=round(time_s * 1e9))

    def join(self, name: str) -> None:
        with self._lock:
            self._joined.add(_BY_NAME[name])

    def command(self, access: Access, name: str, encoding: str, data: bytes) -> None:
        try:
            with self._lock:
                self._publish(self._gate.admit(access, name, encoding, data, self._clock()))
        except RefusedError as error:
            text = f"Refused a viewer's message on {reprlib.repr(name)}: {error}"
            self._complain(error.cause.value, text)

    def change(self, access: Access, name: str, value: object) -> None:
        try:
            if name not in WRITABLE:
                raise InputError(f"only {' and '.join(WRITABLE)} can change while the car runs")
            require_control(access)
            with self._lock:
                self.relay.settings = changed(self.relay.settings, {name: value})
        except InputError as error:
            text = f"Refused a viewer's change of {reprlib.repr(name)}: {error}"
            self._complain("parameter", text)

    def _listen(self) -> socket.socket:
        own = self.relay.settings.foxglove
        host = address(own)
        family = socket.AF_INET6 if host.version == 6 else socket.AF_INET
        both = host.version == 6 and host.is_unspecified and socket.has_dualstack_ipv6()
        for port in range(own.port, own.port + PORTS):
            try:
                return socket.create_server((str(host), port), family=family, dualstack_ipv6=both)
            except OSError as error:
                failure = error
        raise OSError(f"cannot listen on {host}, ports {own.port} to {port}: {failure}")

    def _route(self, target: str, origin: str) -> Route:
        offer = offered_key(target)
        if offer and self._is_key(offer):
            port = self._ports[self._with_key]
            return Route(self._hidden_host, port, lambda: self._is_key(offer))
        access = access_without_key(origin)
        if offer or access is Access.STOP:
            why = "its key is wrong" if offer else f"it is a page of {reprlib.repr(origin)}"
            text = f"A viewer may {access.value}, as {why}; `paddock foxglove` gives the key"
            self._complain("not let in", text)
        return Route(self._hidden_host, self._ports[access])

    def _is_key(self, offer: str) -> bool:
        # With no readable pairing, there is no key to have.
        with suppress(InputError):
            key = viewer_key(load_pairing(pairing_file(self.relay.settings.tablet)))
            return hmac.compare_digest(offer.encode(), key.encode())
        return False

    def _complain(self, kind: str, text: str) -> None:
        """To the log and to every viewer, but once a second at most for each kind."""
        with self._lock:
            self._complaints[kind] += 1
            if self._clock() < self._complained_s[kind] + _QUIET_S:
                return
            self._complained_s[kind] = self._clock()
            text = f"{text} ({self._complaints[kind]} so far)"
        _LOG.warning("%s", text)
        for server in self._servers.values():
            server.publish_status(text, StatusLevel.Warning, kind)

    def _channel(self, topic: Topic[Any]) -> foxglove.Channel:
        name = topic.codec.type_name
        schema = foxglove.Schema(name=name, encoding="ros2msg", data=cdr.schema(name).encode())
        return foxglove.Channel(
            topic.name, schema=schema, message_encoding="cdr", context=self._context
        )


class _Viewers(ServerListener):
    """The viewers that have one kind of access."""

    def __init__(self, server: Server, access: Access) -> None:
        self._server, self._access = server, access
        self._advertised: dict[tuple[int, int], tuple[str, str]] = {}

    def on_subscribe(self, client: Client, channel: ChannelView) -> None:
        self._server.join(channel.topic)

    def on_client_advertise(self, client: Client, channel: ClientChannel) -> None:
        # No refusal yet: a layout advertises for each of its buttons, pressed or not.
        self._advertised[client.id, channel.id] = channel.topic, channel.encoding

    def on_client_unadvertise(self, client: Client, client_channel_id: int) -> None:
        self._advertised.pop((client.id, client_channel_id), None)

    def on_message_data(self, client: Client, client_channel_id: int, data: bytes) -> None:
        self._server.command(self._access, *self._advertised[client.id, client_channel_id], data)

    def on_get_parameters(
        self, client: Client, param_names: list[str], request_id: str | None = None
    ) -> list[Parameter]:
        settings = self._server.relay.settings
        names = [name for name in DECLARATIONS if not param_names or name in param_names]
        return [Parameter(name, value=value_of(settings, name)) for name in names]

    def on_set_parameters(
        self, client: Client, parameters: list[Parameter], request_id: str | None = None
    ) -> list[Parameter]:
        for parameter in parameters:
            self._server.change(self._access, parameter.name, parameter.get_value())
        return self.on_get_parameters(client, [])
