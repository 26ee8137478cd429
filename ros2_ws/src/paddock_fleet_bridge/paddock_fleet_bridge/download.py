"""Fetches a map over HTTP with the cart's own token."""

import ssl
import time
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from urllib.parse import urlsplit, urlunsplit

from paddock_core.errors import InputError
from paddock_core.site_map_file import MAX_MAP_BYTES
from paddock_fleet_bridge.carried_map import check_map
from paddock_fleet_bridge.channels import Fetched
from paddock_fleet_protocol.definition import LoadMap

SILENCE_S = 5.0
LONGEST_S = 120.0


def fetch_map(request: LoadMap, token: str | None, ca_file: Path | None = None) -> Fetched:
    """It blocks, and never raises. It follows no redirect, so the token goes nowhere else."""
    try:
        return Fetched(request, check_map(_get(request.url, token, ca_file), request.sha256))
    except (ValueError, OSError, HTTPException) as error:
        return Fetched(request, f"{request.url[:200]}: {error}")


def _get(url: str, token: str | None, ca_file: Path | None) -> bytes:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise InputError("the address must start with http:// or https:// and name a host")
    connection = HTTPConnection(parts.netloc, timeout=SILENCE_S)
    if parts.scheme == "https":
        trust = ssl.create_default_context(cafile=ca_file)
        connection = HTTPSConnection(parts.netloc, timeout=SILENCE_S, context=trust)
    deadline_s, data = time.monotonic() + LONGEST_S, bytearray()
    with closing(connection):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        connection.request("GET", urlunsplit(("", "", parts.path, parts.query, "")), None, headers)
        with connection.getresponse() as reply:
            if reply.status != 200:
                raise InputError(f"the server answered {reply.status} {reply.reason}")
            while piece := reply.read1(2**16):
                data += piece
                if len(data) > MAX_MAP_BYTES:
                    raise InputError(f"the map is over {MAX_MAP_BYTES // 10**6} MB")
                if time.monotonic() > deadline_s:
                    raise InputError(f"it took over {LONGEST_S:g} s")
    return bytes(data)
