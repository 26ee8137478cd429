"""The ids of facilities and carts, and the name under which a cart meets the broker."""

import re

from paddock_core.errors import InputError

BROADCAST = "all"
_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")


def is_id(text: str) -> bool:
    return text != BROADCAST and _ID.fullmatch(text) is not None


def check_id(text: str, what: str) -> str:
    """The id itself, or an InputError that calls it `what`, such as "cart"."""
    if not is_id(text):
        raise InputError(
            f"{text[:80]!r} is no {what} id: use 1 to 64 letters, digits, '-' and '_', "
            f"and not {BROADCAST!r}"
        )
    return text


def client_id(facility: str, cart: str) -> str:
    """A cart's MQTT client id and user name. No id holds a dot, so no two carts share one."""
    return f"{facility}.{cart}"
