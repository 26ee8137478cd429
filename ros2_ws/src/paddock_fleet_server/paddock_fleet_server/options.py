"""What a server is started with."""

from dataclasses import dataclass, field
from pathlib import Path

from paddock_fleet_server.domain.limits import Limits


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
