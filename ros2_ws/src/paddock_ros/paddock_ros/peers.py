"""Has the kernel drop the middleware's packets, unless they are from this machine or a named one.

DDS listens on every interface, and takes any node that announces itself: a discovery range of
LOCALHOST only keeps a node from calling out. A socket filter needs no root, and holds however the
node was launched.
"""

import ctypes
import logging
import os
import socket
import struct
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from ipaddress import IPv4Network
from pathlib import Path

_LOG = logging.getLogger(__name__)
_LOOK_UP_S = 3.0
# A name outlasts a few lost look-ups, but not for so long that its address goes to someone else.
_KEEP_S = 60.0

# Classic BPF, by <linux/filter.h>. A test skips the instruction after it, unless it holds.
_SO_ATTACH_FILTER = 26
_INSTRUCTION = struct.Struct("HBBI")
_LOAD, _AND, _IF_EQUAL, _RETURN = 0x20, 0x54, 0x15, 0x06
_PROTOCOL, _PACKET_TYPE, _HARDWARE_TYPE = (2**32 - 0x1000 + offset for offset in (0, 4, 28))
_IPV4_SOURCE = 2**32 - 0x100000 + 12
_IPV4, _LOOPBACK_DEVICE = 0x0800, 772
_ALL_BITS = 2**32 - 1
_ACCEPT, _DROP = (_RETURN, 0, 0, _ALL_BITS), (_RETURN, 0, 0, 0)


class PeerFilter:
    """Covers the UDP sockets that the process has now: make it just after the node."""

    def __init__(self) -> None:
        self._sockets = list(_udp_sockets())
        self._attach([])

    def admit(self, peers: Sequence[IPv4Network | str]) -> None:
        """A name is looked up again and again, since its machine may join the network later."""
        networks = [peer for peer in peers if isinstance(peer, IPv4Network)]
        self._attach(networks)
        if names := [peer for peer in peers if isinstance(peer, str)]:
            threading.Thread(target=self._follow, args=(names, networks), daemon=True).start()

    def _follow(self, names: list[str], networks: list[IPv4Network]) -> None:
        seen_s: dict[IPv4Network, float] = {}
        told: set[str] = set()
        while True:
            for name in names:
                try:
                    found = socket.gethostbyname_ex(name)[2]
                except OSError as error:
                    if name not in told:
                        told.add(name)
                        _LOG.warning("%s has no address, so it is not heard: %s", name, error)
                else:
                    seen_s |= {IPv4Network(address): time.monotonic() for address in found}
            seen_s = {each: s for each, s in seen_s.items() if time.monotonic() - s < _KEEP_S}
            self._attach([*networks, *seen_s])
            time.sleep(_LOOK_UP_S)

    def _attach(self, networks: Iterable[IPv4Network]) -> None:
        program = [_INSTRUCTION.pack(*instruction) for instruction in _program(networks)]
        memory = ctypes.create_string_buffer(b"".join(program))
        header = struct.pack("HP", len(program), ctypes.addressof(memory))
        for each in self._sockets:
            each.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, header)


def _program(networks: Iterable[IPv4Network]) -> Iterator[tuple[int, int, int, int]]:
    def accept_if(field: int, value: int, mask: int = _ALL_BITS) -> list[tuple[int, int, int, int]]:
        return [(_LOAD, 0, 0, field), (_AND, 0, 0, mask), (_IF_EQUAL, 0, 1, value), _ACCEPT]

    yield from accept_if(_HARDWARE_TYPE, _LOOPBACK_DEVICE)
    # This machine's own multicast comes back by the interface on which it left.
    yield from accept_if(_PACKET_TYPE, socket.PACKET_LOOPBACK)
    yield from ((_LOAD, 0, 0, _PROTOCOL), (_IF_EQUAL, 1, 0, _IPV4), _DROP)
    for network in networks:
        yield from accept_if(_IPV4_SOURCE, int(network.network_address), int(network.netmask))
    yield _DROP


def _udp_sockets() -> Iterator[socket.socket]:
    for entry in list(Path("/proc/self/fd").iterdir()):
        # The listing had a descriptor of its own, and other threads close theirs.
        with suppress(FileNotFoundError):
            if str(entry.readlink()).startswith("socket:"):
                found = socket.socket(fileno=os.dup(int(entry.name)))
                if found.proto == socket.IPPROTO_UDP:
                    yield found
                else:
                    found.close()
