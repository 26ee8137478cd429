"""One MQTT connection that keeps itself up, for the server and for the vehicle."""

import asyncio
import contextlib
import logging
import random
import ssl
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import gmqtt
from gmqtt.mqtt.connection import MQTTConnection
from gmqtt.mqtt.constants import MQTTv311
from gmqtt.mqtt.handler import MQTTConnectError

from paddock_core.errors import InputError
from paddock_fleet_protocol.framing import Framing
from paddock_fleet_protocol.messages import Packet

KEEPALIVE_S = 5
HANDSHAKE_S = 5.0
FIRST_PAUSE_S = 0.2
LONGEST_PAUSE_S = 5.0
MAX_UNSENT_BYTES = 8 * 2**20
_PORTS = {"mqtt": 1883, "mqtts": 8883}
_REFUSED = 0x80


@dataclass(frozen=True, slots=True)
class Broker:
    host: str
    port: int
    tls: ssl.SSLContext | None = None

    @staticmethod
    def from_url(url: str, ca_file: Path | None = None) -> "Broker":
        """From `mqtt://HOST[:PORT]`, `mqtts://HOST[:PORT]` or `HOST[:PORT]`.

        A `ca_file` or the port 8883 asks for TLS: the last form then has it, and the first is
        refused, since it would send the password in plain text.
        """
        try:
            parts = urlsplit(url if "://" in url else f"//{url}")
            wants_tls = ca_file is not None or parts.port == _PORTS["mqtts"]
            scheme = parts.scheme or ("mqtts" if wants_tls else "mqtt")
            host, port = parts.hostname, parts.port or _PORTS.get(scheme)
            (host or "").encode("idna")  # as each attempt to connect will
        except ValueError as error:
            raise InputError(f"the broker's address is not valid: {error}") from error
        if parts.username is not None:
            raise InputError("the broker's address must not hold a user name or password")
        if scheme not in _PORTS or not host or not port:
            raise InputError(
                f"the broker {url!r} must be mqtt://HOST[:PORT] or mqtts://HOST[:PORT]"
            )
        if scheme == "mqtt" and wants_tls:
            sign = f"the certificate {ca_file}" if ca_file else f"the port {port}"
            raise InputError(
                f"the broker {url!r} is plain text, but {sign} is for TLS; write mqtts://"
            )
        if scheme == "mqtt":
            return Broker(host, port)
        try:
            return Broker(host, port, ssl.create_default_context(cafile=ca_file))
        except OSError as error:
            raise InputError(f"{ca_file} cannot be read as a certificate: {error}") from error


@dataclass(eq=False)
class Link:
    """Run `run()` as a task and cancel it to leave. Use it from that task's loop only.

    `on_message(topic, payload, retained)` gets what arrives. `on_up()` is called once every
    subscription is granted, and `on_down(reason)` after each lost connection or failed attempt.
    `will()` is called before each attempt. Sessions are clean, and nothing is sent later.
    What arrives may wait `gather_s`, which spares a busy receiver most of its system calls.
    After every read it waits `rest_s`, which limits what it takes.
    """

    broker: Broker
    client_id: str
    subscriptions: Sequence[str]
    on_message: Callable[[str, bytes, bool], None]
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    on_up: Callable[[], None] = lambda: None
    on_down: Callable[[str], None] = lambda _: None
    will: Callable[[], Packet | None] = lambda: None
    gather_s: float = 0.0
    _client: "_Client | None" = field(default=None, init=False)
    rest_s: float = 0.0

    @property
    def up(self) -> bool:
        return self._client is not None and bool(self._client.is_connected)

    def publish(self, packet: Packet, retain: bool = False) -> bool:
        """False if it was not sent: the link is down, or the broker has stopped reading."""
        client = self._client
        if client is None or not client.is_connected or client.unsent_bytes > MAX_UNSENT_BYTES:
            return False
        if packet.qos == 0 and not retain:
            client.framing.publish_soon(packet.topic, packet.payload)
            return True
        try:
            client.publish(packet.topic, packet.payload, qos=packet.qos, retain=retain)
        except OverflowError:  # every packet id still waits for its acknowledgement
            return False
        return True

    async def run(self) -> None:
        clock = asyncio.get_running_loop().time
        pause_s = FIRST_PAUSE_S
        while True:
            began_s = clock()
            self.on_down(await self._connection())
            # Only a connection that lasted counts: two clients of one id throw each other out.
            if clock() - began_s > 2 * HANDSHAKE_S:
                pause_s = FIRST_PAUSE_S
            await asyncio.sleep(pause_s * random.uniform(0.5, 1.0))
            pause_s = min(2 * pause_s, LONGEST_PAUSE_S)

    async def _connection(self) -> str:
        """Connect, stay until the connection ends, and say why it did."""
        will = self.will()
        client = _Client(self, will)
        if self.username is not None:
            client.set_auth_credentials(self.username, self.password)
        try:
            async with asyncio.timeout(HANDSHAKE_S):
                await client.join(self.broker, self.subscriptions)
            self._client = client
            self.on_up()
            await client.until_lost()
        except asyncio.CancelledError:
            if client.is_connected:
                await client.leave(will)
            raise
        except TimeoutError:
            return f"the broker did not answer within {HANDSHAKE_S:g} s"
        except MQTTConnectError as error:
            return str(error.message)
        except OSError as error:
            return str(error)
        finally:
            self._client = None
            client.abort()
        return "the connection was lost"


