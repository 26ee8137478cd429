"""What a server is started with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from paddock_core.settings import Settings
from paddock_core.settings.profiles import profile_settings
from paddock_fleet_server.domain.limits import Limits
from paddock_fleet_server.tls import Certificate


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
    vehicle: Settings = field(
        default=profile_settings("cart"), repr=False
    )  # that maps are checked for
    insecure: bool = False  # logins may cross the network in plain text
    published_on: str | None = None  # in a container, the host's address that leads to `listen`
