"""Keeps emergency stops in a local file until the database has them. Calls here block."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

import msgspec
from sqlalchemy import Engine, select, update

from paddock_core.errors import InputError
from paddock_fleet_protocol.ids import BROADCAST
from paddock_fleet_server.domain.records import CartRecord, CommandRecord
from paddock_fleet_server.storage import tables
from paddock_fleet_server.storage.store import write_records

log = logging.getLogger(__name__)
VERSION = 1


class _Version(msgspec.Struct):
    version: int


class _Line(_Version):
    commands: Sequence[CommandRecord]


class Journal:
    """One line for each stop, in one file for each facility."""

    def __init__(self, folder: Path, facility: str) -> None:
        self.path = folder / f"stops-{facility}.jsonl"
        self.path.touch()
        descriptor = os.open(folder, os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)

    def append(self, commands: Sequence[CommandRecord], afresh: bool = False) -> None:
        """`afresh` drops the lines before, which the database must have by now."""
        with self.path.open("wb" if afresh else "ab") as file:
            # The line break comes first, so that a line cut short by a full disk spoils no other.
            file.write(b"\n" + msgspec.json.encode(_Line(VERSION, commands)))
            file.flush()
            os.fsync(file.fileno())

    def replay(self, engine: Engine) -> None:
        """Store the stops that the last run could not, and mark their carts as stopped."""
        commands, carts = tables.commands.c, tables.carts.c
        with engine.begin() as connection:
            for line in self._lines():
                first = line.commands[0]
                same = (commands.facility == first.facility) & (commands.id == first.id)
                if connection.scalar(select(commands.id).where(same).limit(1)):
                    continue
                write_records(connection, line.commands)
                for stop in line.commands:
                    this = (carts.facility == stop.facility) & (carts.id == stop.cart)
                    stopped = update(tables.carts).where(this).values(stopped=True)
                    if stop.cart != BROADCAST and not connection.execute(stopped).rowcount:
                        write_records(
                            connection, [CartRecord(stop.facility, stop.cart, None, True)]
                        )
        self.path.write_bytes(b"")

    def _lines(self) -> list[_Line]:
        lines = []
        for text in filter(None, self.path.read_bytes().split(b"\n")):
            try:
                version = msgspec.json.decode(text, type=_Version).version
            except msgspec.DecodeError:
                log.warning("%s: skipped a stop that was only partly written", self.path)
                continue
            if version != VERSION:
                raise InputError(f"{self.path} has version {version}; this server reads {VERSION}")
            lines.append(msgspec.json.decode(text, type=_Line))
        return lines
