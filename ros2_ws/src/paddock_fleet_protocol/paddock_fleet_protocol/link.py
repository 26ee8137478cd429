"""One MQTT connection that keeps itself up, for the server and for the vehicle."""

import asyncio
import random
import ssl
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlsplit

from paddock_core.errors import InputError, naming
from paddock_fleet_protocol import framing as mqtt
from paddock_fleet_protocol.framing import Framing, framed, prefixed
from paddock_fleet_protocol.messages import Packet

KEEPALIVE_S = 5
HANDSHAKE_S = 5.0
FIRST_PAUSE_S = 0.2
LONGEST_PAUSE_S = 5.0
MAX_UNSENT_BYTES = 8 * 2**20
_PORTS = {"mqtt": 1883, "mqtts": 8883}
_LOST = "the connection was lost"
_REFUSED = 0x80
_REFUSALS = {
    1: "unacceptable protocol version",
    2: "identifier rejected",
    3: "broker unavailable",
    4: "bad user name or password",
    5: "not authorised",
}
_MQTT_311 = prefixed(b"MQTT") + b"\x04"
# The flags of a CONNECT. Between the will's and the password's lies the will's QoS.
CLEAN_SESSION, HAS_WILL, HAS_PASSWORD, HAS_USER = 0x02, 0x04, 0x40, 0x80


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
        with naming("the broker's address is not valid", ValueError):
            parts = urlsplit(url if "://" in url else f"//{url}")
            wants_tls = ca_file is not None or parts.port == _PORTS["mqtts"]
            scheme = parts.scheme or ("mqtts" if wants_tls else "mqtt")
            host, port = parts.hostname, parts.port or _PORTS.get(scheme)
            (host or "").encode("idna")  # as each attempt to connect will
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
        with naming(f"{ca_file} cannot be read as a certificate", OSError):
            return Broker(host, port, ssl.create_default_context(cafile=ca_file))


@dataclass(eq=False)
class Link:
    """Run `run()` as a task and cancel it to leave. Use it from that task's loop only.

    `on_message(topic, payload, retained)` gets what arrives. `on_up()` is called once every
    subscription is granted, and `on_down(reason)` after each lost connection or failed attempt.
    `will()` is called before each attempt. Sessions are clean, and nothing is sent later.
    What arrives may wait `gather_s`, which spares a busy receiver most of its system calls.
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
    _stream: Framing | None = field(default=None, init=False)

    @property
    def up(self) -> bool:
        return self._stream is not None and not self._stream.transport.is_closing()

    def publish(self, packet: Packet, retain: bool = False) -> bool:
        """False if it was not sent: the link is down, or the broker has stopped reading."""
        if (stream := self._stream) is None or not self.up:
            return False
        has_room = stream.transport.get_write_buffer_size() <= MAX_UNSENT_BYTES
        return has_room and stream.publish(packet.topic, packet.payload, packet.qos, retain)

    async def run(self) -> None:
        clock = asyncio.get_running_loop().time
        pause_s = FIRST_PAUSE_S
        while True:
            began_s = clock()
            try:
                await self._connection()
            except TimeoutError:
                self.on_down(f"the broker did not answer within {HANDSHAKE_S:g} s")
            except OSError as error:
                self.on_down(str(error) or _LOST)
            # Only a connection that lasted counts: two clients of one id throw each other out.
            if clock() - began_s > 2 * HANDSHAKE_S:
                pause_s = FIRST_PAUSE_S
            await asyncio.sleep(pause_s * random.uniform(0.5, 1.0))
            pause_s = min(2 * pause_s, LONGEST_PAUSE_S)

    async def _connection(self) -> NoReturn:
        """Connect, and stay until an OSError says why the connection has ended."""
        will, broker, stream = self.will(), self.broker, Framing(self.on_message, self.gather_s)
        with ExitStack() as stack:
            async with asyncio.timeout(HANDSHAKE_S):
                transport, _ = await asyncio.get_running_loop().create_connection(
                    lambda: stream, broker.host, broker.port, ssl=broker.tls
                )
                stack.callback(transport.abort)
                await self._log_in(stream, will)
                await self._subscribe(stream)
            self._stream = stream  # until the next: once it is closed, the link is down
            try:
                self.on_up()
                await _keep_alive(stream)
            except asyncio.CancelledError:
                await _leave(stream, will)
                raise

    async def _log_in(self, stream: Framing, will: Packet | None) -> None:
        flags, fields = CLEAN_SESSION, [self.client_id.encode()]
        if will is not None:
            flags |= HAS_WILL | min(will.qos, 1) << 3
            fields += [will.topic.encode(), will.payload]
        if self.username is not None:
            flags |= HAS_USER if self.password is None else HAS_USER | HAS_PASSWORD
            fields += [each.encode() for each in (self.username, self.password) if each is not None]
        head = _MQTT_311 + bytes([flags]) + KEEPALIVE_S.to_bytes(2)
        stream.write(framed(mqtt.CONNECT, head + b"".join(map(prefixed, fields))))
        if code := int.from_bytes((await _answer(stream, mqtt.CONNACK))[1:2]):
            raise ConnectionRefusedError(f"Connection Refused: {_REFUSALS.get(code, code)}")

    async def _subscribe(self, stream: Framing) -> None:
        if not self.subscriptions:
            return
        at_qos_1 = b"".join(prefixed(topic.encode()) + b"\x01" for topic in self.subscriptions)
        stream.write(framed(mqtt.SUBSCRIBE, (1).to_bytes(2) + at_qos_1))
        granted = (await _answer(stream, mqtt.SUBACK))[2:]
        for topic, level in zip_longest(self.subscriptions, granted, fillvalue=_REFUSED):
            if level == _REFUSED:
                raise PermissionError(f"the broker refused the subscription to {topic}")


async def _answer(stream: Framing, expected: int | None) -> bytes:
    kind, body = await stream.answers.get()
    if kind == mqtt.CLOSED:
        raise ConnectionError(_LOST)
    if kind != expected:
        raise ConnectionError("what answers at the broker's address does not speak MQTT 3.1.1")
    return body


async def _keep_alive(stream: Framing) -> NoReturn:
    while True:
        with suppress(TimeoutError):
            async with asyncio.timeout(KEEPALIVE_S / 4):
                await _answer(stream, None)
        # A socket that is closed reports nothing for as long as it holds unsent bytes.
        if time.monotonic() - stream.read_at_s >= 2 * KEEPALIVE_S or stream.transport.is_closing():
            raise ConnectionError(_LOST)
        if time.monotonic() - min(stream.read_at_s, stream.written_at_s) >= 0.75 * KEEPALIVE_S:
            stream.write(framed(mqtt.PINGREQ))


async def _leave(stream: Framing, will: Packet | None) -> None:
    """A broker discards the will of a client that leaves in order, so say it first."""
    if will is not None:
        stream.publish(will.topic, will.payload, qos=0)
    stream.write(framed(mqtt.DISCONNECT))
    stream.transport.close()
    with suppress(TimeoutError):
        async with asyncio.timeout(1.0):
            await stream.answers.get()
