"""A load of carts that costs little: one socket each, and bodies filled into byte templates.

Half of them speak v2.1 and half v1. They drive four loops at 10 Hz, 10 m apart, answer every
command, and connect again when they are cut off. The other fleet benchmarks use them.
"""

import json
import math
import random
import resource
import select
import socket
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from paddock_core.site.geodesy import LocalFrame, heading_of

FACILITY, HOST, PASSWORD, RATE_HZ = "bench", "127.0.0.1", "the-carts", 10
_FRAME, _COURSES, _RADIUS_M, _CORNERS = LocalFrame(37.1, 127.1), 4, 400.0, 500
_STEPS, _STEPS_APART = 8400, 33  # a step is 0.3 m
_TURNS = 20  # in each period, so that the load is even
_V2 = b'{"v":"2.1","msg_id":"%b%08x","boot_id":"%b","seq":%d,"ts":%d,"data":{%b}}'
_V1 = b'{"t":"%b","id":"m%d","n":%d,"ts":%d,%b}'
_V2_PLACE = b'"lat":%.7f,"lon":%.7f,"heading_deg":%.1f,"speed_mps":3.0,"course":"k%d"'
_V1_PLACE = b'"lat":%.7f,"lon":%.7f,"hd":%.1f,"sp":10.8,"bt":81,"cs":"k%d"'
_CONNACK, _PUBLISH_QOS_0, _PUBLISH_QOS_1, _SUBACK = 0x20, 0x30, 0x32, 0x90


def _place(course: int, lap: float) -> tuple[float, float, float]:
    angle = math.tau * lap
    x, y = _RADIUS_M * (3 * course + math.cos(angle)), _RADIUS_M * math.sin(angle)
    return *_FRAME.to_geodetic(x, y), heading_of(angle + math.pi / 2)


def site_map() -> bytes:
    features = [
        {
            "type": "Feature",
            "properties": {"kind": "course", "name": f"k{course}", "loop": True},
            "geometry": {
                "type": "LineString",
                "coordinates": [_place(course, n / _CORNERS)[1::-1] for n in range(_CORNERS)],
            },
        }
        for course in range(_COURSES)
    ]
    site = {"type": "FeatureCollection", "name": FACILITY, "origin": [_FRAME.lon, _FRAME.lat]}
    return json.dumps(site | {"features": features}).encode()


def text(value: bytes) -> bytes:
    return len(value).to_bytes(2) + value


def packet(kind: int, body: bytes) -> bytes:
    head, length = [kind], len(body)
    while length > 0x7F:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*head, length]) + body


def connect_packet(cart: str, will: bytes = b"") -> bytes:
    user = text(f"{FACILITY}.{cart}".encode())
    head = text(b"MQTT") + bytes([4, 0xCE if will else 0xC2, 0, 0])
    return packet(0x10, head + user + will + user + text(PASSWORD.encode()))


