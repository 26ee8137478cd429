"""What a server is started with, and what it refuses to start with."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from paddock_core.errors import InputError
from paddock_core.network import is_loopback
from paddock_core.settings import Settings
from paddock_core.settings.profiles import profile_settings
from paddock_fleet_protocol.link import Broker
from paddock_fleet_server import ports
from paddock_fleet_server.domain.limits import Limits
from paddock_fleet_server.notify.receivers import Receiver
from paddock_fleet_server.tls import Certificate

SHORTEST_TOKEN = 16
_OR_ELSE = "or --insecure if nobody else can listen on that network"
_TILES = re.compile(r"(https?://(?:\{s\}\.)?[A-Za-z0-9.-]+(?::[0-9]{1,5})?)/\S*")
_TILE_FIELDS = {"x", "y", "z"}


@dataclass(frozen=True, slots=True)
class Options:
    """A port of 0 is any free one. Without `broker` the server runs its own Mosquitto."""

    data: Path
    facilities: tuple[str, ...]
    listen: str = "127.0.0.1"
    public_host: str | None = None  # how carts reach this machine
    http_port: int = 8080
    mqtt_port: int | None = None
    broker: str | None = None
    broker_user: str | None = None
    broker_password: str | None = field(default=None, repr=False)
    database: str | None = field(default=None, repr=False)
    admin_token: str | None = field(default=None, repr=False)
    limits: Limits = field(default_factory=Limits)
    dialect_options: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by name
    certificate: Certificate | None = None
    broker_ca: Path | None = None  # whom to trust for an outside broker
    tiles: str | None = None  # a map behind the courses, as https://HOST/{z}/{x}/{y}.png
    tiles_credit: str = ""
    vehicle: Settings = field(default=profile_settings("cart"), repr=False)  # to check maps for
    insecure: bool = False  # logins may cross the network in plain text
    published_on: str | None = None  # in a container, the host's address that leads to `listen`
    notify: Sequence[Receiver] = ()


def check_exposure(options: Options, outside: Broker | None, admin_token: str) -> None:
    """No login goes on the network in plain text, or behind a short token."""
    ports.from_here(options.listen)  # a mistyped address is named as that
    reached_at = options.published_on or options.listen
    if not is_loopback(reached_at):
        if options.certificate is None and not options.insecure:
            raise InputError(
                f"on {reached_at} without TLS, passwords and tokens would cross the network in "
                f"plain text. Give --tls-cert and --tls-key, {_OR_ELSE}"
            )
        if len(admin_token) < SHORTEST_TOKEN:
            raise InputError(
                f"on {reached_at}, the administrator's token needs {SHORTEST_TOKEN} characters or "
                "more. Unset PADDOCK_ADMIN_TOKEN for a random one"
            )
    if outside is None or outside.tls is not None or options.insecure:
        return
    if options.broker_password is not None and not is_loopback(outside.host):
        raise InputError(
            f"--broker {options.broker} would send PADDOCK_BROKER_PASSWORD in plain text. "
            f"Use mqtts://, {_OR_ELSE}"
        )


def tile_origin(template: str) -> str:
    """The one other host that the pages may then ask, as a Content-Security-Policy names it."""
    found, fields = _TILES.fullmatch(template), set(re.findall(r"\{([^}]*)\}", template))
    if found is None or fields - {"s", "r"} != _TILE_FIELDS:
        raise InputError("--tiles: expected an address such as https://HOST/{z}/{x}/{y}.png")
    return found[1].replace("{s}", "*")
