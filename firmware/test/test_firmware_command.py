"""`scripts/firmware`: the cross-compiler, and the real stm32flash against a fake bootloader."""

import os
import select
import shutil
import struct
import subprocess
import threading
from contextlib import contextmanager
from functools import reduce
from operator import xor
from pathlib import Path

import pytest
import serial
from checkout import Checkout, system_environment

from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.settings.robot_yaml import dump_settings
from paddock_serial.flashed import Flashed
from paddock_sim.pty_link import PtyLink

pytestmark = pytest.mark.slow

FLASH, FLASH_BYTES, RAM = 0x08000000, 512 * 1024, 0x20000000
SECTORS_KIB = (0, 16, 32, 48, 64, 128, 256, 384, 512)
ACK = b"\x79"
GET, VERSION, IDENTITY, READ, GO, WRITE, ERASE = 0x00, 0x01, 0x02, 0x11, 0x21, 0x31, 0x44


class Bootloader:
    """The UART protocol of an STM32F407's ROM. As in real flash, a write only clears bits."""

    def __init__(self, link, stuck_at=None):
        self._port, self._stuck_at = link.fileno(), stuck_at
        self.flash, self.started_at, self.ended = bytearray(FLASH_BYTES), None, False

    def _take(self, length):
        data = b""
        while len(data) < length:
            if self.ended:
                raise EOFError
            if select.select([self._port], [], [], 0.05)[0]:
                data += os.read(self._port, length - len(data))
        return data

    def _take_address(self):
        data = self._take(5)
        assert reduce(xor, data) == 0
        return int.from_bytes(data[:4])

    def _answer(self, command):
        if command == GET:
            return bytes([7, 0x31, GET, VERSION, IDENTITY, READ, GO, WRITE, ERASE]) + ACK
        if command == VERSION:
            return b"\x31\0\0" + ACK
        if command == IDENTITY:
            return b"\x01\x04\x13" + ACK
        if command == ERASE:
            sectors = int.from_bytes(self._take(2)) + 1
            for sector in struct.unpack(f">{sectors}Hx", self._take(2 * sectors + 1)):
                start, end = (1024 * kib for kib in SECTORS_KIB[sector : sector + 2])
                self.flash[start:end] = b"\xff" * (end - start)
            return ACK
        offset = self._take_address() - FLASH
        if command == GO:
            self.started_at = FLASH + offset
            return ACK
        os.write(self._port, ACK)
        length = self._take(1)[0] + 1
        if command == READ:
            self._take(1)
            return ACK + self.flash[offset : offset + length]
        assert command == WRITE
        for at, byte in enumerate(self._take(length + 1)[:-1], offset):
            self.flash[at] &= 0xFF if at == self._stuck_at else byte
        return ACK

    def serve(self):
        try:
            assert self._take(1) == b"\x7f"
            os.write(self._port, ACK)
            while True:
                command, complement = self._take(2)
                assert command ^ complement == 0xFF
                os.write(self._port, ACK)
                os.write(self._port, self._answer(command))
        except EOFError:
            return


@contextmanager
def bootloader_on(link, **defects):
    bootloader = Bootloader(link, **defects)
    thread = threading.Thread(target=bootloader.serve)
    thread.start()
    try:
        yield bootloader
    finally:
        bootloader.ended = True
        thread.join()


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path / "a checkout")


@pytest.fixture
def link(tmp_path):
    with PtyLink(tmp_path / "port") as link:
        yield link


@pytest.fixture
def flash(checkout, link, tmp_path):
    """Runs the command on `link`, and gives its outcome and the states of RTS and DTR."""
    shim, log = tmp_path / "modem_lines.so", tmp_path / "modem_lines"
    source = Path(__file__).with_name("modem_lines.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-ldl", "-o", shim], check=True)
    wrapper = tmp_path / "bin/stm32flash"
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\nLD_PRELOAD={shim} exec {shutil.which("stm32flash")} "$@"\n')
    wrapper.chmod(0o755)
    log.touch()

    def flash(*options, patience_tenths=255):
        done = checkout.run(
            *("flash", link.link, *options),
            PATH=f"{wrapper.parent}:{os.environ['PATH']}",
            MODEM_LINES=str(log),
            MODEM_PATIENCE_TENTHS=str(patience_tenths),
        )
        return done, log.read_text().splitlines()

    return flash


