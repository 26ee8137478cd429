"""Writes a rosbag2 folder: MCAP files of five minutes, and their `metadata.yaml`."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from mcap.writer import Writer

from paddock_bags.record.bag_metadata import FileSpan, dump_metadata, qos_profiles, topic_entry
from paddock_bags.record.crash_safe_file import CrashSafeFile
from paddock_bags.run_folder import METADATA, replace_text
from paddock_core.disk import sync
from paddock_ros import cdr
from paddock_ros.channels import Topic

FILE_NS = 300 * 10**9
FLUSH_NS = 500_000_000
_schema = cache(cdr.schema)

Latched = Mapping[Topic[Any], tuple[bytes, int]]
"""The newest message of each latched topic, and when it came."""


class BagWriter:
    """Raises `OSError` when the disk fails. `abandon` then leaves what was flushed readable."""

    def __init__(
        self, folder: Path, topics: Sequence[Topic[Any]], latched: Latched, now_ns: int
    ) -> None:
        self.folder = folder
        self._latched = latched
        self._counts = dict.fromkeys(topics, 0)
        self._spans: list[FileSpan] = []
        self._closed_bytes = 0
        self._open_file(now_ns)

    @property
    def size_bytes(self) -> int:
        return self._closed_bytes + self._file.tell()

    def write(self, topic: Topic[Any], data: bytes, now_ns: int, published_ns: int) -> None:
        self._writer.add_message(self._channels[topic], now_ns, data, published_ns)
        self._counts[topic] += 1
        self._span.messages += 1
        self._span.end_ns = now_ns

    def tick(self, now_ns: int) -> None:
        if now_ns - self._span.start_ns >= FILE_NS:
            self._closed_bytes = self.size_bytes
            self.close()
            self._open_file(now_ns)
        # A clock that is set back must not hold up the flushing.
        elif abs(now_ns - self._flushed_ns) >= FLUSH_NS:
            self._flush(now_ns)

    def close(self) -> None:
        self._writer.finish()  # type: ignore[no-untyped-call]
        self._file.finish()
        self._write_metadata()

    def abandon(self) -> None:
        self._file.close()

    def release(self) -> None:
        """Until `resume`, so that the folder can be renamed on Windows too."""
        self._file.release()

    def resume(self, folder: Path) -> None:
        self.folder = folder
        self._file.resume(folder / self._span.name)

    def _open_file(self, now_ns: int) -> None:
        self._span = FileSpan(f"bag_{len(self._spans)}.mcap", now_ns, now_ns)
        self._spans.append(self._span)
        self._file = CrashSafeFile(self.folder / self._span.name)
        self._writer = Writer(self._file)
        self._writer.start(profile="ros2", library="paddock")
        schemas = {
            name: self._writer.register_schema(name, "ros2msg", _schema(name).encode())
            for name in dict.fromkeys(topic.codec.type_name for topic in self._counts)
        }
        self._channels = {
            topic: self._writer.register_channel(
                topic.name,
                "cdr",
                schemas[topic.codec.type_name],
                {"offered_qos_profiles": qos_profiles(topic.delivery)},
            )
            for topic in self._counts
        }
        # A repeat keeps its first time of publishing, by which a reader tells it from news.
        for topic, (data, published_ns) in self._latched.items():
            self.write(topic, data, now_ns, published_ns)
        self._flush(now_ns)
        sync(self.folder / self._span.name, self.folder)

    def _flush(self, now_ns: int) -> None:
        self._flushed_ns = now_ns
        self._writer.flush()  # type: ignore[no-untyped-call]
        self._write_metadata()

    def _write_metadata(self) -> None:
        counts = {topic_entry(topic): count for topic, count in self._counts.items()}
        replace_text(self.folder / METADATA, dump_metadata(self._spans, counts))
