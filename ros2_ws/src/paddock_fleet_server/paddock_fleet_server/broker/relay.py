"""Lets a vehicle have two connections with one login, as NVIDIA's Isaac mission client needs.

Mosquitto 2.0 either makes the user name the client id, so that a login has one connection, or lets
any client throw out any other by asking for its id. So for a dialect with `two_connections`
this program takes the carts' port. It gives a connection that has no will the cart's second login,
and passes on the rest.
"""

import asyncio
import logging
import socket
import ssl
from contextlib import closing, suppress
from dataclasses import dataclass

from paddock_core.network import copy_stream
from paddock_fleet_protocol.framing import CONNECT, framed, prefixed, read_length
from paddock_fleet_protocol.link import HAS_USER, HAS_WILL
from paddock_fleet_server.broker.mosquitto import RESTART_PAUSE_S
from paddock_fleet_server.broker.rules import SECOND_LOGIN
from paddock_fleet_server.spawning import spawn
from paddock_fleet_server.tls import Certificate

log = logging.getLogger(__name__)

_HANDSHAKE_S = 10.0
_BEAT_S, _BEAT_WAIT_S = 0.5, 1.0
# Counted in seconds that the server itself has run. A start on a busy machine takes longer.
_STALLED_AFTER, _START_WITHIN = 5, 30
_LONGEST_CONNECT_BYTES = 2**17
_MQTT_5 = 5


@dataclass(frozen=True, slots=True)
class Connect:
    """A CONNECT packet after its fixed header, cut round the user name."""

    before: bytes
    user: bytes
    after: bytes
    client_id: bytes
    has_will: bool

    @staticmethod
    def parse(body: bytes) -> "Connect":
        """IndexError or ValueError if it is none, or names no user."""
        _, at = _string(body, 0)
        level, flags, at = body[at] & 0x7F, body[at + 1], at + 4
        if not flags & HAS_USER:
            raise ValueError("no user name")
        client_id, at = _string(body, _past_properties(body, at, level))
        if flags & HAS_WILL:
            _, at = _string(body, _past_properties(body, at, level))
            _, at = _string(body, at)
        user, end = _string(body, at)
        return Connect(body[:at], user, body[end:], client_id, bool(flags & HAS_WILL))

    def as_user(self, user: bytes) -> bytes:
        return self.before + prefixed(user) + self.after


class Relay:
    def __init__(self, broker_port: int) -> None:
        self._broker_port = broker_port
        self._holders: dict[bytes, Connect] = {}  # of each login that is in use

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        ends = OSError, EOFError, ValueError, OverflowError
        with closing(writer), suppress(*ends):
            async with asyncio.timeout(_HANDSHAKE_S):
                body = await _read_connect(reader)
                answers, broker = await asyncio.open_connection("127.0.0.1", self._broker_port)
            connect, login = None, b""
            with suppress(IndexError, ValueError):  # the broker says what is wrong with it
                connect = Connect.parse(body)
                login = self._login_for(connect)
                body = connect.as_user(login)
            sending = asyncio.create_task(copy_stream(reader, broker))
            try:
                broker.write(framed(CONNECT, body))
                writer.write(connack := await answers.readexactly(4))
                if connect is not None and connack[3] == 0:
                    self._holders[login] = connect
                await copy_stream(answers, writer)
            finally:
                sending.cancel()
                broker.close()
                if login in self._holders and self._holders[login] is connect:
                    del self._holders[login]

    def _login_for(self, connect: Connect) -> bytes:
        """A vehicle has one will, so a second connection with a will takes the first's place."""
        first, second = connect.user, connect.user + SECOND_LOGIN.encode()
        if connect.has_will or first.count(b".") != 1:
            return first
        for login in (first, second):
            if (
                login in self._holders
                and self._holders[login].client_id == connect.client_id != b""
            ):
                return login
        return first if second in self._holders and first not in self._holders else second


async def _read_connect(reader: asyncio.StreamReader) -> bytes:
    head = await reader.readexactly(2)
    while head[-1] & 0x80 and len(head) < 5:
        head += await reader.readexactly(1)
    if head[0] != CONNECT or head[-1] & 0x80:
        raise ValueError("no CONNECT")
    if (length := read_length(head, 1)[0]) > _LONGEST_CONNECT_BYTES:
        raise ValueError("too long")
    return await reader.readexactly(length)


def _string(data: bytes, at: int) -> tuple[bytes, int]:
    end = at + 2 + int.from_bytes(data[at : at + 2])
    if end > len(data):
        raise ValueError("cut short")
    return data[at + 2 : end], end


def _past_properties(data: bytes, at: int, level: int) -> int:
    return sum(read_length(data, at)) if level == _MQTT_5 else at


async def serve(
    listener: socket.socket, broker_port: int, certificate: Certificate | None, beats: socket.socket
) -> None:
    """It sends a byte to `beats` twice a second, as a sign of life."""
    # It would log each client that goes away in the middle of something.
    logging.getLogger("asyncio").setLevel(logging.CRITICAL)
    tls = None
    if certificate:
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        tls.load_cert_chain(certificate.chain, certificate.key)
    server = await asyncio.start_server(
        Relay(broker_port).serve,
        sock=listener,
        backlog=1024,
        ssl=tls,
        ssl_handshake_timeout=_HANDSHAKE_S if tls else None,
    )
    async with server:
        while True:
            beats.send(b".")
            await asyncio.sleep(_BEAT_S)


class RelayProcess:
    """Keeps the relay running in a process of its own, so that what passes it holds up no stop."""

    def __init__(
        self, listener: socket.socket, broker_port: int, certificate: Certificate | None
    ) -> None:
        self._arguments, self.up = (listener, broker_port, certificate), asyncio.Event()

    async def run(self) -> None:
        """Every cart's link goes through it, so one that has ended or stalls is replaced."""
        while True:
            try:
                log.error("the relay before the broker %s; starting it again", await self._fate())
            except OSError as error:
                log.error("the relay before the broker cannot be started: %s", error)
            await asyncio.sleep(RESTART_PAUSE_S)

    async def _fate(self) -> str:
        ours, theirs = socket.socketpair()
        with theirs:
            beats, unused = await asyncio.open_connection(sock=ours)
            process, patience = spawn(serve, *self._arguments, theirs), _START_WITHIN
        try:
            while patience and not beats.at_eof():
                patience -= 1
                with suppress(TimeoutError):
                    if await asyncio.wait_for(beats.read(4096), _BEAT_WAIT_S):
                        patience = _STALLED_AFTER
                        self.up.set()
            return "has ended" if beats.at_eof() else "stalls"
        finally:
            self.up.clear()
            unused.close()
            process.kill()
            process.join()
