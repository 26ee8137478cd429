"""Reads a `.db3` file, which is what `rosbags` and ROS before Iron write unless told otherwise."""

import sqlite3
import struct
from collections.abc import Generator
from contextlib import closing

from paddock_bags.read.storage import UNDEFINED, Definition, Storage, Stored, Stream
from paddock_core.errors import InputError


class SqliteFile(Storage):
    def __iter__(self) -> Generator[Stored, None, None]:
        # A recorder that was killed leaves its last messages in a log, which `immutable` ignores.
        log = self.file.with_name(f"{self.file.name}-wal")
        mode = "mode=ro" if log.exists() and log.stat().st_size else "immutable=1"
        address = f"{self.file.resolve().as_uri()}?{mode}"
        try:
            with closing(sqlite3.connect(address, uri=True)) as database:
                # Without this, SQLite refuses a whole file that is shorter than its header says.
                database.execute("PRAGMA writable_schema = ON")
                self._read_streams(database)
                # Converters write topic by topic. A file that is cut may have lost its index.
                order = " ORDER BY timestamp, id" if self._is_whole() else ""
                yield from database.execute(
                    "SELECT topic_id, 0, CAST(timestamp AS INTEGER), CAST(timestamp AS INTEGER),"
                    " CAST(data AS BLOB) FROM messages WHERE timestamp NOT NULL AND data NOT NULL"
                    + order
                )
        except sqlite3.Error as error:
            if not self.streams:
                raise InputError(
                    f"{self.file}: not a rosbag2 database, or too damaged to read ({error}); "
                    "if ROS can read it, make it MCAP with `ros2 bag convert`"
                ) from error
            self.cut_short = True

    def _is_whole(self) -> bool:
        """By the size and count of pages that its header gives."""
        with self.file.open("rb") as file:
            page_bytes, pages = struct.unpack(">16xH10xI", file.read(32))
        return bool(pages * page_bytes <= self.file.stat().st_size)

    def _read_streams(self, database: sqlite3.Connection) -> None:
        described = {}
        if database.execute("PRAGMA table_info(message_definitions)").fetchall():
            rows = database.execute(
                "SELECT topic_type, encoding, encoded_message_definition FROM message_definitions"
            )
            described = {
                name: Definition(name, how, str(text).encode()) for name, how, text in rows
            }
        rows = database.execute("SELECT id, name, type, serialization_format FROM topics")
        for number, topic, kind, encoding in rows:
            definition = described.get(kind, Definition(kind, UNDEFINED, b""))
            self.streams[number] = Stream(str(topic), encoding, definition)
