"""One file that holds all that a server keeps, taken while it runs. Calls here block."""

import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec
from sqlalchemy import URL, NullPool, create_engine, inspect, select, text
from sqlalchemy.exc import DBAPIError

from paddock_core.disk import sync
from paddock_core.errors import InputError
from paddock_core.processes import ended_with_parent
from paddock_fleet_protocol.ids import client_id
from paddock_fleet_server import data_folder
from paddock_fleet_server.storage import rotation
from paddock_fleet_server.storage.database import (
    cause,
    database_address,
    open_database,
    without_password,
)
from paddock_fleet_server.storage.sqlite import make_database_private
from paddock_fleet_server.storage.tables import credentials, tokens, users

VERSION = 1
_MANIFEST, _DATABASE = "paddock-backup.json", "database"
# The broker's other files are written anew at each start.
_KEPT = re.compile(r"admin-token|logout-\w+|stops-[\w-]+\.jsonl|broker/(tls-)?port")

_SIZES = {
    "sqlite": "SELECT (page_count - freelist_count) * page_size "
    "FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
    "postgresql": "SELECT pg_database_size(current_database())",
}
_COPIES = 1.5  # the plain one, and the compressed one beside it
_STEPS_BETWEEN_SIGNALS = 100_000


class _Manifest(msgspec.Struct):
    version: int
    engine: str = ""


@dataclass(frozen=True, slots=True)
class Restored:
    """Who can log in, as of the backup. Nothing tells which of them were shut out since."""

    taken: datetime
    accounts: list[str]
    carts: list[str]


def servers_database(data: Path, hints: Iterable[str | None]) -> str | None:
    """The one that the server in `data` last used. A hint that names it may bring its password."""
    with _explained(f"cannot read --data {data}"):
        noted = data_folder.noted_database(data)
    given = [hint for hint in hints if hint]
    if noted is None:
        return next(iter(given), None)
    same = (hint for hint in given if without_password(database_address(hint, data)) == noted)
    return next(same, noted or None)


def back_up(
    data: Path, database: str | None, output: Path, keep: rotation.Keep | None = None
) -> Path:
    """`output` is a new file, or a folder, in which only the backups to `keep` then stay."""
    address = database_address(database, data)
    if rotating := output.is_dir():
        output /= rotation.backup_name(datetime.now())
    if output.exists():
        raise InputError(f"{output} is there already; a backup replaces no file")
    if not data.is_dir():
        raise InputError(f"--data {data} is no folder")
    if not _tables(address):
        raise InputError(f"there is no fleet database at {address}")
    with _explained(f"cannot write {output}"), rotation.scratch(output.parent) as scratch:
        rotation.make_room(output.parent, round(_COPIES * _size(address)), rotating)
        # Before the database: a stop leaves the stop log only once the database has it.
        paths = (path.relative_to(data).as_posix() for path in data.glob("**/*"))
        files = {name: (data / name).read_bytes() for name in paths if _KEPT.fullmatch(name)}
        snapshot, draft = scratch / _DATABASE, scratch / "backup"
        if address.drivername == "sqlite":
            with closing(sqlite3.connect(str(address.database))) as connection:
                # Python handles a signal only when it runs.
                connection.set_progress_handler(lambda: 0, _STEPS_BETWEEN_SIGNALS)
                connection.execute("VACUUM INTO ?", [str(snapshot)])
        else:
            _postgresql("pg_dump", address, "--format=custom", "--compress=0", f"--file={snapshot}")
        draft.touch(0o600)
        with draft.open("wb") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                manifest = _Manifest(VERSION, address.get_backend_name())
                archive.writestr(_MANIFEST, msgspec.json.encode(manifest))
                archive.write(snapshot, _DATABASE)
                for name, content in files.items():
                    archive.writestr(name, content)
            file.flush()
            os.fsync(file.fileno())
        draft.rename(output)
        sync(output.parent)
        if rotating:
            rotation.rotate(output, keep or rotation.Keep())
    return output


