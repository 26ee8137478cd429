"""An MCAP file that is whole after every flush, so that a killed recorder needs no repair."""

import os
import time
from io import BytesIO
from pathlib import Path

from mcap.data_stream import RecordBuilder
from mcap.records import DataEnd, Footer
from mcap.writer import MCAP0_MAGIC

from paddock_core.disk import rename

_SYNC_EVERY_S = 0.3


def _seal() -> bytes:
    """The ending of a file that has no index."""
    records = RecordBuilder()
    DataEnd(data_section_crc=0).write(records)
    Footer(summary_start=0, summary_offset_start=0, summary_crc=0).write(records)
    return bytes(records.end() + MCAP0_MAGIC)  # type: ignore[no-untyped-call]


SEAL = _seal()


class CrashSafeFile(BytesIO):
    """Gathers the MCAP writer's bytes. `flush` puts them, and a new seal, over the old seal."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        # It takes its name with the first seal, so that a kill leaves no empty file behind.
        self._path, self._draft = path, path.with_suffix(".new")
        self._file = self._draft.open("xb", buffering=0)
        self._stored = 0
        self._synced_at_s = time.monotonic()

    def tell(self) -> int:
        return self._stored + super().tell()

    def flush(self) -> None:
        first = not self._stored
        self._store(SEAL)
        if first:
            self.release()
            self.resume(rename(self._draft, self._path))
        # A power cut comes in real time, so a simulator that runs faster need not wait as often.
        if time.monotonic() - self._synced_at_s >= _SYNC_EVERY_S:
            self._synced_at_s = time.monotonic()
            os.fsync(self._file.fileno())

    def release(self) -> None:
        """Until `resume`. Windows renames no file that is open."""
        self._file.close()

    def resume(self, path: Path) -> None:
        self._file = path.open("r+b", buffering=0)

    def finish(self) -> None:
        """Store the writer's own ending, which holds the index."""
        self._store(b"")
        os.fsync(self._file.fileno())
        self.close()

    def close(self) -> None:
        self._file.close()
        super().close()

    def _store(self, ending: bytes) -> None:
        data = self.getvalue()
        try:
            self._write_at_end(data + ending)
        except OSError:
            # The old seal's place is already allotted, so it fits even on a full disk.
            self._file.truncate(self._stored + len(SEAL))
            self._write_at_end(SEAL)
            raise
        self._stored += len(data)
        self.seek(0)
        self.truncate()

    def _write_at_end(self, data: bytes) -> None:
        self._file.seek(self._stored)
        rest = memoryview(data)
        while rest:
            rest = rest[self._file.write(rest) :]
