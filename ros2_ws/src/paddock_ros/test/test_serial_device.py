import os
import queue
import select
import threading
import tty
from contextlib import contextmanager

import pytest

from paddock_ros.channels import Priority, Write
from paddock_ros.serial_device import SerialDevice

WAIT_S = 20


class Plug:
    """The far end of a pty that is linked at `path`."""

    def __init__(self, path):
        self.path = path
        self.far, self.near = os.openpty()
        tty.setraw(self.near)
        path.symlink_to(os.ttyname(self.near))

    def read(self, count):
        data = b""
        while len(data) < count and select.select([self.far], [], [], WAIT_S)[0]:
            data += os.read(self.far, count - len(data))
        return data

    def pull(self):
        self.path.unlink()
        os.close(self.far)
        os.close(self.near)


@contextmanager
def serving(path, on_close=b""):
    states, received, stop = queue.Queue(), queue.Queue(), threading.Event()
    device = SerialDevice(str(path), 115_200, states.put, received.put)
    thread = threading.Thread(target=device.serve, args=(stop, on_close))
    thread.start()
    try:
        yield device, lambda: states.get(timeout=WAIT_S), lambda: received.get(timeout=WAIT_S)
    finally:
        stop.set()
        thread.join()


@pytest.fixture
def plug(tmp_path):
    plug = Plug(tmp_path / "port")
    yield plug
    plug.pull()


def test_it_waits_for_a_port_and_survives_its_loss(tmp_path):
    path = tmp_path / "port"
    with serving(path) as (device, state, received):
        assert state().reason == f"{path}: No such file or directory"
        for word in (b"first", b"second"):
            plug = Plug(path)
            while not state().ok:
                pass
            os.write(plug.far, word)
            assert received() == word
            device.write(Write(word))
            assert plug.read(len(word)) == word
            plug.pull()
            assert not state().ok


def test_a_second_owner_is_refused_with_the_cause(plug):
    with serving(plug.path) as (_, first, _):
        assert first().ok
        with serving(plug.path) as (_, second, _):
            assert "another program has it open" in second().reason


def test_an_urgent_write_goes_out_twice(plug):
    with serving(plug.path) as (device, state, _):
        assert state().ok
        device.write(Write(b"Q0000", Priority.URGENT))
        assert plug.read(10) == b"Q0000Q0000"


def test_a_reader_that_stops_never_blocks_the_writer(plug):
    with serving(plug.path) as (device, state, _):
        assert state().ok
        for _ in range(300):
            device.write(Write(b"x" * 4096))
        assert "the other end has stopped reading" in state().reason


def test_the_farewell_is_the_last_thing_written(plug):
    with serving(plug.path, on_close=b"halt") as (device, state, _):
        assert state().ok
        device.write(Write(b"go"))
    device.write(Write(b"late"))
    assert plug.read(10) == b"gohalthalt"
