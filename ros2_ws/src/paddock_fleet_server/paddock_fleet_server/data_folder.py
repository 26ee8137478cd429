"""The folder of `--data`, and the secrets in it that only the server's user may read."""

import os
import secrets
import stat
from contextlib import suppress
from pathlib import Path

from paddock_core.disk import write_whole
from paddock_core.errors import InputError, os_errors_as

ADMIN_TOKEN_FILE, DATABASE_FILE = "admin-token", "database-address"


def prepare(folder: Path) -> None:
    with os_errors_as(f"--data {folder} cannot be a folder"):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"--data {folder}: this user may not write there")


def write_private(path: Path, text: str) -> None:
    """A reader sees the old file or the new one, never a part."""
    write_whole(path, text, path.with_name(f"{path.name}.new"), 0o600)


def make_private(path: Path, create: bool = False) -> None:
    """Also a file that an earlier version left open to all, in a folder that others may enter."""
    if create and not path.exists():
        # Closing a file that SQLite has open would release its locks.
        path.touch(0o600)
    with suppress(FileNotFoundError):
        found = path.stat()
        # Another user's file is shared on purpose, and its mode cannot be changed.
        if found.st_mode & 0o077 and found.st_uid == os.geteuid() and path.is_file():
            path.chmod(stat.S_IMODE(found.st_mode) & 0o700)


def note_database(folder: Path, address: str) -> None:
    """For a backup. `address` has no password, and is empty for the SQLite file in the folder."""
    if address != noted_database(folder):
        write_private(folder / DATABASE_FILE, address + "\n")


def noted_database(folder: Path) -> str | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        return (folder / DATABASE_FILE).read_text().strip()
    return None


def admin_token(folder: Path, given: str | None) -> str:
    """The token that was given, or else a random one that stays in the folder."""
    path = folder / ADMIN_TOKEN_FILE
    if given is None and not path.exists():
        write_private(path, secrets.token_hex(24) + "\n")
    make_private(path)
    token = (path.read_text("latin-1") if given is None else given).strip()
    if not (token and token.isascii() and token.isprintable()):
        source = path if given is None else "PADDOCK_ADMIN_TOKEN"
        raise InputError(f"{source} must hold one line of printable ASCII")
    return token
