"""Refuses options that would put a login on the network in plain text, or behind a short token."""

from paddock_core.errors import InputError
from paddock_fleet_protocol.link import Broker
from paddock_fleet_server import ports
from paddock_fleet_server.options import Options

SHORTEST_TOKEN = 16
_OR_ELSE = "or --insecure if nobody else can listen on that network"


def check_exposure(options: Options, outside: Broker | None, admin_token: str) -> None:
    ports.from_here(options.listen)  # a mistyped address is named as that
    reached_at = options.published_on or options.listen
    if not ports.is_loopback(reached_at):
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
    if options.broker_password is not None and not ports.is_loopback(outside.host):
        raise InputError(
            f"--broker {options.broker} would send PADDOCK_BROKER_PASSWORD in plain text. "
            f"Use mqtts://, {_OR_ELSE}"
        )
