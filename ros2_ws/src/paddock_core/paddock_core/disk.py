"""Writes that a kill, a full disk or a power cut cannot leave half done, and a folder's lock."""

import errno
import os
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType

# Windows has no fcntl. It also opens no folder, and syncs only a file that is open for writing.
_fcntl: ModuleType | None = None
with suppress(ImportError):
    _fcntl = import_module("fcntl")
# ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION, which mean that another program has it open.
_IN_USE = 5, 32
_IN_USE_FOR_S, _AGAIN_S = 2.0, 0.01
_FOR_EVER_S = 1e6


def write_whole(
    path: Path, text: str, draft: Path, mode: int = 0o666, synced: bool = False
) -> None:
    """A reader sees the old text or the new. If `synced`, the new outlasts a power cut."""
    try:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode)
        with os.fdopen(descriptor, "w", encoding="utf-8", newline="\n") as file:
            file.write(text)
        if synced:
            sync(draft)
        rename(draft, path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    if synced:
        sync(path.parent)


def rename(draft: Path, path: Path) -> Path:
    """Over any file at `path`. Windows renames nothing that is open, nor its folder.

    So close what is yours first. This waits for others, such as a reader or a virus scanner.
    """
    until_s = time.monotonic() + _IN_USE_FOR_S
    while True:
        try:
            return draft.replace(path)
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _IN_USE or time.monotonic() > until_s:
                raise
        time.sleep(_AGAIN_S)


def sync(*paths: Path) -> None:
    """Files then outlast a power cut, and so do the names in folders, except on Windows."""
    for path in paths:
        if _fcntl or not path.is_dir():
            descriptor = os.open(path, os.O_RDONLY if _fcntl else os.O_RDWR)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


@contextmanager
def locked(folder: Path, wait: bool = False) -> Iterator[None]:
    """Raises `BlockingIOError` if the folder is in use, unless told to `wait`.

    The lock follows a folder that is renamed, and ends with the process.
    """
    if not _fcntl:
        with _locked_elsewhere(folder, wait):
            yield
        return
    descriptor = os.open(f"{folder}/", os.O_RDONLY)  # with the slash, a file is refused
    try:
        _fcntl.flock(descriptor, _fcntl.LOCK_EX | (0 if wait else _fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _locked_elsewhere(folder: Path, wait: bool) -> Iterator[None]:
    """An open file inside the folder would forbid its renaming. SQLite locks on any system."""
    status = folder.stat()
    file = Path(tempfile.gettempdir(), f"paddock-{status.st_dev:x}-{status.st_ino:x}.lock")
    with closing(sqlite3.connect(file, _FOR_EVER_S * wait, check_same_thread=False)) as database:
        try:
            database.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            number = errno.EAGAIN if error.sqlite_errorname == "SQLITE_BUSY" else errno.EIO
            raise OSError(number, str(error), str(folder)) from error
        yield
    # Windows refuses this if the next holder has opened it already.
    with suppress(OSError):
        file.unlink()
