"""Who a token stands for, and what they may do where."""

import hashlib
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

EVERYWHERE = "*"
ADMINISTRATOR = "admin"  # the holder of the token that the server was started with
# No person can have these names. The first is that holder's once an account is called `admin`.
ADMINISTRATORS_TOKEN, SCREEN = "(admin token)", "(in-cart screen)"


class Role(StrEnum):
    """Each may do all that those before it may."""

    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMINISTRATOR = "administrator"


_RANKS = {role: rank for rank, role in enumerate(Role)}
Roles = Mapping[str, Role]  # by facility, or for EVERYWHERE


@dataclass(frozen=True, slots=True)
class Caller:
    """A person or a program with roles, or else a cart as (facility, id), which has none."""

    name: str
    roles: Roles = field(default_factory=dict)
    cart: tuple[str, str] | None = None
    screen: bool = False  # the tablet in that cart, which may also stop, pause and let it go on

    def may(self, role: Role, facility: str) -> bool:
        held = (self.roles[place] for place in (facility, EVERYWHERE) if place in self.roles)
        return any(_RANKS[each] >= _RANKS[role] for each in held)

    def administers(self, roles: Roles) -> bool:
        """Whether they may grant these roles, and see or remove those who hold them."""
        return all(self.may(Role.ADMINISTRATOR, place) for place in roles or [EVERYWHERE])


@dataclass(frozen=True, slots=True)
class User:
    name: str
    password_hash: str
    roles: Roles


@dataclass(frozen=True, slots=True)
class Token:
    """A program's token has roles of its own; a login's has none, and stands for user `name`."""

    digest: str
    name: str
    roles: Roles | None
    expires_ms: int | None


@dataclass(frozen=True, slots=True)
class Credentials:
    facility: str
    cart: str
    broker_hash: str
    token_digest: str


def folded(name: str) -> str:
    """The same for names that people take for one, such as `Olga` and `olga`."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


@dataclass(frozen=True, slots=True)
class Accounts:
    """All accounts as of one moment: users by name, tokens and carts by their token's digest."""

    admin_digest: str
    users: Mapping[str, User]
    tokens: Mapping[str, Token]
    carts: Mapping[str, Credentials]
    screens: Mapping[str, tuple[str, str]] = field(default_factory=dict)

    def with_cart(self, facility: str, cart: str, new: Credentials | None) -> "Accounts":
        carts = [
            each for each in self.carts.values() if (each.facility, each.cart) != (facility, cart)
        ]
        return replace(self, carts={each.token_digest: each for each in [*carts, new] if each})

    def with_screen(self, facility: str, cart: str, digest: str | None) -> "Accounts":
        others = {key: its for key, its in self.screens.items() if its != (facility, cart)}
        return replace(self, screens=others | ({digest: (facility, cart)} if digest else {}))

    def has_administrator(self, facilities: Iterable[str]) -> bool:
        """Whether some person administers any of these."""
        people = [Caller(user.name, user.roles) for user in self.users.values()]
        return any(who.may(Role.ADMINISTRATOR, place) for place in facilities for who in people)

    def user_called(self, name: str) -> User | None:
        """An old database may have both `Olga` and `olga`. Each must then be spelt exactly."""
        alike = [user for user in self.users.values() if folded(user.name) == folded(name)]
        return alike[0] if len(alike) == 1 else self.users.get(name)

    def roles_of(self, name: str) -> Roles:
        """Of a user or a program, or none."""
        if name in self.users:
            return self.users[name].roles
        return next((t.roles for t in self.tokens.values() if t.name == name and t.roles), {})

    def caller(self, token: str, now_ms: int) -> Caller | None:
        digest = digest_of(token)
        if digest == self.admin_digest:
            names = [*self.users, *(each.name for each in self.tokens.values())]
            name = ADMINISTRATORS_TOKEN if ADMINISTRATOR in map(folded, names) else ADMINISTRATOR
            return Caller(name, {EVERYWHERE: Role.ADMINISTRATOR})
        if cart := self.carts.get(digest):
            return Caller(cart.cart, cart=(cart.facility, cart.cart))
        if its_cart := self.screens.get(digest):
            return Caller(SCREEN, cart=its_cart, screen=True)
        known = self.tokens.get(digest)
        if known is None or (known.expires_ms is not None and now_ms >= known.expires_ms):
            return None
        if known.roles is not None:
            return Caller(known.name, known.roles)
        user = self.users.get(known.name)
        return None if user is None else Caller(user.name, user.roles)


class LoginLimit:
    """Counts each address's attempts in a minute. Those that succeed are given back."""

    ATTEMPTS = 10
    WINDOW_S = 60.0

    def __init__(self) -> None:
        self._attempts: dict[str, int] = {}
        self._ends_at_s = 0.0

    def take(self, address: str, now_s: float) -> bool:
        if now_s >= self._ends_at_s:
            self._attempts, self._ends_at_s = {}, now_s + self.WINDOW_S
        self._attempts[address] = self._attempts.get(address, 0) + 1
        return self._attempts[address] <= self.ATTEMPTS

    def give_back(self, address: str) -> None:
        self._attempts[address] = max(0, self._attempts.get(address, 0) - 1)
