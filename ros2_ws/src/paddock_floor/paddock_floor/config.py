"""The floor's settings. They come from the environment, because ROS parameters are recorded."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches

from paddock_core.errors import InputError
from paddock_floor.resources import check_name

Address = tuple[str, int]

GONE_AFTER_S = 30.0
MIN_KEY_BYTES = 16
MAX_PEERS = 256
MAX_NAME_BYTES = 128
PORT = 45301

VARIABLES = (
    "FLOTTE_SCHLUESSEL",
    "FLOTTE_GRUPPE",
    "FLOTTE_TAKT_MS",
    "FLOTTE_RAEUM_M",
    "FLOTTE_FREIGABE_M",
    "FLOTTE_WARTEN_S",
    "FLOTTE_PRIO",
    "FLOTTE_ANSCHLUSS",
    "FLOTTE_ADRESSEN",
    "FLOTTE_KENNUNG",
)
_WHOLE = re.compile(r"[+-]?[0-9]{1,12}")
_DECIMAL = re.compile(r"[+-]?([0-9]{1,12}([.,][0-9]*)?|[.,][0-9]+)")
_HOST = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?", re.ASCII)


@dataclass(frozen=True, slots=True)
class FloorConfig:
    """No `addresses` means broadcast. `rank_by_serial` is the benchmarks' unfair baseline."""

    key: bytes = field(default=b"", repr=False)
    serial: str = ""
    group: str = "standort"
    beat_s: float = 2.0
    clearance_m: float = 2.0
    release_m: float = 1.5
    wait_s: float = 60.0
    priority: int = 0
    port: int = PORT
    addresses: tuple[Address, ...] = ()
    rank_by_serial: bool = False

    @staticmethod
    def from_environment(environ: Mapping[str, str], default_serial: str = "") -> "FloorConfig":
        """An empty variable counts as unset. The key is taken byte for byte."""
        given = {name: text for name in VARIABLES if (text := environ.get(name, "").strip())}
        usual = FloorConfig()
        port = int(_number(given, "FLOTTE_ANSCHLUSS", usual.port, 1, 65535))
        # Three beats must fit into the silence after which a device is gone.
        beat_ms = _number(given, "FLOTTE_TAKT_MS", round(usual.beat_s * 1000), 20, 10_000)
        return FloorConfig(
            key=_key(environ.get("FLOTTE_SCHLUESSEL", "")),
            serial=_name(given, "FLOTTE_KENNUNG", default_serial),
            group=_name(given, "FLOTTE_GRUPPE", usual.group),
            beat_s=beat_ms / 1000,
            clearance_m=_number(given, "FLOTTE_RAEUM_M", usual.clearance_m, 0, 100),
            release_m=_number(given, "FLOTTE_FREIGABE_M", usual.release_m, 0.1, 100),
            wait_s=_number(given, "FLOTTE_WARTEN_S", usual.wait_s, 0, 86_400),
            priority=int(_number(given, "FLOTTE_PRIO", usual.priority, -1_000_000, 1_000_000)),
            port=port,
            addresses=_addresses(given.get("FLOTTE_ADRESSEN", ""), port),
        )


def unknown_variables(environ: Mapping[str, str]) -> list[str]:
    """A warning for each misspelt name. Its value is never shown: it may be the key."""
    warnings = []
    for name in sorted(environ):
        if name.upper().startswith("FLOTTE_") and name not in VARIABLES:
            (nearest,) = get_close_matches(name.upper(), VARIABLES, 1, 0)
            warnings.append(f"{name!r} is set, but has no meaning; did you mean {nearest}?")
    return warnings


def _key(text: str) -> bytes:
    """Anyone who hears one heartbeat can try keys against it, so a short key is no secret."""
    key = os.fsencode(text)
    if key and len(key.strip()) < MIN_KEY_BYTES:
        raise InputError(
            f"FLOTTE_SCHLUESSEL is shorter than {MIN_KEY_BYTES} bytes; make a key with"
            " `openssl rand -hex 32`, and give it to every robot"
        )
    return key


def _name(given: Mapping[str, str], variable: str, default: str) -> str:
    return check_name(given.get(variable, default), variable, MAX_NAME_BYTES)


def _number(
    given: Mapping[str, str], variable: str, default: float, low: float, high: float
) -> float:
    """Whole if the default is. A decimal comma counts as a point."""
    if (text := given.get(variable)) is None:
        return default
    pattern, kind = (
        (_WHOLE, "a whole number") if isinstance(default, int) else (_DECIMAL, "a number")
    )
    if pattern.fullmatch(text) and low <= (value := float(text.replace(",", "."))) <= high:
        return value
    raise InputError(f"{variable} is {text[:40]!r}; use {kind} from {low} to {high}")


def _addresses(text: str, default_port: int) -> tuple[Address, ...]:
    entries = [entry.strip() for entry in text.split(",") if entry.strip()]
    if text and not 0 < len(entries) <= MAX_PEERS:
        raise InputError(f"FLOTTE_ADRESSEN names {len(entries)} peers; name 1 to {MAX_PEERS}")
    return tuple(dict.fromkeys(_address(entry, default_port) for entry in entries))


def _address(entry: str, default_port: int) -> Address:
    host, colon, port = entry.partition(":")
    if _HOST.fullmatch(host) and not colon:
        return host, default_port
    if _HOST.fullmatch(host) and _WHOLE.fullmatch(port) and 0 < int(port) < 65536:
        return host, int(port)
    raise InputError(
        f"FLOTTE_ADRESSEN holds {entry[:80]!r}; use HOST or HOST:PORT, with a name or an IPv4"
        " address and a port from 1 to 65535, and commas between them"
    )