def test_flash_builds_from_robot_yaml_verifies_starts_and_releases_both_lines(
    checkout, link, flash, tmp_path
):
    ours = changed(Settings(), {"vehicle.wheel_diameter_m": 0.07, "board.servo_pin": "PC6"})
    (tmp_path / "my robot.yaml").write_text(dump_settings(ours))
    with bootloader_on(link) as bootloader:
        done, lines = flash("--config=my robot.yaml")
    assert (done.returncode, done.stderr) == (0, "")
    assert Flashed.of(ours.vehicle, ours.board).line.encode() in bootloader.flash
    assert bootloader.flash.startswith(checkout.image.read_bytes())
    assert bootloader.started_at == FLASH
    assert lines == ["RTS DTR", "RTS -", "RTS DTR", "- DTR", "- DTR", "- -"]

    stack_top, reset = struct.unpack_from("<II", bootloader.flash)
    assert stack_top == RAM + 8192
    assert reset % 2 == 1
    assert FLASH < reset < FLASH + checkout.image.stat().st_size


def test_flash_fails_and_starts_nothing_if_a_byte_does_not_verify(link, flash):
    with bootloader_on(link, stuck_at=303) as bootloader:
        done, lines = flash()
    assert (done.returncode, bootloader.started_at, lines[-1]) == (1, None, "- -")
    assert "Failed to verify at address 0x0800012f" in done.stderr


def test_flash_names_the_right_port_when_no_bootloader_answers(flash):
    done, lines = flash(patience_tenths=1)
    assert (done.returncode, lines[-1]) == (1, "- -")
    assert "USB port 1" in done.stderr


def test_flash_leaves_a_port_alone_that_the_serial_bridge_holds(link, flash):
    with serial.Serial(str(link.link), exclusive=True):
        done, lines = flash()
    assert (done.returncode, lines, link.read()) == (2, [], b"")
    assert "another program has" in done.stderr


def test_bad_arguments_are_refused_before_the_build(checkout, tmp_path):
    for arguments, complaint in [
        ([], "usage:"),
        (["flash", "one", "two"], "usage:"),
        (["build", "--config"], "usage:"),
        (["build", "now"], "usage:"),
        (["flash", tmp_path / "absent"], "absent does not exist"),
        (["flash", checkout.board / "board.h"], "is not a serial port"),
    ]:
        done = checkout.run(*arguments)
        assert done.returncode == 2
        assert complaint in done.stderr
    assert not checkout.image.parent.exists()


def test_a_missing_compiler_is_named_with_its_packages(checkout, tmp_path):
    for program in ("bash", "dirname", "readlink"):
        (tmp_path / program).symlink_to(shutil.which(program))
    done = checkout.run("build", PATH=str(tmp_path))
    assert done.returncode == 2
    assert "apt-get install gcc-arm-none-eabi libnewlib-arm-none-eabi" in done.stderr


def test_the_image_has_no_heap_no_stdio_and_no_double_arithmetic(checkout):
    assert checkout.run("build").returncode == 0
    command = ["arm-none-eabi-nm", "-j", checkout.image.with_suffix(".elf")]
    names = subprocess.check_output(command, text=True, env=system_environment()).split()
    assert "pd_tick" in names
    assert [n for n in names if any(word in n for word in ("alloc", "printf", "aeabi_d"))] == []


def test_a_warning_fails_the_build_and_leaves_no_old_image(checkout):
    checkout.image.parent.mkdir()
    checkout.image.write_bytes(b"old")
    (checkout.board / "careless.c").write_text("char narrow(int wide) { return wide; }\n")
    done = checkout.run("build")
    assert done.returncode != 0
    assert "-Werror=conversion" in done.stderr
    assert not checkout.image.exists()


def test_a_conflict_fails_the_build_by_name_and_leaves_no_old_image(checkout):
    checkout.image.parent.mkdir()
    checkout.image.write_bytes(b"old")
    done = checkout.run("build", "--set", "board.echo_pin=PB15")
    assert (done.returncode, checkout.image.exists()) == (2, False)
    assert "board.servo_pin and board.echo_pin are both PB15" in done.stderr
