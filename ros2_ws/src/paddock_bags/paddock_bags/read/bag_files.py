"""The files of a rosbag2 folder, as any recorder leaves them: their kinds and their order."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from shutil import disk_usage
from tempfile import TemporaryDirectory

import zstandard

from paddock_bags.read.mcap_file import MAX_RECORD_BYTES, McapFile
from paddock_bags.read.sqlite_file import SqliteFile
from paddock_bags.read.storage import Storage
from paddock_bags.run_folder import BAG
from paddock_core.errors import InputError

ZSTD = ".zstd"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
MAX_INFLATION = 1000
"""Beyond `MAX_RECORD_BYTES`, a compressed file may unpack to this many times its size."""
_BLOCK_BYTES = 2**20


def files_of(folder: Path) -> tuple[Path, ...]:
    """The MCAP files of a run or a bag by their numbers, or if it has none its SQLite files."""
    return files_of_kind(folder, ".mcap") or files_of_kind(folder, ".db3")


def files_of_kind(folder: Path, kind: str) -> tuple[Path, ...]:
    bag = folder / BAG if (folder / BAG).is_dir() else folder
    # macOS leaves `._name` beside each file that it copies to a memory stick.
    parts = {part for part in bag.iterdir() if part.name[0] != "." and part.is_file()}
    # `ros2 bag play` leaves an unpacked copy beside each compressed file.
    parts -= {part.with_name(part.name + ZSTD) for part in parts}
    files = (part for part in parts if kind_of(part) == kind)
    return tuple(sorted(files, key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(20), f.name)))


def kind_of(file: Path) -> str:
    return Path(file.name.lower().removesuffix(ZSTD)).suffix


@contextmanager
def opened(file: Path) -> Iterator[Storage]:
    """A file that is compressed whole is unpacked to a temporary one."""
    kind = SqliteFile if kind_of(file) == ".db3" else lambda at: McapFile(at, check_frames=False)
    if file.suffix.lower() != ZSTD:
        yield kind(file)
        return
    with TemporaryDirectory() as folder:
        _unpack(file, copy := Path(folder, file.stem))
        try:
            yield kind(copy)
        except InputError as error:
            raise InputError(str(error).replace(str(copy), str(file))) from error


def unpacked_message(data: bytes) -> bytes:
    """rosbag2 can compress each message. No CDR begins as a zstd frame does."""
    if not data.startswith(ZSTD_MAGIC):
        return data
    if zstandard.frame_content_size(data) > MAX_RECORD_BYTES:
        raise ValueError("it unpacks to over 256 MiB")
    return zstandard.decompress(data, MAX_RECORD_BYTES)


def first_time_ns(file: Path) -> float:
    # Whoever reads the file will say what is wrong with it.
    with suppress(InputError), opened(file) as storage, closing(iter(storage)) as messages:
        for _, _, logged_ns, _, _ in messages:
            return logged_ns
    return float("inf")


def _unpack(file: Path, copy: Path) -> None:
    try:
        most_bytes = max(file.stat().st_size * MAX_INFLATION, MAX_RECORD_BYTES)
        room_bytes = disk_usage(copy.parent).free * 0.9
        with file.open("rb") as source, copy.open("wb") as target:
            stream = zstandard.ZstdDecompressor().stream_reader(source, read_across_frames=True)
            while block := stream.read(_BLOCK_BYTES):
                if target.tell() > most_bytes:
                    raise InputError(f"{file}: it unpacks to over {MAX_INFLATION} times its size")
                if target.tell() > room_bytes:
                    raise InputError(
                        f"{file}: no room to unpack it in {copy.parents[1]}; set TMPDIR"
                    )
                target.write(block)
    except zstandard.ZstdError as error:
        raise InputError(f"{file}: cannot be unpacked: {error}") from error
    except OSError as error:
        raise InputError(f"{file}: cannot be unpacked: {error.strerror}") from error
