import http.client
import json
import queue
import socket
import threading
import urllib.error
import urllib.request
from contextlib import ExitStack, closing, suppress
from dataclasses import replace

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from paddock_core.errors import InputError
from paddock_core.settings.devices import TabletSettings
from paddock_tablet import page_server
from paddock_tablet.links import PAGE_JOINED, PAGE_LEFT, PAGE_RECEIVED, PageBytes
from paddock_tablet.offline_app import build_offline_app
from paddock_tablet.page_server import FULL, MAX_PAGES, UNPAIRED, PageServer, address, listen
from paddock_tablet.pairing import FREE_GUESSES, Gate, Pairing, load_pairing, write_new_pairing

PAIRING = Pairing("012345", "0f" * 16)


class Served:
    def __init__(self, file, stack):
        settings, stop = TabletSettings(pairing_file=str(file)), threading.Event()
        self.file, self.pairing, self.fed = file, write_new_pairing(file), queue.SimpleQueue()
        listener, self._stack = listen(settings), stack
        self.url = address(listener)
        self.server = PageServer(listener, settings, lambda *fed: self.fed.put(fed))
        thread = threading.Thread(target=self.server.serve, args=[stop])
        thread.start()
        stack.callback(thread.join)
        stack.callback(stop.set)
        self.thread, self.stop, self.place = thread, stop, listener.getsockname()

    def link(self, first, **options):
        url = f"ws{self.url[4:]}link"
        link = self._stack.enter_context(connect(url, proxy=None, close_timeout=0.1, **options))
        link.send(first)
        return link

    def paired(self):
        link = self.link(f"PAIR,{self.pairing.code}")
        assert link.recv() == f"PAIRED,{self.pairing.key}\n"
        channel, page = self.fed.get()
        assert channel is PAGE_JOINED
        return link, page

    def get(self, path):
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.url + path)


@pytest.fixture
def served(tmp_path):
    with ExitStack() as stack:
        yield Served(tmp_path / "pairing.json", stack)


def closing_words(link):
    with pytest.raises(ConnectionClosed) as closed:
        link.recv()
    return closed.value.rcvd.code, closed.value.rcvd.reason


def test_the_page_is_served_on_loopback_and_nothing_beside_it(served):
    assert served.url.startswith("http://127.0.0.1:")
    with served.get("") as page:
        assert b"default-src 'none'" in page.read()
    with pytest.raises(urllib.error.HTTPError, match="404"):
        served.get("../bridge.py")


def test_a_paired_page_is_heard_answered_and_missed(served):
    link, page = served.paired()
    link.send("STOP")
    assert served.fed.get() == (PAGE_RECEIVED, PageBytes(page, b"STOP\n"))
    served.server.send(PageBytes(page, "STATUS,é\n".encode()))
    assert link.recv() == "STATUS,é\n"
    link.close()
    assert served.fed.get() == (PAGE_LEFT, page)


@pytest.mark.parametrize(
    "first", ["START", "PAIR,", "PAIR," + "\u0661" * 6, b"\xff", "PAIR," + "0" * 32]
)
def test_nothing_from_an_unpaired_page_reaches_the_bridge(served, first):
    link = served.link(first)
    with suppress(ConnectionClosed):
        link.send("START")
    assert closing_words(link)[0] == UNPAIRED
    assert served.fed.empty()


def test_guessing_locks_out_codes_but_not_a_paired_page(served):
    wrong = f"PAIR,{(int(served.pairing.code) + 1) % 10**6:06}"
    for _ in range(FREE_GUESSES):
        assert closing_words(served.link(wrong)) == (UNPAIRED, "that is not the code")
    assert "too many" in closing_words(served.link(f"PAIR,{served.pairing.code}"))[1]
    assert served.link(f"PAIR,{served.pairing.key}").recv().startswith("PAIRED")


def test_a_day_of_guessing_tries_few_codes_and_a_pause_or_a_new_code_lets_the_owner_in():
    gate, day_s = Gate(), 86_400
    answers = [gate.refusal("PAIR,999999", PAIRING, second) for second in range(0, day_s, 5)]
    assert FREE_GUESSES < answers.count("that is not the code") < 40
    assert "--new" in gate.refusal("PAIR,012345", PAIRING, day_s)
    assert gate.refusal("pair, 012 345\r\n", PAIRING, day_s + 3840) is None
    for _ in range(FREE_GUESSES):
        gate.refusal("PAIR,999999", PAIRING, 2 * day_s)
    assert gate.refusal("PAIR,111111", Pairing("111111", "aa" * 16), 2 * day_s) is None


