"""Clients that stall lose their connections, and keep no stop out."""

import resource
import socket
from contextlib import suppress
from multiprocessing.connection import wait

import pytest
from real_fleet import PATIENCE_S, TOKEN, Api, certify, until
from wire_cart import V2Cart, site_map

from paddock_fleet_server.api import connections, http
from paddock_fleet_server.api.routes import maps

STOP = "emergency_stop"
HALF_A_HEAD = b"GET /healthz HTTP/1.1\r\nHost: he"
HALF_A_LOGIN = b"POST /api/login HTTP/1.1\r\nHost: here\r\nContent-Length: 999\r\n\r\n{"
HALF_A_MAP = (
    "POST /api/facilities/east/maps/check HTTP/1.1\r\nHost: here\r\n"
    f"Authorization: Bearer {TOKEN}\r\nContent-Length: 99999\r\n\r\n{{"
).encode()


@pytest.fixture
def stall(cleanup):
    def connect(api, start):
        address = "127.0.0.1", int(api.url.rpartition(":")[2])
        connection = cleanup.enter_context(socket.create_connection(address, PATIENCE_S))
        with suppress(ConnectionError):
            connection.sendall(start)
        return connection

    return connect


def last_words(connection):
    said = b""
    with suppress(ConnectionResetError):
        while more := connection.recv(4096):
            said += more
    return said


@pytest.mark.parametrize("tls", [False, True])
def test_silent_connection_is_closed(serve, stall, monkeypatch, tmp_path, tls):
    monkeypatch.setattr(connections, "PATIENCE_S", 0.3)
    api = serve(certificate=certify(tmp_path / "tls") if tls else None).api
    stalled = [stall(api, start) for start in (b"", b"\x16\x03" if tls else HALF_A_HEAD)]
    assert [last_words(each) for each in stalled] == [b"", b""]


def test_uploads_that_stall_or_trickle_give_up_their_place(serve, stall, monkeypatch):
    monkeypatch.setattr(connections, "PATIENCE_S", 1.0)
    api = serve().api
    uploads = [stall(api, HALF_A_MAP) for _ in range(maps.MOST_WAITING)]

    def trickle_is_cut_off():
        try:
            uploads[0].sendall(b" ")
        except ConnectionError:
            return True
        return False

    until(trickle_is_cut_off)
    assert all(last_words(each).startswith(b"HTTP/1.1 408") for each in uploads[1:])
    assert api.post("maps", content=site_map(east=[(0, 0), (9, 0)])) == {"version": 1}


def test_long_reply_reaches_a_slow_reader_whole(serve, stall, monkeypatch):
    monkeypatch.setattr(connections, "PATIENCE_S", 1.0)
    api, body = serve().api, site_map(east=[(0, 0), (9, 0)]) + b" " * 4_000_000
    api.post("maps", content=body)
    head = f"GET /api/facilities/east/maps/1 HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer {TOKEN}"
    reader = stall(api, head.encode() + b"\r\n\r\n")
    reader.recv(1)
    last_words(stall(api, b""))  # by now the reader's time is up too
    assert last_words(reader).endswith(body)


@pytest.mark.parametrize("start", [b"", HALF_A_HEAD, HALF_A_LOGIN], ids=["mute", "head", "body"])
def test_stop_gets_in_past_more_stalled_clients_than_there_is_room_for(
    serve, stall, monkeypatch, start
):
    monkeypatch.setattr(connections, "PATIENCE_S", 3600)
    monkeypatch.setattr(http, "MOST_CONNECTIONS", 40)
    api = serve().api
    stalled = [stall(api, start) for _ in range(150)]
    assert api.post("commands", {"name": STOP})["state"] == "sent"
    until(lambda: len(wait(stalled, 0)) >= 150 - 40)
    assert {last_words(each) for each in wait(stalled, 0)} == {b""}
    # One whose head is not yet read waits in another list, and may give way before an older one.
    if start != HALF_A_LOGIN:
        assert last_words(stalled[0]) == b""


@pytest.mark.slow
def test_stop_goes_out_past_1050_silent_connections_with_1024_files(command, join, stall):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    server = command(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024)))
    until(server.api.healthy)
    cart = join(server.api, V2Cart, "c")
    for _ in range(1050):
        stall(server.api, b"")
    Api(server.api.url).give(cart, STOP)
    assert until(cart.names) == [STOP]
    server.terminate()
    (line,) = server.communicate(timeout=PATIENCE_S)[1].splitlines()
    assert "closing those that stall" in line
