"""The pty and its link."""

import os
import select
import subprocess
import sys

import pytest
import serial

from paddock_core.errors import InputError
from paddock_sim import pty_link
from paddock_sim.pty_link import PtyLink


@pytest.fixture
def link(tmp_path):
    with PtyLink(tmp_path / "uart") as opened:
        yield opened


@pytest.fixture
def client(link):
    """Opened as `cat` would: it neither flushes the port nor sets it up."""
    descriptor = os.open(link.link, os.O_RDWR | os.O_NOCTTY)
    yield descriptor
    os.close(descriptor)


def receive(descriptor, size):
    data = b""
    while len(data) < size:
        assert select.select([descriptor], [], [], 10)[0]
        data += os.read(descriptor, 4096)
    return data


def test_every_byte_passes_unchanged_both_ways_with_no_echo(link, client):
    every_byte = bytes(range(256))
    link.write(every_byte)
    assert receive(client, 256) == every_byte
    assert link.read() == b""
    os.write(client, every_byte)
    assert receive(link.fileno(), 256) == every_byte


def test_link_goes_on_close_unless_it_is_no_longer_ours(tmp_path):
    path = tmp_path / "uart"
    with PtyLink(path) as first:
        path.unlink()
        second = PtyLink(path)
    first.close()
    assert path.exists()
    second.close()
    assert not path.is_symlink()


def test_dangling_link_is_replaced(tmp_path):
    (tmp_path / "uart").symlink_to(tmp_path / "gone")
    with PtyLink(tmp_path / "uart") as link:
        assert link.link.is_char_device()


def test_link_older_than_the_pty_it_leads_to_is_replaced(tmp_path, link):
    leftover = tmp_path / "leftover"
    leftover.symlink_to(link.link.readlink())
    os.utime(leftover, (0, 0), follow_symlinks=False)
    with PtyLink(leftover):
        assert leftover.readlink() != link.link.readlink()


@pytest.mark.parametrize("name", ["uart", "file", "link to file", "folder", "missing/uart"])
def test_anything_else_at_the_path_is_refused_and_kept(tmp_path, link, name):
    (tmp_path / "file").write_text("precious")
    (tmp_path / "link to file").symlink_to(tmp_path / "file")
    (tmp_path / "folder").mkdir()
    before = {path: path.resolve() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match=name):
        PtyLink(tmp_path / name)
    assert {path: path.resolve() for path in tmp_path.iterdir()} == before


def test_writes_that_nobody_reads_never_block_and_are_counted(link, client, monkeypatch):
    monkeypatch.setattr(pty_link, "STALE_AFTER_S", 1000)
    for _ in range(1000):
        link.write(bytes(1000))
    kept = 1_000_000 - link.dropped_bytes
    assert 0 < kept < 100_000
    assert len(receive(client, kept)) == kept


def test_late_reader_gets_no_stale_lines(link, client, monkeypatch):
    link.write(b"old\r\n")
    assert select.select([client], [], [], 10)[0]
    link.write(b"")
    assert link.dropped_bytes == 0
    monkeypatch.setattr(pty_link, "STALE_AFTER_S", 0)
    link.write(b"new\r\n")
    assert receive(client, 5) == b"new\r\n"
    assert link.dropped_bytes == 5


def test_link_outlives_a_killed_client(link):
    script = (
        "import serial, signal, sys; port = serial.Serial(sys.argv[1], exclusive=True); "
        "port.write(b'hi'); signal.pause()"
    )
    with subprocess.Popen([sys.executable, "-c", script, link.link]) as process:
        try:
            assert receive(link.fileno(), 2) == b"hi"
        finally:
            process.kill()
    assert select.select([link], [], [], 0)[0] == []
    assert link.read() == b""
    with serial.Serial(str(link.link), timeout=10, exclusive=True) as port:
        link.write(b"again")
        assert port.read(5) == b"again"
