"""Claims the ports that the server listens on, and says how others reach them."""

import ipaddress
import logging
import resource
import socket
from pathlib import Path

from paddock_core.errors import InputError
from paddock_fleet_server.data_folder import write_private

log = logging.getLogger(__name__)
MQTT_PORT = 1883
MQTTS_PORT = 8883


def listen(host: str, port: int, option: str) -> socket.socket:
    try:
        family = socket.AF_INET6 if _address(host).version == 6 else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise InputError(
            f"cannot listen on {host} port {port}: {cause}. Change --listen or {option}"
        ) from error


def broker_port(host: str, wanted: int | None, memo: Path, usual: int = MQTT_PORT) -> int:
    """A free port for Mosquitto. Carts are set up with it, so a later start takes the same."""
    if wanted is None and memo.exists():
        text = memo.read_text("latin-1").strip()
        if not (text.isdecimal() and int(text) < 2**16):
            raise InputError(f"{memo} holds no port number; give --mqtt-port")
        wanted = int(text)
    try:
        probe = listen(host, usual if wanted is None else wanted, "--mqtt-port")
    except InputError:
        if wanted is not None:
            raise
        probe = listen(host, 0, "--mqtt-port")
        log.warning("port %d is taken, so the broker gets another, and keeps it", usual)
    with probe:
        port: int = probe.getsockname()[1]
    write_private(memo, f"{port}\n")
    return port


def from_here(host: str) -> str:
    """The address at which this machine reaches its own listener."""
    address = _address(host)
    return {4: "127.0.0.1", 6: "::1"}[address.version] if address.is_unspecified else host


def allow_many_files() -> None:
    """Each cart and each page is an open file, and the usual soft limit is 1,024."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def from_outside(host: str) -> str:
    return socket.gethostname() if _address(host).is_unspecified else host


def url(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    try:
        return ipaddress.ip_address(host)
    except ValueError as error:
        raise InputError(f"--listen {host}: expected an IP address, such as 0.0.0.0") from error
