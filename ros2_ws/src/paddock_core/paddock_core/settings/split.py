"""Settings of a car that leaves perception and planning to a laptop."""

import re
import reprlib
from dataclasses import dataclass
from ipaddress import IPv4Network

from paddock_core.errors import InputError
from paddock_core.settings.declare import choice, setting

_MOST_PEERS = 64
_HOST_NAME = re.compile(r"(?=.*[a-z])[\w-]{1,63}(\.[\w-]{1,63})*\.?", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True, slots=True, kw_only=True)
class SplitSettings:
    role: str = choice("alone car laptop", "This machine's part; the launch files set it.")
    frame_rate_hz: float = setting(15.0, "Most frames that go to the laptop.", "Hz", (4, 60))
    jpeg_quality: int = setting(85, "Their JPEG quality.", "", (30, 100))
    silent_after_s: float = setting(0.5, "The laptop is gone after this silence.", "s", (0.2, 10))
    answer_s: float = setting(2.0, "The laptop's time for a tour or a leg.", "s", (0.1, 15))
    way_home_s: float = setting(0.25, "Its time for Task 2's way home.", "s", (0.05, 1))
    laptop: str = setting("", "The addresses or names whose ROS nodes the car hears.")
    car: str = setting("", "The address or name whose ROS nodes the laptop hears.")


def other_machine(settings: SplitSettings) -> str:
    return "car" if settings.role == "laptop" else "laptop"


def peers(settings: SplitSettings) -> list[IPv4Network | str]:
    """The other machines that this one hears, as networks and as names to look up."""
    key = other_machine(settings)
    words = getattr(settings, key).replace(",", " ").split()
    if len(words) > _MOST_PEERS:
        raise InputError(f"split.{key} names {len(words)} machines; the most is {_MOST_PEERS}")
    return [word if _HOST_NAME.fullmatch(word) else _network(key, word) for word in words]


def _network(key: str, word: str) -> IPv4Network:
    try:
        network = IPv4Network(word, strict=False)
    except ValueError:
        raise InputError(
            f"split.{key} has {reprlib.repr(word)}; use an IPv4 address such as 10.42.0.23, "
            "or a name such as laptop.local"
        ) from None
    # `ip address` shows one machine as 10.42.0.23/24, which must not let its whole network in.
    address = IPv4Network(word.partition("/")[0])
    return network if address.network_address == network.network_address else address
