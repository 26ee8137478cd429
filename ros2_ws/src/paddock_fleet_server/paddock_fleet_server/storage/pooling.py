"""Refuses a pooler that hands one PostgreSQL session to several clients. Calls here block."""

from sqlalchemy import Connection, Engine, func, select

from paddock_core.errors import InputError


def check_sessions(engine: Engine) -> None:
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
