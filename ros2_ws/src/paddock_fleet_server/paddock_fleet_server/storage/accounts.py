"""Users, tokens and carts' credentials in the database. Calls here block."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace

import msgspec
from sqlalchemy import Engine, delete, insert, select, update

from paddock_core.errors import InputError
from paddock_fleet_server.domain.access import Accounts, Credentials, Roles, Token, User, folded
from paddock_fleet_server.storage.history import read_rows
from paddock_fleet_server.storage.tables import credentials, screens, tokens, users


class TakenError(InputError):
    """Somebody or something has that name already."""


class AccountStore:
    def __init__(self, engine: Engine, facilities: Sequence[str], admin_digest: str) -> None:
        self._engine, self.facilities, self._admin_digest = engine, facilities, admin_digest

    def load(self) -> Accounts:
        logins, links = (
            read_rows(self._engine, select(table).where(table.c.facility.in_(self.facilities)))
            for table in (credentials, screens)
        )
        carts = {row["token_digest"]: Credentials(**row) for row in logins}
        tablets = {row["token_digest"]: (row["facility"], row["cart"]) for row in links}
        return self.with_people(Accounts(self._admin_digest, {}, {}, carts, tablets))

    def with_people(self, accounts: Accounts) -> Accounts:
        """The same carts, with users and tokens as they are now."""
        with self._engine.connect() as connection:
            rows = [connection.execute(select(table)).all() for table in (users, tokens)]
        people, keys = msgspec.convert(rows, tuple[list[User], list[Token]], from_attributes=True)
        by_name, by_digest = {each.name: each for each in people}, {key.digest: key for key in keys}
        return replace(accounts, users=by_name, tokens=by_digest)

    def add(self, account: User | Token) -> None:
        """Users and programs share one set of names, because a command records only the name."""
        with self._engine.begin() as connection:
            for name in connection.scalars(select(users.c.name).union(select(tokens.c.name))).all():
                if folded(name) == folded(account.name):
                    raise TakenError(f"a user or a token is called {name!r} already")
            table = users if isinstance(account, User) else tokens
            connection.execute(insert(table), asdict(account))

    def change_user(self, name: str, roles: Roles | None, password_hash: str | None) -> None:
        this = update(users).where(users.c.name == name)
        with self._engine.begin() as connection:
            if roles is not None:
                connection.execute(this.values(roles=dict(roles)))
            if password_hash is not None:
                connection.execute(this.values(password_hash=password_hash))
                connection.execute(delete(tokens).where(tokens.c.name == name))

    def remove(self, name: str) -> None:
        with self._engine.begin() as connection:
            for table in (users, tokens):
                connection.execute(delete(table).where(table.c.name == name))

    def change_logins(
        self, begun: Sequence[tuple[Token, User]], ended: Iterable[str], now_ms: int
    ) -> None:
        """Each login that has begun is kept only if its user still has the password that it had."""
        row = tokens.c
        # One that has begun is there already if only the confirmation of a commit was lost.
        gone = row.digest.in_([*ended, *(token.digest for token, _ in begun)])
        with self._engine.begin() as connection:
            connection.execute(delete(tokens).where(gone | (row.expires_ms <= now_ms)))
            for token, user in begun:
                current = select(users.c.password_hash).where(users.c.name == user.name)
                if connection.scalar(current) == user.password_hash:
                    connection.execute(insert(tokens), asdict(token))

    def set_screen(self, facility: str, cart: str, digest: str | None) -> None:
        this = (screens.c.facility == facility) & (screens.c.cart == cart)
        with self._engine.begin() as connection:
            connection.execute(delete(screens).where(this))
            if digest is not None:
                connection.execute(insert(screens).values((facility, cart, digest)))

    def set_credentials(
        self, facility: str, cart: str, new: Credentials | None, may_replace: bool
    ) -> None:
        this = (credentials.c.facility == facility) & (credentials.c.cart == cart)
        with self._engine.begin() as connection:
            if connection.execute(delete(credentials).where(this)).rowcount and not may_replace:
                raise TakenError(
                    f"{cart} is registered already; POST to its /credentials for new ones"
                )
            if new is not None:
                connection.execute(insert(credentials), asdict(new))