def restore(backup: Path, data: Path, database: str | None) -> Restored:
    """Into a folder and a database that hold no server yet. The database is then migrated."""
    address = database_address(database, data)
    with _explained(f"cannot restore {backup}"), ZipFile(backup) as archive:
        _check(archive, address)
        files = {name: archive.read(name) for name in archive.namelist() if _KEPT.fullmatch(name)}
        if _tables(address) or any((data / name).exists() for name in files):
            raise InputError(
                f"{address} or {data} holds a server's data, and a restore replaces none; "
                "give an empty database and a new --data"
            )
        data_folder.prepare(data)
        with rotation.scratch(data) as scratch:
            snapshot = archive.extract(_DATABASE, scratch)
            if address.drivername == "sqlite":
                make_database_private(Path(snapshot))
                shutil.move(snapshot, str(address.database))
            else:
                options = "--single-transaction", "--no-owner", "--no-privileges"
                _postgresql("pg_restore", address, *options, snapshot)
        for name, content in files.items():
            (data / name).parent.mkdir(mode=0o700, exist_ok=True)
            (data / name).touch(0o600)
            (data / name).write_bytes(content)
        if database:
            data_folder.note_database(data, without_password(address))
        taken = datetime(*archive.getinfo(_MANIFEST).date_time)
    engine = open_database(database, data)
    try:
        with engine.connect() as connection:
            programs = select(tokens.c.name).where(tokens.c.expires_ms.is_(None))
            accounts = sorted(connection.scalars(select(users.c.name).union(programs)))
            carts = connection.execute(select(credentials.c.facility, credentials.c.cart)).all()
    finally:
        engine.dispose()
    return Restored(taken, accounts, sorted(client_id(*each) for each in carts))


def _check(archive: ZipFile, address: URL) -> None:
    if not {_MANIFEST, _DATABASE} <= set(archive.namelist()):
        raise InputError(f"{archive.filename} is no backup of a Paddock fleet server")
    manifest = msgspec.json.decode(archive.read(_MANIFEST), type=_Manifest)
    if manifest.version != VERSION:
        raise InputError(
            f"{archive.filename} has version {manifest.version}; this Paddock reads {VERSION}"
        )
    if manifest.engine != address.get_backend_name():
        raise InputError(
            f"{archive.filename} holds a {manifest.engine} database, and {address} is none"
        )


def _tables(address: URL) -> list[str]:
    if address.drivername == "sqlite" and not Path(str(address.database)).exists():
        return []
    try:
        return inspect(create_engine(address, poolclass=NullPool)).get_table_names()
    except DBAPIError as error:
        raise InputError(f"the database {address} cannot be used: {cause(error)}") from error


def _size(address: URL) -> int:
    with create_engine(address, poolclass=NullPool).connect() as connection:
        return int(connection.scalars(text(_SIZES[address.get_backend_name()])).one())


def _postgresql(name: str, address: URL, *arguments: str) -> None:
    program = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), f"{sys.prefix}/bin"]))
    if program is None:
        raise InputError(f"{name} is not installed: install PostgreSQL's client programs")
    # Other users can read a command line.
    password = address.password or address.query.get("password")
    secret = {"PGPASSWORD": str(password)} if password else {}
    done = subprocess.run(
        [program, "--no-password", f"--dbname={without_password(address)}", *arguments],
        env=os.environ | secret,
        capture_output=True,
        text=True,
        preexec_fn=ended_with_parent(signal.SIGKILL),
    )
    if done.returncode:
        raise InputError(done.stderr.strip())


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, msgspec.DecodeError) as error:
        raise InputError(f"{failure}: it is damaged, or no backup ({error})") from error
    except DBAPIError as error:
        raise InputError(f"{failure}: {cause(error)}") from error
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"{failure}: {getattr(error, 'strerror', None) or error}") from error
