"""Keeps emergency stops in a local file until the database has them. Calls here block."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

import msgspec
from sqlalchemy import Engine, select, update

from paddock_core.disk import sync
from paddock_core.errors import InputError
from paddock_fleet_protocol.ids import BROADCAST
from paddock_fleet_server.data_folder import make_private
from paddock_fleet_server.domain.people.audit import entry_of_stop
from paddock_fleet_server.domain.records import CartRecord, CommandRecord
from paddock_fleet_server.storage import bulk, tables
from paddock_fleet_server.storage.store import write_records

log = logging.getLogger(__name__)
VERSION = 1
# Empty lines that a stop overwrites, so that it needs no free space. Each cart takes 250 bytes.
_ROOM = b"\n" * 2**20


class _Version(msgspec.Struct):
    version: int


class _Line(_Version):
    commands: Sequence[CommandRecord]


class StopLog:
    """One line for each stop, in one file for each facility."""

    def __init__(self, folder: Path, facility: str) -> None:
        self.path = folder / f"stops-{facility}.jsonl"
        make_private(self.path, create=True)
        sync(folder)
        self._used: int | None = None

    def append(self, commands: Sequence[CommandRecord], afresh: bool = False) -> None:
        """`afresh` drops the lines before, which the database must have by now."""
        # Between line breaks, so that a line cut short by a full disk spoils no other.
        line = b"\n" + msgspec.json.encode(_Line(VERSION, commands)) + b"\n"
        if self._used is None:
            self._used = len(self.path.read_bytes().rstrip(b"\n"))
        start = 0 if afresh else self._used
        self._write(start, line.ljust(self._used - start, b"\n"))
        self._used = start + len(line)

    def replay(self, engine: Engine) -> None:
        """Store and audit the stops that the last run could not, and mark their carts stopped."""
        facilities, carts, audit = tables.facilities.c, tables.carts.c, tables.audit.c
        with engine.begin() as connection:
            for line in self._lines():
                first = line.commands[0]
                entry = (audit.facility == first.facility) & (audit.id == first.id)
                if connection.scalar(select(audit.id).where(entry)) is None:
                    bulk.put(connection, tables.audit, [entry_of_stop(first)])
                # Commands are stored in order. The stop's own row may since have been deleted.
                stored = select(facilities.command_seq).where(facilities.name == first.facility)
                if (connection.scalar(stored) or 0) >= max(each.seq for each in line.commands) > 0:
                    continue
                write_records(connection, line.commands)
                for stop in line.commands:
                    this = (carts.facility == stop.facility) & (carts.id == stop.cart)
                    stopped = update(tables.carts).where(this).values(stopped=True)
                    if stop.cart != BROADCAST and not connection.execute(stopped).rowcount:
                        unknown = CartRecord(stop.facility, stop.cart, stopped=True)
                        write_records(connection, [unknown])
        self._write(0, _ROOM)
        os.truncate(self.path, len(_ROOM))
        self._used = 0

    def _write(self, start: int, data: bytes) -> None:
        with self.path.open("r+b") as file:
            file.seek(start)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())

    def _lines(self) -> list[_Line]:
        lines = []
        for text in filter(None, self.path.read_bytes().rstrip(b"\n").split(b"\n")):
            try:
                version = msgspec.json.decode(text, type=_Version).version
            except msgspec.DecodeError:
                log.warning("%s: skipped a stop that was only partly written", self.path)
                continue
            if version != VERSION:
                raise InputError(f"{self.path} has version {version}; this server reads {VERSION}")
            lines.append(msgspec.json.decode(text, type=_Line))
        return lines