@dataclass(eq=False)
class _Cart:
    name: str
    v2: bool
    route: list[bytes]
    step: int
    boot: bytes = field(default_factory=lambda: random.randbytes(12).hex().encode())
    seq: int = 0
    link: socket.socket | None = None
    connection: bytes = b""
    unread: bytes = b""
    greeted: bool = False
    ready: bool = False
    retry_at_s: float = 0.0

    def __post_init__(self) -> None:
        home = f"fleet/v2/{FACILITY}/{self.name}" if self.v2 else f"cart/{FACILITY}/{self.name}"
        self.topics = {
            stream: text((f"{home}/up/{stream.decode()}" if self.v2 else f"{home}/up").encode())
            for stream in (b"position", b"ack", b"presence")
        }
        self.reads = [f"{home}/down/#", *[f"fleet/v2/{FACILITY}/all/down/#"] * self.v2]

    def body(self, stream: bytes, data: bytes, now_ms: int) -> bytes:
        seq = self.seq = self.seq + 1
        if self.v2:
            return _V2 % (self.boot, seq, self.boot, seq, now_ms, data)
        return _V1 % (stream[:3], seq, seq & 0xFFFF, now_ms // 1000, data)

    def presence(self, online: bytes) -> bytes:
        return b'"online":%b,"connection_id":"%b"' % (online, self.connection)


class Carts:
    """`heard[command id][cart]` is when it first came, and `names[command id]` what it was."""

    def __init__(self, port: int, count: int) -> None:
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        places = [[(*_place(k, n / _STEPS), k) for n in range(_STEPS)] for k in range(_COURSES)]
        routes = [[[form % each for each in k] for k in places] for form in (_V2_PLACE, _V1_PLACE)]
        self._carts = []
        for number in range(count):
            rank, course = divmod(number, _COURSES)
            route, step = routes[rank % 2][course], rank * _STEPS_APART
            self._carts.append(_Cart(f"c{number}", rank % 2 == 0, route, step))
        self._port, self._poll = port, select.epoll()
        self._by_descriptor: dict[int, _Cart] = {}
        self.driving, self.sent, self.headways, self.connections = True, 0, 0, 0
        self.heard: dict[str, dict[str, float]] = defaultdict(dict)
        self.names: dict[str, str] = {}
        self._cut, self._end = threading.Event(), threading.Event()

    @property
    def connected(self) -> int:
        return sum(cart.ready for cart in self._carts)

    def cut(self) -> None:
        """All lose their connection, and make a new one at the same moment."""
        self._cut.set()

    @contextmanager
    def running(self) -> Iterator["Carts"]:
        thread = threading.Thread(target=self._run, daemon=True)
        thread.start()
        try:
            yield self
        finally:
            self._end.set()
            thread.join()
            for cart in self._carts:
                self._close(cart)

    def _run(self) -> None:
        due_s, turn = time.monotonic(), 0
        self.cut()
        while not self._end.is_set():
            if self._cut.is_set():
                self._cut.clear()
                for act in (self._close, self._open):
                    for cart in self._carts:
                        act(cart)
            for descriptor, _ in self._poll.poll(max(0.0, due_s - time.monotonic())):
                self._attend(self._by_descriptor[descriptor])
            if (now_s := time.monotonic()) >= due_s:
                due_s = max(due_s + 1 / RATE_HZ / _TURNS, now_s - 1.0)
                turn, now_ms = (turn + 1) % _TURNS, time.time_ns() // 1_000_000
                for cart in self._carts[turn::_TURNS]:
                    cart.step += 1
                    if cart.ready and self.driving:
                        self._say(cart, b"position", cart.route[cart.step % _STEPS], now_ms)
                    elif cart.link is None and now_s >= cart.retry_at_s:
                        self._open(cart)

    def _open(self, cart: _Cart) -> None:
        link = cart.link = socket.socket()
        link.setblocking(False)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        link.connect_ex((HOST, self._port))
        self._by_descriptor[link.fileno()] = cart
        self._poll.register(link, select.EPOLLOUT)

    def _close(self, cart: _Cart) -> None:
        if cart.link is not None:
            cart.link.close()
        cart.link, cart.unread, cart.greeted, cart.ready = None, b"", False, False
        cart.retry_at_s = time.monotonic() + 1.0

    def _send(self, cart: _Cart, data: bytes) -> bool:
        with suppress(OSError):
            if cart.link is not None and cart.link.send(data) == len(data):
                return True
        self._close(cart)
        return False

    def _say(self, cart: _Cart, stream: bytes, data: bytes, now_ms: int) -> None:
        body = cart.topics[stream] + cart.body(stream, data, now_ms)
        self.sent += self._send(cart, packet(_PUBLISH_QOS_0, body))

    def _attend(self, cart: _Cart) -> None:
        if cart.link is None:
            return
        if not cart.greeted:
            self._poll.modify(cart.link, select.EPOLLIN)
            cart.greeted, cart.connection = True, random.randbytes(4).hex().encode()
            last = cart.body(b"", cart.presence(b"false"), 0) if cart.v2 else b'{"t":"off"}'
            will = cart.topics[b"presence"] + text(last)
            self._send(cart, connect_packet(cart.name, will))
            return
        try:
            data = cart.link.recv(16384)
        except OSError:
            data = b""
        if not data:
            self._close(cart)
            return
        data = cart.unread + data
        while len(data) > 2 and cart.link is not None:  # no packet here has over 16 KiB
            start, length = (2, data[1]) if data[1] < 0x80 else (3, data[1] & 0x7F | data[2] << 7)
            if len(data) < start + length:
                break
            self._take(cart, data[0], data[start : start + length])
            data = data[start + length :]
        cart.unread = data if cart.link else b""

    def _take(self, cart: _Cart, kind: int, body: bytes) -> None:
        now_ms = time.time_ns() // 1_000_000
        if kind == _PUBLISH_QOS_0 and b'"cid"' not in body and b'"command_id"' not in body:
            self.headways += b"/all/" not in body
        elif kind == _CONNACK:
            topics = b"".join(text(topic.encode()) + b"\1" for topic in cart.reads)
            self._send(cart, packet(0x82, b"\0\1" + topics))
        elif kind == _SUBACK:
            cart.ready = True
            self.connections += 1
            if cart.v2:
                self._say(cart, b"presence", cart.presence(b"true"), now_ms)
        elif kind in (_PUBLISH_QOS_0, _PUBLISH_QOS_1):
            at = 2 + int.from_bytes(body[:2])
            if kind == _PUBLISH_QOS_1:
                self._send(cart, b"\x40\x02" + body[at : at + 2])
                at += 2
            said = json.loads(body[at:])
            data = said.get("data", said)
            command_id = data["command_id" if cart.v2 else "cid"]
            self.names[command_id] = data["name" if cart.v2 else "cmd"]
            self.heard[command_id].setdefault(cart.name, time.monotonic())
            answer = b'"command_id":"%b","result":"done"' if cart.v2 else b'"cid":"%b","ok":true'
            self._say(cart, b"ack", answer % command_id.encode(), now_ms)