def test_a_new_code_cuts_off_a_page_that_is_open(served):
    link, page = served.paired()
    write_new_pairing(served.file)
    assert closing_words(link) == (UNPAIRED, "the car has a new pairing code")
    assert served.fed.get() == (PAGE_LEFT, page)


@pytest.mark.parametrize(
    ("host", "status"),
    [("car.example.org", 403), ("car.local", 200), ("car", 200), ("10.42.0.1", 200), ("[", 403)],
)
def test_a_public_name_that_was_pointed_at_the_car_gets_nothing(served, host, status):
    with closing(http.client.HTTPConnection(*served.place)) as connection:
        connection.request("GET", "/", headers={"Host": f"{host}:8780"})
        assert connection.getresponse().status == status


def test_a_new_code_needs_no_restart_and_no_code_lets_nobody_in(served):
    write_new_pairing(served.file)
    assert "new pairing code" in closing_words(served.link(f"PAIR,{served.pairing.key}"))[1]
    served.file.unlink()
    assert "paddock tablet code" in closing_words(served.link("PAIR,000000"))[1]


def test_a_page_of_another_origin_is_refused(served):
    with pytest.raises(InvalidStatus, match="403"):
        served.link(f"PAIR,{served.pairing.code}", origin="http://127.0.0.1:1")


def test_too_many_pages_and_too_long_a_message_are_refused(served):
    links = [served.paired()[0] for _ in range(MAX_PAGES)]
    assert closing_words(served.link(f"PAIR,{served.pairing.key}"))[0] == FULL
    links[0].send("x" * (page_server.MAX_MESSAGE_BYTES + 1))
    assert closing_words(links[0])[0] == 1009
    assert served.fed.get()[0] is PAGE_LEFT


def test_a_page_that_stops_reading_is_dropped(served, caplog):
    _, page = served.paired()
    sent = PageBytes(page, b"x" * 50_000)
    for _ in range(4 * page_server.MAX_UNSENT_MESSAGES):
        served.server.send(sent)
    assert served.fed.get() == (PAGE_LEFT, page)
    assert "stopped reading" in caplog.text


def test_a_connection_that_has_asked_for_nothing_does_not_hold_up_the_end(served):
    with socket.create_connection(served.place):
        served.paired()
        served.stop.set()
        served.thread.join(page_server._REQUEST_WITHIN_S / 2)
        assert not served.thread.is_alive()


def test_a_busy_port_gives_way_to_the_next_and_ten_are_named(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        settings = TabletSettings(page_port=busy.getsockname()[1])
        with listen(settings) as listener:
            assert listener.getsockname()[1] > settings.page_port
        monkeypatch.setattr(page_server, "_PORTS_TRIED", 1)
        with pytest.raises(InputError, match=r"busy; set tablet\.page_port"):
            listen(settings)
    with pytest.raises(InputError, match="is empty"):
        listen(replace(settings, page_host=""))


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"paddock_pairing": 2}, "version"), ({"code": 12345}, "6 digits"), ({"key": ""}, "32 hex")],
)
def test_a_pairing_file_is_private_and_a_bad_one_is_named(tmp_path, change, cause):
    pairing = write_new_pairing(file := tmp_path / "new/pairing.json")
    assert (load_pairing(file), file.stat().st_mode & 0o077) == (pairing, 0)
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(InputError, match=cause):
        load_pairing(file)


def test_the_offline_app_is_built_over_itself_but_not_over_other_files(tmp_path):
    build_offline_app(tmp_path / "app")
    first = {file.name: file.read_bytes() for file in (tmp_path / "app").iterdir()}
    build_offline_app(tmp_path / "app")
    assert first == {file.name: file.read_bytes() for file in (tmp_path / "app").iterdir()}
    assert all(f'"{name}"'.encode() in first["edition.js"] for name in first)
    with pytest.raises(InputError, match="holds other files"):
        build_offline_app(tmp_path)