# gmqtt warns of what `on_down` reports. Its errors stay: they carry a callback's exception.
logging.getLogger("gmqtt").setLevel(logging.ERROR)
logging.getLogger("gmqtt.client").addFilter(lambda record: "CONNACK" not in record.getMessage())


class _Client(gmqtt.Client):  # type: ignore[misc]
    """A gmqtt client for a single connection, so that nothing of an old one is replayed."""

    def __init__(self, link: Link, will: Packet | None) -> None:
        message = will and gmqtt.Message(will.topic, will.payload, qos=will.qos)
        logger = logging.getLogger("gmqtt.client")
        super().__init__(link.client_id, will_message=message, logger=logger)
        self._link = link

    def reconnect(self, delay: bool = False) -> asyncio.Future[None]:
        """`Link.run` does that. No coroutine: gmqtt raises if the loop's end cancels its task."""
        done: asyncio.Future[None] = asyncio.Future()
        done.set_result(None)
        return done

    async def _create_connection(
        self, host: str, port: int, ssl: ssl.SSLContext | bool, clean_session: bool, keepalive: int
    ) -> MQTTConnection:
        handler, loop = self._package_handler, asyncio.get_running_loop()
        protocol = self.framing = Framing(
            self._link.on_message,
            self._link.gather_s,
            self._link.rest_s,
            connection_state=self._connection_state,
            id_generator=handler.id_generator,
        )
        # gmqtt's own method leaves it with none meanwhile, and raises if the socket closes then.
        protocol.set_connection(SimpleNamespace(put_package=lambda _: None))
        # Nobody awaits this future, so asyncio would log a reset connection with a traceback.
        protocol.closed.add_done_callback(lambda closed: closed.cancelled() or closed.exception())
        transport, _ = await loop.create_connection(lambda: protocol, host, port, ssl=ssl)
        return MQTTConnection(transport, protocol, clean_session, keepalive, handler, self._logger)

    async def join(self, broker: Broker, topics: Sequence[str]) -> None:
        # Under MQTT 5 gmqtt raises once 20 messages await Mosquitto's acknowledgement.
        await self.connect(broker.host, broker.port, broker.tls or False, KEEPALIVE_S, MQTTv311)
        if not topics:
            return
        # No future: the answer may come just after the wait for it is cancelled.
        granted = asyncio.Queue[Sequence[int]]()
        self.on_subscribe = lambda _, __, levels, ___: granted.put_nowait(levels)
        self.subscribe([gmqtt.Subscription(topic, qos=1) for topic in topics])
        for topic, level in zip(topics, await granted.get(), strict=False):
            if level >= _REFUSED:
                raise PermissionError(f"the broker refused the subscription to {topic}")

    async def until_lost(self) -> None:
        # gmqtt reports no loss while a dead socket still holds unsent bytes, so look as well.
        while self.is_connected and not self._connection_lost.is_set():
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(1.0):
                    await self._connection_lost.wait()

    async def leave(self, will: Packet | None) -> None:
        """A broker discards the will of a client that leaves in order, so say it first."""
        with contextlib.suppress(OSError, OverflowError):
            if will:
                self.publish(will.topic, will.payload, qos=0)
            async with asyncio.timeout(1.0):
                await self.disconnect()

    @property
    def unsent_bytes(self) -> int:
        return int(self._connection._transport.get_write_buffer_size())

    def abort(self) -> None:
        if self._connection is not None:
            self._connection._transport.abort()
