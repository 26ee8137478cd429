"""Who may read and write which topic, in Mosquitto's formats."""

import base64
import hashlib
import secrets
from collections.abc import Iterable, Mapping

from paddock_fleet_protocol.dialects import Dialects
from paddock_fleet_protocol.ids import BROADCAST, client_id
from paddock_fleet_protocol.v2 import V2

# Every cart's name has a dot, so none can have this one.
SERVER_USER = "paddock-server"
# A name has one connection. On its own broker the server has a second; see `command_link.py`.
COMMAND_USER = f"{SERVER_USER}-commands"
# After a cart's name, for a vehicle that opens two connections; see `relay.py`.
SECOND_LOGIN = ".2"
# Where a server hears of the others on its broker, whatever its carts speak.
(BEACONS,) = V2().downlink_topics("+", BROADCAST)
# Mosquitto's default. The passwords are random, and it checks every client's at each reload.
_ROUNDS = 101
SETTINGS = """\
allow_anonymous false
use_username_as_clientid true
password_file passwords
acl_file acl
"""


def password_hash(password: str) -> str:
    salt = secrets.token_bytes(12)
    key = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, _ROUNDS)
    return f"$7${_ROUNDS}${base64.b64encode(salt).decode()}${base64.b64encode(key).decode()}"


def password_file(hashes: Mapping[str, str]) -> str:
    return "".join(f"{user}:{hashed}\n" for user, hashed in hashes.items())


def server_acl(dialects: Dialects, user: str, facilities: Iterable[str]) -> str:
    writes = [topic for name in facilities for topic in dialects.downlink_topics(name)]
    return _acl(user, [*dialects.uplink_topics(), BEACONS], writes)


def cart_acl(dialects: Dialects, facility: str, cart: str, suffix: str = "") -> str:
    reads, writes = dialects.downlink_topics(facility, cart), dialects.uplink_topics(facility, cart)
    return _acl(client_id(facility, cart) + suffix, reads, writes)


def _acl(user: str, reads: list[str], writes: list[str]) -> str:
    rules = [f"topic read {topic}" for topic in reads] + [f"topic write {t}" for t in writes]
    return "\n".join([f"user {user}", *rules, ""])
