"""Fetches a map over HTTP from the cart's own server, with its token."""

import ssl
import time
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from urllib.parse import urlsplit, urlunsplit

from paddock_core.errors import InputError, naming
from paddock_core.site.site_map_file import MAX_MAP_BYTES
from paddock_fleet_bridge.carried_map import check_map
from paddock_fleet_bridge.channels import Fetched
from paddock_fleet_protocol.definition import LoadMap
from paddock_fleet_protocol.link import Broker

SILENCE_S = 5.0
LONGEST_S = 120.0
_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True, slots=True)
class MapServer:
    """The one place that is sent the token. An empty `scheme` or a `port` of 0 is any."""

    scheme: str
    host: str
    port: int
    token: str | None = field(default=None, repr=False)
    ca_file: Path | None = None

    @staticmethod
    def of(
        url: str | None, broker: Broker, token: str | None, ca_file: Path | None = None
    ) -> "MapServer":
        """At `url`. With none, it is the machine that the cart trusts with its password."""
        if not url:
            return MapServer("https" if broker.tls else "", broker.host, 0, token, ca_file)
        with naming("fleet.server, or `server` in fleet.credentials", ValueError):
            return MapServer(*_origin(url), token, ca_file)

    def fetch(self, request: LoadMap) -> Fetched:
        """It blocks, and never raises. It follows no redirect, so the token goes nowhere else."""
        try:
            return Fetched(request, check_map(self._get(request.url), request.sha256))
        except (ValueError, OSError, HTTPException) as error:
            return Fetched(request, f"{request.url[:200]}: {error}")

    def _connection(self, url: str) -> HTTPConnection:
        scheme, host, port = _origin(url)
        if (scheme, host, port) != (self.scheme or scheme, self.host, self.port or port):
            own = f"{self.scheme or 'http'}://{self.host}:{self.port or '*'}"
            raise InputError(
                f"it is not on the cart's own server, {own}; if that has moved, set fleet.server"
            )
        if scheme == "http":
            return HTTPConnection(host, port, timeout=SILENCE_S)
        trust = ssl.create_default_context(cafile=self.ca_file)
        return HTTPSConnection(host, port, timeout=SILENCE_S, context=trust)

    def _get(self, url: str) -> bytes:
        parts, deadline_s, data = urlsplit(url), time.monotonic() + LONGEST_S, bytearray()
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        with closing(self._connection(url)) as connection:
            target = urlunsplit(("", "", parts.path, parts.query, ""))
            connection.request("GET", target, None, headers)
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


def _origin(url: str) -> tuple[str, str, int]:
    parts = urlsplit(url)
    if parts.scheme not in _PORTS or not parts.hostname:
        raise InputError("the address must start with http:// or https:// and name a host")
    return parts.scheme, parts.hostname, parts.port or _PORTS[parts.scheme]
