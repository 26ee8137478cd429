"""Decides from a viewer's request what it may do. Whoever reaches the port may stop the car."""

import hmac
import re
import reprlib
from enum import Enum
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import parse_qs

from paddock_core.errors import InputError
from paddock_core.settings.recorder import FoxgloveSettings
from paddock_tablet.pairing import Pairing

# A browser lets a page from any site connect, and says which. `null` is a page that hides it.
_WEB_PAGE = re.compile(r"null|https?:.*", re.IGNORECASE | re.DOTALL)
_VIEWER_PAGE = re.compile(
    r"https://app\.foxglove\.dev|https?://(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?"
)


class Access(Enum):
    STOP = "only stop"
    WATCH = "watch and stop"
    CONTROL = "watch, start, reset, drive and stop"


def address(settings: FoxgloveSettings) -> IPv4Address | IPv6Address:
    try:
        return ip_address(settings.host)
    except ValueError:
        raise InputError(
            f"foxglove.host is {reprlib.repr(settings.host)}; "
            "use an IP address, such as 127.0.0.1 or 0.0.0.0"
        ) from None


def url(settings: FoxgloveSettings, port: int) -> str:
    host = f"[{settings.host}]" if address(settings).version == 6 else settings.host
    return f"ws://{host}:{port}"


def viewer_key(pairing: Pairing) -> str:
    """It changes with the tablet's pairing, and cannot be used in its place."""
    return hmac.new(pairing.key.encode(), b"foxglove", "sha256").hexdigest()[:32]


def access_with_key(settings: FoxgloveSettings) -> Access:
    """Off loopback the key travels in the clear, so there it drives only on request."""
    on_loopback = address(settings).is_loopback
    controls = settings.control == "network" or (settings.control == "loopback" and on_loopback)
    return Access.CONTROL if controls else Access.WATCH


def access_without_key(origin: str) -> Access:
    foreign = _WEB_PAGE.fullmatch(origin) and not _VIEWER_PAGE.fullmatch(origin)
    return Access.STOP if foreign else Access.WATCH


def offered_key(target: str) -> str:
    """From the path and query of a request; empty if it has none."""
    return parse_qs(target.partition("?")[2]).get("key", [""])[0].strip()
