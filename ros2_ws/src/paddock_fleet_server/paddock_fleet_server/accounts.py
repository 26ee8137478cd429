"""Keeps the accounts in memory, so that an operator can log in and stop with no database."""

import asyncio
import hashlib
import hmac
import logging
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from paddock_fleet_server import clock
from paddock_fleet_server.broker import rules
from paddock_fleet_server.domain.access import (
    EVERYWHERE,
    Accounts,
    Credentials,
    Role,
    Roles,
    Token,
    User,
    digest_of,
)
from paddock_fleet_server.storage.accounts import AccountStore, TakenError
from paddock_fleet_server.storage.store import DATABASE_ERRORS

log = logging.getLogger(__name__)
LOGIN_LASTS_MS = 12 * 3_600_000
# Another server on the same database may have added or removed somebody.
_REFRESH_S = 10.0
# A login works before it is stored, so its answer waits no longer than this for the database.
_STORE_PATIENCE_S = 1.0
_SCRYPT = "scrypt", 2**15, 8, 1
# With a digest, the name of an empty file, for as long as the database lacks that logout.
_LOGOUT = "logout-"


@dataclass(frozen=True, slots=True)
class Secrets:
    """Shown once. Only hashes of them are kept."""

    password: str
    token: str


class AccountService:
    def __init__(self, store: AccountStore, data: Path) -> None:
        self._store, self._data = store, data
        self._changing = asyncio.Lock()
        # One, as each hash takes 32 MB. Its own, as queries may hang in all of the shared threads.
        self._hasher = ThreadPoolExecutor(1, "passwords")
        # The logins that have begun or ended since the database last answered, by their digest.
        self._begun: dict[str, tuple[Token, User]] = {}
        self._ended = {path.name.removeprefix(_LOGOUT) for path in data.glob(f"{_LOGOUT}*")}
        self._storing: asyncio.Task[None] | None = None
        self.current: Accounts
        self._adopt(store.load())
        self._invitation: str | None = _secret()

    @property
    def invitation(self) -> str | None:
        """The secret that makes the first administrator, while these facilities have none."""
        if self.current.has_administrator(self._store.facilities):
            self._invitation = None
        return self._invitation

    def invites(self, secret: str) -> bool:
        invitation = self.invitation
        return invitation is not None and digest_of(secret) == digest_of(invitation)

    async def accept_invitation(self, name: str, password: str) -> None:
        invitation, self._invitation = self._invitation, None
        if invitation is None:
            raise TakenError("somebody has just used this link")
        try:
            await self.add_user(name, password, {EVERYWHERE: Role.ADMINISTRATOR})
        except Exception:
            self._invitation = invitation
            raise

    async def refresh(self) -> None:
        while True:
            await asyncio.sleep(_REFRESH_S)
            await self._store_logins()
            with suppress(*DATABASE_ERRORS):  # the writer reports that
                await self._change(lambda: None)

    async def log_in(self, name: str, password: str) -> tuple[str, Token] | None:
        user = self.current.user_called(name)
        # An unknown name takes as long as a wrong password.
        hashed = await self._hash(password, user.password_hash if user else _new_recipe())
        if user is None or not hmac.compare_digest(hashed, user.password_hash):
            return None
        secret = _secret()
        token = Token(digest_of(secret), user.name, None, clock.now().wall_ms + LOGIN_LASTS_MS)
        self._begun[token.digest] = token, user
        await self._store_logins()
        return (secret, token) if token.digest in self.current.tokens else None

    async def log_out(self, secret: str) -> None:
        token = self.current.tokens.get(digest_of(secret))
        if token is not None and token.roles is None:
            self._begun.pop(token.digest, None)
            self._ended.add(token.digest)
            await self._store_logins()
            if token.digest in self._ended:
                self._note_logout(token.digest)

    def _note_logout(self, digest: str) -> None:
        try:
            (self._data / f"{_LOGOUT}{digest}").touch(0o600)
        except OSError as error:
            log.error("a restart would undo a logout that the database lacks: %s", error)

    async def add_user(self, name: str, password: str, roles: Roles) -> None:
        user = User(name, await self._hash(password, _new_recipe()), roles)
        await self._change(lambda: self._store.add(user))

    async def change_user(
        self, name: str, roles: Roles | None = None, password: str | None = None
    ) -> None:
        hashed = None if password is None else await self._hash(password, _new_recipe())
        await self._change(lambda: self._store.change_user(name, roles, hashed))

    async def add_token(self, name: str, roles: Roles) -> str:
        secret = _secret()
        await self._change(lambda: self._store.add(Token(digest_of(secret), name, roles, None)))
        return secret

    async def remove(self, name: str) -> None:
        """A user with their logins, or a program's token."""
        await self._change(lambda: self._store.remove(name))

    async def issue(self, facility: str, cart: str, replace: bool) -> Secrets:
        made = Secrets(_secret(), _secret())
        hashes = rules.password_hash(made.password), digest_of(made.token)
        await self.set_credentials(facility, cart, Credentials(facility, cart, *hashes), replace)
        return made

    async def issue_screen(self, facility: str, cart: str) -> str:
        secret = _secret()
        await self.set_screen(facility, cart, digest_of(secret))
        return secret

    async def set_screen(self, facility: str, cart: str, digest: str | None) -> None:
        async with self._changing:
            await asyncio.to_thread(self._store.set_screen, facility, cart, digest)
            self.current = self.current.with_screen(facility, cart, digest)

    async def set_credentials(
        self, facility: str, cart: str, new: Credentials | None, replace: bool = True
    ) -> None:
        async with self._changing:
            await asyncio.to_thread(self._store.set_credentials, facility, cart, new, replace)
            self.current = self.current.with_cart(facility, cart, new)

    async def _change(self, change: Callable[[], None]) -> None:
        async with self._changing:
            await asyncio.to_thread(change)
            self._adopt(await asyncio.to_thread(self._store.with_people, self.current))

    def _adopt(self, accounts: Accounts) -> None:
        """Those accounts, with the logins that the database does not know of yet."""
        tokens = {key: each for key, each in accounts.tokens.items() if key not in self._ended}
        for token, user in self._begun.values():
            # The password may have changed since, or its user gone.
            current = accounts.users.get(user.name)
            if current is not None and current.password_hash == user.password_hash:
                tokens[token.digest] = token
        self.current = replace(accounts, tokens=tokens)

    async def _store_logins(self) -> None:
        """They hold at once. If the database is away, `refresh` stores them later."""
        self._adopt(self.current)
        if self._storing is None or self._storing.done():
            self._storing = asyncio.create_task(self._catch_up())
        await asyncio.wait([self._storing], timeout=_STORE_PATIENCE_S)

    async def _catch_up(self) -> None:
        with suppress(*DATABASE_ERRORS):
            while self._begun or self._ended:
                begun, ended = dict(self._begun), set(self._ended)
                changes = list(begun.values()), ended, clock.now().wall_ms
                await self._change(partial(self._store.change_logins, *changes))
                self._begun = {key: each for key, each in self._begun.items() if key not in begun}
                self._ended -= ended
                for digest in ended:
                    with suppress(OSError):
                        (self._data / f"{_LOGOUT}{digest}").unlink()

    async def _hash(self, password: str, recipe: str) -> str:
        return await asyncio.wrap_future(self._hasher.submit(_password_hash, password, recipe))


def _secret() -> str:
    # Hexadecimal: it survives a shell, a URL and a YAML file, and the letter keeps it no number.
    return "k" + secrets.token_hex(20)


def _new_recipe() -> str:
    return "$".join(map(str, (*_SCRYPT, secrets.token_hex(16), "")))


def _password_hash(password: str, recipe: str) -> str:
    """`recipe` is another hash, whose costs and salt are used."""
    head = recipe.rpartition("$")[0]
    _, n, r, p, salt = head.split("$")
    key = hashlib.scrypt(
        password.encode(), salt=bytes.fromhex(salt), n=int(n), r=int(r), p=int(p), maxmem=2**27
    )
    return f"{head}${key.hex()}"
