"""Keeps backups from filling their disk, on which the server may be writing too."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from paddock_core.disk import locked
from paddock_core.errors import InputError

_NAME = re.compile(r"fleet-\d{8}-\d{6}\.zip")
_SCRATCH_PREFIX, _IN_SCRATCH = ".paddock-", re.compile(r"backup|database(-\w+)?")
_SHARE_OF_DISK = 0.25
_RESERVE_BYTES, _RESERVE_SHARE = 10**9, 0.05  # the smaller of the two stays free


@dataclass(frozen=True, slots=True)
class Keep:
    """Of the backups in a folder. The newest stays whatever its size."""

    count: int = 14
    mb: float | None = None  # of all together; else a quarter of their disk


def backup_name(moment: datetime) -> str:
    return f"fleet-{moment:%Y%m%d-%H%M%S}.zip"


def rotate(newest: Path, keep: Keep) -> None:
    disk_bytes = shutil.disk_usage(newest.parent).total
    room = _SHARE_OF_DISK * disk_bytes if keep.mb is None else keep.mb * 1e6
    room -= newest.stat().st_size
    older = [path for path in _newest_first(newest.parent) if path != newest]
    for number, path in enumerate(older, 2):
        room -= path.stat().st_size
        if number > keep.count or room < 0:
            path.unlink()


def make_room(folder: Path, needed: int, rotating: bool) -> None:
    """If `rotating`, old backups go for it, but never the last, and none if that is not enough."""
    disk = shutil.disk_usage(folder)
    needed += min(_RESERVE_BYTES, round(_RESERVE_SHARE * disk.total))
    spare = {path: path.stat().st_size for path in _newest_first(folder)[1:] if rotating}
    free = disk.free
    if free + sum(spare.values()) < needed:
        raise InputError(
            f"{folder} has {free / 1e6:.0f} MB free, and a backup that does not fill the disk "
            f"needs {needed / 1e6:.0f} MB"
        )
    while free < needed:
        path, size = spare.popitem()
        path.unlink()
        free += size


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """On the disk of the result, so that it is moved into place whole or not at all."""
    with ExitStack() as held:
        with locked(folder, wait=True):
            _sweep(folder)
            made = tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=folder)
            path = Path(held.enter_context(made))
            held.enter_context(locked(path, wait=True))
        yield path


def _sweep(folder: Path) -> None:
    """What a backup or a restore that was killed has left. One that runs holds its lock."""
    for path in folder.glob(f"{_SCRATCH_PREFIX}{'?' * 8}"):
        with suppress(OSError), locked(path):
            if all(_IN_SCRATCH.fullmatch(each.name) for each in path.iterdir()):
                shutil.rmtree(path)


def _newest_first(folder: Path) -> list[Path]:
    return sorted((path for path in folder.iterdir() if _NAME.fullmatch(path.name)), reverse=True)
