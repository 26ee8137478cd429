"""Opens the database and brings it to today's version."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, Engine, create_engine, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError

from paddock_core.errors import InputError
from paddock_fleet_server.storage import sqlite

_MIGRATION_LOCK = 0x70616464
# Without these, a database that vanishes from the network holds a write for a quarter of an hour.
_POSTGRESQL_WAITS = {
    "connect_timeout": 5,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
}


def open_database(url: str | None, folder: Path) -> Engine:
    """The database at `url`, or else SQLite in `folder`, migrated."""
    address = database_address(url, folder)
    if address.drivername == "sqlite":
        options = {"timeout": sqlite.BUSY_S, "factory": sqlite.Connection}
        engine = create_engine(address, connect_args=options, hide_parameters=True)
    else:
        engine = create_engine(
            address, connect_args=_POSTGRESQL_WAITS, pool_pre_ping=True, hide_parameters=True
        )
    try:
        if address.drivername == "sqlite":
            sqlite.make_database_private(Path(str(address.database)))
        else:
            _refuse_shared_sessions(engine)
        with engine.begin() as connection:
            migrate(connection)
    except InputError:
        engine.dispose()
        raise
    except (DBAPIError, OSError) as error:
        engine.dispose()
        raise InputError(f"the database {address} cannot be used: {cause(error)}") from error
    return engine


def database_address(url: str | None, folder: Path) -> URL:
    return _address(url) if url else URL.create("sqlite", database=str(folder / "fleet.db"))


def without_password(address: URL) -> str:
    """As PostgreSQL's programs take it. A file's path is made absolute."""
    if address.drivername == "sqlite":
        return str(address.set(database=str(Path(str(address.database)).resolve())))
    query = address.difference_update_query(["password"]).query
    place = address.host, address.port, address.database
    return str(URL.create("postgresql", address.username, None, *place, query))


def migrate(connection: Connection, revision: str = "head") -> None:
    # Servers that share a database may start at the same moment.
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", f"{__package__}:migrations")
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    version = MigrationContext.configure(connection).get_current_revision()
    if version is not None and version not in known:
        raise InputError(
            f"the database has version {version}, and this server knows versions up to "
            f"{max(known)}; run the newer Paddock that wrote it"
        )
    command.upgrade(config, revision)


def cause(error: Exception) -> str:
    """The driver's own first line, without the statement and the link that SQLAlchemy adds."""
    return str(getattr(error, "orig", error)).partition("\n")[0]


def _refuse_shared_sessions(engine: Engine) -> None:
    """A facility's lock belongs to a session, so a second server could be handed it too.

    Whether a pool hands out the session last used or the next in turn, these five transactions
    show either one session under both clients or two under one.
    """
    with engine.connect() as one, engine.connect() as other:
        seen = {(each is one, _session(each)) for each in (one, one, other, other, one)}
    if len(seen) != 2 or len({session for _, session in seen}) != 2:
        raise InputError(
            f"the database {engine.url} is behind a pooler that shares sessions, such as PgBouncer "
            "with pool_mode=transaction, where two servers could ingest one facility. Connect to "
            "PostgreSQL itself, or set pool_mode=session"
        )


def _session(connection: Connection) -> int:
    with connection.begin():
        session: int = connection.scalars(select(func.pg_backend_pid())).one()
    return session


def _address(url: str) -> URL:
    expected = "--database: expected sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME"
    try:
        address = make_url(url)
    except (ArgumentError, ValueError) as error:
        raise InputError(expected) from error
    if address.get_backend_name() in ("postgres", "postgresql"):
        return address.set(drivername="postgresql+psycopg")
    if address.get_backend_name() == "sqlite" and address.database not in (None, "", ":memory:"):
        return address.set(drivername="sqlite")
    raise InputError(expected)
