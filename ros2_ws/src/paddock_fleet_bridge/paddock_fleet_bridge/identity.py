"""Who a vehicle is in its fleet, and the secrets that prove it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from paddock_core.errors import InputError, naming
from paddock_core.settings.fleet import FleetSettings
from paddock_core.text_file import parse_json, read_text
from paddock_fleet_protocol.dialect import Dialect
from paddock_fleet_protocol.dialects import load_dialect
from paddock_fleet_protocol.ids import check_id

_SECRET = re.compile(r"[ -~]{1,1024}")


@dataclass(frozen=True, slots=True)
class Identity:
    facility: str
    cart: str
    dialect: Dialect

    @staticmethod
    def of(fleet: FleetSettings) -> "Identity":
        with naming(f"fleet.dialect is {fleet.dialect!r}"):
            dialect = load_dialect(fleet.dialect)
        if type(dialect).decode_down is Dialect.decode_down:
            raise InputError(f"fleet.dialect is {dialect.name!r}, which only a server speaks")
        return Identity(
            check_id(fleet.facility, "fleet.facility"),
            check_id(fleet.cart, "fleet.cart"),
            dialect,
        )


@dataclass(frozen=True, slots=True)
class Credentials:
    """They are no settings, because settings are ROS parameters and go into every recording.

    `password` is the broker's, and `token` lets the cart fetch maps. With no `username` the
    client id is used. `server` is the address of the server that issued them.
    """

    password: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    username: str | None = None
    server: str | None = None


def load_credentials(path: Path) -> Credentials:
    """From the server's reply to a registration, or from its `credentials` alone."""
    try:
        document = parse_json(read_text(path))
    except InputError as error:
        # A syntax error quotes the text near it.
        raise InputError(f"{path}: {str(error).partition(', near ')[0]}") from None
    guide = None
    if isinstance(document, dict):
        guide, document = document.get("guide"), document.get("credentials", document)
    if not isinstance(document, dict) or document.get("password") is None:
        raise InputError(f"{path}: expected a JSON object with the broker's `password`")
    values = {key: document.get(key) for key in ("password", "token", "username", "server")}
    if values["server"] is None and isinstance(guide, dict):
        values["server"] = guide.get("api")
    for key, value in values.items():
        if value is not None and not (isinstance(value, str) and _SECRET.fullmatch(value)):
            raise InputError(f"{path}: `{key}` must be text of 1 to 1024 plain ASCII characters")
    return Credentials(**values)
