"""Finding the board among other serial devices, each on a pty."""

import os
import queue
import subprocess
import sys
import termios
import threading
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest
import serial
from serial.tools import list_ports

from paddock_cli.firmware_inputs import flashing_port
from paddock_core.errors import InputError
from paddock_core.settings.devices import SerialSettings
from paddock_ros.serial_device import SerialDevice
from paddock_ros.serial_wire import open_serial
from paddock_serial import port_finder
from paddock_serial.port_finder import PortFinder
from paddock_sim.pty_link import PtyLink

CH9102, CP2102 = (0x1A86, 0x55D4), (0x10C4, 0xEA60)
BOARD, SILENT = b"TLM:0.0,0.0,0.0,0.0,0.0,0.0,0,0\r\n", b""
LIDAR, RECEIVER = b"\xa5\x5a\x3a\x0a" + bytes(range(50)), b"$GNGGA,,,,,,0,00,99.99,,,,,,*56\r\n"
HOLD = "import os, sys; os.open(sys.argv[1], os.O_RDWR | os.O_NOCTTY); print(flush=True); input()"


class Hub:
    """Lists its devices as pyserial 3.5 does. Each repeats its bytes, heard or not."""

    def __init__(self, folder):
        self.folder, self.ids = folder, {}

    def comports(self):
        return [SimpleNamespace(device=path, vid=v, pid=p) for path, (v, p) in self.ids.items()]

    @contextmanager
    def plug(self, name, says, usb_id=CH9102):
        stop = threading.Event()

        def talk():
            while not stop.wait(0.01):
                link.write(says)

        with PtyLink(self.folder / name) as link:
            thread = threading.Thread(target=talk)
            thread.start()
            self.ids[str(link.link)] = usb_id
            try:
                yield link
            finally:
                del self.ids[str(link.link)]
                stop.set()
                thread.join()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    hub = Hub(tmp_path)
    monkeypatch.setattr(list_ports, "comports", hub.comports)
    return hub


@pytest.fixture
def listened(monkeypatch):
    paths, listen = [], port_finder.listen
    monkeypatch.setattr(port_finder, "listen", lambda *a: paths.append(a[0]) or listen(*a))
    return paths


def mode(link):
    with os.fdopen(os.open(link.link, os.O_RDONLY | os.O_NOCTTY), "rb") as port:
        return termios.tcgetattr(port)


def test_the_board_is_found_by_its_answer_and_no_device_is_disturbed(hub, listened):
    with ExitStack() as stack:
        flashing = stack.enter_context(hub.plug("ttyACM0", SILENT))
        lidar = stack.enter_context(hub.plug("ttyACM1", LIDAR))
        board = stack.enter_context(hub.plug("ttyACM2", BOARD))
        receiver = stack.enter_context(hub.plug("ttyUSB0", RECEIVER, CP2102))
        before = mode(lidar)
        assert PortFinder(SerialSettings()).find() == str(board.link)
        assert [link.read() for link in (flashing, lidar, board, receiver)] == [b""] * 4
        assert mode(lidar) == before
    assert str(receiver.link) not in listened


def test_each_port_that_is_not_the_board_is_named_and_then_left_alone(hub, listened):
    now_s = 0
    finder = PortFinder(SerialSettings(), lambda: now_s)
    with pytest.raises(OSError, match="no USB device has the board's id"):
        finder.find()
    with hub.plug("ttyACM0", SILENT) as flashing, hub.plug("ttyACM1", LIDAR) as lidar:
        for now_s in (0, 1, 3):  # noqa: B007
            with pytest.raises(OSError, match=r"ACM0 is silent; .*ACM1 sends something other"):
                finder.find()
    assert listened == [str(link.link) for link in (flashing, lidar, flashing)]
    with hub.plug("ttyACM1", BOARD) as board:
        assert finder.find() == str(board.link)


def test_a_port_that_another_program_has_is_not_read(hub):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        hub.plug("ttyACM0", BOARD) as link,
        subprocess.Popen([sys.executable, "-c", HOLD, link.link], **pipes) as other,
    ):
        other.stdout.readline()
        with pytest.raises(OSError, match=rf"is in use by .* \(pid {other.pid}\)"):
            PortFinder(SerialSettings()).find()
        other.communicate(b"\n")
        with serial.Serial(str(link.link), exclusive=True), pytest.raises(OSError, match="another"):
            PortFinder(SerialSettings()).find()


def test_two_boards_are_not_guessed_between(hub):
    two = pytest.raises(OSError, match=r"each of .*ACM0 and .*ACM1; set serial\.port")
    with hub.plug("ttyACM0", BOARD), hub.plug("ttyACM1", BOARD), two:
        PortFinder(SerialSettings()).find()


def test_a_pattern_finds_a_board_with_another_usb_id(hub):
    with hub.plug("[a]0", BOARD, CP2102) as board:
        assert PortFinder(SerialSettings(port=f"{hub.folder}/[a]*")).find() == str(board.link)


def test_a_board_that_comes_back_under_another_name_is_found_again(hub):
    states, received, stop = queue.Queue(), queue.Queue(), threading.Event()
    device = SerialDevice(PortFinder(SerialSettings()).find, 115_200, states.put, received.put)
    thread = threading.Thread(target=device.serve, args=(stop,))
    thread.start()
    try:
        for name, last in (("ttyACM0", b"1\r\n"), ("ttyACM1", b"0\r\n")):
            with hub.plug(name, BOARD[:-3] + last):
                while not states.get(timeout=60).ok:
                    pass
                while last not in received.get(timeout=60):
                    pass
            assert not states.get(timeout=60).ok
    finally:
        stop.set()
        thread.join()


def test_opening_never_gives_rts_without_dtr_which_would_reset_the_board(hub, monkeypatch):
    """A pty has no such lines, so this follows pyserial's requests, from Linux's own start."""
    lines, ioctl = [termios.TIOCM_DTR | termios.TIOCM_RTS], serial.serialposix.fcntl.ioctl

    def modem_ioctl(descriptor, request, *arguments):
        if request not in (termios.TIOCMBIS, termios.TIOCMBIC):
            return ioctl(descriptor, request, *arguments)
        bits = int.from_bytes(arguments[0], sys.byteorder)
        return lines.append(lines[-1] | bits if request == termios.TIOCMBIS else lines[-1] & ~bits)

    monkeypatch.setattr(serial.serialposix.fcntl, "ioctl", modem_ioctl)
    with hub.plug("ttyACM0", SILENT) as link, open_serial(str(link.link), 115_200):
        assert termios.TIOCM_RTS not in lines
        assert not lines[-1] & termios.TIOCM_RTS


def test_the_port_to_flash_is_the_only_free_one_that_is_not_the_link(hub):
    with hub.plug("ttyACM0", BOARD):
        with pytest.raises(InputError, match=r"USB port 1 .*ACM0 is port 2"):
            flashing_port(SerialSettings())
        with hub.plug("ttyACM1", SILENT) as first:
            assert flashing_port(SerialSettings()) == str(first.link)
            with hub.plug("ttyACM2", LIDAR), pytest.raises(InputError, match="name it"):
                flashing_port(SerialSettings())
