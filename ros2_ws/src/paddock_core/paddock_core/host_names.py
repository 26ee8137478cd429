"""Tells the names of a machine on a private network from those that anyone can register."""

import ipaddress
from urllib.parse import urlsplit

_PRIVATE_DOMAINS = (".local", ".localhost", ".lan", ".home", ".home.arpa", ".internal", ".ts.net")


def is_own_name(host: str, named: str) -> bool:
    """Whether a request's Host is an address, a private name, or the one that the user `named`.

    Anyone can point a public name at a server, and so make their page one of its origin.
    """
    try:
        name = (urlsplit(f"//{host}").hostname or "").removesuffix(".")
        if "." in name and not name.endswith(_PRIVATE_DOMAINS) and name != named.lower():
            ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
